//! How far apart a grid's contours lie, and how little a step on it can cost.

use super::MAX_BUCKETS;
use crate::grid::Value;
use crate::solve::route::Position;
use crate::solve::route::Step::{Down, DownRight, Right};
use crate::solve::{Moves, Problem, Weights};

/// Steps within this range neither lose bits nor add up to an overflow.
const SAFE_COSTS: std::ops::Range<f64> = 1e-200..1e200;
const SAMPLE_CELLS: usize = 200;
/// A bound from the cheapest cell says too little if the dearest costs more times as much.
const MOST_CONTRAST: f64 = 4.0;
/// A bound is lowered by more than rounding could ever add to it.
const SAFE_SHARE: f64 = 1.0 - 1.0 / 1024.0;

#[derive(Clone, Copy)]
pub(super) struct Spacing {
    /// A power of two, so that dividing by it is exact.
    pub width: f64,
    /// The most contours that one step can cross.
    pub span: usize,
    /// What a step costs at least: across, down and diagonally. Only if that helps.
    pub least_steps: Option<[f64; 3]>,
}

impl Spacing {
    /// `None` if the costs call for a heap.
    pub fn of<C: Value>(problem: &Problem, cells: &[C], dearest: f64) -> Option<Self> {
        let length =
            |step| if problem.weights == Weights::Geometric { problem.length(step) } else { 1.0 };
        let (across, down) = (length(Right), length(Down));
        let diagonal =
            if problem.moves == Moves::EightWay { length(DownRight) } else { across + down };
        let (cheapest, shortest) = (least(cells).to_f64(), across.min(down));
        let dearest_step = dearest * length(DownRight);

        // A few cheap cells would make for many thin contours.
        let usual_step = shortest * cheapest.max(low_decile(cells) / 2.0);
        let width = f64::from_bits(usual_step.to_bits() >> 52 << 52);
        let is_even = dearest <= MOST_CONTRAST * cheapest;
        // With a bound, a step away from the end counts up to twice.
        let span = if is_even { 2.0 } else { 1.0 } * dearest_step / width + 2.0;
        // A path is read off the sums, so each step must raise even the greatest of them.
        let steps_show = cheapest * shortest > dearest_step * cells.len() as f64 * f64::EPSILON;
        let suits = SAFE_COSTS.contains(&usual_step)
            && span < MAX_BUCKETS.min(cells.len()) as f64
            && (steps_show || !problem.wants_route);
        let least_steps =
            is_even.then(|| [across, down, diagonal].map(|it| it * cheapest * SAFE_SHARE));
        suits.then_some(Self { width, span: span as usize, least_steps })
    }
}

/// What the rest of a path costs at least: that of the straightest way over the cheapest cells.
#[derive(Clone, Copy)]
pub(super) struct Bound {
    pub end: Position,
    pub least_steps: [f64; 3],
}

impl Bound {
    #[inline(always)]
    pub fn from(&self, (row, col): Position) -> f64 {
        let [across, down, diagonal] = self.least_steps;
        let (rows, cols) = (row.abs_diff(self.end.0) as u32, col.abs_diff(self.end.1) as u32);
        let both = rows.min(cols);
        f64::from(both) * diagonal + f64::from(rows - both) * down + f64::from(cols - both) * across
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

/// The cost that about a tenth of the open cells lie below.
fn low_decile<C: Value>(cells: &[C]) -> f64 {
    let sample = cells.iter().step_by(cells.len().div_ceil(SAMPLE_CELLS) | 1);
    let mut costs: Vec<_> = sample.filter(|it| !it.is_wall()).map(|it| it.to_f64()).collect();
    let rank = costs.len() / 10;
    if costs.is_empty() { 0.0 } else { *costs.select_nth_unstable_by(rank, f64::total_cmp).1 }
}
