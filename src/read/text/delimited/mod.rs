//! Delimited text: comments, titles and a header, then a block of rows, any number of times.

mod block;
mod contest;
mod dialect;
mod dividers;
mod fields;
mod kept;
mod line;
mod long;
mod preamble;
mod rows;
mod sample;
mod series;
mod sniff;
mod table;
mod totals;

pub(crate) use sniff::is_row;
#[cfg(feature = "parquet")]
pub(crate) use sniff::{NamedColumns, Numbers};

use block::{Block, skip_rows};
use contest::Cases;
use dialect::{Dialect, Layout};
use fields::Fields;
use kept::KeptColumns;
use line::Line;
use preamble::Preamble;
use rows::DelimitedRows;

use crate::error::unless_fatal;
use crate::error::{Error, Result};
use crate::read::bytes::Cursor;
use crate::read::cell::number::DecimalMark;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::Record;
use crate::read::row_sink::{Progress, RowSink, begin};
use crate::read::sequence::{Boundary, Opening};
use crate::read::series::SeriesForm;
use crate::read::usage::Usage;

pub(crate) fn names_grid_column(line: &[u8], options: &ReadOptions) -> bool {
    sniff::table_under(line, options).is_some()
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reader {
    /// From a `sep=;` line.
    declared_separator: Option<u8>,
    has_had_separators: bool,
    /// A layout that lasts beyond one grid.
    lasting: Option<Layout>,
    /// It goes for every grid of that layout.
    lasting_doubt: Option<Error>,
    /// The kept columns of the latest header, and the number of fields in its rows.
    kept_above: Option<Box<(KeptColumns, usize)>>,
    cases: Option<Box<Cases>>,
}

impl Reader {
    pub fn open(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Self> {
        let cases = Cases::open(cursor, options)?;
        Ok(Self {
            lasting: cases.and(Some(Layout::Sized)),
            cases: cases.map(Box::new),
            ..Self::default()
        })
    }

    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        loop {
            match unless_fatal(cursor.line_at(0))? {
                Ok(None) => {
                    return Ok(self.cases.as_ref().is_some_and(|cases| cases.are_missing()));
                }
                Ok(Some(line))
                    if matches!(
                        Line::of(&cursor.bytes()[..line.end], None, options),
                        Line::Blank
                    ) =>
                {
                    cursor.consume_line(line)
                }
                _ => return self.cases.as_ref().map_or(Ok(true), |cases| cases.go_on(cursor)),
            }
        }
    }

    pub fn read<'a>(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'a>> {
        record.usage = Usage::ROWS;
        if let Some(cases) = &mut self.cases {
            cases.begin(cursor)?;
        }
        let mut preamble = match unless_fatal(self.read_preamble(cursor, options, record))? {
            Ok(preamble) => preamble,
            Err(error) => {
                let (error, dialect) = (error.at(cursor.line), Dialect::plain(b',', options));
                cursor.skip_line()?;
                return skip_rows(&DelimitedRows::new(dialect, options), cursor, usize::MAX)
                    .and(Err(error));
            }
        };
        if options.format.is_some() {
            // The user has vouched that this is a grid, however much text is around it.
            preamble.text_lines = 0;
        }
        let Some(start) = &preamble.start else { return without_rows(preamble, record) };
        record.line = Some(cursor.line);
        self.has_had_separators |= start.has_separators;
        let block = match start.layout {
            Layout::Table(table) => {
                record.usage = Usage::TABLE;
                return table.read(cursor, options, sink, record).map(|()| Progress::Grid);
            }
            Layout::Series(rows) => {
                self.lasting = Some(start.layout);
                let Some(doubt) = preamble.doubt else {
                    return rows.read(cursor, options, sink, record);
                };
                // It goes for every row, and one error is enough.
                while cursor.skip_line()? {}
                return Err(doubt);
            }
            Layout::Sized => {
                self.lasting = Some(Layout::Sized);
                Block::sized(cursor, options, self.cases.is_some())?
            }
            Layout::Rows(mut dialect) => {
                if !options.keep.is_empty() && dialect.id_column.is_none() {
                    self.carry_kept_columns(
                        &mut dialect,
                        start.opening != Opening::Bare && start.opening != Opening::Title,
                        cursor,
                    )?;
                }
                record.has_decimal_commas = dialect.mark == DecimalMark::Comma;
                if dialect.id_column.is_some() {
                    self.lasting = Some(start.layout);
                    self.lasting_doubt.clone_from(&preamble.doubt);
                    Block::of_one_id(dialect, preamble.is_new_layout, cursor, options, record)?
                } else {
                    Block::up_to_blank_line(dialect, start, preamble.text_lines, options, record)
                }
            }
        };
        let copied = block.rows().copy_from_next(cursor, record);
        if let Err(error) = preamble.doubt.map_or(copied, Err) {
            return Err(block.abandon(error, cursor, (0, 0), record));
        }
        if options.format == Some(InputFormat::Long) {
            return block.read_long_table(cursor, sink).map(|()| Progress::Grid);
        }
        block.start(cursor, sink);
        sink.series_form = options.has_series_in_rows().then_some(SeriesForm::Column);
        begin(block, cursor, sink, record)
    }

    /// A block with no header of its own would otherwise have them among its cells.
    fn carry_kept_columns(
        &mut self,
        dialect: &mut Dialect,
        has_header: bool,
        cursor: &mut Cursor<'_>,
    ) -> Result<()> {
        let line = cursor.line_at(0)?.unwrap_or_default();
        let line = sample::row_across_quotes(cursor, 0, line, dialect.separator)?;
        let width = Fields::new(&cursor.bytes()[..line.end], dialect.separator).count();
        if has_header || dialect.kept.count() > 0 {
            self.kept_above = Some(Box::new((dialect.kept, width)));
        } else if let Some(&(kept, _)) = self.kept_above.as_deref().filter(|above| above.1 == width)
        {
            dialect.kept = kept;
            dialect.trailing =
                dialect.trailing.min(width - kept.last().map_or(0, |last| last + 1).min(width));
        }
        Ok(())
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
            && let Some(line) = rows.seek_row(cursor, None)?
        {
            cursor.consume_line(line);
        }
        Ok(cursor.offset() < until)
    }
}

fn without_rows(preamble: Preamble, record: &mut Record) -> Result<Progress<'static>> {
    if record.id.is_some() || record.details.expected.is_some() {
        return Err(Error::input("no rows follow this grid's comment"));
    }
    if let Some(doubt) = preamble.doubt {
        return Err(doubt);
    }
    record.boundary = Boundary::Text(preamble.text_lines);
    Ok(Progress::NoGrid)
}
