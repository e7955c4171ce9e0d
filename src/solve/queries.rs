//! Many pairs of ends on one grid, which is prepared once.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use smallvec::SmallVec;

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
    let solver_for = |index: usize| {
        let problem =
            Problem { from: Some(ends[index].0), to: Some(ends[index].1), ..solver.problem };
        problem.validate()?;
        problem.check_fit(grid.rows, grid.cols)?;
        solver.check_cancel().map(|()| Solver { problem, ..solver.clone() })
    };
    let solve = |group: &[usize]| {
        let solved = solver_for(group[0]).and_then(|solver| match &searches {
            Some(searches) => {
                let ends: Vec<_> = group.iter().map(|&index| ends[index].1).collect();
                searches.solve_to_each(&solver, &ends, Pool::serial())
            }
            None => Ok(vec![sweeps.with(|sweep| sweep.between_ends(&solver, grid))]),
        });
        solved.unwrap_or_else(|error| vec![Err(error); group.len()])
    };

    // A search takes up to 18 bytes a cell, and a path across a sweep a quarter of one.
    let thread_bytes = if is_search { 18 * grid.len() } else { grid.len() / 4 };
    let affordable =
        solver.memory.0.saturating_sub(grid.bytes() as u64) / (thread_bytes as u64 + 1);
    let is_worth_sharing = ends.len().saturating_mul(grid.len()) > solver.sizes.strip_cells;
    let threads =
        if is_worth_sharing { affordable.clamp(1, pool.threads() as u64) as usize } else { 1 };
    let groups = group_by_start(solver, grid, ends);
    let (mut flow, mut early, mut next) = (ControlFlow::Continue(()), BTreeMap::new(), 0);
    pool.ordered_map(
        threads,
        groups.chunks((groups.len() / JOBS_PER_THREAD / threads).clamp(1, MOST_PER_JOB)),
        |job| Vec::from_iter(job.iter().flat_map(|group| group.iter().copied().zip(solve(group)))),
        |results| {
            early.extend(results);
            while flow.is_continue()
                && let Some(result) = early.remove(&next)
            {
                flow = if solver.check_cancel().is_ok() {
                    each(result)
                } else {
                    ControlFlow::Break(())
                };
                next += 1;
            }
            ((), flow)
        },
        |()| {},
    );
    solver.check_cancel()
}

/// The indices of the queries that one search or sweep answers, in the order of each group's first.
fn group_by_start(
    solver: &Solver,
    grid: Strip<'_>,
    ends: &[(Endpoint, Endpoint)],
) -> Vec<SmallVec<[usize; 1]>> {
    let problem = &solver.problem;
    // Results wait for their turn, and a path may wind through half of the cells.
    let most_waiting = match (problem.moves.is_sweep() || problem.wants_costs, problem.wants_route)
    {
        (true, _) => 1,
        (false, true) => (solver.memory.0 / 4 / (grid.len() as u64 + 1)).max(1) as usize,
        (false, false) => usize::MAX,
    };
    let (mut groups, mut group_of) = (Vec::<SmallVec<_>>::new(), HashMap::new());
    for (index, &(from, to)) in ends.iter().enumerate() {
        if index.is_multiple_of(most_waiting) {
            group_of.clear();
        }
        let group = match [from, to].map(|at| at.only_cell(grid.rows, grid.cols)) {
            [Some(start), Some(_)] => *group_of.entry(start).or_insert(groups.len()),
            _ => groups.len(),
        };
        groups.resize_with(groups.len().max(group + 1), SmallVec::new);
        groups[group].push(index);
    }
    groups
}

#[cfg(test)]
#[test]
fn queries_that_share_a_start_share_a_search() {
    let (grid, at) = (crate::Grid::new(3, 3, [1; 9]).unwrap(), Endpoint::Cell);
    let ends =
        [(at(0, 0), at(1, 1)), (at(1, 0), at(1, 1)), (at(-3, 0), at(2, 2)), (at(0, 0), at(9, 9))];
    let groups = |moves| {
        Vec::from_iter(
            group_by_start(&Solver::new().moves(moves), grid.strip(), &ends)
                .iter()
                .map(|it| it.to_vec()),
        )
    };
    assert_eq!(groups(crate::Moves::FourWay), [vec![0, 2], vec![1], vec![3]]);
    assert_eq!(groups(crate::Moves::RightDown).len(), 4);
}
