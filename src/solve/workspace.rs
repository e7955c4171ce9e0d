//! Solves grids that are in memory, with threads and buffers that last from call to call.

use std::fmt;
use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::session::Session;
use super::{Solution, Solver, Stack};
use crate::error::Result;
use crate::grid::{GridView, RowBuffer, STRIP_ROWS, Strip};
use crate::pool::{Pool, Spares, Ticket};

/// With a few each, threads finish at about the same time.
const JOBS_PER_THREAD: usize = 4;

/// Threads and buffers to reuse, which spares a caller with many grids their cost on each call.
///
/// ```
/// use pathsum::{Cost, GridView, Solver, Workspace};
///
/// let stack: Vec<f32> = vec![1.0, 2.0, 3.0, 4.0, 0.5, 9.0, 0.5, 0.5];
/// let grids: Vec<_> = stack.chunks(4).map(|cells| GridView::new(cells, 2, 2)).collect::<Result<_, _>>()?;
///
/// let (solver, mut workspace) = (Solver::new(), Workspace::new());
/// assert_eq!(workspace.solve(&solver, grids[0])?.cost(), Some(Cost::Decimal(7.0)));
/// let solutions = workspace.solve_many(&solver, &grids)?;
/// assert_eq!(solutions[1].clone()?.cost(), Some(Cost::Decimal(1.5)));
/// # Ok::<(), pathsum::Error>(())
/// ```
///
/// Its threads do not survive `fork`. A child process needs a new one, and must not drop the old.
#[derive(Default)]
pub struct Workspace {
    /// With the number of threads that it was asked for.
    pool: Option<(usize, Pool)>,
    scratch: Scratch,
    stack: Stack,
}

#[derive(Default)]
pub(super) struct Scratch {
    session: Session,
    /// For cells that the engines cannot read where they lie.
    staging: RowBuffer,
}

impl Workspace {
    /// One that starts its threads when a grid first needs them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Solves one grid, on all the solver's threads if it is large.
    ///
    /// # Errors
    /// As for [`Solver::solve`], and if a cell is NaN, negative infinity or beyond an `i64`.
    pub fn solve<'a>(
        &mut self,
        solver: &Solver,
        grid: impl Into<GridView<'a>>,
    ) -> Result<Solution> {
        solver.problem.validate()?;
        self.scratch.solve(solver, grid.into(), pool_for(&mut self.pool, solver))
    }

    /// Solves many grids side by side, and returns a result for each, in order.
    ///
    /// # Errors
    /// If the settings contradict each other, or the work is cancelled.
    pub fn solve_many(
        &mut self,
        solver: &Solver,
        grids: &[GridView<'_>],
    ) -> Result<Vec<Result<Solution>>> {
        solver.problem.validate()?;
        let pool = pool_for(&mut self.pool, solver);
        let cells: usize = grids.iter().map(|grid| grid.rows() * grid.cols()).sum();
        let is_shared = cells > solver.sizes.strip_cells && grids.len() >= pool.threads();
        let results = match is_shared.then(|| pool.rayon()).flatten() {
            None => self.scratch.solve_each(solver, grids, &mut self.stack, pool),
            Some(rayon) => {
                let solve = |(scratch, stack): &mut (Scratch, Stack), grids: &[GridView<'_>]| {
                    scratch.solve_each(solver, grids, stack, Pool::serial())
                };
                let per_job = (grids.len() * solver.sizes.job_cells / cells)
                    .clamp(1, grids.len().div_ceil(JOBS_PER_THREAD * pool.threads()));
                let jobs = grids.par_chunks(per_job).map_init(Default::default, solve);
                rayon.install(|| jobs.flatten_iter().collect())
            }
        };
        solver.check_cancel().map(|()| results)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace").finish_non_exhaustive()
    }
}

fn pool_for<'a>(pool: &'a mut Option<(usize, Pool)>, solver: &Solver) -> &'a Pool {
    pool.take_if(|(threads, _)| *threads != solver.threads);
    &pool.get_or_insert_with(|| (solver.threads, Pool::new(solver.threads))).1
}

impl Scratch {
    fn solve_each(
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
        let (rows, cols) = (grid.rows(), grid.cols());
        solver.problem.check_fit(rows, cols)?;
        let Self { session, staging } = self;
        // Staged rows should stay in the cache until they are swept.
        let job_cells = solver.sizes.job_cells / if grid.may_borrow() { 1 } else { 8 };
        let threads = if rows * cols <= job_cells { 1 } else { pool.team() };
        session.start(Some(rows), threads);
        if rows * cols <= job_cells {
            return session.finish(solver, grid.strip(0..rows, staging)?, pool);
        }
        if !solver.problem.moves.is_sweep()
            && let Some(whole) = grid.borrow(0..rows)
        {
            return session.finish(solver, whole, pool);
        }
        let fits_strip = grid.may_borrow() || cols * STRIP_ROWS <= solver.sizes.job_cells;
        let job_rows =
            job_cells.div_ceil(cols).next_multiple_of(if fits_strip { STRIP_ROWS } else { 1 });
        let mut jobs = (0..rows).step_by(job_rows).map(|first| first..rows.min(first + job_rows));
        let spares = Spares::default();
        let sweep = |rows: Range<usize>, ticket: Ticket<'_, &mut Session>| {
            let mut staging: RowBuffer = spares.take();
            let strip = grid.strip(rows, &mut staging);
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
        pool.pipeline(threads, session, || {}, || jobs.next(), sweep);
        session.finish(solver, Strip::empty(cols), pool)
    }
}
