//! `pathsum judge`.

mod failures;
mod judging;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Arg, Args};

pub(super) use judging::{GENERATED, Judging, Trials};

use super::generate::DatasetFlags;
use super::run::{BatchFlags, CompareFlags, Purpose};
use super::{Exit, Stop, values};
use crate::program::judge::{Adoption, Bounds, Examiner, Send};

#[derive(Args)]
#[command(
    after_help = "\
The solver gets one grid on its standard input. Its last line of output is the answer: a cost,
null, or a JSON object with \"cost\" and perhaps \"path\" or \"moves\".

Examples:
  pathsum judge -- python3 solution.py                  on generated edge cases
  pathsum judge tests/ --unreachable -1 -- ./a.out      on a folder of 1.in and 1.out",
    mut_args(adapt)
)]
pub(super) struct Judge {
    /// How a grid is written to the solver [default: a contest's .in file as it is, otherwise json]
    #[arg(long, value_name = "FORMAT", help_heading = "The solver")]
    send: Option<Send>,
    /// What the solver gets for a blocked cell [default: inf]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = values::cell, help_heading = "The solver")]
    blocked_as: Option<String>,
    /// End a solver and its children after this long on one grid
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = values::seconds, help_heading = "The solver")]
    timeout: Duration,
    /// Write the shrunk failure, then the other failing grids, to FILE as NDJSON
    #[arg(long, value_name = "FILE", help_heading = "The solver")]
    save_failures: Option<PathBuf>,
    #[command(flatten)]
    grids: DatasetFlags,
    #[command(flatten)]
    compare: CompareFlags,
    #[command(flatten)]
    batch: BatchFlags,
    /// The solver and its arguments; no shell is involved
    #[arg(value_name = "COMMAND", last = true, required = true, help_heading = None::<&str>)]
    command: Vec<OsString>,
}

/// Fits the flags that other commands share to this one.
fn adapt(flag: Arg) -> Arg {
    let generating = ["count", "size", "min", "max", "decimals", "pattern", "seed"];
    match flag.get_id().as_str() {
        "inputs" => flag
            .help("Files, directories, or - for standard input [default: generated grids]")
            .conflicts_with_all(generating),
        "files_from" => flag.conflicts_with_all(generating),
        "count" => flag.default_value("200"),
        "size" => flag.default_value("1..30x1..30"),
        "pattern" => flag.default_value("edge"),
        "threads" => {
            flag.help("The number of solvers to run at a time [default: one for each core]")
        }
        _ => flag,
    }
}

impl Judge {
    pub fn run(&self) -> Result<Exit, Stop> {
        let solver = self.batch.problem.solver();
        let dataset =
            self.batch.input.names_none().then(|| self.grids.dataset(&solver.problem, true));
        if dataset.is_some() {
            self.grids.check_blocked_as(self.blocked_as.as_deref())?;
        }
        let generated = dataset.transpose()?.map(|dataset| {
            let least_shape = (*dataset.sizes.rows.start(), *dataset.sizes.cols.start());
            let is_triangle = dataset.is_triangle;
            (dataset, Bounds { least_shape, is_triangle, costs: self.grids.min..=self.grids.max })
        });
        let examiner = Examiner {
            command: self.command.clone(),
            send: self.send,
            blocked_as: self.blocked_as.clone(),
            timeout: self.timeout,
            standard: self.compare.standard(),
            tests: Default::default(),
        };
        let judging = Judging { examiner, generated, failures_file: self.save_failures.as_deref() };
        let _orphans = Adoption::start();
        self.batch.run(Purpose {
            compare: Some(&self.compare),
            judging: Some(&judging),
            ..Purpose::default()
        })
    }
}
