//! Tells by their content the sources that are passed over: pathsum's own results, and flat arrays.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::error::{Error, Result};
use crate::read::Cursor;

/// How Parquet results name their writer. A tool that saves them again, perhaps with grids, puts its own name.
pub(crate) const PARQUET_WRITER: &str = "pathsum version ";

/// Whether all of a text is of one kind.
type Test = fn(&mut dyn BufRead) -> bool;

/// How each kind of output starts. Data may start alike, so the rest is tested too.
const OUTPUTS: [(&str, Test); 15] = [
    ("{\"a\":", is_json),
    ("{\"b\":", is_json),
    ("{\"pairs\":", is_json),
    ("a,b,a_id,b_id,a_label,b_label,status,distance,", is_csv),
    ("a  b  ", |text| head_of(text).lines().next().is_some_and(|it| it.contains("  status  "))),
    ("{\"source\":", is_json),
    ("{\"grids\":", is_json),
    ("{\"solver\":", is_json),
    ("source,index,id,status,rows,cols,cost,", is_csv),
    ("solver,threads,rows,cols,cell,seconds,", is_csv),
    ("source  ", is_table),
    ("Median of ", is_benchmark_table),
    ("::error ", is_annotations),
    ("::warning ", is_annotations),
    ("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pathsum\"", |_| true),
];

/// The fields of results, of totals and of benchmarks. None of them can hold a grid.
const FIELDS: &str = "source index query from to id status rows cols cost line message warning \
    expected answer seconds verdict meta path start moves \
            a b a_id b_id a_label b_label distance b_start b_end a_meta b_meta \
    pairs labelled correct accuracy distance_min distance_max \
    grids cells bytes ok unreachable pass fail error warnings passed_over \
    passed_over_by_extension empty_sources cached cost_min cost_max \
    solver threads cell cells_per_second speedup min_seconds max_seconds runs cpu simd version \
    seed path_flags pipeline bytes_per_second vs_baseline";

/// Whether the source has nothing but results, totals, a report or benchmarks. The first bytes
/// clear nearly every other source. If it returns false, the cursor is where it was.
pub(crate) fn holds_results(cursor: &mut Cursor<'_>) -> Result<bool> {
    let (start, first) = (cursor.offset(), cursor.peek()?);
    if first == Some(b'P') && cursor.has_at(0, b"PAR1")? {
        return is_parquet_of_ours(cursor);
    }
    for (opening, test) in OUTPUTS {
        if opening.bytes().next() != first || !cursor.has_at(0, opening.as_bytes())? {
            continue;
        }
        if test(&mut BufReader::new(Rest(cursor))) {
            return Ok(true);
        }
        if !cursor.can_go_back_to(start) {
            let error = Error::input("the file starts with results, and goes on with other text");
            return Err(error.with_hint("to read it all as grids, say `all=true`"));
        }
        cursor.seek(start);
    }
    Ok(false)
}

/// After the writer's name, a footer has only three bytes for each column.
fn is_parquet_of_ours(cursor: &mut Cursor<'_>) -> Result<bool> {
    const TAIL_BYTES: usize = 1024;
    let (start, Some(length)) = (cursor.offset(), cursor.known_len()) else { return Ok(false) };
    cursor.seek(length.saturating_sub(TAIL_BYTES as u64));
    let tail = cursor.ensure(TAIL_BYTES);
    let is_ours = tail.map(|tail| memchr::memmem::find(tail, PARQUET_WRITER.as_bytes()).is_some());
    cursor.seek(start);
    is_ours
}

/// Opens a file outside any run.
pub(crate) fn with_cursor<T>(
    path: &std::path::Path,
    read: impl FnOnce(&mut Cursor<'_>) -> Result<T>,
) -> Result<T> {
    let (sizes, mut text) = (Default::default(), Vec::new());
    let (source, buffered) =
        crate::read::Source::open(path, crate::ReadOptions::new().decoding(), sizes, &mut text)?;
    let mut cursor = Cursor::new(&source, &mut text, Default::default(), sizes);
    cursor.start_with(buffered, &|| Ok(()));
    read(&mut cursor)
}

struct Rest<'c, 'a>(&'c mut Cursor<'a>);

impl Read for Rest<'_, '_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.ensure(1).map_err(io::Error::other)?.read(buffer)?;
        self.0.consume(count);
        Ok(count)
    }
}

/// Reading stops at any other key, before the grid that it may hold.
#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
struct Field(String);

impl TryFrom<String> for Field {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        if is_field(&name) { Ok(Self(name)) } else { Err("not a field") }
    }
}

fn is_field(name: &str) -> bool {
    FIELDS.split(' ').any(|field| field == name)
        || ["meta.", "a_meta.", "b_meta."].iter().any(|it| name.starts_with(it))
}

fn is_json(text: &mut dyn BufRead) -> bool {
    let is_ours = |object: BTreeMap<Field, IgnoredAny>| {
        let has = |name: &str| object.keys().any(|key| key.0 == name);
        has("status") && (has("source") || has("a") && has("b"))
            || has("seconds") && (has("cells") || has("pairs") || has("speedup"))
    };
    serde_json::Deserializer::from_reader(text).into_iter().all(|object| object.is_ok_and(is_ours))
}

fn is_csv(text: &mut dyn BufRead) -> bool {
    let mut reader = csv::Reader::from_reader(text);
    reader.headers().is_ok_and(|names| names.iter().all(is_field))
        && reader.byte_records().all(|record| record.is_ok())
}

fn is_table(text: &mut dyn BufRead) -> bool {
    let head = head_of(text);
    let headings = head.lines().next().unwrap_or_default();
    ["  index  ", "  status  ", "  size  "].iter().all(|heading| headings.contains(heading))
}

fn is_benchmark_table(text: &mut dyn BufRead) -> bool {
    let head = head_of(text);
    head.lines().nth(3).is_some_and(|line| line.starts_with("solver ") && line.contains("speedup"))
}

fn is_annotations(text: &mut dyn BufRead) -> bool {
    let is_annotation = |line: &str| line.starts_with("::error ") || line.starts_with("::warning ");
    text.lines().all(|line| line.is_ok_and(|line| is_annotation(&line)))
}

fn head_of(text: &mut dyn BufRead) -> String {
    let mut head = Vec::new();
    // What was read before a failure is all that there is to go by.
    text.take(4 << 10).read_to_end(&mut head).unwrap_or(0);
    String::from_utf8_lossy(&head).into()
}

/// Whether a `.npy` array has fewer than two dimensions, whatever its type: labels are text.
pub(super) fn is_flat_array(cursor: &mut Cursor<'_>) -> Result<bool> {
    const HEADER_BYTES: usize = 4 << 10;
    const SHAPE: &[u8] = b"'shape': (";
    cursor.ensure(HEADER_BYTES)?;
    let head = cursor.first(HEADER_BYTES);
    let Some(start) = memchr::memmem::find(head, SHAPE) else { return Ok(false) };
    let rest = &head[start + SHAPE.len()..];
    Ok(memchr::memchr(b')', rest).is_some_and(|end| {
        let sides = rest[..end].split(|&byte| byte == b',');
        sides.filter(|side| !side.trim_ascii().is_empty()).count() < 2
    }))
}
