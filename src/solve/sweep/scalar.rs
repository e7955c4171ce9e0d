//! The textbook loops: one cell at a time, one row after another.

use std::hint::select_unpredictable;
use std::mem;
use std::ops::Range;

use super::sum::Lane;
use super::tile::Tile;
use super::trace::{self, Layout};
use crate::grid::Value;
use crate::solve::Problem;
use crate::solve::problem::Recurrence;

/// Sweeps rows in each of which a path may start at the columns in `starts`.
pub(super) fn sweep<C: Value, L: Lane>(
    problem: &Problem,
    recurrence: Recurrence,
    mut tile: Tile<'_, C, L>,
    starts: Range<usize>,
) {
    let width = tile.sums.len();
    let is_plain = tile.trace.is_none() && !tile.has_walls;
    for row in 0..tile.rows.len() {
        let (cells, (corner, left)) = (&tile.cells[row * tile.stride..][..width], tile.before(row));
        match (recurrence, starts.is_empty(), is_plain) {
            (Recurrence::RightDown, true, true) => right_down(cells, tile.sums, left),
            (Recurrence::Diagonal, true, true) => diagonal(cells, tile.sums, corner, left),
            (Recurrence::Seam, true, true) => seam(cells, tile.sums),
            (Recurrence::Monotonic, true, true) => monotonic(cells, tile.sums, corner),
            (Recurrence::RightDown, true, false) => right_down_in_full(tile.rows(row..row + 1)),
            _ => any_row(problem, recurrence, tile.rows(row..row + 1), starts.clone()),
        }
        if let Some(right) = tile.right.get_mut(row) {
            *right = tile.sums[width - 1];
        }
    }
}

#[inline(always)]
fn right_down<C: Value, L: Lane>(row: &[C], sums: &mut [L], mut left: L) {
    for (sum, &cell) in sums.iter_mut().zip(row) {
        left = left.lesser(*sum).plus(L::from_value(cell));
        *sum = left;
    }
}

#[inline(always)]
fn diagonal<C: Value, L: Lane>(row: &[C], sums: &mut [L], mut corner: L, mut left: L) {
    for (sum, &cell) in sums.iter_mut().zip(row) {
        left = left.lesser(corner.lesser(*sum)).plus(L::from_value(cell));
        corner = mem::replace(sum, left);
    }
}

#[inline(always)]
fn seam<C: Value, L: Lane>(row: &[C], sums: &mut [L]) {
    let mut corner = L::WALL;
    for (col, &cell) in row.iter().enumerate() {
        let beyond = sums.get(col + 1).copied().unwrap_or(L::WALL);
        let sum = corner.lesser(sums[col]).lesser(beyond).plus(L::from_value(cell));
        corner = mem::replace(&mut sums[col], sum);
    }
}

#[inline(always)]
fn monotonic<C: Value, L: Lane>(row: &[C], sums: &mut [L], mut corner: L) {
    for (sum, &cell) in sums.iter_mut().zip(row) {
        corner = mem::replace(sum, corner.lesser(*sum).plus(L::from_value(cell)));
    }
}

/// One right-down row with walls and a one-bit trace.
fn right_down_in_full<C: Value, L: Lane>(mut tile: Tile<'_, C, L>) {
    let mut codes = tile.take_codes(Layout::row(1)).into_iter().flatten();
    let mut left = tile.before(0).1;
    for (sums, cells) in tile.sums.chunks_mut(16).zip(tile.cells.chunks(16)) {
        let mut from_above = 0;
        for (bit, (sum, cell)) in sums.iter_mut().zip(cells).enumerate() {
            from_above |= u16::from(sum.at_most(left)) << bit;
            left = left.lesser(*sum).plus(cell.widened()).capped();
            *sum = left;
        }
        if let Some(word) = codes.next() {
            *word = from_above;
        }
    }
}

/// One row of any sweep, where a path may start at the columns in `starts`.
fn any_row<C: Value, L: Lane>(
    problem: &Problem,
    recurrence: Recurrence,
    mut tile: Tile<'_, C, L>,
    starts: Range<usize>,
) {
    let mut codes = tile.take_codes(Layout::row(2));
    let (mut corner, mut left) = tile.before(0);
    let (sums, zero) = (tile.sums, L::default());
    for col in 0..sums.len() {
        let (cell, above) = (tile.cells[col].widened::<L>(), sums[col]);
        // In the order of the trace's codes.
        let then_pay = |(code, best): (u8, L)| (code, best.plus(cell));
        let (mut code, mut sum) = match recurrence {
            Recurrence::RightDown => then_pay(best_of([left, above, L::WALL])),
            Recurrence::Diagonal => then_pay(best_of([left, above, corner])),
            Recurrence::Symmetric2 => {
                best_of([left.plus(cell), above.plus(cell), corner.plus(cell.plus(cell).capped())])
            }
            Recurrence::Monotonic => then_pay(best_of([L::WALL, above, corner])),
            Recurrence::Seam => {
                then_pay(best_of([sums.get(col + 1).copied().unwrap_or(L::WALL), above, corner]))
            }
        };
        if starts.contains(&col) && !cell.is_wall() {
            let fresh = if problem.exclude_start { zero } else { zero.plus(cell) };
            if fresh.at_most(sum) {
                code = trace::START;
                sum = fresh;
            }
        }
        left = sum.capped();
        corner = mem::replace(&mut sums[col], left);
        if let Some(codes) = &mut codes {
            trace::set_code(codes, col, code);
        }
    }
}

/// The least and its index. A tie goes to the later one.
#[inline(always)]
fn best_of<L: Lane>([first, second, third]: [L; 3]) -> (u8, L) {
    let best = select_unpredictable(second.at_most(first), (1, second), (0, first));
    select_unpredictable(third.at_most(best.1), (2, third), best)
}
