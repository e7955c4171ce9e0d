//! A grid and its path as a PNG.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::canvas::{Canvas, Font, Point};
use super::overview::{Overview, short};
use super::palette::{self, BLACK, BLOCKED, HATCHING, PATH, Rgb, WHITE};
use crate::grid::{Cell, Grid};
use crate::solve::Route;

/// A smaller grid is scaled up until its longer side has this many pixels.
const SCALE_UP_TO: usize = 800;
const SCALE_DOWN_TO: usize = 1200;
/// A thinner grid is stretched.
const THINNEST: usize = 64;
/// Leaves room for a marker on a corner.
const MARGIN: usize = 12;

/// The key below the grid: a caption, the colours and their costs.
const KEY_HEIGHT: usize = 76;
const KEY_WIDTH: usize = 360;
const SCALE_WIDTH: usize = 240;
const SWATCH: usize = 16;
/// Smaller cells have no room for both a number and the path.
const NUMBERED_PIXELS: usize = 32;

/// Writes a heat map with the paths on it, each from a disc at its start to a square at its end.
pub(crate) fn png(grid: &Grid, routes: &[Route], caption: &str, out: impl Write) -> io::Result<()> {
    paint(grid, routes, caption).write_png(out)
}

fn paint(grid: &Grid, routes: &[Route], caption: &str) -> Canvas {
    if grid.strip().len() == 0 {
        return Canvas::blank(THINNEST, THINNEST);
    }
    let longest = grid.rows().max(grid.cols());
    let tiles = |cells: usize| (cells * SCALE_DOWN_TO).div_ceil(longest).max(THINNEST);
    let overview = Overview::new(grid, tiles(grid.rows()), tiles(grid.cols()));
    let zoom = SCALE_UP_TO.div_ceil(longest);
    let [tall, wide] = [overview.rows, overview.cols].map(|n| zoom.max(THINNEST.div_ceil(n)));
    let (height, width) = (overview.rows * tall, overview.cols * wide);
    let width = width.max(KEY_WIDTH).max(Font::LARGE.width(caption));
    let canvas = Canvas::blank(height + KEY_HEIGHT + 2 * MARGIN, width + 2 * MARGIN);

    let mut picture = Picture { canvas, overview, tall, wide };
    picture.paint_tiles();
    let radius = (zoom as f64 / 14.0).clamp(1.5, 8.0);
    picture.paint_routes(routes, radius);
    if zoom >= NUMBERED_PIXELS {
        picture.write_numbers(grid);
    }
    picture.paint_key(height + 2 * MARGIN, caption, grid.strip().extent.has_walls);
    picture.canvas
}

struct Picture {
    canvas: Canvas,
    overview: Overview,
    /// A tile's size in pixels.
    tall: usize,
    wide: usize,
}

impl Picture {
    fn corner(&self, tile: usize) -> (usize, usize) {
        (
            MARGIN + tile / self.overview.cols * self.tall,
            MARGIN + tile % self.overview.cols * self.wide,
        )
    }

    fn centre(&self, tile: usize) -> Point {
        let (top, left) = self.corner(tile);
        (top as f64 + self.tall as f64 / 2.0, left as f64 + self.wide as f64 / 2.0)
    }

    fn paint_tiles(&mut self) {
        for tile in 0..self.overview.rows * self.overview.cols {
            let ((top, left), colour) = (self.corner(tile), self.overview.colour(tile));
            let pattern = |y, x| if colour == BLOCKED { wall(y, x) } else { colour };
            self.canvas.fill(top..top + self.tall, left..left + self.wide, pattern);
        }
    }

    /// The white outline sets a path apart even for a reader who cannot tell red from green.
    fn paint_routes(&mut self, routes: &[Route], radius: f64) {
        let (mut steps, mut ends) = (BTreeSet::new(), BTreeSet::new());
        for route in routes {
            let mut tiles = route.cells().map(|cell| self.overview.tile_of(cell));
            let Some(start) = tiles.next() else { continue };
            let end = tiles.fold(start, |from, to| {
                steps.insert((from, to));
                to
            });
            ends.insert((start, end));
        }
        let (outline, marker) = (0.7 + radius / 4.0, 5.0 + radius * 1.7);
        for (colour, extra) in [(WHITE, outline), (PATH, 0.0)] {
            for &(from, to) in &steps {
                self.canvas.line(self.centre(from), self.centre(to), radius + extra, colour);
            }
        }
        // A number needs the room that a larger marker would take.
        let marker = marker.min(5.0 + self.tall as f64 / 12.0);
        for (start, end) in ends {
            let (start, end) = (self.centre(start), self.centre(end));
            for (colour, reach) in
                [(WHITE, marker + outline), (PATH, marker), (WHITE, marker / 2.0)]
            {
                self.canvas.line(start, start, reach, colour);
            }
            self.canvas.square(end, marker + outline, WHITE);
            self.canvas.square(end, marker, PATH);
        }
    }

