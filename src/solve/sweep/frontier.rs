//! The sums of the last row swept, and the choice of kernel that moves them down.

use std::ops::Range;

use super::load::Feeds;
use super::on_demand::OnDemand;
use super::sum::{Extreme, Lane, VectorLane};
use super::tile::Tile;
use super::trace::Trace;
use super::wavefront::HEIGHT;
use super::{descent, scalar, wavefront};
use crate::cost::Cost;
use crate::grid::{CellSlice, RowBuffer, Value, with_cells};
use crate::simd::CACHE_LINE;
use crate::solve::problem::Recurrence;
use crate::solve::{Algorithm, Problem};

/// The variants are in the order that sums widen.
pub(super) enum Frontier {
    I32(Vec<i32>),
    I64(Vec<i64>),
    I128(Vec<i128>),
    F64(Vec<f64>),
    Extreme(Vec<Extreme>),
}

impl Default for Frontier {
    fn default() -> Self {
        Self::I32(Vec::new())
    }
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

/// Some rows of a panel to sweep, and how.
pub(super) struct RowRun<'a> {
    pub problem: &'a Problem,
    pub algorithm: Algorithm,
    pub rows: Range<usize>,
    /// The panel's columns that are swept, and which of the grid's columns the first of them is.
    pub window: Range<usize>,
    pub first_col: usize,
    pub stride: usize,
    pub has_walls: bool,
    /// The window's columns where a path may start, in each of the rows.
    pub starts: Range<usize>,
    /// The sides of the [`Tile`], in a form that fits every type of sum.
    pub left: &'a [Option<Cost>],
    pub right: &'a mut [Option<Cost>],
    pub trace: Option<&'a mut Trace>,
}

