//! One run over many grids, which `solve`, `check` and `judge` share.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;

use super::flags::{ProblemFlags, QueryFlags};
use super::inputs::InputFlags;
use super::judge::{Judging, Trials};
use super::listing::{list_files, list_passed_over};
use super::progress::Unit;
use super::protect::Writes;
use super::reading::ReadFlags;
use super::report::{Noun, Report, State};
use super::shared::{ResultFlags, RunFlags};
use super::totals::{Totals, passed_over};
use super::{Exit, Stop, say, screen, values, warn_of_extension};
use crate::error::Error;
use crate::inputs::Settings;

use crate::pipeline;
use crate::pool::BufferPool;
use crate::program::answer::{Answer, Check};
use crate::program::cache::Cache;
use crate::program::check::{Answers, Contest, Scope, Standard};
use crate::program::wording;
use crate::program::write::{Format, Formatter, Junit, Output, Screen};
use crate::read::ReadOptions;
use crate::row::{Columns, Status};
use crate::solve::Algorithm;

#[derive(Args)]
pub(super) struct BatchFlags {
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    pub problem: ProblemFlags,
    #[command(flatten)]
    queries: QueryFlags,
    #[command(flatten)]
    pub input: InputFlags,
    #[command(flatten)]
    read: ReadFlags,
    #[command(flatten)]
    running: RunFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Checking")]
pub(super) struct CompareFlags {
    /// The relative difference allowed between decimal costs
    #[arg(long, value_name = "X", default_value = "1e-9", value_parser = values::not_negative)]
    tolerance: f64,
    /// Also pass any cost that is within X of the expected one
    #[arg(long, value_name = "X", default_value = "0", value_parser = values::not_negative)]
    abs_tolerance: f64,
    /// The answer that means that there is no path, such as -1 or IMPOSSIBLE; null always does
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true, value_parser = values::answer)]
    unreachable: Option<String>,
    /// Write a JUnit XML report to FILE
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl CompareFlags {
    pub fn standard(&self) -> Standard {
        Standard {
            tolerance: self.tolerance,
            abs_tolerance: self.abs_tolerance,
            unreachable: self.unreachable.clone(),
        }
    }
}

/// What a command adds to the flags that all three have.
#[derive(Default)]
pub(super) struct Purpose<'a> {
    pub algorithm: Algorithm,
    pub cache: Option<&'a Path>,
    pub save_costs: Option<&'a Path>,
    pub compare: Option<&'a CompareFlags>,
    pub expected: Option<&'a Path>,
    pub judging: Option<&'a Judging<'a>>,
}

