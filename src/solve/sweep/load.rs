//! Turns four cells from each of four rows into four vectors, one for each column.

use fearless_simd::{Select, Simd, SimdBase, SimdWiden, f32x4, f64x4, i32x4, i64x4};

use super::sum::VectorLane;
use crate::grid::Value;

/// A type of cell that the kernels can add to sums of type `L`.
pub(super) trait Feeds<L: VectorLane>: Copy + Default + 'static {
    /// `WALLS` says whether any cell may be one.
    fn transposed<S: Simd, const WALLS: bool>(simd: S, rows: [&[Self; 4]; 4]) -> [L::Four<S>; 4];
}

impl<L: VectorLane> Feeds<L> for L {
    #[inline(always)]
    fn transposed<S: Simd, const WALLS: bool>(simd: S, rows: [&[L; 4]; 4]) -> [L::Four<S>; 4] {
        transpose::<S, L::Four<S>>(simd, rows)
    }
}

#[inline(always)]
fn transpose<S: Simd, V: SimdBase<S>>(simd: S, [a, b, c, d]: [&V::Array; 4]) -> [V; 4] {
    let (ac_low, ac_high) = V::load_array_ref(simd, a).interleave(V::load_array_ref(simd, c));
    let (bd_low, bd_high) = V::load_array_ref(simd, b).interleave(V::load_array_ref(simd, d));
    let (low, high) = (ac_low.interleave(bd_low), ac_high.interleave(bd_high));
    [low.0, low.1, high.0, high.1]
}

impl Feeds<f64> for f32 {
    #[inline(always)]
    fn transposed<S: Simd, const WALLS: bool>(simd: S, rows: [&[f32; 4]; 4]) -> [f64x4<S>; 4] {
        let mut wide = [f64x4::splat(simd, 0.0); 4];
        for (wide, narrow) in wide.iter_mut().zip(transpose::<S, f32x4<S>>(simd, rows)) {
            let (low, high) = narrow.widen();
            *wide = simd.combine_f64x2(low, high);
        }
        wide
    }
}

/// A row's four bytes fit in its lane, so shifts do the transposing.
impl Feeds<i32> for u8 {
    #[inline(always)]
    fn transposed<S: Simd, const WALLS: bool>(
        simd: S,
        [a, b, c, d]: [&[u8; 4]; 4],
    ) -> [i32x4<S>; 4] {
        let word = i32::from_le_bytes;
        let words = i32x4::load_array(simd, [word(*a), word(*b), word(*c), word(*d)]);
        [words & 0xff, (words >> 8) & 0xff, (words >> 16) & 0xff, (words >> 24) & 0xff]
    }
}

impl Feeds<i64> for i32 {
    #[inline(always)]
    fn transposed<S: Simd, const WALLS: bool>(simd: S, rows: [&[i32; 4]; 4]) -> [i64x4<S>; 4] {
        let narrow = <i32 as Feeds<i32>>::transposed::<S, WALLS>(simd, rows);
        let mut wide = [i64x4::splat(simd, i64::WALL); 4];
        for (wide, narrow) in wide.iter_mut().zip(narrow) {
            let (low, high) = narrow.widen();
            let cells = simd.combine_i64x2(low, high);
            *wide = if WALLS {
                cells.simd_eq(i64::from(i32::WALL)).select(*wide, cells)
            } else {
                cells
            };
        }
        wide
    }
}
