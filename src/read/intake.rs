//! Where readers put rows, and how a large grid's rows leave for the solver while it is being read.

use super::bytes::Cursor;
use crate::error::{Error, Result};
use crate::grid::{RowBuffer, Strip};

/// No row may have more cells.
pub(crate) const MAX_COLS: usize = 1 << 28;
/// Strips are kept to multiples of this, which is what the wavefront sweeps at once.
pub(crate) const STRIP_ROWS: usize = 16;
/// A strip leaves once it has this many cells, and a grid with fewer stays whole.
const STRIP_CELLS: usize = if crate::TINY_SIZES { 1 << 7 } else { 1 << 16 };
/// A strip of very wide rows leaves at this size, however few they are.
const MAX_STRIP_BYTES: usize = 4 << 20;

/// Takes all but the last rows of a grid. Those are left in the buffer.
pub(crate) trait Sink {
    /// Forgets the rows so far.
    fn restart(&mut self);

    /// Whether the whole grid should be left in the buffer instead.
    fn wants_whole_grid(&self) -> bool;

    fn accept(&mut self, strip: Strip<'_>);

    /// May read and accept further rows by itself, on other threads. Returns their number, with
    /// the cursor moved past them.
    fn read_ahead(&mut self, cursor: &mut Cursor<'_>, rows: &Rows<'_>) -> usize;
}

/// A sink for grids that are only parsed.
pub(crate) struct Discard;

impl Sink for Discard {
    fn restart(&mut self) {}

    fn wants_whole_grid(&self) -> bool {
        false
    }

    fn accept(&mut self, _: Strip<'_>) {}

    fn read_ahead(&mut self, _: &mut Cursor<'_>, _: &Rows<'_>) -> usize {
        0
    }
}

/// Reads the ordinary rows of one grid, on any thread. Anything unusual, the end of the grid
/// included, is left for the format's own loop, which alone reports errors.
pub(crate) trait RowReader: Sync {
    /// Moves from an arbitrary offset to the first likely start of a row after it.
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool>;

    /// Appends the next row's cells. On false, the cursor and the unfinished row are garbage.
    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool>;

    /// Called after a whole row. May append up to `most` more at once, within the next `bytes`.
    fn read_short_rows(&self, _: &mut Cursor<'_>, _: &mut RowBuffer, _most: usize, _bytes: usize) {}
}

/// The rows that a grid may have left.
pub(crate) struct Rows<'a> {
    pub reader: &'a dyn RowReader,
    pub cols: usize,
    pub at_most: usize,
    /// The mean so far.
    pub bytes_each: f64,
}

pub(crate) struct Intake<'a> {
    pub buffer: &'a mut RowBuffer,
    sink: &'a mut dyn Sink,
    rows_passed_on: usize,
    first_offset: u64,
    /// Set to keep the grid whole, whatever the sink wants.
    pub keeps_whole: bool,
    pub refuses_negative: bool,
}

impl<'a> Intake<'a> {
    pub fn new(buffer: &'a mut RowBuffer, sink: &'a mut dyn Sink) -> Self {
        Self {
            buffer,
            keeps_whole: sink.wants_whole_grid(),
            refuses_negative: false,
            sink,
            rows_passed_on: 0,
            first_offset: 0,
        }
    }

    /// Begins a grid whose first row is at the cursor.
    #[inline]
    pub fn start(&mut self, cursor: &Cursor<'_>) {
        self.buffer.reset();
        self.buffer.limit_widening(cursor.memory);
        self.sink.restart();
        (self.rows_passed_on, self.first_offset) = (0, cursor.offset());
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows_passed_on + self.buffer.rows()
    }

    pub fn is_whole(&self) -> bool {
        self.rows_passed_on == 0
    }

    #[inline]
    pub fn end_row(&mut self) -> Result<()> {
        self.check_cells(self.buffer.len() - self.buffer.row_len())?;
        if self.buffer.end_row() {
            return Ok(());
        }
        Err(Error::ragged_row(self.rows(), self.buffer.row_len(), self.buffer.cols()))
    }

    /// Refuses what cannot be solved among the buffer's cells from `first` on.
    #[inline]
    pub fn check_cells(&self, first: usize) -> Result<()> {
        self.buffer.check_memory()?;
        if self.refuses_negative
            && let Some((index, _)) = self.buffer.find(first, &(f64::MIN..=0f64.next_down()))
        {
            let cols = self.buffer.known_cols().unwrap_or(usize::MAX).max(1);
            return Err(Error::negative_cell(self.rows_passed_on + index / cols, index % cols));
        }
        Ok(())
    }

    /// How many more rows may be added before the strip might be due.
    #[inline]
    pub fn rows_to_next_strip(&self) -> usize {
        self.buffer.rows().next_multiple_of(STRIP_ROWS) - self.buffer.rows()
    }

    /// Refuses a row that is growing past the limits.
    fn check_size(&self, cursor: &Cursor<'_>) -> Result<()> {
        check_cols(self.buffer.row_len())?;
        let what = if self.keeps_whole { "holding this grid" } else { "a row this long" };
        cursor.memory.check(self.buffer.bytes(), what)
    }

    /// Call between rows. Passes on the strip if it is due, and then lets the sink read ahead, up
    /// to a total of `max_rows`.
    #[inline]
    pub fn pass_on(
        &mut self,
        cursor: &mut Cursor<'_>,
        reader: Option<&dyn RowReader>,
        max_rows: usize,
    ) -> Result<()> {
        if self.buffer.len() < STRIP_CELLS {
            Ok(())
        } else {
            self.pass_on_large(cursor, reader, max_rows)
        }
    }

    fn pass_on_large(
        &mut self,
        cursor: &mut Cursor<'_>,
        reader: Option<&dyn RowReader>,
        max_rows: usize,
    ) -> Result<()> {
        self.check_size(cursor)?;
        let max_bytes = (MAX_STRIP_BYTES as u64).min(cursor.memory.0 / 8);
        let (rows, cols) = (self.buffer.rows(), self.buffer.cols());
        let due = rows % STRIP_ROWS == 0 || self.buffer.bytes() as u64 >= max_bytes;
        if self.keeps_whole || rows == 0 || !due {
            return Ok(());
        }
        self.sink.accept(self.buffer.strip());
        self.buffer.remove_rows(rows);
        self.rows_passed_on += rows;
        if let Some(reader) = reader.filter(|_| self.buffer.len() == 0) {
            let bytes_each = (cursor.offset() - self.first_offset) as f64 / self.rows() as f64;
            let rows =
                Rows { reader, cols, at_most: max_rows.saturating_sub(self.rows()), bytes_each };
            self.rows_passed_on += self.sink.read_ahead(cursor, &rows);
        }
        Ok(())
    }
}

pub(crate) fn check_cols(cols: usize) -> Result<()> {
    if cols > MAX_COLS {
        return Err(Error::input(format!("a row has more than the limit of {MAX_COLS} cells")));
    }
    Ok(())
}
