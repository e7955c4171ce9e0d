//! Where readers put rows, and how a reader pauses so that a large grid can leave in strips.

use super::bytes::Cursor;
use super::cell::scan::Scanner;
use super::column_sums::ColumnSums;
use super::options::GridRules;
use super::record::Record;
use super::series::SeriesForm;
use crate::error::{Error, Result};
use crate::grid::{MAX_SMALL_CELLS, RowBuffer, STRIP_ROWS, SmallGrid, Strip};

/// No row may have more cells.
pub(crate) const MAX_COLS: usize = 1 << 28;
/// A strip of very wide rows leaves at this size, however few they are.
const MAX_STRIP_BYTES: usize = 4 << 20;

/// How far the read of a record has come.
pub(crate) enum Progress<'a> {
    /// It held no grid.
    NoGrid,
    /// The grid's last rows are in the buffer.
    Grid,
    /// Any rows in the buffer are a strip, for the caller to take before it reads on.
    Paused(Box<dyn OpenGrid + 'a>),
}

#[derive(PartialEq)]
pub(crate) enum Pause {
    Strip,
    End,
}

/// A record whose grid is being read.
pub(crate) trait OpenGrid {
    /// Reads on to the next strip or to the end of the record.
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Pause>;

    /// The rows after a strip, which any thread may read. The caller then moves the cursor past
    /// those that were read, and counts them in the sink.
    fn later_rows(&self) -> Option<LaterRows<'_>>;
}

/// Reads as far as the first pause. Only a grid that is large enough to pause is boxed.
#[inline(always)]
pub(super) fn begin<'a>(
    mut grid: impl OpenGrid + 'a,
    cursor: &mut Cursor<'_>,
    sink: &mut RowSink,
    record: &mut Record,
) -> Result<Progress<'a>> {
    Ok(match grid.read(cursor, sink, record)? {
        Pause::Strip => Progress::Paused(Box::new(grid)),
        Pause::End => Progress::Grid,
    })
}

pub(crate) struct LaterRows<'a> {
    pub reader: &'a dyn RowReader,
    /// The most that the grid may have in all.
    pub max_rows: usize,
    /// Set if the reader has paused before its first row, because that is long.
    pub first_row: Option<RowSize>,
}

#[derive(Clone, Copy)]
pub(crate) struct RowSize {
    pub bytes: usize,
    /// The number of cells, if they all prove to be plain.
    pub cols: usize,
}

/// Reads the ordinary rows of one grid, on any thread. Anything unusual, the end of the grid
/// included, is left for the format's own loop, which alone reports errors.
pub(crate) trait RowReader: Sync {
    /// Moves from an arbitrary offset to the first likely start of a row after it.
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool>;

    /// Appends the next row's cells. On false, the cursor and the unfinished row are garbage.
    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool>;

    /// A scanner that can read any part of a row, if rows have nothing but cells.
    fn scanner(&self) -> Option<Scanner<'_>> {
        None
    }

    /// Called after a whole row. May append up to `most` more at once, within the next `bytes`.
    #[inline]
    fn read_short_rows(
        &self,
        cursor: &mut Cursor<'_>,
        buffer: &mut RowBuffer,
        most: usize,
        bytes: usize,
    ) {
        if let Some(scanner) = self.scanner() {
            let (rows, length) = scanner.scan_short_rows(cursor.first(bytes), buffer, most);
            cursor.consume(length);
            cursor.line += if scanner.bracketed { 0 } else { rows as u64 };
        }
    }
}

/// Where a reader puts the rows of a grid.
#[derive(Default)]
pub(crate) struct RowSink {
    pub buffer: RowBuffer,
    /// The rows that have been taken, or were read by other threads.
    pub rows_taken: usize,
    /// Where the grid's first row starts.
    pub first_offset: u64,
    /// Set to keep the grid whole, so that its reader never pauses.
    pub keeps_whole: bool,
    /// Those of the rows that have left, if the reader asks for them.
    pub(super) column_sums: Option<Box<ColumnSums>>,
    pub rules: GridRules,
    /// How the grid holds a series, if its reader can tell.
    pub series_form: Option<SeriesForm>,
    /// Whether rows of 1, 2, 3, ... cells have come, and been filled up with walls.
    is_padded: bool,
}

impl RowSink {
    pub fn new(rules: GridRules) -> Self {
        Self { rules, ..Self::default() }
    }

    /// Begins a grid whose first row is at the cursor.
    #[inline]
    pub(super) fn start(&mut self, cursor: &Cursor<'_>) {
        self.buffer.reset();

        self.buffer.limit_widening(cursor.memory);
        self.rows_taken = 0;
        self.column_sums = None;
        self.series_form = None;
        self.is_padded = false;
        self.first_offset = cursor.offset();
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows_taken + self.buffer.rows()
    }

