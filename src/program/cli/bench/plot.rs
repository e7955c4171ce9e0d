//! Draws a benchmark's rates against size and against threads.
//!
//! A colour is one solver on one type of cell and one number of threads, in both panels.

use std::error::Error;
use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;

use super::figures::{Case, Figures};
use crate::error::counted;

const PANEL_PIXELS: (u32, u32) = (560, 380);
const LEGEND_PIXELS: (i32, i32) = (240, 20);
const FONT: &str = "sans-serif";
const GREY: RGBColor = RGBColor(150, 150, 150);

type Drawn = Result<(), Box<dyn Error>>;

struct Panel<'a> {
    caption: String,
    axis: &'static str,
    /// In the order of their places along the axis.
    figures: Vec<&'a Figures>,
    place_of: fn(&Case) -> String,
    /// A line joins those for which this is the same.
    line_of: fn(&Case) -> String,
}

fn solver_of(case: &Case) -> String {
    case.work.cell.as_ref().map_or(case.solver.clone(), |cell| format!("{cell} {}", case.solver))
}

fn colour_name_of(case: &Case) -> String {
    format!("{}, {}", solver_of(case), counted(case.threads, "thread"))
}

fn distinct(figures: &[&Figures], name_of: fn(&Case) -> String) -> Vec<String> {
    figures.iter().map(|it| name_of(&it.case)).fold(Vec::new(), |mut names, name| {
        names.extend((!names.contains(&name)).then_some(name));
        names
    })
}

fn colour(index: usize, count: usize) -> RGBColor {
    let colour = match count <= colorous::TABLEAU10.len() {
        true => colorous::TABLEAU10[index],
        false => colorous::SINEBOW.eval_rational(index, count + 1),
    };
    RGBColor(colour.r, colour.g, colour.b)
}

impl Panel<'_> {
    fn draw(&self, area: &DrawingArea<SVGBackend<'_>, Shift>, colour_names: &[String]) -> Drawn {
        let (places, lines) =
            (distinct(&self.figures, self.place_of), distinct(&self.figures, self.line_of));
        let index_in =
            |names: &[String], name| names.iter().position(|it| *it == name).unwrap_or(0);
        // Those of one place stand a little apart, so that their spreads do not hide each other.
        let x_of = |figures: &Figures| {
            let share =
                (index_in(&lines, (self.line_of)(&figures.case)) as f64 + 0.5) / lines.len() as f64;
            index_in(&places, (self.place_of)(&figures.case)) as f64 + 0.4 * (share - 0.5)
        };
        let rate = |figures: &Figures, seconds: f64| figures.case.work.cells() / seconds / 1e6;
        let highest = self
            .figures
            .iter()
            .map(|it| rate(it, it.best().min(it.baseline.flatten().unwrap_or(f64::MAX))));
        let mut chart = ChartBuilder::on(area)
            .caption(&self.caption, (FONT, 18))
            .margin(12)
            .x_label_area_size(44)
            .y_label_area_size(64)
            .build_cartesian_2d(
                -0.4..places.len() as f64 - 0.6,
                0.0..highest.fold(1e-3, f64::max) * 1.1,
            )?;
        let place_at = |x: &f64| {
            let place = places.get(x.round() as usize).filter(|_| (x - x.round()).abs() < 1e-6);
            place.cloned().unwrap_or_default()
        };
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .set_tick_mark_size(LabelAreaPosition::Bottom, 0)
            .x_labels(places.len())
            .x_label_formatter(&place_at)
            .y_label_formatter(&|rate| format!("{}", *rate as f32))
            .x_desc(self.axis)
            .y_desc("million cells a second")
            .label_style((FONT, 14))
            .draw()?;
        for line in &lines {
            let members = self.figures.iter().filter(|it| (self.line_of)(&it.case) == *line);
            chart.draw_series(LineSeries::new(
                members.map(|it| (x_of(it), rate(it, it.seconds()))),
                GREY,
            ))?;
        }
        for &figures in &self.figures {
            let colour =
                colour(index_in(colour_names, colour_name_of(&figures.case)), colour_names.len());
            let (x, style) = (x_of(figures), colour.filled().stroke_width(2));
            let [low, middle, high] =
                [figures.worst(), figures.seconds(), figures.best()].map(|it| rate(figures, it));
            chart.draw_series([ErrorBar::new_vertical(x, low, middle, high, style, 9)])?;
            let saved = figures.baseline.flatten().map(|seconds| (x, rate(figures, seconds)));
            chart.draw_series(saved.map(|point| Circle::new(point, 7, colour.stroke_width(2))))?;
        }
        Ok(())
    }
}

/// The SVG's text.
pub(super) fn draw(groups: &[Vec<Figures>], title: &str) -> io::Result<String> {
    let mut figures: Vec<_> = groups.iter().flatten().collect();
    let colour_names = distinct(&figures, colour_name_of);
    let has_baseline = figures.iter().any(|it| it.baseline.flatten().is_some());
    figures.sort_by_key(|it| (it.case.work.cells() as u64, it.case.work.rows));
    let size: fn(&Case) -> String = |case| case.work.size();
    let largest = figures.last().map(|it| size(&it.case)).unwrap_or_default();
    let by_size = Panel {
        caption: "By size".into(),
        axis: "rows x columns",
        figures: figures.clone(),
        place_of: size,
        line_of: colour_name_of,
    };
    figures.retain(|it| size(&it.case) == largest);
    let by_size = Some(by_size).filter(|it| it.figures.len() > figures.len());
    figures.sort_by_key(|it| it.case.threads);
    let by_threads = Panel {
        caption: format!("By threads, at {largest}"),
        axis: "threads",
        figures,
        place_of: |case| case.threads.to_string(),
        line_of: solver_of,
    };
    let key = if has_baseline { "; ring: the baseline's best" } else { "" };
    let key = format!("Dot: median; bar: slowest to best run{key}");
    let (panels, mut svg) =
        (Vec::from_iter(by_size.into_iter().chain([by_threads])), String::new());
    let drawn = draw_page(&panels, &colour_names, [title, &key], &mut svg);
    drawn.map(|()| svg).map_err(|cause| io::Error::other(cause.to_string()))
}

fn draw_page(
    panels: &[Panel<'_>],
    colour_names: &[String],
    [title, key]: [&str; 2],
    svg: &mut String,
) -> Drawn {
    let per_line = 2 * panels.len();
    let legend_lines = colour_names.len().div_ceil(per_line) as u32 + 1;
    let size = (
        panels.len() as u32 * PANEL_PIXELS.0,
        PANEL_PIXELS.1 + 44 + LEGEND_PIXELS.1 as u32 * legend_lines,
    );
    let page = SVGBackend::with_string(svg, size).into_drawing_area();
    page.fill(&WHITE)?;
    let (above, legend) = page.titled(title, (FONT, 20))?.split_vertically(PANEL_PIXELS.1);
    let areas = above.split_evenly((1, panels.len()));
    panels.iter().zip(&areas).try_for_each(|(panel, area)| panel.draw(area, colour_names))?;
    legend.draw(&Text::new(key, (70, 0), (FONT, 15)))?;
    for (index, name) in colour_names.iter().enumerate() {
        let (col, line) = ((index % per_line) as i32, (index / per_line) as i32 + 1);
        let (x, y) = (76 + LEGEND_PIXELS.0 * col, LEGEND_PIXELS.1 * line);
        legend.draw(&Circle::new((x, y + 6), 5, colour(index, colour_names.len()).filled()))?;
        legend.draw(&Text::new(name.as_str(), (x + 12, y), (FONT, 15)))?;
    }
    Ok(page.present()?)
}
