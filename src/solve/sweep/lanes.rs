//! Sweeps many grids of one width at once, with one grid in each SIMD lane.
//!
//! Every lane runs the textbook loop, so no lane waits for another, and sums and ties agree with
//! that loop to the bit. With `c` for the cell, the [`Recurrence`]s are:
//!
//! ```text
//!  corner  above  beyond      right-down   min(left, above) + c
//!  left    sum                diagonal     min(left, above, corner) + c
//!                             symmetric2   min(left + c, above + c, corner + 2c)
//!                             monotonic    min(above, corner) + c
//!                             seam         min(beyond, above, corner) + c
//! ```
//!
//! The kernel does not know where its cells come from: it asks a [`LaneCells`] for each row.

use std::hint::select_unpredictable;
use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdMask};

use super::sum::VectorLane;
use super::trace;
use crate::simd::{Aligned, dispatch_sparingly};
use crate::solve::problem::Recurrence;
use crate::solve::solution::Extras;
use crate::solve::{Endpoint, Moves, Problem, Route, Solution, Step};

/// So many grids are swept together.
pub(in crate::solve) const LANES: usize = 16;

/// A value for each lane. Sums of 32 bits fill only the first block. Those of 64 bits need both, which
/// also hides the longer wait for each addition.
pub(in crate::solve) type LaneVector<S, L> = [<L as VectorLane>::Block<S>; 2];

#[inline(always)]
pub(in crate::solve) fn load<S: Simd, L: VectorLane>(simd: S, lanes: &[L]) -> LaneVector<S, L> {
    let length = L::Block::<S>::LEN;
    [
        L::Block::<S>::from_slice(simd, &lanes[..length]),
        L::Block::<S>::from_slice(simd, &lanes[LANES - length..LANES]),
    ]
}

/// The cells of all the lanes' grids.
pub(in crate::solve) trait LaneCells<L: VectorLane> {
    /// Whether they are only swept with diagonal moves and for no path, which spares compiling the rest.
    const ARE_DISTANCES: bool = false;

    /// What a vector is made from.
    type Cell<'c>
    where
        Self: 'c;

    /// One for each of the columns, and the function that gives its vector: that cell of every grid. They are
    /// negated if the problem is to maximise, and no path through them may overflow an `L`.
    ///
    /// The two are apart because an iterator's own functions are compiled without the SIMD level.
    fn row<'c, S: Simd>(
        &'c self,
        simd: S,
        row: usize,
        cols: Range<usize>,
    ) -> (impl Iterator<Item = Self::Cell<'c>>, impl Fn(Self::Cell<'c>) -> LaneVector<S, L>);
}

/// The sums of the last row swept, in every lane.
#[derive(Default)]
pub(in crate::solve) struct Lanes<L> {
    /// A vector for each column, and one of walls on either side.
    sums: Aligned<L>,
    /// If a path is wanted, the two bit planes of each cell's [code](trace), with a bit for each lane.
    codes: Vec<[u16; 2]>,
    /// Room for the longest path.
    steps: Vec<Step>,
    rows: usize,
    cols: usize,
    /// The columns of the last row swept where a path may end.
    ends: Range<usize>,
}

/// Whether the lanes can solve this problem.
pub(in crate::solve) fn serves(problem: &Problem) -> bool {
    problem.recurrence().is_some()
        && matches!(problem.start(), Endpoint::Cell(0, 0) | Endpoint::Top)
        && matches!(problem.end(), Endpoint::Cell(-1, -1) | Endpoint::Bottom)
        && !problem.wants_costs
}

impl<L: VectorLane> Lanes<L> {
    pub fn start(&mut self, cols: usize) {
        self.sums.set_len((cols + 2) * LANES);
        self.sums.fill(L::WALL);
        (self.rows, self.cols) = (0, cols);
    }

    /// Sweeps on until the grids have so many rows.
    pub fn advance<C: LaneCells<L>>(&mut self, problem: &Problem, cells: &C, rows: usize) {
        debug_assert!(serves(problem) && rows > self.rows);
        if problem.wants_route {
            self.codes.resize(self.codes.len().max(rows * self.cols), [0; 2]);
        }
        let recurrence = problem.recurrence().expect("the lanes serve only sweeps");
        dispatch_sparingly!(true, simd => {
            if self.rows == 0 {
                self.first_row(simd, problem, recurrence, cells);
            }
            macro_rules! sweep {
                ($rule:ty) => {
                    if const { !C::ARE_DISTANCES } && problem.wants_route {
                        self.sweep::<_, $rule, true>(simd, problem, cells, rows)
                    } else {
                        self.sweep::<_, $rule, false>(simd, problem, cells, rows)
                    }
                };
            }
            match recurrence {
                Recurrence::Diagonal => sweep!(Diagonal),
                Recurrence::Symmetric2 => sweep!(Symmetric2),
                _ if const { C::ARE_DISTANCES } => unreachable!("series are warped with diagonal moves"),
                Recurrence::RightDown => sweep!(RightDown),
                Recurrence::Monotonic => sweep!(Monotonic),
                Recurrence::Seam => sweep!(Seam),
            }
        });
        let (open, ends) =
            (problem.open_cols(rows - 1..rows, self.cols), problem.end().cols(self.cols));
        (self.rows, self.ends) = (rows, ends.start.max(open.start)..ends.end.min(open.end));
    }

