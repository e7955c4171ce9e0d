//! The commonest record, read in one pass over buffered bytes.
//!
//! It stands alone on its line, and is a small grid of short integers, either bare or in an object
//! whose other values are simple strings and whole numbers. This only saves time: anything else is
//! declined, and the general reader then takes it from its first byte.

use super::grid::JsonRows;
use super::keys::{Role, Scope};
use super::lexer::one_word_length;

use crate::grid::{GridSlot, SmallGrids};
use crate::read::bytes::Cursor;

use crate::read::options::ReadOptions;
use crate::read::record::Id;
use crate::read::records::{Run, RunRecord};
use crate::read::usage::Usage;

/// Longer strings are rare, and have limits to be checked.
const MAX_STRING_BYTES: usize = 200;
/// So that any such number fits an `i64`.
const MAX_DIGITS: usize = 18;

pub(super) fn read(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    run: Run<'_>,
    mut add: impl FnMut(RunRecord),
) {
    let reader = PlainReader {
        options,
        scope: Scope::of_record(options),
        rows: JsonRows::new(options),
        most_cells: run.most_cells,
    };
    let (bytes, mut line) = (cursor.bytes(), cursor.line);
    let (mut rest, last_line) = (bytes, line + run.most_records as u64);
    while line < last_line && bytes.len() - rest.len() < run.bytes {
        let mut found = Found::default();
        let after = reader.record(rest, run.grids, &mut found).and_then(after_line_end);
        let (Some(after), Some(slot)) = (after, found.grid) else {
            found.grid.into_iter().for_each(|slot| run.grids.remove_from(slot));
            break;
        };
        let id = found.id.and_then(|Simple { text, is_string }| {
            Some(Id { is_string, ..Id::string(text).ok()? })
        });
        add(RunRecord {
            line: Some(line),
            expected: found.expected,
            ..RunRecord::new(Usage::JSON, id, slot)
        });
        (rest, line) = (after, line + 1);
    }
    let length = bytes.len() - rest.len();
    cursor.consume(length);
    cursor.line = line;
}

struct PlainReader<'a> {
    options: &'a ReadOptions,
    scope: Scope<'a>,
    rows: JsonRows<'a>,
    most_cells: usize,
}

#[derive(Default)]
struct Found<'b> {
    grid: Option<GridSlot>,
    id: Option<Simple<'b>>,
    expected: Option<i64>,
}

/// A string of printable ASCII with no escapes, or a whole number that is not negative.
#[derive(Clone, Copy)]
struct Simple<'b> {
    text: &'b [u8],
    is_string: bool,
}

/// Each function here returns the bytes after what it has read, or `None` to decline.
impl PlainReader<'_> {
    #[inline(always)]
    fn record<'b>(
        &self,
        bytes: &'b [u8],
        grids: &mut SmallGrids,
        found: &mut Found<'b>,
    ) -> Option<&'b [u8]> {
        let Some(mut rest) = bytes.strip_prefix(b"{") else {
            return self.grid(bytes, grids, found);
        };
        loop {
            let (key, after_key) = string(rest)?;
            let value = after_space(after_key.strip_prefix(b":")?);
            rest = match self.scope.role(key, self.options) {
                Role::Grid if found.grid.is_none() => self.grid(value, grids, found)?,
                Role::Id(_) if found.id.is_none() => {
                    let (id, after) = simple(value)?;
                    found.id = Some(id);
                    after
                }
                Role::Expected(_) if found.expected.is_none() && self.options.reads_answers => {
                    let (cost, after) = simple(value).filter(|(cost, _)| !cost.is_string)?;
                    found.expected = Some(
                        cost.text.iter().fold(0, |sum, digit| 10 * sum + i64::from(digit - b'0')),
                    );
                    after
                }
                Role::Skip => simple(value)?.1,
                _ => return None,
            };
            match rest.split_first()? {
                (b',', after) => rest = after_space(after),
                (b'}', after) => return Some(after),
                _ => return None,
            }
        }
    }

    #[inline(always)]
    fn grid<'b>(
        &self,
        bytes: &'b [u8],
        grids: &mut SmallGrids,
        found: &mut Found<'b>,
    ) -> Option<&'b [u8]> {
        let (slot, length) = grids
            .add_integers(|cells| self.rows.0.scan_small_grid(bytes, self.most_cells, cells))?;
        found.grid = Some(slot);
        Some(&bytes[length..])
    }
}

#[inline(always)]
fn simple(bytes: &[u8]) -> Option<(Simple<'_>, &[u8])> {
    if bytes.first() == Some(&b'"') {
        let (text, after) = string(bytes)?;
        return text.is_ascii().then_some((Simple { text, is_string: true }, after));
    }
    let digits = bytes.iter().take(MAX_DIGITS).take_while(|byte| byte.is_ascii_digit()).count();
    let (text, after) = bytes.split_at(digits);
    // JSON has no leading zeros.
    matches!(text, [_] | [b'1'..=b'9', ..]).then_some((Simple { text, is_string: false }, after))
}

#[inline(always)]
fn string(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = bytes.strip_prefix(b"\"")?;
    let length = match one_word_length(bytes) {
        Some(with_quotes) => with_quotes - 2,
        None => inner
            .iter()
            .take(MAX_STRING_BYTES)
            .position(|&byte| matches!(byte, ..b' ' | b'"' | b'\\'))?,
    };
    let (text, after) = inner.split_at(length);
    Some((text, after.strip_prefix(b"\"")?))
}

#[inline(always)]
fn after_space(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(b" ").unwrap_or(bytes)
}

#[inline(always)]
fn after_line_end(bytes: &[u8]) -> Option<&[u8]> {
    bytes.strip_prefix(b"\r").unwrap_or(bytes).strip_prefix(b"\n")
}
