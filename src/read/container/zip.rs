//! Zip archives. `rawzip` reads the directory, and each member is checked as it is inflated.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use flate2::Crc;
use flate2::bufread::DeflateDecoder;
use rawzip::extra_fields::ExtraFieldId;
use rawzip::{CompressionMethod, ReaderAt, ZipArchive, ZipFileHeaderRecord, ZipLocator};

use super::{Content, Member, Members, until_error};
use crate::error::{Error, Result};
use crate::read::bytes::{Package, Stream};
use crate::shield::shielded;

const FORMAT: &str = "the zip archive";

pub(super) struct Archive(Arc<ZipArchive<Bytes>>);

struct Bytes(Arc<Package>);

impl ReaderAt for Bytes {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.0.read_at(buffer, offset)
    }
}

#[derive(Clone, Copy)]
pub(super) enum WorkbookFormat {
    Xlsx,
    Ods,
}

impl Archive {
    pub fn open(package: &Arc<Package>) -> Result<Self> {
        let (bytes, len) = (Bytes(Arc::clone(package)), package.len().unwrap_or(0));
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        shielded(FORMAT, || {
            let located = ZipLocator::new().locate_in_reader(bytes, &mut buffer, len);
            located.map(|archive| Self(Arc::new(archive))).map_err(|(_, cause)| failure(cause))
        })
    }

    /// Goes through the whole directory, so that a bad one is refused before any member is read.
    pub fn workbook_format(&self) -> Result<Option<WorkbookFormat>> {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let (mut entries, mut format) = (self.0.entries(&mut buffer), None);
        let (mut count, mut packed_bytes) = (0, 0u64);
        shielded(FORMAT, || {
            while let Some(entry) = entries.next_entry().map_err(failure)? {
                count += 1;
                packed_bytes = packed_bytes.saturating_add(entry.compressed_size_hint());
                match entry.file_path().as_bytes() {
                    b"xl/workbook.xml" | b"xl\\workbook.xml" => format = Some(WorkbookFormat::Xlsx),
                    b"content.xml" => format = Some(WorkbookFormat::Ods),
                    b"xl/workbook.bin" => {
                        let why = "this is a binary workbook, which is not read; save it as .xlsx";
                        return Err(Error::input(why));
                    }
                    _ => {}
                }
            }
            Ok(())
        })?;
        // Members that share their bytes are how a small file unpacks without end.
        if count < self.0.entries_hint() || packed_bytes > self.0.eocd_offset() {
            return Err(Error::damaged(FORMAT, "its directory does not fit its members"));
        }
        let is_document = || self.with_members(|all| all.flatten().any(|it| it.name == "mimetype"));
        Ok(format.filter(|format| matches!(format, WorkbookFormat::Xlsx) || is_document()))
    }

