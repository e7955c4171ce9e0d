//! A parser's position in a source, with the bytes just ahead of it.

use std::cell::Cell;
use std::ops::Range;

use memchr::{memchr, memchr2};

use super::source::{Buffered, Source, make_room};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::sizes::Sizes;

/// The most that is held at once: a line of delimited text, or a JSON string.
pub(crate) const MAX_HELD_BYTES: usize = 256 << 20;
/// The most of a stream that is passed over in search of an end. A file has one to reach.
const MAX_SKIPPED_BYTES: u64 = 2 << 30;

/// Where a line lies among a cursor's bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct LineSpan {
    /// Where its text ends, and where the next line starts.
    pub end: usize,
    pub next: usize,
    /// The line ends that it takes in: none at the end of the input, and more within quotes.
    pub lines: u64,
}

pub(crate) struct Cursor<'a> {
    /// `None` when the buffer is all there is.
    source: Option<&'a Source>,
    on_pause: Option<&'a dyn Fn() -> Result<()>>,
    buffer: &'a mut Vec<u8>,
    /// The input lies from `start` to `end` in the buffer, and is unread from `position` on.
    start: usize,
    position: usize,
    end: usize,
    /// The source offset of the byte at `start`.
    base: u64,
    at_end: bool,
    /// Reads shrink from the start of this range, and fail at its end.
    limit: Range<u64>,
    /// Set when a line is refused for want of memory. A reader may pass such a line without a word.
    pub has_refused_line: Cell<bool>,
    /// Whether there would be more memory for another try.
    pub is_memory_reduced: bool,
    pub line: u64,
    pub memory: MemoryLimit,
    pub sizes: &'static Sizes,
}

impl<'a> Cursor<'a> {
    /// A cursor at the start of a source. It fails rather than wait for input.
    pub fn new(
        source: &'a Source,
        buffer: &'a mut Vec<u8>,
        memory: MemoryLimit,
        sizes: &'static Sizes,
    ) -> Self {
        Self {
            source: Some(source),
            on_pause: None,
            buffer,
            start: 0,
            position: 0,
            end: 0,
            base: 0,
            at_end: false,
            limit: u64::MAX..u64::MAX,
            has_refused_line: Cell::new(false),
            is_memory_reduced: false,
            line: 1,
            memory,
            sizes,
        }
    }

    /// Makes it the cursor that goes through all of its source, whose opening has left its first bytes in
    /// the buffer. It calls `on_pause` now and then while it waits for input.
    pub fn start_with(&mut self, buffered: Buffered, on_pause: &'a dyn Fn() -> Result<()>) {
        self.start = buffered.bytes.start;
        self.position = self.start + buffered.skipped;
        self.end = buffered.bytes.end;
        self.at_end = self.known_len() == Some(buffered.bytes.len() as u64);
        self.on_pause = Some(on_pause);
    }

    /// Makes it the cursor for one unit of work, which expects to read `range` and may go `reach` further.
    pub fn confine(&mut self, range: Range<u64>, reach: u64) {
        self.seek(range.start);
        self.limit = range.end..range.end.saturating_add(reach);
    }

