//! Reads a block of rows, in each of the ways that one can end.

use super::dialect::Dialect;
use super::rows::DelimitedRows;
use super::sniff::{self, Total};
use crate::error::unless_fatal;
use crate::error::{Error, Result, Warning, counted, quoted};
use crate::read::bytes::Cursor;
use crate::read::intake::{Intake, RowReader};
use crate::read::options::ReadOptions;
use crate::read::record::{Id, Record};

/// Reads up to `max_rows` rows. After an error it passes the rest.
pub(super) fn read_rows(
    rows: &DelimitedRows<'_>,
    cursor: &mut Cursor<'_>,
    intake: &mut Intake<'_>,
    record: &mut Record,
    max_rows: usize,
) -> Result<()> {
    intake.start(cursor);
    let mut read = || {
        let mut total_row = None;
        while intake.rows() < max_rows
            && let Some(line) = rows.seek_row(cursor, intake.buffer.known_cols(), record)?
        {
            rows.read_cells(cursor.bytes(), line.end, intake.rows(), intake.buffer)?;
            if intake.buffer.row_len() == 0 {
                return Err(Error::input(format!("row {} has no cells", intake.rows() + 1)));
            }
            intake.end_row()?;
            match rows.total_in(&cursor.bytes()[..line.end]) {
                Some(Total::Anywhere) => record.warn(total_warning(intake.rows())),
                Some(Total::IfLast) => total_row = Some(intake.rows()),
                None => {}
            }
            cursor.consume_line(line);
            let most = intake.rows_to_next_strip().min(max_rows - intake.rows());
            rows.read_short_rows(cursor, intake.buffer, most, usize::MAX);
            intake.pass_on(cursor, Some(rows), max_rows)?;
        }
        if total_row == Some(intake.rows()) {
            record.warn(total_warning(intake.rows()));
        }
        // The first line looked like a row until its separator was known.
        if intake.rows() == 0 && max_rows > 0 {
            let line = cursor.line;
            cursor.skip_line()?;
            return Err(Error::input("a row was expected here").at(line));
        }
        Ok(())
    };
    let Err(error) = unless_fatal(read())? else { return Ok(()) };
    let error = error.at(cursor.line);
    skip_rows(rows, cursor, max_rows - intake.rows()).and(Err(error))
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

/// Reads the rows that share an id.
pub(super) fn read_group(
    dialect: Dialect,
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    record: &mut Record,
) -> Result<()> {
    let rows = DelimitedRows::with_id_at(cursor, dialect, options)?.across_blank_lines();
    record.id = Id::string(rows.id()).ok();
    read_rows(&rows, cursor, intake, record, usize::MAX)?;
    if dialect.header_width.is_some_and(|names| intake.buffer.cols() + dialect.names() < names) {
        let fact = "this grid has fewer columns than the header";
        record.warn(Warning::new(fact, "if its rows were cut short, its cost is wrong"));
    }
    match &record.id {
        None => Err(Id::too_long()),
        Some(id) if id.text.is_empty() => {
            Err(Error::input("these rows have nothing in the id column"))
        }
        Some(_) => Ok(()),
    }
}

pub(super) fn read_sized(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
) -> Result<()> {
    let rows = DelimitedRows::new(Dialect::plain(b' ', options), options);
    let line = cursor.line_at(0)?.unwrap_or_default();
    let Some((height, width)) = sniff::size_line(&cursor.bytes()[..line.end]) else {
        let error = Error::input(format!(
            "expected a 'rows cols' line, found {}",
            quoted(&cursor.bytes()[..line.end])
        ));
        cursor.consume_line(line);
        return skip_rows(&rows, cursor, usize::MAX).and(Err(error));
    };
    cursor.consume_line(line);
    // The size line vouches for the rows, so a comment among them raises no doubt.
    read_rows(&rows.across_blank_lines(), cursor, intake, &mut Record::default(), height)?;
    let (found_rows, found_cols) = (intake.rows(), intake.buffer.cols());
    if found_rows != height || height > 0 && found_cols != width {
        let (rows, cells) = (counted(found_rows, "row"), counted(found_cols, "cell"));
        return Err(Error::input(format!(
            "the size line says {height} {width}, but it is followed by {rows} of {cells}"
        )));
    }
    Ok(())
}
