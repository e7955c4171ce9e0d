//! Reads a block of rows, in each of the ways that one can end.

use super::dialect::Dialect;
use super::long;
use super::rows::DelimitedRows;
use super::sniff::{self, Total};
use crate::error::{Error, Result, Warning, counted, quoted, unless_fatal};
use crate::read::bytes::Cursor;
use crate::read::intake::{Intake, LaterRows, OpenGrid, Pause, RowReader, RowSize};
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::{Id, Record};
use crate::read::sequence::Boundary;

pub(super) struct Block<'a> {
    rows: DelimitedRows<'a>,
    ending: Ending,
    /// The latest row whose label would name a total if it were the last.
    total_row: Option<usize>,
    long_first_row: Option<RowSize>,
}

enum Ending {
    /// The other fields are those of [`Boundary::BlankLine`].
    BlankLine {
        is_bare: bool,
        forced_header: Option<u32>,
        rows_if_sized: Option<usize>,
    },
    ChangeOfId,
    Size {
        rows: usize,
        cols: usize,
    },
}

impl<'a> Block<'a> {
    fn new(rows: DelimitedRows<'a>, ending: Ending) -> Self {
        Self { rows, ending, total_row: None, long_first_row: None }
    }

    pub fn up_to_blank_line(
        dialect: Dialect,
        start: &sniff::Start,
        options: &'a ReadOptions,
        record: &Record,
    ) -> Self {
        let is_described = start.has_heading || record.id.is_some() || record.expected.is_some();
        // A triangle cannot go on with a row of one cell.
        let is_bare = !is_described && options.blank_lines.is_none() && !options.needs.triangle;
        let sniff::Start { forced_header, rows_if_sized, .. } = *start;
        let ending = Ending::BlankLine { is_bare, forced_header, rows_if_sized };
        Self::new(DelimitedRows::new(dialect, options), ending)
    }

    /// The rows that share an id.
    pub fn of_one_id(
        dialect: Dialect,
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        record: &mut Record,
    ) -> Result<Self> {
        let rows = DelimitedRows::with_id_at(cursor, dialect, options)?.across_blank_lines();
        record.id = Id::string(rows.id()).ok();
        record.clues.boundary = record.id.as_ref().map(|id| Boundary::change_of_id(&id.text));
        Ok(Self::new(rows, Ending::ChangeOfId))
    }

