//! Many small files: a job is a group of them, which a worker opens, reads and solves.

use std::io::Read;
use std::ops::{ControlFlow, Range};

use super::Input;
use super::outcome::Finding;
use super::run::{JOB_BYTES, MAX_JOB_BYTES, Run, Shared};
use super::worker::Worker;
use crate::read::{self, Cursor, Opened, Reader, Source};

const MAX_GROUP: u64 = 64;
/// An archive that unpacks to more is streamed by the leader.
const MAX_UNPACKED_BYTES: u64 = 4 * MAX_JOB_BYTES;

struct Reply {
    inputs: Range<usize>,
    /// For each file its bytes and number of findings, or `None` if it is left to the leader.
    files: Vec<Option<(u64, usize)>>,
    findings: Vec<Finding>,
}

struct Progress {
    next: usize,
    /// The mean size of the latest files.
    file_bytes: u64,
    jobs_done: usize,
    flow: ControlFlow<()>,
}

pub(super) fn read_all(run: &Run<'_>, inputs: &[Input]) -> ControlFlow<()> {
    if let [only] = inputs {
        return run.lead(only);
    }
    let shared = run.shared;
    let mut progress =
        Progress { next: 0, file_bytes: JOB_BYTES, jobs_done: 0, flow: ControlFlow::Continue(()) };
    let next_job = |progress: &mut Progress, under_way| {
        let count = (JOB_BYTES / progress.file_bytes.max(1)).clamp(1, MAX_GROUP);
        let group = progress.next..inputs.len().min(progress.next + count as usize);
        let bytes = (count * progress.file_bytes).min(MAX_JOB_BYTES);
        // Files are never read in vain, so every thread may start at once.
        let has_room =
            shared.has_room(under_way, bytes, progress.jobs_done + shared.pool.threads());
        (has_room && !group.is_empty()).then(|| {
            progress.next = group.end;
            group
        })
    };
    let work = |group: Range<usize>| {
        let mut findings = shared.findings.take().unwrap_or_default();
        let files = shared.with_worker(|worker, text| {
            let read = |input| {
                let first = findings.len();
                let bytes = read_file(shared, input, worker, text, &mut findings);
                findings.truncate(if bytes.is_some() { usize::MAX } else { first });
                Some((bytes?, findings.len() - first))
            };
            inputs[group.clone()].iter().map(read).collect()
        });
        Reply { inputs: group, files, findings }
    };
    shared.pool.ordered_map(&mut progress, next_job, work, |progress, reply| {
        let bytes: u64 =
            reply.files.iter().map(|file| file.map_or(JOB_BYTES, |(bytes, _)| bytes)).sum();
        progress.file_bytes = bytes / reply.files.len() as u64;
        progress.jobs_done += 1;
        progress.flow = emit(run, inputs, reply);
        progress.flow
    });
    progress.flow
}

fn emit(run: &Run<'_>, inputs: &[Input], mut reply: Reply) -> ControlFlow<()> {
    let mut findings = reply.findings.drain(..);
    for (input, file) in inputs[reply.inputs].iter().zip(reply.files) {
        let Some((bytes, count)) = file else {
            run.lead(input)?;
            continue;
        };
        let mut emitter = run.emitter.borrow_mut();
        emitter.start_source(input);
        findings.by_ref().take(count).try_for_each(|finding| emitter.emit(finding))?;
        emitter.advance_to(bytes);
        emitter.finish_source(input)?;
    }
    drop(findings);
    run.shared.findings.give(reply.findings);
    ControlFlow::Continue(())
}

/// Returns the file's size, or `None` if it is large, is not a regular file, or has any trouble.
fn read_file(
    shared: &Shared<'_>,
    input: &Input,
    worker: &mut Worker,
    text: &mut Vec<u8>,
    findings: &mut Vec<Finding>,
) -> Option<u64> {
    let (decoding, memory) = (shared.options.decoding(), shared.job_memory());
    let (file, is_plain) = match read::open_file(input.regular_path()?, decoding).ok()? {
        Opened::Plain(file) => (file, true),
        Opened::Encoded(file) => (file, false),
        Opened::Special(_) => return None,
    };
    // A search uses two threads at most, so large grids do better side by side.
    let len = Some(file.len())
        .filter(|&len| len <= MAX_JOB_BYTES || !shared.solver.problem.moves.is_sweep())?;
    let mut read_records = |mut cursor: Cursor<'_>| {
        let mut reader = Reader::open(&mut cursor, shared.options).ok()?;
        worker
            .read_until(u64::MAX, (&mut reader, &mut cursor), shared.options, findings, |_, _| {})
            .then_some(len)
    };
    if is_plain {
        let source = Source::File(file);
        return read_records(Cursor::ahead(
            &source,
            text,
            memory,
            source.start()..len + 1,
            MAX_JOB_BYTES,
        ));
    }
    let limit = MAX_UNPACKED_BYTES.min(memory.0 / 4);
    text.clear();
    let unpacked = decoding.apply(Box::new(file)).ok()?.take(limit).read_to_end(text).ok()?;
    if unpacked as u64 == limit { None } else { read_records(Cursor::over(text, memory)) }
}
