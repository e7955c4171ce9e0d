//! An expected cost, as an input states it.

use crate::cost::Cost;
use crate::error::quoted;
use crate::grid::Cell;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::{Grammar, is_grouped, trim};

/// What a record says its answer is.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Expected {
    Cost(Cost),
    Unreachable,
    Conflicting,
    /// Quoted for a message.
    Invalid(Box<str>),
}

impl Expected {
    /// `None` expects the end to be unreachable.
    #[inline]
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

    pub fn is_zero(&self) -> bool {
        matches!(self, Self::Cost(cost) if cost.to_f64() == 0.0)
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
