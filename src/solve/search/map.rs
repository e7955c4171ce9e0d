//! The grid as the search sees it: one byte a cell, with a closed border.

use fearless_simd::{SimdBase, SimdMask, dispatch, u8x64};

use crate::error::{Error, Result};
use crate::grid::Value;
use crate::simd;
use crate::solve::route::{Position, Step};

/// An index into the map.
pub(super) type Node = u32;

/// What the map knows of a cell: one more than its cost, or one of the three constants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Mark(u8);

impl Mark {
    /// A wall, the border, or a cell whose cost is final.
    pub const CLOSED: Self = Self(0);
    /// A dear or decimal cell, which must be looked up in the grid.
    const LOOK_UP: Self = Self(u8::MAX - 1);
    /// A cell that must be looked up, and reported when it is reached.
    pub const WATCHED: Self = Self(u8::MAX);

    /// `dear` is the least cost that must be looked up.
    #[inline(always)]
    fn of<C: Value>(cell: C, dear: C) -> Self {
        match cell {
            _ if cell.is_wall() => Self::CLOSED,
            _ if cell < dear => Self(cell.to_i128() as u8 + 1),
            _ => Self::LOOK_UP,
        }
    }

    /// The cost of an open cell, unless it must be looked up.
    #[inline(always)]
    pub fn cost(self) -> Option<u8> {
        (self.0 < Self::LOOK_UP.0).then(|| self.0 - 1)
    }
}

/// The map keeps the cells of this many rows side by side, so that a cache line is a square tile.
/// Neighbours then mostly share a line, and the search's front touches far fewer pages.
const BAND: usize = 8;

/// Marks are worked out along rows, where that vectorises, for this many columns at a time.
const STAGE: usize = 256;

/// The neighbour table: what each step adds to a node, for each row of a band.
pub(super) type Offsets = [[Node; 8]; BAND];

/// Keeping costs in the map spares the search a second cache miss for each cell, and the border
/// spares it a test for the grid's edges.
pub(super) struct Map {
    marks: Vec<u8>,
    cols: usize,
    dear: i128,
}

impl Map {
    /// The number of nodes.
    pub fn size(rows: usize, cols: usize) -> Result<usize> {
        let size = (rows + 2).next_multiple_of(BAND) * (cols + 2);
        if Node::try_from(size).is_err() {
            return Err(Error::input("these moves are limited to grids of 4 billion cells"));
        }
        Ok(size)
    }

    pub fn new<C: Value>(cells: &[C], cols: usize, is_decimal: bool) -> Result<Self> {
        let rows = cells.len() / cols;
        let size = Self::size(rows, cols)?;
        let dear = if is_decimal { 0 } else { i128::from(Mark::LOOK_UP.0) - 1 };
        let mark = |&cell: &C| Mark::of(cell, C::from_i128(dear)).0;
        let mut marks = vec![Mark::CLOSED.0; size];
        let mut staged = [[Mark::CLOSED.0; STAGE]; BAND];
        for (band, nodes) in marks.chunks_mut(BAND * (cols + 2)).enumerate() {
            let columns = &mut nodes.as_chunks_mut::<BAND>().0[1..=cols];
            for (part, columns) in columns.chunks_mut(STAGE).enumerate() {
                for (row, staged) in (band * BAND..).zip(&mut staged) {
                    if (1..=rows).contains(&row) {
                        let cells = &cells[(row - 1) * cols + part * STAGE..][..columns.len()];
                        staged.iter_mut().zip(cells).for_each(|(slot, cell)| *slot = mark(cell));
                    } else {
                        staged[..columns.len()].fill(Mark::CLOSED.0);
                    }
                }
                interleave(&staged, columns);
            }
        }
        Ok(Self { marks, cols, dear })
    }

    pub fn len(&self) -> usize {
        self.marks.len()
    }

    pub fn node(&self, position: Position) -> Node {
        Self::node_in(self.cols, position)
    }

