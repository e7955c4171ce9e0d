//! Takes gzip and zstd off a stream, and turns its text into UTF-8.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::GzDecoder;

use crate::error::Error;

pub(crate) type Stream = Box<dyn Read + Send>;

/// How the binary formats start. That of tar stands at an offset.
pub(crate) const ZIP_MAGICS: [&[u8]; 2] = [b"PK\x03\x04", b"PK\x05\x06"];
pub(crate) const PARQUET_MAGIC: &[u8] = b"PAR1\x15";
const TAR_MAGIC: (usize, &[u8]) = (257, b"ustar");
pub(crate) const TAR_HEADER_BYTES: usize = 512;

const MAGIC_BYTES: usize = 4;
/// Around one file or member. An archive can contain itself.
const MAX_LAYERS: usize = 4;
/// What `zstd --long=31` needs.
const MAX_WINDOW_LOG: u32 = if cfg!(target_pointer_width = "64") { 31 } else { 30 };

#[derive(Clone, Copy)]
enum Wrapping {
    Gzip,
    Zstd,
}

impl Wrapping {
    fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// How an input's bytes become UTF-8.
#[derive(Clone, Copy, Default)]
pub(crate) struct Decoding {
    pub encoding: Option<&'static Encoding>,
    /// How far back a reader may go in what has to be decoded in order.
    pub rewind_bytes: u64,
}

impl Decoding {
    /// `None` where text passes as it is. A binary format is no text, whatever the others are.
    fn encoding_of(self, head: &[u8]) -> Option<&'static Encoding> {
        let marked = Encoding::for_bom(head).map(|(encoding, _)| encoding);
        let is_binary = || {
            let mut magics = ZIP_MAGICS.into_iter().chain([PARQUET_MAGIC, b"\x93NUM"]);
            magics.any(|magic| head.starts_with(magic)) || is_tar(head)
        };
        marked.or(self.encoding).filter(|&it| it != UTF_8 && !is_binary())
    }

    /// Where the content starts, in a file that any thread can read as it lies.
    pub(super) fn plain_start(self, head: &[u8]) -> Option<usize> {
        let is_plain = Wrapping::of(head).is_none() && self.encoding_of(head).is_none();
        is_plain.then(|| Encoding::for_bom(head).map_or(0, |(_, length)| length))
    }

    pub fn apply(self, mut stream: Stream) -> io::Result<Stream> {
        let head_bytes = self.encoding.map_or(MAGIC_BYTES, |_| TAR_HEADER_BYTES);
        for _ in 0..=MAX_LAYERS {
            let (head, failure) = read_head(&mut stream, head_bytes);
            let (wrapping, encoding) = (Wrapping::of(&head), self.encoding_of(&head));
            stream = Box::new(io::Cursor::new(head).chain(FailOnce(failure)).chain(stream));
            let Some(wrapping) = wrapping else {
                let mut text = DecodeReaderBytesBuilder::new();
                text.encoding(encoding).strip_bom(true).utf8_passthru(true);
                return Ok(Box::new(text.build(stream)));
            };
            stream = Box::new(Archive::new(wrapping, stream));
        }
        Err(io::Error::other(format!(
            "there are more layers of gzip or zstd than the limit of {MAX_LAYERS}"
        )))
    }
}

/// The oldest tar archives have no magic, and only their first header's checksum shows them.
pub(crate) fn is_tar(head: &[u8]) -> bool {
    let has_checksum = |bytes: &[u8]| {
        let mut header = tar::Header::from_byte_slice(bytes).clone();
        let stated = header.cksum().ok();
        header.set_cksum();
        bytes.contains(&0) && stated == header.cksum().ok()
    };
    head.get(TAR_MAGIC.0..).is_some_and(|rest| rest.starts_with(TAR_MAGIC.1))
        || head.get(..TAR_HEADER_BYTES).is_some_and(has_checksum)
}

/// Opens a list or a file of answers, which may be wrapped in any way that a grid's file may.
pub(crate) fn open_text(path: &std::path::Path) -> io::Result<BufReader<Stream>> {
    text(Box::new(std::fs::File::open(path)?))
}

pub(crate) fn text(stream: Stream) -> io::Result<BufReader<Stream>> {
    Ok(BufReader::with_capacity(64 << 10, Decoding::default().apply(stream)?))
}

