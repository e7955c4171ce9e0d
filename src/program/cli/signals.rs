//! Leaves no unfinished file, no solver and no progress bar behind when the run is interrupted.

use std::sync::{Once, mpsc};
use std::time::Duration;
use std::{fs, process, thread};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level;

use super::{progress, say};

/// Batch schedulers send the last three before a job's time is up.
const ENDING: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU];
/// Standard error may be a pipe that nobody reads.
const PATIENCE: Duration = Duration::from_millis(200);

/// A fuzzer runs the command many times in one process.
pub(super) fn watch() {
    static STARTED: Once = Once::new();
    STARTED.call_once(start_watching);
}

fn start_watching() {
    let ignored = ignored_signals();
    let watched = ENDING.into_iter().filter(|signal| ignored >> (signal - 1) & 1 == 0);
    // Catching SIGXFSZ turns a file size limit into an ordinary write error.
    let Ok(mut signals) = Signals::new(watched.chain([SIGXFSZ])) else { return };
    let watch = move || signals.forever().filter(|&signal| signal != SIGXFSZ).for_each(end_by);
    thread::Builder::new().name("pathsum-signals".into()).spawn(watch).ok();
}

/// A bit for each signal that the parent has set to be ignored, as `nohup` does. Asking the C
/// library would take `unsafe`, so only Linux tells.
fn ignored_signals() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok()).unwrap_or(0)
}

fn end_by(signal: i32) {
    let _solvers = crate::program::judge::end_all();
    let unfinished = crate::program::write::discard_unfinished();
    let message = if unfinished.is_empty() {
        "interrupted"
    } else {
        "interrupted; no output file was changed"
    };
    let (said, wait) = mpsc::channel::<()>();
    let tell = move || {
        progress::clear_bar();
        say(message);
        drop(said);
    };
    thread::Builder::new().spawn(tell).ok();
    wait.recv_timeout(PATIENCE).ok();
    // Dying of the signal itself tells a calling shell to stop too. Process 1 cannot.
    if process::id() != 1 {
        low_level::emulate_default_handler(signal).ok();
    }
    low_level::exit(128 + signal);
}
