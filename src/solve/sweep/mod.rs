//! The engine for paths that never go up: right-down, diagonal and seam.
//!
//! It keeps only the frontier, the sums of the last row, and moves it down as rows arrive. This
//! file minds where paths start and end; [`frontier`] picks a kernel for the rows between.

mod bands;
mod frontier;
mod lane;
mod load;
mod scalar;
mod seam;
mod small;
mod tile;
mod trace;
mod wavefront;

use std::mem;
use std::ops::Range;

use frontier::{Frontier, Pass};
use trace::Trace;

use super::solution::{Extras, Unreachable, cumulative_cost};
use super::{Algorithm, Endpoint, Moves, Problem, Route, Solution, Solver};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Cell, Cells, Strip};
use crate::memory::MemoryLimit;
use crate::pool::Pool;

/// Stands for the number of rows until the last strip comes. Rows counted from the end are then
/// far beyond any that arrive.
const UNKNOWN_ROWS: usize = usize::MAX;

pub(super) struct Sweep {
    problem: Problem,
    algorithm: Algorithm,
    memory: MemoryLimit,
    /// Whether neither the problem nor the algorithm has been set.
    is_default: bool,
    frontier: Frontier,
    trace: Trace,
    costs: Vec<f64>,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    rows: usize,
    /// The largest magnitude of any cell so far.
    magnitude: f64,
    /// The cheapest end so far.
    best: Option<(Cost, (usize, usize))>,
    start_blocked: bool,
    /// Of the latest row that the end might be in.
    end_blocked: bool,
}

impl Sweep {
    pub fn new(solver: &Solver) -> Self {
        let Solver { problem, algorithm, memory, .. } = *solver;
        let (frontier, trace) = (Frontier::I32(Vec::new()), Trace::default());
        let is_default = problem == Problem::default() && algorithm == Algorithm::Auto;
        Self {
            problem,
            algorithm,
            memory,
            is_default,
            frontier,
            trace,
            costs: Vec::new(),
            progress: Progress::default(),
        }
    }

    /// How many of the last rows must come with [`finish`](Self::finish), because an endpoint is
    /// counted from the end. An end in the very last row can be read off the frontier.
    pub fn rows_to_hold(&self) -> usize {
        let rows = [self.problem.start().row(), self.problem.end().row().filter(|&row| row != -1)];
        let farthest = rows.into_iter().flatten().min().unwrap_or(0).min(0);
        usize::try_from(farthest.unsigned_abs()).unwrap_or(usize::MAX)
    }

    pub fn reset(&mut self) {
        self.progress = Progress::default();
        self.trace.clear();
        self.costs.clear();
    }

    pub fn advance(&mut self, strip: Strip<'_>, pool: &Pool) -> Result<()> {
        self.sweep_strip(strip, UNKNOWN_ROWS, pool)
    }

    /// Sweeps the last rows of a grid that has cells.
    pub fn finish(&mut self, strip: Strip<'_>, pool: &Pool) -> Result<Solution> {
        if self.is_default
            && self.progress.rows == 0
            && let Some(cost) = small::cost(strip)
        {
            return Solution::new((strip.rows, strip.cols), Ok(cost), Extras::default());
        }
        let (rows, cols) = (self.progress.rows + strip.rows, strip.cols);
        self.sweep_strip(strip, rows, pool)?;
        if strip.rows == 0 && self.problem.end().row() == Some(-1) {
            self.note_ends(cols);
        }
        let Progress { best, start_blocked, end_blocked, .. } = self.progress;
        let cost = best.map(|(cost, _)| self.reported(cost));
        let cost = cost.ok_or(Unreachable::because(start_blocked, end_blocked));
        let route = best.filter(|_| self.problem.wants_route).map(|(_, end)| {
            let (start, moves, opened) =
                (self.problem.start(), self.problem.moves, self.opens_frontier());
            Route::walk_back(end, |cell| {
                if opened && start.covers(cell, rows, cols) {
                    None
                } else {
                    self.trace.step_into(cell, moves)
                }
            })
        });
        let costs = self.problem.wants_costs.then(|| mem::take(&mut self.costs));
        Solution::new((rows, cols), cost, Extras { route, costs })
    }

    fn sweep_strip(&mut self, strip: Strip<'_>, total_rows: usize, pool: &Pool) -> Result<()> {
        if strip.len() == 0 {
            return Ok(());
        }
        self.progress.magnitude = self.progress.magnitude.max(strip.extent.magnitude());
        if strip.extent.has_walls || self.progress.end_blocked {
            self.note_blocked_endpoints(strip, total_rows);
        }
        // No path has more cells than this, or pays for more, even with symmetric2 weights.
        let bound = (self.progress.rows + strip.rows + strip.cols) as f64 * self.progress.magnitude;
        self.check_memory(strip, bound)?;
        if self.progress.rows == 0 {
            self.frontier.reset(strip.cols);
        }
        for (cells, decimal) in [(strip.integers, false), (Cells::F64(strip.decimals), true)] {
            if cells.len() > 0 {
                self.frontier.make_room(bound, decimal);
                self.sweep_cells(cells, strip, total_rows, pool)?;
            }
        }
        Ok(())
    }

