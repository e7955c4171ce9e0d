//! The cells of each pattern.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::Dataset;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Pattern {
    /// Every cost equally likely; a seed gives the same bytes in every release
    Uniform,
    /// Smooth hills and valleys
    Terrain,
    /// Corridors between blocked cells, with a way from corner to corner
    Maze,
}

/// The rows of one grid. `None` is a blocked cell.
pub(crate) struct Rows<'a> {
    dataset: &'a Dataset,
    random: ChaCha8Rng,
    /// For the patterns that look a position up instead of drawing in order.
    salt: u64,
    next: usize,
    cells: Vec<Option<i64>>,
}

impl<'a> Rows<'a> {
    pub(super) fn new(dataset: &'a Dataset, number: u64) -> Self {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&dataset.seed.to_le_bytes());
        let mut random = ChaCha8Rng::from_seed(key);
        random.set_stream(number);
        Self { dataset, salt: random.next_u64(), random, next: 0, cells: Vec::new() }
    }

    pub fn next_row(&mut self) -> Option<&[Option<i64>]> {
        let row = Some(self.next).filter(|&row| row < self.dataset.rows)?;
        self.next += 1;
        self.cells.clear();
        for col in 0..self.dataset.cols {
            let cell = match self.dataset.pattern {
                Pattern::Uniform => Some(self.uniform()),
                Pattern::Terrain => Some(self.terrain(row, col)),
                Pattern::Maze => self.is_corridor(row, col).then(|| self.uniform()),
            };
            self.cells.push(cell);
        }
        Some(&self.cells)
    }

    /// The mapping is written out here, so that no library's update can change a seed's bytes.
    fn uniform(&mut self) -> i64 {
        let fraction = self.random.next_u64();
        self.cost_at(fraction)
    }

    /// The cost that lies `fraction / 2^64` of the way through the range.
    fn cost_at(&self, fraction: u64) -> i64 {
        let (min, max) = (*self.dataset.costs.start(), *self.dataset.costs.end());
        let offset = (u128::from(fraction) * (u128::from(max.abs_diff(min)) + 1)) >> 64;
        min.wrapping_add_unsigned(offset as u64)
    }

    /// Value noise: random heights on lattices of four sizes, blended and added.
    fn terrain(&self, row: usize, col: usize) -> i64 {
        let widest = (self.dataset.rows.max(self.dataset.cols) as f64 / 5.0).max(2.0);
        let blend = |a: f64, b: f64, t: f64| a + (b - a) * t * t * (3.0 - 2.0 * t);
        let mut height = 0.0;
        for layer in 0..4 {
            let scale = f64::from(1 << layer);
            let (y, x) = (row as f64 * scale / widest, col as f64 * scale / widest);
            let corner =
                |down, right| self.noise(layer, y as usize + down, x as usize + right) - 0.5;
            let side = |down| blend(corner(down, 0), corner(down, 1), x.fract());
            height += blend(side(0), side(1), y.fract()) / scale;
        }
        self.cost_at(((0.5 + 0.75 * height) * u64::MAX as f64) as u64)
    }

    /// Rooms lie at even rows and columns. Each opens upwards or to the left, so all can be reached
    /// by right and down moves, and a few open both ways to give a choice.
    fn is_corridor(&self, row: usize, col: usize) -> bool {
        let on_spare_edge = |at: usize, length: usize| at + 1 == length && length.is_multiple_of(2);
        let choice = self.noise(0, row.div_ceil(2), col.div_ceil(2));
        match (row % 2, col % 2) {
            _ if on_spare_edge(row, self.dataset.rows) || on_spare_edge(col, self.dataset.cols) => {
                true
            }
            (0, 0) => true,
            (1, 0) => col == 0 || choice < 0.6,
            (0, 1) => row == 0 || choice >= 0.4,
            _ => false,
        }
    }

    /// A fixed number from 0 to 1 for each position, by the SplitMix64 finaliser.
    fn noise(&self, layer: u32, row: usize, col: usize) -> f64 {
        let mixed = [layer.into(), row as u64, col as u64].into_iter().fold(
            self.salt,
            |state, part: u64| {
                let state = state.wrapping_add(part).wrapping_add(0x9e37_79b9_7f4a_7c15);
                let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
                let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
                state ^ state >> 31
            },
        );
        (mixed >> 11) as f64 / (1u64 << 53) as f64
    }
}
