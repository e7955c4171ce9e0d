//! The library's way into the [`pipeline`]: many grids at once, with an outcome for each.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use crate::error::{Error, Result, Setting};
use crate::inputs::{Discovery, Input, Selection, Settings};
use crate::pipeline::{self, Output, Records, Sink, Summary, Task};
use crate::read::{Id, ReadOptions};
use crate::row::{Columns, PathStyle, Row, Value};
use crate::solve::{Solution, Solver};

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
    ignores_config: bool,
    strict: bool,
    solver: Solver,
    options: ReadOptions,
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
        self.ignores_config = yes;
        self
    }

    /// Sets the problem to solve, and the threads and memory of the whole batch.
    pub fn solver(mut self, solver: Solver) -> Self {
        self.solver = solver;
        self
    }

    /// Sets how input is read.
    pub fn read_options(mut self, options: ReadOptions) -> Self {
        self.options = options;
        self
    }

    /// Makes an error of an empty source, which is otherwise a warning.
    pub fn strict(mut self, yes: bool) -> Self {
        self.strict = yes;
        self
    }

    /// Gives each outcome to `each` on this thread, until it breaks or the input ends. Memory does
    /// not grow with the number of grids.
    ///
    /// # Errors
    /// If a path is not there, or a setting or a `pathsum.toml` is not valid. Nothing has been read then.
    /// Also if the solver is cancelled.
    pub fn run(self, mut each: impl FnMut(&Outcome) -> ControlFlow<()>) -> Result<Summary> {
        self.run_owned(&mut |outcome| each(&outcome))
    }

    /// Returns all the outcomes at once.
    ///
    /// # Errors
    /// As for [`run`](Self::run).
    pub fn collect(self) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::new();
        self.run_owned(&mut |outcome| {
            outcomes.push(outcome);
            ControlFlow::Continue(())
        })?;
        Ok(outcomes)
    }

    fn run_owned(self, each: &mut dyn FnMut(Outcome) -> ControlFlow<()>) -> Result<Summary> {
        let selection = Selection::new(&self.globs, self.takes_all)?;
        let settings = Settings {
            ignores_config: self.ignores_config,
            refuses_empty_sources: self.strict,
            ..Settings::new(self.solver, self.options, selection)?
        };
        let mut found = Discovery::new(settings.selection.clone());
        for named in self.named {
            match named {
                Named::Path(path) => found.add(&path)?,
                Named::Stream(input) => found.inputs.push(input),
            }
        }
        found.settle(&settings)?;
        let task = Solve { keep: settings.options.keep.clone().into() };
        let mut caller = Caller { each, solver: &settings.solver, counts: Summary::default() };
        let read = pipeline::run(&settings, &found.inputs, &task, &mut caller)?;
        let mut summary = caller.counts;
        summary.add(read);
        let unused = summary.usage.unused(&settings.options);
        summary.warnings.extend(unused.into_iter().map(|warning| (None, warning)));
        found.passed_over.iter().for_each(|(name, reason)| summary.pass_over(name, *reason));
        settings.solver.check_cancel().map(|()| summary)
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Batch");
        fields.field("solver", &self.solver).field("options", &self.options).finish_non_exhaustive()
    }
}

struct Solve {
    keep: Arc<[String]>,
}

impl Task<Vec<Outcome>> for Solve {
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Vec<Outcome>>) {
        let (mut outcomes, mut bytes) = (Vec::with_capacity(records.iter().len()), 0);
        out.solve(records, |it, result, _| {
            bytes += size_of::<Outcome>()
                + it.id.map_or(0, |id| id.text.len())
                + it.details.bytes()
                + result.as_deref().map_or(0, Solution::heap_bytes);
            outcomes.push(Outcome {
                source: Arc::clone(&it.source.name),
                index: it.index,
                id: it.id.cloned(),
                keep: Arc::clone(&self.keep),
                meta: it.details.meta.clone(),
                result: it.locate(result.map(Cow::into_owned)),
            });
        });

        out.send(outcomes, bytes);
    }
}

struct Caller<'a> {
    each: &'a mut dyn FnMut(Outcome) -> ControlFlow<()>,
    solver: &'a Solver,
    counts: Summary,
}

impl Sink<Vec<Outcome>> for Caller<'_> {
    fn results(&mut self, outcomes: Vec<Outcome>) -> ControlFlow<()> {
        outcomes.into_iter().take_while(|_| self.solver.check_cancel().is_ok()).try_for_each(
            |outcome| {
                self.counts.grids += 1;
                self.counts.errors += u64::from(outcome.result.is_err());
                self.counts.cells +=
                    outcome.result.as_ref().map_or(0, |it| (it.rows() * it.cols()) as u64);
                (self.each)(outcome)
            },
        )
    }
}

/// What became of one grid in a [`Batch`].
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) source: Arc<str>,
    index: u64,
    id: Option<Id>,
    keep: Arc<[String]>,
    pub(crate) meta: Vec<Option<Id>>,
    result: Result<Solution>,
}

impl Outcome {
    /// The file's path as it was given or found, or the reader's name. A member of an archive or a
    /// sheet of a workbook follows it after a slash.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The grid's place in its source, counted from 0.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The id that the input gives the grid. A number is given as it was written.
    pub fn id(&self) -> Option<&str> {
        self.id.as_ref().map(|id| id.text.as_str())
    }

    /// The record's value of a name that [`ReadOptions::keep`] asked for, as JSON.
    pub fn meta(&self, name: &str) -> Option<String> {
        let slot = self.keep.iter().position(|kept| kept == name)?;
        serde_json::to_string(&Value::Given(self.meta.get(slot)?.as_ref()?)).ok()
    }

    /// The answer, or why there is none.
    pub fn result(&self) -> Result<&Solution, &Error> {
        self.result.as_ref()
    }

    /// The record that `pathsum solve` would write, with settings in messages spelled by `spell`.
    #[doc(hidden)]
    pub fn to_json(&self, path: PathStyle, spell: fn(Setting) -> String) -> String {
        let (source, index, id) =
            (self.source().into(), Some(self.index), self.id.as_ref().map(Cow::Borrowed));
        let row = Row { source, index, id, meta: (&self.meta).into(), ..Row::default() };
        let columns = Columns { path: Some(path), keep: self.keep.to_vec(), ..Columns::default() };
        serde_json::to_string(&row.with_result(self.result.clone(), spell).json(&columns))
            .expect("ids and kept values are JSON")
    }
}
