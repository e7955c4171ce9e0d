//! The answer for one grid.

use super::{Problem, Route};
use crate::cost::Cost;
use crate::error::{Cause, Error, ErrorKind, Result};

/// The answer for one grid. See [`Solver`](crate::Solver) for an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Solution {
    rows: usize,
    cols: usize,
    pub(super) cost: Result<Cost, Unreachable>,
    /// Boxed, as batches move millions of solutions that have none.
    extras: Option<Box<Extras>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Extras {
    pub route: Option<Route>,
    pub costs: Option<Vec<f64>>,
}

/// Why a grid has no path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Unreachable {
    /// The start is a blocked cell.
    StartBlocked,
    /// The end is a blocked cell, and the start is not.
    EndBlocked,
    /// The moves lead from the start to no end.
    NoWayThrough,
    /// The start or the end is a cell outside the [band](crate::Solver::band).
    OutsideBand,
}

impl Unreachable {
    pub(super) fn because(start_blocked: bool, end_blocked: bool) -> Self {
        match (start_blocked, end_blocked) {
            (true, _) => Self::StartBlocked,
            (_, true) => Self::EndBlocked,
            _ => Self::NoWayThrough,
        }
    }

    /// The reason in words, which may change between releases.
    pub fn message(self) -> &'static str {
        match self {
            Self::StartBlocked => "the start is blocked",
            Self::EndBlocked => "the end is blocked",
            Self::NoWayThrough => "no path leads from the start to the end",
            Self::OutsideBand => "the start or the end is outside the band",
        }
    }
}

impl Solution {
    #[inline]
    pub(super) fn new(
        shape: (usize, usize),
        cost: Result<Cost, Unreachable>,
        extras: Extras,
    ) -> Result<Self> {
        if matches!(cost, Ok(Cost::Decimal(cost)) if !cost.is_finite()) {
            return Err(overflow("the cost is beyond the range of a 64-bit float".into()));
        }
        Ok(Self::unchecked(shape, cost, extras))
    }

    #[inline]
    pub(super) fn unchecked(
        (rows, cols): (usize, usize),
        cost: Result<Cost, Unreachable>,
        extras: Extras,
    ) -> Self {
        let extras = (extras.route.is_some() || extras.costs.is_some()).then(|| Box::new(extras));
        Self { rows, cols, cost, extras }
    }

    #[inline(always)]
    pub(super) fn of_cost(
        (rows, cols): (usize, usize),
        cost: Cost,
        extras: Option<Box<Extras>>,
    ) -> Self {
        Self { rows, cols, cost: Ok(cost), extras }
    }

    /// A grid without cells costs nothing.
    pub(super) fn of_no_cells(shape: (usize, usize), problem: &Problem) -> Self {
        let (route, costs) =
            (problem.wants_route.then(Route::default), problem.wants_costs.then(Vec::new));
        Self::unchecked(shape, Ok(Cost::Int(0)), Extras { route, costs })
    }

    /// The grid's number of rows.
    #[inline]
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The grid's number of columns.
    #[inline]
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The best path's cost, or `None` when no path leads from the start to the end.
    #[inline]
    pub fn cost(&self) -> Option<Cost> {
        self.cost.ok()
    }

    /// The best path, when there is one and [`Solver::route`](crate::Solver::route) asked for it.
    #[inline]
    pub fn route(&self) -> Option<&Route> {
        self.extras.as_ref()?.route.as_ref()
    }

    /// The best cost of reaching each cell, row after row, when
    /// [`Solver::cumulative_costs`](crate::Solver::cumulative_costs) asked for it. A cell that
    /// cannot be reached holds the worst cost: infinity, or negative infinity when maximising.
    pub fn cumulative_costs(&self) -> Option<&[f64]> {
        self.extras.as_ref()?.costs.as_deref()
    }

    /// Moves the [cumulative costs](Self::cumulative_costs) out, which spares a copy.
    #[doc(hidden)]
    pub fn take_cumulative_costs(&mut self) -> Option<Vec<f64>> {
        self.extras.as_mut()?.costs.take()
    }

    #[inline]
    pub(crate) fn into_route(self) -> Option<Route> {
        self.extras?.route
    }

    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        let Some(extras) = &self.extras else { return 0 };
        let steps = extras.route.as_ref().map_or(0, |route| route.steps().len());
        size_of::<Extras>() + steps + extras.costs.as_deref().map_or(0, size_of_val)
    }

    /// Why there is no [`cost`](Self::cost), if there is none.
    #[inline]
    pub fn why_unreachable(&self) -> Option<Unreachable> {
        self.cost.err()
    }
}

/// One entry of [`Solution::cumulative_costs`], refused if an `f64` would falsify it.
pub(super) fn cumulative_cost(cost: Cost) -> Result<f64> {
    let value = cost.to_f64();
    if value.is_finite() && !matches!(cost, Cost::Int(exact) if exact != value as i128) {
        return Ok(value);
    }
    Err(overflow(format!("cumulative costs are 64-bit floats, which cannot hold {cost}")))
}

fn overflow(why: String) -> Error {
    Error::new(ErrorKind::Input, Cause::Overflow(why))
}