    /// Paths start here, and nothing lies above.
    #[inline(always)]
    fn first_row<S: Simd>(
        &mut self,
        simd: S,
        problem: &Problem,
        recurrence: Recurrence,
        cells: &impl LaneCells<L>,
    ) {
        let (zeros, walls) =
            (L::Block::<S>::splat(simd, L::default()), L::Block::<S>::splat(simd, L::WALL));
        let (open, starts) = (problem.open_cols(0..1, self.cols), problem.start().cols(self.cols));
        let (mut lefts, sums) = ([walls; 2], self.sums.chunks_exact_mut(LANES).skip(1));
        let (cells, vector_of) = cells.row(simd, 0, open);
        for (col, (sums, cell)) in sums.zip(cells).enumerate() {
            let (cells, mut starts_here) = (vector_of(cell), 0);
            for (block, sum) in sums.chunks_exact_mut(L::Block::<S>::LEN).enumerate() {
                let (left, cell) = (&mut lefts[block], cells[block]);
                *left = if recurrence.goes_right() { *left + cell } else { walls };
                if starts.contains(&col) {
                    let free = cell.simd_eq(walls).select(walls, zeros);
                    let fresh = if problem.exclude_start { free } else { zeros + cell };
                    starts_here |= fresh.simd_le(*left).to_bitmask() << (block * sum.len());
                    *left = left.min(fresh);
                }
                *left = left.min(walls);
                left.store_slice(sum);
            }
            if problem.wants_route {
                self.codes[col] = [starts_here as u16; 2];
            }
        }
        self.rows = 1;
    }

    #[inline(always)]
    fn sweep<S: Simd, R: StepRule, const TRACE: bool>(
        &mut self,
        simd: S,
        problem: &Problem,
        cells: &impl LaneCells<L>,
        rows: usize,
    ) {
        let walls = L::Block::<S>::splat(simd, L::WALL);
        // So that sums through walls cannot pile up. Doing it as they are loaded keeps it out of the
        // chain from left to right.
        macro_rules! load {
            ($sums:expr) => {{
                let [first, second] = load::<S, L>(simd, $sums);
                [capped::<S, L>(first, walls), capped::<S, L>(second, walls)]
            }};
        }
        for row in self.rows..rows {
            let open = problem.open_cols(row..row + 1, self.cols);
            let sums = &mut self.sums[open.start * LANES..(open.end + 2) * LANES];
            let (before, sums) = sums.split_at_mut(LANES);
            let (mut sum, later) = sums.split_at_mut(LANES);
            let (mut lefts, mut corners, mut aboves) = ([walls; 2], load!(before), load!(sum));
            let codes =
                if TRACE { &mut self.codes[row * self.cols..][open.clone()] } else { &mut [] };
            let mut codes = codes.iter_mut();
            let (cells, vector_of) = cells.row(simd, row, open);
            for (next, cell) in later.chunks_exact_mut(LANES).zip(cells) {
                let cell = vector_of(cell);
                let (beyonds, mut from_above, mut from_corner) = (load!(next), 0, 0);
                for block in 0..LANES / L::Block::<S>::LEN {
                    let (left, first_lane) = (lefts[block], block * L::Block::<S>::LEN);
                    let around = Around {
                        left,
                        corner: corners[block],
                        above: aboves[block],
                        beyond: beyonds[block],
                        walls,
                    };
                    let ([side, down, diagonal], to_pay) = R::ways::<S, L>(around, cell[block]);
                    let nearer = if R::HAS_CORNER { down.min(diagonal) } else { down };
                    let best = if R::HAS_SIDE { side.min(nearer) } else { nearer };
                    if TRACE {
                        from_above |= down.simd_le(best).to_bitmask() << first_lane;
                        from_corner |= if R::HAS_CORNER {
                            diagonal.simd_le(best).to_bitmask() << first_lane
                        } else {
                            0
                        };
                    }
                    lefts[block] = match to_pay {
                        Some(cell) => best + cell,
                        None => capped::<S, L>(best, walls),
                    };
                    lefts[block].store_slice(&mut sum[first_lane..][..L::Block::<S>::LEN]);
                }
                if let Some(code) = codes.next() {
                    // A tie goes to the later way, as in the textbook loop.
                    *code = [(from_above & !from_corner) as u16, from_corner as u16];
                }
                (corners, aboves, sum) = (aboves, beyonds, next);
            }
        }
    }

