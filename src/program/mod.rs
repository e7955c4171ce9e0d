//! The `pathsum` program: all that the library can do without.

mod cache;
mod check;
mod cli;
mod generate;
mod judge;
mod queries;
mod wording;
mod write;

pub use cli::{main, run_command};
