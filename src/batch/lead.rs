//! The sequential read of a source, which alone says what it means.
//!
//! Any thread may lead a source. While earlier ones are unfinished it works alone, in a small share
//! of the memory. Once its turn comes, it shares out [`records`] or rows among all threads.

use std::cell::RefCell;
use std::sync::atomic::AtomicU64;

use super::input::Input;
use super::members::{self, SourceReader, Unit};
use super::origin::{Content, Origin};
use super::outbox::{Address, Event};
use super::outcome::Answer;
use super::packing::Packer;
use super::passed_over::Kind;
use super::records::{self, Place, Reading};
use super::run::Run;
use super::worker::{Leading, Worker};
use crate::error::{ErrorKind, Result, Warning};
use crate::read::{Allowance, Cursor, Packaged, Packaging, ReadOptions, Reader};

pub(super) struct Lead<'a> {
    run: &'a Run<'a>,
    pub packer: RefCell<Packer<'a>>,
    worker: Worker,
    text: Vec<u8>,
}

/// What a worker sees of the lead.
#[derive(Clone, Copy)]
struct Link<'l, 'a> {
    run: &'a Run<'a>,
    packer: &'l RefCell<Packer<'a>>,
}

impl Leading for Link<'_, '_> {
    fn report_progress(&self, cursor: &Cursor<'_>) {
        let mut packer = self.packer.borrow_mut();
        let bytes = cursor.source().map_or(0, |source| source.stored_before(cursor.offset()));
        if bytes.saturating_sub(packer.bytes_read) >= self.run.solver.sizes.job_bytes {
            packer.advance_to(bytes);
            packer.post();
        }
    }

    fn may_share(&self) -> bool {
        self.packer.borrow().may_share()
    }
}

impl<'a> Lead<'a> {
    pub fn new(run: &'a Run<'a>, packer: Packer<'a>) -> Self {
        let worker = Worker::new(run, run.memory_ahead());
        Self { run, packer: RefCell::new(packer), worker, text: Vec::new() }
    }

    /// Reads an input from start to end. `on_open` is told about how many bytes it will be.
    pub fn read(&mut self, index: usize, input: &Input, mut on_open: impl FnMut(u64)) {
        self.packer.get_mut().bytes_read = 0;
        let members = AtomicU64::new(0);
        let origin = Origin::of(input, index, &members);
        let Some(cache) = self.run.cache else { return self.read_origin(&origin, &mut on_open) };
        on_open(input.size().unwrap_or(0));
        self.packer.get_mut().push_event(Event::InputStart(index));
        match cache.recall(index, input) {
            Some(events) => self.replay(&origin, events),
            None => self.read_origin(&origin, &mut on_open),
        }
        self.packer.get_mut().push_event(Event::InputEnd);
    }

    fn replay(&mut self, origin: &Origin<'_>, events: impl Iterator<Item = Result<Event>>) {
        let packer = self.packer.get_mut();
        for event in events.take_while(|_| !self.run.cancel.is_cancelled()) {
            match event {
                Ok(event) => packer.push_event(event),
                Err(error) => {
                    packer.start_source(origin.index, &origin.name);
                    packer.push(Answer::failed(error), None);
                    return packer.finish_source(no_grid);
                }
            }
            packer.post_if_full();
        }
        packer.advance_to(origin.input.size().unwrap_or(0));
    }

    fn read_origin(&mut self, origin: &Origin<'_>, on_open: &mut dyn FnMut(u64)) {
        self.packer.get_mut().start_source(origin.index, &origin.name);
        self.worker.start_source();
        let run = self.run;
        let options = origin.options(&run.options);
        let has_members = match self.read_with_enough_memory(origin, &options, on_open) {
            Ok(Content::Packaged(packaged)) => self.read_packaged(origin, &options, packaged),
            Ok(Content::PassedOver(reason)) => {
                let event = Event::PassedOver(Kind::of(&origin.name, reason));
                return self.packer.get_mut().push_event(event);
            }
            Ok(Content::Records) => Ok(false),
            Err(error) => Err(error),
        };
        let packer = self.packer.get_mut();
        match has_members {
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => packer.push(Answer::failed(error), None),
        }
        packer.finish_source(|| origin.input.dangling_link().unwrap_or_else(no_grid));
    }

    /// A source that runs short ahead of its turn waits for it, and reads that record again.
    fn read_with_enough_memory(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        on_open: &mut dyn FnMut(u64),
    ) -> Result<Content> {
        // A pipe cannot be read again, and must not be opened before its turn.
        let (mut must_wait, mut place) = (!origin.is_regular(), None);
        loop {
            if must_wait {
                on_open(u64::MAX);
                self.wait_for_turn();
            }
            let read = self.read_from(origin, options, &mut place, on_open);
            must_wait = read.as_ref().is_err_and(|error| error.kind() == ErrorKind::Memory)
                && self.worker.has_reduced_memory(self.run);
            if !must_wait {
                return read;
            }
        }
    }

