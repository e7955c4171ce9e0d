//! One huge grid: a job is a range of bytes, and parses the rows that start in it.
//!
//! The leader folds the strips into the solver in order. It stops at the first job that does not
//! begin where the one before ended, and its own reader takes over from there.

use std::ops::{ControlFlow, Range};

use super::run::{JOB_BYTES, MAX_JOB_BYTES, Run, Shared};
use crate::grid::{Grid, Strip};
use crate::read::{Cursor, Rows, STRIP_ROWS, Source};

struct Reply {
    range: Range<u64>,
    /// The bytes that the rows take up.
    span: Range<u64>,
    lines: u64,
    rows: Grid,
}

struct Round<'c, 'a> {
    cursor: &'c mut Cursor<'a>,
    next: u64,
    jobs_done: usize,
    rows_done: usize,
}

/// Returns the number of rows that went to `accept`.
pub(super) fn read_ahead(
    run: &Run<'_>,
    cursor: &mut Cursor<'_>,
    rows: &Rows<'_>,
    accept: &mut dyn FnMut(Strip<'_>),
) -> usize {
    run.report_progress(cursor);
    let (shared, first) = (run.shared, cursor.offset());
    let Some(source) = cursor.source().filter(|_| shared.pool.threads() > 1) else { return 0 };
    let likely_end = first.saturating_add((rows.at_most as f64 * rows.bytes_each) as u64);
    let next_job = |round: &mut Round<'_, '_>, under_way| {
        let measured = (round.cursor.offset() - first) as f64 / round.rows_done as f64;
        let bytes_each = if round.rows_done < STRIP_ROWS { rows.bytes_each } else { measured };
        let bytes = job_bytes(bytes_each).min(likely_end.saturating_sub(round.next));
        let range = source.ready_range(round.next, bytes, bytes_each as u64)?;
        shared.has_room(under_way, bytes, round.jobs_done).then(|| {
            round.next = range.end;
            range
        })
    };
    let work = |range: Range<u64>| read_range(shared, source, rows, range.start == first, range);
    let mut round = Round { cursor, next: first, jobs_done: 0, rows_done: 0 };
    shared.pool.ordered_map(&mut round, next_job, work, |round, reply| {
        let count = reply.rows.rows();
        if reply.span.start == round.cursor.offset()
            && (1..=rows.at_most - round.rows_done).contains(&count)
        {
            accept(reply.rows.strip());
            round.cursor.skip_ahead(reply.span.end, reply.lines);
            (round.jobs_done, round.rows_done) = (round.jobs_done + 1, round.rows_done + count);
            run.report_progress(round.cursor);
        }
        shared.buffers.give(reply.rows.into_buffer());
        if round.cursor.offset() >= reply.range.end {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    round.rows_done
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
) -> Reply {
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
        (end, lines) = (cursor.offset(), cursor.line - first_line);
    }
    buffer.abandon_row();
    shared.texts.give(text);
    Reply { range, span: start..end, lines, rows: Grid::from_buffer(buffer) }
}
