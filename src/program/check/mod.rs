//! Holds outcomes against expected answers.

mod claim;
mod key;
mod list;
mod paired;
mod saved;

use std::path::Path;
use std::sync::Arc;

pub(crate) use claim::{Claim, PathInspector, claims};
use key::Key;
use list::List;
use paired::Paired;

use crate::batch::{Answer, Discovery, Input, Outcome};
use crate::cost::Cost;
use crate::error::Result;
use crate::names::name_of;
use crate::read::{Expected, Id};
use crate::solve::Solution;

/// What is wrong with a grid, if anything is.
pub(crate) enum Verdict {
    Pass,
    Fail(String),
    /// It cannot be checked.
    Error(String),
    /// The outcome is an error itself.
    Unanswered,
}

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

pub(crate) struct Checker {
    answers: Answers,
    standard: Standard,
}

/// How an answer is held against what is expected.
#[derive(Clone, Copy)]
pub(crate) struct Standard {
    pub tolerance: f64,
}

enum Answers {
    InRecords,
    Key(Box<Key>),
    Paired(Paired),
    List(List),
}

impl Checker {
    /// `inputs` are all that were found, those of other shards too.
    pub fn new(expected: Option<&Path>, standard: Standard, inputs: &[Input]) -> Result<Self> {
        let answers = match expected {
            None => Answers::InRecords,
            Some(folder) if folder.is_dir() => Answers::Paired(Paired::index(folder, inputs)?),
            Some(file) => {
                let (name, text) = (name_of(file), saved::open(file)?);
                if list::starts(text.head()) {
                    Answers::List(List::read(name, text.all())?)
                } else {
                    Answers::Key(Box::new(Key::read(name, text)?))
                }
            }
        };
        Ok(Self { answers, standard })
    }

    /// Whether it needs every grid, in order, to tell whose cost is whose.
    pub fn counts_grids(&self) -> bool {
        matches!(self.answers, Answers::List(_))
    }

    pub fn start_source(&mut self, input: &Input, name: &str) {
        if let Answers::Paired(paired) = &mut self.answers {
            paired.start_source(input, name);
        }
    }

    /// The verdict, and the expected cost if there is one.
    #[inline]
    pub fn judge(&mut self, outcome: &Outcome) -> (Verdict, Option<Option<Cost>>) {
        let expected = match &mut self.answers {
            Answers::InRecords if outcome.query.is_some() => outcome.answer.expected.as_ref().ok_or(
                "the query has no expected cost; add a column named expected, or use --expected",
            ),
            Answers::InRecords => outcome.answer.expected.as_ref().ok_or(
                "the grid has no expected cost; add one, or name it with --expected-key or --expected",
            ),
            Answers::Key(key) => key.claim(outcome).ok_or("the --expected file has no cost for this grid"),
            Answers::Paired(paired) => paired.claim(),
            Answers::List(list) => list.claim().ok_or("the --expected list has no more costs"),
        };
        let expected = expected.map_err(String::from).and_then(Expected::cost);
        let stated = expected.as_ref().ok().copied();
        let verdict = match (outcome.result(), expected) {
            (Err(_), _) => Verdict::Unanswered,
            (Ok(_), Err(why)) => Verdict::Error(why),
            (Ok(solution), Ok(expected)) => {
                self.standard.judge(solution, expected, &outcome.answer)
            }
        };
        (verdict, stated)
    }

    /// The expected costs that found no grid.
    pub fn orphans(self, scope: &Scope<'_>) -> Vec<Orphan> {
        match self.answers {
            Answers::InRecords => Vec::new(),
            Answers::Key(key) => key.orphans(scope),
            Answers::Paired(paired) => paired.orphans(scope),
            Answers::List(list) => list.orphans(),
        }
    }
}

impl Standard {
    #[inline]
    pub fn judge(&self, solution: &Solution, expected: Option<Cost>, answer: &Answer) -> Verdict {
        let cost = solution.cost();
        let claims = answer.note.as_ref().and_then(|note| note.downcast_ref::<Vec<Claim>>());
        if !self.agree(cost, expected) {
            return Verdict::Fail(format!("expected {}, found {}", shown(expected), shown(cost)));
        }
        claims.map_or(Verdict::Pass, |claims| self.judge_paths(cost, claims, "the record's"))
    }

    pub fn judge_paths(&self, best: Option<Cost>, claims: &[Claim], whose: &str) -> Verdict {
        let fault = |claim: &Claim| match claim {
            Claim::Unreadable(why) => Some(Verdict::Error(format!("{whose} {why}"))),
            Claim::Illegal(why) => Some(Verdict::Fail(format!("{whose} path is not legal: {why}"))),
            Claim::Costs(own) if self.agree(best, Some(*own)) => None,
            Claim::Costs(own) => Some(Verdict::Fail(format!(
                "{whose} path costs {own}, but the best costs {}",
                shown(best)
            ))),
        };
        claims.iter().find_map(fault).unwrap_or(Verdict::Pass)
    }

    #[inline]
    pub fn agree(&self, found: Option<Cost>, expected: Option<Cost>) -> bool {
        const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        match (found, expected) {
            (Some(Cost::Int(found)), Some(Cost::Int(expected))) => found == expected,
            // An integer that was written as 7.0 is still exact.
            (Some(Cost::Int(found)), Some(Cost::Decimal(expected)))
                if expected.fract() == 0.0 && expected.abs() <= EXACT_FLOATS =>
            {
                found == expected as i128
            }
            (Some(found), Some(expected)) => {
                let (found, expected) = (found.to_f64(), expected.to_f64());
                let scale = found.abs().max(expected.abs());
                scale.is_finite() && (found - expected).abs() <= self.tolerance * scale
            }
            (found, expected) => found.is_none() && expected.is_none(),
        }
    }
}

/// A cost in a message.
pub(crate) fn shown(cost: Option<Cost>) -> String {
    cost.map_or("unreachable".into(), |cost| cost.to_string())
}
