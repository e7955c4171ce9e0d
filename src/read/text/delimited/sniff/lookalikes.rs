//! Warnings for what is read as cells, as the rules say, but looks like something else.

use memchr::memchr;

use super::header::{SAY_HEADER, count_up, first_alone_quoted};
use super::labels::SAY_LABELS;
use super::{SampleLine, Sniffer};
use crate::error::Warning;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::{is_grouped, trim};
use crate::read::text::delimited::dialect::Dialect;
use crate::read::text::delimited::fields::{Field, Fields};

/// How the first two of three columns are named when each line is one cell.
pub(crate) const COORDINATE_NAMES: [[&str; 2]; 8] = [
    ["row", "col"],
    ["row", "column"],
    ["r", "c"],
    ["x", "y"],
    ["i", "j"],
    ["lon", "lat"],
    ["longitude", "latitude"],
    ["var1", "var2"],
];

/// How surely a name stands for a total.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Total {
    Anywhere,
    /// An ordinary word, unless it names the last row or column.
    IfLast,
}

pub(crate) fn total_in(name: &Field<'_>) -> Option<Total> {
    const TOTALS: [&[u8]; 3] = [b"total", b"totals", b"subtotal"];
    const WORDS: [&[u8]; 7] = [b"sum", b"all", b"summe", b"gesamt", b"somme", b"totale", b"totaal"];
    let is_among = |word: &[u8], all: &[&[u8]]| all.iter().any(|it| word.eq_ignore_ascii_case(it));
    let mut words = name.text().split(|byte| !byte.is_ascii_alphabetic());
    if is_among(name.text(), &TOTALS) {
        Some(Total::Anywhere)
    } else if is_among(name.text(), &WORDS) || words.any(|word| is_among(word, &TOTALS)) {
        Some(Total::IfLast)
    } else {
        None
    }
}

