//! ESRI and GRASS ASCII rasters, as GDAL reads them: a header, then the cells, which may wrap over
//! lines freely, then any notes.

mod header;

use std::ops::RangeInclusive;

pub(crate) use header::starts_header;
use header::{Header, is_text, seek_line};

use crate::error::unless_fatal;
use crate::error::{Error, Result, counted};
use crate::grid::RowBuffer;
use crate::read::bytes::Cursor;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::{DecimalMark, Grammar, is_grouped};
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::options::ReadOptions;
use crate::read::record::Record;
use crate::read::row_sink::{LaterRows, OpenGrid, Pause, Progress, RowReader, RowSink, begin};
use crate::read::usage::Usage;

/// How much of the cells is looked at to tell how they are written.
const SAMPLE_BYTES: usize = 1 << 20;

pub(crate) fn seek_record(cursor: &mut Cursor<'_>) -> Result<bool> {
    // A line that is too long to look at is reported with its record.
    Ok(unless_fatal(seek_line(cursor))?.map_or(true, |line| line.is_some()))
}

pub(crate) fn read<'a>(
    cursor: &mut Cursor<'_>,
    options: &'a ReadOptions,
    sink: &mut RowSink,
    record: &mut Record,
) -> Result<Progress<'a>> {
    record.usage = Usage::RASTER;
    let start = cursor.offset();
    match unless_fatal(Raster::open(cursor, options, record))? {
        Ok(raster) => {
            sink.start(cursor);
            sink.buffer.set_cols(raster.cols);
            begin(raster, cursor, sink, record)
        }
        Err(error) => {
            let error = error.at(cursor.line);
            if cursor.offset() == start {
                cursor.skip_line()?;
            }
            skip_to_header(cursor, &options.blocked).and(Err(error))
        }
    }
}

/// Rasters that were joined into one file each have a header. Returns the first line of cells that
/// was skipped.
fn skip_to_header(cursor: &mut Cursor<'_>, blocked: &Blocked) -> Result<Option<u64>> {
    let mut first_cells = None;
    loop {
        match unless_fatal(seek_line(cursor))? {
            Ok(None) => return Ok(first_cells),
            Ok(Some(line)) if starts_header(&cursor.bytes()[..line.end]) => return Ok(first_cells),
            Ok(Some(line)) if !starts_with_cell(&cursor.bytes()[..line.end], blocked) => {}
            // A line that is too long to look at is no note either.
            _ => first_cells = first_cells.or(Some(cursor.line)),
        }
        cursor.skip_line()?;
    }
}

fn starts_with_cell(line: &[u8], blocked: &Blocked) -> bool {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(2);
    words.all(|word| Grammar::new(blocked).is_value(word))
}

/// The first lines of cells.
fn sample<'c>(cursor: &'c mut Cursor<'_>, blocked: &Blocked) -> Result<&'c [u8]> {
    let mut length = 0;
    while length < SAMPLE_BYTES
        && let Some(line) = cursor.line_at(length)?
    {
        let text = &cursor.bytes()[length..line.end];
        if is_text(text, blocked) || text.starts_with(b"#") {
            break;
        }
        length = line.next;
    }
    Ok(&cursor.bytes()[..length])
}

struct Raster {
    rows: usize,
    cols: usize,
    blocked: Blocked,
    mark: DecimalMark,
    grouping: bool,
    near_nodata: Option<RangeInclusive<f64>>,
    /// Whether the latest line was just one row.
    has_row_per_line: bool,
}

impl Raster {
    /// Consumes the header.
    fn open(cursor: &mut Cursor<'_>, options: &ReadOptions, record: &mut Record) -> Result<Self> {
        let header = Header::read(cursor, &options.blocked)?;
        record.details.cell_size = header.cell_size;
        let sample = sample(cursor, &options.blocked)?;
        // A comma that could group thousands tells nothing, and its cell is then refused.
        let is_decimal = |word: &[u8]| word.contains(&b',') && !is_grouped(word, b',');
        record.has_decimal_commas = sample.contains(&b',')
            && !sample.contains(&b'.')
            && (options.decimal.is_some() || sample.split(u8::is_ascii_whitespace).any(is_decimal));
        let has_decimals = sample.iter().any(|byte| b".,eE".contains(byte));
        let mut blocked = options.blocked.clone();
        let near_nodata = header.block_nodata(has_decimals, &mut blocked)?;
        let found = if record.has_decimal_commas { DecimalMark::Comma } else { DecimalMark::Point };
        let (Header { rows, cols, .. }, mark) = (header, options.decimal.unwrap_or(found));
        let grouping = options.decimal.is_some();
        Ok(Self { rows, cols, blocked, mark, grouping, near_nodata, has_row_per_line: false })
    }

