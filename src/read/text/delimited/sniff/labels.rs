//! Which columns hold an id or row labels.

use super::Sniffer;
use super::dropped::{could_be_numbers, may_be_cell};
use super::header::{Heading, ID_NAME, first_alone_quoted, is_label_name};
use crate::read::text::delimited::dialect::Dialect;
use crate::read::text::delimited::fields::{Field, Quotes};
use crate::read::text::delimited::kept::KeptColumns;

const MAX_LABELS: usize = 3;
pub(super) const SAY_LABELS: &str = "say `row_labels=true` or `row_labels=false`";

impl<'a> Sniffer<'a> {
    pub(super) fn apply_heading(&mut self, heading: Heading<'a>, dialect: &mut Dialect) {
        let (options, names) = (self.options, self.fields(heading.text));
        let (named, fields) = (names.width(), self.fields(self.rows[0]).count());
        // A column that has a name and no values is missing data, not a trailing separator.
        if named <= fields {
            dialect.trailing = dialect.trailing.min(fields - named);
        }
        let id_name = options.id_column.as_deref().unwrap_or(ID_NAME);
        dialect.id_column = names.clone().position(|name| name.is_named(id_name));
        dialect.header_width = dialect.id_column.map(|_| named);
        let width = fields.saturating_sub(dialect.trailing);
        let is_one_short = named + 1 == width && names.clone().count() < fields;
        dialect.kept = KeptColumns::under(&names, usize::from(is_one_short), options);
        if options.row_labels.is_some() || options.header == Some(false) {
            return;
        }
        if is_one_short && width > dialect.names() + 1 && !self.is_text(&self.column(0)) {
            dialect.labels = usize::from(self.has_quoted_row_names(heading));
            return;
        }
        // The last column is always left as cells.
        let most = width.saturating_sub(dialect.names() + 1).min(MAX_LABELS);
        let columns: Vec<_> = (0..).filter(|&it| !dialect.is_set_apart(it)).take(most).collect();
        for column in columns {
            if !self.is_label(column, heading, width, dialect) {
                break;
            }
            dialect.labels += 1;
        }
    }

    /// R leaves the column of row names out of its header, and quotes them.
    fn has_quoted_row_names(&mut self, heading: Heading<'a>) -> bool {
        let is_quoted = first_alone_quoted(self.fields(self.rows[0]))
            && self.column(0).iter().all(|label| label.quotes == Quotes::Closed);
        if !is_quoted && heading.is_adjacent {
            let fact = "the header is one name short, and the first column was read as data";
            self.warn(fact, SAY_LABELS);
        }
        is_quoted
    }

    fn is_label(
        &mut self,
        column: usize,
        heading: Heading<'a>,
        width: usize,
        dialect: &Dialect,
    ) -> bool {
        let names = self.fields(heading.text);
        let (name, named) = (names.get(column), names.width());
        let is_blank_corner =
            name.is_empty() && named == width && names.take(width).skip(1).all(|it| !it.is_empty());
        let is_named_label = is_label_name(&name) && named + 1 != width;
        if dialect.labels > 0 {
            return is_blank_corner || is_named_label;
        }
        let labels = self.column(column);
        let is_text = self.is_text(&labels);
        let repeats = labels.windows(2).any(|pair| pair[0].text() == pair[1].text());
        if dialect.id_column.is_none() && (name.is_named("id") || is_text && repeats) {
            let hint = "say `id_column` if it tells grids apart, or else `row_labels=true`";
            self.warn("the first column was dropped as row labels", hint);
            return true;
        }
        if is_text && !is_blank_corner && !is_named_label {
            let numbers: Vec<_> = labels.iter().filter(|it| may_be_cell(it.text())).collect();
            if 2 * numbers.len() > labels.len() {
                let what = "the first column was dropped as row labels";
                self.warnings.push(could_be_numbers(
                    what,
                    numbers[0].text(),
                    "write it as a plain number, or say `row_labels=true`",
                ));
            }
        } else if !is_text && is_blank_corner && heading.is_under_names {
            let fact = "the first column is named in only one of two header lines, and was dropped as row labels";
            self.warn(fact, SAY_LABELS);
        } else if !is_text && !is_blank_corner && name.is_empty() && (named == width || named > 2) {
            self.warn("the first column has no name, and was read as data", SAY_LABELS);
        }
        is_text || is_blank_corner || is_named_label
    }

    fn column(&self, column: usize) -> Vec<Field<'a>> {
        self.rows.iter().map(|row| self.fields(row).get(column)).collect()
    }

    /// Whether a column has words and no numbers. A word like NA is then a label too.
    fn is_text(&self, column: &[Field<'_>]) -> bool {
        let is_value = |field: &Field<'_>| self.grammar().is_value(field.text());
        let is_number = |it: &Field<'_>| is_value(it) && it.text().iter().any(u8::is_ascii_digit);
        !column.iter().any(is_number) && column.iter().any(|it| !it.is_empty() && !is_value(it))
    }
}
