//! Many pairs of ends on one grid, which is prepared once.

use std::ops::ControlFlow;

use super::search::Searches;
use super::sweep::Sweep;
use super::{Endpoint, Problem, Solution, Solver};
use crate::error::Result;
use crate::grid::Strip;
use crate::pool::{BufferPool, Pool};

/// A few to a job spare short queries most of the cost of keeping them in order.
const MOST_PER_JOB: usize = 8;
const JOBS_PER_THREAD: usize = 8;

/// Gives `each` the result for every pair of ends, in order, until it breaks.
pub(crate) fn answer_queries(
    solver: &Solver,
    grid: Strip<'_>,
    ends: &[(Endpoint, Endpoint)],
    pool: &Pool,
    each: &mut (dyn FnMut(Result<Solution>) -> ControlFlow<()> + Send),
) -> Result<()> {
    let is_search = !solver.problem.moves.is_sweep() && grid.len() > 0;
    let searches = is_search.then(|| Searches::new(solver, grid, true)).transpose()?;
    let sweeps = BufferPool::<Sweep>::default();
    let solve = |&(from, to): &(Endpoint, Endpoint)| {
        let problem = Problem { from: Some(from), to: Some(to), ..solver.problem };
        problem.validate()?;
        problem.check_fit(grid.rows, grid.cols)?;
        solver.check_cancel()?;
        let solver = Solver { problem, ..solver.clone() };
        if let Some(searches) = &searches {
            return searches.solve(&solver, Pool::serial());
        }
        let mut sweep = sweeps.take();
        let solution = sweep.between_ends(&solver, grid);
        sweeps.give(sweep);
        solution
    };

    // A search takes up to 18 bytes a cell, and a path across a sweep a quarter of one.
    let thread_bytes = if is_search { 18 * grid.len() } else { grid.len() / 4 };
    let affordable =
        solver.memory.0.saturating_sub(grid.bytes() as u64) / (thread_bytes as u64 + 1);
    let is_worth_sharing = ends.len().saturating_mul(grid.len()) > solver.sizes.strip_cells;
    let threads =
        if is_worth_sharing { affordable.clamp(1, pool.threads() as u64) as usize } else { 1 };
    let mut flow = ControlFlow::Continue(());
    pool.ordered_map(
        threads,
        ends.chunks((ends.len() / JOBS_PER_THREAD / threads).clamp(1, MOST_PER_JOB)),
        |job| job.iter().map(solve).collect::<Vec<_>>(),
        |results| {
            flow = match solver.check_cancel() {
                Ok(()) if flow.is_continue() => results.into_iter().try_for_each(&mut *each),
                _ => ControlFlow::Break(()),
            };
            ((), flow)
        },
        |()| {},
    );
    solver.check_cancel()
}
