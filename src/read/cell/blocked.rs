//! Which values stand for a blocked cell.

use std::ops::RangeInclusive;

use crate::error::CellFault;
use crate::error::{Error, quoted};
use crate::grid::Cell;

/// The values that the user has named, and a raster's NODATA.
#[derive(Clone, Debug, Default)]
pub(crate) struct Blocked {
    pub missing: bool,
    /// In a series a blocked cell is a missing value, so infinity must not pass for one.
    pub refuses_infinity: bool,
    integers: Vec<i64>,
    decimals: Vec<RangeInclusive<f64>>,
    words: Vec<Vec<u8>>,
    /// A value such as `0,9`, and whether it reads as one number with a decimal comma.
    pub list: Option<(Vec<u8>, bool)>,
}

impl Blocked {
    pub fn add_word(&mut self, word: &[u8]) {
        self.words.push(word.to_vec());
    }

    pub fn add_cell(&mut self, cell: Cell) {
        match cell {
            Cell::Int(value) => {
                self.integers.push(value);
                self.add_decimals(value as f64..=value as f64);
            }
            Cell::Decimal(value) if value.fract() == 0.0 && value.abs() < i64::MAX as f64 => {
                self.add_cell(Cell::Int(value as i64));
            }
            Cell::Decimal(value) => self.add_decimals(value..=value),
            Cell::Blocked => {}
        }
    }

    pub fn add_decimals(&mut self, range: RangeInclusive<f64>) {
        self.decimals.push(range);
    }

    /// Also blocks each number as an `f32` would store it.
    pub fn add_single_precision(&mut self) {
        self.add_rounded(|value| f64::from(value as f32));
    }

    pub fn add_half_precision(&mut self) {
        self.add_rounded(|value| half::f16::from_f64(value).into());
    }

    fn add_rounded(&mut self, round: fn(f64) -> f64) {
        let rounded: Vec<_> = self.decimals.iter().map(|range| round(*range.start())).collect();
        self.decimals.extend(rounded.into_iter().map(|value| value..=value));
    }

    /// Refuses a value that may be meant as several, in a grid with these marks.
    #[inline]
    pub fn check_for_list(&self, has_decimal_commas: bool) -> Result<(), Error> {
        match &self.list {
            Some((list, is_number)) if !(*is_number && has_decimal_commas) => Err(Error::doubt(
                format!("{} could be one blocked value, or a list of them", quoted(list)),
                "give `blocked` once for each value, or say `decimal=comma` for one number",
            )),
            _ => Ok(()),
        }
    }

    pub fn integers(&self) -> &[i64] {
        &self.integers
    }

    #[inline]
    pub fn has_numbers(&self) -> bool {
        !self.decimals.is_empty()
    }

    /// Whether a binary number that is no NaN or negative infinity is a cell as it stands.
    #[inline]
    pub fn leaves_numbers_alone(&self) -> bool {
        !self.has_numbers() && !self.refuses_infinity
    }

    pub fn has_word(&self, text: &[u8]) -> bool {
        self.words.iter().any(|word| word.eq_ignore_ascii_case(text))
    }

    #[inline(always)]
    pub fn apply(&self, cell: Cell) -> Cell {
        if self.has_numbers() && self.has(cell) { Cell::Blocked } else { cell }
    }

    #[inline]
    fn has(&self, cell: Cell) -> bool {
        match cell {
            Cell::Int(value) => self.integers.contains(&value),
            Cell::Decimal(value) => self.decimals.iter().any(|range| range.contains(&value)),
            Cell::Blocked => true,
        }
    }

    /// A cell from a binary float.
    #[inline]
    pub fn float(&self, value: f64) -> Result<Cell, CellFault> {
        match value {
            _ if value.is_finite() => Ok(self.apply(Cell::Decimal(value))),
            _ if value.is_infinite() && self.refuses_infinity => Err(CellFault::Infinite),
            f64::INFINITY => Ok(Cell::Blocked),
            f64::NEG_INFINITY if self.has_word(b"-inf") => Ok(Cell::Blocked),
            f64::NEG_INFINITY => Err(CellFault::NegativeInfinity),
            _ if self.missing || self.has_word(b"nan") => Ok(Cell::Blocked),
            _ => Err(CellFault::Missing),
        }
    }
}
