//! The vector scan: plain cells to numbers, 64 bytes at a time, for CSV and JSON alike.
//!
//! Comparisons turn a window of bytes into bit masks, and mask arithmetic checks that cells and
//! separators alternate. [`short`] finds integers of up to four digits, and [`rows`] whole rows of
//! them, which [`pack`] converts without leaving the vector registers. [`long`] takes every other
//! cell.
//!
//! The scan never reports an error. It stops before what it cannot read, and the format's general
//! parser takes over.

mod cut;
mod decimal;
mod long;
mod pack;
mod piece;
mod rows;
mod short;
#[cfg(test)]
mod tests;

use fearless_simd::{Simd, dispatch};
pub(crate) use piece::PieceEnd;

use crate::grid::{RowBuffer, Value};
use crate::read::cell::number::Grammar;
use crate::simd;

const WINDOW: usize = 64;
type Window = [u8; WINDOW];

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

impl Scanner<'_> {
    /// Appends to `row` the cells that `bytes` starts with.
    pub fn scan(&self, bytes: &[u8], row: &mut RowBuffer) -> Stop {
        let mut position = 0;
        loop {
            if let Some(cells) = row.i32s_mut() {
                let first = cells.len();
                let stop = dispatch!(simd::level(), simd => short::scan(simd, self, bytes, position, cells));
                self.block_integers(&mut cells[first..]);
                match stop {
                    Stop::RowEnd(_) => return stop,
                    Stop::BeforeCell(next) => position = next,
                }
            }
            match dispatch!(simd::level(), simd => long::scan(simd, self, bytes, position, row)) {
                Ok(next) => position = next,
                Err(stop) => return stop,
            }
        }
    }

    /// Appends up to `most` whole rows that are like those in `buffer`, and returns their number
    /// and length. It starts after a row's end, and stops before any row that is not plain.
    ///
    /// This only saves time: a window holds several short rows.
    #[inline]
    pub fn scan_short_rows(
        &self,
        bytes: &[u8],
        buffer: &mut RowBuffer,
        most: usize,
    ) -> (usize, usize) {
        const MAX_COLS: usize = 64;
        let cols = buffer.cols();
        if cols > MAX_COLS || most == 0 {
            return (0, 0);
        }
        let Some(cells) = buffer.i32s_mut() else { return (0, 0) };
        let first = cells.len();
        let (rows, length) = dispatch!(simd::level(), simd => match self.bracketed {
            true => rows::scan::<_, true>(simd, self, bytes, most, &mut Some(cols), cells),
            false => rows::scan::<_, false>(simd, self, bytes, most, &mut Some(cols), cells),
        });
        cells.truncate(first + rows * cols);
        self.block_integers(&mut cells[first..]);
        buffer.end_rows(rows);
        (rows, length)
    }

    /// Appends the JSON grid that `bytes` starts with, and maybe some more cells, if it is all short
    /// integers and has at most `most_cells`. Returns its shape and its length.
    #[inline]
    pub fn scan_small_grid(
        &self,
        bytes: &[u8],
        most_cells: usize,
        cells: &mut Vec<i32>,
    ) -> Option<((usize, usize), usize)> {
        debug_assert!(self.bracketed);
        if !bytes.starts_with(b"[") {
            return None;
        }
        let first = cells.len();
        let (rows, length, cols) = dispatch!(simd::level(), simd => {
            let mut cols = None;
            let (rows, length) = rows::scan::<_, true>(simd, self, bytes, most_cells, &mut cols, cells);
            (rows, length, cols)
        });
        self.block_integers(&mut cells[first..]);
        let is_whole =
            bytes.get(length) == Some(&b']') && (1..=most_cells).contains(&(rows * cols?));
        is_whole.then_some(((rows, cols?), length + 1))
    }

    #[inline(always)]
    fn block_integers(&self, cells: &mut [i32]) {
        for &value in self.grammar.blocked.integers() {
            for cell in &mut *cells {
                *cell = if i64::from(*cell) == value { i32::WALL } else { *cell };
            }
        }
    }

    #[inline(always)]
    fn ends_row(&self, byte: u8) -> bool {
        if self.bracketed { byte == b']' } else { byte == b'\n' || byte == b'\r' }
    }

    /// The window at `position`. Near the end of the bytes it is a padded copy in `spare`.
    #[inline(always)]
    fn window<'w>(
        &self,
        bytes: &'w [u8],
        position: usize,
        spare: &'w mut Option<Window>,
    ) -> &'w Window {
        #[cold]
        fn padded(bytes: &[u8], padding: u8) -> Window {
            let mut window = [padding; _];
            window[..bytes.len()].copy_from_slice(bytes);
            window
        }
        match bytes[position..].first_chunk() {
            Some(window) => window,
            // In JSON more may follow, so the last cell must not seem to end.
            None => {
                spare.insert(padded(&bytes[position..], if self.bracketed { 0 } else { b'\n' }))
            }
        }
    }
}

/// One bit for each byte of a window that is among the given ones.
macro_rules! any_of {
    ($bytes:expr, $first:expr $(, $byte:expr)*) => {
        ($bytes.simd_eq($first) $(| $bytes.simd_eq($byte))*).to_bitmask()
    };
}
use any_of;

#[inline(always)]
fn digits_of<S: Simd>(bytes: fearless_simd::u8x64<S>) -> u64 {
    use fearless_simd::{SimdBase, SimdMask};
    (bytes - b'0').simd_le(9).to_bitmask()
}
