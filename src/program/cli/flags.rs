//! The flags that say which path is wanted.

use clap::Args;

use super::values::{self, one_of};
use crate::memory::MemoryLimit;
use crate::solve::{Algorithm, Endpoint, Moves, Problem, Solver, Weights};

const MOVES: &[(Moves, &str)] = &[
    (Moves::RightDown, "Corner to corner"),
    (Moves::Diagonal, "Also down-right, as in dynamic time warping"),
    (Moves::Seam, "Down-left, down or down-right, from top to bottom"),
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
    /// Find the dearest path (right-down, diagonal, seam)
    #[arg(long)]
    maximize: bool,
    /// The most memory a grid may need, such as 2GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = values::byte_size, help_heading = "Running")]
    max_memory: Option<u64>,
}

impl ProblemFlags {
    pub fn solver(&self) -> Solver {
        let Self { moves, from, to, weights, exclude_start, maximize, max_memory } = *self;
        let problem =
            Problem { moves, from, to, weights, exclude_start, maximize, ..Problem::default() };
        let memory = max_memory.map_or_else(MemoryLimit::default, MemoryLimit);
        Solver { problem, memory, ..Solver::new() }
    }
}
