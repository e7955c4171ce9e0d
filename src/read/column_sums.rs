//! The sums of a grid's first columns, kept while its rows stream past.

use crate::grid::{Cell, Strip};

/// So few that adding them up costs nothing beside reading the rows.
pub(crate) const COLS: usize = 8;

/// A blocked cell is infinite, and adds nothing.
#[derive(Clone, Default)]
pub(crate) struct ColumnSums {
    pub rows: usize,
    cols: usize,
    first: [f64; COLS],
    /// Of the rows between the first and the last.
    between: [f64; COLS],
    last: [f64; COLS],
}

impl ColumnSums {
    pub fn add(&mut self, strip: Strip<'_>) {
        for row in 0..strip.rows {
            self.cols = strip.cols.min(COLS);
            for col in 0..self.cols {
                let cell = match strip.cell(row * strip.cols + col) {
                    Cell::Int(value) => value as f64,
                    Cell::Decimal(value) => value,
                    Cell::Blocked => f64::INFINITY,
                };
                if self.rows == 0 {
                    self.first[col] = cell;
                } else {
                    self.between[col] += addend(std::mem::replace(&mut self.last[col], cell));
                }
            }
            self.rows += 1;
        }
    }

    /// For each column, the sum of the other rows and the last row's cell.
    pub fn against_last(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        (0..self.cols).map(|col| (addend(self.first[col]) + self.between[col], self.last[col]))
    }

    /// The same for the first row.
    pub fn against_first(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        (0..self.cols).map(|col| (self.between[col] + addend(self.last[col]), self.first[col]))
    }
}

/// A sum passes over blocked cells.
pub(crate) fn addend(cell: f64) -> f64 {
    if cell.is_finite() { cell } else { 0.0 }
}
