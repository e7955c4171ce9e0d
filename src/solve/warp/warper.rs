//! Gives each pair to the kernel that suits it.

use std::cmp::Reverse;

use super::group::{self, Group};
use super::pair::Pair;
use super::series::SeriesView;
use super::{Alignment, Dtw, Metric};
use crate::error::Result;
use crate::pool::Pool;
use crate::solve::sweep::lanes::LANES;
use crate::solve::sweep::{Sweep, path_bytes};
use crate::solve::{Problem, Route, Solver};

/// What one thread reuses from pair to pair.
#[derive(Default)]
pub(super) struct Warper {
    sweep: Sweep,
    pub group: Group,
}

/// The best path over a pair.
pub(super) struct Swept {
    /// Infinite if it overflows.
    pub sum: f64,
    pub last_col: usize,
    pub route: Option<Route>,
}

impl Warper {
    pub fn sweep(
        &mut self,
        dtw: &Dtw,
        problem: Problem,
        [rows, cols]: [SeriesView<'_>; 2],
        pool: &Pool,
    ) -> Result<Swept> {
        let solver = Solver { problem, ..dtw.solver.clone() };
        if problem.wants_route {
            solver
                .memory
                .check(path_bytes(&problem, rows.steps, cols.steps), "the path of this pair")?;
        }
        let pair = Pair { rows, cols, takes_root: dtw.metric == Metric::Euclidean };
        let route = self.sweep.across(&solver, &pair, pool)?.into_route();
        let (sum, last_col) =
            self.sweep.best_end().map_or((f64::INFINITY, 0), |(sum, end)| (sum.to_f64(), end.1));
        Ok(Swept { sum, last_col, route })
    }

    /// From corner to corner.
    pub fn sum(
        &mut self,
        dtw: &Dtw,
        a: SeriesView<'_>,
        b: SeriesView<'_>,
        pool: &Pool,
    ) -> Result<f64> {
        // Long rows spend less of their time on the wavefront's edges.
        let [rows, cols] = if a.steps <= b.steps { [a, b] } else { [b, a] };
        let problem =
            Problem { wants_route: false, ..dtw.problem(dtw.reach(rows.steps, cols.steps)) };
        Ok(self.sweep(dtw, problem, [rows, cols], pool)?.sum)
    }

    pub fn align(
        &mut self,
        dtw: &Dtw,
        a: SeriesView<'_>,
        b: SeriesView<'_>,
        pool: &Pool,
    ) -> Result<Alignment> {
        if dtw.subsequence {
            return self.best_stretch(dtw, a, b, pool);
        } else if !dtw.solver.problem.wants_route {
            return Alignment::of_sum(dtw.metric, self.sum(dtw, a, b, pool)?);
        }
        let Swept { sum, route, .. } =
            self.sweep(dtw, dtw.problem(dtw.reach(a.steps, b.steps)), [a, b], pool)?;
        Ok(Alignment { route: route.map(Box::new), ..Alignment::of_sum(dtw.metric, sum)? })
    }

    /// Gives `each` the place of every one of the `others` with its result, in any order.
    pub fn align_each(
        &mut self,
        dtw: &Dtw,
        one: SeriesView<'_>,
        others: &[SeriesView<'_>],
        pool: &Pool,
        mut each: impl FnMut(usize, Result<Alignment>),
    ) {
        // A path would break its ties the other way in a lane, where `one` has the columns.
        let may_group = !dtw.subsequence && !dtw.solver.problem.wants_route;
        let mut places = Vec::from_iter(0..others.len());
        places.sort_by_key(|&place| Reverse(others[place].steps));
        let sorted = Vec::from_iter(places.iter().map(|&place| others[place]));
        let mut first = 0;
        while first < sorted.len() {
            let members = &sorted[first..sorted.len().min(first + LANES)];
            if !may_group || !group::is_worth_it(dtw, one, members) {
                each(places[first], self.align(dtw, one, members[0], pool));
                first += 1;
                continue;
            }
            let sums = self.group.sums(dtw, one, members, None);
            for lane in 0..members.len() {
                let sum =
                    sums.as_ref().map(|sums| sums.as_ref().expect("nothing made it give up")[lane]);
                each(
                    places[first + lane],
                    sum.map_err(Clone::clone).and_then(|sum| Alignment::of_sum(dtw.metric, sum)),
                );
            }
            first += members.len();
        }
    }
}
