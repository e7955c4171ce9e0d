//! A grid's first lines, and what they show of how its numbers are written.

use std::ops::Range;

use memchr::{memchr, memchr3};

use super::dialect::without_trailing;
use super::fields::{self, Fields};
use super::line::{Line, SEPARATORS};
use crate::error::Result;
use crate::read::bytes::Cursor;
use crate::read::number::{Fault, Grammar, is_grouped, trim};
use crate::read::options::{BlankLines, DecimalMark, ReadOptions};
use crate::read::unless_io;

const MAX_LINES: usize = 100;
const MAX_BYTES: usize = 1 << 20;

/// Lines that are buffered ahead of a cursor, comments left out.
pub(super) struct Sample {
    lines: Vec<Range<usize>>,
    /// Whether the block ends with them.
    pub is_whole: bool,
}

impl Sample {
    /// The start of the block at the cursor.
    pub fn of_block(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        Self::gather(cursor, options, true)
    }

    /// The first lines that are surely rows, past any titles. If there are none, the titles.
    pub fn past_titles(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        Self::gather(cursor, options, false)
    }

    fn gather(cursor: &mut Cursor<'_>, options: &ReadOptions, mut in_rows: bool) -> Result<Self> {
        let (mut lines, mut start) = (Vec::with_capacity(MAX_LINES), 0);
        let is_whole = loop {
            if lines.len() == MAX_LINES || start >= MAX_BYTES {
                break false;
            }
            // A line that is too long is reported when the reader comes to it.
            let Ok(line) = unless_io(cursor.line_at(start))? else { break false };
            let Some((end, next)) = line else { break true };
            let text = &cursor.bytes()[start..end];
            match Line::of(text, None, options) {
                Line::Fields => {
                    if !in_rows && is_row(text, options) {
                        lines.clear();
                        in_rows = true;
                    }
                    lines.push(start..end);
                }
                Line::Comment => {}
                Line::Blank if options.blank_lines == Some(BlankLines::Skip) => {}
                _ if in_rows => break true,
                _ => {}
            }
            start = next;
        };
        Ok(Self { lines, is_whole })
    }

    pub fn lines<'a>(
        &'a self,
        cursor: &'a Cursor<'_>,
    ) -> impl ExactSizeIterator<Item = &'a [u8]> + Clone {
        self.lines.iter().map(|line| &cursor.bytes()[line.clone()])
    }

    /// The lines and all between them, for a quick search.
    fn text<'a>(&self, cursor: &'a Cursor<'_>) -> &'a [u8] {
        &cursor.bytes()[..self.lines.last().map_or(0, |line| line.end)]
    }

    pub fn separator(&self, cursor: &Cursor<'_>) -> u8 {
        let text = self.text(cursor);
        let only_commas =
            memchr3(b';', b'\t', b'|', text).is_none() && memchr(b'"', text).is_none();
        if only_commas && self.lines(cursor).any(|line| memchr(b',', line).is_some()) {
            return b',';
        }
        separator_of(self.lines(cursor))
    }

    /// How many separators end every line.
    pub fn trailing(&self, cursor: &Cursor<'_>, separator: u8) -> usize {
        let count = |line: &[u8]| {
            std::iter::successors(Some(line), |line| without_trailing(line, separator)).count() - 1
        };
        let mut least = usize::MAX;
        for line in self.lines(cursor) {
            least = least.min(count(line));
            if least == 0 {
                break;
            }
        }
        if self.lines.is_empty() { 0 } else { least }
    }

    /// A comma, if some cell has one that cannot be grouping thousands.
    pub fn decimal_mark(
        &self,
        cursor: &Cursor<'_>,
        separator: u8,
        labels: usize,
        options: &ReadOptions,
    ) -> DecimalMark {
        let telltale = if separator == b',' { b'"' } else { b',' };
        let grammar = Grammar::new(&options.blocked);
        let has_decimal_comma = |line: &[u8]| {
            Fields::split_loosely(line, separator).iter().skip(labels).any(|field| {
                field.contains(&b',')
                    && !is_grouped(field, b',')
                    && grammar.cell(field) == Err(Fault::Marks)
            })
        };
        let found = memchr(telltale, self.text(cursor)).is_some()
            && self
                .lines(cursor)
                .filter(|line| memchr(b',', line).is_some())
                .any(has_decimal_comma);
        if found { DecimalMark::Comma } else { DecimalMark::Point }
    }
}

pub(super) fn separator_of<'a>(lines: impl Iterator<Item = &'a [u8]> + Clone) -> u8 {
    let outside_quotes = |line: &'a [u8]| line.split(|&byte| byte == b'"').step_by(2);
    let shows = |line: &'a [u8], separator: u8| match separator {
        // A tab at either end of a line or beside a comma may be mere padding.
        b'\t' | b' ' if memchr(separator, trim(line)).is_none() => false,
        b'\t' => outside_quotes(trim(line)).any(|part| {
            part.contains(&b'\t') && !part.windows(2).any(|pair| pair == b",\t" || pair == b"\t,")
        }),
        _ => {
            memchr(separator, line).is_some()
                && outside_quotes(trim(line)).any(|part| part.contains(&separator))
        }
    };
    let mut candidates = SEPARATORS.into_iter().chain([b' ']);
    let found = candidates.find(|&separator| lines.clone().any(|line| shows(line, separator)));
    // Then the grid has one column, unless tabs set off empty cells.
    found.unwrap_or(if lines.clone().any(|line| line.contains(&b'\t')) { b'\t' } else { b',' })
}

/// Whether a line is a row, whatever the separator of the lines around it turns out to be: it has
/// only values, or a label and several values.
pub(crate) fn is_row(line: &[u8], options: &ReadOptions) -> bool {
    const ENOUGH_FIELDS: usize = 4;
    const ENOUGH_BYTES: usize = 256;
    let head = &line[..line.len().min(ENOUGH_BYTES)];
    if head.first().is_some_and(u8::is_ascii_digit)
        && head.iter().fold(true, |all, byte| all & matches!(byte, b'0'..=b'9' | b','))
    {
        return true;
    }
    let separator = options.delimiter.unwrap_or_else(|| separator_of([head].into_iter()));
    let grammar = Grammar::new(&options.blocked);
    let (mut values, mut has_label) = (0, false);
    for (column, field) in fields::rough(line, separator).take(ENOUGH_FIELDS).enumerate() {
        match (grammar.is_value(field), column) {
            (true, _) => values += 1,
            _ if field.is_empty() => {}
            (false, 0) => has_label = true,
            (false, _) => return false,
        }
    }
    values > usize::from(has_label)
}
