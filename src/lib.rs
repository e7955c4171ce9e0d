//! The cheapest path across a grid of costs, for one grid or for millions.
//!
//! [`Solver`] answers a [`Grid`] in memory:
//!
//! ```
//! use pathsum::{Cost, Grid, Solver};
//!
//! let grid = Grid::from_rows([[1, 3, 1], [1, 5, 1], [4, 2, 1]])?;
//! let solution = Solver::new().route(true).solve(&grid)?;
//! assert_eq!(solution.cost(), Some(Cost::Int(7)));
//! assert_eq!(solution.route().map(|route| route.moves()).as_deref(), Some("RRDD"));
//! # Ok::<(), pathsum::Error>(())
//! ```
//!
//! [`Batch`] streams grids from CSV, JSON, `.npy` and ESRI ASCII files through a thread pool:
//!
//! ```
//! for outcome in pathsum::Batch::new().path("data").collect()? {
//!     match outcome.result() {
//!         Ok(solution) => println!("{}: {:?}", outcome.source(), solution.cost()),
//!         Err(error) => panic!("{}: {error}", outcome.source()),
//!     }
//! }
//! # Ok::<(), pathsum::Error>(())
//! ```
//!
//! The default `cli` feature builds the `pathsum` program. A library user can turn it off.

// Some of what the library keeps track of is read only by the program.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod batch;
mod choice;
mod claim;
mod cost;
mod error;
mod grid;
mod memory;
mod names;
mod pool;
#[cfg(feature = "cli")]
mod program;
mod read;
mod simd;
mod solve;
#[cfg(test)]
mod testing;

pub use batch::{Batch, Outcome, Summary};
pub use cost::Cost;
pub use error::{Cause, CellFault, Error, ErrorKind, Hint, Setting, Warning};
pub use grid::{Cell, Grid};
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use program::main as __program_main;
pub use read::{BlankLines, DecimalMark, InputFormat, ReadOptions};
pub use solve::{Algorithm, Endpoint, Moves, Route, Solution, Solver, Unreachable, Weights};

/// Tests and fuzzers shrink jobs, strips and reads, so that small inputs cross every boundary.
const TINY_SIZES: bool = cfg!(any(test, fuzzing));

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;
