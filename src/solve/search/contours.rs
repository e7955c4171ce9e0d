//! A search over decimal sums that needs no heap.
//!
//! Sums are sorted only into contours, each no wider than the cheapest step. No cell of a contour
//! can then improve another, so all of them are final together, and can be stepped from in any order
//! and without a branch. The width is a power of two, which keeps this exact under rounding.
//!
//! Only sums are stored. The path is read off them afterwards, with ties settled as the heap would.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, f64x4};

use super::map::{Map, Node};
use super::queue::{Buckets, Queue};
use super::{Found, MAX_BUCKETS, Search};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::Value;
use crate::simd;
use crate::solve::route::{Position, Step};
use crate::solve::{Problem, Route, Weights};

/// Costs within this range neither lose bits nor add up to an overflow.
const SAFE_COSTS: std::ops::Range<f64> = 1e-200..1e200;
/// A cell's neighbours lie in three rows of four lanes, of which the last is idle.
const LANES: usize = 4;

struct Contours<'a, C> {
    problem: &'a Problem,
    cells: &'a [C],
    rows: usize,
    cols: usize,
    /// The best so far for each cell.
    sums: Vec<f64>,
    contours_per_unit: f64,
    queue: Buckets,
}

impl Search<'_> {
    /// `None` if the costs range too widely, or the sums do not fit in memory.
    pub(super) fn by_contours<C: Value>(&self, cells: &[C]) -> Option<Result<Found>> {
        let (problem, grid) = (self.problem, self.grid);
        let least = least(cells);
        let (cheapest, dearest) = (least.to_f64(), grid.extent.high);
        let width = f64::from_bits(cheapest.to_bits() >> 52 << 52);
        // A diagonal step costs less than one and a half of the dearest cell.
        let span = 1.5 * dearest / width + 1.0;
        let sum_bytes =
            if problem.weights == Weights::Geometric { 0 } else { size_of::<f64>() * cells.len() };
        let suits = SAFE_COSTS.contains(&cheapest)
            && span < MAX_BUCKETS.min(cells.len()) as f64
            && self.solver.memory.check(2 * (self.bytes + sum_bytes), "").is_ok();
        suits.then(|| {
            let contours = Contours {
                problem,
                cells,
                rows: grid.rows,
                cols: grid.cols,
                sums: self.pool.filled(f64::INFINITY, cells.len()),
                contours_per_unit: width.recip(),
                queue: Buckets::new(span as usize),
            };
            contours.search(|queued| self.check_limits(sum_bytes + queued))
        })
    }
}

/// Several running minimums do not wait for each other.
fn least<C: Value>(cells: &[C]) -> C {
    let lesser = |least: C, &cell: &C| if cell < least { cell } else { least };
    let ((blocks, rest), mut leasts) = (cells.as_chunks::<16>(), [C::WALL; 16]);
    for block in blocks {
        leasts.iter_mut().zip(block).for_each(|(least, cell)| *least = lesser(*least, cell));
    }
    leasts.iter().chain(rest).fold(C::WALL, lesser)
}

