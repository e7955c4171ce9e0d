//! Stands between the file and the `parquet` crate, which believes the sizes that a file claims.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::memory::MemoryLimit;
use crate::read::bytes::Package;

/// The program's own buffers may take this, however low the limit is.
pub(super) const LEAST_BYTES: u64 = 16 << 20;
/// A value and its two levels.
const BYTES_PER_VALUE: u64 = 12;

pub(super) struct File {
    package: Arc<Package>,
    memory: MemoryLimit,
    max_page_bytes: u64,
}

impl File {
    /// For reading a page of each of some columns at a time.
    pub fn new(package: &Arc<Package>, memory: MemoryLimit, columns: usize) -> Self {
        let max_page_bytes = (memory.0 / 2).max(LEAST_BYTES) / columns.max(1) as u64;
        Self { package: Arc::clone(package), memory, max_page_bytes }
    }

    pub fn reach(&self, offset: u64) {
        self.package.reach(offset.min(self.len()));
    }
}

fn check_page(bytes: u64, most: u64, memory: MemoryLimit) -> io::Result<()> {
    if bytes > most {
        Err(io::Error::other(memory.exceeded("a Parquet page or footer this large")))
    } else {
        Ok(())
    }
}

impl Length for File {
    fn len(&self) -> u64 {
        self.package.len().unwrap_or(0)
    }
}

impl ChunkReader for File {
    type T = Header;

    fn get_read(&self, start: u64) -> Result<Header> {
        let bytes = BufReader::with_capacity(512, At(Arc::clone(&self.package), start));
        Ok(Header { bytes, limits: Some((self.max_page_bytes, self.memory)) })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if length as u64 > self.len().saturating_sub(start) {
            return Err(ParquetError::EOF("some of it lies beyond its end".into()));
        }
        check_page(length as u64, self.max_page_bytes, self.memory)?;
        let mut bytes = vec![0; length];
        At(Arc::clone(&self.package), start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

struct At(Arc<Package>, u64);

impl Read for At {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read_at(buffer, self.1).inspect(|&count| self.1 += count as u64)
    }
}

/// Refuses a page by the size that its header claims, before the crate allocates that.
pub(super) struct Header {
    bytes: BufReader<At>,
    /// `None` once it has been checked.
    limits: Option<(u64, MemoryLimit)>,
}

impl Read for Header {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // In Thrift's compact form, 0x15 opens the next 32-bit field: the page's type, then its size.
        if let Some((most, memory)) = self.limits.take()
            && let [0x15, _, 0x15, varint @ ..] = self.bytes.fill_buf()?
        {
            let length = 1 + varint.iter().take(4).take_while(|&&byte| byte >= 0x80).count();
            let groups = varint.iter().take(length).rev();
            let zigzag = groups.fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f));
            check_page(zigzag / 2, most, memory)?;
        }
        self.bytes.read(buffer)
    }
}

/// How a column paces the crate's reader, which would otherwise hold a record whole.
#[derive(Default)]
pub(super) struct Pace {
    /// How many more data pages may be read before the reader is told that there are none.
    pub pages: AtomicUsize,
    pub has_ended: AtomicBool,
}

pub(super) struct Pages {
    pub pages: SerializedPageReader<File>,
    pub file: Arc<File>,
    pub pace: Arc<Pace>,
    /// Whether one record can have all the values of a page.
    pub is_nested: bool,
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        if self.pace.pages.load(Ordering::Relaxed) == 0 {
            return Ok(None);
        }
        let Some(page) = self.pages.get_next_page()? else {
            self.pace.has_ended.store(true, Ordering::Relaxed);
            return Ok(None);
        };
        let values = u64::from(page.num_values());
        if page.is_dictionary_page() {
            // Each entry takes at least a bit.
            if values > 8 * page.buffer().len() as u64 {
                return Err(ParquetError::General("a dictionary is shorter than it claims".into()));
            }
            return Ok(Some(page));
        }
        if self.is_nested {
            let most = self.file.memory.0.max(LEAST_BYTES);
            check_page(values * BYTES_PER_VALUE, most, self.file.memory)?;
        }
        self.pace.pages.fetch_sub(1, Ordering::Relaxed);
        Ok(Some(page))
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.pages.skip_next_page()
    }
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
