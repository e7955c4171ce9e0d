//! From inputs to results, in order: the one way that every command and [`Batch`](crate::Batch) run.
//!
//! ```text
//!  RecordSource ──▶ RecordChunk ──▶ Task, on any thread ──▶ ReorderBuffer ──▶ Sink, on this thread
//! ```
//!
//! Each thread takes the next few inputs and reads them from start to end with a [`SourceDriver`].
//! The thread whose results come first may have the others help it, and has the whole memory limit.

mod builder;
mod chunk;
mod driver;
mod long_rows;
mod members;
mod output;
mod ranges;
mod record_reader;
mod strips;
mod summary;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

pub(crate) use chunk::{RecordRef, Records};
use driver::SourceDriver;
pub(crate) use output::Output;
use output::{Context, Message, Resources};
pub use summary::Summary;

use crate::error::Result;
use crate::inputs::{Input, Settings};
use crate::pool::{OnDrop, ReorderBuffer, lock};
use crate::read::Details;

/// Inputs are taken several at a time while that many take less than this, so that small files
/// share a chunk.
const GROUP_TIME: Duration = Duration::from_millis(2);
const MAX_GROUP: usize = 64;

/// What is done with records. Many threads do it at once, each with records of its own.
pub(crate) trait Task<Results>: Sync {
    /// Sends what comes of the records to `out`.
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Results>);

    /// Whether [`run`](Self::run) needs the cells of a record with these details. Otherwise a large grid is solved as it
    /// is read. This may be asked before the whole record has been seen, and then again after.
    fn wants_cells(&self, _details: &Details) -> bool {
        false
    }

    fn effort(&self) -> Effort {
        Effort::Light
    }

    /// Is asked before an input is read, and may send results that it has from an earlier run.
    fn recall(&self, _index: usize, _input: &Input, _out: &mut Output<'_, Results>) -> Recall {
        Recall::Never
    }
}

/// How long a task takes over a record, beside the reading of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effort {
    Light,
    /// The records that one thread has read are worth sharing among all.
    Heavy,
    /// So long that no thread should have many to itself.
    Unbounded,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recall {
    Never,
    /// The input is to be read, and the sink to be told where its results end.
    NextTime,
    Done,
}

/// Where results go. It is called in input order, on the thread that started the run, and a break
/// stops the run.
pub(crate) trait Sink<Results> {
    fn results(&mut self, results: Results) -> ControlFlow<()>;

    /// What has been read since the last call, with any warnings about it.
    fn progress(&mut self, _read: &Summary) {}

    /// An input has ended for which [`Task::recall`] said anything but `Never`.
    fn input_ended(&mut self, _index: usize) {}

    /// Comes after each of the other calls, and now and then when there are none. `is_paused` says
    /// that the input has run dry, so that somebody may be waiting for the results so far.
    fn tick(&mut self, _is_paused: bool) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// Returns once the inputs are done, the sink breaks or the solver is cancelled.
pub(crate) fn run<R: Send>(
    settings: &Settings,
    inputs: &[Input],
    task: &dyn Task<R>,
    sink: &mut dyn Sink<R>,
) -> Result<Summary> {
    let resources = Resources::new(settings);
    let (context, pool) = (Context { settings, resources: &resources, task }, &resources.pool);
    let buffer = ReorderBuffer::new(pool, resources.waiting_bytes());
    // The first input that no thread has taken, and the place for the results from there on.
    let backlog = Mutex::new((0, (!inputs.is_empty()).then(|| buffer.last_place())));
    let take_inputs = |most: usize| {
        let (next, place) = &mut *lock(&backlog);
        // Groups shrink toward the end, so that the threads finish together.
        let count = most.min((inputs.len() - *next).div_ceil(4 * pool.threads()));
        let taken = (*next..*next + count, place.as_mut()?.reserve());
        *next += count;
        place.take_if(|_| *next == inputs.len());
        Some(taken).filter(|_| !resources.is_cancelled())
    };
    let read_inputs = || {
        let mut count = 1;
        while let Some((indices, place)) = take_inputs(count) {
            place.wait_for_room();
            let (started, mut driver) =
                (Instant::now(), SourceDriver::new(Output::new(context, place)));
            indices.for_each(|index| driver.read_input(index, &inputs[index]));
            driver.finish();
            count = if started.elapsed() < GROUP_TIME { 2 * count } else { count / 2 }
                .clamp(1, MAX_GROUP);
        }
    };
    pool.on_every_thread(read_inputs, || {
        let _stop = OnDrop(|| {
            resources.cancel.cancel();
            buffer.stop();
        });
        deliver(&buffer, &resources, sink)
    })
}

fn deliver<R>(
    buffer: &ReorderBuffer<'_, Message<R>>,
    resources: &Resources,
    sink: &mut dyn Sink<R>,
) -> Summary {
    let (mut summary, mut is_discarding) = (Summary::default(), false);
    // What was cut short by a cancellation is no result.
    while let Some(message) = buffer.receive().filter(|_| !resources.is_cancelled()) {
        let (mut flow, is_paused) =
            (ControlFlow::Continue(()), matches!(message, Some(Message::Pause)));
        match message {
            Some(Message::Results(results)) if !is_discarding => flow = sink.results(results),
            Some(Message::Read(read)) => {
                sink.progress(&read);
                summary.add(read);
            }
            Some(Message::InputEnd(index)) => sink.input_ended(index),
            Some(Message::Discard(yes)) => is_discarding = yes,
            Some(Message::Results(_) | Message::Pause) | None => {}
        }
        if flow.is_break() || sink.tick(is_paused).is_break() {
            break;
        }
    }
    summary
}
