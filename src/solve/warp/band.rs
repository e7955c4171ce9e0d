//! The Sakoe-Chiba band.

use std::str::FromStr;

use crate::error::{Cause, Error, ErrorKind, Hint, Result};

/// How far a step may move in time. For series of unequal lengths the band widens by their difference,
/// so that there is always a path.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Band {
    /// So many steps.
    Steps(usize),
    /// This share of the longer series, from 0 to 100, rounded up.
    Percent(f64),
}

impl Band {
    pub(super) fn radius(self, longer: usize) -> usize {
        /// In whole numbers, 1.1% of 1,000 is 11, and not a hair more that would round up to 12.
        const PARTS_PER_PERCENT: u128 = 1_000_000_000;
        match self {
            Self::Steps(radius) => radius,
            Self::Percent(percent) => {
                let parts = (percent * PARTS_PER_PERCENT as f64).round() as u128;
                (parts * longer as u128).div_ceil(100 * PARTS_PER_PERCENT) as usize
            }
        }
    }

    pub(super) fn check(self) -> Result<()> {
        match self {
            Self::Percent(percent) if !(0.0..=100.0).contains(&percent) => Err(Error::bad_setting(
                ErrorKind::Usage,
                "band",
                format!("cannot be {percent}%; it goes from 0% to 100%"),
            )),
            _ => Ok(()),
        }
    }
}

impl From<usize> for Band {
    fn from(steps: usize) -> Self {
        Self::Steps(steps)
    }
}

/// From `25` or `10%`.
impl FromStr for Band {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let band = match text.strip_suffix('%') {
            Some(percent) => percent.trim().parse().ok().map(Self::Percent),
            None => text.parse().ok().map(Self::Steps),
        };
        let rule = Hint("expected a number of steps, such as 25, or a percentage, such as 10%");
        band.ok_or_else(|| Error::new(ErrorKind::Usage, Cause::Conflict(rule)))
    }
}
