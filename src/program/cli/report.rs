//! The sink of `solve`, `check` and `judge`. It sends each row everywhere it must go: results, reports and standard error.

use std::borrow::Cow;
use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use super::judge::{GENERATED, Trials};
use super::progress::Progress;
use super::protect::holds_results;
use super::{Stop, say};
use crate::error::{Error, Warning, counted};
use crate::inputs::Input;
use crate::pipeline::{Sink, Summary};
use crate::pool::BufferPool;
use crate::program::cache::Cache;
use crate::program::check::{Answers, Scope, Standard};
use crate::program::results::{Results, Tally, Unprinted};
use crate::program::wording;
use crate::program::write::{Formatter, Junit, Output, npy, with_commas};
use crate::row::{Asked, Row, Status};

const WRITE_BYTES: usize = 128 << 10;
const MAX_KEPT_BYTES: usize = 4 << 20;
/// How long a slow run may hold results back, and how often progress is updated.
const TICK: Duration = Duration::from_millis(50);
/// How many errors, failures and warnings are each listed before they are only counted.
pub(super) const LISTED: u64 = 20;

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

pub(super) struct Report<'a> {
    pub inputs: &'a [Input],
    pub formatter: Formatter<'a>,
    pub output: Output,
    pub junit: Option<Junit>,
    pub costs: Option<Output>,
    pub answers: Option<(Answers, &'a Standard)>,
    pub trials: Option<Trials<'a>>,
    pub cache: Option<&'a Cache>,
    pub texts: &'a BufferPool<Vec<u8>>,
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

#[derive(Default)]
pub(super) struct State {
    pub tally: Tally,
    pub warnings: u64,
    /// Why the run cannot go on.
    stop: Option<Stop>,
    failed_fast: bool,
    pending: Vec<u8>,
    bytes_read: u64,
    /// Whether the inputs have been sized for the progress.
    is_sized: bool,
    last_tick: Option<Instant>,
    /// How many of each [`Note`] were due.
    noted: [u64; 3],
}

impl Report<'_> {
    /// Finishes what the task could not do out of order, and reports the row.
    fn add(&mut self, mut row: Row<'_>, rest: Unprinted) -> Result<(), Stop> {
        self.cache.into_iter().for_each(|cache| cache.add_row(&row, &rest));
        let input = &self.inputs[rest.input];
        if let Some((answers, standard)) = self.answers.as_mut().filter(|it| it.0.are_for(input)) {
            match (answers.claim(&row, input, standard), &rest.question) {
                (Ok(stated), Some(question)) => standard.note_stated(&mut row, stated, question),
                (expected, _) => standard.grade(&mut row, expected, &rest.evidence),
            }
        }
        if let Some((trials, question)) = self.trials.as_mut().zip(rest.question) {
            trials.add(&mut row, &question)?;
        }
        self.save_costs(&row, rest.costs)?;
        self.state.failed_fast = self.fail_fast && row.status.is_bad();
        self.record(&row)
    }

    fn record(&mut self, row: &Row<'_>) -> Result<(), Stop> {
        self.state.tally.count(row);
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
        self.state.warnings += u64::from(row.warning.is_some());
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
            // A bad query's message says where it is.
            (Status::Error, Some(message))
                if row.file.is_some() && row.query.is_some_and(|query| query.ends.is_none()) =>
            {
                self.note(Note::Error, || message.to_string())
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

    fn save_costs(&mut self, row: &Row<'_>, costs: Option<Vec<f64>>) -> Result<(), Stop> {
        let Some(output) = &mut self.costs else { return Ok(()) };
        if self.state.tally.records() > 0 {
            return Err(wording::usage(
                "--save-costs saves one grid's costs, but the input holds more",
            )
            .into());
        }
        if let Some((shape, costs)) = row.shape.zip(costs) {
            output.write(|out| npy::decimals(shape, &costs, out))?;
        }
        Ok(())
    }

    /// Adds the expected costs that found no grid, and writes out the rest.
    pub fn finish(&mut self, scope: &Scope<'_>, unused: &[Warning]) -> Result<(), Stop> {
        self.state.stop.take().map_or(Ok(()), Err)?;
        let answers = self.answers.take().filter(|_| !self.state.failed_fast);
        let orphans = answers.into_iter().flat_map(|(answers, standard)| {
            answers
                .orphans(scope, standard)
                .into_iter()
                .map(|it| (standard.cost_of(&it.expected, None), it))
        });
        for (expected, orphan) in orphans {
            let (status, message) = match &expected {
                Ok(_) => {
                    (Status::Fail, "a cost is expected, but there is no such grid".to_string())
                }
                Err(why) => (Status::Error, format!("{why}, and there is no such grid")),
            };
            self.record(&Row {
                source: Cow::Borrowed(&orphan.source),
                index: orphan.index,
                query: orphan.query.map(|number| Asked { number, ends: None }),
                id: orphan.id.map(Cow::Owned),
                status,
                message: Some(message.into()),
                expected: expected.ok(),
                ..Row::default()
            })?;
        }
        if let Some(warning) =
            self.trials.as_ref().and_then(|it| it.weak_grids(self.state.tally.records(), self.noun))
        {
            self.warn(GENERATED, &warning);
        }
        self.formatter.finish(&mut self.state.pending)?;
        self.write_pending(&[])?;
        self.state.warnings += if self.strict { 0 } else { unused.len() as u64 };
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

    /// Shows all that is known so far.
    fn catch_up(&mut self) {
        self.state.last_tick = Some(Instant::now());
        self.show_progress();
        self.formatter.flush(&mut self.state.pending);
        let result = self.write_pending(&[]);
        self.remember(result);
    }

    fn flow(&self) -> ControlFlow<()> {
        if self.state.failed_fast || self.state.stop.is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    fn warn(&mut self, source: &str, warning: &Warning) {
        self.state.warnings += 1;
        self.note(Note::Warning, || format!("warning: {source}: {}", wording::warning(warning)));
    }

    fn remember(&mut self, result: Result<(), Stop>) {
        if let Err(stop) = result {
            self.state.stop.get_or_insert(stop);
        }
    }
}

impl Sink<Results> for Report<'_> {
    fn results(&mut self, Results { mut text, tally, rows, failure }: Results) -> ControlFlow<()> {
        self.state.tally.add(&tally);
        let written = self.write_text(&text);
        self.remember(written.and(failure.map_or(Ok(()), |failure| Err(failure.into()))));
        // A rare larger buffer is not worth holding.
        if (1..=MAX_KEPT_BYTES).contains(&text.capacity()) {
            text.clear();
            self.texts.give(text);
        }
        for (row, rest) in rows {
            self.flow()?;
            let added = self.add(row, rest);
            self.remember(added);
        }
        self.flow()
    }

    fn progress(&mut self, read: &Summary) {
        self.cache.into_iter().for_each(|cache| cache.add_progress(read));
        self.state.bytes_read += read.bytes();
        read.warnings()
            .for_each(|(source, warning)| self.warn(source.unwrap_or_default(), warning));
    }

    fn input_ended(&mut self, index: usize) {
        self.cache.into_iter().for_each(|cache| cache.finish_input(index));
    }

    fn tick(&mut self, is_paused: bool) -> ControlFlow<()> {
        if is_paused || self.state.last_tick.get_or_insert_with(Instant::now).elapsed() >= TICK {
            self.catch_up();
        }
        self.flow()
    }
}

/// Results that were left among the inputs are read as bad grids.
fn hint_at_results(row: &Row<'_>) -> &'static str {
    let path = Path::new(&*row.source);
    // The look at the file is outside the memory limit, and may hold much of it.
    let is_small = || path.metadata().is_ok_and(|it| it.is_file() && it.len() <= 8 << 20);
    if row.index == Some(0) && row.line.is_some() && is_small() && holds_results(path) {
        " (if this file holds earlier results, move it or leave it out with --glob)"
    } else {
        ""
    }
}
