//! Draws a benchmark's rates against size and against threads.

use std::error::Error;
use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::figures::{Case, Figures};
use crate::error::counted;

const PANEL_PIXELS: (u32, u32) = (560, 380);
const LEGEND_LINE_PIXELS: i32 = 20;
const FONT: &str = "sans-serif";

/// Lines over evenly spaced places.
struct Panel {
    caption: String,
    axis: &'static str,
    places: Vec<String>,
    /// Each name, with a place's index and a rate for each point.
    lines: Vec<(String, Vec<(usize, f64)>)>,
}

impl Panel {
    /// The places stand in the order of `figures`.
    fn new(
        (caption, axis): (String, &'static str),
        figures: &[&Figures],
        place_of: fn(&Case) -> String,
        line_of: fn(&Case) -> String,
    ) -> Self {
        let mut panel = Self { caption, axis, places: Vec::new(), lines: Vec::new() };
        for figures in figures {
            let (place, name) = (place_of(&figures.case), line_of(&figures.case));
            if !panel.places.contains(&place) {
                panel.places.push(place.clone());
            }
            let index = panel.places.iter().position(|known| *known == place).unwrap_or(0);
            let point = (index, figures.cells_per_second() / 1e6);
            match panel.lines.iter_mut().find(|(known, _)| *known == name) {
                Some((_, points)) => points.push(point),
                None => panel.lines.push((name, vec![point])),
            }
        }
        panel
    }

    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>) -> Result<(), Box<dyn Error>> {
        let (above, legend) = area.split_vertically(PANEL_PIXELS.1);
        let rates = self.lines.iter().flat_map(|(_, points)| points).map(|point| point.1);
        let mut chart = ChartBuilder::on(&above)
            .caption(&self.caption, (FONT, 18))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(
                -0.4..self.places.len() as f64 - 0.6,
                0.0..rates.fold(1e-3, f64::max) * 1.1,
            )?;
        let place_at = |x: &f64| {
            let place =
                self.places.get(x.round() as usize).filter(|_| (x - x.round()).abs() < 1e-6);
            place.cloned().unwrap_or_default()
        };
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .set_tick_mark_size(LabelAreaPosition::Bottom, 0)
            .x_labels(self.places.len())
            .x_label_formatter(&place_at)
            .y_label_formatter(&|rate| format!("{}", *rate as f32))
            .x_desc(self.axis)
            .y_desc("million cells a second")
            .label_style((FONT, 14))
            .draw()?;
        for (index, (name, points)) in self.lines.iter().enumerate() {
            let colour = colorous::TABLEAU10[index % colorous::TABLEAU10.len()];
            let colour = RGBColor(colour.r, colour.g, colour.b);
            let points = points.iter().map(|&(place, rate)| (place as f64, rate));
            chart.draw_series(
                LineSeries::new(points, colour.filled().stroke_width(2)).point_size(4),
            )?;
            // Below the chart, where it hides no line.
            let (x, y) = (76 + 240 * (index as i32 % 2), LEGEND_LINE_PIXELS * (index as i32 / 2));
            legend.draw(&Circle::new((x, y + 6), 5, colour.filled()))?;
            legend.draw(&Text::new(name.as_str(), (x + 12, y), (FONT, 15)))?;
        }
        Ok(())
    }
}

/// The SVG's text.
pub(super) fn draw(groups: &[Vec<Figures>], title: &str) -> io::Result<String> {
    let mut figures: Vec<_> = groups.iter().flatten().collect();
    figures.sort_by_key(|it| (it.case.rows * it.case.cols, it.case.rows));
    let size = |case: &Case| format!("{}x{}", case.rows, case.cols);
    let by_size = Panel::new(("By size".into(), "rows x columns"), &figures, size, |case| {
        format!("{} {}, {}", case.cell, case.solver, counted(case.threads, "thread"))
    });
    let largest = by_size.places.last().cloned().unwrap_or_default();
    figures.retain(|it| size(&it.case) == largest);
    figures.sort_by_key(|it| it.case.threads);
    let by_threads = Panel::new(
        (format!("By threads, at {largest}"), "threads"),
        &figures,
        |case| case.threads.to_string(),
        |case| format!("{} {}", case.cell, case.solver),
    );
    let mut svg = String::new();
    let drawn = draw_panels([by_size, by_threads], title, &mut svg);
    drawn.map(|()| svg).map_err(|cause| io::Error::other(cause.to_string()))
}

fn draw_panels(panels: [Panel; 2], title: &str, svg: &mut String) -> Result<(), Box<dyn Error>> {
    let legend_lines = panels[0].lines.len().div_ceil(2) as u32;
    let height = PANEL_PIXELS.1 + 44 + LEGEND_LINE_PIXELS as u32 * legend_lines;
    let page = SVGBackend::with_string(svg, (2 * PANEL_PIXELS.0, height)).into_drawing_area();
    page.fill(&WHITE)?;
    let halves = page.titled(title, (FONT, 20))?.split_evenly((1, 2));
    panels.iter().zip(&halves).try_for_each(|(panel, area)| panel.draw(area))?;
    Ok(page.present()?)
}
