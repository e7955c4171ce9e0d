//! Gathers the records that one thread reads into chunks, and has the task run on each.

use std::time::{Duration, Instant};

use super::Effort;
use super::chunk::{Entry, RecordChunk, SourceName};
use super::output::{Message, Output};
use crate::error::{Error, Warning};
use crate::read::{Record, Sequence};

/// A pipe that stays dry for this long is taken to wait for its answers.
const LONG_PAUSE: Duration = Duration::from_millis(500);
/// With several each, threads finish a chunk at about the same time.
const PARTS_PER_THREAD: usize = 8;

pub(super) struct ChunkBuilder<'a, R> {
    pub out: Output<'a, R>,
    pub chunk: RecordChunk,
    pub source: SourceName,
    pub sequence: Sequence<Entry>,
    /// When the input ran dry, and how many records it had given by then.
    pause: Option<(Instant, u64)>,
    is_interactive: bool,
}

impl<'a, R: Send> ChunkBuilder<'a, R> {
    pub fn new(out: Output<'a, R>) -> Self {
        let (source, sequence, pause, is_interactive) = Default::default();
        Self {
            chunk: out.context.resources.chunks.take(),
            out,
            source,
            sequence,
            pause,
            is_interactive,
        }
    }

    pub fn start_source(&mut self, source: SourceName, first_index: u64) {
        let most_held = self.out.solver().memory.0 / 4;
        (self.source, self.sequence) = (source, Sequence::starting_at(first_index, most_held));
    }

    /// For an error that belongs to no record in particular.
    pub fn push_error(&mut self, error: Error) {
        self.chunk.push(Record::default(), Err(error));
    }

    /// `if_empty` is what to say of a source that held nothing.
    pub fn finish_source(&mut self, if_empty: impl FnOnce() -> Warning) {
        self.chunk.review(&self.source, &mut self.sequence, Sequence::finish);
        if self.sequence.next_index() > 0 {
            self.flush_if_full();
        } else if self.out.context.settings.refuses_empty_sources {
            self.push_error(if_empty().into_error());
            self.chunk.review(&self.source, &mut self.sequence, Sequence::finish);
        } else {
            // The warning must not overtake the records before it.
            self.flush();
            self.out.read.add_empty_source(&self.source.name, if_empty());
            self.flush();
        }
    }

    #[inline]
    pub fn flush_if_full(&mut self) {
        let job_bytes = self.out.context.resources.solver.sizes.job_bytes;
        if (self.chunk.bytes() as u64 >= job_bytes / 2 || self.out.read.bytes >= job_bytes)
            && !self.needs_more()
        {
            self.flush();
        }
    }

    /// Whether a heavy task could use more threads, if the chunk had more records.
    fn needs_more(&self) -> bool {
        let resources = self.out.context.resources;
        self.effort() > Effort::Light
            && self.chunk.len() < PARTS_PER_THREAD * resources.pool.team()
            && (self.chunk.bytes() as u64) < resources.solver.memory.0 / 16
            && self.out.may_share()
    }

    fn effort(&self) -> Effort {
        let is_search = !self.out.solver().problem.moves.is_sweep();
        self.out.context.task.effort().max(if is_search { Effort::Heavy } else { Effort::Light })
    }

    /// Runs the task on what has gathered.
    pub fn flush(&mut self) {
        self.chunk.review(&self.source, &mut self.sequence, |_, _| {});
        let (task, threads) = (self.out.context.task, self.out.context.resources.pool.threads());
        if self.effort() > Effort::Light && self.chunk.len() > 1 && self.out.may_share() {
            let parts = self.chunk.len().div_ceil(PARTS_PER_THREAD * PARTS_PER_THREAD * threads);
            self.out.read.usage = self.out.read.usage.with(self.chunk.usage);
            self.out
                .share(self.chunk.records(parts), |records, mut out| task.run(records, &mut out));
            self.chunk.clear();
        }
        run_task(&mut self.chunk, &mut self.out);
    }

    /// Call now and then while the input has nothing to give.
    pub fn pause(&mut self) {
        self.flush();
        let index = self.sequence.next_index();
        let (since, _) = *self
            .pause
            .insert(self.pause.filter(|it| it.1 == index).unwrap_or((Instant::now(), index)));
        self.is_interactive |= since.elapsed() > LONG_PAUSE;
        if self.is_interactive {
            self.chunk.review(&self.source, &mut self.sequence, Sequence::release);
            self.flush();
        }
        self.out.place.send(Message::Pause, 0);
        self.out.place.hurry();
        self.out.place.wait_for_room();
    }

    pub fn finish(mut self) {
        self.flush();
        self.out.context.resources.chunks.give(self.chunk);
    }
}

/// Leaves the chunk empty.
pub(super) fn run_task<R: Send>(chunk: &mut RecordChunk, out: &mut Output<'_, R>) {
    let task = out.context.task;
    out.read.usage = out.read.usage.with(chunk.usage);
    // First, so that a sink that stops at one of the records has been told of its bytes.
    out.send_progress();
    chunk.records(usize::MAX).for_each(|records| task.run(records, out));
    chunk.clear();
}
