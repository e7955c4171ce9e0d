//! Solves grids that are in memory, with threads and buffers that last from call to call.

use std::fmt;
use std::ops::{ControlFlow, Range};

use super::cells::Cells;
use super::scratch::{Scratch, StripPlan};

use super::{Endpoint, Solution, Solver, answer_queries};
use crate::error::{Error, Result, counted};
use crate::grid::{Element, GridView};
use crate::pool::{BufferPool, Pool};

/// With a few each, threads finish at about the same time.
const JOBS_PER_THREAD: usize = 4;

/// Gets the results of the next few grids. After a break it gets no more.
type Take<'a> = &'a mut (dyn FnMut(Vec<Result<Solution>>) -> ControlFlow<()> + Send);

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

impl Workspace {
    /// One that starts its threads when a grid first needs them.
    pub fn new() -> Self {
        Self::default()
    }

    /// Solves one grid, on all the solver's threads if it is large.
    ///
    /// # Errors
    /// As for [`Solver::solve`], and if a cell is NaN or beyond an `i64`. Negative infinity is an
    /// error too, except that it blocks a cell for a solver that maximises.
    pub fn solve<'a>(
        &mut self,
        solver: &Solver,
        grid: impl Into<GridView<'a>>,
    ) -> Result<Solution> {
        solver.problem.validate()?;
        self.scratch.solve(solver, &grid.into(), pool_for(&mut self.pool, solver))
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
        let cells = grids.iter().map(|grid| grid.rows() * grid.cols()).sum();
        let mut results = Vec::with_capacity(grids.len());
        self.solve_in_jobs(
            solver,
            (grids.len(), cells),
            |scratch, job, pool| scratch.solve_each(solver, &grids[job], pool),
            &mut appending_to(&mut results),
        )?;
        Ok(results)
    }

    /// `solve` takes a range of the grids.
    fn solve_in_jobs(
        &mut self,
        solver: &Solver,
        (count, cells): (usize, usize),
        solve: impl Fn(&mut Scratch, Range<usize>, &Pool) -> Vec<Result<Solution>> + Sync,
        take: Take<'_>,
    ) -> Result<()> {
        solver.problem.validate()?;
        let pool = pool_for(&mut self.pool, solver);
        if cells <= solver.sizes.strip_cells || count < pool.threads() {
            let results = solve(&mut self.scratch, 0..count, pool);
            return solver.check_cancel().map(|()| _ = take(results));
        }
        let per_job = (count * solver.sizes.job_cells / 16 / cells)
            .clamp(1, count.div_ceil(JOBS_PER_THREAD * pool.threads()));
        let (scratches, mut flow) = (BufferPool::<Scratch>::default(), ControlFlow::Continue(()));
        pool.ordered_map(
            pool.threads(),
            (0..count).step_by(per_job).take_while(|_| solver.check_cancel().is_ok()),
            |first| {
                scratches.with(|it| solve(it, first..count.min(first + per_job), Pool::serial()))
            },
            |solved| {
                if flow.is_continue() && solver.check_cancel().is_ok() {
                    flow = take(solved);
                }
                ((), flow)
            },
            |()| {},
        );
        solver.check_cancel()
    }

    /// As [`solve_many`](Self::solve_many), for grids of one shape that lie one after another, each
    /// row after row. Small ones are faster this way.
    ///
    /// # Errors
    /// Also if the grids have no cells, or `cells` is not a whole number of them.
    pub fn solve_stack<T: Element>(
        &mut self,
        solver: &Solver,
        cells: &[T],
        shape: (usize, usize),
    ) -> Result<Vec<Result<Solution>>> {
        let mut results = Vec::new();
        self.stream_stack(solver, cells, shape, &mut appending_to(&mut results))?;
        Ok(results)
    }

    /// The same, with the results handed over in order as they come.
    #[doc(hidden)]
    pub fn stream_stack<T: Element>(
        &mut self,
        solver: &Solver,
        cells: &[T],
        (rows, cols): (usize, usize),
        take: Take<'_>,
    ) -> Result<()> {
        let length = rows.saturating_mul(cols);
        if length == 0 || !cells.len().is_multiple_of(length) {
            let given = counted(cells.len(), "cell");
            return Err(Error::input(format!(
                "{given} cannot make a stack of {rows}x{cols} grids"
            )));
        }
        let solve = |scratch: &mut Scratch, job: Range<usize>, pool: &Pool| {
            scratch.solve_stack(
                solver,
                &cells[job.start * length..job.end * length],
                (rows, cols),
                pool,
            )
        };
        self.solve_in_jobs(solver, (cells.len() / length, cells.len()), solve, take)
    }

    /// Finds a path for each pair of a start and an end, side by side, and returns a result for
    /// each, in order. The grid is prepared once, and a short path takes little time on any grid.
    ///
    /// ```
    /// use pathsum::{Cost, Endpoint::Cell, Grid, Moves, Solver, Workspace};
    ///
    /// let (grid, solver) = (Grid::from_rows([[1, 2], [3, 4]])?, Solver::new().moves(Moves::FourWay));
    /// let ends = [(Cell(1, 1), Cell(0, 0)), (Cell(0, 0), Cell(5, 5))];
    /// let solutions = Workspace::new().solve_queries(&solver, &grid, &ends)?;
    /// assert_eq!(solutions[0].clone()?.cost(), Some(Cost::Int(7)));
    /// assert!(solutions[1].is_err());
    /// # Ok::<(), pathsum::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the settings contradict each other, a cell is bad, or the work is cancelled.
    pub fn solve_queries<'a>(
        &mut self,
        solver: &Solver,
        grid: impl Into<GridView<'a>>,
        ends: &[(Endpoint, Endpoint)],
    ) -> Result<Vec<Result<Solution>>> {
        solver.problem.validate()?;
        let (grid, mut results): (GridView<'_>, _) = (grid.into(), Vec::with_capacity(ends.len()));
        let copy;
        let whole = match grid.borrow(0..grid.rows()) {
            Some(whole) => whole,
            None => {
                copy = StripPlan::of(solver, &grid).copy()?;
                copy.strip()
            }
        };
        answer_queries(solver, whole, ends, pool_for(&mut self.pool, solver), &mut |result| {
            results.push(result);
            ControlFlow::Continue(())
        })?;
        Ok(results)
    }
}

impl fmt::Debug for Workspace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Workspace").finish_non_exhaustive()
    }
}

fn appending_to<T>(all: &mut Vec<T>) -> impl FnMut(Vec<T>) -> ControlFlow<()> {
    |mut more| {
        all.append(&mut more);
        ControlFlow::Continue(())
    }
}

fn pool_for<'a>(pool: &'a mut Option<(usize, Pool)>, solver: &Solver) -> &'a Pool {
    pool.take_if(|(threads, _)| *threads != solver.threads);
    &pool.get_or_insert_with(|| (solver.threads, Pool::new(solver.threads))).1
}
