//! Reads a grid's rows by its dialect.

use super::dialect::{Dialect, without_trailing};
use super::dividers::Dividers;
use super::fields::{self, Field, Fields};
use super::line::Line;
use super::sample::row_across_quotes;
use super::sniff;
use crate::error::CellFault;
use crate::error::{Error, Result};
use crate::grid::{Cell, RowBuffer};
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::cell::number::{Grammar, trim};
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::expected::Expected;
use crate::read::options::{BlankLines, InputFormat, ReadOptions};
use crate::read::record::Record;
use crate::read::row_sink::RowReader;

/// The rows of one grid.
pub(super) struct DelimitedRows<'a> {
    dialect: Dialect,
    options: &'a ReadOptions,
    scanner: Scanner<'a>,
    /// What the id column holds.
    id: Vec<u8>,
    skips_blank_lines: bool,
}

impl<'a> DelimitedRows<'a> {
    pub fn new(dialect: Dialect, options: &'a ReadOptions) -> Self {
        let grammar = Grammar {
            blocked: &options.blocked,
            mark: dialect.mark,
            grouping: options.decimal.is_some(),
        };
        Self {
            dialect,
            options,
            scanner: Scanner { separator: dialect.separator, bracketed: false, grammar },
            id: Vec::new(),
            skips_blank_lines: options.blank_lines == Some(BlankLines::Skip),
        }
    }

    /// The rows that have the id of the one at the cursor.
    pub fn with_id_at(
        cursor: &mut Cursor<'_>,
        dialect: Dialect,
        options: &'a ReadOptions,
    ) -> Result<Self> {
        let rows = Self::new(dialect, options);
        let line = cursor.line_at(0)?.unwrap_or_default();
        let line = rows.whole_row(cursor, line)?;
        Ok(Self { id: dialect.id_of(&cursor.bytes()[..line.end]).text().to_vec(), ..rows })
    }

    pub fn dialect(&self) -> &Dialect {
        &self.dialect
    }

    #[inline]
    pub fn is_triangle(&self) -> bool {
        self.options.rules.is_triangle
    }

