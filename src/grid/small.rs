//! Grids that are small enough to be solved side by side, one in each SIMD lane.

use std::ops::Range;

use fearless_simd::dispatch;

use super::element::Elements;
use super::{Cell, Element, Grid, RowBuffer, Value};
use crate::simd::{self, CACHE_LINE};

/// So that the grids of one vector stay in a core's cache.
pub(crate) const MAX_SMALL_CELLS: usize = 64 * 64;

/// A whole grid whose cells are of one type, and whose range of values is not known yet.
#[derive(Clone, Copy)]
pub(crate) struct SmallGrid<'a> {
    pub shape: (usize, usize),
    pub cells: SmallCells<'a>,
}

/// [`Value::WALL`] blocks a cell, and so does an infinite `f32`. None is NaN or negative infinity.
#[derive(Clone, Copy)]
pub(crate) enum SmallCells<'a> {
    U8(&'a [u8]),
    I32(&'a [i32]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl<'a> SmallCells<'a> {
    /// A caller's cells where they lie, if their type and their values suit the lanes.
    pub fn of<T: Element>(cells: &'a [T]) -> Option<Self> {
        Self::checked(T::elements(cells), 0..cells.len())
    }

    pub(super) fn checked(elements: Elements<'a>, range: Range<usize>) -> Option<Self> {
        fn checked<C: SmallCell>(cells: &[C]) -> Option<&[C]> {
            C::are_cells(cells).then_some(cells)
        }
        Some(match elements {
            Elements::U8(cells) => Self::U8(&cells[range]),
            Elements::I32(cells) => Self::I32(checked(&cells[range])?),
            Elements::F32(cells) => Self::F32(checked(&cells[range])?),
            Elements::F64(cells) => Self::F64(checked(&cells[range])?),
            _ => return None,
        })
    }

    #[inline]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::U8(cells) => Self::U8(&cells[range]),
            Self::I32(cells) => Self::I32(&cells[range]),
            Self::F32(cells) => Self::F32(&cells[range]),
            Self::F64(cells) => Self::F64(&cells[range]),
        }
    }

    /// For sorting grids by the type of their cells.
    #[inline]
    pub fn type_number(self) -> u8 {
        match self {
            Self::U8(_) => 0,
            Self::I32(_) => 1,
            Self::F32(_) => 2,
            Self::F64(_) => 3,
        }
    }
}

impl From<SmallGrid<'_>> for Grid {
    fn from(SmallGrid { shape: (rows, cols), cells }: SmallGrid<'_>) -> Self {
        let mut buffer = RowBuffer::narrow();
        buffer.set_cols(cols);
        match cells {
            SmallCells::U8(cells) => cells.iter().for_each(|&cell| buffer.push(Cell::from(cell))),
            SmallCells::I32(cells) => cells.iter().for_each(|cell| buffer.push(cell.cell())),
            SmallCells::F32(cells) => {
                buffer.decimals_mut().extend(cells.iter().copied().map(f64::from))
            }
            SmallCells::F64(cells) => buffer.decimals_mut().extend(cells),
        }
        buffer.end_rows(rows);
        Self::from_buffer(buffer)
    }
}

/// The cells of many small grids, end to end.
#[derive(Default)]
pub(crate) struct SmallGrids {
    integers: Store<i32>,
    f32_cells: Store<f32>,
    f64_cells: Store<f64>,
}

/// Old cells are left beyond `length`, so that room for new ones need not be cleared first.
#[derive(Default)]
pub(crate) struct Store<C> {
    cells: Vec<C>,
    length: usize,
}

/// Where a grid lies among [`SmallGrids`].
#[derive(Clone, Copy)]
pub(crate) struct GridSlot {
    kind: Kind,
    start: usize,
    rows: u16,
    cols: u16,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Integers,
    F32,
    F64,
}

/// A type that [`SmallGrids`] stores.
pub(crate) trait SmallCell: Copy + Default {
    fn store(grids: &mut SmallGrids) -> (Kind, &mut Store<Self>);

    /// Whether a number from outside means the same as a cell of a [`SmallGrid`]. An integer as great
    /// as a wall does not, since it is a cost like any other.
    fn is_cell(self) -> bool;

    #[inline]
    fn are_cells(numbers: &[Self]) -> bool {
        dispatch!(simd::level(), _ => numbers.iter().fold(0, |any, it| any | if it.is_cell() { 0 } else { u32::MAX }) == 0)
    }
}

macro_rules! small_cells {
    ($($cell:ty: $kind:ident in $field:ident if |$it:ident| $is_cell:expr;)*) => {$(
        impl SmallCell for $cell {
            fn store(grids: &mut SmallGrids) -> (Kind, &mut Store<Self>) {
                (Kind::$kind, &mut grids.$field)
            }

            #[inline(always)]
            fn is_cell(self) -> bool {
                let $it = self;
                $is_cell
            }
        }
    )*};
}
small_cells! {
    i32: Integers in integers if |it| it.unsigned_abs() < i32::WALL.unsigned_abs();
    f32: F32 in f32_cells if |it| it > f32::NEG_INFINITY;
    f64: F64 in f64_cells if |it| it > f64::NEG_INFINITY;
}

