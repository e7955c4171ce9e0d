//! Rows as a reader collects them.

use std::ops::RangeInclusive;

use super::{Cell, CellSlice, Extent, STRIP_ROWS, SmallGrid, Strip, Value, with_cells};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;

/// Whole rows, then the cells so far of one more.
///
/// Integers widen as larger ones arrive. From the row of the first decimal on, cells are `f64`.
#[derive(Clone, Debug, Default)]
pub(crate) struct RowBuffer {
    rows: usize,
    /// Unknown until the first row ends.
    cols: Option<usize>,
    integers: Integers,
    decimals: Vec<f64>,
    limit: Option<MemoryLimit>,
    /// Set when cells were lost, because widening them would have broken the limit.
    is_over_limit: bool,
}

#[derive(Clone, Debug)]
enum Integers {
    U8(Vec<u8>),
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
}

impl Default for Integers {
    fn default() -> Self {
        Self::I32(Vec::new())
    }
}

macro_rules! with_integers {
    ($integers:expr, $cells:ident => $body:expr) => {
        match $integers {
            Integers::U8($cells) => $body,
            Integers::I32($cells) => $body,
            Integers::I64($cells) => $body,
            Integers::I128($cells) => $body,
        }
    };
}

impl Integers {
    #[inline]
    fn cells(&self) -> CellSlice<'_> {
        with_integers!(self, cells => cells[..].into())
    }

    /// `None` is a wall. False if the type is too narrow.
    #[inline]
    fn push(&mut self, value: Option<i64>) -> bool {
        fn fit<V: Value>(value: Option<i64>) -> Option<V> {
            let Some(value) = value.map(i128::from) else { return Some(V::WALL) };
            (value.abs() < V::WALL.to_i128()).then(|| V::from_i128(value))
        }
        let pushed = match self {
            Self::U8(cells) => value.and_then(|v| v.try_into().ok()).map(|v| cells.push(v)),
            Self::I32(cells) => fit(value).map(|value| cells.push(value)),
            Self::I64(cells) => fit(value).map(|value| cells.push(value)),
            Self::I128(cells) => fit(value).map(|value| cells.push(value)),
        };
        pushed.is_some()
    }

    fn cell_bytes(&self) -> usize {
        fn size_of_cell<V>(_: &[V]) -> usize {
            size_of::<V>()
        }
        with_integers!(self, cells => size_of_cell(cells))
    }

    #[cold]
    fn widen(&mut self) {
        fn all<V: Value, Wide: Value>(cells: &[V]) -> Vec<Wide> {
            cells.iter().map(|cell| cell.widened()).collect()
        }
        *self = match self {
            Self::U8(cells) => Self::I32(all(cells)),
            Self::I32(cells) => Self::I64(all(cells)),
            Self::I64(cells) => Self::I128(all(cells)),
            Self::I128(_) => return,
        };
    }
}