    pub fn with_members<T>(&self, read: impl FnOnce(Members<'_>) -> T) -> T {
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let mut entries = self.0.entries(&mut buffer);
        read(&mut until_error(|| {
            while let Some(entry) = entries.next_entry().map_err(failure)? {
                if !self.has_same_name_twice(&entry) {
                    let why =
                        "a member's own header does not have the name that the directory gives";
                    return Ok(Some(Member::fault(&name_of(&entry), Error::damaged(FORMAT, why))));
                }
                if !entry.is_dir() {
                    return Ok(Some(self.member_of(&entry)));
                }
            }
            Ok(None)
        }))
    }

    /// No checksum covers a name, which decides whether a member is read and how. But it is stored
    /// both in the directory and before the member.
    fn has_same_name_twice(&self, entry: &ZipFileHeaderRecord<'_>) -> bool {
        const LENGTH_AT: usize = 26;
        const NAME_AT: usize = 30;
        let name = entry.file_path().as_bytes();
        let mut header = vec![0; NAME_AT + name.len()];
        // Old Windows tools vary the slashes and the code page between the two.
        let plain = |&byte: &u8| if byte == b'\\' { b'/' } else { byte.min(0x80) };
        self.0.get_ref().read_exact_at(&mut header, entry.local_header_offset()).is_ok()
            && header[LENGTH_AT..][..2] == (name.len() as u16).to_le_bytes()
            && header[NAME_AT..].iter().map(plain).eq(name.iter().map(plain))
    }

    fn member_of(&self, entry: &ZipFileHeaderRecord<'_>) -> Member {
        let (name, size) = (name_of(entry), entry.uncompressed_size_hint());
        if entry.mode().is_symlink() {
            return Member::link(&name);
        }
        if entry.flags().is_encrypted() {
            let why = "this member of the zip archive is encrypted; unpack it with its password";
            return Member::file(&name, 0, Content::Unreadable(Error::input(why)));
        }
        let (archive, place) = (Arc::clone(&self.0), entry.wayfinder());
        let (method, wanted_crc) = (entry.compression_method(), entry.crc32());
        let open = move || {
            let locate = || Ok(archive.get_entry(place).map_err(failure)?.compressed_data_range());
            let (start, end) = shielded(FORMAT, locate)?;
            let packed = archive.get_ref().0.slice(start..end.min(u64::MAX - 1));
            let buffer_bytes = end.saturating_sub(start).clamp(1, 64 << 10) as usize;
            let stream = inflated(method, BufReader::with_capacity(buffer_bytes, packed))?;
            Ok(Box::new(Checked { stream, left: size, crc: Crc::new(), wanted_crc }) as Stream)
        };
        Member::file(&name, size, Content::Packed(Arc::clone(&self.0.get_ref().0), Box::new(open)))
    }
}

fn inflated(
    method: CompressionMethod,
    packed: BufReader<impl Read + Send + 'static>,
) -> Result<Stream> {
    Ok(match method {
        CompressionMethod::STORE => Box::new(packed),
        CompressionMethod::DEFLATE => Box::new(DeflateDecoder::new(packed)),
        CompressionMethod::ZSTD => Box::new(
            zstd::Decoder::with_buffer(packed).map_err(|cause| Error::damaged(FORMAT, cause))?,
        ),
        _ => {
            return Err(Error::input(format!(
                "this member is compressed by zip method {method}, which is not supported; unpack the archive"
            )));
        }
    })
}

/// Tools that write names in a legacy encoding may add them in UTF-8, after a version and the
/// checksum of the legacy name. Old Windows tools write backslashes.
fn name_of(entry: &ZipFileHeaderRecord<'_>) -> Vec<u8> {
    let legacy = entry.file_path().as_bytes();
    let unicode = entry.extra_fields().find_map(|(id, field)| {
        let (&[1, a, b, c, d], name) = field.split_first_chunk()? else { return None };
        let is_current = rawzip::crc32(legacy) == u32::from_le_bytes([a, b, c, d]);
        (id == ExtraFieldId::INFO_ZIP_UNICODE_PATH && is_current).then_some(name)
    });
    unicode.unwrap_or(legacy).iter().map(|&byte| if byte == b'\\' { b'/' } else { byte }).collect()
}

fn failure(cause: rawzip::Error) -> Error {
    Error::damaged(FORMAT, cause)
}

/// Holds a member against its size and checksum. The last bytes are released only if both agree,
/// so the last grid of a damaged member never gets a cost.
struct Checked {
    stream: Stream,
    left: u64,
    crc: Crc,
    wanted_crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |why: &dyn std::fmt::Display| {
            io::Error::other(format!(
                "the zip member is damaged ({why}), so distrust earlier results from it too"
            ))
        };
        let count = self.stream.read(buffer).map_err(|cause| damaged(&cause))?;
        self.crc.update(&buffer[..count]);
        let has_ended_early = count == 0 && !buffer.is_empty() && self.left > 0;
        if has_ended_early || count as u64 > self.left {
            return Err(damaged(&"its size is not the one stated"));
        }
        self.left -= count as u64;
        if self.left == 0 && self.crc.sum() != self.wanted_crc {
            return Err(damaged(&"its checksum does not match"));
        }
        Ok(count)
    }
}
