//! How a table is read when its rows are time series.

use super::columns::{self, is_text};
use super::header::Block;
use super::names::{is_corner_name, is_id_name};
use super::{Guess, Start, doubts};
use crate::read::text::delimited::dialect::{Dialect, Layout};
use crate::read::text::delimited::dividers::Dividers;
use crate::read::text::delimited::series::SeriesRows;

pub(super) fn read_rows(block: &Block<'_>) -> Guess {
    let (options, mut dialect) = (block.options, columns::dialect(block));
    let doubt = doubts::first(block, &dialect);
    dialect.dividers = Dividers::new(block.heading.map(|it| it.text), None, std::iter::empty());
    let is_one_column = block.rows.iter().all(|row| dialect.cells(row).nth(1).is_none());
    let layout = if is_one_column && options.series.is_none() {
        Layout::Rows(dialect)
    } else {
        let is_settled = options.row_labels.is_some() || dialect.label_column.is_some();
        let starts_with_id =
            dialect.label_column.is_some() || !is_settled && starts_with_index(block, &dialect);
        let is_open = !is_settled && (dialect.labels == 0 || starts_with_id);
        // Empty cells at the end are padding, however many a row has.
        Layout::Series(SeriesRows {
            dialect: Dialect { trailing: 0, ..dialect },
            starts_with_id,
            is_open,
        })
    };
    let start = Start { opening: block.opening(), ..Start::of(layout) };
    Guess { lines_above: block.above.len(), start: Some(start), doubt }
}

/// Whether the first column is called an id, or is the numbers that pandas and R give the rows.
fn starts_with_index(block: &Block<'_>, dialect: &Dialect) -> bool {
    let Some(heading) = block.heading else { return false };
    let corner = dialect.fields(heading.text).next().unwrap_or_default();
    let is_unnamed = corner.is_empty()
        || is_corner_name(&corner)
        || columns::is_one_short(block, heading, dialect);
    is_id_name(corner.text()) || is_unnamed && !is_text(block, columns::labels(block, dialect))
}
