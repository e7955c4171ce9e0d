//! What a kernel works on.

use std::ops::Range;

use super::trace::{Layout, Trace};

/// A rectangle of cells, with the sums along its top and left sides.
///
/// A kernel leaves the sums of the bottom row in `sums` and those of the last column in `side`.
pub(super) struct Tile<'a, Cell, Sum> {
    /// From the top-left cell on; rows are `stride` apart.
    pub cells: &'a [Cell],
    pub stride: usize,
    /// Where the tile lies in its grid.
    pub rows: Range<usize>,
    pub first_col: usize,
    pub has_walls: bool,
    pub sums: &'a mut [Sum],
    /// One sum for each row, or none when nothing lies to the left or the right.
    pub side: &'a mut [Sum],
    pub trace: Option<&'a mut Trace>,
}

impl<'a, Cell, Sum> Tile<'a, Cell, Sum> {
    /// Some of the rows, counted from the tile's first.
    #[inline(always)]
    pub fn rows(&mut self, rows: Range<usize>) -> Tile<'_, Cell, Sum> {
        Tile {
            cells: &self.cells[rows.start * self.stride..],
            rows: self.rows.start + rows.start..self.rows.start + rows.end,
            side: self.side.get_mut(rows).unwrap_or_default(),
            sums: self.sums,
            trace: self.trace.as_deref_mut(),
            ..*self
        }
    }

    /// Room for the codes of all the tile's rows as one strip, when a path is wanted.
    #[inline(always)]
    pub fn take_codes(&mut self, layout: Layout) -> Option<&'a mut [u16]> {
        let cols = self.first_col..self.first_col + self.sums.len();
        Some(self.trace.take()?.strip(self.rows.clone(), cols, layout))
    }
}
