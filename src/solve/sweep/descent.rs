//! Moves that always go down a row, in SIMD lanes: seam, monotonic and triangle. A cell needs only
//! the row above, so a plain loop vectorises.

use fearless_simd::dispatch;

use super::lane::Lane;
use super::tile::Tile;
use super::trace::Layout;
use crate::grid::Value;
use crate::simd;
use crate::solve::Moves;

pub(super) fn sweep<C: Value, L: Lane>(moves: Moves, tile: Tile<'_, C, L>) {
    if moves == Moves::Seam {
        dispatch!(simd::level(), _ => sweep_rows::<C, L, true>(tile));
    } else {
        dispatch!(simd::level(), _ => sweep_rows::<C, L, false>(tile));
    }
}

/// `DOWN_LEFT` says whether there is such a step.
#[inline(always)]
fn sweep_rows<C: Value, L: Lane, const DOWN_LEFT: bool>(mut tile: Tile<'_, C, L>) {
    let width = tile.sums.len();
    // A sum on each side, and enough more to fill the last word of codes.
    let mut above = vec![L::WALL; width.next_multiple_of(16) + 2];
    let mut next = above.clone();
    above[1..=width].copy_from_slice(tile.sums);
    for row in 0..tile.rows.len() {
        let mut row = tile.rows(row..row + 1);
        above[0] = row.before(0).0;
        if let Some(codes) = row.take_codes(Layout::row(2)) {
            record::<L, DOWN_LEFT>(&above, codes);
        }
        for ((sum, cell), ways) in next[1..=width].iter_mut().zip(row.cells).zip(above.windows(3)) {
            let best = ways[0].least(ways[1]);
            *sum = if DOWN_LEFT { best.least(ways[2]) } else { best }.plus(cell.widened()).capped();
        }
        row.right.fill(next[width]);
        std::mem::swap(&mut above, &mut next);
    }
    tile.sums.copy_from_slice(&above[1..=width]);
}

/// Ties go the way they do in the scalar loop.
#[inline(always)]
fn record<L: Lane, const DOWN_LEFT: bool>(above: &[L], codes: &mut [u16]) {
    for (word, planes) in codes.chunks_exact_mut(2).enumerate() {
        let above = &above[16 * word..][..18];
        let (mut from_above, mut from_corner) = (0, 0);
        for bit in 0..16 {
            let beyond = if DOWN_LEFT { above[bit + 2] } else { L::WALL };
            let (corner, above) = (above[bit], above[bit + 1]);
            from_above |= u16::from(above.at_most(beyond)) << bit;
            from_corner |= u16::from(corner.at_most(above.least(beyond))) << bit;
        }
        planes.copy_from_slice(&[from_above & !from_corner, from_corner]);
    }
}
