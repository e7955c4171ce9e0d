//! The burden of proof: whether text that is about to be dropped could hold cells.

use super::{SampleLine, Sniffer};
use crate::error::{Warning, quoted};
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::{Grammar, trim};
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::text::delimited::dialect::{Dialect, Table};
use crate::read::text::delimited::fields::{Field, Fields, Quotes, separates};
use crate::read::text::delimited::line::Line;

/// What a line that starts with `#` is taken for.
pub(crate) enum CommentRole {
    Prose,
    /// Skipped, though it has the shape of a row.
    Doubtful(Warning),
    /// A row whose label or id starts with `#`.
    Row(Option<Warning>),
}

/// Whether a field is a cell, or could be one in a notation that is not read: `(5)`, `12 kg`,
/// `USD 3`, `0x1F` or `１２`. Dates, times, ranges, ordinals and `V1` are plainly names.
pub(super) fn may_be_cell(field: &[u8]) -> bool {
    const WORDS: [&str; 4] = ["true", "false", "none", "?"];
    const PREFIXES: [&str; 16] = [
        "", "usd", "eur", "gbp", "chf", "jpy", "cny", "inr", "cad", "aud", "sek", "nok", "dkk",
        "pln", "kr", "rs",
    ];
    const NOT_UNITS: [&str; 6] = ["st", "nd", "rd", "th", "am", "pm"];
    if Grammar::new(&Blocked::default()).is_value(field) {
        return true;
    }
    let text = String::from_utf8_lossy(field).to_lowercase();
    let Some(first_digit) = text.find(char::is_numeric) else {
        return WORDS.contains(&&*text) || !text.is_empty() && text.bytes().all(|it| it == b'#');
    };
    // `np.float64(1.5)`, `tensor(3.)`
    if let Some((function, argument)) = text.strip_suffix(')').and_then(|it| it.split_once('('))
        && (function.starts_with("np.") || ["tensor", "decimal"].contains(&function))
    {
        return argument.contains(char::is_numeric);
    }
    let (prefix, number) = text.split_at(first_digit);
    // Bytes that are not UTF-8 may be a currency's sign, but three or more make a word.
    let is_name = ["#", "№"].contains(&prefix.trim()) || prefix.matches('\u{fffd}').count() >= 3;
    let has_number_prefix = prefix.contains(['$', '€', '£', '¥'])
        || !is_name && PREFIXES.contains(&prefix.trim_matches(|c: char| !c.is_alphabetic()));
    let is_year = |digits: &str| digits.len() == 4 && matches!(digits.parse(), Ok(1900..2100));
    let has_year = number.split(|c: char| !c.is_ascii_digit() && c != '.').any(is_year);
    let is_span = number.as_bytes().windows(3).any(|it| {
        it[0].is_ascii_digit() && b"-:".contains(&it[1]) && it[2].is_ascii_alphanumeric()
    }) || number.matches('/').count() > 1
        || number.contains(", ");
    let mut words = number.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
    let has_unit_at_most = words.next().is_none_or(|word| !NOT_UNITS.contains(&word))
        && (words.next().is_none() || number.starts_with("0x") || number.contains('/'));
    has_number_prefix && has_unit_at_most && !has_year && !is_span
}

pub(super) fn could_be_numbers(what: &str, sample: &[u8], hint: &'static str) -> Warning {
    let fact = format!("{what}, but {} could be a number", quoted(sample));
    let of_encoding = "it is not UTF-8, so name its encoding with `encoding`";
    Warning::new(fact, if str::from_utf8(sample).is_ok() { hint } else { of_encoding })
}

/// `#1` and `#north` could be labels. `# north` is how a comment is written.
pub(super) fn starts_like_label(line: &[u8]) -> bool {
    matches!(trim(line), [b'#', next, ..] if !b" \t#".contains(next))
}

