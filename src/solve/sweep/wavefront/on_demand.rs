//! The wavefront over cells that are worked out in registers, and never stored.

use fearless_simd::{Select, Simd, SimdBase, f64x4};

use super::{Edge, HEIGHT, Wave};
use crate::solve::Problem;
use crate::solve::sweep::tile::Tile;
use crate::solve::sweep::trace::Layout;

/// Lane `k` of vector `v` is in the strip's row `v + 4k`, and that many columns behind the first row.
pub(in crate::solve) type AntiDiagonal<S> = [f64x4<S>; 4];

/// Sweeps one strip that starts at `first_col`. `cells` is called for each step in turn, and may give
/// any number for a lane that is outside the strip.
#[inline(always)]
pub(in crate::solve) fn sweep_on_demand<S: Simd, const DIAGONAL: u8, const TRACE: bool>(
    simd: S,
    problem: &Problem,
    first_col: usize,
    mut strip: Tile<'_, f64, f64>,
    mut cells: impl FnMut(usize) -> AntiDiagonal<S>,
) {
    let (width, height) = (strip.sums.len(), strip.rows.len());
    let layout = Layout { height: HEIGHT, planes: 2, delay: 0 };
    let codes = strip.take_codes(layout).unwrap_or_default();
    let mut wave = Wave::<S, f64, DIAGONAL, TRACE, false>::left_of(simd, &strip, layout);
    let edge = Edge::new(simd, &strip, layout);

    // The first row is within the band from step `enters` to step `leaves`, and each later row two
    // steps after the one above.
    let on_diagonal = strip.rows.start as f64 - first_col as f64;
    let (enters, leaves) = problem.reach().map_or((f64::MIN, f64::MAX), |(left, right)| {
        (on_diagonal - left as f64, on_diagonal + right as f64)
    });
    // Between these steps every lane is inside both the strip and the band.
    let first_inner = HEIGHT.max((enters + 2.0 * HEIGHT as f64) as usize);
    let blocks = width.min(leaves as usize).saturating_sub(first_inner) / 4;

    let mut step = 0;
    while step < width + height - 1 {
        if step == first_inner && blocks > 0 {
            // The first row reads the frontier, and the last row writes it further back.
            let frontier = std::cell::Cell::from_mut(&mut *strip.sums).as_slice_of_cells();
            let above = &frontier[step..].as_chunks::<4>().0[..blocks];
            for (above, below) in above.iter().zip(frontier[step + 1 - height..].as_chunks::<4>().0)
            {
                let codes = if TRACE { &mut codes[2 * step..][..8] } else { &mut [] };
                macro_rules! steps {
                    ($($i:literal)*) => {$(
                        let code;
                        (wave.sums, code) = wave.next::<false>(0, above[$i].get(), cells(step + $i));
                        below[$i].set(wave.last_sum(height));
                        Wave::<S, f64, DIAGONAL, TRACE, false>::record(codes, $i, code);
                    )*};
                }
                steps!(0 1 2 3);
                step += 4;
            }
            continue;
        }
        let mut cells = cells(step);
        if problem.band.is_some() {
            for (cells, lags) in cells.iter_mut().zip(edge.lags) {
                let own_step = f64x4::splat(simd, step as f64) - lags - lags;
                let is_open = own_step.simd_ge(enters) & own_step.simd_le(leaves);
                *cells = is_open.select(*cells, f64x4::splat(simd, f64::INFINITY));
            }
        }
        wave.step_at_edge(&mut strip, &edge, step, cells, codes);
        step += 1;
    }
    for (row, right) in strip.right.iter_mut().enumerate() {
        *right = wave.sum_of(row);
    }
}