impl Sniffer<'_> {
    /// Each warning is silenced by the flag that it names.
    pub(super) fn warn_of_lookalikes(&mut self, above: &[SampleLine<'_>], dialect: &Dialect) {
        let options = self.options;
        // An earlier warning has said what there is to say about the first column.
        let asks_of_labels = options.row_labels.is_none() && self.warnings.is_empty();
        if options.header.is_none() {
            self.warnings.extend(self.odd_header().or_else(|| self.numbered_first_row()));
        }
        if asks_of_labels {
            self.warnings.extend(self.row_counter(above, dialect));
        }
        if options.format.is_none() {
            self.warnings.extend(self.rows_of_digits());
        }
        if options.decimal.is_none() {
            self.warnings.extend(self.unclear_marks(dialect));
        }
    }

    pub(super) fn misordered_long_header(&self, dialect: &Dialect) -> Option<Warning> {
        let names: Vec<_> = dialect.cells(self.heading?.text).take(4).collect();
        let [first, second, third] = &names[..] else { return None };
        let is_misordered = third.is_among(COORDINATE_NAMES.as_flattened())
            && !third.is_among(&["c", "r", "i"])
            || first.is_among(&["col", "column"])
            || second.is_named("row");
        let fact =
            "the header suggests another order, but the columns were read as row, column and value";
        (is_misordered && self.options.header.is_none())
            .then(|| Warning::new(fact, "reorder them, or say `header=true`"))
    }

    fn odd_header(&self) -> Option<Warning> {
        let names = self.fields(self.heading?.text);
        let named = names.width();
        let are_coordinates = |pair: &[&str; 2]| {
            names.get(named - 3).is_among(pair) && names.get(named - 2).is_among(pair)
        };
        if (3..=4).contains(&named) && COORDINATE_NAMES.iter().any(are_coordinates) {
            let fact = "the header suggests one cell a line, but each line was read as a row";
            return Some(Warning::new(fact, "say `format=long`, or else `header=true`"));
        }
        let is_total = |name: Field<'_>| total_in(&name).is_some();
        // Where the first column is a total too, the word is part of every name.
        let ends_in_total =
            named > 1 && is_total(names.get(named - 1)) && !is_total(names.get(named - 2));
        let fact = "the last column is named as a total, and was read as data";
        (ends_in_total && self.has_header(true))
            .then(|| Warning::new(fact, "remove it, or say `header=true`"))
    }

    fn numbered_first_row(&self) -> Option<Warning> {
        let mut fields = self.fields(self.rows[0]).peekable();
        let starts_empty = fields.next_if(Field::is_empty).is_some();
        let from = fields.peek()?.whole_number()?;
        let counted = count_up(fields, from);
        if starts_empty {
            let fact = "the first row counts up after an empty cell, and was read as data";
            let is_odd = counted >= 3 && self.options.blocked.missing;
            return is_odd.then(|| Warning::new(fact, SAY_HEADER));
        }
        let ends_quoted = |row: &&[u8]| trim(row).ends_with(b"\"");
        let (first, others) = self.rows.split_first()?;
        let is_alone = ends_quoted(first) && !others.is_empty() && !others.iter().any(ends_quoted);
        let fact = "the first row counts up and alone is quoted, and was read as data";
        (counted >= 2 && is_alone && !self.has_header(false))
            .then(|| Warning::new(fact, SAY_HEADER))
    }

    /// A first column of cells that counts 0, 1, 2 or 1, 2, 3, and is set apart by a name or quotes.
    fn row_counter(&self, above: &[SampleLine<'_>], dialect: &Dialect) -> Option<Warning> {
        let mut first_cells = dialect.cells(self.rows[0]);
        let number = |cell: Field<'_>| {
            str::from_utf8(cell.text()).ok()?.trim_end_matches('.').parse::<usize>().ok()
        };
        let from = number(first_cells.next()?)?;
        if from > 1 || first_cells.next().is_none() {
            return None;
        }
        let id = dialect.id_of(self.rows[0]);
        let rows = self.rows.iter().take_while(|row| dialect.id_of(row).text() == id.text());
        let counted = rows.clone().count();
        let numbers = rows.clone().map(|row| number(dialect.cells(row).next()?));
        if !numbers.eq((from..from + counted).map(Some)) {
            return None;
        }
        // Between spaces, a header that starts with `#` looks just like a comment.
        let is_named_by_hash = above.last().is_some_and(|line| {
            let names = Fields::new(line.text, self.separator);
            names.get(0).text() == b"#" && names.width() == self.fields(self.rows[0]).width()
        });
        // R gives this name to row numbers that it has read back.
        let is_named_by_r = dialect.labels > 0
            && self.heading.is_some_and(|it| self.fields(it.text).get(1).text() == b"X");
        let is_quoted = dialect.names() == 0
            && counted >= 2
            && rows.clone().all(|row| first_alone_quoted(self.fields(row)));
        let is_named = counted >= 2 && is_named_by_r
            || counted >= 3 && (is_named_by_hash || self.has_header(true));
        if !is_quoted && !is_named {
            return None;
        }
        Some(if dialect.labels == 0 {
            Warning::new("the first column numbers the rows, and was read as data", SAY_LABELS)
        } else {
            let fact = "the column after the labels numbers the rows, and was read as data";
            Warning::new(fact, "remove it, or say `row_labels=true` to keep it")
        })
    }

    fn rows_of_digits(&self) -> Option<Warning> {
        let length = self.rows[0].trim_ascii().len();
        let is_digits = |row: &[u8]| row.len() == length && row.iter().all(u8::is_ascii_digit);
        let all_digits = self.rows.iter().all(|row| is_digits(row.trim_ascii()));
        let hint = "say `format=digits` if each digit is a cell, or else `format=csv`";
        (length >= 5 && self.rows.len() > 1 && all_digits)
            .then(|| Warning::new("each line was read as one number", hint))
    }

    fn unclear_marks(&self, dialect: &Dialect) -> Option<Warning> {
        if dialect.mark == DecimalMark::Comma {
            let fact = "each line was read as one number with a decimal comma";
            let hint = "say `decimal=comma`, or remove the separator that ends it";
            let is_one_number = dialect.trailing > 0 && self.fields(self.rows[0]).width() == 1;
            return is_one_number.then(|| Warning::new(fact, hint));
        }
        // Semicolons go with decimal commas, and so with points between thousands.
        if self.separator != b';' || self.rows.iter().all(|row| memchr(b'.', row).is_none()) {
            return None;
        }
        let cells = self.rows.iter().flat_map(|row| dialect.cells(row));
        let numbers = cells.filter(|it| it.text().iter().any(|digit| matches!(digit, b'1'..=b'9')));
        let has_point = |number: Field<'_>| number.text().contains(&b'.');
        let looks_grouped = numbers.clone().all(|number| is_grouped(number.text(), b'.'))
            && numbers.clone().any(has_point)
            && !numbers.clone().all(has_point);
        let fact = "points were read as decimal points, but may group thousands";
        looks_grouped.then(|| Warning::new(fact, "say `decimal=point` or `decimal=comma`"))
    }
}
