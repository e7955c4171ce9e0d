//! Decimals of up to nineteen digits after their leading zeros, with or without an exponent.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x32, u8x64};

use super::scale::scaled;
use super::{BATCH, Span, fold};

const LANES: usize = 32;
/// As many as always fit in a `u64`.
const MAX_DIGITS: usize = 19;
/// An exponent that nothing is scaled by.
const DECLINED: i32 = i32::MIN;

/// Sets the values that it can, and leaves the others as they are.
#[inline(always)]
pub(super) fn convert<S: Simd>(
    simd: S,
    bytes: &[u8],
    spans: &[Span],
    point: u8,
    values: &mut [f64; BATCH],
) {
    let (mut digits, mut exponents) = ([[0; LANES]; BATCH], [DECLINED; BATCH]);
    for ((&[start, end], digits), exponent) in spans.iter().zip(&mut digits).zip(&mut exponents) {
        let Some(text) = bytes.get(start.into()..usize::from(start) + 2 * LANES) else { break };
        let sign = usize::from(text[0] == b'-');
        let length = usize::from(end - start) - sign;
        *exponent = squeeze(simd, &text[sign..], length, point, digits).unwrap_or(DECLINED);
    }

    let mut groups = [[0; 4]; BATCH];
    let twos = digits.as_flattened().as_chunks().0.iter().zip(groups.as_chunks_mut::<2>().0);
    for (pair, (digits, groups)) in twos.take(spans.len().div_ceil(2)).enumerate() {
        let digits = u8x64::load_array_ref(simd, digits);
        fold(digits).store_slice(groups.as_flattened_mut());
        let mut strays = digits.simd_gt(9).to_bitmask();
        while strays != 0 {
            exponents[2 * pair + strays.trailing_zeros() as usize / LANES] = DECLINED;
            strays &= strays - 1;
        }
    }

    for (((&[start, _], groups), &exponent), value) in
        spans.iter().zip(&groups).zip(&exponents).zip(values)
    {
        let [high, middle, low, _] = groups.map(u64::from);
        let number = (high * 100_000_000 + middle)
            .wrapping_mul(1000)
            .wrapping_add(u64::from(low as u32 / 100_000));
        if let Some(magnitude) = scaled(number, exponent) {
            let sign = u64::from(bytes[usize::from(start)] == b'-') << 63;
            *value = f64::from_bits(magnitude.to_bits() | sign);
        }
    }
}

/// Stores the digits of the first `length` bytes, and returns the power of ten that the nineteenth
/// stands for.
#[inline(always)]
fn squeeze<S: Simd>(
    simd: S,
    text: &[u8],
    length: usize,
    point: u8,
    digits: &mut [u8; LANES],
) -> Option<i32> {
    static MASKS: [[u8; LANES]; 2] = [[u8::MAX; _], [0; _]];
    let points = u8x32::from_slice(simd, &text[..LANES]).simd_eq(point).to_bitmask();
    let mut whole = points.trailing_zeros() as usize;
    if !(5..LANES).contains(&length) || whole >= length {
        return None;
    }
    let (mut exponent, mut count, mut zeros) = (whole as i32 - MAX_DIGITS as i32, length - 1, 0);
    if text[length - 4] | 0x20 == b'e' {
        let [_, sign @ (b'+' | b'-'), tens @ b'0'..=b'9', ones @ b'0'..=b'9'] =
            text[length - 4..length]
        else {
            return None;
        };
        let direction = i32::from(b',') - i32::from(sign);
        exponent += direction * i32::from(10 * (tens - b'0') + (ones - b'0'));
        count -= "e+00".len();
    }
    if !(1..=MAX_DIGITS).contains(&count) {
        // The zeros that start `0.00123` are passed, and the last byte passed stands in for the point.
        zeros = count.checked_sub(MAX_DIGITS)? % 16;
        if whole != 1 || text[0] != b'0' || text[2..=zeros].iter().any(|&byte| byte != b'0') {
            return None;
        }
        exponent -= zeros as i32;
        whole = 0;
        count = MAX_DIGITS;
    }
    let mask = |lanes: usize| &MASKS.as_flattened()[LANES - lanes % LANES..][..LANES];
    let (before_point, before_end) =
        (u8x32::from_slice(simd, mask(whole)), u8x32::from_slice(simd, mask(count)));
    let first = u8x32::from_slice(simd, &text[zeros..][..LANES]);
    let second = u8x32::from_slice(simd, &text[zeros + 1..][..LANES]);
    (((second ^ ((first ^ second) & before_point)) - b'0') & before_end).store_slice(digits);
    Some(exponent)
}
