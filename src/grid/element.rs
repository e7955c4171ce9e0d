//! The types that a caller's cells may have, and how they become the engines' cells.

use fearless_simd::dispatch;

use super::{Cell, RowBuffer, not_a_cost};
use crate::error::{CellFault, Error, Result};
use crate::simd;

/// A type that a [`GridView`](crate::GridView) can borrow: `bool`, an integer of up to 64 bits,
/// `f32`, `f64`, or the `f16` of the `half` crate.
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
elements!(Bool: bool, U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32, U64: u64, I64: i64, F16: half::f16, F32: f32, F64: f64);
pub(super) use sealed::Elements;

/// Some cells of one row.
#[derive(Clone, Copy)]
pub(super) struct Span {
    /// The index of the first, and how far apart they lie.
    pub first: usize,
    pub stride: isize,
    pub length: usize,
    /// Where the first is in its grid.
    pub row: usize,
    pub col: usize,
}

impl Elements<'_> {
    /// Appends the cells to the current row.
    pub(super) fn stage(
        self,
        span: Span,
        blocks_negative_infinity: bool,
        staging: &mut RowBuffer,
    ) -> Result<()> {
        let Span { first, stride, length, row, col } = span;
        let float = |value: f64, row, col| match value {
            f64::NEG_INFINITY if blocks_negative_infinity => Ok(Cell::Decimal(f64::INFINITY)),
            // Infinity stays a decimal, which is how a row of decimals holds a wall.
            _ if value > f64::NEG_INFINITY => Ok(Cell::Decimal(value)),
            _ => Err(not_a_cost(value, row, col)),
        };
        macro_rules! stage {
            ($cells:expr, $extend:ident, $checked:ident) => {{
                let is_staged = stride == 1
                    && dispatch!(simd::level(), _ => staging.$extend($cells[first..][..length].iter().copied()));
                for index in if is_staged { 0..0 } else { 0..length } {
                    let value = $cells[first.wrapping_add_signed(index.cast_signed() * stride)];
                    staging.push($checked(value.into(), row, col + index)?);
                }
            }};
        }
        match self {
            Self::Bool(cells) => stage!(cells, extend_small_integers, integer),
            Self::U8(cells) => stage!(cells, extend_small_integers, integer),
            Self::I8(cells) => stage!(cells, extend_small_integers, integer),
            Self::U16(cells) => stage!(cells, extend_small_integers, integer),
            Self::I16(cells) => stage!(cells, extend_small_integers, integer),
            Self::U32(cells) => stage!(cells, extend_small_integers, integer),
            Self::I32(cells) => stage!(cells, extend_small_integers, integer),
            Self::U64(cells) => stage!(cells, extend_small_integers, integer),
            Self::I64(cells) => stage!(cells, extend_small_integers, integer),
            Self::F16(cells) => stage!(cells, extend_costs, float),
            Self::F32(cells) => stage!(cells, extend_costs, float),
            Self::F64(cells) => stage!(cells, extend_costs, float),
        }
        Ok(())
    }

    /// How a blocked cell is staged, so that it leaves the type of its row as it is.
    pub(super) fn wall(self) -> Cell {
        match self {
            Self::F16(_) | Self::F32(_) | Self::F64(_) => Cell::Decimal(f64::INFINITY),
            _ => Cell::Blocked,
        }
    }
}

#[inline]
fn integer(value: i128, row: usize, col: usize) -> Result<Cell> {
    let too_large =
        |_| Error::bad_cell(CellFault::IntegerTooLarge, value.to_string().as_bytes(), row, col);
    i64::try_from(value).map(Cell::Int).map_err(too_large)
}
