//! Dynamic time warping: the cheapest diagonal path over the distances between two series' steps.
//!
//! No matrix of those distances is built. One [`pair`] goes through the wavefront, and a [`group`] of
//! pairs through the lanes. [`sets`] shares many pairs among threads, [`nearest`] skips those that
//! cannot be among the best, and [`subsequence`] finds where one series lies within another.

mod band;
mod group;
mod nearest;
mod pair;
mod series;
mod sets;
mod subsequence;
#[cfg(test)]
mod tests;
mod warper;

use std::ops::RangeInclusive;

pub use band::Band;
pub use series::Series;
pub(crate) use sets::{Match, Query, Wanted};
use warper::Warper;

use super::{Algorithm, Moves, Problem, Route, Solver, Weights};
use crate::cancel::Cancel;
use crate::choice::named_choices;
use crate::error::{Cause, Error, ErrorKind, Hint, Result};
use crate::pool::Pool;

/// What a pair of steps costs, and how the sum along the path becomes a distance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Metric {
    /// The root of the summed squared distances, as tslearn and dtaidistance give.
    #[default]
    RootSquared,
    /// The sum of the squared distances, as aeon gives.
    Squared,
    /// The sum of the distances, as librosa gives.
    Euclidean,
    /// The sum of one minus the cosine of the angle between the steps.
    Cosine,
}

named_choices!(Metric for "metric" {
    RootSquared: "root-squared",
    Squared: "squared",
    Euclidean: "euclidean",
    Cosine: "cosine",
});

impl Metric {
    /// It never falls as the sum rises.
    #[inline]
    fn distance(self, sum: f64) -> f64 {
        match self {
            Self::RootSquared => sum.sqrt(),
            Self::Squared | Self::Euclidean => sum,
            // Between vectors of length 1, the squared distance is twice one minus the cosine.
            Self::Cosine => sum / 2.0,
        }
    }
}

/// Measures how far apart time series are, when each may be stretched in time to fit the other.
///
/// ```
/// use pathsum::{Dtw, Series};
///
/// let (a, b) = (Series::new(&[0.0, 5.0, 9.0])?, Series::new(&[0.0, 0.0, 5.0, 7.0])?);
/// let found = Dtw::new().route(true).align(&a, &b)?;
/// assert_eq!(found.distance(), 2.0);
/// assert_eq!(found.route().map(|route| route.moves()).as_deref(), Some("R(DR)(DR)"));
///
/// let all = [a, b];
/// assert_eq!(Dtw::new().band(1).matrix(&all, None)?, [0.0, 2.0, 2.0, 0.0]);
/// assert_eq!(Dtw::new().nearest(&all, None, 1)?[0][0].index(), 1);
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Dtw {
    pub(crate) metric: Metric,
    pub(crate) band: Option<Band>,
    pub(crate) z_normalize: bool,
    pub(crate) subsequence: bool,
    /// Its problem has no band and no ends, which depend on the pair.
    pub(crate) solver: Solver,
}

impl Default for Dtw {
    fn default() -> Self {
        let (metric, band, z_normalize, subsequence) = Default::default();
        Self {
            metric,
            band,
            z_normalize,
            subsequence,
            solver: Solver::new().moves(Moves::Diagonal),
        }
    }
}

impl Dtw {
    /// For the distance alone, between whole series, with no band.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what a pair of steps costs.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Limits how far a step may move: by a number of steps, or by a [`Band::Percent`].
    pub fn band(self, band: impl Into<Band>) -> Self {
        Self { band: Some(band.into()), ..self }
    }

    /// First gives each channel of each series a mean of 0 and a deviation of 1.
    pub fn z_normalize(self, yes: bool) -> Self {
        Self { z_normalize: yes, ..self }
    }

    /// Lets the first series match any stretch of the second. Ties go to the stretch that ends first,
    /// and then to the shortest.
    pub fn subsequence(self, yes: bool) -> Self {
        Self { subsequence: yes, ..self }
    }

    /// With [`Weights::Symmetric2`], a step in both series at once costs double.
    pub fn weights(self, weights: Weights) -> Self {
        Self { solver: self.solver.weights(weights), ..self }
    }

    /// Also finds which steps are matched, for [`Alignment::route`].
    pub fn route(self, yes: bool) -> Self {
        Self { solver: self.solver.route(yes), ..self }
    }

    /// As [`Solver::algorithm`].
    pub fn algorithm(self, algorithm: Algorithm) -> Self {
        Self { solver: self.solver.algorithm(algorithm), ..self }
    }

    /// As [`Solver::threads`].
    pub fn threads(self, threads: usize) -> Self {
        Self { solver: self.solver.threads(threads), ..self }
    }

