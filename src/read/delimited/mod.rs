//! Delimited text: comments, titles and a header, then a block of rows, any number of times.

mod dialect;
mod fields;
mod line;
mod sample;
mod sniff;
mod table;

pub(super) use sample::is_row;
pub(super) use table::names_grid_column;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use dialect::{Dialect, Rows};
use fields::Fields;
use line::Line;
use sample::Sample;
use sniff::{Heading, SizeLine, Sniffer};
use table::Table;

use super::bytes::Cursor;
use super::intake::Intake;
use super::number::{Expected, Grammar};
use super::options::{InputFormat, ReadOptions};
use super::record::{Block, Id, Record};
use super::unless_io;
use crate::error::{Error, Result, counted, quoted};

/// A quoted name in a header may run over this many more lines.
const HEADER_LINES: u64 = 10;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reader {
    /// From a `sep=;` line.
    declared_separator: Option<u8>,
    /// A layout that lasts beyond one grid.
    lasting: Option<Layout>,
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Rows up to a blank line, or to a change in the id column.
    Rows(Dialect),
    /// A size line, then that many rows.
    Sized,
    Table(Table),
}

/// What was found above a grid.
struct Start {
    layout: Layout,
    has_heading: bool,
    forced_header: Option<u32>,
    size_line: SizeLine,
}