impl<C: Value> Contours<'_, C> {
    fn search(mut self, check_limits: impl Fn(usize) -> Result<()>) -> Result<Found> {
        let (problem, rows, cols) = (self.problem, self.rows, self.cols);
        for (row, col) in problem.start().cells(rows, cols) {
            let (index, cell) = (row * cols + col, self.cells[row * cols + col]);
            if !cell.is_wall() {
                self.sums[index] = if problem.start_is_free() { 0.0 } else { cell.to_f64() };
                self.queue.push(self.contour_of(index), index as Node);
            }
        }
        let (mut batch, mut improved) = (Vec::new(), Vec::new());
        while let Some(contour) = self.queue.pop_cheapest(&mut batch) {
            // A cell that was improved has also been queued in an earlier contour.
            let (mut kept, least) = (0, contour as f64 / self.contours_per_unit);
            for position in 0..batch.len() {
                batch[kept] = batch[position];
                kept += usize::from(self.sums[batch[position] as usize] >= least);
            }
            batch.truncate(kept);
            let has_end =
                dispatch!(simd::level(), simd => self.spread(simd, &batch, &mut improved));
            if has_end && !problem.wants_costs {
                break;
            }
            self.enqueue(&batch, &improved);
            check_limits(self.queue.bytes())?;
        }
        let ends = problem.end().cells(rows, cols).filter(|&end| self.sum_at(end).is_finite());
        let end = ends.min_by_key(|&end| (self.sum_at(end).to_bits(), self.way_into(end)));
        let step_into = |position| Some(problem.moves.steps()[self.way_into(position)?.step]);
        Ok(Found {
            cost: end.map(|end| Cost::Decimal(self.sum_at(end))),
            route: if problem.wants_route {
                end.map(|end| Route::walk_back(end, step_into))
            } else {
                None
            },
            costs: problem.wants_costs.then_some(self.sums),
        })
    }

    #[inline(always)]
    fn contour_of(&self, index: usize) -> u64 {
        ((self.sums[index] * self.contours_per_unit) as i64).cast_unsigned()
    }

    /// Steps from each of `batch`, and notes which slots around it were `improved`. Returns whether
    /// an end is among them.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, batch: &[Node], improved: &mut Vec<u16>) -> bool {
        let (problem, rows, cols) = (self.problem, self.rows, self.cols);
        let (end_rows, end_cols) = (problem.end().rows(rows), problem.end().cols(cols));
        let is_geometric = problem.weights == Weights::Geometric;
        let mut lengths = [[f64::INFINITY; LANES]; 3];
        for &step in problem.moves.steps() {
            let (row, col) = step.after((1, 1));
            lengths[row][col] = if is_geometric { step.geometric_cost(1.0, 1.0) } else { 1.0 };
        }
        let (left_share, entered_share) = if is_geometric { (0.5, 0.5) } else { (0.0, 1.0) };

        let mut has_end = false;
        improved.clear();
        for &node in batch {
            let (row, col) = ((node / cols as Node) as usize, (node % cols as Node) as usize);
            has_end |= end_rows.contains(&row) & end_cols.contains(&col);
            if row == 0 || row + 1 == rows || col == 0 || col + 2 >= cols {
                improved.push(self.spread_at_edge((row, col)));
                continue;
            }
            let index = node as usize;
            let (sum, left) = (self.sums[index], left_share * self.cells[index].to_f64());
            let mut slots = 0;
            for (line, lengths) in lengths.iter().enumerate() {
                let first = index + line * cols - cols - 1;
                let (cells, sums) =
                    (&self.cells[first..][..LANES], &mut self.sums[first..][..LANES]);
                let entered = f64x4::from_fn(simd, |lane| cells[lane].widened()) * entered_share;
                let offered = f64x4::load_array_ref(simd, lengths) * (entered + left) + sum;
                let known = f64x4::from_slice(simd, sums);
                slots |= offered.simd_lt(known).to_bitmask() << (LANES * line);
                known.min(offered).store_slice(sums);
            }
            improved.push(slots as u16);
        }
        has_end
    }

    #[inline(never)]
    fn spread_at_edge(&mut self, from: Position) -> u16 {
        let mut slots = 0;
        for &step in self.problem.moves.steps() {
            let (to, (line, lane)) = (step.after(from), step.after((1, 1)));
            if let Some(offered) = self.sum_by(from, step)
                && offered < self.sum_at(to)
            {
                self.sums[to.0 * self.cols + to.1] = offered;
                slots |= 1 << (LANES * line + lane);
            }
        }
        slots
    }

    /// Several cells' slots go in one word, so that the end of the loop is seldom mispredicted.
    fn enqueue(&mut self, batch: &[Node], improved: &[u16]) {
        const CELLS: usize = 4;
        let offsets: [usize; 16] = std::array::from_fn(|slot| {
            (slot / LANES * self.cols + slot % LANES).wrapping_sub(self.cols + 1)
        });
        for (nodes, slots) in batch.chunks(CELLS).zip(improved.chunks(CELLS)) {
            let mut bits = slots.iter().rfold(0, |bits, &slots| bits << 16 | u64::from(slots));
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                let index = (nodes[bit / 16] as usize).wrapping_add(offsets[bit % 16]);
                self.queue.push(self.contour_of(index), index as Node);
                bits &= bits - 1;
            }
        }
    }

    fn sum_at(&self, (row, col): Position) -> f64 {
        self.sums[row * self.cols + col]
    }

    /// The sum that a step offers, unless it starts or ends outside the grid.
    fn sum_by(&self, from: Position, step: Step) -> Option<f64> {
        let cell = |(row, col): Position| {
            (row < self.rows && col < self.cols)
                .then(|| self.cells[row * self.cols + col].widened())
        };
        let (left, entered) = (cell(from)?, cell(step.after(from))?);
        let is_geometric = self.problem.weights == Weights::Geometric;
        Some(
            self.sum_at(from)
                + if is_geometric { step.geometric_cost(left, entered) } else { entered },
        )
    }

    /// The first way that a heap would find into a cell that has been reached. A start has none.
    fn way_into(&self, to: Position) -> Option<Way> {
        if self.problem.start().covers(to, self.rows, self.cols) {
            return None;
        }
        let ways = self.problem.moves.steps().iter().enumerate().filter_map(|(index, &step)| {
            let from = step.before(to);
            (self.sum_by(from, step)? == self.sum_at(to)).then(|| Way {
                sum_bits: self.sum_at(from).to_bits(),
                node: Map::node_in(self.cols, from),
                step: index,
            })
        });
        ways.min()
    }
}

/// A step from a node that has a sum. The fields are in the order that a heap goes by.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    sum_bits: u64,
    node: Node,
    step: usize,
}
