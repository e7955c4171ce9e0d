//! What the search knows of each cell, in one byte.

use crate::error::{Error, Result};
use crate::grid::Value;
use crate::solve::route::Step;
use crate::solve::{Endpoint, Route};

/// A cell's index in the map (high half) and in the grid (low half), so that a step is one
/// addition and neither index needs a division.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Node(u64);

impl Node {
    #[inline(always)]
    pub fn mark(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn cell(self) -> usize {
        self.0 as u32 as usize
    }
}

/// One row of the neighbour table.
#[derive(Clone, Copy)]
pub(super) struct Neighbour {
    pub step: Step,
    /// What a cell reached by this step is marked with.
    pub way: u8,
    offset: u64,
    mark_offset: isize,
}

impl Neighbour {
    /// Meaningful only where the neighbour is on the grid.
    #[inline(always)]
    pub fn of(self, node: Node) -> Node {
        Node(node.0.wrapping_add(self.offset))
    }

    #[inline(always)]
    pub fn mark_of(self, node: Node) -> usize {
        node.mark().wrapping_add_signed(self.mark_offset)
    }
}

/// The bits of a mark that say how the cell was reached. Zero is "not yet".
pub(super) const WAY: u8 = 0x0f;
/// A way that is no step: a start, a wall or the border.
pub(super) const NO_STEP: u8 = WAY;
/// The cell's cost can no longer fall.
pub(super) const SETTLED: u8 = 0x10;
pub(super) const END: u8 = 0x20;

/// The marks, with a border of walls so that no step needs a bounds test.
pub(super) struct Map {
    pub marks: Vec<u8>,
    rows: usize,
    cols: usize,
}

impl Map {
    /// The number of marks. The right border of a row is the left border of the next.
    pub fn size(rows: usize, cols: usize) -> Result<usize> {
        let size = (rows + 2) * (cols + 1) + 1;
        if u32::try_from(size).is_err() {
            return Err(Error::input("these moves are limited to grids of 4 billion cells"));
        }
        Ok(size)
    }

    pub fn new<C: Value>(cells: &[C], cols: usize) -> Result<Self> {
        const WALL: u8 = NO_STEP | SETTLED;
        let rows = cells.len() / cols;
        let size = Self::size(rows, cols)?;
        let mut marks = Vec::with_capacity(size);
        marks.resize(cols + 2, WALL);
        for row in cells.chunks(cols) {
            marks.extend(row.iter().map(|cell| if cell.is_wall() { WALL } else { 0 }));
            marks.push(WALL);
        }
        marks.resize(size, WALL);
        Ok(Self { marks, rows, cols })
    }

    fn node(&self, (row, col): (usize, usize)) -> Node {
        let (mark, cell) = ((row + 1) * (self.cols + 1) + col + 1, row * self.cols + col);
        Node((mark as u64) << 32 | cell as u64)
    }

    pub fn nodes(&self, endpoint: Endpoint) -> Vec<Node> {
        let in_row = |row| endpoint.cols(self.cols).map(move |col| self.node((row, col)));
        endpoint.rows(self.rows).flat_map(in_row).collect()
    }

    pub fn neighbours(&self, steps: &[Step]) -> Vec<Neighbour> {
        let neighbour = |(&step, way): (&Step, u8)| {
            let (down, right) = step.offset();
            let cell_offset = down * self.cols as isize + right;
            let mark_offset = cell_offset + down;
            let offset = ((mark_offset as i64) << 32).wrapping_add(cell_offset as i64);
            Neighbour { step, way, offset: offset.cast_unsigned(), mark_offset }
        };
        steps.iter().zip(1..).map(neighbour).collect()
    }

    pub fn route(&self, end: Node, steps: &[Step]) -> Route {
        Route::walk_back((end.cell() / self.cols, end.cell() % self.cols), |position| {
            let way = self.marks[self.node(position).mark()] & WAY;
            steps.get(usize::from(way) - 1).copied()
        })
    }
}
