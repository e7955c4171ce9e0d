//! `pathsum bench`: times the solvers on grids in memory, or a whole run on files.

mod baseline;
mod dataset;
mod figures;
mod plot;
mod subject;
mod timing;

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use clap::Args;

use self::baseline::Baseline;
use self::dataset::Dataset;
use self::figures::{Case, Figures, Format, Work};
use self::subject::{CellType, Contender, FileFormat, Method, Subject};
use super::flags::{ALGORITHMS, ProblemFlags};
use super::inputs::single_input;
use super::progress::{ProgressFlags, Unit};
use super::protect::{Writes, protect_inputs};
use super::shared::PATH_STYLES;
use super::show::GridChoice;
use super::values::{self, one_of};
use super::{Exit, Stop, say};
use crate::error::Result;
use crate::inputs::{Discovery, Selection};
use crate::names::{has_extension, is_stdio, name_of, without_archive_extension};
use crate::pool::Pool;
use crate::program::queries::Queries;
use crate::program::wording;
use crate::program::write::Output;
use crate::row::{Columns, PathStyle};
use crate::solve::{Algorithm, Solver};

/// The progress counts so many for each grid.
const STEPS: u64 = 1000;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum bench grids/ --moves diagonal --path
  pathsum bench --size 1000x1000,8000x8000 --cell u8,f32 --plot rates.svg
  pathsum bench --pipeline csv --threads 1,2
  pathsum bench -o before.ndjson; pathsum bench --baseline before.ndjson --max-slowdown 1.2
  pathsum bench terrain.npy --min-speedup 2")]
pub(super) struct Bench {
    /// A directory or a file of many grids to solve whole, or a file of one grid [default: a random grid]
    #[arg(conflicts_with_all = ["size", "cell", "seed", "pipeline"])]
    input: Option<PathBuf>,
    /// The sizes of the random grids
    #[arg(long, value_name = "ROWSxCOLS,...", default_value = "8000x8000", value_delimiter = ',', value_parser = values::grid_size)]
    size: Vec<(usize, usize)>,
    /// The types of their cells
    #[arg(long, value_name = "TYPE,...", default_value = "i32", value_delimiter = ',')]
    cell: Vec<CellType>,
    /// Their seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The thread counts to try [default: 1 and all cores]
    #[arg(short = 'j', long, value_name = "N,...", value_delimiter = ',', value_parser = values::positive)]
    threads: Vec<usize>,
    /// The solvers to time [default: auto on many grids; on one, wavefront beside scalar]
    #[arg(long, value_name = "SOLVER,...", value_delimiter = ',', value_parser = one_of(ALGORITHMS))]
    solver: Vec<Algorithm>,
    /// Time a whole solve of a generated file, beside a bare read of it
    #[arg(long, value_name = "FORMAT", conflicts_with = "solver")]
    pipeline: Option<FileFormat>,
    /// The timed runs of each, after one to warm up [default: 7, or as many as fill 3 seconds]
    #[arg(long, value_name = "N", value_parser = values::positive)]
    runs: Option<usize>,
    /// Find the paths too
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "cells", value_parser = one_of(PATH_STYLES))]
    path: Option<PathStyle>,
    #[command(flatten)]
    dataset: WholeRunFlags,
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    choice: GridChoice,
    #[command(flatten)]
    problem: ProblemFlags,
    #[command(flatten)]
    progress: ProgressFlags,
}

#[derive(Args)]
#[command(next_help_heading = "As in solve")]
#[group(requires = "input", conflicts_with_all = ["index", "id"])]
struct WholeRunFlags {
    /// Read the files in directories and archives that match; a leading ! leaves them out
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// Also read what would be passed over
    #[arg(long)]
    all: bool,
    /// Carry a key or a column into the results
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// Find a path for each start and end in FILE
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "to"])]
    queries: Option<PathBuf>,
}

