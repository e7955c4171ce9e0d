//! A source as a run of records, whatever its format.

use super::Reader;
use super::bytes::Cursor;
use super::options::ReadOptions;
use super::record::{Id, Record};
use super::row_sink::{LaterRows, Pause, Progress, RowSink};
use super::usage::Usage;
use crate::error::{ErrorKind, Result};
use crate::grid::{GridSlot, SmallGrids};

pub(crate) trait RecordSource {
    /// Moves to the next record. False when there is none.
    fn seek(&mut self) -> Result<bool>;

    /// Reads that record, and leaves its grid's last rows in `rows`. False if it has no grid.
    ///
    /// A large grid goes to `on_strip` a strip of rows at a time. After any error that is not fatal,
    /// reading can go on with the next record.
    fn read(
        &mut self,
        rows: &mut RowSink,
        record: &mut Record,
        on_strip: OnStrip<'_>,
    ) -> Result<bool>;

    /// Reads that record and the next ones, for as long as each is a small grid in its format's commonest
    /// form. This only saves time: it may read none, and leaves every fault for [`read`](Self::read).
    fn read_run(&mut self, run: Run<'_>, rows: &mut RowSink, add: impl FnMut(RunRecord));

    /// Moves back to the start of the record that was just read, if it can.
    fn go_back(&mut self) -> bool;

    /// How much of the file, as it is stored, has been read.
    fn stored_bytes(&self) -> u64;
}

/// Where a run of small grids goes, and how long it may be.
pub(crate) struct Run<'a> {
    pub grids: &'a mut SmallGrids,
    /// Each of its records starts within so many bytes.
    pub bytes: usize,
    pub most_records: usize,
    /// In one grid.
    pub most_cells: usize,
}

/// All that a record in a run can have.
pub(crate) struct RunRecord {
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub expected: Option<i64>,
    pub usage: Usage,
    pub grid: GridSlot,
}

impl RunRecord {
    #[inline(always)]
    pub(super) fn new(usage: Usage, id: Option<Id>, grid: GridSlot) -> Self {
        let usage = if id.is_some() { usage.with(Usage::KEYED_ID) } else { usage };
        Self { line: None, id, expected: None, usage, grid }
    }
}

pub(crate) type OnStrip<'a> = &'a mut dyn FnMut(PausedGrid<'_, '_>) -> Result<()>;

/// A grid that is not over yet. Its latest rows are for the taking.
pub(crate) struct PausedGrid<'p, 'c> {
    pub rows: &'p mut RowSink,
    pub record: &'p Record,
    pub stored_bytes: u64,
    /// If any thread can read the rows that follow the cursor.
    pub later: Option<(LaterRows<'p>, &'p mut Cursor<'c>)>,
}

/// The records of a format that is read from front to back: text, or arrays.
pub(crate) struct StreamRecords<'a> {
    pub cursor: Cursor<'a>,
    pub options: &'a ReadOptions,
    reader: Reader,
    /// From before the latest seek.
    before: Position,
}

/// All that it takes to go on reading between two records.
#[derive(Clone)]
pub(crate) struct Position {
    pub offset: u64,
    /// Counted from wherever the reading began.
    pub line: u64,
    reader: Reader,
}

impl Position {
    /// Whether the same records follow both.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.offset == other.offset && self.has_layout_of(other)
    }

    /// False once a new header, for instance, has changed how records are read.
    pub fn has_layout_of(&self, other: &Self) -> bool {
        self.reader == other.reader
    }
}

impl<'a> StreamRecords<'a> {
    /// Decides the format of the source that starts at the cursor.
    pub fn open(mut cursor: Cursor<'a>, options: &'a ReadOptions) -> Result<Self> {
        let reader = Reader::open(&mut cursor, options)?;
        Ok(Self::new(cursor, options, reader))
    }

    /// For a cursor somewhere in the source that `known` is in.
    pub fn like(known: &Position, cursor: Cursor<'a>, options: &'a ReadOptions) -> Self {
        Self::new(cursor, options, known.reader.clone())
    }

