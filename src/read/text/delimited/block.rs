//! Reads a block of rows, in each of the ways that one can end.

use super::dialect::Dialect;
use super::long;
use super::rows::DelimitedRows;
use super::{contest, sniff, totals};
use crate::error::{Error, Result, counted, quoted, unless_fatal};
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::column_sums::ColumnSums;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::{Id, Record};
use crate::read::row_sink::{LaterRows, OpenGrid, Pause, RowReader, RowSink, RowSize};
use crate::read::sequence::{BlockShape, Boundary, Opening};

pub(super) struct Block<'a> {
    rows: DelimitedRows<'a>,
    ending: Ending,
    long_first_row: Option<RowSize>,
}

enum Ending {
    BlankLine {
        opening: Opening,
        text_lines: u32,
        /// See [`sniff::Start`].
        rows_if_sized: Option<usize>,
        as_size: Option<(usize, usize)>,
    },
    ChangeOfId,
    Size {
        rows: usize,
        cols: usize,
    },
}

impl<'a> Block<'a> {
    fn new(rows: DelimitedRows<'a>, ending: Ending) -> Self {
        Self { rows, ending, long_first_row: None }
    }

    pub fn up_to_blank_line(
        dialect: Dialect,
        start: &sniff::Start,
        text_lines: u32,
        options: &'a ReadOptions,
        record: &Record,
    ) -> Self {
        let opening = match start.opening {
            // A triangle cannot go on with a row of one cell.
            _ if options.blank_lines.is_some() || options.rules.is_triangle => Opening::Settled,
            _ if record.id.is_some() || record.details.expected.is_some() => Opening::Header,
            opening => opening,
        };
        let sniff::Start { rows_if_sized, as_size, .. } = *start;
        let ending = Ending::BlankLine { opening, text_lines, rows_if_sized, as_size };
        Self::new(DelimitedRows::new(dialect, options), ending)
    }

    /// The rows that share an id.
    pub fn of_one_id(
        dialect: Dialect,
        is_under_header: bool,
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        record: &mut Record,
    ) -> Result<Self> {
        let rows = DelimitedRows::with_id_at(cursor, dialect, options)?.across_blank_lines();
        record.id = Id::string(rows.id()).ok();
        if let Some(id) = record.id.as_ref().filter(|_| options.repeated_ids != Some(true)) {
            record.boundary = Boundary::change_of_id(&id.text, is_under_header);
        }
        Ok(Self::new(rows, Ending::ChangeOfId))
    }

    /// Consumes the size line.
    pub fn sized(
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        is_contest: bool,
    ) -> Result<Self> {
        let reader = DelimitedRows::new(Dialect::plain(b' ', options), options);
        let line = cursor.line_at(0)?.unwrap_or_default();
        let text = &cursor.bytes()[..line.end];
        let side = str::from_utf8(text.trim_ascii()).ok().and_then(|text| text.parse().ok());
        let square =
            side.zip(side).filter(|_| is_contest || options.format == Some(InputFormat::Sized));
        let size = sniff::size_line(text).or(square).ok_or_else(|| {
            Error::input(format!("expected a 'rows cols' line, found {}", quoted(text)))
        });
        cursor.consume_line(line);
        match size {
            Ok(size) => {
                let (rows, cols) = if is_contest { contest::oriented(size, cursor)? } else { size };
                Ok(Self::new(reader.across_blank_lines(), Ending::Size { rows, cols }))
            }
            Err(error) => skip_rows(&reader, cursor, usize::MAX).and(Err(error)),
        }
    }

