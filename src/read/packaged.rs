//! The formats that are no run of records: containers, and Parquet.

use std::sync::Arc;

use super::bytes::{Cursor, PARQUET_MAGIC, Package, Source, TAR_HEADER_BYTES, ZIP_MAGICS, is_tar};
use super::container::Container;
use super::options::ReadOptions;
#[cfg(feature = "parquet")]
use super::parquet::Table;
use crate::cancel::Cancel;
use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::sizes::Sizes;

#[derive(Clone, Copy)]
pub(crate) enum Packaging {
    Zip,
    Tar,
    Parquet,
}

pub(crate) enum Packaged {
    Container(Container),
    #[cfg(feature = "parquet")]
    Table(Box<Table>),
}

/// What the opening of a package may take.
#[cfg_attr(not(feature = "parquet"), expect(dead_code, reason = "some are for Parquet"))]
pub(crate) struct Allowance {
    /// What may be held at once. Opening can be tried again with more.
    pub memory_now: MemoryLimit,
    pub memory: MemoryLimit,
    pub sizes: &'static Sizes,
    pub cancel: Option<Cancel>,
}

impl Packaging {
    /// Looks at the start of a source, and waits for no more of it than its first line.
    pub fn of(cursor: &mut Cursor<'_>) -> Result<Option<Self>> {
        if cursor.peek()? == Some(b'P') {
            if cursor.has_at(0, ZIP_MAGICS[0])? || cursor.has_at(0, ZIP_MAGICS[1])? {
                return Ok(Some(Self::Zip));
            }
            if cursor.has_at(0, PARQUET_MAGIC)? || is_encrypted_parquet(cursor)? {
                return Ok(Some(Self::Parquet));
            }
        }
        // A tar header has a NUL by the end of its second field.
        const NAME_AND_MODE_BYTES: usize = 108;
        loop {
            let head = cursor.first(NAME_AND_MODE_BYTES);
            match memchr::memchr3(0, b'\n', b'\r', head).map(|index| head[index]) {
                Some(0) if !head.starts_with(b"\x93NUMPY") => {
                    return Ok(is_tar(cursor.ensure(TAR_HEADER_BYTES)?).then_some(Self::Tar));
                }
                None if head.len() < NAME_AND_MODE_BYTES && cursor.fill()? => {}
                _ => return Ok(None),
            }
        }
    }

    #[cfg_attr(not(feature = "parquet"), expect(unused_variables, reason = "for Parquet"))]
    pub fn open(
        self,
        source: Source,
        name: &str,
        options: &ReadOptions,
        allowance: Allowance,
    ) -> Result<Packaged> {
        match self {
            Self::Zip => {
                Container::zip(source, name, allowance.memory_now).map(Packaged::Container)
            }
            Self::Tar => Ok(Packaged::Container(Container::tar(source, allowance.cancel))),
            #[cfg(feature = "parquet")]
            Self::Parquet => {
                let Allowance { memory_now, memory, sizes, .. } = allowance;
                let package = Package::seekable(source, "a Parquet file", memory_now)?;
                Ok(Packaged::Table(Box::new(Table::open(package, options, memory, sizes)?)))
            }
            #[cfg(not(feature = "parquet"))]
            Self::Parquet => Err(super::binary::foreign::without_feature("a Parquet file")),
        }
    }
}

impl Packaged {
    pub fn package(&self) -> Arc<Package> {
        match self {
            Self::Container(container) => Arc::clone(&container.package),
            #[cfg(feature = "parquet")]
            Self::Table(table) => Arc::clone(&table.package),
        }
    }
}

/// Its magic could start a word, but stands at its end too.
fn is_encrypted_parquet(cursor: &mut Cursor<'_>) -> Result<bool> {
    const MAGIC: &[u8] = b"PARE";
    let (Some(len @ 12..), true) = (cursor.known_len(), cursor.has_at(0, MAGIC)?) else {
        return Ok(false);
    };
    let start = cursor.offset();
    cursor.seek(len - MAGIC.len() as u64);
    let has_magic = cursor.has_at(0, MAGIC);
    cursor.seek(start);
    has_magic
}
