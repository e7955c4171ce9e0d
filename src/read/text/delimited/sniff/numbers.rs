//! Patterns among numbers that suggest that some are no cells: counters, coordinates and totals.
//!
//! These rules see only values, so a data frame is held to them as text is. A pattern raises a
//! doubt only if it is unlikely to come about by chance among cells like the others.

use smallvec::SmallVec;

use super::names::{are_numbered_alike, is_id_name, is_label_name};
use crate::error::{Error, quoted};
use crate::read::column_sums::{COLS, addend};
use crate::read::options::ReadOptions;
use crate::read::text::delimited::fields::is_named;
use crate::read::text::delimited::totals;
use crate::read::text::json::EXPECTED_KEYS;

/// A pattern is ordinary if one grid in this many would show it by chance.
pub(super) const ORDINARY_ODDS: f64 = 100.0;
/// People type `1,2,3` far more often than chance would have it, and few writers number that way.
const ORDINARY_ODDS_FROM_ONE: f64 = 1e6;
/// No more columns than this are looked at, except to add them up.
const ENOUGH_COLS: usize = 32;

pub(crate) type Values = SmallVec<[f64; 4]>;

/// The cells of a grid's first rows. They are read on demand, as most rules end after a few.
pub(crate) struct Numbers<'a> {
    pub rows: usize,
    /// Whether the grid has no more rows.
    pub is_whole: bool,
    /// The first so many cells of a row, with NaN for what is no number.
    pub row: &'a dyn Fn(usize, usize) -> Values,
    /// Whether a row has another id than the row above it.
    pub starts_grid: &'a dyn Fn(usize) -> bool,
}

/// The first row or the first column.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Edge {
    Top,
    Left,
}

