//! The engine for paths that never go up.
//!
//! It keeps only the frontier, the sums of the last row, and moves it down as strips of rows
//! arrive. This file does the little that must be done in order. The [`pass`] that follows may be
//! on any thread.

mod descent;
mod frontier;
pub(super) mod lanes;
mod load;
mod on_demand;
mod panel;
mod pass;
mod scalar;
mod small;
mod stack;
mod sum;
mod tile;
mod trace;
mod wavefront;

use std::mem;
use std::ops::Range;
use std::sync::Arc;

use frontier::Frontier;
pub(super) use on_demand::OnDemand;
use panel::{Panel, Plan, opens_frontier, reported};
pub(super) use panel::{WINDOW_ROWS, swept_cols};
pub(crate) use pass::Pass;
pub(crate) use stack::Stack;
pub(super) use tile::Tile;
pub(super) use wavefront::{AntiDiagonal, HEIGHT as WAVEFRONT_ROWS, sweep_on_demand};

use super::route::{Position, Route};
use super::solution::{Extras, Solution, Unreachable};
use super::{Algorithm, Endpoint, Moves, Problem, Solver};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Cell, STRIP_ROWS, Strip};
use crate::memory::MemoryLimit;
use crate::pool::Turns;
use crate::sizes::Sizes;

/// Stands for the number of rows until the last strip comes. Rows counted from the end are then
/// far beyond any that arrive.
const UNKNOWN_ROWS: usize = usize::MAX;
/// With a few panels for each thread, one seldom catches up with another.
const PANELS_PER_THREAD: usize = 4;

#[derive(Default)]
pub(super) struct Sweep {
    panels: Arc<Vec<Turns<Panel>>>,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    strips: u64,
    /// The rows that have been swept.
    rows: Range<usize>,
    /// The only columns that are swept, if not all are.
    cols: Option<Range<usize>>,
    /// The largest magnitude of any cell so far.
    magnitude: f64,
    is_decimal: bool,
    start_blocked: bool,
    /// Of the latest row that the end might be in.
    end_blocked: bool,
}

/// How many of the last rows must wait for the number of rows to be known, because an endpoint is
/// counted from the end. An end in the very last row can be read off the frontier.
pub(super) fn rows_to_hold(problem: &Problem) -> usize {
    let rows = [problem.start().row(), problem.end().row().filter(|&row| row != -1)];
    let farthest = rows.into_iter().flatten().min().unwrap_or(0).min(0);
    usize::try_from(farthest.unsigned_abs()).unwrap_or(usize::MAX)
}

impl Sweep {
    pub fn reset(&mut self) {
        self.progress = Progress::default();
    }

    /// Takes the next strip, which has cells, of a grid whose `shape` may be known. A grid's first
    /// strip says how many `threads` may come.
    pub fn admit(
        &mut self,
        solver: &Solver,
        strip: Strip<'_>,
        shape: Option<(usize, usize)>,
        threads: usize,
    ) -> Result<Pass> {
        let shape = shape.unwrap_or((UNKNOWN_ROWS, strip.cols));
        if strip.extent.has_walls || self.progress.end_blocked {
            self.note_blocked_endpoints(&solver.problem, strip, shape);
        }
        self.progress.magnitude = self.progress.magnitude.max(strip.extent.magnitude());
        self.progress.is_decimal |= !strip.decimals.is_empty();
        self.admit_rows(solver, strip.rows, shape, threads)
    }

    fn admit_rows(
        &mut self,
        solver: &Solver,
        rows: usize,
        (total_rows, total_cols): (usize, usize),
        threads: usize,
    ) -> Result<Pass> {
        let (problem, progress) = (solver.problem, &mut self.progress);
        let first_row = progress.rows.end;
        progress.rows.end += rows;
        // No path has more cells than this, or pays for more, even with symmetric2 weights.
        let bound = (progress.rows.len() + total_cols) as f64 * progress.magnitude;
        let cols = progress.cols.clone().unwrap_or(0..total_cols);
        self.check_memory(&problem, solver.memory, cols.len(), bound)?;
        if self.progress.strips == 0 {
            self.lay_out_panels(&problem, solver.sizes, cols, threads);
        }
        let (algorithm, opens_frontier) = (solver.algorithm, opens_frontier(&problem));
        let plan =
            Plan { problem, algorithm, first_row, total_rows, total_cols, bound, opens_frontier };
        let turn = self.progress.strips;
        self.progress.strips += 1;
        Ok(Pass { panels: Arc::clone(&self.panels), turn, plan, next_panel: 0 })
    }

