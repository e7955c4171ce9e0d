//! Reads one record and solves its grid. Every thread does this the same way.

use super::outcome::Finding;
use super::rows;
use super::run::Run;
use crate::error::{Error, ErrorKind};
use crate::grid::{RowBuffer, Strip};
use crate::pool::Pool;
use crate::read::{Cursor, Intake, ReadOptions, Reader, Record, Rows, Sink};
use crate::solve::{Claim, Problem, Session, Solver};

/// The memory that a thread reuses from grid to grid.
pub(super) struct Worker {
    problem: Problem,
    buffer: RowBuffer,
    session: Session,
}

impl Worker {
    pub fn new(solver: &Solver) -> Self {
        Self {
            problem: solver.problem,
            buffer: RowBuffer::default(),
            session: Session::new(solver),
        }
    }

    /// `None` if the record holds no grid. Only the leader passes its `run`, and may use the pool.
    pub fn next_finding(
        &mut self,
        reader: &mut Reader,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        run: Option<&Run<'_>>,
    ) -> Option<Finding> {
        let start = options.wants_answers.then(|| (reader.clone(), cursor.offset(), cursor.line));
        let mut feed =
            Feed { session: &mut self.session, failure: None, run, wants_whole_grid: false };
        let mut record = Record::default();
        let mut intake = Intake::new(&mut self.buffer, &mut feed);
        let mut read = reader.read(cursor, options, &mut intake, &mut record);

        // A path that comes after a large grid can be priced only by reading that grid again.
        if let Some((earlier, offset, line)) =
            start.filter(|_| read.is_ok() && record.has_route() && !intake.is_whole())
        {
            if cursor.known_len().is_some() || cursor.offset() - offset <= options.rewind_bytes() {
                (*reader, cursor.line, record) = (earlier, line, Record::default());
                cursor.seek(offset);
                feed.wants_whole_grid = true;
                read = reader.read(
                    cursor,
                    options,
                    &mut Intake::new(&mut self.buffer, &mut feed),
                    &mut record,
                );
            } else {
                read = Err(Error::input(
                    "a path cannot be checked after so large a grid in a pipe or an archive; put it before the grid, or read a plain file",
                ));
            }
        }

        let mut own_route = None;
        let result = match read.and_then(|found| feed.failure.map_or(Ok(found), Err)) {
            Ok(false) => return None,
            Ok(true) => {
                let strip = self.buffer.strip();
                let solved =
                    self.session.finish(strip, run.map_or(Pool::serial(), |run| &run.shared.pool));
                // An empty path is how a record says that there is none.
                let has_cost = solved.as_ref().is_ok_and(|solution| solution.cost().is_some());
                let claim = claim(&record).filter(|claim| {
                    has_cost || !matches!(claim, Claim::Cells([]) | Claim::Moves(None, ""))
                });
                own_route = claim.map(|claim| Box::new(self.problem.price(&claim, strip)));
                solved
            }
            Err(error) => Err(error),
        };
        let Record { line, id, warning, expected, block, .. } = record;
        let result =
            result.map_err(|error| if let Some(line) = line { error.at(line) } else { error });
        Some(Finding {
            result,
            line,
            id,
            warning: warning.map(Into::into),
            expected,
            own_route,
            block,
        })
    }

    /// Reads the records that start before `until`, away from the leader. It stops short at
    /// whatever the leader, with more memory and the right to wait, might do better at.
    ///
    /// Calls `done` with the state after each record, and returns whether it got all the way.
    pub fn read_until(
        &mut self,
        until: u64,
        (reader, cursor): (&mut Reader, &mut Cursor<'_>),
        options: &ReadOptions,
        findings: &mut Vec<Finding>,
        mut done: impl FnMut(&Reader, &Cursor<'_>),
    ) -> bool {
        // Tiny grids have findings that are far larger than their text.
        const MAX_FINDINGS: usize = 8192;
        while findings.len() < MAX_FINDINGS {
            match reader.seek_record(cursor, options) {
                Ok(true) if cursor.offset() < until => {}
                ended => return ended.is_ok(),
            }
            match self.next_finding(reader, cursor, options, None) {
                Some(Finding { result: Err(error), .. }) if error.kind() != ErrorKind::Input => {
                    break;
                }
                finding => findings.extend(finding),
            }
            done(reader, cursor);
        }
        false
    }
}

fn claim(record: &Record) -> Option<Claim<'_>> {
    let route = record.route.as_ref()?;
    let by_moves = || Some(Claim::Moves(route.start, route.moves.as_deref()?));
    route.cells.as_deref().map(Claim::Cells).or_else(by_moves)
}

/// Passes strips to the solver. After a failure the grid is still read, to find its end.
pub(super) struct Feed<'a, 'r> {
    session: &'a mut Session,
    failure: Option<Error>,
    run: Option<&'a Run<'r>>,
    wants_whole_grid: bool,
}

impl Sink for Feed<'_, '_> {
    fn restart(&mut self) {
        self.session.reset();
        self.failure = None;
    }

    fn wants_whole_grid(&self) -> bool {
        self.wants_whole_grid
    }

    fn accept(&mut self, strip: Strip<'_>) {
        advance(self.session, &mut self.failure, strip);
    }

    fn read_ahead(&mut self, cursor: &mut Cursor<'_>, rows: &Rows<'_>) -> usize {
        let Self { session, failure, run: Some(run), .. } = self else { return 0 };
        rows::read_ahead(run, cursor, rows, &mut |strip| advance(session, failure, strip))
    }
}

/// A strip is too short for the threads to share: they are busy parsing the next ones.
fn advance(session: &mut Session, failure: &mut Option<Error>, strip: Strip<'_>) {
    if failure.is_none() {
        *failure = session.advance(strip, Pool::serial()).err();
    }
}
