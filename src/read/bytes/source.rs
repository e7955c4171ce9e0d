//! The bytes of one input, after decompression and as UTF-8.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use super::decode::{Decoding, Stream, read_error};
use super::file::SteadyFile;
use super::spool::Spool;
use crate::error::{Error, Result};
use crate::sizes::Sizes;

/// About how much text an archive unpacks to, for each of its bytes.
const LIKELY_RATIO: u64 = 4;

pub(crate) enum Source {
    /// A regular file with nothing to decode. Any thread reads any part of it directly.
    File(SteadyFile),
    /// Anything else, which has to be read in order. With its size as stored, if it has one.
    Spool(Spool, Option<u64>),
}

impl Source {
    /// Also returns the first bytes that it has left in `buffer`, as a small file takes one read.
    pub fn open(
        path: &Path,
        decoding: Decoding,
        sizes: &Sizes,
        buffer: &mut Vec<u8>,
    ) -> Result<(Self, Range<usize>)> {
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
        let (metadata, file) = opened.map_err(|cause| Error::from_io("cannot open", cause))?;
        // Files under `/proc` claim a length of zero.
        if !metadata.is_file() || metadata.len() == 0 {
            return Ok((Self::pipe(Box::new(file), decoding, sizes)?, 0..0));
        }
        let file = SteadyFile::new(file, &metadata);
        buffer.resize(buffer.len().max(sizes.read_bytes), 0);
        let count = file.read_at(&mut buffer[..sizes.read_bytes], 0).map_err(read_error)?;
        Ok(match decoding.plain_start(&buffer[..count]) {
            Some(start) => (Self::File(file), start..count),
            None => {
                let spool = Spool::on_demand(Box::new(file), decoding, sizes)?;
                (Self::Spool(spool, Some(metadata.len())), 0..0)
            }
        })
    }

    /// A stream that can keep its reader waiting for any length of time.
    pub fn pipe(stream: Stream, decoding: Decoding, sizes: &Sizes) -> Result<Self> {
        Ok(Self::Spool(Spool::on_thread(stream, decoding, sizes)?, None))
    }

    /// The length of the whole input, where that is known before reading it.
    #[inline]
    pub fn known_len(&self) -> Option<u64> {
        if let Self::File(file) = self { Some(file.len()) } else { None }
    }

    pub fn likely_bytes(&self) -> u64 {
        match self {
            Self::File(file) => file.len(),
            Self::Spool(_, stored) => stored.unwrap_or(0).saturating_mul(LIKELY_RATIO),
        }
    }

    /// How far back the leading cursor can go.
    pub(super) fn rewind_bytes(&self) -> u64 {
        if let Self::Spool(spool, _) = self { spool.rewind_bytes } else { u64::MAX }
    }

    /// Whether the bytes up to `offset` can be had without waiting.
    pub fn has_ready(&self, offset: u64) -> bool {
        match self {
            Self::File(file) => offset <= file.len(),
            Self::Spool(spool, _) => spool.has_ready(offset),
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
        if let Self::Spool(spool, _) = self {
            spool.release_before(offset);
        }
    }

    /// How much of the input, as stored, lies before `offset`.
    pub fn stored_before(&self, offset: u64) -> u64 {
        if let Self::Spool(spool, _) = self { spool.stored_before(offset) } else { offset }
    }

    /// The reader that passes `on_pause` leads: it may wait, and a spool follows it.
    pub(super) fn read(
        &self,
        offset: u64,
        buffer: &mut [u8],
        on_pause: Option<&dyn Fn() -> Result<()>>,
    ) -> Result<usize> {
        match self {
            Self::File(file) => file.read_at(buffer, offset).map_err(read_error),
            Self::Spool(spool, _) => spool.read(offset, buffer, on_pause),
        }
    }
}
