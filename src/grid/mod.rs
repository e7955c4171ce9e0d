//! Grids of costs, stored in the narrowest type that holds their cells.

mod buffer;
mod element;
mod f32_cells;
mod small;
mod value;
mod view;

pub(crate) use buffer::RowBuffer;
pub(crate) use small::{GridSlot, MAX_SMALL_CELLS, SmallCell, SmallCells, SmallGrid, SmallGrids};
pub(crate) use value::{CellSlice, Extent, Value, with_cells};

pub use element::Element;

pub use view::GridView;

use crate::error::{Cause, CellFault, Error, ErrorKind, Result, counted};

/// The rows that the wavefront sweeps at once. Strips are kept to multiples of it.
pub(crate) const STRIP_ROWS: usize = 16;

/// One cell of a [`Grid`]. Every primitive number that fits converts into one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// An integer cost, summed exactly.
    Int(i64),
    /// A decimal cost. Positive infinity is [`Cell::Blocked`].
    Decimal(f64),
    /// A cell that no path may enter.
    Blocked,
}

macro_rules! cell_from {
    ($variant:ident: $($number:ty),*) => {$(
        impl From<$number> for Cell {
            #[inline]
            fn from(value: $number) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
cell_from!(Int: u8, i8, u16, i16, u32, i32, i64);
cell_from!(Decimal: f32, f64);

/// `None` is a blocked cell.
impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Blocked, Into::into)
    }
}

/// A rectangle of costs in memory.
///
/// ```
/// use pathsum::{Cell, Grid};
///
/// let grid = Grid::from_rows([[Some(1), None], [Some(2), Some(3)]])?;
/// assert_eq!((grid.rows(), grid.cols()), (2, 2));
/// assert_eq!(grid.get(0, 1), Some(Cell::Blocked));
/// assert_eq!(Grid::new(1, 2, [0.5, 1.5])?.get(0, 1), Some(Cell::Decimal(1.5)));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grid {
    buffer: RowBuffer,
    extent: Extent,
}

impl Grid {
    /// Makes a grid from its cells, row after row.
    ///
    /// # Errors
    /// If there are not `rows * cols` cells, or one is NaN or negative infinity.
    pub fn new(
        rows: usize,
        cols: usize,
        cells: impl IntoIterator<Item: Into<Cell>>,
    ) -> Result<Self> {
        let mut buffer = RowBuffer::narrow();
        buffer.set_cols(cols);
        for cell in cells {
            buffer.push(checked(cell.into(), &buffer)?);
        }
        if rows.checked_mul(cols) != Some(buffer.len()) {
            let given = counted(buffer.len(), "cell");
            return Err(Error::input(format!("{given} cannot make a {rows}x{cols} grid")));
        }
        buffer.end_rows(rows);
        Ok(Self::from_buffer(buffer))
    }

    /// Makes a grid from its rows.
    ///
    /// # Errors
    /// If the rows differ in length, or a cell is NaN or negative infinity.
    pub fn from_rows(
        rows: impl IntoIterator<Item: IntoIterator<Item: Into<Cell>>>,
    ) -> Result<Self> {
        let mut buffer = RowBuffer::narrow();
        for row in rows {
            for cell in row {
                buffer.push(checked(cell.into(), &buffer)?);
            }
            if !buffer.end_row() {
                return Err(Error::ragged_row(buffer.rows(), buffer.row_len(), buffer.cols()));
            }
        }
        Ok(Self::from_buffer(buffer))
    }

    /// Makes a square from rows of 1, 2, 3, ... cells, for [`Moves::Triangle`](crate::Moves::Triangle).
    /// The cells above its diagonal are blocked.
    ///
    /// # Errors
    /// If a row has another length, or a cell is NaN or negative infinity.
    pub fn from_triangle(
        rows: impl IntoIterator<Item: IntoIterator<Item: Into<Cell>>>,
    ) -> Result<Self> {
        let mut buffer = RowBuffer::narrow();
        for row in rows {
            for cell in row {
                buffer.push(checked(cell.into(), &buffer)?);
            }
            buffer.end_triangle_row(buffer.rows())?;
        }
        buffer.set_width(buffer.rows());
        Ok(Self::from_buffer(buffer))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.buffer.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.buffer.cols()
    }

