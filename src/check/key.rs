//! Expected costs from earlier results, as NDJSON or CSV.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::Arc;

use compact_str::CompactString;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Orphan;
use crate::batch::Outcome;
use crate::batch::discover::name_of;
use crate::error::{Error, Result};
use crate::read::{self, Expected, Id};

pub(super) struct Key {
    /// The file's own name, for entries that name no source.
    name: Arc<str>,
    entries: Vec<Entry>,
    /// `None` for an id that several entries have.
    by_id: HashMap<CompactString, Option<usize>>,
    /// Each source's entries, as `(index, entry)` in order of index.
    by_source: HashMap<String, Vec<(u64, usize)>>,
}

struct Entry {
    source: Option<Arc<str>>,
    index: Option<u64>,
    id: Option<Id>,
    expected: Expected,
    is_claimed: bool,
}

/// The fields of a result that matter here, as text. Numbers stay text so that none is rounded.
struct Fields<'a> {
    source: Option<&'a str>,
    index: Option<u64>,
    id: Option<Id>,
    status: Option<&'a str>,
    cost: Option<&'a str>,
}

#[derive(Deserialize)]
struct JsonResult<'a> {
    #[serde(borrow)]
    source: Option<Text<'a>>,
    index: Option<u64>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    cost: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

fn even_null<'de, D: serde::Deserializer<'de>>(
    value: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(value).map(Some)
}

impl Key {
    pub fn load(path: &Path) -> Result<Self> {
        let name = name_of(path);
        let opened = File::open(path).and_then(|file| {
            let mut text = BufReader::with_capacity(1 << 16, read::decoded(Box::new(file))?);
            text.fill_buf()?;
            Ok(text)
        });
        let mut text = opened.map_err(|cause| Error::from_io(&name, &cause))?;
        text.consume(if text.buffer().starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
        let mut key =
            Self { name, entries: Vec::new(), by_id: HashMap::new(), by_source: HashMap::new() };
        let is_json = matches!(text.buffer().trim_ascii_start(), [] | [b'{', ..]);
        let read = if is_json { key.read_ndjson(text) } else { key.read_csv(text) };
        read.map_err(|(line, why)| {
            Error::usage(format!(
                "{}:{line}: {why}; --expected takes the output of solve",
                key.name
            ))
        })?;
        key.index();
        Ok(key)
    }

    fn read_ndjson(&mut self, mut text: impl BufRead) -> Result<(), (u64, String)> {
        let mut line = String::new();
        for number in 1.. {
            let at =
                |cause: &dyn std::error::Error| (number, cause.to_string().replace("line 1 ", ""));
            line.clear();
            if text.read_line(&mut line).map_err(|cause| at(&cause))? == 0 {
                break;
            } else if line.trim().is_empty() {
                continue;
            }
            let result: JsonResult<'_> =
                serde_json::from_str(line.trim_end()).map_err(|cause| at(&cause))?;
            let id = result.id.map(|id| match serde_json::from_str::<Text<'_>>(id.get()) {
                Ok(text) => Id { text: text.0.into(), is_string: true },
                Err(_) => Id { text: id.get().into(), is_string: false },
            });
            let (source, status) = (
                result.source.as_ref().map(|text| &*text.0),
                result.status.as_ref().map(|text| &*text.0),
            );
            let cost = result.cost.map(|cost| cost.get().trim_matches('"'));
            self.add(Fields { source, index: result.index, id, status, cost })
                .map_err(|why| (number, why.into()))?;
        }
        Ok(())
    }

    fn read_csv(&mut self, text: impl BufRead) -> Result<(), (u64, String)> {
        let mut reader = csv::Reader::from_reader(text);
        let header = reader.headers().map_err(|cause| (1, cause.to_string()))?;
        let columns = ["source", "index", "id", "status", "cost"]
            .map(|name| header.iter().position(|field| field == name));
        if columns[4].is_none() {
            return Err((1, "the header has no \"cost\" column".into()));
        }
        for (record, number) in reader.records().zip(2..) {
            let record = record.map_err(|cause| (number, cause.to_string()))?;
            let [source, index, id, status, cost] =
                columns.map(|column| record.get(column?).filter(|field| !field.is_empty()));
            let index = index
                .map(str::parse)
                .transpose()
                .map_err(|_| (number, "the index is not a count".into()))?;
            let id = id.map(|id| Id { text: unguarded(id).into(), is_string: true });
            let cost = cost.or(matches!(status, Some("unreachable" | "pass")).then_some("null"));
            self.add(Fields { source: source.map(unguarded), index, id, status, cost })
                .map_err(|why| (number, why.into()))?;
        }
        Ok(())
    }

