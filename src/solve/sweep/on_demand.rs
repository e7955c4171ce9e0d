//! Sweeps a grid that is never stored, with the same panels, passes and trace as any other.

use std::ops::ControlFlow;

use super::{Progress, Sweep, Tile, swept_cols};
use crate::error::Result;
use crate::grid::STRIP_ROWS;
use crate::pool::Pool;
use crate::solve::cells::Cells;
use crate::solve::{Endpoint, Problem, Solution, Solver};

/// Fewer jobs than this do not repay other threads.
const FEWEST_SHARED_JOBS: usize = 4;

/// Decimal cells that take less time to work out than to load. None is negative, so a sum that
/// overflows can only be too dear, and counts as a wall.
pub(in crate::solve) trait OnDemand: Cells {
    /// Has the wavefront cross a tile that starts at `first_col`, and whose own cells are left empty.
    fn sweep(&self, problem: &Problem, first_col: usize, tile: Tile<'_, f64, f64>);
}

impl Sweep {
    pub fn across(
        &mut self,
        solver: &Solver,
        cells: &dyn OnDemand,
        pool: &Pool,
    ) -> Result<Solution> {
        let (problem, (rows, cols)) = (&solver.problem, cells.shape());
        let width = swept_cols(problem, rows / 2..rows / 2 + STRIP_ROWS, cols).len();
        let height = solver.sizes.job_cells.div_ceil(width.max(1)).next_multiple_of(STRIP_ROWS);
        let is_shared = !problem.is_windowed() && rows >= FEWEST_SHARED_JOBS * height;
        let threads = if is_shared { pool.team() } else { 1 };
        // No way along the top row beats starting afresh, so a row of zeros above it does the same.
        let opens_top = problem.start() == Endpoint::Top && !problem.wants_route;

        self.progress = Progress { is_decimal: true, ..Progress::default() };
        let mut failure = None;
        let admit = |height| {
            let admitted = solver
                .check_cancel()
                .and_then(|()| self.admit_rows(solver, height, (rows, cols), threads));
            match admitted {
                Ok(mut pass) => {
                    pass.plan.opens_frontier = opens_top;
                    (Some((pass, height)), ControlFlow::Continue(()))
                }
                Err(error) => {
                    failure.get_or_insert(error);
                    (None, ControlFlow::Break(()))
                }
            }
        };
        let heights = (0..rows).step_by(height).map(|first| height.min(rows - first));
        pool.ordered_map(
            threads,
            heights,
            |height| height,
            admit,
            |admitted| {
                let Some((pass, height)) = admitted else { return };
                pass.cross(height, |panel, plan, side| {
                    panel.sweep_on_demand(plan, cells, height, side)
                });
            },
        );
        failure.map_or_else(|| self.conclude(solver, (rows, cols)), Err)
    }
}
