//! The part of a huge grid's work that must be done in order.

use std::ops::ControlFlow;

use crate::grid::Strip;
use crate::read::ColumnSums;
use crate::solve::{Pass, Session, Solver};

pub(super) struct Fold<'a> {
    solver: &'a Solver,
    session: &'a mut Session,
    sums: Option<&'a mut ColumnSums>,
    rows_left: usize,
    /// Where the rows so far end, and how many lines and rows they are.
    pub offset: u64,
    pub lines: u64,
    pub rows: usize,
    /// Set once something is left to the source's own reader.
    pub has_stopped: bool,
}

impl<'a> Fold<'a> {
    pub fn new(
        solver: &'a Solver,
        session: &'a mut Session,
        sums: Option<&'a mut ColumnSums>,
        offset: u64,
        rows_left: usize,
    ) -> Self {
        Self { solver, session, sums, rows_left, offset, lines: 0, rows: 0, has_stopped: false }
    }

    /// Takes the rows that come next and end at `end`, if they need no word from their reader.
    /// Returns what is left to do with them.
    pub fn admit(&mut self, strip: Strip<'_>, end: u64, lines: u64) -> Option<Pass> {
        let is_refused = strip.extent.low < 0.0 && !self.solver.problem.moves.is_sweep();
        self.has_stopped |= is_refused
            || strip.rows > self.rows_left - self.rows
            || self.solver.check_cancel().is_err();
        if self.has_stopped || strip.rows == 0 {
            return None;
        }
        debug_assert!(end > self.offset);
        self.offset = end;
        self.lines += lines;
        self.rows += strip.rows;
        self.sums.iter_mut().for_each(|sums| sums.add(strip));
        self.session.admit(self.solver, strip)
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
