//! Rows that are too long for one job: a unit of work is a range of bytes, and the cells in it.
//!
//! Threads parse pieces of a row, which are joined in order. One thread then sweeps the whole row,
//! while the others go on with the next.

use std::mem;
use std::ops::{ControlFlow, Range};

use super::output::Resources;
use super::strips::RowCommitter;
use crate::grid::{Extent, RowBuffer};
use crate::pool::BufferPool;
use crate::read::{Cursor, MAX_CELL_BYTES, MAX_HELD_BYTES, PieceEnd, Scanner, Source};

/// A row is held up to three times over, in cells of up to 16 bytes.
const BYTES_PER_COLUMN: u64 = 64;

/// The row that is being put together.
struct OpenRow {
    cells: RowBuffer,
    extent: Extent,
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
    resources: &Resources,
    source: &Source,
    scanner: Scanner<'_>,
    cols: usize,
    until: u64,
    committer: &mut RowCommitter<'_>,
) {
    let threads = resources.threads_for(cols as u64 * BYTES_PER_COLUMN / 8);
    if threads == 1 {
        return;
    }
    let (start, rows) = (committer.offset, BufferPool::<Option<RowBuffer>>::default());
    let empty_row = || {
        let mut cells = rows.take().unwrap_or_else(RowBuffer::narrow);
        cells.reset();
        cells.set_cols(cols);
        OpenRow { cells, extent: Extent::default() }
    };
    let (mut row, mut offset) = (empty_row(), start);
    let join = |pieces: Pieces| {
        committer.has_stopped = committer.has_stopped
            || pieces.span.start != offset
            || !row.add(pieces.before.as_ref());
        let whole = pieces.row_end.filter(|_| !committer.has_stopped).map(|end| {
            let OpenRow { mut cells, extent } = mem::replace(&mut row, empty_row());
            let is_past_limit =
                !scanner.bracketed && end - committer.offset > MAX_HELD_BYTES as u64;
            committer.has_stopped = !cells.end_row() || is_past_limit;
            let whole = committer.commit(cells, extent, end, u64::from(!scanner.bracketed));
            committer.has_stopped |= !row.add(pieces.after.as_ref());
            whole
        });
        offset = pieces.span.end;
        (
            (pieces, whole),
            if committer.offset < until { committer.flow() } else { ControlFlow::Break(()) },
        )
    };
    resources.pool.ordered_map(
        threads,
        source.ranges(start..u64::MAX, resources.solver.sizes.job_bytes / 2, 0),
        |range| read_pieces(resources, source, &scanner, range.start == start, range),
        join,
        |(Pieces { before, after, .. }, whole)| {
            before.into_iter().chain(after).for_each(|(cells, _)| resources.rows.give(cells));
            whole.into_iter().for_each(|whole| rows.give(Some(whole.sweep())));
        },
    );
}

impl OpenRow {
    /// False if the piece could not be read, or does not fit.
    fn add(&mut self, piece: Option<&(RowBuffer, Extent)>) -> bool {
        let fitting =
            piece.filter(|(cells, _)| self.cells.len() + cells.len() <= self.cells.cols());
        if let Some((cells, extent)) = fitting {
            self.cells.extend_row(cells, *extent);
            self.extent = self.extent.union(*extent);
        }
        fitting.is_some()
    }
}

/// Reads from the first cut in `range`, or its start if that `starts_row`, to the first cut after it.
fn read_pieces(
    resources: &Resources,
    source: &Source,
    scanner: &Scanner<'_>,
    starts_row: bool,
    range: Range<u64>,
) -> Pieces {
    let (mut text, length) = (resources.texts.take(), (range.end - range.start) as usize);
    let mut cursor =
        Cursor::new(source, &mut text, resources.memory_to_help(), resources.solver.sizes);
    cursor.confine(range.clone(), u64::MAX);
    let bytes = cursor.ensure(length + MAX_CELL_BYTES).unwrap_or_default();
    let cut_after = |index: usize| {
        let cut = bytes.get(index..).and_then(|rest| scanner.first_cut(rest));
        cut.map_or(bytes.len(), |cut| index + cut)
    };
    let (start, end) = (if starts_row { 0 } else { cut_after(0) }, cut_after(length));
    let scan = |from: usize, starts_row: bool| {
        let mut cells = resources.rows.take();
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
    resources.texts.give(text);
    pieces
}
