//! Bytes to cells.
//!
//! Each format has one sequential [`Reader`], and that alone says what an input means. Work done
//! ahead on other threads starts from a guess, and counts only if the sequential reader arrives at
//! that very offset in that very state. So no answer depends on threads or read sizes.

mod binary;
mod bytes;
mod cell;
mod column_sums;
mod container;
mod detect;
mod expected;
mod flags;
mod options;
mod packaged;
#[cfg(feature = "parquet")]
mod parquet;
mod record;
mod records;
mod row_sink;
mod sequence;
mod series;
#[cfg(test)]
mod tests;
mod text;
mod usage;

#[cfg(feature = "parquet")]
pub(crate) use self::parquet::{Table, TablePart, plain_rows as parquet_rows};
pub(crate) use bytes::text;
pub(crate) use bytes::{
    Buffered, Cursor, Decoding, MAX_HELD_BYTES, Package, Source, Stream, open_text,
};
pub use cell::number::DecimalMark;
pub(crate) use cell::number::MAX_CELL_BYTES;
pub(crate) use cell::scan::{PieceEnd, Scanner};
pub(crate) use container::{Member, MemberRole, Members};
pub(crate) use expected::Expected;
pub(crate) use flags::{FLAGS, Flag, FlagKind, SERIES_FLAGS, Values};
pub(crate) use options::GridRules;
pub use options::{BlankLines, InputFormat, ReadOptions};
pub(crate) use packaged::{Allowance, Packaged, Packaging};
pub(crate) use record::PathKey;
pub(crate) use record::{Details, Id, Record};
pub(crate) use records::{PausedGrid, Position, RecordSource, Run, RunRecord, StreamRecords};
pub(crate) use row_sink::MAX_COLS;
#[cfg(test)]
pub(crate) use row_sink::RowReader;
pub(crate) use row_sink::{LaterRows, Progress, RowSink};
pub(crate) use sequence::{Boundary, Reviewed, Sequence};
pub(crate) use series::{SeriesDetails, SeriesForm};
pub(crate) use usage::Usage;

use binary::npy;
use text::{delimited, json, map, raster, ts};

use crate::error::Result;

/// All that is remembered between two records.
#[derive(Clone, PartialEq)]
pub(crate) enum Reader {
    Delimited(delimited::Reader),
    Json(json::Reader),
    Npy(npy::Reader),
    Raster,
    Map,
    Ts(ts::Reader),
}

impl Reader {
    /// Decides the format of the input that starts at the cursor.
    pub fn open(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        Ok(match detect::format(cursor, options)? {
            InputFormat::Json => Self::Json(json::Reader::new(options)),
            InputFormat::Npy => Self::Npy(npy::Reader::open(cursor, options)?),
            InputFormat::Asc => Self::Raster,
            InputFormat::Map => Self::Map,
            InputFormat::Ts => Self::Ts(ts::Reader::new(options)?),
            _ => Self::Delimited(delimited::Reader::open(cursor, options)?),
        })
    }

    /// Moves to the start of the next record. False when there is none.
    #[inline]
    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        match self {
            Self::Delimited(reader) => reader.seek_record(cursor, options),
            Self::Json(reader) => reader.seek_record(cursor),
            Self::Npy(reader) => reader.seek_record(cursor, options),
            Self::Raster => raster::seek_record(cursor),
            Self::Map => map::seek_record(cursor),
            Self::Ts(reader) => reader.seek_record(cursor),
        }
    }

    /// Reads one record, or as far as its first strip. After any error that is not fatal, the
    /// cursor is past the record and reading can go on.
    #[inline]
    pub fn read<'a>(
        &'a mut self,
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'a>> {
        record.line = self.has_lines().then_some(cursor.line);
        match self {
            Self::Delimited(reader) => reader.read(cursor, options, sink, record),
            Self::Json(reader) => reader.read(cursor, options, sink, record),
            Self::Npy(reader) => reader.read(cursor, sink, record),
            Self::Raster => raster::read(cursor, options, sink, record),
            Self::Map => map::read(cursor, options, sink, record),
            Self::Ts(reader) => reader.read(cursor, options, sink, record).map(|()| Progress::Grid),
        }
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
            Self::Ts(_) => cursor.skip_line(),
            Self::Raster | Self::Map => Ok(false),
        }
    }

    /// Whether [`guess_record`](Self::guess_record) has anything to go by.
    pub fn can_guess(&self) -> bool {
        match self {
            Self::Delimited(reader) => reader.can_guess(),
            Self::Json(reader) => reader.can_guess(),
            Self::Npy(reader) => reader.can_guess(),
            Self::Ts(_) => true,
            Self::Raster | Self::Map => false,
        }
    }

    pub fn has_lines(&self) -> bool {
        !matches!(self, Self::Npy(_))
    }
}
