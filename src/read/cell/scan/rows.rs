//! Whole rows of short integers, scanned as one run that takes no notice of where windows fall.

use fearless_simd::{Simd, SimdBase, SimdMask, u8x64};

use super::pack::append;
use super::short::{Masks, OVERLAP, classify};
use super::{Scanner, WINDOW, any_of};

/// Appends the cells of up to `most` rows of `cols` cells, and maybe some more. Returns the number
/// of those rows and their length. `bytes` starts just after the end of a row.
///
/// With no `cols`, it starts at the outer bracket of a JSON grid, whose first row sets them. It then
/// stops after about `most` cells.
#[inline(always)]
pub(super) fn scan<S: Simd, const BRACKETED: bool>(
    simd: S,
    scanner: &Scanner<'_>,
    bytes: &[u8],
    most: usize,
    cols: &mut Option<usize>,
    cells: &mut Vec<i32>,
) -> (usize, usize) {
    let (first, opens_grid) = (cells.len(), cols.is_none());
    let (mut rows, mut length, mut row_is_full_at) = (0, 0, first + cols.unwrap_or(most));
    let (mut position, mut unseen, mut spare) = (0, u64::MAX, None);
    let separator = if BRACKETED { b',' } else { scanner.separator };
    loop {
        let window = scanner.window(bytes, position, &mut spare);
        let vector = u8x64::from_slice(simd, window);
        let Masks { digits, separators, spaces, allowed } = classify(vector, separator);
        let after_digit = digits << 1;
        let (row_ends, last_cell_ends, allowed) = if BRACKETED {
            // Between two rows stands `],[` or `], [`.
            let (closers, openers) = (any_of!(vector, b']'), any_of!(vector, b'['));
            // A row has ended just before the first window.
            let commas = closers << 1 | unseen & 1;
            let due = commas << 1 & !spaces | (commas << 1 & spaces) << 1;
            let allowed = (allowed | closers & after_digit) & !(commas | due);
            (
                closers,
                closers,
                allowed | commas & separators | due & openers | unseen & u64::from(opens_grid),
            )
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
            if cols.is_none() {
                (*cols, row_is_full_at) = (Some(count - first), count);
            }
            // A line end past the bytes is only padding.
            if count != row_is_full_at || end > bytes.len() || rows == most {
                return (rows, length);
            }
            rows += 1;
            length = end;
            row_is_full_at = count + cols.unwrap_or(0);
            row_ends &= row_ends - 1;
        }
        if stops != 0
            || rows == most
            || cells.len() > row_is_full_at
            || opens_grid && cells.len() > first + most
        {
            return (rows, length);
        }
        position += WINDOW - OVERLAP;
        unseen = u64::MAX << OVERLAP;
    }
}