impl WholeRunFlags {
    fn given(&self) -> impl Iterator<Item = String> {
        let globs = self.glob.iter().map(|glob| format!("--glob {glob}"));
        let kept = self.keep.iter().map(|name| format!("--keep {name}"));
        let queries = self.queries.iter().map(|file| format!("--queries {}", name_of(file)));
        globs.chain(self.all.then(|| "--all".into())).chain(kept).chain(queries)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Results")]
struct ResultFlags {
    /// Save the records in FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write them [default: csv for -o *.csv, a table on a terminal, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
    /// Compare each best time with that of the matching record of an earlier run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit with 1 if a best time stays above X times its baseline, after up to 20 seconds of further runs
    #[arg(long, value_name = "X", requires = "baseline", value_parser = values::not_negative)]
    max_slowdown: Option<f64>,
    /// Exit with 1 if a grid's best speedup is below X
    #[arg(long, value_name = "X", value_parser = values::not_negative)]
    min_speedup: Option<f64>,
    /// Draw the rate against size and against threads
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

impl Bench {
    pub fn run(&self) -> Result<Exit, Stop> {
        let (mut solver, results) =
            (self.problem.solver().route(self.path.is_some()), &self.results);
        solver.problem.validate()?;
        let baseline = results.baseline.as_deref().map(Baseline::load).transpose()?;
        let mut given = None;
        match &self.input {
            Some(input) => {
                let Some(subject) = self.load(input, &mut solver)? else {
                    return Ok(Exit::BadInput);
                };
                given = Some(subject);
            }
            None => self.protect(&mut Discovery::default())?,
        }
        let (mut output, plot_file) =
            (Output::create(results.output.as_deref())?, results.plot_file()?);
        let kinds = Vec::from_iter(
            self.size.iter().flat_map(|&size| self.cell.iter().map(move |&it| (size, it))),
        );
        let works = match &given {
            Some(subject) => vec![subject.work.clone()],
            None => kinds.iter().map(|&(shape, cell)| Work::of_grid(shape, cell)).collect(),
        };
        let is_dataset = works[0].grids.is_some();
        let (methods, flags) = (self.methods(&solver, is_dataset), self.more_flags(is_dataset));
        let cases_of = |work| {
            Vec::from_iter(methods.iter().map(|it| Case::new(it, work, &solver.problem, &flags)))
        };
        let planned = Vec::from_iter(works.iter().map(cases_of));
        if let Some(baseline) = &baseline {
            baseline.check_covers(&planned.concat(), results.max_slowdown)?;
            baseline.warn_of_other_cpus(&planned.concat());
        }

        let (progress, mut groups) = (self.progress.start(Unit::Steps), Vec::new());
        progress.set_total(STEPS * planned.len() as u64);
        for (cases, (shape, cell)) in planned.into_iter().zip(kinds) {
            let (before, name) = (STEPS * groups.len() as u64, cases[0].grid_name());
            let show = |share: f64, doing: &str| {
                progress.update(before + (share * STEPS as f64) as u64, format!("{doing} {name}"))
            };
            show(0.0, "making");
            let random = || Subject::random(shape, cell, self.seed, self.pipeline, solver.memory);
            let subject = given.take().map_or_else(random, Ok)?;
            let mut field: Vec<_> = methods.iter().map(|&it| Contender::new(it, &solver)).collect();
            timing::time_all(&mut field, &subject, self.runs, &show)?;
            let limit_of = |case: &Case| {
                Some(baseline.as_ref()?.best(case)? * results.max_slowdown?)
                    .filter(|_| !case.is_bare_read())
            };
            timing::time_suspects(
                &mut field,
                &subject,
                &Vec::from_iter(cases.iter().map(limit_of)),
                &show,
            )?;
            let seed = self.input.is_none().then_some(self.seed);
            groups.push(Figures::of_field(cases, &mut field, &subject, seed, baseline.as_ref()));
        }
        drop(progress);

        output.write(|out| figures::write(&groups, results.format(), out))?;
        let mut outputs = vec![output];
        if let Some(mut file) = plot_file {
            let title = figures::machine_name();
            file.write(|out| out.write_all(plot::draw(&groups, &title)?.as_bytes()))?;
            outputs.push(file);
        }
        Output::finish_together(outputs)?;
        let failures: Vec<_> = groups.iter().flat_map(|group| results.failures(group)).collect();
        failures.iter().for_each(|failure| say(failure));
        Ok(if failures.is_empty() { Exit::Success } else { Exit::Failure })
    }

    fn protect(&self, found: &mut Discovery) -> Result<()> {
        let ResultFlags { output, plot, baseline, .. } = &self.results;
        let outputs = Vec::from_iter(output.iter().chain(plot).map(|it| (&**it, Writes::Other)));
        let also_read =
            Vec::from_iter(baseline.iter().chain(&self.dataset.queries).map(|it| &**it));
        protect_inputs(&mut found.inputs, &found.roots, &outputs, &also_read)
    }

    /// `None` if a grid is bad, which has then been said. A raster gives the solver its cell size.
    fn load(&self, input: &Path, solver: &mut Solver) -> Result<Option<Subject>> {
        if input.is_file() && self.dataset.given().next().is_some() || input.is_dir() {
            return self.load_dataset(input, solver);
        }
        let mut file = single_input(input)?;
        if self.choice.leaves_many(&mut file, solver)? {
            return self.load_dataset(input, solver);
        } else if let Some(flag) = self.dataset.given().next() {
            return Err(wording::usage(format!("{flag} needs a whole file or directory to time")));
        }
        self.protect(&mut file.found)?;
        let Some(loaded) = self.choice.load(&mut file, solver)? else { return Ok(None) };
        *solver = solver.on_raster(loaded.cell_size)?;
        Ok(Some(Subject::given(loaded)))
    }

    fn load_dataset(&self, input: &Path, solver: &Solver) -> Result<Option<Subject>> {
        let WholeRunFlags { glob, all, keep, queries } = &self.dataset;
        if self.choice.is_made() {
            return Err(wording::usage(
                "--index and --id choose a grid of one file, not of a directory",
            ));
        }
        let mut settings = self.choice.settings(solver, Selection::new(glob, *all)?)?;
        settings.options = keep.iter().fold(settings.options, |options, name| options.keep(name));
        settings.options.validate()?;
        let (query, keep) = (queries.is_some(), settings.options.keep.clone());
        let dataset = Dataset {
            path: input.into(),
            settings,
            columns: Columns { query, path: self.path, keep, ..Columns::default() },
            queries: queries.as_deref().map(Queries::read).transpose()?,
            texts: Default::default(),
        };
        self.protect(&mut dataset.discover()?)?;
        let solved = dataset.solve(solver)?;
        // A run that gives up on a grid would look fast.
        if let Some(row) = &solved.bad_row {
            say(&format!("{}: {}", row.place(), row.message.as_deref().unwrap_or_default()));
            return Ok(None);
        } else if solved.tally.records() == 0 {
            return Err(wording::usage(format!("no grid was found in {}", name_of(input))));
        }
        Ok(Some(Subject::of_dataset(dataset, &solved)))
    }

    /// Those besides the path flags that change the work. One grid is read before it is timed.
    fn more_flags(&self, is_dataset: bool) -> Vec<String> {
        let reading = self.dataset.given().chain(self.choice.read.given.iter().cloned());
        let path = self.path.map(|style| format!("--path={style}"));
        path.into_iter().chain(reading.filter(|_| is_dataset)).collect()
    }

    /// The first is the one that speedups are measured from.
    fn methods(&self, solver: &Solver, is_dataset: bool) -> Vec<Method> {
        let asked = if self.threads.is_empty() { &[1, 0][..] } else { &self.threads };
        let threads = asked.iter().map(|&threads| Pool::new(threads).threads());
        let default = [if is_dataset { Algorithm::Auto } else { Algorithm::Wavefront }];
        let solvers = if self.solver.is_empty() { &default[..] } else { &self.solver };
        let all: Vec<_> = if is_dataset {
            solvers
                .iter()
                .flat_map(|&it| threads.clone().map(move |n| Method::Solve(it, n)))
                .collect()
        } else if let Some(format) = self.pipeline {
            threads.map(|it| Method::Pipeline(format, it)).chain([Method::Read(format)]).collect()
        } else if !solver.problem.moves.is_sweep() {
            [1].into_iter().chain(threads).map(Method::Search).collect()
        } else {
            let others = solvers.iter().filter(|&&algorithm| algorithm != Algorithm::Scalar);
            let others = others.flat_map(|&it| threads.clone().map(move |n| Method::Sweep(it, n)));
            [Method::Sweep(Algorithm::Scalar, 1)].into_iter().chain(others).collect()
        };
        let is_new = |&(index, method): &(usize, &Method)| !all[..index].contains(method);
        all.iter().enumerate().filter(is_new).map(|(_, &method)| method).collect()
    }
}

impl ResultFlags {
    fn format(&self) -> Format {
        self.format.unwrap_or(match self.output.as_deref().filter(|path| !is_stdio(path)) {
            Some(path) if has_extension(&without_archive_extension(path), &["csv"]) => Format::Csv,
            None if io::stdout().is_terminal() => Format::Table,
            _ => Format::Ndjson,
        })
    }

    fn plot_file(&self) -> Result<Option<Output>, Stop> {
        let Some(path) = &self.plot else { return Ok(None) };
        if !has_extension(path, &["svg"]) {
            return Err(wording::usage("--plot draws SVG; name a file that ends in .svg").into());
        }
        Ok(Some(Output::create(Some(path))?))
    }

    /// What is wrong with the figures of one grid.
    fn failures(&self, group: &[Figures]) -> Vec<String> {
        let (mut failures, grid) = (Vec::new(), group[0].case.grid_name());
        // A bare read is a yardstick, not pathsum's work.
        let solvers = || group.iter().filter(|it| !it.case.is_bare_read());
        if solvers().any(|figures| figures.cost != group[0].cost) {
            failures.push(format!("{grid}: the solvers disagree on the cost; please report this"));
        }
        let best = solvers().skip(1).map(|it| it.speedup).max_by(f64::total_cmp).unwrap_or(1.0);
        if let Some(least) = self.min_speedup.filter(|&least| best < least) {
            failures.push(format!(
                "{grid}: the best speedup, {best:.2}, is below --min-speedup {least}"
            ));
        }
        for figures in solvers() {
            if let Some((ratio, most)) = figures.vs_baseline().flatten().zip(self.max_slowdown)
                && ratio > most
            {
                let case = &figures.case;
                failures.push(format!(
                    "{case}: {ratio:.2} times the baseline is above --max-slowdown {most}"
                ));
            }
        }
        failures
    }
}
