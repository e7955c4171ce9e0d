//! Which path is wanted: its moves, its two ends and what a step costs.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::route::{Position, Step};
use crate::choice::named_choices;
use crate::error::{Cause, Error, ErrorKind, Hint, Result};

/// The steps a path may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// Right and down, from corner to corner.
    #[default]
    RightDown,
    /// Right, down and down-right, from corner to corner, as in dynamic time warping.
    Diagonal,
    /// Down-left, down and down-right, from the top edge to the bottom edge.
    Seam,
    /// Right, up and down, from the left edge to the right edge.
    ThreeWay,
    /// To the four neighbours that share a side, from corner to corner.
    FourWay,
    /// To all eight neighbours, from corner to corner.
    EightWay,
}

named_choices!(Moves for "moves" {
    RightDown: "right-down",
    Diagonal: "diagonal",
    Seam: "seam",
    ThreeWay: "three-way",
    FourWay: "four-way",
    EightWay: "eight-way",
});

impl Moves {
    pub(crate) fn steps(self) -> &'static [Step] {
        use Step::*;
        match self {
            Self::RightDown => &[Right, Down],
            Self::Diagonal => &[Right, Down, DownRight],
            Self::Seam => &[DownLeft, Down, DownRight],
            Self::ThreeWay => &[Right, Down, Up],
            Self::FourWay => &[Right, Down, Left, Up],
            Self::EightWay => &[Right, Down, Left, Up, DownRight, DownLeft, UpRight, UpLeft],
        }
    }

    /// The steps of a search that runs from the end to the start.
    pub(crate) fn steps_back(self) -> &'static [Step] {
        match self {
            Self::ThreeWay => &[Step::Left, Step::Down, Step::Up],
            _ => self.steps(),
        }
    }

    /// Whether a path never goes back up, so that rows can be solved as they arrive.
    pub(crate) fn is_sweep(self) -> bool {
        matches!(self, Self::RightDown | Self::Diagonal | Self::Seam)
    }
}

/// Where a path starts or ends. On an edge, the best cell is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Endpoint {
    /// A row and a column, counted from 0. Negative numbers count from the end.
    Cell(i64, i64),
    /// Any cell of the first row.
    Top,
    /// Any cell of the last row.
    Bottom,
    /// Any cell of the first column.
    Left,
    /// Any cell of the last column.
    Right,
}

impl Endpoint {
    /// `None` is every row.
    pub(crate) fn row(self) -> Option<i64> {
        match self {
            Self::Cell(row, _) => Some(row),
            Self::Top => Some(0),
            Self::Bottom => Some(-1),
            Self::Left | Self::Right => None,
        }
    }

    fn col(self) -> Option<i64> {
        match self {
            Self::Cell(_, col) => Some(col),
            Self::Left => Some(0),
            Self::Right => Some(-1),
            Self::Top | Self::Bottom => None,
        }
    }

    /// The rows it covers in a grid of `rows`: none if it lies outside.
    pub(crate) fn rows(self, rows: usize) -> Range<usize> {
        resolve(self.row(), rows)
    }

    pub(crate) fn cols(self, cols: usize) -> Range<usize> {
        resolve(self.col(), cols)
    }

    pub(crate) fn cells(self, rows: usize, cols: usize) -> impl Iterator<Item = Position> {
        self.rows(rows).flat_map(move |row| self.cols(cols).map(move |col| (row, col)))
    }

    pub(crate) fn covers(self, (row, col): Position, rows: usize, cols: usize) -> bool {
        self.rows(rows).contains(&row) && self.cols(cols).contains(&col)
    }
}

fn resolve(index: Option<i64>, length: usize) -> Range<usize> {
    let Some(index) = index else { return 0..length };
    let distance = usize::try_from(index.unsigned_abs()).unwrap_or(usize::MAX);
    let index = if index < 0 { length.checked_sub(distance) } else { Some(distance) };
    index.filter(|&index| index < length).map_or(0..0, |index| index..index + 1)
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cell(row, col) => write!(f, "{row},{col}"),
            Self::Top => f.write_str("top"),
            Self::Bottom => f.write_str("bottom"),
            Self::Left => f.write_str("left"),
            Self::Right => f.write_str("right"),
        }
    }
}

/// From `ROW,COL`, `top`, `bottom`, `left` or `right`.
impl FromStr for Endpoint {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let cell = || {
            let (row, col) = text.split_once(',')?;
            Some(Self::Cell(row.trim().parse().ok()?, col.trim().parse().ok()?))
        };
        let mut edges = [Self::Top, Self::Bottom, Self::Left, Self::Right].into_iter();
        edges.find(|edge| edge.to_string() == text).or_else(cell).ok_or_else(|| {
            let rule = Hint("expected ROW,COL or one of top, bottom, left, right");
            Error::new(ErrorKind::Usage, Cause::Conflict(rule))
        })
    }
}

/// What a step costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weights {
    /// The cell it enters.
    #[default]
    Cell,
    /// Its length times the mean of its two cells. For four-way and eight-way moves.
    Geometric,
    /// The cell it enters, twice if the step is diagonal. For diagonal moves.
    Symmetric2,
}

named_choices!(Weights for "weights" { Cell: "cell", Geometric: "geometric", Symmetric2: "symmetric2" });

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Problem {
    pub moves: Moves,
    pub from: Option<Endpoint>,
    pub to: Option<Endpoint>,
    pub weights: Weights,
    pub exclude_start: bool,
    pub maximize: bool,
    pub wants_route: bool,
    pub wants_costs: bool,
}

impl Problem {
    pub fn start(&self) -> Endpoint {
        self.from.unwrap_or(match self.moves {
            Moves::Seam => Endpoint::Top,
            Moves::ThreeWay => Endpoint::Left,
            _ => Endpoint::Cell(0, 0),
        })
    }

    pub fn end(&self) -> Endpoint {
        self.to.unwrap_or(match self.moves {
            Moves::Seam => Endpoint::Bottom,
            Moves::ThreeWay => Endpoint::Right,
            _ => Endpoint::Cell(-1, -1),
        })
    }

    /// Whether a path pays nothing for standing on its first cell.
    pub fn start_is_free(&self) -> bool {
        self.exclude_start || self.weights == Weights::Geometric
    }

    pub fn validate(&self) -> Result<()> {
        let refusal = match (self.weights, self.moves) {
            (_, moves) if self.maximize && !moves.is_sweep() => {
                "`maximize` needs right-down, diagonal or seam moves: other paths can double back"
            }
            (Weights::Cell, _)
            | (Weights::Geometric, Moves::FourWay | Moves::EightWay)
            | (Weights::Symmetric2, Moves::Diagonal) => return Ok(()),
            (Weights::Geometric, _) => "`weights=geometric` needs `moves=four-way` or eight-way",
            (Weights::Symmetric2, _) => "`weights=symmetric2` needs `moves=diagonal`",
        };
        Err(Error::new(ErrorKind::Usage, Cause::Conflict(Hint(refusal))))
    }

    /// Refuses an endpoint that was asked for and is not on the grid.
    #[inline]
    pub fn check_fit(&self, rows: usize, cols: usize) -> Result<()> {
        for (setting, endpoint) in [("from", self.from), ("to", self.to)] {
            if let Some(at) = endpoint
                && (at.rows(rows).is_empty() || at.cols(cols).is_empty())
            {
                let why = format!("{at} is outside the {rows}x{cols} grid");
                return Err(Error::bad_setting(ErrorKind::Input, setting, why));
            }
        }
        Ok(())
    }
}
