//! Moving AI maps: `type`, `height`, `width` and `map` lines, then a character for each cell.

use crate::error::{Error, Result, counted, quoted, unless_fatal};
use crate::grid::Cell;
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::cell::number::Grammar;
use crate::read::options::ReadOptions;
use crate::read::record::Record;
use crate::read::row_sink::{LaterRows, OpenGrid, Pause, Progress, RowSink, begin, check_cols};
use crate::read::usage::Usage;

/// Ground, ground again and swamp.
const OPEN: &[u8] = b".GS";
/// Out of bounds in two spellings, trees and water.
const WALLS: &[u8] = b"@OTW";

pub(crate) fn starts_header(line: &[u8]) -> bool {
    line.strip_prefix(b"type").is_some_and(|rest| rest.trim_ascii() == b"octile")
}

pub(crate) fn seek_record(cursor: &mut Cursor<'_>) -> Result<bool> {
    // A line that is too long to look at is reported with its record.
    Ok(unless_fatal(seek_line(cursor))?.map_or(true, |line| line.is_some()))
}

pub(crate) fn read<'a>(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    sink: &mut RowSink,
    record: &mut Record,
) -> Result<Progress<'a>> {
    record.usage = Usage::RASTER;
    match unless_fatal(Map::read_header(cursor, options))? {
        Ok(map) => {
            sink.start(cursor);
            begin(map, cursor, sink, record)
        }
        Err(error) => give_up(cursor, error),
    }
}

/// Moves to the next line that is not blank.
fn seek_line(cursor: &mut Cursor<'_>) -> Result<Option<LineSpan>> {
    while let Some(line) = cursor.line_at(0)? {
        if !cursor.bytes()[..line.end].trim_ascii().is_empty() {
            return Ok(Some(line));
        }
        cursor.consume_line(line);
    }
    Ok(None)
}

/// Passes the rest of a bad map. Maps that were joined into one file each have a header.
fn give_up<T>(cursor: &mut Cursor<'_>, error: Error) -> Result<T> {
    let error = error.at(cursor.line);
    loop {
        match unless_fatal(cursor.line_at(0))? {
            Ok(None) => return Err(error),
            Ok(Some(line)) if starts_header(&cursor.bytes()[..line.end]) => return Err(error),
            _ => cursor.skip_line()?,
        };
    }
}

struct Map {
    rows: usize,
    cols: usize,
    /// The cell that each byte stands for.
    legend: [Option<Cell>; 256],
}

fn legend(options: &ReadOptions) -> [Option<Cell>; 256] {
    let grammar = Grammar::new(&options.blocked);
    std::array::from_fn(|index| match index as u8 {
        byte if WALLS.contains(&byte) || grammar.cell(&[byte]) == Ok(Cell::Blocked) => {
            Some(Cell::Blocked)
        }
        byte => OPEN.contains(&byte).then_some(Cell::Int(1)),
    })
}

impl Map {
    fn read_header(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        let (mut rows, mut cols) = (None, None);
        while let Some(line) = seek_line(cursor)? {
            let text = cursor.bytes()[..line.end].trim_ascii();
            let (name, value) =
                text.split_at(text.iter().take_while(|it| it.is_ascii_alphabetic()).count());
            let count = str::from_utf8(value.trim_ascii()).ok().and_then(|it| it.parse().ok());
            match (name, count, rows.zip(cols)) {
                (b"type", ..) => {}
                (b"height", Some(1..), _) => rows = count,
                (b"width", Some(1..), _) => cols = count,
                (b"map", _, Some((rows, cols))) => {
                    cursor.consume_line(line);
                    return check_cols(cols).map(|()| Self { rows, cols, legend: legend(options) });
                }
                _ => {
                    let wanted = "'height N', 'width N' and then 'map'";
                    return Err(Error::input(format!("expected {wanted}, found {}", quoted(text))));
                }
            }
            cursor.consume_line(line);
        }
        Err(Error::input("the map ends within its header"))
    }

    fn read_rows(&self, cursor: &mut Cursor<'_>, sink: &mut RowSink) -> Result<Pause> {
        let mismatch = |found: String| {
            let (rows, cols) = (counted(self.rows, "row"), counted(self.cols, "cell"));
            Error::input(format!("the map's header says {rows} of {cols}, but {found}"))
        };
        while let Some(line) = seek_line(cursor)? {
            let text = cursor.bytes()[..line.end].trim_ascii_end();
            if starts_header(text) {
                break;
            } else if sink.rows() == self.rows {
                return Err(mismatch("more rows follow".into()));
            } else if text.len() != self.cols {
                return Err(mismatch(format!("row {} has {}", sink.rows() + 1, text.len())));
            }
            for (col, &byte) in text.iter().enumerate() {
                let Some(cell) = self.legend[usize::from(byte)] else {
                    let error = Error::input(format!("{} is no known terrain", quoted(&[byte])));
                    let hint = "if it marks a blocked cell, name it with `blocked`";
                    return Err(error.in_cell(sink.rows(), Some(col)).with_hint(hint));
                };
                sink.buffer.push(cell);
            }
            sink.end_row()?;
            cursor.consume_line(line);
            if sink.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
        if sink.rows() < self.rows {
            return Err(mismatch(format!("it ends after {}", counted(sink.rows(), "row"))));
        }
        Ok(Pause::End)
    }
}

impl OpenGrid for Map {
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        _: &mut Record,
    ) -> Result<Pause> {
        unless_fatal(self.read_rows(cursor, sink))?.or_else(|error| give_up(cursor, error))
    }

    fn later_rows(&self) -> Option<LaterRows<'_>> {
        None
    }
}