    fn new(cursor: Cursor<'a>, options: &'a ReadOptions, reader: Reader) -> Self {
        let before =
            Position { offset: cursor.offset(), line: cursor.line, reader: reader.clone() };
        Self { cursor, options, reader, before }
    }

    pub fn position(&self) -> Position {
        Position {
            offset: self.cursor.offset(),
            line: self.cursor.line,
            reader: self.reader.clone(),
        }
    }

    /// Where the reading stood before it came to the current record.
    pub fn position_before(&self) -> &Position {
        &self.before
    }

    /// Passes over records that were read elsewhere.
    pub fn skip_to(&mut self, position: Position) {
        self.cursor.skip_ahead(position.offset, position.line - self.cursor.line);
        self.reader = position.reader;
    }

    /// Whether [`guess`](Self::guess) has anything to go by.
    pub fn can_guess(&self) -> bool {
        self.reader.can_guess()
    }

    /// Moves from any offset to the first likely start of a record, if there is one before `until`.
    pub fn guess(&mut self, until: u64) -> bool {
        self.reader.guess_record(&mut self.cursor, self.options, until) == Ok(true)
            && self.seek() == Ok(true)
    }
}

impl RecordSource for StreamRecords<'_> {
    #[inline]
    fn seek(&mut self) -> Result<bool> {
        let Self { cursor, options, reader, before } = self;
        (before.offset, before.line) = (cursor.offset(), cursor.line);
        // A reader seldom changes, and its clone may touch memory that other threads share.
        if before.reader != *reader {
            before.reader = reader.clone();
        }
        let sought = reader.seek_record(cursor, options);
        sought.map_err(|error| error.with_line(reader.has_lines().then_some(cursor.line)))
    }

    #[inline]
    fn read(
        &mut self,
        rows: &mut RowSink,
        record: &mut Record,
        on_strip: OnStrip<'_>,
    ) -> Result<bool> {
        let Self { cursor, options, reader, .. } = self;
        let read = reader.read(cursor, options, rows, record).and_then(|progress| match progress {
            Progress::NoGrid => Ok(false),
            Progress::Grid => Ok(true),
            Progress::Paused(mut grid) => loop {
                let stored_bytes = cursor.stored_bytes();
                let later = grid.later_rows().map(|later| (later, &mut *cursor));
                on_strip(PausedGrid { rows, record, stored_bytes, later })?;
                if grid.read(cursor, rows, record)? == Pause::End {
                    break Ok(true);
                }
            },
        });
        // With more memory, a line that was passed as too long might have started another record.
        let may_differ = cursor.has_refused_line.take() && cursor.is_memory_reduced;
        match read {
            Err(error) if error.kind() == ErrorKind::Memory => Err(error),
            _ if may_differ => Err(cursor.memory.exceeded("a line this long")),
            read => read,
        }
    }

    #[inline]
    fn read_run(&mut self, run: Run<'_>, rows: &mut RowSink, mut add: impl FnMut(RunRecord)) {
        match &self.reader {
            _ if !self.options.allows_runs() => {}
            Reader::Json(reader) => reader.read_run(&mut self.cursor, self.options, run, add),
            Reader::Npy(reader) => {
                let Some((first, count)) = reader.read_run(&mut self.cursor, run, &mut rows.buffer)
                else {
                    return;
                };
                for index in 0..count {
                    add(RunRecord::new(Usage::ARRAY, None, first.after(index)));
                }
            }
            Reader::Delimited(_) | Reader::Raster | Reader::Map | Reader::Ts(_) => {}
        }
    }

    fn go_back(&mut self) -> bool {
        if !self.cursor.can_go_back_to(self.before.offset) {
            return false;
        }
        self.cursor.seek(self.before.offset);
        (self.cursor.line, self.reader) = (self.before.line, self.before.reader.clone());
        self.seek() == Ok(true)
    }

    fn stored_bytes(&self) -> u64 {
        self.cursor.stored_bytes()
    }
}
