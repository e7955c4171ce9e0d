//! A panel of columns: its part of the frontier, and where paths start and end in it.

use std::ops::Range;

use super::frontier::{Frontier, RowRun};
use super::on_demand::OnDemand;
use super::trace::Trace;
use crate::cost::Cost;
use crate::error::Error;
use crate::grid::{CellSlice, STRIP_ROWS, Strip};
use crate::solve::route::Position;
use crate::solve::solution::cumulative_cost;
use crate::solve::{Algorithm, Endpoint, Moves, Problem};

/// Inside a diagonal band or a triangle, so many rows share a window of columns.
pub(crate) const WINDOW_ROWS: usize = STRIP_ROWS;

/// What a strip's turn at each panel must know.
#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub problem: Problem,
    pub algorithm: Algorithm,
    pub first_row: usize,
    pub total_rows: usize,
    pub total_cols: usize,
    /// No sum so far has a greater magnitude.
    pub bound: f64,
    /// See [`opens_frontier`].
    pub opens_frontier: bool,
}

#[derive(Default)]
pub(super) struct Panel {
    pub cols: Range<usize>,
    frontier: Frontier,
    pub trace: Trace,
    /// The cheapest end so far.
    pub best: Option<(Cost, Position)>,
    /// The latest row that was searched for one.
    last_end_row: Option<usize>,
    /// The cost of reaching each cell, when that is wanted. A grid is then one panel.
    pub costs: Vec<f64>,
    pub failure: Option<Error>,
}

impl Panel {
    pub fn reset(&mut self, cols: Range<usize>) {
        self.frontier.reset();
        self.cols = cols;
        self.trace.clear();
        (self.best, self.last_end_row) = (None, None);
        self.costs.clear();
        self.failure = None;
    }

    /// `side` has the sums just left of the panel: one for the row above the strip, then one for each
    /// of its rows. They are replaced by those of the panel's last column. A lone panel has none.
    pub fn sweep(&mut self, plan: &Plan, strip: Strip<'_>, side: &mut [Option<Cost>]) {
        let left = self.swap_corner(side);
        if plan.problem.moves == Moves::Triangle {
            // Its strips grow wider as they are read.
            self.cols.end = self.cols.end.max(plan.total_cols.min(plan.first_row + strip.rows));
        }
        let mut first = plan.first_row;
        for (cells, decimal) in [(strip.integers, false), (CellSlice::F64(strip.decimals), true)] {
            if cells.len() > 0 {
                self.frontier.make_room(self.cols.len(), plan.bound, decimal);
            }
            let rows = first..first + cells.len() / strip.cols;
            self.sweep_rows(plan, rows.clone(), (&left, side), |frontier, run| {
                let cells = cells.split_at((run.rows.end - first) * strip.cols).0;
                let start = (run.rows.start - first) * strip.cols + run.first_col - strip.first_col;
                let (stride, has_walls) = (strip.cols, strip.extent.has_walls);
                frontier.advance(cells.split_at(start).1, RowRun { stride, has_walls, ..run });
            });
            first = rows.end;
        }
    }

    /// The same for so many rows that are not stored.
    pub fn sweep_on_demand(
        &mut self,
        plan: &Plan,
        cells: &dyn OnDemand,
        rows: usize,
        side: &mut [Option<Cost>],
    ) {
        let (left, rows) = (self.swap_corner(side), plan.first_row..plan.first_row + rows);
        self.frontier.make_room(self.cols.len(), plan.bound, true);
        self.sweep_rows(plan, rows, (&left, side), |frontier, run| {
            frontier.advance_on_demand(cells, run)
        });
    }

    /// Returns the side as it was, and gives it the next panel's corner.
    fn swap_corner(&self, side: &mut [Option<Cost>]) -> Vec<Option<Cost>> {
        let left = side.to_vec();
        if let Some(corner) = side.first_mut() {
            *corner = self.frontier.cost(self.cols.len() - 1);
        }
        left
    }

