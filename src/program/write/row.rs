//! One record of the results, in any format.

use std::borrow::Cow;

use crate::batch::{Answer, Asked, Outcome};
use crate::cost::Cost;
use crate::program::wording;
use crate::read::Id;
use crate::solve::Solution;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Status {
    Ok,
    Unreachable,
    Error,
    Pass,
    Fail,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ok", "unreachable", "error", "pass", "fail"][self as usize]
    }

    pub fn is_bad(self) -> bool {
        matches!(self, Self::Error | Self::Fail)
    }
}

/// How a solver under `judge` failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fault {
    Wrong,
    Crash,
    Timeout,
    Unreadable,
}

impl Fault {
    pub fn name(self) -> &'static str {
        ["wrong", "crash", "timeout", "unreadable"][self as usize]
    }
}

/// What a solver under `judge` made of a grid.
pub(crate) struct Attempt {
    /// The inner `None` says that there is no path.
    pub answer: Option<Option<Cost>>,
    pub seconds: f64,
    pub fault: Option<Fault>,
}

pub(crate) struct Row<'a> {
    pub source: &'a str,
    /// Unknown only for an expected cost that has no grid.
    pub index: Option<u64>,
    pub query: Option<Asked>,
    pub id: Option<&'a Id>,
    /// The kept values, as far as the last that the record has.
    pub meta: &'a [Option<Id>],
    pub status: Status,
    pub solution: Option<&'a Solution>,
    /// Where the grid or its fault is. Records show it only when they are bad.
    pub line: Option<u64>,
    pub message: Option<Cow<'a, str>>,
    pub warning: Option<String>,
    /// The inner `None` expects the end to be unreachable.
    pub expected: Option<Option<Cost>>,
    pub attempt: Option<&'a Attempt>,
}

impl<'a> Row<'a> {
    #[inline]
    pub fn of(source: &'a str, index: u64, answer: &'a Answer) -> Self {
        let (status, line, message) = match answer.result.as_ref().map(Solution::why_unreachable) {
            Ok(None) => (Status::Ok, answer.line, None),
            Ok(Some(why)) => (Status::Unreachable, answer.line, Some(why.message().into())),
            Err(error) => (Status::Error, error.line(), Some(wording::error(error).into())),
        };
        Self {
            source,
            index: Some(index),
            query: None,
            id: answer.id.as_ref(),
            meta: &answer.meta,
            status,
            solution: answer.result.as_ref().ok(),
            line,
            message,
            warning: None,
            expected: None,
            attempt: None,
        }
    }

    #[inline]
    pub fn of_outcome(outcome: &'a Outcome) -> Self {
        Self {
            query: outcome.query,
            ..Self::of(outcome.source(), outcome.index(), &outcome.answer)
        }
    }

    pub(super) fn ends(&self) -> [Option<(usize, usize)>; 2] {
        self.query.and_then(|query| query.ends).map_or([None; 2], |ends| ends.map(Some))
    }

    /// Each name with its value. `null` is no value.
    pub(super) fn kept<'n>(
        &self,
        names: &'n [String],
    ) -> impl Iterator<Item = (&'n str, Option<&Id>)> {
        let values = self.meta.iter().map(Option::as_ref).chain(std::iter::repeat(None));
        let values = values.map(|value| value.filter(|it| it.is_string || it.text != "null"));
        names.iter().map(String::as_str).zip(values)
    }

    /// The verdict if there is one, as it says more than the status.
    pub(super) fn kind(&self) -> &'static str {
        self.attempt.and_then(|attempt| attempt.fault).map_or(self.status.name(), Fault::name)
    }

    pub(super) fn line_of_fault(&self) -> Option<u64> {
        if self.status.is_bad() { self.line } else { None }
    }

    /// `source:line`, as editors and terminals link it.
    pub fn place(&self) -> String {
        self.line.map_or_else(|| self.source.into(), |line| format!("{}:{line}", self.source))
    }

    /// The id, or else the grid's index, and the number of any query.
    pub fn name(&self) -> String {
        let name = match (self.id, self.index) {
            (Some(id), _) => id.text.to_string(),
            (None, Some(index)) => format!("grid {index}"),
            (None, None) => "a grid".into(),
        };
        match self.query {
            Some(query) => format!("{name}, query {}", query.number),
            None => name,
        }
    }
}
