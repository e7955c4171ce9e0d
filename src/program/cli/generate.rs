//! `pathsum generate`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::{Exit, Stop, values};
use crate::names::{has_extension, without_archive_extension};
use crate::program::generate::{Dataset, Format, Pattern};
use crate::program::wording;
use crate::program::write::Output;
use crate::solve::Solver;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum generate --count 1000 --size 100x100 --seed 7 --answers -o grids.ndjson
  pathsum generate --size 8000x8000 --pattern terrain -o terrain.npy")]
pub(super) struct Generate {
    /// The number of grids
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = values::positive)]
    count: usize,
    /// The size of each
    #[arg(long, value_name = "ROWSxCOLS", default_value = "10x10", value_parser = values::grid_size)]
    size: (usize, usize),
    /// The least cost of a cell
    #[arg(long, value_name = "COST", default_value_t = 0, allow_negative_numbers = true)]
    min: i64,
    /// The greatest cost of a cell
    #[arg(long, value_name = "COST", default_value_t = 200, allow_negative_numbers = true)]
    max: i64,
    /// How costs are laid out
    #[arg(long, default_value = "uniform")]
    pattern: Pattern,
    /// The same seed gives the same grids
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Add each grid's right-down cost, for `pathsum check`
    #[arg(long)]
    answers: bool,
    /// Write to FILE, whole or not at all; .gz and .zst compress
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write them [default: by the extension of -o, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
}

impl Generate {
    pub fn run(&self) -> Result<Exit, Stop> {
        let Self { count, size: (rows, cols), min, max, pattern, seed, .. } = *self;
        let is_named = |extension| {
            self.output
                .as_ref()
                .is_some_and(|path| has_extension(&without_archive_extension(path), &[extension]))
        };
        let by_name = [("csv", Format::Csv), ("npy", Format::Npy)]
            .into_iter()
            .find(|(extension, _)| is_named(extension));
        let format = self.format.or(by_name.map(|(_, format)| format)).unwrap_or(Format::Ndjson);
        let refusal = match format {
            _ if min > max => Some("--min is greater than --max"),
            Format::Npy if self.answers => Some("a .npy file has no place for --answers"),
            Format::Npy if self.output.is_none() && io::stdout().is_terminal() => {
                Some("a .npy file is binary; name one with -o")
            }
            _ => None,
        };
        refusal.map_or(Ok(()), |why| Err(wording::usage(why)))?;

        let (dataset, solver) = (
            Dataset { count: count as u64, rows, cols, costs: min..=max, pattern, seed },
            Solver::new(),
        );
        let mut output = Output::create(self.output.as_deref())?;
        output.write(|out| dataset.write_start(format, out))?;
        for number in 0..dataset.count {
            let answer = self.answers.then(|| dataset.answer(number, &solver)).transpose()?;
            output.write(|out| dataset.write_grid(number, answer, format, out))?;
        }
        output.finish()?;
        Ok(Exit::Success)
    }
}
