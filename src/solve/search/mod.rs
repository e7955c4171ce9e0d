//! The engine for paths that can double back: Dijkstra's search over a table of neighbours.
//!
//! When a step costs the cell it enters, every way into a cell adds the same amount, so the first
//! neighbour to reach it is the best. Each cell is then queued once and needs no stored distance:
//! the search takes one byte a cell. Geometric weights add a distance for each cell.

mod map;
mod queue;

use map::{END, Map, NO_STEP, Neighbour, Node, SETTLED, WAY};
use queue::{Buckets, FloatBits, Heap, Queue, Sum};

use super::audit::geometric_step;
use super::solution::{Extras, Unreachable, cumulative_cost};
use super::{Endpoint, Problem, Solution, Weights};
use crate::error::{Error, Result};
use crate::grid::{Cells, Strip, Value, with_cells};
use crate::memory::MemoryLimit;

/// Beyond this cell cost, passing empty buckets takes longer than a heap would.
const MAX_BUCKETS: usize = 4096;

/// Solves a whole grid that has cells.
pub(super) fn solve(problem: &Problem, grid: Strip<'_>, memory: MemoryLimit) -> Result<Solution> {
    if grid.extent.low < 0.0 {
        return Err(negative_cell(grid));
    }
    let geometric = problem.weights == Weights::Geometric;
    let mixed = grid.integers.len() > 0 && !grid.decimals.is_empty();
    let arrays = usize::from(geometric) + usize::from(mixed) + usize::from(problem.wants_costs);
    let bytes = grid.bytes() + Map::size(grid.rows, grid.cols)? + 8 * arrays * grid.len();
    memory.check(bytes, "searching this grid")?;
    let search = Search { problem, grid, memory, bytes };

    let mut converted = Vec::new();
    if mixed {
        with_cells!(grid.integers, cells => converted.extend(cells.iter().map(|cell| cell.widened::<f64>())));
        converted.extend(grid.decimals);
    }
    let dearest = grid.extent.high;
    match if grid.decimals.is_empty() {
        grid.integers
    } else {
        Cells::F64(if mixed { &converted } else { grid.decimals })
    } {
        Cells::F64(cells) => search.run(cells, Heap::<FloatBits>::default()),
        cells if geometric => {
            with_cells!(cells, cells => search.run(cells, Heap::<FloatBits>::default()))
        }
        cells if dearest < MAX_BUCKETS.min(grid.len()) as f64 => {
            with_cells!(cells, cells => search.run(cells, Buckets::new(dearest as usize)))
        }
        cells if dearest * (grid.len() as f64) < i64::MAX as f64 => {
            with_cells!(cells, cells => search.run(cells, Heap::<u64>::default()))
        }
        cells => with_cells!(cells, cells => search.run(cells, Heap::<u128>::default())),
    }
}

fn negative_cell(grid: Strip<'_>) -> Error {
    let negative = |cells| with_cells!(cells, cells => cells.iter().position(|c| c.to_f64() < 0.0));
    let in_decimals = || Some(grid.integers.len() + negative(Cells::F64(grid.decimals))?);
    let index = negative(grid.integers).or_else(in_decimals).unwrap_or(0);
    let (row, col) = (index / grid.cols + 1, index % grid.cols + 1);
    Error::input(format!(
        "row {row}, column {col} is negative, which moves that can double back do not allow; \
         if it marks a blocked cell, name it with --blocked"
    ))
}

struct Search<'a> {
    problem: &'a Problem,
    grid: Strip<'a>,
    memory: MemoryLimit,
    /// What is needed besides the queue.
    bytes: usize,
}