impl Numbers<'_> {
    fn get(&self, row: usize, col: usize) -> f64 {
        (self.row)(row, col + 1).get(col).copied().unwrap_or(f64::NAN)
    }

    fn column(&self, col: usize) -> impl Iterator<Item = f64> + Clone {
        (0..self.rows).map(move |row| self.get(row, col))
    }

    /// From each cell of a column to the one below, within a grid.
    fn steps(&self, col: usize) -> impl Iterator<Item = f64> + Clone {
        let rows = (1..self.rows).filter(|&row| !(self.starts_grid)(row));
        rows.map(move |row| self.get(row, col) - self.get(row - 1, col))
    }

    fn table(&self) -> Vec<Values> {
        (0..self.rows).map(|row| (self.row)(row, ENOUGH_COLS)).collect()
    }

    /// About how many values a cell away from the edge could as well have had as the first one's.
    fn spread(&self, edge: Edge) -> f64 {
        let (table, first) = (self.table(), self.get(0, 0));
        let rows = table.iter().skip(usize::from(edge == Edge::Top));
        let others = rows.flat_map(|row| row.iter().skip(usize::from(edge == Edge::Left)));
        let mut others: Vec<_> = others.map(|it| it - first).filter(|it| it.is_finite()).collect();
        others.sort_by(|a, b| a.abs().total_cmp(&b.abs()).then(a.total_cmp(b)));
        let median = others.get(others.len().saturating_sub(1) / 2).map_or(0.0, |it| it.abs());
        others.retain(|&it| it != 0.0);
        others.dedup();
        // Among decimals, a whole number is only one value in ten or more.
        let per_unit = if others.iter().any(|it| it.fract() != 0.0) { 10.0 } else { 1.0 };
        (2.0 * median * per_unit).max(others.len() as f64 + 1.0)
    }

    /// Whether the whole grid counts: a ramp, a table of distances, or each number once.
    fn goes_on_counting(&self) -> bool {
        let table = self.table();
        let cols = table[0].len();
        if table.iter().any(|row| row.len() != cols) {
            return false;
        }
        let column = |col: usize| table.iter().map(|row| row[col]).collect::<Vec<_>>();
        let columns: Vec<_> = (0..cols).map(column).collect();
        let lines = || table.iter().map(|it| &it[..]).chain(columns.iter().map(|it| &it[..]));
        let step = |line: &[f64]| line.get(1).map_or(1.0, |second| (second - line[0]).abs());
        let is_even = |line: &[f64]| line.windows(2).all(|pair| is_close(step(pair), step(line)));
        // Two cells are always evenly spaced, so across a thin grid only steps of one say anything.
        let is_wide = cols >= 3 && self.rows >= 3;
        let counts_by_one = table.iter().all(|row| step(row) == 1.0)
            || columns.iter().all(|column| step(column) == 1.0);
        let inner_rows_move = table.iter().skip(1).all(|row| step(row) != 0.0);
        let inner_columns_move = columns.iter().skip(1).all(|column| step(column) != 0.0);
        let is_ramp = lines().all(is_even)
            && (counts_by_one || is_wide && inner_rows_move && inner_columns_move);

        let mut all: Vec<_> = table.iter().flatten().copied().collect();
        all.sort_by(f64::total_cmp);
        is_ramp || all.windows(2).all(|pair| pair[1] - pair[0] == 1.0)
    }

    /// Whether an edge counts up by one, too far for chance, while the other cells do not.
    pub(super) fn counts_up(&self, edge: Edge, odds_from_one: Option<f64>) -> bool {
        let second = match edge {
            Edge::Top => self.get(0, 1),
            Edge::Left if self.rows > 1 && (self.row)(0, 2).len() > 1 => self.get(1, 0),
            Edge::Left => return false,
        };
        let first = self.get(0, 0);
        if second != first + 1.0 || first.fract() != 0.0 || self.rows == 1 {
            return false;
        }
        let steps: Vec<_> = match edge {
            Edge::Top => (self.row)(0, ENOUGH_COLS).windows(2).map(|it| it[1] - it[0]).collect(),
            Edge::Left => self.steps(0).collect(),
        };
        let (odds, fewest_steps) = match (first, odds_from_one) {
            (0.0, _) => (ORDINARY_ODDS, 1),
            (1.0, Some(odds)) => (odds, 1),
            _ => (ORDINARY_ODDS_FROM_ONE, 2),
        };
        // A start at 0 or 1 is part of the pattern, and any other start is not.
        let length = steps.len() + usize::from(first == 0.0 || first == 1.0);
        steps.len() >= fewest_steps
            && steps.iter().all(|&step| step == 1.0)
            && self.spread(edge).powi(length as i32) > odds
            && !self.goes_on_counting()
    }

    /// Whether the first column steps as years, times or distances do.
    fn steps_evenly(&self) -> bool {
        const SPREAD_OF_YEARS: f64 = 1000.0;
        let Some(step) = self.steps(0).next().filter(|&step| step != 0.0) else { return false };
        self.steps(0).all(|other| is_close(other, step))
            && match self.steps(0).count() {
                1 => step == 1.0 && self.spread(Edge::Left) > SPREAD_OF_YEARS,
                2 => step == 1.0,
                _ => true,
            }
            && !self.goes_on_counting()
    }

    /// Whether the first column numbers runs of rows, as `1,1,2,2,3,3` does.
    fn numbers_runs(&self) -> bool {
        let is_runs = |col: usize| {
            let mut seen = Vec::new();
            self.column(col).all(|value| {
                let is_new = seen.last() != Some(&value);
                let is_back = is_new && seen.contains(&value);
                seen.extend(is_new.then_some(value));
                !is_back && 2 * seen.len() <= self.rows
            })
        };
        if self.rows < 4 || !self.steps(0).take(3).any(|step| step == 0.0) {
            return false;
        }
        if self.column(0).any(|it| it.fract() != 0.0) || !is_runs(0) || is_runs(1) {
            return false;
        }
        let changes: Vec<_> = self.steps(0).filter(|&step| step != 0.0).collect();
        let foreseen = self.steps(0).filter(|&step| step == 0.0 || step == 1.0).count();
        let is_numbering = match changes[..] {
            // The first grid may be longer than the sample. A border has its like on the far side.
            [] => !self.is_whole && !is_runs((self.row)(0, usize::MAX).len() - 1),
            [only] => only == 1.0,
            _ => true,
        };
        is_numbering && self.spread(Edge::Left).powi(foreseen as i32) > ORDINARY_ODDS
    }

    /// Whether there are three columns, of which the first two list the places of a grid.
    pub fn lists_places(&self) -> bool {
        if self.rows < 4 || (self.row)(0, 4).len() != 3 {
            return false;
        }
        let mut places: Vec<(f64, f64)> = Vec::new();
        for place in self.column(0).zip(self.column(1)) {
            if places.contains(&place) || place.0.is_nan() || place.1.is_nan() {
                return false;
            }
            places.push(place);
            // Before many are read, most grids show that neither column repeats.
            if places.len() == 8 && distinct(places.iter().flat_map(|it| [it.0, it.1])) == 16 {
                return false;
            }
        }
        let is_in_order = |places: &[(f64, f64)]| {
            let runs: Vec<_> = places.chunk_by(|a, b| a.0 == b.0).collect();
            let repeats_first =
                |run: &&[(f64, f64)]| run.iter().zip(runs[0]).all(|(a, b)| a.1 == b.1);
            runs[0].len() > 1
                && runs[0].windows(3).all(|it| (it[0].1 < it[1].1) == (it[1].1 < it[2].1))
                && runs.iter().all(repeats_first)
                && (!self.is_whole || runs.len() > 1 && runs.len() * runs[0].len() == places.len())
        };
        let swapped: Vec<_> = places.iter().map(|&(a, b)| (b, a)).collect();
        let all_places = distinct(self.column(0)) * distinct(self.column(1));
        let fills_a_grid = self.rows >= 9 && 2 * all_places <= 3 * self.rows;
        // Among zeros and ones, four rows in order are nothing out of the way.
        let is_unlikely = self.rows > 4 || distinct(self.table().into_iter().flatten()) > 2;
        fills_a_grid || is_unlikely && (is_in_order(&places) || is_in_order(&swapped))
    }

    /// Whether a row holds the sums of the two or more rows above it, and further rows follow.
    pub(super) fn subtotal_row(&self) -> Option<usize> {
        let mut sums = Values::from_elem(0.0, COLS);
        (0..self.rows.saturating_sub(1)).find(|&row| {
            let cells = (self.row)(row, COLS);
            if (self.starts_grid)(row) {
                sums.fill(0.0);
            }
            let odds = totals::odds_of_sums(sums.iter().copied().zip(cells.iter().copied()));
            let is_subtotal =
                row >= 2 && odds > totals::UNLIKELY_ODDS && cells != (self.row)(row - 1, COLS);
            sums.iter_mut().zip(&cells).for_each(|(sum, &cell)| *sum += addend(cell));
            is_subtotal
        })
    }
}