    /// Sweeps the last rows of a grid that has cells, once every earlier pass has ended.
    pub fn finish(&mut self, solver: &Solver, strip: Strip<'_>) -> Result<Solution> {
        if self.progress.rows.is_empty()
            && solver.problem == Problem::default()
            && solver.algorithm == Algorithm::Auto
            && let Some(cost) = small::cost(strip)
        {
            return Solution::new((strip.rows, strip.cols), Ok(cost), Extras::default());
        }
        let shape = (self.progress.rows.end + strip.rows, strip.cols);
        if strip.rows > 0 {
            self.admit(solver, strip, Some(shape), 1)?.sweep(strip);
        }
        self.conclude(solver, shape)
    }

    /// Sweeps only that part of a whole grid which a path between the ends can cross.
    pub fn between_ends(&mut self, solver: &Solver, grid: Strip<'_>) -> Result<Solution> {
        let shape = (grid.rows, grid.cols);
        let (rows, cols) = area_between_ends(&solver.problem, shape);
        let mut rest = grid.split_at(rows.end).0.split_at(rows.start).1;
        let strip_rows = solver.sizes.job_cells.div_ceil(cols.len()).next_multiple_of(STRIP_ROWS);
        self.progress = Progress {
            rows: rows.start..rows.start,
            cols: Some(cols),
            is_decimal: !grid.decimals.is_empty(),
            ..Progress::default()
        };
        while rest.rows > 0 {
            solver.check_cancel()?;
            let strip;
            (strip, rest) = rest.split_at(strip_rows.min(rest.rows));
            self.admit(solver, strip, Some(shape), 1)?.sweep(strip);
        }
        self.conclude(solver, shape)
    }

    fn conclude(&mut self, solver: &Solver, (rows, cols): (usize, usize)) -> Result<Solution> {
        let (problem, algorithm) = (solver.problem, solver.algorithm);
        let Progress { start_blocked, end_blocked, is_decimal, .. } = self.progress;
        let first_row = self.progress.rows.end;
        let plan = Plan {
            problem,
            algorithm,
            first_row,
            total_rows: rows,
            total_cols: cols,
            bound: 0.0,
            opens_frontier: false,
        };
        for panel in self.idle_panels().iter_mut().map(Turns::get_mut) {
            // Only now is the last row known to be the last.
            panel.note_row(&plan, first_row - 1);
            panel.failure.take().map_or(Ok(()), Err)?;
        }
        let (best, panels) = (self.best_end(), self.idle_panels());
        let costs = problem.wants_costs.then(|| mem::take(&mut panels[0].get_mut().costs));
        let Some((cost, end)) = best else {
            let is_outside =
                |at: Endpoint| at.only_cell(rows, cols).is_some_and(|it| !problem.is_open(it));
            let why = if is_outside(problem.start()) || is_outside(problem.end()) {
                Unreachable::OutsideBand
            } else {
                Unreachable::because(start_blocked, end_blocked)
            };
            return Solution::new((rows, cols), Err(why), Extras { route: None, costs });
        };
        let route = problem.wants_route.then(|| walk_back(&problem, panels, end, (rows, cols)));
        // The best end may lie above the first decimal.
        let cost = reported(&problem, cost);
        let cost = if is_decimal { Cost::Decimal(cost.to_f64()) } else { cost };
        Solution::new((rows, cols), Ok(cost), Extras { route, costs })
    }

    /// The cheapest that has been reached, and of those the first.
    pub fn best_end(&mut self) -> Option<(Cost, Position)> {
        let ends = self.idle_panels().iter_mut().filter_map(|panel| panel.get_mut().best);
        ends.min_by(|a, b| a.0.compare(b.0).then(a.1.cmp(&b.1)))
    }

    fn idle_panels(&mut self) -> &mut Vec<Turns<Panel>> {
        Arc::get_mut(&mut self.panels).expect("every pass has ended")
    }

