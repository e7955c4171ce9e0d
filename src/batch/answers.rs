//! The answers that a thread has gathered, some of which may still wait for their costs.

use super::outcome::Answer;
use crate::grid::SmallGrid;
use crate::solve::{Solver, Stack};

#[derive(Default)]
pub(super) struct Answers {
    list: Vec<Answer>,
    bytes: usize,
    stack: Stack,
    /// Where in the list the stack's grids belong.
    waiting: Vec<usize>,
}

impl Answers {
    /// With an `unsolved` grid, the answer's result is only a placeholder.
    #[inline(always)]
    pub fn push(&mut self, solver: &Solver, answer: Answer, unsolved: Option<SmallGrid<'_>>) {
        if let Some(grid) = unsolved {
            if self.stack.is_closed_to(grid) {
                self.solve_stack(solver);
            }
            self.stack.push(grid);
            self.waiting.push(self.list.len());
        }
        self.bytes += size_of::<Answer>() + answer.heap_bytes();
        self.list.push(answer);
    }

    /// About how much memory they hold.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// All of them, for the caller to empty.
    pub fn finish(&mut self, solver: &Solver) -> &mut Vec<Answer> {
        if !self.waiting.is_empty() {
            self.solve_stack(solver);
        }
        self.bytes = 0;
        &mut self.list
    }

    fn solve_stack(&mut self, solver: &Solver) {
        let mut waiting = self.waiting.drain(..);
        self.stack.solve(solver, |result| {
            let index = waiting.next().expect("each stacked grid has an answer");
            self.list[index].set_result(result);
        });
    }
}
