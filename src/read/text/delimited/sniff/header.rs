//! Which line, if any, names the columns.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{SampleLine, Sniffer, is_row, separator_of};
use crate::read::cell::number::trim;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::PathKey;
use crate::read::text::delimited::dialect::Table;
use crate::read::text::delimited::fields::{Field, Fields, Quotes};
use crate::read::text::delimited::kept::KeptColumns;
use crate::read::text::delimited::line::Line;
use crate::read::text::json::{self, EXPECTED_KEYS, GRID_KEYS, ID_KEYS};

pub(crate) const ID_NAME: &str = "grid_id";
pub(super) const SAY_HEADER: &str = "say `header=true` or `header=false`";

/// The line of text that names a grid's columns, or else its title.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub text: &'a [u8],
    /// Whether it is known to be a header.
    pub is_header: bool,
    /// Whether no blank line follows it.
    pub is_adjacent: bool,
    /// Whether the line just above names every column, so that this one may hold their units.
    pub is_under_names: bool,
}

impl<'a> Sniffer<'a> {
    /// The later of two lines names the columns, unless it is a rule or holds units.
    pub(super) fn add_heading(&mut self, text: &'a [u8], is_header: bool) {
        let mut later = Heading { text, is_header, is_adjacent: true, is_under_names: false };
        if let Some(earlier) = self.heading
            && earlier.is_adjacent
            && !is_header
        {
            let (names, mut below) = (self.fields(earlier.text), self.fields(text));
            let is_rule = text.iter().all(|&b| b == self.separator || b"-=:+| ".contains(&b));
            let has_corner = names.get(0).is_empty() || is_corner_name(&names.get(0));
            let is_full = names.clone().count() == below.clone().count()
                && names.skip(1).all(|name| !name.is_empty());
            if is_rule || has_corner && is_full && !below.any(|name| name.is_named(ID_NAME)) {
                return;
            }
            later.is_under_names = is_full;
        }
        self.heading = Some(later);
    }