impl RowBuffer {
    /// Starts at one byte a cell. The default starts at `i32`, which the vector scan writes.
    pub fn narrow() -> Self {
        Self { integers: Integers::U8(Vec::new()), ..Self::default() }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    pub fn cols(&self) -> usize {
        self.cols.unwrap_or(0)
    }

    #[inline]
    pub fn known_cols(&self) -> Option<usize> {
        self.cols
    }

    pub fn set_cols(&mut self, cols: usize) {
        self.cols = Some(cols);
    }

    /// The number of cells, those of the unfinished row included.
    #[inline]
    pub fn len(&self) -> usize {
        self.integers.cells().len() + self.decimals.len()
    }

    /// The number of cells after the last whole row.
    #[inline]
    pub fn row_len(&self) -> usize {
        self.len() - self.rows * self.cols()
    }

    pub fn bytes(&self) -> usize {
        with_integers!(&self.integers, cells => size_of_val(&cells[..])) + 8 * self.decimals.len()
    }

    /// A decimal must be finite, or a wall.
    #[inline(always)]
    pub fn push(&mut self, cell: Cell) {
        match (cell, self.decimals.is_empty()) {
            (Cell::Int(value), true) => self.push_integer(Some(value)),
            (Cell::Blocked, true) => self.push_integer(None),
            (Cell::Int(value), false) => self.decimals.push(value as f64),
            (Cell::Blocked, false) => self.decimals.push(f64::WALL),
            (Cell::Decimal(value), _) => self.decimals_mut().push(value),
        }
    }

    #[inline(always)]
    fn push_integer(&mut self, value: Option<i64>) {
        while !self.is_over_limit && !self.integers.push(value) {
            // The cells are in both types for a moment.
            let narrow = self.integers.cell_bytes();
            let bytes = (narrow + (2 * narrow).max(4)) * self.len();
            self.is_over_limit = self.limit.is_some_and(|limit| bytes as u64 > limit.0);
            if !self.is_over_limit {
                self.integers.widen();
            }
        }
    }

    pub fn limit_widening(&mut self, limit: MemoryLimit) {
        self.limit = Some(limit);
    }

    /// Fails once the cells have outgrown their limit.
    #[inline]
    pub fn check_memory(&self) -> Result<()> {
        match self.limit {
            Some(limit) if self.is_over_limit => Err(limit.exceeded("holding cells this large")),
            _ => Ok(()),
        }
    }

    /// The index and value of the first cell from `first` on that lies in `range`.
    pub fn find(&self, first: usize, range: &RangeInclusive<f64>) -> Option<(usize, f64)> {
        let integers = self.integers.cells();
        let skipped = first.min(integers.len());
        let parts =
            [integers.split_at(skipped).1, CellSlice::F64(&self.decimals[first - skipped..])];
        let mut index = first;
        for part in parts {
            let Extent { low, high, .. } = Extent::of(part);
            let is_inside = |value: &f64| range.contains(value);
            if low <= *range.end() && *range.start() <= high {
                let found = with_cells!(part, cells => {
                    let values = cells.iter().map(|cell| cell.widened::<f64>());
                    (index..).zip(values).find(|(_, value)| is_inside(value))
                });
                if found.is_some() {
                    return found;
                }
            }
            index += part.len();
        }
        None
    }

    /// Where to append integers smaller than [`Value::WALL`], while the cells are `i32`.
    #[inline]
    pub fn i32s_mut(&mut self) -> Option<&mut Vec<i32>> {
        if let Integers::U8(_) = self.integers {
            self.integers.widen();
        }
        match &mut self.integers {
            Integers::I32(cells) if self.decimals.is_empty() => Some(cells),
            _ => None,
        }
    }

    /// Appends the values if all are far from needing more than an `i32`.
    #[inline(always)]
    pub fn extend_small_integers<T: Into<i128>>(
        &mut self,
        values: impl ExactSizeIterator<Item = T> + Clone,
    ) -> bool {
        // A power of two below the wall, so that one pass of additions and ors tests every value.
        const SMALL: i32 = 1 << i32::WALL.ilog2();
        let values = values.map(T::into);
        let excess = |value: i128| {
            ((value as i32).wrapping_add(SMALL) >> 30)
                | i32::from(i128::from(value as i32) != value)
        };
        let is_small = values.clone().fold(0, |all, value| all | excess(value)) == 0;
        match self.i32s_mut() {
            Some(cells) if is_small => cells.extend(values.map(|value| value as i32)),
            _ => return false,
        }
        true
    }

    /// Appends the values if each is a cost or positive infinity.
    #[inline(always)]
    pub fn extend_costs<T: Into<f64>>(
        &mut self,
        values: impl ExactSizeIterator<Item = T> + Clone,
    ) -> bool {
        let values = values.map(T::into);
        let all_costs = values.clone().fold(true, |all, value| all & (value > f64::NEG_INFINITY));
        if all_costs {
            self.decimals_mut().extend(values);
        }
        all_costs
    }

    /// Replaces the cells with whole rows of `f32`, and measures them in the same pass. `None` if
    /// one is not finite, and the cells are then garbage.
    pub fn load_f32_cells<'a>(
        &mut self,
        rows: impl ExactSizeIterator<Item = &'a [f32]>,
        cols: usize,
    ) -> Option<Extent> {
        // The old cells are overwritten, which spares clearing their memory.
        let mut decimals = std::mem::take(&mut self.decimals);
        self.reset();
        decimals.resize(rows.len() * cols, 0.0);
        (self.rows, self.cols, self.decimals) = (rows.len(), Some(cols), decimals);
        let rows = self.decimals.chunks_mut(cols).zip(rows);
        super::f32_cells::widen(rows)
    }

