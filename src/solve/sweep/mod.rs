//! The engine for paths that never go up: right-down, diagonal and seam.
//!
//! It keeps only the frontier, the sums of the last row, and moves it down as strips of rows
//! arrive. This file does the little that must be done in order. The [`pass`] that follows may be
//! on any thread.

pub(super) mod abreast;
mod band;
mod frontier;
mod lane;
mod load;
mod pass;
mod scalar;
mod seam;
mod small;
mod tile;
mod trace;
mod wavefront;

use std::mem;
use std::sync::Arc;

use band::{Band, Plan, opens_frontier};
use frontier::Frontier;
pub(crate) use pass::Pass;

use super::route::Route;
use super::solution::{Extras, Solution, Unreachable};
use super::{Algorithm, Endpoint, Moves, Problem, Solver};
use crate::error::Result;
use crate::grid::{Cell, Strip};
use crate::memory::MemoryLimit;
use crate::pool::Turns;
use crate::sizes::Sizes;

/// Stands for the number of rows until the last strip comes. Rows counted from the end are then
/// far beyond any that arrive.
const UNKNOWN_ROWS: usize = usize::MAX;
/// With a few bands for each thread, one seldom catches up with another.
const BANDS_PER_THREAD: usize = 4;

#[derive(Default)]
pub(super) struct Sweep {
    bands: Arc<Vec<Turns<Band>>>,
    progress: Progress,
}

#[derive(Default)]
struct Progress {
    strips: u64,
    rows: usize,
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

    /// Takes the next strip, which has cells. A grid's first one says how many `threads` may come.
    pub fn admit(
        &mut self,
        solver: &Solver,
        strip: Strip<'_>,
        total_rows: Option<usize>,
        threads: usize,
    ) -> Result<Pass> {
        let (problem, first_row) = (solver.problem, self.progress.rows);
        let total_rows = total_rows.unwrap_or(UNKNOWN_ROWS);
        if strip.extent.has_walls || self.progress.end_blocked {
            self.note_blocked_endpoints(&problem, strip, total_rows);
        }
        let progress = &mut self.progress;
        progress.rows += strip.rows;
        progress.magnitude = progress.magnitude.max(strip.extent.magnitude());
        progress.is_decimal |= !strip.decimals.is_empty();
        // No path has more cells than this, or pays for more, even with symmetric2 weights.
        let bound = (progress.rows + strip.cols) as f64 * progress.magnitude;
        self.check_memory(&problem, solver.memory, strip.cols, bound)?;
        if self.progress.strips == 0 {
            self.lay_out_bands(&problem, solver.sizes, strip.cols, threads);
        }
        let plan = Plan { problem, algorithm: solver.algorithm, first_row, total_rows, bound };
        let turn = self.progress.strips;
        self.progress.strips += 1;
        Ok(Pass { bands: Arc::clone(&self.bands), turn, plan, next_band: 0 })
    }

    /// Sweeps the last rows of a grid that has cells, once every earlier pass has ended.
    pub fn finish(&mut self, solver: &Solver, strip: Strip<'_>) -> Result<Solution> {
        let (problem, algorithm) = (solver.problem, solver.algorithm);
        if self.progress.rows == 0
            && problem == Problem::default()
            && algorithm == Algorithm::Auto
            && let Some(cost) = small::cost(strip)
        {
            return Solution::new((strip.rows, strip.cols), Ok(cost), Extras::default());
        }
        let (rows, cols) = (self.progress.rows + strip.rows, strip.cols);
        if strip.rows > 0 {
            self.admit(solver, strip, Some(rows), 1)?.sweep(strip);
        }
        let Progress { start_blocked, end_blocked, .. } = self.progress;
        let bands = self.idle_bands();
        let plan = Plan { problem, algorithm, first_row: rows, total_rows: rows, bound: 0.0 };
        let mut best = None;
        for band in bands.iter_mut().map(Turns::get_mut) {
            // Only now is the last row known to be the last.
            band.note_row(&plan, rows - 1, cols);
            band.failure.take().map_or(Ok(()), Err)?;
            let ends = best.into_iter().chain(band.best);
            best = ends.min_by(|a, b| a.0.compare(b.0).then(a.1.cmp(&b.1)));
        }
        let Some((cost, end)) = best else {
            let costs = problem.wants_costs.then(|| mem::take(&mut bands[0].get_mut().costs));
            let why = Unreachable::because(start_blocked, end_blocked);
            return Solution::new((rows, cols), Err(why), Extras { route: None, costs });
        };
        let route = problem.wants_route.then(|| walk_back(&problem, bands, end, (rows, cols)));
        let first = bands[0].get_mut();
        let costs = problem.wants_costs.then(|| mem::take(&mut first.costs));
        Solution::new((rows, cols), Ok(first.reported(&problem, cost)), Extras { route, costs })
    }