    /// Cuts the rows into the longest passes that nothing has to be noted within.
    fn sweep_cells(
        &mut self,
        mut cells: Cells<'_>,
        strip: Strip<'_>,
        total_rows: usize,
        pool: &Pool,
    ) -> Result<()> {
        let (cols, start) = (strip.cols, self.problem.start());
        let (start_rows, end_rows) = (start.rows(total_rows), self.problem.end().rows(total_rows));
        let last = self.progress.rows
            + if cells.len() == strip.len() { strip.rows } else { cells.len() / cols };
        while self.progress.rows < last {
            let row = self.progress.rows;
            let mut starts = if start_rows.contains(&row) { start.cols(cols) } else { 0..0 };
            if self.opens_frontier() {
                starts.by_ref().for_each(|col| self.frontier.open(col));
            }
            let stop = if !starts.is_empty() || self.problem.wants_costs {
                row + 1
            } else {
                let next_start = first_from(&start_rows, row + 1);
                last.min(next_start).min(first_from(&end_rows, row).saturating_add(1))
            };
            let these;
            (these, cells) = cells.split_at((stop - row) * cols);
            let pass = Pass {
                problem: &self.problem,
                algorithm: self.algorithm,
                pool,
                rows: row..stop,
                has_walls: strip.extent.has_walls,
                starts,
                trace: self.problem.wants_route.then_some(&mut self.trace),
            };
            self.frontier.advance(these, pass);
            self.progress.rows = stop;
            if end_rows.contains(&(stop - 1)) {
                self.note_ends(cols);
            }
            if self.problem.wants_costs {
                self.save_costs(cols)?;
            }
        }
        Ok(())
    }

    /// Whether the start can be a free step down from the frontier, so that its row needs no
    /// special loop.
    fn opens_frontier(&self) -> bool {
        let Problem { moves, exclude_start, .. } = self.problem;
        moves == Moves::RightDown
            && !exclude_start
            && matches!(self.problem.start(), Endpoint::Cell(..))
    }

    fn note_ends(&mut self, cols: usize) {
        let Progress { best, rows, .. } = &mut self.progress;
        for col in self.problem.end().cols(cols) {
            if let Some(cost) = self.frontier.cost(col)
                && best.is_none_or(|(best, _)| cost.compare(best).is_lt())
            {
                *best = Some((cost, (*rows - 1, col)));
            }
        }
    }

    fn note_blocked_endpoints(&mut self, strip: Strip<'_>, total_rows: usize) {
        let first = self.progress.rows;
        let blocked = |endpoint: Endpoint, rows: usize| {
            let Endpoint::Cell(..) = endpoint else { return None };
            let row = endpoint.rows(rows).next()?.checked_sub(first)?;
            Some(strip.get(row, endpoint.cols(strip.cols).next()?)? == Cell::Blocked)
        };
        let (start, end) = (self.problem.start(), self.problem.end());
        let rows_for_end = if end.row() == Some(-1) { first + strip.rows } else { total_rows };
        self.progress.start_blocked |= blocked(start, total_rows).unwrap_or(false);
        self.progress.end_blocked = blocked(end, rows_for_end).unwrap_or(self.progress.end_blocked);
    }

    fn save_costs(&mut self, cols: usize) -> Result<()> {
        for col in 0..cols {
            let cost = self.frontier.cost(col).map(|cost| self.reported(cost));
            self.costs.push(cumulative_cost(cost)?);
        }
        Ok(())
    }

    /// Sums are kept negated when maximising, and may predate the first decimal.
    fn reported(&self, cost: Cost) -> Cost {
        let cost = if self.problem.maximize { cost.negated() } else { cost };
        if self.frontier.is_decimal() { Cost::Decimal(cost.to_f64()) } else { cost }
    }

    /// `bound` is the greatest magnitude that a sum may have.
    fn check_memory(&self, strip: Strip<'_>, bound: f64) -> Result<()> {
        // A row is held as text, as cells, in the type of the sums, and as sums.
        let is_decimal = !strip.decimals.is_empty();
        let mut bytes = strip.cols * 4 * Frontier::sum_bytes(bound, is_decimal);
        self.memory.check(bytes, "a grid this wide")?;
        if self.problem.wants_route {
            let planes = if self.opens_frontier() { 1 } else { 2 };
            let codes = strip.rows * planes * strip.cols.next_multiple_of(16) / 8;
            let steps = self.progress.rows + strip.rows + strip.cols;
            bytes += self.trace.bytes() + codes + steps;
            self.memory.check(bytes, "the path across this grid")?;
        }
        if self.problem.wants_costs {
            self.memory.check(
                bytes + 8 * (self.costs.len() + strip.len()),
                "the cost of reaching each cell",
            )?;
        }
        Ok(())
    }
}

/// The first of `rows` that is not before `row`, or a row beyond any grid.
fn first_from(rows: &Range<usize>, row: usize) -> usize {
    if row < rows.end { row.max(rows.start) } else { usize::MAX }
}
