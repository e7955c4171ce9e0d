//! Holds results against expected answers.

mod claim;
mod contest;
mod key;
mod list;
mod paired;
mod saved;
mod saved_parquet;
mod standard;

use std::path::Path;
use std::sync::Arc;

pub(crate) use contest::{Contest, answers_to};
pub(crate) use key::Key;
use list::List;
pub(crate) use list::{costs_in, without_case_number};
use paired::Paired;
pub(crate) use standard::{Evidence, Standard, shown};

use crate::error::Result;
use crate::inputs::{Discovery, Input};
use crate::names::name_of;
use crate::read::{Expected, Id};
use crate::row::Row;

/// An expected cost that no grid claimed.
pub(crate) struct Orphan {
    pub source: Arc<str>,
    pub index: Option<u64>,
    pub query: Option<u64>,
    pub id: Option<Id>,
    pub expected: Expected,
}

/// Which inputs a run answers for.
pub(crate) struct Scope<'a> {
    pub read: &'a [Input],
    /// The inputs of all other shards, if this run is the one to report files that are gone.
    pub other_shards: Option<&'a [Input]>,
    pub walk: &'a Discovery,
}

/// The answers that lie apart from their grids, which are handed out to the rows in order.
pub(crate) enum Answers {
    /// With the entries that have found their grids.
    Key(Arc<Key>, Vec<bool>),
    Paired(Paired),
    List(List),
    Contest(Contest),
}

impl Answers {
    /// `inputs` are all that were found, those of other shards too.
    pub fn read(path: &Path, inputs: &[Input], standard: &Standard) -> Result<Self> {
        if path.is_dir() {
            return Ok(Self::Paired(Paired::index(path, inputs)?));
        }
        let (name, text) = (name_of(path), saved::open(path)?);
        if list::starts(text.head(), standard) {
            return Ok(Self::List(List::read(name, text.all(), standard)?));
        }
        let key = Key::read(path, text)?;
        let claimed = vec![false; key.len()];
        Ok(Self::Key(Arc::new(key), claimed))
    }

    /// Beside a contest's tests there may be other inputs, which bring their own answers.
    pub fn are_for(&self, input: &Input) -> bool {
        input.is_test || !matches!(self, Self::Contest(_))
    }

    /// The cost that is expected of a row from this input, or why there is none.
    pub fn claim(
        &mut self,
        row: &Row<'_>,
        input: &Input,
        standard: &Standard,
    ) -> Result<&Expected, &str> {
        match self {
            Self::Key(key, claimed) => {
                key.claim(row, claimed).ok_or("the --expected file has no cost for this grid")
            }
            Self::Paired(paired) => paired.claim(row, input, standard),
            Self::Contest(contest) => contest.claim(row, input, standard),
            Self::List(list) => list.claim().ok_or("the --expected list has no more costs"),
        }
    }

    /// The expected costs that found no grid.
    pub fn orphans(self, scope: &Scope<'_>, standard: &Standard) -> Vec<Orphan> {
        match self {
            Self::Key(key, claimed) => key.orphans(&claimed, scope),
            Self::Paired(paired) => paired.orphans(scope, standard),
            Self::Contest(contest) => contest.orphans(scope, standard),
            Self::List(list) => list.orphans(),
        }
    }
}
