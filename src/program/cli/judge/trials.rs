//! Runs the solver on several grids at a time, and reports them in order.

use std::collections::VecDeque;
use std::io::{self, BufWriter};
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::failures::Failures;
use crate::batch::{Input, Observer, Outcome, Settings, Summary};
use crate::cancel::Cancel;
use crate::error::{Error, Result, Warning};
use crate::pool::Pool;
use crate::program::check::shown;
use crate::program::cli::Stop;
use crate::program::cli::report::Report;
use crate::program::generate::{Dataset, Format, Writer};
use crate::program::judge::{Bounds, Examiner, Question, Trial};
use crate::program::queries::{Asker, Queries};
use crate::program::write::{Row, Status, with_commas};
use crate::solve::{Endpoint, Solution, Solver};

/// The source that results name for generated grids.
const GENERATED: &str = "generated";
/// Grids wait in line, so that one slow trial does not leave the other threads idle.
const WAITING_PER_THREAD: usize = 32;
const WAITING_CELLS: u64 = 1 << 24;
const PATIENCE: Duration = Duration::from_millis(50);

pub(in crate::program::cli) struct Judging<'a> {
    pub(super) examiner: Examiner,
    /// The grids to make, if no input is named.
    pub(super) generated: Option<(Dataset, Bounds)>,
    pub failures_file: Option<&'a Path>,
}

impl Judging<'_> {
    pub fn generated_count(&self) -> Option<u64> {
        self.generated.as_ref().map(|(dataset, _)| dataset.count)
    }

    /// Generated grids are read as any others are, from a pipe.
    pub fn generated_input(&self) -> Result<Option<Input>> {
        let Some((dataset, _)) = &self.generated else { return Ok(None) };
        let start = |dataset: Dataset| {
            let (reader, writer) = io::pipe()?;
            // Writing fails only when the run has stopped reading.
            thread::Builder::new().spawn(move || {
                let mut out = BufWriter::new(writer);
                let mut grids = Writer::new(&dataset, Format::Ndjson);
                (0..dataset.count).try_for_each(|it| grids.grid(it, None, &mut out, &mut |_| {}))
            })?;
            Ok(Some(Input::stream(GENERATED, Box::new(reader))))
        };
        start(dataset.clone()).map_err(|cause| Error::from_io("cannot generate grids", cause))
    }

    pub fn run(
        &self,
        settings: &Settings,
        queries: Option<&Queries>,
        report: &mut Report<'_>,
    ) -> Result<(Summary, Option<Failures<'_>>), Stop> {
        let threads = Pool::new(settings.solver.threads).threads();
        let runners = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        let runners =
            runners.map_err(|cause| Error::io(format!("cannot start threads: {cause}")))?;
        let (inputs, cancel) = (report.inputs, Cancel::new());
        Ok(runners.in_place_scope(|scope| {
            let start = |question: Question, right| {
                let (finished, trial) = mpsc::channel();
                let cancel = &cancel;
                scope.spawn(move |_| {
                    if !cancel.is_cancelled() {
                        finished
                            .send(self.examiner.examine(&question, &right, cancel))
                            .unwrap_or(());
                    }
                });
                trial
            };
            let (waiting, waiting_cells, failures) = Default::default();
            let mut line = Line {
                judging: self,
                solver: &settings.solver,
                report,
                start: &start,
                threads,
                waiting,
                waiting_cells,
                failures,
                without_path: 0,
            };
            let summary = Asker::run(settings, inputs, queries, &mut line);
            while !line.waiting.is_empty() && line.report_next(PATIENCE).is_continue() {}
            cancel.cancel();
            line.warn_of_weak_grids();
            (summary, line.failures)
        }))
    }
}

type Pending = Receiver<Result<Trial>>;

struct Waiting {
    outcome: Outcome,
    /// A bad grid has none.
    trial: Option<(Question, Pending)>,
}

/// The grids whose turn to be reported has not come.
struct Line<'a, 'j, 'r> {
    judging: &'j Judging<'j>,
    solver: &'a Solver,
    report: &'a mut Report<'r>,
    start: &'a dyn Fn(Question, Solution) -> Pending,
    threads: usize,
    waiting: VecDeque<Waiting>,
    waiting_cells: u64,
    failures: Option<Failures<'j>>,
    /// How many of the judged grids have no path.
    without_path: u64,
}

