//! The types that running sums are kept in.
//!
//! An unreachable cell holds a sum near `WALL`. The sweep picks a type in which no path can cost
//! half of that, so the two never meet, and kernels need no branch for blocked cells.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, SimdBase, SimdElement, f64x4, f64x8, i32x4, i32x16, i64x4, i64x8};

use crate::cost::Cost;
use crate::grid::{Cell, Value};

pub(in crate::solve) trait Lane: Value {
    /// The dearest path, by magnitude, that the type may be used for.
    const LIMIT: f64;

    fn plus(self, other: Self) -> Self;
    fn negated(self) -> Self;

    /// `None` when unreachable.
    fn cost(self) -> Option<Cost>;
    fn from_cost(cost: Cost) -> Self;

    #[inline(always)]
    fn at_most(self, other: Self) -> bool {
        self <= other
    }

    #[inline(always)]
    fn least(self, other: Self) -> Self {
        if other < self { other } else { self }
    }

    /// The same, for scalar loops, where a branch would be mispredicted half the time.
    #[inline(always)]
    fn lesser(self, other: Self) -> Self {
        self.least(other)
    }

    /// Keeps walls from adding up to an overflow.
    #[inline(always)]
    fn capped(self) -> Self {
        self.least(Self::WALL)
    }
}

macro_rules! integer_lane {
    ($($integer:ty),*) => {$(
        impl Lane for $integer {
            const LIMIT: f64 = Self::WALL as f64 * 0.49;

            #[inline(always)]
            fn lesser(self, other: Self) -> Self {
                // Written as `min`, this loses the hint and the compiler makes a branch of it.
                select_unpredictable(other.wrapping_sub(self) < 0, other, self)
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self + other
            }

            #[inline(always)]
            fn negated(self) -> Self {
                -self
            }

            #[inline(always)]
            fn cost(self) -> Option<Cost> {
                (self < Self::WALL / 2).then_some(Cost::Int(self.into()))
            }

            fn from_cost(cost: Cost) -> Self {
                match cost {
                    Cost::Int(cost) => cost as Self,
                    Cost::Decimal(_) => unreachable!("decimal sums never turn back into integers"),
                }
            }
        }
    )*};
}
integer_lane!(i32, i64, i128);

impl Lane for f64 {
    const LIMIT: f64 = f64::MAX / 2.0;

    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        self + other
    }

    #[inline(always)]
    fn negated(self) -> Self {
        -self
    }

    #[inline(always)]
    fn cost(self) -> Option<Cost> {
        (!self.is_wall()).then_some(Cost::Decimal(self))
    }

    fn from_cost(cost: Cost) -> Self {
        cost.to_f64()
    }

    #[inline(always)]
    fn capped(self) -> Self {
        self
    }
}

/// A decimal sum that may overflow. Infinity then means "too large", and NaN "unreachable".
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct Extreme(f64);

impl Value for Extreme {
    const WALL: Self = Self(f64::NAN);

    fn is_wall(self) -> bool {
        self.0.is_nan()
    }

    fn to_i128(self) -> i128 {
        self.0 as i128
    }

    fn to_f64(self) -> f64 {
        self.0
    }

    fn from_i128(value: i128) -> Self {
        Self(value as f64)
    }

    fn cell(self) -> Cell {
        if self.is_wall() { Cell::Blocked } else { Cell::Decimal(self.0) }
    }

    fn from_value<Other: Value>(value: Other) -> Self {
        Self(value.to_f64())
    }
}

impl Lane for Extreme {
    const LIMIT: f64 = f64::INFINITY;

    fn plus(self, other: Self) -> Self {
        // Opposite overflows must not cancel into a wall.
        if self.0.is_infinite() && !other.is_wall() { self } else { Self(self.0 + other.0) }
    }

    fn negated(self) -> Self {
        Self(-self.0)
    }

    fn cost(self) -> Option<Cost> {
        (!self.is_wall()).then_some(Cost::Decimal(self.0))
    }

    fn from_cost(cost: Cost) -> Self {
        Self(cost.to_f64())
    }

    fn at_most(self, other: Self) -> bool {
        self <= other || other.is_wall()
    }

    fn least(self, other: Self) -> Self {
        if self.at_most(other) { self } else { other }
    }
}

/// A lane type that SIMD registers hold.
pub(in crate::solve) trait VectorLane: Lane + SimdElement {
    type Four<S: Simd>: SimdBase<S, Element = Self, Array = [Self; 4]>;
    /// A cache line of sums.
    type Block<S: Simd>: SimdBase<S, Element = Self>;
    /// Whether sums through walls can overflow.
    const NEEDS_CAP: bool;

    /// For a sum that is known to be reachable.
    fn to_cost(self) -> Cost;

    /// The last sum of `before`, then all but the last of `block`.
    fn slid<S: Simd>(before: Self::Block<S>, block: Self::Block<S>) -> Self::Block<S>;
}

macro_rules! vector_lane {
    ($($lane:ty: $four:ident, $block:ident, $needs_cap:literal, $cost:ident;)*) => {$(
        impl VectorLane for $lane {
            type Four<S: Simd> = $four<S>;
            type Block<S: Simd> = $block<S>;
            const NEEDS_CAP: bool = $needs_cap;

            #[inline(always)]
            fn to_cost(self) -> Cost {
                Cost::$cost(self.into())
            }

            #[inline(always)]
            fn slid<S: Simd>(before: $block<S>, block: $block<S>) -> $block<S> {
                before.slide::<{ 64 / size_of::<$lane>() - 1 }>(block)
            }
        }
    )*};
}
vector_lane! {
    i32: i32x4, i32x16, true, Int;
    i64: i64x4, i64x8, true, Int;
    f64: f64x4, f64x8, false, Decimal;
}
