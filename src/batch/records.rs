//! Many grids in one source: a unit of work is a range of bytes, and the records that start in it.
//!
//! A thread has to guess where its first record starts. In its turn it learns where the records
//! before really ended, and reads its range again if the guess was wrong.

use std::ops::{ControlFlow, Range};
use std::sync::Arc;

use super::answers::Answers;
use super::packing::{Packer, Relay, Slot};
use super::run::{Run, StopOnPanic};
use super::worker::Worker;
use crate::error::ErrorKind;
use crate::pool::{Spares, Stages};
use crate::read::{Cursor, ReadOptions, Reader, Source};

/// A job reads about one record twice, so it should have several.
const FEWEST_RECORDS: u64 = 16;
const MOST_RECORDS: u64 = 2048;
/// The answers of tiny grids are far larger than their text.
const MAX_ANSWER_BYTES: usize = 4 << 20;

/// A place between records. A job counts lines from wherever it starts.
#[derive(Clone)]
pub(super) struct Place {
    pub offset: u64,
    pub line: u64,
    pub reader: Reader,
}

impl Place {
    pub fn at(reader: &Reader, cursor: &Cursor<'_>) -> Self {
        Self { offset: cursor.offset(), line: cursor.line, reader: reader.clone() }
    }

    /// A reader seldom changes, and its clone may touch memory that other threads share.
    #[inline]
    pub fn move_to(&mut self, reader: &Reader, cursor: &Cursor<'_>) {
        self.offset = cursor.offset();
        self.line = cursor.line;
        if self.reader != *reader {
            self.reader = reader.clone();
        }
    }
}

/// Where some records start, and where the one after them does.
struct Span {
    start: Place,
    end: Place,
}

/// The source that is shared out.
#[derive(Clone, Copy)]
pub(super) struct Reading<'a> {
    pub source: &'a Source,
    pub options: &'a ReadOptions,
}

/// What is passed from turn to turn.
struct Order<'a> {
    place: Place,
    relay: Relay<'a>,
}

/// What the threads have in common.
struct Sharing<'a> {
    run: &'a Run<'a>,
    reading: Reading<'a>,
    name: Arc<str>,
    start: Place,
    workers: Spares<Option<Worker>>,
    answers: Spares<Answers>,
}

struct Job {
    range: Range<u64>,
    answers: Answers,
    guessed: Option<Span>,
    /// Given in its turn, if any record is left for it.
    slot: Option<Slot>,
}

/// The size of a unit, if records of this size are worth sharing out. Larger ones go by rows.
pub(super) fn unit_bytes(run: &Run<'_>, record_bytes: u64) -> Option<u64> {
    let sizes = run.solver.sizes;
    let bytes = sizes.job_bytes.clamp(FEWEST_RECORDS * record_bytes, MOST_RECORDS * record_bytes);
    (1..=sizes.max_job_bytes() / 2)
        .contains(&record_bytes)
        .then(|| bytes.min(sizes.max_job_bytes()))
}

/// Has all threads read on from a record for as long as that goes well, and returns where they got.
pub(super) fn share(
    run: &Run<'_>,
    reading: Reading<'_>,
    start: Place,
    (unit_bytes, record_bytes): (u64, u64),
    packer: &mut Packer<'_>,
) -> Place {
    let (name, relay) = packer.relay();
    let ranges = reading.source.ranges(start.offset..u64::MAX, unit_bytes, record_bytes);
    let mut order = Order { place: start.clone(), relay };
    let (workers, answers) = Default::default();
    let sharing = Sharing { run, reading, name, start, workers, answers };
    run.pool.run_stages(run.threads_for(unit_bytes), &sharing, &mut order, ranges);
    order.place
}

impl<'a> Stages for Sharing<'a> {
    type Unit = Range<u64>;
    type Job = Job;
    type State = Order<'a>;

    fn prepare(&self, range: Range<u64>) -> Job {
        let (_stop, mut answers) = (StopOnPanic(self.run), self.answers.take());
        let known = (range.start == self.start.offset).then_some(&self.start);
        let guessed = self.read(&self.start.reader, known, &range, &mut answers);
        Job { range, answers, guessed, slot: None }
    }

