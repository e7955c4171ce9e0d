//! Rows that are too long for one job: a unit of work is a range of bytes, and the cells in it.
//!
//! Threads parse pieces of a row and add them to it in turn. The one that ends the row sweeps it,
//! while the others go on with the next.

use std::mem;
use std::ops::{ControlFlow, Range};

use super::fold::Fold;
use super::run::Run;
use crate::grid::{Extent, RowBuffer};
use crate::pool::{Spares, Ticket};
use crate::read::{Cursor, MAX_CELL_BYTES, MAX_HELD_BYTES, PieceEnd, Scanner, Source};

/// A row is held up to three times over, in cells of up to 16 bytes.
const BYTES_PER_COLUMN: u64 = 64;

/// The row that is being put together.
struct OpenRow<'f, 'a> {
    fold: &'f mut Fold<'a>,
    cells: RowBuffer,
    extent: Extent,
    /// Where its last piece ends.
    offset: u64,
}

/// The cells of a unit, up to the end of a row and after it.
struct Pieces {
    span: Range<u64>,
    before: Option<(RowBuffer, Extent)>,
    row_end: Option<u64>,
    after: Option<(RowBuffer, Extent)>,
}

/// Goes on to the end of the row that `until` lies in.
pub(super) fn share(
    run: &Run<'_>,
    source: &Source,
    scanner: Scanner<'_>,
    cols: usize,
    until: u64,
    fold: &mut Fold<'_>,
    before_joining: impl FnOnce(),
) {
    let threads = run.threads_for(cols as u64 * BYTES_PER_COLUMN / 8);
    if threads == 1 {
        return;
    }
    let (start, rows) = (fold.offset, Spares::<Option<RowBuffer>>::default());
    let empty_row = || {
        let mut cells = rows.take().unwrap_or_else(RowBuffer::narrow);
        cells.reset();
        cells.set_cols(cols);
        cells
    };
    let work = |range: Range<u64>, ticket: Ticket<'_, &mut OpenRow<'_, '_>>| {
        let pieces = read_pieces(run, source, &scanner, range.start == start, range);
        let mut row = ticket.wait();
        let mut whole = None;
        row.fold.has_stopped |= pieces.span.start != row.offset;
        row.add(pieces.before.as_ref());
        if let Some(end) = pieces.row_end
            && !row.fold.has_stopped
        {
            let (mut cells, extent) =
                (mem::replace(&mut row.cells, empty_row()), mem::take(&mut row.extent));
            let is_past_limit = !scanner.bracketed && end - row.fold.offset > MAX_HELD_BYTES as u64;
            row.fold.has_stopped |= !cells.end_row() || is_past_limit;
            let pass = row.fold.admit(cells.strip_with(extent), end, u64::from(!scanner.bracketed));
            whole = Some((cells, extent, pass));
            row.add(pieces.after.as_ref());
        }
        row.offset = pieces.span.end;
        let flow = if row.fold.offset < until { row.fold.flow() } else { ControlFlow::Break(()) };
        drop(row);

        pieces
            .before
            .into_iter()
            .chain(pieces.after)
            .for_each(|(cells, _)| run.buffers.give(cells));
        if let Some((cells, extent, Some(pass))) = whole {
            #[cfg(test)]
            run.shared.long_rows.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
            pass.sweep(cells.strip_with(extent));
            rows.give(Some(cells));
        }
        flow
    };
    let mut ranges = source.ranges(start..u64::MAX, run.solver.sizes.job_bytes / 2, 0);
    let mut row = OpenRow { fold, cells: empty_row(), extent: Extent::default(), offset: start };
    run.pool.pipeline(threads, &mut row, before_joining, || ranges.next(), work);
}

impl OpenRow<'_, '_> {
    fn add(&mut self, piece: Option<&(RowBuffer, Extent)>) {
        match piece {
            _ if self.fold.has_stopped => {}
            Some((cells, extent)) if self.cells.len() + cells.len() <= self.cells.cols() => {
                self.cells.extend_row(cells, *extent);
                self.extent = self.extent.union(*extent);
            }
            _ => self.fold.has_stopped = true,
        }
    }
}

/// Reads from the first cut in `range`, or its start if that `starts_row`, to the first cut after it.
fn read_pieces(
    run: &Run<'_>,
    source: &Source,
    scanner: &Scanner<'_>,
    starts_row: bool,
    range: Range<u64>,
) -> Pieces {
    let (mut text, length) = (run.texts.take(), (range.end - range.start) as usize);
    let mut cursor = Cursor::new(source, &mut text, run.job_memory(), run.solver.sizes);
    cursor.confine(range.clone(), u64::MAX);
    let bytes = cursor.ensure(length + MAX_CELL_BYTES).unwrap_or_default();
    let cut_after = |index: usize| {
        let cut = bytes.get(index..).and_then(|rest| scanner.first_cut(rest));
        cut.map_or(bytes.len(), |cut| index + cut)
    };
    let (start, end) = (if starts_row { 0 } else { cut_after(0) }, cut_after(length));
    let scan = |from: usize, starts_row: bool| {
        let mut cells = run.buffers.take();
        cells.reset();
        let ending = scanner.scan_piece(&bytes[from..end], starts_row, &mut cells);
        let extent = cells.extent();
        let is_whole = ending != PieceEnd::Declined && cells.check_memory().is_ok();
        (is_whole.then_some((cells, extent)), ending)
    };
    let span = range.start + start as u64..range.start + end as u64;
    let (before, ending) = scan(start, starts_row);
    let mut pieces = Pieces { span, before, row_end: None, after: None };
    if let PieceEnd::RowEnd(length) = ending {
        pieces.row_end = Some(pieces.span.start + length as u64);
        // A second end of a row means that they are no longer long.
        if let (after, PieceEnd::WithinRow) = scan(start + length, true) {
            pieces.after = after;
        }
    }
    run.texts.give(text);
    pieces
}
