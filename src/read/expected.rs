//! An expected cost, as an input states it.

use serde::{Deserialize, Serialize};

use crate::cost::{Cost, as_text};
use crate::error::quoted;
use crate::grid::Cell;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::{Grammar, is_grouped, trim};

/// What a record says its answer is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Expected {
    Cost(#[serde(with = "as_text")] Cost),
    Unreachable,
    Conflicting,
    /// Quoted for a message.
    Invalid(Box<str>),
}

impl Expected {
    /// `None` expects the end to be unreachable.
    #[inline]
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program asks for it"))]
    pub fn cost(&self) -> Result<Option<Cost>, String> {
        match self {
            Self::Cost(cost) => Ok(Some(*cost)),
            Self::Unreachable => Ok(None),
            Self::Conflicting => Err("the record states two different expected costs".into()),
            Self::Invalid(what) => {
                Err(format!("the expected cost is {what}, not a number or null"))
            }
        }
    }

    pub fn parse(text: &[u8]) -> Self {
        let text = trim(text.trim_ascii());
        if let Some(cost) = str::from_utf8(text).ok().and_then(|text| text.parse().ok()) {
            return Self::Cost(Cost::Int(cost));
        }
        let unreachable = |word: &[u8]| text.eq_ignore_ascii_case(word);
        let has_decimal_comma = text.contains(&b',') && !is_grouped(text, b',');
        let mark = if has_decimal_comma { DecimalMark::Comma } else { DecimalMark::Point };
        match (Grammar { mark, ..Grammar::new(&Blocked::default()) }).cell(text) {
            Ok(Cell::Int(cost)) => Self::Cost(Cost::Int(cost.into())),
            Ok(Cell::Decimal(cost)) => Self::Cost(Cost::Decimal(cost)),
            Ok(Cell::Blocked) => Self::Unreachable,
            Err(_) if unreachable(b"null") || unreachable(b"unreachable") => Self::Unreachable,
            Err(_) => Self::Invalid(quoted(text).into()),
        }
    }
}