    fn add(
        &mut self,
        Fields { source, index, id, status, cost }: Fields<'_>,
    ) -> Result<(), &'static str> {
        if id.is_none() && (source.is_none() || index.is_none()) {
            return Err("the record has neither an id nor a source and an index");
        }
        let expected = match (cost, status) {
            (_, Some("error")) => Expected::Invalid("an error record".into()),
            (Some(cost), _) => Expected::parse(cost.as_bytes()),
            (None, _) => return Err("the record has no cost"),
        };
        let last_source = self.entries.last().and_then(|entry| entry.source.as_ref());
        let source = source.map(|source| {
            last_source.filter(|last| ***last == *source).map_or_else(|| source.into(), Arc::clone)
        });
        self.entries.push(Entry { source, index, id, expected, is_claimed: false });
        Ok(())
    }

    fn index(&mut self) {
        self.by_id.reserve(self.entries.iter().filter(|entry| entry.id.is_some()).count());
        let mut numbers = 0..;
        for run in self.entries.chunk_by(|a, b| a.source == b.source) {
            let mut places = run[0]
                .source
                .as_ref()
                .map(|source| self.by_source.entry(plain_source(source)).or_default());
            for (entry, number) in run.iter().zip(&mut numbers) {
                if let Some(id) = &entry.id {
                    self.by_id
                        .entry(unguarded(&id.text).into())
                        .and_modify(|unique| *unique = None)
                        .or_insert(Some(number));
                }
                if let (Some(places), Some(index)) = (&mut places, entry.index) {
                    places.push((index, number));
                }
            }
        }
        self.by_source.values_mut().for_each(|places| places.sort_unstable());
    }

    pub fn claim(&mut self, outcome: &Outcome) -> Option<&Expected> {
        let by_id = |id: &str| *self.by_id.get(unguarded(id))?;
        let by_place = || {
            let places = self.by_source.get(&plain_source(outcome.source()))?;
            let from = places.partition_point(|&(index, _)| index < outcome.index());
            // A source that was named twice has each place twice.
            let mut same = places[from..]
                .iter()
                .take_while(|&&(index, _)| index == outcome.index())
                .map(|place| place.1);
            let number =
                same.clone().find(|&number| !self.entries[number].is_claimed).or(same.next())?;
            // An entry that belongs to another id is not this grid's, wherever it stands.
            let is_anothers = outcome.id().is_some()
                && self.entries[number].id.as_ref().is_some_and(|id| by_id(&id.text).is_some());
            (!is_anothers).then_some(number)
        };
        let number = outcome.id().and_then(by_id).or_else(by_place)?;
        self.entries[number].is_claimed = true;
        Some(&self.entries[number].expected)
    }

    pub fn orphans(self) -> impl Iterator<Item = Orphan> {
        let unclaimed = self
            .entries
            .into_iter()
            .filter(|entry| !entry.is_claimed && entry.expected.cost().is_ok());
        unclaimed.map(move |Entry { source, index, id, expected, .. }| Orphan {
            source: source.unwrap_or_else(|| Arc::clone(&self.name)),
            index,
            id,
            expected,
        })
    }
}

/// Whether a spreadsheet would run this CSV field.
pub(crate) fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

fn unguarded(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

/// A source without its `./` parts and doubled slashes.
pub(super) fn plain_source(source: &str) -> String {
    let parts = source
        .split('/')
        .enumerate()
        .filter(|&(index, part)| part != "." && (index == 0 || !part.is_empty()));
    parts.map(|(_, part)| part).collect::<Vec<_>>().join("/")
}
