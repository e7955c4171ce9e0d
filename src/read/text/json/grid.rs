//! A JSON array of arrays, as rows of cells.

use super::lexer::{self, Skipper};
use crate::error::CellFault;
use crate::error::{Error, Result};
use crate::grid::RowBuffer;
use crate::read::bytes::Cursor;
use crate::read::cell::number::Grammar;
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::intake::{Intake, RowReader, check_cols};
use crate::read::options::ReadOptions;

/// The outer error is in the syntax, and the parser has lost its place. After an inner one the
/// whole value has been passed, and only this grid is lost.
pub(super) type Parsed = Result<Result<()>>;

pub(super) const NOT_A_GRID: &str = "a grid is an array of rows, each an array of numbers";

/// Reads the array at the cursor, which lies inside `depth` brackets.
pub(super) fn read(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    depth: usize,
) -> Parsed {
    let rows =
        Rows(Scanner { separator: b',', bracketed: true, grammar: Grammar::new(&options.blocked) });
    intake.start(cursor);
    let mut has_row = lexer::open(cursor, b']')?;
    while has_row {
        let (first_byte, line) = (lexer::skip_space(cursor)?, cursor.line);
        let row = if first_byte == Some(b'[') {
            rows.read_cells(cursor, intake.rows(), intake.buffer, depth + 2)?
        } else {
            Skipper::new(cursor, true).value(cursor, depth + 1)?;
            Err(Error::input(format!("row {} is not an array; {NOT_A_GRID}", intake.rows() + 1)))
        };
        let row = row.and_then(|()| intake.end_row());
        if row.is_ok() {
            let most = intake.rows_to_next_strip();
            rows.read_short_rows(cursor, intake.buffer, most, usize::MAX);
        }
        if let Err(fault) = row.and_then(|()| intake.pass_on(cursor, Some(&rows), usize::MAX)) {
            Skipper::new(cursor, true).rest_of_array(cursor, depth + 1)?;
            return Ok(Err(fault.at(line)));
        }
        has_row = lexer::more(cursor, b']')?;
    }
    Ok(Ok(()))
}

/// The length of a leading `grid = `, as coding sites write it.
pub(super) fn assignment_length(text: &[u8]) -> usize {
    let name =
        text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
    match text[name..].trim_ascii_start() {
        [b'=', rest @ ..] if text[0].is_ascii_alphabetic() => {
            text.len() - rest.trim_ascii_start().len()
        }
        _ => 0,
    }
}

/// Whether text from a string or a CSV field is meant as a grid.
pub(crate) fn is_grid_text(text: &[u8]) -> bool {
    let text = text.trim_ascii_start();
    let inner = text[assignment_length(text)..].strip_prefix(b"[");
    matches!(inner.map(<[u8]>::trim_ascii_start), Some([b'[' | b']', ..]))
}

/// Reads a grid that stands in a string or a CSV field on the line that `outer` is at.
pub(crate) fn read_grid_text(
    text: &[u8],
    outer: &Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
) -> Result<()> {
    if !is_grid_text(text) {
        return Err(Error::input(format!("the text holds no grid; {NOT_A_GRID}")).at(outer.line));
    }
    let text = text.trim_ascii();
    let mut text = text[assignment_length(text)..].to_vec();
    let mut cursor = Cursor::over(&mut text, outer.memory);
    let whole = read(&mut cursor, options, intake, 0).flatten().and_then(|()| {
        match lexer::skip_space(&mut cursor)? {
            None => Ok(()),
            Some(_) => Err(lexer::unexpected(&cursor, "nothing after the grid")),
        }
    });
    whole.map_err(|error| error.with_line(Some(outer.line)))
}

struct Rows<'a>(Scanner<'a>);

impl Rows<'_> {
    /// Appends the cells of the array at the cursor, which is the `depth`th bracket open.
    #[inline]
    fn read_cells(
        &self,
        cursor: &mut Cursor<'_>,
        row: usize,
        buffer: &mut RowBuffer,
        depth: usize,
    ) -> Parsed {
        let mut has_cell = lexer::open(cursor, b']')?;
        while has_cell {
            match self.0.scan(cursor.bytes(), buffer) {
                Stop::RowEnd(length) => {
                    cursor.consume(length + 1);
                    break;
                }
                Stop::BeforeCell(length) => cursor.consume(length),
            }
            if let Err(fault) = self.read_cell(cursor, row, buffer, depth)? {
                let fault = fault.at(cursor.line);
                Skipper::new(cursor, true).rest_of_array(cursor, depth)?;
                return Ok(Err(fault));
            }
            // Without this, an endless row would be skipped for ever.
            check_cols(buffer.row_len()).map_err(|error| cursor.too_long(error.message()))?;
            cursor.memory.check(buffer.bytes(), "a row this long")?;
            has_cell = lexer::more(cursor, b']')?;
        }
        Ok(Ok(()))
    }

    /// Reads a cell that the scan declined.
    fn read_cell(
        &self,
        cursor: &mut Cursor<'_>,
        row: usize,
        buffer: &mut RowBuffer,
        depth: usize,
    ) -> Parsed {
        let col = buffer.row_len();
        let (length, is_string) = match lexer::skip_space(cursor)? {
            Some(b'[' | b'{') => {
                Skipper::new(cursor, true).value(cursor, depth)?;
                let place = format!("row {}, column {}", row + 1, col + 1);
                return Ok(Err(Error::input(format!(
                    "{place} is nested too deeply; {NOT_A_GRID}"
                ))));
            }
            Some(b'"') => (lexer::string_length(cursor)?, true),
            _ => (lexer::word_length(cursor, "a number")?, false),
        };
        let token = &cursor.bytes()[..length];
        let text = if is_string { lexer::unescaped(token)? } else { token.into() };
        let cell = match self.0.grammar.cell(&text) {
            // The word was cut, so the place is lost.
            Err(CellFault::TooLong) if !is_string => {
                return Err(Error::bad_cell(CellFault::TooLong, &text, row, col));
            }
            // JSON has no decimal comma to settle.
            Err(CellFault::UnclearMarks) => {
                Err(Error::bad_cell(CellFault::NotANumber, &text, row, col))
            }
            cell => cell.map_err(|fault| Error::bad_cell(fault, &text, row, col)),
        };
        cursor.consume(length);
        Ok(cell.map(|cell| buffer.push(cell)))
    }
}

/// For reading ahead, a row starts just after the `]` of the one before.
impl RowReader for Rows<'_> {
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        cursor.skip_past(b']', until)
    }

    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool> {
        Ok(lexer::more(cursor, b']')?
            && lexer::skip_space(cursor)? == Some(b'[')
            && self.read_cells(cursor, 0, buffer, lexer::MAX_DEPTH)?.is_ok())
    }

    #[inline]
    fn read_short_rows(
        &self,
        cursor: &mut Cursor<'_>,
        buffer: &mut RowBuffer,
        most: usize,
        bytes: usize,
    ) {
        cursor.consume(self.0.scan_short_rows(cursor.first(bytes), buffer, most).1);
    }
}
