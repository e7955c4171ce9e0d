//! The engine for paths that can double back: Dijkstra's search over a table of neighbours.
//!
//! When a step costs the cell it enters, every way into a cell adds the same amount, so the first
//! neighbour to reach it is the best. Each cell is then queued once and needs no stored distance:
//! the search takes one byte a cell, and one more for a path. Geometric weights add a distance
//! for each cell.

mod flood;
mod map;
mod queue;

use flood::Flood;
use map::Map;
use queue::{Buckets, FloatBits, Heap, Queue, Sum};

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
    let arrays = usize::from(mixed) + usize::from(problem.wants_costs);
    let maps = 1 + usize::from(problem.wants_route || geometric) + 8 * usize::from(geometric);
    let bytes = grid.bytes() + maps * Map::size(grid.rows, grid.cols)? + 8 * arrays * grid.len();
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
        let (problem, Strip { rows, cols, .. }) = (self.problem, self.grid);
        let mut flood = Flood::new(problem, cells, self.grid, queue)?;
        let mut costs = problem.wants_costs.then(|| vec![f64::INFINITY; cells.len()]);
        let mut batch = Vec::new();
        while let Some(sum) = flood.front.queue.pop_cheapest(&mut batch) {
            if costs.is_none() && flood.front.best.is_some_and(|(best, _)| best <= sum) {
                break;
            }
            flood.spread(sum, &mut batch);
            if let Some(costs) = &mut costs {
                let cost = cumulative_cost(Some(sum.cost()))?;
                batch.iter().for_each(|&node| costs[flood.map.cell(node)] = cost);
            }
            self.memory.check(self.bytes + flood.front.queue.bytes(), "searching this grid")?;
        }

        let is_blocked = |endpoint: Endpoint| {
            let first = endpoint.rows(rows).start * cols + endpoint.cols(cols).start;
            matches!(endpoint, Endpoint::Cell(..)) && cells[first].is_wall()
        };
        let why = Unreachable::because(is_blocked(problem.start()), is_blocked(problem.end()));
        let cost = flood.front.best.map(|(sum, _)| sum.cost()).ok_or(why);
        Solution::new((rows, cols), cost, Extras { route: flood.route(), costs })
    }
}
