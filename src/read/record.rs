//! What an input says about a grid, besides its cells.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::expected::Expected;
use super::options::ReadOptions;
use super::sequence::Boundary;
use super::series::SeriesDetails;
use super::usage::Usage;
use crate::error::{Error, Result};

/// No id may be longer.
pub(crate) const MAX_ID_BYTES: usize = 64 << 10;
/// Nor may a value that is kept. A stream can go back this far to copy it.
pub(crate) const MAX_KEPT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Record {
    /// Where the record starts, in a text format.
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub details: Details,
    pub has_decimal_commas: bool,
    pub boundary: Boundary,
    pub usage: Usage,
}

/// What most records do not have.
#[derive(Default)]
pub(crate) struct Details {
    /// The values of the names to keep, in their order, as far as the last that was found.
    pub meta: Vec<Option<Id>>,
    pub expected: Option<Expected>,
    /// The text of each path that it states. Kept only when answers are wanted.
    pub paths: Vec<(PathKey, Vec<u8>)>,
    /// The width and height of a raster's cells.
    pub cell_size: Option<(f64, f64)>,
    pub series: Option<Box<SeriesDetails>>,
}

impl Details {
    pub const NONE: Self =
        Self { meta: Vec::new(), expected: None, paths: Vec::new(), cell_size: None, series: None };

    /// `None` if there are none.
    #[inline(always)]
    pub fn boxed(self) -> Option<Box<Self>> {
        let Self { meta, expected, paths, cell_size, series } = self;
        let has_any = !meta.is_empty()
            || expected.is_some()
            || !paths.is_empty()
            || cell_size.is_some()
            || series.is_some();
        if has_any {
            Some(Box::new(Self { meta, expected, paths, cell_size, series }))
        } else {
            None
        }
    }

    pub fn kept_mut(&mut self, slot: usize) -> &mut Option<Id> {
        self.meta.resize(self.meta.len().max(slot + 1), None);
        &mut self.meta[slot]
    }

    /// About how much memory a box of them takes.
    pub fn bytes(&self) -> usize {
        let kept = self.meta.iter().flatten().map(|value| size_of::<Id>() + value.text.len());
        let paths = self.paths.iter().map(|(_, text)| text.len());
        size_of::<Self>() + kept.chain(paths).sum::<usize>()
    }
}

impl Record {
    pub fn keep(&mut self, slot: usize, value: Id) {
        *self.details.kept_mut(slot) = Some(value);
    }

    pub fn kept(&self, slot: usize) -> Option<&Id> {
        self.details.meta.get(slot)?.as_ref()
    }

    /// Applies the rules that hold for a whole record of any format.
    #[inline]
    pub fn conclude(&mut self, options: &ReadOptions) -> Result<()> {
        if self.id.is_some() && self.usage != Usage::ROWS {
            self.usage = self.usage.with(Usage::KEYED_ID);
        }
        // Two ids could otherwise look alike, and their rows be taken for one grid.
        let label = self.details.series.as_ref().and_then(|series| series.label.as_ref());
        if self.id.iter().chain(label).chain(self.details.meta.iter().flatten()).any(Id::is_garbled)
        {
            let error = Error::input("the id or a kept value has bytes that could not be decoded");
            return Err(error.with_hint("name the input's encoding with `encoding`"));
        }
        options.blocked.check_for_list(self.has_decimal_commas)
    }

    /// Notes the names to keep that it has, even if its grid is bad.
    #[inline]
    pub fn note_usage(&mut self) {
        for slot in (0..self.details.meta.len()).filter(|&slot| self.details.meta[slot].is_some()) {
            self.usage = self.usage.with(Usage::kept(slot));
        }
    }

    /// Two answers that differ cannot both be right.
    pub fn expect(&mut self, cost: Expected) {
        let differs = self.details.expected.as_ref().is_some_and(|earlier| *earlier != cost);
        self.details.expected = Some(if differs { Expected::Conflicting } else { cost });
    }
}

/// Where a record states a path.
#[derive(Clone, Copy, PartialEq, Hash)]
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

/// An id, or another value that is carried into the results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    /// Whether some of its bytes could not be decoded.
    #[inline]
    pub fn is_garbled(&self) -> bool {
        !self.text.is_ascii() && self.text.contains(char::REPLACEMENT_CHARACTER)
    }

    pub fn too_long() -> Error {
        Error::input(format!("the id is longer than the limit of {MAX_ID_BYTES} bytes"))
    }
}
