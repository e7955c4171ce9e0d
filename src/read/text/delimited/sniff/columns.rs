//! Says which fields of a row are cells, and which hold an id, labels or an expected cost.

use super::header::{Block, Heading, ID_NAME, first_alone_quoted};
use super::names::{has_digit, is_id_name, is_label_name};
use super::notation;
use crate::read::options::InputFormat;
use crate::read::series::LABEL_NAMES;
use crate::read::text::delimited::dialect::Dialect;
use crate::read::text::delimited::fields::{Field, Quotes};
use crate::read::text::delimited::kept::KeptColumns;
use crate::read::text::json::EXPECTED_KEYS;

const MAX_LABELS: usize = 3;

pub(super) fn dialect(block: &Block<'_>) -> Dialect {
    let options = block.options;
    let mut dialect = Dialect::plain(block.separator, options);
    if !options.blocked.missing || options.rules.is_series {
        dialect.trailing = notation::trailing_separators(block);
    }
    if let Some(heading) = block.heading {
        set_named_columns_apart(block, heading, &mut dialect);
    }
    dialect.labels = match (options.row_labels, block.heading) {
        (Some(has_labels), _) => {
            let first = usize::from(dialect.id_column == Some(0));
            let label_is_kept = dialect.kept.has(first) || dialect.label_column == Some(first);
            usize::from(has_labels && !label_is_kept)
        }
        (None, Some(heading)) => count_labels(block, heading, &dialect),
        (None, None) => usize::from(
            options.has_series_in_rows()
                && (block.is_from_ucr_archive() || is_text(block, block.column(0))),
        ),
    };
    // A long table's coordinates may be named as labels are.
    if options.format == Some(InputFormat::Long) {
        let cells = dialect.cells(block.rows[0]).count();
        dialect.labels = dialect.labels.saturating_sub(3usize.saturating_sub(cells));
    }
    dialect.has_numbered_labels = dialect.labels > 0
        && block.is_whole
        && labels(block, &dialect).all(|label| has_digit(label.text()));
    if options.decimal.is_none() {
        dialect.mark = notation::decimal_mark(block, &dialect);
    }
    if options.totals == Some(true) && super::doubts::ends_with_total_column(block, &dialect) {
        let last = block.fields(block.rows[0]).count() - dialect.trailing - 1;
        dialect.total_column = (0..=last).rfind(|&column| !dialect.is_set_apart(column));
    }
    dialect
}

/// The first label of each row.
pub(super) fn labels<'a>(
    block: &Block<'a>,
    dialect: &Dialect,
) -> impl Iterator<Item = Field<'a>> + Clone {
    block.rows.iter().map(|row| dialect.fields(row).next().unwrap_or_default())
}

/// Whether the header leaves out the first column, as R's does.
pub(super) fn is_one_short(block: &Block<'_>, heading: Heading<'_>, dialect: &Dialect) -> bool {
    let (names, fields) = (block.fields(heading.text), block.fields(block.rows[0]).count());
    names.width() + 1 + dialect.trailing == fields && names.count() < fields
}

fn set_named_columns_apart<'a>(block: &Block<'a>, heading: Heading<'a>, dialect: &mut Dialect) {
    let (options, names) = (block.options, block.fields(heading.text));
    let (named, fields) = (names.width(), block.fields(block.rows[0]).count());
    // A column that has a name and no values is missing data, not a trailing separator.
    if named <= fields {
        dialect.trailing = dialect.trailing.min(fields - named);
    }
    let position = |name: &str| names.clone().position(|field| field.is_named(name));
    dialect.id_column = position(options.id_column.as_deref().unwrap_or(ID_NAME));
    if dialect.id_column.is_some() {
        dialect.header_width = Some(named);
        dialect.expected_column = match &options.expected_key {
            Some(name) => position(name),
            None if options.row_labels == Some(false) => None,
            None => EXPECTED_KEYS.into_iter().find_map(position),
        }
        .filter(|&column| Some(column) != dialect.id_column);
    }
    let first = usize::from(is_one_short(block, heading, dialect));
    dialect.kept = KeptColumns::under(&names, first, options);
    if options.has_series_in_rows() && named > 1 && named + 1 >= block.fields(block.rows[0]).width()
    {
        let column = LABEL_NAMES.into_iter().find_map(position).map(|column| first + column);
        dialect.label_column = column.filter(|&column| Some(column) != dialect.id_column);
    }
}

fn count_labels<'a>(block: &Block<'a>, heading: Heading<'a>, dialect: &Dialect) -> usize {
    let names = block.fields(heading.text);
    let width = block.fields(block.rows[0]).count().saturating_sub(dialect.trailing);
    // The last column is always left as cells.
    let most = width.saturating_sub(dialect.names() + 1).min(MAX_LABELS);
    if is_one_short(block, heading, dialect) && most > 0 && !is_text(block, block.column(0)) {
        let are_quoted = block.column(0).all(|label| label.quotes == Quotes::Closed);
        return usize::from(are_quoted && first_alone_quoted(block.fields(block.rows[0])));
    }
    let others_are_named = || names.clone().take(width).skip(1).all(|name| !name.is_empty());
    let is_label = |&(rank, column): &(usize, usize)| {
        let name = names.get(column);
        name.is_empty() && names.width() == width && others_are_named()
            || is_label_name(name.text()) && names.width() + 1 != width
            || rank == 0 && dialect.id_column.is_none() && is_id_name(name.text())
            || rank == 0 && is_text(block, block.column(column))
    };
    let columns = (0..).filter(|&column| !dialect.is_set_apart(column));
    columns.take(most).enumerate().take_while(is_label).count()
}

/// Whether a column has words and no numbers. A word like NA is then a label too.
pub(super) fn is_text<'a>(
    block: &Block<'_>,
    mut column: impl Iterator<Item = Field<'a>> + Clone,
) -> bool {
    !column.clone().any(|field| block.is_value(&field) && has_digit(field.text()))
        && column.any(|field| !field.is_empty() && !block.is_value(&field))
}
