//! What a kernel works on.

use std::ops::Range;

use super::sum::Lane;
use super::trace::{Layout, Trace};

/// A rectangle of cells, with the sums along its top and left sides.
///
/// A kernel leaves the sums of the bottom row in `sums` and those of the last column in `right`.
pub(in crate::solve) struct Tile<'a, Cell, Sum> {
    /// From the top-left cell on; rows are `stride` apart.
    pub cells: &'a [Cell],
    pub stride: usize,
    /// Where the tile lies in its grid.
    pub rows: Range<usize>,
    pub has_walls: bool,
    pub sums: &'a mut [Sum],
    /// One for the row above, then one for each row. Both sides are empty in a lone panel.
    pub left: &'a [Sum],
    pub right: &'a mut [Sum],
    pub trace: Option<&'a mut Trace>,
}

impl<'a, Cell, Sum: Lane> Tile<'a, Cell, Sum> {
    /// Some of the rows, counted from the tile's first.
    #[inline(always)]
    pub fn rows(&mut self, rows: Range<usize>) -> Tile<'_, Cell, Sum> {
        debug_assert!(rows.end <= self.rows.len());
        Tile {
            cells: &self.cells[rows.start * self.stride..],
            rows: self.rows.start + rows.start..self.rows.start + rows.end,
            left: self.left.get(rows.start..=rows.end).unwrap_or_default(),
            right: self.right.get_mut(rows).unwrap_or_default(),
            sums: self.sums,
            trace: self.trace.as_deref_mut(),
            ..*self
        }
    }

    /// The sums diagonally behind a row's first cell, and left of it.
    #[inline(always)]
    pub fn before(&self, row: usize) -> (Sum, Sum) {
        match self.left.get(row..row + 2) {
            Some(&[corner, left]) => (corner, left),
            _ => (Sum::WALL, Sum::WALL),
        }
    }

    /// Room for the codes of all the tile's rows as one strip, when a path is wanted.
    #[inline(always)]
    pub fn take_codes(&mut self, layout: Layout) -> Option<&'a mut [u16]> {
        Some(self.trace.take()?.strip(self.rows.clone(), self.sums.len(), layout))
    }
}
