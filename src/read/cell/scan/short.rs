//! Finds runs of integers of one to four digits, for [`pack`](super::pack) to convert.
//!
//! Windows overlap by four bytes, which is all that any rule looks back. So each stands alone, and
//! the CPU can work on several at once.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

use super::pack::append;
use super::{Scanner, Stop, WINDOW, any_of, digits_of};

pub(super) const OVERLAP: usize = 4;

/// One bit for each byte of a window.
pub(super) struct Masks {
    pub digits: u64,
    pub separators: u64,
    pub spaces: u64,
    /// The bytes that may stand where they do, in a run of short integers.
    pub allowed: u64,
}

#[inline(always)]
pub(super) fn classify<S: Simd>(bytes: u8x64<S>, separator: u8) -> Masks {
    let (digits, separators, spaces) =
        (digits_of(bytes), any_of!(bytes, separator), any_of!(bytes, b' '));
    let (after_digit, pairs) = (digits << 1, digits & digits << 1);
    let fifth_digits = pairs & (pairs << 2) & (digits << 4);
    let allowed = digits & !fifth_digits | separators & after_digit | spaces & !after_digit;
    Masks { digits, separators, spaces, allowed }
}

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
    let separator = scanner.separator;
    loop {
        let window = scanner.window(bytes, position, &mut spare);
        let vector = u8x64::from_slice(simd, window);
        let Masks { digits, separators, allowed, .. } = classify(vector, separator);
        let after_digit = digits << 1;
        let (stops, cell_ends) = (!allowed & unseen, separators & after_digit & unseen);
        if stops == 0 {
            append(vector, digits, cell_ends >> 1, cells);
            position += WINDOW - OVERLAP;
            unseen = u64::MAX << OVERLAP;
            continue;
        }
        let (stop, stop_bit) = (stops.trailing_zeros() as usize, stops & stops.wrapping_neg());
        let ends_row = scanner.ends_row(window[stop]) && after_digit & stop_bit != 0;
        let cell_ends = cell_ends & (stop_bit - 1) | if ends_row { stop_bit } else { 0 };
        append(vector, digits, cell_ends >> 1, cells);
        if ends_row {
            return Stop::RowEnd(position + stop);
        }
        let unfinished =
            window[..stop].iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        return Stop::BeforeCell(position + stop - unfinished);
    }
}
