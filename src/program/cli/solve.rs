//! `pathsum solve` and `pathsum check`: one run, with or without answers to compare.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Instant;

use clap::Args;

use super::flags::{ALGORITHMS, ProblemFlags};
use super::inputs::InputFlags;
use super::printer::PlainResults;
use super::progress::{self, Progress};
use super::reading::ReadFlags;
use super::report::{Report, State};
use super::totals::Totals;
use super::values::{self, one_of};
use super::{Exit, Stop, definition, print, say, stdout_has_colour, warn_of_extension};
use crate::batch::{Hooks, Input, Inspector, Printer, ResultCache, Settings};
use crate::error::Error;
use crate::names::is_stdio;
use crate::program::cache::Cache;
use crate::program::check::{Checker, PathInspector, Scope, Standard};
use crate::program::wording;
use crate::program::write::{Columns, Format, Formatter, Junit, Output, PathStyle};
use crate::solve::Algorithm;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum solve grids/ -o results.csv
  pathsum solve terrain.asc --moves eight-way --weights geometric --path
  echo '[[1,3,1],[1,5,1],[4,2,1]]' | pathsum solve")]
pub(super) struct Solve {
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    problem: ProblemFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    running: RunFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Results")]
struct ResultFlags {
    /// Write the results to FILE, whole or not at all; .gz and .zst compress
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// How to write them [default: csv for -o *.csv, a table on a terminal, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
    /// Add the path itself
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "cells")]
    path: Option<PathStyle>,
    /// Carry a JSON key, or a Parquet or CSV column, into the results
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    /// Write the totals to FILE as JSON
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Save the cost of reaching each cell of the one grid
    #[arg(long, value_name = "FILE.npy")]
    save_costs: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
struct RunFlags {
    /// The number of threads [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = values::positive)]
    threads: Option<usize>,
    /// How rows are swept; the answers are the same
    #[arg(long, default_value = "auto", value_parser = one_of(ALGORITHMS))]
    solver: Algorithm,
    /// Keep each file's results in DIR, and reuse them while it is unchanged
    #[arg(long, value_name = "DIR", conflicts_with = "save_costs")]
    cache: Option<PathBuf>,
    /// How progress is shown on standard error
    #[arg(long, value_name = "STYLE", default_value = "auto")]
    progress: progress::Style,
    /// Show no progress and no closing summary
    #[arg(short, long)]
    quiet: bool,
    /// Stop after the first bad grid
    #[arg(long)]
    fail_fast: bool,
    /// Treat what would be a warning as an error
    #[arg(long)]
    strict: bool,
}

impl RunFlags {
    fn progress_style(&self) -> progress::Style {
        if self.quiet { progress::Style::None } else { self.progress }
    }
}

#[derive(Args)]
pub(super) struct Check {
    #[command(flatten)]
    answers: AnswerFlags,
    #[command(flatten)]
    solve: Solve,
}

pub(super) const CHECK_EXAMPLES: &str = "\
Examples:
  pathsum check grids/                           each record has its expected cost
  pathsum check grids/ --expected results.ndjson
  pathsum check inputs/ --expected answers/ --junit report.xml --format github";