    /// For each lane, the least sum in some open columns of the last row swept.
    pub fn least_sums(&self, cols: Range<usize>) -> [L; LANES] {
        dispatch_sparingly!(false, simd => {
            let mut least = load::<_, L>(simd, &[L::WALL; LANES]);
            for sums in &self.sums.as_chunks::<LANES>().0[1..][cols] {
                let [first, second] = load::<_, L>(simd, sums);
                least = [least[0].min(first), least[1].min(second)];
            }
            let (mut lanes, length) = ([L::WALL; LANES], least[0].as_slice().len());
            least[0].store_slice(&mut lanes[..length]);
            least[1].store_slice(&mut lanes[LANES - length..]);
            lanes
        })
    }

    /// For a grid that ends with the last row swept. It leaves the `solution` alone if there is no path.
    #[inline(always)]
    pub fn finish(&mut self, problem: &Problem, lane: usize, solution: &mut Option<Solution>) {
        let (rows, cols) = (self.rows, self.cols);
        let sum = |col: usize| self.sums[(col + 1) * LANES + lane];
        let end =
            self.ends.clone().reduce(|best, col| if sum(col) < sum(best) { col } else { best });
        let Some((end, sum)) =
            end.map(|end| (end, sum(end))).filter(|(_, sum)| sum.cost().is_some())
        else {
            return;
        };
        let extras = problem
            .wants_route
            .then(|| self.route_to((rows - 1) * cols + end, lane, problem.moves));
        // Adding to zero keeps zero positive.
        let sum = if problem.maximize { L::default().plus(sum.negated()) } else { sum };
        solution.get_or_insert_with(|| Solution::of_cost((rows, cols), sum.to_cost(), extras));
    }

    /// Cells are counted row after row, so that each step back is one subtraction.
    #[inline(never)]
    fn route_to(&mut self, mut cell: usize, lane: usize, moves: Moves) -> Box<Extras> {
        let steps_by_code =
            [0, 1, 2].map(|code| trace::step_of(code, moves).expect("only a start has no step"));
        let (cols, mut first) = (self.cols, self.rows + self.cols);
        let (from_side, steps) =
            (if steps_by_code[0] == Step::Right { 1 } else { cols - 1 }, &mut self.steps);
        steps.resize(first, Step::Right);
        loop {
            let [from_above, from_corner] = self.codes[cell].map(|plane| plane & 1 << lane != 0);
            if from_above & from_corner {
                debug_assert!(cell < cols, "paths start in the first row");
                let route = Route::of_steps((0, cell), &steps[first..]);
                return Box::new(Extras { route: Some(route), costs: None });
            }
            first -= 1;
            steps[first] = steps_by_code[usize::from(from_above) + 2 * usize::from(from_corner)];
            cell -= select_unpredictable(
                from_corner,
                cols + 1,
                select_unpredictable(from_above, cols, from_side),
            );
        }
    }
}

#[inline(always)]
fn capped<S: Simd, L: VectorLane>(sums: L::Block<S>, walls: L::Block<S>) -> L::Block<S> {
    if L::NEEDS_CAP { sums.min(walls) } else { sums }
}

/// The sums that a cell can be entered from.
struct Around<V> {
    left: V,
    corner: V,
    above: V,
    beyond: V,
    walls: V,
}

/// A [`Recurrence`], as a type that the kernel is compiled for.
trait StepRule {
    const HAS_SIDE: bool = true;
    const HAS_CORNER: bool = true;

    /// What is compared for the steps from the side, from above and from the corner, and what the
    /// best of them still has to pay.
    #[inline(always)]
    fn ways<S: Simd, L: VectorLane>(
        sums: Around<L::Block<S>>,
        cell: L::Block<S>,
    ) -> Ways<L::Block<S>> {
        ([sums.left, sums.above, sums.corner], Some(cell))
    }
}

type Ways<V> = ([V; 3], Option<V>);

struct RightDown;
struct Diagonal;
struct Symmetric2;
struct Monotonic;
struct Seam;

impl StepRule for RightDown {
    const HAS_CORNER: bool = false;
}

impl StepRule for Diagonal {}

impl StepRule for Symmetric2 {
    #[inline(always)]
    fn ways<S: Simd, L: VectorLane>(
        sums: Around<L::Block<S>>,
        cell: L::Block<S>,
    ) -> Ways<L::Block<S>> {
        let twice = capped::<S, L>(cell + cell, sums.walls);
        ([sums.left + cell, sums.above + cell, sums.corner + twice], None)
    }
}

impl StepRule for Monotonic {
    const HAS_SIDE: bool = false;
}

impl StepRule for Seam {
    #[inline(always)]
    fn ways<S: Simd, L: VectorLane>(
        sums: Around<L::Block<S>>,
        cell: L::Block<S>,
    ) -> Ways<L::Block<S>> {
        ([sums.beyond, sums.above, sums.corner], Some(cell))
    }
}
