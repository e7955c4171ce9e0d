//! `pathsum bench`: times the solvers on grids in memory, or a whole run on a file.

mod baseline;
mod figures;
mod plot;
mod subject;

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use self::baseline::Baseline;
use self::figures::{Case, Figures, Format};
use self::subject::{CellType, Contender, FileFormat, Method, Subject};
use super::flags::{ALGORITHMS, ProblemFlags};
use super::inputs::single_input;
use super::progress::{Progress, ProgressFlags, Unit};
use super::protect::{Writes, protect_inputs};
use super::show::GridChoice;
use super::values::{self, one_of};
use super::{Exit, Stop, say};
use crate::error::Result;
use crate::names::{has_extension, is_stdio, without_archive_extension};
use crate::pool::Pool;
use crate::program::wording;
use crate::program::write::Output;
use crate::simd;
use crate::solve::{Algorithm, Solver};

/// A small grid is solved again and again for this long, so that the clock can measure it.
const SHORTEST_RUN: Duration = Duration::from_millis(10);

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum bench --size 1000x1000,8000x8000 --cell u8,f32 --plot rates.svg
  pathsum bench --pipeline csv --threads 1,2
  pathsum bench -o before.ndjson; pathsum bench --baseline before.ndjson --max-slowdown 1.2
  pathsum bench terrain.npy --min-speedup 2")]
pub(super) struct Bench {
    /// A file to take the grid from, in place of a random one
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
    /// The solvers to compare with scalar on one thread
    #[arg(long, value_name = "SOLVER,...", default_value = "wavefront", value_delimiter = ',', value_parser = one_of(ALGORITHMS))]
    solver: Vec<Algorithm>,
    /// Time a whole solve of a generated file, beside a bare read of it
    #[arg(long, value_name = "FORMAT", conflicts_with = "solver")]
    pipeline: Option<FileFormat>,
    /// The timed runs of each, after one to warm up
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = values::positive)]
    runs: usize,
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
#[command(next_help_heading = "Results")]
struct ResultFlags {
    /// Save the records in FILE
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write them [default: csv for -o *.csv, a table on a terminal, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
    /// Compare each time with the matching record of an earlier run
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Exit with 1 if a time is more than X times its baseline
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
        let (mut solver, results) = (self.problem.solver(), &self.results);
        solver.problem.validate()?;
        let mut file = self.input.as_deref().map(single_input).transpose()?;
        let outputs: Vec<_> = [&results.output, &results.plot]
            .into_iter()
            .flatten()
            .map(|it| (&**it, Writes::Other))
            .collect();
        let mut none = Vec::new();
        let inputs = file.as_mut().map_or(&mut none, |file| &mut file.found.inputs);
        protect_inputs(inputs, &[], &outputs, results.baseline.as_deref().as_slice())?;
        let baseline = results.baseline.as_deref().map(Baseline::load).transpose()?;
        let (mut output, plot_file) =
            (Output::create(results.output.as_deref())?, results.plot_file()?);
        let mut given =
            match file.as_mut().map(|file| self.choice.load(file, &solver)).transpose()? {
                Some(None) => return Ok(Exit::BadInput),
                loaded => loaded
                    .flatten()
                    .map(|loaded| {
                        solver = solver.on_raster(loaded.cell_size)?;
                        Ok::<_, crate::Error>(Subject::given(loaded))
                    })
                    .transpose()?,
            };
        let kinds: Vec<_> = match &given {
            Some(subject) => vec![(subject.shape, subject.cell)],
            None => self
                .size
                .iter()
                .flat_map(|&size| self.cell.iter().map(move |&it| (size, it)))
                .collect(),
        };
        let methods = self.methods(&solver);
        let source = given.as_ref().and_then(|subject| subject.source.clone());
        let cases = |&(shape, cell): &((usize, usize), CellType)| -> Vec<_> {
            let case = |method| Case::new(method, shape, cell, &solver.problem, source.clone());
            methods.iter().map(case).collect()
        };
        let planned: Vec<_> = kinds.iter().flat_map(cases).collect();
        baseline
            .iter()
            .try_for_each(|baseline| baseline.check_covers(&planned, results.max_slowdown))?;

        let progress = self.progress.start(Unit::Steps);
        // Making a grid and warming up each count as a round.
        let (cells, rounds) =
            (|(rows, cols): (usize, usize)| rows.saturating_mul(cols) as u64, self.runs as u64 + 2);
        progress.set_total(
            kinds
                .iter()
                .fold(0, |all: u64, kind| all.saturating_add(cells(kind.0).saturating_mul(rounds))),
        );
        let (mut groups, mut meter) = (Vec::new(), Meter { progress, done: 0 });
        for kind @ &(shape, cell) in &kinds {
            let name = format!("{}x{} {}", shape.0, shape.1, cell.name());
            meter.show(0, format!("making {name}"));
            let subject = match given.take() {
                Some(subject) => subject,
                None => Subject::random(shape, cell, self.seed, self.pipeline, solver.memory)?,
            };
            let mut field: Vec<_> = methods.iter().map(|&it| Contender::new(it, &solver)).collect();
            // They take turns, so that a drift in the machine's speed hits them alike.
            for round in 0..=self.runs {
                meter.show(cells(shape), format!("timing {name}, run {round} of {}", self.runs));
                for contender in &mut field {
                    let seconds = time(contender, &subject)?;
                    contender.seconds.extend((round > 0).then_some(seconds));
                }
            }
            meter.done += cells(shape);
            let seed = self.input.is_none().then_some(self.seed);
            groups.push(Figures::of_field(
                cases(kind),
                &mut field,
                &subject,
                seed,
                baseline.as_ref(),
            ));
        }
        drop(meter);

        output.write(|out| figures::write(&groups, results.format(), out))?;
        let mut outputs = vec![output];
        if let Some(mut file) = plot_file {
            let title = format!("{} with {}", figures::cpu_name(), simd::level_name());
            file.write(|out| out.write_all(plot::draw(&groups, &title)?.as_bytes()))?;
            outputs.push(file);
        }
        Output::finish_together(outputs)?;
        let failures: Vec<_> = groups.iter().flat_map(|group| results.failures(group)).collect();
        failures.iter().for_each(|failure| say(failure));
        Ok(if failures.is_empty() { Exit::Success } else { Exit::Failure })
    }

