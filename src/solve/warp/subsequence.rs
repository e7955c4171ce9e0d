//! Finds the stretches of long series that a short one matches best.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::series::SeriesView;
use super::warper::{Swept, Warper};
use super::{Alignment, Dtw};
use crate::error::Result;
use crate::pool::Pool;
use crate::solve::{Endpoint, Problem};

/// The best stretch in a part of a series. The fields are in the order that stretches rank by, and a
/// number that is not negative orders as its bits do.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    distance_bits: u64,
    series: usize,
    last: usize,
    sum_bits: u64,
    part: (usize, usize),
}

impl Warper {
    pub fn best_stretch(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        other: SeriesView<'_>,
        pool: &Pool,
    ) -> Result<Alignment> {
        let best = self.candidate(dtw, query, (0, other), 0..other.steps, pool)?;
        self.locate(dtw, query, other, &best, pool)
    }

    /// Up to `count`, each the best that overlaps none before it, with the index of its series.
    pub fn nearest_stretches<'a>(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        (stored, itself): (&[SeriesView<'a>], Option<usize>),
        count: usize,
        pool: &Pool,
    ) -> Result<Vec<(usize, Result<Alignment>)>> {
        let others = (0..stored.len()).filter(|&index| Some(index) != itself);
        let mut parts = Vec::from_iter(others.map(|index| (index, 0..stored[index].steps)));
        let (mut candidates, mut found) = (BinaryHeap::new(), Vec::new());
        while found.len() < count {
            for (index, part) in parts.drain(..).filter(|(_, part)| !part.is_empty()) {
                candidates.push(Reverse(self.candidate(
                    dtw,
                    query,
                    (index, stored[index]),
                    part,
                    pool,
                )?));
            }
            let Some(Reverse(best)) = candidates.pop() else { break };
            let located = self.locate(dtw, query, stored[best.series], &best, pool);
            if let Some(stretch) = located.as_ref().ok().and_then(Alignment::stretch) {
                let (before, after) =
                    (best.part.0..*stretch.start(), stretch.end() + 1..best.part.1);
                parts.extend([(best.series, before), (best.series, after)]);
            }
            found.push((best.series, located));
        }
        Ok(found)
    }

    fn candidate(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        (series, other): (usize, SeriesView<'_>),
        part: Range<usize>,
        pool: &Pool,
    ) -> Result<Candidate> {
        let problem = Problem { to: Some(Endpoint::Bottom), ..from_anywhere(dtw) };
        let Swept { sum, last_col, .. } =
            self.sweep(dtw, problem, [query, other.part(part.clone())], pool)?;
        Ok(Candidate {
            distance_bits: dtw.metric.distance(sum).to_bits(),
            series,
            last: part.start + last_col,
            sum_bits: sum.to_bits(),
            part: (part.start, part.end),
        })
    }

    /// Finds where a candidate starts: as late as it can for the same sum. A search over the length needs
    /// no memory for a path, which a long query could not afford.
    fn locate(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        other: SeriesView<'_>,
        best: &Candidate,
        pool: &Pool,
    ) -> Result<Alignment> {
        let (end, found) =
            (best.last + 1, Alignment::of_sum(dtw.metric, f64::from_bits(best.sum_bits))?);
        let (mut too_short, mut long_enough) = (0, end - best.part.0);
        while too_short + 1 < long_enough {
            let length =
                usize::midpoint(too_short, long_enough).min(query.steps.max(2 * too_short));
            let swept =
                self.sweep(dtw, from_anywhere(dtw), [query, other.part(end - length..end)], pool)?;
            *(if swept.sum.to_bits() == best.sum_bits {
                &mut long_enough
            } else {
                &mut too_short
            }) = length;
        }
        let (start, mut route) = (end - long_enough, None);
        if dtw.solver.problem.wants_route {
            route =
                self.sweep(dtw, dtw.problem(None), [query, other.part(start..end)], pool)?.route;
            route.iter_mut().for_each(|route| route.start = Some((0, start)));
        }
        Ok(Alignment { stretch: Some(start..=best.last), route: route.map(Box::new), ..found })
    }
}

fn from_anywhere(dtw: &Dtw) -> Problem {
    Problem { from: Some(Endpoint::Top), wants_route: false, ..dtw.problem(None) }
}
