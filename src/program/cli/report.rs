//! Sends each outcome of a run everywhere it must go: results, reports and standard error.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::progress::Progress;
use super::protect::holds_results;
use super::{Stop, say};
use crate::batch::{Asked, Input, Observer, Outcome, Printed, Summary};
use crate::cost::CostRange;
use crate::error::{Error, Warning, counted};
use crate::program::check::{Checker, Scope, Verdict};
use crate::program::wording;
use crate::program::write::{Formatter, Junit, Output, Row, Status, npy, with_commas};

const WRITE_BYTES: usize = 128 << 10;
/// How long a slow run may hold results back, and how often progress is updated.
const TICK: Duration = Duration::from_millis(50);
/// How many errors, failures and warnings are each listed before they are only counted.
const LISTED: u64 = 20;

/// What is listed on standard error.
#[derive(Clone, Copy)]
enum Note {
    Error,
    Failure,
    Warning,
}

/// What each record answers.
#[derive(Clone, Copy)]
pub(super) enum Noun {
    Grid,
    Query,
}

impl Noun {
    pub fn counted(self, count: u64) -> String {
        match (self, count) {
            (Self::Grid, _) => counted(with_commas(count), "grid"),
            (Self::Query, 1) => "1 query".into(),
            (Self::Query, _) => format!("{} queries", with_commas(count)),
        }
    }
}

#[derive(Default)]
pub(super) struct Tally {
    statuses: [u64; 5],
    pub warnings: u64,
    pub costs: CostRange,
}

impl Tally {
    pub fn of(&self, status: Status) -> u64 {
        self.statuses[status as usize]
    }

    pub fn records(&self) -> u64 {
        self.statuses.iter().sum()
    }
}

pub(super) struct Report<'a> {
    pub inputs: &'a [Input],
    pub formatter: Formatter,
    pub output: Output,
    pub junit: Option<Junit>,
    pub costs: Option<Output>,
    pub checker: Option<Checker>,
    pub progress: Progress,
    /// How many grids will come, if they are counted in place of bytes.
    pub known_grids: Option<u64>,
    pub noun: Noun,
    pub fail_fast: bool,
    pub strict: bool,
    /// Whether results and standard error go to one screen.
    pub shares_screen: bool,
    pub state: State,
}

pub(super) struct State {
    pub tally: Tally,
    /// Why the run cannot go on.
    pub stop: Option<Stop>,
    pub failed_fast: bool,
    pending: Vec<u8>,
    bytes_read: u64,
    /// Whether the inputs have been sized for the progress.
    is_sized: bool,
    last_tick: Instant,
    /// How many of each [`Note`] were due.
    noted: [u64; 3],
}

impl Default for State {
    fn default() -> Self {
        let (tally, stop, failed_fast, pending, bytes_read, is_sized, noted) = Default::default();
        Self {
            tally,
            stop,
            failed_fast,
            pending,
            bytes_read,
            is_sized,
            last_tick: Instant::now(),
            noted,
        }
    }
}

