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
//! A [`GridView`] borrows cells that are already in memory, and a [`Workspace`] solves many. [`Dtw`]
//! warps time series.
//!
//! [`Batch`] streams grids from CSV, JSON, Parquet, NumPy, workbooks, rasters and archives of them
//! through a thread pool:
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
//! The default `cli` feature builds the `pathsum` program. A library user can turn it off, and
//! then choose the heavy formats by the features `parquet` and `workbooks`.

// The command is the only user of some of the core.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod batch;
mod cancel;
mod choice;
mod cost;
mod error;
mod grid;
mod inputs;
mod memory;
mod names;
mod pipeline;
mod pool;
#[cfg(feature = "cli")]
mod program;
mod read;
mod row;
mod shield;
mod simd;
mod sizes;
mod solve;
#[cfg(test)]
mod testing;

pub use batch::{Batch, Outcome};
pub use cancel::Cancel;
pub use cost::Cost;
pub use error::{Error, ErrorKind, Warning};
pub use grid::{Cell, Element, Grid, GridView};
pub use pipeline::Summary;
pub use read::{BlankLines, DecimalMark, InputFormat, ReadOptions};
pub use solve::{
    Algorithm, Alignment, Band, CellSize, Dtw, Endpoint, Metric, Moves, Neighbor, Route, Series,
    Solution, Solver, Unreachable, Weights, Workspace,
};

/// What the `pathsum` program and the Python package need of this crate. It may change at any time.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::{Cause, CellFault, Setting};
    #[cfg(feature = "cli")]
    pub use crate::program::{main, run_command};
    pub use crate::row::PathStyle;
}

#[cfg(doctest)]
#[doc = include_str!("../docs/rust.md")]
struct GuideExamples;
