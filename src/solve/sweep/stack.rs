//! Puts small grids into the [lanes](super::lanes).
//!
//! Grids of one type and width go together. A few rows at a time are read where they lie, and
//! transposed so that a vector holds one cell of them all:
//!
//! ```text
//!  grid a   a0 a1 a2 ...          cell 0   a0 b0 c0 ...
//!  grid b   b0 b1 b2 ...    =>    cell 1   a1 b1 c1 ...
//!  grid c   c0 c1 c2 ...          cell 2   a2 b2 c2 ...
//! ```

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase};

use super::lanes::{self, LANES, LaneCells, LaneVector, Lanes};
use super::load::Feeds;
use super::sum::{Lane, VectorLane};
use crate::grid::{SmallCells, SmallGrid, Value};
use crate::simd::{Aligned, CACHE_LINE, dispatch_sparingly, prefetch};
use crate::solve::{Algorithm, Moves, Problem, Solution, Solver};

/// Fewer grids are quicker one by one.
const FEWEST_GRIDS: usize = 3;
/// About so much is transposed at a time, which stays in the L1 cache beside the grids.
const BATCH_BYTES: usize = 8 << 10;
/// Cells are transposed four at a time, so a batch may begin with up to this many from before it.
const MARGIN: usize = 3;

/// The memory that is reused from one stack of grids to the next.
#[derive(Default)]
pub(crate) struct Stack {
    order: Vec<Key>,
    integers: (Lanes<i32>, Transposed<i32>),
    decimals: (Lanes<f64>, Transposed<f64>),
}

impl Stack {
    pub fn serves(solver: &Solver) -> bool {
        lanes::serves(&solver.problem) && solver.algorithm == Algorithm::Auto
    }