    pub fn rows(&self) -> &DelimitedRows<'a> {
        &self.rows
    }

    /// Plotting tools set a blank line between the rows of a long table.
    pub fn read_long_table(self, cursor: &mut Cursor<'_>, sink: &mut RowSink) -> Result<()> {
        let rows = self.rows.across_blank_lines();
        let read = unless_fatal(long::read(&rows, cursor, sink))?;
        skip_rows(&rows, cursor, usize::MAX).and(read)
    }

    /// Call with the cursor at the first row.
    pub fn start(&self, cursor: &Cursor<'_>, sink: &mut RowSink) {
        sink.start(cursor);
        if self.may_have_totals() {
            sink.column_sums = Some(Box::default());
            // A row that has left in a strip could not be taken back.
            sink.keeps_whole |= self.rows.options().totals == Some(true);
        }
    }

    fn may_have_totals(&self) -> bool {
        let totals = self.rows.options().totals;
        totals.unwrap_or(self.rows.dialect().labels > 0) && !self.rows.is_triangle()
    }

    /// Passes the rest of a grid that has this shape so far. Returns the error, or a worse one.
    #[cold]
    pub fn abandon(
        &self,
        error: Error,
        cursor: &mut Cursor<'_>,
        (rows, cols): (usize, usize),
        record: &mut Record,
    ) -> Error {
        let mut pass = || {
            let first_row = unless_fatal(cursor.line_at(0))?.ok().flatten().filter(|_| rows == 0);
            let count =
                |line: LineSpan| self.rows.dialect().cells(&cursor.bytes()[..line.end]).count();
            let cols = first_row.map_or(cols, count);
            let skipped = skip_rows(&self.rows, cursor, self.max_rows() - rows)?;
            self.note_shape(rows + skipped, cols, record);
            Ok(error.clone())
        };
        pass().unwrap_or_else(|worse| worse)
    }

    fn note_shape(&self, rows: usize, cols: usize, record: &mut Record) {
        if let Ending::BlankLine { opening, text_lines, as_size, .. } = self.ending {
            let as_size = as_size
                .and_then(|(rows, cols)| Some((rows.try_into().ok()?, cols.try_into().ok()?)));
            let (rows, cols, names) = (rows as u32, cols as u32, self.rows.dialect().names() as u8);
            record.boundary =
                Boundary::BlankLine(BlockShape { opening, text_lines, rows, cols, names, as_size });
        }
    }

    fn max_rows(&self) -> usize {
        if let Ending::Size { rows, .. } = self.ending { rows } else { usize::MAX }
    }

    fn read_rows(&mut self, cursor: &mut Cursor<'_>, sink: &mut RowSink) -> Result<Pause> {
        let (rows, max_rows) = (&self.rows, self.max_rows());
        while sink.rows() < max_rows
            && let Some(line) = rows.seek_row(cursor, sink.buffer.known_cols())?
        {
            if line.end as u64 > cursor.sizes.job_bytes
                && sink.rows() == 0
                && self.long_first_row.is_none()
                && !sink.keeps_whole
            {
                let separators =
                    memchr::memchr_iter(rows.dialect().separator, &cursor.bytes()[..line.end]);
                self.long_first_row =
                    Some(RowSize { bytes: line.next, cols: separators.count() + 1 });
                return Ok(Pause::Strip);
            }
            rows.read_cells(cursor.bytes(), line.end, sink.rows(), &mut sink.buffer)?;
            if sink.buffer.row_len() == 0 {
                return Err(Error::input(format!("row {} has no cells", sink.rows() + 1)));
            }
            sink.end_listed_row().map_err(|error| {
                let may_follow_size =
                    sink.rows() == 1 && sink.cols() <= 2 && rows.dialect().separator == b' ';
                match may_follow_size && rows.options().format.is_none() && !rows.is_triangle() {
                    true => error.with_hint("if the first line is a size, say `format=sized`"),
                    false => error,
                }
            })?;
            cursor.consume_line(line);
            let most = sink.rows_to_next_strip().min(max_rows - sink.rows());
            rows.read_short_rows(cursor, &mut sink.buffer, most, usize::MAX);
            if sink.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
        // The first line looked like a row until its separator was known.
        if sink.rows() == 0 && max_rows > 0 {
            let line = cursor.line;
            cursor.skip_line()?;
            return Err(Error::input("a row was expected here").at(line));
        }
        Ok(Pause::End)
    }

    /// Holds a whole grid against what was said above it.
    fn finish(&self, sink: &mut RowSink, record: &Record) -> Result<()> {
        let (rows, cols) = (sink.rows(), sink.cols());
        match self.ending {
            Ending::BlankLine { rows_if_sized, .. } if rows_if_sized == Some(rows) => {
                return Err(Error::doubt(
                    "the first line could be the grid's size, or its first row",
                    "say `format=sized` for a size, or `format=csv` for a row",
                ));
            }
            Ending::BlankLine { .. } => {}
            Ending::ChangeOfId => {
                let dialect = self.rows.dialect();
                // Several rows of one width were not cut short.
                let is_short =
                    rows == 1 && dialect.header_width.is_some_and(|it| cols + dialect.names() < it);
                if is_short && !self.rows.is_triangle() && self.rows.options().header.is_none() {
                    return Err(Error::doubt(
                        "this row is shorter than the header, so it could be a narrow grid, or cut short",
                        "say `header=true` for a narrow grid",
                    ));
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
        match sink.column_sums.take() {
            Some(sums) => self.look_for_totals(*sums, sink),
            None => Ok(()),
        }
    }

    /// `sums` are those of the rows that have left the sink.
    fn look_for_totals(&self, mut sums: ColumnSums, sink: &mut RowSink) -> Result<()> {
        sums.add(sink.buffer.strip());
        let leaves_out = self.rows.options().totals == Some(true);
        if totals::is_last_row(&sums, self.rows.dialect().has_numbered_labels && !leaves_out) {
            if !leaves_out {
                let fact =
                    "the last row holds the sums of the others, so it could be cells or totals";
                return Err(Error::doubt(fact, totals::SAY_TOTALS));
            }
            sink.buffer.remove_last_row();
        } else if totals::is_first_row(&sums) {
            let fact = "the first row holds the sums of the others, so it could be cells or totals";
            return Err(Error::doubt(fact, "say `totals=false` for cells, or remove it"));
        }
        Ok(())
    }
}

impl OpenGrid for Block<'_> {
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Pause> {
        let read = unless_fatal(self.read_rows(cursor, sink))?;
        let (rows, cols) = (sink.rows(), sink.cols());
        match read {
            Ok(Pause::Strip) => Ok(Pause::Strip),
            Ok(Pause::End) => {
                self.note_shape(rows, cols, record);
                self.finish(sink, record).map(|()| Pause::End)
            }
            Err(error) => Err(self.abandon(error.at(cursor.line), cursor, (rows, cols), record)),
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

/// Returns how many there were.
pub(super) fn skip_rows(
    rows: &DelimitedRows<'_>,
    cursor: &mut Cursor<'_>,
    most: usize,
) -> Result<usize> {
    for count in 0..most {
        match unless_fatal(rows.seek_row(cursor, None))? {
            Ok(Some(line)) => cursor.consume_line(line),
            Ok(None) => return Ok(count),
            // A line that is too long to look at is a row.
            Err(_) => drop(cursor.skip_line()?),
        }
    }
    Ok(most)
}