    fn take_turn(&self, order: &mut Order<'a>, job: &mut Job) -> ControlFlow<()> {
        let _stop = StopOnPanic(self.run);
        if !order.relay.has_stopped && order.place.offset < job.range.end {
            job.slot = Some(self.claim(order, job));
        }
        order.relay.has_stopped |= order.place.reader != self.start.reader;
        order.relay.flow()
    }

    fn finish(&self, Job { mut answers, slot, .. }: Job) {
        let _stop = StopOnPanic(self.run);
        let next = slot.map(|slot| slot.post(self.run, &self.name, &mut answers));
        self.answers.give(answers);
        self.run.wait_until(|| next.is_none_or(|next| self.run.outbox.has_room(next)));
    }
}

impl Sharing<'_> {
    /// Takes a job's answers, once they have been read from the right place.
    fn claim(&self, Order { place, relay }: &mut Order<'_>, job: &mut Job) -> Slot {
        let (run, source) = (self.run, self.reading.source);
        let is_right =
            |span: &Span| span.start.offset == place.offset && span.start.reader == place.reader;
        let Span { start, end } = (job.guessed.take().filter(is_right))
            .or_else(|| self.read(&place.reader, Some(place), &job.range, &mut job.answers))
            .unwrap_or_else(|| Span { start: place.clone(), end: place.clone() });
        let line_shift = place.line.wrapping_sub(start.line);
        let answers = job.answers.finish(&run.solver);
        answers.iter_mut().for_each(|answer| answer.shift_lines(line_shift));
        relay.has_stopped = end.offset < job.range.end || run.cancel.is_cancelled();
        *place = Place { line: end.line.wrapping_add(line_shift), ..end };
        source.release_before(place.offset);
        relay.claim(run, &mut job.answers, source.stored_before(place.offset))
    }

    /// Answers the records that start in `range`, from the `known` place or else from a guess.
    ///
    /// It stops short at whatever the source's own reader, with more memory and the right to wait,
    /// might do better at.
    fn read(
        &self,
        reader: &Reader,
        known: Option<&Place>,
        range: &Range<u64>,
        answers: &mut Answers,
    ) -> Option<Span> {
        let Self { run, reading, .. } = *self;
        answers.finish(&run.solver).clear();
        let (mut text, sizes) = (run.texts.take(), run.solver.sizes);
        let mut cursor = Cursor::new(reading.source, &mut text, run.job_memory(), sizes);
        let from = known.map_or(range.start.saturating_sub(1), |place| place.offset);
        cursor.confine(from..range.end, sizes.max_job_bytes());
        let mut reader = reader.clone();
        let is_at_record = known.is_some()
            || reader.guess_record(&mut cursor, reading.options, range.end) == Ok(true)
                && reader.seek_record(&mut cursor, reading.options) == Ok(true);
        let span =
            is_at_record.then(|| self.read_records(&mut reader, &mut cursor, range.end, answers));
        run.texts.give(text);
        span
    }

    fn read_records(
        &self,
        reader: &mut Reader,
        cursor: &mut Cursor<'_>,
        until: u64,
        answers: &mut Answers,
    ) -> Span {
        let (run, options) = (self.run, self.reading.options);
        let mut worker = self.workers.take().unwrap_or_else(|| Worker::new(run, run.job_memory()));
        let before = Place::at(reader, cursor);
        let mut after = before.clone();
        while answers.bytes() < MAX_ANSWER_BYTES && reader.seek_record(cursor, options) == Ok(true)
        {
            if cursor.offset() >= until {
                after.move_to(reader, cursor);
                break;
            }
            if let Some(answer) = worker.answer(run, options, reader, cursor, None) {
                if answer.error_kind().is_some_and(|it| it != ErrorKind::Input) {
                    break;
                }
                answers.push(&run.solver, answer, worker.unsolved());
            }
            after.move_to(reader, cursor);
        }
        // Before this job's turn, which must be short.
        answers.finish(&run.solver);
        self.workers.give(Some(worker));
        Span { start: before, end: after }
    }
}
