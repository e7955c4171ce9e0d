//! An event of a run, as a cache entry holds it. Errors and warnings are already in words.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::batch::{Answer, Event, Note, PassedOverKind};
use crate::error::{Error, ErrorKind, Warning};
use crate::program::check::Claim;
use crate::program::wording;
use crate::read::{Expected, Id, Usage};
use crate::solve::{SavedSolution, Solution};

#[derive(Serialize, Deserialize)]
pub(super) enum Saved {
    Source(String),
    Answer(u64, Box<SavedAnswer>),
    Warning(Option<u64>, String),
    EmptySource,
    PassedOver(PassedOverKind),
}

#[derive(Serialize, Deserialize)]
pub(super) struct SavedAnswer {
    /// An error is its line and its message.
    result: Result<SavedSolution, (Option<u64>, String)>,
    line: Option<u64>,
    id: Option<Id>,
    meta: Vec<Option<Id>>,

    expected: Option<Expected>,
    claims: Option<Vec<Claim>>,
    usage: Usage,
}

impl Saved {
    /// `None` for what another try might not repeat, such as a failed read.
    pub fn of(event: &Event) -> Option<Self> {
        Some(match event {
            Event::Source { name, .. } => Self::Source(name.to_string()),
            Event::Answer { index, answer } => {
                Self::Answer(*index, Box::new(SavedAnswer::of(answer)?))
            }
            Event::Warning { line, warning } => Self::Warning(*line, wording::warning(warning)),
            Event::EmptySource => Self::EmptySource,
            Event::PassedOver(kind) => Self::PassedOver(kind.clone()),
            Event::InputStart(_) | Event::InputEnd | Event::Printed(_) => return None,
        })
    }

    pub fn into_event(self, input: usize) -> Event {
        match self {
            Self::Source(name) => Event::Source { input, name: name.into() },
            Self::Answer(index, answer) => Event::Answer { index, answer: answer.restored() },
            Self::Warning(line, text) => {
                Event::Warning { line, warning: Warning::without_hint(text) }
            }
            Self::EmptySource => Event::EmptySource,
            Self::PassedOver(kind) => Event::PassedOver(kind),
        }
    }
}

impl SavedAnswer {
    fn of(answer: &Answer) -> Option<Self> {
        let result = match &answer.result {
            Ok(solution) => Ok(solution.saved()),
            Err(error) if error.kind() == ErrorKind::Input => {
                Err((error.line(), wording::error(error)))
            }
            Err(_) => return None,
        };
        Some(Self {
            result,
            line: answer.line,
            id: answer.id.clone(),
            meta: answer.meta.clone(),

            expected: answer.expected.clone(),
            claims: answer.note.as_ref().and_then(|note| note.downcast_ref().cloned()),
            usage: answer.usage,
        })
    }

    fn restored(self) -> Answer {
        let Self { result, line, id, meta, expected, claims, usage } = self;
        let result = result.map_err(|(line, message)| Error::input(message).with_line(line));
        Answer {
            result: result.map(Solution::restored),
            line,
            id,
            meta,

            expected,
            note: claims.map(|claims| Arc::new(claims) as Note),
            usage,
            ..Answer::placeholder()
        }
    }
}
