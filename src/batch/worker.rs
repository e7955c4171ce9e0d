//! Reads one record and solves its grid. Every thread does this the same way.

use std::sync::Arc;

use super::outcome::{Answer, HeldGrid};
use super::run::{Note, Run};
use super::strips;
use crate::error::{Error, Result};
use crate::grid::SmallGrid;
use crate::memory::MemoryLimit;
use crate::pool::Pool;
#[cfg(feature = "parquet")]
use crate::read::TableReader;
use crate::read::{
    Boundary, Cursor, Intake, OpenGrid, Pause, Progress, ReadOptions, Reader, Record,
};
use crate::solve::{Problem, Session, Solution, Solver, Stack};

/// The memory that a thread reuses from grid to grid.
#[derive(Default)]
pub(super) struct Worker {
    /// The run's, with this thread's share of the memory.
    solver: Solver,
    intake: Intake,
    session: Session,
    may_stack: bool,
    last_shape: (usize, usize),
    /// Whether the latest answer was left to a stack.
    is_unsolved: bool,
}

/// What the sequential reader of a source does that a job does not.
pub(super) trait Leading {
    /// Called between the strips of a large grid.
    fn report_progress(&self, cursor: &Cursor<'_>);

    /// Whether this source's turn has come, so that it may have the other threads help.
    fn may_share(&self) -> bool;
}

impl Worker {
    pub fn new(run: &Run<'_>, memory: MemoryLimit) -> Self {
        let (solver, intake) =
            (Solver { memory, ..run.solver.clone() }, Intake::new(run.options.needs));
        let mut worker = Self { solver, intake, ..Self::default() };
        worker.session.holds_all = run.holds_grids;
        worker.may_stack = Stack::serves(&run.solver) && !run.holds_grids;
        if worker.may_stack {
            worker.intake.takes_singles = Some(Stack::takes_shape);
        }
        worker
    }

    /// The grid of the latest answer, if that is still to be solved.
    #[inline]
    pub fn unsolved(&self) -> Option<SmallGrid<'_>> {
        if self.is_unsolved { self.intake.small_grid() } else { None }
    }

    /// Only a grid like the one before is likely to have company.
    #[inline]
    fn should_stack(&mut self, record: &Record) -> bool {
        let Some(SmallGrid { shape, .. }) = self.intake.small_grid() else { return false };
        let repeats = std::mem::replace(&mut self.last_shape, shape) == shape;
        self.intake.has_singles() || repeats && Stack::takes_shape(shape) && record.paths.is_empty()
    }

    pub fn start_source(&mut self) {
        self.last_shape = (0, 0);
    }

    pub fn memory(&self) -> MemoryLimit {
        self.solver.memory
    }

    /// Whether a lack of memory calls for another try with all of it.
    pub fn has_reduced_memory(&self, run: &Run<'_>) -> bool {
        self.solver.memory != run.solver.memory
    }

    /// `None` if the record holds no grid, and nothing to remark on.
    #[inline(always)]
    pub fn answer(
        &mut self,
        run: &Run<'_>,
        options: &ReadOptions,
        reader: &mut Reader,
        cursor: &mut Cursor<'_>,
        leading: Option<&dyn Leading>,
    ) -> Option<Answer> {
        let mut record = Record::default();
        let start = run.inspector.map(|_| (reader.clone(), cursor.offset(), cursor.line));
        self.intake.keeps_whole = false;
        cursor.has_refused_line.set(false);
        let mut has_grid = self.read(run, options, reader, cursor, &mut record, leading);

        // What comes after a large grid may show that its cells are needed after all.
        if let Some((inspector, (earlier, offset, line))) = run.inspector.zip(start)
            && has_grid == Ok(true)
            && self.intake.rows_taken > 0
            && inspector.needs_cells(&record)
        {
            has_grid = if cursor.can_go_back_to(offset) {
                *reader = earlier;
                record = Record::default();
                cursor.seek(offset);
                cursor.line = line;
                self.intake.keeps_whole = true;
                self.read(run, options, reader, cursor, &mut record, leading)
            } else {
                let why = "a path cannot be checked after so large a grid in a pipe or an archive";
                Err(Error::input(why).with_hint("put it before the grid, or read a plain file"))
            };
        }

        if cursor.has_refused_line.get() && self.has_reduced_memory(run) {
            has_grid = Err(self.solver.memory.exceeded("a line this long"));
        }

        self.conclude(run, options, &mut record, has_grid, || {
            leading.is_some_and(|it| it.may_share())
        })
    }

    /// The same for a Parquet file. `on_strip` is called between the strips of a large grid.
    #[cfg(feature = "parquet")]
    #[inline]
    pub fn answer_row(
        &mut self,
        run: &Run<'_>,
        reader: &mut TableReader<'_>,
        options: &ReadOptions,
        may_share: bool,
        on_strip: &mut dyn FnMut(),
    ) -> Option<Answer> {
        let mut record = Record::default();
        self.intake.keeps_whole = false;
        let has_grid = loop {
            match reader.read(&mut self.intake, &mut record) {
                Ok(Some(Pause::Strip)) if run.cancel.is_cancelled() => {
                    reader.has_failed = true;
                    break Err(Error::cancelled());
                }
                Ok(Some(Pause::Strip)) if self.must_keep_whole(run, &record) => {
                    self.intake.keeps_whole = true
                }
                Ok(Some(Pause::Strip)) => {
                    self.start_grid_if_new(1);
                    self.session.advance(&self.solver, self.intake.buffer.strip());
                    self.intake.remove_strip();
                    on_strip();
                }
                read => break read.map(|pause| pause.is_some()),
            }
        };
        self.conclude(run, options, &mut record, has_grid, || may_share)
    }

