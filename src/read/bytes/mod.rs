//! Files, pipes and archives as plain bytes that can be read at any offset.

mod cursor;
mod decode;
mod file;
mod spool;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

pub(crate) use cursor::{Cursor, LineSpan, line_end};
pub(crate) use decode::{Decoding, open_text, text};
use file::SteadyFile;
use spool::Spool;

use crate::error::{Error, Result};

pub(crate) type Stream = Box<dyn Read + Send>;

/// The bytes of one input, after decompression and as UTF-8.
pub(crate) enum Source {
    /// A regular file with nothing to decode. Any thread reads any part of it directly.
    File(SteadyFile),
    /// Anything else, read in order by a thread of its own.
    Spool(Spool),
}

/// What one read brought.
pub(crate) struct Filled {
    pub count: usize,
    pub at_end: bool,
}

impl Source {
    pub fn open(path: &Path, decoding: Decoding) -> Result<Self> {
        match open_file(path, decoding)? {
            Opened::Plain(file) => Ok(Self::File(file)),
            Opened::Encoded(file) => Self::stream(Box::new(file), false, decoding),
            Opened::Special(file) => Self::stream(Box::new(file), true, decoding),
        }
    }

    /// A stream that `may_pause` can keep its reader waiting for any length of time.
    pub fn stream(stream: Stream, may_pause: bool, decoding: Decoding) -> Result<Self> {
        Spool::start(stream, may_pause, decoding).map(Self::Spool)
    }

    /// The offset of the first byte that is text.
    pub fn start(&self) -> u64 {
        if let Self::File(file) = self { file.position } else { 0 }
    }

    /// The offset up to which bytes can be had without waiting.
    pub fn available(&self) -> u64 {
        match self {
            Self::File(file) => file.len(),
            Self::Spool(spool) => spool.available(),
        }
    }

    /// Up to `bytes` from `start`, if they can be had without waiting. A stream must have all of
    /// them, and `margin` more.
    pub fn ready_range(&self, start: u64, bytes: u64, margin: u64) -> Option<Range<u64>> {
        let end = match self {
            Self::File(file) => (start + bytes).min(file.len()),
            Self::Spool(spool) if start + bytes + 2 * margin <= spool.available() => start + bytes,
            Self::Spool(_) => start,
        };
        (start < end).then_some(start..end)
    }

    /// How much of the input, as stored, lies before `offset`.
    pub fn stored_before(&self, offset: u64) -> u64 {
        match self {
            Self::File(_) => offset,
            Self::Spool(spool) => spool.stored_before(offset),
        }
    }

    /// The reader that passes `on_pause` leads: it may wait, and a spool follows it.
    fn read(&self, offset: u64, buffer: &mut [u8], on_pause: Option<&dyn Fn()>) -> Result<Filled> {
        match self {
            Self::File(file) => {
                let count = file.read_at(buffer, offset).map_err(read_error)?;
                Ok(Filled { count, at_end: count == 0 || offset + count as u64 >= file.len() })
            }
            Self::Spool(spool) => spool.read(offset, buffer, on_pause),
        }
    }
}

pub(crate) enum Opened {
    Plain(SteadyFile),
    Encoded(SteadyFile),
    /// A pipe, a device, or a file under `/proc`, which claims a length of zero.
    Special(File),
}

pub(crate) fn open_file(path: &Path, decoding: Decoding) -> Result<Opened> {
    let opened = File::open(path).and_then(|file| Ok((file.metadata()?, file)));
    let (metadata, file) = opened.map_err(|cause| Error::from_io("cannot open", cause))?;
    if !metadata.is_file() || metadata.len() == 0 {
        return Ok(Opened::Special(file));
    }
    let (mut file, mut head) = (SteadyFile::new(file, &metadata), [0; decode::MAGIC_BYTES]);
    let count = file.read_at(&mut head, 0).map_err(read_error)?;
    Ok(match decoding.plain_start(&head[..count]) {
        Some(start) => {
            file.position = start;
            Opened::Plain(file)
        }
        None => Opened::Encoded(file),
    })
}

fn read_error(cause: io::Error) -> Error {
    Error::from_io("cannot read", cause)
}
