//! Files, pipes and archives as plain bytes that can be read at any offset.

mod cursor;
mod decode;
mod file;
mod package;
mod source;
mod spool;

pub(crate) use cursor::{Cursor, LineSpan, MAX_HELD_BYTES, line_end};
pub(crate) use decode::text;
pub(crate) use decode::{Decoding, Stream, open_text};
pub(super) use decode::{PARQUET_MAGIC, TAR_HEADER_BYTES, ZIP_MAGICS, is_tar, read_error};
pub(crate) use package::{Package, Slice};
pub(crate) use source::{Buffered, Source};
