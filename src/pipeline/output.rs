//! What a thread has of a run: the shared resources, and its own place among the results.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::chunk::{RecordChunk, RecordRef, Records, StoredGrid};
use super::record_reader::RecordReader;
use super::{Summary, Task};
use crate::cancel::Cancel;
use crate::error::Result;
use crate::grid::{Grid, GridView, RowBuffer};
use crate::inputs::Settings;
use crate::memory::MemoryLimit;
use crate::pool::{BufferPool, Place, Pool};
use crate::solve::{Scratch, Solution, Solver};

pub(super) enum Message<R> {
    Results(R),
    Read(Summary),
    InputEnd(usize),
    Pause,
    /// Results are dropped from a `true` to the next `false`.
    Discard(bool),
}

pub(super) struct Resources {
    /// With the run's own `cancel`.
    pub solver: Solver,
    pub cancel: Cancel,
    pub pool: Pool,
    pub texts: BufferPool<Vec<u8>>,
    pub rows: BufferPool<RowBuffer>,
    pub chunks: BufferPool<RecordChunk>,
    pub readers: BufferPool<RecordReader>,
    scratches: BufferPool<Scratch>,
    /// How many rows of large grids were shared out.
    #[cfg(test)]
    pub shared_rows: AtomicU64,
}

impl Resources {
    pub fn new(Settings { solver, .. }: &Settings) -> Self {
        let (cancel, pool) = (Cancel::child_of(solver.cancel.clone()), Pool::new(solver.threads));
        let (texts, rows, chunks, readers, scratches) = Default::default();
        let solver = solver.clone().cancel_on(&cancel);
        Self {
            solver,
            cancel,
            pool,
            texts,
            rows,
            chunks,
            readers,
            scratches,
            #[cfg(test)]
            shared_rows: 0.into(),
        }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// How much may wait for the sink.
    pub fn waiting_bytes(&self) -> usize {
        let wanted = self.pool.threads() as u64 * self.solver.sizes.max_job_bytes();
        wanted.min(self.solver.memory.0 / 16) as usize
    }

    /// For one of the threads that share the first source.
    pub fn memory_to_help(&self) -> MemoryLimit {
        MemoryLimit(self.solver.memory.0 / self.pool.threads() as u64)
    }

    /// For a thread that works ahead of the first. Together they add an eighth to the limit.
    pub fn memory_ahead(&self) -> MemoryLimit {
        MemoryLimit(self.memory_to_help().0 / 8)
    }

    /// How many threads may each have this much input. Its cells can take eight times as much.
    pub fn threads_for(&self, unit_bytes: u64) -> usize {
        let affordable = self.solver.memory.0 / 8 / unit_bytes.max(1);
        affordable.clamp(1, self.pool.team() as u64) as usize
    }
}

pub(super) struct Context<'a, R> {
    pub settings: &'a Settings,
    pub resources: &'a Resources,
    pub task: &'a dyn Task<R>,
}

impl<R> Clone for Context<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for Context<'_, R> {}

/// Takes results for one place in the order.
pub(crate) struct Output<'a, R> {
    pub(super) context: Context<'a, R>,
    pub(super) place: Place<'a, Message<R>>,
    /// What the sink has not been told of yet.
    pub read: Summary,
    /// How much of the current input has been counted, by any thread.
    pub(super) counted_bytes: Arc<AtomicU64>,
}

impl<'a, R: Send> Output<'a, R> {
    pub(super) fn new(context: Context<'a, R>, place: Place<'a, Message<R>>) -> Self {
        Self { context, place, read: Summary::default(), counted_bytes: Arc::default() }
    }

    /// Sends results that hold about this much memory. It waits while the sink is far behind.
    pub fn send(&mut self, results: R, bytes: usize) {
        self.place.send(Message::Results(results), bytes);
        self.place.wait_for_room();
    }

    /// Tells the sink what has been read.
    pub fn send_progress(&mut self) {
        if self.read != Summary::default() {
            let bytes = self.read.heap_bytes();
            self.place.send(Message::Read(std::mem::take(&mut self.read)), bytes);
            self.place.wait_for_room();
        }
    }

    /// Notes that the input has been read this far.
    pub(super) fn advance_to(&mut self, stored_bytes: u64) {
        let counted = self.counted_bytes.fetch_max(stored_bytes, Ordering::Relaxed);
        self.read.bytes += stored_bytes.saturating_sub(counted);
    }

