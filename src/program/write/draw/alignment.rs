//! Two series as a PNG, one above the other, with lines between the steps that are matched.

use std::io::{self, Write};

use super::canvas::{Canvas, Font, Point};
use super::palette::{BLACK, BLOCKED, PATH, Rgb, heat};
use crate::solve::{Route, Series};

const WIDTH: usize = 1000;
const MARGIN: usize = 16;
/// Of each series, and of the room above it for its name.
const PLOT_HEIGHT: usize = 150;
const GAP: usize = 60;
/// More lines would merge into one grey area.
const MOST_LINKS: usize = 120;

/// The first channel is drawn boldly and has the lines. Both series share one scale.
pub(crate) fn alignment_png(
    series: [&Series<'_>; 2],
    route: &Route,
    caption: &str,
    out: impl Write,
) -> io::Result<()> {
    let values =
        series.iter().flat_map(|it| (0..it.channels()).flat_map(|channel| it.channel(channel)));
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    let top_of = |which: usize| MARGIN + Font::SMALL.height() + which * (PLOT_HEIGHT + GAP);
    let point = |which: usize, channel: usize, step: usize| -> Point {
        // In halves, because the whole span may overflow.
        let level =
            (series[which].channel(channel)[step] / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0);
        let across = (step as f64 + 0.5) / series[which].steps() as f64;
        let down = PLOT_HEIGHT as f64 * if level.is_nan() { 0.5 } else { 1.0 - level };
        (top_of(which) as f64 + down, MARGIN as f64 + across * (WIDTH - 2 * MARGIN) as f64)
    };
    let bottom = top_of(1) + PLOT_HEIGHT + MARGIN;
    let mut canvas =
        Canvas::blank(bottom + Font::SMALL.height() + Font::LARGE.height() + 2 * MARGIN, WIDTH);

    let ends = route.start().into_iter().chain(route.cells().last());
    let links =
        route.cells().step_by(route.steps().len() / MOST_LINKS + 1).map(|cell| (cell, BLOCKED));
    for ((row, col), colour) in links.chain(ends.map(|cell| (cell, PATH))) {
        canvas.line(point(0, 0, row), point(1, 0, col), 0.5, colour);
    }
    for (which, name, name_top) in [(0, "a", MARGIN / 2), (1, "b", bottom)] {
        for channel in (0..series[which].channels()).rev() {
            let (radius, colour) = if channel == 0 { (1.2, heat(0.2)) } else { (0.5, heat(0.7)) };
            draw_curve(
                &mut canvas,
                (0..series[which].steps()).map(|step| point(which, channel, step)),
                radius,
                colour,
            );
        }
        canvas.write(
            (name_top, MARGIN),
            &format!("{name}: {} steps", series[which].steps()),
            Font::SMALL,
            BLACK,
        );
    }
    canvas.write((bottom + Font::SMALL.height() + MARGIN, MARGIN), caption, Font::LARGE, BLACK);
    canvas.write_png(out)
}

/// The points that share a column of pixels become one stroke.
fn draw_curve(canvas: &mut Canvas, points: impl Iterator<Item = Point>, radius: f64, colour: Rgb) {
    let (mut points, mut last) = (points.peekable(), None);
    while let Some(first) = points.next() {
        canvas.line(last.replace(first).unwrap_or(first), first, radius, colour);
        let (mut top, mut bottom) = (first.0, first.0);
        while let Some(point) = points.next_if(|point| point.1.floor() == first.1.floor()) {
            (top, bottom, last) = (top.min(point.0), bottom.max(point.0), Some(point));
        }
        canvas.line((top, first.1), (bottom, first.1), radius, colour);
    }
}
