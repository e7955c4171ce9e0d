//! The ends that a search has yet to come to.

use std::collections::HashSet;
use std::ops::Range;

use crate::solve::{Endpoint, Position};

/// Either one end, any of whose cells will do, or several ends of one cell each.
pub(super) struct Unreached {
    /// The rows and columns that hold them all, which rules out most cells quickly.
    area: (Range<usize>, Range<usize>),
    /// Those of several ends.
    cells: HashSet<Position>,
}

impl Unreached {
    pub fn new(ends: &[Endpoint], rows: usize, cols: usize) -> Self {
        let span = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
        let areas = ends.iter().map(|end| (end.rows(rows), end.cols(cols)));
        let area = areas.reduce(|a, b| (span(a.0, b.0), span(a.1, b.1))).unwrap_or_default();
        let several = ends.iter().filter(|_| ends.len() > 1);
        let cells = several.map(|end| end.only_cell(rows, cols).expect("several ends are cells"));
        Self { area, cells: cells.collect() }
    }

    /// Call for each cell that is reached.
    #[inline(always)]
    pub fn note(&mut self, cell: Position) {
        if self.area.0.contains(&cell.0) & self.area.1.contains(&cell.1) {
            self.cells.remove(&cell);
            if self.cells.is_empty() {
                self.area = Default::default();
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.area.0.is_empty()
    }
}
