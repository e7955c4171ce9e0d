//! Where the engines get a whole grid's cells from.

use std::ops::Range;

use super::Problem;
use crate::error::Result;
use crate::grid::{GridView, RowBuffer, Strip};

/// A grid whose cells can be had in any order, whether they are stored or worked out on demand.
///
/// Each [`Strip`] that it gives states the range of its values, which decides the type of the sums.
pub(crate) trait Cells: Sync {
    /// The numbers of rows and columns.
    fn shape(&self) -> (usize, usize);

    /// Puts some columns of some rows into `buffer`. Those that the problem closes may be walls.
    fn fill<'b>(
        &self,
        rows: Range<usize>,
        cols: Range<usize>,
        problem: &Problem,
        buffer: &'b mut RowBuffer,
    ) -> Result<Strip<'b>>;

    /// Whole rows where they lie, if the kernels can read them there.
    fn borrow(&self, _rows: Range<usize>) -> Option<Strip<'_>> {
        None
    }

    /// Whether [`borrow`](Self::borrow) is likely to work, and to be quicker than a fill.
    fn prefers_borrowing(&self, _problem: &Problem) -> bool {
        false
    }
}

impl Cells for GridView<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows(), self.cols())
    }

    fn fill<'b>(
        &self,
        rows: Range<usize>,
        cols: Range<usize>,
        problem: &Problem,
        buffer: &'b mut RowBuffer,
    ) -> Result<Strip<'b>> {
        let open_cols = |row| problem.open_cols(row..row + 1, self.cols());
        self.stage(rows, cols, &open_cols, problem.maximize, buffer)
    }

    fn borrow(&self, rows: Range<usize>) -> Option<Strip<'_>> {
        self.rows_in_place(rows)
    }

    /// Measuring whole rows where they lie would cost more than copying the little that a band opens.
    fn prefers_borrowing(&self, problem: &Problem) -> bool {
        self.is_measured() || self.has_layout_of_engines() && !problem.is_windowed()
    }
}
