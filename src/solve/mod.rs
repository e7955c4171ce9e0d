//! Cells to an answer. Nothing here does I/O.
//!
//! There are two engines. [`sweep`] serves the move sets that never go up, and takes rows as they
//! arrive. [`search`] serves the rest, and needs the whole grid. A [`Session`] feeds either with
//! strips of rows, which come from a reader or from a [`Cells`](cells::Cells). [`warp`] sweeps the distances between two time series.

mod cell_size;
mod cells;
mod endpoint;
mod price;
mod problem;
mod queries;
mod route;
mod scratch;
mod search;
mod session;
mod solution;

mod sweep;
#[cfg(test)]
mod tests;
mod warp;
mod workspace;

pub use cell_size::CellSize;
pub use endpoint::Endpoint;
pub(crate) use problem::Problem;
pub use problem::{Moves, Weights};
pub(crate) use queries::answer_queries;
pub use route::Route;
pub(crate) use route::{Position, Step, geometric_cost, route_as_text};
pub(crate) use scratch::Scratch;
pub(crate) use session::Session;
pub use solution::{Solution, Unreachable};
pub(crate) use sweep::Pass;
pub use warp::{Alignment, Band, Dtw, Metric, Neighbor, Series};
pub(crate) use warp::{Match, Query, Wanted};
pub use workspace::Workspace;

use crate::cancel::Cancel;
use crate::choice::named_choices;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::memory::MemoryLimit;
use crate::sizes::Sizes;

/// How rows are swept. Every choice gives the same answer, bit for bit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// The faster one for each grid's shape.
    #[default]
    Auto,
    /// The textbook loop, a cell at a time. In a search over decimals, the textbook heap.
    Scalar,
    /// Anti-diagonals in SIMD lanes, on several threads for a very large grid.
    Wavefront,
}

named_choices!(Algorithm for "algorithm" { Auto: "auto", Scalar: "scalar", Wavefront: "wavefront" });

/// Finds the cheapest path across a grid.
///
/// ```
/// use pathsum::{Cost, Grid, Moves, Solver};
///
/// let grid = Grid::from_rows([[1, 3, 1], [1, 5, 1], [4, 2, 1]])?;
/// assert_eq!(Solver::new().solve(&grid)?.cost(), Some(Cost::Int(7)));
///
/// let seam = Solver::new().moves(Moves::Seam).route(true).solve(&grid)?;
/// assert_eq!(seam.cost(), Some(Cost::Int(3)));
/// assert_eq!(seam.route().and_then(|route| route.start()), Some((0, 2)));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Solver {
    pub(crate) problem: Problem,
    pub(crate) algorithm: Algorithm,
    pub(crate) threads: usize,
    pub(crate) memory: MemoryLimit,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) sizes: &'static Sizes,
}

impl Solver {
    /// A solver for the cost alone, from the top-left cell to the bottom-right, moving right or
    /// down.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the steps a path may take, and with them the default start and end.
    pub fn moves(mut self, moves: Moves) -> Self {
        self.problem.moves = moves;
        self
    }

    /// Sets where the path starts.
    pub fn from(mut self, start: Endpoint) -> Self {
        self.problem.from = Some(start);
        self
    }

    /// Sets where the path ends.
    pub fn to(mut self, end: Endpoint) -> Self {
        self.problem.to = Some(end);
        self
    }

    /// Sets what a step costs.
    pub fn weights(mut self, weights: Weights) -> Self {
        self.problem.weights = weights;
        self
    }

    /// Leaves the first cell out of the cost.
    pub fn exclude_start(mut self, yes: bool) -> Self {
        self.problem.exclude_start = yes;
        self
    }

    /// Finds the dearest path instead. For the moves that never go up.
    pub fn maximize(mut self, yes: bool) -> Self {
        self.problem.maximize = yes;
        self
    }

    /// Blocks the cells whose row and column differ by more than `radius`, and spends no time on
    /// them. For right-down, diagonal and monotonic moves.
    pub fn band(mut self, radius: usize) -> Self {
        self.problem.band = Some(radius);
        self
    }

    /// Allows a diagonal step only if both cells beside it are open. For eight-way moves.
    pub fn no_corner_cutting(mut self, yes: bool) -> Self {
        self.problem.no_corner_cutting = yes;
        self
    }

    /// Sets the width and height of a cell, for geometric weights. The default is 1 by 1.
    pub fn cell_size(mut self, size: CellSize) -> Self {
        self.problem.cell_size = Some(size);
        self
    }

    /// Also finds the path itself, for [`Solution::route`].
    pub fn route(mut self, yes: bool) -> Self {
        self.problem.wants_route = yes;
        self
    }

    /// Also keeps the cost of reaching every cell, for [`Solution::cumulative_costs`].
    pub fn cumulative_costs(mut self, yes: bool) -> Self {
        self.problem.wants_costs = yes;
        self
    }

    /// Sets how rows are swept.
    pub fn algorithm(mut self, algorithm: Algorithm) -> Self {
        self.algorithm = algorithm;
        self
    }

    /// Sets the number of threads. The default, 0, is one for each core.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = threads;
        self
    }

    /// Sets the bytes that one grid may need. The default is half of the machine's memory.
    pub fn max_memory(mut self, bytes: u64) -> Self {
        self.memory = MemoryLimit(bytes);
        self
    }

    /// Makes the work stop with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) once `cancel`
    /// asks it to.
    pub fn cancel_on(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    /// The same for a grid whose file gives its cells this width and height, or none.
    pub(crate) fn on_raster(&self, stated: Option<(f64, f64)>) -> Result<Self> {
        Ok(Self { problem: self.problem.on_raster(stated)?, ..self.clone() })
    }

    pub(crate) fn check_cancel(&self) -> Result<()> {
        match &self.cancel {
            Some(cancel) if cancel.is_cancelled() => Err(Error::cancelled()),
            _ => Ok(()),
        }
    }

    /// Solves one grid. A grid with no path is a [`Solution`] without a cost. For many grids, or
    /// borrowed cells, see [`Workspace`].
    ///
    /// # Errors
    /// If the settings contradict each other, an endpoint is outside the grid, a move set that can
    /// double back meets a negative cell, or the cost or the memory needed is too large.
    pub fn solve(&self, grid: &Grid) -> Result<Solution> {
        Workspace::new().solve(self, grid)
    }
}
