//! The sequential read of a source, which alone says what it means.
//!
//! Any thread may lead a source. While earlier ones are unfinished it works alone, in a small share
//! of the memory. Once its turn comes, it shares out [`records`] or rows among all threads.

use std::cell::RefCell;

use super::input::Input;
use super::outcome::Answer;
use super::packing::Packer;
use super::records::{self, Place};
use super::run::Run;
use super::worker::{Leading, Worker};
use crate::error::{ErrorKind, Result, Warning};
use crate::read::{Cursor, Reader, Source};

pub(super) struct Lead<'a> {
    run: &'a Run<'a>,
    pub packer: RefCell<Packer<'a>>,
    worker: Worker,
    text: Vec<u8>,
}

/// What a worker sees of the lead.
struct Link<'l, 'a> {
    run: &'a Run<'a>,
    packer: &'l RefCell<Packer<'a>>,
}

impl Leading for Link<'_, '_> {
    fn report_progress(&self, cursor: &Cursor<'_>) {
        let mut packer = self.packer.borrow_mut();
        let bytes = cursor.source().map_or(0, |source| source.stored_before(cursor.offset()));
        if bytes >= packer.bytes_read + self.run.solver.sizes.job_bytes {
            packer.advance_to(bytes);
            packer.post();
        }
    }

    fn may_share(&self) -> bool {
        self.packer.borrow().is_first() && self.run.pool.is_parallel()
    }
}

impl<'a> Lead<'a> {
    pub fn new(run: &'a Run<'a>, after_post: &'a dyn Fn()) -> Self {
        let packer = RefCell::new(Packer::new(run, after_post));
        Self { run, packer, worker: Worker::new(run, run.memory_ahead()), text: Vec::new() }
    }

    /// Reads an input from start to end. `on_open` is told about how many bytes it will be.
    pub fn read(&mut self, index: usize, input: &Input, mut on_open: impl FnMut(u64)) {
        self.packer.get_mut().start_source(index, &input.name);
        self.worker.start_source();
        // A pipe cannot be read again, and must not be opened before its turn.
        let mut must_wait = !input.is_regular();
        let mut place = None;
        loop {
            if must_wait {
                on_open(u64::MAX);
                self.wait_for_turn();
            }
            let Err(error) = self.read_from(input, &mut place, &mut on_open) else { break };
            must_wait =
                error.kind() == ErrorKind::Memory && self.worker.has_reduced_memory(self.run);
            if !must_wait {
                self.packer.get_mut().push(Answer::failed(error), None);
                break;
            }
        }
        let no_grid =
            || input.dangling_link().unwrap_or(Warning::without_hint("no grid was found"));
        self.packer.get_mut().finish_source(no_grid);
    }

    fn wait_for_turn(&mut self) {
        let packer = self.packer.get_mut();
        packer.post();
        self.run.wait_until(|| packer.is_first());
    }

    /// Reads on from `place`, and keeps it at the start of the current record. An error ends the
    /// source, unless more memory would help.
    fn read_from(
        &mut self,
        input: &Input,
        place: &mut Option<Place>,
        on_open: &mut impl FnMut(u64),
    ) -> Result<()> {
        let Self { run, packer, worker, text } = self;
        let (run, packer, sizes) = (*run, &*packer, run.solver.sizes);
        run.solver.check_cancel()?;
        let is_first = packer.borrow().is_first();
        let memory = if is_first { run.solver.memory } else { run.memory_ahead() };
        if worker.memory() != memory {
            *worker = Worker::new(run, memory);
        }
        let (source, buffered) = input.open(run.options.decoding(), sizes, text)?;
        on_open(source.likely_bytes());
        let on_pause = || {
            packer.borrow_mut().post_before_pause();
            run.solver.check_cancel()
        };
        let mut cursor = Cursor::new(&source, text, memory, sizes);
        cursor.lead(buffered, &on_pause);
        let mut reader = Reader::open(&mut cursor, &run.options)?;
        if let Some(place) = place {
            cursor.skip_ahead(place.offset, place.line - cursor.line);
            reader = place.reader.clone();
        }
        let place = place.insert(Place::at(&reader, &cursor));
        let read =
            read_records(&Link { run, packer }, worker, &source, &mut reader, &mut cursor, place);
        packer.borrow_mut().advance_to(source.stored_before(cursor.offset()));
        // Each thread would otherwise keep what the largest grid that it has met took.
        if cursor.offset() > sizes.max_job_bytes() {
            *worker = Worker::new(run, worker.memory());
            *text = Vec::new();
        }
        read
    }
}

fn read_records(
    link: &Link<'_, '_>,
    worker: &mut Worker,
    source: &Source,
    reader: &mut Reader,
    cursor: &mut Cursor<'_>,
    place: &mut Place,
) -> Result<()> {
    let Link { run, packer } = *link;
    let job_bytes = run.solver.sizes.job_bytes;
    let (mut record_bytes, mut share_from, mut post_from) = (0, 0, job_bytes);
    loop {
        place.move_to(reader, cursor);
        let sought = reader.seek_record(cursor, &run.options);
        let line = reader.has_lines().then_some(cursor.line);
        if !sought.map_err(|error| error.with_line(line))? {
            return Ok(());
        }
        let start = cursor.offset();
        if start >= share_from
            && let Some(unit_bytes) = records::unit_bytes(run, record_bytes)
            && reader.can_guess()
            && link.may_share()
        {
            share_from = start + unit_bytes / 8;
            if source.has_ready(start + 2 * unit_bytes) {
                packer.borrow_mut().post();
                let (from, sizes) = (Place::at(reader, cursor), (unit_bytes, record_bytes));
                let reached = records::share(run, source, from, sizes, &mut packer.borrow_mut());
                cursor.skip_ahead(reached.offset, reached.line - cursor.line);
                *reader = reached.reader;
                // What stopped the jobs is the lead's to read, and may soon come again.
                share_from = reached.offset + unit_bytes / 2;
                continue;
            }
        }
        if worker.has_reduced_memory(run) && packer.borrow().is_first() {
            *worker = Worker::new(run, run.solver.memory);
            cursor.memory = run.solver.memory;
        }
        let answer = worker.answer(run, reader, cursor, Some(link));
        record_bytes = cursor.offset().saturating_sub(start);
        let mut packer = packer.borrow_mut();
        if let Some(answer) = answer {
            match &answer.result {
                Err(error)
                    if error.kind() == ErrorKind::Memory && worker.has_reduced_memory(run) =>
                {
                    return Err(error.clone());
                }
                Err(error) if error.is_fatal() && answer.is_grid => {
                    packer.push(answer, None);
                    return Ok(());
                }
                _ => packer.push(answer, worker.unsolved()),
            }
        }
        if cursor.offset() >= post_from || packer.is_full() {
            post_from = cursor.offset() + job_bytes;
            packer.advance_to(source.stored_before(cursor.offset()));
            packer.post();
            run.solver.check_cancel()?;
        }
    }
}
