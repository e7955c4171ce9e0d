//! Feeds whole grids to the engines: small ones side by side, and large ones a strip at a time.

use std::ops::{ControlFlow, Range};

use super::cells::Cells;
use super::session::Session;
use super::sweep::lanes::LANES;
use super::sweep::{Stack, WINDOW_ROWS, swept_cols};
use super::{Solution, Solver};
use crate::error::Result;
use crate::grid::{
    CellSlice, Element, Extent, GridSlot, GridView, MAX_SMALL_CELLS, RowBuffer, STRIP_ROWS,
    SmallCells, SmallGrid, SmallGrids, Strip,
};
use crate::pool::{BufferPool, Pool};

/// What one thread reuses from grid to grid.
#[derive(Default)]
pub(crate) struct Scratch {
    pub stack: Stack,
    session: Session,
    /// For cells that the engines cannot read where they lie.
    staging: RowBuffer,
    copies: SmallGrids,
}

/// A small grid is copied if the lanes cannot read its type or its order.
enum ForLanes<'a> {
    InPlace(SmallGrid<'a>),
    Copied(GridSlot),
}

impl Scratch {
    pub fn solve_each(
        &mut self,
        solver: &Solver,
        grids: &[GridView<'_>],
        pool: &Pool,
    ) -> Vec<Result<Solution>> {
        let (Self { stack, staging, copies, .. }, may_copy) =
            (&mut *self, Stack::serves(solver) && grids.len() > 1);
        let mut copy = |grid: &GridView<'_>| {
            let ((rows, cols), is_wanted) =
                (grid.shape(), may_copy && grid.is_small() && !grid.is_measured());
            let strip =
                is_wanted.then(|| grid.fill(0..rows, 0..cols, &solver.problem, staging))?.ok()?;
            Some(copies.add_stack(strip.small_grid()?.cells, (rows, cols)))
        };

        let small = Vec::from_iter(grids.iter().map(|grid| {
            grid.small_grid().map(ForLanes::InPlace).or_else(|| copy(grid).map(ForLanes::Copied))
        }));
        let for_lanes = small.iter().flatten().map(|grid| match *grid {
            ForLanes::InPlace(grid) => grid,
            ForLanes::Copied(slot) => copies.get(slot),
        });
        let mut in_lanes = stack.solve(solver, &Vec::from_iter(for_lanes)).into_iter();
        copies.clear();
        let solve = |(grid, small): (&GridView<'_>, Option<_>)| match small
            .and_then(|_| in_lanes.next()?)
        {
            Some(solution) => Ok(solution),
            None => self.solve(solver, grid, pool),
        };
        grids.iter().zip(small).map(solve).collect()
    }

    /// For grids of one shape that lie one after another.
    pub fn solve_stack<T: Element>(
        &mut self,
        solver: &Solver,
        cells: &[T],
        shape @ (rows, cols): (usize, usize),
        pool: &Pool,
    ) -> Vec<Result<Solution>> {
        let length = rows * cols;
        let view = |cells| GridView::new(cells, rows, cols).expect("the cells fill the shape");
        let (mut results, mut grids) = (Vec::with_capacity(cells.len() / length), Vec::new());
        // The cells are checked a group at a time, just after the lanes have prefetched them.
        for group in cells.chunks(length.saturating_mul(LANES)) {
            let Some(small) = (length <= MAX_SMALL_CELLS).then(|| SmallCells::of(group)).flatten()
            else {
                results.extend(self.solve_each(
                    solver,
                    &Vec::from_iter(group.chunks(length).map(view)),
                    pool,
                ));
                continue;
            };
            let grid = |first| SmallGrid { shape, cells: small.slice(first..first + length) };
            grids.clear();
            grids.extend((0..group.len()).step_by(length).map(grid));
            let in_lanes = self.stack.solve(solver, &grids).into_iter().zip(group.chunks(length));
            results.extend(in_lanes.map(|(solution, cells)| {
                solution.map_or_else(|| self.solve(solver, &view(cells), pool), Ok)
            }));
        }
        results
    }

    pub fn solve_alone(
        &mut self,
        solver: &Solver,
        SmallGrid { shape: (rows, cols), cells }: SmallGrid<'_>,
    ) -> Result<Solution> {
        let view: GridView<'_> = match cells {
            SmallCells::U8(cells) => GridView::new(cells, rows, cols)?,
            SmallCells::I32(cells) => {
                let integers = CellSlice::I32(cells);
                Strip { rows, integers, extent: Extent::of(integers), ..Strip::empty(cols) }.into()
            }
            SmallCells::F32(cells) => GridView::new(cells, rows, cols)?,
            SmallCells::F64(cells) => GridView::new(cells, rows, cols)?,
        };
        self.solve(solver, &view, Pool::serial())
    }

