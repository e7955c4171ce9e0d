//! Many grids in one source: a job is a range of bytes, and solves the records that start in it.
//!
//! A worker has to guess where its first record starts. The leader takes the findings only if it
//! arrives at that offset in the same state, and reads for itself whatever no job accounts for.

use std::ops::{ControlFlow, Range};

use super::outcome::Finding;
use super::run::{End, JOB_BYTES, Leader, MAX_JOB_BYTES, Shared};
use crate::read::{Cursor, Reader, Source};

/// Larger records are shared out by rows instead.
const MAX_RECORD_BYTES: u64 = MAX_JOB_BYTES / 2;
/// A job reads about one record twice, so it should have several.
const FEWEST_RECORDS: u64 = 8;
const MOST_RECORDS: u64 = 2048;

/// A place between records. A job counts lines from wherever it starts.
struct Place {
    offset: u64,
    line: u64,
    reader: Reader,
}

impl Place {
    fn at(reader: &Reader, cursor: &Cursor<'_>) -> Self {
        Self { offset: cursor.offset(), line: cursor.line, reader: reader.clone() }
    }
}

struct Reply {
    range: Range<u64>,
    /// Before the first record and after the last, if there are any.
    span: Option<(Place, Place)>,
    findings: Vec<Finding>,
}

struct Round<'l, 'a, 'r> {
    leader: &'l mut Leader<'a, 'r>,
    next: u64,
    jobs_done: usize,
    flow: ControlFlow<End>,
}

/// Has the pool read on for as long as that pays. The leader is at a record before and after.
pub(super) fn read_ahead(leader: &mut Leader<'_, '_>) -> ControlFlow<End> {
    let (shared, first) = (leader.run.shared, leader.cursor.offset());
    let Some(source) =
        leader.cursor.source().filter(|_| shared.pool.threads() > 1 && is_promising(leader))
    else {
        return ControlFlow::Continue(());
    };
    if source.available() < first + 2 * job_bytes(leader) {
        return ControlFlow::Continue(());
    }
    let reader = leader.reader.clone();
    let next_job = |round: &mut Round<'_, '_, '_>, under_way| {
        let (start, bytes) =
            (round.next.max(round.leader.cursor.offset()), job_bytes(round.leader));
        let range = source.ready_range(start, bytes, round.leader.record_bytes)?;
        shared.has_room(under_way, bytes, round.jobs_done).then(|| {
            round.next = range.end;
            range
        })
    };
    let work =
        |range: Range<u64>| read_range(shared, source, reader.clone(), range.start == first, range);
    let mut round = Round { leader, next: first, jobs_done: 0, flow: ControlFlow::Continue(()) };
    shared.pool.ordered_map(&mut round, next_job, work, |round, reply| {
        round.jobs_done += 1;
        round.flow = catch_up(round.leader, reply);
        let goes_on =
            round.flow.is_continue() && is_promising(round.leader) && round.leader.reader == reader;
        if goes_on { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    round.flow
}

fn is_promising(leader: &Leader<'_, '_>) -> bool {
    (1..=MAX_RECORD_BYTES).contains(&leader.record_bytes) && leader.reader.can_guess()
}

fn job_bytes(leader: &Leader<'_, '_>) -> u64 {
    let record_bytes = leader.record_bytes.max(1);
    JOB_BYTES.clamp(FEWEST_RECORDS * record_bytes, MOST_RECORDS * record_bytes).min(MAX_JOB_BYTES)
}

fn read_range(
    shared: &Shared<'_>,
    source: &Source,
    mut reader: Reader,
    at_record: bool,
    range: Range<u64>,
) -> Reply {
    let mut findings = shared.findings.take().unwrap_or_default();
    let span = shared.with_worker(|worker, text| {
        let from = range.start - u64::from(!at_record);
        let mut cursor =
            Cursor::ahead(source, text, shared.job_memory(), from..range.end, MAX_JOB_BYTES);
        let guessed =
            at_record || reader.guess_record(&mut cursor, shared.options, range.end).ok()?;
        if !guessed || !reader.seek_record(&mut cursor, shared.options).ok()? {
            return None;
        }
        let (before, mut after) = (Place::at(&reader, &cursor), None);
        let done = |reader: &Reader, cursor: &Cursor<'_>| after = Some(Place::at(reader, cursor));
        worker.read_until(
            range.end,
            (&mut reader, &mut cursor),
            shared.options,
            &mut findings,
            done,
        );
        Some((before, after?))
    });
    Reply { range, span, findings }
}

/// Brings the leader to the first record after the job's.
fn catch_up(
    leader: &mut Leader<'_, '_>,
    Reply { range, span, mut findings }: Reply,
) -> ControlFlow<End> {
    let job_start = span.as_ref().map_or(range.end, |(before, _)| before.offset);
    while leader.cursor.offset() < job_start {
        leader.read_record()?;
        leader.seek_record()?;
    }
    let is_right = |(before, _): &(Place, Place)| {
        before.offset == leader.cursor.offset() && before.reader == leader.reader
    };
    if let Some((before, after)) = span.filter(is_right) {
        let first_line = leader.cursor.line;
        leader.record_bytes = (after.offset - before.offset) / findings.len().max(1) as u64;
        for mut finding in findings.drain(..) {
            finding.shift_lines(|line| line - before.line + first_line);
            leader.emit(finding)?;
        }
        leader.cursor.skip_ahead(after.offset, after.line - before.line);
        leader.reader = after.reader;
        leader.report_progress();
        leader.seek_record()?;
    }
    findings.clear();
    leader.run.shared.findings.give(findings);
    ControlFlow::Continue(())
}
