//! JSON's tokens, read from a cursor so that no value has to fit in memory.
//!
//! Every `Err` from here is a syntax error or a failure to read. Unlike strict JSON, `NaN` and
//! `Infinity` are accepted, because Python writes them.

use std::borrow::Cow;

use serde::Deserializer;

use crate::error::{Error, Result, quoted};
use crate::read::bytes::Cursor;
use crate::read::cell::number::MAX_CELL_BYTES;
use crate::read::record::MAX_ID_BYTES;

pub(crate) const MAX_DEPTH: usize = 128;
/// How far ahead the brackets that tell a grid from a list of grids are looked for.
const MAX_LOOKAHEAD: usize = 4096;
/// No key, id or cell is longer, even with a six-byte escape for each of its bytes.
const MAX_SHORT_STRING: usize = 6 * MAX_ID_BYTES + 2;

/// Consumes white space, and returns the byte after it.
#[inline(always)]
pub(super) fn skip_space(cursor: &mut Cursor<'_>) -> Result<Option<u8>> {
    match *cursor.bytes() {
        [byte, ..] if byte > b' ' => Ok(Some(byte)),
        [b' ', byte, ..] if byte > b' ' => {
            cursor.consume(1);
            Ok(Some(byte))
        }
        _ => skip_much_space(cursor),
    }
}

fn skip_much_space(cursor: &mut Cursor<'_>) -> Result<Option<u8>> {
    loop {
        match cursor.peek()? {
            Some(b' ' | b'\t') => cursor.consume(1),
            Some(b'\n' | b'\r') => {
                let length = cursor.line_end_at(0)?;
                cursor.consume(length);
                cursor.line += 1;
            }
            other => return Ok(other),
        }
    }
}

/// The number of `[` that come next, up to three, and the byte after them.
#[inline]
pub(super) fn opening(cursor: &mut Cursor<'_>) -> Result<(usize, Option<u8>)> {
    let mut brackets = 0;
    for index in 0..MAX_LOOKAHEAD {
        match cursor.peek_at(index)? {
            Some(b'[') if brackets < 3 => brackets += 1,
            Some(b' ' | b'\t' | b'\n' | b'\r') => {}
            other => return Ok((brackets, other)),
        }
    }
    Ok((brackets, None))
}

/// Whether the array at the cursor is a list of records and not a grid, and if so whether they
/// are objects. Empty grids and nulls at its start tell nothing.
#[inline]
pub(super) fn holds_objects(cursor: &mut Cursor<'_>) -> Result<Option<bool>> {
    let mut depth = 0;
    for index in 0..MAX_LOOKAHEAD {
        match (cursor.peek_at(index)?, depth) {
            (Some(b'['), 2) => return Ok(Some(false)),
            (Some(b'{'), 1) => return Ok(Some(true)),
            (Some(b'['), _) => depth += 1,
            (Some(b']'), 2) => depth -= 1,
            (Some(b' ' | b'\t' | b'\n' | b'\r'), _) | (Some(b',' | b'n' | b'u' | b'l'), 1) => {}
            _ => break,
        }
    }
    Ok(None)
}

#[inline(always)]
pub(super) fn expect(cursor: &mut Cursor<'_>, byte: u8, wanted: &str) -> Result<()> {
    if skip_space(cursor)? != Some(byte) {
        return Err(unexpected(cursor, wanted));
    }
    cursor.consume(1);
    Ok(())
}

/// Consumes an opening bracket. True if an item follows; otherwise the closing one is consumed too.
#[inline(always)]
pub(super) fn open(cursor: &mut Cursor<'_>, closer: u8) -> Result<bool> {
    cursor.consume(1);
    let is_empty = skip_space(cursor)? == Some(closer);
    cursor.consume(usize::from(is_empty));
    Ok(!is_empty)
}

/// Consumes what follows an item. True for a comma, false for the closing bracket.
#[inline(always)]
pub(super) fn more(cursor: &mut Cursor<'_>, closer: u8) -> Result<bool> {
    match skip_space(cursor)? {
        Some(byte) if byte == b',' || byte == closer => {
            cursor.consume(1);
            Ok(byte == b',')
        }
        _ => Err(unexpected(cursor, if closer == b']' { "',' or ']'" } else { "',' or '}'" })),
    }
}

#[cold]
pub(super) fn unexpected(cursor: &Cursor<'_>, wanted: &str) -> Error {
    let found = match cursor.bytes().first() {
        None => "the end of the input".into(),
        Some(&byte) if byte.is_ascii_graphic() => quoted(&[byte]),
        Some(byte) => format!("the byte {byte:#04x}"),
    };
    Error::input(format!("invalid JSON: expected {wanted}, found {found}"))
}

