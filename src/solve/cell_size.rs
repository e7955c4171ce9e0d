//! How far it is across a cell.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::{Cause, Error, ErrorKind, Hint, Result};

/// Their squares neither overflow nor vanish.
const SIDES: RangeInclusive<f64> = 1e-50..=1e50;

/// The size of a cell, which gives each step its length under
/// [`Weights::Geometric`](crate::Weights::Geometric).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum CellSize {
    /// The same for every grid.
    Fixed {
        /// The length of a step to the left or right.
        width: f64,
        /// The length of a step up or down.
        height: f64,
    },
    /// That which the header of each raster in a [`Batch`](crate::Batch) gives.
    Raster,
}

impl CellSize {
    pub(super) fn check(self, kind: ErrorKind) -> Result<()> {
        match self {
            Self::Fixed { width, height }
                if !SIDES.contains(&width) || !SIDES.contains(&height) =>
            {
                let why = format!("cannot be {self}; each side must be from 1e-50 to 1e50");
                Err(Error::bad_setting(kind, "cell_size", why))
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for CellSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed { width, height } => write!(f, "{width:?},{height:?}"),
            Self::Raster => f.write_str("raster"),
        }
    }
}

/// From `DX,DY` or `raster`.
impl FromStr for CellSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fixed = || {
            let (width, height) = text.split_once(',')?;
            Some(Self::Fixed {
                width: width.trim().parse().ok()?,
                height: height.trim().parse().ok()?,
            })
        };
        (text == "raster").then_some(Self::Raster).or_else(fixed).ok_or_else(|| {
            let rule = Hint("expected a width and a height, such as 30,30, or raster");
            Error::new(ErrorKind::Usage, Cause::Conflict(rule))
        })
    }
}
