//! A grid and its path as text: the numbers if they fit, or else a heat map.

use super::overview::{Overview, short};
use super::palette::{self, BLOCKED, PATH, Rgb, WHITE};
use crate::cost::Cost;
use crate::grid::{Cell, Grid};
use crate::solve::Route;

const RAMP: [char; 5] = ['.', ':', '-', '=', '+'];
/// A thinner heat map is stretched.
const THINNEST: usize = 4;
const RESET: &str = "\x1b[0m";

/// The room that a drawing may take, in characters.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Screen {
    pub cols: usize,
    pub rows: usize,
    pub colour: bool,
}

/// Every line ends in a newline. A heat map takes two lines even on a screen that has fewer.
pub(crate) fn terminal(grid: &Grid, routes: &[Route], screen: Screen) -> String {
    if grid.strip().len() == 0 {
        return "(no cells)\n".to_owned();
    }
    numbers(grid, routes, screen).unwrap_or_else(|| heat_map(grid, routes, screen))
}

fn numbers(grid: &Grid, routes: &[Route], screen: Screen) -> Option<String> {
    let widest_that_fits = (screen.cols / grid.cols()).checked_sub("[]".len())?;
    if grid.rows() > screen.rows {
        return None;
    }
    let strip = grid.strip();
    let label = |index| match strip.cell(index) {
        Cell::Int(value) => value.to_string(),
        Cell::Decimal(value) => Cost::Decimal(value).to_string(),
        Cell::Blocked => "#".to_owned(),
    };
    let fitting = |index| Some(label(index)).filter(|label| label.len() <= widest_that_fits);
    let labels: Vec<_> = (0..strip.len()).map(fitting).collect::<Option<_>>()?;
    let width = labels.iter().map(String::len).max()?;
    let mut on_path = vec![false; labels.len()];
    for (row, col) in routes.iter().flat_map(Route::cells) {
        on_path[row * grid.cols() + col] = true;
    }

    let entry = |index: usize| match (on_path[index], screen.colour, &labels[index]) {
        (true, true, label) => format!("\x1b[1;31m[{label:>width$}]{RESET}"),
        (true, false, label) => format!("[{label:>width$}]"),
        (false, true, label) if label == "#" => format!(" \x1b[2m{label:>width$}{RESET} "),
        (false, _, label) => format!(" {label:>width$} "),
    };
    let line = |row| (0..grid.cols()).map(|col| entry(row * grid.cols() + col)).collect::<String>();
    Some((0..grid.rows()).map(|row| line(row).trim_end().to_owned() + "\n").collect())
}

fn heat_map(grid: &Grid, routes: &[Route], screen: Screen) -> String {
    let (height, width) = map_size(grid, screen);
    let overview = Overview::new(grid, height, width);
    let mut marks = vec![None; overview.rows * overview.cols];
    for cell in routes.iter().flat_map(Route::cells) {
        marks[overview.tile_of(cell)] = Some(('@', PATH));
    }
    for (start, end) in routes.iter().filter_map(|route| route.start().zip(route.cells().last())) {
        marks[overview.tile_of(end)] = Some(('E', PATH));
        marks[overview.tile_of(start)] = Some(('S', WHITE));
    }

    let tile = |y, x| overview.tile_under((y, x), (height, width));
    let colour = |tile: usize| marks[tile].map_or_else(|| overview.colour(tile), |mark| mark.1);
    let symbol = |tile: usize| match (marks[tile], overview.level(tile)) {
        (Some((symbol, _)), _) => symbol,
        (None, Some(level)) => RAMP[(level * (RAMP.len() - 1) as f64).round() as usize],
        (None, None) => '#',
    };
    let mut text = String::new();
    for y in (0..height).step_by(if screen.colour { 2 } else { 1 }) {
        if screen.colour {
            let lower = |x| (y + 1 < height).then(|| colour(tile(y + 1, x)));
            text.extend((0..width).map(|x| half_blocks(colour(tile(y, x)), lower(x))));
            text.push_str(RESET);
        } else {
            text.extend((0..width).map(|x| symbol(tile(y, x))));
        }
        text.push('\n');
    }
    text + &legend(overview.range(), !routes.is_empty(), grid.strip().extent.has_walls, screen)
}

/// The height and width in dots. A character holds two dots in colour, and one without.
fn map_size(grid: &Grid, screen: Screen) -> (usize, usize) {
    let (lines, columns) = (screen.rows.saturating_sub(1).max(1), screen.cols.max(1));
    let (rows, cols) = (grid.rows() as f64, grid.cols() as f64);
    // A character is about twice as tall as it is wide.
    let fit = (2.0 * lines as f64 / rows).min(columns as f64 / cols);
    let zoom = if fit >= 2.0 { 2.0 } else { fit.min(1.0) };
    let side = |dots: f64, cells: usize, room: usize| {
        (dots.round() as usize).max(cells.min(THINNEST)).min(room)
    };
    let height = if screen.colour {
        side(rows * zoom, grid.rows(), lines.saturating_mul(2))
    } else if fit >= 1.0 {
        // Merging rows to keep the shape would close the corridors of a maze.
        grid.rows().min(lines)
    } else {
        side(rows * zoom / 2.0, grid.rows(), lines)
    };
    (height, side(cols * zoom, grid.cols(), columns))
}

