//! A search as it spreads from the start.

use super::map::{Arrival, Map, Node, PART};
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
    shape: (usize, usize),
    offsets: Vec<Node>,
    pub map: Map,
    pub queue: Q,
    /// The cheapest end so far.
    pub best: Option<(Q::Sum, Node)>,
    /// The way into each node. Empty unless a path or geometric weights need it.
    ways: Vec<u8>,
    /// With geometric weights, the best sum so far of each node that has been reached.
    sums: Vec<Q::Sum>,
    arrivals: [Arrival; 8 * PART],
}

impl<'a, C: Value, Q: Queue> Flood<'a, C, Q> {
    /// `cells` are the grid's, all in one type.
    pub fn new(problem: &'a Problem, cells: &'a [C], grid: Strip<'_>, queue: Q) -> Result<Self> {
        let map = Map::new(cells, grid.cols, !grid.decimals.is_empty(), problem.end())?;
        let (geometric, zero) = (problem.weights == Weights::Geometric, Q::Sum::default());
        let mut flood = Self {
            problem,
            cells,
            shape: (grid.rows, grid.cols),
            offsets: map.offsets(problem.moves.steps()),
            ways: vec![0; if problem.wants_route || geometric { map.len() } else { 0 }],
            sums: vec![zero; if geometric { map.len() } else { 0 }],
            map,
            queue,
            best: None,
            arrivals: [Arrival::default(); _],
        };
        for start in flood.map.nodes(problem.start()) {
            if flood.map.is_open(start) {
                let is_free = problem.exclude_start || geometric;
                flood.arrive(
                    start,
                    NO_STEP,
                    if is_free { zero } else { zero.plus(flood.cell(start)) },
                );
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

    /// Queues a node that may be an end.
    #[inline(never)]
    fn arrive(&mut self, node: Node, way: u8, sum: Q::Sum) {
        let is_end = self.problem.end().covers(self.map.position(node), self.shape.0, self.shape.1);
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

    /// Steps on from nodes that all have the cheapest sum in the queue. Those that were settled
    /// earlier are dropped from the batch.
    #[inline(never)]
    pub fn spread(&mut self, sum: Q::Sum, batch: &mut Vec<Node>) {
        if self.problem.weights == Weights::Geometric {
            return batch.retain(|&node| self.settle(node, sum));
        }
        for part in batch.chunks(PART) {
            let count = match self.offsets[..] {
                [a, b, c] => self.map.reach(part, [a, b, c], &mut self.arrivals),
                [a, b, c, d] => self.map.reach(part, [a, b, c, d], &mut self.arrivals),
                _ => self.map.reach(part, self.offsets.as_chunks::<8>().0[0], &mut self.arrivals),
            };
            for index in 0..count.min(self.arrivals.len()) {
                let arrival = self.arrivals[index];
                let (node, way) = (arrival.node(), arrival.way() + 1);
                match arrival.cost() {
                    Some(cost) => self.enqueue(node, way, sum.plus(cost)),
                    None => self.arrive(node, way, sum.plus(self.cell(node))),
                }
            }
        }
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
            let next = node.wrapping_add(self.offsets[index]);
            if self.map.is_open(next) {
                let sum = sum.plus(geometric_step(step, left, self.cell(next).to_f64()));
                if self.ways[next as usize] == 0 || sum < self.sums[next as usize] {
                    self.sums[next as usize] = sum;
                    self.arrive(next, index as u8 + 1, sum);
                }
            }
        }
        true
    }

    pub fn route(&self) -> Option<Route> {
        let (_, end) = self.best.filter(|_| self.problem.wants_route)?;
        Some(Route::walk_back(self.map.position(end), |position| {
            let way = self.ways[self.map.node(position) as usize];
            self.problem.moves.steps().get(usize::from(way) - 1).copied()
        }))
    }
}
