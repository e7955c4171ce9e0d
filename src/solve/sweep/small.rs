//! The default problem on a whole grid that is too narrow for the wavefront.
//!
//! Batches hold millions of these, and minding starts and ends would take as long as the sweep.

use super::sum::Lane;
use super::wavefront::MIN_COLS;
use crate::cost::Cost;
use crate::grid::{CellSlice, Strip};

/// `None` unless the grid is narrow, has a path, and has only decimals or only integers.
#[inline]
pub(super) fn cost(grid: Strip<'_>) -> Option<Cost> {
    let bound = (grid.rows + grid.cols) as f64 * grid.extent.magnitude();
    match (grid.integers, grid.decimals) {
        _ if grid.cols >= MIN_COLS => None,
        (CellSlice::I32(cells), []) if bound < i32::LIMIT && !grid.extent.has_walls => {
            last_sum(cells, grid.cols)
        }
        (CellSlice::I64(cells), []) if bound < i64::LIMIT && !grid.extent.has_walls => {
            last_sum(cells, grid.cols)
        }
        (integers, cells) if integers.len() == 0 && bound < f64::LIMIT => {
            last_sum(cells, grid.cols)
        }
        _ => None,
    }
}

#[inline]
fn last_sum<L: Lane>(mut cells: &[L], cols: usize) -> Option<Cost> {
    let sums = &mut [L::WALL; MIN_COLS][..cols];
    sums[0] = L::default();
    while let Some(below) = sweep::<L, 4>(cells, sums) {
        cells = below;
    }
    cells = sweep::<L, 2>(cells, sums).unwrap_or(cells);
    sweep::<L, 1>(cells, sums);
    sums[cols - 1].cost()
}

/// Sweeps `ROWS` rows together, so that their chains of sums overlap, and returns those below.
#[inline(always)]
fn sweep<'a, L: Lane, const ROWS: usize>(cells: &'a [L], sums: &mut [L]) -> Option<&'a [L]> {
    let cols = sums.len();
    let below = cells.get(ROWS * cols..)?;
    let rows: [_; ROWS] = std::array::from_fn(|row| &cells[row * cols..][..cols]);
    let mut lefts = [L::WALL; ROWS];
    for (col, sum) in sums.iter_mut().enumerate() {
        for (left, row) in lefts.iter_mut().zip(rows) {
            *left = left.least(*sum).plus(row[col]);
            *sum = *left;
        }
    }
    Some(below)
}
