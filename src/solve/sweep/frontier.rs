//! The sums of the last row swept, and the choice of kernel that moves them down.

use std::ops::Range;

use super::lane::{Extreme, Lane, VectorLane};
use super::load::Feeds;
use super::tile::Tile;
use super::trace::Trace;
use super::wavefront::HEIGHT;
use super::{bands, scalar, seam, wavefront};
use crate::cost::Cost;
use crate::grid::{Cells, Value, with_cells};
use crate::pool::Pool;
use crate::solve::{Algorithm, Moves, Problem, Weights};

/// The variants are in the order that sums widen.
pub(super) enum Frontier {
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
    F64(Vec<f64>),
    Extreme(Vec<Extreme>),
}

macro_rules! with_sums {
    ($frontier:expr, $sums:ident => $body:expr) => {
        match $frontier {
            Frontier::I32($sums) => $body,
            Frontier::I64($sums) => $body,
            Frontier::I128($sums) => $body,
            Frontier::F64($sums) => $body,
            Frontier::Extreme($sums) => $body,
        }
    };
}

/// Some rows to sweep, and how.
pub(super) struct Pass<'a> {
    pub problem: &'a Problem,
    pub algorithm: Algorithm,
    pub pool: &'a Pool,
    pub rows: Range<usize>,
    pub has_walls: bool,
    /// The columns where a path may start. If there are any, the pass is of one row.
    pub starts: Range<usize>,
    pub trace: Option<&'a mut Trace>,
}

impl Frontier {
    /// Makes `cols` unreachable sums.
    pub fn reset(&mut self, cols: usize) {
        match self {
            Self::I32(sums) => {
                sums.clear();
                sums.resize(cols, i32::WALL);
            }
            wide => *wide = Self::I32(vec![i32::WALL; cols]),
        }
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self, Self::F64(_) | Self::Extreme(_))
    }

    /// The size of the sums that [`make_room`](Self::make_room) leads to.
    pub fn sum_bytes(bound: f64, decimal: bool) -> usize {
        match bound {
            _ if decimal => size_of::<f64>(),
            _ if bound <= i32::LIMIT => size_of::<i32>(),
            _ if bound <= i64::LIMIT => size_of::<i64>(),
            _ => size_of::<i128>(),
        }
    }

    /// Widens the sums until a path of magnitude `bound` is safe in them.
    #[inline]
    pub fn make_room(&mut self, bound: f64, decimal: bool) {
        fn all<L: Lane, Wide: Lane>(sums: &[L]) -> Vec<Wide> {
            sums.iter().map(|sum| sum.cost().map_or(Wide::WALL, Wide::from_cost)).collect()
        }
        loop {
            *self = match self {
                Self::I32(sums) if decimal => Self::F64(all(sums)),
                Self::I64(sums) if decimal => Self::F64(all(sums)),
                Self::I128(sums) if decimal => Self::F64(all(sums)),
                Self::I32(sums) if bound > i32::LIMIT => Self::I64(all(sums)),
                Self::I64(sums) if bound > i64::LIMIT => Self::I128(all(sums)),
                Self::F64(sums) if bound > f64::LIMIT => Self::Extreme(all(sums)),
                _ => return,
            };
        }
    }

    #[inline]
    pub fn cost(&self, col: usize) -> Option<Cost> {
        with_sums!(self, sums => sums[col].cost())
    }

    /// Lets the next row be entered at `col` from above, for nothing.
    pub fn open(&mut self, col: usize) {
        with_sums!(self, sums => sums[col] = Default::default());
    }

    /// Kernels exist for the common pairs of cell and sum type. Other cells are converted first.
    pub fn advance(&mut self, cells: Cells<'_>, mut pass: Pass<'_>) {
        match (self, cells, pass.problem.maximize) {
            (Self::I32(sums), Cells::U8(cells), false) => pass.by_best_kernel(cells, sums),
            (Self::I32(sums), Cells::I32(cells), false) => pass.by_best_kernel(cells, sums),
            (Self::I64(sums), Cells::I32(cells), false) => pass.by_best_kernel(cells, sums),
            (Self::I64(sums), Cells::I64(cells), false) => pass.by_best_kernel(cells, sums),
            (Self::F64(sums), Cells::F64(cells), false) => pass.by_best_kernel(cells, sums),
            (Self::I32(sums), ..) => pass.converting(cells, sums, Pass::by_best_kernel),
            (Self::I64(sums), ..) => pass.converting(cells, sums, Pass::by_best_kernel),
            (Self::F64(sums), ..) => pass.converting(cells, sums, Pass::by_best_kernel),
            (Self::I128(sums), ..) => pass.converting(cells, sums, Pass::by_scalar_loop),
            (Self::Extreme(sums), ..) => pass.converting(cells, sums, Pass::by_scalar_loop),
        }
    }
}

