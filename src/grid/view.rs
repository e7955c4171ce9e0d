//! A grid over cells that the caller holds.

use std::fmt;
use std::ops::Range;

use super::element::{Elements, Span};
use super::{
    CellSlice, Element, Extent, Grid, MAX_SMALL_CELLS, RowBuffer, SmallCells, SmallGrid, Strip,
    Value,
};
use crate::error::{Error, Result, counted};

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
    mask: Option<&'a [bool]>,
}

#[derive(Clone, Copy)]
enum Borrowed<'a> {
    Grid(Strip<'a>),
    Slice { elements: Elements<'a>, first: usize, strides: (isize, isize) },
}

impl<'a> From<&'a Grid> for GridView<'a> {
    fn from(grid: &'a Grid) -> Self {
        grid.strip().into()
    }
}

impl<'a> From<Strip<'a>> for GridView<'a> {
    fn from(whole: Strip<'a>) -> Self {
        Self { rows: whole.rows, cols: whole.cols, cells: Borrowed::Grid(whole), mask: None }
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
            mask: None,
        })
    }

    /// Blocks the cells for which `mask`, which lies row after row, is true. They may hold anything.
    ///
    /// # Errors
    /// If the mask is of another size, or this is a view of a [`Grid`], which has its own walls.
    pub fn masked(self, mask: &'a [bool]) -> Result<Self> {
        let Self { rows, cols, .. } = self;
        if self.is_measured() {
            return Err(Error::input("only a view of a slice takes a mask"));
        }
        if mask.len() != rows * cols {
            let given = counted(mask.len(), "cell");
            return Err(Error::input(format!(
                "a mask of {given} does not fit a {rows}x{cols} grid"
            )));
        }
        Ok(Self { mask: Some(mask), ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// Whether borrowing rows takes no pass over them.
    pub(crate) fn is_measured(&self) -> bool {
        matches!(self.cells, Borrowed::Grid(_))
    }

    /// Whether the cells have the type and the order that the engines read.
    pub(crate) fn has_layout_of_engines(&self) -> bool {
        self.in_place(0..0).is_some()
    }

    fn in_place(&self, rows: Range<usize>) -> Option<CellSlice<'a>> {
        let Borrowed::Slice { elements, first, strides } = self.cells else { return None };
        if strides != (self.cols.cast_signed(), 1) || self.mask.is_some() {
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
    pub(crate) fn rows_in_place(&self, rows: Range<usize>) -> Option<Strip<'a>> {
        if let Borrowed::Grid(whole) = self.cells {
            return Some(whole.split_at(rows.end).0.split_at(rows.start).1);
        }
        let cells = self.in_place(rows.clone())?;
        let extent = Extent::of(cells);
        let strip = Strip { rows: rows.len(), extent, ..Strip::empty(self.cols) };
        // An integer as great as a wall is a cost like any other here.
        let is_below = |wall: f64| !extent.has_walls && extent.magnitude() < wall;
        match cells {
            CellSlice::F64(decimals) => {
                let is_cost = |all: bool, cell: &f64| all & (*cell > f64::NEG_INFINITY);
                decimals.iter().fold(true, is_cost).then_some(Strip { decimals, ..strip })
            }
            CellSlice::I32(_) if !is_below(i32::WALL.to_f64()) => None,
            CellSlice::I64(_) if !is_below(i64::WALL.to_f64()) => None,
            integers => Some(Strip { integers, ..strip }),
        }
    }

    pub(crate) fn is_small(&self) -> bool {
        (1..=MAX_SMALL_CELLS).contains(&(self.rows * self.cols))
    }

    /// The cells where they lie, if they are few, lie row after row and suit the SIMD lanes.
    pub(crate) fn small_grid(&self) -> Option<SmallGrid<'a>> {
        let (shape, length) = ((self.rows, self.cols), self.rows * self.cols);
        let (elements, first) = match self.cells {
            _ if !self.is_small() || self.mask.is_some() => return None,
            Borrowed::Grid(whole) => return whole.small_grid(),
            Borrowed::Slice { elements, first, strides }
                if strides == (self.cols.cast_signed(), 1) =>
            {
                (elements, first)
            }
            Borrowed::Slice { .. } => return None,
        };
        Some(SmallGrid { shape, cells: SmallCells::checked(elements, first..first + length)? })
    }

    /// Converts some columns of some rows that could not be borrowed. Only a row's `open_cols` are
    /// looked at.
    pub(crate) fn stage<'s>(
        &self,
        rows: Range<usize>,
        window: Range<usize>,
        open_cols: &dyn Fn(usize) -> Range<usize>,
        blocks_negative_infinity: bool,
        staging: &'s mut RowBuffer,
    ) -> Result<Strip<'s>> {
        let Borrowed::Slice { elements, first, strides } = self.cells else {
            unreachable!("the rows of a grid can always be borrowed")
        };
        if let (Elements::F32(cells), (_, 1), None, 1..) =
            (elements, strides, self.mask, window.len())
        {
            let row = |row: usize| {
                &cells[first.wrapping_add_signed(row.cast_signed() * strides.0)..][window.clone()]
            };
            if let Some(extent) = staging.load_f32_cells(rows.clone().map(row), window.len()) {
                return Ok(Strip { first_col: window.start, ..staging.strip_with(extent) });
            }
        }
        staging.reset();
        staging.set_cols(window.len());
        for row in rows.clone().take_while(|_| !window.is_empty()) {
            let open = open_cols(row);
            let (mut col, mask) = (window.start, self.mask.map(|it| &it[row * self.cols..]));
            while col < window.end {
                let length = match mask {
                    _ if !open.contains(&col) => 0,
                    Some(mask) => mask[col..open.end].iter().take_while(|&&it| !it).count(),
                    None => open.end - col,
                };
                if length == 0 {
                    staging.push(elements.wall());
                } else {
                    let offset = row.cast_signed() * strides.0 + col.cast_signed() * strides.1;
                    let span = Span {
                        first: first.wrapping_add_signed(offset),
                        stride: strides.1,
                        length,
                        row,
                        col,
                    };
                    elements.stage(span, blocks_negative_infinity, staging)?;
                }
                col += length.max(1);
            }
        }
        staging.end_rows(rows.len());
        Ok(Strip { first_col: window.start, ..staging.strip() })
    }
}

impl fmt::Debug for GridView<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("GridView");
        fields.field("rows", &self.rows).field("cols", &self.cols).finish_non_exhaustive()
    }
}
