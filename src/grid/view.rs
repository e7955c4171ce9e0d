//! A grid over cells that the caller holds.

use std::fmt;
use std::ops::Range;

use fearless_simd::dispatch;

use super::{
    Cell, Cells, Extent, Grid, RowBuffer, SmallCells, SmallGrid, Strip, Value, not_a_cost,
};
use crate::error::{CellFault, Error, Result, counted};
use crate::simd;

/// A grid that borrows its cells, in any order and with any strides. A
/// [`Workspace`](crate::Workspace) solves it.
///
/// Every integer is a cost, `true` costs 1, and a float's positive infinity is blocked.
///
/// The cells are not copied: they are read where they lie, or converted a strip of rows at a time.
/// Only the move sets that can go up need a whole grid of their own, unless its cells are `u8`,
/// `i32`, `i64` or `f64` and lie row after row.
///
/// ```
/// use pathsum::{Cost, GridView, Solver, Workspace};
///
/// let cells: [u16; 6] = [1, 2, 3, 4, 5, 6];
/// let upside_down = GridView::strided(&cells, 3, (2, 3), (-3, 1))?;
/// let solution = Workspace::new().solve(&Solver::new(), upside_down)?;
/// assert_eq!(solution.cost(), Some(Cost::Int(4 + 1 + 2 + 3)));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct GridView<'a> {
    rows: usize,
    cols: usize,
    cells: Borrowed<'a>,
}

#[derive(Clone, Copy)]
enum Borrowed<'a> {
    Grid(Strip<'a>),
    Slice { elements: Elements<'a>, first: usize, strides: (isize, isize) },
}

/// A type that a [`GridView`] can borrow: `bool`, `f32`, `f64`, or an integer of up to 64 bits.
pub trait Element: Copy + Sync + sealed::Sealed {}

macro_rules! elements {
    ($($variant:ident: $element:ty),*) => {
        mod sealed {
            #[derive(Clone, Copy)]
            pub enum Elements<'a> {
                $($variant(&'a [$element])),*
            }

            pub trait Sealed: Sized {
                fn elements(cells: &[Self]) -> Elements<'_>;
            }
        }
        $(
            impl Element for $element {}

            impl sealed::Sealed for $element {
                fn elements(cells: &[Self]) -> Elements<'_> {
                    Elements::$variant(cells)
                }
            }
        )*
    };
}
elements!(Bool: bool, U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32, U64: u64, I64: i64, F32: f32, F64: f64);
use sealed::Elements;

impl<'a> From<&'a Grid> for GridView<'a> {
    fn from(grid: &'a Grid) -> Self {
        grid.strip().into()
    }
}

impl<'a> From<Strip<'a>> for GridView<'a> {
    fn from(whole: Strip<'a>) -> Self {
        Self { rows: whole.rows, cols: whole.cols, cells: Borrowed::Grid(whole) }
    }
}

impl<'a> GridView<'a> {
    /// A view of cells that lie row after row.
    ///
    /// # Errors
    /// If there are not `rows * cols` of them.
    pub fn new<T: Element>(cells: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        if rows.checked_mul(cols) != Some(cells.len()) {
            let given = counted(cells.len(), "cell");
            return Err(Error::input(format!("{given} cannot make a {rows}x{cols} grid")));
        }
        Self::strided(cells, 0, (rows, cols), (cols.cast_signed(), 1))
    }

