//! A grid scaled down to tiles, each standing for a rectangle of cells.

use super::palette::{self, Rgb, Scale};
use crate::grid::{Grid, Value, with_cells};

/// Keeps the sum of a tile finite. It is a power of two, so it changes no digits.
const HEADROOM: f64 = (1u64 << 40) as f64;

#[derive(Clone, Copy)]
struct Tile {
    reduced_sum: f64,
    low: f64,
    high: f64,
    open: usize,
    blocked: usize,
}

impl Tile {
    const EMPTY: Self =
        Self { reduced_sum: 0.0, low: f64::MAX, high: f64::MIN, open: 0, blocked: 0 };

    fn add<V: Value>(&mut self, cells: &[V]) {
        for &cell in cells {
            if cell.is_wall() {
                self.blocked += 1;
            } else {
                let value = cell.to_f64();
                self.reduced_sum += value / HEADROOM;
                self.low = self.low.min(value);
                self.high = self.high.max(value);
                self.open += 1;
            }
        }
    }

    /// Clamped, or rounding would show as a pattern on flat ground.
    fn mean(&self) -> Option<f64> {
        let mean = self.reduced_sum / self.open as f64 * HEADROOM;
        (self.open > 0).then(|| mean.clamp(self.low, self.high))
    }
}

pub(super) struct Overview {
    pub rows: usize,
    pub cols: usize,
    grid_size: (usize, usize),
    tiles: Vec<Tile>,
    scale: Scale,
}

impl Overview {
    /// At most `rows` by `cols` tiles. Neither these nor the grid's sides may be zero.
    pub fn new(grid: &Grid, rows: usize, cols: usize) -> Self {
        let (rows, cols) = (rows.min(grid.rows()), cols.min(grid.cols()));
        let edges: Vec<_> = (0..=cols).map(|col| (col * grid.cols()).div_ceil(cols)).collect();
        let mut tiles = vec![Tile::EMPTY; rows * cols];
        let mut rest = grid.strip();
        for row in 0..grid.rows() {
            let line;
            (line, rest) = rest.split_at(1);
            let cells = if line.decimals.is_empty() { line.integers } else { line.decimals.into() };
            let band = &mut tiles[row * rows / grid.rows() * cols..][..cols];
            for (tile, edge) in band.iter_mut().zip(edges.windows(2)) {
                with_cells!(cells, cells => tile.add(&cells[edge[0]..edge[1]]));
            }
        }
        let scale = Scale::fitted(tiles.iter().filter_map(Tile::mean).collect());
        Self { rows, cols, grid_size: (grid.rows(), grid.cols()), tiles, scale }
    }

    /// The index of the tile that holds a cell.
    pub fn tile_of(&self, cell: (usize, usize)) -> usize {
        self.tile_under(cell, self.grid_size)
    }

    /// The index of the tile under a point, when the overview is stretched to `size`.
    pub fn tile_under(&self, (row, col): (usize, usize), size: (usize, usize)) -> usize {
        row * self.rows / size.0 * self.cols + col * self.cols / size.1
    }

    /// The least and the greatest open cell.
    pub fn range(&self) -> Option<(f64, f64)> {
        let ranges = self.tiles.iter().filter(|tile| tile.open > 0).map(|it| (it.low, it.high));
        ranges.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// What the two ends of the colour map stand for, if any cell is open.
    pub fn scale_labels(&self) -> Option<[String; 2]> {
        let means = || self.tiles.iter().filter_map(Tile::mean);
        let (least, most) = (means().reduce(f64::min)?, means().reduce(f64::max)?);
        let Scale { low, high } = self.scale;
        let label = |sign: &str, end: f64, is_passed| {
            format!("{}{}", if is_passed { sign } else { "" }, short(end))
        };
        Some([label("<= ", low, least < low), label(">= ", high, most > high)])
    }

    /// How dear a tile is, from 0 to 1, or `None` if most of it is blocked.
    pub fn level(&self, index: usize) -> Option<f64> {
        let tile = &self.tiles[index];
        if tile.open < tile.blocked {
            return None;
        }
        tile.mean().map(|mean| self.scale.level(mean))
    }

    /// Blocked cells grey a tile by more than their share, so that a thin wall still shows.
    pub fn colour(&self, index: usize) -> Rgb {
        let tile = &self.tiles[index];
        let Some(mean) = tile.mean() else { return palette::BLOCKED };
        let share = tile.blocked as f64 / (tile.open + tile.blocked) as f64;
        palette::blend(palette::heat(self.scale.level(mean)), palette::BLOCKED, share.sqrt())
    }
}

/// In full if that is brief, or else to four significant digits.
pub(super) fn short(value: f64) -> String {
    let rounded = format!("{value:.3e}");
    let candidates = [Some(value), rounded.parse().ok().filter(|it: &f64| it.is_finite())];
    let mut plain = candidates.into_iter().flatten().map(|it| it.to_string());
    plain.find(|text| text.len() <= 10).unwrap_or(rounded)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Cell::{Blocked, Decimal, Int};

    fn means(grid: &Grid, rows: usize, cols: usize) -> Vec<Option<f64>> {
        Overview::new(grid, rows, cols).tiles.iter().map(Tile::mean).collect()
    }

    #[test]
    fn a_tile_is_the_mean_of_its_open_cells() {
        let top = [Int(1), Int(3), Int(-4), Blocked, Blocked];
        let bottom = [Int(1), Decimal(2.5), Decimal(2.5), Blocked, Blocked];
        let grid = Grid::from_rows([top, bottom]).unwrap();
        assert_eq!(means(&grid, 1, 2), [Some(1.0), None]);
        assert_eq!(Overview::new(&grid, 1, 2).range(), Some((-4.0, 3.0)));
    }

    #[test]
    fn flat_ground_stays_flat_at_any_magnitude() {
        for value in [0.1, f64::MAX, f64::MIN, 5e-324] {
            assert_eq!(means(&Grid::new(7, 7, [value; 49]).unwrap(), 2, 2), [Some(value); 4]);
        }
    }
}