impl Line<'_, '_, '_> {
    fn is_full(&self) -> bool {
        self.waiting.len() > WAITING_PER_THREAD * self.threads
            || self.waiting.len() > self.threads && self.waiting_cells > WAITING_CELLS
    }

    /// A solver that always answers `null` is right on every grid that has no path.
    fn warn_of_weak_grids(&mut self) {
        let judged = self.report.state.tally.records();
        if self.judging.generated.is_some() && 3 * self.without_path > judged {
            let (count, judged) =
                (with_commas(self.without_path), self.report.noun.counted(judged));
            let fact = format!("there is no path in {count} of {judged}, and those test little");
            let warning = Warning::new(fact, "choose a `size` that suits the path flags");
            self.report.warning(GENERATED, None, &warning);
        }
    }

    /// Reports the first grid in line, if its trial ends in time.
    fn report_next(&mut self, patience: Duration) -> ControlFlow<()> {
        self.report.flow()?;
        let pending = self.waiting.front().and_then(|first| first.trial.as_ref());
        let trial = match pending.map(|(_, pending)| pending.recv_timeout(patience)).transpose() {
            Ok(trial) => trial,
            Err(RecvTimeoutError::Disconnected) => Some(Err(Error::cancelled())),
            Err(RecvTimeoutError::Timeout) => {
                self.report.catch_up();
                return self.report.flow();
            }
        };
        let Some(Waiting { outcome, trial: started }) = self.waiting.pop_front() else {
            return self.report.flow();
        };
        self.waiting_cells -= outcome.answer.cells().unwrap_or(0);
        let reported = match started.zip(trial) {
            Some(((question, _), trial)) => {
                trial.and_then(|it| self.report_trial(&outcome, &question, it))
            }
            None => return self.report.outcome(&outcome),
        };
        self.report.remember(reported.map_err(Stop::from));
        self.report.tick();
        self.report.flow()
    }

    fn report_trial(&mut self, outcome: &Outcome, question: &Question, trial: Trial) -> Result<()> {
        let mut row = Row::of_outcome(outcome);
        row.status = if trial.attempt.fault.is_some() { Status::Fail } else { Status::Pass };
        row.message = trial.message.as_deref().map(Into::into);
        row.attempt = Some(&trial.attempt);
        row.line = row.line.filter(|_| self.judging.generated.is_none());
        row.expected = outcome.answer.expected.as_ref().and_then(|expected| expected.cost().ok());
        let right = row.solution.and_then(|solution| solution.cost());
        self.without_path += u64::from(right.is_none());
        if let Some(stated) = row.expected
            && !self.judging.examiner.standard.agree(right, stated)
        {
            let (stated, right) = (shown(stated), shown(right));
            let doubt = format!("the record expects {stated}, but by the path flags it is {right}");
            row.warning = Some(row.warning.map_or(doubt.clone(), |it| format!("{it}; {doubt}")));
        }
        if let Some(fault) = trial.attempt.fault {
            let failures = self
                .failures
                .get_or_insert_with(|| Failures::new(self.judging, &row, question, fault));
            failures.add(&row, question, right)?;
        }
        let _ = self.report.add(&row);
        Ok(())
    }
}

impl Observer for Line<'_, '_, '_> {
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()> {
        let trial = outcome.result().ok().zip(outcome.answer.held_grid()).map(|(right, held)| {
            let (mut solver, ends) =
                (self.solver.on_raster(held.cell_size), outcome.query.and_then(|it| it.ends));
            if let Some([from, to]) = ends {
                solver = solver.from(Endpoint::at(from)).to(Endpoint::at(to));
            }
            let question = Question { grid: Arc::clone(&held.grid), solver, ends };
            (question.clone(), (self.start)(question, right.clone()))
        });
        self.waiting_cells += outcome.answer.cells().unwrap_or(0);
        self.waiting.push_back(Waiting { outcome: outcome.clone(), trial });
        while self.is_full() {
            self.report_next(PATIENCE)?;
        }
        ControlFlow::Continue(())
    }

    fn warning(&mut self, source: &str, line: Option<u64>, warning: &Warning) {
        self.report.warning(source, line, warning);
    }

    fn progress(&mut self, so_far: &Summary, is_paused: bool) -> ControlFlow<()> {
        // Input may come slowly, and what has finished meanwhile need not wait for it.
        loop {
            let before = self.waiting.len();
            self.report_next(Duration::ZERO)?;
            if self.waiting.len() == before {
                return self.report.progress(so_far, is_paused);
            }
        }
    }
}
