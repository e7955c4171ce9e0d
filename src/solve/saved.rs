//! A solution in a form that can be stored, so that the public types need not promise one.

use serde::{Deserialize, Serialize};

use super::solution::Extras;
use super::{Moves, Position, Route, Solution, Unreachable};
use crate::cost::{Cost, as_text};

/// Cumulative costs are left out.
#[derive(Serialize, Deserialize)]
pub(crate) struct SavedSolution {
    shape: (usize, usize),
    end: Ending,
    /// The start, and a digit for each step.
    route: Option<(Option<Position>, String)>,
}

#[derive(Serialize, Deserialize)]
enum Ending {
    Cost(#[serde(with = "as_text")] Cost),
    StartBlocked,
    EndBlocked,
    NoWayThrough,
    OutsideBand,
}

impl Solution {
    pub(crate) fn saved(&self) -> SavedSolution {
        let end = match self.cost {
            Ok(cost) => Ending::Cost(cost),
            Err(Unreachable::StartBlocked) => Ending::StartBlocked,
            Err(Unreachable::EndBlocked) => Ending::EndBlocked,
            Err(Unreachable::NoWayThrough) => Ending::NoWayThrough,
            Err(Unreachable::OutsideBand) => Ending::OutsideBand,
        };
        let digits =
            |route: &Route| route.steps().iter().map(|&it| char::from(b'0' + it as u8)).collect();
        let route = self.route().map(|route| (route.start(), digits(route)));
        SavedSolution { shape: (self.rows(), self.cols()), end, route }
    }

    pub(crate) fn restored(SavedSolution { shape, end, route }: SavedSolution) -> Self {
        let cost = match end {
            Ending::Cost(cost) => Ok(cost),
            Ending::StartBlocked => Err(Unreachable::StartBlocked),
            Ending::EndBlocked => Err(Unreachable::EndBlocked),
            Ending::NoWayThrough => Err(Unreachable::NoWayThrough),
            Ending::OutsideBand => Err(Unreachable::OutsideBand),
        };
        let step =
            |digit| Moves::EightWay.steps().iter().copied().find(|&it| b'0' + it as u8 == digit);
        let route = route.map(|(start, digits)| Route {
            start,
            steps: digits.bytes().filter_map(step).collect(),
        });
        Self::unchecked(shape, cost, Extras { route, costs: None })
    }
}