    /// A view whose cell at `(row, col)` is `cells[first + row * strides.0 + col * strides.1]`.
    ///
    /// # Errors
    /// If that is outside `cells` for some cell.
    pub fn strided<T: Element>(
        cells: &'a [T],
        first: usize,
        (rows, cols): (usize, usize),
        strides: (isize, isize),
    ) -> Result<Self> {
        let reach = |count: usize, stride: isize| (count as i128 - 1) * stride as i128;
        let (down, across) = (reach(rows, strides.0), reach(cols, strides.1));
        let is_inside = |offset| (0..cells.len() as i128).contains(&(first as i128 + offset));
        let fits = match rows.checked_mul(cols) {
            Some(0) => true,
            Some(1..0x0800_0000_0000_0000) => {
                [0, down, across, down + across].into_iter().all(is_inside)
            }
            _ => false,
        };
        if !fits {
            let given = counted(cells.len(), "cell");
            return Err(Error::input(format!("a {rows}x{cols} view reaches outside its {given}")));
        }
        Ok(Self {
            rows,
            cols,
            cells: Borrowed::Slice { elements: T::elements(cells), first, strides },
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Whether the cells have the type and the order that the engines read.
    pub(crate) fn may_borrow(&self) -> bool {
        matches!(self.cells, Borrowed::Grid(_)) || self.in_place(0..0).is_some()
    }

    fn in_place(&self, rows: Range<usize>) -> Option<Cells<'a>> {
        let Borrowed::Slice { elements, first, strides } = self.cells else { return None };
        if strides != (self.cols.cast_signed(), 1) {
            return None;
        }
        let range = first + rows.start * self.cols..first + rows.end * self.cols;
        match elements {
            Elements::U8(cells) => cells.get(range).map(Into::into),
            Elements::I32(cells) => cells.get(range).map(Into::into),
            Elements::I64(cells) => cells.get(range).map(Into::into),
            Elements::F64(cells) => cells.get(range).map(Into::into),
            _ => None,
        }
    }

    /// Some rows where they lie, unless they hold a value that the engines would misread.
    pub(crate) fn borrow(&self, rows: Range<usize>) -> Option<Strip<'a>> {
        if let Borrowed::Grid(whole) = self.cells {
            return Some(whole.split_at(rows.end).0.split_at(rows.start).1);
        }
        let cells = self.in_place(rows.clone())?;
        let extent = Extent::of(cells);
        let strip = Strip { rows: rows.len(), extent, ..Strip::empty(self.cols) };
        // An integer as great as a wall is a cost like any other here.
        let is_below = |wall: f64| !extent.has_walls && extent.magnitude() < wall;
        match cells {
            Cells::F64(decimals) => {
                let is_cost = |all: bool, cell: &f64| all & (*cell > f64::NEG_INFINITY);
                decimals.iter().fold(true, is_cost).then_some(Strip { decimals, ..strip })
            }
            Cells::I32(_) if !is_below(i32::WALL.to_f64()) => None,
            Cells::I64(_) if !is_below(i64::WALL.to_f64()) => None,
            integers => Some(Strip { integers, ..strip }),
        }
    }

    /// The cells for a stack, if they lie row after row. Integers are narrowed into `staging`.
    pub(crate) fn small_grid<'s>(&self, staging: &'s mut RowBuffer) -> Option<SmallGrid<'s>>
    where
        'a: 's,
    {
        let Borrowed::Slice { elements, first, strides } = self.cells else { return None };
        if strides != (self.cols.cast_signed(), 1) {
            return None;
        }
        let (shape, length) = ((self.rows, self.cols), self.rows * self.cols);
        let cells = match elements {
            Elements::U8(cells) => SmallCells::U8(&cells[first..][..length]),
            Elements::F32(cells) => SmallCells::F32(&cells[first..][..length]),
            Elements::F64(cells) => SmallCells::F64(&cells[first..][..length]),
            _ => {
                staging.reset();
                stage_row(elements, (first, 1, length), 0, staging).ok()?;
                staging.end_row();
                staging.small_grid()?.cells
            }
        };
        Some(SmallGrid { shape, cells })
    }

    /// Some rows where they lie, or else converted into `staging`.
    pub(crate) fn strip<'s>(
        &self,
        rows: Range<usize>,
        staging: &'s mut RowBuffer,
    ) -> Result<Strip<'s>>
    where
        'a: 's,
    {
        if let Some(strip) = self.borrow(rows.clone()) {
            return Ok(strip);
        }
        staging.reset();
        staging.set_cols(self.cols);
        if let (Borrowed::Slice { elements, first, strides }, 1..) = (self.cells, self.cols) {
            for row in rows.clone() {
                let first = first.wrapping_add_signed(row.cast_signed() * strides.0);
                stage_row(elements, (first, strides.1, self.cols), row, staging)?;
            }
        }
        staging.end_rows(rows.len());
        Ok(staging.strip())
    }
}

impl fmt::Debug for GridView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("GridView");
        fields.field("rows", &self.rows).field("cols", &self.cols).finish_non_exhaustive()
    }
}

fn stage_row(
    elements: Elements<'_>,
    (first, stride, cols): (usize, isize, usize),
    row: usize,
    staging: &mut RowBuffer,
) -> Result<()> {
    macro_rules! stage {
        ($cells:expr, $extend:ident, $checked:ident) => {{
            let is_staged = stride == 1
                && dispatch!(simd::level(), _ => staging.$extend($cells[first..][..cols].iter().copied()));
            for col in if is_staged { 0..0 } else { 0..cols } {
                let value = $cells[first.wrapping_add_signed(col.cast_signed() * stride)];
                staging.push($checked(value.into(), row, col)?);
            }
        }};
    }
    match elements {
        Elements::Bool(cells) => stage!(cells, extend_small_integers, integer),
        Elements::U8(cells) => stage!(cells, extend_small_integers, integer),
        Elements::I8(cells) => stage!(cells, extend_small_integers, integer),
        Elements::U16(cells) => stage!(cells, extend_small_integers, integer),
        Elements::I16(cells) => stage!(cells, extend_small_integers, integer),
        Elements::U32(cells) => stage!(cells, extend_small_integers, integer),
        Elements::I32(cells) => stage!(cells, extend_small_integers, integer),
        Elements::U64(cells) => stage!(cells, extend_small_integers, integer),
        Elements::I64(cells) => stage!(cells, extend_small_integers, integer),
        Elements::F32(cells) => stage!(cells, extend_costs, float),
        Elements::F64(cells) => stage!(cells, extend_costs, float),
    }
    Ok(())
}

#[inline]
fn integer(value: i128, row: usize, col: usize) -> Result<Cell> {
    let too_large =
        |_| Error::bad_cell(CellFault::IntegerTooLarge, value.to_string().as_bytes(), row, col);
    i64::try_from(value).map(Cell::Int).map_err(too_large)
}

/// Infinity stays a decimal, which is how a row of decimals holds a wall.
#[inline]
fn float(value: f64, row: usize, col: usize) -> Result<Cell> {
    if value > f64::NEG_INFINITY {
        Ok(Cell::Decimal(value))
    } else {
        Err(not_a_cost(value, row, col))
    }
}
