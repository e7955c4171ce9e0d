//! Numbers to the nearest `f64`, with their digits in SIMD lanes.
//!
//! Each cell gets 8, 16 or 32 lanes, as the longest in its batch needs. The point is squeezed out,
//! zeros pad the digits to a fixed number, and pairs of lanes are folded into one:
//!
//! ```text
//!  text     2 0 4 . 7 5 , 9 ...
//!  digits   2 0 4 7 5 0 0 0 ...
//!  pairs     20  47  50  00 ...     2047500000000000 / 10^13
//! ```
//!
//! One cell's steps wait on each other for too long for the CPU to overlap it with the next. So each
//! step is a loop of its own over the batch. Whatever is rare or doubtful is declined.

mod eight;
mod scale;
mod sixteen;
mod thirty_two;

use fearless_simd::{
    Bytes, Simd, SimdBase, SimdIntWiden, SimdNarrow, SimdSplit, f64x4, i16x16, i16x32, u8x64,
    u16x32, u32x8, u64x4,
};

use super::cut::Span;

pub(super) const BATCH: usize = 32;

/// Sets a value for each span: an integer of up to fifteen digits, a decimal with a `point` and maybe
/// an exponent such as `e-05`, or else NaN. Returns whether any may have a point.
#[inline(always)]
pub(super) fn convert<S: Simd>(
    simd: S,
    bytes: &[u8],
    spans: &[Span],
    point: u8,
    values: &mut [f64; BATCH],
) -> bool {
    if cfg!(target_endian = "big") {
        values.fill(f64::NAN);
        return true;
    }
    let longest = spans.iter().fold(0, |longest, [start, end]| longest.max(end - start));
    if usize::from(longest) <= eight::MAX_BYTES
        && let Some(has_points) = eight::convert(simd, bytes, spans, point, values)
    {
        return has_points;
    }
    let length = spans.last().map_or(0, |last| last[1] - spans[0][0]);
    let are_mostly_long = usize::from(length) > (sixteen::MAX_BYTES + 2) * spans.len();
    if are_mostly_long {
        values.fill(f64::NAN);
    } else if let Some(has_points) = sixteen::convert(simd, bytes, spans, point, values) {
        return has_points;
    }
    thirty_two::convert(simd, bytes, spans, point, values);
    true
}

/// The value of each eight digits.
#[inline(always)]
fn fold<S: Simd>(digits: u8x64<S>) -> u32x8<S> {
    let simd = digits.simd;
    let pairs = (u16x32::from_bytes(digits) * (10 << 8 | 1)) >> 8;
    let hundreds = i16x32::from_fn(simd, |lane| [100, 1][lane % 2]);
    let (low, high) = i16x32::from_bytes(pairs.to_bytes()).pairwise_dot_product(hundreds).split();
    let myriads = i16x16::from_fn(simd, |lane| [10_000, 1][lane % 2]);
    u32x8::from_bytes(low.saturating_narrow(high).pairwise_dot_product(myriads).to_bytes())
}

/// For integers below 2^52. Set as its low bits, they are added to it.
#[inline(always)]
fn to_floats<S: Simd>(integers: u64x4<S>) -> f64x4<S> {
    const TWO_TO_52: f64 = (1u64 << 52) as f64;
    f64x4::from_bytes((integers | TWO_TO_52.to_bits()).to_bytes()) - TWO_TO_52
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use crate::simd::{self, tests::at_every_level};
    use crate::testing::seeded;

    /// Holds the result against the standard library, and returns whether there is one.
    fn is_converted(text: &str) -> bool {
        let (padded, mut results) = (format!("{text},{}", "1.2e+03,".repeat(9)), Vec::new());
        at_every_level(|_| {
            let (mut values, spans) = ([0.0; _], [[0, text.len() as u16]]);
            dispatch!(simd::level(), simd => super::convert(simd, padded.as_bytes(), &spans, b'.', &mut values));
            results.push((!values[0].is_nan()).then(|| values[0].to_bits()));
        });
        let wanted = results[0].map(|_| text.parse::<f64>().expect(text).to_bits());
        assert_eq!(results, vec![wanted; results.len()], "{text}");
        wanted.is_some()
    }

    /// As C's `%.18e` writes it.
    fn exponent_form(value: f64, places: usize) -> String {
        let text = format!("{value:.places$e}");
        let Some((digits, exponent)) = text.split_once('e') else { return text };
        format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap())
    }

    proptest! {
        #![proptest_config(seeded(20_000))]

        #[test]
        fn any_bits_read_back(bits: u64, places in 0..22usize, usual in -1e-2..1e4f64) {
            is_converted(&exponent_form(f64::from_bits(bits), places));
            is_converted(&exponent_form(f64::from_bits(bits >> 12), places));
            is_converted(&usual.to_string());
            is_converted(&format!("{:.*}", places + 4, usual / 1e6));
        }



        #[test]
        fn no_other_text_gives_a_wrong_number(text in "-?0{0,4}[0-9]{0,18}[.]?0{0,9}[0-9]{0,24}([eE][-+][0-9]{1,3})?|[-+.e0-9,/:]{1,9}") {
            prop_assume!(!text.is_empty());
            is_converted(&text);
        }
    }

    /// A value that is declined proves nothing, so most must be converted.
    #[test]
    fn values_near_halfway_round_as_they_should() {
        let mut converted = 0;
        for count in 0..10_000u64 {
            let (odd, shift, places) = (
                1 << 52 | count.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 12,
                count % 3,
                count / 3 % 2 + 1,
            );
            let halfway = ((2 * odd + 1) << shift) * 5u64.pow(places as u32);
            for near in [halfway - 1, halfway, halfway + 1] {
                let mut text = near.to_string();
                text.insert(text.len() - places as usize, '.');
                converted += u32::from(is_converted(&text));
            }
        }
        assert!(converted >= 15_000, "{converted} of 30,000");
    }

    #[test]
    fn nearly_all_that_tools_write_is_converted() {
        let values = (1..2000).map(|count| (f64::from(count).sin() * 3.0).powi(5));
        let spellings: [fn(f64) -> String; 3] =
            [|it| format!("{it:.6}"), |it| (it + 0.01).to_string(), |it| exponent_form(it, 18)];
        for spell in spellings {
            assert!(values.clone().filter(|&value| is_converted(&spell(value))).count() > 1950);
        }
        assert!(
            ["0", "12", "-0.0", "0.000000e+00", "0.00012345678901234567"].map(is_converted)
                == [true; 5]
        );
    }
}