impl Pass<'_> {
    /// Converts a few rows at a time to the type of the sums, negated when maximising.
    fn converting<L: Lane>(
        &mut self,
        mut cells: Cells<'_>,
        sums: &mut [L],
        sweep: fn(&mut Self, &[L], &mut [L]),
    ) {
        const BATCH_CELLS: usize = 1 << 20;
        let (rows, negate) = (self.rows.clone(), self.problem.maximize);
        let batch_rows = (BATCH_CELLS / sums.len()).clamp(1, 4 * HEIGHT);
        let mut converted = Vec::new();
        for first in rows.clone().step_by(batch_rows) {
            self.rows = first..rows.end.min(first + batch_rows);
            let batch;
            (batch, cells) = cells.split_at(self.rows.len() * sums.len());
            converted.clear();
            with_cells!(batch, batch => converted.extend(batch.iter().map(|&cell| {
                let sum: L = cell.widened();
                if negate && !cell.is_wall() { sum.negated() } else { sum }
            })));
            sweep(self, &converted, sums);
        }
    }

    fn by_scalar_loop<C: Value, L: Lane>(&mut self, cells: &[C], sums: &mut [L]) {
        let (problem, starts) = (self.problem, self.starts.clone());
        if starts.is_empty() {
            scalar::sweep(problem, self.tile(cells, sums));
        } else {
            scalar::any_row(problem, self.tile(cells, sums), starts);
        }
    }

    fn by_best_kernel<C: Feeds<L>, L: VectorLane>(&mut self, cells: &[C], sums: &mut [L]) {
        let (problem, algorithm, pool) = (self.problem, self.algorithm, self.pool);
        let has_kernel = self.starts.is_empty() && problem.weights == Weights::Cell;
        if !has_kernel || !is_vectorised(algorithm, self.rows.len(), sums.len()) {
            return self.by_scalar_loop(cells, sums);
        }
        let in_strips = |mut tile: Tile<'_, C, L>| {
            let (rows, cols) = (tile.rows.len(), tile.sums.len());
            let left_over =
                if is_vectorised(algorithm, rows % HEIGHT, cols) { 0 } else { rows % HEIGHT };
            wavefront::sweep(problem.moves == Moves::Diagonal, tile.rows(0..rows - left_over));
            if left_over > 0 {
                scalar::sweep(problem, tile.rows(rows - left_over..rows));
            }
        };
        let tile = self.tile(cells, sums);
        match problem.moves {
            Moves::Seam => seam::sweep(tile),
            Moves::Diagonal => in_strips(tile),
            _ => bands::sweep(tile, pool, in_strips),
        }
    }

    fn tile<'a, C, L>(&'a mut self, cells: &'a [C], sums: &'a mut [L]) -> Tile<'a, C, L> {
        Tile {
            cells,
            stride: sums.len(),
            rows: self.rows.clone(),
            first_col: 0,
            has_walls: self.has_walls,
            sums,
            side: &mut [],
            trace: self.trace.as_deref_mut(),
        }
    }
}

/// A strip pays for all its lanes and for its slanted edges, which few rows or columns cannot repay.
fn is_vectorised(algorithm: Algorithm, rows: usize, cols: usize) -> bool {
    match algorithm {
        Algorithm::Scalar => false,
        Algorithm::Wavefront => true,
        Algorithm::Auto if rows >= HEIGHT => cols >= wavefront::MIN_COLS,
        Algorithm::Auto => rows * cols >= 12 * (cols + rows) + 100,
    }
}
