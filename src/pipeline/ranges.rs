//! Many records in one stream: a unit of work is a range of bytes, and the records that start in it.
//!
//! A thread has to guess where its first record starts. When its unit is committed, the records
//! before it have shown where that really is, and after a wrong guess the range is read again.

use std::cell::RefCell;
use std::ops::{ControlFlow, Range};

use super::builder::{ChunkBuilder, run_task};
use super::chunk::RecordChunk;
use super::output::{Context, Output};
use super::record_reader::Reading;
use crate::error::ErrorKind;
use crate::read::{Cursor, Position, ReadOptions, Record, RecordSource, Source, StreamRecords};

/// A unit reads about one record twice, so it should have several.
const FEWEST_RECORDS: u64 = 16;
const MOST_RECORDS: u64 = 2048;
/// Tiny grids take far more memory than their text.
const MAX_CHUNK_BYTES: usize = 4 << 20;

/// Watches a stream's records go by, for a chance to share them out.
pub(super) struct Splitter {
    last_start: Option<u64>,
    /// No try is made before this offset.
    next_try: u64,
}

impl Splitter {
    pub fn new(may_split: bool) -> Self {
        Self { last_start: None, next_try: if may_split { 0 } else { u64::MAX } }
    }

    /// Call before each record or run, with the `count` of records in the one before. Returns whether it
    /// has had all threads read on from there.
    #[inline]
    pub fn share<R: Send>(
        &mut self,
        records: &mut StreamRecords<'_>,
        count: usize,
        builder: &RefCell<ChunkBuilder<'_, R>>,
    ) -> bool {
        let start = records.cursor.offset();
        let record_bytes =
            (start - self.last_start.replace(start).unwrap_or(start)) / count.max(1) as u64;
        start >= self.next_try
            && record_bytes > 0
            && self.try_share(records, record_bytes, &mut builder.borrow_mut())
    }

    fn try_share<R: Send>(
        &mut self,
        records: &mut StreamRecords<'_>,
        record_bytes: u64,
        builder: &mut ChunkBuilder<'_, R>,
    ) -> bool {
        let (start, sizes) = (records.cursor.offset(), records.cursor.sizes);
        let unit_bytes =
            sizes.job_bytes.clamp(FEWEST_RECORDS * record_bytes, MOST_RECORDS * record_bytes);
        let unit_bytes = unit_bytes.min(sizes.max_job_bytes());
        self.next_try = start + unit_bytes / 8;
        // Larger records are shared out by their rows.
        let is_worth_it = record_bytes <= sizes.max_job_bytes() / 2
            && records.can_guess()
            && builder.out.may_share();
        let Some(source) = records
            .cursor
            .source()
            .filter(|it| is_worth_it && it.has_ready(start + 2 * unit_bytes))
        else {
            return false;
        };
        builder.flush();
        let ranges = source.ranges(start..u64::MAX, unit_bytes, record_bytes);
        let sharing = Sharing {
            context: builder.out.context,
            source,
            options: records.options,
            start: records.position(),
        };
        let reached = sharing.read_all(ranges, unit_bytes, builder);
        // What stopped the units is for this thread to read, and may soon come again.
        (self.last_start, self.next_try) = (None, reached.offset + unit_bytes / 2);
        records.skip_to(reached);
        true
    }
}

struct Sharing<'a, R> {
    context: Context<'a, R>,
    source: &'a Source,
    options: &'a ReadOptions,
    start: Position,
}

impl<R: Send> Sharing<'_, R> {
    /// Goes on for as long as the units fit together, and returns where they got.
    fn read_all(
        &self,
        ranges: impl Iterator<Item = Range<u64>> + Send,
        unit_bytes: u64,
        builder: &mut ChunkBuilder<'_, R>,
    ) -> Position {
        let resources = self.context.resources;
        let (mut reached, mut has_stopped) = (self.start.clone(), false);
        let guess = |range: Range<u64>| {
            let (mut chunk, is_first) = (resources.chunks.take(), range.start == self.start.offset);
            let guessed = self.read(&self.start, is_first, &range, &mut chunk);
            (range, chunk, guessed)
        };
        let commit =
            |(range, mut chunk, guessed): (Range<u64>, RecordChunk, Option<Range<Position>>)| {
                let mut out = None;
                // A long record may have covered the whole range.
                if !has_stopped && reached.offset < range.end {
                    let Range { start, mut end } = (guessed
                        .filter(|span| span.start.agrees_with(&reached)))
                    .or_else(|| self.read(&reached, true, &range, &mut chunk))
                    .expect("a known start needs no guess");
                    let line_shift = reached.line.wrapping_sub(start.line);
                    chunk.shift_lines(line_shift);
                    chunk.review(&builder.source, &mut builder.sequence, |_, _| {});
                    end.line = end.line.wrapping_add(line_shift);
                    has_stopped = end.offset < range.end
                        || !end.has_layout_of(&self.start)
                        || resources.is_cancelled();
                    self.source.release_before(end.offset);
                    out.insert(builder.out.reserve())
                        .advance_to(self.source.stored_before(end.offset));
                    reached = end;
                }
                (
                    (chunk, out),
                    if has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) },
                )
            };
        let finish = |(mut chunk, out): (RecordChunk, Option<Output<'_, R>>)| {
            match out {
                Some(mut out) => run_task(&mut chunk, &mut out),
                None => chunk.clear(),
            }
            resources.chunks.give(chunk);
        };
        resources.pool.ordered_map(
            resources.threads_for(unit_bytes),
            ranges,
            guess,
            commit,
            finish,
        );
        reached
    }

    /// Reads the records that start in `range`, and returns where they start and end. It starts at
    /// `known` if `is_exact`, and otherwise guesses. `None` if it finds no record.
    ///
    /// It stops short at whatever the driver, with more memory and the right to wait, might do
    /// better at.
    fn read(
        &self,
        known: &Position,
        is_exact: bool,
        range: &Range<u64>,
        chunk: &mut RecordChunk,
    ) -> Option<Range<Position>> {
        let (Context { resources, task, .. }, options) = (self.context, self.options);
        let (memory, sizes) = (resources.memory_to_help(), resources.solver.sizes);
        let reading = Reading {
            resources,
            options,
            wants_cells: &|it| task.wants_cells(it),
            on_progress: &|_| false,
        };
        chunk.clear();
        resources.texts.with(|text| {
            let mut cursor = Cursor::new(self.source, text, memory, sizes);
            cursor.is_memory_reduced = true;
            let from = if is_exact { known.offset } else { range.start - 1 };
            cursor.confine(from..range.end, sizes.max_job_bytes());
            let mut records = StreamRecords::like(known, cursor, options);
            let start = (is_exact || records.guess(range.end)).then(|| records.position())?;
            let end = resources.readers.with(|reader| {
                reader.prepare(resources, options, memory);
                while records.seek() == Ok(true) && chunk.bytes() < MAX_CHUNK_BYTES {
                    let offset = records.cursor.offset();
                    if offset >= range.end {
                        return records.position();
                    }
                    if reader.read_run(&mut records, chunk, range.end - offset) > 0 {
                        continue;
                    }
                    let mut record = Record::default();
                    match reader.read(&mut records, &reading, &mut record) {
                        Err(error) if error.kind() != ErrorKind::Input => break,
                        grid => chunk.push(record, grid),
                    }
                }
                records.position_before().clone()
            });
            Some(start..end)
        })
    }
}