impl Search<'_> {
    fn run<C: Value, Q: Queue>(&self, cells: &[C], queue: Q) -> Result<Solution> {
        let (problem, steps) = (self.problem, self.problem.moves.steps());
        let map = Map::new(cells, self.grid.cols)?;
        let (starts, ends) = (map.nodes(problem.start()), map.nodes(problem.end()));
        let geometric = problem.weights == Weights::Geometric;
        let sums = if geometric { vec![Q::Sum::default(); cells.len()] } else { Vec::new() };
        let mut flood = Flood { cells, neighbours: map.neighbours(steps), map, queue, sums };
        ends.iter().for_each(|end| flood.map.marks[end.mark()] |= END);
        starts.iter().for_each(|&start| flood.start_at(start, problem.exclude_start || geometric));

        let mut costs = problem.wants_costs.then(|| vec![f64::INFINITY; cells.len()]);
        let (mut best, mut batch, mut reached) = (None, Vec::new(), Vec::new());
        while let Some(sum) = flood.queue.pop_cheapest(&mut batch) {
            let end = if geometric {
                flood.relax_neighbours(sum, &mut batch)
            } else {
                flood.reach_neighbours(sum, &batch, &mut reached)
            };
            best = best.or(end.map(|end| (sum.cost(), end)));
            if let Some(costs) = &mut costs {
                let cost = cumulative_cost(Some(sum.cost()))?;
                batch.iter().for_each(|node| costs[node.cell()] = cost);
            } else if best.is_some() {
                break;
            }
            self.memory.check(self.bytes + flood.queue.bytes(), "searching this grid")?;
        }

        let blocked = |endpoint, nodes: &[Node]| {
            matches!(endpoint, Endpoint::Cell(..)) && cells[nodes[0].cell()].is_wall()
        };
        let why =
            Unreachable::because(blocked(problem.start(), &starts), blocked(problem.end(), &ends));
        let route =
            best.filter(|_| problem.wants_route).map(|(_, end)| flood.map.route(end, steps));
        let cost = best.map(|(cost, _)| cost).ok_or(why);
        Solution::new((self.grid.rows, self.grid.cols), cost, Extras { route, costs })
    }
}

/// The state of a search as it spreads.
struct Flood<'a, C, Q: Queue> {
    cells: &'a [C],
    neighbours: Vec<Neighbour>,
    map: Map,
    queue: Q,
    /// With geometric weights, the best sum so far of each cell that has been reached.
    sums: Vec<Q::Sum>,
}

impl<C: Value, Q: Queue> Flood<'_, C, Q> {
    fn start_at(&mut self, start: Node, for_free: bool) {
        let (cell, zero) = (self.cells[start.cell()], Q::Sum::default());
        if !cell.is_wall() {
            self.map.marks[start.mark()] |= NO_STEP;
            self.queue.push(if for_free { zero } else { zero.plus(cell) }, start);
        }
    }

    /// Queues the neighbours that nothing has reached, and returns an end in the batch.
    ///
    /// Whether a neighbour is new cannot be predicted, so the first loop does not branch on it.
    fn reach_neighbours(
        &mut self,
        sum: Q::Sum,
        batch: &[Node],
        reached: &mut Vec<Node>,
    ) -> Option<Node> {
        const PART: usize = 512;
        reached.resize(PART * self.neighbours.len(), Node::default());
        let (marks, mut end) = (&mut self.map.marks[..], None);
        for part in batch.chunks(PART) {
            let mut count = 0;
            for &node in part {
                if marks[node.mark()] & END != 0 {
                    end = end.or(Some(node));
                }
                for neighbour in &self.neighbours {
                    let mark = &mut marks[neighbour.mark_of(node)];
                    let is_new = *mark & WAY == 0;
                    *mark |= neighbour.way * u8::from(is_new);
                    reached[count] = neighbour.of(node);
                    count += usize::from(is_new);
                }
            }
            for &node in &reached[..count] {
                self.queue.push(sum.plus(self.cells[node.cell()]), node);
            }
        }
        end
    }

    /// The same for geometric weights, where a later neighbour may be a better one. It drops from
    /// the batch the nodes that were settled by such a way.
    fn relax_neighbours(&mut self, sum: Q::Sum, batch: &mut Vec<Node>) -> Option<Node> {
        let marks = &mut self.map.marks;
        batch.retain(|node| marks[node.mark()] & SETTLED == 0);
        for &node in batch.iter() {
            marks[node.mark()] |= SETTLED;
            let left = self.cells[node.cell()].to_f64();
            for neighbour in &self.neighbours {
                let mark = &mut marks[neighbour.mark_of(node)];
                if *mark & SETTLED != 0 {
                    continue;
                }
                let next = neighbour.of(node);
                let sum = sum.plus(geometric_step(
                    neighbour.step,
                    left,
                    self.cells[next.cell()].to_f64(),
                ));
                if *mark & WAY == 0 || sum < self.sums[next.cell()] {
                    *mark = *mark & !WAY | neighbour.way;
                    self.sums[next.cell()] = sum;
                    self.queue.push(sum, next);
                }
            }
        }
        batch.iter().copied().find(|node| marks[node.mark()] & END != 0)
    }
}