    fn idle_bands(&mut self) -> &mut Vec<Turns<Band>> {
        Arc::get_mut(&mut self.bands).expect("every pass has ended")
    }

    fn lay_out_bands(&mut self, problem: &Problem, sizes: &Sizes, cols: usize, threads: usize) {
        // A seam's cell needs the one above and to the right, which a later band would hold.
        let can_cut = problem.moves != Moves::Seam && !problem.wants_costs;
        let most = if can_cut && threads > 1 { BANDS_PER_THREAD * threads } else { 1 };
        let width = cols.div_ceil((cols / sizes.band_cols).clamp(1, most)).next_multiple_of(4);
        // A column in which every row starts or ends needs the slow loop, so it goes alone.
        let is_alone = |edge| {
            can_cut
                && cols >= wavefront::MIN_COLS
                && [problem.start(), problem.end()].contains(&edge)
        };
        let (left_is_alone, right_is_alone) = (is_alone(Endpoint::Left), is_alone(Endpoint::Right));
        let bands = self.idle_bands();
        let (mut start, mut count) = (0, 0);
        while start < cols {
            let end = match start {
                0 if left_is_alone => 1,
                _ if right_is_alone && start < cols - 1 => (start + width).min(cols - 1),
                _ => (start + width).min(cols),
            };
            if count == bands.len() {
                bands.push(Turns::new(Band::default()));
            }
            bands[count].restart().reset(start..end);
            start = end;
            count += 1;
        }
        bands.truncate(count);
    }

    fn note_blocked_endpoints(&mut self, problem: &Problem, strip: Strip<'_>, total_rows: usize) {
        let first = self.progress.rows;
        let blocked = |endpoint: Endpoint, rows: usize| {
            let Endpoint::Cell(..) = endpoint else { return None };
            let row = endpoint.rows(rows).next()?.checked_sub(first)?;
            Some(strip.get(row, endpoint.cols(strip.cols).next()?)? == Cell::Blocked)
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
        let Progress { rows, is_decimal, .. } = self.progress;
        // A row is held as text, as cells, in the type of the sums, and as sums.
        let mut bytes = cols * 4 * Frontier::sum_bytes(bound, is_decimal);
        memory.check(bytes, "a grid this wide")?;
        if problem.wants_route {
            let planes = if opens_frontier(problem) { 1 } else { 2 };
            // The slanted edges of the wavefront add up to an eighth.
            let codes = rows * planes * (cols + cols / 8).next_multiple_of(16) / 8;
            bytes += codes + rows + cols;
            memory.check(bytes, "the path across this grid")?;
        }
        if problem.wants_costs {
            memory
                .check(bytes + size_of::<f64>() * rows * cols, "the cost of reaching each cell")?;
        }
        Ok(())
    }
}

fn walk_back(
    problem: &Problem,
    bands: &mut [Turns<Band>],
    end: (usize, usize),
    (rows, cols): (usize, usize),
) -> Route {
    let mut bands: Vec<_> = bands.iter_mut().map(Turns::get_mut).collect();
    Route::walk_back(end, |(row, col)| {
        if opens_frontier(problem) && problem.start().covers((row, col), rows, cols) {
            return None;
        }
        while bands.pop_if(|band| col < band.cols.start).is_some() {}
        let band = bands.last_mut()?;
        band.trace.step_into((row, col - band.cols.start), problem.moves)
    })
}
