//! Reads back the results of an earlier run, as NDJSON or CSV.

use std::io::{BufRead, Cursor, Read};
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::saved_parquet;
use crate::error::{Error, Result};
use crate::names::name_of;
use crate::program::wording;
use crate::program::write::unguarded;
use crate::read::{self, Id, PathKey};

/// Enough to show the format and the separator.
const HEAD_BYTES: u64 = 256;

/// Those of a table that matter here.
pub(super) const COLUMNS: [&str; 9] =
    ["source", "index", "id", "status", "cost", "query", "path", "moves", "start"];

/// A line, and what is wrong with it.
type Fault = (u64, String);
/// Takes each result, or says what it lacks.
pub(super) type Add<'a> = &'a mut dyn FnMut(Fields<'_>) -> Result<(), &'static str>;

/// The fields of a result that matter here, as text. Numbers stay text so that none is rounded.
pub(super) struct Fields<'a> {
    pub source: Option<&'a str>,
    pub index: Option<u64>,
    pub query: Option<u64>,
    pub id: Option<Id>,
    pub status: Option<&'a str>,
    pub cost: Option<&'a str>,
    pub paths: Vec<(PathKey, Vec<u8>)>,
}

#[derive(Deserialize)]
struct JsonResult<'a> {
    #[serde(borrow)]
    source: Option<Text<'a>>,
    index: Option<u64>,
    query: Option<u64>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    status: Option<Text<'a>>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    cost: Option<&'a RawValue>,
    #[serde(borrow)]
    path: Option<&'a RawValue>,
    #[serde(borrow)]
    moves: Option<&'a RawValue>,
    #[serde(borrow)]
    start: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);

fn even_null<'de, D: serde::Deserializer<'de>>(
    value: D,
) -> Result<Option<&'de RawValue>, D::Error> {
    <&RawValue>::deserialize(value).map(Some)
}

/// A text whose start has been read. It may be a pipe, which cannot be opened again.
pub(super) struct Opened {
    head: Vec<u8>,
    rest: Box<dyn BufRead>,
}

impl Opened {
    pub fn head(&self) -> &[u8] {
        self.head.trim_ascii_start()
    }

    pub fn all(self) -> impl BufRead {
        Cursor::new(self.head).chain(self.rest)
    }
}

pub(super) fn open(path: &Path) -> Result<Opened> {
    let mut head = Vec::new();
    let opened = read::open_text(path)
        .and_then(|mut rest| rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map(|_| rest));
    let rest = opened.map_err(|cause| Error::from_io(name_of(path), cause))?;
    Ok(Opened { head, rest: Box::new(rest) })
}

pub(super) fn read(path: &Path, text: Opened, add: Add<'_>) -> Result<()> {
    let name = name_of(path);
    let read = match text.head() {
        [b'P', b'A', b'R', b'1', ..] if path.is_file() => {
            return saved_parquet::read(&name, path, add);
        }
        [b'P', b'A', b'R', b'1', ..] => Err((1, "Parquet cannot come through a pipe".into())),
        [] | [b'{', ..] => read_ndjson(text.all(), add),
        head => {
            let separator = head.iter().copied().find(|byte| b",;\t\r\n".contains(byte));
            let separator = separator.filter(|byte| b";\t".contains(byte)).unwrap_or(b',');
            read_csv(text.all(), separator, add)
        }
    };
    read.map_err(|(line, why)| refusal(&format!("{name}:{line}"), &why))
}

pub(super) fn refusal(place: &str, why: &str) -> Error {
    wording::usage(format!(
        "{place}: {why}; --expected takes the output of solve, or a list of costs"
    ))
}

fn read_ndjson(mut text: impl BufRead, add: Add<'_>) -> Result<(), Fault> {
    let mut line = String::new();
    for number in 1.. {
        let at = |cause: &dyn std::error::Error| (number, cause.to_string().replace("line 1 ", ""));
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
        let paths =
            stated([result.path, result.moves, result.start].map(|text| text.map(RawValue::get)));
        add(Fields { source, index: result.index, query: result.query, id, status, cost, paths })
            .map_err(|why| (number, why.into()))?;
    }
    Ok(())
}

fn read_csv(text: impl BufRead, separator: u8, add: Add<'_>) -> Result<(), Fault> {
    let mut reader = csv::ReaderBuilder::new().delimiter(separator).from_reader(text);
    let header = reader.headers().map_err(|cause| (1, cause.to_string()))?.clone();
    let columns = COLUMNS.map(|name| header.iter().position(|field| field == name));
    if columns[4].is_none() {
        return Err((1, "the header has no \"cost\" column".into()));
    }
    for (record, number) in reader.records().zip(2..) {
        let record = record.map_err(|cause| (number, cause.to_string()))?;
        // Joined files repeat the header, and spreadsheets leave rows of empty fields.
        if record == header || record.iter().all(str::is_empty) {
            continue;
        }
        let cells =
            columns.map(|column| record.get(column?).filter(|it| !it.is_empty()).map(unguarded));
        add_cells(cells.each_ref().map(Option::as_deref), add).map_err(|why| (number, why))?;
    }
    Ok(())
}

/// Adds a row of a table, which has the text of each of the [`COLUMNS`].
pub(super) fn add_cells(cells: [Option<&str>; COLUMNS.len()], add: Add<'_>) -> Result<(), String> {
    let [source, index, id, status, cost, query, paths @ ..] = cells;
    let count = |name: &str, text: Option<&str>| {
        text.map(str::parse).transpose().map_err(|_| format!("the {name} is not a count"))
    };
    let (index, query) = (count("index", index)?, count("query", query)?);
    let id = id.map(|id| Id { text: id.into(), is_string: true });
    let cost = cost.or(matches!(status, Some("unreachable" | "pass")).then_some("null"));
    Ok(add(Fields { source, index, query, id, status, cost, paths: stated(paths) })?)
}

/// The texts are in the order of [`PathKey::ALL`].
fn stated(texts: [Option<&str>; 3]) -> Vec<(PathKey, Vec<u8>)> {
    PathKey::ALL
        .into_iter()
        .zip(texts)
        .filter_map(|(key, text)| Some((key, text?.into())))
        .collect()
}
