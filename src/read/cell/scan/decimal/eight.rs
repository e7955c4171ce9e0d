//! Cells of up to eight bytes. Each is one 64-bit lane, so even its point is found in SIMD.

use fearless_simd::{
    Bytes, Select, Simd, SimdBase, SimdCombine, SimdMask, SimdWiden, f64x8, u8x64, u32x8, u64x8,
};

use super::{BATCH, Span, fold, to_floats};

pub(super) const MAX_BYTES: usize = 8;
const EACH_BYTE: u64 = u64::MAX / 0xff;

/// Returns whether any cell has a point, unless some were declined. `values` are then void.
#[inline(always)]
pub(super) fn convert<S: Simd>(
    simd: S,
    bytes: &[u8],
    spans: &[Span],
    point: u8,
    values: &mut [f64; BATCH],
) -> Option<bool> {
    // The lanes beyond the last cell say `1`.
    let (mut words, mut lengths) = ([b'1'.into(); BATCH], [1; BATCH]);
    for (word, &[start, _]) in words.iter_mut().zip(spans) {
        *word =
            u64::from_le_bytes(bytes.get(start.into()..usize::from(start) + 8)?.try_into().ok()?);
    }
    for (length, &[start, end]) in lengths.iter_mut().zip(spans) {
        *length = u32::from(end - start);
    }
    let text: &[u8] = bytemuck::cast_slice(&words);
    if text.iter().fold(false, |found, &byte| found | (byte == point)) {
        convert_words::<S, true>(simd, (&words, &lengths, spans.len()), point, values)
    } else {
        convert_words::<S, false>(simd, (&words, &lengths, spans.len()), point, values)
    }
}

/// Each word starts with a cell of the matching length, and `count` of them matter.
#[inline(always)]
fn convert_words<S: Simd, const MAY_HAVE_POINTS: bool>(
    simd: S,
    (words, lengths, count): (&[u64; BATCH], &[u32; BATCH], usize),
    point: u8,
    values: &mut [f64; BATCH],
) -> Option<bool> {
    let (zeros, ones) = (u64x8::splat(simd, 0), u64x8::splat(simd, u64::MAX));
    let (mut all_digits, mut all_points, mut faults) = (zeros.to_bytes(), zeros, zeros);
    let eights =
        words.as_chunks().0.iter().zip(lengths.as_chunks().0).zip(values.as_chunks_mut::<8>().0);
    for ((words, lengths), values) in eights.take(count.div_ceil(8)) {
        let (low, high) = u32x8::load_array_ref(simd, lengths).widen();
        let lengths = low.combine(high);
        let words = u64x8::load_array_ref(simd, words) ^ (u64::from(b'0') * EACH_BYTE);
        let minus = u64::from(b'-' ^ b'0');
        let signs = (words & 0xff).simd_eq(minus).select(ones, zeros);
        // The sign becomes a leading zero, and so do the bytes that are shifted in.
        let words = (words ^ (signs & minus)) << (u64x8::splat(simd, 64) - (lengths << 3));

        let is_point = words.to_bytes().simd_eq(point ^ b'0');
        let points = is_point.select(u8x64::splat(simd, MAY_HAVE_POINTS.into()), zeros.to_bytes());
        let points = u64x8::from_bytes(points);
        let has_point = points.simd_eq(0).select(zeros, ones);
        let through_point = (((points - 1) & !points) << 8 | 0xff) & has_point;
        let digits = words ^ ((words ^ words << 8) & through_point);
        // Read as digits, a 1 in the place of the point is the divisor.
        let divisors = points | (!has_point & 1 << 56);
        let mut magnitudes = value_of(digits);
        if MAY_HAVE_POINTS {
            // Both are exact, so the one rounding of the division gives the nearest `f64`.
            magnitudes /= value_of(divisors);
        }
        let magnitudes = u64x8::from_bytes(magnitudes.to_bytes());
        f64x8::from_bytes((magnitudes | signs << 63).to_bytes()).store_slice(values);

        // A sign or a point may stand alone, and as an integer `-0` has no sign.
        let has_no_digit = (lengths + signs + has_point).simd_eq(0).select(ones, zeros);
        faults |= has_no_digit | digits.simd_eq(0).select(signs & !has_point, zeros);
        all_digits = all_digits.max(digits.to_bytes());
        all_points |= points;
    }
    let is_good = all_digits.simd_le(9).all_true() && faults.simd_eq(0).all_true();
    is_good.then(|| !all_points.simd_eq(0).all_true())
}

#[inline(always)]
fn value_of<S: Simd>(digits: u64x8<S>) -> f64x8<S> {
    let (low, high) = fold(digits.to_bytes()).widen();
    to_floats(low).combine(to_floats(high))
}
