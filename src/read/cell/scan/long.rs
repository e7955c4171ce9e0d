//! Cells of any length or spelling, cut out by masks and converted one by one.
//!
//! Signed integers and fixed-point decimals are converted eight digits at a time in a `u64`.
//! Longer decimals go to the float parser, and anything else to the
//! [`Grammar`](crate::read::cell::number::Grammar).

use std::hint::select_unpredictable;

use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

use super::{Scanner, Stop, WINDOW, Window, any_of, digits_of};
use crate::grid::{Cell, RowBuffer};
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::decimal;

/// One bit for each byte of a window's whole cells.
#[derive(Clone, Copy)]
struct Masks {
    text: u64,
    starts: u64,
    ends: u64,
    digits: u64,
    /// The minus signs that start a cell.
    signs: u64,
    /// The decimal marks.
    points: u64,
}

/// Appends the cells from `start` on. Returns where short integers seem to have come back, or else
/// where the scan ends.
#[inline(always)]
pub(super) fn scan<S: Simd>(
    simd: S,
    scanner: &Scanner<'_>,
    bytes: &[u8],
    start: usize,
    row: &mut RowBuffer,
) -> Result<usize, Stop> {
    let (mut position, mut spare) = (start, None);
    loop {
        let window = scanner.window(bytes, position, &mut spare);
        let (masks, stop) = classify(simd, scanner, window).ok_or(Stop::BeforeCell(position))?;
        convert(scanner, window, masks, row)
            .map_err(|offset| Stop::BeforeCell(position + offset))?;
        match stop {
            Stop::RowEnd(length) => return Err(Stop::RowEnd(position + length)),
            Stop::BeforeCell(length) => position += length,
        }
        if masks.text == masks.digits && run_ends(masks.digits, 5) == 0 && !row.has_decimals() {
            return Ok(position);
        }
    }
}

/// Finds the whole cells in a window that starts at one. `None` if there are none, or they are not
/// well separated.
#[inline(always)]
fn classify<S: Simd>(simd: S, scanner: &Scanner<'_>, window: &Window) -> Option<(Masks, Stop)> {
    let bytes = u8x64::from_slice(simd, &window[..WINDOW]);
    let (spaced, separators, blanks) =
        (scanner.separator == b' ', any_of!(bytes, scanner.separator), any_of!(bytes, b' ', b'\t'));
    let row_ends =
        if scanner.bracketed { any_of!(bytes, b']') } else { any_of!(bytes, b'\n', b'\r') };
    let (mut text, mut separators) =
        (!(separators | blanks), if spaced { blanks } else { separators });

    // The window is cut after its last separator, unless the row's last cell is in it too.
    let (mut stop, mut last) = (None, 0);
    if row_ends != 0 {
        let row_end = row_ends & row_ends.wrapping_neg();
        (text, separators) = (text & (row_end - 1), separators & (row_end - 1));
        // The greater mask is the one that reaches further.
        if text > separators {
            (stop, last) = (Some(Stop::RowEnd(row_ends.trailing_zeros() as usize)), row_end);
        }
    }
    let separators = separators | last;
    let cut = separators.checked_ilog2()?;
    let text = text & ((1 << cut) - 1);
    let (starts, ends) = (text & !(text << 1), text & !(text >> 1));

    // If they alternate, the difference is a run of ones from each start to its separator.
    let runs = separators.wrapping_sub(starts);
    let alternate = runs ^ (runs << 1) == starts | separators && runs & (separators | 1 << 63) == 0;
    let point = if scanner.grammar.mark == DecimalMark::Point { b'.' } else { b',' };
    let (digits, signs, points) =
        (digits_of(bytes) & text, any_of!(bytes, b'-') & starts, any_of!(bytes, point) & text);
    let masks = Masks { text, starts, ends, digits, signs, points };
    (spaced || alternate).then_some((masks, stop.unwrap_or(Stop::BeforeCell(cut as usize + 1))))
}

