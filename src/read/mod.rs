//! Bytes to cells.
//!
//! Each format has one sequential [`Reader`], and that alone says what an input means. Work done
//! ahead on other threads starts from a guess, and counts only if the sequential reader arrives at
//! that very offset in that very state. So no answer depends on threads or read sizes.

mod binary;
mod bytes;
mod cell;
mod detect;
mod expected;
mod intake;
mod options;
mod record;
mod sequence;
#[cfg(test)]
mod tests;
mod text;
mod usage;

pub(crate) use bytes::{Cursor, Decoding, Opened, Source, Stream, open_file};
#[cfg(feature = "cli")]
pub(crate) use bytes::{open_text, text};
pub use cell::number::DecimalMark;
pub(crate) use expected::Expected;
#[cfg(feature = "cli")]
pub(crate) use intake::{Discard, MAX_COLS};
pub(crate) use intake::{Intake, Rows, STRIP_ROWS, Sink};
pub(crate) use options::Needs;
pub use options::{BlankLines, InputFormat, ReadOptions};
pub(crate) use record::{Id, PathKey, Record};
pub(crate) use sequence::{Clues, Sequence};
pub(crate) use usage::Usage;

use binary::npy;
use text::{delimited, json, raster};

use crate::error::{Result, Warning};

/// All that is remembered between two records.
#[derive(Clone, PartialEq)]
pub(crate) enum Reader {
    Delimited(delimited::Reader),
    Json(json::Reader),
    Npy(npy::Reader),
    Raster,
}

impl Reader {
    /// Decides the format of the input that starts at the cursor.
    pub fn open(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        Ok(match detect::format(cursor, options)? {
            InputFormat::Json => Self::Json(json::Reader::default()),
            InputFormat::Npy => Self::Npy(npy::Reader::open(cursor, options)?),
            InputFormat::Asc => Self::Raster,
            _ => Self::Delimited(delimited::Reader::default()),
        })
    }

    /// Moves to the start of the next record. False when there is none.
    #[inline]
    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        match self {
            Self::Delimited(reader) => reader.seek_record(cursor, options),
            Self::Json(reader) => reader.seek_record(cursor),
            Self::Npy(reader) => reader.seek_record(cursor),
            Self::Raster => Ok(raster::seek_line(cursor)?.is_some()),
        }
    }

    /// Reads one record, and returns whether it held a grid. After any error that is
    /// not fatal, the cursor is past the record and reading can go on.
    #[inline]
    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        intake: &mut Intake<'_>,
        record: &mut Record,
    ) -> Result<bool> {
        record.line = self.has_lines().then_some(cursor.line);
        intake.refuses_negative = options.needs.no_negative_cells;
        let found = match self {
            Self::Delimited(reader) => reader.read(cursor, options, intake, record),
            Self::Json(reader) => {
                record.usage = Usage::JSON;
                reader.read(cursor, options, intake, record).map(|()| true)
            }
            Self::Npy(reader) => {
                record.usage = Usage::ARRAY;
                reader.read(cursor, intake).map(|()| true)
            }
            Self::Raster => {
                record.usage = Usage::RASTER;
                raster::read(cursor, options, intake, record).map(|()| true)
            }
        };
        if let Some(id) = &record.id {
            if record.usage != Usage::ROWS {
                record.usage = record.usage.with(Usage::KEYED_ID);
            }
            if id.is_garbled() {
                let fact = "the id has bytes that could not be decoded";
                record.warn(Warning::new(fact, "name the input's encoding with `encoding`"));
            }
        }
        if let Some(warning) = options.blocked.list_warning(record.has_decimal_commas)
            && found == Ok(true)
        {
            record.warn(warning);
        }
        found
    }

    /// Moves from an arbitrary offset to the first likely start of a record after it, if there is
    /// one before `until`.
    pub fn guess_record(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        until: u64,
    ) -> Result<bool> {
        match self {
            Self::Delimited(reader) => reader.guess_record(cursor, options, until),
            Self::Json(reader) => reader.guess_record(cursor, until),
            Self::Npy(reader) => Ok(reader.guess_record(cursor, until)),
            Self::Raster => Ok(false),
        }
    }

    /// Whether [`guess_record`](Self::guess_record) has anything to go by.
    pub fn can_guess(&self) -> bool {
        match self {
            Self::Delimited(reader) => reader.can_guess(),
            Self::Json(_) => true,
            Self::Npy(reader) => reader.can_guess(),
            Self::Raster => false,
        }
    }

    pub fn has_lines(&self) -> bool {
        !matches!(self, Self::Npy(_))
    }
}
