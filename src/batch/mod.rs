//! Many grids at once: finds the inputs, has the pool read and solve them, and reports in order.

mod answers;
mod choose;
mod config;
mod delivery;
mod discover;
mod fold;
mod input;
mod lead;
#[cfg(feature = "cli")]
mod listing;
#[cfg(feature = "cli")]
mod load;
mod long_rows;
mod members;
mod origin;
mod outbox;
mod outcome;
mod packing;
mod passed_over;
mod recognize;
mod records;
#[cfg(feature = "parquet")]
mod row_groups;
mod run;
mod schedule;
mod selection;
mod strips;
mod tables;
#[cfg(test)]
mod tests;
mod worker;

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use delivery::Observer;
pub(crate) use discover::Discovery;
pub(crate) use input::Input;
pub(crate) use origin::Rules;
use outbox::Outbox;
pub use outcome::{Outcome, Summary};
pub(crate) use run::Hooks;
use run::Run;
pub(crate) use selection::Selection;
#[cfg(feature = "cli")]
pub(crate) use {
    listing::list_passed_over,
    load::{Loaded, load_grid},
    outbox::{Event, Printed},
    outcome::{Answer, Asked},
    passed_over::{Kind as PassedOverKind, Reason},
    recognize::{holds_results, with_cursor},
    run::{Inspector, Note, Printer, ResultCache},
    selection::Choice,
};

use crate::cancel::Cancel;
use crate::error::{Result, Warning};
use crate::pool::Pool;
use crate::read::{Needs, ReadOptions};
use crate::solve::{Moves, Solver, Weights};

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
    takes_all: bool,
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

    /// Selects the files in directories and archives by a pattern, or with a leading `!` leaves them out.
    pub fn glob(mut self, pattern: &str) -> Self {
        self.globs.push(pattern.into());
        self
    }

    /// Also reads what is otherwise passed over: READMEs and licences, pathsum's own results, the files
    /// in `_temporary`, hidden sheets, and an `.npz` file's arrays of fewer than two dimensions.
    pub fn all(mut self, yes: bool) -> Self {
        self.takes_all = yes;
        self
    }

    /// Ignores `pathsum.toml` files, which otherwise settle what the [`ReadOptions`] leave open.
    pub fn ignore_config(mut self, yes: bool) -> Self {
        self.settings.ignores_config = yes;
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
    /// If a path is not there, or a setting or a `pathsum.toml` is not valid. Nothing has been read then.
    /// Also if the solver is cancelled.
    pub fn run(mut self, each: impl FnMut(&Outcome) -> ControlFlow<()>) -> Result<Summary> {
        self.settings.validate()?;
        self.settings.selection = Selection::new(&self.globs, self.takes_all)?;
        let mut discovery = Discovery::new(self.settings.selection.clone());
        for named in self.named {
            match named {
                Named::Path(path) => discovery.add(&path)?,
                Named::Stream(input) => discovery.inputs.push(input),
            }
        }
        discovery.settle(self.settings.rules())?;
        let mut caller = Caller { each, warnings: Vec::new() };
        let mut summary = self.settings.run(&discovery.inputs, Hooks::default(), &mut caller);
        let unused = summary.usage.unused(&self.settings.options).into_iter().map(|it| (None, it));
        summary.warnings = caller.warnings.into_iter().chain(unused).collect();
        summary.add_passed_over(&discovery.passed_over);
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

/// Passes a run's outcomes to a library user, and keeps its other warnings for the summary.
struct Caller<F> {
    each: F,
    warnings: Vec<(Option<String>, Warning)>,
}

impl<F: FnMut(&Outcome) -> ControlFlow<()>> Observer for Caller<F> {
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()> {
        (self.each)(outcome)
    }

    fn warning(&mut self, source: &str, _: Option<u64>, warning: &Warning) {
        const MOST_KEPT: usize = 100;
        if self.warnings.len() < MOST_KEPT {
            self.warnings.push((Some(source.into()), warning.clone()));
        }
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
    pub selection: Selection,
    pub ignores_config: bool,
    #[cfg(test)]
    shared: Arc<run::SharedWork>,
}

impl Settings {
    #[cfg(feature = "cli")]
    pub fn new(solver: Solver, options: ReadOptions, strict: bool) -> Result<Self> {
        let settings = Self { solver, options, strict, ..Self::default() };
        settings.validate().map(|()| settings)
    }

    pub fn validate(&self) -> Result<()> {
        self.solver.problem.validate().and(self.options.validate())
    }

    pub fn rules(&self) -> Rules<'_> {
        let Self { selection, options: stated, solver, .. } = self;
        Rules { selection, uses_config: !self.ignores_config, stated, solver }
    }

    /// The options, with what the solver asks of a reader. `answers` are those that records state.
    pub fn options(&self, answers: bool) -> ReadOptions {
        let problem = &self.solver.problem;
        self.options.clone().with_needs(Needs {
            answers,
            square_cells: problem.weights == Weights::Geometric && problem.cell_size.is_none(),
            no_negative_cells: !problem.moves.is_sweep(),
            triangle: problem.moves == Moves::Triangle,
            maximize: problem.maximize,
        })
    }

    pub fn run(
        &self,
        inputs: &[Input],
        Hooks { inspector, printer, cache, holds_grids }: Hooks<'_>,
        observer: &mut dyn Observer,
    ) -> Summary {
        let (cancel, pool) =
            (Cancel::child_of(self.solver.cancel.clone()), Pool::new(self.solver.threads));
        let waiting_bytes = (pool.threads() as u64 * self.solver.sizes.max_job_bytes())
            .min(self.solver.memory.0 / 16);
        let run = Run {
            options: Arc::new(self.options(inspector.is_some() || holds_grids)),
            selection: &self.selection,
            uses_config: !self.ignores_config,
            solver: self.solver.clone().cancel_on(&cancel),
            strict: self.strict,
            inspector,
            printer,
            cache,
            holds_grids,
            cancel,
            outbox: Outbox::new(pool.threads(), waiting_bytes as usize),
            pool,
            texts: Default::default(),
            buffers: Default::default(),
            printouts: Default::default(),
            #[cfg(test)]
            shared: &self.shared,
        };
        schedule::run(&run, inputs, observer)
    }
}
