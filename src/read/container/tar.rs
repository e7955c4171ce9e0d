//! Tar archives. The `tar` crate reads the headers, and a member is the range of bytes after one.

use std::cell::Cell;
use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use tar::{Entry, EntryType};

use super::{Content, Member, Members, until_error};
use crate::error::{Error, Result};
use crate::read::bytes::{Package, Slice};
use crate::shield::shielded;

const FORMAT: &str = "the tar archive";
const BLOCK_BYTES: u64 = 512;
/// The most names, attributes and padding between two members. The crate holds names whole.
const MAX_HEADER_BYTES: u64 = 16 << 20;

pub(super) fn with_members<T>(package: &Arc<Package>, read: impl FnOnce(Members<'_>) -> T) -> T {
    let allowance = Cell::new(0);
    let mut archive =
        tar::Archive::new(Headers { slice: package.slice(0..u64::MAX), allowance: &allowance });
    // Reading to the very end finds archives that were joined, and the checksum of a gzip layer.
    archive.set_ignore_zeros(true);
    let mut entries = match archive.entries_with_seek() {
        Ok(entries) => entries,
        Err(cause) => return read(&mut [Err(failure(cause))].into_iter()),
    };
    let mut end = 0;
    read(&mut until_error(|| {
        // In a stream, each member has been read by now, and has reported any failure.
        while package.len().is_some() || !package.has_failed() {
            allowance.set(MAX_HEADER_BYTES);
            let Some(mut entry) = shielded(FORMAT, || entries.next().transpose().map_err(failure))?
            else {
                let has_end_mark = package.reached().saturating_sub(end) >= BLOCK_BYTES;
                let cut = || Error::damaged(FORMAT, "it lacks the zeros that end one");
                return if has_end_mark { Ok(None) } else { Err(cut()) };
            };
            end = entry.raw_file_position().saturating_add(entry.size());
            if let Some(member) = shielded(FORMAT, || member_of(&mut entry, package))? {
                return Ok(Some(Member {
                    is_cut: package.len().is_some_and(|len| len < end),
                    ..member
                }));
            }
        }
        Ok(None)
    }))
}

/// `None` for a directory, a device and the like.
fn member_of(entry: &mut Entry<'_, Headers<'_>>, package: &Arc<Package>) -> Result<Option<Member>> {
    let kind = entry.header().entry_type();
    let name = entry.path_bytes().into_owned();
    if kind.is_symlink() || kind.is_hard_link() {
        return Ok(Some(Member::link(&name)));
    }
    let is_file = matches!(kind, EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse);
    // Old archives mark a directory only by its slash.
    if !is_file || name.ends_with(b"/") {
        return Ok(None);
    }
    let mut attributes = entry.pax_extensions().map_err(failure)?.into_iter().flatten().flatten();
    if kind.is_gnu_sparse() || attributes.any(|it| it.key_bytes().starts_with(b"GNU.sparse.")) {
        let why = "this member is stored as a sparse file, which is not read; unpack the archive";
        return Ok(Some(Member::file(&name, 0, Content::Unreadable(Error::input(why)))));
    }
    let (start, size, outer) = (entry.raw_file_position(), entry.size(), Arc::clone(package));
    let end = start.saturating_add(size).min(u64::MAX - 1);
    let open = Box::new(move || Ok(Box::new(outer.slice(start..end)) as _));
    Ok(Some(Member::file(&name, size, Content::Packed(Arc::clone(package), open))))
}

fn failure(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| Error::damaged(FORMAT, cause))
}

/// What the crate reads through.
struct Headers<'a> {
    slice: Slice,
    allowance: &'a Cell<u64>,
}

impl Read for Headers<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.slice.read(buffer)?;
        let left = self.allowance.get().checked_sub(count as u64);
        let too_long = || io::Error::other("a header is longer than the limit of 16 MiB");
        self.allowance.set(left.ok_or_else(too_long)?);
        Ok(count)
    }
}

impl Seek for Headers<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.slice.seek(to)
    }
}