    #[inline]
    pub(super) fn cols(&self) -> usize {
        if self.is_padded { self.rows() } else { self.buffer.cols() }
    }

    /// Call once a grid's last row has been read.
    #[inline]
    pub fn finish(&mut self) {
        if self.is_padded {
            self.buffer.set_width(self.rows());
        }
    }

    /// The whole grid, if it is here, is small, and has cells of one narrow type.
    #[inline]
    pub fn small_grid(&self) -> Option<SmallGrid<'_>> {
        let is_small = self.rows_taken == 0 && (1..=MAX_SMALL_CELLS).contains(&self.buffer.len());
        if is_small { self.buffer.small_grid() } else { None }
    }

    /// Gives the whole rows in the buffer to `take`, if there are any, and forgets them.
    pub fn take_strip(&mut self, take: impl FnOnce(Strip<'_>)) {
        let mut buffer = std::mem::take(&mut self.buffer);
        if buffer.rows() > 0 {
            let strip = buffer.strip();
            self.count_strip(strip);
            take(strip);
            buffer.remove_rows(buffer.rows());
        }
        self.buffer = buffer;
    }

    /// Notes rows of this grid that do not come through the buffer.
    pub fn count_strip(&mut self, strip: Strip<'_>) {
        debug_assert_eq!(self.buffer.len(), 0, "rows are counted in order");
        self.rows_taken += strip.rows;
        self.buffer.set_cols(strip.cols);
        self.column_sums.iter_mut().for_each(|sums| sums.add(strip));
    }

    #[inline]
    pub(super) fn end_row(&mut self) -> Result<()> {
        self.check_cells(self.buffer.rows() * self.buffer.cols())?;
        if self.buffer.end_row() {
            return Ok(());
        }
        Err(Error::ragged_row(self.rows(), self.buffer.row_len(), self.buffer.cols()))
    }

    /// For a format in which each row has a length of its own, so that it can hold a triangle.
    #[inline]
    pub(super) fn end_listed_row(&mut self) -> Result<()> {
        if !self.rules.is_triangle {
            return self.end_row();
        }
        let (row, has_one_cell) = (self.rows(), self.buffer.row_len() == 1);
        // A longer first row starts a square, whose lower half is the triangle, as in an array.
        if !(self.is_padded || row == 0 && has_one_cell) {
            return self.end_row();
        }
        self.is_padded = true;
        self.buffer.end_triangle_row(row).map_err(|error| match row {
            1 if has_one_cell => {
                error.with_hint("if the first line is its height, say `format=sized`")
            }
            _ => error,
        })
    }

    /// Refuses what cannot be solved among the buffer's cells from `first` on.
    #[inline]
    pub(super) fn check_cells(&self, first: usize) -> Result<()> {
        self.buffer.check_memory()?;
        if self.rules.refuses_negative_cells
            && let Some((index, _)) = self.buffer.find(first, &(f64::MIN..=0f64.next_down()))
        {
            let cols = self.buffer.known_cols().unwrap_or(usize::MAX).max(1);
            return Err(Error::negative_cell(self.rows_taken + index / cols, index % cols));
        }
        Ok(())
    }

    /// How many more rows of the same length may be added before a strip might be due.
    #[inline]
    pub(super) fn rows_to_next_strip(&self) -> usize {
        let rows = self.buffer.rows();
        if self.is_padded { 0 } else { rows.next_multiple_of(STRIP_ROWS) - rows }
    }

    /// Whether the reader should pause. Call between rows.
    #[inline]
    pub(super) fn is_strip_due(&self, cursor: &Cursor<'_>) -> Result<bool> {
        if self.buffer.len() < cursor.sizes.strip_cells {
            return Ok(false);
        }
        check_cols(self.buffer.row_len())?;
        let purpose = if self.keeps_whole { "holding this grid" } else { "a row this long" };
        cursor.memory.check(self.buffer.bytes(), purpose)?;
        let max_bytes = (MAX_STRIP_BYTES as u64).min(cursor.memory.0 / 8);
        let rows = self.buffer.rows();
        let is_full = rows.is_multiple_of(STRIP_ROWS) || self.buffer.bytes() as u64 >= max_bytes;
        Ok(is_full && rows > 0 && !self.keeps_whole)
    }
}

pub(super) fn check_cols(cols: usize) -> Result<()> {
    if cols > MAX_COLS {
        return Err(Error::input(format!("a row has more than the limit of {MAX_COLS} cells")));
    }
    Ok(())
}