    /// Adds the cells of `piece`, which has no whole row, to the current row.
    pub fn extend_row(&mut self, piece: &Self, extent: Extent) {
        debug_assert!(piece.cols.is_none());
        self.extend_integers(piece.integers.cells(), extent);
        if piece.has_decimals() {
            self.decimals_mut().extend_from_slice(&piece.decimals);
        }
    }

    fn extend_integers(&mut self, more: CellSlice<'_>, extent: Extent) {
        match (&mut self.integers, more, self.decimals.is_empty()) {
            (Integers::U8(cells), CellSlice::I32(more), true) if extent.fits_bytes() => {
                cells.extend(more.iter().map(|&cell| cell as u8));
            }
            (Integers::U8(cells), CellSlice::U8(more), true) => cells.extend(more),
            (Integers::I32(cells), CellSlice::I32(more), true) => cells.extend(more),
            _ => with_cells!(more, more => more.iter().for_each(|it| self.push(it.cell()))),
        }
    }

    /// Where to append bytes, while every cell is one.
    pub fn u8s_mut(&mut self) -> Option<&mut Vec<u8>> {
        if self.len() == 0 && !matches!(self.integers, Integers::U8(_)) {
            self.integers = Integers::U8(Vec::new());
        }
        match &mut self.integers {
            Integers::U8(cells) if self.decimals.is_empty() => Some(cells),
            _ => None,
        }
    }

    #[inline]
    pub fn has_decimals(&self) -> bool {
        !self.decimals.is_empty()
    }

    /// Where to append decimals. It turns the current row to decimals.
    #[inline(always)]
    pub fn decimals_mut(&mut self) -> &mut Vec<f64> {
        if self.decimals.is_empty() {
            self.turn_row_to_decimals();
        }
        &mut self.decimals
    }

    #[cold]
    fn turn_row_to_decimals(&mut self) {
        let length = self.len();
        let row_start = length - length.checked_rem(self.cols()).unwrap_or(length);
        with_integers!(&mut self.integers, cells => {
            self.decimals.extend(cells.drain(row_start..).map(Value::widened::<f64>));
        });
    }

    /// Ends the current row if it is as long as the others.
    #[inline]
    pub fn end_row(&mut self) -> bool {
        let length = self.row_len();
        let fits = *self.cols.get_or_insert(length) == length;
        self.rows += usize::from(fits);
        fits
    }

    /// Ends the current row, which is this one of a triangle, and fills it up with walls. Rows are
    /// kept longer than the next will be, so that they seldom have to move.
    pub fn end_triangle_row(&mut self, row: usize) -> Result<()> {
        let length = self.row_len();
        if length != row + 1 {
            return Err(Error::not_a_triangle(row, length));
        }
        let cols = *self.cols.get_or_insert(STRIP_ROWS);
        (length..cols).for_each(|_| self.push(Cell::Blocked));
        self.check_memory()?;
        self.rows += 1;
        if length + 1 >= cols {
            self.set_width(cols + STRIP_ROWS.max(cols / 8));
        }
        Ok(())
    }

