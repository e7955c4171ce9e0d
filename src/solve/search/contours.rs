//! A search over decimal sums that needs no heap.
//!
//! Sums are sorted only into contours, each about as wide as a cheap step, and the cells of one are
//! stepped from in any order and without a branch. A cell that a still cheaper step then improves
//! is queued again, so every sum is final once its contour is empty.
//!
//! Where costs are even, a cell's contour also counts a lower bound on the rest of its path, as in
//! A*. The bound falls by less than any step costs, so no step leads back to an earlier contour.
//!
//! Only sums are stored. The path is read off them afterwards, with ties settled as the heap would.

use fearless_simd::{Select, Simd, SimdBase, SimdMask, dispatch, f64x4};

use super::ends::Unreached;
use super::map::{Map, Node};
use super::queue::{Buckets, Queue};
use super::spacing::{Bound, Spacing};
use super::visits::Visits;
use super::{Found, Search};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Strip, Value};
use crate::simd;
use crate::solve::route::{Position, Step, geometric_cost};
use crate::solve::{Endpoint, Problem, Route, Weights};

/// Cheap cells that lie together are stepped from again and again. After this many times for each
/// cell of the grid, the heap takes over.
const MOST_STEPS_PER_CELL: usize = 4;
/// A cell's neighbours lie in three rows of four lanes, of which the last is idle.
const LANES: usize = 4;
/// A contour's cells lie far apart. So many are stepped from while the memory around them is at hand,
/// and that of the next ones is on its way.
const BLOCK: usize = 16;

struct Contours<'a, C> {
    problem: &'a Problem,
    cells: &'a [C],
    rows: usize,
    cols: usize,
    /// The best so far for each cell.
    sums: Vec<f64>,
    /// Of the step to each slot around a cell, and infinite where there is none.
    lengths: [[f64; LANES]; 3],
    /// What the step to each slot adds to a cell's index.
    offsets: [usize; 16],
    unreached: Unreached,
    minds_corners: bool,
    contours_per_unit: f64,
    bound: Option<Bound>,
    /// That of the start, with a bound. The queue counts from it.
    first_contour: u64,
    queue: Buckets,
}

impl Search<'_> {
    /// `None` if the sums do not fit in memory, or the costs prove not to suit.
    pub(super) fn by_contours<C: Value>(
        &self,
        cells: &[C],
        spacing: Spacing,
    ) -> Result<Option<Vec<Found>>> {
        let (problem, Strip { rows, cols, .. }) = (self.problem, self.grid);
        let is_geometric = problem.weights == Weights::Geometric;
        let sum_bytes = if is_geometric { 0 } else { size_of::<f64>() * cells.len() };
        if self.solver.memory.check(2 * (self.bytes + sum_bytes), "").is_err() {
            return Ok(None);
        }
        let mut lengths = [[f64::INFINITY; LANES]; 3];
        for &step in problem.moves.steps() {
            let (row, col) = step.after((1, 1));
            lengths[row][col] = if is_geometric { problem.length(step) } else { 1.0 };
        }
        let is_aimed = problem.start().only_cell(rows, cols).is_some()
            && self.ends.len() == 1
            && !problem.wants_costs;
        let end = self.ends[0].only_cell(rows, cols).filter(|_| is_aimed);
        let reusable = self.shared.reusable.as_ref().map(|reusable| &reusable.sums);
        let sums = reusable.and_then(|reusable| reusable.take());
        let mut contours = Contours {
            problem,
            cells,
            rows,
            cols,
            sums: sums.unwrap_or_else(|| self.pool.filled(f64::INFINITY, cells.len())),
            lengths,
            offsets: std::array::from_fn(|slot| {
                (slot / LANES * cols + slot % LANES).wrapping_sub(cols + 1)
            }),
            unreached: Unreached::new(self.ends, rows, cols),
            minds_corners: problem.no_corner_cutting && self.grid.extent.has_walls,
            contours_per_unit: spacing.width.recip(),
            bound: end
                .zip(spacing.least_steps)
                .map(|(end, least_steps)| Bound { end, least_steps }),
            first_contour: 0,
            queue: Buckets::new(spacing.span),
        };
        let mut visits = self.visits();
        let has_ended =
            contours.search(&mut visits, |queued| self.check_limits(sum_bytes + queued))?;
        let found = has_ended.then(|| self.ends.iter().map(|&end| contours.found(end)).collect());
        if let Some(reusable) = reusable.filter(|_| !contours.sums.is_empty()) {
            match visits.with_queued(&mut contours.queue) {
                Some(nodes) => {
                    nodes.into_iter().for_each(|it| contours.sums[it as usize] = f64::INFINITY)
                }
                None => contours.sums.fill(f64::INFINITY),
            }
            reusable.give(Some(contours.sums));
        }
        Ok(found)
    }
}

