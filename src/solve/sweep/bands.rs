//! The wavefront across threads.
//!
//! Each thread owns a band of columns and runs one block of rows behind its left neighbour, which
//! sends it the sums along their border. Nothing else is shared, and there is no barrier.
//!
//! ```text
//!            band 0  band 1  band 2
//!  block 0     1   ->  2   ->  3        when each tile is swept
//!  block 1     2   ->  3   ->  4
//! ```

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, Sender};

use super::lane::Lane;
use super::tile::Tile;
use super::trace::Trace;
use crate::grid::Value;
use crate::pool::Pool;

const BLOCK_ROWS: usize = if crate::TINY_SIZES { 16 } else { 64 };
/// Narrower bands spend too much of their time on the wavefront's slanted edges.
const MIN_BAND_COLS: usize = if crate::TINY_SIZES { 20 } else { 1024 };
/// Below this, waking a thread costs more than it saves.
const MIN_BAND_CELLS: usize = if crate::TINY_SIZES { 1 } else { 1 << 20 };

/// Runs a right-down `kernel` over a tile that spans the grid, on as many threads as pay.
pub(super) fn sweep<C: Value, L: Lane>(
    mut tile: Tile<'_, C, L>,
    pool: &Pool,
    kernel: impl Fn(Tile<'_, C, L>) + Sync,
) {
    let (rows, cols) = (tile.rows.len(), tile.sums.len());
    let most = (cols / MIN_BAND_COLS).min(rows * cols / MIN_BAND_CELLS).min(rows / BLOCK_ROWS / 2);
    if most < 2 || pool.threads() < 2 {
        return kernel(tile);
    }
    let band_cols = cols.div_ceil(most.min(pool.threads()));
    let mut trace = tile.trace.take();
    let wants_trace = trace.is_some();

    let mut from_left = None;
    let mut bands = tile.sums.chunks_mut(band_cols).enumerate().map(|(number, sums)| {
        let (to_right, next_from_left) = mpsc::channel();
        Band {
            first_col: number * band_cols,
            sums,
            from_left: from_left.replace(next_from_left),
            to_right,
        }
    });
    let sweep_band = |band: Band<'_, L>| {
        let mut band_trace = Trace::default();
        for first in (0..rows).step_by(BLOCK_ROWS) {
            let height = BLOCK_ROWS.min(rows - first);
            // The left band stops early only by a panic, which the caller is about to raise.
            let side = band.from_left.as_ref().map_or(Ok([L::WALL; BLOCK_ROWS]), Receiver::recv);
            let Ok(mut side) = side else { break };
            kernel(Tile {
                cells: &tile.cells[first * tile.stride + band.first_col..],
                stride: tile.stride,
                rows: tile.rows.start + first..tile.rows.start + first + height,
                first_col: band.first_col,
                has_walls: tile.has_walls,
                sums: band.sums,
                side: &mut side[..height],
                trace: wants_trace.then_some(&mut band_trace),
            });
            band.to_right.send(side).ok();
        }
        band_trace
    };
    pool.ordered_map(
        &mut bands,
        |bands, _| bands.next(),
        sweep_band,
        |_, band_trace| {
            if let Some(trace) = &mut trace {
                trace.append(band_trace);
            }
            ControlFlow::Continue(())
        },
    );
}

struct Band<'a, L> {
    first_col: usize,
    sums: &'a mut [L],
    from_left: Option<Receiver<[L; BLOCK_ROWS]>>,
    to_right: Sender<[L; BLOCK_ROWS]>,
}
