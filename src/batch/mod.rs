//! Many grids at once: finds the inputs, has the pool read and solve them, and reports in order.

mod discover;
mod emitter;
mod files;
mod input;
#[cfg(feature = "cli")]
mod load;
mod outcome;
mod records;
mod rows;
mod run;
#[cfg(test)]
mod tests;
mod worker;

use std::cell::RefCell;
use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;

pub(crate) use discover::Discovery;
use emitter::Emitter;
pub(crate) use emitter::Observer;
pub(crate) use input::Input;
#[cfg(feature = "cli")]
pub(crate) use load::load_grid;
pub use outcome::{Outcome, Summary};
use run::{Run, Shared};

use crate::error::Result;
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
        Ok(self.settings.run(&discovery.inputs, &mut Calls(each)))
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
}

impl Settings {
    pub fn validate(&self) -> Result<()> {
        self.solver.problem.validate().and(self.options.validate())
    }

    pub fn run(&self, inputs: &[Input], observer: &mut dyn Observer) -> Summary {
        let needs = Needs { answers: self.options.needs.answers, ..needs_of(&self.solver) };
        let options = ReadOptions { needs, ..self.options.clone() };
        let shared = Shared::new(&options, &self.solver);
        let run =
            Run { shared: &shared, emitter: RefCell::new(Emitter::new(observer, self.strict)) };
        // Only the observer stops a run, so it needs no telling.
        let _ = files::read_all(&run, inputs);
        run.emitter.into_inner().summary
    }
}

pub(crate) fn needs_of(solver: &Solver) -> Needs {
    Needs {
        answers: false,
        no_negative_cells: !solver.problem.moves.is_sweep(),
        square_cells: solver.problem.weights == Weights::Geometric,
    }
}
