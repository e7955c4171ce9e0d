//! A search as it spreads from one end of the path.

use super::map::{Map, Mark, Node, Offsets};
use super::queue::{Queue, Sum};
use crate::grid::{Strip, Value};
use crate::solve::route::{Position, Step, geometric_cost};
use crate::solve::{Problem, Route, Weights};

/// The way into a start. Any other way is one more than its step's index, and 0 is "not reached".
const NO_STEP: u8 = u8::MAX;

/// What a search needs for each cell. The next search on the grid can have it, once it is clean.
pub(super) struct SearchBuffers {
    pub map: Map,
    pub ways: Vec<u8>,
    pub sums: Vec<f64>,
}

pub(super) struct Dijkstra<'a, C, Q: Queue> {
    problem: Problem,
    cells: &'a [C],
    cols: usize,
    minds_corners: bool,
    lengths: [f64; 8],
    steps: &'static [Step],
    offsets: Offsets,
    pub map: Map,
    pub front: Front<Q>,
    /// The nodes that were spread from last.
    pub batch: Vec<Node>,
    /// Only with geometric weights: the best sum so far of each node that has been reached.
    sums: Vec<f64>,
}

/// What has been reached.
pub(super) struct Front<Q: Queue> {
    pub queue: Q,
    /// The watched nodes that have been reached, with their sums.
    pub arrivals: Vec<(Q::Sum, Node)>,
    /// The way into each node. Empty unless a path or geometric weights need it.
    ways: Vec<u8>,
}

impl<Q: Queue> Front<Q> {
    #[inline(never)]
    fn arrive(&mut self, node: Node, way: u8, sum: Q::Sum, mark: Mark) {
        if mark == Mark::WATCHED {
            self.arrivals.push((sum, node));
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

impl<'a, C: Value, Q: Queue> Dijkstra<'a, C, Q> {
    /// A search from the problem's start. `cells` are the grid's, all in one type.
    pub fn new(
        problem: &Problem,
        steps: &'static [Step],
        (cells, grid): (&'a [C], Strip<'_>),
        SearchBuffers { mut map, ways, sums }: SearchBuffers,
        queue: Q,
        watched: impl Iterator<Item = Position>,
    ) -> Self {
        watched.for_each(|position| map.watch(map.node(position)));
        let (geometric, zero) = (problem.weights == Weights::Geometric, Q::Sum::default());
        let mut search = Self {
            problem: *problem,
            cells,
            cols: grid.cols,
            minds_corners: problem.no_corner_cutting && grid.extent.has_walls,
            lengths: std::array::from_fn(|way| {
                steps.get(way).map_or(0.0, |&it| problem.length(it))
            }),
            steps,
            offsets: map.offsets(steps),
            front: Front { queue, arrivals: Vec::new(), ways },
            batch: Vec::new(),
            sums,
            map,
        };
        for start in problem.start().cells(grid.rows, grid.cols) {
            let start = search.map.node(start);
            let mark = search.map.mark(start);
            if mark != Mark::CLOSED {
                let sum =
                    if problem.start_is_free() { zero } else { zero.plus(search.cell(start)) };
                search.front.arrive(start, NO_STEP, sum, mark);
                if geometric {
                    search.sums[start as usize] = 0.0;
                } else {
                    search.map.close(start);
                }
            }
        }
        search
    }

    /// The buffers as they were at first, given every node that was watched or reached.
    pub fn into_clean_buffers(self, nodes: impl Iterator<Item = Node>) -> SearchBuffers {
        let mut buffers = SearchBuffers { map: self.map, ways: self.front.ways, sums: self.sums };
        for node in nodes {
            buffers.map.reopen(node, self.cells);
            if let Some(way) = buffers.ways.get_mut(node as usize) {
                *way = 0;
            }
        }
        buffers
    }

    #[inline]
    fn may_step(&self, node: Node, step: Step) -> bool {
        let is_wall = |(row, col): Position| self.cells[row * self.cols + col].is_wall();
        !self.minds_corners || !self.problem.cuts_corner(self.map.position(node), step, is_wall)
    }

    pub fn cell(&self, node: Node) -> C {
        self.cells[self.map.cell(node)]
    }

    /// Steps on from the nodes with the least sum in the queue, and returns that sum.
    #[inline(never)]
    pub fn spread(&mut self) -> Option<Q::Sum> {
        let sum = self.front.queue.pop_cheapest(&mut self.batch)?;
        match self.steps.len() {
            _ if !self.sums.is_empty() => self.settle_batch(sum),
            _ if self.minds_corners => self.reach_around_corners(sum),
            3 => self.reach::<3>(sum),
            4 => self.reach::<4>(sum),
            _ => self.reach::<8>(sum),
        }
        Some(sum)
    }

    fn reach<const WAYS: usize>(&mut self, sum: Q::Sum) {
        let Self { cells, front, .. } = self;
        self.map.reach::<WAYS>(&self.batch, &self.offsets, |map, node, step, mark| {
            let way = step as u8 + 1;
            match mark.cost() {
                Some(cost) => front.enqueue(node, way, sum.plus(cost)),
                None => front.arrive(node, way, sum.plus(cells[map.cell(node)]), mark),
            }
        });
    }

    fn reach_around_corners(&mut self, sum: Q::Sum) {
        for &node in &self.batch {
            for (index, &step) in self.steps.iter().enumerate() {
                let next = Map::neighbour(node, index, &self.offsets);
                let mark = self.map.mark(next);
                if mark != Mark::CLOSED && self.may_step(node, step) {
                    self.map.close(next);
                    self.front.arrive(next, index as u8 + 1, sum.plus(self.cell(next)), mark);
                }
            }
        }
    }

    fn settle_batch(&mut self, sum: Q::Sum) {
        let mut batch = std::mem::take(&mut self.batch);
        batch.retain(|&node| self.settle(node, sum));
        self.batch = batch;
    }

    /// With geometric weights a later neighbour may be a better one, so a node stays open until it
    /// leaves the queue. False if it has left before.
    fn settle(&mut self, node: Node, sum: Q::Sum) -> bool {
        if self.map.mark(node) == Mark::CLOSED {
            return false;
        }
        self.map.close(node);
        let left = self.cell(node).to_f64();
        for (index, &step) in self.steps.iter().enumerate() {
            let next = Map::neighbour(node, index, &self.offsets);
            let mark = self.map.mark(next);
            if mark != Mark::CLOSED && self.may_step(node, step) {
                let sum =
                    sum.plus(geometric_cost(self.lengths[index], left, self.cell(next).to_f64()));
                let (offered, known) = (sum.cost().to_f64(), &mut self.sums[next as usize]);
                if self.front.ways[next as usize] == 0 || offered < *known {
                    *known = offered;
                    self.front.arrive(next, index as u8 + 1, sum, mark);
                }
            }
        }
        true
    }

    /// The path to a node that has been reached, if paths are kept.
    pub fn route_to(&self, end: Node) -> Route {
        Route::walk_back(self.map.position(end), |position| {
            let way = self.front.ways[self.map.node(position) as usize];
            self.steps.get(usize::from(way) - 1).copied()
        })
    }
}
