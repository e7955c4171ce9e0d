//! Grids as nested lists. NumPy would turn large integers among them into floats without a word.

use pathsum::{Cell, Grid, Moves};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PySet, PyString};

use crate::errors::{in_grid, place};
use crate::keywords::Keywords;

pub struct ListReader<'py> {
    is_triangle: bool,
    maximize: bool,
    blocked: Option<Bound<'py, PyFrozenSet>>,
    blocks_missing: bool,
}

impl<'py> ListReader<'py> {
    /// `blocked` is as `blocked_values` in `_grids.py` gives it.
    pub fn new(keywords: &Keywords<'py>, blocked: Option<(Bound<'py, PyFrozenSet>, bool)>) -> Self {
        let (blocked, blocks_missing) = blocked.unzip();
        Self {
            is_triangle: keywords.moves == Moves::Triangle,
            maximize: keywords.maximize,
            blocked,
            blocks_missing: blocks_missing == Some(true),
        }
    }

    /// `index` is the grid's, if there are several.
    pub fn grid(&self, rows: &Bound<'py, PyAny>, index: Option<usize>) -> PyResult<Grid> {
        let refuse = |why: String| PyValueError::new_err(format!("{}{why}", place(index)));
        let (mut cells, mut ends) = (Vec::new(), vec![0]);
        for (row, number) in rows.try_iter()?.zip(1..) {
            let row = row?;
            let Some(values) = row.try_iter().ok().filter(|_| !is_no_row(&row)) else {
                return Err(refuse(format!(
                    "row {number} is {}, not a list of cells",
                    excerpt(&row)
                )));
            };
            for (value, column) in values.zip(1..) {
                let value = value?;
                cells.push(self.cell(&value)?.map_err(|why| {
                    refuse(format!("row {number}, column {column}: {} {why}", excerpt(&value)))
                })?);
            }
            ends.push(cells.len());
            rows.py().check_signals()?;
        }
        let rows = ends.windows(2).map(|ends| cells[ends[0]..ends[1]].iter().copied());
        // A square is taken as an array would be.
        let is_ragged = self.is_triangle && ends.get(1) == Some(&1);
        let grid = if is_ragged { Grid::from_triangle(rows) } else { Grid::from_rows(rows) };
        grid.map_err(|error| in_grid(index, &error))
    }

    fn cell(&self, value: &Bound<'py, PyAny>) -> PyResult<Result<Cell, &'static str>> {
        let cell = if let Ok(decimal) = value.cast::<PyFloat>() {
            Cell::Decimal(decimal.value())
        } else if value.is_none() {
            Cell::Decimal(f64::NAN)
        } else if let Ok(whole) =
            value.extract::<i64>().or_else(|_| value.extract::<bool>().map(i64::from))
        {
            Cell::Int(whole)
        } else if value.is_instance_of::<PyInt>()
            || value.hasattr("__index__")? && !value.hasattr("__len__")?
        {
            return Ok(Err("does not fit in a 64-bit integer"));
        } else {
            match value.extract() {
                Ok(decimal) if !value.hasattr("__len__")? => Cell::Decimal(decimal),
                _ if value.get_type().name()? == "NAType" => Cell::Decimal(f64::NAN),
                _ => return Ok(Err("is not a number")),
            }
        };
        let is_blocked = match (cell, &self.blocked) {
            (Cell::Decimal(decimal), _) if decimal.is_nan() => self.blocks_missing,
            (Cell::Decimal(f64::NEG_INFINITY), _) if self.maximize => true,
            (_, Some(blocked)) => blocked.contains(value)?,
            (_, None) => false,
        };
        Ok(match is_blocked {
            true => Ok(Cell::Blocked),
            false if matches!(cell, Cell::Decimal(decimal) if decimal.is_nan()) => {
                Err("is a missing value; blocked='missing' blocks such cells")
            }
            false => Ok(cell),
        })
    }
}

/// These can be iterated, but not for their cells in order.
fn is_no_row(value: &Bound<'_, PyAny>) -> bool {
    value.is_instance_of::<PyString>()
        || value.is_instance_of::<PyBytes>()
        || value.is_instance_of::<PyByteArray>()
        || value.is_instance_of::<PyDict>()
        || value.is_instance_of::<PySet>()
        || value.is_instance_of::<PyFrozenSet>()
}

fn excerpt(value: &Bound<'_, PyAny>) -> String {
    const SHOWN: usize = 40;
    let text = format!("{value:?}");
    text.char_indices().nth(SHOWN).map_or(text.clone(), |(end, _)| format!("{}...", &text[..end]))
}
