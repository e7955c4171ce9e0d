//! Grids as nested lists. NumPy would turn large integers among them into floats without a word.

use half::f16;
use numpy::prelude::*;
use numpy::{PyArrayDescr, PyUntypedArray};
use pathsum::{Cell, Grid, Moves};
use pyo3::exceptions::PyValueError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{
    PyByteArray, PyBytes, PyDict, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString,
};

use crate::errors::{in_grid, place};
use crate::keywords::Keywords;
use crate::sources::HELPERS;

#[derive(Default)]
pub struct ListReader {
    is_triangle: bool,
    band: Option<usize>,
    blocked_integers: Vec<i64>,
    blocked_decimals: Vec<f64>,
    blocks_missing: bool,
}

impl ListReader {
    pub fn new(keywords: &Keywords<'_>) -> PyResult<Self> {
        let is_triangle = keywords.moves == Moves::Triangle;
        let mut reader = Self { is_triangle, band: keywords.band, ..Self::default() };
        reader.blocked_decimals.extend(keywords.maximize.then_some(f64::NEG_INFINITY));
        let Some(blocked) = &keywords.blocked else { return Ok(reader) };
        let values = blocked.py().import(HELPERS)?.call_method1("blocked_values", (blocked,))?;
        let numbers: Bound<'_, PyFrozenSet>;
        (numbers, reader.blocks_missing) = values.extract()?;
        for number in numbers {
            let decimal = number.extract::<f64>().ok();
            let whole = decimal.filter(|&it| it as i64 as f64 == it).map(|it| it as i64);
            reader.blocked_integers.extend(number.extract().ok().or(whole));
            reader.blocked_decimals.extend(decimal);
        }
        Ok(reader)
    }

    /// `index` is the grid's, if there are several.
    pub fn grid(&self, rows: &Bound<'_, PyAny>, index: Option<usize>) -> PyResult<Grid> {
        let refuse = |why: String| PyValueError::new_err(format!("{}{why}", place(index)));
        let (mut cells, mut ends) = (Vec::new(), vec![0]);
        for (row, number) in rows.try_iter()?.zip(1usize..) {
            let mut row = row?;
            if is_foreign_array(&row)? {
                let arguments = (&row, format!("{}row {number}: ", place(index)));
                row = rows.py().import("pathsum._tables")?.call_method1("array_of", arguments)?;
            }
            let Some(values) = row.try_iter().ok().filter(|_| !is_no_row(&row)) else {
                return Err(refuse(format!(
                    "row {number} is {}, not a list of cells",
                    excerpt(&row)
                )));
            };
            for (value, column) in values.zip(1..) {
                let value = value?;
                cells.push(self.cell(&value, number, column)?.map_err(|why| {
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

    fn cell(
        &self,
        value: &Bound<'_, PyAny>,
        row: usize,
        col: usize,
    ) -> PyResult<Result<Cell, &'static str>> {
        // As in an array, what no path may enter need not be a cost.
        let is_left_out =
            self.is_triangle && col > row || self.band.is_some_and(|it| row.abs_diff(col) > it);
        Ok(number(value)?.and_then(|(cell, bytes)| match cell {
            _ if self.blocks(cell, bytes) => Ok(Cell::Blocked),
            Cell::Decimal(decimal) if is_left_out && !decimal.is_finite() => Ok(Cell::Blocked),
            Cell::Decimal(decimal) if decimal.is_nan() => {
                Err("is a missing value; blocked='missing' blocks such cells")
            }
            _ => Ok(cell),
        }))
    }

    /// A blocked number is rounded as a float of so many bytes would store it.
    fn blocks(&self, cell: Cell, bytes: usize) -> bool {
        let stored = |&number: &f64| match bytes {
            2 => f16::from_f64(number).into(),
            4 => (number as f32).into(),
            _ => number,
        };
        match cell {
            Cell::Int(whole) => self.blocked_integers.contains(&whole),
            Cell::Decimal(decimal) if decimal.is_nan() => self.blocks_missing,
            Cell::Decimal(decimal) => self.blocked_decimals.iter().any(|it| stored(it) == decimal),
            _ => true,
        }
    }
}

/// A cell, with NaN for a missing one, and the bytes that its type has.
fn number(value: &Bound<'_, PyAny>) -> PyResult<Result<(Cell, usize), &'static str>> {
    const NO_NUMBER: &str = "is not a number";
    let (py, wide) = (value.py(), |cell| Ok(Ok((cell, size_of::<f64>()))));
    if let Ok(decimal) = value.cast::<PyFloat>() {
        return wide(Cell::Decimal(decimal.value()));
    }
    if value.is_none() {
        return wide(Cell::Decimal(f64::NAN));
    }
    if let Ok(array) = value.cast::<PyUntypedArray>() {
        if array.ndim() > 0 {
            return Ok(Err(NO_NUMBER));
        }
        // A masked row gives such an array for each masked cell.
        if value.getattr_opt(intern!(py, "mask"))?.map_or(Ok(false), |it| it.is_truthy())? {
            return wide(Cell::Blocked);
        }
    }
    if !value.is_instance_of::<PyInt>()
        && let Some(dtype) = value.getattr_opt(intern!(py, "dtype"))?
        && let Ok(dtype) = dtype.cast::<PyArrayDescr>()
    {
        match (dtype.kind(), dtype.itemsize()) {
            (b'f', bytes @ ..=8) => return Ok(Ok((Cell::Decimal(value.extract()?), bytes))),
            (b'b' | b'i' | b'u' | b'f', _) => {}
            // NumPy's dates, durations and complex numbers would convert.
            _ => return Ok(Err(NO_NUMBER)),
        }
    }
    if let Ok(whole) = value.extract::<i64>().or_else(|_| value.extract::<bool>().map(i64::from)) {
        return wide(Cell::Int(whole));
    }
    Ok(Err(match value.extract::<f64>() {
        _ if value.hasattr(intern!(py, "__len__"))? => NO_NUMBER,
        _ if value.hasattr(intern!(py, "__index__"))? => "does not fit in a 64-bit integer",
        Ok(decimal) if decimal.is_infinite() && value.ne(decimal)? => {
            "is beyond the range of a 64-bit float"
        }
        Ok(decimal) => return wide(Cell::Decimal(decimal)),
        Err(_) if value.get_type().name()? == "NAType" => return wide(Cell::Decimal(f64::NAN)),
        Err(_) => NO_NUMBER,
    }))
}

/// Another library's row. Iterating over it would hide its type.
fn is_foreign_array(row: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(!row.is_instance_of::<PyList>()
        && row.hasattr(intern!(row.py(), "__array__"))?
        && !row.is_instance_of::<PyUntypedArray>())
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
