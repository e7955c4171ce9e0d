//! Many pairs, shared among threads and reported in order.

use std::ops::{ControlFlow, Range};

use super::series::SeriesView;
use super::warper::Warper;
use super::{Alignment, Dtw, Neighbor, Series, group};
use crate::error::{Error, Result};
use crate::pool::{BufferPool, Pool};
use crate::solve::sweep::lanes::LANES;
use crate::solve::sweep::path_bytes;

/// A job has as many cells as so many of a stored grid's jobs, since these need no loading.
const JOB_SCALE: usize = 8;
const MOST_PAIRS_PER_JOB: usize = 2048;
/// What a pair costs besides its cells, counted in cells.
const PAIR_CELLS: usize = 256;

/// A series, and what it is compared with.
pub(crate) struct Query<'a> {
    pub series: &'a Series<'a>,
    pub wanted: Wanted,
}

#[derive(Clone)]
pub(crate) enum Wanted {
    /// Each of these stored series.
    Each(Range<usize>),
    /// So many of them all, except perhaps one.
    Nearest(usize, Option<usize>),
}

/// The result for one pair.
pub(crate) struct Match {
    /// The places of the two among the queries and among the stored series.
    pub query: usize,
    pub stored: usize,
    /// Its place among the query's nearest, or 0.
    pub rank: usize,
    pub result: Result<Alignment>,
}

