//! What a batch reports: an outcome for each grid, and a summary of them all.

use std::sync::{Arc, OnceLock};

use crate::claim::Claim;
use crate::error::{Error, Result, Warning};
use crate::read::{Clues, Expected, Id, Usage};
use crate::solve::Solution;

/// What became of one grid in a [`Batch`](crate::Batch).
#[derive(Clone, Debug)]
pub struct Outcome {
    pub(crate) source: Arc<str>,
    pub(crate) index: u64,
    pub(crate) finding: Finding,
    /// The warnings in words, once they are asked for.
    pub(super) warning: OnceLock<String>,
}

/// An outcome before it has its place in the order.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub result: Result<Solution>,
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub warnings: Vec<Warning>,
    pub expected: Option<Expected>,
    pub claims: Vec<Claim>,
    pub clues: Clues,
    pub usage: Usage,
    /// False for text that was skipped, which may still call for a warning.
    pub is_grid: bool,
}

impl Finding {
    pub fn failed(error: Error) -> Self {
        let (line, result) = (error.line(), Err(error));
        let (id, warnings, expected, claims, clues, usage) = Default::default();
        Self { result, line, id, warnings, expected, claims, clues, usage, is_grid: true }
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let solution = self.result.as_ref().map_or(256, Solution::heap_bytes);
        let warning = 256 * self.warnings.len();
        size_of::<Self>() + self.id.as_ref().map_or(0, |id| id.text.len()) + solution + warning
    }

    /// For a finding whose lines were counted from somewhere within the source.
    #[inline]
    pub fn shift_lines(&mut self, by: impl Fn(u64) -> u64) {
        self.line = self.line.map(&by);
        if let Err(error) = &mut self.result {
            *error = error.clone().with_line(error.line().map(&by));
        }
    }
}

impl Outcome {
    /// The file's path as it was given or found, or the reader's name.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The grid's place in its source, counted from 0.
    pub fn index(&self) -> u64 {
        self.index
    }

    /// The id that the input gives the grid. A number is given as it was written.
    pub fn id(&self) -> Option<&str> {
        self.finding.id.as_ref().map(|id| id.text.as_str())
    }

    /// The answer, or why there is none.
    pub fn result(&self) -> Result<&Solution, &Error> {
        self.finding.result.as_ref()
    }

    /// The guess that the grid was read on, and how to settle it.
    pub fn warning(&self) -> Option<&str> {
        let worded = || Warning::worded(self.warnings(), &|setting| setting.to_string());
        (!self.warnings().is_empty()).then(|| self.warning.get_or_init(worded).as_str())
    }

    /// The same one by one, for a front end to put into its own words.
    pub fn warnings(&self) -> &[Warning] {
        &self.finding.warnings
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
    pub(crate) usage: Usage,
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
}
