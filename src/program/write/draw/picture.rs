//! A grid and its path as a PNG.

use std::io::{self, Write};
use std::mem;

use super::overview::Overview;
use super::palette::{PATH, Rgb, WHITE, blend};
use crate::grid::Grid;
use crate::solve::Route;

/// A smaller grid is scaled up until its longer side has this many pixels.
const SCALE_UP_TO: usize = 800;
const SCALE_DOWN_TO: usize = 1200;
/// A thinner grid is stretched.
const THINNEST: usize = 64;
/// Leaves room for a marker on a corner.
const MARGIN: usize = 12;

/// Pixels down and across.
type Point = (f64, f64);

/// Writes a heat map with the path on it, from a disc at the start to a square at the end.
pub(crate) fn png(grid: &Grid, route: Option<&Route>, out: impl Write) -> io::Result<()> {
    let canvas = paint(grid, route);
    let mut encoder = png::Encoder::new(out, canvas.width as u32, canvas.height as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(canvas.pixels.as_flattened())?;
    Ok(writer.finish()?)
}

fn paint(grid: &Grid, route: Option<&Route>) -> Canvas {
    if grid.strip().len() == 0 {
        return Canvas::blank(THINNEST, THINNEST);
    }
    let longest = grid.rows().max(grid.cols());
    let tiles = |cells: usize| (cells * SCALE_DOWN_TO).div_ceil(longest).max(THINNEST);
    let overview = Overview::new(grid, tiles(grid.rows()), tiles(grid.cols()));
    let zoom = SCALE_UP_TO.div_ceil(longest);
    let [tall, wide] = [overview.rows, overview.cols].map(|n| zoom.max(THINNEST.div_ceil(n)));

    let mut canvas = Canvas::blank(overview.rows * tall, overview.cols * wide);
    let corner =
        |tile| (MARGIN + tile / overview.cols * tall, MARGIN + tile % overview.cols * wide);
    for tile in 0..overview.rows * overview.cols {
        let ((top, left), colour) = (corner(tile), overview.colour(tile));
        for y in top..top + tall {
            canvas.pixels[y * canvas.width + left..][..wide].fill(colour);
        }
    }

    let centre = |tile| {
        let (top, left) = corner(tile);
        (top as f64 + tall as f64 / 2.0, left as f64 + wide as f64 / 2.0)
    };
    let mut visits = route.into_iter().flat_map(Route::cells).map(|cell| overview.tile_of(cell));
    let Some(start) = visits.next() else { return canvas };
    // A winding path enters one tile many times, and once is enough to draw it.
    let mut drawn = vec![false; overview.rows * overview.cols];
    let (mut segments, mut end) = (Vec::new(), start);
    for tile in visits {
        if !mem::replace(&mut drawn[tile], true) {
            segments.push((centre(end), centre(tile)));
        }
        end = tile;
    }
    canvas.path(&segments, centre(start), centre(end), (zoom as f64 / 7.0).clamp(1.5, 8.0));
    canvas
}

struct Canvas {
    height: usize,
    width: usize,
    pixels: Vec<Rgb>,
}

impl Canvas {
    fn blank(inner_height: usize, inner_width: usize) -> Self {
        let (height, width) = (inner_height + 2 * MARGIN, inner_width + 2 * MARGIN);
        Self { height, width, pixels: vec![WHITE; height * width] }
    }

    /// The white outline sets the path apart even for a reader who cannot tell red from green.
    fn path(&mut self, segments: &[(Point, Point)], start: Point, end: Point, radius: f64) {
        let (outline, marker) = (0.7 + radius / 4.0, 5.0 + radius * 1.7);
        for (colour, extra) in [(WHITE, outline), (PATH, 0.0)] {
            for &(from, to) in segments {
                let distance = |point| distance_to_segment(point, from, to);
                self.fill_near((from, to), radius + extra, colour, distance);
            }
        }
        for (colour, reach) in [(WHITE, marker + outline), (PATH, marker), (WHITE, marker / 2.0)] {
            let round = |(y, x): Point| (y - start.0).hypot(x - start.1);
            self.fill_near((start, start), reach, colour, round);
        }
        for (colour, reach) in [(WHITE, marker + outline), (PATH, marker)] {
            let square = |(y, x): Point| (y - end.0).abs().max((x - end.1).abs());
            self.fill_near((end, end), reach, colour, square);
        }
    }

    /// Fills, with a smooth edge, what is within `reach` of a shape that lies between two corners.
    fn fill_near(
        &mut self,
        (a, b): (Point, Point),
        reach: f64,
        colour: Rgb,
        distance: impl Fn(Point) -> f64,
    ) {
        let span = |a: f64, b: f64, limit: usize| {
            (a.min(b) - reach) as usize..limit.min((a.max(b) + reach) as usize + 1)
        };
        for y in span(a.0, b.0, self.height) {
            for x in span(a.1, b.1, self.width) {
                let opacity = reach + 0.5 - distance((y as f64 + 0.5, x as f64 + 0.5));
                let pixel = &mut self.pixels[y * self.width + x];
                *pixel = blend(*pixel, colour, opacity);
            }
        }
    }
}

fn distance_to_segment(point: Point, from: Point, to: Point) -> f64 {
    let (y, x) = (point.0 - from.0, point.1 - from.1);
    let (down, across) = (to.0 - from.0, to.1 - from.1);
    let along = (y * down + x * across) / (down * down + across * across).max(1.0);
    let along = along.clamp(0.0, 1.0);
    ((y - along * down).powi(2) + (x - along * across).powi(2)).sqrt()
}

#[cfg(test)]
mod tests {
    use super::super::palette::{BLOCKED, heat};
    use super::*;
    use crate::{Moves, Solver};

    /// Decodes the picture of a grid, whose path may move diagonally.
    fn decoded(grid: &Grid) -> Canvas {
        let solution = Solver::new().moves(Moves::Diagonal).route(true).solve(grid).unwrap();
        let mut file = Vec::new();
        png(grid, solution.route(), &mut file).unwrap();
        let mut reader = png::Decoder::new(io::Cursor::new(file)).read_info().unwrap();
        let (width, height) = reader.info().size();
        let mut pixels = vec![WHITE; (width * height) as usize];
        reader.next_frame(pixels.as_flattened_mut()).unwrap();
        Canvas { height: height as usize, width: width as usize, pixels }
    }

    #[test]
    fn a_small_grid_shows_its_cells_path_and_ends() {
        let canvas = decoded(&Grid::from_rows([[Some(1), None], [Some(9), Some(1)]]).unwrap());
        let at = |y, x| canvas.pixels[(MARGIN + y) * canvas.width + MARGIN + x];
        assert_eq!([at(0, 399), at(0, 400), at(799, 0)], [heat(0.0), BLOCKED, heat(1.0)]);
        assert_eq!([at(200, 200), at(400, 400), at(615, 615)], [WHITE, PATH, PATH]);
    }

    #[test]
    fn a_thin_grid_is_stretched_and_keeps_its_path() {
        let canvas = decoded(&Grid::new(1, 100_000, vec![1; 100_000]).unwrap());
        assert_eq!((canvas.height, canvas.width), (88, 1224));
        assert_eq!(canvas.pixels[44 * 1224..][30..1200], [PATH; 1170]);
        assert_eq!(canvas.pixels[20 * 1224..][12..1212], [heat(0.5); 1200]);
    }

    #[test]
    fn a_grid_without_cells_is_blank() {
        let canvas = decoded(&Grid::new(1, 0, [0; 0]).unwrap());
        assert_eq!(canvas.pixels, [WHITE; 88 * 88]);
    }
}
