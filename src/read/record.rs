//! What an input says about a grid, besides its cells.

use compact_str::CompactString;

use super::expected::Expected;
use super::options::ReadOptions;
use super::sequence::Clues;
use super::usage::Usage;
use crate::error::{Error, Result, Warning};

/// No id may be longer.
pub(crate) const MAX_ID_BYTES: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Record {
    /// Where the record starts, in a text format.
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub warnings: Vec<Warning>,
    pub expected: Option<Expected>,
    /// The text of each path that it states. Kept only when answers are wanted.
    pub paths: Vec<(PathKey, Vec<u8>)>,
    pub has_decimal_commas: bool,
    pub clues: Clues,
    pub usage: Usage,
}

impl Record {
    /// Only the first warning of a kind is kept.
    #[cold]
    pub fn warn(&mut self, warning: Warning) {
        if self.warnings.iter().all(|earlier| earlier.hint() != warning.hint()) {
            self.warnings.push(warning);
        }
    }

    /// Adds what holds for a whole record of any format.
    #[inline]
    pub fn conclude(&mut self, options: &ReadOptions) {
        if let Some(id) = &self.id {
            if self.usage != Usage::ROWS {
                self.usage = self.usage.with(Usage::KEYED_ID);
            }
            if id.is_garbled() {
                let fact = "the id has bytes that could not be decoded";
                self.warn(Warning::new(fact, "name the input's encoding with `encoding`"));
            }
        }
        if let Some(warning) = options.blocked.list_warning(self.has_decimal_commas) {
            self.warn(warning);
        }
    }

    /// Two answers that differ cannot both be right.
    pub fn expect(&mut self, cost: Expected) {
        let differs = self.expected.as_ref().is_some_and(|earlier| *earlier != cost);
        self.expected = Some(if differs { Expected::Conflicting } else { cost });
    }
}

/// Where a record states a path.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PathKey {
    Path,
    Moves,
    Start,
}

impl PathKey {
    pub const ALL: [Self; 3] = [Self::Path, Self::Moves, Self::Start];

    pub fn name(self) -> &'static str {
        ["path", "moves", "start"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Id {
    pub text: CompactString,
    /// False for a number or another JSON value, which is written back as it came.
    pub is_string: bool,
}

impl Id {
    #[inline(always)]
    pub fn string(text: &[u8]) -> Result<Self> {
        if text.len() > MAX_ID_BYTES {
            return Err(Self::too_long());
        }
        let text =
            CompactString::from_utf8(text).unwrap_or_else(|_| CompactString::from_utf8_lossy(text));
        Ok(Self { text, is_string: true })
    }

    /// Whether some of its bytes could not be decoded, so that two ids might look alike.
    #[inline]
    pub fn is_garbled(&self) -> bool {
        !self.text.is_ascii() && self.text.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn too_long() -> Error {
        Error::input(format!("the id is longer than the limit of {MAX_ID_BYTES} bytes"))
    }
}
