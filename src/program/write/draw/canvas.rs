//! Pixels, and the shapes and text that can be put on them.

use std::io::{self, Write};
use std::ops::Range;

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

use super::palette::{Rgb, WHITE, blend};

/// Pixels down and across.
pub(super) type Point = (f64, f64);

#[derive(Clone, Copy)]
pub(super) struct Font(RasterHeight);

impl Font {
    pub const SMALL: Self = Self(RasterHeight::Size16);
    pub const LARGE: Self = Self(RasterHeight::Size24);

    pub fn height(self) -> usize {
        self.0.val()
    }

    pub fn width(self, text: &str) -> usize {
        text.len() * get_raster_width(FontWeight::Regular, self.0)
    }
}

pub(super) struct Canvas {
    pub height: usize,
    pub width: usize,
    pub pixels: Vec<Rgb>,
}

impl Canvas {
    pub fn blank(height: usize, width: usize) -> Self {
        Self { height, width, pixels: vec![WHITE; height * width] }
    }

    pub fn write_png(&self, out: impl Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(out, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        Ok(writer.finish()?)
    }

    pub fn fill(
        &mut self,
        down: Range<usize>,
        across: Range<usize>,
        colour: impl Fn(usize, usize) -> Rgb,
    ) {
        for y in down {
            across.clone().for_each(|x| self.pixels[y * self.width + x] = colour(y, x));
        }
    }

    /// The text must be ASCII, and fit.
    pub fn write(&mut self, (top, left): (usize, usize), text: &str, font: Font, colour: Rgb) {
        let glyphs =
            text.chars().filter_map(|letter| get_raster(letter, FontWeight::Regular, font.0));
        for (index, glyph) in glyphs.enumerate() {
            for (y, inks) in (top..).zip(glyph.rows()) {
                let pixels = &mut self.pixels[y * self.width + left + index * glyph.width()..];
                for (pixel, &ink) in pixels.iter_mut().zip(inks) {
                    *pixel = blend(*pixel, colour, f64::from(ink) / 255.0);
                }
            }
        }
    }

    /// A line with round ends.
    pub fn line(&mut self, from: Point, to: Point, radius: f64, colour: Rgb) {
        self.fill_near((from, to), radius, colour, |point| distance_to_segment(point, from, to));
    }

    pub fn square(&mut self, centre: Point, reach: f64, colour: Rgb) {
        let distance = |(y, x): Point| (y - centre.0).abs().max((x - centre.1).abs());
        self.fill_near((centre, centre), reach, colour, distance);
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
