//! The flags that say which path is wanted.

use std::path::PathBuf;

use clap::Args;

use super::values::{self, one_of};
use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::program::queries::Queries;
use crate::solve::{Algorithm, CellSize, Endpoint, Moves, Problem, Solver, Weights};

const MOVES: &[(Moves, &str)] = &[
    (Moves::RightDown, "Corner to corner"),
    (Moves::Diagonal, "Also down-right, as in dynamic time warping"),
    (Moves::Seam, "Down-left, down or down-right, from top to bottom"),
    (Moves::Monotonic, "Down or down-right, as in speech alignment"),
    (Moves::Triangle, "Down or down-right, from the apex of a triangle to its bottom"),
    (Moves::ThreeWay, "Right, up or down, from left to right"),
    (Moves::FourWay, "Through any side"),
    (Moves::EightWay, "Through any side or corner"),
];
const WEIGHTS: &[(Weights, &str)] = &[
    (Weights::Cell, "The cell it enters"),
    (Weights::Geometric, "Its length times the mean of its two cells (four-way, eight-way)"),
    (Weights::Symmetric2, "Twice its cell if it is diagonal (diagonal)"),
];
pub(super) const ALGORITHMS: &[(Algorithm, &str)] = &[
    (Algorithm::Auto, "The faster one for each grid's shape"),
    (Algorithm::Scalar, "The textbook loop"),
    (Algorithm::Wavefront, "Anti-diagonals in SIMD lanes"),
];

#[derive(Args)]
#[command(next_help_heading = "The path")]
pub(super) struct ProblemFlags {
    /// The steps a path may take
    #[arg(long, value_name = "SET", default_value = "right-down", value_parser = one_of(MOVES))]
    moves: Moves,
    /// Where it starts: ROW,COL from 0 (negative counts from the end), top, bottom, left or right
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    from: Option<Endpoint>,
    /// Where it ends, in the same way
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    to: Option<Endpoint>,
    /// What a step costs
    #[arg(long, value_name = "RULE", default_value = "cell", value_parser = one_of(WEIGHTS))]
    weights: Weights,
    /// Leave the first cell out of the cost
    #[arg(long)]
    exclude_start: bool,
    /// Find the dearest path (moves that never go up)
    #[arg(long)]
    maximize: bool,
    /// Block the cells whose row and column differ by more than N (right-down, diagonal, monotonic)
    #[arg(long, value_name = "N")]
    band: Option<usize>,
    /// Allow a diagonal step only if both cells beside it are open (eight-way)
    #[arg(long)]
    no_corner_cutting: bool,
    /// The width and height of a cell, or raster to take them from the file (geometric)
    #[arg(long, value_name = "DX,DY")]
    cell_size: Option<CellSize>,
    /// The most memory a grid may need, such as 2GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = values::byte_size, help_heading = "Running")]
    max_memory: Option<u64>,
}

impl ProblemFlags {
    pub fn solver(&self) -> Solver {
        let problem = Problem {
            moves: self.moves,
            from: self.from,
            to: self.to,
            weights: self.weights,
            exclude_start: self.exclude_start,
            maximize: self.maximize,
            band: self.band,
            no_corner_cutting: self.no_corner_cutting,
            cell_size: self.cell_size,
            ..Problem::default()
        };
        let memory = self.max_memory.map_or_else(MemoryLimit::default, MemoryLimit);
        Solver { problem, memory, ..Solver::new() }
    }
}

#[derive(Args)]
pub(super) struct QueryFlags {
    /// Find a path for each start and end in FILE: CSV with from_row,from_col,to_row,to_col, or a Moving AI .scen
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"], help_heading = "The path")]
    pub queries: Option<PathBuf>,
}

impl QueryFlags {
    pub fn read(&self) -> Result<Option<Queries>> {
        self.queries.as_deref().map(Queries::read).transpose()
    }
}
