//! What a batch reports: an outcome for each grid, and a summary of them all.

use std::any::Any;
use std::collections::BTreeMap;
use std::mem;
use std::sync::Arc;

use super::passed_over::{Counts, Kind, Reason};
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::grid::Grid;
use crate::read::{Boundary, Expected, Id, ReadOptions, Record, Reviewed, Usage};
use crate::solve::Solution;

/// What became of one grid in a [`Batch`](crate::Batch).
#[derive(Clone, Debug)]
pub struct Outcome {
    source: Arc<str>,
    index: u64,
    pub(crate) answer: Answer,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    pub(crate) query: Option<Asked>,
    /// For the names that were kept.
    options: Arc<ReadOptions>,
}

/// Which of a grid's queries an outcome answers.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
pub(crate) struct Asked {
    pub number: u64,
    /// Unless the query is bad.
    pub ends: Option<[(usize, usize); 2]>,
}

/// A grid that was read for a front end to solve.
pub(crate) struct HeldGrid {
    pub grid: Arc<Grid>,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    pub cell_size: Option<(f64, f64)>,
}

/// An outcome before it has its place in the order.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub result: Result<Solution>,
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub meta: Vec<Option<Id>>,

    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    pub expected: Option<Expected>,
    /// From the run's inspector, or a [`HeldGrid`].
    pub note: Option<Arc<dyn Any + Send + Sync>>,
    pub boundary: Boundary,
    pub usage: Usage,
}

impl Answer {
    /// Takes what it needs out of the record, which is too large to move for each small grid.
    #[inline(always)]
    pub fn of(
        record: &mut Record,
        result: Result<Solution>,
        note: Option<Arc<dyn Any + Send + Sync>>,
    ) -> Self {
        Self {
            result: result.map_err(|error| record.line.into_iter().fold(error, Error::at)),
            line: record.line,
            id: record.id.take(),
            meta: mem::take(&mut record.meta),

            expected: record.expected.take(),
            note,
            boundary: record.boundary,
            usage: record.usage,
        }
    }

    #[inline]
    pub fn set_result(&mut self, result: Result<Solution>) {
        self.result = result.map_err(|error| self.line.into_iter().fold(error, Error::at));
    }

    pub fn failed(error: Error) -> Self {
        Self::of(&mut Record { line: error.line(), ..Record::default() }, Err(error), None)
    }

    pub fn placeholder() -> Self {
        Self::of(&mut Record::default(), Ok(Solution::placeholder((0, 0))), None)
    }

    #[inline]
    pub fn held_grid(&self) -> Option<&HeldGrid> {
        self.note.as_ref()?.downcast_ref()
    }

    /// `None` for an error.
    #[inline]
    pub fn cells(&self) -> Option<u64> {
        self.result.as_ref().ok().map(|solution| (solution.rows() * solution.cols()) as u64)
    }

    #[inline]
    pub fn error_kind(&self) -> Option<ErrorKind> {
        self.result.as_ref().err().map(Error::kind)
    }

    /// About how much memory it points to.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        const MESSAGE_BYTES: usize = 256;
        let solution = self.result.as_ref().map_or(MESSAGE_BYTES, Solution::heap_bytes);
        let id = self.id.as_ref().map_or(0, |id| id.text.len());
        let meta: usize =
            self.meta.iter().flatten().map(|it| size_of::<Id>() + it.text.len()).sum();
        let grid = self.held_grid().map_or(0, |held| held.grid.strip().bytes());
        solution + id + meta + grid
    }

    /// For an answer whose lines were counted from somewhere within the source. The sum wraps.
    #[inline]
    pub fn shift_lines(&mut self, by: u64) {
        let shifted = |line: Option<u64>| line.map(|line| line.wrapping_add(by));
        self.line = shifted(self.line);
        if let Err(error) = &mut self.result {
            *error = error.clone().with_line(shifted(error.line()));
        }
    }
}

impl Reviewed for Answer {
    #[inline]
    fn boundary(&self) -> Boundary {
        self.boundary
    }

    fn is_error(&self) -> bool {
        self.result.is_err()
    }

    fn refuse(&mut self, doubt: Error) {
        self.note = None;
        self.set_result(Err(doubt));
    }

    fn of_doubt(doubt: Error) -> Self {
        Self::failed(doubt)
    }
}

impl Outcome {
    pub(super) fn new(
        source: Arc<str>,
        index: u64,
        answer: Answer,
        options: Arc<ReadOptions>,
    ) -> Self {
        Self { source, index, answer, query: None, options }
    }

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
        self.answer.id.as_ref().map(|id| id.text.as_str())
    }

    /// Whether the [`id`](Self::id) is a string. Any other is given as JSON.
    pub fn id_is_string(&self) -> bool {
        self.answer.id.as_ref().is_some_and(|id| id.is_string)
    }

    /// The record's value of a name that [`ReadOptions::keep`] asked for, as JSON.
    pub fn meta(&self, name: &str) -> Option<String> {
        let slot = self.options.keep.iter().position(|kept| kept == name)?;
        let Id { text, is_string } = self.answer.meta.get(slot)?.as_ref()?;
        Some(if *is_string {
            serde_json::Value::from(&**text).to_string()
        } else {
            text.to_string()
        })
    }

    /// The answer, or why there is none.
    pub fn result(&self) -> Result<&Solution, &Error> {
        self.answer.result.as_ref()
    }
}

/// The totals of a [`Batch`](crate::Batch).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    pub(crate) grids: u64,
    pub(crate) errors: u64,
    pub(crate) cells: u64,
    pub(crate) bytes: u64,
    pub(crate) empty_sources: Vec<String>,
    pub(crate) passed_over: Counts,
    pub(crate) usage: Usage,
    pub(super) warnings: Vec<(Option<String>, Warning)>,
}

impl Summary {
    /// The number of outcomes, errors included.
    pub fn grids(&self) -> u64 {
        self.grids
    }

    /// The number of outcomes that are errors.
    pub fn errors(&self) -> u64 {
        self.errors
    }

    /// The number of cells in the grids that were answered.
    pub fn cells(&self) -> u64 {
        self.cells
    }

    /// The bytes of input read, before any decompression.
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    /// The sources that held no grid.
    pub fn empty_sources(&self) -> &[String] {
        &self.empty_sources
    }

    /// How many files in directories and archives were not read, by their extension in lower case. A
    /// sheet or an array counts under that of its file.
    pub fn passed_over(&self) -> impl Iterator<Item = (&str, u64)> {
        let mut counts = BTreeMap::new();
        for (kind, count) in &self.passed_over {
            *counts.entry(kind.extension.as_str()).or_default() += count;
        }
        counts.into_iter()
    }

    /// The warnings that belong to no grid, such as for skipped text or an option that applied to
    /// nothing, each with its source if it has one. Of those with a source, the first 100 are kept.
    pub fn warnings(&self) -> impl Iterator<Item = (Option<&str>, &Warning)> {
        self.warnings.iter().map(|(source, warning)| (source.as_deref(), warning))
    }

    pub(crate) fn add_passed_over(&mut self, files: &[(Arc<str>, Reason)]) {
        for (name, reason) in files {
            *self.passed_over.entry(Kind::of(name, *reason)).or_default() += 1;
        }
    }
}
