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

use std::cmp::Reverse;
use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::lanes::{self, LaneCells, Lanes};
use super::load::Feeds;
use super::sum::VectorLane;
use crate::grid::{SmallCells, SmallGrid};
use crate::simd::dispatch_sparingly;
use crate::solve::{Algorithm, Problem, Solution, Solver};

/// Fewer grids are quicker one by one.
const FEWEST_GRIDS: usize = 3;
/// About so many cells of each grid are transposed at a time, which fills half of an L1 cache.
const BATCH_CELLS: usize = 256;
/// Cells are transposed four at a time, so a batch may begin with up to this many from before it.
const MARGIN: usize = 3;

/// The memory that is reused from one stack of grids to the next.
#[derive(Default)]
pub(in crate::solve) struct Stack {
    order: Vec<usize>,
    integers: (Lanes<i32>, Transposed<i32>),
    decimals: (Lanes<f64>, Transposed<f64>),
}

impl Stack {
    /// A grid gets no solution if it calls for the general engine: it has no path, or a cell that
    /// is bad or huge, or too few grids are like it.
    pub fn solve(&mut self, solver: &Solver, grids: &[SmallGrid<'_>]) -> Vec<Option<Solution>> {
        let (problem, mut solutions) = (&solver.problem, vec![None; grids.len()]);
        if !lanes::serves(problem) || solver.algorithm != Algorithm::Auto {
            return solutions;
        }
        let kind = |&index: &usize| (grids[index].cells.type_number(), grids[index].shape.1);
        let fits =
            |&index: &usize| problem.check_fit(grids[index].shape.0, grids[index].shape.1).is_ok();
        self.order.clear();
        self.order.extend((0..grids.len()).filter(fits));
        if !grids.is_sorted_by(|a, b| {
            a.shape == b.shape && a.cells.type_number() == b.cells.type_number()
        }) {
            self.order.sort_by_cached_key(|index| (kind(index), Reverse(grids[*index].shape.0)));
        }
        for alike in self.order.chunk_by(|a, b| kind(a) == kind(b)) {
            macro_rules! solve {
                ($variant:ident, $memory:expr) => {
                    solve_alike(problem, $memory, alike, &mut solutions, |index| {
                        match grids[index] {
                            SmallGrid { shape, cells: SmallCells::$variant(cells) } => {
                                (shape, cells)
                            }
                            _ => unreachable!("grids that are alike have one type"),
                        }
                    })
                };
            }
            match grids[alike[0]].cells {
                SmallCells::U8(_) => solve!(U8, &mut self.integers),
                SmallCells::I32(_) => solve!(I32, &mut self.integers),
                SmallCells::F32(_) => solve!(F32, &mut self.decimals),
                SmallCells::F64(_) => solve!(F64, &mut self.decimals),
            }
        }
        solutions
    }
}

/// The grids come tallest first. One that has ended leaves its lane to a copy of the tallest.
fn solve_alike<'a, C: Feeds<L> + 'a, L: VectorLane>(
    problem: &Problem,
    (lanes, transposed): &mut (Lanes<L>, Transposed<L>),
    indices: &[usize],
    solutions: &mut [Option<Solution>],
    grid: impl Fn(usize) -> ((usize, usize), &'a [C]),
) {
    for mut group in indices.chunks(Lanes::<L>::COUNT).filter(|group| group.len() >= FEWEST_GRIDS) {
        let ((most_rows, cols), tallest) = grid(group[0]);
        let mut cells = [tallest; Lanes::<i32>::COUNT];
        cells.iter_mut().zip(group).for_each(|(cells, &index)| *cells = grid(index).1);
        let (mut row, mut are_safe) = (0, u64::MAX);
        // No path has more cells than this, or pays for more.
        let most = L::from_value(L::LIMIT / (most_rows + cols) as f64);
        lanes.start(cols);
        while let Some((&shortest, taller)) = group.split_last() {
            let rows = grid(shortest).0.0;
            while row < rows {
                let end = rows.min(row + BATCH_CELLS.div_ceil(cols));
                transposed.load(&cells, row..end, cols);
                are_safe &= transposed.prepare(problem.maximize, most);
                lanes.advance(problem, transposed, end);
                row = end;
            }
            let lane = taller.len();
            if are_safe >> lane & 1 == 1 {
                solutions[shortest] = lanes.solution(problem, lane);
            }
            (group, cells[lane]) = (taller, tallest);
        }
    }
}

/// Some rows of every lane's grid.
#[derive(Default)]
struct Transposed<L> {
    /// A vector for each cell, after [`MARGIN`] that are not used.
    cells: Vec<L>,
    rows: Range<usize>,
    cols: usize,
}

impl<L: VectorLane> Transposed<L> {
    const LANES: usize = Lanes::<L>::COUNT;

    fn load<C: Feeds<L>>(&mut self, grids: &[&[C]], rows: Range<usize>, cols: usize) {
        let (start, end) = (rows.start * cols, rows.end * cols);
        (self.rows, self.cols) = (rows, cols);
        self.cells.resize((MARGIN + end - start) * Self::LANES, L::default());
        dispatch_sparingly!(false, simd => {
            for (first_lane, four) in (0..Self::LANES).step_by(4).zip(grids.as_chunks::<4>().0) {
                let [a, b, c, d] = [0, 1, 2, 3].map(|lane| four[lane][start..end].as_chunks::<4>().0);
                let blocks = self.cells[MARGIN * Self::LANES..].chunks_exact_mut(4 * Self::LANES);
                for ((((a, b), c), d), to) in a.iter().zip(b).zip(c).zip(d).zip(blocks) {
                    transpose(simd, [a, b, c, d], &mut to[first_lane..]);
                }
                if (end - start) % 4 > 0 {
                    let last = four.map(|cells| last_four(&cells[..end]));
                    let to = (MARGIN + end - start - 4) * Self::LANES + first_lane;
                    transpose(simd, last.each_ref(), &mut self.cells[to..]);
                }
            }
        });
    }

    /// Negates the cells to maximise. Returns a bit for each lane whose cells are all walls or of a
    /// magnitude below `most`.
    fn prepare(&mut self, maximize: bool, most: L) -> u64 {
        dispatch_sparingly!(true, simd => prepare(simd, &mut self.cells[MARGIN * Self::LANES..], maximize, most))
    }
}

#[inline(always)]
fn prepare<S: Simd, L: VectorLane>(simd: S, cells: &mut [L], maximize: bool, most: L) -> u64 {
    let (zeros, walls) =
        (L::Block::<S>::splat(simd, L::default()), L::Block::<S>::splat(simd, L::WALL));
    let (low, high) =
        (L::Block::<S>::splat(simd, most.negated()), L::Block::<S>::splat(simd, most));
    let mut are_safe = zeros.simd_eq(zeros);
    for place in cells.chunks_exact_mut(Lanes::<L>::COUNT) {
        let cell = L::Block::<S>::from_slice(simd, place);
        let is_wall = cell.simd_eq(walls);
        // NaN fails every comparison.
        are_safe &= cell.simd_gt(low) & cell.simd_lt(high) | is_wall;
        if maximize {
            is_wall.select(walls, zeros - cell).store_slice(place);
        }
    }
    are_safe.to_bitmask()
}

/// Writes four lanes of four vectors.
#[inline(always)]
fn transpose<S: Simd, C: Feeds<L>, L: VectorLane>(simd: S, cells: [&[C; 4]; 4], to: &mut [L]) {
    for (index, column) in C::transposed::<S, true>(simd, cells).into_iter().enumerate() {
        column.store_slice(&mut to[index * Lanes::<L>::COUNT..][..4]);
    }
}

/// A grid of fewer cells is padded at the front.
#[inline(always)]
fn last_four<C: Copy + Default>(cells: &[C]) -> [C; 4] {
    cells.last_chunk().copied().unwrap_or_else(|| {
        let mut padded = [C::default(); 4];
        padded[4 - cells.len()..].copy_from_slice(cells);
        padded
    })
}

impl<L: VectorLane> LaneCells<L> for Transposed<L> {
    #[inline(always)]
    fn row<S: Simd>(
        &self,
        simd: S,
        row: usize,
        cols: Range<usize>,
    ) -> impl Iterator<Item = L::Block<S>> {
        let first = MARGIN + (row - self.rows.start) * self.cols;
        let cells =
            &self.cells[(first + cols.start) * Self::LANES..(first + cols.end) * Self::LANES];
        cells.chunks_exact(Self::LANES).map(
            #[inline(always)]
            move |cell| L::Block::<S>::from_slice(simd, cell),
        )
    }
}
