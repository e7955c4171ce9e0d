//! Where a path starts or ends.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use super::route::Position;
use crate::error::{Cause, Error, ErrorKind, Hint, Result};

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
    pub(crate) fn at((row, col): Position) -> Self {
        Self::Cell(row as i64, col as i64)
    }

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

    /// The position of a single cell that lies on the grid.
    pub(crate) fn only_cell(self, rows: usize, cols: usize) -> Option<Position> {
        if let Self::Cell(..) = self { self.cells(rows, cols).next() } else { None }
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