    /// A grid gets no solution if it calls for the general engine: it has no path, or a cell that
    /// is huge, or too few grids are like it.
    pub fn solve(&mut self, solver: &Solver, grids: &[SmallGrid<'_>]) -> Vec<Option<Solution>> {
        let (problem, mut solutions) =
            (&solver.problem, Vec::from_iter(grids.iter().map(|_| None)));
        if !Self::serves(solver) {
            return solutions;
        }
        let fits = |grid: &SmallGrid<'_>| problem.check_fit(grid.shape.0, grid.shape.1).is_ok();
        self.order.clear();
        self.order.extend(grids.iter().enumerate().map(Key::of));
        // Of the problems that the lanes serve, only a triangle can refuse a shape.
        if problem.moves == Moves::Triangle {
            self.order.retain(|key| fits(&grids[key.index()]));
        }
        self.order.sort_unstable();
        for alike in self.order.chunk_by(|a, b| a.is_like(*b)) {
            macro_rules! solve {
                ($variant:ident, $memory:expr) => {
                    solve_alike(problem, $memory, alike, &mut solutions, |key| {
                        match grids[key.index()].cells {
                            SmallCells::$variant(cells) => cells,
                            _ => unreachable!("grids that are alike have one type"),
                        }
                    })
                };
            }
            match grids[alike[0].index()].cells {
                SmallCells::U8(_) => solve!(U8, &mut self.integers),
                SmallCells::I32(_) => solve!(I32, &mut self.integers),
                SmallCells::F32(_) => solve!(F32, &mut self.decimals),
                SmallCells::F64(_) => solve!(F64, &mut self.decimals),
            }
        }
        solutions
    }
}

/// A grid's type, width, height and index in one number, which sorts the tallest of a kind first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    #[inline]
    fn of((index, SmallGrid { shape: (rows, cols), cells }): (usize, &SmallGrid<'_>)) -> Self {
        debug_assert!(index < 1 << 32 && *cols < 1 << 14 && *rows < 1 << 16);
        Self(
            u64::from(cells.type_number()) << 62
                | (*cols as u64) << 48
                | u64::from(!(*rows as u16)) << 32
                | index as u64,
        )
    }

    fn is_like(self, other: Self) -> bool {
        self.0 >> 48 == other.0 >> 48
    }

    fn shape(self) -> (usize, usize) {
        (usize::from(!((self.0 >> 32) as u16)), (self.0 >> 48) as usize % (1 << 14))
    }

    fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The grids come tallest first. One that has ended leaves its lane to a copy of the tallest.
fn solve_alike<'a, C: Feeds<L> + LaneCell, L: VectorLane>(
    problem: &Problem,
    (lanes, transposed): &mut (Lanes<L>, Transposed<L>),
    keys: &[Key],
    solutions: &mut [Option<Solution>],
    cells_of: impl Fn(Key) -> &'a [C],
) {
    for group in keys.chunks(LANES).filter(|group| group.len() >= FEWEST_GRIDS) {
        let ((most_rows, cols), tallest) = (group[0].shape(), cells_of(group[0]));
        let mut cells = [tallest; LANES];
        cells.iter_mut().zip(group).for_each(|(cells, &key)| *cells = cells_of(key));
        let are_safe = C::safe_grids(&cells[..group.len()], most_rows + cols);
        let mut row = 0;
        lanes.start(cols);
        for (lane, key) in group.iter().enumerate().rev() {
            let rows = key.shape().0;
            while row < rows {
                let end = rows.min(row + (BATCH_BYTES / size_of::<[L; LANES]>()).div_ceil(cols));
                transposed.load(&cells, (row..end, cols), problem.maximize);
                lanes.advance(problem, transposed, end);
                row = end;
            }
            if are_safe >> lane & 1 == 1 {
                lanes.finish(problem, lane, &mut solutions[key.index()]);
            }
            cells[lane] = tallest;
        }
    }
}

trait LaneCell: Sized {
    /// A bit for each grid whose sums the lanes can hold, if no path pays for more than `most_cells`.
    /// The lanes of the others may wrap around, and are not looked at.
    fn safe_grids(_grids: &[&[Self]], _most_cells: usize) -> u32 {
        u32::MAX
    }
}

impl LaneCell for u8 {}
impl LaneCell for f32 {}

impl LaneCell for i32 {
    fn safe_grids(grids: &[&[i32]], most_cells: usize) -> u32 {
        let limit = (i32::LIMIT / most_cells as f64) as u32;
        grids_with_only(grids, |cell| (cell.unsigned_abs() <= limit) | cell.is_wall())
    }
}

impl LaneCell for f64 {
    fn safe_grids(grids: &[&[f64]], most_cells: usize) -> u32 {
        let limit = f64::LIMIT / most_cells as f64;
        grids_with_only(grids, |cell| (cell.abs() <= limit) | cell.is_wall())
    }
}

#[inline(always)]
fn grids_with_only<C: Copy>(grids: &[&[C]], is_safe: impl Fn(C) -> bool) -> u32 {
    dispatch_sparingly!(false, _simd => {
        let mut bits = 0;
        for (lane, cells) in grids.iter().enumerate() {
            let unsafe_cells = cells.iter().fold(0, |count, &cell| count + u32::from(!is_safe(cell)));
            bits |= u32::from(unsafe_cells == 0) << lane;
        }
        bits
    })
}

/// Some rows of every lane's grid.
#[derive(Default)]
struct Transposed<L> {
    /// A vector for each cell, after [`MARGIN`] that are not used.
    cells: Aligned<L>,
    rows: Range<usize>,
    cols: usize,
}

impl<L: VectorLane> Transposed<L> {
    fn load<C: Feeds<L>>(
        &mut self,
        grids: &[&[C]],
        (rows, cols): (Range<usize>, usize),
        negates: bool,
    ) {
        let (start, end) = (rows.start * cols, rows.end * cols);
        (self.rows, self.cols) = (rows, cols);
        self.cells.set_len((MARGIN + end - start) * LANES);
        dispatch_sparingly!(false, simd => {
            for (first_lane, &[a, b, c, d]) in (0..LANES).step_by(4).zip(grids.as_chunks().0) {
                let blocks = |cells| <[C]>::as_chunks::<4>(cells).0;
                let rows = blocks(&a[start..end]).iter().zip(blocks(&b[start..end])).zip(blocks(&c[start..end])).zip(blocks(&d[start..end]));
                let places = self.cells[MARGIN * LANES..].chunks_exact_mut(4 * LANES);
                // In a stack the next group follows this one. Each turn asks for as many of its cells as it takes.
                let (stack, mut ahead) = (a, LANES * a.len() + 4 * start);
                for ((((a, b), c), d), to) in rows.zip(places) {
                    (0..16).step_by(CACHE_LINE / size_of::<C>()).for_each(|cell| prefetch(stack, ahead + cell));
                    ahead += 16;
                    transpose(simd, [a, b, c, d], &mut to[first_lane..]);
                }
                if (end - start) % 4 > 0 {
                    let last = [&last_four(a, end), &last_four(b, end), &last_four(c, end), &last_four(d, end)];
                    let to = (MARGIN + end - start - 4) * LANES + first_lane;
                    transpose(simd, last, &mut self.cells[to..]);
                }
            }
            if negates {
                negate(simd, &mut self.cells);
            }
        });
    }
}

#[inline(always)]
fn negate<S: Simd, L: VectorLane>(simd: S, cells: &mut [L]) {
    let (zeros, walls) =
        (L::Block::<S>::splat(simd, L::default()), L::Block::<S>::splat(simd, L::WALL));
    for place in cells.chunks_exact_mut(L::Block::<S>::LEN) {
        let cell = L::Block::<S>::from_slice(simd, place);
        cell.simd_eq(walls).select(walls, zeros - cell).store_slice(place);
    }
}

/// Writes four lanes of four vectors.
#[inline(always)]
fn transpose<S: Simd, C: Feeds<L>, L: VectorLane>(simd: S, cells: [&[C; 4]; 4], to: &mut [L]) {
    for (index, column) in C::transposed::<S, true>(simd, cells).into_iter().enumerate() {
        column.store_slice(&mut to[index * LANES..][..4]);
    }
}

/// The four cells before `end`, padded at the front if there are fewer.
#[inline(always)]
fn last_four<C: Copy + Default>(cells: &[C], end: usize) -> [C; 4] {
    let cells = &cells[..end];
    cells.last_chunk().copied().unwrap_or_else(|| {
        let mut padded = [C::default(); 4];
        padded[4 - cells.len()..].copy_from_slice(cells);
        padded
    })
}

impl<L: VectorLane> LaneCells<L> for Transposed<L> {
    type Cell<'c>
        = &'c [L]
    where
        L: 'c;

    #[inline(always)]
    fn row<'c, S: Simd>(
        &'c self,
        simd: S,
        row: usize,
        cols: Range<usize>,
    ) -> (impl Iterator<Item = Self::Cell<'c>>, impl Fn(Self::Cell<'c>) -> LaneVector<S, L>) {
        let first = MARGIN + (row - self.rows.start) * self.cols;
        let cells = &self.cells[(first + cols.start) * LANES..(first + cols.end) * LANES];
        (
            cells.chunks_exact(LANES),
            #[inline(always)]
            move |cell| lanes::load::<S, L>(simd, cell),
        )
    }
}
