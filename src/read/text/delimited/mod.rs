//! Delimited text: comments, titles and a header, then a block of rows, any number of times.

mod block;
mod dialect;
mod fields;
mod line;
mod preamble;
mod rows;
mod sample;
mod sniff;
mod table;

pub(crate) use sniff::is_row;

use block::{read_group, read_rows, read_sized, skip_rows};
use dialect::{Dialect, Layout};
use line::Line;
use rows::DelimitedRows;

use crate::error::unless_fatal;
use crate::error::{Error, Result, Warning};
use crate::read::bytes::Cursor;
use crate::read::cell::number::DecimalMark;
use crate::read::intake::Intake;
use crate::read::options::ReadOptions;
use crate::read::record::Record;
use crate::read::sequence::Boundary;
use crate::read::usage::Usage;

pub(crate) fn names_grid_column(line: &[u8], options: &ReadOptions) -> bool {
    sniff::table_under(line, options).is_some()
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reader {
    /// From a `sep=;` line.
    declared_separator: Option<u8>,
    /// A layout that lasts beyond one grid.
    lasting: Option<Layout>,
}

impl Reader {
    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        loop {
            match unless_fatal(cursor.line_at(0))? {
                Ok(None) => return Ok(false),
                Ok(Some(line))
                    if matches!(
                        Line::of(&cursor.bytes()[..line.end], None, options),
                        Line::Blank
                    ) =>
                {
                    cursor.consume_line(line)
                }
                _ => return Ok(true),
            }
        }
    }

    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        intake: &mut Intake<'_>,
        record: &mut Record,
    ) -> Result<bool> {
        record.usage = Usage::ROWS;
        let start = match unless_fatal(self.read_preamble(cursor, options, record))? {
            Ok(Some(start)) => start,
            Ok(None) if record.id.is_none() && record.expected.is_none() => return Ok(false),
            Ok(None) => return Err(Error::input("no rows follow this grid's comment")),
            Err(error) => {
                let (error, dialect) = (error.at(cursor.line), Dialect::plain(b',', options));
                cursor.skip_line()?;
                return skip_rows(&DelimitedRows::new(dialect, options), cursor, usize::MAX)
                    .and(Err(error));
            }
        };
        record.line = Some(cursor.line);
        let is_described = start.has_heading || record.id.is_some() || record.expected.is_some();
        match start.layout {
            Layout::Table(table) => {
                record.usage = Usage::TABLE;
                table.read(cursor, options, intake, record)?;
            }
            Layout::Sized => {
                self.lasting = Some(Layout::Sized);
                read_sized(cursor, options, intake)?;
            }
            Layout::Rows(dialect) if dialect.id_column.is_some() => {
                self.lasting = Some(start.layout);
                record.has_decimal_commas = dialect.mark == DecimalMark::Comma;
                let result = read_group(dialect, cursor, options, intake, record);
                record.clues.boundary =
                    record.id.as_ref().map(|id| Boundary::change_of_id(&id.text));
                result?;
            }
            Layout::Rows(dialect) => {
                record.has_decimal_commas = dialect.mark == DecimalMark::Comma;
                let rows = DelimitedRows::new(dialect, options);
                let result = read_rows(&rows, cursor, intake, record, usize::MAX);
                record.clues.boundary = Some(Boundary::BlankLine {
                    cols: intake.buffer.cols() as u32,
                    labels: dialect.labels as u8,
                    is_bare: !is_described && options.blank_lines.is_none(),
                    forced_header: start.forced_header,
                });
                result?;
                if start.rows_if_sized == Some(intake.rows()) {
                    let fact = "the first line could be the grid's size, and was read as a row";
                    let hint = "say `format=sized` or `format=csv`";
                    record.warn(Warning::new(fact, hint));
                }
            }
        }
        Ok(true)
    }

    pub fn can_guess(&self) -> bool {
        self.lasting != Some(Layout::Sized)
    }

    pub fn guess_record(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        until: u64,
    ) -> Result<bool> {
        cursor.skip_line()?;
        let dialect = match self.lasting {
            Some(Layout::Rows(dialect)) => dialect,
            Some(_) => return Ok(true),
            None => Dialect::plain(options.delimiter.unwrap_or(b','), options),
        };
        // The rest of the grid that the cursor fell into is passed.
        let rows = DelimitedRows::with_id_at(cursor, dialect, options)?;
        while cursor.offset() < until
            && let Some(line) = rows.seek_row(cursor, None, &mut Record::default())?
        {
            cursor.consume_line(line);
        }
        Ok(cursor.offset() < until)
    }
}
