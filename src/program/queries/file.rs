//! Reads a file of queries: CSV with a header, or a Moving AI scenario.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use csv::ByteRecord;
use memchr::memchr_iter;

use crate::error::{Error, Result, counted, quoted};
use crate::names::name_of;
use crate::program::wording;
use crate::read::{self, Expected, Id};
use crate::solve::Endpoint;

const END_COLUMNS: [&str; 4] = ["from_row", "from_col", "to_row", "to_col"];
/// A scenario's bucket and map come before these.
const SCENARIO_FIELDS: [&str; 7] = [
    "the width",
    "the height",
    "the start's x",
    "the start's y",
    "the goal's x",
    "the goal's y",
    "the length",
];
const MAX_BYTES: u64 = 256 << 20;

pub(crate) struct Queries {
    pub name: Arc<str>,
    pub list: Vec<Query>,
}

pub(crate) struct Query {
    pub line: u64,
    pub id: Option<Id>,
    pub expected: Option<Expected>,
    /// Or what is wrong with them.
    pub ends: Result<(Endpoint, Endpoint), String>,
    /// The rows and columns of the map that a scenario is for.
    pub shape: Option<(i64, i64)>,
}

impl Queries {
    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut text) = (name_of(path), Vec::new());
        let read =
            read::open_text(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut text));
        if read.map_err(|cause| Error::from_io(&name, cause))? as u64 > MAX_BYTES {
            return Err(wording::usage(format!(
                "{name} is longer than the limit of 256 MiB for queries"
            )));
        }
        let list = if text.starts_with(b"version ") {
            read_scenario(&text)
        } else {
            read_table(&name, &text)?
        };
        if list.is_empty() {
            return Err(wording::usage(format!("{name} holds no query")));
        }
        Ok(Self { name, list })
    }
}

fn read_table(name: &str, text: &[u8]) -> Result<Vec<Query>> {
    let separator = text.iter().copied().find(|byte| b",;\t".contains(byte)).unwrap_or(b',');
    let cannot_read = |cause: csv::Error| Error::from_io(name, cause.into());
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text);
    let header = reader.byte_headers().map_err(cannot_read)?.clone();
    let refuse = |why: String| {
        let wanted = END_COLUMNS.join(",");
        wording::usage(format!(
            "{name}: {why}; --queries takes CSV with {wanted}, or a Moving AI scenario"
        ))
    };
    // `From Row` and `fromRow` name the same column as `from_row`.
    let letters = |name: &[u8]| -> Vec<_> {
        name.iter().filter(|it| !b" _-.".contains(it)).map(u8::to_ascii_lowercase).collect()
    };
    let column = |wanted: &str| {
        let mut found =
            (0..header.len()).filter(|&it| letters(&header[it]) == letters(wanted.as_bytes()));
        match (found.next(), found.next()) {
            (first, None) => Ok(first),
            _ => Err(refuse(format!("the header has {wanted} twice"))),
        }
    };
    let (id, expected, mut end_columns) = (column("id")?, column("expected")?, [0; 4]);
    for (slot, wanted) in end_columns.iter_mut().zip(END_COLUMNS) {
        *slot = column(wanted)?.ok_or_else(|| refuse(format!("the header has no {wanted}")))?;
    }
    let query = |record: &ByteRecord, line: u64, has_open_quote: bool| {
        let filled = |column: Option<usize>| record.get(column?).filter(|it| !it.is_empty());
        let number = |at: usize| whole_number(END_COLUMNS[at], &record[end_columns[at]]);
        let id = filled(id).map(Id::string).transpose().map_err(|error| wording::error(&error));
        let ends = || {
            if has_open_quote {
                return Err("a quote is not closed, and hides the lines after it".into());
            }
            if record.len() != header.len() {
                return Err(format!(
                    "the query has {}, but the header has {}",
                    counted(record.len(), "field"),
                    header.len()
                ));
            }
            id.as_ref().map_err(String::clone)?;
            Ok((Endpoint::Cell(number(0)?, number(1)?), Endpoint::Cell(number(2)?, number(3)?)))
        };
        let ends = ends();
        Query {
            line,
            id: id.unwrap_or(None),
            expected: filled(expected).map(Expected::parse),
            ends,
            shape: None,
        }
    };
    let (mut list, mut record, mut line, mut counted_to) = (Vec::new(), ByteRecord::new(), 1, 0);
    while reader.read_byte_record(&mut record).map_err(cannot_read)? {
        // The reader's own count of lines stops before the line ends that precede a record.
        let (start, end) =
            (record.position().map_or(0, csv::Position::byte), reader.position().byte());
        let own = text[start as usize..end as usize].trim_ascii_start();
        let start = end as usize - own.len();
        line += memchr_iter(b'\n', &text[counted_to..start]).count() as u64;
        counted_to = start;
        let has_open_quote =
            own.trim_ascii_end().contains(&b'\n') && memchr_iter(b'"', own).count() % 2 == 1;
        // Joined files repeat the header, and spreadsheets leave rows of empty fields.
        if record != header && !record.iter().all(<[u8]>::is_empty) {
            list.push(query(&record, line, has_open_quote));
        }
    }
    Ok(list)
}

fn read_scenario(text: &[u8]) -> Vec<Query> {
    let mut list = Vec::new();
    for (text, line) in text.split(|&byte| byte == b'\n').zip(1..) {
        let words: Vec<_> =
            text.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).collect();
        if words.is_empty() || text.starts_with(b"version ") {
            continue;
        }
        let parse = || {
            // A map's name may have spaces.
            let Some(([_, _, ..], fields)) = words.split_last_chunk::<{ SCENARIO_FIELDS.len() }>()
            else {
                return Err(format!("the scenario has {}, not 9", counted(words.len(), "field")));
            };
            let number = |at: usize| match whole_number(SCENARIO_FIELDS[at], fields[at])? {
                ..0 => Err(format!("{} is negative", SCENARIO_FIELDS[at])),
                number => Ok(number),
            };
            let ends =
                (Endpoint::Cell(number(3)?, number(2)?), Endpoint::Cell(number(5)?, number(4)?));
            Ok((ends, (number(1)?, number(0)?), Expected::parse(fields[6])))
        };
        list.push(match parse() {
            Ok((ends, shape, length)) => {
                Query { line, id: None, expected: Some(length), ends: Ok(ends), shape: Some(shape) }
            }
            Err(why) => Query { line, id: None, expected: None, ends: Err(why), shape: None },
        });
    }
    list
}

/// pandas writes a column as `3.0` once one of its values is missing.
fn whole_number(name: &str, text: &[u8]) -> Result<i64, String> {
    let number = str::from_utf8(text.strip_suffix(b".0").unwrap_or(text))
        .ok()
        .and_then(|it| it.parse().ok());
    number.ok_or_else(|| format!("{name} is {}, not a whole number", quoted(text)))
}
