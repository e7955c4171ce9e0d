//! Random grids, saved in the usual ways, never get a wrong cost, and plain ones are not refused.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::testing::seeded;
use crate::{Batch, Cell, Grid, Solver};

#[derive(Clone, Debug, Default)]
struct Style {
    separator: &'static str,
    has_decimal_commas: bool,
    title: &'static str,
    /// `@` is a column's number from 0, and `+` from 1.
    names: Option<&'static str>,
    /// The name above the labels, and the labels in the same way.
    index: Option<(&'static str, &'static str)>,
    has_total_row: bool,
    has_total_column: bool,
    /// The row that a stray blank line comes before.
    blank_line: Option<usize>,
}

/// In hundredths.
type Rows = Vec<Vec<i64>>;

fn grids(least_side: usize, highest: &'static [i64]) -> impl Strategy<Value = (Rows, bool)> {
    let shape = (least_side..13usize, least_side..13usize, select(highest), any::<bool>());
    shape.prop_flat_map(|(rows, cols, highest, has_decimals)| {
        let unit = if has_decimals { 1 } else { 100 };
        let cell = (0..=highest * 100 / unit).prop_map(move |it| it * unit);
        (prop::collection::vec(prop::collection::vec(cell, cols), rows), Just(has_decimals))
    })
}

fn styles() -> impl Strategy<Value = Style> {
    let index =
        vec![("", "@"), ("index", "@"), ("n", "+"), ("year", "19@"), ("site", "s+"), ("", "row +")];
    let parts = (
        select(vec![(",", false), (";", false), (";", true), ("\t", false), ("\t", true)]),
        select(vec!["", "", "Costs\n", "Costs by site\n\n", "# exported today\n"]),
        prop::option::weighted(0.7, select(vec!["@", "V+", "Zone +", "c@"])),
        prop::option::of(select(index)),
        (prop::bool::weighted(0.2), prop::bool::weighted(0.2)),
        prop::option::weighted(0.2, 1..12usize),
    );
    parts.prop_map(|((separator, has_decimal_commas), title, names, index, totals, blank_line)| {
        // Without a header, only pandas' own index is usual, and totals are never left unnamed.
        let index = index.map(|it| if names.is_some() { it } else { ("", "@") });
        let (has_total_row, has_total_column) =
            (totals.0 && index.is_some(), totals.1 && names.is_some());
        Style {
            separator,
            has_decimal_commas,
            title,
            names,
            index,
            has_total_row,
            has_total_column,
            blank_line,
        }
    })
}

fn saved((rows, has_decimals): &(Rows, bool), style: &Style) -> String {
    let numbered = |pattern: &str, number: usize| match pattern {
        "19@" => (1990 + number).to_string(),
        _ => pattern.replace('@', &number.to_string()).replace('+', &(number + 1).to_string()),
    };
    let line = |label: Option<String>, cells: &[i64]| {
        let total = style.has_total_column.then(|| cells.iter().sum());
        let cells = cells.iter().copied().chain(total).map(|cell| match has_decimals {
            true => format!("{:?}", cell as f64 / 100.0)
                .replace('.', if style.has_decimal_commas { "," } else { "." }),
            false => (cell / 100).to_string(),
        });
        label.into_iter().chain(cells).collect::<Vec<_>>().join(style.separator) + "\n"
    };
    let (mut text, cols) = (style.title.to_string(), rows[0].len());
    if let Some(names) = style.names {
        let corner = style.index.map(|(corner, _)| corner.to_string());
        let names = corner.into_iter().chain((0..cols).map(|col| numbered(names, col)));
        let names = names.chain(style.has_total_column.then(|| "Yhteensä".into()));
        text += &(names.collect::<Vec<_>>().join(style.separator) + "\n");
    }
    for (row, cells) in rows.iter().enumerate() {
        text += if style.blank_line == Some(row) { "\n" } else { "" };
        text += &line(style.index.map(|(_, label)| numbered(label, row)), cells);
    }
    if style.has_total_row {
        let sums: Vec<_> = (0..cols).map(|col| rows.iter().map(|row| row[col]).sum()).collect();
        text += &line(Some("Yhteensä".into()), &sums);
    }
    text
}

/// The share of the files that got no cost. Any cost must be the right one.
fn share_refused(files: impl Strategy<Value = ((Rows, bool), Style)>) -> f64 {
    let mut runner = TestRunner::new(seeded(10_000));
    let (count, mut refused) = (runner.config().cases, 0);
    for _ in 0..count {
        let (grid, style) = files.new_tree(&mut runner).unwrap().current();
        let text = saved(&grid, &style);
        let cell =
            |&it: &i64| if grid.1 { Cell::Decimal(it as f64 / 100.0) } else { Cell::Int(it / 100) };
        let cells = grid.0.iter().map(|row| row.iter().map(cell).collect::<Vec<_>>());
        let right = Solver::new().solve(&Grid::from_rows(cells).unwrap()).unwrap();
        let batch = Batch::new().solver(Solver::new().threads(1));
        let outcomes = batch.reader("-", std::io::Cursor::new(text.clone())).collect().unwrap();
        let solutions: Vec<_> = outcomes.iter().filter_map(|it| it.result().ok()).collect();
        assert!(solutions.is_empty() || solutions == [&right], "{solutions:?} for\n{text}");
        refused += u32::from(solutions.is_empty());
    }
    f64::from(refused) / f64::from(count)
}

#[test]
fn a_saved_grid_never_gets_a_wrong_cost() {
    // Two square blocks are two grids by the rules, whatever a stray line meant.
    let is_two_squares = |((rows, _), style): &((Rows, bool), Style)| {
        let top = style.blank_line.map_or(0, |row| row + usize::from(style.names == Some("@")));
        let all =
            rows.len() + usize::from(style.names == Some("@")) + usize::from(style.has_total_row);
        all == 2 * top && (top.wrapping_sub(rows[0].len()) <= 2)
    };
    let files = (grids(3, &[9, 200, 99_999]), styles());
    let share = share_refused(files.prop_filter("two squares", move |it| !is_two_squares(it)));
    println!("{:.2}% of the saved grids were refused", 100.0 * share);
    assert!((0.2..0.7).contains(&share), "{share}");
}

#[test]
fn a_plain_grid_is_hardly_ever_refused() {
    let plain = Style { separator: ",", ..Style::default() };
    let share = share_refused((grids(1, &[1, 9, 200, 9999]), Just(plain)));
    println!("{:.2}% of the plain grids were refused", 100.0 * share);
    assert!(share < 0.002, "{share}");
}
