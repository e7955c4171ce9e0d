//! The totals of a run.

use std::collections::BTreeMap;

use crate::error::Warning;
use crate::inputs::{Counts, Kind, Reason};
use crate::read::Usage;

const MAX_WARNINGS: usize = 100;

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
    pub(crate) warnings: Vec<(Option<String>, Warning)>,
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

    /// The sources that held nothing.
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

    /// The warnings, such as for an empty file or an option that applied to nothing, each with its
    /// source if it has one. Of those with a source, the first 100 are kept.
    pub fn warnings(&self) -> impl Iterator<Item = (Option<&str>, &Warning)> {
        self.warnings.iter().map(|(source, warning)| (source.as_deref(), warning))
    }

    pub(crate) fn pass_over(&mut self, source: &str, reason: Reason) {
        *self.passed_over.entry(Kind::of(source, reason)).or_default() += 1;
    }

    pub(super) fn add_empty_source(&mut self, source: &str, warning: Warning) {
        self.empty_sources.push(source.into());
        self.warnings.push((Some(source.into()), warning));
    }

    /// Adds what was read. Outcomes are counted by whoever takes them.
    pub(crate) fn add(&mut self, read: Self) {
        self.bytes += read.bytes;
        self.usage = self.usage.with(read.usage);
        self.empty_sources.extend(read.empty_sources);
        self.warnings.extend(read.warnings);
        self.warnings.truncate(MAX_WARNINGS);
        for (kind, count) in read.passed_over {
            *self.passed_over.entry(kind).or_default() += count;
        }
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.empty_sources.iter().map(|source| 2 * source.len() + size_of::<Self>()).sum()
    }
}
