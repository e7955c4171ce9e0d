//! Tells a row or a column that holds the sums of the others.

use crate::read::column_sums::ColumnSums;

/// Sums count as totals from these odds on, where they stand as totals do: last, under a word.
pub(super) const LEAST_ODDS: f64 = 5.0;
/// Anywhere else, chance must be ruled out.
pub(super) const UNLIKELY_ODDS: f64 = 1000.0;
pub(super) const SAY_TOTALS: &str =
    "say `totals=false` for cells, or `totals=true` to leave it out";

/// The odds against each cell being its sum by chance, or 0 if one is not.
pub(super) fn odds_of_sums(sums_and_cells: impl Iterator<Item = (f64, f64)>) -> f64 {
    // Decimals are often saved rounded, each on its own.
    const ROUNDING: f64 = 2e-3;
    let mut odds = 1.0;
    for (sum, cell) in sums_and_cells.filter(|(_, cell)| cell.is_finite()) {
        let are_whole = sum.fract() == 0.0 && cell.fract() == 0.0;
        if (sum - cell).abs() > if are_whole { 0.0 } else { ROUNDING * cell.abs() } {
            return 0.0;
        }
        odds *= if are_whole { cell.abs() + 1.0 } else { 0.5 / ROUNDING };
    }
    odds
}

/// Whether the last of some labelled rows holds the sums of the others.
pub(super) fn is_last_row(sums: &ColumnSums, has_numbered_labels: bool) -> bool {
    let odds = odds_of_sums(sums.against_last());
    match sums.rows {
        ..2 => false,
        // Two rows of a grid may well be equal, if all its cells are.
        2 => odds > UNLIKELY_ODDS && !has_numbered_labels && !is_level(sums),
        _ => odds >= if has_numbered_labels { UNLIKELY_ODDS } else { LEAST_ODDS },
    }
}

pub(super) fn is_first_row(sums: &ColumnSums) -> bool {
    sums.rows > 2 && odds_of_sums(sums.against_first()) > UNLIKELY_ODDS
}

fn is_level(sums: &ColumnSums) -> bool {
    let cells = sums.against_last().map(|(_, cell)| cell);
    cells.clone().zip(cells.skip(1)).all(|(a, b)| a == b)
}
