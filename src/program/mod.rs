//! The `pathsum` program: all that the library can do without.

mod answer;
mod cache;
mod check;
mod cli;
mod generate;
mod judge;
mod load;
mod queries;
mod results;
mod series;
mod wording;
mod write;

pub use cli::{main, run_command};
