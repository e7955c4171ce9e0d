//! The engine for paths that can double back: Dijkstra's search over a table of neighbours.
//!
//! When a step costs the cell it enters, every way into a cell adds the same amount, so the first
//! neighbour to reach it is the best. Each cell is then queued once and needs no stored distance:
//! the search takes one byte a cell, and one more for a path. Geometric weights add a distance
//! for each cell. A large grid of integers is searched from both ends: see [`meet`].
//! Decimal sums go without a heap where their costs allow it: see [`contours`].

mod contours;
mod dijkstra;
mod ends;
mod map;
mod meet;
mod queue;
mod spacing;
mod visits;

use std::collections::HashMap;

use dijkstra::{Dijkstra, SearchBuffers};
use ends::Unreached;
use map::{Map, Node};
pub(super) use meet::Divide;
use queue::{Buckets, FloatBits, Heap, Queue, Sum};
use spacing::Spacing;
use visits::Visits;

use super::solution::{Extras, Unreachable, cumulative_cost};
use super::{Algorithm, Endpoint, Problem, Route, Solution, Solver, Weights};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::{Cell, CellSlice, Strip, Value, with_cells};
use crate::pool::{BufferPool, Pool};

/// Beyond this cell cost, passing empty buckets takes longer than a heap would.
const MAX_BUCKETS: usize = 4096;
const PURPOSE: &str = "searching this grid";

/// A whole grid that has cells, made ready for one search or for many that differ in their ends.
pub(super) struct Searches<'a> {
    grid: Strip<'a>,
    /// Every cell as a decimal, if only some are.
    mixed: Vec<f64>,
    /// For sums that are decimals, where contours suit them.
    spacing: Option<Spacing>,
    /// What earlier searches have left clean, if there are many.
    reusable: Option<ReusableMemory>,
}

#[derive(Default)]
struct ReusableMemory {
    buffers: BufferPool<Option<SearchBuffers>>,
    sums: BufferPool<Option<Vec<f64>>>,
}

impl<'a> Searches<'a> {
    pub fn new(solver: &Solver, grid: Strip<'a>, are_many: bool) -> Result<Self> {
        if grid.extent.low < 0.0 {
            let index = first_negative(grid);
            return Err(Error::negative_cell(index / grid.cols, index % grid.cols));
        }
        let mut mixed = Vec::new();
        if grid.integers.len() > 0 && !grid.decimals.is_empty() {
            solver.memory.check(grid.bytes() + size_of::<f64>() * grid.len(), PURPOSE)?;
            mixed.reserve_exact(grid.len());
            with_cells!(grid.integers, cells => mixed.extend(cells.iter().map(|c| c.widened::<f64>())));
            mixed.extend(grid.decimals);
        }
        let mut searches =
            Self { grid, mixed, spacing: None, reusable: are_many.then(ReusableMemory::default) };
        let sums_decimals =
            !grid.decimals.is_empty() || solver.problem.weights == Weights::Geometric;
        if sums_decimals && solver.algorithm != Algorithm::Scalar {
            searches.spacing = with_cells!(searches.cells(), cells => {
                Spacing::of(&solver.problem, cells, grid.extent.high)
            });
        }
        Ok(searches)
    }

    fn cells(&self) -> CellSlice<'_> {
        match (&self.mixed[..], self.grid.decimals) {
            ([], []) => self.grid.integers,
            ([], decimals) | (decimals, _) => CellSlice::F64(decimals),
        }
    }

    pub fn solve(&self, solver: &Solver, pool: &Pool) -> Result<Solution> {
        self.solve_to_each(solver, &[solver.problem.end()], pool)?.remove(0)
    }

    /// One search from the solver's start serves all the `ends`. If there are several, each is a cell, and
    /// no cumulative costs are wanted.
    pub fn solve_to_each(
        &self,
        solver: &Solver,
        ends: &[Endpoint],
        pool: &Pool,
    ) -> Result<Vec<Result<Solution>>> {
        let (problem, Strip { rows, cols, .. }) = (&solver.problem, self.grid);
        debug_assert!(ends.len() == 1 || self.reusable.is_some() && !problem.wants_costs);
        let is_wall = |(row, col)| self.grid.get(row, col) == Some(Cell::Blocked);
        let is_blocked = |at: Endpoint| at.only_cell(rows, cols).is_some_and(is_wall);
        // The search would cover the whole grid before it gave up on any other.
        let is_open = |end: &Endpoint| problem.wants_costs || !end.cells(rows, cols).all(is_wall);
        let open_ends: Vec<_> = ends.iter().copied().filter(is_open).collect();
        let search = Search::new(solver, self, &open_ends, pool)?;
        let mut found = if open_ends.is_empty() { Vec::new() } else { search.run()? }.into_iter();
        let solution = |end: &Endpoint| {
            let Found { cost, route, costs } =
                is_open(end).then(|| found.next()).flatten().unwrap_or_default();
            let why = || Unreachable::because(is_blocked(problem.start()), is_blocked(*end));
            Solution::new((rows, cols), cost.ok_or_else(why), Extras { route, costs })
        };
        Ok(ends.iter().map(solution).collect())
    }
}

