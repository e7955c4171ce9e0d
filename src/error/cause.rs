//! What went wrong, as data.

use super::hint::{Hint, Setting};
use super::text::{Bytes, counted};

/// The broad cause of an [`Error`](crate::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The grid is malformed, or does not fit the problem.
    Input,
    /// Reading or writing failed. Nothing after it in that source is read.
    Io,
    /// The grid needs more memory than is allowed.
    Memory,
    /// The settings contradict each other.
    Usage,
    /// The work was given up, as a [`Cancel`](crate::Cancel) asked.
    Cancelled,
}

/// The exact cause of an [`Error`](crate::Error). The wording of the text in it may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// A cell is no cost.
    #[non_exhaustive]
    BadCell {
        /// What it says, cut short if that is long.
        text: String,
        /// What is wrong with that.
        fault: CellFault,
    },
    /// A row is not as long as the first.
    #[non_exhaustive]
    RaggedRow {
        /// Its number of cells.
        cells: usize,
        /// That of the first row.
        wanted: usize,
    },
    /// A move set that can double back met a negative cell.
    NegativeCell,
    /// A cost is too large for the type that it is given in.
    Overflow(String),
    /// The input is in a format that is not read, which this names.
    ForeignFormat(&'static str),
    /// The input breaks the rules of its format, or a limit, as this says.
    Malformed(String),
    /// The input could be read in two ways with different costs, as this says.
    Ambiguous(String),
    /// A setting cannot be used, at all or on this grid.
    #[non_exhaustive]
    BadSetting {
        /// The one at fault.
        setting: Setting,
        /// The rest of a sentence that starts with it.
        why: String,
    },
    /// Two settings contradict each other, as this says.
    Conflict(Hint),
    /// More memory is needed than is allowed.
    #[non_exhaustive]
    Memory {
        /// What it is needed for.
        purpose: &'static str,
        /// The bytes that are allowed.
        limit: u64,
    },
    /// Reading or writing failed, as this says.
    Io(String),
    /// The work was given up.
    Cancelled,
}

/// Why some text or number is not a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CellFault {
    /// It is empty, null or NaN.
    Missing,
    /// It is a word.
    NotANumber,
    /// It has bytes that are not UTF-8.
    NotUtf8,
    /// Its points or commas could be read in two ways.
    UnclearMarks,
    /// It is beyond the range of an `i64`.
    IntegerTooLarge,
    /// It is beyond the range of an `f64`.
    DecimalTooLarge,
    /// Only positive infinity blocks a cell.
    NegativeInfinity,
    /// It is infinite, which no step of a series may be.
    Infinite,
    /// Its text is longer than any number needs.
    TooLong,
}

impl CellFault {
    pub(super) fn hint(self) -> Option<&'static str> {
        match self {
            Self::Missing => Some("`blocked=missing` blocks such cells"),
            Self::NotANumber => Some("if it marks a blocked cell, name it with `blocked`"),
            Self::NotUtf8 => Some("name the input's encoding with `encoding`"),
            Self::UnclearMarks => Some("say `decimal=point` or `decimal=comma`"),
            Self::NegativeInfinity => Some("`blocked=-inf` blocks such cells"),
            Self::IntegerTooLarge | Self::DecimalTooLarge | Self::Infinite | Self::TooLong => None,
        }
    }

    fn predicate(self) -> &'static str {
        match self {
            Self::Missing => "is a missing value",
            Self::NotANumber => "is not a number",
            Self::NotUtf8 => "is not UTF-8",
            Self::UnclearMarks => "has an unclear point or comma",
            Self::IntegerTooLarge => "does not fit in a 64-bit integer",
            Self::DecimalTooLarge => "is beyond the range of a 64-bit float",
            Self::NegativeInfinity => "is not a cost",
            Self::Infinite => "is infinite",
            Self::TooLong => "is longer than the 4096 bytes a cell may have",
        }
    }
}

impl Cause {
    /// `row` and `col` count from 0.
    pub(super) fn worded(
        &self,
        (row, col): (Option<usize>, Option<usize>),
        spell: &dyn Fn(Setting) -> String,
    ) -> String {
        let row = row.map_or_else(String::new, |row| format!("row {}", row + 1));
        let comma = if row.is_empty() { "" } else { ", " };
        let cell = col.map_or_else(|| row.clone(), |col| format!("{row}{comma}column {}", col + 1));
        let place = if cell.is_empty() { String::new() } else { format!("{cell}: ") };
        match self {
            Self::BadCell { text, .. } if text.is_empty() => format!("{place}the cell is empty"),
            Self::BadCell { text, fault } => format!("{place}'{text}' {}", fault.predicate()),
            Self::RaggedRow { cells, wanted } => {
                format!("{row} has {}, but row 1 has {wanted}", counted(cells, "cell"))
            }
            Self::NegativeCell => {
                format!("{cell} is negative, which moves that can double back do not allow")
            }
            Self::Malformed(why) => format!("{place}{why}"),
            Self::Ambiguous(why) | Self::Overflow(why) | Self::Io(why) => why.clone(),
            Self::ForeignFormat(name) => format!("this is {name}, which is not read"),

            Self::BadSetting { setting, why } => format!("{} {why}", spell(*setting)),
            Self::Conflict(rule) => rule.worded(spell),
            Self::Memory { purpose, limit } => {
                let setting = spell(Setting::new("max_memory"));
                format!("{purpose} needs more memory than {setting} allows ({})", Bytes(*limit))
            }
            Self::Cancelled => "the work was cancelled".into(),
        }
    }
}
