//! Files that hold named sources: zip and tar archives, `.npz` files and workbooks.
//!
//! Each kind yields [`Member`]s in stored order. Nothing is unpacked to disk, so a member's name is
//! only a label.

mod tar;
#[cfg(feature = "workbooks")]
mod workbook;
mod zip;

use std::io::Read;
use std::sync::Arc;

use super::bytes::{Package, Source, Stream, read_error};
use super::options::ReadOptions;
use crate::cancel::Cancel;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::names::{has_extension, text_of, without_archive_extension};
use crate::sizes::Sizes;

pub(crate) struct Container {
    pub package: Arc<Package>,
    kind: Kind,
}

enum Kind {
    Tar,
    Zip {
        archive: zip::Archive,
        holds_arrays: bool,
    },
    #[cfg(feature = "workbooks")]
    Workbook(workbook::Workbook),
}

pub(crate) struct Member {
    /// With `/` between its parts.
    pub name: String,
    /// About how many bytes it unpacks to.
    pub size: u64,
    pub role: MemberRole,
    /// Whether the container is known to end within it.
    pub is_cut: bool,
    /// Whether it is a sheet that its workbook does not show.
    pub is_hidden: bool,
    content: Content,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MemberRole {
    /// It may hold anything, as in a directory.
    File,
    Array,
    Sheet,
    /// An error that no choice of members may hide.
    Fault,
}

enum Content {
    Bytes(Vec<u8>),
    /// In a package, by a way that can be taken again if that is not a stream.
    Packed(Arc<Package>, Box<dyn Fn() -> Result<Stream> + Send + Sync>),
    #[cfg(feature = "workbooks")]
    Sheet(workbook::Sheet),
    Unreadable(Error),
}

pub(crate) type Members<'a> = &'a mut dyn Iterator<Item = Result<Member>>;

impl Container {
    pub fn tar(source: Source, cancel: Option<Cancel>) -> Self {
        Self { package: Package::new(source, cancel), kind: Kind::Tar }
    }

    /// Also for the formats that are built on zip.
    pub fn zip(source: Source, name: &str, memory: MemoryLimit) -> Result<Self> {
        let package = Package::seekable(source, "a zip archive or a workbook", memory)?;
        let archive = zip::Archive::open(&package)?;
        let kind = match archive.workbook_format()? {
            #[cfg(feature = "workbooks")]
            Some(format) => {
                Kind::Workbook(workbook::Workbook::open(format, &archive, &package, memory)?)
            }
            #[cfg(not(feature = "workbooks"))]
            Some(_) => return Err(super::binary::foreign::without_feature("a workbook")),
            None => {
                let name = without_archive_extension(name.as_ref());
                Kind::Zip { archive, holds_arrays: has_extension(&name, &["npz"]) }
            }
        };
        Ok(Self { package, kind })
    }

    /// Nothing follows an error among the members.
    #[cfg_attr(not(feature = "workbooks"), expect(unused_variables, reason = "for sheets"))]
    pub fn with_members<T>(self, memory: MemoryLimit, read: impl FnOnce(Members<'_>) -> T) -> T {
        match self.kind {
            Kind::Tar => tar::with_members(&self.package, read),
            Kind::Zip { archive, holds_arrays } => archive.with_members(|members| {
                read(&mut members.map(|member| member.map(|it| it.into_array_if(holds_arrays))))
            }),
            #[cfg(feature = "workbooks")]
            Kind::Workbook(workbook) => read(&mut workbook.sheets(memory)),
        }
    }
}

impl Member {
    fn file(name: &[u8], size: u64, content: Content) -> Self {
        let name = text_of(name);
        let parts = name.split('/').filter(|part| !matches!(*part, "" | "."));
        Self {
            name: parts.collect::<Vec<_>>().join("/"),
            size,
            role: MemberRole::File,
            is_cut: false,
            is_hidden: false,
            content,
        }
    }

    pub fn fault(name: &[u8], error: Error) -> Self {
        Self { role: MemberRole::Fault, ..Self::file(name, 0, Content::Unreadable(error)) }
    }

    fn link(name: &[u8]) -> Self {
        let why = "this member is a link, which is not followed; pack the file itself";
        Self::file(name, 0, Content::Unreadable(Error::input(why)))
    }

    fn into_array_if(mut self, is_array: bool) -> Self {
        if is_array
            && self.role == MemberRole::File
            && let Some(name) = self.name.strip_suffix(".npy")
        {
            self.name.truncate(name.len());
            self.role = MemberRole::Array;
        }
        self
    }

    /// Whether it can be opened at any time, and again.
    pub fn is_regular(&self) -> bool {
        !matches!(&self.content, Content::Packed(package, _) if package.len().is_none())
    }

    /// Makes a small member regular, by reading it if it lies in a stream.
    pub fn detach(&mut self) {
        if let (false, Content::Packed(_, open)) = (self.is_regular(), &self.content) {
            self.content =
                open().and_then(read_all).map_or_else(Content::Unreadable, Content::Bytes);
        }
    }

    #[cfg_attr(not(feature = "workbooks"), expect(unused_variables, reason = "for sheets"))]
    pub fn open(
        &self,
        options: &ReadOptions,
        memory: MemoryLimit,
        sizes: &Sizes,
    ) -> Result<Source> {
        let decoding = options.decoding();
        match &self.content {
            Content::Bytes(bytes) => Source::from_bytes(bytes.clone(), decoding, sizes),
            // Read whole, it is checked before any of its grids is answered.
            Content::Packed(_, open) if self.size <= sizes.max_job_bytes() => {
                Source::from_bytes(read_all(open()?)?, decoding, sizes)
            }
            Content::Packed(_, open) => Source::unpacked(open()?, self.size, decoding, sizes),
            #[cfg(feature = "workbooks")]
            Content::Sheet(sheet) => sheet.export(options, memory).map(Source::held),
            Content::Unreadable(error) => Err(error.clone()),
        }
    }
}

/// No member's stream goes beyond its size.
fn read_all(mut stream: Stream) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    stream.read_to_end(&mut bytes).map_err(read_error).map(|_| bytes)
}

/// The results of `next`, up to the first error.
fn until_error<T>(mut next: impl FnMut() -> Result<Option<T>>) -> impl Iterator<Item = Result<T>> {
    let mut has_failed = false;
    let items = std::iter::from_fn(move || {
        let item = if has_failed { None } else { next().transpose() };
        has_failed |= matches!(item, Some(Err(_)));
        item
    });
    items.fuse()
}
