//! Reads sources from start to end, on one thread. That reading alone says what a source means.
//!
//! A driver that is ahead of the first one works alone, in a small share of the memory. The first
//! one shares out what it can: [`ranges`] of records, a container's [`members`], Parquet's row
//! groups, and the rows of a large grid.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::builder::ChunkBuilder;
use super::chunk::SourceName;
use super::members::Round;
use super::output::{Context, Message, Output};
use super::record_reader::{Reading, RecordReader};
use super::{Effort, Recall, ranges};
use crate::error::{ErrorKind, Result, Warning};
use crate::inputs::{Chooser, Content, Input, Origin};
use crate::memory::MemoryLimit;
use crate::read::{
    Cursor, Members, Package, Packaged, Position, ReadOptions, Record, RecordSource, StreamRecords,
};

pub(super) struct SourceDriver<'a, R> {
    context: Context<'a, R>,
    /// In a cell, because a cursor that waits for input has it flushed meanwhile.
    builder: RefCell<ChunkBuilder<'a, R>>,
    reader: RecordReader,
    text: Vec<u8>,
}

impl<'a, R: Send> SourceDriver<'a, R> {
    pub fn new(out: Output<'a, R>) -> Self {
        let (context, resources) = (out.context, out.context.resources);
        let builder = RefCell::new(ChunkBuilder::new(out));
        Self { context, builder, reader: resources.readers.take(), text: resources.texts.take() }
    }

    pub fn finish(self) {
        self.builder.into_inner().finish();
        self.context.resources.readers.give(self.reader);
        self.context.resources.texts.give(self.text);
    }

    pub fn read_input(&mut self, index: usize, input: &Input) {
        let out = &mut self.builder.get_mut().out;
        out.counted_bytes.store(0, Ordering::Relaxed);
        let recall = self.context.task.recall(index, input, out);
        if recall != Recall::Done {
            self.read_source(&Origin::of(input, index, &AtomicU64::new(0)));
        }
        if recall != Recall::Never {
            let builder = self.builder.get_mut();
            builder.flush();
            builder.out.place.send(Message::InputEnd(index), 0);
        }
    }

    fn read_source(&mut self, origin: &Origin<'_>) {
        let partition = origin.partition_values(&self.context.settings.options.keep);
        let source = || SourceName {
            name: Arc::clone(&origin.name),
            input: origin.index,
            partition: partition.clone(),
        };
        self.builder.get_mut().start_source(source(), 0);
        let options = origin.options(&self.context.settings.options);
        // True if nothing is left to finish here: it was passed over, or its members or parts were read.
        let is_done = self.open(origin, &options).and_then(|content| match content {
            Content::Records => Ok(false),
            Content::PassedOver(reason) => {
                self.builder.get_mut().out.read.pass_over(&origin.name, reason);
                Ok(true)
            }
            Content::Packaged(packaged) => {
                let package = packaged.package();
                let is_done = match packaged {
                    Packaged::Container(container) => {
                        let memory = self.context.resources.solver.memory;
                        let read = container
                            .with_members(memory, |it| self.read_members(origin, &package, it));
                        self.builder.get_mut().start_source(source(), 0);
                        read
                    }
                    #[cfg(feature = "parquet")]
                    Packaged::Table(table) => self.read_table(&table, &options),
                };
                package.reach(package.len().unwrap_or(0));
                self.builder.get_mut().out.advance_to(package.stored_so_far());
                is_done
            }
        });
        let builder = self.builder.get_mut();
        match is_done {
            Ok(true) => return,
            Ok(false) => {}
            Err(error) => builder.push_error(error),
        }
        let no_grid = || Warning::without_hint("no grid was found");
        builder.finish_source(|| origin.input.dangling_link().unwrap_or_else(no_grid));
    }

    /// Opens a source, and reads it if it is a stream of records. One that runs short of memory while
    /// it is ahead waits until it is first, and goes on from that record.
    fn open(&mut self, origin: &Origin<'_>, options: &ReadOptions) -> Result<Content> {
        let (resources, mut resume) = (self.context.resources, None);
        // A pipe cannot be read again, and must not be opened early.
        if origin.is_regular() && !self.builder.get_mut().out.place.is_first() {
            match self.read_stream(origin, options, resources.memory_ahead(), &mut resume) {
                Err(error) if error.kind() == ErrorKind::Memory => {}
                read => return read,
            }
        }
        self.wait_until_first();
        self.read_stream(origin, options, resources.solver.memory, &mut resume)
    }

