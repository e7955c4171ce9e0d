//! The vector scan: plain cells to numbers, 64 bytes at a time, for CSV and JSON alike.
//!
//! A window starts at a cell. Comparisons turn it into bit masks, and mask arithmetic checks that
//! cells and separators alternate. For short integers, every lane then computes the number that
//! would end at its byte, and the lanes where one does end are packed together:
//!
//! ```text
//!  bytes      1   7   ,   2   0   4   ,   9   ,
//!  ends       .   x   .   .   .   x   .   x   .
//!  low        1  17   .   2  20  04   .   9   .     this digit and the one before
//!  high       0   0   .   0   0   2   .   0   .     the two before those
//!  packed    17 204   9                             low + 100 * high, at the ends
//! ```
//!
//! Other cells are cut out by the same masks and converted one by one: eight digits at a time in
//! a `u64` where they are plain, and by the [`Grammar`] otherwise. The scan never reports an error.
//! It stops before what it cannot read, and the format's general parser takes over.

use fearless_simd::{Bytes, Select, Simd, SimdBase, SimdMask, SimdWiden, dispatch, u8x64};

use super::number::Grammar;
use super::options::DecimalMark;
use crate::grid::{Cell, RowBuffer, Value};
use crate::simd;

const WINDOW: usize = 64;
/// A window, and room to load a word at its last byte.
const PADDED: usize = WINDOW + 8;

#[derive(Clone, Copy)]
pub(crate) struct Scanner<'a> {
    /// A space stands for any run of blanks.
    pub separator: u8,
    /// Whether a row ends at `]`, as in JSON, or at the end of the line or the bytes.
    pub bracketed: bool,
    pub grammar: Grammar<'a>,
}

/// How far a scan got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// At the end of the row, after its last cell.
    RowEnd(usize),
    /// Where a cell should come next.
    BeforeCell(usize),
}

/// One bit for each byte of a window's whole cells.
struct Masks {
    digits: u64,
    text: u64,
    starts: u64,
    ends: u64,
}

impl Scanner<'_> {
    /// Appends to `row` the cells that `bytes` starts with.
    #[inline]
    pub fn scan(&self, bytes: &[u8], row: &mut RowBuffer) -> Stop {
        dispatch!(simd::level(), simd => self.scan_with(simd, bytes, row))
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, bytes: &[u8], row: &mut RowBuffer) -> Stop {
        let (mut position, mut tail);
        position = 0;
        loop {
            let window: &[u8; PADDED] = match bytes[position..].first_chunk() {
                Some(window) => window,
                None => {
                    // In JSON more may follow, so the last cell must not seem to end.
                    tail = [if self.bracketed { 0 } else { b'\n' }; PADDED];
                    tail[..bytes.len() - position].copy_from_slice(&bytes[position..]);
                    &tail
                }
            };
            let Some((masks, stop)) = self.classify(simd, window) else {
                return Stop::BeforeCell(position);
            };
            if let Err(offset) = self.convert(simd, window, &masks, row) {
                return Stop::BeforeCell(position + offset);
            }
            match stop {
                Stop::RowEnd(length) => return Stop::RowEnd(position + length),
                Stop::BeforeCell(length) => position += length,
            }
        }
    }

    /// Finds the whole cells in a window. `None` if there are none, or they are not well separated.
    #[inline(always)]
    fn classify<S: Simd>(&self, simd: S, window: &[u8; PADDED]) -> Option<(Masks, Stop)> {
        let bytes = u8x64::from_slice(simd, &window[..WINDOW]);
        macro_rules! any_of {
            ($first:expr $(, $byte:expr)*) => { (bytes.simd_eq($first) $(| bytes.simd_eq($byte))*).to_bitmask() };
        }
        let digits = (bytes - b'0').simd_le(9).to_bitmask();
        let separators = any_of!(self.separator);
        let blanks = any_of!(b' ', b'\t') & !separators;
        let row_ends = if self.bracketed { any_of!(b']') } else { any_of!(b'\n', b'\r') };

        let before_row_end = !row_ends & row_ends.wrapping_sub(1);
        let text = !(separators | blanks) & before_row_end;
        let spaced = self.separator == b' ';
        let separators = (if spaced { separators | blanks } else { separators }) & before_row_end;
        // The window is cut after its last separator, unless the row's last cell is in it too.
        let cut = WINDOW - separators.leading_zeros() as usize;
        let before_cut = u64::MAX.unbounded_shr(separators.leading_zeros());
        let (text, last, stop) = if row_ends != 0 && text & !before_cut != 0 {
            let length = row_ends.trailing_zeros() as usize;
            (text, 1 << length, Stop::RowEnd(length))
        } else if cut > 0 {
            (text & before_cut, 0, Stop::BeforeCell(cut))
        } else {
            return None;
        };
        let (starts, ends) = (text & !(text << 1), text & !(text >> 1));

        // If they alternate, the difference is a run of ones from each start to its separator.
        let separators = separators | last;
        let runs = separators.wrapping_sub(starts);
        let alternate =
            runs ^ (runs << 1) == starts | separators && runs & (separators | 1 << 63) == 0;
        (spaced || alternate).then_some((Masks { digits: digits & text, text, starts, ends }, stop))
    }

    /// Appends the window's cells, or those before the offset of one that is not a number.
    #[inline(always)]
    fn convert<S: Simd>(
        &self,
        simd: S,
        window: &[u8; PADDED],
        masks: &Masks,
        row: &mut RowBuffer,
    ) -> Result<(), usize> {
        let Masks { digits, text, mut starts, mut ends } = *masks;
        let blocked = self.grammar.blocked;
        let pairs = digits & (digits << 1);
        let five_in_a_row = pairs & (pairs << 2) & (digits << 4);
        if digits == text
            && five_in_a_row == 0
            && let Some(cells) = row.i32s_mut()
        {
            let first = cells.len();
            short_integers(simd, window, masks, cells);
            for &value in blocked.integers() {
                for cell in &mut cells[first..] {
                    *cell = if i64::from(*cell) == value { i32::WALL } else { *cell };
                }
            }
            return Ok(());
        }
        let mark = if self.grammar.mark == DecimalMark::Point { b'.' } else { b',' };
        while starts != 0 {
            let (start, end) =
                (starts.trailing_zeros() as usize, ends.trailing_zeros() as usize + 1);
            let others = (text & !digits) & (ends ^ (ends - 1)) & (starts | starts.wrapping_neg());
            match plain_cell(window, start, end, others, mark) {
                Some(cell) if blocked.has_numbers() => row.push(blocked.apply(cell)),
                Some(cell) => row.push(cell),
                None => row.push(self.any_cell(&window[start..end]).ok_or(start)?),
            }
            (starts, ends) = (starts & (starts - 1), ends & (ends - 1));
        }
        Ok(())
    }

    #[inline(never)]
    fn any_cell(&self, text: &[u8]) -> Option<Cell> {
        let inner = if let [b'"', inner @ .., b'"'] = text { inner } else { text };
        // These belong to the format's syntax, whatever `--blocked` names.
        let is_syntax = |byte: &u8| b"\"\\[{}\r\n".contains(byte);
        let cell = self.grammar.cell(inner).ok()?;
        (cell != Cell::Blocked || !inner.iter().any(is_syntax)).then_some(cell)
    }
}

