//! `pathsum generate`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf, is_separator};

use clap::Args;

use super::flags::ProblemFlags;
use super::progress::{Progress, ProgressFlags, Unit};
use super::protect::{Writes, protect_grids};
use super::{Exit, Stop, say, values, warn_of_extension};
use crate::error::{Error, Result};
use crate::names::{has_extension, name_of, without_archive_extension};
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
  pathsum generate --pattern edge --count 50 --size 1..20x1..20 --answers -o tests/
  pathsum generate --size 8000x8000 --pattern terrain -o terrain.npy")]
pub(super) struct Generate {
    /// Add each grid's cost, for `pathsum check`
    #[arg(long)]
    answers: bool,
    /// The answer to write where there is no path
    #[arg(long, value_name = "VALUE", default_value = "null", requires = "answers", allow_hyphen_values = true, value_parser = values::answer)]
    unreachable: String,
    /// What to write for a wall of --pattern maze [default: inf]
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = values::cell)]
    blocked_as: Option<String>,
    /// Write to FILE, whole or not at all; .gz and .zst compress, and DIR/ gets 1.in, 1.out and so on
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

    /// A cost and a wall must not be written alike.
    pub fn check_blocked_as(&self, value: Option<&str>) -> Result<()> {
        let is_cost = |number: &f64| (self.min as f64..=self.max as f64).contains(number);
        match value.and_then(|value| value.parse().ok()).filter(is_cost) {
            Some(number) => Err(wording::usage(format!(
                "--blocked-as {number} is also a cost; change --min or --max"
            ))),
            None => Ok(()),
        }
    }
}

impl Generate {
    pub fn run(&self) -> Result<Exit, Stop> {
        let (format, solver) = (self.format()?, self.problem.solver());
        let dataset = self.grids.dataset(&solver.problem, self.answers)?;
        self.grids.check_blocked_as(self.blocked_as.as_deref())?;
        let moves = if dataset.is_triangle { Moves::Triangle } else { Moves::default() };
        if !self.answers && solver.problem != (Problem { moves, ..Problem::default() }) {
            say("warning: the path flags change only --answers, which was not given");
        }
        // A bar would be torn by the grids that scroll past it.
        let progress = match self.output.is_none() && io::stdout().is_terminal() {
            true => Progress::hidden(),
            false => self.progress.start(Unit::Steps),
        };
        let (mut writer, mut meter) =
            (Writer::new(&dataset, format, self.blocked_as.as_deref()), Meter::new(&dataset, self));
        let mut write = |number,
                         out: &mut Output,
                         answer_file: Option<&mut Output>|
         -> Result<(), Stop> {
            let mut on_row = |cells| meter.add(cells, number, &progress);
            let cost =
                self.answers.then(|| dataset.answer(number, &solver, &mut on_row)).transpose()?;
            let mut answer =
                cost.map(|cost| cost.map_or(self.unreachable.clone(), |it| it.to_string()));
            if let Some(file) = answer_file {
                file.write(|out| writeln!(out, "{}", answer.take().unwrap_or_default()))?;
            }
            Ok(out.write(|out| writer.grid(number, answer.as_deref(), out, &mut on_row))?)
        };
        if let Some(folder) = self.folder() {
            prepare_folder(folder, dataset.count)?;
            for number in 0..dataset.count {
                let create =
                    |extension| Output::create(Some(&test_file(folder, number, extension)));
                let (mut test, mut answers) =
                    (create("in")?, self.answers.then(|| create("out")).transpose()?);
                write(number, &mut test, answers.as_mut())?;
                Output::finish_together([test].into_iter().chain(answers))?;
            }
        } else {
            self.output.iter().try_for_each(|path| protect_grids((path, Writes::Grids)))?;
            let mut output = Output::create(self.output.as_deref())?;
            (0..dataset.count).try_for_each(|number| write(number, &mut output, None))?;
            output.finish()?;
        }
        Ok(Exit::Success)
    }

    fn folder(&self) -> Option<&Path> {
        self.output
            .as_deref()
            .filter(|it| it.is_dir() || it.to_string_lossy().ends_with(is_separator))
    }

    fn format(&self) -> Result<Format> {
        if self.folder().is_some() {
            let format =
                Some(self.format.unwrap_or(Format::Sized)).filter(|it| *it == Format::Sized);
            return format.ok_or_else(|| wording::usage("a folder of tests has --format sized"));
        }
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
            Format::Npy if self.blocked_as.is_some() => {
                Err(wording::usage("--blocked-as is for text; in a .npy file a wall is inf"))
            }
            Format::Npy if self.output.is_none() && io::stdout().is_terminal() => {
                Err(wording::usage("a .npy file is binary; name one with -o"))
            }
            format => Ok(format),
        }
    }
}

fn test_file(folder: &Path, number: u64, extension: &str) -> PathBuf {
    folder.join(format!("{}.{extension}", number + 1))
}

/// Tests that are there may have been made by hand, so none is replaced.
fn prepare_folder(folder: &Path, count: u64) -> Result<()> {
    let cannot = |cause| Error::from_io(format_args!("cannot write to {}", name_of(folder)), cause);
    fs::create_dir_all(folder).map_err(cannot)?;
    for entry in fs::read_dir(folder).map_err(cannot)? {
        let file = entry.map_err(cannot)?.path();
        let number = file.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        if number.is_some_and(|it| (1..=count).contains(&it))
            && has_extension(&file, &["in", "out", "ans"])
        {
            let name = name_of(&file);
            return Err(wording::usage(format!(
                "{name} is there already; remove the old tests, or name another folder"
            )));
        }
    }
    Ok(())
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
