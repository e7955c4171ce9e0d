//! One large grid: a unit of work is a range of bytes, and the rows that start in it.
//!
//! A thread parses its rows, has them committed if they start where the last ones ended, and then
//! sweeps them. The first unit that does not fit ends the sharing, and the source's own reader goes
//! on from there. So only that reader ever reports an error.

use std::ops::{ControlFlow, Range};

use super::long_rows;
use super::output::Resources;
use crate::grid::{Extent, RowBuffer, STRIP_ROWS};
use crate::read::{Cursor, LaterRows, RowSink, Source};
use crate::solve::{Pass, Session, Solver};

/// After this many units for each thread, the source's reader gets to report progress.
const UNITS_PER_ROUND: u64 = 128;

/// The part of the work on a grid's rows that must be done in order.
pub(super) struct RowCommitter<'a> {
    solver: &'a Solver,
    session: &'a mut Session,
    rows: &'a mut RowSink,
    max_rows: usize,
    /// Where the rows so far end, and how many lines they have added.
    pub offset: u64,
    lines: u64,
    /// Set once something is left to the source's own reader.
    pub has_stopped: bool,
}

/// Whole rows, and their turn at the frontier if they were accepted for a sweep.
pub(super) struct CommittedRows(RowBuffer, Extent, Option<Pass>);

impl RowCommitter<'_> {
    /// Takes the rows that come next and end at `end`, unless their reader would refuse them.
    pub fn commit(
        &mut self,
        buffer: RowBuffer,
        extent: Extent,
        end: u64,
        lines: u64,
    ) -> CommittedRows {
        let strip = buffer.strip_with(extent);
        self.has_stopped |= extent.low < 0.0 && self.rows.rules.refuses_negative_cells
            || strip.rows > self.max_rows - self.rows.rows()
            || self.solver.check_cancel().is_err();
        let mut pass = None;
        if !self.has_stopped && strip.rows > 0 {
            debug_assert!(end > self.offset);
            (self.offset, self.lines) = (end, self.lines + lines);
            self.rows.count_strip(strip);
            pass = self.session.admit(self.solver, strip);
        }
        CommittedRows(buffer, extent, pass)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl CommittedRows {
    /// Gives the buffer back.
    pub fn sweep(self) -> RowBuffer {
        let Self(buffer, extent, pass) = self;
        pass.into_iter().for_each(|pass| pass.sweep(buffer.strip_with(extent)));
        buffer
    }
}

/// Reads and solves a round of a paused grid's rows on all threads, and moves the cursor past them.
/// Returns whether another round may follow.
pub(super) fn share(
    resources: &Resources,
    solver: &Solver,
    session: &mut Session,
    rows: &mut RowSink,
    later: &LaterRows<'_>,
    cursor: &mut Cursor<'_>,
) -> bool {
    let (start, sizes) = (cursor.offset(), solver.sizes);
    let Some(source) = cursor.source() else { return false };
    let (row_bytes, cols) = match later.first_row {
        Some(first) if rows.rows() == 0 => (first.bytes as f64, first.cols),
        _ => ((start - rows.first_offset) as f64 / rows.rows() as f64, rows.buffer.cols()),
    };
    // About a whole number of the solver's strips, unless the rows are too long for that.
    let unit_rows =
        ((sizes.job_bytes as f64 / row_bytes).ceil() as usize).next_multiple_of(STRIP_ROWS);
    let unit_rows = unit_rows.min((sizes.max_job_bytes() as f64 / row_bytes) as usize).max(1);
    let unit_bytes = (unit_rows as f64 * row_bytes).ceil() as u64;
    let round_bytes = UNITS_PER_ROUND * unit_bytes * resources.pool.team() as u64;
    let end = start + round_bytes.min(((later.max_rows - rows.rows()) as f64 * row_bytes) as u64);

    let (max_rows, rows_before) = (later.max_rows, rows.rows());
    let mut committer = RowCommitter {
        solver,
        session,
        rows,
        max_rows,
        offset: start,
        lines: 0,
        has_stopped: false,
    };
    let is_long = row_bytes > sizes.job_bytes as f64 && source.known_len().is_some();
    if let Some(scanner) = later.reader.scanner().filter(|_| is_long) {
        long_rows::share(resources, source, scanner, cols, end, &mut committer);
    } else if rows_before > 0 {
        let units = RowUnits { resources, source, later, cols, row_bytes: row_bytes as u64 };
        let commit = |ParsedRows { until, buffer, extent, span, lines }| {
            // A long row may have covered the whole range, which then has none of its own.
            let is_empty = buffer.rows() == 0 && committer.offset >= until;
            committer.has_stopped |= span.start != committer.offset && !is_empty;
            let committed = committer.commit(buffer, extent, span.end, lines);
            committer.has_stopped |= committer.offset < until;
            source.release_before(committer.offset);
            (committed, committer.flow())
        };

        resources.pool.ordered_map(
            resources.threads_for(unit_bytes),
            source.ranges(start..end, unit_bytes, row_bytes as u64),
            |range| units.read(range.start == start, range),
            commit,
            |committed| resources.rows.give(committed.sweep()),
        );
    }
    #[cfg(test)]
    resources.shared_rows.fetch_add(
        (committer.rows.rows() - rows_before) as u64,
        std::sync::atomic::Ordering::Relaxed,
    );
    cursor.skip_ahead(committer.offset, committer.lines);
    committer.offset >= end && committer.offset > start && !committer.has_stopped
}

/// The rows that start in a unit, with the bytes and the number of lines that they take up.
struct ParsedRows {
    until: u64,
    buffer: RowBuffer,
    extent: Extent,
    span: Range<u64>,
    lines: u64,
}

struct RowUnits<'a> {
    resources: &'a Resources,
    source: &'a Source,
    later: &'a LaterRows<'a>,
    cols: usize,
    row_bytes: u64,
}

impl RowUnits<'_> {
    fn read(&self, is_at_row: bool, range: Range<u64>) -> ParsedRows {
        let (resources, reader, sizes) =
            (self.resources, self.later.reader, self.resources.solver.sizes);
        let (mut text, mut buffer) = (resources.texts.take(), resources.rows.take());
        let mut cursor = Cursor::new(self.source, &mut text, resources.memory_to_help(), sizes);
        cursor.confine(
            range.start - u64::from(!is_at_row)..range.end,
            sizes.job_bytes + 4 * self.row_bytes,
        );
        buffer.reset();
        buffer.set_cols(self.cols);
        buffer.limit_widening(cursor.memory);
        let is_aligned = is_at_row || reader.align(&mut cursor, range.end) == Ok(true);
        let (first_line, mut span, mut lines) = (cursor.line, cursor.offset()..cursor.offset(), 0);
        while is_aligned
            && span.end < range.end
            && reader.read_row(&mut cursor, &mut buffer) == Ok(true)
            && buffer.check_memory().is_ok()
            && buffer.end_row()
        {
            let bytes_left = range.end.saturating_sub(cursor.offset());
            reader.read_short_rows(&mut cursor, &mut buffer, usize::MAX, bytes_left as usize);
            (span.end, lines) = (cursor.offset(), cursor.line - first_line);
        }
        buffer.abandon_row();
        resources.texts.give(text);
        ParsedRows { until: range.end, extent: buffer.extent(), buffer, span, lines }
    }
}
