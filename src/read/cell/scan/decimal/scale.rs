//! Up to nineteen digits and a power of ten, to the nearest `f64`.

/// `digits` times ten to the `exponent`, by the first step of Eisel and Lemire's method: one product
/// brackets the true value, and nearly always both ends round to the same `f64`.
#[inline(always)]
pub(super) fn scaled(digits: u64, exponent: i32) -> Option<f64> {
    let (power, twos) = *POWERS.get(usize::try_from(exponent + MAX_EXPONENT).ok()?)?;
    if digits == 0 {
        return Some(0.0);
    }
    let shift = digits.leading_zeros();
    // The power is less than 2 short, and the product is cut to 62 bits, so this is less than 2 short.
    let least = ((u128::from(digits << shift) * u128::from(power)) >> 66) as i64;
    let scale = f64::from_bits(((1023 + 66 + twos - shift as i32) as u64) << 52);
    (least as f64 == (least + 2) as f64).then_some(least as f64 * scale)
}

/// Enough for any exponent of two digits, and far from where an `f64` overflows or loses bits.
const MAX_EXPONENT: i32 = 130;

/// Each power of ten as its first 64 bits, rounded down, and the power of two that they stand for.
static POWERS: [(u64, i32); 2 * MAX_EXPONENT as usize + 1] = {
    const SPARE_BITS: u32 = 4;
    const fn normal(bits: u128, twos: i32) -> (u128, i32) {
        let shift = bits.leading_zeros();
        (bits << shift >> SPARE_BITS, twos - shift as i32 + SPARE_BITS as i32)
    }
    const fn first_bits((bits, twos): (u128, i32)) -> (u64, i32) {
        ((bits >> (64 - SPARE_BITS)) as u64, twos + (64 - SPARE_BITS) as i32)
    }
    let (mut table, middle) = ([(0, 0); _], MAX_EXPONENT as usize);
    let (mut large, mut small, mut exponent) = (normal(1, 0), normal(1, 0), 0);
    while exponent <= middle {
        table[middle + exponent] = first_bits(large);
        table[middle - exponent] = first_bits(small);
        large = normal(large.0 * 10, large.1);
        small = normal(small.0 / 10, small.1);
        exponent += 1;
    }
    table
};
