//! Solves grids that are in memory, with threads and buffers that last from call to call.

use std::fmt;
use std::ops::ControlFlow;

use rayon::prelude::*;

use super::scratch::{Cutting, Scratch};
use super::solution::Extras;
use super::sweep::abreast::GRIDS;
use super::{Endpoint, Solution, Solver, Stack, queries};
use crate::error::{Error, Result, counted};
use crate::grid::{Element, GridView, abreast_cells};
use crate::pool::Pool;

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

    /// As [`solve_many`](Self::solve_many), for grids of one shape that lie one after another, each
    /// row after row. Small ones are faster this way.
    ///
    /// # Errors
    /// Also if the grids have no cells, or `cells` is not a whole number of them.
    pub fn solve_stack<T: Element>(
        &mut self,
        solver: &Solver,
        cells: &[T],
        shape @ (rows, cols): (usize, usize),
    ) -> Result<Vec<Result<Solution>>> {
        let length = rows.saturating_mul(cols);
        if length == 0 || !cells.len().is_multiple_of(length) {
            let given = counted(cells.len(), "cell");
            return Err(Error::input(format!(
                "{given} cannot make a stack of {rows}x{cols} grids"
            )));
        }
        let view = |index: usize| GridView::new(&cells[index * length..][..length], rows, cols);
        let count = cells.len() / length;
        if !Stack::serves(solver) || !Stack::takes_shape(shape) || abreast_cells(cells).is_none() {
            return self.solve_many(solver, &(0..count).map(view).collect::<Result<Vec<_>>>()?);
        }
        let solve = |scratch: &mut Scratch, (group, results): (usize, &mut [Result<Solution>])| {
            let rest = abreast_cells(&cells[group * GRIDS * length..])
                .filter(|_| solver.check_cancel().is_ok());
            let costs =
                rest.and_then(|rest| Stack::costs_in_place(rest, shape)).unwrap_or_default();
            for ((result, cost), index) in results.iter_mut().zip(costs).zip(group * GRIDS..) {
                *result = match cost {
                    Some(cost) => Solution::new(shape, Ok(cost), Extras::default()),
                    None => {
                        view(index).and_then(|grid| scratch.solve(solver, grid, Pool::serial()))
                    }
                };
            }
        };
        let mut results: Vec<_> = (0..count).map(|_| Ok(Solution::placeholder(shape))).collect();
        let pool = pool_for(&mut self.pool, solver);
        match (cells.len() > solver.sizes.strip_cells).then(|| pool.rayon()).flatten() {
            Some(rayon) => {
                let groups = results.par_chunks_mut(GRIDS).enumerate();
                rayon.install(|| groups.for_each_init(Scratch::default, solve));
            }
            None => {
                results.chunks_mut(GRIDS).enumerate().for_each(|it| solve(&mut self.scratch, it))
            }
        }
        solver.check_cancel().map(|()| results)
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
        let mut results = Vec::with_capacity(ends.len());
        self.for_each_query(solver, grid.into(), ends, &mut |result| {
            results.push(result);
            ControlFlow::Continue(())
        })?;
        Ok(results)
    }

    /// The same, with each result as it comes.
    pub(crate) fn for_each_query(
        &mut self,
        solver: &Solver,
        grid: GridView<'_>,
        ends: &[(Endpoint, Endpoint)],
        each: &mut dyn FnMut(Result<Solution>) -> ControlFlow<()>,
    ) -> Result<()> {
        solver.problem.validate()?;
        let copy;
        let whole = match grid.borrow(0..grid.rows()) {
            Some(whole) => whole,
            None => {
                copy = Cutting::of(solver, grid).copy()?;
                copy.strip()
            }
        };
        queries::answer(solver, whole, ends, pool_for(&mut self.pool, solver), each)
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