    pub fn grammar(&self) -> Grammar<'a> {
        self.scanner.grammar
    }

    /// Copies the kept values and the expected cost of the row at the cursor.
    #[inline]
    pub fn copy_from_next(&self, cursor: &mut Cursor<'_>, record: &mut Record) -> Result<()> {
        if self.dialect.kept.count() == 0 && self.dialect.expected_column.is_none() {
            return Ok(());
        }
        let line = cursor.line_at(0)?.unwrap_or_default();
        let line = self.whole_row(cursor, line)?;
        let fields = Fields::new(&cursor.bytes()[..line.end], self.dialect.separator);
        let expected = self.dialect.expected_column.map(|column| fields.get(column));
        if let Some(cost) = expected.filter(|cost| !cost.is_empty()) {
            record.expect(Expected::parse(cost.text()));
        }
        self.dialect.kept.copy(&fields, record)
    }

    pub fn options(&self) -> &'a ReadOptions {
        self.options
    }

    pub fn id(&self) -> &[u8] {
        &self.id
    }

    /// For grids whose end is told by an id or a size.
    pub fn across_blank_lines(self) -> Self {
        Self { skips_blank_lines: self.options.blank_lines != Some(BlankLines::Split), ..self }
    }

    /// Moves to the grid's next row and returns its line, or stops at what ends the grid.
    #[inline]
    pub fn seek_row(
        &self,
        cursor: &mut Cursor<'_>,
        cols: Option<usize>,
    ) -> Result<Option<LineSpan>> {
        let (dividers, mut is_after_divider) = (&self.dialect.dividers, false);
        while let Some(line) = cursor.line_at(0)? {
            let text = &cursor.bytes()[..line.end];
            let kind = Line::of(text, Some(self.dialect.separator), self.options);
            let is_row = match kind {
                Line::Fields => !dividers.has_header(text),
                Line::Comment => sniff::comment_is_row(text, &self.dialect, cols, self.options),
                Line::Blank if self.skips_blank_lines => false,
                _ => break,
            };
            if !is_row
                && (kind == Line::Fields || kind == Line::Comment && dividers.has_comment(text))
            {
                match self.options.blank_lines {
                    Some(BlankLines::Split) => break,
                    stated => is_after_divider = stated.is_none(),
                }
            } else if is_row && is_after_divider {
                return Err(Dividers::doubt());
            } else if is_row && kind == Line::Fields && self.dialect.names() == 0 {
                return Ok(Some(line));
            } else if is_row {
                let row = self.whole_row(cursor, line)?;
                let has_same_id = self.dialect.id_of(&cursor.bytes()[..row.end]).text() == self.id;
                return Ok(has_same_id.then_some(row));
            }
            cursor.consume_line(line);
        }
        Ok(None)
    }

    pub fn whole_row(&self, cursor: &mut Cursor<'_>, line: LineSpan) -> Result<LineSpan> {
        row_across_quotes(cursor, 0, line, self.dialect.separator)
    }

    /// Appends the cells of the line that `bytes` starts with and that ends at `end`.
    #[inline]
    pub fn read_cells(
        &self,
        bytes: &[u8],
        end: usize,
        row: usize,
        buffer: &mut RowBuffer,
    ) -> Result<()> {
        if self.options.format == Some(InputFormat::Digits) {
            return self.read_digits(trim(&bytes[..end]), row, buffer);
        }
        let end = self.before_trailing(&bytes[..end], row)?;
        if self.read_unquoted(bytes, end, row, buffer)? {
            return Ok(());
        }
        buffer.abandon_row();
        for (column, field) in Fields::new(&bytes[..end], self.dialect.separator).enumerate() {
            check_quotes(&field, column).map_err(|error| error.in_cell(row, None))?;
        }
        let mut cells = self.dialect.fields(&bytes[..end]).skip(self.dialect.labels);
        cells.try_for_each(|cell| self.push(cell.text(), row, buffer))
    }

    /// The vector scan, with the grammar for each cell it declines. False if the line needs
    /// splitting in earnest.
    #[inline]
    fn read_unquoted(
        &self,
        bytes: &[u8],
        end: usize,
        row: usize,
        buffer: &mut RowBuffer,
    ) -> Result<bool> {
        let separator = self.dialect.separator;
        if !self.dialect.names_come_first() {
            return Ok(false);
        }
        let mut fields = Fields::new(&bytes[..end], separator);
        let mut names = fields.by_ref().take(self.dialect.names());
        let has_fault = names.any(|name| name.quote_fault().is_some());
        let mut position = match fields.rest() {
            Some(cells) if !has_fault => end - cells.len(),
            _ => return Ok(false),
        };
        while position <= end {
            match self.scanner.scan(&bytes[position..], buffer) {
                Stop::RowEnd(_) => break,
                Stop::BeforeCell(length) => position += length,
            }
            let Some(rest) = bytes.get(position..end) else { break };
            let field =
                rest.split(|&byte| fields::separates(byte, separator)).next().unwrap_or(rest);
            if field.contains(&b'"') {
                return Ok(false);
            }
            if separator != b' ' || !field.is_empty() {
                self.push(field, row, buffer)?;
            }
            position += field.len() + 1;
        }
        Ok(true)
    }

    #[inline]
    fn before_trailing(&self, mut line: &[u8], row: usize) -> Result<usize> {
        if self.is_triangle() && !self.options.blocked.missing {
            // A spreadsheet fills every row up to the longest.
            while let Some(shorter) = without_trailing(line, self.dialect.separator) {
                line = shorter;
            }
            return Ok(line.len());
        }
        for _ in 0..self.dialect.trailing {
            line = without_trailing(line, self.dialect.separator).ok_or_else(|| {
                Error::input(format!(
                    "row {} does not end with a separator, as the first rows do",
                    row + 1
                ))
            })?;
        }
        Ok(line.len())
    }

    fn push(&self, text: &[u8], row: usize, buffer: &mut RowBuffer) -> Result<()> {
        let fault = match self.scanner.grammar.cell(text) {
            Ok(cell) => {
                buffer.push(cell);
                return Ok(());
            }
            Err(fault) => fault,
        };
        let error = Error::bad_cell(fault, trim(text), row, buffer.row_len());
        let hint = match (fault, row, buffer.row_len()) {
            (CellFault::NotANumber, _, 0) if trim(text).starts_with(b"#") => {
                "a line with the width of a row is no comment, so remove it if it is meant as one"
            }
            (CellFault::NotANumber, 0, 0) => {
                "for a label or a header, see `row_labels=true`, `header=true` and `skip_rows`"
            }
            (CellFault::NotANumber, 0, _) | (CellFault::Missing, 0, 0) => {
                "for a header or a title, see `header=true` and `skip_rows`"
            }
            (CellFault::IntegerTooLarge | CellFault::TooLong, _, 0) => {
                "if each digit is a cell, say `format=digits`"
            }
            _ => return Err(error),
        };
        Err(error.with_hint(hint))
    }

    fn read_digits(&self, line: &[u8], row: usize, buffer: &mut RowBuffer) -> Result<()> {
        if !self.options.blocked.has_numbers()
            && line.iter().all(u8::is_ascii_digit)
            && let Some(cells) = buffer.u8s_mut()
        {
            cells.extend(line.iter().map(|digit| digit - b'0'));
            return Ok(());
        }
        line.chunks(1).try_for_each(|text| {
            let cell: Cell = self
                .scanner
                .grammar
                .cell(text)
                .map_err(|fault| Error::bad_cell(fault, text, row, buffer.row_len()))?;
            buffer.push(cell);
            Ok(())
        })
    }
}

pub(super) fn check_quotes(field: &Field<'_>, column: usize) -> Result<()> {
    let Some(fault) = field.quote_fault() else { return Ok(()) };
    Err(Error::input(format!("the field in column {} has {fault}", column + 1)))
}

impl RowReader for DelimitedRows<'_> {
    fn align(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        Ok(cursor.skip_line()? && cursor.offset() < until)
    }

    fn read_row(&self, cursor: &mut Cursor<'_>, buffer: &mut RowBuffer) -> Result<bool> {
        let Some(line) = self.seek_row(cursor, buffer.known_cols())? else { return Ok(false) };
        self.read_cells(cursor.bytes(), line.end, 0, buffer)?;
        cursor.consume_line(line);
        Ok(true)
    }

    #[inline]
    fn scanner(&self) -> Option<Scanner<'_>> {
        let has_only_cells = self.dialect.trailing == 0 && self.dialect.names() == 0;
        (has_only_cells && self.options.format != Some(InputFormat::Digits)).then_some(self.scanner)
    }
}
