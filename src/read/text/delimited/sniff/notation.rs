//! How rows are punctuated: the separator, the decimal mark and a size line.

use memchr::{memchr, memchr3};

use super::comments::starts_like_label;
use super::header::Block;
use super::{Sample, SampleLine};
use crate::error::CellFault;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::{Grammar, is_grouped, trim};
use crate::read::options::ReadOptions;
use crate::read::text::delimited::dialect::{Dialect, without_trailing};
use crate::read::text::delimited::fields::{Field, Fields};
use crate::read::text::delimited::line::{Line, SEPARATORS};

pub(super) fn separator(sample: &Sample<'_>, options: &ReadOptions) -> u8 {
    (options.delimiter.or(sample.separator))
        .or_else(|| separator_beside_kept_name(sample.lines, options))
        .unwrap_or_else(|| separator_of_rows(sample.text, sample.lines, options))
}

/// The separator of the lines that are surely rows, or failing that of all the text.
fn separator_of_rows(text: &[u8], lines: &[SampleLine<'_>], options: &ReadOptions) -> u8 {
    if memchr3(b';', b'\t', b'|', text).is_none() && memchr(b' ', text).is_none() {
        return b',';
    }
    let texts = |lines: &[SampleLine<'_>], with_labels: bool| {
        let has_fields = |line: &&SampleLine<'_>| {
            line.kind == Line::Fields
                || with_labels && line.kind == Line::Comment && starts_like_label(line.text)
        };
        let mut texts = Vec::with_capacity(lines.len());
        texts.extend(lines.iter().filter(has_fields).map(|line| line.text));
        separator_of(&texts)
    };
    match lines.iter().position(|line| line.kind == Line::Fields && is_row(line.text, options)) {
        Some(first_row) => texts(&lines[first_row..], false),
        None => texts(lines, options.row_labels == Some(true)),
    }
}

/// Kept text may hold any separator, so only the header can tell which is meant.
fn separator_beside_kept_name(lines: &[SampleLine<'_>], options: &ReadOptions) -> Option<u8> {
    let is_kept = |field: Field<'_>| options.keep.iter().any(|name| field.is_named(name));
    let of_header = |line: &SampleLine<'_>| {
        let separator = separator_of(&[line.text]);
        let mut names = Fields::new(line.text, separator);
        let is_header = line.kind == Line::Fields && separator != b' ' && names.clone().count() > 1;
        (is_header && names.any(is_kept)).then_some(separator)
    };
    if options.keep.is_empty() { None } else { lines.iter().find_map(of_header) }
}

pub(crate) fn separator_of(lines: &[&[u8]]) -> u8 {
    let shows = |line: &[u8], separator: u8| {
        let mut outside_quotes = trim(line).split(|&byte| byte == b'"').step_by(2);
        // A tab at either end of a line or beside a comma may be mere padding.
        let pads_commas =
            |part: &[u8]| part.windows(2).any(|pair| pair == b",\t" || pair == b"\t,");
        memchr(separator, trim(line)).is_some()
            && (separator == b',' && memchr(b'"', line).is_none()
                || outside_quotes.any(|part| {
                    part.contains(&separator) && !(separator == b'\t' && pads_commas(part))
                }))
    };
    let is_rare = lines.iter().any(|line| memchr3(b';', b'\t', b'|', line).is_some());
    let mut candidates = SEPARATORS.into_iter().filter(|&it| is_rare || it == b',').chain([b' ']);
    let found = candidates.find(|&separator| lines.iter().any(|line| shows(line, separator)));
    // Then the grid has one column, unless tabs set off empty cells.
    found.unwrap_or_else(|| if lines.iter().any(|it| it.contains(&b'\t')) { b'\t' } else { b',' })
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
    let separator = options.delimiter.unwrap_or_else(|| separator_of(&[head]));
    let grammar = Grammar::new(&options.blocked);
    let (mut values, mut has_label) = (0, false);
    for (column, field) in Fields::new(line, separator).take(ENOUGH_FIELDS).enumerate() {
        match (grammar.is_value(field.text()), column) {
            (true, _) => values += 1,
            _ if field.is_empty() => {}
            (false, 0) => has_label = true,
            (false, _) => return false,
        }
    }
    values > usize::from(has_label)
}

/// The rows and columns on a programming judge's size line.
pub(crate) fn size_line(line: &[u8]) -> Option<(usize, usize)> {
    let mut numbers = Fields::new(line, b' ').map(|field| field.whole_number());
    let size = (numbers.next()??, numbers.next()??);
    numbers.next().is_none().then_some(size)
}

/// How many separators end every row.
pub(super) fn trailing_separators(block: &Block<'_>) -> usize {
    let count = |row: &[u8]| {
        std::iter::successors(Some(row), |row| without_trailing(row, block.separator)).count() - 1
    };
    match count(block.rows[0]) {
        0 => 0,
        first => block.rows.iter().map(|row| count(row)).fold(first, usize::min),
    }
}

/// A comma, if some cell has one that cannot be grouping thousands.
pub(super) fn decimal_mark(block: &Block<'_>, dialect: &Dialect) -> DecimalMark {
    let telltale = if block.separator == b',' { b'"' } else { b',' };
    let has_decimal_comma = |cell: Field<'_>| {
        let text = cell.text();
        text.contains(&b',')
            && !is_grouped(text, b',')
            && Grammar::new(&block.options.blocked).cell(text) == Err(CellFault::UnclearMarks)
    };
    let mut rows = block.rows.iter().filter(|row| memchr(telltale, row).is_some());
    if memchr(telltale, block.text).is_some()
        && rows.any(|row| dialect.cells(row).any(has_decimal_comma))
    {
        DecimalMark::Comma
    } else {
        DecimalMark::Point
    }
}

fn stated_size(block: &Block<'_>) -> Option<(usize, usize)> {
    let is_open = block.options.format.is_none() && block.options.header != Some(true);
    if is_open && block.separator == b' ' { size_line(block.rows[0]) } else { None }
}

/// For a block that is only `rows cols`, or the side of a square.
pub(super) fn lone_size(block: &Block<'_>) -> Option<(usize, usize)> {
    let ([line], None) = (&block.rows[..], block.options.format) else { return None };
    const MOST_BYTES: usize = 64;
    let line = Some(line).filter(|line| line.len() <= MOST_BYTES)?;
    let side = || str::from_utf8(line.trim_ascii()).ok()?.parse().ok();
    size_line(line).or_else(|| side().zip(side()))
}

pub(super) fn starts_with_size(block: &Block<'_>) -> bool {
    let Some(((_, cols), row)) = stated_size(block).zip(block.rows.get(1)) else { return false };
    cols != 2 && block.fields(row).count() == cols
}

/// A grid that is two wide looks like its size line, so only its number of rows can tell.
pub(super) fn rows_if_sized(block: &Block<'_>) -> Option<usize> {
    let (rows @ 1.., 2) = stated_size(block)? else { return None };
    // Several sized grids may follow each other without a blank line.
    let next_size_line = |&at: &usize| match size_line(block.rows.get(at)?)? {
        (rows, 2) => rows.checked_add(at + 1),
        _ => None,
    };
    let last = std::iter::successors(Some(0), next_size_line).last();
    let is_chain = block.is_whole && last == Some(block.rows.len());
    Some(if is_chain { block.rows.len() } else { rows.saturating_add(1) })
}