    pub fn solve(&mut self, solver: &Solver, grid: &dyn Cells, pool: &Pool) -> Result<Solution> {
        solver.check_cancel()?;
        let (problem, (rows, cols)) = (&solver.problem, grid.shape());
        problem.check_fit(rows, cols)?;
        let plan = StripPlan::of(solver, grid);
        let is_small = rows * cols <= plan.job_cells;
        let borrowed =
            (is_small || !problem.moves.is_sweep()).then(|| grid.borrow(0..rows)).flatten();
        let whole = match borrowed {
            Some(whole) => whole,
            None if is_small => grid.fill(0..rows, 0..cols, problem, &mut self.staging)?,
            None => return plan.solve(pool),
        };
        self.session.start(Some((rows, cols)), 1);
        self.session.finish(solver, whole, pool)
    }
}

/// How a large grid is cut into jobs.
pub(super) struct StripPlan<'a> {
    solver: &'a Solver,
    grid: &'a dyn Cells,
    may_borrow: bool,
    job_cells: usize,
}

impl<'a> StripPlan<'a> {
    pub fn of(solver: &'a Solver, grid: &'a dyn Cells) -> Self {
        let may_borrow = grid.prefers_borrowing(&solver.problem);
        // Staged rows should stay in the cache until they are swept.
        let job_cells = solver.sizes.job_cells / if may_borrow { 1 } else { 8 };
        Self { solver, grid, may_borrow, job_cells }
    }

    /// The rows of each job. A staged row must fit in memory.
    fn jobs(&self, width: usize) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
        let (rows, most_cells) = (self.grid.shape().0, self.solver.sizes.job_cells);
        if !self.may_borrow {
            self.solver.memory.check(width * size_of::<f64>(), "a grid this wide")?;
        }
        let enough = self.job_cells.div_ceil(width.max(1));
        let height = if !self.may_borrow && width * STRIP_ROWS > most_cells {
            enough
        } else if !self.may_borrow && self.solver.problem.is_windowed() {
            WINDOW_ROWS
        } else {
            enough.next_multiple_of(STRIP_ROWS)
        };
        Ok((0..rows).step_by(height).map(move |first| first..rows.min(first + height)))
    }

    /// A copy of the whole grid, in the narrowest type that holds its cells.
    pub fn copy(&self) -> Result<RowBuffer> {
        let (Self { solver, grid, .. }, mut whole) = (self, RowBuffer::narrow());
        let (mut staging, (_, cols)) = (RowBuffer::default(), grid.shape());
        whole.set_cols(cols);
        for rows in self.jobs(cols)? {
            solver.check_cancel()?;
            whole
                .append(grid.fill(rows, 0..cols, &solver.problem, &mut staging)?, solver.memory)?;
        }
        Ok(whole)
    }

    fn stage(&self, rows: Range<usize>, staging: &mut RowBuffer) -> Result<Staged<'a>> {
        if let Some(strip) = self.may_borrow.then(|| self.grid.borrow(rows.clone())).flatten() {
            return Ok(Staged::InPlace(strip));
        }
        let (problem, cols) = (&self.solver.problem, self.grid.shape().1);
        let window = swept_cols(problem, rows.clone(), cols);
        // Below the end of a band, a strip still needs a column to have rows.
        let Strip { first_col, extent, .. } =
            self.grid.fill(rows, window.start.min(cols - 1)..window.end, problem, staging)?;
        Ok(Staged::Copied { first_col, extent })
    }

    /// The session is its own, so that the memory of a large grid does not outlast the call.
    fn solve(&self, pool: &Pool) -> Result<Solution> {
        let (solver, (rows, cols)) = (self.solver, self.grid.shape());
        // A window is swept by one thread at a time, so others can help only by staging.
        let threads = if solver.problem.is_windowed() && self.may_borrow { 1 } else { pool.team() };
        let middle = rows.min(cols) / 2;
        let jobs =
            self.jobs(swept_cols(&solver.problem, middle..middle + WINDOW_ROWS, cols).len())?;
        let (mut session, buffers) = (Session::default(), BufferPool::default());
        session.start(Some((rows, cols)), threads);
        let stage = |rows: Range<usize>| {
            let mut staging: RowBuffer = buffers.take();
            let staged = self.stage(rows, &mut staging);
            (staging, staged)
        };
        let admit = |(staging, staged): (RowBuffer, Result<Staged<'a>>)| {
            let staged = staged.map_err(|error| session.fail(error)).ok();
            let pass = staged
                .and_then(|staged| Some((session.admit(solver, staged.strip(&staging))?, staged)));
            (
                (staging, pass),
                if session.has_failed() {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                },
            )
        };
        pool.ordered_map(threads, jobs, stage, admit, |(staging, pass)| {
            pass.into_iter().for_each(|(pass, staged)| pass.sweep(staged.strip(&staging)));
            buffers.give(staging);
        });
        session.finish(solver, Strip::empty(cols), pool)
    }
}

/// Where a job's rows are.
#[derive(Clone, Copy)]
enum Staged<'a> {
    InPlace(Strip<'a>),
    Copied { first_col: usize, extent: Extent },
}

impl<'a> Staged<'a> {
    fn strip(self, staging: &'a RowBuffer) -> Strip<'a> {
        match self {
            Self::InPlace(strip) => strip,
            Self::Copied { first_col, extent } => Strip { first_col, ..staging.strip_with(extent) },
        }
    }
}
