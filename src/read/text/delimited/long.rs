//! A long table: one cell on each line, as its row, its column and its value.

use std::cmp::Ordering;

use super::rows::{DelimitedRows, check_quotes};
use crate::error::{CellFault, Error, Result, counted, quoted};
use crate::grid::Cell;
use crate::read::bytes::Cursor;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::Grammar;
use crate::read::row_sink::{RowSink, check_cols};

const PURPOSE: &str = "holding this long table";

struct Entry {
    row: Coordinate,
    col: Coordinate,
    cell: Cell,
    line: u64,
}

/// A whole number is kept exact, as a timestamp needs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Coordinate {
    nearest: f64,
    exact: i64,
}

impl Coordinate {
    fn compare(&self, other: &Self) -> Ordering {
        self.partial_cmp(other).unwrap_or(Ordering::Equal)
    }

    fn shown(self) -> String {
        if self.exact as f64 == self.nearest {
            self.exact.to_string()
        } else {
            self.nearest.to_string()
        }
    }
}

/// Reads a whole grid. After an error, the cursor may still be among its lines.
pub(super) fn read(
    rows: &DelimitedRows<'_>,
    cursor: &mut Cursor<'_>,
    sink: &mut RowSink,
) -> Result<()> {
    let mut entries = Vec::new();
    while let Some(line) = rows.seek_row(cursor, Some(3))? {
        let entry = entry(rows, &cursor.bytes()[..line.end], cursor.line);
        entries.push(entry.map_err(|error| error.at(cursor.line))?);
        cursor.memory.check(2 * size_of_val(&entries[..]), PURPOSE)?;
        cursor.consume_line(line);
    }
    entries.sort_by(|a, b| a.row.compare(&b.row).then(a.col.compare(&b.col)));
    let mut cols: Vec<_> = entries.iter().map(|entry| entry.col).collect();
    cols.sort_unstable_by(Coordinate::compare);
    cols.dedup();
    check_cols(cols.len())?;

    let (by_row, blocks_missing) =
        (entries.chunk_by(|a, b| a.row == b.row), rows.grammar().blocked.missing);
    if blocks_missing {
        let cells = by_row.clone().count().saturating_mul(cols.len());
        cursor.memory.check(cells.saturating_mul(2 * size_of::<f64>()), PURPOSE)?;
    }
    sink.start(cursor);
    for entries in by_row {
        let (row, mut entries) = (entries[0].row, entries.iter().peekable());
        for &col in &cols {
            let place = || format!("the cell at {}, {}", row.shown(), col.shown());
            match (entries.next_if(|it| it.col == col), entries.next_if(|it| it.col == col)) {
                (Some(first), Some(again)) => {
                    let why = format!("{} was given before, on line {}", place(), first.line);
                    return Err(Error::input(why).at(again.line));
                }
                (Some(entry), None) => sink.buffer.push(entry.cell),
                _ if blocks_missing => sink.buffer.push(Cell::Blocked),
                _ => {
                    let error = Error::input(format!("{} is missing", place()));
                    return Err(error.with_hint("`blocked=missing` blocks such cells"));
                }
            }
        }
        sink.end_row()?;
    }
    Ok(())
}

fn entry(rows: &DelimitedRows<'_>, text: &[u8], line: u64) -> Result<Entry> {
    let mut fields = rows.dialect().cells(text);
    let (Some(row), Some(col), Some(value), None) =
        (fields.next(), fields.next(), fields.next(), fields.next())
    else {
        let found = counted(rows.dialect().cells(text).count(), "field");
        return Err(Error::input(format!(
            "a line of a long table has a row, a column and a value, but this has {found}"
        )));
    };
    [&row, &col, &value]
        .into_iter()
        .zip(0..)
        .try_for_each(|(it, column)| check_quotes(it, column))?;
    let (grammar, nothing_blocked) = (rows.grammar(), Blocked::default());
    let coordinate =
        |text: &[u8]| match (Grammar { blocked: &nothing_blocked, ..grammar }).cell(text) {
            Ok(Cell::Int(exact)) => Ok(Coordinate { nearest: exact as f64, exact }),
            Ok(Cell::Decimal(nearest)) => Ok(Coordinate { nearest, exact: nearest as i64 }),
            _ => Err(Error::input(format!("the coordinate {} is not a number", quoted(text)))),
        };
    let bad_value = |fault: CellFault| Error::bad_cell_in_line(fault, value.text());
    let (row, col) = (coordinate(row.text())?, coordinate(col.text())?);
    Ok(Entry { row, col, cell: grammar.cell(value.text()).map_err(bad_value)?, line })
}