impl Report<'_> {
    /// Reports a grid, and says whether the run goes on.
    #[inline]
    pub fn add(&mut self, row: &Row<'_>) -> ControlFlow<()> {
        let recorded = self.record(row);
        self.remember(recorded);
        self.state.failed_fast = self.fail_fast && row.status.is_bad();
        self.flow()
    }

    #[inline]
    fn record(&mut self, row: &Row<'_>) -> Result<(), Stop> {
        self.state.tally.statuses[row.status as usize] += 1;
        let cost = row.solution.and_then(|solution| solution.cost());
        self.state.tally.costs = cost.into_iter().fold(self.state.tally.costs, CostRange::with);
        let mut spilled = Ok(());
        self.formatter.row(row, &mut self.state.pending, &mut |text| {
            if spilled.is_ok() {
                spilled = self.output.write(|out| out.write_all(text));
            }
            text.clear();
        });
        spilled?;
        if let Some(junit) = &mut self.junit {
            junit.row(row).map_err(|cause| {
                Error::from_io("cannot write a temporary file for --junit", cause)
            })?;
        }
        if row.status.is_bad() || row.warning.is_some() {
            self.diagnose(row);
        }
        self.write_text(&[])
    }

    #[cold]
    fn diagnose(&mut self, row: &Row<'_>) {
        self.state.tally.warnings += u64::from(row.warning.is_some());
        // A table on the same screen already says it all.
        if self.shares_screen && matches!(self.formatter, Formatter::Table(_)) {
            return;
        }
        match (row.status, &row.message) {
            // Without a line, only its name tells a record from the others.
            (Status::Error, Some(message))
                if row.line.is_none() && (row.id.is_some() || row.index > Some(0)) =>
            {
                self.note(Note::Error, || format!("{}: {}: {message}", row.source, row.name()))
            }
            (Status::Error, Some(message)) => self.note(Note::Error, || {
                format!("{}: {message}{}", row.place(), hint_at_results(row))
            }),
            (Status::Fail, Some(message)) => {
                self.note(Note::Failure, || format!("{}: {}: {message}", row.place(), row.name()))
            }
            _ => {}
        }
        if let Some(warning) = &row.warning {
            self.note(Note::Warning, || format!("warning: {}: {warning}", row.place()));
        }
    }

    fn note(&mut self, kind: Note, line: impl FnOnce() -> String) {
        self.state.noted[kind as usize] += 1;
        if self.state.noted[kind as usize] <= LISTED {
            if self.shares_screen {
                self.catch_up();
            }
            self.progress.around(|| say(&line()));
        }
    }

    pub fn start(&mut self) {
        self.formatter.start(&mut self.state.pending);
        self.show_progress();
    }

    fn show_progress(&mut self) {
        let (State { tally, bytes_read, is_sized, .. }, progress) =
            (&mut self.state, &self.progress);
        let grids = self.noun.counted(tally.records());
        if let Some(total) = self.known_grids {
            progress.set_total(total);
            return progress.update(tally.records(), format!("{grids} of {}", with_commas(total)));
        }
        if progress.is_due()
            && !std::mem::replace(is_sized, true)
            && let Some(total) = self.inputs.iter().map(Input::size).sum()
        {
            progress.set_total(total);
        }
        progress.update(*bytes_read, grids);
    }

    /// Short texts are gathered, so that they share a write.
    fn write_text(&mut self, text: &[u8]) -> Result<(), Stop> {
        if text.len() < WRITE_BYTES / 4 {
            self.state.pending.extend_from_slice(text);
            return if self.state.pending.len() >= WRITE_BYTES {
                self.write_pending(&[])
            } else {
                Ok(())
            };
        }
        self.write_pending(text)
    }

    fn write_pending(&mut self, more: &[u8]) -> Result<(), Stop> {
        if self.state.pending.is_empty() && more.is_empty() {
            return Ok(());
        }
        let mut write = || {
            self.output.write(|out| {
                out.write_all(&self.state.pending).and_then(|()| out.write_all(more))
            })?;
            self.output.flush()
        };
        let written = if self.shares_screen { self.progress.around(write) } else { write() };
        self.state.pending.clear();
        Ok(written?)
    }

    fn flush(&mut self, is_end: bool) -> Result<(), Stop> {
        self.formatter.flush(&mut self.state.pending, is_end);
        self.write_pending(&[])
    }

    fn save_costs(&mut self, outcome: &Outcome) -> Result<(), Stop> {
        let Some(output) = &mut self.costs else { return Ok(()) };
        if self.state.tally.records() > 0 {
            return Err(wording::usage(
                "--save-costs saves one grid's costs, but the input holds more",
            )
            .into());
        }
        if let Ok(solution) = outcome.result() {
            output.write(|out| npy::cumulative_costs(solution, out))?;
        }
        Ok(())
    }

    /// Adds the expected costs that found no grid, and writes out the rest.
    pub fn finish(&mut self, scope: &Scope<'_>, unused: &[Warning]) -> Result<(), Stop> {
        self.state.stop.take().map_or(Ok(()), Err)?;
        let checker = self.checker.take().filter(|_| !self.state.failed_fast);
        for orphan in checker.map(|checker| checker.orphans(scope)).unwrap_or_default() {
            let (status, message) = match orphan.expected.cost() {
                Ok(_) => {
                    (Status::Fail, "a cost is expected, but there is no such grid".to_string())
                }
                Err(why) => (Status::Error, format!("{why}, and there is no such grid")),
            };
            self.record(&Row {
                source: &orphan.source,
                index: orphan.index,
                query: orphan.query.map(|number| Asked { number, ends: None }),
                id: orphan.id.as_ref(),
                meta: &[],
                status,
                solution: None,
                line: None,
                message: Some(message.into()),
                warning: None,
                expected: orphan.expected.cost().ok(),
                attempt: None,
            })?;
        }
        self.flush(true)?;
        self.state.tally.warnings += if self.strict { 0 } else { unused.len() as u64 };
        for warning in unused {
            let severity = if self.strict { "error" } else { "warning" };
            self.progress.around(|| say(&format!("{severity}: {}", wording::warning(warning))));
        }
        for (count, noun) in
            self.state.noted.into_iter().zip(["more error", "more failure", "more warning"])
        {
            if count > LISTED {
                self.progress.around(|| say(&format!("... and {}", counted(count - LISTED, noun))));
            }
        }
        Ok(())
    }

    /// Catches up now and then.
    pub fn tick(&mut self) {
        if self.state.last_tick.elapsed() >= TICK {
            self.catch_up();
        }
    }

    /// Shows all that is known so far.
    pub fn catch_up(&mut self) {
        self.state.last_tick = Instant::now();
        self.show_progress();
        let result = self.flush(false);
        self.remember(result);
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.state.failed_fast || self.state.stop.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    pub fn remember(&mut self, result: Result<(), Stop>) {
        if let Err(stop) = result {
            self.state.stop.get_or_insert(stop);
        }
    }
}

