//! The last stage of a batch: parcels arrive in order, on the thread that started it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use super::input::Input;
use super::outbox::{Event, Parcel, Printed};
use super::outcome::{Outcome, Summary};
use super::run::Run;
use crate::error::Warning;

/// Is told of a run's progress. Breaking stops the run.
pub(crate) trait Observer {
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()>;

    /// Only a run with a printer calls this.
    fn printed(&mut self, _text: &[u8], _answers: &Printed) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }

    fn source_started(&mut self, _input: &Input, _name: &str) {}

    /// A warning that belongs to no grid.
    fn warning(&mut self, _source: &str, _line: Option<u64>, _warning: &Warning) {}

    /// `is_paused` says that the run is waiting for input.
    fn progress(&mut self, _so_far: &Summary, _is_paused: bool) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

pub(super) struct Delivery<'a> {
    run: &'a Run<'a>,
    inputs: &'a [Input],
    observer: &'a mut dyn Observer,
    source: Arc<str>,
    pub summary: Summary,
}

impl<'a> Delivery<'a> {
    pub fn new(run: &'a Run<'a>, inputs: &'a [Input], observer: &'a mut dyn Observer) -> Self {
        Self { run, inputs, observer, source: Arc::default(), summary: Summary::default() }
    }

    /// Reports the next parcel, if it comes in time.
    pub fn deliver_next(&mut self, patience: Duration) {
        let parcel = self.run.outbox.take(patience);
        // What was cut short by the stop is no result.
        if self.run.cancel.is_cancelled() {
            return;
        }
        let next = parcel.as_ref().map(|parcel| parcel.next);
        if self.report(parcel.unwrap_or_default()).is_break() {
            self.run.stop();
        } else if let Some(next) = next {
            self.run.outbox.advance_to(next);
            self.run.pool.wake();
        }
    }

    fn report(&mut self, mut parcel: Parcel) -> ControlFlow<()> {
        let Self { observer, summary, .. } = self;
        summary.bytes += parcel.bytes_read;
        summary.usage = summary.usage.with(parcel.usage);
        for event in parcel.events {
            if let Some(cache) = self.run.cache {
                cache.remember(&event);
            }
            match event {
                Event::InputStart(_) | Event::InputEnd => {}
                Event::Source { input, name } => {
                    observer.source_started(&self.inputs[input], &name);
                    self.source = name;
                }
                Event::PassedOver(kind) => *summary.passed_over.entry(kind).or_default() += 1,
                Event::Answer { index, answer } => {
                    summary.grids += 1;
                    summary.cells += answer.cells().unwrap_or(0);
                    summary.errors += u64::from(answer.result.is_err());
                    let (source, options) =
                        (Arc::clone(&self.source), Arc::clone(&self.run.options));
                    observer.outcome(&Outcome::new(source, index, answer, options))?;
                }
                Event::Printed(printed) => {
                    summary.grids += printed.grids;
                    summary.cells += printed.cells;
                    observer.printed(&parcel.text[printed.text.clone()], &printed)?;
                }
                Event::Warning { line, warning } => observer.warning(&self.source, line, &warning),
                Event::EmptySource => summary.empty_sources.push(self.source.to_string()),
            }
        }
        // Enough for the results of a row group. A rare larger buffer is not worth holding.
        let most_kept = 2 * self.run.solver.sizes.max_job_bytes();
        if (1..=most_kept).contains(&(parcel.text.capacity() as u64)) {
            parcel.text.clear();
            self.run.printouts.give(parcel.text);
        }
        observer.progress(summary, parcel.is_before_pause)
    }
}
