//! Feeds one grid after another to an engine, reusing its memory.

use super::solution::Extras;
use super::sweep::Sweep;
use super::{Problem, Route, Solution, Solver, search};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{RowBuffer, Strip};
use crate::memory::MemoryLimit;
use crate::pool::Pool;

/// Takes a grid as any number of strips through [`advance`](Self::advance), then its last rows
/// through [`finish`](Self::finish).
pub(crate) struct Session {
    problem: Problem,
    memory: MemoryLimit,
    sweep: Sweep,
    /// How many rows must wait for the end of the grid to be known.
    rows_to_hold: usize,
    held: RowBuffer,
    rows: usize,
}

impl Session {
    pub fn new(solver: &Solver) -> Self {
        let Solver { problem, memory, .. } = *solver;
        let sweep = Sweep::new(solver);
        let rows_to_hold = if problem.moves.is_sweep() { sweep.rows_to_hold() } else { usize::MAX };
        Self { problem, memory, sweep, rows_to_hold, held: RowBuffer::narrow(), rows: 0 }
    }

    /// Makes ready for another grid.
    pub fn reset(&mut self) {
        self.sweep.reset();
        if self.held.rows() > 0 {
            self.held = RowBuffer::narrow();
        }
        self.rows = 0;
    }

    pub fn advance(&mut self, strip: Strip<'_>, pool: &Pool) -> Result<()> {
        self.rows += strip.rows;
        if self.rows_to_hold == 0 {
            return self.sweep.advance(strip, pool);
        }
        self.held.append(strip, self.memory)?;
        // Waiting for as many again keeps the cost of moving the held rows linear.
        let ready = self.held.rows().saturating_sub(self.rows_to_hold);
        if ready >= self.rows_to_hold {
            self.sweep.advance(self.held.strip().split_at(ready).0, pool)?;
            self.held.remove_rows(ready);
        }
        Ok(())
    }

    pub fn finish(&mut self, strip: Strip<'_>, pool: &Pool) -> Result<Solution> {
        let (rows, cols) = (self.rows + strip.rows, strip.cols);
        self.problem.check_fit(rows, cols)?;
        if rows == 0 || cols == 0 {
            let route = self.problem.wants_route.then(Route::default);
            let costs = self.problem.wants_costs.then(Vec::new);
            return Solution::new((rows, cols), Ok(Cost::Int(0)), Extras { route, costs });
        }
        let strip = if self.held.rows() == 0 {
            strip
        } else {
            self.held.append(strip, self.memory)?;
            self.held.strip()
        };
        if self.problem.moves.is_sweep() {
            self.sweep.finish(strip, pool)
        } else {
            search::solve(&self.problem, strip, self.memory, pool)
        }
    }
}