    /// Cuts every row short, or fills it up with walls. No row may be unfinished.
    pub fn set_width(&mut self, width: usize) {
        fn resized<V: Value>(cells: &[V], cols: usize, width: usize) -> Vec<V> {
            let mut resized = Vec::with_capacity(cells.len() / cols * width);
            for row in cells.chunks(cols) {
                resized.extend_from_slice(&row[..cols.min(width)]);
                resized.resize(resized.len() + width.saturating_sub(cols), V::WALL);
            }
            resized
        }
        if let Some(cols @ 1..) = self.cols.replace(width) {
            with_integers!(&mut self.integers, cells => *cells = resized(cells, cols, width));
            self.decimals = resized(&self.decimals, cols, width);
        }
    }

    /// Counts rows whose cells are already in.
    pub fn end_rows(&mut self, rows: usize) {
        self.rows += rows;
    }

    /// Forgets the cells after the last whole row.
    pub fn abandon_row(&mut self) {
        let length = self.rows * self.cols();
        self.decimals.truncate(length.saturating_sub(self.integers.cells().len()));
        with_integers!(&mut self.integers, cells => cells.truncate(length));
    }

    pub fn remove_last_row(&mut self) {
        self.rows -= 1;
        self.abandon_row();
    }

    /// Forgets the first rows.
    pub fn remove_rows(&mut self, rows: usize) {
        let length = rows * self.cols();
        let integers = length.min(self.integers.cells().len());
        with_integers!(&mut self.integers, cells => drop(cells.drain(..integers)));
        self.decimals.drain(..length - integers);
        self.rows -= rows;
    }

    /// Makes ready for another grid.
    pub fn reset(&mut self) {
        self.rows = 0;
        self.cols = None;
        self.is_over_limit = false;
        self.decimals.clear();
        match &mut self.integers {
            Integers::U8(cells) => cells.clear(),
            Integers::I32(cells) => cells.clear(),
            wide => *wide = Integers::default(),
        }
    }

    /// Adds rows of the same width, within a limit.
    pub fn append(&mut self, strip: Strip<'_>, limit: MemoryLimit) -> Result<()> {
        const WHAT: &str = "holding this grid";
        let cell_bytes =
            self.integers.cell_bytes().max(if strip.extent.fits_bytes() { 1 } else { 4 });
        limit.check(self.bytes() + strip.bytes().max(cell_bytes * strip.len()), WHAT)?;
        with_integers!(&mut self.integers, cells => limit.grow(cells, strip.integers.len()));
        limit.grow(&mut self.decimals, strip.decimals.len());
        self.limit = Some(limit);
        self.cols = Some(strip.cols);
        self.rows += strip.rows;
        self.extend_integers(strip.integers, strip.extent);
        self.decimals.extend(strip.decimals);
        self.check_memory().and(limit.check(self.bytes(), WHAT))
    }

    /// The whole rows. This takes a pass over them, to measure their extent.
    pub fn strip(&self) -> Strip<'_> {
        self.strip_with(self.extent())
    }

    /// See [`Strip::small_grid`]. It takes no pass over the cells.
    #[inline]
    pub fn small_grid(&self) -> Option<SmallGrid<'_>> {
        let (rows, integers, decimals) = (self.rows, self.integers.cells(), &self.decimals);
        Strip { rows, integers, decimals, ..Strip::empty(self.cols()) }
            .small_grid()
            .filter(|_| self.row_len() == 0)
    }

    /// That of all the cells, those of the unfinished row included.
    pub fn extent(&self) -> Extent {
        Extent::of(self.integers.cells()).union(Extent::of(CellSlice::F64(&self.decimals)))
    }

    pub fn strip_with(&self, extent: Extent) -> Strip<'_> {
        let (rows, cols, integers) = (self.rows, self.cols(), self.integers.cells());
        Strip { rows, cols, first_col: 0, integers, decimals: &self.decimals, extent }
            .split_at(rows)
            .0
    }
}
