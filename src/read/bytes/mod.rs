//! Files, pipes and archives as plain bytes that can be read at any offset.

mod cursor;
mod decode;
mod file;
mod source;
mod spool;

pub(crate) use cursor::{Cursor, LineSpan, MAX_HELD_BYTES, line_end};
pub(crate) use decode::{Decoding, Stream};
#[cfg(feature = "cli")]
pub(crate) use decode::{open_text, text};
pub(crate) use source::{Buffered, Source};