    /// The first is the one that speedups are measured from.
    fn methods(&self, solver: &Solver) -> Vec<Method> {
        let asked = if self.threads.is_empty() { &[1, 0][..] } else { &self.threads };
        let threads = asked.iter().map(|&threads| Pool::new(threads).threads());
        let all: Vec<_> = if let Some(format) = self.pipeline {
            threads.map(|it| Method::Pipeline(format, it)).chain([Method::Read(format)]).collect()
        } else if !solver.problem.moves.is_sweep() {
            [1].into_iter().chain(threads).map(Method::Search).collect()
        } else {
            let others = self.solver.iter().filter(|&&algorithm| algorithm != Algorithm::Scalar);
            let others = others.flat_map(|&it| threads.clone().map(move |n| Method::Sweep(it, n)));
            [Method::Sweep(Algorithm::Scalar, 1)].into_iter().chain(others).collect()
        };
        let is_new = |&(index, method): &(usize, &Method)| !all[..index].contains(method);
        all.iter().enumerate().filter(is_new).map(|(_, &method)| method).collect()
    }
}

struct Meter {
    progress: Progress,
    done: u64,
}

impl Meter {
    fn show(&mut self, newly_done: u64, label: String) {
        self.done += newly_done;
        self.progress.update(self.done, label);
    }
}

/// The seconds that one solve takes.
fn time(contender: &mut Contender, subject: &Subject) -> Result<f64> {
    let (started, mut solves, mut batch) = (Instant::now(), 0, 1u32);
    while started.elapsed() < SHORTEST_RUN {
        (0..batch).try_for_each(|_| contender.run(subject))?;
        solves += batch;
        batch *= 2;
    }
    Ok(started.elapsed().as_secs_f64() / f64::from(solves.max(1)))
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
            if let Some((ratio, most)) = figures.vs_baseline.flatten().zip(self.max_slowdown)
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
