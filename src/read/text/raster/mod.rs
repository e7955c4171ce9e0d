//! ESRI and GRASS ASCII rasters, as GDAL reads them: a header, then the cells, which may wrap over
//! lines freely, then any notes.

mod header;

use std::ops::RangeInclusive;

pub(crate) use header::starts_header;
use header::{Header, is_text};

use crate::error::unless_fatal;
use crate::error::{Error, Result, Warning, counted};
use crate::grid::RowBuffer;
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::Grammar;
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::intake::{Intake, RowReader};
use crate::read::options::ReadOptions;
use crate::read::record::Record;

/// How much of the cells is looked at to tell how they are written.
const SAMPLE_BYTES: usize = 1 << 20;

/// Moves to the next line that is neither blank nor a comment.
pub(crate) fn seek_line(cursor: &mut Cursor<'_>) -> Result<Option<LineSpan>> {
    while let Some(line) = cursor.line_at(0)? {
        // Old DOS tools end a file with Ctrl-Z.
        if !matches!(cursor.bytes()[..line.end].trim_ascii(), [] | [0x1a] | [b'#', ..]) {
            return Ok(Some(line));
        }
        cursor.consume_line(line);
    }
    Ok(None)
}

pub(crate) fn read(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    record: &mut Record,
) -> Result<()> {
    let start = cursor.offset();
    let read = unless_fatal(read_raster(cursor, options, intake, record))?;
    let read = read.map_err(|error| error.at(cursor.line));
    if cursor.offset() == start {
        cursor.skip_line()?;
    }
    // Rasters that were joined into one file each have a header.
    while let Ok(line) = unless_fatal(seek_line(cursor)).map(Result::ok).map(Option::flatten) {
        let text = line.map(|line| &cursor.bytes()[..line.end]);
        if text.is_some_and(starts_header) {
            break;
        }
        if text.is_some_and(|text| starts_with_cell(text, &options.blocked)) && read.is_ok() {
            let fact = "numbers follow the raster's last row, and were skipped as notes";
            record.warn(Warning::new(fact, "if they are a raster too, give it a header"));
        }
        if !cursor.skip_line()? {
            break;
        }
    }
    read
}

fn starts_with_cell(line: &[u8], blocked: &Blocked) -> bool {
    let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).take(2);
    words.all(|word| Grammar::new(blocked).is_value(word))
}

fn read_raster(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    record: &mut Record,
) -> Result<()> {
    let header = Header::read(cursor, &options.blocked)?;
    let Header { rows, cols, .. } = header;
    if header.is_oblong && options.needs.square_cells {
        let fact = "the raster's cells are oblong, but steps were weighted as if they were square";
        record.warn(Warning::new(fact, "resample it to square cells, as gdalwarp -tr does"));
    }
    let sample = sample(cursor, &options.blocked)?;
    record.has_decimal_commas = sample.contains(&b',') && !sample.contains(&b'.');
    let has_decimals = sample.iter().any(|byte| b".,eE".contains(byte));
    let mut blocked = options.blocked.clone();
    let near_nodata = header.block_nodata(has_decimals, &mut blocked)?;
    let mark = if record.has_decimal_commas { DecimalMark::Comma } else { DecimalMark::Point };
    let grammar = Grammar { mark: options.decimal.unwrap_or(mark), ..Grammar::new(&blocked) };
    let scanner = Scanner { separator: b' ', bracketed: false, grammar };
    let mut lines = RasterLines { scanner, near_nodata };

    intake.start(cursor);
    intake.buffer.set_cols(cols);
    let mismatch = |more_or_fewer: &str| {
        let (rows, cols) = (counted(rows, "row"), counted(cols, "column"));
        Error::input(format!(
            "the raster has {more_or_fewer} cells than its header's {rows} of {cols}"
        ))
    };
    while let Some(line) = seek_line(cursor)? {
        let text = &cursor.bytes()[..line.end];
        if starts_header(text) || intake.rows() == rows && !starts_with_cell(text, &blocked) {
            break;
        }
        let first = intake.buffer.len();
        lines.read_cells(cursor.bytes(), line.end, intake.rows(), intake.buffer)?;
        let (length, rows_left) = (intake.buffer.row_len(), rows - intake.rows());
        if length.div_ceil(cols) > rows_left {
            return Err(mismatch("more"));
        }
        intake.check_cells(first)?;
        if let Some(value) = lines.near_nodata(intake.buffer, first) {
            let fact = format!("the cell {value:e} nearly matches NODATA, and was read as a cost");
            record.warn(Warning::new(fact, "if it means no data, name it with `blocked`"));
            lines.near_nodata = None;
        }
        cursor.consume_line(line);
        intake.buffer.end_rows(length / cols);
        intake.pass_on(cursor, (length == cols).then_some(&lines), rows)?;
    }
    if intake.rows() < rows { Err(mismatch("fewer")) } else { Ok(()) }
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

struct RasterLines<'a> {
    scanner: Scanner<'a>,
    near_nodata: Option<RangeInclusive<f64>>,
}

impl RasterLines<'_> {
    /// Appends the cells of the line that `bytes` starts with and that ends at `end`.
    fn read_cells(
        &self,
        bytes: &[u8],
        end: usize,
        rows_above: usize,
        buffer: &mut RowBuffer,
    ) -> Result<()> {
        let Stop::BeforeCell(scanned) = self.scanner.scan(bytes, buffer) else { return Ok(()) };
        let words = bytes[scanned..end].split(u8::is_ascii_whitespace);
        for word in words.filter(|word| !word.is_empty()) {
            let (row, col) = (buffer.row_len() / buffer.cols(), buffer.row_len() % buffer.cols());
            let cell = self.scanner.grammar.cell(word);
            buffer.push(cell.map_err(|fault| Error::bad_cell(fault, word, rows_above + row, col))?);
        }
        Ok(())
    }

    fn near_nodata(&self, buffer: &RowBuffer, first: usize) -> Option<f64> {
        buffer.find(first, self.near_nodata.as_ref()?).map(|(_, value)| value)
    }
}

impl RowReader for RasterLines<'_> {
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