/// Buffers the number or other bare word at the cursor, and returns its length. One that is too
/// long for a cell is cut just past that limit.
pub(super) fn word_length(cursor: &mut Cursor<'_>, wanted: &str) -> Result<usize> {
    let mut length = 0;
    while length <= MAX_CELL_BYTES
        && cursor.peek_at(length)?.is_some_and(|byte| byte > b' ' && !b",:[]{}\"".contains(&byte))
    {
        length += 1;
    }
    if length == 0 { Err(unexpected(cursor, wanted)) } else { Ok(length) }
}

/// Consumes the string at the cursor, and gives its text to `read`.
pub(super) fn string<T>(
    cursor: &mut Cursor<'_>,
    read: impl FnOnce(Cow<'_, [u8]>, &Cursor<'_>) -> T,
) -> Result<T> {
    let length = hold_string(cursor)?;
    let value = unescaped(&cursor.bytes()[..length]).map(|text| read(text, cursor));
    cursor.consume(length);
    value
}

/// The same for a key, an id or a cell. One too long for any of those is not held, and gives `None`.
#[inline(always)]
pub(super) fn short_string<T>(
    cursor: &mut Cursor<'_>,
    read: impl FnOnce(&[u8]) -> T,
) -> Result<Option<T>> {
    let length = match one_word_length(cursor.bytes()) {
        Some(length) => length,
        None => match cross_string(cursor, MAX_SHORT_STRING)? {
            Crossed::Held(length) => length,
            Crossed::Passed => return Ok(None),
        },
    };
    let value = unescaped(&cursor.bytes()[..length]).map(|text| Some(read(&text)));
    cursor.consume(length);
    value
}

/// Consumes a member's key and its colon. `None` for a key too long to be one that is looked for.
#[inline(always)]
pub(super) fn key<T>(cursor: &mut Cursor<'_>, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
    expect_key(cursor)?;
    let value = short_string(cursor, read)?;
    expect(cursor, b':', "':'").map(|()| value)
}

/// Keys and most ids end within one word, which takes no loop to search.
#[inline(always)]
pub(super) fn one_word_length(bytes: &[u8]) -> Option<usize> {
    const ONES: u128 = u128::MAX / 0xff;
    let word = u128::from_le_bytes(*bytes.get(1..)?.first_chunk()?);
    let below = |word: u128, limit: u8| word.wrapping_sub(ONES * u128::from(limit)) & !word;
    // Only the lowest mark is sure. Spaces and `!` are marked too, and cost the quick way.
    let marks = (below(word, b'"' + 1) | below(word ^ (ONES * u128::from(b'\\')), 1)) & ONES << 7;
    let end = 1 + marks.trailing_zeros() as usize / 8;
    (marks != 0 && bytes[end] == b'"').then_some(end + 1)
}

/// Buffers the string at the cursor, and returns its length with its quotes.
fn hold_string(cursor: &mut Cursor<'_>) -> Result<usize> {
    match cross_string(cursor, cursor.longest_line())? {
        Crossed::Held(length) => Ok(length),
        Crossed::Passed => Err(cursor.refuse_line()),
    }
}

enum Crossed {
    /// It is buffered, and this long with its quotes.
    Held(usize),
    Passed,
}

/// Buffers the string at the cursor if it is at most `most` bytes long, and otherwise passes it.
///
/// A broken one is passed too. Reading resumes by going back from the cursor, which a stream allows
/// only if the cursor is near the last byte that was read.
fn cross_string(cursor: &mut Cursor<'_>, most: usize) -> Result<Crossed> {
    let (start, mut index, mut escaped) = (cursor.offset(), 1, false);
    let is_closed = 'string: loop {
        for &byte in &cursor.bytes()[index..] {
            match byte {
                b'\n' | b'\r' => break 'string false,
                b'"' if !escaped => break 'string true,
                _ => escaped = byte == b'\\' && !escaped,
            }
            index += 1;
        }
        if index > most || cursor.offset() > start {
            cursor.consume(std::mem::take(&mut index));
            cursor.check_skipped(start)?;
        }
        if !cursor.fill()? {
            break false;
        }
    };
    if is_closed && index < most && cursor.offset() == start {
        return Ok(Crossed::Held(index + 1));
    }
    cursor.consume(index + usize::from(is_closed));
    if is_closed { Ok(Crossed::Passed) } else { Err(unclosed_string()) }
}

fn unclosed_string() -> Error {
    Error::input("invalid JSON: a string is not closed on its line")
}

/// The text of a string that is given with its quotes.
#[inline(always)]
pub(super) fn unescaped(string: &[u8]) -> Result<Cow<'_, [u8]>> {
    let inner = &string[1..string.len() - 1];
    if inner.iter().all(|&byte| byte != b'\\') { Ok(inner.into()) } else { without_escapes(string) }
}