#[derive(Args)]
#[command(next_help_heading = "Checking")]
pub(super) struct AnswerFlags {
    /// Take expected costs from earlier results, or from a directory of answer files
    #[arg(long, value_name = "FILE|DIR")]
    expected: Option<PathBuf>,
    /// The relative difference allowed between decimal costs
    #[arg(long, value_name = "X", default_value = "1e-9", value_parser = values::not_negative)]
    tolerance: f64,
    /// Write a JUnit XML report to FILE
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Check {
    pub fn run(&self) -> Result<Exit, Stop> {
        self.solve.run(Some(&self.answers))
    }
}

impl Solve {
    pub fn run(&self, answers: Option<&AnswerFlags>) -> Result<Exit, Stop> {
        let is_check = answers.is_some();
        if self.input.names_none() && io::stdin().is_terminal() {
            let help = definition(Some(if is_check { "check" } else { "solve" })).render_help();
            anstream::eprint!("{}", help.ansi());
            return Ok(Exit::NoRun);
        }
        let (started, settings) = (Instant::now(), self.settings()?);
        let ResultFlags { output, summary, save_costs, .. } = &self.results;
        let (expected, junit) =
            answers.map_or((None, &None), |answers| (answers.expected.as_deref(), &answers.junit));
        let outputs: Vec<_> =
            [output, summary, save_costs, junit].into_iter().filter_map(Option::as_deref).collect();
        let cache_folder = self.running.cache.as_deref();
        let mut found = self.input.discover(&outputs, expected, cache_folder)?;
        if !settings.ignores_config {
            found.configure()?;
        }
        let inputs = self.input.shard_of(&found.inputs)?;
        if self.input.list_files {
            return list_files(inputs);
        }
        let standard = answers.map(|answers| Standard { tolerance: answers.tolerance });
        let checker = standard.map(|it| Checker::new(expected, it, &found.inputs)).transpose()?;
        let (format, keep) = (self.format(), settings.options.keep.clone());
        let columns = Columns { expected: is_check, path: self.results.path, keep };
        let cache =
            cache_folder.map(|folder| Cache::open(folder, &settings, is_check)).transpose()?;
        // Every output is opened before the work, so that a bad name costs no time.
        let create = |path: &Option<PathBuf>| {
            path.as_deref().map(|path| Output::create(Some(path))).transpose()
        };
        let (summary_file, junit_file) = (create(summary)?, create(junit)?);
        let mut report = Report {
            inputs,
            formatter: Formatter::new(
                format,
                &columns,
                self.writes_to_terminal() && stdout_has_colour(),
            ),
            output: Output::create(output.as_deref())?,
            junit: junit.is_some().then(Junit::new),
            costs: create(save_costs)?,
            checker,
            progress: Progress::start(self.running.progress_style()),
            fail_fast: self.running.fail_fast,
            strict: self.running.strict,
            shares_screen: self.writes_to_terminal() && io::stderr().is_terminal(),
            state: State::default(),
        };
        report.start();
        // These keep state from one record to the next, so they need each in its turn.
        let needs_order = format == Format::Table
            || expected.is_some()
            || junit.is_some()
            || save_costs.is_some()
            || cache.is_some();
        let (inspector, printer) =
            (PathInspector(settings.solver.problem), PlainResults { format, columns, standard });
        let hooks = Hooks {
            inspector: is_check.then_some(&inspector as &dyn Inspector),
            printer: (!needs_order).then_some(&printer as &dyn Printer),
            cache: cache.as_ref().map(|cache| cache as &dyn ResultCache),
        };
        let mut read = settings.run(inputs, hooks, &mut report);
        read.add_passed_over(&found.passed_over);
        let other_shards = self.input.other_shards(&found.inputs, inputs);
        // Another shard may have the input that an option is for.
        let unused =
            if self.input.is_sharded() { Vec::new() } else { read.usage.unused(&settings.options) };
        report.finish(&Scope { read: inputs, other_shards, walk: &found }, &unused)?;

        let Report { output, junit, costs, progress, state: State { tally, .. }, .. } = report;
        drop(progress);
        let seconds = started.elapsed().as_secs_f64();
        let fails_strictly = self.running.strict && !unused.is_empty();
        if let Some(failure) = cache.as_ref().and_then(Cache::failure) {
            say(&format!("warning: {}", wording::error(&failure)));
        }
        let (cached, has_further_formats) =
            (cache.as_ref().map_or(0, Cache::hits), found.has_further_formats);
        let totals =
            Totals { read, tally, seconds, cached, has_further_formats, is_check, fails_strictly };
        let mut outputs = Vec::from_iter(summary_file);
        for file in &mut outputs {
            file.write(|out| writeln!(out, "{}", totals.json()))?;
        }
        // Other shards may hold the grids.
        if totals.read.grids() == 0 && (!self.input.is_sharded() || found.inputs.is_empty()) {
            // The totals tell a script why there are no results.
            Output::finish_together(outputs)?;
            let passed_over = totals.passed_over();
            return Err(
                wording::usage(format!("no grid was found in the input{passed_over}")).into()
            );
        }
        outputs.push(output);
        if totals.read.grids() > totals.read.errors() {
            outputs.extend(costs);
        }
        if let Some((junit, mut file)) = junit.zip(junit_file) {
            file.write(|out| junit.finish(seconds, out))?;
            outputs.push(file);
        }
        Output::finish_together(outputs)?;
        if !self.running.quiet {
            say(&totals.sentence());
        }
        // The process is about to end, and freeing a long list of inputs takes a while.
        std::mem::forget(found);
        Ok(totals.exit())
    }

    fn settings(&self) -> Result<Settings, Error> {
        let solver = self
            .problem
            .solver()
            .algorithm(self.running.solver)
            .threads(self.running.threads.unwrap_or(0));
        let solver = solver
            .route(self.results.path.is_some())
            .cumulative_costs(self.results.save_costs.is_some());
        let options =
            self.results.keep.iter().fold(self.read.options.clone(), |it, name| it.keep(name));
        let mut settings = Settings::new(solver, options, self.running.strict)?;
        settings.selection = self.input.selection()?;
        settings.ignores_config = self.read.ignores_config;
        Ok(settings)
    }

    fn writes_to_terminal(&self) -> bool {
        self.results.output.as_deref().is_none_or(is_stdio) && io::stdout().is_terminal()
    }

    fn format(&self) -> Format {
        let by_place = match &self.results.output {
            _ if self.writes_to_terminal() => Format::Table,
            Some(path) => Format::for_file(path),
            None => Format::Ndjson,
        };
        if self.results.format.is_none() {
            warn_of_extension(self.results.output.as_deref(), "NDJSON");
        }
        self.results.format.unwrap_or(by_place)
    }
}

fn list_files(inputs: &[Input]) -> Result<Exit, Stop> {
    for input in inputs {
        if let Some(warning) = input.dangling_link() {
            say(&format!("warning: {}: {}", input.name, wording::warning(&warning)));
        }
    }
    let mut paths = inputs
        .iter()
        .filter(|input| input.dangling_link().is_none())
        .map(|input| input.path_or_name().as_encoded_bytes());
    print(|out| paths.try_for_each(|path| out.write_all(&[path, b"\0"].concat())))
}
