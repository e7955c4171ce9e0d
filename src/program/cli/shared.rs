//! The flags for results and for running, which every command that writes records has.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::Args;

use super::progress::ProgressFlags;
use super::values::{self, one_of};
use super::warn_of_extension;
use crate::error::Result;
use crate::names::is_stdio;
use crate::program::wording;
use crate::program::write::Format;
use crate::row::PathStyle;

pub(super) const PATH_STYLES: &[(PathStyle, &str)] = &[
    (PathStyle::Cells, "Every cell: \"path\":[[0,0],[0,1],...]"),
    (PathStyle::Moves, "The first cell and the steps: \"start\":[0,0],\"moves\":\"RRDD\""),
];

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub(super) struct ResultFlags {
    /// Write the results to FILE, whole or not at all; .gz and .zst compress
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// How to write them [default: by the extension of -o, a table on a terminal, otherwise ndjson]
    #[arg(long)]
    pub format: Option<Format>,
    /// Add the path itself
    #[arg(long, value_name = "STYLE", num_args = 0..=1, require_equals = true, default_missing_value = "cells", value_parser = one_of(PATH_STYLES))]
    pub path: Option<PathStyle>,
    /// Carry a JSON key, a Parquet or CSV column, or the value of a NAME=VALUE folder into the results
    #[arg(long, value_name = "NAME")]
    pub keep: Vec<String>,
    /// Write the totals to FILE as JSON
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(super) struct RunFlags {
    /// The number of threads [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = values::positive)]
    pub threads: Option<usize>,
    #[command(flatten)]
    pub progress: ProgressFlags,
    /// Stop after the first bad record
    #[arg(long)]
    pub fail_fast: bool,
    /// Treat what would be a warning as an error
    #[arg(long)]
    pub strict: bool,
}

impl ResultFlags {
    pub fn writes_to_terminal(&self) -> bool {
        self.output.as_deref().is_none_or(is_stdio) && io::stdout().is_terminal()
    }

    pub fn format(&self) -> Result<Format> {
        if self.format == Some(Format::Parquet) && self.writes_to_terminal() {
            return Err(wording::usage("Parquet is binary; name a file with -o"));
        }
        let by_place = match &self.output {
            _ if self.writes_to_terminal() => Format::Table,
            Some(path) => Format::for_file(path),
            None => Format::Ndjson,
        };
        if self.format.is_none() && by_place == Format::Ndjson {
            warn_of_extension(self.output.as_deref(), "NDJSON");
        }
        Ok(self.format.unwrap_or(by_place))
    }
}
