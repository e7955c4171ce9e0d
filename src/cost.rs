//! The sum along a path.

use std::cmp::Ordering;
use std::fmt;

/// The cost of a path: exact for a grid of integers, an `f64` for one with any decimal.
///
/// ```
/// use pathsum::Cost;
/// assert_eq!(Cost::Int(7).to_string(), "7");
/// assert_eq!(Cost::Decimal(7.0).to_string(), "7.0");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cost {
    /// An exact sum.
    Int(i128),
    /// A sum of `f64`s, added in path order.
    Decimal(f64),
}

impl Cost {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(cost) => cost as f64,
            Self::Decimal(cost) => cost,
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a + b),
            _ => Self::Decimal(self.to_f64() + other.to_f64()),
        }
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Int(cost) => Self::Int(-cost),
            // Subtracting keeps zero positive.
            Self::Decimal(cost) => Self::Decimal(0.0 - cost),
        }
    }

    #[inline(always)]
    pub(crate) fn compare(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(&b),
            (Self::Decimal(a), Self::Decimal(b)) => a.total_cmp(&b),
            (Self::Int(a), Self::Decimal(b)) => compare_mixed(a, b),
            (Self::Decimal(a), Self::Int(b)) => compare_mixed(b, a).reverse(),
        }
    }
}

/// Never inlined, or the compiler would make this slow conversion just in case.
#[inline(never)]
fn compare_mixed(integer: i128, decimal: f64) -> Ordering {
    (integer as f64).total_cmp(&decimal)
}

/// A decimal always shows a point or an exponent, and reads back to the same bits.
impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int(cost) => cost.fmt(f),
            Self::Decimal(cost) => f.pad(zmij::Buffer::new().format(cost)),
        }
    }
}

/// The least and the greatest of some costs.
#[derive(Clone, Copy, Default)]
pub(crate) struct CostRange(pub Option<(Cost, Cost)>);

impl CostRange {
    #[inline(always)]
    pub fn add(&mut self, cost: Cost) {
        let Some((low, high)) = &mut self.0 else { return self.0 = Some((cost, cost)) };
        if cost.compare(*low).is_lt() {
            *low = cost;
        } else if cost.compare(*high).is_gt() {
            *high = cost;
        }
    }
}

/// For `#[serde(with)]`, on a cost that may be absent or `null`. As text, a cost keeps its type and
/// its bits.
pub(crate) mod as_text {
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    use super::Cost;

    pub fn serialize<S: Serializer>(cost: &Option<Option<Cost>>, to: S) -> Result<S::Ok, S::Error> {
        cost.map(|cost| cost.map_or_else(String::new, |cost| cost.to_string())).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Option<Cost>>, D::Error> {
        let parse = |text: String| match text.parse() {
            Ok(whole) => Ok(Some(Cost::Int(whole))),
            Err(_) if text.is_empty() => Ok(None),
            Err(_) => text.parse().map(Cost::Decimal).map(Some).map_err(de::Error::custom),
        };
        Option::<String>::deserialize(from)?.map(parse).transpose()
    }
}
