//! One series against up to sixteen others, each in a lane of its own.
//!
//! The one series has the columns, so that a cell's lanes share its value. The others have the rows, and
//! may differ in length. A sum is the same to the bit whichever series has the rows.

use std::ops::Range;

use fearless_simd::{Select, Simd, SimdBase, SimdFloat, f64x8};

use super::series::SeriesView;
use super::{Dtw, Metric};
use crate::error::Result;
use crate::simd::Aligned;
use crate::solve::Algorithm;
use crate::solve::sweep::lanes::{self, LANES, LaneCells, LaneVector, Lanes};

/// So many rows are swept between two chances to give up.
const BATCH_ROWS: usize = 16;
/// With more open columns, the lanes' sums outgrow the cache and the wavefront is faster.
const MOST_OPEN_COLS: usize = 1024;
/// The lanes take 128 bytes for each column, open or not.
pub(super) const MOST_COLS: usize = 1 << 14;

/// The memory that is reused from group to group.
#[derive(Default)]
pub(super) struct Group {
    lanes: Lanes<f64>,
    /// For each row of a batch, each channel of every lane.
    rows: Aligned<f64>,
}

/// Whether the lanes are likely to beat the wavefront. The `others` come longest first.
pub(super) fn is_worth_it(dtw: &Dtw, one: SeriesView<'_>, others: &[SeriesView<'_>]) -> bool {
    /// What a pair costs the wavefront besides its cells, counted in cells: for its slanted edges in
    /// each row, and to set up.
    const EDGE_CELLS: usize = 100;
    const SETUP_CELLS: usize = 5000;
    let width = |rows| {
        dtw.reach(rows, one.steps)
            .map_or(one.steps, |(left, right)| one.steps.min(left + right + 1))
    };
    let alone =
        others.iter().map(|other| other.steps * (width(other.steps) + EDGE_CELLS) + SETUP_CELLS);
    let longest = others[0].steps;
    dtw.solver.algorithm == Algorithm::Auto
        && one.steps <= MOST_COLS
        && width(longest) <= MOST_OPEN_COLS
        && LANES * longest * width(longest) <= alone.sum()
}

impl Group {
    /// The sum for each of the `others`, which come longest first. `None` if it gave up, because `is_hopeless`
    /// said so of each lane's least sum after some more rows.
    pub fn sums(
        &mut self,
        dtw: &Dtw,
        one: SeriesView<'_>,
        others: &[SeriesView<'_>],
        mut is_hopeless: Option<&mut dyn FnMut(Range<usize>, [f64; LANES]) -> bool>,
    ) -> Result<Option<[f64; LANES]>> {
        debug_assert!(others.len() <= LANES && others.is_sorted_by(|a, b| a.steps >= b.steps));
        let (longest, shortest, cols) =
            (others[0].steps, others[others.len() - 1].steps, one.steps);
        // Each pair has a band of its own. All of them are swept, and what a lane lacks is walled off.
        let (mut reaches, mut widest) = ([[0.0; LANES]; 2], (0, 0));
        for (lane, other) in others.iter().enumerate() {
            let (left, right) = dtw.reach(other.steps, cols).unwrap_or((other.steps, cols));
            (reaches[0][lane], reaches[1][lane]) = (left as f64, right as f64);
            widest = (widest.0.max(left), widest.1.max(right));
        }
        let problem =
            crate::solve::Problem { wants_route: false, ..dtw.problem(dtw.band.and(Some(widest))) };
        let reaches = (dtw.band.is_some() && shortest < longest).then_some(&reaches);
        let takes_root = dtw.metric == Metric::Euclidean;

        let (mut sums, mut row) = ([f64::INFINITY; LANES], 0);
        self.lanes.start(cols);
        for (lane, other) in others.iter().enumerate().rev() {
            while row < other.steps {
                dtw.solver.check_cancel()?;
                let rows = row..other.steps.min(row + BATCH_ROWS);
                self.transpose(&others[..=lane], rows.clone());
                let cells = Distances {
                    one,
                    rows: self.rows.as_chunks().0,
                    first_row: row,
                    takes_root,
                    reaches,
                };
                match (one.channels, takes_root, reaches) {
                    (1, false, None) => {
                        self.lanes.advance(&problem, &PlainDistances(cells), rows.end)
                    }
                    _ => self.lanes.advance(&problem, &cells, rows.end),
                }
                row = rows.end;
                if let Some(is_hopeless) = &mut is_hopeless
                    && row < shortest
                    && is_hopeless(
                        rows,
                        self.lanes.least_sums(problem.open_cols(row - 1..row, cols)),
                    )
                {
                    return Ok(None);
                }
            }
            sums[lane] = self.lanes.least_sums(cols - 1..cols)[lane];
        }
        Ok(Some(sums))
    }

    /// The lanes beyond those `series` keep whatever they had.
    fn transpose(&mut self, series: &[SeriesView<'_>], rows: Range<usize>) {
        let channels = series[0].channels;
        self.rows.set_len(BATCH_ROWS * channels * LANES);
        let batch = self.rows.as_chunks_mut::<LANES>().0;
        for (lane, series) in series.iter().enumerate().take(LANES) {
            for channel in 0..channels {
                let places = batch.chunks_exact_mut(channels);
                for (row, &value) in places.zip(&series.channel(channel)[rows.clone()]) {
                    row[channel][lane] = value;
                }
            }
        }
    }
}

struct Distances<'a> {
    one: SeriesView<'a>,
    rows: &'a [[f64; LANES]],
    first_row: usize,
    takes_root: bool,
    /// How far each lane's band reaches to the left and to the right, if they differ.
    reaches: Option<&'a [[f64; LANES]; 2]>,
}

/// Those of one channel, squared, with no walls.
struct PlainDistances<'a>(Distances<'a>);

