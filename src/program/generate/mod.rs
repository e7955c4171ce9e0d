//! Seeded grids, a row at a time.

mod edge;
mod noise;
mod patterns;
mod write;

use std::ops::RangeInclusive;

pub(crate) use patterns::Pattern;
use patterns::Rows;
pub(crate) use write::{Format, NpyType, Writer};

use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Cell, RowBuffer};
use crate::pool::Pool;
use crate::program::wording;
use crate::solve::{Session, Solver};

/// The numbers of rows and of columns that a grid may have.
#[derive(Clone)]
pub(crate) struct Sizes {
    pub rows: RangeInclusive<usize>,
    pub cols: RangeInclusive<usize>,
}

impl Sizes {
    pub fn exactly((rows, cols): (usize, usize)) -> Self {
        Self { rows: rows..=rows, cols: cols..=cols }
    }

    /// The one shape, if neither side is a range.
    fn only(&self) -> Option<(usize, usize)> {
        let smallest = (*self.rows.start(), *self.cols.start());
        (smallest == (*self.rows.end(), *self.cols.end())).then_some(smallest)
    }
}

/// The costs that a cell may have, counted in units of the last decimal place.
#[derive(Clone)]
pub(crate) struct Costs {
    units: RangeInclusive<i64>,
    decimals: u32,
}

impl Costs {
    pub fn new(min: i64, max: i64, decimals: u32) -> Result<Self> {
        if min > max {
            return Err(wording::usage("--min is greater than --max"));
        }
        // Up to here, dividing the units gives the same `f64` as reading their text.
        let is_exact = |units: &i64| decimals == 0 || units.unsigned_abs() <= 1 << 53;
        let units = |cost: i64| cost.checked_mul(10i64.checked_pow(decimals)?).filter(is_exact);
        match units(min).zip(units(max)) {
            Some((min, max)) => Ok(Self { units: min..=max, decimals }),
            None => Err(wording::usage("--decimals gives these costs more digits than an f64 has")),
        }
    }

    fn min(&self) -> i64 {
        *self.units.start()
    }

    fn max(&self) -> i64 {
        *self.units.end()
    }

    /// The cost that lies `fraction / 2^64` of the way through the range. The mapping is written
    /// out here, so that no library's update can change a seed's bytes.
    #[inline]
    fn at(&self, fraction: u64) -> i64 {
        let span = self.max().abs_diff(self.min());
        let offset = (u128::from(fraction) * u128::from(span) + u128::from(fraction)) >> 64;
        self.min().wrapping_add_unsigned(offset as u64)
    }

    /// Infinite for a wall.
    #[inline]
    pub fn decimal(&self, units: Option<i64>) -> f64 {
        units.map_or(f64::INFINITY, |units| units as f64 / 10u64.pow(self.decimals) as f64)
    }

    #[inline]
    pub fn cell(&self, units: Option<i64>) -> Cell {
        match units {
            Some(_) if self.decimals > 0 => Cell::Decimal(self.decimal(units)),
            _ => Cell::from(units),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Dataset {
    pub count: u64,
    pub sizes: Sizes,
    pub costs: Costs,
    pub pattern: Pattern,
    pub seed: u64,
    /// Each grid is then a square, of which text shows only the lower half.
    pub is_triangle: bool,
}

impl Dataset {
    /// Each grid depends on the seed and its own number alone.
    pub fn grid(&self, number: u64) -> Rows<'_> {
        Rows::new(self, number)
    }

    /// The cost of the solver's path, found by making the grid once more. `on_row` is told of each.
    pub fn answer(
        &self,
        number: u64,
        solver: &Solver,
        on_row: &mut dyn FnMut(usize),
    ) -> Result<Option<Cost>> {
        const STRIP_CELLS: usize = 1 << 18;
        let (mut session, mut buffer, mut rows) =
            (Session::default(), RowBuffer::default(), self.grid(number));
        session.start(Some(rows.shape), 1);
        while let Some(row) = rows.next_row() {
            row.iter().for_each(|&units| buffer.push(self.costs.cell(units)));
            buffer.end_row();
            if buffer.len() >= STRIP_CELLS {
                session.advance(solver, buffer.strip());
                buffer.remove_rows(buffer.rows());
            }
            on_row(row.len());
        }
        Ok(session.finish(solver, buffer.strip(), Pool::serial())?.cost())
    }
}