    /// Cuts rows into runs, and has `advance` move the frontier down each.
    fn sweep_rows(
        &mut self,
        plan: &Plan,
        mut rows: Range<usize>,
        (left, right): (&[Option<Cost>], &mut [Option<Cost>]),
        advance: impl Fn(&mut Frontier, RowRun<'_>),
    ) {
        while !rows.is_empty() {
            let (row, (stop, starts)) = (rows.start, self.next_run(plan, rows.clone()));
            let (from, to) = (row - plan.first_row, stop - plan.first_row);
            let window = self.own(swept_cols(&plan.problem, row..stop, plan.total_cols));
            if !window.is_empty() {
                self.trace.first_col = window.start;
                let run = RowRun {
                    problem: &plan.problem,
                    algorithm: plan.algorithm,
                    rows: row..stop,
                    starts: if starts.is_empty() {
                        0..0
                    } else {
                        starts.start - window.start..starts.end - window.start
                    },
                    first_col: self.cols.start + window.start,
                    window,
                    stride: 0,
                    has_walls: false,
                    left: left.get(from..=to).unwrap_or_default(),
                    right: right.get_mut(from + 1..=to).unwrap_or_default(),
                    trace: plan.problem.wants_route.then_some(&mut self.trace),
                };
                advance(&mut self.frontier, run);
            }
            self.note_row(plan, stop - 1);
            rows.start = stop;
        }
    }

    /// Where the longest run of `rows` stops that has the same starts and nothing to note within
    /// it, and those starts.
    fn next_run(&mut self, plan: &Plan, rows: Range<usize>) -> (usize, Range<usize>) {
        let (problem, row) = (&plan.problem, rows.start);
        let (start_rows, mut starts) = self.covered(problem.start(), plan);
        let end_rows = self.covered(problem.end(), plan).0;
        let mut stop = rows.end;
        if problem.is_windowed() {
            let open = self.own(problem.open_cols(row..row + 1, plan.total_cols));
            starts = starts.start.max(open.start)..starts.end.min(open.end);
            // The open columns move with each row, and with them the starts.
            stop = stop.min(row + if start_rows.contains(&row) { 1 } else { WINDOW_ROWS });
        }
        if !start_rows.contains(&row) {
            starts = 0..0;
        } else if plan.opens_frontier && !starts.is_empty() {
            self.frontier.open(std::mem::take(&mut starts));
        }
        let change =
            if starts.is_empty() { first_from(&start_rows, row + 1) } else { start_rows.end };
        let note = if problem.wants_costs { row } else { first_from(&end_rows, row) };
        (stop.min(change).min(note.saturating_add(1)), starts)
    }

    /// Those of the grid's columns that are the panel's, counted from its first.
    fn own(&self, cols: Range<usize>) -> Range<usize> {
        let own = |col: usize| col.clamp(self.cols.start, self.cols.end) - self.cols.start;
        own(cols.start)..own(cols.end)
    }

    /// The rows of an endpoint, and its columns counted from the panel's first. Both may be empty.
    fn covered(&self, at: Endpoint, plan: &Plan) -> (Range<usize>, Range<usize>) {
        let cols = self.own(at.cols(plan.total_cols));
        (if cols.is_empty() { 0..0 } else { at.rows(plan.total_rows) }, cols)
    }

    /// Reads what is wanted of the row that the frontier is at.
    pub fn note_row(&mut self, plan: &Plan, row: usize) {
        let ((end_rows, ends), cols) = (self.covered(plan.problem.end(), plan), plan.total_cols);
        if end_rows.contains(&row)
            && self.last_end_row.replace(row) != Some(row)
            && let Some((cost, col)) = self.frontier.cheapest(ends)
            && self.best.is_none_or(|(best, _)| cost.compare(best).is_lt())
        {
            self.best = Some((cost, (row, self.cols.start + col)));
        }
        if plan.problem.wants_costs && self.costs.len() == row * cols {
            let worst = if plan.problem.maximize { f64::NEG_INFINITY } else { f64::INFINITY };
            for col in 0..cols {
                let cost = self.frontier.cost(col).map(|cost| reported(&plan.problem, cost));
                match cost.map_or(Ok(worst), cumulative_cost) {
                    Ok(cost) => self.costs.push(cost),
                    Err(error) => return self.failure = Some(error),
                }
            }
        }
    }
}

/// Sums are kept negated when maximising.
pub(super) fn reported(problem: &Problem, cost: Cost) -> Cost {
    if problem.maximize { cost.negated() } else { cost }
}

/// The columns that a sweep of `rows` reads. The one before the open ones has the sum that a
/// diagonal step starts from, which is then walled off.
pub(crate) fn swept_cols(problem: &Problem, rows: Range<usize>, cols: usize) -> Range<usize> {
    problem.open_cols(rows.start.saturating_sub(1)..rows.end, cols)
}

/// Whether the start can be a free step down from the frontier, so that its row needs no special
/// loop.
pub(super) fn opens_frontier(problem: &Problem) -> bool {
    problem.moves == Moves::RightDown
        && !problem.exclude_start
        && matches!(problem.start(), Endpoint::Cell(..))
}

/// The first of `rows` that is not before `row`, or a row beyond any grid.
fn first_from(rows: &Range<usize>, row: usize) -> usize {
    if row < rows.end { row.max(rows.start) } else { usize::MAX }
}
