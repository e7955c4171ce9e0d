//! A search as it spreads from the start.

use std::ops::Range;

use super::map::{Map, Node, Offsets};
use super::queue::{Queue, Sum};
use crate::error::Result;
use crate::grid::{Strip, Value};
use crate::solve::audit::geometric_step;
use crate::solve::{Problem, Route, Weights};

/// The way into a start. Any other way is one more than its step's index, and 0 is "not reached".
const NO_STEP: u8 = u8::MAX;

pub(super) struct Flood<'a, C, Q: Queue> {
    problem: &'a Problem,
    cells: &'a [C],

    offsets: Offsets,
    pub map: Map,
    pub front: Front<Q>,
    /// With geometric weights, the best sum so far of each node that has been reached.
    sums: Vec<Q::Sum>,
}

/// What has been reached.
pub(super) struct Front<Q: Queue> {
    pub queue: Q,
    /// The cheapest end so far.
    pub best: Option<(Q::Sum, Node)>,
    /// The way into each node. Empty unless a path or geometric weights need it.
    ways: Vec<u8>,
    end_rows: Range<usize>,
    end_cols: Range<usize>,
}

impl<Q: Queue> Front<Q> {
    /// Queues a node that may be an end.
    #[inline(never)]
    fn arrive(&mut self, map: &Map, node: Node, way: u8, sum: Q::Sum) {
        let (row, col) = map.position(node);
        let is_end = self.end_rows.contains(&row) && self.end_cols.contains(&col);
        if is_end && self.best.is_none_or(|(best, _)| sum < best) {
            self.best = Some((sum, node));
        }
        self.enqueue(node, way, sum);
    }

    #[inline(always)]
    fn enqueue(&mut self, node: Node, way: u8, sum: Q::Sum) {
        if let Some(slot) = self.ways.get_mut(node as usize) {
            *slot = way;
        }
        self.queue.push(sum, node);
    }
}

impl<'a, C: Value, Q: Queue> Flood<'a, C, Q> {
    /// `cells` are the grid's, all in one type.
    pub fn new(problem: &'a Problem, cells: &'a [C], grid: Strip<'_>, queue: Q) -> Result<Self> {
        let map = Map::new(cells, grid.cols, !grid.decimals.is_empty(), problem.end())?;
        let (geometric, zero) = (problem.weights == Weights::Geometric, Q::Sum::default());
        let mut flood = Self {
            problem,
            cells,

            offsets: map.offsets(problem.moves.steps()),
            front: Front {
                queue,
                best: None,
                ways: vec![0; if problem.wants_route || geometric { map.len() } else { 0 }],
                end_rows: problem.end().rows(grid.rows),
                end_cols: problem.end().cols(grid.cols),
            },
            sums: vec![zero; if geometric { map.len() } else { 0 }],
            map,
        };
        for start in flood.map.nodes(problem.start()) {
            if flood.map.is_open(start) {
                let is_free = problem.exclude_start || geometric;
                let sum = if is_free { zero } else { zero.plus(flood.cell(start)) };
                flood.front.arrive(&flood.map, start, NO_STEP, sum);
                if !geometric {
                    flood.map.close(start);
                }
            }
        }
        Ok(flood)
    }

    fn cell(&self, node: Node) -> C {
        self.cells[self.map.cell(node)]
    }

    /// Steps on from nodes that all have the cheapest sum in the queue. Those that were settled
    /// earlier are dropped from the batch.
    #[inline(never)]
    pub fn spread(&mut self, sum: Q::Sum, batch: &mut Vec<Node>) {
        if self.problem.weights == Weights::Geometric {
            return batch.retain(|&node| self.settle(node, sum));
        }
        match self.problem.moves.steps().len() {
            3 => self.reach::<3>(sum, batch),
            4 => self.reach::<4>(sum, batch),
            _ => self.reach::<8>(sum, batch),
        }
    }

    fn reach<const WAYS: usize>(&mut self, sum: Q::Sum, batch: &[Node]) {
        let Self { cells, front, .. } = self;
        self.map.reach::<WAYS>(batch, &self.offsets, |map, node, step, cost| match cost {
            Some(cost) => front.enqueue(node, step as u8 + 1, sum.plus(cost)),
            None => front.arrive(map, node, step as u8 + 1, sum.plus(cells[map.cell(node)])),
        });
    }

    /// With geometric weights a later neighbour may be a better one, so a node stays open until it
    /// leaves the queue. False if it has left before.
    fn settle(&mut self, node: Node, sum: Q::Sum) -> bool {
        if !self.map.is_open(node) {
            return false;
        }
        self.map.close(node);
        let left = self.cell(node).to_f64();
        for (index, &step) in self.problem.moves.steps().iter().enumerate() {
            let next = Map::neighbour(node, index, &self.offsets);
            if self.map.is_open(next) {
                let sum = sum.plus(geometric_step(step, left, self.cell(next).to_f64()));
                if self.front.ways[next as usize] == 0 || sum < self.sums[next as usize] {
                    self.sums[next as usize] = sum;
                    self.front.arrive(&self.map, next, index as u8 + 1, sum);
                }
            }
        }
        true
    }

    pub fn route(&self) -> Option<Route> {
        let (_, end) = self.front.best.filter(|_| self.problem.wants_route)?;
        Some(Route::walk_back(self.map.position(end), |position| {
            let way = self.front.ways[self.map.node(position) as usize];
            self.problem.moves.steps().get(usize::from(way) - 1).copied()
        }))
    }
}