/// A failure within a container comes through its member as it was.
pub(crate) fn read_error(cause: io::Error) -> Error {
    cause.downcast().unwrap_or_else(|cause| Error::from_io("cannot read", cause))
}

/// The first bytes. A line end stops it early, so that a co-process's short first line is not
/// held back.
fn read_head(stream: &mut Stream, length: usize) -> (Vec<u8>, Option<io::Error>) {
    let mut head = Vec::new();
    while head.len() < length && !head.contains(&b'\n') {
        match stream.take(1).read_to_end(&mut head) {
            Ok(0) => break,
            Ok(_) => {}
            Err(failure) => return (head, Some(failure)),
        }
    }
    (head, None)
}

/// Puts an error back in its place in a stream.
struct FailOnce(Option<io::Error>);

impl Read for FailOnce {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}

/// Every member of an archive in turn.
///
/// A checksum comes after its data, so the data is released a block at a time, and a block in which
/// a fault shows is dropped. That goes for an early end too, which is how some damage shows. A
/// member's first block is large, so that nothing of a small member is released unchecked.
struct Archive {
    format: Wrapping,
    member: Option<Member>,
    block: io::Cursor<Vec<u8>>,
    /// Whether some of this member has been released.
    is_unchecked: bool,
}

enum Member {
    Gzip(Box<GzDecoder<BufReader<Stream>>>),
    Zstd(zstd::Decoder<'static, BufReader<Stream>>),
    /// Between two members.
    Boundary(BufReader<Stream>),
}

impl Archive {
    const FIRST_BLOCK_BYTES: usize = 4 << 20;
    const BLOCK_BYTES: usize = 256 << 10;

    fn new(format: Wrapping, stream: Stream) -> Self {
        let member = Some(Member::Boundary(BufReader::with_capacity(64 << 10, stream)));
        Self { format, member, block: io::Cursor::default(), is_unchecked: false }
    }

    fn next_block(&mut self) -> io::Result<()> {
        self.block.set_position(0);
        let block = self.block.get_mut();
        block.clear();
        let most = if self.is_unchecked { Self::BLOCK_BYTES } else { Self::FIRST_BLOCK_BYTES };
        let mut fill = |member: &mut dyn Read| -> io::Result<bool> {
            // With one byte more, a member of just that size is read to its checksum.
            self.is_unchecked = member.take(most as u64 + 1).read_to_end(block)? > most;
            Ok(self.is_unchecked)
        };
        self.member = match self.member.take() {
            Some(Member::Gzip(mut member)) => Some(match fill(&mut member)? {
                true => Member::Gzip(member),
                false => Member::Boundary(member.into_inner()),
            }),
            Some(Member::Zstd(mut member)) => Some(match fill(&mut member)? {
                true => Member::Zstd(member),
                false => Member::Boundary(member.finish()),
            }),
            Some(Member::Boundary(stream)) => self.next_member(stream)?,
            None => None,
        };
        Ok(())
    }

    fn next_member(&self, mut stream: BufReader<Stream>) -> io::Result<Option<Member>> {
        // Tape tools pad an archive with zeros, and editors add a line end.
        while matches!(stream.fill_buf()?, [0 | b'\r' | b'\n', ..]) {
            stream.consume(1);
        }
        if stream.buffer().is_empty() {
            return Ok(None);
        }
        if let Wrapping::Gzip = self.format {
            return Ok(Some(Member::Gzip(Box::new(GzDecoder::new(stream)))));
        }
        let mut decoder = zstd::Decoder::with_buffer(stream)?.single_frame();
        decoder.window_log_max(MAX_WINDOW_LOG)?;
        Ok(Some(Member::Zstd(decoder)))
    }

    fn explain(&self, cause: &io::Error) -> io::Error {
        let name = if let Wrapping::Gzip = self.format { "gzip" } else { "zstd" };
        let fault = match cause.kind() {
            ErrorKind::UnexpectedEof => "cut short".into(),
            _ => format!("damaged ({cause})"),
        };
        let advice =
            if self.is_unchecked { ", so distrust all earlier results from it" } else { "" };
        io::Error::new(cause.kind(), format!("the {name} data is {fault}{advice}"))
    }
}

impl Read for Archive {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.fill_buf()?.is_empty() && self.member.is_some() {
            if let Err(cause) = self.next_block() {
                self.block.get_mut().clear();
                return Err(self.explain(&cause));
            }
        }
        self.block.read(buffer)
    }
}
