//! The default problem on small grids of one shape, with one grid in each SIMD lane.
//!
//! Every lane runs the textbook loop, so no lane waits for another and decimals agree to the bit.
//! A row is loaded from each grid, and transposed so that a vector holds one cell of them all:
//!
//! ```text
//!  grid a   a0 a1 a2 ...          column 0   a0 b0 c0 ...
//!  grid b   b0 b1 b2 ...    =>    column 1   a1 b1 c1 ...
//!  grid c   c0 c1 c2 ...          column 2   a2 b2 c2 ...
//! ```

use fearless_simd::{Simd, SimdBase, SimdElement, SimdMask, SimdWiden, dispatch};

use super::sum::Lane;
use crate::cost::Cost;
use crate::grid::Value;
use crate::simd::{self, prefetch};

/// The lanes of the widest vector.
pub(crate) const GRIDS: usize = 16;
/// Wider grids are as quick in the wavefront.
pub(crate) const MAX_COLS: usize = 64;

/// How far apart grids of this many cells must lie. A row's last load may overrun it.
pub(crate) fn stride(cells: usize) -> usize {
    cells.next_multiple_of(GRIDS) + GRIDS
}

/// Grids of one shape, each `stride` cells after the last.
#[derive(Clone, Copy)]
pub(crate) struct Group<'a, C> {
    /// With room for [`GRIDS`] grids, and for as many cells more.
    pub cells: &'a [C],
    pub stride: usize,
    pub shape: (usize, usize),
    pub count: usize,
    /// Cells that will be needed next. They are brought into the cache meanwhile.
    pub ahead: &'a [C],
}

/// A grid gets no cost if it has no path, or a cell that calls for the general engine.
pub(crate) fn costs<C: LaneCell>(group: Group<'_, C>) -> [Option<Cost>; GRIDS] {
    debug_assert!(group.count <= GRIDS && (1..=MAX_COLS).contains(&group.shape.1));
    dispatch!(simd::level(), simd => sweep(simd, group))
}

#[inline(always)]
fn sweep<S: Simd, C: LaneCell>(simd: S, group: Group<'_, C>) -> [Option<Cost>; GRIDS] {
    let Group { cells, stride, shape: (rows, cols), count, ahead } = group;
    let lanes = C::Cells::<S>::LEN;
    let mut ahead = ahead.chunks(lanes * cols);
    let (zeros, walls) = (C::sums(simd, false), C::sums(simd, true));
    let mut costs = [None; GRIDS];
    let mut columns = [C::Cells::<S>::splat(simd, C::default()); MAX_COLS];
    let mut frontier = [walls; MAX_COLS];
    for first in (0..count).step_by(lanes) {
        let frontier = &mut frontier[..cols];
        frontier.fill(walls);
        frontier[0] = zeros;
        let mut are_plain = Mask::<S, C>::splat(simd, true);
        for row in 0..rows {
            for col in (0..cols).step_by(lanes) {
                let block = &cells[first * stride + row * cols + col..];
                transpose(simd, block, stride, &mut columns[col..][..lanes]);
            }
            prefetch(ahead.next().unwrap_or_default());
            let mut left = walls;
            for (sum, &column) in frontier.iter_mut().zip(&columns) {
                are_plain &= C::are_plain::<S>(column, rows + cols);
                left = C::step::<S>(left, *sum, column);
                *sum = left;
            }
        }
        let are_plain = are_plain.to_bitmask();
        for (lane, cost) in costs[first..][..lanes].iter_mut().enumerate() {
            if are_plain >> lane & 1 == 1 {
                *cost = C::cost::<S>(&frontier[cols - 1], lane);
            }
        }
    }
    costs
}

/// Interleaving the two halves of a square, once for each bit of its side, transposes it.
#[inline(always)]
fn transpose<S: Simd, V: SimdBase<S>>(
    simd: S,
    cells: &[V::Element],
    stride: usize,
    columns: &mut [V],
) {
    let mut square = [columns[0]; GRIDS];
    for (lane, row) in square[..V::LEN].iter_mut().enumerate() {
        *row = V::from_slice(simd, &cells[lane * stride..][..V::LEN]);
    }
    for _ in 0..V::LEN.ilog2() {
        let before = square;
        for row in 0..V::LEN / 2 {
            (square[2 * row], square[2 * row + 1]) =
                before[row].interleave(before[row + V::LEN / 2]);
        }
    }
    columns.copy_from_slice(&square[..V::LEN]);
}

