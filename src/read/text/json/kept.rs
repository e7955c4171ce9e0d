//! Copies the values that are to be carried into the results.

use smallvec::SmallVec;

use super::lexer::{self, Skipper};
use super::select::{Items, Pattern, select};
use crate::error::{Error, Result};
use crate::read::bytes::Cursor;
use crate::read::options::ReadOptions;
use crate::read::record::{Id, MAX_KEPT_BYTES, Record};

/// Keeps what is wanted of the object at the cursor.
#[cfg(feature = "parquet")]
pub(crate) fn read_kept(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    record: &mut Record,
) -> Result<()> {
    let patterns: Vec<_> = Pattern::all(&options.keep).collect();
    keep_within(cursor, 0, 0, &patterns, record)?
}

/// The values that a dotted path leads to in some JSON, which may be as loose as Python's.
#[cfg(feature = "parquet")]
pub(crate) fn values_at(cursor: &mut Cursor<'_>, path: &str) -> Result<Vec<Id>> {
    let (pattern, mut found) = (Pattern { slot: 0, rest: path, is_exact: true }, Vec::new());
    select(cursor, 0, &[pattern], &Items::new(), &mut found)?;
    let values = found.iter().map(|found| {
        cursor.seek(found.span.start);
        value_of(&Skipper::copy_value(cursor, 0)?)
    });
    values.collect()
}

/// The names to keep that go through a key of a record.
pub(super) fn patterns_under<'a>(
    key: &[u8],
    options: &'a ReadOptions,
) -> SmallVec<[Pattern<'a>; 2]> {
    Pattern::all(&options.keep).filter_map(|pattern| pattern.after(key)).collect()
}

/// Keeps parts of the value at the cursor, if the cursor can then go back to `start`, since the value
/// may have another use. After the inner error, the cursor is past the value.
pub(super) fn keep_within(
    cursor: &mut Cursor<'_>,
    start: u64,
    depth: usize,
    patterns: &[Pattern<'_>],
    record: &mut Record,
) -> Result<Result<()>> {
    let mut found = Vec::new();
    select(cursor, depth, patterns, &Items::new(), &mut found)?;
    if found.iter().any(|it| it.span.end - it.span.start > MAX_KEPT_BYTES as u64) {
        return Ok(Err(Error::input("a value to keep is longer than the limit of 1 MiB")));
    }
    if !cursor.can_go_back_to(start) {
        let why = "a value cannot be kept from within so large a one in a pipe or an archive";
        return Ok(Err(Error::input(why)));
    }
    for found in found {
        if found.is_exact || record.kept(found.slot).is_none() {
            cursor.seek(found.span.start);
            record.keep(found.slot, value_of(&Skipper::copy_value(cursor, depth)?)?);
        }
    }
    Ok(Ok(()))
}

/// From a value's text, which has no space between its tokens.
pub(crate) fn value_of(text: &[u8]) -> Result<Id> {
    let lossy = |text: &[u8]| compact_str::CompactString::from_utf8_lossy(text);
    if text.starts_with(b"\"") {
        return Ok(Id { text: lossy(&lexer::unescaped(text)?), is_string: true });
    }
    // What only Python calls JSON, such as NaN, must not be written back bare.
    let is_string = serde_json::from_slice::<&serde_json::value::RawValue>(text).is_err();
    Ok(Id { text: lossy(text), is_string })
}
