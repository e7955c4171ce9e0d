//! Many pairs of ends on one grid, which is prepared once.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::search::Searches;
use super::sweep::Sweep;
use super::{Endpoint, Problem, Solution, Solver};
use crate::error::Result;
use crate::grid::Strip;
use crate::pool::{Pool, Spares};

/// Queries go in rounds, so that answers come steadily and few are held. A round doubles while it
/// takes less than this time and this memory.
const ROUND_TIME: Duration = Duration::from_millis(100);
const ROUND_BYTES: usize = 4 << 20;
const FEWEST_PER_THREAD: usize = 4;

/// Gives `each` the result for every pair of ends, in order and on this thread, until it breaks.
pub(super) fn answer(
    solver: &Solver,
    grid: Strip<'_>,
    mut ends: &[(Endpoint, Endpoint)],
    pool: &Pool,
    each: &mut dyn FnMut(Result<Solution>) -> ControlFlow<()>,
) -> Result<()> {
    let is_search = !solver.problem.moves.is_sweep() && grid.len() > 0;
    let searches = is_search.then(|| Searches::new(solver, grid, true)).transpose()?;
    let sweeps = Spares::<Sweep>::default();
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
    let threads = affordable.clamp(1, pool.threads() as u64) as usize;
    let is_short_of_memory = threads < pool.threads();
    let is_worth_sharing = ends.len().saturating_mul(grid.len()) > solver.sizes.strip_cells;
    let mut round = if is_short_of_memory { threads } else { FEWEST_PER_THREAD * threads };
    while !ends.is_empty() {
        let (these, started) =
            (ends.split_off(..round.min(ends.len())).unwrap_or_default(), Instant::now());
        let results: Vec<_> = match is_worth_sharing.then(|| pool.rayon()).flatten() {
            Some(rayon) => rayon.install(|| these.par_iter().with_max_len(1).map(solve).collect()),
            None => these.iter().map(solve).collect(),
        };
        solver.check_cancel()?;
        let held = results.iter().flatten().map(Solution::heap_bytes).sum::<usize>();
        let is_light =
            started.elapsed() < ROUND_TIME && held + size_of_val(&results[..]) < ROUND_BYTES;
        if is_light && !is_short_of_memory {
            round *= 2;
        }
        if results.into_iter().try_for_each(&mut *each).is_break() {
            break;
        }
    }
    Ok(())
}