    fn read_lines(&mut self, cursor: &mut Cursor<'_>, sink: &mut RowSink) -> Result<Pause> {
        while let Some(line) = seek_line(cursor)? {
            let (text, rows_left) = (&cursor.bytes()[..line.end], self.rows - sink.rows());
            if starts_header(text) || rows_left == 0 && !starts_with_cell(text, &self.blocked) {
                break;
            }
            let first = sink.buffer.len();
            self.read_cells(cursor.bytes(), line.end, sink.rows(), &mut sink.buffer)?;
            let length = sink.buffer.row_len();
            if length.div_ceil(self.cols) > rows_left {
                return Err(self.mismatch("more"));
            }
            if let Some((index, value)) = self.near_nodata(&sink.buffer, first) {
                let (row, col) = (sink.rows_taken + index / self.cols + 1, index % self.cols + 1);
                let fact = format!("row {row}, column {col}: {value} nearly matches NODATA");
                let hint = "if it means no data, name it with `blocked`; if it is a cost, name the NODATA value with `blocked`";
                return Err(Error::doubt(fact, hint));
            }
            sink.check_cells(first)?;
            cursor.consume_line(line);
            sink.buffer.end_rows(length / self.cols);
            self.has_row_per_line = length == self.cols;
            if sink.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
        if sink.rows() < self.rows { Err(self.mismatch("fewer")) } else { Ok(Pause::End) }
    }

    fn mismatch(&self, more_or_fewer: &str) -> Error {
        let (rows, cols) = (counted(self.rows, "row"), counted(self.cols, "column"));
        Error::input(format!(
            "the raster has {more_or_fewer} cells than its header's {rows} of {cols}"
        ))
    }

    /// Appends the cells of the line that `bytes` starts with and that ends at `end`.
    fn read_cells(
        &self,
        bytes: &[u8],
        end: usize,
        rows_above: usize,
        buffer: &mut RowBuffer,
    ) -> Result<()> {
        let grammar = Grammar { blocked: &self.blocked, mark: self.mark, grouping: self.grouping };
        let scanner = Scanner { separator: b' ', bracketed: false, grammar };
        let Stop::BeforeCell(scanned) = scanner.scan(bytes, buffer) else { return Ok(()) };
        let words = bytes[scanned..end].split(u8::is_ascii_whitespace);
        for word in words.filter(|word| !word.is_empty()) {
            let (row, col) = (buffer.row_len() / buffer.cols(), buffer.row_len() % buffer.cols());
            let cell = grammar.cell(word);
            buffer.push(cell.map_err(|fault| Error::bad_cell(fault, word, rows_above + row, col))?);
        }
        Ok(())
    }

    fn near_nodata(&self, buffer: &RowBuffer, first: usize) -> Option<(usize, f64)> {
        buffer.find(first, self.near_nodata.as_ref()?)
    }
}

impl OpenGrid for Raster {
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        _: &mut Record,
    ) -> Result<Pause> {
        let read = unless_fatal(self.read_lines(cursor, sink))?;
        let read = read.map_err(|error| error.at(cursor.line));
        if read != Ok(Pause::Strip)
            && let Some(line) = skip_to_header(cursor, &self.blocked)?
            && read.is_ok()
        {
            let hint = "if they are cells, give them a header or correct nrows; if they are notes, start them with '#'";
            return Err(Error::doubt("numbers follow the raster's last row", hint).at(line));
        }
        read
    }

    fn later_rows(&self) -> Option<LaterRows<'_>> {
        self.has_row_per_line.then_some(LaterRows {
            reader: self,
            max_rows: self.rows,
            first_row: None,
        })
    }
}

impl RowReader for Raster {
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        Ok(cursor.skip_line()? && cursor.offset() < until)
    }

    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool> {
        let Some(line) = cursor.line_at(0)? else { return Ok(false) };
        let first = buffer.len();
        self.read_cells(cursor.bytes(), line.end, 0, buffer)?;
        cursor.consume_line(line);
        Ok(self.near_nodata(buffer, first).is_none())
    }
}
