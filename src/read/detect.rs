//! Tells an input's format from its first bytes.

use memchr::memchr2;

use super::binary::{foreign, npy};
use super::bytes::Cursor;
use super::options::{InputFormat, ReadOptions};
use super::text::{delimited, json, map, raster, ts};
use crate::error::{Error, Result};

const LINES: usize = 100;
/// A `.ts` file may start with a long description.
const LINES_WITH_COMMENTS: usize = 10_000;
/// No more of a line is looked at.
const LINE_BYTES: usize = 4096;

/// Also consumes the lines that `--skip-rows` names.
pub(super) fn format(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<InputFormat> {
    if options.format.map_or(cursor.has_at(0, npy::MAGIC)?, |format| format == InputFormat::Npy) {
        return Ok(InputFormat::Npy);
    }
    foreign::refuse_known(cursor)?;
    for _ in 0..options.skip_rows.unwrap_or(0) {
        if !cursor.skip_line()? {
            break;
        }
    }
    match options.format {
        Some(format) => Ok(format),
        None => text_format(cursor, options),
    }
}

/// The first line that is not a comment, a title or a scrap of JSON decides.
fn text_format(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<InputFormat> {
    let (mut start, mut fallback, mut after_table_header) = (0, InputFormat::Csv, false);
    let mut lines = 0;
    for _ in 0..LINES_WITH_COMMENTS {
        let (end, is_whole) = line_prefix(cursor, start)?;
        let line = cursor.bytes()[start..end].trim_ascii();
        if line.contains(&0) {
            return Err(foreign::unknown(cursor)?);
        } else if json::starts_record(line) {
            return Ok(if after_table_header { InputFormat::Csv } else { InputFormat::Json });
        } else if line.first().is_some_and(u8::is_ascii_alphabetic) && raster::starts_header(line) {
            return Ok(InputFormat::Asc);
        } else if map::starts_header(line) {
            return Ok(InputFormat::Map);
        } else if ts::starts_header(line) {
            return Ok(InputFormat::Ts);
        } else if options.rules.is_series
            && line.get(..9).is_some_and(|it| it.eq_ignore_ascii_case(b"@relation"))
        {
            return Err(Error::input(
                "this is an ARFF file, which is not read; use its .ts or .tsv form",
            ));
        } else if !(line.starts_with(b"#") || options.rules.is_series && line.starts_with(b"%")) {
            lines += 1;
            let is_scrap = memchr2(b']', b'}', line).is_some() && !after_table_header;
            if is_scrap && json::ends_record(line) || line.starts_with(b"[") && !is_whole {
                fallback = InputFormat::Json;
            } else if delimited::is_row(line, options) || after_table_header {
                return Ok(InputFormat::Csv);
            }
            after_table_header |= delimited::names_grid_column(line, options);
        }
        if !is_whole || lines == LINES {
            break;
        }
        start = end + cursor.line_end_at(end)?;
    }
    Ok(fallback)
}

/// Where the part of a line that is looked at ends, and whether a line end is there.
fn line_prefix(cursor: &mut Cursor<'_>, start: usize) -> Result<(usize, bool)> {
    loop {
        let bytes = &cursor.bytes()[start..];
        let length = bytes.len().min(LINE_BYTES);
        if let Some(end) = memchr2(b'\n', b'\r', &bytes[..length]) {
            return Ok((start + end, true));
        }
        if length == LINE_BYTES || !cursor.fill()? {
            return Ok((start + length, false));
        }
    }
}
