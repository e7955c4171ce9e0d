//! Passes what stands above a grid's rows: comments, titles and a header.

use super::Reader;
use super::dialect::{Dialect, Layout};
use super::line::Line;
use super::sample::{Sample, SampleEnd};
use super::sniff::{self, CommentRole, Start, sniff};
use crate::error::Result;
use crate::read::bytes::Cursor;
use crate::read::expected::Expected;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::{Id, Record};

impl Reader {
    /// Consumes all that stands above the next grid. `None` if no grid comes of it.
    pub(super) fn read_preamble(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<Option<Start>> {
        // Lines before this offset are known to be no rows.
        let mut guessed_until = 0;
        let mut start = None;
        while let Some(line) = cursor.line_at(0)? {
            let text = &cursor.bytes()[..line.end];
            match Line::of(text, None, options) {
                Line::Blank => {}
                Line::Separator(separator) => self.declared_separator = Some(separator),
                Line::Id(_) if record.id.is_some() => return Ok(None),
                Line::Expected(_) if record.expected.is_some() => return Ok(None),
                Line::Id(id) => record.id = Some(Id::string(id)?),
                Line::Expected(cost) => record.expected = Some(Expected::parse(cost)),
                kind if cursor.offset() < guessed_until => {
                    record.clues.text_lines += u32::from(kind == Line::Fields);
                }
                _ if start.is_some() => return Ok(start),
                kind => {
                    let Some(layout) = self.standing_layout(text, options) else {
                        (start, guessed_until) = self.guess(cursor, options, record)?;
                        continue;
                    };
                    match role_in(layout, kind, text, options) {
                        CommentRole::Prose => {}
                        CommentRole::Doubtful(warning) => record.warn(warning),
                        CommentRole::Row(_) => return Ok(Some(Start::of(layout))),
                    }
                }
            }
            cursor.consume_line(line);
        }
        Ok(None)
    }

    /// Also returns the offset before which there is no row.
    fn guess(
        &mut self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<(Option<Start>, u64)> {
        let mut sample = Sample::new(cursor, self.declared_separator, options);
        loop {
            sample.extend(cursor, options)?;
            let (lines, is_whole) = (sample.lines(cursor, options), sample.end != SampleEnd::Limit);
            let text = cursor.first(sample.start_of(sample.len()));
            let guess = sniff(text, &lines, is_whole, self.declared_separator, options)?;
            let lines_above = match (&guess.start, sample.end) {
                (None, SampleEnd::Block) => continue,
                // The header may be among the later lines, so those are looked at again.
                (None, SampleEnd::Limit) => sample.len().div_ceil(2),
                _ => guess.lines_above,
            };
            guess.warnings.into_iter().for_each(|warning| record.warn(warning));
            record.clues.has_new_header = true;
            let first_row = cursor.offset() + sample.start_of(lines_above) as u64;
            if let Some(Start { layout: table @ Layout::Table(_), .. }) = guess.start {
                self.lasting = Some(table);
                return Ok((None, first_row));
            }
            return Ok((guess.start, first_row));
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
            Layout::Sized => false,
        });
        match options.format {
            Some(InputFormat::Digits) => Some(Layout::Rows(Dialect::plain(b' ', options))),
            Some(InputFormat::Sized) => Some(Layout::Sized),
            _ => self.lasting,
        }
    }
}

fn role_in(layout: Layout, kind: Line<'_>, line: &[u8], options: &ReadOptions) -> CommentRole {
    match layout {
        _ if kind == Line::Fields => CommentRole::Row(None),
        Layout::Rows(dialect) => sniff::comment_role(line, &dialect, None, options),
        Layout::Table(table) => sniff::table_comment_role(line, &table),
        // The size line vouches for the rows.
        Layout::Sized => CommentRole::Prose,
    }
}