    /// Sets the bytes that a path or a matrix may need. The default is half of the machine's memory.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { solver: self.solver.max_memory(bytes), ..self }
    }

    /// As [`Solver::cancel_on`].
    pub fn cancel_on(self, cancel: &Cancel) -> Self {
        Self { solver: self.solver.cancel_on(cancel), ..self }
    }

    /// Warps one pair, on all the threads if it is long.
    ///
    /// # Errors
    /// If the settings contradict each other, the series differ in their channels, a step is all zeros
    /// under [`Metric::Cosine`], the sum overflows, or the path needs too much memory.
    pub fn align(&self, a: &Series<'_>, b: &Series<'_>) -> Result<Alignment> {
        self.validate()?;
        let prepared = |name, series| {
            self.prepare_like(series, a.channels()).map_err(|error: Error| error.about(name))
        };
        let (a, b) = (prepared("a", a.borrowed())?, prepared("b", b.borrowed())?);
        Warper::default().align(self, a.view(), b.view(), &Pool::new(self.solver.threads))
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let rules = [
            (
                self.subsequence && self.z_normalize,
                "`z_normalize` cannot go with `subsequence`, as a stretch has a mean of its own",
            ),
            (
                self.subsequence && self.band.is_some(),
                "`band` cannot go with `subsequence`, as a stretch may start anywhere",
            ),
            (
                self.solver.problem.weights == Weights::Geometric,
                "`weights=geometric` is not for series",
            ),
        ];
        match rules.into_iter().find(|(is_broken, _)| *is_broken) {
            Some((_, rule)) => Err(Error::new(ErrorKind::Usage, Cause::Conflict(Hint(rule)))),
            None => self.band.map_or(Ok(()), Band::check),
        }
    }

    /// The series as the kernels take it.
    pub(crate) fn prepare<'a>(&self, series: Series<'a>) -> Result<Series<'a>> {
        let series = if self.z_normalize { series.z_normalized() } else { series };
        if self.metric == Metric::Cosine { series.with_unit_steps() } else { Ok(series) }
    }

    fn prepare_like<'a>(&self, series: Series<'a>, channels: usize) -> Result<Series<'a>> {
        series.check_channels(channels).and_then(|()| self.prepare(series))
    }

    /// How far the band of a pair with these lengths reaches to the left and to the right.
    fn reach(&self, rows: usize, cols: usize) -> Option<(usize, usize)> {
        let radius = self.band?.radius(rows.max(cols));
        // A band that leaves nothing out would only keep the pair from other threads.
        (radius < rows.min(cols) - 1)
            .then(|| (radius + rows.saturating_sub(cols), radius + cols.saturating_sub(rows)))
    }

    /// The path from corner to corner within such a band.
    fn problem(&self, reach: Option<(usize, usize)>) -> Problem {
        let band = reach.map(|(left, right)| left.min(right));
        let band_skew = reach.map_or(0, |(left, right)| right.cast_signed() - left.cast_signed());
        Problem { band, band_skew, ..self.solver.problem }
    }
}

/// How two series fit each other. See [`Dtw`] for an example.
#[derive(Clone, Debug, PartialEq)]
pub struct Alignment {
    distance: f64,
    stretch: Option<RangeInclusive<usize>>,
    route: Option<Box<Route>>,
}

impl Alignment {
    fn of_sum(metric: Metric, sum: f64) -> Result<Self> {
        if sum.is_infinite() {
            let why = "the sum of the steps' costs is beyond the range of a 64-bit float";
            return Err(Error::new(ErrorKind::Input, Cause::Overflow(why.into())));
        }
        Ok(Self { distance: metric.distance(sum), stretch: None, route: None })
    }

    /// How far apart the series are, by the [`Metric`].
    pub fn distance(&self) -> f64 {
        self.distance
    }

    /// With [`Dtw::subsequence`], the steps of the second series that the first one matches.
    pub fn stretch(&self) -> Option<RangeInclusive<usize>> {
        self.stretch.clone()
    }

    /// With [`Dtw::route`], the matched steps. A row is one of the first series, and a column one of the second.
    pub fn route(&self) -> Option<&Route> {
        self.route.as_deref()
    }
}

/// One of the series that [`Dtw::nearest`] finds.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbor {
    index: usize,
    alignment: Alignment,
}

impl Neighbor {
    /// Its place among the series that were searched, counted from 0.
    pub fn index(&self) -> usize {
        self.index
    }

    /// How it fits the series whose neighbour it is.
    pub fn alignment(&self) -> &Alignment {
        &self.alignment
    }
}
