//! A regular file that must not change while it is read.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::time::SystemTime;

pub(crate) struct SteadyFile {
    file: File,
    len: u64,
    modified: Option<SystemTime>,
    /// Where [`Read`] goes on.
    position: u64,
}

impl SteadyFile {
    pub fn new(file: File, metadata: &Metadata) -> Self {
        Self { file, len: metadata.len(), modified: metadata.modified().ok(), position: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Any thread may call this. A write marks the file before it changes a byte, so bytes are
    /// good if the file is unmarked after they were read.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let count = loop {
            #[cfg(unix)]
            let result = std::os::unix::fs::FileExt::read_at(&self.file, buffer, offset);
            #[cfg(windows)]
            let result = std::os::windows::fs::FileExt::seek_read(&self.file, buffer, offset);
            match result {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                result => break result?,
            }
        };
        // A file that one read takes whole has no two parts that could disagree.
        if offset == 0 && count < buffer.len() && count as u64 == self.len {
            return Ok(count);
        }
        let now = self.file.metadata()?;
        if now.len() != self.len || now.modified().ok() != self.modified {
            return Err(io::Error::other("the file changed while it was being read"));
        }
        Ok(count)
    }
}

impl Read for SteadyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.read_at(buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}
