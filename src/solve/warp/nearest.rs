//! The nearest neighbours of a series, exactly as brute force would rank them.
//!
//! Every step of a candidate is matched with some step of the query within the band, so it costs at least
//! its distance from the range of those (Keogh, "Exact indexing of dynamic time warping", 2002). Candidates
//! are warped in the order of that bound, and given up once they are sure to be too far.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdFloat, f64x8};

use super::series::SeriesView;
use super::warper::Warper;
use super::{Alignment, Dtw, Metric, group};
use crate::error::Result;
use crate::pool::Pool;
use crate::simd::dispatch_sparingly;
use crate::solve::sweep::lanes::LANES;

/// The best so far, with the worst of them on top. A number that is not negative orders as its bits do.
struct Ranking {
    /// The bits of a distance, the candidate's index, and the bits of its sum.
    best: BinaryHeap<(u64, usize, u64)>,
    count: usize,
    metric: Metric,
    /// What is left of a bound, after more than rounding could have added to it.
    safe_share: f64,
}

impl Ranking {
    fn add(&mut self, index: usize, sum: f64) {
        self.best.push((self.metric.distance(sum).to_bits(), index, sum.to_bits()));
        if self.best.len() > self.count {
            self.best.pop();
        }
    }

    /// A tie is not ruled out, since the earlier candidate wins it.
    fn rules_out(&self, bound: f64) -> bool {
        let least = self.metric.distance(bound.clamp(0.0, f64::MAX) * self.safe_share);
        self.best.len() == self.count
            && self.best.peek().is_none_or(|worst| least > f64::from_bits(worst.0))
    }
}

