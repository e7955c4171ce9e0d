//! NumPy's `.npy` format: a header that is a Python dictionary, then the raw cells.

mod header;
mod stack;

use std::sync::Arc;

use fearless_simd::dispatch;
pub(crate) use header::MAGIC;
use header::{Header, Kind, cut_short};

use crate::error::CellFault;
use crate::error::{Error, Result};
use crate::grid::{Cell, RowBuffer, Value};
use crate::read::bytes::Cursor;
use crate::read::cell::blocked::Blocked;
use crate::read::options::ReadOptions;
use crate::read::record::Record;
use crate::read::row_sink::{
    LaterRows, OpenGrid, Pause, Progress, RowReader, RowSink, begin, check_cols,
};
use crate::read::usage::Usage;
use crate::simd;

#[derive(Clone)]
pub(crate) struct Reader {
    header: Header,
    blocked: Arc<Blocked>,
    data_start: u64,
    /// Set at data that is no array, after which the offset says nothing.
    failed: bool,
    /// Grids read so far. Only counted where the offset cannot tell.
    grids_read: usize,
    /// A Fortran-order array, which has to be held whole.
    columns: Option<Arc<Vec<u8>>>,
}

impl PartialEq for Reader {
    fn eq(&self, other: &Self) -> bool {
        let state = |it: &Self| (it.data_start, it.failed, it.grids_read);
        state(self) == state(other)
    }
}

impl Reader {
    pub fn open(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        let mut header = Header::read(cursor)?;
        if options.rules.is_series {
            header.cut_into_series(options);
        }
        check_cols(header.cols)?;
        let (data_start, mut blocked) = (cursor.offset(), options.blocked.clone());
        match (header.kind, header.width) {
            (Kind::Float, 2) => blocked.add_half_precision(),
            (Kind::Float, 4) => blocked.add_single_precision(),
            _ => {}
        }
        let mut columns = None;
        if header.fortran_order && header.bytes() > 0 {
            cursor.memory.check(header.bytes(), "a Fortran-order array, which is held whole,")?;
            let mut bytes = Vec::new();
            take(cursor, header.bytes(), 1, |piece| {
                bytes.extend_from_slice(piece);
                Ok(())
            })?;
            columns = Some(Arc::new(bytes));
        }
        Ok(Self {
            header,
            blocked: Arc::new(blocked),
            data_start,
            failed: false,
            grids_read: 0,
            columns,
        })
    }

    pub fn can_guess(&self) -> bool {
        self.columns.is_none() && self.header.bytes() > 0
    }

    fn next_grid(&self, cursor: &Cursor<'_>) -> usize {
        if !self.can_guess() {
            return self.grids_read;
        }
        ((cursor.offset() - self.data_start) / self.header.grid_bytes() as u64) as usize
    }

