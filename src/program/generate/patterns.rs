//! The shape and the cells of each grid.

use std::ops::RangeInclusive;
use std::sync::mpsc;
use std::{io, mem, thread};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Dataset;
use super::edge::{self, Fill};
use super::noise::Noise;

/// A grid with more cells is worth a second thread, unless a few of its rows would take much memory.
const MANY_CELLS: usize = 1 << 20;
const BATCH_CELLS: usize = 1 << 15;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Pattern {
    /// Every cost equally likely; a seed gives the same bytes in every release
    Uniform,
    /// Smooth hills and valleys
    Terrain,
    /// Corridors between blocked cells, with a way from corner to corner
    Maze,
    /// The grids that break solvers, then uniform ones
    Edge,
}

/// The rows of one grid. `None` is a blocked cell.
pub(crate) struct Rows<'a> {
    pub shape: (usize, usize),
    dataset: &'a Dataset,
    edge_case: Option<Fill>,
    random: ChaCha8Rng,
    noise: Noise,
    next: usize,
    cells: Vec<Option<i64>>,
    /// For terrain: where each column lies on the widest lattice, and its height in this row.
    places: Vec<f64>,
    heights: Vec<f64>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(dataset: &'a Dataset, number: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&dataset.seed.to_le_bytes());
        let mut random = ChaCha8Rng::from_seed(key);
        random.set_stream(number);
        let noise = Noise(random.next_u64());
        let case = edge::case(number, &dataset.sizes).filter(|_| dataset.pattern == Pattern::Edge);
        // The shape draws nothing from `random`, so a range of one size gives that size's cells.
        let side = |lengths: &RangeInclusive<usize>, axis: usize| {
            let choices = (lengths.end() - lengths.start()) as u128 + 1;
            lengths.start() + ((u128::from(noise.at(axis).0) * choices) >> 64) as usize
        };
        let any_shape = (side(&dataset.sizes.rows, 0), side(&dataset.sizes.cols, 1));
        let (shape, edge_case) =
            case.map_or((any_shape, None), |(shape, fill)| (shape, Some(fill)));
        let shape = if dataset.is_triangle { (shape.0, shape.0) } else { shape };
        let (cells, places, heights) = Default::default();
        Self { shape, dataset, edge_case, random, noise, next: 0, cells, places, heights }
    }

    pub fn next_row(&mut self) -> Option<&[Option<i64>]> {
        self.cells.clear();
        self.push_row().then_some(&self.cells)
    }

    /// A large grid is made on a second thread, while `write` takes the rows so far.
    pub fn write_each(
        mut self,
        mut write: impl FnMut(&[Option<i64>]) -> io::Result<()>,
    ) -> io::Result<()> {
        let (rows, cols) = self.shape;
        if rows.saturating_mul(cols) <= MANY_CELLS || cols > MANY_CELLS {
            while let Some(row) = self.next_row() {
                write(row)?;
            }
            return Ok(());
        }
        let ((send_batch, batches), (send_spare, spares)) =
            (mpsc::sync_channel(2), mpsc::channel());
        let make_batches = move || {
            while self.next < rows {
                self.cells = spares.try_recv().unwrap_or_default();
                self.cells.clear();
                while self.cells.len() < BATCH_CELLS && self.push_row() {}
                if send_batch.send(mem::take(&mut self.cells)).is_err() {
                    break;
                }
            }
        };
        thread::scope(|scope| {
            thread::Builder::new().spawn_scoped(scope, make_batches)?;
            for batch in batches {
                batch.chunks(cols).try_for_each(&mut write)?;
                send_spare.send(batch).unwrap_or(());
            }
            Ok(())
        })
    }

    /// Appends the next row to the cells. False if there is none.
    fn push_row(&mut self) -> bool {
        let row = self.next;
        if row == self.shape.0 {
            return false;
        }
        self.next += 1;
        let (costs, cols) = (&self.dataset.costs, 0..self.shape.1);
        match (self.dataset.pattern, self.edge_case) {
            (Pattern::Terrain, _) => self.push_terrain(row),
            (Pattern::Maze, _) => self.push_maze(row),
            (_, Some(fill)) => {
                self.cells.extend(cols.map(|col| {
                    Some(fill.cost((row, col), self.shape, costs, self.random.next_u64()))
                }))
            }
            (_, None) => self.cells.extend(cols.map(|_| Some(costs.at(self.random.next_u64())))),
        }
        true
    }

    /// Value noise: random heights on lattices of four sizes, blended and added.
    fn push_terrain(&mut self, row: usize) {
        let (rows, cols) = self.shape;
        let widest = (rows.max(cols) as f64 / 5.0).max(2.0);
        if self.places.is_empty() {
            self.places.extend((0..cols).map(|col| col as f64 / widest));
        }
        self.heights.clear();
        self.heights.resize(cols, 0.0);
        let blend = |a: f64, b: f64, t: f64| a + (b - a) * t * t * (3.0 - 2.0 * t);
        for layer in 0..4 {
            let scale = f64::from(1 << layer);
            let (y, weight) = (row as f64 * scale / widest, scale.recip());
            let (top, down) = (y as usize, y.fract());
            let lines = [top, top + 1].map(|line| self.noise.at(layer).at(line));
            // The columns between two lattice points share their corners.
            let mut start = 0;
            while start < cols {
                let left = (self.places[start] * scale) as usize;
                let (left_x, right_x) = (left as f64, left as f64 + 1.0);
                let end = start + self.places[start..].partition_point(|x| x * scale < right_x);
                let [above, below] =
                    lines.map(|line| [left, left + 1].map(|point| line.at(point).fraction() - 0.5));
                for (height, x) in self.heights[start..end].iter_mut().zip(&self.places[start..]) {
                    let side = |[left, right]: [f64; 2]| blend(left, right, x * scale - left_x);
                    *height += blend(side(above), side(below), down) * weight;
                }
                start = end;
            }
        }
        let cost = |height| self.dataset.costs.at(((0.5 + 0.75 * height) * u64::MAX as f64) as u64);
        self.cells.extend(self.heights.iter().map(|&height: &f64| Some(cost(height))));
    }

    /// Rooms lie at even rows and columns. Each opens upwards or to the left, so all can be reached
    /// by right and down moves, and a few open both ways to give a choice.
    fn push_maze(&mut self, row: usize) {
        let ((rows, cols), line) = (self.shape, self.noise.at(0).at(row.div_ceil(2)));
        let on_spare_edge = |at: usize, length: usize| at + 1 == length && length.is_multiple_of(2);
        let choice = |col: usize| line.at(col.div_ceil(2)).fraction();
        let is_corridor = |col: usize| match (row % 2, col % 2) {
            _ if on_spare_edge(row, rows) || on_spare_edge(col, cols) => true,
            (0, 0) => true,
            (1, 0) => col == 0 || choice(col) < 0.6,
            (0, 1) => row == 0 || choice(col) >= 0.4,
            _ => false,
        };
        let mut cost = || self.dataset.costs.at(self.random.next_u64());
        self.cells.extend((0..cols).map(|col| is_corridor(col).then(&mut cost)));
    }
}
