//! A source that is read in parts: a container of members, or a Parquet file.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::source::{Outer, Source};
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;

pub(crate) struct Package {
    source: Source,
    cancel: Option<Cancel>,
    /// How far its parts have been read, for progress.
    reached: AtomicU64,
    /// Whether a read has failed, so that the failure has been reported.
    has_failed: AtomicBool,
}

impl Package {
    /// A stream can then be read only from front to back.
    pub fn new(source: Source, cancel: Option<Cancel>) -> Arc<Self> {
        let (reached, has_failed) = Default::default();
        Arc::new(Self { source, cancel, reached, has_failed })
    }

    /// For a `format` that has its index at the end. One inside an archive is held in memory.
    pub fn seekable(source: Source, format: &str, memory: MemoryLimit) -> Result<Arc<Self>> {
        if source.is_pipe() {
            return Err(Error::input(format!(
                "{format} cannot be read from a pipe, since its index is at the end; save it to a file"
            )));
        }
        let package = Self::new(source, None);
        if package.len().is_some() {
            return Ok(package);
        }
        let bytes = read_whole(package.slice(0..u64::MAX), memory, "holding this packed file")?;
        Ok(Self::new(Source::held(bytes).inside(package), None))
    }

    pub fn len(&self) -> Option<u64> {
        self.source.known_len()
    }

    /// If the range has an end, the package must reach it.
    pub fn slice(self: &Arc<Self>, range: Range<u64>) -> Slice {
        Slice { package: Arc::clone(self), range }
    }

    /// A read that does not count as progress.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let on_pause = || match &self.cancel {
            Some(cancel) if cancel.is_cancelled() => Err(Error::cancelled()),
            _ => Ok(()),
        };
        self.source.read(offset, buffer, Some(&on_pause)).map_err(io::Error::other)
    }

    pub fn reach(&self, offset: u64) {
        self.reached.fetch_max(offset, Ordering::Relaxed);
    }

    pub fn reached(&self) -> u64 {
        self.reached.load(Ordering::Relaxed)
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Ordering::Relaxed)
    }

    /// How much of the outermost file, as stored, has been read.
    pub fn stored_so_far(&self) -> u64 {
        self.source.stored_before(self.reached())
    }
}

impl Outer for Package {
    fn stored_so_far(&self) -> u64 {
        self.stored_so_far()
    }
}

pub(crate) struct Slice {
    package: Arc<Package>,
    /// What is left.
    range: Range<u64>,
}

impl Read for Slice {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.range.end.saturating_sub(self.range.start).min(buffer.len() as u64);
        if wanted == 0 {
            return Ok(0);
        }
        let read = match self.package.read_at(&mut buffer[..wanted as usize], self.range.start) {
            Ok(0) if self.range.end < u64::MAX => {
                Err(io::Error::other("the archive is cut short within this member"))
            }
            read => read,
        };
        let count = read.inspect_err(|_| self.package.has_failed.store(true, Ordering::Relaxed))?;
        if count > 0 {
            self.range.start += count as u64;
            self.package.reach(self.range.start);
        }
        Ok(count)
    }
}

/// Positions are those in the package.
impl Seek for Slice {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(by) => self.range.start.checked_add_signed(by),
            SeekFrom::End(by) => self.package.len().and_then(|len| len.checked_add_signed(by)),
        };
        self.range.start = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.range.start)
    }
}

fn read_whole(stream: impl Read, memory: MemoryLimit, purpose: &'static str) -> Result<Vec<u8>> {
    // A vector may be half empty while it grows.
    let (mut bytes, most) = (Vec::new(), memory.0 / 2);
    stream.take(most + 1).read_to_end(&mut bytes).map_err(super::read_error)?;
    memory.check(2 * bytes.len(), purpose).map(|()| bytes)
}
