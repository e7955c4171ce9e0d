//! The grids that break solvers.

use super::{Costs, Sizes};

/// What the cells of an edge case hold.
#[derive(Clone, Copy)]
pub(super) enum Fill {
    Random,
    AllMin,
    AllMax,
    AllEqual,
    /// Only the two lowest costs, so that many paths tie.
    Ties,
    /// Only the lowest cost and the highest.
    Extremes,
    /// The cheapest first step leads right, away from the good path.
    TrapRight,
    TrapDown,
}

/// A side that is brought within the limits: 1 is as short as they allow, and this as long.
const LONG: usize = usize::MAX;

/// Rows, columns and cells. Small cases come first, as their failures are the easiest to read.
const CASES: [(usize, usize, Fill); 20] = [
    (1, 1, Fill::Random),
    (1, LONG, Fill::Random),
    (LONG, 1, Fill::Random),
    (2, 3, Fill::Random),
    (3, 2, Fill::Random),
    (3, 3, Fill::TrapRight),
    (3, 3, Fill::TrapDown),
    (LONG, LONG, Fill::AllMax),
    (LONG, LONG, Fill::AllMin),
    (LONG, LONG, Fill::Random),
    (4, 5, Fill::AllEqual),
    (5, 4, Fill::Ties),
    (1, 1, Fill::AllMin),
    (1, 1, Fill::AllMax),
    (1, LONG, Fill::AllMax),
    (LONG, 1, Fill::AllMax),
    (2, LONG, Fill::Extremes),
    (LONG, 2, Fill::Extremes),
    (LONG, LONG, Fill::Ties),
    (LONG, LONG, Fill::Extremes),
];

/// The shape and cells of a grid, or `None` once the cases have run out.
pub(super) fn case(number: u64, sizes: &Sizes) -> Option<((usize, usize), Fill)> {
    let &(rows, cols, fill) = CASES.get(usize::try_from(number).ok()?)?;
    let rows = rows.clamp(*sizes.rows.start(), *sizes.rows.end());
    Some(((rows, cols.clamp(*sizes.cols.start(), *sizes.cols.end())), fill))
}

impl Fill {
    pub fn cost(
        self,
        (row, col): (usize, usize),
        (rows, cols): (usize, usize),
        costs: &Costs,
        random: u64,
    ) -> i64 {
        let (min, max, is_heads) = (costs.min(), costs.max(), random >> 63 == 1);
        let second_lowest = min.saturating_add(1).min(max);
        match self {
            Self::Random => costs.at(random),
            Self::AllMin => min,
            Self::AllMax => max,
            Self::AllEqual => costs.at(u64::MAX / 2),
            Self::Ties if is_heads => second_lowest,
            Self::Extremes if is_heads => max,
            Self::Ties | Self::Extremes => min,
            Self::TrapRight if (row, col) == (0, 1) => min,
            Self::TrapRight if col == 0 || row + 1 == rows => second_lowest,
            Self::TrapRight => max,
            Self::TrapDown => Self::TrapRight.cost((col, row), (cols, rows), costs, random),
        }
    }
}
