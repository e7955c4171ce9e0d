//! Answers to bytes.

mod csv;
pub(crate) mod draw;
mod github;
mod junit;
mod layout;
mod ndjson;
pub(crate) mod npy;
mod output;
mod parquet;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use csv::{guarded, unguarded};
pub(crate) use junit::Junit;
pub(crate) use layout::Layout;
pub(crate) use output::{Output, Scratch, WriteError, discard_unfinished, follow_links};

pub(crate) use table::{Screen, align};
pub(crate) use text::{Spill, guarded_json, json_of_word, visible, with_commas};

use std::path::Path;

use crate::error::{Error, Result};
use crate::inputs::is_parquet;
use crate::names::{has_extension, without_archive_extension};
use crate::program::series::PairRow;
use crate::row::{Columns, Row};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// One JSON object a line
    Ndjson,
    /// A header, then one row a grid
    Csv,
    /// Typed columns, for DuckDB, pandas, Polars and Spark
    Parquet,
    /// Aligned columns, for people
    Table,
    /// GitHub workflow annotations for what is bad
    Github,
}

impl Format {
    pub fn for_file(path: &Path) -> Self {
        if has_extension(&without_archive_extension(path), &["csv"]) {
            Self::Csv
        } else if is_parquet(path) {
            Self::Parquet
        } else {
            Self::Ndjson
        }
    }

    /// Whether rows can be formatted on any thread, and joined afterwards.
    pub fn joins(self) -> bool {
        matches!(self, Self::Ndjson | Self::Csv)
    }
}

/// Appends rows to a buffer in one format.
pub(crate) enum Formatter<'a> {
    Ndjson(ndjson::Ndjson<'a>),
    Csv(Box<csv::Csv<'a>>),
    Parquet(Box<parquet::Parquet<'a>>),
    Table(table::Table<'a>),
    Github,
}

impl<'a> Formatter<'a> {
    pub fn new(format: Format, columns: &'a Columns, screen: Screen) -> Self {
        match format {
            Format::Ndjson => Self::Ndjson(ndjson::Ndjson::new(columns)),
            Format::Csv => Self::Csv(Box::new(csv::Csv::new(columns))),
            Format::Parquet => Self::Parquet(Box::new(parquet::Parquet::new(columns))),
            Format::Table => Self::Table(table::Table::new(columns, screen)),
            Format::Github => Self::Github,
        }
    }

    /// Appends what comes before the first row.
    pub fn start(&self, out: &mut Vec<u8>) {
        if let Self::Csv(csv) = self {
            csv.header(out);
        }
    }

    #[inline(always)]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        match self {
            Self::Ndjson(ndjson) => ndjson.row(row, out, spill),
            Self::Csv(csv) => csv.row(row, out, spill),
            Self::Parquet(parquet) => parquet.row(row, out),
            Self::Table(table) => table.row(row, out),
            Self::Github => github::row(row, out),
        }
    }

    /// The same for a row of `dtw`.
    pub fn pair(&mut self, row: &PairRow<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        match self {
            Self::Ndjson(ndjson) => ndjson.pair(row, out, spill),
            Self::Csv(csv) => csv.pair(row, out, spill),
            Self::Parquet(parquet) => parquet.row(row, out),
            Self::Table(table) => table.pair(row, out),
            Self::Github => row.as_error().iter().for_each(|row| github::row(row, out)),
        }
    }

    /// Appends what somebody may be waiting to see.
    pub fn flush(&mut self, out: &mut Vec<u8>) {
        if let Self::Table(table) = self {
            table.flush(out, false);
        }
    }

    /// Appends all the rest.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match self {
            Self::Table(table) => table.flush(out, true),
            Self::Parquet(parquet) => parquet
                .finish(out)
                .map_err(|why| Error::io(format!("cannot write Parquet: {why}")))?,
            Self::Ndjson(_) | Self::Csv(_) | Self::Github => {}
        }
        Ok(())
    }
}