impl Reader {
    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<bool> {
        loop {
            match unless_io(cursor.line_at(0))? {
                Ok(None) => return Ok(false),
                Ok(Some(line))
                    if matches!(
                        Line::of(&cursor.bytes()[..line.0], None, options),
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
        let start = match unless_io(self.read_preamble(cursor, options, record))? {
            Ok(Some(start)) => start,
            Ok(None) if record.id.is_none() && record.expected.is_none() => return Ok(false),
            Ok(None) => return Err(Error::input("no rows follow this grid's comment")),
            Err(error) => {
                let (error, dialect) = (error.at(cursor.line), Dialect::plain(b',', options));
                cursor.skip_line()?;
                return skip_rows(&Rows::new(dialect, options, &[]), cursor, usize::MAX)
                    .and(Err(error));
            }
        };
        record.line = Some(cursor.line);
        let is_described = start.has_heading || record.id.is_some() || record.expected.is_some();
        match start.layout {
            Layout::Table(table) => table.read(cursor, options, intake, record)?,
            Layout::Sized => read_sized(cursor, options, intake)?,
            Layout::Rows(dialect) if dialect.id_column.is_some() => {
                read_group(dialect, cursor, options, intake, record)?
            }
            Layout::Rows(dialect) => {
                let result =
                    read_rows(&Rows::new(dialect, options, &[]), cursor, intake, usize::MAX);
                let is_bare = !is_described && options.blank_lines.is_none();
                record.block = Some(Block {
                    cols: intake.buffer.cols() as u32,
                    labels: dialect.labels as u8,
                    is_bare,
                    forced_header: start.forced_header,
                });
                result?;
                if matches!(start.size_line, SizeLine::Doubtful { rows } if rows == intake.rows()) {
                    record.warn("the first line could be the grid's size, and was read as a row; say --input-format sized or --input-format csv");
                }
            }
        }
        Ok(true)
    }

    /// Consumes all that stands above the next grid. `None` if no grid comes of it.
    fn read_preamble(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<Option<Start>> {
        let (mut heading, mut separator_below): (Option<Heading>, _) = (None, None);
        while let Some(line) = cursor.line_at(0)? {
            let is_gap = is_gap_above_header(cursor, line, options)?;
            let text = &cursor.bytes()[..line.0];
            match Line::of(text, None, options) {
                Line::Comment => {}
                Line::Blank => heading.iter_mut().for_each(|heading| heading.is_adjacent = false),
                Line::Separator(separator) => {
                    self.declared_separator =
                        Some(separator).filter(|byte| byte.is_ascii() && *byte != b'"')
                }
                Line::Id(_) if record.id.is_some() => return Ok(None),
                Line::Expected(_) if record.expected.is_some() => return Ok(None),
                Line::Id(id) => record.id = Some(Id::string(id)?),
                Line::Expected(cost) => record.expected = Some(Expected::parse(cost)),
                Line::Fields if is_gap => {}
                Line::Fields => {
                    if let Some(layout) = self.standing_layout(text, options) {
                        return Ok(Some(Start {
                            layout,
                            has_heading: false,
                            forced_header: None,
                            size_line: SizeLine::No,
                        }));
                    }
                    let is_surely_row = options.header == Some(false) && options.grid_key.is_none()
                        || is_row(text, options);
                    if !is_surely_row && let Some(table) = Table::detect(cursor, line, options)? {
                        self.lasting = Some(Layout::Table(table));
                        cursor.consume_line(line);
                        continue;
                    }
                    let given = options.delimiter.or(self.declared_separator);
                    if !is_surely_row && given.or(separator_below).is_none() {
                        separator_below =
                            Some(Sample::past_titles(cursor, options)?.separator(cursor));
                    }
                    let known = given.or(separator_below.filter(|_| !is_surely_row));
                    let is_title = known.is_some_and(|separator| {
                        !is_surely_row && is_text(&cursor.bytes()[..line.0], separator, options)
                    });
                    if !is_title
                        && let Some(start) =
                            self.start_grid(cursor, known, heading.as_ref(), options, record)?
                    {
                        return Ok(Some(start));
                    }
                    let later = read_heading(cursor, !is_title)?;
                    heading = heading
                        .filter(|earlier| earlier.outranks(&later, known.unwrap_or(b',')))
                        .or(Some(later));
                    continue;
                }
            }
            cursor.consume_line(line);
        }
        Ok(None)
    }

    /// The layout of the grid that starts with `line`, if that is settled already.
    fn standing_layout(&mut self, line: &[u8], options: &ReadOptions) -> Option<Layout> {
        // Files that were joined repeat their header.
        self.lasting.take_if(|layout| match layout {
            Layout::Rows(dialect) => dialect.id_of(line).eq_ignore_ascii_case(
                options.id_column.as_deref().unwrap_or(sniff::ID_NAME).as_bytes(),
            ),
            Layout::Table(_) => !line.contains(&b'[') && names_grid_column(line, options),
            Layout::Sized => false,
        });
        match options.format {
            Some(InputFormat::Digits) => Some(Layout::Rows(Dialect::plain(b' ', options))),
            Some(InputFormat::Sized) => Some(Layout::Sized),
            _ => self.lasting,
        }
    }

    /// Decides the layout at the first line with values. `None` if that line is a header.
    fn start_grid(
        &mut self,
        cursor: &mut Cursor<'_>,
        separator: Option<u8>,
        heading: Option<&Heading>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<Option<Start>> {
        let sample = Sample::of_block(cursor, options)?;
        let separator = separator.unwrap_or_else(|| sample.separator(cursor));
        let sniffer = Sniffer { cursor, sample: &sample, separator, heading, options };
        if sniffer.first_line_is_header(record) {
            return Ok(None);
        }
        let size_line = sniffer.size_line();
        let layout = match size_line {
            SizeLine::Yes => Layout::Sized,
            _ => Layout::Rows(sniffer.dialect(record)?),
        };
        if !matches!(layout, Layout::Rows(Dialect { id_column: None, .. })) {
            self.lasting = Some(layout);
        }
        let forced = heading.filter(|heading| heading.is_header && options.header.is_some());
        let forced_header = forced.map(|heading| {
            BuildHasherDefault::<DefaultHasher>::new().hash_one(&heading.text) as u32
        });
        Ok(Some(Start {
            layout,
            has_heading: heading.is_some() && forced.is_none(),
            forced_header,
            size_line,
        }))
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
        let Some((end, _)) = cursor.line_at(0)? else { return Ok(false) };
        let id = dialect.id_of(&cursor.bytes()[..end]).into_owned();
        let rows = Rows::new(dialect, options, &id);
        while cursor.offset() < until
            && let Some(line) = rows.seek_row(cursor)?
        {
            cursor.consume_line(line);
        }
        Ok(cursor.offset() < until)
    }
}

/// With `--blocked missing` a line of separators is a row, unless a header is still to come.
fn is_gap_above_header(
    cursor: &mut Cursor<'_>,
    mut line: (usize, usize),
    options: &ReadOptions,
) -> Result<bool> {
    let mut start = 0;
    for _ in 0..if options.blocked.missing { HEADER_LINES } else { 0 } {
        let text = &cursor.bytes()[start..line.0];
        if !text.iter().all(|byte| line::SEPARATORS.contains(byte)) {
            return Ok(
                start > 0 && is_text(text, sample::separator_of([text].into_iter()), options)
            );
        }
        let Some(next) = cursor.line_at(line.1)? else { break };
        (start, line) = (line.1, next);
    }
    Ok(false)
}

/// Whether a line has words and no values, as a title or a header does.
fn is_text(line: &[u8], separator: u8, options: &ReadOptions) -> bool {
    let (grammar, fields) =
        (Grammar::new(&options.blocked), Fields::split_loosely(line, separator));
    let all_blocked = options.blocked.missing && fields.iter().all(<[u8]>::is_empty);
    !all_blocked && !fields.iter().any(|field| grammar.is_value(field))
}

fn read_heading(cursor: &mut Cursor<'_>, is_header: bool) -> Result<Heading> {
    let first = cursor.line_at(0)?.unwrap_or_default();
    let (mut line, mut more_lines) =
        fields::quoted_line_at(cursor, 0, HEADER_LINES)?.unwrap_or_default();
    // A stray quote in a title must not swallow rows.
    let rest = cursor.bytes()[first.0..line.0].split(|byte| b"\r\n".contains(byte));
    if rest.into_iter().any(|line| is_row(line, &ReadOptions::default())) {
        (line, more_lines) = (first, 0);
    }
    let text = cursor.bytes()[..line.0].to_vec();
    cursor.consume_line(line);
    cursor.line += more_lines;
    Ok(Heading { text, is_header, is_adjacent: true })
}

/// Reads up to `max_rows` rows. After an error it passes the rest.
fn read_rows(
    rows: &Rows<'_>,
    cursor: &mut Cursor<'_>,
    intake: &mut Intake<'_>,
    max_rows: usize,
) -> Result<()> {
    intake.start(cursor);
    let mut read = || {
        while intake.rows() < max_rows
            && let Some(line) = rows.seek_row(cursor)?
        {
            rows.read_cells(cursor.bytes(), line.0, intake.rows(), intake.buffer)?;
            if intake.buffer.row_len() == 0 {
                return Err(Error::input(format!("row {} has no cells", intake.rows() + 1)));
            }
            intake.end_row()?;
            cursor.consume_line(line);
            intake.pass_on(cursor, Some(rows), max_rows)?;
        }
        // The first line looked like a row until its separator was known.
        if intake.rows() == 0 && max_rows > 0 {
            let line = cursor.line;
            cursor.skip_line()?;
            return Err(Error::input("a row was expected here").at(line));
        }
        Ok(())
    };
    let Err(error) = unless_io(read())? else { return Ok(()) };
    let error = error.at(cursor.line);
    skip_rows(rows, cursor, max_rows - intake.rows()).and(Err(error))
}

fn skip_rows(rows: &Rows<'_>, cursor: &mut Cursor<'_>, count: usize) -> Result<()> {
    for _ in 0..count {
        // A line that is too long to look at is a row.
        if unless_io(rows.seek_row(cursor))? == Ok(None) {
            break;
        }
        cursor.skip_line()?;
    }
    Ok(())
}

/// Reads the rows that share an id.
fn read_group(
    dialect: Dialect,
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
    record: &mut Record,
) -> Result<()> {
    let (end, _) = cursor.line_at(0)?.unwrap_or_default();
    let id = dialect.id_of(&cursor.bytes()[..end]).into_owned();
    record.id = Id::string(&id).ok();
    read_rows(&Rows::new(dialect, options, &id).across_blank_lines(), cursor, intake, usize::MAX)?;
    if dialect.header_width.is_some_and(|names| intake.buffer.cols() + dialect.labels + 1 < names) {
        record.warn("this grid has fewer columns than the header; if its rows were cut short, its cost is wrong");
    }
    match &record.id {
        None => Err(Id::too_long()),
        Some(_) if id.is_empty() => Err(Error::input("these rows have nothing in the id column")),
        Some(_) => Ok(()),
    }
}

fn read_sized(
    cursor: &mut Cursor<'_>,
    options: &ReadOptions,
    intake: &mut Intake<'_>,
) -> Result<()> {
    let rows = Rows::new(Dialect::plain(b' ', options), options, &[]);
    let line = cursor.line_at(0)?.unwrap_or_default();
    let Some((height, width)) = sniff::size_line(&cursor.bytes()[..line.0]) else {
        let error = Error::input(format!(
            "expected a 'rows cols' line, found {}",
            quoted(&cursor.bytes()[..line.0])
        ));
        cursor.consume_line(line);
        return skip_rows(&rows, cursor, usize::MAX).and(Err(error));
    };
    cursor.consume_line(line);
    read_rows(&rows.across_blank_lines(), cursor, intake, height)?;
    let (found_rows, found_cols) = (intake.rows(), intake.buffer.cols());
    if found_rows != height || height > 0 && found_cols != width {
        let (rows, cells) = (counted(found_rows, "row"), counted(found_cols, "cell"));
        return Err(Error::input(format!(
            "the size line says {height} {width}, but it is followed by {rows} of {cells}"
        )));
    }
    Ok(())
}
