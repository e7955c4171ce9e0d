//! The bytes of one input, after decompression and as UTF-8.

use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::decode::{Decoding, Stream, read_error};
use super::file::SteadyFile;
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::simd::CACHE_LINE;
use crate::sizes::Sizes;

/// What tells how much of a file has been read, for the sources inside it.
pub(crate) trait Outer: Send + Sync {
    fn stored_so_far(&self) -> u64;
}

pub(crate) struct Source {
    content: Content,
    outer: Option<Arc<dyn Outer>>,
}

enum Content {
    /// A regular file with nothing to decode. Any thread reads any part of it directly.
    File(SteadyFile),
    Held(Vec<u8>),
    /// Anything else, which has to be read in order. With its size as stored, if it has one.
    Spool(Spool, Option<u64>),
}

/// The first bytes of a source, which its opening has left in a buffer.
#[derive(Default)]
pub(crate) struct Buffered {
    pub(super) bytes: Range<usize>,
    /// How many of them are a byte order mark.
    pub(super) skipped: usize,
}

/// Makes room for `length` bytes from `offset` in a source, and returns where they should go.
///
/// They get the place in a cache line that they have in the file. Copying from the page cache is
/// four times slower on some AMD processors when the two are 1 to 31 bytes apart within a page.
pub(super) fn make_room(buffer: &mut Vec<u8>, offset: u64, length: usize) -> usize {
    buffer.resize(buffer.len().max(CACHE_LINE + length), 0);
    (offset as usize).wrapping_sub(buffer.as_ptr().addr()) % CACHE_LINE
}

impl Source {
    /// Also returns the first bytes that it has left in `buffer`, as a small file takes one read.
    pub fn open(
        path: &Path,
        decoding: Decoding,
        sizes: &Sizes,
        buffer: &mut Vec<u8>,
    ) -> Result<(Self, Buffered)> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = opened.map_err(|cause| Error::from_io("cannot open", cause))?;
        // Files under `/proc` claim a length of zero.
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok((Self::pipe(Box::new(file), decoding, sizes)?, Buffered::default()));
        }
        let file = SteadyFile::new(file, &metadata);
        let start = make_room(buffer, 0, sizes.read_bytes);
        let count =
            file.read_at(&mut buffer[start..][..sizes.read_bytes], 0).map_err(read_error)?;
        let bytes = start..start + count;
        Ok(match decoding.plain_start(&buffer[bytes.clone()]) {
            Some(skipped) => (Self::of(Content::File(file)), Buffered { bytes, skipped }),
            None => (
                Self::unpacked(Box::new(file), metadata.len(), decoding, sizes)?,
                Buffered::default(),
            ),
        })
    }

    /// A stream that can keep its reader waiting for any length of time.
    pub fn pipe(stream: Stream, decoding: Decoding, sizes: &Sizes) -> Result<Self> {
        Ok(Self::of(Content::Spool(Spool::on_thread(stream, decoding, sizes)?, None)))
    }

    /// A stream of `length` bytes that has them ready.
    pub fn unpacked(
        stream: Stream,
        length: u64,
        decoding: Decoding,
        sizes: &Sizes,
    ) -> Result<Self> {
        Ok(Self::of(Content::Spool(Spool::on_demand(stream, decoding, sizes)?, Some(length))))
    }

    /// The content of a small file.
    pub fn from_bytes(mut bytes: Vec<u8>, decoding: Decoding, sizes: &Sizes) -> Result<Self> {
        let Some(skipped) = decoding.plain_start(&bytes) else {
            let length = bytes.len() as u64;
            return Self::unpacked(Box::new(std::io::Cursor::new(bytes)), length, decoding, sizes);
        };
        bytes.drain(..skipped);
        Ok(Self::held(bytes))
    }

    /// Bytes that need no decoding.
    pub fn held(bytes: Vec<u8>) -> Self {
        Self::of(Content::Held(bytes))
    }

    fn of(content: Content) -> Self {
        Self { content, outer: None }
    }

    pub fn inside(self, outer: Arc<impl Outer + 'static>) -> Self {
        Self { outer: Some(outer), ..self }
    }

    pub(super) fn is_pipe(&self) -> bool {
        matches!(self.content, Content::Spool(_, None))
    }

    /// The length of the whole input, where that is known before reading it.
    #[inline]
    pub fn known_len(&self) -> Option<u64> {
        match &self.content {
            Content::File(file) => Some(file.len()),
            Content::Held(bytes) => Some(bytes.len() as u64),
            Content::Spool(..) => None,
        }
    }

    /// How far back the main cursor can go.
    pub(super) fn rewind_bytes(&self) -> u64 {
        if let Content::Spool(spool, _) = &self.content { spool.rewind_bytes } else { u64::MAX }
    }

    /// Whether the bytes up to `offset` can be had without waiting.
    pub fn has_ready(&self, offset: u64) -> bool {
        match &self.content {
            Content::Spool(spool, _) => spool.has_ready(offset),
            _ => Some(offset) <= self.known_len(),
        }
    }

    /// Cuts `span` into units of `bytes`, for as long as they can be had without waiting. In a
    /// stream, what starts in a unit needs `overhang` more.
    pub fn ranges(
        &self,
        span: Range<u64>,
        bytes: u64,
        overhang: u64,
    ) -> impl Iterator<Item = Range<u64>> + Send {
        let end = span.end.min(self.known_len().unwrap_or(u64::MAX));
        let starts = (span.start..end).step_by(bytes.max(1) as usize);
        starts.map(move |start| start..end.min(start + bytes)).take_while(move |range| {
            self.known_len().is_some() || self.has_ready(range.end + 2 * overhang)
        })
    }

    /// Lets a stream forget what is well before `offset`, and so go on being fetched.
    pub fn release_before(&self, offset: u64) {
        if let Content::Spool(spool, _) = &self.content {
            spool.release_before(offset);
        }
    }

    /// How much of the input, as stored, lies before `offset`.
    pub fn stored_before(&self, offset: u64) -> u64 {
        match (&self.outer, &self.content) {
            (Some(outer), _) => outer.stored_so_far(),
            (_, Content::Spool(spool, _)) => spool.stored_before(offset),
            _ => offset,
        }
    }

    /// Only the main cursor passes `on_pause`. It alone may wait for input, and a spool keeps what lies near it.
    pub(super) fn read(
        &self,
        offset: u64,
        buffer: &mut [u8],
        on_pause: Option<&dyn Fn() -> Result<()>>,
    ) -> Result<usize> {
        match &self.content {
            Content::File(file) => file.read_at(buffer, offset).map_err(read_error),
            Content::Held(bytes) => {
                let mut rest = &bytes[offset.min(bytes.len() as u64) as usize..];
                std::io::Read::read(&mut rest, buffer).map_err(read_error)
            }
            Content::Spool(spool, _) => spool.read(offset, buffer, on_pause),
        }
    }
}
