//! Reads one record and solves its grid. Every thread does this the same way.

use super::outcome::Finding;
use super::rows;
use super::run::Run;
use crate::claim;
use crate::error::{Error, ErrorKind};
use crate::grid::{RowBuffer, Strip};
use crate::pool::Pool;
use crate::read::{Cursor, Intake, ReadOptions, Reader, Record, Rows, Sink};
use crate::solve::{Problem, Session, Solver};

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
        let start = options.needs.answers.then(|| (reader.clone(), cursor.offset(), cursor.line));
        let mut feed =
            Feed { session: &mut self.session, failure: None, run, wants_whole_grid: false };
        let mut record = Record::default();
        let mut intake = Intake::new(&mut self.buffer, &mut feed);
        let mut read = reader.read(cursor, options, &mut intake, &mut record);

        // A path that comes after a large grid can be priced only by reading that grid again.
        if let Some((earlier, offset, line)) =
            start.filter(|_| read.is_ok() && claim::needs_cells(&record) && !intake.is_whole())
        {
            if cursor.known_len().is_some()
                || cursor.offset() - offset <= options.decoding().rewind_bytes
            {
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

        let mut claims = Vec::new();
        let is_grid = read != Ok(false);
        let result = match read.and_then(|found| feed.failure.map_or(Ok(found), Err)) {
            Ok(false) if record.warnings.is_empty() && record.clues.text_lines == 0 => return None,
            Ok(false) => Err(Error::input("")),
            Ok(true) => {
                let strip = self.buffer.strip();
                let solved =
                    self.session.finish(strip, run.map_or(Pool::serial(), |run| &run.shared.pool));
                if let (Ok(solution), false) = (&solved, record.paths.is_empty()) {
                    claims = claim::claims(&record, &self.problem, solution, strip);
                }
                solved
            }
            Err(error) => Err(error),
        };
        let Record { line, id, warnings, expected, clues, usage, .. } = record;
        let result =
            result.map_err(|error| if let Some(line) = line { error.at(line) } else { error });
        Some(Finding { result, line, id, warnings, expected, claims, clues, usage, is_grid })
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
        const MAX_FINDING_BYTES: usize = 2 << 20;
        let mut bytes: usize = findings.iter().map(Finding::bytes).sum();
        while bytes < MAX_FINDING_BYTES {
            match reader.seek_record(cursor, options) {
                Ok(true) if cursor.offset() < until => {}
                ended => return ended.is_ok(),
            }
            match self.next_finding(reader, cursor, options, None) {
                Some(Finding { result: Err(error), .. }) if error.kind() != ErrorKind::Input => {
                    break;
                }
                finding => {
                    bytes += finding.as_ref().map_or(0, Finding::bytes);
                    findings.extend(finding);
                }
            }
            done(reader, cursor);
        }
        false
    }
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
