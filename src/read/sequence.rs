//! Doubts that only the order of a source's records can raise.
//!
//! Neighbouring records may be read by different threads, so each leaves [`Clues`], which a
//! [`Sequence`] reviews once they are in order.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

use unicode_normalization::UnicodeNormalization;

use crate::error::Warning;

/// So that memory does not grow with a file. Ids that take turns bring back the first ones too.
const MAX_REMEMBERED_IDS: usize = 200_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Clues {
    /// What ended a grid of delimited text.
    pub boundary: Option<Boundary>,
    /// The lines above it that were skipped as titles or headers.
    pub text_lines: u32,
    /// Whether it starts afresh, as a file does that was joined on.
    pub has_new_header: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Boundary {
    BlankLine {
        cols: u32,
        /// Label columns, which a continuation would have too.
        labels: u8,
        /// Whether it has no id or title of its own.
        is_bare: bool,
        forced_header: Option<u32>,
    },
    /// With a hash that is the same for ids that a person would take for one.
    ChangeOfId(u64),
}

impl Boundary {
    pub(super) fn change_of_id(id: &str) -> Self {
        let mut hasher = DefaultHasher::new();
        let letters = id.trim_end_matches('.').nfkd().flat_map(char::to_lowercase);
        letters.for_each(|letter| hasher.write_u32(letter.into()));
        Self::ChangeOfId(hasher.finish())
    }
}

#[derive(Default)]
pub(crate) struct Sequence {
    last: Option<Boundary>,
    ids: HashSet<u64>,
    text_lines: u64,
    cells: u64,
}

impl Sequence {
    /// `cells` is the size of the record's grid, or `None` if it is in error.
    #[inline]
    pub fn review(&mut self, clues: &Clues, cells: Option<u64>) -> Option<Warning> {
        self.cells = self.cells.saturating_add(cells.unwrap_or(u64::MAX));
        let last = std::mem::replace(&mut self.last, clues.boundary);
        if *clues == Clues::default() {
            return None;
        }
        let of_text = self.review_text(clues);
        self.review_boundary(last, clues).or(of_text)
    }

    fn review_text(&mut self, clues: &Clues) -> Option<Warning> {
        self.text_lines += u64::from(clues.text_lines);
        if clues.text_lines == 0 || !(1..=self.text_lines / 2).contains(&self.cells) {
            return None;
        }
        let fact = "most of this input was skipped as text, so it may hold no grid at all";
        Some(Warning::new(fact, "remove the text, or pass it with `skip_rows`"))
    }

    fn review_boundary(&mut self, last: Option<Boundary>, clues: &Clues) -> Option<Warning> {
        match (last, clues.boundary?) {
            (_, Boundary::ChangeOfId(id)) => {
                if clues.has_new_header {
                    self.ids.clear();
                }
                let is_back =
                    self.ids.contains(&id) || last == clues.boundary && !clues.has_new_header;
                if self.ids.len() < MAX_REMEMBERED_IDS {
                    self.ids.insert(id);
                }
                let fact =
                    "an earlier grid has this id, or one that differs only in letter case or form";
                let hint = "if they are one grid, give its rows one id and keep them together";
                is_back.then(|| Warning::new(fact, hint))
            }
            (
                Some(Boundary::BlankLine {
                    cols: above, labels, forced_header: header_above, ..
                }),
                Boundary::BlankLine { cols, is_bare, forced_header, .. },
            ) => {
                let is_as_wide = [above, above + u32::from(labels)].contains(&cols);
                let has_header = forced_header.is_some() && forced_header == header_above;
                let fact =
                    "a blank line was taken to start a new grid, though the width is the same";
                let hint = "say `blank_lines=split` or `blank_lines=skip`";
                (is_bare && is_as_wide && !has_header).then(|| Warning::new(fact, hint))
            }
            _ => None,
        }
    }
}
