//! Cells of up to fifteen bytes.
//!
//! A cell is loaded twice, one byte apart. The lanes before the point come from the first load, and
//! the rest from the second.

use fearless_simd::{Bytes, Simd, SimdBase, SimdMask, f64x4, u8x16, u8x64, u64x4};

use super::{BATCH, Span, fold, to_floats};

/// Padded to sixteen, this many digits are even and below 2^54, so an `f64` holds them exactly.
pub(super) const MAX_BYTES: usize = 15;

/// Returns whether any cell has a point, unless some were declined.
#[inline(always)]
pub(super) fn convert<S: Simd>(
    simd: S,
    bytes: &[u8],
    spans: &[Span],
    point: u8,
    values: &mut [f64; BATCH],
) -> Option<bool> {
    let (mut digits, mut points, mut are_all_good) = ([[0; 16]; BATCH], 0, true);
    values.fill(1.0);
    for ((&[start, end], digits), divisor) in spans.iter().zip(&mut digits).zip(&mut *values) {
        let length = usize::from(end - start);
        let (Some(text), 1..=MAX_BYTES) =
            (bytes.get(start.into()..usize::from(start) + 17), length)
        else {
            *divisor = f64::NAN;
            are_all_good = false;
            continue;
        };
        let (first, second) =
            (u8x16::from_slice(simd, &text[..16]), u8x16::from_slice(simd, &text[1..]));
        let whole = (first.simd_eq(point).to_bitmask() | 1 << length).trailing_zeros() as usize;
        let shape = &SHAPES[usize::from(text[0] == b'-')][whole % 16];
        if length < shape.least_length {
            *divisor = f64::NAN;
            are_all_good = false;
            continue;
        }
        let before_end = u8x16::load_array_ref(simd, &SHAPES[0][length - 1].before_point);
        let before = (first - b'0') & u8x16::load_array_ref(simd, &shape.before_point);
        let after = (second - b'0') & u8x16::load_array_ref(simd, &shape.after_point) & before_end;
        (before | after).store_slice(digits);
        *divisor = shape.divisor;
        points |= length - whole;
    }

    let fours = digits.as_flattened().as_chunks().0.iter().zip(values.as_chunks_mut().0);
    for (digits, values) in fours.take(spans.len().div_ceil(4)) {
        let digits = u8x64::load_array_ref(simd, digits);
        let halves = u64x4::from_bytes(fold(digits).to_bytes());
        let numbers = to_floats(halves & 0xffff_ffff) * 1e8 + to_floats(halves >> 32);
        let quotients = numbers / f64x4::load_array_ref(simd, values);
        quotients.store_slice(values);
        let strays = digits.simd_gt(9).to_bitmask();
        // As an integer, `-0` has no sign.
        let minus_zeros = u64x4::from_bytes(quotients.to_bytes()).simd_eq(1 << 63).to_bitmask();
        if strays | minus_zeros != 0 {
            are_all_good = false;
            for (cell, value) in values.iter_mut().enumerate() {
                if (strays >> (16 * cell)) as u16 != 0 || minus_zeros >> cell & 1 != 0 {
                    *value = f64::NAN;
                }
            }
        }
    }
    are_all_good.then_some(points != 0)
}

/// How to take a cell apart. Its sign counts as a leading zero.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Shape {
    before_point: [u8; 16],
    after_point: [u8; 16],
    /// It is exact, as the digits are, so the one rounding of the division gives the nearest `f64`.
    divisor: f64,
    /// A shorter cell has no digit.
    least_length: usize,
}

/// By whether a cell is negative, and then by the number of bytes before its point.
static SHAPES: [[Shape; 16]; 2] = {
    let mut shape =
        Shape { before_point: [0; _], after_point: [u8::MAX; _], divisor: 1e16, least_length: 0 };
    let (mut table, mut whole) = ([[shape; _]; _], 0);
    while whole < 16 {
        table[0][whole] = shape;
        table[1][whole] = Shape { divisor: -shape.divisor, ..shape };
        table[1][whole].before_point[0] = 0;
        shape.before_point[whole] = u8::MAX;
        shape.after_point[whole] = 0;
        shape.divisor /= 10.0;
        whole += 1;
    }
    table[0][0].least_length = ".5".len();
    table[1][1].least_length = "-.5".len();
    table
};
