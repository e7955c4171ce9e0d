//! Buffers the lines that a grid's layout is guessed from: what stands above it, and its first rows.

use fearless_simd::dispatch;

use super::fields::{MAX_LINE_BREAKS, across_quotes};
use super::line::Line;
use super::sniff::{self, SampleLine};
use crate::error::Result;
use crate::error::unless_fatal;
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::options::{BlankLines, ReadOptions};
use crate::simd;

/// How much is gathered of the text above the rows, and again of the rows.
const MAX_LINES: usize = 100;
const MAX_BYTES: usize = 1 << 20;
/// With the comments and blank lines among them.
const MAX_ALL_LINES: usize = 10_000;
/// However long they are, a header is kept with the rows below it.
const FEWEST_LINES_ABOVE: usize = 8;

/// The most of a file that is tested for being all plain.
const MAX_PLAIN_BYTES: usize = 16 << 10;

/// The sample of a plain file then takes no allocation.
type PerLine<T> = smallvec::SmallVec<[T; 2]>;

/// Where the lines of a sample lie, ahead of the cursor.
pub(super) struct Lookahead {
    /// See [`is_plain_to_end`].
    pub is_plain: bool,
    max_lines: usize,
    /// Each line starts where the one before ends.
    spans: PerLine<LineSpan>,
    pub end: SampleEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SampleEnd {
    Limit,
    Block,
    Input,
}

impl Lookahead {
    /// `separator` is one that was declared.
    pub fn new(cursor: &Cursor<'_>, separator: Option<u8>, options: &ReadOptions) -> Self {
        let may_have_names = options.header == Some(true)
            || options.row_labels == Some(true)
            || options.has_numbered_header()
            || options.id_column.is_some()
            || !options.keep.is_empty();
        let is_plain =
            separator.or(options.delimiter).is_none() && !may_have_names && is_plain_to_end(cursor);
        let max_lines = if is_plain { 2 } else { MAX_LINES };
        Self {
            is_plain,
            max_lines,
            spans: PerLine::with_capacity(max_lines.min(32)),
            end: SampleEnd::Limit,
        }
    }

    /// Adds the lines up to the end of the next block of rows. It waits for no more than that, so
    /// that a grid in a pipe is answered at once.
    pub fn extend(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<()> {
        let (mut in_rows, mut under_table_header) = (false, false);
        let (mut lines, mut first_byte) = (0, 0);
        self.end = loop {
            let start = self.start_of(self.spans.len());
            let is_long = start - first_byte >= MAX_BYTES
                && (in_rows || self.spans.len() >= FEWEST_LINES_ABOVE);
            if is_long || lines == self.max_lines || self.spans.len() >= MAX_ALL_LINES {
                break SampleEnd::Limit;
            }
            let span = match unless_fatal(line_at(cursor, start, options))? {
                Ok(Some(span)) => span,
                Ok(None) => break SampleEnd::Input,
                // A row that is too long is reported when the reader comes to it.
                Err(_) if in_rows => break SampleEnd::Limit,
                Err(error) => return Err(error),
            };
            if !in_rows {
                cursor.memory.check(2 * span.next, "a header this long")?;
            }
            let text = &cursor.bytes()[start..span.end];
            match Line::of(text, None, options) {
                Line::Fields | Line::Comment if under_table_header && text.contains(&b'[') => {
                    self.spans.push(span);
                    break SampleEnd::Block;
                }
                Line::Fields if in_rows => lines += 1,
                Line::Fields if sniff::is_row(text, options) => {
                    in_rows = true;
                    lines = 1;
                    first_byte = start;
                }
                Line::Fields => {
                    under_table_header |= sniff::table_under(text, options).is_some();
                    lines += 1;
                }
                Line::Comment => {}
                Line::Blank if options.blank_lines == Some(BlankLines::Skip) => {}
                _ if in_rows => break SampleEnd::Block,
                _ => {}
            }
            self.spans.push(span);
        };
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.spans.len()
    }

    /// How far ahead of the cursor a line starts.
    pub fn start_of(&self, line: usize) -> usize {
        line.checked_sub(1).map_or(0, |before| self.spans[before].next)
    }

    pub fn lines<'a>(
        &self,
        cursor: &'a Cursor<'_>,
        options: &ReadOptions,
    ) -> PerLine<SampleLine<'a>> {
        let line = |(index, span): (usize, &LineSpan)| {
            let text = &cursor.bytes()[self.start_of(index)..span.end];
            SampleLine { text, kind: Line::of(text, None, options) }
        };
        self.spans.iter().enumerate().map(line).collect()
    }
}

/// Whether all the rest is one small grid of digits and commas, with no cell empty and no start of
/// a pattern. Its later rows then have nothing to tell, and passing them saves a tenth of the time
/// on small files.
fn is_plain_to_end(cursor: &Cursor<'_>) -> bool {
    let bytes = cursor.bytes();
    let is_all = cursor.known_len() == Some(cursor.offset() + bytes.len() as u64);
    if !is_all || !(1..=MAX_PLAIN_BYTES).contains(&bytes.len()) || !bytes[0].is_ascii_digit() {
        return false;
    }
    let is_plain = |all: bool, (&before, &byte): (&u8, &u8)| {
        all & (byte.is_ascii_digit() | ((byte == b',') | (byte == b'\n')) & before.is_ascii_digit())
    };
    sniff::starts_without_pattern(bytes)
        && dispatch!(simd::level(), _ => bytes.iter().zip(&bytes[1..]).fold(true, is_plain))
}

#[inline]
fn line_at(
    cursor: &mut Cursor<'_>,
    start: usize,
    options: &ReadOptions,
) -> Result<Option<LineSpan>> {
    // One search settles an ordinary line.
    if let Some(length) = memchr::memchr3(b'\n', b'\r', b'"', &cursor.bytes()[start..])
        && cursor.bytes()[start + length] == b'\n'
    {
        return Ok(Some(LineSpan { end: start + length, next: start + length + 1, lines: 1 }));
    }
    let Some(line) = cursor.line_at(start)? else { return Ok(None) };
    let text = &cursor.bytes()[start..line.end];
    if memchr::memchr(b'"', text).is_none() {
        return Ok(Some(line));
    }
    let separator = options.delimiter.unwrap_or_else(|| sniff::separator_of(&[text]));
    row_across_quotes(cursor, start, line, separator).map(Some)
}

/// A header or a row, with the line breaks in its quoted names. A stray quote swallows no row.
pub(super) fn row_across_quotes(
    cursor: &mut Cursor<'_>,
    start: usize,
    line: LineSpan,
    separator: u8,
) -> Result<LineSpan> {
    let joined = across_quotes(cursor, start, line, separator, MAX_LINE_BREAKS)?;
    let swallows_row = joined.end != line.end
        && sniff::quotes_hide_a_row(&cursor.bytes()[start..joined.end], separator);
    Ok(if swallows_row { line } else { joined })
}