impl Dtw {
    /// The distance from each of `a` to each of `b`, or else to each of `a`, row after row.
    ///
    /// # Errors
    /// As for [`align`](Self::align), with the place of the series. Also if the matrix needs too much memory.
    pub fn matrix(&self, a: &[Series<'_>], b: Option<&[Series<'_>]>) -> Result<Vec<f64>> {
        let (a, b) = self.prepare_sets(a, b)?;
        let (a, b) = (
            Vec::from_iter(a.iter().map(Some)),
            b.as_ref().map(|b| Vec::from_iter(b.iter().map(Some))),
        );
        let mut failure = None;
        let matrix = self.matrix_with_gaps(&a, b.as_deref(), |matches| {
            failure = matches.iter().find_map(|it| Some(it.located(it.result.as_ref().err()?)));
            if failure.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        failure.map_or(Ok(matrix), Err)
    }

    /// For each of `a`, its `count` nearest among `b`, or else among the others of `a`. They come best first, and
    /// a tie goes to the earlier. With [`subsequence`](Self::subsequence) they are stretches that do not overlap.
    ///
    /// # Errors
    /// As for [`align`](Self::align), with the place of the series.
    pub fn nearest(
        &self,
        a: &[Series<'_>],
        b: Option<&[Series<'_>]>,
        count: usize,
    ) -> Result<Vec<Vec<Neighbor>>> {
        let (a, b) = self.prepare_sets(a, b)?;
        let query = |(index, series)| Query {
            series,
            wanted: Wanted::Nearest(count, b.is_none().then_some(index)),
        };
        let (queries, stored) = (
            Vec::from_iter(a.iter().enumerate().map(query)),
            Vec::from_iter(b.as_ref().unwrap_or(&a)),
        );
        let (mut found, mut failure) = (vec![Vec::new(); a.len()], None);
        self.compare(
            &queries,
            &stored,
            &Pool::new(self.solver.threads),
            |matches| matches,
            |matches| {
                for it in matches {
                    match it.result {
                        Ok(alignment) => {
                            found[it.query].push(Neighbor { index: it.stored, alignment })
                        }
                        Err(ref error) => {
                            failure = Some(it.located(error));
                            return ControlFlow::Break(());
                        }
                    }
                }
                ControlFlow::Continue(())
            },
        )?;
        failure.map_or(Ok(found), Err)
    }

    fn prepare_sets<'a>(
        &self,
        a: &'a [Series<'_>],
        b: Option<&'a [Series<'_>]>,
    ) -> Result<(Vec<Series<'a>>, Option<Vec<Series<'a>>>)> {
        self.validate()?;
        let channels = b
            .and_then(<[_]>::first)
            .map(Series::channels)
            .or(a.first().map(Series::channels))
            .unwrap_or(1);
        let prepare = |name: &str, (index, series): (usize, Series<'a>)| {
            self.prepare_like(series, channels)
                .map_err(|error| error.about(&format!("series {index} of {name}")))
        };
        let a = a
            .iter()
            .map(Series::borrowed)
            .enumerate()
            .map(|it| prepare("a", it))
            .collect::<Result<_>>()?;
        let b = b
            .map(|b| {
                b.iter().map(Series::borrowed).enumerate().map(|it| prepare("b", it)).collect()
            })
            .transpose()?;
        Ok((a, b))
    }

    /// As [`matrix`](Self::matrix) for series that are prepared, with NaN for those that are `None` and for a pair
    /// that fails. `watch` sees the matches, with their places in `a` and `b`, and may stop the work.
    pub(crate) fn matrix_with_gaps(
        &self,
        a: &[Option<&Series<'_>>],
        b: Option<&[Option<&Series<'_>>]>,
        mut watch: impl FnMut(&[Match]) -> ControlFlow<()> + Send,
    ) -> Result<Vec<f64>> {
        let (is_symmetric, b) = (b.is_none() && !self.subsequence, b.unwrap_or(a));
        self.solver.memory.check(
            a.len().saturating_mul(b.len()).saturating_mul(size_of::<f64>()),
            "the matrix",
        )?;
        let (rows, series): (Vec<_>, Vec<_>) =
            a.iter().enumerate().filter_map(|(row, it)| Some((row, (*it)?))).unzip();
        let (cols, stored): (Vec<_>, Vec<_>) =
            b.iter().enumerate().filter_map(|(col, it)| Some((col, (*it)?))).unzip();
        let first_wanted = |index| if is_symmetric { index + 1 } else { 0 };
        let query = |(index, series)| Query {
            series,
            wanted: Wanted::Each(first_wanted(index)..stored.len()),
        };
        let queries = Vec::from_iter(series.into_iter().enumerate().map(query));

        let mut matrix = vec![f64::NAN; a.len() * b.len()];
        rows.iter().filter(|_| is_symmetric).for_each(|&row| matrix[row * b.len() + row] = 0.0);
        let pool = Pool::new(self.solver.threads);
        self.clone().route(false).compare(
            &queries,
            &stored,
            &pool,
            |matches| matches,
            |mut matches| {
                for Match { query: row, stored: col, result, .. } in &mut matches {
                    (*row, *col) = (rows[*row], cols[*col]);
                    let distance = result.as_ref().map_or(f64::NAN, Alignment::distance);
                    matrix[*row * b.len() + *col] = distance;
                    if is_symmetric {
                        matrix[*col * b.len() + *row] = distance;
                    }
                }
                watch(&matches)
            },
        )?;
        Ok(matrix)
    }

    /// Finds what each query wants. All the series are prepared, and have the same channels. Some matches at a
    /// time go to `map` on any thread, and what that makes of them goes to `commit` in order, until it breaks.
    pub(crate) fn compare<T: Send>(
        &self,
        queries: &[Query<'_>],
        stored: &[&Series<'_>],
        pool: &Pool,
        map: impl Fn(Vec<Match>) -> T + Sync,
        mut commit: impl FnMut(T) -> ControlFlow<()> + Send,
    ) -> Result<()> {
        let stored = Vec::from_iter(stored.iter().map(|series| series.view()));
        let jobs = self.jobs(queries, &stored);
        let mut threads = jobs.clone().take(pool.threads()).count();
        if self.solver.problem.wants_route {
            let rows = queries.iter().map(|query| query.series.steps()).max().unwrap_or(1);
            let cols = stored.iter().map(|series| series.steps).max().unwrap_or(1);
            let largest = path_bytes(&self.problem(self.reach(rows, cols)), rows, cols);
            threads = threads.min((self.solver.memory.0 / largest as u64) as usize);
        }
        // Threads that have no pair of their own help with a long one.
        let (inner_pool, warpers) =
            (if threads <= 1 { pool } else { Pool::serial() }, BufferPool::default());
        let mut flow = ControlFlow::Continue(());
        pool.ordered_map(
            threads,
            jobs,
            |job| {
                let mut matches = Vec::new();
                warpers.with(|warper: &mut Warper| {
                    for (index, wanted) in job {
                        warper.find(
                            self,
                            (index, queries[index].series.view()),
                            wanted,
                            &stored,
                            inner_pool,
                            &mut matches,
                        );
                    }
                });
                map(matches)
            },
            |mapped| {
                // What was cut short by a cancellation is no result.
                let may_go_on = flow.is_continue() && self.solver.check_cancel().is_ok();
                flow = if may_go_on { commit(mapped) } else { ControlFlow::Break(()) };
                ((), flow)
            },
            |()| {},
        );
        self.solver.check_cancel()
    }

    /// Cuts the queries into pieces, and gathers those into jobs of about one size.
    fn jobs<'q>(
        &'q self,
        queries: &'q [Query<'_>],
        stored: &[SeriesView<'_>],
    ) -> impl Iterator<Item = Vec<(usize, Wanted)>> + Clone + Send + use<'q> {
        let (job_cells, count) = (JOB_SCALE * self.solver.sizes.job_cells, stored.len());
        let usual_steps =
            stored.iter().map(|series| series.steps).sum::<usize>().div_ceil(count.max(1)).max(1);
        let pair_cells = move |series: &Series<'_>| {
            let reach = self.reach(series.steps(), usual_steps);
            let width =
                reach.map_or(usual_steps, |(left, right)| usual_steps.min(left + right + 1));
            (series.steps() * width * series.channels() + PAIR_CELLS)
                .max(job_cells / MOST_PAIRS_PER_JOB)
        };
        let queries =
            Vec::from_iter(queries.iter().map(|query| {
                (query.series.steps(), pair_cells(query.series), query.wanted.clone())
            }));
        let mut pieces =
            queries.into_iter().enumerate().flat_map(move |(index, (steps, cells, wanted))| {
                let may_group = steps <= group::MOST_COLS
                    && cells <= job_cells
                    && !self.solver.problem.wants_route;
                // The more there are to sort, the more alike in length those of a group are.
                let most = job_cells.div_ceil(cells).next_multiple_of(if may_group {
                    8 * LANES
                } else {
                    1
                });
                let (all, most) = match &wanted {
                    Wanted::Each(all) => (all.clone(), most),
                    Wanted::Nearest(..) => (0..count, count.max(1)),
                };
                all.clone().step_by(most).map(move |first| {
                    let part = first..all.end.min(first + most);
                    let cells = cells.saturating_mul(part.len());
                    (
                        cells,
                        (
                            index,
                            if let Wanted::Each(_) = wanted {
                                Wanted::Each(part)
                            } else {
                                wanted.clone()
                            },
                        ),
                    )
                })
            });
        std::iter::from_fn(move || {
            let (mut job, mut total) = (Vec::new(), 0usize);
            while total < job_cells
                && let Some((cells, piece)) = pieces.next()
            {
                job.push(piece);
                total = total.saturating_add(cells);
            }
            Some(job).filter(|job| !job.is_empty())
        })
    }
}

impl Warper {
    fn find(
        &mut self,
        dtw: &Dtw,
        (query, series): (usize, SeriesView<'_>),
        wanted: Wanted,
        stored: &[SeriesView<'_>],
        pool: &Pool,
        matches: &mut Vec<Match>,
    ) {
        let nearest = match wanted {
            Wanted::Each(part) => {
                let first = matches.len();
                self.align_each(dtw, series, &stored[part.clone()], pool, |place, result| {
                    matches.push(Match { query, stored: part.start + place, rank: 0, result });
                });
                return matches[first..].sort_unstable_by_key(|it| it.stored);
            }
            Wanted::Nearest(count, itself) if dtw.subsequence => {
                self.nearest_stretches(dtw, series, (stored, itself), count, pool)
            }
            Wanted::Nearest(count, itself) => {
                self.nearest(dtw, series, (stored, itself), count, pool)
            }
        };
        let nearest = nearest.unwrap_or_else(|error| vec![(0, Err(error))]).into_iter().enumerate();
        matches.extend(nearest.map(|(rank, (stored, result))| Match {
            query,
            stored,
            rank,
            result,
        }));
    }
}

impl Match {
    fn located(&self, error: &Error) -> Error {
        error.clone().about(&format!("series {} against series {}", self.query, self.stored))
    }
}
