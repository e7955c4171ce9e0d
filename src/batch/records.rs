//! Many grids in one source: a unit of work is a range of bytes, and the records that start in it.
//!
//! A thread has to guess where its first record starts. In its turn it learns where the records
//! before really ended, and reads its range again if the guess was wrong.

use std::ops::Range;

use super::answers::Answers;
use super::packing::{Packer, Relay, Slot};
use super::run::{Run, StopOnPanic};
use super::worker::Worker;
use crate::error::ErrorKind;
use crate::pool::{Spares, Ticket};
use crate::read::{Cursor, ReadOptions, Reader, Source};

/// A job reads about one record twice, so it should have several.
const FEWEST_RECORDS: u64 = 8;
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

#[derive(Default)]
struct Job {
    worker: Option<Worker>,
    answers: Answers,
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
    let ((name, relay), jobs) = (packer.relay(), Spares::<Job>::default());
    let work = |range: Range<u64>, ticket: Ticket<'_, &mut Order<'_>>| {
        let (_stop, mut job) = (StopOnPanic(run), jobs.take());
        let known = (range.start == start.offset).then_some(&start);
        let guessed = job.read(run, reading, &start.reader, known, &range);

        let mut order = ticket.wait();
        let slot = order.take_turn(run, reading, &mut job, guessed, &range);
        order.relay.has_stopped |= order.place.reader != start.reader;
        let flow = order.relay.flow();
        drop(order);

        if let Some(slot) = slot {
            let next = slot.post(run, &name, &mut job.answers);
            run.wait_until(|| run.outbox.has_room(next));
        }
        jobs.give(job);
        flow
    };
    let mut ranges = reading.source.ranges(start.offset..u64::MAX, unit_bytes, record_bytes);
    let mut order = Order { place: start.clone(), relay };
    run.pool.pipeline(run.threads_for(unit_bytes), &mut order, || {}, || ranges.next(), work);
    order.place
}

impl Order<'_> {
    /// Takes a job's answers, once it has read them from the right place. `None` if no record is
    /// left for it.
    fn take_turn(
        &mut self,
        run: &Run<'_>,
        reading: Reading<'_>,
        job: &mut Job,
        guessed: Option<Span>,
        range: &Range<u64>,
    ) -> Option<Slot> {
        if self.relay.has_stopped || self.place.offset >= range.end {
            return None;
        }
        let is_right = |span: &Span| {
            span.start.offset == self.place.offset && span.start.reader == self.place.reader
        };
        let Span { start, end } = guessed
            .filter(is_right)
            .or_else(|| job.read(run, reading, &self.place.reader, Some(&self.place), range))
            .unwrap_or_else(|| Span { start: self.place.clone(), end: self.place.clone() });
        let line_shift = self.place.line.wrapping_sub(start.line);
        let answers = job.answers.finish(&run.solver);
        answers.iter_mut().for_each(|answer| answer.shift_lines(line_shift));
        self.relay.has_stopped = end.offset < range.end || run.cancel.is_cancelled();
        self.place = Place { line: end.line.wrapping_add(line_shift), ..end };
        reading.source.release_before(self.place.offset);
        Some(self.relay.claim(
            run,
            &mut job.answers,
            reading.source.stored_before(self.place.offset),
        ))
    }
}

impl Job {
    /// Answers the records that start in `range`, from the `known` place or else from a guess.
    ///
    /// It stops short at whatever the source's own reader, with more memory and the right to wait,
    /// might do better at.
    fn read(
        &mut self,
        run: &Run<'_>,
        reading: Reading<'_>,
        reader: &Reader,
        known: Option<&Place>,
        range: &Range<u64>,
    ) -> Option<Span> {
        self.answers.finish(&run.solver).clear();
        let (mut text, sizes) = (run.texts.take(), run.solver.sizes);
        let mut cursor = Cursor::new(reading.source, &mut text, run.job_memory(), sizes);
        let from = known.map_or(range.start.saturating_sub(1), |place| place.offset);
        cursor.confine(from..range.end, sizes.max_job_bytes());
        let mut reader = reader.clone();
        let is_at_record = known.is_some()
            || reader.guess_record(&mut cursor, reading.options, range.end) == Ok(true)
                && reader.seek_record(&mut cursor, reading.options) == Ok(true);
        let span = is_at_record
            .then(|| self.read_records(run, reading.options, &mut reader, &mut cursor, range.end));
        run.texts.give(text);
        span
    }

    fn read_records(
        &mut self,
        run: &Run<'_>,
        options: &ReadOptions,
        reader: &mut Reader,
        cursor: &mut Cursor<'_>,
        until: u64,
    ) -> Span {
        let worker = self.worker.get_or_insert_with(|| Worker::new(run, run.job_memory()));
        let before = Place::at(reader, cursor);
        let mut after = before.clone();
        while self.answers.bytes() < MAX_ANSWER_BYTES
            && reader.seek_record(cursor, options) == Ok(true)
        {
            if cursor.offset() >= until {
                after.move_to(reader, cursor);
                break;
            }
            if let Some(answer) = worker.answer(run, options, reader, cursor, None) {
                if answer.is_grid && answer.error_kind().is_some_and(|it| it != ErrorKind::Input) {
                    break;
                }
                self.answers.push(&run.solver, answer, worker.unsolved());
            }
            after.move_to(reader, cursor);
        }
        // Before this job's turn, which must be short.
        self.answers.finish(&run.solver);
        Span { start: before, end: after }
    }
}
