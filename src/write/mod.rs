//! Answers to bytes.

mod csv;
pub(crate) mod draw;
mod github;
mod junit;
mod ndjson;
pub(crate) mod npy;
mod output;
mod table;
mod text;

pub(crate) use junit::Junit;
pub(crate) use output::{Output, WriteError, discard_unfinished, follow_links};
pub(crate) use table::align;
pub(crate) use text::{visible, with_commas};

use std::path::Path;

use crate::batch::Outcome;
use crate::batch::discover::{has_extension, without_archive_extension};
use crate::cost::Cost;
use crate::read::Id;
use crate::solve::Solution;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Ok,
    Unreachable,
    Error,
    Pass,
    Fail,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "unreachable", "error", "pass", "fail"][self as usize]
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Error | Self::Fail)
    }
}

/// One record of the results.
pub(crate) struct Row<'a> {
    pub source: &'a str,
    /// Unknown only for an expected cost that has no grid.
    pub index: Option<u64>,
    pub id: Option<&'a Id>,
    pub status: Status,
    pub solution: Option<&'a Solution>,
    /// Where the grid or its fault is. Records show it only when they are bad.
    pub line: Option<u64>,
    pub message: Option<&'a str>,
    pub warning: Option<&'a str>,
    /// The inner `None` expects the end to be unreachable.
    pub expected: Option<Option<Cost>>,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn of(outcome: &'a Outcome) -> Self {
        let (status, line, message) = match outcome.result().map(Solution::why_unreachable) {
            Ok(None) => (Status::Ok, outcome.finding.line, None),
            Ok(Some(why)) => (Status::Unreachable, outcome.finding.line, Some(why.message())),
            Err(error) => (Status::Error, error.line(), Some(error.message())),
        };
        Self {
            source: outcome.source(),
            index: Some(outcome.index()),
            id: outcome.finding.id.as_ref(),
            status,
            solution: outcome.result().ok(),
            line,
            message,
            warning: outcome.warning(),
            expected: None,
        }
    }

    fn line_of_fault(&self) -> Option<u64> {
        self.line.filter(|_| self.status.is_bad())
    }

    /// `source:line`, as editors and terminals link it.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.source.into(), |line| format!("{}:{line}", self.source))
    }

    /// The grid's id, or else its index.
    pub fn name(&self) -> String {
        match (self.id, self.index) {
            (Some(id), _) => id.text.to_string(),
            (None, Some(index)) => format!("grid {index}"),
            (None, None) => "a grid".into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// One JSON object a line
    Ndjson,
    /// A header, then one row a grid
    Csv,
    /// Aligned columns, for people
    Table,
    /// GitHub workflow annotations for what is bad
    Github,
}

impl Format {
    pub fn for_file(path: &Path) -> Self {
        if has_extension(&without_archive_extension(path), &["csv"]) {
            Self::Csv
        } else {
            Self::Ndjson
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum PathStyle {
    /// Every cell: "path":[[0,0],[0,1],...]
    Cells,
    /// The first cell and the steps: "start":[0,0],"moves":"RRDD"
    Moves,
}

/// The fields that commands and flags add.
#[derive(Clone, Copy)]
pub(crate) struct Columns {
    pub expected: bool,
    pub path: Option<PathStyle>,
}

/// Appends rows to a buffer in one format.
pub(crate) enum Formatter {
    Ndjson(ndjson::Ndjson),
    Csv(Box<csv::Csv>),
    Table(table::Table),
    Github,
}

impl Formatter {
    pub fn new(format: Format, columns: Columns, colour: bool) -> Self {
        match format {
            Format::Ndjson => Self::Ndjson(ndjson::Ndjson::new(columns)),
            Format::Csv => Self::Csv(Box::new(csv::Csv::new(columns))),
            Format::Table => Self::Table(table::Table::new(columns, colour)),
            Format::Github => Self::Github,
        }
    }

    #[inline]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        match self {
            Self::Ndjson(ndjson) => ndjson.row(row, out),
            Self::Csv(csv) => csv.row(row, out),
            Self::Table(table) => table.row(row, out),
            Self::Github => github::row(row, out),
        }
    }

    /// Appends what has been held back.
    pub fn flush(&mut self, out: &mut Vec<u8>) {
        match self {
            Self::Csv(csv) => csv.flush(out),
            Self::Table(table) => table.flush(out),
            Self::Ndjson(_) | Self::Github => {}
        }
    }
}

/// Whether a file that starts with `head` was written by this module.
pub(crate) fn is_results(head: &[u8]) -> bool {
    let starts = [
        "{\"source\":",
        "source,index,id,status,",
        "source  ",
        "{\"grids\":",
        "::error ",
        "::warning ",
        junit::START,
    ];
    head.is_empty() || starts.iter().any(|start| head.starts_with(start.as_bytes()))
}
