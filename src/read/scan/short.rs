//! Integers of one to four digits, converted in SIMD lanes.
//!
//! Every lane computes the number that would end at its byte, and the lanes where one does end are
//! packed together:
//!
//! ```text
//!  bytes      1   7   ,   2   0   4   ,   9   ,
//!  ends       .   x   .   .   .   x   .   x   .
//!  low        1  17   .   2  20  04   .   9   .     this digit and the one before
//!  high       0   0   .   0   0   2   .   0   .     the two before those
//!  packed    17 204   9                             low + 100 * high, at the ends
//! ```
//!
//! Windows overlap by four bytes, which is all that any rule looks back. So each stands alone, and
//! the CPU can work on several at once.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, SimdWiden, u8x64};

use super::{Scanner, Stop, WINDOW, Window, any_of, digits_of};

const OVERLAP: usize = 4;

/// Appends the short integers from `start` on.
#[inline(always)]
pub(super) fn scan<S: Simd>(
    simd: S,
    scanner: &Scanner<'_>,
    bytes: &[u8],
    start: usize,
    cells: &mut Vec<i32>,
) -> Stop {
    let (mut position, mut unseen, mut spare) = (start, u64::MAX, None);
    // Between spaces, a separator that follows no digit is just more space.
    let must_follow_digit = if scanner.separator == b' ' { 0 } else { u64::MAX };
    loop {
        let window = scanner.window(bytes, position, &mut spare);
        let vector = u8x64::from_slice(simd, &window[..WINDOW]);
        let (digits, separators) = (digits_of(vector), any_of!(vector, scanner.separator));
        let after_digit = digits << 1;
        let pairs = digits & after_digit;
        let fifth_digits = pairs & (pairs << 2) & (digits << 4);
        let allowed = digits & !fifth_digits
            | separators & (after_digit | !must_follow_digit)
            | any_of!(vector, b' ') & !after_digit;
        let (stops, cell_ends) = (!allowed & unseen, separators & after_digit & unseen);
        if stops == 0 {
            append(simd, window, digits, cell_ends >> 1, cells);
            (position, unseen) = (position + WINDOW - OVERLAP, u64::MAX << OVERLAP);
            continue;
        }
        let (stop, stop_bit) = (stops.trailing_zeros() as usize, stops & stops.wrapping_neg());
        let ends_row = scanner.ends_row(window[stop]) && after_digit & stop_bit != 0;
        let cell_ends = cell_ends & (stop_bit - 1) | if ends_row { stop_bit } else { 0 };
        append(simd, window, digits, cell_ends >> 1, cells);
        if ends_row {
            return Stop::RowEnd(position + stop);
        }
        let unfinished =
            window[..stop].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        return Stop::BeforeCell(position + stop - unfinished);
    }
}

/// Appends the numbers whose last digits are marked in `ends`.
#[inline(always)]
fn append<S: Simd>(simd: S, window: &Window, digits: u64, ends: u64, cells: &mut Vec<i32>) {
    let lanes = S::u8s::LEN;
    let zero = S::u8s::splat(simd, 0);
    let (mut last_ones, mut last_low) = (zero, zero);

    for first in (0..WINDOW).step_by(lanes) {
        macro_rules! mask {
            ($bits:expr) => {
                S::mask8s::from_bitmask(simd, $bits >> first)
            };
        }
        let bytes = S::u8s::from_slice(simd, &window[first..first + lanes]) - b'0';
        let ones = mask!(digits).select(bytes, zero);
        // Ten times a digit fits in its byte, so the cheaper 16-bit multiply serves.
        let tens = S::u16s::from_bytes(slid_by_one::<S>(last_ones, ones)) * 10;
        let low = ones + tens.to_bytes();
        let high = mask!(digits << 1 & digits << 2).select(slid_by_two::<S>(last_low, low), zero);
        (last_ones, last_low) = (ones, low);

        // At most every other byte ends a number, so the packed ones fit in the low half.
        let values =
            low.compress(mask!(ends)).widen().0 + high.compress(mask!(ends)).widen().0 * 100;
        let count = (ends >> first << (WINDOW - lanes)).count_ones() as usize;
        // Storing every lane and then truncating is quicker than storing just enough.
        let (length, halves) = (cells.len() + count, values.widen());
        let mut packed = [0; WINDOW / 2];
        halves.0.store_slice(&mut packed[..lanes / 4]);
        halves.1.store_slice(&mut packed[lanes / 4..lanes / 2]);
        cells.extend_from_slice(bytemuck::cast_slice::<u32, i32>(&packed[..lanes / 2]));
        cells.truncate(length);
    }
}

macro_rules! slid_by {
    ($($name:ident: $count:literal),*) => {$(
        /// `current` moved to later lanes, with the end of `previous` moving in.
        #[inline(always)]
        fn $name<S: Simd>(previous: S::u8s, current: S::u8s) -> S::u8s {
            match S::u8s::LEN {
                16 => previous.slide::<{ 16 - $count }>(current),
                32 => previous.slide::<{ 32 - $count }>(current),
                _ => previous.slide::<{ 64 - $count }>(current),
            }
        }
    )*};
}
slid_by!(slid_by_one: 1, slid_by_two: 2);
