//! Lines that may part two grids with no blank line between them: a header or a comment that comes again.

use std::hash::{DefaultHasher, Hasher};

use crate::error::Error;

/// The lines are kept as hashes, so that a dialect stays cheap to copy.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Dividers {
    /// With its length, which rules out nearly every row.
    header: Option<(usize, u64)>,
    comment: Option<u64>,
}

impl Dividers {
    /// `later` are the comments among the first rows and after them.
    pub fn new<'a>(
        header: Option<&[u8]>,
        above: Option<&[u8]>,
        later: impl Iterator<Item = &'a [u8]>,
    ) -> Self {
        let mut later = later.map(hash_without_digits);
        let repeated = later.next().filter(|first| later.any(|other| other == *first));
        let header = header.map(|header| (header.len(), hash(header.iter())));
        Self { header, comment: repeated.or(above.map(hash_without_digits)) }
    }

    #[inline]
    pub fn has_header(&self, line: &[u8]) -> bool {
        self.header
            .is_some_and(|(length, header)| line.len() == length && hash(line.iter()) == header)
    }

    /// `# slice 1` counts as `# slice 0` again.
    pub fn has_comment(&self, line: &[u8]) -> bool {
        self.comment == Some(hash_without_digits(line))
    }

    pub fn doubt() -> Error {
        Error::doubt(
            "a header or a comment comes again above this row, so the rows could be several grids or one",
            "say `blank_lines=split` for several, or `blank_lines=skip` for one",
        )
    }
}

fn hash_without_digits(line: &[u8]) -> u64 {
    hash(line.trim_ascii().iter().filter(|byte| !byte.is_ascii_digit()))
}

fn hash<'a>(bytes: impl Iterator<Item = &'a u8>) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.for_each(|&byte| hasher.write_u8(byte));
    hasher.finish()
}
