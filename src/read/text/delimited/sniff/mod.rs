//! Every guess about delimited text: [`sniff`] takes a grid's first lines to a reading or a doubt.
//!
//! Nothing here reads input or keeps state. The steps, each in its own file:
//!
//! 1. [`notation`] finds the separator.
//! 2. [`header`] tells the rows from the text above them.
//! 3. [`columns`] says which fields of a row are cells.
//! 4. [`doubts`] looks for a second reading that would give another cost.

mod columns;
mod comments;
mod doubts;
mod header;
mod names;
mod notation;
mod numbers;
mod series;

pub(super) use comments::{comment_is_record, comment_is_row, quotes_hide_a_row};
pub(super) use doubts::starts_without_pattern;
pub(super) use header::{ID_NAME, table_under};
pub(crate) use notation::is_row;
pub(super) use notation::{separator_of, size_line};
#[cfg(feature = "parquet")]
pub(crate) use numbers::{NamedColumns, Numbers};

use header::{Block, Found};

use super::dialect::{Dialect, Layout};
use super::dividers::Dividers;
use super::line::Line;
use crate::error::Error;
use crate::read::options::ReadOptions;
use crate::read::sequence::Opening;

/// The lines that a layout is guessed from: what stands above a grid, and its first rows.
pub(super) struct Sample<'a> {
    /// All of the lines. One search of these is quicker than one of each.
    pub text: &'a [u8],
    pub lines: &'a [SampleLine<'a>],
    /// Whether the last block of rows ends with them.
    pub is_whole: bool,
    /// From a `sep=;` line further up.
    pub separator: Option<u8>,
    /// Whether rows with no heading are known to be only cells: they are plain, or `pathsum generate` wrote them.
    pub is_beyond_doubt: bool,
    /// Whether an earlier grid of the source had separators between its cells.
    pub follows_separated_rows: bool,
}

pub(super) struct SampleLine<'a> {
    pub text: &'a [u8],
    pub kind: Line<'a>,
}

pub(super) struct Guess {
    /// How many of the lines stand above the first row.
    pub lines_above: usize,
    /// `None` if there is no row among them.
    pub start: Option<Start>,
    /// With a doubt, the `start` serves only to find where the grid ends.
    pub doubt: Option<Error>,
}

/// What is known of a grid at its first row.
pub(super) struct Start {
    pub layout: Layout,
    pub opening: Opening,
    /// If the grid has just this many rows, its first one could be a size line.
    pub rows_if_sized: Option<usize>,
    pub has_separators: bool,
    /// The shape that its first row would state, if that were a size line.
    pub as_size: Option<(usize, usize)>,
}

impl Start {
    pub fn of(layout: Layout) -> Self {
        Self {
            layout,
            opening: Opening::Bare,
            rows_if_sized: None,
            has_separators: false,
            as_size: None,
        }
    }
}

pub(super) fn sniff(sample: &Sample<'_>, options: &ReadOptions) -> Guess {
    let settled =
        |lines_above, layout| Guess { lines_above, start: Some(Start::of(layout)), doubt: None };
    match header::find(sample, notation::separator(sample, options), options) {
        Found::Table { lines_above, table } => settled(lines_above, Layout::Table(table)),
        Found::Rows(block) if options.has_series_in_rows() => series::read_rows(&block),
        Found::Rows(block) if notation::starts_with_size(&block) => {
            settled(block.above.len(), Layout::Sized)
        }
        Found::Rows(block) => read_rows(&block, sample),
        Found::Text(block) => Guess {
            lines_above: sample.lines.len(),
            start: None,
            doubt: doubts::in_text_alone(&block),
        },
    }
}

fn read_rows(block: &Block<'_>, sample: &Sample<'_>) -> Guess {
    let mut dialect: Dialect = columns::dialect(block);
    if dialect.id_column.is_none() {
        // A header that only the user vouches for may well equal a row.
        let is_stated = block.options.header.is_some() || block.options.numbered_header.is_some();
        let header = block.header().filter(|it| !is_stated || block.is_text(it.text));
        let (above, later) = sample.lines.split_at(block.above.len());
        dialect.dividers =
            Dividers::new(header.map(|it| it.text), comments(above).last(), comments(later));
    }
    let is_bare = block.heading.is_none() && block.options.id_column.is_none();
    Guess {
        lines_above: block.above.len(),
        start: Some(Start {
            layout: Layout::Rows(dialect),
            opening: block.opening(),
            rows_if_sized: notation::rows_if_sized(block),
            as_size: notation::lone_size(block),
            has_separators: block.rows[0].trim_ascii().contains(&block.separator),
        }),
        doubt: if sample.is_beyond_doubt && is_bare {
            None
        } else {
            doubts::first(block, &dialect)
        },
    }
}

fn comments<'a>(lines: &[SampleLine<'a>]) -> impl Iterator<Item = &'a [u8]> {
    lines.iter().filter(|line| line.kind == Line::Comment).map(|line| line.text)
}