/// `cols` is the number of cells in the grid's rows, if that is known yet.
pub(crate) fn comment_role(
    line: &[u8],
    dialect: &Dialect,
    cols: Option<usize>,
    options: &ReadOptions,
) -> CommentRole {
    let (line, is_label) = (trim(line), starts_like_label(line));
    if options.format == Some(InputFormat::Digits) {
        let is_digits = line.iter().all(|&byte| byte.is_ascii_digit() || byte == b'#');
        return doubtful_if(is_digits && line.iter().any(u8::is_ascii_digit), line);
    }
    let is_cell = |field: &Field<'_>| {
        may_be_cell(field.text()) || options.blocked.has_word(field.text()) || field.is_empty()
    };
    let has_digit = |field: &Field<'_>| field.text().iter().any(u8::is_ascii_digit);
    let fits = |text| cols.is_none_or(|cols| dialect.cells(text).count() == cols);
    let has_number = |text| dialect.cells(text).any(|it| is_cell(&it) && has_digit(&it));
    let starts_with_name = dialect.labels > 0 || dialect.is_set_apart(0);
    let goes_on = dialect.fields(line).any(|field| field.quotes == Quotes::NotClosed);
    if starts_with_name && is_label && (has_number(line) || goes_on) {
        if !fits(line) && !goes_on && dialect.separator == b' ' {
            return doubtful_if(true, line);
        }
        let is_plain = dialect.has_hash_labels || dialect.labels == 0 || line[1].is_ascii_digit();
        let fact = format!("{} was read as a row, though it starts with #", quoted(line));
        let hint = "quote its label, or if it is a comment, put a space after the #";
        return CommentRole::Row((!is_plain).then(|| Warning::new(fact, hint)));
    }
    // The `#` may hide a row, or be its first cell.
    let is_row = |text| {
        let has_only_cells = dialect.cells(text).all(|cell| is_cell(&cell));
        fits(text) && has_number(text) && (has_only_cells || is_label && cols.is_some())
    };
    doubtful_if(is_row(&line[1..]) || is_row(line), line)
}

pub(crate) fn table_comment_role(line: &[u8], table: &Table) -> CommentRole {
    let has_grid = line.windows(2).any(|pair| pair == b"[[" || pair == b"\"[");
    let fits = table.width > 1 && Fields::new(line, table.separator).count() == table.width;
    if table.grid > 0 && starts_like_label(line) && (has_grid || fits) {
        return CommentRole::Row(None);
    }
    doubtful_if(has_grid, line)
}

fn doubtful_if(is_doubtful: bool, line: &[u8]) -> CommentRole {
    if !is_doubtful {
        return CommentRole::Prose;
    }
    let fact = format!("{} was skipped as a comment, but has the shape of a row", quoted(line));
    let hint = "remove the line or its #, or if # marks a blocked cell, name it with `blocked`";
    CommentRole::Doubtful(Warning::new(fact, hint))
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

impl<'a> Sniffer<'a> {
    /// Warns of the first line above the rows that could be one. Without a `dialect` none follow.
    pub(super) fn warn_of_dropped(&mut self, above: &[SampleLine<'a>], dialect: Option<&Dialect>) {
        if above.is_empty() {
            return;
        }
        let cols = dialect.map(|dialect| dialect.cells(self.rows[0]).count());
        let warning_for = |line: &SampleLine<'a>| match line.kind {
            Line::Fields => self.title_warning(line.text, dialect, cols),
            Line::Comment => {
                let own =
                    Dialect::plain(super::separator_of(&[&trim(line.text)[1..]]), self.options);
                let is_lone_word = cols.is_none() && own.cells(&trim(line.text)[1..]).count() < 2;
                match comment_role(line.text, dialect.unwrap_or(&own), cols, self.options) {
                    CommentRole::Doubtful(warning) if !is_lone_word => Some(warning),
                    _ => None,
                }
            }
            _ => None,
        };
        let warning = above.iter().find_map(warning_for);
        self.warnings.extend(warning);
    }

    fn title_warning(
        &self,
        line: &'a [u8],
        dialect: Option<&Dialect>,
        cols: Option<usize>,
    ) -> Option<Warning> {
        let heading = self.heading?;
        let is_vouched_for = heading.is_header || self.options.header == Some(true);
        let corner = self.fields(line).get(0);
        let has_blank_corner = corner.is_empty() && dialect.is_some_and(|it| it.labels > 0);
        if is_vouched_for && line == heading.text || has_blank_corner || !self.is_title(line) {
            return None;
        }
        let plain = Dialect::plain(self.separator, self.options);
        let filled = dialect.unwrap_or(&plain).cells(line).filter(|field| !field.is_empty());
        let mut numbers = filled.clone().filter(|field| may_be_cell(field.text()));
        let (first, count) = (numbers.next()?, 1 + numbers.count());
        let is_row_like = 2 * count > filled.count() && (count > 1 || cols == Some(1));
        is_row_like.then(|| {
            could_be_numbers(
                "a line was skipped as text",
                first.text(),
                "write it as a plain number, or say `header=true` or `skip_rows`",
            )
        })
    }
}
