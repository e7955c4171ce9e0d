//! Feeds one grid after another to an engine, reusing its memory.

use super::solution::Solution;
use super::sweep::{self, Pass, Sweep};
use super::{Solver, search};
use crate::error::{Error, Result};
use crate::grid::{Grid, RowBuffer, Strip};
use crate::pool::Pool;

/// Takes a grid as any number of strips through [`admit`](Self::admit), then its last rows through
/// [`finish`](Self::finish).
#[derive(Default)]
pub(crate) struct Session {
    sweep: Sweep,
    /// The rows that must wait for the end of the grid.
    held: Option<RowBuffer>,
    rows: usize,
    shape: Option<(usize, usize)>,
    threads: usize,
    holds_all: bool,
    failure: Option<Error>,
}

impl Session {
    /// Makes ready for another grid, whose shape may be known, and whose passes
    /// `threads` threads may share.
    #[inline]
    pub fn start(&mut self, shape: Option<(usize, usize)>, threads: usize) {
        self.sweep.reset();
        self.held = None;
        self.rows = 0;
        self.shape = shape;
        self.threads = threads;
        self.failure = None;
        self.holds_all = false;
    }

    /// Makes ready to gather a grid's rows unsolved, for [`finish_whole`](Self::finish_whole).
    pub fn start_holding(&mut self) {
        self.start(None, 1);
        self.holds_all = true;
    }

    pub fn holds_all(&self) -> bool {
        self.holds_all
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
    pub fn advance(&mut self, solver: &Solver, strip: Strip<'_>) {
        if let Some(pass) = self.admit(solver, strip) {
            pass.sweep(strip);
        }
    }

    fn try_admit(&mut self, solver: &Solver, strip: Strip<'_>) -> Result<Option<Pass>> {
        solver.check_cancel()?;
        let rows_to_hold = match self.shape {
            _ if self.holds_all || !solver.problem.moves.is_sweep() => usize::MAX,
            Some(_) => 0,
            None => sweep::rows_to_hold(&solver.problem),
        };
        if rows_to_hold == 0 {
            return self.sweep.admit(solver, strip, self.shape, self.threads).map(Some);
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

    /// Gives the grid in place of its answer.
    pub fn finish_whole(&mut self, solver: &Solver, strip: Strip<'_>) -> Result<Grid> {
        debug_assert!(self.holds_all);
        self.failure.take().map_or(Ok(()), Err)?;
        let mut held = self.held.take().unwrap_or_else(RowBuffer::narrow);
        held.append(strip, solver.memory)?;
        Ok(Grid::from_buffer(held))
    }

    /// Every pass must have ended.
    pub fn finish(&mut self, solver: &Solver, strip: Strip<'_>, pool: &Pool) -> Result<Solution> {
        self.failure.take().map_or(Ok(()), Err)?;
        let (problem, rows, cols) = (&solver.problem, self.rows + strip.rows, strip.cols);
        debug_assert!(self.shape.is_none_or(|shape| shape == (rows, cols)));
        problem.check_fit(rows, cols)?;
        if rows == 0 || cols == 0 {
            return Ok(Solution::of_no_cells((rows, cols), problem));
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
            search::Searches::new(solver, strip, false)?.solve(solver, pool)
        }
    }
}
