//! A Parquet file: a unit of work is a row group, or some of the rows of a large one.

use std::ops::ControlFlow;

use super::answers::Answers;
use super::packing::{Draft, Packer, Relay};
use super::run::{Run, StopOnPanic};
use super::worker::Worker;
use crate::pool::{Spares, Ticket};
use crate::read::{ReadOptions, Table, TableReader, Unit};

/// A job that has more results than this passes them on as they come, and keeps its turn meanwhile.
const MAX_RESULT_BYTES: usize = 8 << 20;
/// Answers are formatted while they are still in the cache.
const BATCH_BYTES: usize = 128 << 10;

struct Job<'a> {
    reader: TableReader<'a>,
    worker: Worker,
    answers: Answers,
}

pub(super) fn read(run: &Run<'_>, table: &Table, options: &ReadOptions, packer: &mut Packer<'_>) {
    let mut units = table.units().peekable();
    let (mut reader, mut worker) = (table.reader(), Worker::new(run, run.solver.memory));
    while let Some(unit) = units.next() {
        // With cases, a row's place does not tell the index of its record.
        if units.peek().is_some() && !options.has_cases() && packer.may_share() {
            return share(run, table, options, std::iter::once(unit).chain(units), packer);
        }
        reader.start(unit);
        while reader.has_next() && !run.cancel.is_cancelled() {
            let may_share = packer.may_share();
            let mut report_progress = || {
                packer.advance_to(table.package.stored_so_far());
                packer.post_if_full();
            };
            let answer =
                worker.answer_row(run, &mut reader, options, may_share, &mut report_progress);
            if let Some(answer) = answer {
                packer.push(answer, worker.unsolved());
            }
            if packer.is_full() {
                packer.advance_to(table.package.stored_so_far());
                packer.post();
            }
        }
        if reader.has_failed || run.cancel.is_cancelled() {
            return;
        }
    }
}

fn share<'a>(
    run: &Run<'_>,
    table: &'a Table,
    options: &ReadOptions,
    mut units: impl Iterator<Item = Unit> + Send,
    packer: &mut Packer<'_>,
) {
    let (name, mut relay) = packer.relay();
    let jobs = Spares::<Option<Job<'a>>>::default();
    let work = |(unit, job): (Unit, Option<Job<'a>>), ticket: Ticket<'_, &mut Relay<'_>>| {
        let _stop = StopOnPanic(run);
        let mut job = job.unwrap_or_else(|| Job {
            reader: table.reader(),
            worker: Worker::new(run, run.solver.memory),
            answers: Answers::default(),
        });
        let mut draft = Draft::starting_at(unit.first_record());
        job.reader.start(unit);
        job.read(run, options, &name, &mut draft);
        let mut relay = ticket.wait();
        if relay.has_stopped || run.cancel.is_cancelled() {
            return ControlFlow::Break(());
        }
        let mut next = draft.post(run, &mut relay, table.package.stored_so_far());
        while job.reader.has_next() && !run.cancel.is_cancelled() {
            run.sleep_until(|| run.outbox.has_room(next));
            job.read(run, options, &name, &mut draft);
            next = draft.post(run, &mut relay, table.package.stored_so_far());
        }
        relay.has_stopped = job.reader.has_failed;
        let flow = relay.flow();
        drop(relay);

        jobs.give(Some(job));
        run.wait_until(|| run.outbox.has_room(next));
        flow
    };
    // A job is taken with its unit, so that its reader is never past that.
    let next_unit = || units.next().map(|unit| (unit, jobs.take()));
    run.pool.pipeline(
        run.threads_for(table.likely_bytes() / 8),
        &mut relay,
        || {},
        next_unit,
        work,
    );
}

impl Job<'_> {
    fn read(&mut self, run: &Run<'_>, options: &ReadOptions, name: &str, draft: &mut Draft) {
        let Self { reader, worker, answers } = self;
        while reader.has_next() && draft.bytes() < MAX_RESULT_BYTES && !run.cancel.is_cancelled() {
            while reader.has_next() && answers.bytes() < BATCH_BYTES {
                if let Some(answer) = worker.answer_row(run, reader, options, false, &mut || {}) {
                    answers.push(&run.solver, answer, worker.unsolved());
                }
            }
            draft.add(run, name, answers);
        }
    }
}
