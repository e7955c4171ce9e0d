//! Reads one record. A large grid is solved as its rows come, so that it is never held whole.

use std::sync::Arc;

use super::chunk::{RecordChunk, StoredGrid};
use super::output::Resources;
use super::strips;
use crate::error::{Error, Result};
use crate::grid::{Grid, MAX_SMALL_CELLS, SmallGrid};
use crate::memory::MemoryLimit;
use crate::pool::Pool;
use crate::read::{Details, PausedGrid, ReadOptions, Record, RecordSource, RowSink};
use crate::solve::{Problem, Session, Solver};

/// The memory that a thread reuses from grid to grid.
#[derive(Default)]
pub(super) struct RecordReader {
    /// The run's, with this thread's share of the memory.
    solver: Solver,
    rows: RowSink,
    session: Session,
    /// How many records to read singly before a run is tried again, and how many after the next failure.
    run_delay: (u32, u32),
}

/// How a source's records are read.
pub(super) struct Reading<'a> {
    pub resources: &'a Resources,
    pub options: &'a ReadOptions,
    pub wants_cells: &'a dyn Fn(&Details) -> bool,
    /// Is told between the strips of a large grid how far the input has been read, and says whether
    /// other threads may help with its rows.
    pub on_progress: &'a dyn Fn(u64) -> bool,
}

impl RecordReader {
    pub fn prepare(&mut self, resources: &Resources, options: &ReadOptions, memory: MemoryLimit) {
        self.solver = Solver { memory, ..resources.solver.clone() };
        self.rows.rules = options.rules;
        self.run_delay = (0, 0);
    }

    /// Adds a run of small grids that start within so many `bytes`, and returns their number. Where runs
    /// fail they are tried ever more seldom.
    #[inline]
    pub fn read_run(
        &mut self,
        source: &mut impl RecordSource,
        chunk: &mut RecordChunk,
        bytes: u64,
    ) -> usize {
        const LONGEST_DELAY: u32 = 255;
        /// More than any engine takes, so that the limit on memory would not have refused the grid.
        const BYTES_PER_CELL: u64 = 64;
        let (delay, next_delay) = &mut self.run_delay;
        if *delay > 0 {
            *delay -= 1;
            return 0;
        }
        let Solver { memory, sizes, .. } = self.solver;
        let most_cells = (memory.0 / BYTES_PER_CELL).min(MAX_SMALL_CELLS as u64) as usize;
        let count = chunk.push_run(
            source,
            &mut self.rows,
            (bytes.min(sizes.read_bytes as u64) as usize, most_cells),
        );
        (*delay, *next_delay) =
            if count > 0 { (0, 0) } else { (*next_delay, LONGEST_DELAY.min(2 * *next_delay + 1)) };
        count
    }

    /// Reads the record that the source has sought.
    #[inline(always)]
    pub fn read(
        &mut self,
        source: &mut impl RecordSource,
        reading: &Reading<'_>,
        record: &mut Record,
    ) -> Result<StoredGrid<SmallGrid<'_>>> {
        let mut has_grid = self.read_rows(source, reading, record, false);
        // What comes after a large grid may show that its cells are wanted after all.
        if has_grid == Ok(true) && self.is_swept() && (reading.wants_cells)(&record.details) {
            if !source.go_back() {
                let why = "this check needs the cells of a grid too large to read twice from a pipe or an archive";
                return Err(Error::input(why)
                    .with_hint("put the answer before the grid, or read a plain file"));
            }
            *record = Record::default();
            has_grid = self.read_rows(source, reading, record, true);
        }
        record.note_usage();
        if !has_grid? {
            // The review takes such records out, and notes their lines of text.
            return Err(Error::input("there is text, but no grid"));
        }
        record.conclude(reading.options)?;
        if reading.options.rules.is_series {
            record.conclude_series(self.rows.series_form, reading.options);
        }
        self.rows.finish();
        if record.details.cell_size.is_some() || self.rows.small_grid().is_none() {
            return self.finish_large_grid((reading.wants_cells)(&record.details));
        }
        Ok(StoredGrid::Small(self.rows.small_grid().expect("it has just been seen")))
    }

    fn is_swept(&self) -> bool {
        self.rows.rows_taken > 0 && !self.session.holds_all()
    }

    #[inline(always)]
    fn read_rows(
        &mut self,
        source: &mut impl RecordSource,
        reading: &Reading<'_>,
        record: &mut Record,
        must_hold: bool,
    ) -> Result<bool> {
        let Self { solver, rows, session, .. } = self;
        rows.keeps_whole = false;
        source.read(rows, record, &mut |paused| {
            take_strip(solver, session, reading, must_hold, paused)
        })
    }

    fn finish_large_grid<'a>(&mut self, wants_cells: bool) -> Result<StoredGrid<SmallGrid<'a>>> {
        let Self { solver, rows, session, .. } = self;
        if rows.rows_taken == 0 {
            if wants_cells || !solver.problem.moves.is_sweep() {
                return Ok(StoredGrid::Whole(Arc::new(Grid::from_buffer(std::mem::take(
                    &mut rows.buffer,
                )))));
            }
            session.start(None, 1);
        }
        Ok(match session.holds_all() {
            true => StoredGrid::Whole(Arc::new(session.finish_whole(solver, rows.buffer.strip())?)),
            false => StoredGrid::Solved(Some(
                session.finish(solver, rows.buffer.strip(), Pool::serial())?.into(),
            )),
        })
    }
}

/// Hands a paused grid's rows to the session, and with help as many more as can be shared out.
fn take_strip(
    solver: &Solver,
    session: &mut Session,
    reading: &Reading<'_>,
    must_hold: bool,
    PausedGrid { rows, record, stored_bytes, later }: PausedGrid<'_, '_>,
) -> Result<()> {
    solver.check_cancel()?;
    let may_share = (reading.on_progress)(stored_bytes);
    // A record may give up on one grid for another, so the first strip says when one starts.
    if rows.rows_taken == 0 {
        let Problem { moves, from, to, wants_costs, .. } = solver.problem;
        let must_hold = must_hold || !moves.is_sweep() || (reading.wants_cells)(&record.details);
        // A triangle's strips differ in width, which only a sweep from its apex can bear.
        if rows.rules.is_triangle && (must_hold || from.is_some() || to.is_some() || wants_costs) {
            rows.keeps_whole = true;
            return Ok(());
        }
        match must_hold {
            true => session.start_holding(),
            false => session.start(None, reading.resources.pool.team()),
        }
    }
    rows.take_strip(|strip| session.advance(solver, strip));
    if let Some((later, cursor)) = later
        && may_share
        && rows.buffer.row_len() == 0
        && !rows.rules.is_triangle
    {
        while strips::share(reading.resources, solver, session, rows, &later, cursor) {
            (reading.on_progress)(cursor.stored_bytes());
        }
    }
    Ok(())
}