    /// A cursor with this one's limits, over other bytes.
    pub fn over<'b>(&self, bytes: &'b mut Vec<u8>) -> Cursor<'b> {
        Cursor::of_bytes(bytes, self.memory, self.sizes)
    }

    pub fn of_bytes(bytes: &'a mut Vec<u8>, memory: MemoryLimit, sizes: &'static Sizes) -> Self {
        Self {
            source: None,
            on_pause: None,
            start: 0,
            position: 0,
            end: bytes.len(),
            buffer: bytes,
            base: 0,
            at_end: true,
            limit: u64::MAX..u64::MAX,
            has_refused_line: Cell::new(false),
            is_memory_reduced: false,
            line: 1,
            memory,
            sizes,
        }
    }

    /// The buffered bytes that have not been consumed.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.position..self.end]
    }

    /// Up to `most` of the buffered bytes.
    #[inline]
    pub fn first(&self, most: usize) -> &[u8] {
        self.bytes().get(..most).unwrap_or(self.bytes())
    }

    #[inline(always)]
    pub fn consume(&mut self, count: usize) {
        debug_assert!(self.position + count <= self.end);
        self.position += count;
    }

    #[inline(always)]
    pub fn offset(&self) -> u64 {
        self.base + (self.position - self.start) as u64
    }

    /// The length of the whole input, where that is known before reading it.
    pub fn known_len(&self) -> Option<u64> {
        self.source.map_or(Some(self.end as u64), Source::known_len)
    }

    pub fn can_go_back_to(&self, offset: u64) -> bool {
        self.source.is_none_or(|source| self.offset() - offset <= source.rewind_bytes())
    }

    pub fn seek(&mut self, offset: u64) {
        if (self.base..=self.end_offset()).contains(&offset) {
            self.position = self.start + (offset - self.base) as usize;
        } else {
            self.base = offset;
            self.position = self.start;
            self.end = self.start;
            self.at_end = false;
        }
    }

    fn end_offset(&self) -> u64 {
        self.base + (self.end - self.start) as u64
    }

    /// How much of the file, as it is stored, lies before the cursor.
    pub fn stored_bytes(&self) -> u64 {
        self.source.map_or(0, |source| source.stored_before(self.offset()))
    }

    pub fn source(&self) -> Option<&'a Source> {
        self.source
    }

    /// Moves the main cursor over what other threads have read.
    pub fn skip_ahead(&mut self, offset: u64, lines: u64) {
        self.seek(offset);
        self.line += lines;
        self.source.inspect(|source| source.release_before(offset));
    }

    /// Consumes a line that [`line_at`](Self::line_at) found.
    #[inline]
    pub fn consume_line(&mut self, line: LineSpan) {
        self.consume(line.next);
        self.line += line.lines;
    }

    /// Buffers more bytes, keeping the unread ones. False at the end of the input.
    #[inline(never)]
    pub fn fill(&mut self) -> Result<bool> {
        let (Some(source), false) = (self.source, self.at_end) else { return Ok(false) };
        let offset = self.end_offset();
        if offset >= self.limit.end {
            return Err(Error::cancelled());
        }
        let wanted = offset
            .abs_diff(self.limit.start)
            .clamp(self.sizes.small_read_bytes as u64, self.sizes.read_bytes as u64);
        let (unread, wanted) = (self.position..self.end, wanted as usize);
        self.base = self.offset();
        self.start = make_room(self.buffer, self.base, unread.len() + wanted);
        if self.start != unread.start {
            self.buffer.copy_within(unread.clone(), self.start);
        }
        self.position = self.start;
        self.end = self.start + unread.len();
        let count = source.read(offset, &mut self.buffer[self.end..][..wanted], self.on_pause)?;
        self.end += count;
        self.at_end =
            count == 0 || source.known_len().is_some_and(|len| offset + count as u64 >= len);
        Ok(count > 0)
    }

    /// Copies as many of the next bytes as can be had without waiting, and returns how many. Those of a
    /// file do not pass through the buffer. The cursor stays, and a failed read is left for it to meet.
    pub fn copy_ahead(&self, to: &mut [u8]) -> usize {
        let buffered = self.first(to.len());
        let (start, rest) = to.split_at_mut(buffered.len());
        start.copy_from_slice(buffered);
        let source = self.source.filter(|source| !rest.is_empty() && source.known_len().is_some());
        buffered.len()
            + source.and_then(|source| source.read(self.end_offset(), rest, None).ok()).unwrap_or(0)
    }

    /// The next `count` bytes or more, or fewer at the end of the input.
    #[inline]
    pub fn ensure(&mut self, count: usize) -> Result<&[u8]> {
        while self.bytes().len() < count && self.fill()? {}
        Ok(self.bytes())
    }

    #[inline(always)]
    pub fn peek(&mut self) -> Result<Option<u8>> {
        self.peek_at(0)
    }

    #[inline(always)]
    pub fn peek_at(&mut self, index: usize) -> Result<Option<u8>> {
        match self.bytes().get(index) {
            Some(&byte) => Ok(Some(byte)),
            None => Ok(self.ensure(index + 1)?.get(index).copied()),
        }
    }

    /// Consumes `expected` if it comes next. It waits for no more bytes than it must.
    pub fn eat(&mut self, expected: &[u8]) -> Result<bool> {
        let found = self.has_at(0, expected)?;
        self.consume(if found { expected.len() } else { 0 });
        Ok(found)
    }

    pub fn has_at(&mut self, index: usize, expected: &[u8]) -> Result<bool> {
        for (offset, &byte) in expected.iter().enumerate() {
            if self.peek_at(index + offset)? != Some(byte) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Buffers the line that starts `start` bytes ahead. `None` at the end of the input.
    #[inline]
    pub fn line_at(&mut self, start: usize) -> Result<Option<LineSpan>> {
        let mut searched = start;
        let end = loop {
            if let Some(found) = memchr2(b'\n', b'\r', &self.bytes()[searched..]) {
                break searched + found;
            }
            searched = self.bytes().len();
            self.check_line(searched - start)?;
            if !self.fill()? {
                let last = LineSpan { end: searched, next: searched, lines: 0 };
                return Ok((searched > start).then_some(last));
            }
        };
        Ok(Some(LineSpan { end, next: end + self.line_end_at(end)?, lines: 1 }))
    }

    /// A quarter of the memory, because a line's cells and their sums take more than its text.
    #[inline]
    pub fn longest_line(&self) -> usize {
        (self.memory.0 / 4).min(MAX_HELD_BYTES as u64) as usize
    }

    #[inline]
    pub fn check_line(&self, length: usize) -> Result<()> {
        if length > self.longest_line() { Err(self.refuse_line()) } else { Ok(()) }
    }

    #[cold]
    pub fn refuse_line(&self) -> Error {
        if self.longest_line() == MAX_HELD_BYTES {
            return Error::input("a line or string is longer than the limit of 256 MiB");
        }
        self.has_refused_line.set(true);
        self.memory.exceeded("a line this long")
    }

    /// The error for something past a limit on length. A file has an end to skip to, but a stream
    /// may not.
    pub fn too_long(&self, message: &str) -> Error {
        match self.known_len() {
            Some(_) => Error::input(message),
            None => Error::io(format!("{message}; the rest is not read")),
        }
    }

    /// Gives up on a stream that has gone on and on since `start`.
    #[inline]
    pub fn check_skipped(&self, start: u64) -> Result<()> {
        if self.offset() - start > MAX_SKIPPED_BYTES && self.known_len().is_none() {
            return Err(Error::io("a line or value has no end within 2 GiB; the rest is not read"));
        }
        Ok(())
    }

    /// The length of the line end that starts `index` bytes ahead.
    #[inline]
    pub fn line_end_at(&mut self, index: usize) -> Result<usize> {
        loop {
            match line_end(&self.bytes()[index..]) {
                Some(length) => return Ok(length),
                None if !self.fill()? => return Ok(1),
                None => {}
            }
        }
    }

    /// Passes the rest of the line without holding it. False at the end of the input.
    pub fn skip_line(&mut self) -> Result<bool> {
        let start = self.offset();
        loop {
            if let Some(end) = memchr2(b'\n', b'\r', self.bytes()) {
                let length = end + self.line_end_at(end)?;
                self.consume(length);
                self.line += 1;
                return Ok(true);
            }
            self.position = self.end;
            self.check_skipped(start)?;
            if !self.fill()? {
                return Ok(false);
            }
        }
    }

    /// Moves past the next `byte`, if there is one before `until`.
    pub fn skip_past(&mut self, byte: u8, until: u64) -> Result<bool> {
        while self.offset() < until {
            if let Some(index) = memchr(byte, self.bytes()) {
                self.consume(index + 1);
                return Ok(self.offset() < until);
            }
            self.position = self.end;
            if !self.fill()? {
                break;
            }
        }
        Ok(false)
    }
}

/// The length of the LF, CR LF, CR CR LF or CR that `bytes` starts with, once that can be told.
#[inline]
pub(crate) fn line_end(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [b'\r', b'\n', ..] => Some(2),
        [b'\r', b'\r', b'\n', ..] => Some(3),
        [b'\r'] | [b'\r', b'\r'] => None,
        _ => Some(1),
    }
}