impl Frontier {
    /// Makes every sum unreachable. They take no room until their type is known.
    pub fn reset(&mut self) {
        match self {
            Self::I32(sums) => sums.clear(),
            wide => *wide = Self::default(),
        }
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
    pub fn make_room(&mut self, cols: usize, bound: f64, decimal: bool) {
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
                _ => break,
            };
        }
        with_sums!(self, sums => sums.resize(cols, Value::WALL));
    }

    #[inline]
    pub fn cost(&self, col: usize) -> Option<Cost> {
        with_sums!(self, sums => sums.get(col)?.cost())
    }

    /// The least sum in some columns, and the first that has it.
    pub fn cheapest(&self, cols: Range<usize>) -> Option<(Cost, usize)> {
        with_sums!(self, sums => {
            let sums = sums.get(cols.start..cols.end.min(sums.len()))?;
            // Eight running minima do not wait for each other, as one would for itself.
            let (blocks, rest) = sums.as_chunks::<8>();
            let of_blocks = blocks.iter().copied().reduce(|a, b| std::array::from_fn(|i| a[i].least(b[i])));
            let least = of_blocks.iter().flatten().chain(rest).copied().reduce(Lane::least)?;
            Some((least.cost()?, cols.start + sums.iter().position(|sum| sum.at_most(least))?))
        })
    }

    /// Lets the next row be entered at some columns from above, for nothing.
    pub fn open(&mut self, cols: Range<usize>) {
        with_sums!(self, sums => sums[cols].fill(Default::default()));
    }

    pub fn advance_on_demand(&mut self, cells: &dyn OnDemand, run: RowRun<'_>) {
        /// With fewer, the wavefront's lanes are mostly idle.
        const FEWEST_ROWS: usize = 4;
        let Self::F64(sums) = self else { unreachable!("such cells are decimals") };
        run.on_tile(&[], sums, |mut tile: Tile<'_, f64, f64>, choice| {
            let &Choice { problem, algorithm, first_col, .. } = choice;
            let is_tall = tile.rows.len() >= FEWEST_ROWS || algorithm == Algorithm::Wavefront;
            if choice.starts.is_empty() && algorithm != Algorithm::Scalar && is_tall {
                return cells.sweep(problem, first_col, tile);
            }
            let (cols, mut buffer) = (first_col..first_col + tile.sums.len(), RowBuffer::default());
            for row in 0..tile.rows.len() {
                let tile = tile.rows(row..row + 1);
                let filled = cells.fill(tile.rows.clone(), cols.clone(), problem, &mut buffer);
                let cells = filled.expect("cells that are worked out are all costs").decimals;
                scalar_loop(Tile { cells, ..tile }, choice);
            }
        });
    }

    /// Kernels exist for the common pairs of cell and sum type. Other cells are converted first.
    pub fn advance(&mut self, cells: CellSlice<'_>, run: RowRun<'_>) {
        macro_rules! converted_for {
            ($kernel:ident, $sums:ident) => {
                with_cells!(cells, cells => run.on_tile(cells, $sums, |tile, choice| {
                    converting(tile, choice, $kernel)
                }))
            };
        }
        let is_narrow = matches!(
            (&*self, cells),
            (Self::I32(_), CellSlice::U8(_)) | (Self::I64(_), CellSlice::I32(_))
        );
        let reads_narrow =
            |diagonal| wavefront::reads_narrow_cells(diagonal, run.trace.is_some(), run.has_walls);
        let lacks_kernel = is_narrow
            && run.algorithm != Algorithm::Scalar
            && !match run.recurrence() {
                Recurrence::RightDown => reads_narrow(0),
                Recurrence::Diagonal => reads_narrow(1),
                Recurrence::Symmetric2 => reads_narrow(2),
                Recurrence::Monotonic | Recurrence::Seam => true,
            };
        match (self, cells, lacks_kernel || run.problem.maximize || run.problem.is_windowed()) {
            (Self::I32(sums), CellSlice::U8(cells), false) => run.on_tile(cells, sums, best_kernel),
            (Self::I32(sums), CellSlice::I32(cells), false) => {
                run.on_tile(cells, sums, best_kernel)
            }
            (Self::I64(sums), CellSlice::I32(cells), false) => {
                run.on_tile(cells, sums, best_kernel)
            }
            (Self::I64(sums), CellSlice::I64(cells), false) => {
                run.on_tile(cells, sums, best_kernel)
            }
            (Self::F64(sums), CellSlice::F64(cells), false) => {
                run.on_tile(cells, sums, best_kernel)
            }
            (Self::I64(sums), CellSlice::U8(cells), false) if run.rows.len() == 1 => {
                run.on_tile(cells, sums, scalar_loop)
            }
            (Self::I32(sums), ..) => converted_for!(best_kernel, sums),
            (Self::I64(sums), ..) => converted_for!(best_kernel, sums),
            (Self::F64(sums), ..) => converted_for!(best_kernel, sums),
            (Self::I128(sums), ..) => converted_for!(scalar_loop, sums),
            (Self::Extreme(sums), ..) => converted_for!(scalar_loop, sums),
        }
    }
}

/// What a kernel is chosen by.
struct Choice<'a> {
    problem: &'a Problem,
    recurrence: Recurrence,
    algorithm: Algorithm,
    starts: Range<usize>,
    first_col: usize,
}

impl RowRun<'_> {
    fn recurrence(&self) -> Recurrence {
        self.problem.recurrence().expect("only moves that never go up are swept")
    }

    fn on_tile<C, L: Lane>(
        self,
        cells: &[C],
        sums: &mut [L],
        kernel: impl FnOnce(Tile<'_, C, L>, &Choice<'_>),
    ) {
        let recurrence = self.recurrence();
        let Self { problem, algorithm, rows, first_col, stride, has_walls, starts, trace, .. } =
            self;
        let (sums, has_walls) = (&mut sums[self.window], has_walls || problem.is_windowed());
        let left: Vec<_> = self.left.iter().map(|it| it.map_or(L::WALL, L::from_cost)).collect();
        let mut right = vec![L::WALL; self.right.len()];
        let tile =
            Tile { cells, stride, rows, has_walls, sums, left: &left, right: &mut right, trace };
        kernel(tile, &Choice { problem, recurrence, algorithm, starts, first_col });
        self.right.iter_mut().zip(right).for_each(|(cost, sum)| *cost = sum.cost());
    }
}