impl<C: Value> Contours<'_, C> {
    /// False if it gave up.
    fn search(
        &mut self,
        visits: &mut Visits,
        check_limits: impl Fn(usize) -> Result<()>,
    ) -> Result<bool> {
        let (problem, rows, cols) = (self.problem, self.rows, self.cols);
        for (row, col) in problem.start().cells(rows, cols) {
            let (index, cell) = (row * cols + col, self.cells[row * cols + col]);
            if !cell.is_wall() {
                self.sums[index] = if problem.start_is_free() { 0.0 } else { cell.to_f64() };
                if self.bound.is_some() {
                    self.first_contour = self.contour_of(index);
                }
                self.queue.push(self.contour_of(index), index as Node);
            }
        }
        let (mut batch, mut last_contour, mut steps) = (Vec::new(), u64::MAX, 0);
        while let Some(contour) = self.queue.pop_cheapest(&mut batch) {
            visits.note(&batch);
            if contour > last_contour {
                break;
            } else if steps > MOST_STEPS_PER_CELL * self.cells.len() {
                return Ok(false);
            }
            steps += dispatch!(simd::level(), simd => self.step_from(simd, contour, &batch));
            if !problem.wants_costs && self.unreached.is_empty() {
                last_contour = last_contour.min(contour);
            }
            check_limits(self.queue.bytes())?;
        }
        Ok(true)
    }

    fn found(&mut self, end: Endpoint) -> Found {
        let problem = self.problem;
        let ends = end.cells(self.rows, self.cols).filter(|&end| self.sum_at(end).is_finite());
        let end = ends.min_by_key(|&end| (self.sum_at(end).to_bits(), self.way_into(end)));
        let step_into = |position| Some(problem.moves.steps()[self.way_into(position)?.step]);
        Found {
            cost: end.map(|end| Cost::Decimal(self.sum_at(end))),
            route: end.filter(|_| problem.wants_route).map(|end| Route::walk_back(end, step_into)),
            costs: problem.wants_costs.then(|| std::mem::take(&mut self.sums)),
        }
    }

    #[inline(always)]
    fn position(&self, node: Node) -> Position {
        ((node / self.cols as Node) as usize, (node % self.cols as Node) as usize)
    }

    #[inline(always)]
    fn contour_of(&self, index: usize) -> u64 {
        let mut sum = self.sums[index];
        if let Some(bound) = &self.bound {
            sum += bound.from(self.position(index as Node));
        }
        ((sum * self.contours_per_unit) as i64).cast_unsigned() - self.first_contour
    }

    #[inline(always)]
    fn is_beside_wall(&self, index: usize) -> bool {
        let sides = [index - self.cols, index - 1, index + 1, index + self.cols];
        sides.into_iter().fold(false, |any, side| any | self.cells[side].is_wall())
    }

    /// Steps from the cells of a contour, and returns from how many.
    #[inline(always)]
    fn step_from<S: Simd>(&mut self, simd: S, contour: u64, batch: &[Node]) -> usize {
        let (mut nodes, mut improved, mut steps) = ([0; BLOCK], [0; BLOCK], 0);
        batch.iter().take(BLOCK).for_each(|&node| self.prefetch_around(node));
        for (number, block) in batch.chunks(BLOCK).enumerate() {
            let (mut later, mut count) = (batch.iter().skip((number + 1) * BLOCK), 0);
            for &node in block {
                later.next().inspect(|&&later| self.prefetch_around(later));
                // A cell that was improved has also been queued in an earlier contour.
                nodes[count % BLOCK] = node;
                count += usize::from(self.contour_of(node as usize) >= contour);
            }
            self.spread(simd, &nodes[..count], &mut improved);
            self.enqueue(&nodes[..count], &improved[..count]);
            steps += count;
        }
        steps
    }

    #[inline(always)]
    fn prefetch_around(&self, node: Node) {
        let index = node as usize;
        for index in [index.wrapping_sub(self.cols), index, index + self.cols] {
            simd::prefetch(self.cells, index);
            simd::prefetch(&self.sums, index);
        }
    }

    /// Steps from each of `nodes`, and notes which slots around it were `improved`.
    #[inline(always)]
    fn spread<S: Simd>(&mut self, simd: S, nodes: &[Node], improved: &mut [u16; BLOCK]) {
        let (rows, cols, lengths) = (self.rows, self.cols, self.lengths);
        let is_geometric = self.problem.weights == Weights::Geometric;
        let (left_share, entered_share) = if is_geometric { (0.5, 0.5) } else { (0.0, 1.0) };
        for (&node, improved) in nodes.iter().zip(improved) {
            let ((row, col), index) = (self.position(node), node as usize);
            self.unreached.note((row, col));
            let is_at_edge = row == 0 || row + 1 == rows || col == 0 || col + 2 >= cols;
            if is_at_edge || self.minds_corners && self.is_beside_wall(index) {
                *improved = self.spread_singly((row, col));
                continue;
            }
            let (sum, left) = (self.sums[index], left_share * self.cells[index].to_f64());
            let mut slots = 0;
            for (line, lengths) in lengths.iter().enumerate() {
                let first = index + line * cols - cols - 1;
                let (cells, sums) =
                    (&self.cells[first..][..LANES], &mut self.sums[first..][..LANES]);
                let entered = f64x4::from_fn(simd, |lane| cells[lane].widened()) * entered_share;
                let offered = f64x4::load_array_ref(simd, lengths) * (entered + left) + sum;
                let known = f64x4::from_slice(simd, sums);
                // Where there is no step, a free cell offers NaN, which `min` might keep.
                let is_better = offered.simd_lt(known);
                slots |= is_better.to_bitmask() << (LANES * line);
                is_better.select(offered, known).store_slice(sums);
            }
            *improved = slots as u16;
        }
    }

    #[inline(never)]
    fn spread_singly(&mut self, from: Position) -> u16 {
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
    #[inline(always)]
    fn enqueue(&mut self, batch: &[Node], improved: &[u16]) {
        const CELLS: usize = 4;
        for (nodes, slots) in batch.chunks(CELLS).zip(improved.chunks(CELLS)) {
            let mut bits = slots.iter().rfold(0, |bits, &slots| bits << 16 | u64::from(slots));
            while bits != 0 {
                let bit = bits.trailing_zeros() as usize;
                let index = (nodes[bit / 16] as usize).wrapping_add(self.offsets[bit % 16]);
                self.queue.push(self.contour_of(index), index as Node);
                bits &= bits - 1;
            }
        }
    }

    fn sum_at(&self, (row, col): Position) -> f64 {
        self.sums[row * self.cols + col]
    }

    /// The sum that a step offers, unless it starts or ends outside the grid, or cuts a corner.
    fn sum_by(&self, from: Position, step: Step) -> Option<f64> {
        let cell = |(row, col): Position| {
            (row < self.rows && col < self.cols)
                .then(|| self.cells[row * self.cols + col].widened())
        };
        let (left, entered) = (cell(from)?, cell(step.after(from))?);
        let (line, lane) = step.after((1, 1));
        let cost = match self.problem.weights {
            Weights::Geometric => geometric_cost(self.lengths[line][lane], left, entered),
            _ => entered,
        };
        let is_wall = |side| cell(side) == Some(f64::INFINITY);
        (!self.problem.cuts_corner(from, step, is_wall)).then(|| self.sum_at(from) + cost)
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
