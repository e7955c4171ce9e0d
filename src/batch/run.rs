//! What every thread of a batch can see.

use std::any::Any;
use std::sync::Arc;
#[cfg(test)]
use std::sync::atomic::AtomicUsize;

use super::input::Input;
use super::origin::Rules;
use super::outbox::{Event, Outbox};
use super::outcome::Answer;
use super::selection::Selection;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::grid::{RowBuffer, Strip};
use crate::memory::MemoryLimit;
use crate::pool::{Pool, Spares};
use crate::read::{ReadOptions, Record};
use crate::solve::{Solution, Solver};

/// Sees each solved record together with its grid, on the thread that solved it.
pub(crate) trait Inspector: Sync {
    /// Whether [`inspect`](Self::inspect) needs every cell. It may get only the last rows otherwise.
    fn needs_cells(&self, record: &Record) -> bool;

    /// What it returns comes back as [`Answer::note`].
    fn inspect(&self, record: &Record, solution: &Solution, cells: Strip<'_>) -> Option<Note>;
}

pub(crate) type Note = Arc<dyn Any + Send + Sync>;

/// Turns answers into bytes on any thread, which spares the one that writes them.
pub(crate) trait Printer: Sync {
    /// Prints the first of `answers`, which has `index`, and as many more as it can. Returns their
    /// number. One that it does not print goes to the observer.
    fn print(&self, source: &str, index: u64, answers: &[Answer], out: &mut Vec<u8>) -> usize;
}

/// Keeps the events of each input for another run. It sees only answers that are not printed.
pub(crate) trait ResultCache: Sync {
    /// The events between an input's start and its end, if they are known. Any thread may ask.
    fn recall(
        &self,
        index: usize,
        input: &Input,
    ) -> Option<Box<dyn Iterator<Item = Result<Event>>>>;

    /// Is given every event in its turn.
    fn remember(&self, event: &Event);
}

/// What a front end adds to a run.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hooks<'a> {
    pub inspector: Option<&'a dyn Inspector>,
    pub printer: Option<&'a dyn Printer>,
    pub cache: Option<&'a dyn ResultCache>,
    /// Leaves each grid unsolved, as a [`HeldGrid`](super::outcome::HeldGrid) in its answer's note.
    pub holds_grids: bool,
}

pub(super) struct Run<'a> {
    /// Those that were stated. A source may have more from a `pathsum.toml`.
    pub options: Arc<ReadOptions>,
    pub selection: &'a Selection,
    pub uses_config: bool,
    /// With the run's own `cancel`.
    pub solver: Solver,
    pub strict: bool,
    pub inspector: Option<&'a dyn Inspector>,
    pub printer: Option<&'a dyn Printer>,
    pub cache: Option<&'a dyn ResultCache>,
    pub holds_grids: bool,
    pub cancel: Cancel,
    pub pool: Pool,
    pub outbox: Outbox,
    pub texts: Spares<Vec<u8>>,
    pub buffers: Spares<RowBuffer>,
    /// For parcels' text. Freed on another thread, its pages would go back to the system each time.
    pub printouts: Spares<Vec<u8>>,
    #[cfg(test)]
    pub shared: &'a SharedWork,
}

/// How many records, rows and long rows were read by a pipeline, and counted.
#[cfg(test)]
#[derive(Debug, Default)]
pub(crate) struct SharedWork {
    pub records: AtomicUsize,
    pub rows: AtomicUsize,
    pub long_rows: AtomicUsize,
}

impl Run<'_> {
    pub fn rules(&self) -> Rules<'_> {
        let Self { selection, uses_config, options, solver, .. } = self;
        Rules { selection, uses_config: *uses_config, stated: options, solver }
    }

    /// For one of several threads that share the first source's memory.
    pub fn job_memory(&self) -> MemoryLimit {
        MemoryLimit(self.solver.memory.0 / self.pool.threads() as u64)
    }

    /// For a source that is read ahead of its turn. Together they add an eighth to the limit.
    pub fn memory_ahead(&self) -> MemoryLimit {
        MemoryLimit(self.job_memory().0 / 8)
    }

    /// How many threads may each have a job with this much input. Its cells can take eight times
    /// as much.
    pub fn threads_for(&self, job_bytes: u64) -> usize {
        let affordable = self.solver.memory.0 / 8 / job_bytes.max(1);
        affordable.clamp(1, self.pool.team() as u64) as usize
    }

    /// Helps the first source along until `is_done`, or the run is stopped.
    pub fn wait_until(&self, mut is_done: impl FnMut() -> bool) {
        self.pool.help_until(|| self.may_go_on(&mut is_done));
    }

    /// The same without helping, for a thread that holds a turn.
    pub fn sleep_until(&self, mut is_done: impl FnMut() -> bool) {
        self.pool.sleep_until(|| self.may_go_on(&mut is_done));
    }

    fn may_go_on(&self, is_done: &mut dyn FnMut() -> bool) -> bool {
        let may_go_on = self.cancel.is_cancelled() || is_done();
        if !may_go_on {
            self.outbox.hurry();
        }
        may_go_on
    }

    pub fn stop(&self) {
        self.cancel.cancel();
        self.pool.wake();
    }
}

/// Keeps the other threads from waiting for one that has panicked.
pub(super) struct StopOnPanic<'a>(pub &'a Run<'a>);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.stop();
        }
    }
}