    /// `#,a,b` or `# index,a,b` just above the rows says that their first column is no cell.
    pub(super) fn take_header_from_comment(&mut self, above: &[SampleLine<'a>]) {
        let Some(SampleLine { text, kind: Line::Comment }) = above.last() else { return };
        let text = &trim(text)[1..];
        let (names, corner) = (self.fields(text), self.fields(text).get(0));
        if self.separator != b' '
            && self.options.header != Some(false)
            && (corner.is_empty() || is_corner_name(&corner))
            && names.width() == self.fields(self.rows[0]).width()
            && !self.has_header(false)
        {
            self.add_heading(text, true);
        } else if self.heading.is_none() && text.contains(&b'\n') {
            // Prose has no line breaks in quotes, but names may.
            self.add_heading(text, false);
        }
    }

    /// Whether the first line with values is a header all the same.
    pub(super) fn first_row_is_header(&mut self) -> bool {
        let (options, fields) = (self.options, self.fields(self.rows[0]));
        if options.header == Some(false) {
            return false;
        }
        let names_id = |name: &str| fields.clone().any(|field| field.is_named(name));
        let is_forced = options.header == Some(true)
            || options.id_column.as_deref().is_some_and(names_id)
            || options.keep.iter().any(|name| name.parse::<f64>().is_err() && names_id(name));
        let mut numbers = fields.peekable();
        let starts_empty = numbers.next_if(Field::is_empty).is_some();
        let corner_names = std::iter::from_fn(|| numbers.next_if(is_corner_name)).count();
        let has_corner = starts_empty || corner_names > 0;
        let from_one = has_corner && numbers.peek().is_some_and(|field| field.text() != b"0");
        let counted = count_up(numbers, usize::from(from_one));
        let is_cell_of_long_table = options.format == Some(InputFormat::Long)
            && !has_corner
            && !options.has_numbered_header();
        if !is_forced && (counted == 0 || is_cell_of_long_table) {
            return false;
        }
        let is_plainly_numbered = counted >= if has_corner { 1 } else { 3 };
        if self.has_header(is_forced && !is_plainly_numbered) {
            return false;
        }
        if is_forced {
            return true;
        }
        if has_corner {
            if corner_names == 0 && options.blocked.missing {
                let fact = "the first row counts up after an empty cell, and was read as a header";
                self.warn(fact, SAY_HEADER);
            }
            return true;
        }
        let is_header = options.has_numbered_header() || self.later_rows_are_decimals();
        if !is_header && is_plainly_numbered {
            let fact = "the first row is 0,1,2,..., as in a pandas header, and was read as data";
            self.warn(fact, "say `numbered_header=true` or `header=false`");
        }
        is_header
    }

    /// pandas writes every float with a point, so a row without one is not a row of floats.
    fn later_rows_are_decimals(&self) -> bool {
        let cells = self.rows[1..].iter().flat_map(|row| self.fields(row));
        let mut numbers = cells.filter(|it| it.text().iter().any(u8::is_ascii_digit)).peekable();
        numbers.peek().is_some()
            && numbers.all(|number| number.text().iter().any(|byte| b".,eE".contains(byte)))
    }

    /// Whether the heading names the columns, and is not a title. `is_likely` settles a doubt.
    pub(super) fn has_header(&self, is_likely: bool) -> bool {
        self.heading.is_some_and(|heading| {
            let (named, row) = (self.fields(heading.text).width(), self.fields(self.rows[0]));
            let is_likely_short = is_likely && named > 1 && heading.is_adjacent;
            let fits = named == row.width()
                || named + 1 == row.width() && (is_likely_short || first_alone_quoted(row));
            heading.is_header || fits && (heading.is_adjacent || is_likely)
        })
    }

    pub(super) fn forced_header(&self) -> Option<u32> {
        let heading = self.heading?;
        let hash = || BuildHasherDefault::<DefaultHasher>::new().hash_one(heading.text) as u32;
        (heading.is_header && self.options.header.is_some()).then(hash)
    }
}

/// The table that a header would stand for, if it names a column for the grid.
pub(crate) fn table_under(header: &[u8], options: &ReadOptions) -> Option<Table> {
    if header.first().is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let separator = options.delimiter.unwrap_or_else(|| separator_of(&[header]));
    let names = Fields::new(header, separator);
    let position = |name: &str| names.clone().position(|field| field.is_named(name));
    let column = |named: Option<&String>, usual: &[&str]| match named {
        Some(name) => position(name),
        None => usual.iter().find_map(|name| position(name)),
    };
    let grid = column(options.grid_key.as_ref(), &GRID_KEYS)?;
    let width = names.clone().count();
    Some(Table {
        // A lone column has no separator, so its JSON needs no quotes.
        separator: if width == 1 { b'\t' } else { separator },
        width,
        grid,
        id: column(options.id_column.as_ref().or(options.id_key.as_ref()), &ID_KEYS),
        expected: column(options.expected_key.as_ref(), &EXPECTED_KEYS),
        path: PathKey::ALL.map(|key| position(key.name())),
        kept: KeptColumns::under(&names, 0, options),
    })
}

/// The table that the first line is the header of: JSON must follow before any row of cells.
pub(super) fn table_at(lines: &[SampleLine<'_>], options: &ReadOptions) -> Option<Table> {
    let is_data = options.header == Some(false) && options.grid_key.is_none();
    if is_data || lines[0].kind != Line::Fields || is_row(lines[0].text, options) {
        return None;
    }
    let table = table_under(lines[0].text, options)?;
    let may_be_record =
        |line: &&SampleLine<'_>| line.text.contains(&b'[') || !is_row(line.text, options);
    let has_grid = |line: &SampleLine<'_>| {
        let field = Fields::new(line.text, table.separator).get(table.grid);
        let goes_on_below = field.quotes == Quotes::NotClosed && field.text().contains(&b'[');
        goes_on_below || json::is_grid_text(field.text())
    };
    lines[1..].iter().take_while(may_be_record).any(has_grid).then_some(table)
}

/// As R writes a row with its name.
pub(super) fn first_alone_quoted(mut row: Fields<'_>) -> bool {
    row.next().is_some_and(|first| first.quotes == Quotes::Closed)
        && row.all(|field| field.quotes == Quotes::None)
}

fn is_corner_name(field: &Field<'_>) -> bool {
    is_label_name(field) || field.is_among(&[ID_NAME, "id"])
}

/// Each time pandas saves a file again, it adds a column: `Unnamed: 0`, `Unnamed: 0.1` and so on.
pub(super) fn is_label_name(field: &Field<'_>) -> bool {
    let stem = field.text().split(|&byte| byte == b'.').next().unwrap_or_default();
    field.is_among(&["index", "row"]) || stem.eq_ignore_ascii_case(b"unnamed: 0")
}

/// The number of fields, if they count up from `from` and only empty ones follow. Otherwise 0.
pub(super) fn count_up<'a>(mut fields: impl Iterator<Item = Field<'a>>, from: usize) -> usize {
    let mut count = 0;
    for field in fields.by_ref().take_while(|field| !field.is_empty()) {
        if field.whole_number() != from.checked_add(count) {
            return 0;
        }
        count += 1;
    }
    if fields.all(|field| field.is_empty()) { count } else { 0 }
}
