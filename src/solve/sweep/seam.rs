//! Seam rows in SIMD lanes. A cell needs only the row above, so a plain loop vectorises.

use fearless_simd::dispatch;

use super::lane::Lane;
use super::tile::Tile;
use super::trace::Layout;
use crate::grid::Value;
use crate::simd;

pub(super) fn sweep<C: Value, L: Lane>(tile: Tile<'_, C, L>) {
    dispatch!(simd::level(), _ => sweep_rows(tile));
}

#[inline(always)]
fn sweep_rows<C: Value, L: Lane>(mut tile: Tile<'_, C, L>) {
    let width = tile.sums.len();
    // A wall on each side, and enough more to fill the last word of codes.
    let mut above = vec![L::WALL; width.next_multiple_of(16) + 2];
    let mut next = above.clone();
    above[1..=width].copy_from_slice(tile.sums);
    for row in 0..tile.rows.len() {
        let mut row = tile.rows(row..row + 1);
        if let Some(codes) = row.take_codes(Layout::row(2)) {
            record(&above, codes);
        }
        for ((sum, cell), ways) in next[1..=width].iter_mut().zip(row.cells).zip(above.windows(3)) {
            *sum = ways[0].least(ways[1]).least(ways[2]).plus(cell.widened()).capped();
        }
        std::mem::swap(&mut above, &mut next);
    }
    tile.sums.copy_from_slice(&above[1..=width]);
}

/// Ties go the way they do in the scalar loop.
#[inline(always)]
fn record<L: Lane>(above: &[L], codes: &mut [u16]) {
    for (word, planes) in codes.chunks_exact_mut(2).enumerate() {
        let above = &above[16 * word..][..18];
        let (mut from_above, mut from_corner) = (0, 0);
        for bit in 0..16 {
            let [corner, above, beyond] = [above[bit], above[bit + 1], above[bit + 2]];
            from_above |= u16::from(above.at_most(beyond)) << bit;
            from_corner |= u16::from(corner.at_most(above.least(beyond))) << bit;
        }
        planes.copy_from_slice(&[from_above & !from_corner, from_corner]);
    }
}