#[inline(always)]
fn squares<S: Simd>([low, high]: LaneVector<S, f64>, other: f64) -> LaneVector<S, f64> {
    [(low - other) * (low - other), (high - other) * (high - other)]
}

impl LaneCells<f64> for PlainDistances<'_> {
    const ARE_DISTANCES: bool = true;

    type Cell<'c>
        = &'c f64
    where
        Self: 'c;

    #[inline(always)]
    fn row<'c, S: Simd>(
        &'c self,
        simd: S,
        row: usize,
        cols: Range<usize>,
    ) -> (impl Iterator<Item = Self::Cell<'c>>, impl Fn(Self::Cell<'c>) -> LaneVector<S, f64>) {
        let own = lanes::load::<S, f64>(simd, &self.0.rows[row - self.0.first_row]);
        (
            self.0.one.channel(0)[cols].iter(),
            #[inline(always)]
            move |&other: &f64| squares(own, other),
        )
    }
}

impl LaneCells<f64> for Distances<'_> {
    const ARE_DISTANCES: bool = true;

    type Cell<'c>
        = usize
    where
        Self: 'c;

    #[inline(always)]
    fn row<'c, S: Simd>(
        &'c self,
        simd: S,
        row: usize,
        cols: Range<usize>,
    ) -> (impl Iterator<Item = Self::Cell<'c>>, impl Fn(Self::Cell<'c>) -> LaneVector<S, f64>) {
        let SeriesView { values, stride, channels, .. } = self.one;
        let own = &self.rows[(row - self.first_row) * channels..][..channels];
        (
            cols,
            #[inline(always)]
            move |col: usize| {
                let mut cells = [f64x8::splat(simd, 0.0); 2];
                for (channel, own) in own.iter().enumerate() {
                    let [low, high] =
                        squares(lanes::load::<S, f64>(simd, own), values[channel * stride + col]);
                    cells = [cells[0] + low, cells[1] + high];
                }
                if self.takes_root {
                    cells = [cells[0].sqrt(), cells[1].sqrt()];
                }
                if let Some([left, right]) = self.reaches {
                    let offset = col.cast_signed() - row.cast_signed();
                    let reaches =
                        lanes::load::<S, f64>(simd, if offset < 0 { left } else { right });
                    for (cells, reaches) in cells.iter_mut().zip(reaches) {
                        *cells = reaches
                            .simd_ge(offset.abs() as f64)
                            .select(*cells, f64x8::splat(simd, f64::INFINITY));
                    }
                }
                cells
            },
        )
    }
}