    /// For a grid of `cols` columns.
    pub fn node_in(cols: usize, (row, col): Position) -> Node {
        let (row, col) = (row + 1, col + 1);
        ((row / BAND * (cols + 2) + col) * BAND + row % BAND) as Node
    }

    #[inline]
    pub fn position(&self, node: Node) -> Position {
        let (column, stride) = (node / BAND as Node, self.cols as Node + 2);
        (
            (column / stride) as usize * BAND + node as usize % BAND - 1,
            (column % stride) as usize - 1,
        )
    }

    /// The node's index among the grid's cells.
    #[inline]
    pub fn cell(&self, node: Node) -> usize {
        let (row, col) = self.position(node);
        row * self.cols + col
    }

    pub fn offsets(&self, steps: &[Step]) -> Offsets {
        let mut table = Offsets::default();
        for (row, offsets) in table.iter_mut().enumerate() {
            let from = (BAND + row - 1, 1);
            for (offset, step) in offsets.iter_mut().zip(steps) {
                *offset = self.node(step.after(from)).wrapping_sub(self.node(from));
            }
        }
        table
    }

    #[inline(always)]
    pub fn neighbour(node: Node, way: usize, offsets: &Offsets) -> Node {
        node.wrapping_add(offsets[node as usize % BAND][way])
    }

    #[inline]
    pub fn mark(&self, node: Node) -> Mark {
        Mark(self.marks[node as usize])
    }

    #[inline]
    pub fn close(&mut self, node: Node) {
        self.marks[node as usize] = Mark::CLOSED.0;
    }

    /// Gives a node the mark that it had at first.
    pub fn reopen<C: Value>(&mut self, node: Node, cells: &[C]) {
        self.marks[node as usize] = Mark::of(cells[self.cell(node)], C::from_i128(self.dear)).0;
    }

    pub fn watch(&mut self, node: Node) {
        if self.mark(node) != Mark::CLOSED {
            self.marks[node as usize] = Mark::WATCHED.0;
        }
    }

    /// Closes the open neighbours of `nodes`, and calls `arrive` with each, the index of the step
    /// to it, and its mark.
    ///
    /// Whether a neighbour is open cannot be predicted. So 64 are closed without a branch, and
    /// without an address that depends on a mark, before the open ones are visited.
    #[inline(always)]
    pub fn reach<const WAYS: usize>(
        &mut self,
        nodes: &[Node],
        offsets: &Offsets,
        mut arrive: impl FnMut(&Self, Node, usize, Mark),
    ) {
        const SLOTS: usize = u64::BITS as usize;
        for part in nodes.chunks(SLOTS / WAYS) {
            let (mut marks, mut neighbours, map) =
                ([Mark::CLOSED.0; SLOTS], [0; SLOTS], &mut self.marks[..]);
            let slots = marks
                .as_chunks_mut::<WAYS>()
                .0
                .iter_mut()
                .zip(neighbours.as_chunks_mut::<WAYS>().0);
            for (&node, (marks, neighbours)) in part.iter().zip(slots) {
                *neighbours = std::array::from_fn(|way| Self::neighbour(node, way, offsets));
                for (mark, &neighbour) in marks.iter_mut().zip(&*neighbours) {
                    *mark = std::mem::replace(&mut map[neighbour as usize], Mark::CLOSED.0);
                }
            }
            let mut open = dispatch!(simd::level(), simd => {
                u8x64::load_array_ref(simd, &marks).simd_ne(Mark::CLOSED.0).to_bitmask()
            });
            while open != 0 {
                let slot = open.trailing_zeros() as usize;
                arrive(self, neighbours[slot], slot % WAYS, Mark(marks[slot]));
                open &= open - 1;
            }
        }
    }
}

fn interleave(rows: &[[u8; STAGE]; BAND], columns: &mut [[u8; BAND]]) {
    for (col, column) in (0..STAGE).zip(columns) {
        *column = std::array::from_fn(|row| rows[row][col]);
    }
}