impl BatchFlags {
    pub fn run(&self, purpose: Purpose<'_>) -> Result<Exit, Stop> {
        let Purpose { cache: cache_folder, save_costs, compare, expected, judging, .. } = purpose;
        let (started, settings) = (Instant::now(), self.settings(&purpose)?);
        let (output, summary) = (self.results.output.as_deref(), self.results.summary.as_deref());
        let junit = compare.and_then(|compare| compare.junit.as_deref());
        let failures = judging.and_then(|judging| judging.failures_file);
        let outputs = [
            (output, Writes::Other),
            (summary, Writes::Other),
            (save_costs, Writes::Costs),
            (junit, Writes::Other),
            (failures, Writes::Failures),
        ];
        let outputs: Vec<_> =
            outputs.into_iter().filter_map(|(path, writes)| Some((path?, writes))).collect();
        let generated = judging.map(Judging::generated_input).transpose()?.flatten();
        let also_read = [expected, self.queries.queries.as_deref()];
        let mut found = self.input.discover(&outputs, also_read, cache_folder, generated)?;
        found.settle(&settings)?;
        // One shard's results must not move the bounds of the next.
        if self.input.list_files || self.input.is_sharded() {
            found.pass_over_results();
        }
        let inputs = self.input.shard_of(&found.inputs)?;
        if self.input.list_files {
            return list_files(inputs);
        }
        if self.input.list_passed_over {
            return list_passed_over(&found, inputs, &settings);
        }
        let (is_check, standard) = (compare.is_some(), compare.map(CompareFlags::standard));
        let standard = standard.as_ref();
        let answers = match expected.zip(standard) {
            Some((path, standard)) => Some(Answers::read(path, &found.inputs, standard)?),
            None => (is_check && found.inputs.iter().any(|it| it.is_test))
                .then(|| Answers::Contest(Contest::default())),
        };
        let has_answers = answers.is_some();
        let key = if let Some(Answers::Key(key, _)) = &answers { Some(key.clone()) } else { None };
        // A list needs every grid, in order, to tell whose cost is whose.
        if matches!(answers, Some(Answers::List(_))) && self.input.is_sharded() {
            let why = "a list of costs cannot be divided by --shard; give a directory of lists";
            return Err(wording::usage(why).into());
        }
        let queries = self.queries.read()?;
        let (format, keep) = (self.results.format()?, settings.options.keep.clone());
        let columns = Columns {
            query: queries.is_some(),
            expected: is_check,
            attempt: judging.is_some(),
            path: self.results.path,
            keep,
            ..Columns::default()
        };
        let check = match (judging, standard) {
            (Some(judging), _) => Check::Solver(&judging.examiner),
            (None, Some(standard)) if expected.is_some() => Check::Listed(standard, key.as_deref()),
            (None, standard) => standard.map_or(Check::None, Check::Own),
        };
        let cache = cache_folder.map(|folder| Cache::open(folder, &settings, check)).transpose()?;
        warn_of_extension(save_costs, "NPY");
        // Every output is opened before the work, so that a bad name costs no time.
        let create = |path: Option<&Path>| path.map(|path| Output::create(Some(path))).transpose();
        let (summary_file, junit_file) = (create(summary)?, create(junit)?);
        let mut failures_file = create(failures)?;
        let screen = if self.results.writes_to_terminal() { screen() } else { Screen::default() };
        let known_grids = judging.and_then(Judging::generated_count).filter(|_| queries.is_none());
        let noun = if queries.is_some() { Noun::Query } else { Noun::Grid };
        let texts = BufferPool::default();
        let mut report = Report {
            inputs,
            formatter: Formatter::new(format, &columns, screen),
            output: Output::create(output)?,
            junit: junit.is_some().then(Junit::new),
            costs: create(save_costs)?,
            answers: answers.zip(standard),
            trials: judging.map(Trials::new),
            cache: cache.as_ref(),
            texts: &texts,
            progress: self.running.progress.start(known_grids.map_or(Unit::Bytes, |_| Unit::Steps)),
            known_grids,
            noun,
            fail_fast: self.running.fail_fast,
            strict: self.running.strict,
            shares_screen: self.results.writes_to_terminal() && io::stderr().is_terminal(),
            state: State::default(),
        };
        report.start();
        // These keep state from one record to the next, so they need each in its turn.
        let needs_order = matches!(format, Format::Table | Format::Parquet)
            || has_answers
            || judging.is_some()
            || junit.is_some()
            || save_costs.is_some()
            || cache.is_some();
        let answer = Answer {
            inputs,
            columns: &columns,
            prints: (!needs_order).then_some(format),
            queries: queries.as_ref(),
            check,
            cache: cache.as_ref(),
            texts: &texts,
        };
        let mut read = pipeline::run(&settings, inputs, &answer, &mut report)?;
        found.passed_over.iter().for_each(|(name, reason)| read.pass_over(name, *reason));
        let other_shards = self.input.other_shards(&found.inputs, inputs);
        // Another shard may have the input that an option is for.
        let unused =
            if self.input.is_sharded() { Vec::new() } else { read.usage.unused(&settings.options) };
        let has_grids = report.state.tally.records() > 0;
        let has_costs = report.state.tally.cells > 0
            || report.state.tally.records() > report.state.tally.of(Status::Error);
        report.finish(&Scope { read: inputs, other_shards, walk: &found }, &unused)?;
        if let Some(failed) = report.trials.take().and_then(|trials| trials.failures) {
            failed.explain(&report.progress, failures_file.as_mut())?;
        }

        let Report { output, junit, costs, progress, state: State { tally, warnings, .. }, .. } =
            report;
        drop(progress);
        let seconds = started.elapsed().as_secs_f64();
        let fails_strictly = self.running.strict && !unused.is_empty();
        if let Some(failure) = cache.as_ref().and_then(Cache::failure) {
            say(&format!("warning: {}", wording::error(&failure)));
        }
        let cached = cache.as_ref().map_or(0, Cache::hits);
        // A file that was answered from the cache does not show which tables were for it.
        let configs = found.configs().filter(|&(_, has_applied)| has_applied || cached > 0);
        let configs = configs.map(|(name, _)| name.into()).collect();
        let totals = Totals {
            read,
            tally,
            warnings,
            noun,
            seconds,
            cached,
            configs,
            is_check,
            fails_strictly,
        };
        let mut outputs = Vec::from_iter(summary_file);
        for file in &mut outputs {
            file.write(|out| writeln!(out, "{}", totals.json()))?;
        }
        // Other shards may hold the grids.
        if !has_grids && (!self.input.is_sharded() || found.inputs.is_empty()) {
            // The totals tell a script why there are no results.
            Output::finish_together(outputs)?;
            let passed_over = passed_over(&totals.read);
            return Err(
                wording::usage(format!("no grid was found in the input{passed_over}")).into()
            );
        }
        outputs.push(output);
        outputs.extend(failures_file);
        if has_costs {
            outputs.extend(costs);
        }
        if let Some((junit, mut file)) = junit.zip(junit_file) {
            file.write(|out| junit.finish(seconds, out))?;
            outputs.push(file);
        }
        Output::finish_together(outputs)?;
        if !self.running.progress.quiet {
            say(&totals.sentence());
        }
        // The process is about to end, and freeing a long list of inputs takes a while.
        std::mem::forget(found);
        Ok(totals.exit())
    }

    fn settings(&self, purpose: &Purpose<'_>) -> Result<Settings, Error> {
        let solver = self
            .problem
            .solver()
            .algorithm(purpose.algorithm)
            .threads(self.running.threads.unwrap_or(0));
        let solver = solver
            .route(self.results.path.is_some())
            .cumulative_costs(purpose.save_costs.is_some());
        let options =
            self.results.keep.iter().fold(self.read.options.clone(), |it, name| it.keep(name));
        let options = ReadOptions { reads_answers: purpose.compare.is_some(), ..options };
        Ok(Settings {
            ignores_config: self.read.ignores_config,
            // A check that passes must have checked something in every file.
            refuses_empty_sources: self.running.strict || purpose.compare.is_some(),
            ..Settings::new(solver, options, self.input.selection()?)?
        })
    }
}
