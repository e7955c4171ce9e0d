//! One huge grid: a unit of work is a range of bytes, and the rows that start in it.
//!
//! A thread parses its rows, takes a short turn to see that they start where the last ones ended,
//! and then sweeps them. The first unit that does not fit ends the sharing, and the source's own
//! reader goes on from there.

use std::ops::{ControlFlow, Range};

use super::fold::Fold;
use super::long_rows;
use super::run::Run;
use crate::grid::{RowBuffer, STRIP_ROWS};
use crate::pool::Ticket;
use crate::read::{ColumnSums, Cursor, Intake, LaterRows, Source};
use crate::solve::{Session, Solver};

/// After this many units for each thread, the source's reader gets to report progress.
const UNITS_PER_ROUND: u64 = 128;

/// The rows of a grid that its reader has not come to.
pub(super) struct Rest<'a> {
    run: &'a Run<'a>,
    solver: &'a Solver,
    later: LaterRows<'a>,
    pub cols: usize,
    first_offset: u64,
    pub rows_read: usize,
}

impl<'a> Rest<'a> {
    pub fn new(
        run: &'a Run<'a>,
        solver: &'a Solver,
        later: LaterRows<'a>,
        intake: &Intake,
    ) -> Self {
        let cols = intake.buffer.known_cols().or(later.first_row.map(|row| row.cols)).unwrap_or(0);
        let first_offset = intake.first_offset;
        Self { run, solver, later, cols, first_offset, rows_read: intake.rows() }
    }

    /// Reads and solves a round of rows on all threads, and moves the cursor past them. This thread
    /// first runs `before_joining`. Returns whether another round may follow.
    pub fn share(
        &mut self,
        session: &mut Session,
        sums: Option<&mut ColumnSums>,
        cursor: &mut Cursor<'_>,
        before_joining: impl FnOnce(),
    ) -> bool {
        let (run, start) = (self.run, cursor.offset());
        let Some(source) = cursor.source() else { return false };
        let rows_left = self.later.max_rows - self.rows_read;
        let row_bytes = match self.later.first_row {
            Some(first) if self.rows_read == 0 => first.bytes as f64,
            _ => (start - self.first_offset) as f64 / self.rows_read as f64,
        };
        let unit_bytes = self.unit_bytes(row_bytes);
        let round_bytes = UNITS_PER_ROUND * unit_bytes * run.pool.team() as u64;
        let end = start + round_bytes.min((rows_left as f64 * row_bytes) as u64);
        let mut fold = Fold::new(self.solver, session, sums, start, rows_left);

        let is_long = row_bytes > run.solver.sizes.job_bytes as f64 && source.known_len().is_some();
        match self.later.reader.scanner() {
            Some(scanner) if is_long => {
                long_rows::share(run, source, scanner, self.cols, end, &mut fold, before_joining);
            }
            _ if self.rows_read == 0 => {}
            _ => {
                let mut ranges = source.ranges(start..end, unit_bytes, row_bytes as u64);
                let work = |range: Range<u64>, ticket: Ticket<'_, &mut Fold<'_>>| {
                    self.solve_unit(source, range.start == start, range, row_bytes as u64, ticket)
                };
                let threads = run.threads_for(unit_bytes);
                run.pool.pipeline(threads, &mut fold, before_joining, || ranges.next(), work);
            }
        }
        cursor.skip_ahead(fold.offset, fold.lines);
        self.rows_read += fold.rows;
        fold.offset >= end && fold.rows > 0 && !fold.has_stopped
    }

    /// About a whole number of the solver's strips, unless the rows are too long for that.
    fn unit_bytes(&self, row_bytes: f64) -> u64 {
        let sizes = self.run.solver.sizes;
        let rows =
            ((sizes.job_bytes as f64 / row_bytes).ceil() as usize).next_multiple_of(STRIP_ROWS);
        let most = (sizes.max_job_bytes() as f64 / row_bytes) as usize;
        (rows.min(most).max(1) as f64 * row_bytes).ceil() as u64
    }

    fn solve_unit(
        &self,
        source: &Source,
        is_at_row: bool,
        range: Range<u64>,
        row_bytes: u64,
        ticket: Ticket<'_, &mut Fold<'_>>,
    ) -> ControlFlow<()> {
        let run = self.run;
        let (mut text, mut buffer) = (run.texts.take(), run.buffers.take());
        let from = range.start - u64::from(!is_at_row);
        let reach = run.solver.sizes.job_bytes + 4 * row_bytes;
        let mut cursor = Cursor::new(source, &mut text, run.job_memory(), run.solver.sizes);
        cursor.confine(from..range.end, reach);
        let (span, lines) = self.read_rows(&mut cursor, is_at_row, range.end, &mut buffer);
        run.texts.give(text);
        let strip = buffer.strip();

        let mut fold = ticket.wait();
        let pass =
            if span.start == fold.offset { fold.admit(strip, span.end, lines) } else { None };
        #[cfg(test)]
        if pass.is_some() {
            run.shared.rows.fetch_add(strip.rows, std::sync::atomic::Ordering::Relaxed);
        }
        fold.has_stopped |= fold.offset < range.end;
        source.release_before(fold.offset);
        let flow = fold.flow();
        drop(fold);

        if let Some(pass) = pass {
            pass.sweep(strip);
        }
        run.buffers.give(buffer);
        flow
    }

    /// Returns the bytes and the number of lines that the rows take up.
    fn read_rows(
        &self,
        cursor: &mut Cursor<'_>,
        is_at_row: bool,
        until: u64,
        buffer: &mut RowBuffer,
    ) -> (Range<u64>, u64) {
        let reader = self.later.reader;
        buffer.reset();
        buffer.set_cols(self.cols);
        buffer.limit_widening(cursor.memory);
        let is_aligned = is_at_row || reader.align(cursor, until) == Ok(true);
        let first_line = cursor.line;
        let (mut span, mut lines) = (cursor.offset()..cursor.offset(), 0);
        while is_aligned
            && span.end < until
            && reader.read_row(cursor, buffer) == Ok(true)
            && buffer.check_memory().is_ok()
            && buffer.end_row()
        {
            let bytes_left = until.saturating_sub(cursor.offset());
            reader.read_short_rows(cursor, buffer, usize::MAX, bytes_left as usize);
            span.end = cursor.offset();
            lines = cursor.line - first_line;
        }
        buffer.abandon_row();
        (span, lines)
    }
}
