//! The anti-diagonal wavefront: sixteen rows at once, one in each SIMD lane.
//!
//! A cell needs the sums above it and to its left, so a row cannot be done in parallel, but an
//! anti-diagonal can. Each lane therefore runs one column behind the lane above it:
//!
//! ```text
//!  frontier   . . . . . . A . .      At step t, lane r is at column t - r.
//!  lane 0     # # # # # a 0 . .
//!  lane 1     # # # # b 1 . . .      left  = [a b c d]   the last step's result
//!  lane 2     # # # c 2 . . . .      above = [A a b c]   the same, slid down a lane
//!  lane 3     # # d 3 . . . . .      next  = min(left, above) + cells
//! ```
//!
//! Walking whole anti-diagonals would touch a cache line for every cell. Instead each row of a
//! strip is read left to right, four cells at a time, and a 4x4 transpose turns four such loads
//! into four anti-diagonals.
//!
//! The sixteen lanes are four vectors, which hide each other's latency. Vector `v` holds rows `v`,
//! `v + 4`, `v + 8` and `v + 12`, so what lies above one vector is simply the vector before it, and
//! only the first needs a slide. Every sum is made by the same additions as in the scalar loop, so
//! decimals agree to the bit.
//!
//! Rows that lie a multiple of the page size apart compete for one set of the L1 cache, which
//! halves the speed. Each four rows then run a further two cache lines behind the four above.

mod on_demand;

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

pub(in crate::solve) use self::on_demand::{AntiDiagonal, sweep_on_demand};
use super::load::Feeds;
use super::sum::VectorLane;
use super::tile::Tile;
use super::trace::Layout;

use crate::simd::dispatch_sparingly;

/// The rows in a strip.
pub(in crate::solve) const HEIGHT: usize = crate::grid::STRIP_ROWS;
/// Fewer columns do not repay a strip's slanted edges.
pub(super) const MIN_COLS: usize = 3 * HEIGHT;

/// Sweeps rows in which no path starts. A diagonal step pays for its cell `DIAGONAL` times, and with 0
/// there is none.
///
/// Each kernel takes seconds to compile, so there are only those that measurably pay. Cells that are
/// narrower than their sums get just the commonest: see [`reads_narrow_cells`].
pub(super) fn sweep<C: Feeds<L>, L: VectorLane, const DIAGONAL: u8>(mut tile: Tile<'_, C, L>) {
    let kernel = if const { size_of::<C>() < size_of::<L>() } {
        debug_assert!(reads_narrow_cells(DIAGONAL, tile.trace.is_some(), tile.has_walls));
        match tile.trace {
            Some(_) if const { DIAGONAL == 0 } => sweep_strip::<C, L, 0, true, true>,
            _ if const { DIAGONAL == 0 } => sweep_strip::<C, L, 0, false, false>,
            _ => sweep_strip::<C, L, 1, false, false>,
        }
    } else if tile.trace.is_some() {
        sweep_strip::<C, L, DIAGONAL, true, true>
    } else if const { size_of::<L>() == 4 && DIAGONAL < 2 } && !tile.has_walls {
        sweep_strip::<C, L, DIAGONAL, false, false>
    } else {
        sweep_strip::<C, L, DIAGONAL, false, true>
    };
    let rows = tile.rows.len();
    for first in (0..rows).step_by(HEIGHT) {
        kernel(tile.rows(first..rows.min(first + HEIGHT)));
    }
}

pub(super) fn reads_narrow_cells(diagonal: u8, has_trace: bool, has_walls: bool) -> bool {
    if has_trace { diagonal == 0 } else { diagonal < 2 && !has_walls }
}

fn sweep_strip<
    C: Feeds<L>,
    L: VectorLane,
    const DIAGONAL: u8,
    const TRACE: bool,
    const WALLS: bool,
>(
    strip: Tile<'_, C, L>,
) {
    // Wider vectors gain nothing here, but 64-bit sums need the registers and the `min` of AVX-512.
    dispatch_sparingly!(size_of::<L>() == 8 && DIAGONAL < 2 && !TRACE, simd => Wave::<_, L, DIAGONAL, TRACE, WALLS>::cross(simd, strip));
}