/// A type of cell that grids can be swept in lanes in.
pub(crate) trait LaneCell: SimdElement + Default {
    type Cells<S: Simd>: SimdBase<S, Element = Self>;
    type Sums<S: Simd>: Copy;

    fn sums<S: Simd>(simd: S, are_walls: bool) -> Self::Sums<S>;

    /// Which cells the sums can hold `steps` of.
    fn are_plain<S: Simd>(cells: Self::Cells<S>, steps: usize) -> Mask<S, Self>;

    fn step<S: Simd>(
        left: Self::Sums<S>,
        above: Self::Sums<S>,
        cells: Self::Cells<S>,
    ) -> Self::Sums<S>;

    fn cost<S: Simd>(sums: &Self::Sums<S>, lane: usize) -> Option<Cost>;
}

type Mask<S, C> = <<C as LaneCell>::Cells<S> as SimdBase<S>>::Mask;

impl LaneCell for i32 {
    type Cells<S: Simd> = S::i32s;
    type Sums<S: Simd> = S::i32s;

    #[inline(always)]
    fn sums<S: Simd>(simd: S, are_walls: bool) -> S::i32s {
        S::i32s::splat(simd, if are_walls { Self::WALL } else { 0 })
    }

    #[inline(always)]
    fn are_plain<S: Simd>(cells: S::i32s, steps: usize) -> S::mask32s {
        let most = (Self::LIMIT / steps as f64) as Self;
        cells.simd_lt(most) & cells.simd_gt(-most)
    }

    #[inline(always)]
    fn step<S: Simd>(left: S::i32s, above: S::i32s, cells: S::i32s) -> S::i32s {
        left.min(above) + cells
    }

    #[inline(always)]
    fn cost<S: Simd>(sums: &S::i32s, lane: usize) -> Option<Cost> {
        sums[lane].cost()
    }
}

impl LaneCell for f64 {
    type Cells<S: Simd> = S::f64s;
    type Sums<S: Simd> = S::f64s;

    #[inline(always)]
    fn sums<S: Simd>(simd: S, are_walls: bool) -> S::f64s {
        S::f64s::splat(simd, if are_walls { Self::WALL } else { 0.0 })
    }

    /// A sum that overflows upward is as good as a wall. NaN fails any comparison.
    #[inline(always)]
    fn are_plain<S: Simd>(cells: S::f64s, steps: usize) -> S::mask64s {
        cells.simd_gt(-Self::LIMIT / steps as f64)
    }

    #[inline(always)]
    fn step<S: Simd>(left: S::f64s, above: S::f64s, cells: S::f64s) -> S::f64s {
        left.min(above) + cells
    }

    #[inline(always)]
    fn cost<S: Simd>(sums: &S::f64s, lane: usize) -> Option<Cost> {
        sums[lane].cost()
    }
}

/// The sums are `f64`, so they take two vectors.
impl LaneCell for f32 {
    type Cells<S: Simd> = S::f32s;
    type Sums<S: Simd> = [S::f64s; 2];

    #[inline(always)]
    fn sums<S: Simd>(simd: S, are_walls: bool) -> [S::f64s; 2] {
        [f64::sums(simd, are_walls); 2]
    }

    #[inline(always)]
    fn are_plain<S: Simd>(cells: S::f32s, _: usize) -> S::mask32s {
        cells.simd_gt(Self::NEG_INFINITY)
    }

    #[inline(always)]
    fn step<S: Simd>(left: [S::f64s; 2], above: [S::f64s; 2], cells: S::f32s) -> [S::f64s; 2] {
        let (low, high) = cells.widen();
        [f64::step::<S>(left[0], above[0], low), f64::step::<S>(left[1], above[1], high)]
    }

    #[inline(always)]
    fn cost<S: Simd>(sums: &[S::f64s; 2], lane: usize) -> Option<Cost> {
        sums[lane / S::f64s::LEN][lane % S::f64s::LEN].cost()
    }
}
