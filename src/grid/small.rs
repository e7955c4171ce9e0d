//! Grids that are small enough to be solved side by side, one in each SIMD lane.

use super::{Cell, Grid, RowBuffer, Value};

/// So that the grids of one vector stay in a core's cache.
pub(crate) const MAX_SMALL_CELLS: usize = 64 * 64;

/// A whole grid whose cells are of one type, and have not been measured.
#[derive(Clone, Copy)]
pub(crate) struct SmallGrid<'a> {
    pub shape: (usize, usize),
    pub cells: SmallCells<'a>,
}

/// [`Value::WALL`] blocks a cell, and so does an infinite `f32`.
#[derive(Clone, Copy)]
pub(crate) enum SmallCells<'a> {
    U8(&'a [u8]),
    I32(&'a [i32]),
    F32(&'a [f32]),
    F64(&'a [f64]),
}

impl SmallCells<'_> {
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

impl SmallGrid<'_> {
    #[inline]
    pub fn bytes(&self) -> usize {
        let cell_bytes = if let SmallCells::F64(_) = self.cells { 8 } else { 4 };
        cell_bytes * self.shape.0 * self.shape.1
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
    integers: Vec<i32>,
    f32_cells: Vec<f32>,
    f64_cells: Vec<f64>,
}

/// Where a grid lies among [`SmallGrids`].
#[derive(Clone, Copy)]
pub(crate) struct GridSlot {
    kind: Kind,
    start: usize,
    shape: (usize, usize),
}

#[derive(Clone, Copy)]
enum Kind {
    Integers,
    F32,
    F64,
}

impl SmallGrids {
    #[inline(always)]
    pub fn push(&mut self, SmallGrid { shape, cells }: SmallGrid<'_>) -> GridSlot {
        fn append<T: Copy + Into<U>, U>(all: &mut Vec<U>, cells: &[T]) -> usize {
            all.extend(cells.iter().map(|&cell| cell.into()));
            all.len() - cells.len()
        }
        let (kind, start) = match cells {
            SmallCells::U8(cells) => (Kind::Integers, append(&mut self.integers, cells)),
            SmallCells::I32(cells) => (Kind::Integers, append(&mut self.integers, cells)),
            SmallCells::F32(cells) => (Kind::F32, append(&mut self.f32_cells, cells)),
            SmallCells::F64(cells) => (Kind::F64, append(&mut self.f64_cells, cells)),
        };
        GridSlot { kind, start, shape }
    }

    #[inline]
    pub fn get(&self, GridSlot { kind, start, shape }: GridSlot) -> SmallGrid<'_> {
        let range = start..start + shape.0 * shape.1;
        let cells = match kind {
            Kind::Integers => SmallCells::I32(&self.integers[range]),
            Kind::F32 => SmallCells::F32(&self.f32_cells[range]),
            Kind::F64 => SmallCells::F64(&self.f64_cells[range]),
        };
        SmallGrid { shape, cells }
    }

    pub fn clear(&mut self) {
        self.integers.clear();
        self.f32_cells.clear();
        self.f64_cells.clear();
    }
}
