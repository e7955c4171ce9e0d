//! Two series as a grid: a row for each step of one, and a column for each step of the other.
//!
//! A cell is the squared distance between two steps, with the channels added in order, or its root.

use std::ops::Range;

use fearless_simd::{Simd, SimdBase, SimdFloat, f64x4};

use super::series::SeriesView;
use crate::error::Result;
use crate::grid::{Extent, RowBuffer, Strip};
use crate::simd::dispatch_sparingly;
use crate::solve::cells::Cells;
use crate::solve::sweep::{AntiDiagonal, OnDemand, Tile, WAVEFRONT_ROWS, sweep_on_demand};
use crate::solve::{Problem, Weights};

pub(super) struct Pair<'a> {
    pub rows: SeriesView<'a>,
    pub cols: SeriesView<'a>,
    pub takes_root: bool,
}

impl Cells for Pair<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.steps, self.cols.steps)
    }

    fn fill<'b>(
        &self,
        rows: Range<usize>,
        cols: Range<usize>,
        problem: &Problem,
        buffer: &'b mut RowBuffer,
    ) -> Result<Strip<'b>> {
        buffer.reset();
        buffer.set_cols(cols.len());
        buffer.end_rows(rows.len());
        let cells = buffer.decimals_mut();
        cells.resize(rows.len() * cols.len(), f64::INFINITY);
        for (row, cells) in rows.zip(cells.chunks_mut(cols.len())) {
            let open = problem.open_cols(row..row + 1, cols.end);
            let open = open.start.max(cols.start)..open.end.max(cols.start);
            let cells = &mut cells[open.start - cols.start..open.end - cols.start];
            cells.fill(0.0);
            for channel in 0..self.rows.channels {
                let (own, others) =
                    (self.rows.channel(channel)[row], &self.cols.channel(channel)[open.clone()]);
                cells
                    .iter_mut()
                    .zip(others)
                    .for_each(|(cell, other)| *cell += (own - other) * (own - other));
            }
            if self.takes_root {
                cells.iter_mut().for_each(|cell| *cell = cell.sqrt());
            }
        }
        let extent = Extent { low: 0.0, high: f64::MAX, has_walls: true };
        Ok(Strip { first_col: cols.start, ..buffer.strip_with(extent) })
    }
}

impl OnDemand for Pair<'_> {
    fn sweep(&self, problem: &Problem, first_col: usize, mut tile: Tile<'_, f64, f64>) {
        let is_plain = self.rows.channels == 1 && !self.takes_root;
        let kernel = match (problem.weights == Weights::Symmetric2, tile.trace.is_some(), is_plain)
        {
            (false, false, true) => Self::sweep_plain::<false>,
            (false, true, true) => Self::sweep_plain::<true>,
            (false, false, false) => Self::sweep_any::<1, false>,
            (false, true, false) => Self::sweep_any::<1, true>,
            (true, false, _) => Self::sweep_any::<2, false>,
            (true, true, _) => Self::sweep_any::<2, true>,
        };
        let rows = tile.rows.len();
        for first in (0..rows).step_by(WAVEFRONT_ROWS) {
            kernel(self, problem, first_col, tile.rows(first..rows.min(first + WAVEFRONT_ROWS)));
        }
    }
}

impl Pair<'_> {
    /// One channel stays in registers.
    fn sweep_plain<const TRACE: bool>(
        &self,
        problem: &Problem,
        first_col: usize,
        strip: Tile<'_, f64, f64>,
    ) {
        dispatch_sparingly!(!TRACE, simd => {
            let mut channel = Channel::new(simd, self, 0, (strip.rows.clone(), first_col));
            sweep_on_demand::<_, 1, TRACE>(simd, problem, first_col, strip, #[inline(always)] |step| channel.squares(step));
        });
    }

    fn sweep_any<const DIAGONAL: u8, const TRACE: bool>(
        &self,
        problem: &Problem,
        first_col: usize,
        strip: Tile<'_, f64, f64>,
    ) {
        dispatch_sparingly!(false, simd => {
            let mut channels = Vec::with_capacity(self.rows.channels);
            for channel in 0..self.rows.channels {
                channels.push(Channel::new(simd, self, channel, (strip.rows.clone(), first_col)));
            }
            sweep_on_demand::<_, DIAGONAL, TRACE>(simd, problem, first_col, strip, #[inline(always)] |step| {
                let mut cells = [f64x4::splat(simd, 0.0); 4];
                for channel in &mut channels {
                    let [a, b, c, d] = channel.squares(step);
                    cells = [cells[0] + a, cells[1] + b, cells[2] + c, cells[3] + d];
                }
                if self.takes_root {
                    cells = [cells[0].sqrt(), cells[1].sqrt(), cells[2].sqrt(), cells[3].sqrt()];
                }
                cells
            });
        });
    }
}

/// One channel of both series, as the lanes of a strip meet it.
struct Channel<'a, S: Simd> {
    of_rows: AntiDiagonal<S>,
    /// Each row meets the value that the row above met a step ago.
    of_cols: AntiDiagonal<S>,
    /// From the strip's first column on.
    cols: &'a [f64],
}

impl<'a, S: Simd> Channel<'a, S> {
    #[inline(always)]
    fn new(
        simd: S,
        pair: &Pair<'a>,
        channel: usize,
        (rows, first_col): (Range<usize>, usize),
    ) -> Self {
        let mut lanes = [[0.0; 4]; 4];
        for (row, &value) in pair.rows.channel(channel)[rows].iter().enumerate() {
            lanes[row % 4][row / 4] = value;
        }
        let zeros = [f64x4::splat(simd, 0.0); 4];
        let mut of_rows = zeros;
        for (vector, lanes) in of_rows.iter_mut().zip(lanes) {
            *vector = f64x4::load_array(simd, lanes);
        }
        Self { of_rows, of_cols: zeros, cols: &pair.cols.channel(channel)[first_col..] }
    }

    /// Call for each step in turn.
    #[inline(always)]
    fn squares(&mut self, step: usize) -> AntiDiagonal<S> {
        let [a, b, c, d] = self.of_cols;
        let entering = f64x4::splat(d.simd, self.cols[step.min(self.cols.len() - 1)]);
        self.of_cols = [entering.slide::<3>(d), a, b, c];
        let mut squares = self.of_rows;
        for (square, other) in squares.iter_mut().zip(self.of_cols) {
            *square = (*square - other) * (*square - other);
        }
        squares
    }
}