    /// Each goes in the top right corner of its cell, which paths cross least, if all of them fit.
    fn write_numbers(&mut self, grid: &Grid) {
        let cells = grid.strip();
        let label = |index| match cells.cell(index) {
            Cell::Int(cost) => cost.to_string(),
            Cell::Decimal(cost) => short(cost),
            Cell::Blocked => String::new(),
        };
        let labels: Vec<_> = (0..cells.len()).map(label).collect();
        let fits = |font: &Font| {
            2 * font.height() <= self.tall
                && labels.iter().all(|it| font.width(it) + 4 <= self.wide)
        };
        let large = Some(Font::LARGE).filter(|font| self.tall >= 3 * font.height());
        let Some(font) = large.into_iter().chain([Font::SMALL]).find(fits) else { return };
        let inset = (self.tall - 2 * font.height()) / 16;
        for (tile, label) in labels.iter().enumerate() {
            let ((top, left), colour) = (self.corner(tile), self.overview.colour(tile));
            let spare = self.wide - font.width(label);
            let (top, left) = (top + inset, left + spare - (2 + 2 * inset).min(spare / 2));
            self.canvas
                .fill(top..top + font.height(), left..left + font.width(label), |_, _| colour);
            self.canvas.write((top, left), label, font, palette::ink_on(colour));
        }
    }

    fn paint_key(&mut self, top: usize, caption: &str, has_walls: bool) {
        let canvas = &mut self.canvas;
        canvas.write((top, MARGIN), caption, Font::LARGE, BLACK);
        let (top, mut left) = (top + Font::LARGE.height() + 8, MARGIN);
        if let Some([low, high]) = self.overview.scale_labels() {
            let is_flat = low == high;
            let level =
                |x| if is_flat { 0.5 } else { (x - MARGIN) as f64 / (SCALE_WIDTH - 1) as f64 };
            canvas
                .fill(top..top + SWATCH, left..left + SCALE_WIDTH, |_, x| palette::heat(level(x)));
            let below = top + SWATCH + 2;
            canvas.write((below, left), &low, Font::SMALL, BLACK);
            canvas.write(
                (below, left + SCALE_WIDTH - Font::SMALL.width(&high)),
                &high,
                Font::SMALL,
                BLACK,
            );
            left += SCALE_WIDTH + 2 * SWATCH;
        }
        if has_walls {
            canvas.fill(top..top + SWATCH, left..left + SWATCH, wall);
            canvas.write((top, left + SWATCH + 6), "blocked", Font::SMALL, BLACK);
        }
    }
}

fn wall(y: usize, x: usize) -> Rgb {
    if (y + x) % 8 < 2 { HATCHING } else { BLOCKED }
}

#[cfg(test)]
mod tests {
    use super::super::palette::heat;
    use super::*;
    use crate::{Moves, Solver};

    /// Decodes the picture of a grid, whose path may move diagonally.
    fn decoded(grid: &Grid, caption: &str) -> Canvas {
        let solution = Solver::new().moves(Moves::Diagonal).route(true).solve(grid).unwrap();
        let mut file = Vec::new();
        png(grid, solution.route().cloned().as_slice(), caption, &mut file).unwrap();
        let mut reader = png::Decoder::new(io::Cursor::new(file)).read_info().unwrap();
        let (width, height) = reader.info().size();
        let mut canvas = Canvas::blank(height as usize, width as usize);
        reader.next_frame(canvas.pixels.as_flattened_mut()).unwrap();
        canvas
    }

    fn small_grid(corner: i32) -> Grid {
        Grid::from_rows([[Some(1), None], [Some(corner), Some(1)]]).unwrap()
    }

    #[test]
    fn a_small_grid_shows_its_cells_path_and_ends() {
        let canvas = decoded(&small_grid(9), "");
        let at = |y, x| canvas.pixels[(MARGIN + y) * canvas.width + MARGIN + x];
        assert_eq!(
            [at(0, 399), at(0, 400), at(0, 402), at(799, 0)],
            [heat(0.0), HATCHING, BLOCKED, heat(1.0)]
        );
        assert_eq!([at(200, 200), at(400, 400), at(615, 615)], [WHITE, PATH, PATH]);
        assert_eq!([at(850, 0), at(850, SCALE_WIDTH - 1)], [heat(0.0), heat(1.0)]);
    }

    #[test]
    fn numbers_and_the_caption_are_written() {
        let (nine, eight) = (decoded(&small_grid(9), "cost 2"), decoded(&small_grid(8), "cost 3"));
        let differ = |lines: std::ops::Range<usize>| {
            let pixels = lines.start * nine.width..lines.end * nine.width;
            nine.pixels[pixels.clone()] != eight.pixels[pixels]
        };
        // The top row, the bottom row, the caption, the colours and their costs.
        let parts = [0..412, 412..812, 824..848, 856..872, 874..890];
        assert_eq!(parts.map(differ), [false, true, true, false, true]);
    }

    #[test]
    fn a_thin_grid_is_stretched_and_keeps_its_path() {
        let canvas = decoded(&Grid::new(1, 100_000, vec![1; 100_000]).unwrap(), "");
        assert_eq!((canvas.height, canvas.width), (88 + KEY_HEIGHT, 1224));
        assert_eq!(canvas.pixels[44 * 1224..][30..1200], [PATH; 1170]);
        assert_eq!(canvas.pixels[20 * 1224..][12..1212], [heat(0.5); 1200]);
    }

    #[test]
    fn a_grid_without_cells_is_blank() {
        let canvas = decoded(&Grid::new(1, 0, [0; 0]).unwrap(), "");
        assert_eq!(canvas.pixels, [WHITE; THINNEST * THINNEST]);
    }
}