    fn wait_until_first(&mut self) {
        let builder = self.builder.get_mut();
        if !builder.out.place.is_first() {
            builder.flush();
            builder.out.place.wait_until_first();
        }
    }

    /// Starts at `resume`, if that is set, and sets it to the record that fails.
    fn read_stream(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        memory: MemoryLimit,
        resume: &mut Option<Position>,
    ) -> Result<Content> {
        let Self { context, builder, reader, text } = self;
        let (solver, builder) = (&context.resources.solver, &*builder);
        solver.check_cancel()?;
        let (source, buffered) = origin.open(options, memory, solver.sizes, text)?;
        let on_pause = || {
            builder.borrow_mut().pause();
            solver.check_cancel()
        };
        let mut cursor = Cursor::new(&source, text, memory, solver.sizes);
        cursor.is_memory_reduced = memory != solver.memory;
        cursor.start_with(buffered, &on_pause);
        if let Some(reason) =
            origin.reason_to_pass_over(&mut cursor, &context.settings.selection)?
        {
            return Ok(Content::PassedOver(reason));
        }
        if let Some(packaging) = origin.packaging(&mut cursor)? {
            return origin
                .open_package(packaging, source, options, memory, solver)
                .map(Content::Packaged);
        }
        let mut records = StreamRecords::open(cursor, options)?;
        resume.take().into_iter().for_each(|position| records.skip_to(position));
        let mut splitter = ranges::Splitter::new(context.task.effort() < Effort::Unbounded);
        let read =
            read_records(builder, reader, &mut records, options, memory, |records, count| {
                splitter.share(records, count, builder)
            });
        *resume = read.is_err().then(|| records.position_before().clone());
        // Each thread would otherwise keep what the largest grid that it has met took.
        if records.cursor.offset() > solver.sizes.max_job_bytes() {
            (*reader, *text) = Default::default();
        }
        read.map(|()| Content::Records)
    }

    /// Returns whether any member was a source, or was left out on purpose.
    fn read_members(
        &mut self,
        container: &Origin<'_>,
        package: &Arc<Package>,
        members: Members<'_>,
    ) -> Result<bool> {
        let resources = self.context.resources;
        let mut members = Chooser::new((container, package), self.context.settings, members);
        let (mut next_round, mut has_sources) = (None, false);
        loop {
            let builder = self.builder.get_mut();
            let may_share = builder.out.may_share();
            let mut gather = || Round::gather(resources, container, &mut members, may_share);
            let mut round = next_round.take().unwrap_or_else(&mut gather);
            has_sources |= round.has_sources;
            builder.out.read.add(std::mem::take(&mut round.passed_over));
            let read_unit = |driver: &mut Self, unit: &[_]| {
                unit.iter()
                    .for_each(|member| driver.read_source(&container.member(member, package)));
            };
            if may_share && round.units.len() > 1 {
                builder.flush();
                let work = |unit: &Vec<_>, out| {
                    let mut driver = Self::new(out);
                    read_unit(&mut driver, unit);
                    driver.finish();
                };
                // A large member must be read before the container moves on.
                let gather_next =
                    || next_round = (round.large.is_none() && !round.is_last).then(gather);
                let threads = resources.threads_for(resources.solver.sizes.job_bytes);
                builder.out.share_among(threads, round.units.iter(), work, gather_next);
            } else {
                round.units.iter().for_each(|unit| read_unit(self, unit));
            }
            read_unit(self, round.large.as_slice());
            self.builder.get_mut().out.advance_to(package.stored_so_far());
            self.builder.get_mut().flush_if_full();
            round.failure.map_or(resources.solver.check_cancel(), Err)?;
            if round.is_last {
                return Ok(has_sources);
            }
        }
    }