/// Appends cells of one to four digits.
#[inline(always)]
fn short_integers<S: Simd>(simd: S, window: &[u8; PADDED], masks: &Masks, cells: &mut Vec<i32>) {
    let lanes = S::u8s::LEN;
    let zero = S::u8s::splat(simd, 0);
    let (mut last_digits, mut last_low) = (zero, zero);
    for first in (0..WINDOW).step_by(lanes) {
        macro_rules! mask {
            ($bits:expr) => {
                S::mask8s::from_bitmask(simd, $bits >> first)
            };
        }
        let bytes = S::u8s::from_slice(simd, &window[first..first + lanes]) - b'0';
        let digits = mask!(masks.digits).select(bytes, zero);
        // Ten times a digit fits in its byte, so the cheaper 16-bit multiply serves.
        let tens = S::u16s::from_bytes(slid_by_one::<S>(last_digits, digits)) * 10;
        let low = digits + tens.to_bytes();
        let high = mask!(masks.digits << 1 & masks.digits << 2)
            .select(slid_by_two::<S>(last_low, low), zero);
        (last_digits, last_low) = (digits, low);

        let ends = mask!(masks.ends);
        let values = low.compress(ends).widen().0 + high.compress(ends).widen().0 * 100;
        let count = (masks.ends >> first << (WINDOW - lanes)).count_ones() as usize;
        let (length, halves) = (cells.len(), values.widen());
        cells.reserve(lanes);
        cells.extend_from_slice(bytemuck::cast_slice(halves.0.as_slice()));
        cells.extend_from_slice(bytemuck::cast_slice(halves.1.as_slice()));
        cells.truncate(length + count);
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

/// Reads `-?digits` or `-?digits.digits` with up to eight digits in each run. `others` marks the
/// cell's bytes that are not digits.
#[inline(always)]
fn plain_cell(
    window: &[u8; PADDED],
    start: usize,
    end: usize,
    others: u64,
    mark: u8,
) -> Option<Cell> {
    const POWERS_OF_TEN: [u64; 9] =
        [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let negative = window[start] == b'-';
    let others = others & !(u64::from(negative) << start);
    let start = start + usize::from(negative);
    if others == 0 {
        let value = eight_digits(window, start, end)?.cast_signed();
        return Some(Cell::Int(if negative { -value } else { value }));
    }
    let point = others.trailing_zeros() as usize;
    if !others.is_power_of_two() || window[point] != mark {
        return None;
    }
    let (whole, fraction) =
        (eight_digits(window, start, point)?, eight_digits(window, point + 1, end)?);
    let scale = POWERS_OF_TEN[end - point - 1];
    let mantissa = whole * scale + fraction;
    // Both operands are exact, so the one rounding of the division gives the nearest f64.
    let value = mantissa.cast_signed() as f64 / scale.cast_signed() as f64;
    let signed = f64::from_bits(value.to_bits() | u64::from(negative) << 63);
    (mantissa <= 1 << f64::MANTISSA_DIGITS).then_some(Cell::Decimal(signed))
}

/// The value of one to eight digits, folded in pairs inside one word.
#[inline(always)]
fn eight_digits(window: &[u8; PADDED], start: usize, end: usize) -> Option<u64> {
    let length = end - start;
    if !(1..=8).contains(&length) {
        return None;
    }
    let word = u64::from_le_bytes(*window[start % WINDOW..].first_chunk()?) << (64 - 8 * length);
    let pairs = (word & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul(10 << 8 | 1) >> 8;
    let quads = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul(100 << 16 | 1) >> 16;
    Some((quads & 0x0000_ffff_0000_ffff).wrapping_mul(10_000 << 32 | 1) >> 32)
}
