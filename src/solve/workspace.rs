//! Solves grids that are in memory, with threads and buffers that last from call to call.

use std::fmt;
use std::ops::{ControlFlow, Range};

use rayon::prelude::*;

use super::session::Session;
use super::{Solution, Solver};
use crate::error::Result;
use crate::grid::{GridView, RowBuffer, STRIP_ROWS, Strip};
use crate::pool::{Pool, Spares, Ticket};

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
}

#[derive(Default)]
struct Scratch {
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
            None => grids.iter().map(|&grid| self.scratch.solve(solver, grid, pool)).collect(),
            Some(rayon) => {
                let solve = |scratch: &mut Scratch, grid: &GridView<'_>| {
                    scratch.solve(solver, *grid, Pool::serial())
                };
                rayon.install(|| grids.par_iter().map_init(Scratch::default, solve).collect())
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
    fn solve(&mut self, solver: &Solver, grid: GridView<'_>, pool: &Pool) -> Result<Solution> {
        solver.check_cancel()?;
        let (rows, cols) = (grid.rows(), grid.cols());
        solver.problem.check_fit(rows, cols)?;
        let Self { session, staging } = self;
        session.start(Some(rows));
        // Staged rows should stay in the cache until they are swept.
        let job_cells = solver.sizes.job_cells / if grid.may_borrow() { 1 } else { 8 };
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
        let (threads, spares) = (pool.team(), Spares::default());
        let sweep = |rows: Range<usize>, ticket: Ticket<'_, &mut Session>| {
            let mut staging: RowBuffer = spares.take();
            let strip = grid.strip(rows, &mut staging);
            let mut session = ticket.wait();
            let pass = strip.map_err(|error| session.fail(error)).ok();
            let pass = pass.and_then(|strip| Some((session.admit(solver, strip, threads)?, strip)));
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
