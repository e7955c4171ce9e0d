//! One huge grid: a job is a range of bytes, and parses the rows that start in it.
//!
//! Strips are folded into the solver in order, by whichever thread completes the next one. That is
//! mostly the thread that parsed it, so cells seldom cross from one core's cache to another's. The
//! fold stops at the first job that does not begin where the one before ended, and the leader's own
//! reader takes over from there.

use std::collections::HashMap;
use std::ops::{ControlFlow, Range};
use std::sync::Mutex;

use super::run::{JOB_BYTES, MAX_JOB_BYTES, Run, Shared};
use crate::grid::{Grid, Strip};
use crate::pool::lock;
use crate::read::{Cursor, Rows, STRIP_ROWS, Source};

struct Parsed {
    range: Range<u64>,
    /// The bytes that the rows take up.
    span: Range<u64>,
    lines: u64,
    rows: Grid,
}

/// How far the fold has come.
#[derive(Clone, Copy, Default)]
struct Folded {
    offset: u64,
    lines: u64,
    rows: usize,
    has_stopped: bool,
}

struct Fold<'a> {
    accept: &'a mut (dyn FnMut(Strip<'_>) + Send),
    /// Strips whose turn has not come, by the start of their job's range.
    early: HashMap<u64, Parsed>,
    turn: u64,
    so_far: Folded,
}

impl Fold<'_> {
    fn add(&mut self, parsed: Parsed, most_rows: usize, shared: &Shared<'_>) -> Folded {
        self.early.insert(parsed.range.start, parsed);
        let so_far = &mut self.so_far;
        while !so_far.has_stopped
            && let Some(Parsed { range, span, lines, rows }) = self.early.remove(&self.turn)
        {
            let is_refused =
                shared.options.needs.no_negative_cells && rows.strip().extent.low < 0.0;
            if !is_refused
                && span.start == so_far.offset
                && (1..=most_rows - so_far.rows).contains(&rows.rows())
            {
                (self.accept)(rows.strip());
                (so_far.offset, so_far.lines, so_far.rows) =
                    (span.end, so_far.lines + lines, so_far.rows + rows.rows());
            }
            (self.turn, so_far.has_stopped) = (range.end, so_far.offset < range.end);
            shared.buffers.give(rows.into_buffer());
        }
        *so_far
    }
}

struct Round<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    next: u64,
    jobs_done: usize,
    /// What the cursor has been moved past.
    passed: Folded,
}

impl Round<'_, '_> {
    fn catch_up(&mut self, folded: Folded) {
        if folded.offset > self.passed.offset {
            self.cursor.skip_ahead(folded.offset, folded.lines - self.passed.lines);
            self.passed = folded;
        }
    }
}

/// Returns the number of rows that went to `accept`.
pub(super) fn read_ahead(
    run: &Run<'_>,
    cursor: &mut Cursor<'_>,
    rows: &Rows<'_>,
    accept: &mut (dyn FnMut(Strip<'_>) + Send),
) -> usize {
    run.report_progress(cursor);
    let (shared, first) = (run.shared, cursor.offset());
    let Some(source) = cursor.source().filter(|_| shared.pool.threads() > 1) else { return 0 };
    let likely_end = first.saturating_add((rows.at_most as f64 * rows.bytes_each) as u64);
    let next_job = |round: &mut Round<'_, '_>, under_way| {
        let measured = (round.passed.offset - first) as f64 / round.passed.rows as f64;
        let bytes_each = if round.passed.rows < STRIP_ROWS { rows.bytes_each } else { measured };
        let bytes = job_bytes(bytes_each).min(likely_end.saturating_sub(round.next));
        let range = source.ready_range(round.next, bytes, bytes_each as u64)?;
        shared.has_room(under_way, bytes, round.jobs_done).then(|| {
            round.next = range.end;
            range
        })
    };
    let start = Folded { offset: first, ..Folded::default() };
    let fold = Mutex::new(Fold { accept, early: HashMap::new(), turn: first, so_far: start });
    let work = |range: Range<u64>| {
        let parsed = read_range(shared, source, rows, range.start == first, range);
        lock(&fold).add(parsed, rows.at_most, shared)
    };
    let mut round = Round { cursor, next: first, jobs_done: 0, passed: start };
    shared.pool.ordered_map(&mut round, next_job, work, |round, folded| {
        round.jobs_done += 1;
        round.catch_up(folded);
        run.report_progress(round.cursor);
        if folded.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    round.passed.rows
}

/// About a whole number of the solver's strips, unless the rows are too long for that.
fn job_bytes(bytes_each: f64) -> u64 {
    let strips = (JOB_BYTES as f64 / bytes_each / STRIP_ROWS as f64).ceil();
    let rows =
        (strips * STRIP_ROWS as f64).min((MAX_JOB_BYTES as f64 / bytes_each).floor()).max(1.0);
    (rows * bytes_each) as u64
}

fn read_range(
    shared: &Shared<'_>,
    source: &Source,
    rows: &Rows<'_>,
    at_row: bool,
    range: Range<u64>,
) -> Parsed {
    let (mut text, mut buffer) =
        (shared.texts.take().unwrap_or_default(), shared.buffers.take().unwrap_or_default());
    buffer.reset();
    buffer.set_cols(rows.cols);
    let (from, reach) = (range.start - u64::from(!at_row), JOB_BYTES + 4 * rows.bytes_each as u64);
    let mut cursor = Cursor::ahead(source, &mut text, shared.job_memory(), from..range.end, reach);
    let aligned = at_row || rows.reader.align(&mut cursor, range.end) == Ok(true);
    let (start, first_line) = (cursor.offset(), cursor.line);
    let (mut end, mut lines) = (start, 0);
    while aligned
        && end < range.end
        && rows.reader.read_row(&mut cursor, &mut buffer) == Ok(true)
        && buffer.end_row()
    {
        let left = range.end.saturating_sub(cursor.offset());
        rows.reader.read_short_rows(&mut cursor, &mut buffer, usize::MAX, left as usize);
        (end, lines) = (cursor.offset(), cursor.line - first_line);
    }
    buffer.abandon_row();
    shared.texts.give(text);
    Parsed { range, span: start..end, lines, rows: Grid::from_buffer(buffer) }
}