/// The sums on one anti-diagonal of a strip.
struct Wave<S: Simd, L: VectorLane, const DIAGONAL: u8, const TRACE: bool, const WALLS: bool> {
    simd: S,
    sums: [L::Four<S>; 4],
    /// What lay above on the last step, which now lies diagonally behind.
    corners: [L::Four<S>; 4],
    /// The last vector on each of the latest steps, when rows are delayed. Otherwise empty.
    history: Vec<L::Four<S>>,
    layout: Layout,
}

impl<S: Simd, L: VectorLane, const DIAGONAL: u8, const TRACE: bool, const WALLS: bool>
    Wave<S, L, DIAGONAL, TRACE, WALLS>
{
    const PLANES: usize = if DIAGONAL > 0 { 2 } else { 1 };

    /// A wave whose lanes hold the sums left of the strip.
    #[inline(always)]
    fn left_of<C>(simd: S, strip: &Tile<'_, C, L>, layout: Layout) -> Self {
        let walls = [L::Four::<S>::splat(simd, L::WALL); 4];
        let mut wave = Self {
            simd,
            sums: walls,
            corners: walls,
            history: vec![walls[0]; layout.delay],
            layout,
        };
        let mut side = [L::WALL; HEIGHT];
        for (row, side) in side[..strip.rows.len()].iter_mut().enumerate() {
            *side = strip.before(row).1;
        }
        wave.corners[0] = L::Four::<S>::splat(simd, strip.before(0).0);
        for (group, sums) in wave.sums.iter_mut().enumerate() {
            *sums = SimdBase::from_fn(simd, |lane| side[4 * lane + group]);
        }
        wave
    }

    #[inline(always)]
    fn cross<C: Feeds<L>>(simd: S, mut strip: Tile<'_, C, L>) {
        let (width, height) = (strip.sums.len(), strip.rows.len());
        let rows_collide = ((strip.stride - 1) * size_of::<C>() + 16) % 2048 <= 32 && width >= 1000;
        let delay = if DIAGONAL < 2 && rows_collide { 128 / size_of::<C>() } else { 0 };
        let layout = Layout { height: HEIGHT, planes: Self::PLANES, delay };
        let codes = strip.take_codes(layout).unwrap_or_default();
        let mut wave = Self::left_of(simd, &strip, layout);

        // Between these steps every lane is inside the strip.
        let (inner, steps) =
            (layout.lag(HEIGHT - 1) + 1..width / 4 * 4, width + layout.lag(height - 1));
        let edge = Edge::new(simd, &strip, layout);
        let mut step = 0;
        while step < steps {
            if step == inner.start && !inner.is_empty() && height == HEIGHT {
                // Testing for a delay at every step would cost a quarter of the speed.
                if const { DIAGONAL < 2 } && delay > 0 {
                    wave.cross_inside::<C, true>(&mut strip, inner.end, codes);
                } else {
                    wave.cross_inside::<C, false>(&mut strip, inner.end, codes);
                }
                step = inner.end;
            }
            wave.four_steps_at_edge(&mut strip, &edge, step..steps, codes);
            step += 4;
        }
        for (row, right) in strip.right.iter_mut().enumerate() {
            *right = wave.sum_of(row);
        }
    }

    #[inline(always)]
    fn cross_inside<C: Feeds<L>, const DELAYED: bool>(
        &mut self,
        strip: &mut Tile<'_, C, L>,
        end: usize,
        codes: &mut [u16],
    ) {
        let lag = self.layout.lag(HEIGHT - 1);
        let blocks = (end - lag - 1) / 4;
        let mut rows: [&[[C; 4]]; HEIGHT] = [&[]; HEIGHT];
        for (lane, row) in rows.iter_mut().enumerate() {
            *row = &strip.cells[lane * strip.stride + lag + 1 - self.layout.lag(lane)..]
                .as_chunks()
                .0[..blocks];
        }
        // The first row reads the frontier, and the last row writes it further back.
        let frontier = std::cell::Cell::from_mut(&mut *strip.sums).as_slice_of_cells();
        let (above, below) = (
            &frontier[lag + 1..].as_chunks::<4>().0[..blocks],
            &frontier[1..].as_chunks::<4>().0[..blocks],
        );
        for block in 0..blocks {
            let step = lag + 1 + 4 * block;
            let cells = self.anti_diagonals(
                #[inline(always)]
                |lane| &rows[lane][block],
            );
            let codes =
                if TRACE { &mut codes[step * Self::PLANES..][..4 * Self::PLANES] } else { &mut [] };

            macro_rules! steps {
                ($($i:literal)*) => {$(
                    let code;
                    (self.sums, code) = self.next::<DELAYED>(step + $i, above[block][$i].get(), cells[$i]);
                    below[block][$i].set(self.sums[3].to_array()[3]);
                    Self::record(codes, $i, code);
                )*};
            }
            steps!(0 1 2 3);
        }
    }

    #[inline(always)]
    fn four_steps_at_edge<C: Feeds<L>>(
        &mut self,
        strip: &mut Tile<'_, C, L>,
        edge: &Edge<S, L>,
        steps: Range<usize>,
        codes: &mut [u16],
    ) {
        let first = steps.start;
        let blank = [C::default(); 4];
        let padded;
        let mut rows = [&blank; HEIGHT];
        let ahead = strip.cells.get(first..).unwrap_or_default();
        if edge.offsets[HEIGHT - 1] + 4 <= ahead.len() {
            for (row, &offset) in rows.iter_mut().zip(&edge.offsets) {
                *row = &ahead[offset..offset + 4].as_chunks().0[0];
            }
        } else {
            padded = edge.padded_rows(ahead);
            rows = padded.each_ref();
        }
        let cells = self.anti_diagonals(
            #[inline(always)]
            |row| rows[row],
        );
        for (step, &cells) in steps.zip(&cells) {
            self.step_at_edge(strip, edge, step, cells, codes);
        }
    }

    /// Here some lanes are outside the strip. They read any cell and keep their sums, so a lane
    /// enters with the sum to its left and leaves with that of its last column.
    #[inline(always)]
    fn step_at_edge<C>(
        &mut self,
        strip: &mut Tile<'_, C, L>,
        edge: &Edge<S, L>,
        step: usize,
        cells: [L::Four<S>; 4],
        codes: &mut [u16],
    ) {
        let (width, above) = (
            L::from_i128(strip.sums.len() as i128),
            strip.sums.get(step).copied().unwrap_or(L::WALL),
        );
        let (next, code) = self.next::<true>(step, above, cells);
        let entered = L::Four::<S>::splat(self.simd, L::from_i128(step as i128));
        for ((sums, next), lags) in self.sums.iter_mut().zip(next).zip(edge.lags) {
            let inside = lags.simd_le(entered) & lags.simd_gt(entered - width);
            *sums = inside.select(next, *sums);
        }
        if let Some(col) = step.checked_sub(edge.last_lag) {
            strip.sums[col] = self.last_sum(strip.rows.len());
        }
        Self::record(codes, step, code);
    }

    /// That of the last row in a strip of this height.
    #[inline(always)]
    fn last_sum(&self, height: usize) -> L {
        if height == HEIGHT { self.sums[3].to_array()[3] } else { self.sum_of(height - 1) }
    }

    /// The next anti-diagonal's sums, and the two bit planes of its codes.
    #[inline(always)]
    fn next<const MAY_DELAY: bool>(
        &mut self,
        step: usize,
        frontier: L,
        cells: [L::Four<S>; 4],
    ) -> ([L::Four<S>; 4], [u16; 2]) {
        let last = match self.history.get_mut(step & self.layout.delay.wrapping_sub(1)) {
            Some(delayed) if MAY_DELAY => std::mem::replace(delayed, self.sums[3]),
            _ => self.sums[3],
        };
        let mut lanes_above = L::Four::<S>::splat(self.simd, frontier).slide::<3>(last);
        let (mut next, mut from_above, mut from_corner) = (cells, 0, 0);
        for (group, next) in next.iter_mut().enumerate() {
            let mut left = self.sums[group];
            let mut above = std::mem::replace(&mut lanes_above, left);
            let mut corner = std::mem::replace(&mut self.corners[group], above);
            // Where the ways pay differently, they are compared after paying.
            if DIAGONAL == 2 {
                left += *next;
                above += *next;
                corner += self.capped(*next + *next);
            }
            let mut best = left.min(above);
            if TRACE {
                from_above |= above.simd_le(left).to_bitmask() << (4 * group);
            }
            if DIAGONAL > 0 {
                if TRACE {
                    from_corner |= corner.simd_le(best).to_bitmask() << (4 * group);
                }
                best = left.min(corner).min(above);
            }
            *next = self.capped(if DIAGONAL == 2 { best } else { *next + best });
        }
        (next, [(from_above & !from_corner) as u16, from_corner as u16])
    }

    #[inline(always)]
    fn capped(&self, sums: L::Four<S>) -> L::Four<S> {
        if WALLS && L::NEEDS_CAP { sums.min(L::Four::<S>::splat(self.simd, L::WALL)) } else { sums }
    }

    /// Turns four cells from each lane's row into four anti-diagonals.
    #[inline(always)]
    fn anti_diagonals<'a, C: Feeds<L>>(
        &self,
        row: impl Fn(usize) -> &'a [C; 4],
    ) -> [[L::Four<S>; 4]; 4] {
        let mut steps = [self.sums; 4];
        macro_rules! groups {
            ($($group:literal)*) => {$(
                let rows = [row($group), row($group + 4), row($group + 8), row($group + 12)];
                [steps[0][$group], steps[1][$group], steps[2][$group], steps[3][$group]] =
                    C::transposed::<S, WALLS>(self.simd, rows);
            )*};
        }
        groups!(0 1 2 3);
        steps
    }

    #[inline(always)]
    fn sum_of(&self, row: usize) -> L {
        let [a, b, c, d] = self.sums;
        [a.to_array(), b.to_array(), c.to_array(), d.to_array()][row % 4][row / 4 % 4]
    }

    #[inline(always)]
    fn record(codes: &mut [u16], step: usize, code: [u16; 2]) {
        if TRACE {
            codes[step * Self::PLANES..][..Self::PLANES].copy_from_slice(&code[..Self::PLANES]);
        }
    }
}