    /// Returns whether other threads have read the last of it.
    #[cfg(feature = "parquet")]
    fn read_table(&mut self, table: &crate::read::Table, options: &ReadOptions) -> Result<bool> {
        use std::sync::atomic::AtomicBool;

        let resources = self.context.resources;
        if table.likely_bytes() > resources.memory_ahead().0 {
            self.wait_until_first();
        }
        let read_part = |driver: &mut Self, records: &mut _| {
            read_records(
                &driver.builder,
                &mut driver.reader,
                records,
                options,
                resources.solver.memory,
                |_, _| false,
            )
        };
        let (mut parts, mut records) = (table.parts().peekable(), table.reader());
        while let Some(part) =
            parts.next_if(|part| !part.can_be_shared || !self.builder.get_mut().out.may_share())
        {
            records.start(part);
            read_part(self, &mut records)?;
        }
        if records.has_failed || parts.peek().is_none() {
            return Ok(false);
        }
        let builder = self.builder.get_mut();
        builder.flush();
        let (source, has_failed) = (builder.source.clone(), AtomicBool::new(false));
        // A reader only moves forward, so it is taken in the order of the parts.
        let readers = crate::pool::BufferPool::<Option<_>>::default();
        let parts = parts
            .take_while(|_| !has_failed.load(Ordering::Relaxed))
            .map(|part| (part, readers.take()));
        let work = |(part, records): (crate::read::TablePart, Option<_>), out| {
            let (mut driver, mut records) =
                (Self::new(out), records.unwrap_or_else(|| table.reader()));
            driver.builder.get_mut().start_source(source.clone(), part.first_record());
            records.start(part);
            let is_read = read_part(&mut driver, &mut records).is_ok() && !records.has_failed;
            driver.builder.get_mut().flush();
            if is_read {
                readers.give(Some(records));
            } else {
                // Later parts may have been read already, but nothing after the damage counts.
                has_failed.store(true, Ordering::Relaxed);
                driver.builder.get_mut().out.place.send(Message::Discard(true), 0);
            }
            driver.finish();
        };
        builder.out.share_among(
            resources.threads_for(table.likely_bytes() / 8),
            parts,
            work,
            || {},
        );
        builder.out.place.send(Message::Discard(false), 0);
        Ok(true)
    }
}

/// Adds a source's records to the builder. Before each, `share` may have other threads read on, and
/// says if it did. The error that is returned ends the source, or calls for more memory.
#[inline]
fn read_records<R: Send, S: RecordSource>(
    builder: &RefCell<ChunkBuilder<'_, R>>,
    reader: &mut RecordReader,
    source: &mut S,
    options: &ReadOptions,
    memory: MemoryLimit,
    mut share: impl FnMut(&mut S, usize) -> bool,
) -> Result<()> {
    const RECORDS_PER_COUNT: u64 = 64;
    let Context { resources, task, .. } = builder.borrow().out.context;
    let on_progress = |stored_bytes| {
        let mut builder = builder.borrow_mut();
        builder.out.advance_to(stored_bytes);
        builder.flush_if_full();
        builder.out.may_share()
    };
    let reading = Reading {
        resources,
        options,
        wants_cells: &|it| task.wants_cells(it),
        on_progress: &on_progress,
    };
    reader.prepare(resources, options, memory);
    let (mut count, mut latest) = (0u64, 0);
    let mut read_all = || {
        while source.seek()? {
            if share(source, latest) {
                continue;
            }
            resources.solver.check_cancel()?;
            latest = reader.read_run(source, &mut builder.borrow_mut().chunk, u64::MAX);
            if latest > 0 {
                on_progress(source.stored_bytes());
                continue;
            }
            let mut record = Record::default();
            let grid = reader.read(source, &reading, &mut record);
            let is_fatal = match &grid {
                Err(error)
                    if error.kind() == ErrorKind::Memory && memory != resources.solver.memory =>
                {
                    return Err(error.clone());
                }
                grid => grid.as_ref().is_err_and(|error| error.is_fatal()),
            };
            let mut builder = builder.borrow_mut();
            builder.chunk.push(record, grid);
            if is_fatal {
                break;
            }
            count += 1;
            if count.is_multiple_of(RECORDS_PER_COUNT) {
                builder.out.advance_to(source.stored_bytes());
            }
            builder.flush_if_full();
        }
        Ok(())
    };
    let read = read_all();
    builder.borrow_mut().out.advance_to(source.stored_bytes());
    read
}
