//! Runs a solver without the GIL, and stops it on Ctrl-C.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{mem, panic, thread};

use pathsum::{Cancel, Solver, Workspace};
use pyo3::prelude::*;

/// Fewer cells take less time than handing over the GIL might.
const CELLS_WORTH_THE_GIL: usize = 1 << 12;
/// Even a search of this many ends long before anybody could press Ctrl-C twice.
const CELLS_WORTH_A_THREAD: usize = 1 << 19;
/// Each keeps its threads.
const MOST_IDLE: usize = 2;
pub const SIGNALS_EVERY: Duration = Duration::from_millis(50);

/// It is locked only with the GIL held, so no other thread can hold it during a fork.
#[expect(clippy::vec_box, reason = "a workspace is too large to move on every call")]
static IDLE: Mutex<Vec<Box<Workspace>>> = Mutex::new(Vec::new());

#[expect(clippy::vec_box, reason = "as above")]
fn idle(_: Python<'_>) -> MutexGuard<'static, Vec<Box<Workspace>>> {
    IDLE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For the child of a fork, in which the workspaces' threads no longer exist.
#[pyfunction]
pub fn forget_threads(py: Python<'_>) {
    mem::forget(mem::take(&mut *idle(py)));
}

/// Does `work` that covers about this many cells.
pub fn run<T: Send>(
    py: Python<'_>,
    solver: &Solver,
    cells: usize,
    work: impl FnOnce(&Solver, &mut Workspace) -> T + Send,
) -> PyResult<T> {
    let mut workspace = idle(py).pop().unwrap_or_default();
    let result = run_stoppable(py, cells, |cancel| match cancel {
        Some(cancel) => work(&solver.clone().cancel_on(cancel), &mut workspace),
        None => work(solver, &mut workspace),
    });
    let mut idle = idle(py);
    if idle.len() < MOST_IDLE {
        idle.push(workspace);
    }
    result
}

/// Does `work` that takes as long as a search of this many cells might. If that is long, it must heed a [`Cancel`].
pub fn run_stoppable<T: Send>(
    py: Python<'_>,
    cells: usize,
    work: impl FnOnce(Option<&Cancel>) -> T + Send,
) -> PyResult<T> {
    match cells {
        ..CELLS_WORTH_THE_GIL => Ok(work(None)),
        CELLS_WORTH_THE_GIL..CELLS_WORTH_A_THREAD => Ok(py.detach(|| work(None))),
        _ => {
            let cancel = Cancel::new();
            py.detach(|| watching_signals(&cancel, || work(Some(&cancel))))
        }
    }
}

/// Python handles a signal only when the thread that called it asks, so another does the work.
fn watching_signals<T: Send>(cancel: &Cancel, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    thread::scope(|scope| {
        let (working, ended) = mpsc::channel::<()>();
        let worker = thread::Builder::new().spawn_scoped(scope, move || {
            let _working = working;
            work()
        })?;
        let mut signals = Ok(());
        while signals.is_ok() && ended.recv_timeout(SIGNALS_EVERY) == Err(RecvTimeoutError::Timeout)
        {
            signals = Python::try_attach(|py| py.check_signals()).unwrap_or(Ok(()));
        }
        if signals.is_err() {
            cancel.cancel();
        }
        let result = worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause));
        signals.map(|()| result)
    })
}
