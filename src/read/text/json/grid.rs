//! A JSON array of arrays, as rows of cells.

use super::lexer::{self, Skipper};
use crate::error::CellFault;
use crate::error::{Error, Result};
use crate::grid::RowBuffer;
use crate::read::SeriesForm;
use crate::read::bytes::Cursor;
use crate::read::cell::number::{Grammar, MAX_CELL_BYTES};
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::options::ReadOptions;
use crate::read::row_sink::{RowReader, RowSink, check_cols};

/// An error beside this is in the syntax, and the parser has lost its place.
pub(super) enum Parsed {
    Strip,
    /// The whole value has been passed, so an error loses only this grid.
    Done(Result<()>),
}

pub(super) const NOT_A_GRID: &str = "a grid is an array of rows, each an array of numbers";

/// The array at the cursor.
pub(super) struct JsonGrid {
    /// The number of brackets around it.
    depth: usize,
    is_open: bool,
}

impl JsonGrid {
    pub fn new(depth: usize) -> Self {
        Self { depth, is_open: false }
    }

    pub fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        rows: &JsonRows<'_>,
        sink: &mut RowSink,
    ) -> Result<Parsed> {
        let mut has_row = if std::mem::replace(&mut self.is_open, true) {
            lexer::more(cursor, b']')?
        } else {
            sink.start(cursor);
            if sink.rules.is_series && lexer::opening(cursor)?.0 == 1 {
                sink.series_form = Some(SeriesForm::List);
                let read = rows.read_cells(cursor, 0, &mut sink.buffer, self.depth + 1)?;
                return Ok(Parsed::Done(
                    read.map_err(Error::without_row).and_then(|()| sink.end_row()),
                ));
            }
            lexer::open(cursor, b']')?
        };
        while has_row {
            let (first_byte, line) = (lexer::skip_space(cursor)?, cursor.line);
            let row = if first_byte == Some(b'[') {
                rows.read_cells(cursor, sink.rows(), &mut sink.buffer, self.depth + 2)?
            } else {
                Skipper::new(cursor, true).value(cursor, self.depth + 1)?;
                Err(Error::input(format!("row {} is not an array; {NOT_A_GRID}", sink.rows() + 1)))
            };
            let is_strip_due = row.and_then(|()| sink.end_listed_row()).and_then(|()| {
                let most = sink.rows_to_next_strip();
                rows.read_short_rows(cursor, &mut sink.buffer, most, usize::MAX);
                sink.is_strip_due(cursor)
            });
            match is_strip_due {
                Ok(true) => return Ok(Parsed::Strip),
                Ok(false) => has_row = lexer::more(cursor, b']')?,
                Err(fault) => {
                    Skipper::new(cursor, true).rest_of_array(cursor, self.depth + 1)?;
                    return Ok(Parsed::Done(Err(fault.at(line))));
                }
            }
        }
        Ok(Parsed::Done(Ok(())))
    }
}

/// Passes the array at the cursor, and says whether it is a grid.
pub(super) fn validate(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    depth: usize,
) -> Result<Result<()>> {
    let (mut grid, mut sink) = (JsonGrid::new(depth), RowSink::new(options.rules));
    loop {
        match grid.read(cursor, &JsonRows::new(options), &mut sink)? {
            Parsed::Strip => sink.take_strip(|_| {}),
            Parsed::Done(result) => return Ok(result),
        }
    }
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
pub(super) fn read_grid_text(
    text: &[u8],
    outer: &Cursor<'_>,
    options: &ReadOptions,
    sink: &mut RowSink,
) -> Result<()> {
    if !is_grid_text(text) {
        return Err(Error::input(format!("the text holds no grid; {NOT_A_GRID}")).at(outer.line));
    }
    let text = text.trim_ascii();
    let mut text = text[assignment_length(text)..].to_vec();
    let mut cursor = outer.over(&mut text);
    let (mut grid, rows) = (JsonGrid::new(0), JsonRows::new(options));
    // Its text is held whole already, so the grid is too.
    let whole = loop {
        match grid.read(&mut cursor, &rows, sink) {
            Ok(Parsed::Strip) => {}
            Ok(Parsed::Done(Ok(()))) if lexer::skip_space(&mut cursor)?.is_some() => {
                break Err(lexer::unexpected(&cursor, "nothing after the grid"));
            }
            Ok(Parsed::Done(result)) => break result,
            Err(error) => break Err(error),
        }
    };
    whole.map_err(|error| error.with_line(Some(outer.line)))
}

pub(super) struct JsonRows<'a>(pub Scanner<'a>);

impl<'a> JsonRows<'a> {
    pub fn new(options: &'a ReadOptions) -> Self {
        Self(Scanner { separator: b',', bracketed: true, grammar: Grammar::new(&options.blocked) })
    }

    /// Appends the cells of the array at the cursor, which is the `depth`th bracket open.
    #[inline]
    fn read_cells(
        &self,
        cursor: &mut Cursor<'_>,
        row: usize,
        buffer: &mut RowBuffer,
        depth: usize,
    ) -> Result<Result<()>> {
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
            check_cols(buffer.row_len()).map_err(|error| cursor.too_long(&error.to_string()))?;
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
    ) -> Result<Result<()>> {
        let col = buffer.row_len();
        let read = |text: &[u8]| {
            self.0.grammar.cell(text).map_err(|fault| match fault {
                // JSON has no decimal comma to settle.
                CellFault::UnclearMarks => Error::bad_cell(CellFault::NotANumber, text, row, col),
                fault => Error::bad_cell(fault, text, row, col),
            })
        };
        let cell = match lexer::skip_space(cursor)? {
            Some(b'[' | b'{') => {
                Skipper::new(cursor, true).value(cursor, depth)?;
                let place = format!("row {}, column {}", row + 1, col + 1);
                return Ok(Err(Error::input(format!(
                    "{place} is nested too deeply; {NOT_A_GRID}"
                ))));
            }
            Some(b'"') => lexer::short_string(cursor, read)?
                .unwrap_or_else(|| Err(Error::bad_cell(CellFault::TooLong, b"...", row, col))),
            _ => {
                let length = lexer::word_length(cursor, "a number")?;
                match read(&cursor.bytes()[..length]) {
                    // The word was cut, so the place is lost.
                    Err(fault) if length > MAX_CELL_BYTES => return Err(fault),
                    cell => {
                        cursor.consume(length);
                        cell
                    }
                }
            }
        };
        Ok(cell.map(|cell| buffer.push(cell)))
    }
}

/// For reading ahead, a row starts just after the `]` of the one before.
impl RowReader for JsonRows<'_> {
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        cursor.skip_past(b']', until)
    }

    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool> {
        Ok(lexer::more(cursor, b']')?
            && lexer::skip_space(cursor)? == Some(b'[')
            && self.read_cells(cursor, 0, buffer, lexer::MAX_DEPTH)?.is_ok())
    }

    #[inline]
    fn scanner(&self) -> Option<Scanner<'_>> {
        Some(self.0)
    }
}