fn first_negative(grid: Strip<'_>) -> usize {
    let negative = |cells| with_cells!(cells, cells => cells.iter().position(|c| c.to_f64() < 0.0));
    let in_decimals = || Some(grid.integers.len() + negative(CellSlice::F64(grid.decimals))?);
    negative(grid.integers).or_else(in_decimals).unwrap_or(0)
}

struct Search<'a> {
    problem: &'a Problem,
    grid: Strip<'a>,
    shared: &'a Searches<'a>,
    /// These stand for the problem's own end.
    ends: &'a [Endpoint],
    pool: &'a Pool,
    /// Where the two searches meet, if there are two.
    divide: Option<Divide>,
    solver: &'a Solver,
    /// What is needed besides the queues.
    bytes: usize,
}

#[derive(Default)]
struct Found {
    cost: Option<Cost>,
    route: Option<Route>,
    costs: Option<Vec<f64>>,
}

impl<'a> Search<'a> {
    fn new(
        solver: &'a Solver,
        shared: &'a Searches<'a>,
        ends: &'a [Endpoint],
        pool: &'a Pool,
    ) -> Result<Self> {
        let (problem, grid) = (&solver.problem, shared.grid);
        let geometric = problem.weights == Weights::Geometric;
        // Many searches already keep the threads busy.
        let can_meet = grid.decimals.is_empty() && !geometric && shared.reusable.is_none();
        let divide = if can_meet { Divide::of(solver, grid.rows, grid.cols) } else { None };

        let directions = 1 + usize::from(divide.is_some());
        let per_node =
            1 + usize::from(problem.wants_route || geometric) + 8 * usize::from(geometric);
        let mixed = grid.integers.len() > 0 && !grid.decimals.is_empty();
        let per_cell = 8 * (usize::from(mixed) + usize::from(problem.wants_costs));
        let nodes = directions * Map::size(grid.rows, grid.cols)?;
        // Every cell of an edge is queued or reported at once, in vectors that may be half empty.
        let edge_cells = [problem.start(), problem.end()]
            .map(|edge| edge.rows(grid.rows).len() * edge.cols(grid.cols).len());
        let edges = 2 * size_of::<(i128, Node)>() * (edge_cells[0] + edge_cells[1]);
        // A path may wind through half of the cells.
        let route = usize::from(problem.wants_route) * grid.len() / 2;
        let bytes = grid.bytes() + per_node * nodes + per_cell * grid.len() + edges + route;
        let search = Self { problem, grid, shared, ends, pool, divide, solver, bytes };
        search.check_limits(0).map(|()| search)
    }

    fn check_limits(&self, queued: usize) -> Result<()> {
        self.solver.check_cancel()?;
        self.solver.memory.check(self.bytes + queued, PURPOSE)
    }

    /// Picks the queue that suits the cells.
    fn run(&self) -> Result<Vec<Found>> {
        let grid = self.grid;
        let dearest = grid.extent.high;
        let (suits_buckets, sums_fit) = (
            dearest < MAX_BUCKETS.min(grid.len()) as f64,
            dearest * (grid.len() as f64) < i64::MAX as f64,
        );
        let buckets = || Buckets::new(dearest as usize);
        // Each pair of cell and queue is compiled on its own, so only those that occur are listed.
        match self.shared.cells() {
            cells if self.problem.weights == Weights::Geometric => {
                with_cells!(cells, cells => self.sum_decimals(cells))
            }
            CellSlice::U8(cells) if suits_buckets => self.sum_integers(cells, buckets()),
            CellSlice::I32(cells) if suits_buckets => self.sum_integers(cells, buckets()),
            CellSlice::I64(cells) if suits_buckets => self.sum_integers(cells, buckets()),
            CellSlice::U8(cells) => self.sum_integers(cells, Heap::<u64>::default()),
            CellSlice::I32(cells) => self.sum_integers(cells, Heap::<u64>::default()),
            CellSlice::I64(cells) if sums_fit => self.sum_integers(cells, Heap::<u64>::default()),
            CellSlice::I64(cells) => self.sum_integers(cells, Heap::<i128>::default()),
            CellSlice::I128(cells) => self.sum_integers(cells, Heap::<i128>::default()),
            CellSlice::F64(cells) => self.sum_decimals(cells),
        }
    }

