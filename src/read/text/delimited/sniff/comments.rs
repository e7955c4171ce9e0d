//! Lines that may hide a row: behind a `#`, or between stray quotes.

use super::names::has_digit;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::{Grammar, trim};
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::text::delimited::dialect::{Dialect, Table};
use crate::read::text::delimited::fields::{Field, Fields, Quotes, separates};

/// `#1` and `#north` could be labels. `# north` is how a comment is written.
pub(super) fn starts_like_label(line: &[u8]) -> bool {
    matches!(trim(line), [b'#', next, ..] if !b" \t#".contains(next))
}

/// Whether a line that starts with `#` is a row: it has the grid's separators and width, and is no
/// prose. `cols` is the number of cells in a row, if that is known yet.
pub(crate) fn comment_is_row(
    line: &[u8],
    dialect: &Dialect,
    cols: Option<usize>,
    options: &ReadOptions,
) -> bool {
    let line = trim(line);
    if options.format == Some(InputFormat::Digits) {
        let is_digits = line.iter().all(|&byte| byte.is_ascii_digit() || byte == b'#');
        return is_digits && (has_digit(line) || cols == Some(line.len()));
    }
    let grammar = Grammar::new(&options.blocked);
    let is_number = |cell: Field<'_>| has_digit(cell.text()) && grammar.is_value(cell.text());
    let is_no_word = |cell: Field<'_>| {
        grammar.is_value(cell.text()) || cell.text().iter().all(u8::is_ascii_punctuation)
    };
    let fits = |text| cols.is_none_or(|cols| dialect.cells(text).count() == cols);
    let has_number = |text| dialect.cells(text).any(is_number);
    let has_only_cells = |text| fits(text) && dialect.cells(text).all(is_no_word);

    let has_label = starts_like_label(line) && (dialect.labels > 0 || dialect.is_set_apart(0));
    let is_open_label = has_label && dialect.fields(line).any(|it| it.quotes == Quotes::NotClosed);
    let is_labelled_row = has_label
        && (fits(line) && dialect.cells(line).all(|it| has_digit(it.text()) || is_no_word(it))
            || has_number(line) && dialect.separator != b' ');
    let has_odd_first_cell = starts_like_label(line) && fits(line) && has_number(line);
    let is_commented_out = has_only_cells(&line[1..]) && has_number(&line[1..]);
    // A lone `#` is an empty comment, and `#####` a rule, unless the grid is one cell wide.
    let is_walls = has_only_cells(line) && (cols > Some(1) || cols == Some(1) && line == b"#");
    let starts_with_wall = line.get(1) == Some(&dialect.separator) && dialect.separator != b' ';
    is_open_label
        || is_labelled_row
        || has_odd_first_cell
        || is_commented_out
        || is_walls
        || has_only_cells(line) && has_number(line)
        || starts_with_wall && fits(line)
}

/// The same in a table of records.
pub(crate) fn comment_is_record(line: &[u8], table: &Table) -> bool {
    let has_grid = line.windows(2).any(|pair| pair == b"[[" || pair == b"\"[");
    let fits = Fields::new(line, table.separator).count() == table.width;
    has_grid && fits || table.grid > 0 && starts_like_label(line) && (has_grid || fits)
}

/// Whether a line break within quotes comes after a cell, so that the quote is likely a stray one.
pub(crate) fn quotes_hide_a_row(lines: &[u8], separator: u8) -> bool {
    let ends_with_cell = |line: &[u8]| {
        let mut parts = line.rsplit(|&byte| separates(byte, separator));
        let last = parts.next().unwrap_or_default();
        let is_in_quotes = parts.next().is_some_and(|_| !line.contains(&b'['));
        is_in_quotes && Grammar::new(&Blocked::default()).is_value(last)
    };
    lines.rsplit(|byte| b"\r\n".contains(byte)).skip(1).any(ends_with_cell)
}
