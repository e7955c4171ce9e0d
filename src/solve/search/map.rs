//! The grid as the search sees it: one byte a cell, with a closed border.

use crate::error::{Error, Result};
use crate::grid::Value;
use crate::solve::Endpoint;
use crate::solve::route::Step;

/// An index into the map.
pub(super) type Node = u32;

/// The toll of a wall, of the border, and of a cell whose cost is final.
const CLOSED: u8 = 0;
/// The toll of a cell that must be looked up in the grid: a dear or decimal one, or an end. Any
/// other toll is one more than the cell's cost.
const LOOK_UP: u8 = u8::MAX;

/// How many nodes [`Map::reach`] takes at once.
pub(super) const PART: usize = 64;

/// A neighbour that was reached: its node, its toll and the step to it, packed to be stored at once.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival(u64);

impl Arrival {
    #[inline(always)]
    pub fn node(self) -> Node {
        (self.0 >> 16) as Node
    }

    /// The index of the step in the neighbour table.
    #[inline(always)]
    pub fn way(self) -> u8 {
        (self.0 >> 8) as u8
    }

    /// `None` if the cell must be looked up.
    #[inline(always)]
    pub fn cost(self) -> Option<u8> {
        (self.0 as u8 != LOOK_UP).then(|| self.0 as u8 - 1)
    }
}

/// Keeping costs in the map spares the search a second cache miss for each cell, and the border
/// spares it a test for the grid's edges.
pub(super) struct Map {
    tolls: Vec<u8>,
    rows: usize,
    cols: usize,
}

impl Map {
    /// The number of nodes. The right border of a row is the left border of the next.
    pub fn size(rows: usize, cols: usize) -> Result<usize> {
        let size = (rows + 2) * (cols + 1) + 1;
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
        let mut tolls = Vec::with_capacity(size);
        tolls.resize(cols + 2, CLOSED);
        for row in cells.chunks(cols) {
            tolls.extend(row.iter().map(toll));
            tolls.push(CLOSED);
        }
        tolls.resize(size, CLOSED);
        let mut map = Self { tolls, rows, cols };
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
        ((row + 1) * (self.cols + 1) + col + 1) as Node
    }

    #[inline]
    pub fn position(&self, node: Node) -> (usize, usize) {
        let stride = self.cols as Node + 1;
        ((node / stride - 1) as usize, (node % stride - 1) as usize)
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

    /// The neighbour table: what each step adds to a node.
    pub fn offsets(&self, steps: &[Step]) -> Vec<Node> {
        let offset =
            |(down, right): (isize, isize)| (down * (self.cols as isize + 1) + right) as Node;
        steps.iter().map(|step| offset(step.offset())).collect()
    }

    #[inline]
    pub fn is_open(&self, node: Node) -> bool {
        self.tolls[node as usize] != CLOSED
    }

    #[inline]
    pub fn close(&mut self, node: Node) {
        self.tolls[node as usize] = CLOSED;
    }

    /// Closes the open neighbours of `nodes`, lists them in `arrivals` and returns their number.
    ///
    /// Whether a neighbour is open cannot be predicted, so nothing here branches on it. That also
    /// lets many cache misses be under way at once.
    #[inline(never)]
    pub fn reach<const WAYS: usize>(
        &mut self,
        nodes: &[Node],
        offsets: [Node; WAYS],
        arrivals: &mut [Arrival; 8 * PART],
    ) -> usize {
        let (tolls, mut count) = (&mut self.tolls[..], 0);
        for &node in nodes {
            for (way, offset) in offsets.into_iter().enumerate() {
                let neighbour = node.wrapping_add(offset);
                let toll = std::mem::replace(&mut tolls[neighbour as usize], CLOSED);
                arrivals[count % (8 * PART)] =
                    Arrival(u64::from(neighbour) << 16 | (way as u64) << 8 | u64::from(toll));
                count += usize::from(toll != CLOSED);
            }
        }
        count
    }
}
