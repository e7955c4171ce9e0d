//! The types that cells are stored in, and the range of a run of them.

use fearless_simd::{Select, Simd, SimdBase, dispatch, f64x8};

use super::Cell;
use crate::simd;

/// A stored cell. One value, `WALL`, stands for a blocked cell.
pub(crate) trait Value: Copy + PartialOrd + Default + Send + Sync + 'static {
    /// Above every cost the type may hold, and low enough that two walls and a sum can be added
    /// without overflow. That lets a solver treat walls as ordinary, very dear cells.
    const WALL: Self;

    fn is_wall(self) -> bool;
    fn to_i128(self) -> i128;
    fn to_f64(self) -> f64;

    /// The value as `as` would convert it.
    fn from_i128(value: i128) -> Self;

    #[inline(always)]
    fn cell(self) -> Cell {
        if self.is_wall() { Cell::Blocked } else { Cell::Int(self.to_i128() as i64) }
    }

    /// The same cell in a type that is wide enough for it.
    #[inline(always)]
    fn widened<Wide: Value>(self) -> Wide {
        if self.is_wall() { Wide::WALL } else { Wide::from_value(self) }
    }

    #[inline(always)]
    fn from_value<Other: Value>(value: Other) -> Self {
        Self::from_i128(value.to_i128())
    }
}

macro_rules! integer_value {
    ($($integer:ty: $wall:expr, $has_walls:literal;)*) => {$(
        impl Value for $integer {
            const WALL: Self = $wall;

            #[inline(always)]
            fn is_wall(self) -> bool {
                $has_walls && self == Self::WALL
            }

            #[inline(always)]
            fn to_i128(self) -> i128 {
                self.into()
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_i128(value: i128) -> Self {
                value as Self
            }
        }
    )*};
}
integer_value! {
    u8: u8::MAX, false;
    i32: i32::MAX / 8 * 3, true;
    i64: i64::MAX / 8 * 3, true;
    i128: i128::MAX / 8 * 3, true;
}

impl Value for f64 {
    const WALL: Self = f64::INFINITY;

    #[inline(always)]
    fn is_wall(self) -> bool {
        self == Self::WALL
    }

    #[inline(always)]
    fn to_i128(self) -> i128 {
        self as i128
    }

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self
    }

    #[inline(always)]
    fn from_i128(value: i128) -> Self {
        value as f64
    }

    #[inline(always)]
    fn cell(self) -> Cell {
        if self.is_wall() { Cell::Blocked } else { Cell::Decimal(self) }
    }

    #[inline(always)]
    fn from_value<Other: Value>(value: Other) -> Self {
        value.to_f64()
    }
}

/// Cells of one type, borrowed.
#[derive(Clone, Copy)]
pub(crate) enum CellSlice<'a> {
    U8(&'a [u8]),
    I32(&'a [i32]),
    I64(&'a [i64]),
    I128(&'a [i128]),
    F64(&'a [f64]),
}

/// Evaluates the body with the slice inside a [`CellSlice`], whatever its type.
macro_rules! with_cells {
    ($cells:expr, $slice:ident => $body:expr) => {
        match $cells {
            $crate::grid::CellSlice::U8($slice) => $body,
            $crate::grid::CellSlice::I32($slice) => $body,
            $crate::grid::CellSlice::I64($slice) => $body,
            $crate::grid::CellSlice::I128($slice) => $body,
            $crate::grid::CellSlice::F64($slice) => $body,
        }
    };
}
pub(crate) use with_cells;

macro_rules! cells_from {
    ($($variant:ident: $value:ty),*) => {$(
        impl<'a> From<&'a [$value]> for CellSlice<'a> {
            fn from(cells: &'a [$value]) -> Self {
                Self::$variant(cells)
            }
        }
    )*};
}
cells_from!(U8: u8, I32: i32, I64: i64, I128: i128, F64: f64);

impl CellSlice<'_> {
    pub fn len(self) -> usize {
        with_cells!(self, cells => cells.len())
    }

    pub fn split_at(self, index: usize) -> (Self, Self) {
        with_cells!(self, cells => (cells[..index].into(), cells[index..].into()))
    }
}

/// What a solver must know of some cells before it picks a type for their sums.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Extent {
    /// The least cell, or zero if that is less.
    pub low: f64,
    /// The greatest open cell, or zero if that is greater.
    pub high: f64,
    pub has_walls: bool,
}

impl Extent {
    pub fn of(cells: CellSlice<'_>) -> Self {
        if cells.len() == 0 {
            return Self::default();
        }
        dispatch!(simd::level(), simd => match cells {
            CellSlice::F64(cells) => Self::of_decimals(simd, cells),
            CellSlice::U8(cells) => Self::of_integers(cells),
            CellSlice::I32(cells) => Self::of_integers(cells),
            CellSlice::I64(cells) => Self::of_integers(cells),
            CellSlice::I128(cells) => Self::of_integers(cells),
        })
    }

    #[inline(always)]
    fn of_integers<V: Value + Ord>(cells: &[V]) -> Self {
        let zero = V::default();
        let (mut low, mut high) = (zero, zero);
        for &cell in cells {
            low = low.min(cell);
            high = high.max(cell);
        }
        let has_walls = high.is_wall();
        if has_walls {
            high = zero;
            for &cell in cells {
                high = high.max(if cell.is_wall() { zero } else { cell });
            }
        }
        Self { low: low.to_f64(), high: high.to_f64(), has_walls }
    }

    /// The compiler does not vectorise a float `min` by itself.
    #[inline(always)]
    fn of_decimals<S: Simd>(simd: S, cells: &[f64]) -> Self {
        let (blocks, rest) = cells.as_chunks();
        let zeros = f64x8::splat(simd, 0.0);
        let (mut lows, mut highs) = (zeros, zeros);
        for block in blocks {
            let block = f64x8::load_array_ref(simd, block);
            lows = lows.min(block);
            highs = highs.max(block);
        }
        let low = lows.to_array().iter().chain(rest).fold(0.0, |low, &cell| cell.min(low));
        let mut high = highs.to_array().iter().chain(rest).fold(0.0, |high, &cell| cell.max(high));
        let has_walls = high.is_wall();
        if has_walls {
            highs = zeros;
            for block in blocks {
                let block = f64x8::load_array_ref(simd, block);
                highs = highs.max(block.simd_eq(f64::WALL).select(zeros, block));
            }
            let open = highs.to_array().into_iter().chain(rest.iter().copied());
            high = open.filter(|cell| !cell.is_wall()).fold(0.0, f64::max);
        }
        Self { low, high, has_walls }
    }

    pub fn union(self, other: Self) -> Self {
        Self {
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            has_walls: self.has_walls || other.has_walls,
        }
    }

    pub fn fits_bytes(self) -> bool {
        self.low >= 0.0 && self.high <= u8::MAX.into() && !self.has_walls
    }

    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }
}
