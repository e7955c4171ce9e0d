//! Runs a command once, within limits of time and output.

use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::process_group::ProcessGroup;
use crate::cancel::Cancel;
use crate::pool::lock;

/// A process exits just after its pipes close, so the checks for that start out frequent.
const SHORTEST_PAUSE: Duration = Duration::from_micros(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);
/// How long the pipes may stay open once the command has ended. A child that left its group can
/// hold them for ever.
const DRAIN_TIME: Duration = Duration::from_millis(500);

#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub time: Duration,
    pub output_bytes: usize,
    /// Of the end of each output.
    pub kept_bytes: usize,
}

pub(super) enum End {
    Exited(ExitStatus),
    TimedOut,
    TooMuchOutput,
    Cancelled,
}

pub(super) struct Ran {
    pub end: End,
    pub time: Duration,
    pub output: Tail,
    pub errors: Tail,
}

/// The end of what came through a pipe.
#[derive(Default)]
pub(super) struct Tail {
    bytes: Vec<u8>,
    total: usize,
}

/// The command and all that it started have ended when this returns.
pub(super) fn run(
    mut command: Command,
    input: Vec<u8>,
    limits: Limits,
    cancel: &Cancel,
) -> io::Result<Ran> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut group, started) = (ProcessGroup::start(&mut command)?, Instant::now());
    let child = &mut group.child;
    let pipes = child.stdin.take().zip(child.stdout.take()).zip(child.stderr.take());
    let ((mut stdin, stdout), stderr) = pipes.expect("all three are piped");
    // A solver need not read its input, so a broken pipe is no fault.
    thread::Builder::new().spawn(move || stdin.write_all(&input).unwrap_or(()))?;
    let (closing, closed) = mpsc::channel();
    let tails =
        [collect(stdout, limits, closing.clone())?, collect(stderr, limits, closing.clone())?];
    let has_written_too_much = || tails.iter().any(|tail| lock(tail).total > limits.output_bytes);

    let (mut open_pipes, mut pause) = (tails.len(), LONGEST_PAUSE);
    let end = loop {
        if closed.recv_timeout(pause.min(limits.time.saturating_sub(started.elapsed()))).is_ok() {
            open_pipes -= 1;
            pause = SHORTEST_PAUSE;
        } else {
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
        match group.child.try_wait()? {
            Some(status) => break End::Exited(status),
            None if has_written_too_much() => break End::TooMuchOutput,
            None if cancel.is_cancelled() => break End::Cancelled,
            None if started.elapsed() >= limits.time => break End::TimedOut,
            None => {}
        }
    };
    let time = started.elapsed();
    drop(group);
    wait_for_pipes(&closed, open_pipes);
    // Too much output closes its pipe, and the command may have died of that.
    let end = if has_written_too_much() { End::TooMuchOutput } else { end };
    let [output, errors] = tails.map(|tail| std::mem::take(&mut *lock(&tail)));
    Ok(Ran { end, time, output, errors })
}

fn wait_for_pipes(closed: &Receiver<()>, open_pipes: usize) {
    let deadline = Instant::now() + DRAIN_TIME;
    for _ in 0..open_pipes {
        closed.recv_timeout(deadline.saturating_duration_since(Instant::now())).unwrap_or(());
    }
}

/// Reads a pipe on a thread of its own, until it ends or gives too much.
fn collect(
    mut pipe: impl Read + Send + 'static,
    limits: Limits,
    closing: Sender<()>,
) -> io::Result<Arc<Mutex<Tail>>> {
    let tail = Arc::new(Mutex::new(Tail::default()));
    let mut sink = Sink { tail: Arc::clone(&tail), kept_bytes: limits.kept_bytes };
    thread::Builder::new().spawn(move || {
        io::copy(&mut pipe.by_ref().take(limits.output_bytes as u64 + 1), &mut sink).unwrap_or(0);
        closing.send(()).unwrap_or(());
    })?;
    Ok(tail)
}

struct Sink {
    tail: Arc<Mutex<Tail>>,
    kept_bytes: usize,
}

impl Write for Sink {
    fn write(&mut self, more: &[u8]) -> io::Result<usize> {
        let Tail { bytes, total } = &mut *lock(&self.tail);
        *total += more.len();
        bytes.extend_from_slice(more);
        if bytes.len() > 2 * self.kept_bytes {
            bytes.drain(..bytes.len() - self.kept_bytes);
        }
        Ok(more.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Tail {
    /// The last line that is not blank.
    pub fn last_line(&self) -> Result<&[u8], String> {
        let text = self.bytes.trim_ascii_end();
        match text.iter().rposition(|byte| b"\r\n".contains(byte)) {
            Some(end) => Ok(text[end..].trim_ascii()),
            None if self.total > self.bytes.len() => {
                Err("the solver's last line is too long for an answer".into())
            }
            None if text.is_empty() => Err("the solver printed nothing".into()),
            None => Ok(text.trim_ascii()),
        }
    }

    pub fn take_text(&mut self) -> String {
        String::from_utf8_lossy(&std::mem::take(&mut self.bytes)).into()
    }

    /// The last few lines, as one.
    pub fn last_words(&self) -> String {
        const MOST_LINES: usize = 4;
        const MOST_CHARS: usize = 400;
        let text = String::from_utf8_lossy(&self.bytes);
        let lines: Vec<_> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let words = lines[lines.len().saturating_sub(MOST_LINES)..].join(" | ");
        let start = words.char_indices().rev().nth(MOST_CHARS).map_or(0, |(start, _)| start);
        words[start..].into()
    }
}