    fn sum_decimals<C: Value>(&self, cells: &[C]) -> Result<Vec<Found>> {
        if let Some(spacing) = self.shared.spacing
            && let Some(found) = self.by_contours(cells, spacing)?
        {
            return Ok(found);
        }
        self.spread_from_start(cells, Heap::<FloatBits>::default())
    }

    fn sum_integers<C: Value>(
        &self,
        cells: &[C],
        queue: impl Queue<Sum: Into<i128>>,
    ) -> Result<Vec<Found>> {
        let Some(divide) = self.divide else { return self.spread_from_start(cells, queue) };
        let mut found = self.meet(cells, &queue, divide)?;
        // A search of their own, so that asking for costs does not change the path.
        if self.problem.wants_costs {
            found.costs = self.spread_from_start(cells, queue)?.remove(0).costs;
        }
        Ok(vec![found])
    }

    fn buffers<C: Value>(&self, cells: &[C]) -> Result<SearchBuffers> {
        if let Some(buffers) = self.shared.reusable.as_ref().and_then(|it| it.buffers.take()) {
            return Ok(buffers);
        }
        let map = Map::new(cells, self.grid.cols, !self.grid.decimals.is_empty())?;
        let geometric = self.problem.weights == Weights::Geometric;
        let ways = vec![0; if self.problem.wants_route || geometric { map.len() } else { 0 }];
        Ok(SearchBuffers { ways, sums: vec![0.0; if geometric { map.len() } else { 0 }], map })
    }

    fn visits(&self) -> Visits {
        Visits::new(self.grid.len(), self.shared.reusable.is_some())
    }

    fn spread_from_start<C: Value, Q: Queue>(&self, cells: &[C], queue: Q) -> Result<Vec<Found>> {
        let (problem, grid) = (self.problem, self.grid);
        let ends = || self.ends.iter().flat_map(|end| end.cells(grid.rows, grid.cols));
        let mut search = Dijkstra::new(
            problem,
            problem.moves.steps(),
            (cells, grid),
            self.buffers(cells)?,
            queue,
            ends(),
        );
        let mut costs = problem.wants_costs.then(|| vec![f64::INFINITY; cells.len()]);
        let (mut unreached, mut visits) =
            (Unreached::new(self.ends, grid.rows, grid.cols), self.visits());
        // The best arrival at each end, by its cell if there are several. None is dearer than `worst`.
        let (mut best, mut worst) = (HashMap::new(), Q::Sum::default());
        let key = |node: Node| (self.ends.len() > 1).then_some(node);
        while let Some(sum) = search.spread() {
            visits.note(&search.batch);
            for (sum, node) in search.front.arrivals.drain(..) {
                unreached.note(search.map.position(node));
                let known = best.entry(key(node)).or_insert_with(|| {
                    worst = worst.max(sum);
                    (sum, node)
                });
                *known = if sum < known.0 { (sum, node) } else { *known };
            }
            if let Some(costs) = &mut costs {
                let cost = cumulative_cost(sum.cost())?;
                search.batch.iter().for_each(|&node| costs[search.map.cell(node)] = cost);
            } else if unreached.is_empty() && worst <= sum {
                break;
            }
            self.check_limits(search.front.queue.bytes())?;
        }
        let found_at = |end: &Endpoint| {
            let first = end.cells(grid.rows, grid.cols).next();
            let best = first.and_then(|cell| best.get(&key(search.map.node(cell))));
            let route = best.filter(|_| problem.wants_route).map(|&(_, end)| search.route_to(end));
            Found { cost: best.map(|(sum, _)| sum.cost()), route, costs: costs.take() }
        };
        let found = self.ends.iter().map(found_at).collect();
        if let Some((reusable, nodes)) =
            self.shared.reusable.as_ref().zip(visits.with_queued(&mut search.front.queue))
        {
            let watched = ends().map(|end| Map::node_in(grid.cols, end));
            reusable
                .buffers
                .give(Some(search.into_clean_buffers(nodes.into_iter().chain(watched))));
        }
        Ok(found)
    }
}