impl GridSlot {
    pub const PLACEHOLDER: Self = Self { kind: Kind::Integers, start: 0, rows: 1, cols: 1 };

    #[inline]
    fn new(kind: Kind, start: usize, (rows, cols): (usize, usize)) -> Self {
        debug_assert!((1..=MAX_SMALL_CELLS).contains(&(rows * cols)));
        Self { kind, start, rows: rows as u16, cols: cols as u16 }
    }

    /// The grid that lies so many further on in a stack.
    #[inline]
    pub fn after(self, grids: usize) -> Self {
        Self { start: self.start + grids * usize::from(self.rows) * usize::from(self.cols), ..self }
    }
}

impl SmallGrids {
    /// Adds one or more grids of one shape, and returns the first.
    #[inline]
    pub fn add_stack(&mut self, cells: SmallCells<'_>, shape: (usize, usize)) -> GridSlot {
        fn append<T: Copy + Into<C>, C: SmallCell>(
            grids: &mut SmallGrids,
            cells: &[T],
        ) -> (Kind, usize) {
            let (kind, store) = C::store(grids);
            store.cells.truncate(store.length);
            store.cells.extend(cells.iter().map(|&cell| cell.into()));
            (kind, std::mem::replace(&mut store.length, store.cells.len()))
        }
        let (kind, start) = match cells {
            SmallCells::U8(cells) => append::<_, i32>(self, cells),
            SmallCells::I32(cells) => append::<_, i32>(self, cells),
            SmallCells::F32(cells) => append::<_, f32>(self, cells),
            SmallCells::F64(cells) => append::<_, f64>(self, cells),
        };
        GridSlot::new(kind, start, shape)
    }

    /// Adds `count` grids for the caller to fill in from `offset` in a file, and returns the first. They get
    /// the place in a cache line that they have there, or some processors copy them four times as slowly.
    pub fn add_room<C: SmallCell>(
        &mut self,
        shape: (usize, usize),
        count: usize,
        offset: u64,
    ) -> (GridSlot, &mut [C]) {
        let (kind, Store { cells, length }) = C::store(self);
        let added = count * shape.0 * shape.1;
        cells.resize(cells.len().max(*length + CACHE_LINE + added), C::default());
        let padding = (offset as usize).wrapping_sub(cells[*length..].as_ptr().addr()) % CACHE_LINE;
        let start = *length + padding / size_of::<C>();
        *length = start + added;
        (GridSlot::new(kind, start, shape), &mut cells[start..*length])
    }

    /// Converts a stack of grids and returns the first, unless some number is not [a cell](SmallCell::is_cell).
    #[cfg(feature = "parquet")]
    #[inline(always)]
    pub fn add_numbers<T: Copy, C: SmallCell>(
        &mut self,
        numbers: &[T],
        shape: (usize, usize),
        convert: impl Fn(T) -> C,
    ) -> Option<GridSlot> {
        let (first, room) = self.add_room(shape, numbers.len() / (shape.0 * shape.1), 0);
        let mut are_cells = true;
        for (cell, &number) in room.iter_mut().zip(numbers) {
            *cell = convert(number);
            are_cells &= cell.is_cell();
        }
        if !are_cells {
            self.remove_from(first);
        }
        are_cells.then_some(first)
    }

    /// Has `append` add a grid and give its shape. Any cells beyond that shape do not count.
    #[inline(always)]
    pub fn add_integers<T>(
        &mut self,
        append: impl FnOnce(&mut Vec<i32>) -> Option<((usize, usize), T)>,
    ) -> Option<(GridSlot, T)> {
        let Store { cells, length } = &mut self.integers;
        cells.truncate(*length);
        let (shape, rest) = append(cells)?;
        let start = std::mem::replace(length, *length + shape.0 * shape.1);
        Some((GridSlot::new(Kind::Integers, start, shape), rest))
    }

    /// Removes a grid, with those of its type that were added later.
    pub fn remove_from(&mut self, GridSlot { kind, start, .. }: GridSlot) {
        match kind {
            Kind::Integers => self.integers.length = start,
            Kind::F32 => self.f32_cells.length = start,
            Kind::F64 => self.f64_cells.length = start,
        }
    }

    #[inline]
    pub fn get(&self, GridSlot { kind, start, rows, cols }: GridSlot) -> SmallGrid<'_> {
        let shape = (usize::from(rows), usize::from(cols));
        let range = start..start + shape.0 * shape.1;
        let cells = match kind {
            Kind::Integers => SmallCells::I32(&self.integers.cells[range]),
            Kind::F32 => SmallCells::F32(&self.f32_cells.cells[range]),
            Kind::F64 => SmallCells::F64(&self.f64_cells.cells[range]),
        };
        SmallGrid { shape, cells }
    }

    pub fn bytes(&self) -> usize {
        4 * (self.integers.length + self.f32_cells.length) + 8 * self.f64_cells.length
    }

    pub fn clear(&mut self) {
        (self.integers.length, self.f32_cells.length, self.f64_cells.length) = (0, 0, 0);
    }
}
