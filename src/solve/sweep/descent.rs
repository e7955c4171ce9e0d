//! Moves that always go down a row, in SIMD lanes: seam, monotonic and triangle.
//!
//! A cell needs only the row above, so a vector is simply a block of columns. Sliding it one lane
//! gives the sums diagonally above. Without a step down-left, a block needs nothing to its right, and
//! can go down several rows while it is in a register. That also has memory serve them side by side.

use fearless_simd::{Simd, SimdBase, SimdMask};

use super::sum::VectorLane;
use super::tile::Tile;
use super::trace::Layout;
use crate::grid::Value;
use crate::simd::dispatch_sparingly;

const ROWS_AT_ONCE: usize = 8;
/// The lanes of the widest block.
const MAX_LANES: usize = 16;

pub(super) fn sweep<C: Value, L: VectorLane>(down_left: bool, tile: Tile<'_, C, L>) {
    dispatch_sparingly!(true, simd => sweep_rows(simd, down_left, tile));
}

#[inline(always)]
fn sweep_rows<S: Simd, C: Value, L: VectorLane>(
    simd: S,
    down_left: bool,
    mut tile: Tile<'_, C, L>,
) {
    let (height, width) = (tile.rows.len(), tile.sums.len());
    // Walls fill the last block, and one more after it.
    let mut sums = vec![L::WALL; width.next_multiple_of(MAX_LANES) + MAX_LANES];
    sums[..width].copy_from_slice(tile.sums);
    let together =
        if down_left || tile.trace.is_some() { 0 } else { height - height % ROWS_AT_ONCE };
    for row in (0..together).step_by(ROWS_AT_ONCE) {
        descend::<S, C, L, ROWS_AT_ONCE>(
            simd,
            false,
            tile.rows(row..row + ROWS_AT_ONCE),
            &mut sums,
        );
    }
    for row in together..height {
        descend::<S, C, L, 1>(simd, down_left, tile.rows(row..row + 1), &mut sums);
    }
    tile.sums.copy_from_slice(&sums[..width]);
}

/// Moves `sums` down the tile's rows. Only a single row can have a trace, or steps `down_left`.
#[inline(always)]
fn descend<S: Simd, C: Value, L: VectorLane, const ROWS: usize>(
    simd: S,
    down_left: bool,
    mut tile: Tile<'_, C, L>,
    sums: &mut [L],
) {
    let (lanes, width) = (L::Block::<S>::LEN, tile.sums.len());
    let (walls, last) = (L::Block::<S>::splat(simd, L::WALL), (width - 1) / lanes * lanes);
    let codes = tile.take_codes(Layout::row(2)).unwrap_or_default();
    // For each row, the block before this one in the row above.
    let (mut before, mut rows) = ([walls; ROWS], [tile.cells; ROWS]);
    for row in 0..ROWS {
        before[row] = L::Block::<S>::splat(simd, tile.before(row).0);
        rows[row] = &tile.cells[row * tile.stride..][..width];
    }
    macro_rules! descend_block {
        ($col:expr, |$row:ident| $cells:expr, |$block:ident| $each_row:expr) => {{
            let mut $block = L::Block::<S>::from_slice(simd, &sums[$col..][..lanes]);
            let beyond = if down_left {
                L::Block::<S>::from_slice(simd, &sums[$col + 1..][..lanes])
            } else {
                walls
            };
            for $row in 0..ROWS {
                let corner = L::slid(std::mem::replace(&mut before[$row], $block), $block);
                // With walls beyond, this also caps the sums, while the slide is under way.
                let nearer = if ROWS == 1 || L::NEEDS_CAP { $block.min(beyond) } else { $block };
                if ROWS == 1 && !codes.is_empty() {
                    // Ties go the way they do in the scalar loop.
                    let from_corner = corner.simd_le(nearer).to_bitmask();
                    let from_above = $block.simd_le(beyond).to_bitmask() & !from_corner;
                    codes[$col / 16 * 2] |= (from_above << ($col % 16)) as u16;
                    codes[$col / 16 * 2 + 1] |= (from_corner << ($col % 16)) as u16;
                }
                $block = nearer.min(corner) + $cells;
                $each_row;
            }
            $block.min(walls).store_slice(&mut sums[$col..][..lanes]);
        }};
    }
    for col in (0..last / lanes).map(|block| block * lanes) {
        descend_block!(col, |row| load::<S, C, L>(simd, &rows[row][col..col + lanes]), |block| {});
    }
    let mut padded = [[C::default(); MAX_LANES]; ROWS];
    for (padded, row) in padded.iter_mut().zip(rows) {
        padded[..width - last].copy_from_slice(&row[last..]);
    }
    descend_block!(last, |row| load::<S, C, L>(simd, &padded[row][..lanes]), |block| {
        if let Some(right) = tile.right.get_mut(row) {
            *right = block[width - 1 - last].capped();
        }
    });
    sums[width..][..MAX_LANES].fill(L::WALL);
}

#[inline(always)]
fn load<S: Simd, C: Value, L: VectorLane>(simd: S, cells: &[C]) -> L::Block<S> {
    let mut wide = [L::WALL; MAX_LANES];
    wide.iter_mut().zip(cells).for_each(|(wide, cell)| *wide = cell.widened());
    L::Block::<S>::from_slice(simd, &wide[..cells.len()])
}
