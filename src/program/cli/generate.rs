//! `pathsum generate`.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::flags::ProblemFlags;
use super::progress::{Progress, ProgressFlags, Unit};
use super::protect::{Writes, protect_grids};
use super::{Exit, Stop, say, values, warn_of_extension};
use crate::error::Result;
use crate::names::{has_extension, without_archive_extension};
use crate::program::generate::{Costs, Dataset, Format, Pattern, Sizes, Writer};
use crate::program::wording;
use crate::program::write::{Output, with_commas};
use crate::solve::{CellSize, Moves, Problem};

/// Progress is updated after this many.
const CELLS_PER_UPDATE: usize = 1 << 18;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum generate --count 1000 --size 100x100 --seed 7 --answers -o grids.ndjson
  pathsum generate --pattern edge --count 50 --size 1..20x1..20 --format sized
  pathsum generate --size 8000x8000 --pattern terrain -o terrain.npy")]
pub(super) struct Generate {
    /// Add each grid's cost, for `pathsum check`
    #[arg(long)]
    answers: bool,
    /// Write to FILE, whole or not at all; .gz and .zst compress
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write them [default: by the extension of -o, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    grids: DatasetFlags,
    #[command(flatten)]
    problem: ProblemFlags,
    #[command(flatten)]
    progress: ProgressFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Making grids")]
pub(super) struct DatasetFlags {
    /// The number of grids
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = values::positive)]
    count: usize,
    /// The size of each; a side may be a range, such as 1..20
    #[arg(long, value_name = "ROWSxCOLS", default_value = "10x10", value_parser = values::grid_sizes)]
    size: Sizes,
    /// The least cost of a cell
    #[arg(long, value_name = "COST", default_value_t = 0, allow_negative_numbers = true)]
    pub min: i64,
    /// The greatest cost of a cell
    #[arg(long, value_name = "COST", default_value_t = 200, allow_negative_numbers = true)]
    pub max: i64,
    /// The number of decimal places in a cost
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=15))]
    decimals: u32,
    /// How costs are laid out
    #[arg(long, default_value = "uniform")]
    pattern: Pattern,
    /// The same seed gives the same grids
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
}

impl DatasetFlags {
    /// The grids for a problem, which has to fit them if they `are_solved`.
    pub fn dataset(&self, problem: &Problem, are_solved: bool) -> Result<Dataset> {
        let Self { count, min, max, decimals, pattern, seed, .. } = *self;
        let (mut sizes, is_triangle) = (self.size.clone(), problem.moves == Moves::Triangle);
        if is_triangle {
            sizes.cols = sizes.rows.clone();
        }
        if are_solved {
            problem.validate()?;
            if min < 0 && !problem.moves.is_sweep() {
                let why = format!("--moves {} takes no negative cells; raise --min", problem.moves);
                return Err(wording::usage(why));
            }
            if problem.cell_size == Some(CellSize::Raster) {
                return Err(wording::usage(
                    "generated grids are no rasters; give --cell-size DX,DY",
                ));
            }
            let fits = problem.check_fit(*sizes.rows.start(), *sizes.cols.start());
            fits.map_err(|why| wording::usage(format!("{}; raise --size", wording::error(&why))))?;
        }
        let costs = Costs::new(min, max, decimals)?;
        Ok(Dataset { count: count as u64, sizes, costs, pattern, seed, is_triangle })
    }
}

impl Generate {
    pub fn run(&self) -> Result<Exit, Stop> {
        let (format, solver) = (self.format()?, self.problem.solver());
        let dataset = self.grids.dataset(&solver.problem, self.answers)?;
        let moves = if dataset.is_triangle { Moves::Triangle } else { Moves::default() };
        if !self.answers && solver.problem != (Problem { moves, ..Problem::default() }) {
            say("warning: the path flags change only --answers, which was not given");
        }
        if let Some(path) = &self.output {
            protect_grids((path, Writes::Grids))?;
        }
        let mut output = Output::create(self.output.as_deref())?;
        // A bar would be torn by the grids that scroll past it.
        let progress = match self.output.is_none() && io::stdout().is_terminal() {
            true => Progress::hidden(),
            false => self.progress.start(Unit::Steps),
        };
        let (mut writer, mut meter) = (Writer::new(&dataset, format), Meter::new(&dataset, self));
        for number in 0..dataset.count {
            let mut on_row = |cells| meter.add(cells, number, &progress);
            let answer = self.answers.then(|| dataset.answer(number, &solver, &mut on_row));
            let answer = answer.transpose()?;
            output.write(|out| writer.grid(number, answer, out, &mut on_row))?;
        }
        output.finish()?;
        Ok(Exit::Success)
    }

    fn format(&self) -> Result<Format> {
        let is_named = |extension| {
            self.output
                .as_ref()
                .is_some_and(|path| has_extension(&without_archive_extension(path), &[extension]))
        };
        let by_name = [("csv", Format::Csv), ("npy", Format::Npy)]
            .into_iter()
            .find(|(extension, _)| is_named(extension));
        let format = self.format.or(by_name.map(|(_, format)| format)).unwrap_or_else(|| {
            warn_of_extension(self.output.as_deref(), "NDJSON");
            Format::Ndjson
        });
        match format {
            Format::Npy if self.answers => {
                Err(wording::usage("a .npy file has no place for --answers"))
            }
            Format::Npy if self.output.is_none() && io::stdout().is_terminal() => {
                Err(wording::usage("a .npy file is binary; name one with -o"))
            }
            format => Ok(format),
        }
    }
}

/// Counts cells, so that progress also moves within one large grid.
struct Meter {
    cells: u64,
    unreported: usize,
    /// By the mean size, where sizes vary.
    total: u64,
}

impl Meter {
    fn new(Dataset { count, sizes, .. }: &Dataset, command: &Generate) -> Self {
        let sides = [&sizes.rows, &sizes.cols].map(|it| it.start().midpoint(*it.end()) as u64);
        let passes = 1 + u64::from(command.answers);
        let total = sides.into_iter().chain([passes]).fold(*count, u64::saturating_mul);
        Self { cells: 0, unreported: 0, total }
    }

    fn add(&mut self, cells: usize, grids_done: u64, progress: &Progress) {
        self.unreported += cells;
        if self.unreported >= CELLS_PER_UPDATE {
            self.cells += std::mem::take(&mut self.unreported) as u64;
            progress.set_total(self.total);
            progress.update(self.cells, format!("writing grid {}", with_commas(grids_done + 1)));
        }
    }
}