fn half_blocks([r, g, b]: Rgb, lower: Option<Rgb>) -> String {
    let background = lower.map(|[r, g, b]| format!(";48;2;{r};{g};{b}")).unwrap_or_default();
    format!("\x1b[38;2;{r};{g};{b}{background}m▀")
}

/// Keys that would make the line wrap are left out.
fn legend(range: Option<(f64, f64)>, has_path: bool, has_walls: bool, screen: Screen) -> String {
    let key = |symbols: &[char], colours: &[Rgb], meaning: &str| {
        let sample: String = if screen.colour {
            colours.iter().map(|&it| half_blocks(it, Some(it))).chain([RESET.into()]).collect()
        } else {
            symbols.iter().collect()
        };
        (format!("{sample} {meaning}"), symbols.len() + 1 + meaning.len())
    };
    let heats = [0.0, 0.25, 0.5, 0.75, 1.0].map(palette::heat);
    let keys = [
        range.map(|(low, high)| key(&RAMP, &heats, &format!("{} to {}", short(low), short(high)))),
        has_path.then(|| key(&['@'], &[PATH], "path")),
        has_walls.then(|| key(&['#'], &[BLOCKED], "blocked")),
        has_path.then(|| key(&['S'], &[WHITE], "start")),
        (has_path && !screen.colour).then(|| key(&['E'], &[PATH], "end")),
    ];
    let (mut shown, mut used) = (Vec::new(), 0);
    for (text, width) in keys.into_iter().flatten() {
        if used + width <= screen.cols {
            shown.push(text);
            used += width + 2;
        }
    }
    shown.join("  ") + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Solver;

    fn drawn(grid: &Grid, cols: usize, rows: usize, colour: bool) -> String {
        let solution = Solver::new().route(true).solve(grid).ok();
        terminal(
            grid,
            solution.and_then(|it| it.route().cloned()).as_slice(),
            Screen { cols, rows, colour },
        )
    }

    #[test]
    fn numbers_are_aligned_with_the_path_in_brackets() {
        let grid = Grid::from_rows([[Some(1), None], [Some(-20), Some(3)]]).unwrap();
        assert_eq!(drawn(&grid, 10, 2, false), "[  1]   #\n[-20][  3]\n");
        assert_eq!(
            console::strip_ansi_codes(&drawn(&grid, 10, 2, true)),
            drawn(&grid, 10, 2, false)
        );
    }

    #[test]
    fn a_heat_map_shows_the_path_the_walls_and_the_range() {
        let cell =
            |row, col| (row > 39 || col < 60).then_some(if col == 0 || row == 79 { 0 } else { 9 });
        let grid = Grid::new(80, 80, (0..6400).map(|index| cell(index / 80, index % 80))).unwrap();
        assert_eq!(
            drawn(&grid, 12, 5, false),
            "S+++++##\n@+++++##\n@+++++++\n@@@@@@@E\n.:-=+ 0 to 9\n"
        );
        assert!(drawn(&grid, 12, 5, true).contains(&half_blocks(WHITE, Some(PATH))));
    }

    #[test]
    fn odd_grids_stay_within_small_screens() {
        let grids = [
            Grid::new(9, 9, [Cell::Blocked; 81]),
            Grid::new(1, 3, [f64::MAX, f64::MIN, 5e-324]),
            Grid::new(2, 1, [i64::MAX, i64::MIN]),
            Grid::new(999, 1, [-7; 999]),
        ];
        for grid in grids.map(Result::unwrap) {
            for (cols, rows, colour) in [(0, 0, true), (1, 1, false), (7, 3, true), (40, 9, false)]
            {
                let text = drawn(&grid, cols, rows, colour);
                assert!(text.lines().count() <= rows.max(2), "{text}");
                assert!(text.lines().all(|it| console::measure_text_width(it) <= cols.max(1)));
                assert_eq!(text.contains('\x1b'), colour, "{text}");
            }
        }
        assert_eq!(drawn(&Grid::new(0, 0, [0; 0]).unwrap(), 80, 24, true), "(no cells)\n");
    }

    #[test]
    fn the_range_is_brief() {
        let shortened = [1234567.0, 1.0 / 3.0, f64::MAX].map(short);
        assert_eq!(shortened, ["1234567", "0.3333", "1.798e308"]);
    }
}