impl Warper {
    /// Up to `count`, best first, each with its index.
    pub fn nearest(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        (stored, itself): (&[SeriesView<'_>], Option<usize>),
        count: usize,
        pool: &Pool,
    ) -> Result<Vec<(usize, Result<Alignment>)>> {
        let lengths = stored.iter().map(|series| series.steps);
        let (shortest, longest) = (lengths.clone().min().unwrap_or(1), lengths.max().unwrap_or(1));
        let envelope = Envelope::of(dtw, query, shortest, longest);
        let safe_share = 1.0 - 4.0 * (longest + query.steps + query.channels) as f64 * f64::EPSILON;
        let mut ranking =
            Ranking { best: BinaryHeap::new(), count, metric: dtw.metric, safe_share };

        let others = stored.iter().enumerate().filter(|(index, _)| Some(*index) != itself);
        let bounded = others.map(|(index, &other)| {
            Reverse((envelope.bound(other, 0..other.steps).to_bits(), index))
        });
        let mut candidates = BinaryHeap::from_iter(bounded);
        loop {
            let next = std::iter::from_fn(|| candidates.pop())
                .map(|Reverse((bits, index))| (f64::from_bits(bits), index));
            let mut members = Vec::from_iter(
                next.take(LANES).take_while(|&(bound, _)| !ranking.rules_out(bound)),
            );
            if members.is_empty() {
                break;
            }
            self.rank(dtw, query, stored, &mut members, (&envelope, &mut ranking), pool)?;
        }
        let align = |(_, index, sum): (u64, usize, u64)| match dtw.solver.problem.wants_route {
            true => (index, self.align(dtw, query, stored[index], pool)),
            false => (index, Alignment::of_sum(dtw.metric, f64::from_bits(sum))),
        };
        Ok(ranking.best.into_sorted_vec().into_iter().map(align).collect())
    }

    /// Adds to the ranking those `members` that may belong there. Each is a bound and an index.
    fn rank(
        &mut self,
        dtw: &Dtw,
        query: SeriesView<'_>,
        stored: &[SeriesView<'_>],
        members: &mut [(f64, usize)],
        (envelope, ranking): (&Envelope, &mut Ranking),
        pool: &Pool,
    ) -> Result<()> {
        members.sort_by_key(|&(_, index)| Reverse(stored[index].steps));
        let series = Vec::from_iter(members.iter().map(|&(_, index)| stored[index]));
        if !group::is_worth_it(dtw, query, &series) {
            for &(bound, index) in &*members {
                if !ranking.rules_out(bound) {
                    ranking.add(index, self.sum(dtw, query, stored[index], pool)?);
                }
            }
            return Ok(());
        }
        // A bit for each lane that may still be near enough. Its bound shrinks to that of the rows to come.
        let mut hopeful = u32::MAX >> (32 - members.len());
        let mut is_hopeless = |rows: Range<usize>, least_sums: [f64; LANES]| {
            for (lane, (bound, _)) in members.iter_mut().enumerate() {
                if hopeful >> lane & 1 == 1 {
                    *bound -= envelope.bound(series[lane], rows.clone());
                    hopeful ^= u32::from(ranking.rules_out(least_sums[lane] + *bound)) << lane;
                }
            }
            hopeful == 0
        };
        let sums = self.group.sums(dtw, query, &series, Some(&mut is_hopeless))?;
        members
            .iter()
            .zip(sums.into_iter().flatten())
            .for_each(|(&(_, index), sum)| ranking.add(index, sum));
        Ok(())
    }
}

/// Steps are bounded this many at a time.
const BLOCK: usize = 8;

/// For each channel and each step of a candidate, the range of the query's values that it can meet.
struct Envelope {
    /// The lows and the highs. Both go on for a block beyond the longest candidate.
    channels: Vec<[Vec<f64>; 2]>,
    takes_root: bool,
}

impl Envelope {
    /// It allows for the widest band that a candidate of any length in this range has.
    fn of(dtw: &Dtw, query: SeriesView<'_>, shortest: usize, longest: usize) -> Self {
        let radius = dtw
            .band
            .map_or(usize::MAX, |band| band.radius(longest.max(query.steps)))
            .min(longest.max(query.steps));
        let reach = (
            radius + longest.saturating_sub(query.steps),
            radius + query.steps.saturating_sub(shortest),
        );
        let of_channel = |channel| {
            let values = query.channel(channel);
            [
                running_best(values, reach, longest + BLOCK, |a, b| a <= b),
                running_best(values, reach, longest + BLOCK, |a, b| a >= b),
            ]
        };
        Self {
            channels: (0..query.channels).map(of_channel).collect(),
            takes_root: dtw.metric == Metric::Euclidean,
        }
    }

    /// The least that some steps of a candidate can cost.
    fn bound(&self, other: SeriesView<'_>, steps: Range<usize>) -> f64 {
        dispatch_sparingly!(false, simd => {
            let (mut sums, mut first) = (f64x8::splat(simd, 0.0), steps.start);
            if let ([[lows, highs]], false) = (&self.channels[..], self.takes_root) {
                let [values, lows, highs] = [other.channel(0), lows, highs].map(|it| it[steps.clone()].as_chunks::<BLOCK>().0);
                for ((values, lows), highs) in values.iter().zip(lows).zip(highs) {
                    sums += squared_gaps(simd, values, lows, highs);
                }
                first += BLOCK * values.len();
            }
            for first in (first..steps.end).step_by(BLOCK) {
                let mut costs = f64x8::splat(simd, 0.0);
                for (channel, [lows, highs]) in self.channels.iter().enumerate() {
                    let (lows, highs, rest) = (&lows[first..][..BLOCK], &highs[first..][..BLOCK], &other.channel(channel)[first..steps.end]);
                    // Lanes beyond the end lie on the envelope, and cost nothing.
                    let values = rest.first_chunk().copied().unwrap_or_else(|| std::array::from_fn::<_, BLOCK, _>(|lane| *rest.get(lane).unwrap_or(&lows[lane])));
                    costs += squared_gaps(simd, &values, lows, highs);
                }
                sums += if self.takes_root { costs.sqrt() } else { costs };
            }
            sums.to_array().iter().sum()
        })
    }
}

#[inline(always)]
fn squared_gaps<S: Simd>(simd: S, values: &[f64], lows: &[f64], highs: &[f64]) -> f64x8<S> {
    let values = f64x8::from_slice(simd, values);
    let gaps =
        values - values.max(f64x8::from_slice(simd, lows)).min(f64x8::from_slice(simd, highs));
    gaps * gaps
}

/// For each of so many places, the best of the values from `left` before it to `right` after it.
fn running_best(
    values: &[f64],
    (left, right): (usize, usize),
    places: usize,
    is_as_good: fn(f64, f64) -> bool,
) -> Vec<f64> {
    // Those that may yet be the best of a window are `contenders[first..]`, the best first.
    let (mut contenders, mut first, mut next) = (Vec::<usize>::new(), 0, 0);
    let best_at = |place: usize| {
        while next < values.len().min(place + right + 1) {
            while contenders.len() > first
                && contenders.pop_if(|last| is_as_good(values[next], values[*last])).is_some()
            {
            }
            contenders.push(next);
            next += 1;
        }
        while first + 1 < contenders.len() && contenders[first] + left < place {
            first += 1;
        }
        values[contenders[first]]
    };
    (0..places).map(best_at).collect()
}