    /// Several arrays may lie end to end.
    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        while !self.failed
            && self.next_grid(cursor) >= self.header.grids
            && cursor.has_at(0, MAGIC)?
        {
            *self = Self::open(cursor, options)?;
        }
        Ok(!self.failed && (self.next_grid(cursor) < self.header.grids || cursor.peek()?.is_some()))
    }

    pub fn guess_record(&self, cursor: &mut Cursor<'_>, until: u64) -> bool {
        self.align_to(self.header.grid_bytes(), cursor, until)
    }

    fn align_to(&self, unit: usize, cursor: &mut Cursor<'_>, until: u64) -> bool {
        let past = (cursor.offset() + 1).saturating_sub(self.data_start);
        cursor.seek(self.data_start + past.next_multiple_of(unit as u64));
        cursor.offset() < until
    }

    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'_>> {
        record.usage = Usage::ARRAY;
        let (index, &Header { grids, rows, cols, .. }) = (self.next_grid(cursor), &self.header);
        if index >= grids {
            self.failed = true;
            return Err(Error::input("more data follows the array, and is not another array"));
        }
        self.grids_read += usize::from(!self.can_guess());
        let end = cursor.offset() + self.header.grid_bytes() as u64;
        if self.can_guess() && cursor.known_len().is_some_and(|len| len < end) {
            return Err(cut_short());
        }
        if let Some(shape) = &self.header.bad_shape {
            cursor.seek(if self.can_guess() { end } else { cursor.offset() });
            return Err(Error::input(format!(
                "the array has shape ({shape}); a grid has 2 dimensions, and a stack of grids more"
            )));
        }
        sink.start(cursor);
        sink.series_form = self.header.series_form;
        sink.buffer.set_cols(cols);
        if cols == 0 {
            sink.buffer.end_rows(rows);
        }
        begin(ArrayGrid { reader: self, index, end }, cursor, sink, record)
    }

    fn read_rows(&self, grid: usize, cursor: &mut Cursor<'_>, sink: &mut RowSink) -> Result<Pause> {
        let Header { grids, rows, cols, width, .. } = self.header;
        cursor.memory.check(cols * width.max(4), "a row this long")?;
        // A small grid is decoded in one go.
        let is_small = (1..cursor.sizes.strip_cells).contains(&(rows * cols));
        if is_small && self.columns.is_none() && !sink.rules.refuses_negative_cells {
            let bytes = self.header.grid_bytes();

            take(cursor, bytes, width, |piece| self.decode(piece, 0, &mut sink.buffer))?;
            sink.buffer.end_rows(rows);
            return sink.check_cells(0).map(|()| Pause::End);
        }
        let mut gathered = Vec::new();
        while sink.rows() < rows {
            let row = sink.rows();
            if let Some(columns) = &self.columns {
                let grid = self.header.place_in_fortran_order(grid);
                gathered.clear();
                let cells = columns[(row * grids + grid) * width..].chunks(rows * grids * width);
                cells.for_each(|cell| gathered.extend_from_slice(&cell[..width]));
                self.decode(&gathered, row, &mut sink.buffer)?;
            } else {
                self.take_row(cursor, row, &mut sink.buffer)?;
            }
            sink.end_row()?;
            if sink.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
        Ok(Pause::End)
    }

    fn take_row(&self, cursor: &mut Cursor<'_>, row: usize, buffer: &mut RowBuffer) -> Result<()> {
        let Header { cols, width, .. } = self.header;
        take(cursor, cols * width, width, |piece| self.decode(piece, row, buffer))
    }

    /// Appends whole cells to `row`, and to the rows after it if there are more.
    fn decode(&self, bytes: &[u8], row: usize, buffer: &mut RowBuffer) -> Result<()> {
        macro_rules! as_type {
            ($number:ty, $append:ident) => {{
                let cells = bytes.as_chunks().0.iter();
                if self.header.big_endian {
                    self.$append(cells.map(|&cell| <$number>::from_be_bytes(cell)), buffer)
                } else {
                    self.$append(cells.map(|&cell| <$number>::from_le_bytes(cell)), buffer)
                }
            }};
        }
        let appended = dispatch!(simd::level(), _ => match (self.header.kind, self.header.width) {
            // NumPy takes any byte but 0 for true, and Pillow writes 255.
            (Kind::Bool, _) => self.append_integers(bytes.iter().map(|&byte| byte != 0), buffer),
            (Kind::Unsigned, 1) => match buffer.u8s_mut() {
                Some(cells) if !self.blocked.has_numbers() => { cells.extend_from_slice(bytes); Ok(()) }
                _ => as_type!(u8, append_integers),
            },
            (Kind::Unsigned, 2) => as_type!(u16, append_integers),
            (Kind::Unsigned, 4) => as_type!(u32, append_integers),
            (Kind::Unsigned, _) => as_type!(u64, append_integers),
            (Kind::Signed, 1) => as_type!(i8, append_integers),
            (Kind::Signed, 2) => as_type!(i16, append_integers),
            (Kind::Signed, 4) => as_type!(i32, append_integers),
            (Kind::Signed, _) => as_type!(i64, append_integers),
            (Kind::Float, 2) => as_type!(half::f16, append_floats),
            (Kind::Float, 4) => as_type!(f32, append_floats),
            (Kind::Float, _) => as_type!(f64, append_floats),
        });
        appended.map_err(|(fault, text)| {
            let (index, cols) = (buffer.row_len(), self.header.cols);
            Error::bad_cell(fault, text.as_bytes(), row + index / cols, index % cols)
        })
    }

    #[inline(always)]
    fn append_integers<T: Into<i128>>(
        &self,
        values: impl ExactSizeIterator<Item = T> + Clone,
        buffer: &mut RowBuffer,
    ) -> Appended {
        if !self.blocked.has_numbers() && buffer.extend_small_integers(values.clone()) {
            return Ok(());
        }
        let values = values.map(T::into);
        for value in values {
            buffer.push(match i64::try_from(value) {
                Ok(value) => self.blocked.apply(Cell::Int(value)),
                Err(_) if self.blocked.has_word(value.to_string().as_bytes()) => Cell::Blocked,
                Err(_) => return Err((CellFault::IntegerTooLarge, value.to_string())),
            });
        }
        Ok(())
    }

    #[inline(always)]
    fn append_floats<T: Into<f64>>(
        &self,
        values: impl ExactSizeIterator<Item = T> + Clone,
        buffer: &mut RowBuffer,
    ) -> Appended {
        if self.blocked.leaves_numbers_alone() && buffer.extend_costs(values.clone()) {
            return Ok(());
        }
        let (values, cells) = (values.map(T::into), buffer.decimals_mut());
        for value in values {
            let cell = self.blocked.float(value).map_err(|fault| (fault, value.to_string()))?;
            cells.push(if cell == Cell::Blocked { f64::WALL } else { value });
        }
        Ok(())
    }
}

/// One grid of an array.
struct ArrayGrid<'a> {
    reader: &'a mut Reader,
    index: usize,
    /// The offset after its cells.
    end: u64,
}

impl OpenGrid for ArrayGrid<'_> {
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        _: &mut Record,
    ) -> Result<Pause> {
        let result = self.reader.read_rows(self.index, cursor, sink);
        if result.is_err() && self.reader.can_guess() {
            cursor.seek(self.end.min(cursor.known_len().unwrap_or(self.end)));
        }
        result
    }

    fn later_rows(&self) -> Option<LaterRows<'_>> {
        let reader = &*self.reader;
        reader.columns.is_none().then_some(LaterRows {
            reader,
            max_rows: reader.header.rows,
            first_row: None,
        })
    }
}

/// On failure, the fault and the value.
type Appended = Result<(), (CellFault, String)>;

impl RowReader for Reader {
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        Ok(self.align_to(self.header.cols * self.header.width, cursor, until))
    }

    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool> {
        self.take_row(cursor, 0, buffer).map(|()| true)
    }
}

/// Consumes `count` bytes, in pieces that are multiples of `unit`.
fn take(
    cursor: &mut Cursor<'_>,
    mut count: usize,
    unit: usize,
    mut each: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    while count > 0 {
        let bytes = cursor.ensure(unit)?;
        let length = count.min(bytes.len() / unit * unit);
        if length == 0 {
            return Err(cut_short());
        }
        each(&bytes[..length])?;
        cursor.consume(length);
        count -= length;
    }
    Ok(())
}
