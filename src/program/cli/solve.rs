//! `pathsum solve` and `pathsum check`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::flags::ALGORITHMS;
use super::run::{BatchFlags, CompareFlags, Purpose};
use super::values::one_of;
use super::{Exit, Stop, explain};
use crate::solve::Algorithm;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum solve grids/ -o results.parquet
  pathsum solve terrain.asc --moves eight-way --weights geometric --path
  echo '[[1,3,1],[1,5,1],[4,2,1]]' | pathsum solve")]
pub(super) struct Solve {
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    own: SolveFlags,
}

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum check grids/                           each record has its expected cost
  pathsum check tests/ --unreachable -1          a folder of 1.in and 1.out
  pathsum check grids/ --expected results.parquet
  pathsum check inputs/ --expected answers/ --junit report.xml --format github")]
pub(super) struct Check {
    /// Take expected costs from earlier results, a list of costs, or a directory of such lists
    #[arg(long, value_name = "FILE|DIR", help_heading = "Checking")]
    expected: Option<PathBuf>,
    #[command(flatten)]
    compare: CompareFlags,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    own: SolveFlags,
}

/// Those that mean nothing to `judge`.
#[derive(Args)]
struct SolveFlags {
    /// Save the cost of reaching each cell of the one grid
    #[arg(long, value_name = "FILE.npy", conflicts_with = "queries", help_heading = "Results")]
    save_costs: Option<PathBuf>,
    /// How rows are swept; the answers are the same
    #[arg(long, default_value = "auto", value_parser = one_of(ALGORITHMS), help_heading = "Running")]
    solver: Algorithm,
    /// Keep each file's results in DIR, and reuse them while it is unchanged
    #[arg(long, value_name = "DIR", conflicts_with_all = ["save_costs", "queries"], help_heading = "Running")]
    cache: Option<PathBuf>,
}

impl SolveFlags {
    fn purpose(&self) -> Purpose<'_> {
        let (save_costs, cache) = (self.save_costs.as_deref(), self.cache.as_deref());
        Purpose { algorithm: self.solver, save_costs, cache, ..Purpose::default() }
    }
}

impl Solve {
    pub fn run(&self) -> Result<Exit, Stop> {
        run_or_help("solve", &self.batch, self.own.purpose())
    }
}

impl Check {
    pub fn run(&self) -> Result<Exit, Stop> {
        let (compare, expected) = (Some(&self.compare), self.expected.as_deref());
        run_or_help("check", &self.batch, Purpose { compare, expected, ..self.own.purpose() })
    }
}

fn run_or_help(command: &str, batch: &BatchFlags, purpose: Purpose<'_>) -> Result<Exit, Stop> {
    if batch.input.names_none() && io::stdin().is_terminal() {
        return explain(command);
    }
    batch.run(purpose)
}
