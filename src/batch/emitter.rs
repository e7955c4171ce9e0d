//! The last stage of a batch: findings arrive in input order, and leave as numbered outcomes.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::Input;
use super::outcome::{Finding, Outcome, Summary};
use crate::error::{Cause, Error, ErrorKind, Warning};
use crate::read::Sequence;
use crate::solve::Solution;

/// Is told of a run's progress, on the thread that started it.
pub(crate) trait Observer {
    /// Breaking stops the run.
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()>;

    fn source_started(&mut self, _input: &Input) {}

    /// A warning that belongs to no grid.
    fn warning(&mut self, _source: &str, _line: Option<u64>, _warning: &Warning) {}

    /// The run is about to wait for input.
    fn pause(&mut self) {}

    fn progress(&mut self, _so_far: &Summary) {}
}

pub(super) struct Emitter<'a> {
    pub observer: &'a mut dyn Observer,
    pub summary: Summary,
    strict: bool,
    /// Reused, so that the source's name is not shared anew for each grid.
    outcome: Outcome,
    sequence: Sequence,
    bytes_before_source: u64,
}

impl<'a> Emitter<'a> {
    pub fn new(observer: &'a mut dyn Observer, strict: bool) -> Self {
        let outcome = Outcome {
            source: Arc::default(),
            index: 0,
            warning: Default::default(),
            finding: Finding::failed(Error::input("")),
        };
        Self {
            observer,
            summary: Summary::default(),
            strict,
            outcome,
            sequence: Sequence::default(),
            bytes_before_source: 0,
        }
    }

    pub fn start_source(&mut self, input: &Input) {
        (self.outcome.source, self.outcome.index) = (Arc::clone(&input.name), 0);
        (self.sequence, self.bytes_before_source) = (Sequence::default(), self.summary.bytes);
        self.observer.source_started(input);
    }

    #[inline]
    pub fn emit(&mut self, finding: Finding) -> ControlFlow<()> {
        self.outcome.finding = finding;
        self.outcome.warning.take();
        let finding = &mut self.outcome.finding;
        let size = |solution: &Solution| (solution.rows() * solution.cols()) as u64;
        let cells = if finding.is_grid { finding.result.as_ref().ok().map(size) } else { Some(0) };
        finding.warnings.extend(self.sequence.review(&finding.clues, cells));
        if !finding.is_grid {
            let (line, warnings) = (finding.line, std::mem::take(&mut finding.warnings));
            return warnings.into_iter().try_for_each(|warning| self.warn(line, warning));
        }
        self.summary.usage = self.summary.usage.with(finding.usage);
        if self.strict && finding.result.is_ok() && !finding.warnings.is_empty() {
            finding.result =
                Err(ambiguous(std::mem::take(&mut finding.warnings)).with_line(finding.line));
        }
        self.summary.grids += 1;
        match &finding.result {
            Ok(solution) => self.summary.cells += (solution.rows() * solution.cols()) as u64,
            Err(_) => self.summary.errors += 1,
        }
        let flow = self.observer.outcome(&self.outcome);
        self.outcome.index += 1;
        flow
    }

    /// Notes that this much of the current source has been read.
    pub fn advance_to(&mut self, bytes: u64) {
        self.summary.bytes = self.summary.bytes.max(self.bytes_before_source + bytes);
        self.observer.progress(&self.summary);
    }

    fn warn(&mut self, line: Option<u64>, warning: Warning) -> ControlFlow<()> {
        if self.strict {
            return self.emit(Finding::failed(ambiguous(vec![warning]).with_line(line)));
        }
        self.observer.warning(&self.outcome.source, line, &warning);
        ControlFlow::Continue(())
    }

    pub fn finish_source(&mut self, input: &Input) -> ControlFlow<()> {
        if self.outcome.index > 0 {
            return ControlFlow::Continue(());
        }
        if !self.strict {
            self.summary.empty_sources.push(input.name.to_string());
        }
        self.warn(None, input.dangling_link().unwrap_or(Warning::without_hint("no grid was found")))
    }
}

fn ambiguous(warnings: Vec<Warning>) -> Error {
    Error::new(ErrorKind::Input, Cause::Ambiguous(warnings))
}
