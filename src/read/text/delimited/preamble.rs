//! Passes what stands above a grid's rows: comments, titles and a header.

use super::Reader;
use super::dialect::{Dialect, Layout};
use super::line::Line;
use super::sample::{Lookahead, SampleEnd};
use super::series::SeriesRows;
use super::sniff::{self, Start, sniff};
use crate::error::{Error, Result};
use crate::read::bytes::Cursor;
use crate::read::expected::Expected;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::{Id, Record};

/// What was found above a grid.
#[derive(Default)]
pub(super) struct Preamble {
    /// `None` if no grid comes of it.
    pub start: Option<Start>,
    pub doubt: Option<Error>,
    /// The lines that were skipped as titles or headers.
    pub text_lines: u32,
    /// Whether the layout was guessed afresh, and is not that of the grid before.
    pub is_new_layout: bool,
}

impl Reader {
    /// Consumes all that stands above the next grid.
    pub(super) fn read_preamble(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<Preamble> {
        // Lines before this offset are known to be no rows.
        let mut guessed_until = 0;
        let mut preamble = Preamble::default();
        while let Some(line) = cursor.line_at(0)? {
            let text = &cursor.bytes()[..line.end];
            match Line::of(text, None, options) {
                Line::Blank => {}
                Line::Separator(separator) => self.declared_separator = Some(separator),
                Line::Id(_) if record.id.is_some() => break,
                Line::Expected(_) if record.details.expected.is_some() => break,
                Line::Id(id) => record.id = Some(Id::string(id)?),
                Line::Expected(cost) => record.details.expected = Some(Expected::parse(cost)),
                kind if cursor.offset() < guessed_until => {
                    preamble.text_lines += u32::from(kind == Line::Fields);
                }
                _ if preamble.start.is_some() => return Ok(preamble),
                kind => match self.standing_layout(text, options) {
                    Some(layout) if starts_record(layout, kind, text, options) => {
                        let doubt = preamble.doubt.or_else(|| self.lasting_doubt.clone());
                        return Ok(Preamble { start: Some(Start::of(layout)), doubt, ..preamble });
                    }
                    Some(_) => {}
                    None => {
                        guessed_until = self.guess(cursor, options, record, &mut preamble)?;
                        continue;
                    }
                },
            }
            cursor.consume_line(line);
        }
        Ok(Preamble { start: None, ..preamble })
    }

    /// Returns the offset before which there is no row.
    fn guess(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &Record,
        preamble: &mut Preamble,
    ) -> Result<u64> {
        let mut sample = Lookahead::new(cursor, self.declared_separator, options);
        loop {
            sample.extend(cursor, options)?;
            let guess = sniff(
                &sniff::Sample {
                    text: cursor.first(sample.start_of(sample.len())),
                    lines: &sample.lines(cursor, options),
                    is_whole: sample.end != SampleEnd::Limit,
                    separator: self.declared_separator,
                    is_beyond_doubt: sample.is_plain || has_comments_of_generate(record),
                    follows_separated_rows: self.has_had_separators,
                },
                options,
            );
            let lines_above = match (&guess.start, sample.end) {
                (None, SampleEnd::Block) => continue,
                // The header may be among the later lines, so those are looked at again.
                (None, SampleEnd::Limit) => sample.len().div_ceil(2),
                _ => guess.lines_above,
            };
            preamble.doubt = preamble.doubt.take().or(guess.doubt);
            preamble.is_new_layout = true;
            self.lasting_doubt = None;
            match guess.start {
                Some(Start { layout: table @ Layout::Table(_), .. }) => self.lasting = Some(table),
                start => preamble.start = start,
            }
            return Ok(cursor.offset() + sample.start_of(lines_above) as u64);
        }
    }

    /// The layout of the grid that starts with `line`, if that is settled already.
    fn standing_layout(&mut self, line: &[u8], options: &ReadOptions) -> Option<Layout> {
        // Files that were joined repeat their header.
        self.lasting.take_if(|layout| match layout {
            Layout::Rows(dialect) => {
                dialect.id_of(line).is_named(options.id_column.as_deref().unwrap_or(sniff::ID_NAME))
            }
            Layout::Table(_) => !line.contains(&b'[') && super::names_grid_column(line, options),
            Layout::Sized | Layout::Series(_) => false,
        });
        match options.format {
            Some(InputFormat::Digits) => Some(Layout::Rows(Dialect::plain(b' ', options))),
            Some(InputFormat::Sized) => Some(Layout::Sized),
            _ => self.lasting,
        }
    }
}

fn starts_record(layout: Layout, kind: Line<'_>, line: &[u8], options: &ReadOptions) -> bool {
    match layout {
        _ if kind == Line::Fields => true,
        Layout::Rows(dialect) | Layout::Series(SeriesRows { dialect, .. }) => {
            sniff::comment_is_row(line, &dialect, None, options)
        }
        Layout::Table(table) => sniff::comment_is_record(line, &table),
        // The size line vouches for the rows.
        Layout::Sized => false,
    }
}

/// `# id: g7`, or for a lone grid only `# expected: 12`.
fn has_comments_of_generate(record: &Record) -> bool {
    let is_numbered =
        |id: &Id| id.text.strip_prefix('g').is_some_and(|it| it.parse::<u64>().is_ok());
    record.id.as_ref().map_or(record.details.expected.is_some(), is_numbered)
}