fn distinct(values: impl IntoIterator<Item = f64>) -> usize {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values.dedup();
    values.len()
}

fn is_close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * a.abs()
}

/// Columns of numbers under their names.
pub(crate) struct NamedColumns<'a> {
    pub names: &'a [&'a [u8]],
    pub numbers: &'a Numbers<'a>,
    pub options: &'a ReadOptions,
}

impl NamedColumns<'_> {
    /// The first reason to think that a column holds no cells.
    pub fn doubt(&self) -> Option<Error> {
        let asks_of_first = self.options.row_labels.is_none() && self.names.len() > 1;
        let asks_of_others = self.options.row_labels != Some(false);
        let asks_of_totals = self.options.totals.is_none();
        let rules = [
            (asks_of_first, Self::first_column_numbers_grids as fn(&Self) -> _),
            (asks_of_first, Self::first_column_steps),
            (asks_of_others, Self::column_named_for_something_else),
            (asks_of_totals, Self::total_column),
        ];
        rules.into_iter().find_map(|(is_open, rule)| is_open.then(|| rule(self))?)
    }

    fn first_column_numbers_grids(&self) -> Option<Error> {
        self.numbers.numbers_runs().then(|| {
            Error::doubt(
                format!(
                    "the column {} could be cells, or could number the grids",
                    quoted(self.names[0])
                ),
                "say `row_labels=false` for cells, or name it with `id_column`",
            )
        })
    }

    fn first_column_steps(&self) -> Option<Error> {
        (self.numbers.steps_evenly() || self.numbers.counts_up(Edge::Left, None)).then(|| {
            Error::doubt(
                format!("the column {} steps evenly, so it could be cells or row labels", quoted(self.names[0])),
                "say `row_labels=false` for cells, `row_labels=true` for labels, or name it with `keep`",
            )
        })
    }

    fn column_named_for_something_else(&self) -> Option<Error> {
        let is_answer = |col: usize| {
            // A grid's columns may well be named `input` and `output`, but those vary.
            let is_constant =
                || self.numbers.rows > 1 && self.numbers.steps(col).all(|it| it == 0.0);
            is_named(self.names[col], EXPECTED_KEYS[0])
                || EXPECTED_KEYS.iter().any(|key| is_named(self.names[col], key)) && is_constant()
        };
        let is_odd = |&col: &usize| {
            is_id_name(self.names[col]) || is_label_name(self.names[col]) || is_answer(col)
        };
        let name = quoted(self.names[(0..self.names.len()).find(is_odd)?]);
        Some(Error::doubt(
            format!("the column {name} could be cells, but is not named as they are"),
            "say `row_labels=false` for cells, or take it out of the grid with `keep`",
        ))
    }

    fn total_column(&self) -> Option<Error> {
        self.ends_with_totals().then(|| {
            let name = quoted(self.names[self.names.len() - 1]);
            Error::doubt(
                format!(
                    "the column {name} holds the sums of the others, so it could be cells or totals"
                ),
                totals::SAY_TOTALS,
            )
        })
    }

    pub fn ends_with_totals(&self) -> bool {
        let [_, .., before, last] = self.names else { return false };
        let sum_and_last = |row: usize| {
            let cells = (self.numbers.row)(row, usize::MAX);
            let Some((&last, others)) = cells.split_last() else { return (0.0, f64::NAN) };
            (others.iter().copied().map(addend).sum(), last)
        };
        !are_numbered_alike(before, last)
            && totals::odds_of_sums((0..self.numbers.rows).map(sum_and_last)) >= totals::LEAST_ODDS
    }
}