/// Where each lane stands relative to the first. Lanes past a short strip's end repeat its last row.
struct Edge<S: Simd, L: VectorLane> {
    /// In the cells if they are stored, in rising order.
    offsets: [usize; HEIGHT],
    /// In columns.
    lags: [L::Four<S>; 4],
    last_lag: usize,
}

impl<S: Simd, L: VectorLane> Edge<S, L> {
    #[inline(always)]
    fn new<C>(simd: S, strip: &Tile<'_, C, L>, layout: Layout) -> Self {
        let last_row = strip.rows.len() - 1;
        let (mut offsets, mut lags) = ([0; HEIGHT], [[L::WALL; 4]; 4]);
        for (row, offset) in offsets.iter_mut().enumerate() {
            *offset =
                (row.min(last_row) * strip.stride).saturating_sub(layout.lag(row.min(last_row)));
            lags[row % 4][row / 4] = L::from_i128(layout.lag(row) as i128);
        }
        Self {
            offsets,
            lags: lags.map(|lags| SimdBase::load_array(simd, lags)),
            last_lag: layout.lag(last_row),
        }
    }

    /// The last rows of a grid can run past the end of its cells.
    #[cold]
    fn padded_rows<C: Feeds<L>>(&self, cells: &[C]) -> [[C; 4]; HEIGHT] {
        let cell = |index: usize| cells.get(index).copied().unwrap_or_default();
        self.offsets.map(|offset| std::array::from_fn(|col| cell(offset + col)))
    }
}