    /// Consumes the size line.
    pub fn sized(cursor: &mut Cursor<'_>, options: &'a ReadOptions) -> Result<Self> {
        let reader = DelimitedRows::new(Dialect::plain(b' ', options), options);
        let line = cursor.line_at(0)?.unwrap_or_default();
        let text = &cursor.bytes()[..line.end];
        let side = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse().ok());
        let square = side.zip(side).filter(|_| options.format == Some(InputFormat::Sized));
        let size = sniff::size_line(text).or(square).ok_or_else(|| {
            Error::input(format!("expected a 'rows cols' line, found {}", quoted(text)))
        });
        cursor.consume_line(line);
        match size {
            Ok((rows, cols)) => {
                Ok(Self::new(reader.across_blank_lines(), Ending::Size { rows, cols }))
            }
            Err(error) => skip_rows(&reader, cursor, usize::MAX).and(Err(error)),
        }
    }

    pub fn rows(&self) -> &DelimitedRows<'a> {
        &self.rows
    }

    /// Plotting tools set a blank line between the rows of a long table.
    pub fn read_long_table(
        self,
        cursor: &mut Cursor<'_>,
        intake: &mut Intake,
        record: &mut Record,
    ) -> Result<()> {
        let rows = self.rows.across_blank_lines();
        let read = unless_fatal(long::read(&rows, cursor, intake, record))?;
        skip_rows(&rows, cursor, usize::MAX).and(read)
    }

    fn max_rows(&self) -> usize {
        if let Ending::Size { rows, .. } = self.ending { rows } else { usize::MAX }
    }

    fn read_rows(
        &mut self,
        cursor: &mut Cursor<'_>,
        intake: &mut Intake,
        record: &mut Record,
    ) -> Result<Pause> {
        let (rows, max_rows) = (&self.rows, self.max_rows());
        while intake.rows() < max_rows
            && let Some(line) = rows.seek_row(cursor, intake.buffer.known_cols(), record)?
        {
            if line.end as u64 > cursor.sizes.job_bytes
                && intake.rows() == 0
                && self.long_first_row.is_none()
                && !intake.keeps_whole
            {
                let separators =
                    memchr::memchr_iter(rows.dialect().separator, &cursor.bytes()[..line.end]);
                self.long_first_row =
                    Some(RowSize { bytes: line.next, cols: separators.count() + 1 });
                return Ok(Pause::Strip);
            }
            rows.read_cells(cursor.bytes(), line.end, intake.rows(), &mut intake.buffer)?;
            if intake.buffer.row_len() == 0 {
                return Err(Error::input(format!("row {} has no cells", intake.rows() + 1)));
            }
            intake.end_listed_row()?;
            match rows.total_in(&cursor.bytes()[..line.end]) {
                Some(Total::Anywhere) => record.warn(total_warning(intake.rows())),
                Some(Total::IfLast) => self.total_row = Some(intake.rows()),
                None => {}
            }
            cursor.consume_line(line);
            let most = intake.rows_to_next_strip().min(max_rows - intake.rows());
            rows.read_short_rows(cursor, &mut intake.buffer, most, usize::MAX);
            if intake.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
        // The first line looked like a row until its separator was known.
        if intake.rows() == 0 && max_rows > 0 {
            let line = cursor.line;
            cursor.skip_line()?;
            return Err(Error::input("a row was expected here").at(line));
        }
        Ok(Pause::End)
    }

    /// Holds a whole grid against what was said above it.
    fn finish(&self, rows: usize, cols: usize, record: &mut Record) -> Result<()> {
        if self.total_row == Some(rows) {
            record.warn(total_warning(rows));
        }
        match self.ending {
            Ending::BlankLine { rows_if_sized, .. } if rows_if_sized == Some(rows) => {
                let fact = "the first line could be the grid's size, and was read as a row";
                record.warn(Warning::new(fact, "say `format=sized` or `format=csv`"));
            }
            Ending::BlankLine { .. } => {}
            Ending::ChangeOfId => {
                let dialect = self.rows.dialect();
                if dialect.header_width.is_some_and(|names| cols + dialect.names() < names)
                    && !self.rows.is_triangle()
                {
                    let fact = "this grid has fewer columns than the header";
                    record
                        .warn(Warning::new(fact, "if its rows were cut short, its cost is wrong"));
                }
                if rows == 1 && self.rows.has_id_of_total() {
                    let fact = "this row's id names a total, and it was read as a grid";
                    record
                        .warn(Warning::new(fact, "remove it, or name the column with `id_column`"));
                }
                if record.id.as_ref().ok_or_else(Id::too_long)?.text.is_empty() {
                    return Err(Error::input("these rows have nothing in the id column"));
                }
            }
            Ending::Size { rows: height, cols: width } => {
                if rows != height || height > 0 && cols != width {
                    let (rows, cells) = (counted(rows, "row"), counted(cols, "cell"));
                    return Err(Error::input(format!(
                        "the size line says {height} {width}, but it is followed by {rows} of {cells}"
                    )));
                }
            }
        }
        Ok(())
    }
}

impl OpenGrid for Block<'_> {
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        intake: &mut Intake,
        record: &mut Record,
    ) -> Result<Pause> {
        // A size line vouches for the rows, so a comment among them raises no doubt.
        let read = match self.ending {
            Ending::Size { .. } => self.read_rows(cursor, intake, &mut Record::default()),
            _ => self.read_rows(cursor, intake, record),
        };
        let (rows, cols) = (intake.rows(), intake.cols());
        if let Ending::BlankLine { is_bare, forced_header, .. } = self.ending {
            let (cols, labels) = (cols as u32, self.rows.dialect().names() as u8);
            record.clues.boundary =
                Some(Boundary::BlankLine { cols, labels, is_bare, forced_header });
        }
        match unless_fatal(read)? {
            Ok(Pause::Strip) => Ok(Pause::Strip),
            Ok(Pause::End) => self.finish(rows, cols, record).map(|()| Pause::End),
            Err(error) => {
                let error = error.at(cursor.line);
                skip_rows(&self.rows, cursor, self.max_rows() - rows).and(Err(error))
            }
        }
    }

    fn later_rows(&self) -> Option<LaterRows<'_>> {
        Some(LaterRows {
            reader: &self.rows,
            max_rows: self.max_rows(),
            first_row: self.long_first_row,
        })
    }
}

fn total_warning(row: usize) -> Warning {
    let fact = format!("row {row} is named as a total, and was read as data");
    Warning::new(fact, "remove it, or say `row_labels=true`")
}

pub(super) fn skip_rows(
    rows: &DelimitedRows<'_>,
    cursor: &mut Cursor<'_>,
    count: usize,
) -> Result<()> {
    for _ in 0..count {
        match unless_fatal(rows.seek_row(cursor, None, &mut Record::default()))? {
            Ok(Some(line)) => cursor.consume_line(line),
            Ok(None) => break,
            // A line that is too long to look at is a row.
            Err(_) => drop(cursor.skip_line()?),
        }
    }
    Ok(())
}
