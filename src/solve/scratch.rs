//! Feeds a borrowed grid to the engines: where it lies if they can read that, or else staged.

use std::ops::{ControlFlow, Range};

use super::session::Session;
use super::sweep::{WINDOW_ROWS, swept_cols};
use super::{Problem, Solution, Solver, Stack};
use crate::error::Result;
use crate::grid::{CellRules, GridView, RowBuffer, STRIP_ROWS, Strip};
use crate::pool::{Pool, Spares, Ticket};

/// What one thread reuses from grid to grid.
#[derive(Default)]
pub(super) struct Scratch {
    session: Session,
    /// For cells that the engines cannot read where they lie.
    staging: RowBuffer,
}

impl CellRules for Problem {
    fn open_cols(&self, row: usize, cols: usize) -> Range<usize> {
        self.open_cols(row..row + 1, cols)
    }

    fn blocks_negative_infinity(&self) -> bool {
        self.maximize
    }
}

impl Scratch {
    pub fn solve_each(
        &mut self,
        solver: &Solver,
        grids: &[GridView<'_>],
        stack: &mut Stack,
        pool: &Pool,
    ) -> Vec<Result<Solution>> {
        let (mut results, may_stack) = (Vec::with_capacity(grids.len()), Stack::serves(solver));
        for &grid in grids {
            let is_small = may_stack && Stack::takes_shape((grid.rows(), grid.cols()));
            let small = if is_small { grid.small_grid(&mut self.staging) } else { None };
            if small.is_none_or(|small| stack.is_closed_to(small)) {
                stack.solve(solver, |result| results.push(result));
            }
            match small {
                Some(small) if solver.check_cancel().is_ok() => stack.push(small),
                _ => results.push(self.solve(solver, grid, pool)),
            }
        }
        stack.solve(solver, |result| results.push(result));
        results
    }

    pub fn solve(&mut self, solver: &Solver, grid: GridView<'_>, pool: &Pool) -> Result<Solution> {
        solver.check_cancel()?;
        let (problem, rows, cols) = (&solver.problem, grid.rows(), grid.cols());
        problem.check_fit(rows, cols)?;
        let cutting = Cutting::of(solver, grid);
        let is_small = rows * cols <= cutting.job_cells;
        let borrowed =
            (is_small || !problem.moves.is_sweep()).then(|| grid.borrow(0..rows)).flatten();
        let whole = match borrowed {
            Some(whole) => whole,
            None if is_small => grid.stage(0..rows, 0..cols, problem, &mut self.staging)?,
            None => return cutting.solve(pool),
        };
        self.session.start(Some((rows, cols)), 1);
        self.session.finish(solver, whole, pool)
    }
}

/// How a large grid is cut into jobs.
pub(super) struct Cutting<'a> {
    solver: &'a Solver,
    grid: GridView<'a>,
    may_borrow: bool,
    job_cells: usize,
}

impl<'a> Cutting<'a> {
    pub fn of(solver: &'a Solver, grid: GridView<'a>) -> Self {
        // Measuring whole rows where they lie would cost more than copying the little that is open.
        let may_borrow = grid.may_borrow() && (grid.is_measured() || !solver.problem.is_windowed());
        // Staged rows should stay in the cache until they are swept.
        let job_cells = solver.sizes.job_cells / if may_borrow { 1 } else { 8 };
        Self { solver, grid, may_borrow, job_cells }
    }

    /// The rows of each job. A staged row must fit in memory.
    fn jobs(&self, width: usize) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
        let (rows, most_cells) = (self.grid.rows(), self.solver.sizes.job_cells);
        if !self.may_borrow {
            self.solver.memory.check(width * size_of::<f64>(), "a grid this wide")?;
        }
        let enough = self.job_cells.div_ceil(width.max(1));
        let height = if !self.may_borrow && width * STRIP_ROWS > most_cells {
            enough
        } else if !self.may_borrow && self.solver.problem.is_windowed() {
            WINDOW_ROWS
        } else {
            enough.next_multiple_of(STRIP_ROWS)
        };
        Ok((0..rows).step_by(height).map(move |first| first..rows.min(first + height)))
    }

    /// A copy of the whole grid, in the narrowest type that holds its cells.
    pub fn copy(&self) -> Result<RowBuffer> {
        let (Self { solver, grid, .. }, mut whole) = (self, RowBuffer::narrow());
        let mut staging = RowBuffer::default();
        whole.set_cols(grid.cols());
        for rows in self.jobs(grid.cols())? {
            solver.check_cancel()?;
            whole.append(
                grid.stage(rows, 0..grid.cols(), &solver.problem, &mut staging)?,
                solver.memory,
            )?;
        }
        Ok(whole)
    }

    fn strip<'s>(&self, rows: Range<usize>, staging: &'s mut RowBuffer) -> Result<Strip<'s>>
    where
        'a: 's,
    {
        if let Some(strip) = self.may_borrow.then(|| self.grid.borrow(rows.clone())).flatten() {
            return Ok(strip);
        }
        let (problem, cols) = (&self.solver.problem, self.grid.cols());
        let window = swept_cols(problem, rows.clone(), cols);
        // Below the end of a band, a strip still needs a column to have rows.
        self.grid.stage(rows, window.start.min(cols - 1)..window.end, problem, staging)
    }

    /// The session is its own, so that the memory of a large grid does not outlast the call.
    fn solve(&self, pool: &Pool) -> Result<Solution> {
        let (solver, rows, cols) = (self.solver, self.grid.rows(), self.grid.cols());
        // A window is swept by one thread at a time, so others can help only by staging.
        let threads = if solver.problem.is_windowed() && self.may_borrow { 1 } else { pool.team() };
        let middle = rows.min(cols) / 2;
        let mut jobs =
            self.jobs(swept_cols(&solver.problem, middle..middle + WINDOW_ROWS, cols).len())?;
        let (mut session, spares) = (Session::default(), Spares::default());
        session.start(Some((rows, cols)), threads);
        let sweep = |rows: Range<usize>, ticket: Ticket<'_, &mut Session>| {
            let mut staging: RowBuffer = spares.take();
            let strip = self.strip(rows, &mut staging);
            let mut session = ticket.wait();
            let pass = strip.map_err(|error| session.fail(error)).ok();
            let pass = pass.and_then(|strip| Some((session.admit(solver, strip)?, strip)));
            let has_failed = session.has_failed();
            drop(session);
            if let Some((pass, strip)) = pass {
                pass.sweep(strip);
            }
            spares.give(staging);
            if has_failed { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        pool.pipeline(threads, &mut session, || {}, || jobs.next(), sweep);
        session.finish(solver, Strip::empty(cols), pool)
    }
}
