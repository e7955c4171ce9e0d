//! A way to stop work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Stops the work of each [`Solver`](crate::Solver) that was given a clone of it.
///
/// ```
/// use pathsum::{Cancel, ErrorKind, Grid, Solver};
///
/// let cancel = Cancel::new();
/// let solver = Solver::new().cancel_on(&cancel);
/// cancel.cancel();
/// let error = solver.solve(&Grid::from_rows([[1]])?).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<State>);

#[derive(Debug, Default)]
struct State {
    is_cancelled: AtomicBool,
    parent: Option<Cancel>,
}

impl Cancel {
    /// One that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// One that is also cancelled when `parent` is.
    pub(crate) fn child_of(parent: Option<Self>) -> Self {
        Self(Arc::new(State { parent, ..State::default() }))
    }

    /// Asks for the work to stop, which it does within a strip of rows or a step of a search.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether that has been asked.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled.load(Ordering::Relaxed)
            || self.0.parent.as_ref().is_some_and(Self::is_cancelled)
    }
}