    /// The cell at a position counted from 0, or `None` outside the grid.
    pub fn get(&self, row: usize, col: usize) -> Option<Cell> {
        self.strip().get(row, col)
    }

    pub(crate) fn from_buffer(buffer: RowBuffer) -> Self {
        Self { extent: buffer.strip().extent, buffer }
    }

    pub(crate) fn strip(&self) -> Strip<'_> {
        self.buffer.strip_with(self.extent)
    }
}

#[inline]
fn checked(cell: Cell, buffer: &RowBuffer) -> Result<Cell> {
    match cell {
        Cell::Decimal(f64::INFINITY) => Ok(Cell::Blocked),
        Cell::Decimal(value) if !value.is_finite() => {
            let cols = buffer.known_cols().filter(|&cols| cols > 0).unwrap_or(usize::MAX);
            Err(not_a_cost(value, buffer.len() / cols, buffer.len() % cols))
        }
        _ => Ok(cell),
    }
}

/// The error for a NaN or a negative infinity in memory, where no setting would block it.
#[cold]
fn not_a_cost(value: f64, row: usize, col: usize) -> Error {
    let fault = if value.is_nan() { CellFault::Missing } else { CellFault::NegativeInfinity };
    let cause = Cause::BadCell { text: value.to_string(), fault };
    Error::new(ErrorKind::Input, cause).in_cell(row, Some(col))
}

/// Whole rows of a grid, borrowed: what readers hand to solvers.
///
/// Rows above the first decimal stay integers, because they are summed exactly.
#[derive(Clone, Copy)]
pub(crate) struct Strip<'a> {
    pub rows: usize,
    pub cols: usize,
    /// Not 0 only if the columns before a diagonal band are left out.
    pub first_col: usize,
    pub integers: CellSlice<'a>,
    pub decimals: &'a [f64],
    /// Covers every cell, perhaps loosely.
    pub extent: Extent,
}

impl<'a> Strip<'a> {
    pub fn empty(cols: usize) -> Self {
        Self {
            rows: 0,
            cols,
            first_col: 0,
            integers: CellSlice::U8(&[]),
            decimals: &[],
            extent: Extent::default(),
        }
    }

    pub fn len(&self) -> usize {
        self.rows * self.cols
    }

    pub fn bytes(&self) -> usize {
        with_cells!(self.integers, cells => size_of_val(cells)) + size_of_val(self.decimals)
    }

    pub fn get(&self, row: usize, col: usize) -> Option<Cell> {
        (row < self.rows && col < self.cols).then(|| self.cell(row * self.cols + col))
    }

    pub fn cell(&self, index: usize) -> Cell {
        match index.checked_sub(self.integers.len()) {
            Some(index) => self.decimals[index].cell(),
            None => with_cells!(self.integers, cells => cells[index].cell()),
        }
    }

    /// The cells as one grid, unless they are of two types or a wide one.
    #[inline]
    pub fn small_grid(&self) -> Option<SmallGrid<'a>> {
        let cells = match (self.integers, self.decimals) {
            (CellSlice::U8(cells), []) => SmallCells::U8(cells),
            (CellSlice::I32(cells), []) => SmallCells::I32(cells),
            (integers, cells) if integers.len() == 0 => SmallCells::F64(cells),
            _ => return None,
        };
        Some(SmallGrid { shape: (self.rows, self.cols), cells })
    }

    /// The first `rows` rows, and the rest.
    pub fn split_at(self, rows: usize) -> (Self, Self) {
        let cut = rows * self.cols;
        let integers = self.integers.split_at(cut.min(self.integers.len()));
        let decimals = self.decimals.split_at(cut - integers.0.len());
        (
            Self { rows, integers: integers.0, decimals: decimals.0, ..self },
            Self { rows: self.rows - rows, integers: integers.1, decimals: decimals.1, ..self },
        )
    }
}
