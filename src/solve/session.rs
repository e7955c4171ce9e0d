//! Feeds one grid after another to an engine, reusing its memory.

use super::solution::{Extras, Solution};
use super::sweep::{self, Pass, Sweep};
use super::{Route, Solver, search};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::{RowBuffer, Strip};
use crate::pool::Pool;

/// Takes a grid as any number of strips through [`admit`](Self::admit), then its last rows through
/// [`finish`](Self::finish).
#[derive(Default)]
pub(crate) struct Session {
    sweep: Sweep,
    /// The rows that must wait for the end of the grid.
    held: Option<RowBuffer>,
    rows: usize,
    total_rows: Option<usize>,
    threads: usize,
    failure: Option<Error>,
}

impl Session {
    /// Makes ready for another grid, whose number of rows may be known, and whose passes
    /// `threads` threads may share.
    #[inline]
    pub fn start(&mut self, total_rows: Option<usize>, threads: usize) {
        self.sweep.reset();
        self.held = None;
        self.rows = 0;
        self.total_rows = total_rows;
        self.threads = threads;
        self.failure = None;
    }

    /// Does what must be done in order, and returns the rest. A failure is kept for the end, so
    /// that a reader can go on to find it.
    pub fn admit(&mut self, solver: &Solver, strip: Strip<'_>) -> Option<Pass> {
        if self.failure.is_some() {
            return None;
        }
        self.rows += strip.rows;
        self.try_admit(solver, strip).unwrap_or_else(|failure| {
            self.fail(failure);
            None
        })
    }

    pub fn fail(&mut self, failure: Error) {
        self.held = None;
        self.failure.get_or_insert(failure);
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    /// Admits a strip and sweeps it at once.
    #[cfg(feature = "parquet")]
    pub fn advance(&mut self, solver: &Solver, strip: Strip<'_>) {
        if let Some(pass) = self.admit(solver, strip) {
            pass.sweep(strip);
        }
    }

    fn try_admit(&mut self, solver: &Solver, strip: Strip<'_>) -> Result<Option<Pass>> {
        solver.check_cancel()?;
        let rows_to_hold = match self.total_rows {
            _ if !solver.problem.moves.is_sweep() => usize::MAX,
            Some(_) => 0,
            None => sweep::rows_to_hold(&solver.problem),
        };
        if rows_to_hold == 0 {
            return self.sweep.admit(solver, strip, self.total_rows, self.threads).map(Some);
        }
        let held = self.held.get_or_insert_with(RowBuffer::narrow);
        held.append(strip, solver.memory)?;
        // Waiting for as many again keeps the cost of moving the held rows linear.
        let ready = held.rows().saturating_sub(rows_to_hold);
        if ready >= rows_to_hold {
            let strip = held.strip().split_at(ready).0;
            self.sweep.admit(solver, strip, None, 1)?.sweep(strip);
            held.remove_rows(ready);
        }
        Ok(None)
    }

    /// Every pass must have ended.
    pub fn finish(&mut self, solver: &Solver, strip: Strip<'_>, pool: &Pool) -> Result<Solution> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (problem, rows, cols) = (&solver.problem, self.rows + strip.rows, strip.cols);
        debug_assert!(self.total_rows.is_none_or(|total| total == rows));
        problem.check_fit(rows, cols)?;
        if rows == 0 || cols == 0 {
            let route = problem.wants_route.then(Route::default);
            let costs = problem.wants_costs.then(Vec::new);
            return Solution::new((rows, cols), Ok(Cost::Int(0)), Extras { route, costs });
        }
        let mut held = self.held.take();
        let strip = match &mut held {
            Some(held) => {
                held.append(strip, solver.memory)?;
                held.strip()
            }
            None => strip,
        };
        if problem.moves.is_sweep() {
            self.sweep.finish(solver, strip)
        } else {
            search::solve(solver, strip, pool)
        }
    }
}
