//! The grid as the search sees it: one byte a cell, with a closed border.

use fearless_simd::{SimdBase, SimdMask, dispatch, u8x64};

use crate::error::{Error, Result};
use crate::grid::Value;
use crate::simd;
use crate::solve::Endpoint;
use crate::solve::route::Step;

/// An index into the map.
pub(super) type Node = u32;

/// The toll of a wall, of the border, and of a cell whose cost is final.
const CLOSED: u8 = 0;
/// The toll of a cell that must be looked up in the grid: a dear or decimal one, or an end. Any
/// other toll is one more than the cell's cost.
const LOOK_UP: u8 = u8::MAX;

/// The map keeps the cells of this many rows side by side, so that a cache line is a square tile.
/// Neighbours then mostly share a line, and the search's front touches far fewer pages.
const BAND: usize = 8;

/// The neighbour table: what each step adds to a node, for each row of a band.
pub(super) type Offsets = [[Node; 8]; BAND];

/// Keeping costs in the map spares the search a second cache miss for each cell, and the border
/// spares it a test for the grid's edges.
pub(super) struct Map {
    tolls: Vec<u8>,
    rows: usize,
    cols: usize,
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

    pub fn new<C: Value>(
        cells: &[C],
        cols: usize,
        is_decimal: bool,
        end: Endpoint,
    ) -> Result<Self> {
        let rows = cells.len() / cols;
        let size = Self::size(rows, cols)?;
        let dear = C::from_i128(if is_decimal { 0 } else { i128::from(LOOK_UP) - 1 });
        let toll = |&cell: &C| match cell {
            _ if cell.is_wall() => CLOSED,
            _ if cell < dear => cell.to_i128() as u8 + 1,
            _ => LOOK_UP,
        };
        let mut map = Self { tolls: vec![CLOSED; size], rows, cols };
        for (number, row) in cells.chunks(cols).enumerate() {
            let first = map.node((number, 0)) as usize;
            let columns = map.tolls[first..].as_chunks_mut::<BAND>().0;
            columns.iter_mut().zip(row).for_each(|(column, cell)| column[0] = toll(cell));
        }
        for end in map.nodes(end) {
            if map.is_open(end) {
                map.tolls[end as usize] = LOOK_UP;
            }
        }
        Ok(map)
    }

    pub fn len(&self) -> usize {
        self.tolls.len()
    }

    pub fn node(&self, (row, col): (usize, usize)) -> Node {
        self.bordered_node((row + 1, col + 1))
    }

    fn bordered_node(&self, (row, col): (usize, usize)) -> Node {
        ((row / BAND * (self.cols + 2) + col) * BAND + row % BAND) as Node
    }

    #[inline]
    pub fn position(&self, node: Node) -> (usize, usize) {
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

    pub fn nodes(&self, endpoint: Endpoint) -> Vec<Node> {
        let in_row = |row| endpoint.cols(self.cols).map(move |col| self.node((row, col)));
        endpoint.rows(self.rows).flat_map(in_row).collect()
    }

    pub fn offsets(&self, steps: &[Step]) -> Offsets {
        let mut table = Offsets::default();
        for (row, offsets) in table.iter_mut().enumerate() {
            let from = (BAND + row, 1);
            for (offset, step) in offsets.iter_mut().zip(steps) {
                *offset =
                    self.bordered_node(step.after(from)).wrapping_sub(self.bordered_node(from));
            }
        }
        table
    }

    #[inline(always)]
    pub fn neighbour(node: Node, way: usize, offsets: &Offsets) -> Node {
        node.wrapping_add(offsets[node as usize % BAND][way])
    }

    #[inline]
    pub fn is_open(&self, node: Node) -> bool {
        self.tolls[node as usize] != CLOSED
    }

    #[inline]
    pub fn close(&mut self, node: Node) {
        self.tolls[node as usize] = CLOSED;
    }

    /// Closes the open neighbours of `nodes`, and calls `arrive` with each, the index of the step
    /// to it, and its cost unless that must be looked up.
    ///
    /// Whether a neighbour is open cannot be predicted. So 64 are closed without a branch, and
    /// without an address that depends on a toll, before the open ones are visited.
    #[inline(always)]
    pub fn reach<const WAYS: usize>(
        &mut self,
        nodes: &[Node],
        offsets: &Offsets,
        mut arrive: impl FnMut(&Self, Node, usize, Option<u8>),
    ) {
        const SLOTS: usize = u64::BITS as usize;
        for part in nodes.chunks(SLOTS / WAYS) {
            let (mut tolls, mut neighbours, map) =
                ([CLOSED; SLOTS], [0; SLOTS], &mut self.tolls[..]);
            let slots = tolls
                .as_chunks_mut::<WAYS>()
                .0
                .iter_mut()
                .zip(neighbours.as_chunks_mut::<WAYS>().0);
            for (&node, (tolls, neighbours)) in part.iter().zip(slots) {
                *neighbours = std::array::from_fn(|way| Self::neighbour(node, way, offsets));
                for (toll, &neighbour) in tolls.iter_mut().zip(&*neighbours) {
                    *toll = std::mem::replace(&mut map[neighbour as usize], CLOSED);
                }
            }
            let mut open = dispatch!(simd::level(), simd => u8x64::load_array_ref(simd, &tolls).simd_ne(CLOSED).to_bitmask());
            while open != 0 {
                let slot = open.trailing_zeros() as usize;
                let cost = (tolls[slot] != LOOK_UP).then(|| tolls[slot] - 1);
                arrive(self, neighbours[slot], slot % WAYS, cost);
                open &= open - 1;
            }
        }
    }
}