fn without_escapes(string: &[u8]) -> Result<Cow<'_, [u8]>> {
    // Bytes that are not UTF-8 are left for whoever reads the text, as they are without escapes.
    struct Bytes;
    impl serde::de::Visitor<'_> for Bytes {
        type Value = Vec<u8>;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Vec<u8>, E> {
            Ok(bytes.to_vec())
        }
    }
    match serde_json::Deserializer::from_slice(string).deserialize_bytes(Bytes) {
        Ok(text) => Ok(text.into()),
        Err(_) => Err(Error::input(format!("invalid JSON: bad escape in {}", quoted(string)))),
    }
}

/// Passes over values, checking their syntax.
pub(super) struct Skipper {
    /// Whether any bare word will do, as among the cells of a grid that is already in error.
    any_word: bool,
    /// Collects the tokens, without the space between them.
    copy: Option<Vec<u8>>,
    /// The line that the copy has come to, if it is to keep line ends.
    line: Option<u64>,
    start: u64,
}

impl Skipper {
    pub fn new(cursor: &Cursor<'_>, any_word: bool) -> Self {
        Self { any_word, copy: None, line: None, start: cursor.offset() }
    }

    /// The next value's text. `depth` is the number of brackets open around it.
    pub fn copy_value(cursor: &mut Cursor<'_>, depth: usize) -> Result<Vec<u8>> {
        Self::new(cursor, false).copy(cursor, depth)
    }

    /// The same, with any bare word for a value.
    pub fn copy_loosely(cursor: &mut Cursor<'_>, depth: usize) -> Result<Vec<u8>> {
        Self::new(cursor, true).copy(cursor, depth)
    }

    /// The same again, with each value on the line that it was on.
    pub fn copy_lines(cursor: &mut Cursor<'_>, depth: usize) -> Result<Vec<u8>> {
        Self { line: Some(cursor.line), ..Self::new(cursor, true) }.copy(cursor, depth)
    }

    fn copy(mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<Vec<u8>> {
        self.copy = Some(Vec::new());
        self.value(cursor, depth)?;
        Ok(self.copy.unwrap_or_default())
    }

    pub fn value(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<()> {
        cursor.check_skipped(self.start)?;
        let first_byte = skip_space(cursor)?;
        if let (Some(copy), Some(line)) = (&mut self.copy, &mut self.line) {
            let length = copy.len() + (cursor.line - std::mem::replace(line, cursor.line)) as usize;
            cursor.check_line(length)?;
            copy.resize(length, b'\n');
        }
        let length = match first_byte {
            Some(opener @ (b'[' | b'{')) => return self.container(cursor, opener, depth + 1),
            Some(b'"') if self.copy.is_none() => return cross_string(cursor, 0).map(drop),
            Some(b'"') => hold_string(cursor)?,
            _ => {
                let length = word_length(cursor, "a value")?;
                let word = &cursor.bytes()[..length];
                let is_value = matches!(word, b"true" | b"false" | b"null")
                    || fast_float2::parse::<f64, _>(word).is_ok();
                if !(is_value || self.any_word) {
                    return Err(Error::input(format!(
                        "invalid JSON: {} is not a value",
                        quoted(word)
                    )));
                }
                length
            }
        };
        if let Some(copy) = &mut self.copy {
            copy.extend_from_slice(&cursor.bytes()[..length]);
        }
        cursor.consume(length);
        self.check_copy(cursor)
    }

    fn check_copy(&self, cursor: &Cursor<'_>) -> Result<()> {
        self.copy.as_ref().map_or(Ok(()), |copy| cursor.check_line(copy.len()))
    }

    fn container(&mut self, cursor: &mut Cursor<'_>, opener: u8, depth: usize) -> Result<()> {
        check_depth(depth)?;
        let closer = if opener == b'[' { b']' } else { b'}' };
        self.note(opener);
        let mut has_item = open(cursor, closer)?;
        while has_item {
            if opener == b'{' {
                expect_key(cursor)?;
                self.value(cursor, depth)?;
                expect(cursor, b':', "':'")?;
                self.note(b':');
            }
            self.value(cursor, depth)?;
            has_item = more(cursor, closer)?;
            if has_item {
                self.note(b',');
            }
        }
        self.note(closer);
        self.check_copy(cursor)
    }

    /// Passes the items that follow the one just read, and the end of their array.
    pub fn rest_of_array(&mut self, cursor: &mut Cursor<'_>, depth: usize) -> Result<()> {
        while more(cursor, b']')? {
            self.value(cursor, depth)?;
        }
        Ok(())
    }

    fn note(&mut self, byte: u8) {
        if let Some(copy) = &mut self.copy {
            copy.push(byte);
        }
    }
}

#[inline]
fn expect_key(cursor: &mut Cursor<'_>) -> Result<()> {
    if skip_space(cursor)? == Some(b'"') {
        Ok(())
    } else {
        Err(unexpected(cursor, "a key in double quotes"))
    }
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        return Err(Error::input(format!("JSON is nested deeper than the limit of {MAX_DEPTH}")));
    }
    Ok(())
}
