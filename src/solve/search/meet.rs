//! A search from both ends at once, on two threads.
//!
//! ```text
//!   S . . . ./ /     Each search has its own map and thread, and stops at its own fence, a line of
//!   . . . ./ /       cells (/), so the two share nothing. Every path then crosses the front of the
//!   . . ./ / * *     search from E, where each cell (*) knows its cost to E. The search from S goes
//!   . . / /* . .     on alone until no crossing can be cheaper than the best it has.
//!   .  / / * . E
//! ```
//!
//! Where the searches stop depends only on the grid, so the path is the same for any thread count.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::sync::Mutex;

use super::dijkstra::Dijkstra;
use super::queue::Queue;
use super::{Found, Search};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::Value;
use crate::pool::lock;
use crate::solve::route::Position;
use crate::solve::{Endpoint, Problem, Solver};

/// A hash map's room for one entry, while it grows.
const REMAINDER_BYTES: usize = 128;

/// A straight or diagonal line, halfway between the start and the end.
#[derive(Clone, Copy)]
pub(in crate::solve) struct Divide {
    /// What a row and a column add to a cell's height, which rises from the start to the end.
    slope: (i64, i64),
    /// The greatest height on the start's side.
    height: i64,
}

impl Divide {
    pub fn of(solver: &Solver, rows: usize, cols: usize) -> Option<Self> {
        let Solver { problem, sizes, .. } = solver;
        if rows.min(cols) < sizes.meet_side {
            return None;
        }
        let heights = |endpoint: Endpoint, (down, right): (i64, i64)| {
            let (rows, cols) = (endpoint.rows(rows), endpoint.cols(cols));
            [(rows.start, cols.start), (rows.end - 1, cols.end - 1)]
                .map(|(row, col)| row as i64 * down + col as i64 * right)
        };
        let slopes = (-1..=1).flat_map(|down| (-1..=1).map(move |right| (down, right)));
        let divides = slopes.filter_map(|slope| {
            let start = heights(problem.start(), slope).into_iter().max()?;
            let gap = heights(problem.end(), slope).into_iter().min()? - start;
            let distance = gap as f64 / (slope.0 as f64).hypot(slope.1 as f64);
            (gap >= sizes.meet_gap).then_some((distance, Self { slope, height: start + gap / 2 }))
        });
        divides.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, divide)| divide)
    }

    /// The cells whose heights are `above` the divide's.
    fn fence(self, above: RangeInclusive<i64>, rows: usize, cols: usize) -> Vec<Position> {
        let (rows, cols, (down, right)) = (rows as i64, cols as i64, self.slope);
        let mut cells = Vec::new();
        for height in above.map(|above| self.height + above) {
            match right {
                0 => cells.extend((0..cols).map(|col| (height * down, col))),
                _ => cells.extend((0..rows).map(|row| (row, (height - row * down) * right))),
            }
        }
        cells.retain(|(row, col)| (0..rows).contains(row) && (0..cols).contains(col));
        cells.into_iter().map(|(row, col)| (row as usize, col as usize)).collect()
    }
}

impl Search<'_> {
    /// For integer sums, which can be added in any order.
    pub(super) fn meet<C: Value, Q: Queue<Sum: Into<i128>>>(
        &self,
        cells: &[C],
        queue: &Q,
        divide: Divide,
    ) -> Result<Found> {
        let search = |is_backward| self.search_to_fence(cells, queue.clone(), divide, is_backward);
        let backward = Mutex::new(None);
        let forward =
            self.pool.together(1, || *lock(&backward) = Some(search(true)), || search(false));
        let (mut forward, mut backward) = (forward?, lock(&backward).take().expect("it has run")?);

        // What remains of a path after each cell of the backward front.
        let (mut remainders, mut least, mut batch) = (HashMap::new(), None, Vec::new());
        while let Some(sum) = backward.front.queue.pop_cheapest(&mut batch) {
            least.get_or_insert(sum.into());
            self.check_limits(REMAINDER_BYTES * (remainders.len() + batch.len()))?;
            for &node in &batch {
                forward.map.watch(node);
                remainders.insert(node, sum.into() - backward.cell(node).to_i128());
            }
        }
        let Some(least) = least else { return Ok(Found::default()) };

        let mut best = None;
        while let Some(sum) = forward.spread() {
            let total =
                |(sum, node): (Q::Sum, _)| Some((sum.into() + remainders.get(&node)?, node));
            best = forward.front.arrivals.drain(..).filter_map(total).chain(best).min();
            if best.is_some_and(|(best, _)| best <= sum.into() + least) {
                break;
            }
            self.check_limits(forward.front.queue.bytes())?;
        }
        let through = |(_, node)| forward.route_to(node).then_back_along(&backward.route_to(node));
        let route = if self.problem.wants_route { best.map(through) } else { None };
        Ok(Found { cost: best.map(|(best, _)| Cost::Int(best)), route, costs: None })
    }

    fn search_to_fence<'c, C: Value, Q: Queue>(
        &self,
        cells: &'c [C],
        queue: Q,
        divide: Divide,
        is_backward: bool,
    ) -> Result<Dijkstra<'c, C, Q>> {
        let (&problem, grid) = (self.problem, self.grid);
        // A fence is two heights thick, so that a diagonal step cannot clear it.
        let (problem, steps, fence) = if is_backward {
            let from_end = Problem { from: Some(problem.end()), exclude_start: false, ..problem };
            (from_end, problem.moves.steps_back(), 1..=2)
        } else {
            (problem, problem.moves.steps(), -1..=0)
        };
        let fence = divide.fence(fence, grid.rows, grid.cols);
        let mut search = Dijkstra::new(
            &problem,
            steps,
            (cells, grid),
            self.buffers(cells)?,
            queue,
            fence.into_iter(),
        );
        while search.front.arrivals.is_empty() && search.spread().is_some() {
            self.check_limits(2 * search.front.queue.bytes())?;
        }
        Ok(search)
    }
}