/// Converts a few rows at a time to the type of the sums: negated when maximising, and with walls
/// outside a band or a triangle.
fn converting<C: Value, L: Lane>(
    mut tile: Tile<'_, C, L>,
    choice: &Choice<'_>,
    kernel: fn(Tile<'_, L, L>, &Choice<'_>),
) {
    const BATCH_CELLS: usize = 1 << 20;
    let (height, width, negate) = (tile.rows.len(), tile.sums.len(), choice.problem.maximize);
    let batch_rows = (BATCH_CELLS / width).clamp(1, 4 * HEIGHT);
    let mut converted = Vec::new();
    for first in (0..height).step_by(batch_rows) {
        let Tile { cells, stride, rows, has_walls, sums, left, right, trace } =
            tile.rows(first..height.min(first + batch_rows));
        converted.resize(rows.len() * width, L::WALL);
        if choice.problem.band.is_some() {
            fetch_together(cells, stride, (rows.len(), width));
        }
        for ((sums, cells), row) in
            converted.chunks_mut(width).zip(cells.chunks(stride)).zip(rows.clone())
        {
            let open = choice.problem.open_cols(row..row + 1, choice.first_col + width);
            let [first, end] =
                [open.start, open.end].map(|col| col.saturating_sub(choice.first_col));
            sums[..first].fill(L::WALL);
            sums[end..].fill(L::WALL);
            for (sum, &cell) in sums[first..end].iter_mut().zip(&cells[first..end]) {
                *sum = cell.widened();
                if negate && !cell.is_wall() {
                    *sum = sum.negated();
                }
            }
        }
        let cells = &converted;
        kernel(Tile { cells, stride: width, rows, has_walls, sums, left, right, trace }, choice);
    }
}

/// A band's rows lie far apart. Reading a cell of each cache line first lets their waits for memory
/// overlap, which measures better than a prefetch.
fn fetch_together<C: Value>(cells: &[C], stride: usize, (rows, cols): (usize, usize)) {
    let mut walls = 0;
    for col in (0..cols).step_by(CACHE_LINE / size_of::<C>()) {
        walls += (0..rows).filter(|row| cells[row * stride + col] >= C::WALL).count();
    }
    std::hint::black_box(walls);
}

fn scalar_loop<C: Value, L: Lane>(tile: Tile<'_, C, L>, choice: &Choice<'_>) {
    scalar::sweep(choice.problem, choice.recurrence, tile, choice.starts.clone());
}

fn best_kernel<C: Feeds<L> + Value, L: VectorLane>(mut tile: Tile<'_, C, L>, choice: &Choice<'_>) {
    let Choice { recurrence, algorithm, starts, .. } = choice;
    let (rows, cols) = (tile.rows.len(), tile.sums.len());
    if !starts.is_empty() || !is_vectorised(*algorithm, rows, cols) {
        return scalar_loop(tile, choice);
    }
    let wavefront = match recurrence {
        Recurrence::RightDown => wavefront::sweep::<C, L, 0>,
        Recurrence::Diagonal => wavefront::sweep::<C, L, 1>,
        Recurrence::Symmetric2 => wavefront::sweep::<C, L, 2>,
        Recurrence::Monotonic => return descent::sweep(false, tile),
        Recurrence::Seam => return descent::sweep(true, tile),
    };
    let left_over = if is_vectorised(*algorithm, rows % HEIGHT, cols) { 0 } else { rows % HEIGHT };
    wavefront(tile.rows(0..rows - left_over));
    if left_over > 0 {
        scalar_loop(tile.rows(rows - left_over..rows), choice);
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
