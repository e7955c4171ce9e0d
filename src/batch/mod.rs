//! Many grids at once: finds the inputs, has the pool read and solve them, and reports in order.

mod answers;
mod delivery;
mod discover;
mod fold;
mod input;
mod lead;
#[cfg(feature = "cli")]
mod load;
mod long_rows;
mod outbox;
mod outcome;
mod packing;
mod records;
mod run;
mod schedule;
mod strips;
#[cfg(test)]
mod tests;
mod worker;

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;

pub(crate) use delivery::Observer;
pub(crate) use discover::Discovery;
pub(crate) use input::Input;
use outbox::Outbox;
pub use outcome::{Outcome, Summary};
use run::Run;
pub(crate) use run::{Inspector, Printer};
#[cfg(feature = "cli")]
pub(crate) use {load::load_grid, outbox::Printed, outcome::Answer, run::Note};

use crate::cancel::Cancel;
use crate::error::Result;
use crate::pool::Pool;
use crate::read::{Needs, ReadOptions};
use crate::solve::{Solver, Weights};

/// Solves every grid in some files, directories and streams, in parallel, and reports them in input
/// order. A bad grid is one [`Outcome`] with an error; the rest are still answered.
///
/// ```
/// use std::ops::ControlFlow;
/// use pathsum::{Batch, Cost};
///
/// let text = "{\"id\": \"a\", \"grid\": [[1, 2], [3, 4]]}\n[[1, 2], [3]]\n";
/// let mut costs = Vec::new();
/// let summary = Batch::new().reader("example", text.as_bytes()).run(|outcome| {
///     costs.push(outcome.result().ok().and_then(|solution| solution.cost()));
///     ControlFlow::Continue(())
/// })?;
/// assert_eq!(costs, [Some(Cost::Int(7)), None]);
/// assert_eq!((summary.grids(), summary.errors()), (2, 1));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Default)]
#[must_use]
pub struct Batch {
    named: Vec<Named>,
    globs: Vec<String>,
    settings: Settings,
}

enum Named {
    Path(PathBuf),
    Stream(Input),
}

impl Batch {
    /// A batch with no inputs, the default [`Solver`] and the default [`ReadOptions`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or the grid files under a directory in byte order of path.
    pub fn path(mut self, path: impl Into<PathBuf>) -> Self {
        self.named.push(Named::Path(path.into()));
        self
    }

    /// Adds a stream, which is read on a thread of its own. `name` is its [`Outcome::source`].
    pub fn reader(mut self, name: &str, reader: impl Read + Send + 'static) -> Self {
        self.named.push(Named::Stream(Input::stream(name, Box::new(reader))));
        self
    }

    /// Selects the files under directories by a pattern, or with a leading `!` leaves them out.
    pub fn glob(mut self, pattern: &str) -> Self {
        self.globs.push(pattern.into());
        self
    }

    /// Sets the problem to solve, and the threads and memory of the whole batch.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.settings.solver = solver;
        self
    }

    /// Sets how input is read.
    pub fn read_options(mut self, options: ReadOptions) -> Self {
        self.settings.options = options;
        self
    }

    /// Makes an error of every warning, and of a source with no grid.
    pub fn strict(mut self, yes: bool) -> Self {
        self.settings.strict = yes;
        self
    }

    /// Gives each outcome to `each` on this thread, until it breaks or the input ends. Memory does
    /// not grow with the number of grids.
    ///
    /// # Errors
    /// If a path is not there, or the settings are not valid. Nothing has been read then.
    /// Also if the solver is cancelled.
    pub fn run(self, each: impl FnMut(&Outcome) -> ControlFlow<()>) -> Result<Summary> {
        struct Calls<F>(F);
        impl<F: FnMut(&Outcome) -> ControlFlow<()>> Observer for Calls<F> {
            fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()> {
                self.0(outcome)
            }
        }
        self.settings.validate()?;
        let mut discovery = Discovery::new(&self.globs)?;
        for named in self.named {
            match named {
                Named::Path(path) => discovery.add(&path)?,
                Named::Stream(input) => discovery.inputs.push(input),
            }
        }
        let summary = self.settings.run(&discovery.inputs, None, None, &mut Calls(each));
        self.settings.solver.check_cancel().map(|()| summary)
    }

    /// Returns all the outcomes at once.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn collect(self) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        self.run(|outcome| {
            outcomes.push(outcome.clone());
            ControlFlow::Continue(())
        })?;
        Ok(outcomes)
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch").field("settings", &self.settings).finish_non_exhaustive()
    }
}

#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub solver: Solver,
    pub options: ReadOptions,
    pub strict: bool,
    #[cfg(test)]
    shared: std::sync::Arc<run::SharedWork>,
}

impl Settings {
    #[cfg(feature = "cli")]
    pub fn new(solver: Solver, options: ReadOptions, strict: bool) -> Result<Self> {
        let settings = Self {
            solver,
            options,
            strict,
            #[cfg(test)]
            shared: Default::default(),
        };
        settings.validate().map(|()| settings)
    }

    pub fn validate(&self) -> Result<()> {
        self.solver.problem.validate().and(self.options.validate())
    }

    /// The options, with what the solver and an inspector ask of a reader.
    pub fn options(&self, has_inspector: bool) -> ReadOptions {
        let square_cells = self.solver.problem.weights == Weights::Geometric;
        ReadOptions {
            needs: Needs { answers: has_inspector, square_cells },
            ..self.options.clone()
        }
    }

    pub fn run(
        &self,
        inputs: &[Input],
        inspector: Option<&dyn Inspector>,
        printer: Option<&dyn Printer>,
        observer: &mut dyn Observer,
    ) -> Summary {
        let (cancel, pool) =
            (Cancel::child_of(self.solver.cancel.clone()), Pool::new(self.solver.threads));
        let waiting_bytes = (pool.threads() as u64 * self.solver.sizes.max_job_bytes())
            .min(self.solver.memory.0 / 16);
        let run = Run {
            options: self.options(inspector.is_some()),
            solver: self.solver.clone().cancel_on(&cancel),
            strict: self.strict,
            inspector,
            printer,
            cancel,
            outbox: Outbox::new(pool.threads(), waiting_bytes as usize),
            pool,
            texts: Default::default(),
            buffers: Default::default(),
            #[cfg(test)]
            shared: &self.shared,
        };
        schedule::run(&run, inputs, observer)
    }
}