    fn must_keep_whole(&self, run: &Run<'_>, record: &Record) -> bool {
        // A triangle's strips differ in width, which only a sweep from its apex can bear.
        let Problem { from, to, wants_costs, .. } = self.solver.problem;
        let needs_width = from.is_some() || to.is_some() || wants_costs || run.holds_grids;
        self.intake.rows_taken == 0
            && (run.options.needs.triangle && needs_width
                || run.inspector.is_some_and(|it| it.needs_cells(record)))
    }

    /// Solves the last rows of a record's grid, or leaves a small grid for a stack.
    #[inline(always)]
    fn conclude(
        &mut self,
        run: &Run<'_>,
        options: &ReadOptions,
        record: &mut Record,
        has_grid: Result<bool>,
        may_share: impl FnOnce() -> bool,
    ) -> Option<Answer> {
        self.is_unsolved = false;
        let mut note = None;
        let has_grid =
            has_grid.and_then(|it| if it { record.conclude(options).map(|()| it) } else { Ok(it) });
        let result = match has_grid {
            Ok(false) if record.boundary == Boundary::Certain => return None,
            Ok(false) => Ok(Solution::placeholder((0, 0))),
            Ok(true) => {
                self.is_unsolved = self.may_stack && self.should_stack(record);
                if self.is_unsolved {
                    Ok(Solution::placeholder((0, 0)))
                } else {
                    self.finish_grid(run, record, may_share, &mut note)
                }
            }
            Err(error) => {
                record.note_usage();
                Err(error)
            }
        };
        Some(Answer::of(record, result, note))
    }

    /// Solves the rows in the intake, or holds the whole grid in the `note`.
    #[inline]
    fn finish_grid(
        &mut self,
        run: &Run<'_>,
        record: &Record,
        may_share: impl FnOnce() -> bool,
        note: &mut Option<Note>,
    ) -> Result<Solution> {
        self.start_grid_if_new(1);
        self.intake.finish();
        let cells = self.intake.buffer.strip();
        if run.holds_grids {
            let grid = self.session.finish_whole(&self.solver, cells)?;
            let shape = (grid.rows(), grid.cols());
            *note = Some(Arc::new(HeldGrid { grid: grid.into(), cell_size: record.cell_size }));
            return Ok(Solution::placeholder(shape));
        }
        let pool = if may_share() { &run.pool } else { Pool::serial() };
        let on_raster = record.cell_size.map(|size| self.solver.on_raster(Some(size)));
        let solved = self.session.finish(on_raster.as_ref().unwrap_or(&self.solver), cells, pool);
        if let (Some(inspector), Ok(solution)) = (run.inspector, &solved) {
            *note = inspector.inspect(record, solution, cells);
        }
        solved
    }

    /// Leaves the grid's last rows in the intake, and returns whether there is a grid.
    #[inline]
    fn read(
        &mut self,
        run: &Run<'_>,
        options: &ReadOptions,
        reader: &mut Reader,
        cursor: &mut Cursor<'_>,
        record: &mut Record,
        leading: Option<&dyn Leading>,
    ) -> Result<bool> {
        let mut grid = match reader.read(cursor, options, &mut self.intake, record)? {
            Progress::NoGrid => return Ok(false),
            Progress::Grid => return Ok(true),
            Progress::Paused(grid) => grid,
        };
        loop {
            run.solver.check_cancel()?;
            if self.must_keep_whole(run, record) {
                self.intake.keeps_whole = true;
            } else {
                self.take_strip(run, &*grid, cursor, leading);
            }
            if grid.read(cursor, &mut self.intake, record)? == Pause::End {
                return Ok(true);
            }
        }
    }

    /// Solves the strip in the intake, and with help as many more rows as can be shared out.
    fn take_strip(
        &mut self,
        run: &Run<'_>,
        grid: &dyn OpenGrid,
        cursor: &mut Cursor<'_>,
        leading: Option<&dyn Leading>,
    ) {
        self.start_grid_if_new(if leading.is_some() { run.pool.team() } else { 1 });
        let Self { solver, intake, session, .. } = self;
        let mut sums = intake.column_sums.take();
        let strip = intake.buffer.strip();
        sums.iter_mut().for_each(|sums| sums.add(strip));
        let mut pass = if strip.rows > 0 { session.admit(solver, strip) } else { None };
        // The strip is swept once the helpers are at work, or at the end if none come.
        let mut sweep_once = || {
            if let Some(pass) = pass.take() {
                pass.sweep(strip);
            }
        };
        let (mut rows_read, mut cols) = (intake.rows(), strip.cols);
        if let Some(leading) = leading {
            leading.report_progress(cursor);
            if let Some(later) = grid.later_rows()
                && intake.buffer.row_len() == 0
                && !run.options.needs.triangle
                && leading.may_share()
            {
                let mut rest = strips::Rest::new(run, solver, later, intake);
                while rest.share(session, sums.as_deref_mut(), cursor, &mut sweep_once) {
                    leading.report_progress(cursor);
                }
                rows_read = rest.rows_read;
                cols = rest.cols;
            }
        }
        sweep_once();
        intake.remove_strip();
        intake.rows_taken = rows_read;
        intake.column_sums = sums;
        if rows_read > 0 {
            intake.buffer.set_cols(cols);
        }
    }

    /// A record may give up on one grid for another, so the first strip says when one starts.
    #[inline]
    fn start_grid_if_new(&mut self, threads: usize) {
        if self.intake.rows_taken == 0 {
            self.session.start(None, threads);
        }
    }
}