    /// An output for another thread, whose results come before the next ones of this.
    pub(super) fn reserve(&mut self) -> Self {
        let counted_bytes = Arc::clone(&self.counted_bytes);
        Self { counted_bytes, ..Self::new(self.context, self.place.reserve()) }
    }

    /// Only the first in the order may, so that helpers never wait for room behind their own work.
    pub(super) fn may_share(&self) -> bool {
        self.context.resources.pool.can_share() && self.place.is_first()
    }

    /// Does `work` on each unit, on all threads if this one may share. Their results keep their order.
    pub fn share<Unit>(
        &mut self,
        units: impl Iterator<Item = Unit> + Send,
        work: impl Fn(Unit, Self) + Sync,
    ) {
        self.share_among(self.context.resources.pool.threads(), units, work, || {});
    }

    /// This thread runs `first` before it joins the others.
    pub(super) fn share_among<Unit>(
        &mut self,
        threads: usize,
        units: impl Iterator<Item = Unit> + Send,
        work: impl Fn(Unit, Self) + Sync,
        first: impl FnOnce(),
    ) {
        let (resources, threads) =
            (self.context.resources, if self.may_share() { threads } else { 1 });
        let units =
            units.take_while(|_| !resources.is_cancelled()).map(|unit| (unit, self.reserve()));
        let work = |(unit, out): (Unit, Self)| {
            out.place.wait_for_room();
            work(unit, out);
        };
        resources.pool.for_each(threads, units, work, first);
    }

    pub fn solver(&self) -> &'a Solver {
        &self.context.resources.solver
    }

    pub fn cancel(&self) -> &'a Cancel {
        &self.context.resources.cancel
    }

    /// The threads to solve a whole grid on. A large one first waits until it has all the memory.
    pub fn pool_for(&self, grid: &Grid) -> &'a Pool {
        /// The most that a search takes, with the cell itself.
        const BYTES_PER_CELL: u64 = 40;
        let resources = self.context.resources;
        if BYTES_PER_CELL * (grid.rows() * grid.cols()) as u64 > resources.memory_ahead().0 {
            self.place.wait_until_first();
        }
        if self.may_share() { &resources.pool } else { Pool::serial() }
    }

    /// Gives `each` every record with its result. Small grids are solved together, one to a SIMD lane.
    /// A solution is borrowed only if it comes from a lane, and it then has a cost.
    #[inline(always)]
    pub fn solve(
        &mut self,
        records: Records<'_>,
        mut each: impl FnMut(RecordRef<'_>, Result<Cow<'_, Solution>>, &mut Self),
    ) {
        let Records { sources, cells, entries } = records;
        let (solver, scratches) = (self.solver(), &self.context.resources.scratches);
        let mut small = Vec::with_capacity(entries.len());
        for entry in &*entries {
            if let Ok(StoredGrid::Small(slot)) = entry.grid {
                small.push(cells.get(slot));
            }
        }
        let mut scratch = scratches.take();
        let in_lanes = scratch.stack.solve(solver, &small);
        let mut in_lanes = in_lanes.iter();
        for entry in entries {
            let is_small = matches!(entry.grid, Ok(StoredGrid::Small(_)));
            if is_small && let Some(Some(solution)) = in_lanes.next() {
                each(entry.as_ref(sources, cells), Ok(Cow::Borrowed(solution)), self);
                continue;
            }
            let cell_size = entry.as_ref(sources, cells).details.cell_size;
            let result = match &mut entry.grid {
                Ok(StoredGrid::Small(slot)) => scratch.solve_alone(solver, cells.get(*slot)),
                Ok(StoredGrid::Whole(grid)) => self.solve_whole(grid, cell_size),
                Ok(StoredGrid::Solved(solution)) => {
                    Ok(*solution.take().expect("records are solved once"))
                }
                Err(error) => Err(error.clone()),
            };
            each(entry.as_ref(sources, cells), result.map(Cow::Owned), self);
        }
        scratches.give(scratch);
    }

    fn solve_whole(&self, grid: &Grid, cell_size: Option<(f64, f64)>) -> Result<Solution> {
        let solver = self.solver().on_raster(cell_size)?;
        Scratch::default().solve(&solver, &GridView::from(grid), self.pool_for(grid))
    }
}
