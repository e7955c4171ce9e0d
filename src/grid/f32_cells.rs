//! Widens rows of `f32` to the `f64` that the engines read, and measures them in the same pass.

use fearless_simd::{Simd, SimdBase, SimdMask, SimdWiden, dispatch, f32x16};

use super::Extent;
use crate::simd;

/// `None` unless every cell is finite.
pub(super) fn widen<'a, 'b>(
    rows: impl Iterator<Item = (&'a mut [f64], &'b [f32])>,
) -> Option<Extent> {
    dispatch!(simd::level(), simd => widen_and_measure(simd, rows))
}

#[inline(always)]
fn widen_and_measure<'a, 'b, S: Simd>(
    simd: S,
    rows: impl Iterator<Item = (&'a mut [f64], &'b [f32])>,
) -> Option<Extent> {
    let zeros = f32x16::splat(simd, 0.0);
    let (mut lows, mut highs, mut are_numbers) = (zeros, zeros, zeros.simd_eq(zeros));
    for (wide, cells) in rows {
        let ((blocks, rest), (wide_blocks, wide_rest)) =
            (cells.as_chunks::<16>(), wide.as_chunks_mut::<16>());
        let (mut last, mut wide_last) = ([0.0; 16], [0.0; 16]);
        last[..rest.len()].copy_from_slice(rest);
        let mut convert = |block: &[f32; 16], wide: &mut [f64; 16]| {
            let block = f32x16::load_array_ref(simd, block);
            (lows, highs) = (lows.min(block), highs.max(block));
            are_numbers &= block.simd_eq(block);
            let (low, high) = block.widen();
            low.store_slice(&mut wide[..8]);
            high.store_slice(&mut wide[8..]);
        };
        for (block, wide) in blocks.iter().zip(wide_blocks) {
            convert(block, wide);
        }
        convert(&last, &mut wide_last);
        wide_rest.copy_from_slice(&wide_last[..rest.len()]);
    }
    let low = lows.to_array().into_iter().fold(0.0, f32::min);
    let high = highs.to_array().into_iter().fold(0.0, f32::max);
    let is_finite = are_numbers.all_true() && low.is_finite() && high.is_finite();
    is_finite.then_some(Extent { low: low.into(), high: high.into(), has_walls: false })
}