    fn lay_out_panels(
        &mut self,
        problem: &Problem,
        sizes: &Sizes,
        all: Range<usize>,
        threads: usize,
    ) {
        // A seam's cell needs the one above and to the right, which a later panel would hold.
        let can_cut =
            problem.moves != Moves::Seam && !problem.wants_costs && !problem.is_windowed();
        let most = if can_cut && threads > 1 { PANELS_PER_THREAD * threads } else { 1 };
        let width =
            all.len().div_ceil((all.len() / sizes.panel_cols).clamp(1, most)).next_multiple_of(4);
        // A column in which every row starts or ends needs the slow loop, so it goes alone.
        let is_alone = |edge| {
            can_cut
                && all.len() >= wavefront::MIN_COLS
                && [problem.start(), problem.end()].contains(&edge)
        };
        let (left_is_alone, right_is_alone) = (is_alone(Endpoint::Left), is_alone(Endpoint::Right));
        let panels = self.idle_panels();
        let (mut start, cols, mut count) = (all.start, all.end, 0);
        while start < cols {
            let end = match start {
                0 if left_is_alone => 1,
                _ if right_is_alone && start < cols - 1 => (start + width).min(cols - 1),
                _ => (start + width).min(cols),
            };
            if count == panels.len() {
                panels.push(Turns::new(Panel::default()));
            }
            panels[count].restart().reset(start..end);
            start = end;
            count += 1;
        }
        panels.truncate(count);
    }

    fn note_blocked_endpoints(
        &mut self,
        problem: &Problem,
        strip: Strip<'_>,
        (total_rows, total_cols): (usize, usize),
    ) {
        let first = self.progress.rows.end;
        let blocked = |endpoint: Endpoint, rows: usize| {
            let (row, col) = endpoint.only_cell(rows, total_cols)?;
            Some(
                strip.get(row.checked_sub(first)?, col.checked_sub(strip.first_col)?)?
                    == Cell::Blocked,
            )
        };
        let (start, end) = (problem.start(), problem.end());
        let rows_for_end = if end.row() == Some(-1) { first + strip.rows } else { total_rows };
        self.progress.start_blocked |= blocked(start, total_rows).unwrap_or(false);
        self.progress.end_blocked = blocked(end, rows_for_end).unwrap_or(self.progress.end_blocked);
    }

    fn check_memory(
        &self,
        problem: &Problem,
        memory: MemoryLimit,
        cols: usize,
        bound: f64,
    ) -> Result<()> {
        let (rows, is_decimal) = (self.progress.rows.len(), self.progress.is_decimal);
        // A row is held as text, as cells, in the type of the sums, and as sums.
        let mut bytes = cols * 4 * Frontier::sum_bytes(bound, is_decimal);
        memory.check(bytes, "a grid this wide")?;
        if problem.wants_route {
            bytes += path_bytes(problem, rows, cols);
            memory.check(bytes, "the path across this grid")?;
        }
        if problem.wants_costs {
            memory
                .check(bytes + size_of::<f64>() * rows * cols, "the cost of reaching each cell")?;
        }
        Ok(())
    }
}

/// What is kept of a grid so that its path can be walked back.
pub(super) fn path_bytes(problem: &Problem, rows: usize, cols: usize) -> usize {
    let planes = if opens_frontier(problem) { 1 } else { 2 };
    let width = problem.reach().map_or(cols, |(left, right)| {
        cols.min(left.saturating_add(right).saturating_add(3 * WINDOW_ROWS))
    });
    // The slanted edges of the wavefront add up to an eighth.
    rows * planes * (width + width / 8).next_multiple_of(16) / 8 + rows + cols
}

/// The rows and columns that hold both ends, and every path between them.
fn area_between_ends(
    problem: &Problem,
    (rows, cols): (usize, usize),
) -> (Range<usize>, Range<usize>) {
    if problem.wants_costs {
        return (0..rows, 0..cols);
    }
    let span = |a: Range<usize>, b: Range<usize>| a.start.min(b.start)..a.end.max(b.end);
    let (start, end) = (problem.start(), problem.end());
    let (rows, between) =
        (span(start.rows(rows), end.rows(rows)), span(start.cols(cols), end.cols(cols)));
    // Only a seam can swerve to one side and come back.
    let swerve = if problem.moves == Moves::Seam { rows.len() } else { 0 };
    (rows, between.start.saturating_sub(swerve)..cols.min(between.end + swerve))
}

fn walk_back(
    problem: &Problem,
    panels: &mut [Turns<Panel>],
    end: (usize, usize),
    (rows, cols): (usize, usize),
) -> Route {
    let mut panels: Vec<_> = panels.iter_mut().map(Turns::get_mut).collect();
    Route::walk_back(end, |(row, col)| {
        if opens_frontier(problem) && problem.start().covers((row, col), rows, cols) {
            return None;
        }
        while panels.pop_if(|panel| col < panel.cols.start).is_some() {}
        let panel = panels.last_mut()?;
        panel.trace.step_into((row, col - panel.cols.start), problem.moves)
    })
}