    /// Returns whether it held other sources, which then speak for it.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables, reason = "for Parquet"))]
    fn read_packaged(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        packaged: Packaged,
    ) -> Result<bool> {
        let (run, package) = (self.run, packaged.package());
        let has_members = match packaged {
            Packaged::Container(container) => {
                let read = container.with_members(run.solver.memory, |members| {
                    members::read(run, (origin, &package), members, self)
                });
                self.packer.get_mut().start_source(origin.index, &origin.name);
                read
            }
            #[cfg(feature = "parquet")]
            Packaged::Table(table) => {
                if table.likely_bytes() > run.memory_ahead().0 {
                    self.wait_for_turn();
                }
                super::row_groups::read(run, &table, options, self.packer.get_mut());
                Ok(false)
            }
        };
        package.reach(package.len().unwrap_or(0));
        self.packer.get_mut().advance_to(package.stored_so_far());
        has_members
    }

    fn wait_for_turn(&mut self) {
        let packer = self.packer.get_mut();
        packer.post();
        self.run.wait_until(|| packer.is_first());
    }

    /// Reads on from `place`, and keeps it at the start of the current record. An error ends the
    /// source, unless more memory would help. A source that is no run of records is only opened.
    fn read_from(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        place: &mut Option<Place>,
        on_open: &mut dyn FnMut(u64),
    ) -> Result<Content> {
        let Self { run, packer, worker, text } = self;
        let (run, packer, sizes) = (*run, &*packer, run.solver.sizes);
        run.solver.check_cancel()?;
        let is_first = packer.borrow().is_first();
        let memory = if is_first { run.solver.memory } else { run.memory_ahead() };
        if worker.memory() != memory {
            *worker = Worker::new(run, memory);
        }
        let (source, buffered) = origin.open(options, memory, sizes, text)?;
        on_open(source.likely_bytes());
        let on_pause = || {
            packer.borrow_mut().post_before_pause();
            run.solver.check_cancel()
        };
        let mut cursor = Cursor::new(&source, text, memory, sizes);
        cursor.lead(buffered, &on_pause);
        if origin.may_be_packaged()
            && let Some(packaging) = Packaging::of(&mut cursor)?
        {
            let (memory_now, memory, cancel) =
                (memory, run.solver.memory, Some(run.cancel.clone()));
            let allowance = Allowance { memory_now, memory, sizes, cancel };
            return packaging.open(source, &origin.name, options, allowance).map(Content::Packaged);
        }
        if let Some(reason) = origin.reason_to_pass_over(&mut cursor, run.selection)? {
            return Ok(Content::PassedOver(reason));
        }
        let mut reader = Reader::open(&mut cursor, options)?;
        if let Some(place) = place {
            cursor.skip_ahead(place.offset, place.line - cursor.line);
            reader = place.reader.clone();
        }
        let place = place.insert(Place::at(&reader, &cursor));
        let reading = Reading { source: &source, options };
        let read =
            read_records(&Link { run, packer }, worker, reading, &mut reader, &mut cursor, place);
        packer.borrow_mut().advance_to(source.stored_before(cursor.offset()));
        // Each thread would otherwise keep what the largest grid that it has met took.
        if cursor.offset() > sizes.max_job_bytes() {
            *worker = Worker::new(run, worker.memory());
            *text = Vec::new();
        }
        read.map(|()| Content::Records)
    }
}

impl<'a> SourceReader<'a> for Lead<'a> {
    fn packer(&mut self) -> &mut Packer<'a> {
        self.packer.get_mut()
    }

    fn read_source(&mut self, origin: &Origin<'_>) {
        self.read_origin(origin, &mut |_| {});
    }

    fn read_apart(
        run: &Run<'_>,
        unit: Unit<'_>,
        wait_for_address: &dyn Fn() -> Address,
    ) -> Address {
        let mut lead = Lead::new(run, Packer::in_unit(run, wait_for_address));
        lead.text = run.texts.take();
        unit.read(&mut lead);
        let mut packer = lead.packer.into_inner();
        run.texts.give(lead.text);
        packer.post();
        packer.address
    }
}

fn no_grid() -> Warning {
    Warning::without_hint("no grid was found")
}

fn read_records(
    link: &Link<'_, '_>,
    worker: &mut Worker,
    reading: Reading<'_>,
    reader: &mut Reader,
    cursor: &mut Cursor<'_>,
    place: &mut Place,
) -> Result<()> {
    let (Link { run, packer }, Reading { source, options }) = (*link, reading);
    let job_bytes = run.solver.sizes.job_bytes;
    let (mut record_bytes, mut share_from, mut post_from) = (0, 0, job_bytes);
    loop {
        place.move_to(reader, cursor);
        let sought = reader.seek_record(cursor, options);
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
                let (from, sizes) = (Place::at(reader, cursor), (unit_bytes, record_bytes));
                let reached = records::share(run, reading, from, sizes, &mut packer.borrow_mut());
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
        let answer = worker.answer(run, options, reader, cursor, Some(link));
        record_bytes = cursor.offset().saturating_sub(start);
        let mut packer = packer.borrow_mut();
        if let Some(answer) = answer {
            match &answer.result {
                Err(error)
                    if error.kind() == ErrorKind::Memory && worker.has_reduced_memory(run) =>
                {
                    return Err(error.clone());
                }
                Err(error) if error.is_fatal() => {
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
