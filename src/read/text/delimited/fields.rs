//! Splits a line into fields. `csv-core` reads the quoted ones.

use std::borrow::Cow;
use std::cell::RefCell;

use csv_core::{ReadFieldResult, ReaderBuilder, Terminator};
use memchr::{memchr, memchr_iter};

use crate::error::Result;
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::cell::number::trim;

/// A quoted name or label may run over this many more lines.
pub(super) const MAX_LINE_BREAKS: u64 = 10;

/// The fields of a line, one at a time, since a line may have millions.
#[derive(Clone)]
pub(super) struct Fields<'a> {
    /// `None` after the last field.
    rest: Option<&'a [u8]>,
    /// A space stands for any run of blanks.
    separator: u8,
}

#[derive(Clone, Default)]
pub(super) struct Field<'a> {
    text: Cow<'a, [u8]>,
    pub quotes: Quotes,
}

/// A field whose quotes are faulty keeps them, and ends at the next separator.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Quotes {
    #[default]
    None,
    Closed,
    NotClosed,
    TextAfter,
}

impl Field<'_> {
    pub fn text(&self) -> &[u8] {
        trim(&self.text)
    }

    pub fn is_empty(&self) -> bool {
        self.text().is_empty()
    }

    pub fn is_named(&self, name: &str) -> bool {
        is_named(self.text(), name)
    }

    pub fn is_among(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.is_named(name))
    }

    pub fn whole_number(&self) -> Option<usize> {
        str::from_utf8(self.text()).ok()?.parse().ok()
    }

    pub fn quote_fault(&self) -> Option<&'static str> {
        match self.quotes {
            Quotes::NotClosed => Some("a quote that is not closed"),
            Quotes::TextAfter => Some("text after its closing quote"),
            Quotes::None | Quotes::Closed => None,
        }
    }
}

impl<'a> Fields<'a> {
    pub fn new(line: &'a [u8], separator: u8) -> Self {
        Self { rest: Some(line), separator }
    }

    /// Empty past the last field.
    pub fn get(&self, column: usize) -> Field<'a> {
        self.clone().nth(column).unwrap_or_default()
    }

    /// The number of fields up to the last one that is not empty.
    pub fn width(&self) -> usize {
        let filled = self.clone().enumerate().filter(|(_, field)| !field.is_empty());
        filled.last().map_or(0, |(column, _)| column + 1)
    }

    /// The text of the fields that are still to come.
    pub fn rest(&self) -> Option<&'a [u8]> {
        self.rest
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline]
    fn next(&mut self) -> Option<Field<'a>> {
        let (rest, separator) = (self.rest?, self.separator);
        let is_padding =
            |byte: &&u8| b" \t".contains(byte) && (separator == b' ' || **byte != separator);
        let rest = &rest[rest.iter().take_while(is_padding).count()..];
        if separator == b' ' && rest.is_empty() {
            return None;
        }
        let mut length =
            rest.iter().position(|&byte| separates(byte, separator)).unwrap_or(rest.len());
        let mut field = Field { text: rest[..length].into(), quotes: Quotes::None };
        match &rest[..length] {
            [b'"', inner @ .., b'"'] if !inner.contains(&b'"') => {
                field = Field { text: inner.into(), quotes: Quotes::Closed };
            }
            [b'"', ..] => match unquote(rest, separator) {
                Ok((text, quoted_length)) => {
                    field = Field { text: text.into(), quotes: Quotes::Closed };
                    length = quoted_length;
                }
                Err(fault) => field.quotes = fault,
            },
            _ => {}
        }
        self.rest = rest.get(length + 1..);
        Some(field)
    }
}

#[inline]
pub(super) fn separates(byte: u8, separator: u8) -> bool {
    byte == separator || separator == b' ' && byte == b'\t'
}

/// The text of the quoted field that `line` starts with, and its length in the line.
fn unquote(line: &[u8], separator: u8) -> Result<(Vec<u8>, usize), Quotes> {
    let (mut text, length) = read_field(line, separator).ok_or(Quotes::NotClosed)?;
    let written = line[..length].trim_ascii_end();
    text.truncate(text.len().saturating_sub(length - written.len()));
    // csv-core reads `"1"2` as 12, so the text must account for every byte.
    let requoted_length = text.len() + memchr_iter(b'"', &text).count() + 2;
    if written.ends_with(b"\"") && written.len() == requoted_length {
        Ok((text, length))
    } else {
        Err(Quotes::TextAfter)
    }
}

/// `None` if the field does not end where the line does, or before.
fn read_field(line: &[u8], separator: u8) -> Option<(Vec<u8>, usize)> {
    thread_local! {
        // Building a reader takes far longer than reading a field.
        static READER: RefCell<Option<(u8, csv_core::Reader)>> = const { RefCell::new(None) };
    }
    READER.with_borrow_mut(|cached| {
        cached.take_if(|(built_for, _)| *built_for != separator);
        let (_, reader) = cached.get_or_insert_with(|| {
            let end = Terminator::Any(if separator == b' ' { b'\t' } else { b'\n' });
            (separator, ReaderBuilder::new().delimiter(separator).terminator(end).build())
        });
        reader.reset();
        let (mut text, mut piece, mut length) = (Vec::new(), [0; 256], 0);
        while length <= line.len() {
            let input = if length < line.len() { &line[length..] } else { &[separator] };
            let (result, read, written) = reader.read_field(input, &mut piece);
            text.extend_from_slice(&piece[..written]);
            length += read;
            if let ReadFieldResult::Field { .. } = result {
                return Some((text, length - 1));
            }
        }
        None
    })
}

/// Extends the line at `start` over up to `most` more, if that closes a quoted field.
pub(super) fn across_quotes(
    cursor: &mut Cursor<'_>,
    start: usize,
    first: LineSpan,
    separator: u8,
    most: u64,
) -> Result<LineSpan> {
    let text = &cursor.bytes()[start..first.end];
    let is_open = |field: Field<'_>| field.quotes == Quotes::NotClosed;
    if memchr(b'"', text).is_none() || !Fields::new(text, separator).any(is_open) {
        return Ok(first);
    }
    let (mut span, mut quotes) = (first, 1);
    while span.lines <= most {
        cursor.check_line(span.next - start)?;
        let Some(line) = cursor.line_at(span.next)? else { break };
        quotes += memchr_iter(b'"', &cursor.bytes()[span.next..line.end]).count();
        span = LineSpan { lines: span.lines + line.lines, ..line };
        if quotes % 2 == 0 {
            return Ok(span);
        }
    }
    Ok(first)
}

/// Letter case and word breaks do not matter: `Grid ID` is `grid_id`.
pub(super) fn is_named(text: &[u8], name: &str) -> bool {
    fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
        let inner_break = |index| index > 0 && b" _-.".contains(&text[index]);
        (0..text.len()).filter(move |&i| !inner_break(i)).map(|i| text[i].to_ascii_lowercase())
    }
    letters(text).eq(letters(name.as_bytes()))
}
