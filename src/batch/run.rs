//! A batch under way, and the sequential read of one source that leads it.
//!
//! The leader is the thread that started the run. It reads in order, and at three scales it has
//! the pool work ahead of it: on [`files`](super::files), on [`records`](super::records) within a
//! file, and on [`rows`](super::rows) within a grid.

use std::cell::RefCell;
use std::ops::ControlFlow;

use super::Input;
use super::emitter::Emitter;
use super::outcome::Finding;
use super::records;
use super::worker::Worker;
use crate::error::{ErrorKind, Result};
use crate::grid::RowBuffer;
use crate::memory::MemoryLimit;
use crate::pool::{Pool, Spares};
use crate::read::{Cursor, ReadOptions, Reader};
use crate::solve::Solver;

/// The input that a job aims for: enough to dwarf its overhead, little enough for a core's cache.
pub(super) const JOB_BYTES: u64 = if crate::TINY_SIZES { 1 << 9 } else { 1 << 19 };
/// The most input that a job is given, and that may be under way for each thread.
pub(super) const MAX_JOB_BYTES: u64 = 8 * JOB_BYTES;

/// What every thread of a run can see.
pub(super) struct Shared<'a> {
    pub options: &'a ReadOptions,
    pub solver: &'a Solver,
    pub pool: Pool,
    pub texts: Spares<Vec<u8>>,
    pub buffers: Spares<RowBuffer>,
    pub findings: Spares<Vec<Finding>>,
    workers: Spares<Worker>,
}

impl<'a> Shared<'a> {
    pub fn new(options: &'a ReadOptions, solver: &'a Solver) -> Self {
        let (texts, buffers, findings, workers) = Default::default();
        Self { options, solver, pool: Pool::new(solver.threads), texts, buffers, findings, workers }
    }

    /// A job's share of the memory. A grid that needs more is left to the leader.
    pub fn job_memory(&self) -> MemoryLimit {
        MemoryLimit(self.solver.memory.0 / self.pool.threads() as u64)
    }

    pub fn with_worker<T>(&self, job: impl FnOnce(&mut Worker, &mut Vec<u8>) -> T) -> T {
        let new = || Worker::new(&Solver { memory: self.job_memory(), ..*self.solver });
        let (mut worker, mut text) =
            (self.workers.take().unwrap_or_else(new), self.texts.take().unwrap_or_default());
        let reply = job(&mut worker, &mut text);
        self.workers.give(worker);
        self.texts.give(text);
        reply
    }

    /// The back-pressure: whether one more job of `bytes` may start.
    ///
    /// The allowance grows with the jobs `done`, so that little is wasted when work ahead stops.
    pub fn has_room(&self, under_way: usize, bytes: u64, done: usize) -> bool {
        let threads = self.pool.threads();
        let allowed_bytes = (threads as u64 * MAX_JOB_BYTES).min(self.solver.memory.0 / 16);
        let fits = (under_way as u64 + 1) * bytes <= allowed_bytes;
        under_way == 0 || fits && under_way < (4 * threads).min(2 + done)
    }
}

/// The leader's view of a run.
pub(super) struct Run<'a> {
    pub shared: &'a Shared<'a>,
    pub emitter: RefCell<Emitter<'a>>,
}

impl Run<'_> {
    #[inline(always)]
    pub fn emit(&self, finding: Finding) -> ControlFlow<()> {
        self.emitter.borrow_mut().emit(finding)
    }

    pub fn report_progress(&self, cursor: &Cursor<'_>) {
        if let Some(source) = cursor.source() {
            self.emitter.borrow_mut().advance_to(source.stored_before(cursor.offset()));
        }
    }

    /// Reads one input from start to end.
    pub fn lead(&self, input: &Input) -> ControlFlow<()> {
        self.emitter.borrow_mut().start_source(input);
        self.read_source(input).unwrap_or_else(|error| self.emit(Finding::failed(error)))?;
        self.emitter.borrow_mut().finish_source(input)
    }

    fn read_source(&self, input: &Input) -> Result<ControlFlow<()>> {
        let Shared { options, solver, .. } = *self.shared;
        let (source, mut text) = (input.open(options.decoding())?, Vec::new());
        let on_pause = || self.emitter.borrow_mut().observer.pause();
        let mut cursor = Cursor::leading(&source, &mut text, solver.memory, &on_pause);
        let reader = Reader::open(&mut cursor, options)?;
        let mut leader = Leader {
            run: self,
            cursor,
            reader,
            worker: Worker::new(solver),
            record_bytes: 0,
            reported: 0,
        };
        let end = leader.read_all();
        self.report_progress(&leader.cursor);
        Ok(if end == ControlFlow::Break(End::Run) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        })
    }
}

/// What has come to an end.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Source,
    Run,
}

pub(super) struct Leader<'a, 'r> {
    pub run: &'a Run<'r>,
    pub cursor: Cursor<'a>,
    pub reader: Reader,
    worker: Worker,
    /// The size of the latest records.
    pub record_bytes: u64,
    reported: u64,
}

impl Leader<'_, '_> {
    fn read_all(&mut self) -> ControlFlow<End> {
        loop {
            self.seek_record()?;
            records::read_ahead(self)?;
            self.read_record()?;
        }
    }

    pub fn seek_record(&mut self) -> ControlFlow<End> {
        match self.reader.seek_record(&mut self.cursor, self.run.shared.options) {
            Ok(true) => ControlFlow::Continue(()),
            Ok(false) => ControlFlow::Break(End::Source),
            Err(error) => self.emit(Finding::failed(
                error.with_line(self.reader.has_lines().then_some(self.cursor.line)),
            )),
        }
    }

    /// Reads the record at the cursor.
    pub fn read_record(&mut self) -> ControlFlow<End> {
        let start = self.cursor.offset();
        let finding = self.worker.next_finding(
            &mut self.reader,
            &mut self.cursor,
            self.run.shared.options,
            Some(self.run),
        );
        self.record_bytes = self.cursor.offset().saturating_sub(start);
        self.report_progress();
        finding.map_or(ControlFlow::Continue(()), |finding| self.emit(finding))
    }

    #[inline(always)]
    pub fn emit(&self, finding: Finding) -> ControlFlow<End> {
        let is_fatal = finding.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io);
        self.run.emit(finding).map_break(|()| End::Run)?;
        if is_fatal { ControlFlow::Break(End::Source) } else { ControlFlow::Continue(()) }
    }

    pub fn report_progress(&mut self) {
        const EVERY_BYTES: u64 = 16 << 10;
        if self.cursor.offset() >= self.reported + EVERY_BYTES {
            self.reported = self.cursor.offset();
            self.run.report_progress(&self.cursor);
        }
    }
}
