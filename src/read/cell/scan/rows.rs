//! Whole rows of short integers, scanned as one run that takes no notice of where windows fall.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

use super::pack::append;
use super::short::{Masks, OVERLAP, classify};
use super::{Scanner, WINDOW, any_of};

/// Appends the cells of up to `most` rows of `cols` cells, and maybe some more. Returns the number
/// of those rows and their length. `bytes` starts just after the end of a row.
#[inline(always)]
pub(super) fn scan<S: Simd, const BRACKETED: bool>(
    simd: S,
    scanner: &Scanner<'_>,
    bytes: &[u8],
    (most, cols): (usize, usize),
    cells: &mut Vec<i32>,
) -> (usize, usize) {
    let (mut rows, mut length, mut row_is_full_at) = (0, 0, cells.len() + cols);
    let (mut position, mut unseen, mut spare) = (0, u64::MAX, None);
    loop {
        let window = scanner.window(bytes, position, &mut spare);
        let vector = u8x64::from_slice(simd, window);
        let Masks { digits, separators, spaces, allowed } = classify(vector, scanner.separator);
        let after_digit = digits << 1;
        let (row_ends, last_cell_ends, allowed) = if BRACKETED {
            // Between two rows stands `],[` or `], [`.
            let (closers, openers) = (any_of!(vector, b']'), any_of!(vector, b'['));
            // A row has ended just before the first window.
            let commas = closers << 1 | unseen & 1;
            let due = commas << 1 & !spaces | (commas << 1 & spaces) << 1;
            let allowed = (allowed | closers & after_digit) & !(commas | due);
            (closers, closers, allowed | commas & separators | due & openers)
        } else {
            let (feeds, returns) = (any_of!(vector, b'\n'), any_of!(vector, b'\r'));
            let allowed = (allowed | (feeds | returns) & after_digit) & !(returns << 1);
            (feeds, feeds | returns, allowed | feeds & returns << 1)
        };
        let (cell_ends, before) =
            ((separators | last_cell_ends) & after_digit & unseen, cells.len());
        append(vector, digits, cell_ends >> 1, cells);

        let stops = !allowed & unseen;
        let mut row_ends = row_ends & unseen & stops.wrapping_sub(1) & !stops;
        while row_ends != 0 {
            let count = before + (cell_ends & (row_ends ^ (row_ends - 1))).count_ones() as usize;
            let end = position + row_ends.trailing_zeros() as usize + 1;
            // A line end past the bytes is only padding.
            if count != row_is_full_at || end > bytes.len() || rows == most {
                return (rows, length);
            }
            rows += 1;
            length = end;
            row_is_full_at = count + cols;
            row_ends &= row_ends - 1;
        }
        if stops != 0 || rows == most || cells.len() > row_is_full_at {
            return (rows, length);
        }
        position += WINDOW - OVERLAP;
        unseen = u64::MAX << OVERLAP;
    }
}