impl Observer for Report<'_> {
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()> {
        let mut row = Row::of_outcome(outcome);
        let judged = self.checker.as_mut().map(|checker| checker.judge(outcome));
        if let Some((verdict, expected)) = &judged {
            row.expected = *expected;
            (row.status, row.message) = match verdict {
                Verdict::Pass => (Status::Pass, None),
                Verdict::Fail(why) => (Status::Fail, Some(why.as_str().into())),
                Verdict::Error(why) => (Status::Error, Some(why.as_str().into())),
                Verdict::Unanswered => (row.status, row.message),
            };
        }
        let saved = self.save_costs(outcome);
        self.remember(saved);
        self.flow()?;
        self.add(&row)
    }

    fn printed(&mut self, text: &[u8], answers: &Printed) -> ControlFlow<()> {
        let Tally { statuses, costs, .. } = &mut self.state.tally;
        if let Some((low, high)) = answers.costs.0 {
            *costs = costs.with(low).with(high);
        }
        if self.checker.is_some() {
            statuses[Status::Pass as usize] += answers.grids;
        } else {
            statuses[Status::Ok as usize] += answers.grids - answers.unreachable;
            statuses[Status::Unreachable as usize] += answers.unreachable;
        }
        let result = self.write_text(text);
        self.remember(result);
        self.flow()
    }

    fn source_started(&mut self, input: &Input, name: &str) {
        if let Some(checker) = &mut self.checker {
            checker.start_source(input, name);
        }
    }

    fn warning(&mut self, source: &str, line: Option<u64>, warning: &Warning) {
        let warning = wording::warning(warning);
        self.state.tally.warnings += 1;
        let line = line.map_or_else(String::new, |line| format!(":{line}"));
        self.note(Note::Warning, || format!("warning: {source}{line}: {warning}"));
    }

    fn progress(&mut self, so_far: &Summary, is_paused: bool) -> ControlFlow<()> {
        self.state.bytes_read = so_far.bytes;
        if is_paused {
            self.catch_up()
        } else {
            self.tick()
        }
        self.flow()
    }
}

/// Results that were left among the inputs are read as bad grids.
fn hint_at_results(row: &Row<'_>) -> &'static str {
    let path = Path::new(row.source);
    // The look at the file is outside the memory limit, and may hold much of it.
    let is_small = || path.metadata().is_ok_and(|it| it.is_file() && it.len() <= 8 << 20);
    if row.index == Some(0) && row.line.is_some() && is_small() && holds_results(path) {
        " (if this file holds earlier results, move it or leave it out with --glob)"
    } else {
        ""
    }
}