/// Appends the window's cells, or those before the offset of one that is not a number.
#[inline(always)]
fn convert(
    scanner: &Scanner<'_>,
    window: &Window,
    masks: Masks,
    row: &mut RowBuffer,
) -> Result<(), usize> {
    let Masks { text, mut starts, mut ends, digits, signs, mut points } = masks;
    let mut first_digits = starts & !signs | signs << 1;
    let is_plain = text == digits | signs | points
        && (first_digits | ends) & !digits == 0
        && run_ends(digits, 9) == 0;
    let negative = |first_digit: usize| (signs << 1 >> first_digit) & 1 != 0;

    if is_plain
        && points == 0
        && let Some(cells) = row.i32s_mut()
    {
        let first = cells.len();
        let (mut values, count) = ([0; WINDOW / 2], ends.count_ones() as usize);
        for slot in &mut values[..count] {
            let (start, end) = (take_lowest(&mut first_digits), take_lowest(&mut ends) + 1);
            let value = eight_digits(window, start, end) as i32;
            *slot = select_unpredictable(negative(start), -value, value);
        }
        cells.extend_from_slice(&values);
        cells.truncate(first + count);
        scanner.block_integers(&mut cells[first..]);
        return Ok(());
    }
    // Subtracting gives a run from each cell's start to its point, if each has just one.
    let one_point_each = points.count_ones() == ends.count_ones()
        && points.wrapping_sub(starts) & (!text | points) == 0;
    // With eight digits on both sides, the digits might not fit in an f64.
    let is_exact = run_ends(digits | points, 17) == 0;
    if is_plain
        && one_point_each
        && is_exact
        && ends != 0
        && (row.has_decimals() || !scanner.grammar.blocked.has_numbers())
    {
        let (blocked, cells) = (scanner.grammar.blocked, row.decimals_mut());
        let first = cells.len();
        while ends != 0 {
            let (start, point, end) = (
                take_lowest(&mut first_digits),
                take_lowest(&mut points),
                take_lowest(&mut ends) + 1,
            );
            let magnitude = fixed_point(window, start, point, end);
            cells.push(f64::from_bits(magnitude.to_bits() | u64::from(negative(start)) << 63));
        }
        if blocked.has_numbers() {
            let is_blocked =
                |cell: &&mut f64| blocked.apply(Cell::Decimal(**cell)) == Cell::Blocked;
            cells[first..].iter_mut().filter(is_blocked).for_each(|cell| *cell = f64::INFINITY);
        }
        return Ok(());
    }
    while starts != 0 {
        let (start, end) = (take_lowest(&mut starts), take_lowest(&mut ends) + 1);
        row.push(match plain_cell(window, &masks, start, end) {
            Some(cell) => scanner.grammar.blocked.apply(cell),
            None => any_cell(scanner, &window[start..end]).ok_or(start)?,
        });
    }
    Ok(())
}

/// A number that starts with up to eight digits, in a window whose cells are not all alike.
#[inline(always)]
fn plain_cell(window: &Window, masks: &Masks, start: usize, end: usize) -> Option<Cell> {
    let digits_from = |first: usize| (masks.digits >> first).trailing_ones() as usize;
    let sign = masks.signs >> start & 1;
    let first = start + sign as usize;
    let point = first + Some(digits_from(first)).filter(|count| (1..=8).contains(count))?;
    if point == end {
        let value = eight_digits(window, first, end);
        return Some(Cell::Int(select_unpredictable(sign == 1, -value, value)));
    }
    let places = end - point - 1;
    if masks.points >> point & 1 == 0 {
        None
    } else if (1..=8).contains(&places) && digits_from(point + 1) == places && end - first <= 16 {
        let magnitude = fixed_point(window, first, point, end);
        Some(Cell::Decimal(f64::from_bits(magnitude.to_bits() | sign << 63)))
    } else {
        decimal(&window[start..end]).ok().map(Cell::Decimal)
    }
}

#[inline(never)]
fn any_cell(scanner: &Scanner<'_>, text: &[u8]) -> Option<Cell> {
    let inner = if let [b'"', inner @ .., b'"'] = text { inner } else { text };
    // These belong to the format's syntax, whatever `--blocked` names.
    let is_syntax = |byte: &u8| b"\"\\[{}:\r\n".contains(byte);
    let cell = scanner.grammar.cell(inner).ok()?;
    (cell != Cell::Blocked || !inner.iter().any(is_syntax)).then_some(cell)
}

/// The bits that end a run of `length` ones.
#[inline(always)]
fn run_ends(mut bits: u64, length: u32) -> u64 {
    let mut covered = 1;
    while covered < length {
        let shift = covered.min(length - covered);
        (bits, covered) = (bits & (bits << shift), covered + shift);
    }
    bits
}

#[inline(always)]
fn take_lowest(bits: &mut u64) -> usize {
    let index = bits.trailing_zeros() as usize;
    *bits &= bits.wrapping_sub(1);
    index
}

/// Up to fifteen digits around a point, with one to eight on each side.
#[inline(always)]
fn fixed_point(window: &Window, start: usize, point: usize, end: usize) -> f64 {
    const SCALES: [i64; 8] = [10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
    let scale = SCALES[(end - point - 2) % 8];
    let digits = eight_digits(window, start, point) * scale + eight_digits(window, point + 1, end);
    // Both operands are exact, so the one rounding of the division gives the nearest f64.
    digits as f64 / scale as f64
}

/// The value of one to eight digits, folded in pairs inside one word.
#[inline(always)]
fn eight_digits(window: &Window, start: usize, end: usize) -> i64 {
    let bytes = window[start % WINDOW..].as_chunks().0[0];
    let word =
        u64::from_le_bytes(bytes).wrapping_shl((start.wrapping_sub(end) as u32).wrapping_mul(8));
    let pairs = (word & 0x0f0f_0f0f_0f0f_0f0f).wrapping_mul(10 << 8 | 1) >> 8;
    let quads = (pairs & 0x00ff_00ff_00ff_00ff).wrapping_mul(100 << 16 | 1) >> 16;
    ((quads & 0x0000_ffff_0000_ffff).wrapping_mul(10_000 << 32 | 1) >> 32).cast_signed()
}
