//! `solve`, and its result.

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2};
use pathsum::{Cost, Route};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple, PyType};

use crate::errors::exception;
use crate::keywords::Keywords;
use crate::running;
use crate::sources::SourceReader;

/// Find the cheapest path across one grid.
///
/// The grid is an array, nested lists, or anything with `__array__`. It is never changed, and must
/// not be changed by another thread meanwhile. Infinite and masked cells are blocked.
///
/// Keywords:
///     path: Also find the cells of the path.
///     cumulative: Also find the cost of reaching every cell.
///     moves: "right-down" (the default), "diagonal", "seam", "monotonic", "triangle",
///         "three-way", "four-way" or "eight-way".
///     start, end: (row, col), or "top", "bottom", "left" or "right".
///     weights: "cell" (the default), "symmetric2" or "geometric".
///     exclude_start: Leave the first cell out of the cost.
///     maximize: Find the dearest path. Then -inf blocks a cell too.
///     band: Block the cells whose row and column differ by more than this.
///     no_corner_cutting: Allow a diagonal step only if both cells beside it are open.
///     cell_size: (width, height) of a cell, for geometric weights.
///     blocked: A number that marks blocked cells, "missing" for NaN and None, or a list of these.
///     threads: The default is one for each core.
///     max_memory: The bytes that one grid may need. The default is half of the machine's.
///     solver: "auto", "scalar" or "wavefront". The answers are the same.
///
/// Raises:
///     ValueError: The grid or a keyword is bad. Messages count rows and columns from 1.
///     MemoryError: The grid needs more than max_memory.
///     OverflowError: The cost is beyond the range of a float.
#[pyfunction]
#[pyo3(signature = (grid, **options))]
pub fn solve(grid: &Bound<'_, PyAny>, options: Option<&Bound<'_, PyDict>>) -> PyResult<Solution> {
    let (py, keywords) = (grid.py(), Keywords::parse("solve", options)?);
    let source = SourceReader::new(&keywords)?.read(grid, None)?;
    let view = source.view()?;
    let shape = (view.rows(), view.cols());
    let found = running::run(py, &keywords.solver, shape.0 * shape.1, |solver, workspace| {
        workspace.solve(solver, view)
    })?;
    let mut found = found.map_err(exception)?;
    Ok(Solution {
        cost: cost_object(py, found.cost())?.unbind(),
        shape,
        message: found.why_unreachable().map(|why| why.message().into()),
        path: found.route().map(|route| path_array(py, route)).transpose()?,
        cumulative: cumulative_array(py, &mut found)?,
    })
}

pub fn cost_object(py: Python<'_>, cost: Option<Cost>) -> PyResult<Bound<'_, PyAny>> {
    match cost {
        Some(Cost::Int(cost)) => match i64::try_from(cost) {
            Ok(narrow) => narrow.into_bound_py_any(py),
            Err(_) => cost.into_bound_py_any(py),
        },
        cost => cost.map(Cost::to_f64).into_bound_py_any(py),
    }
}

pub fn path_array(py: Python<'_>, route: &Route) -> PyResult<Py<PyArray2<i64>>> {
    let cells: Vec<_> = route.cells().flat_map(|(row, col)| [row as i64, col as i64]).collect();
    let shape = [cells.len() / 2, 2];
    Ok(PyArray1::from_vec(py, cells).reshape(shape)?.unbind())
}

pub fn cumulative_array(
    py: Python<'_>,
    found: &mut pathsum::Solution,
) -> PyResult<Option<Py<PyArray2<f64>>>> {
    let Some(costs) = found.take_cumulative_costs() else { return Ok(None) };
    Ok(Some(PyArray1::from_vec(py, costs).reshape([found.rows(), found.cols()])?.unbind()))
}

/// The answer for one grid.
#[pyclass(frozen, get_all, module = "pathsum")]
pub struct Solution {
    /// An int for a grid of integers, otherwise a float. None if there is no path.
    cost: Py<PyAny>,
    /// The grid's rows and columns.
    shape: (usize, usize),
    /// Why there is no path, or None.
    message: Option<String>,
    /// The path's cells as an (n, 2) array of row and column, if it was asked for and exists.
    path: Option<Py<PyArray2<i64>>>,
    /// The cost of reaching each cell, if it was asked for. Where no path arrives: inf, or -inf with
    /// maximize.
    cumulative: Option<Py<PyArray2<f64>>>,
}

#[pymethods]
impl Solution {
    #[new]
    fn new(
        cost: Py<PyAny>,
        shape: (usize, usize),
        message: Option<String>,
        path: Option<Py<PyArray2<i64>>>,
        cumulative: Option<Py<PyArray2<f64>>>,
    ) -> Self {
        Self { cost, shape, message, path, cumulative }
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        let fields = (&self.cost, self.shape, &self.message, &self.path, &self.cumulative);
        Ok((py.get_type::<Self>(), fields.into_pyobject(py)?))
    }

    fn __repr__(&self, py: Python<'_>) -> String {
        let parts = [
            Some(format!("cost={:?}, shape={:?}", self.cost.bind(py), self.shape)),
            self.message.as_ref().map(|message| format!("message='{message}'")),
            self.path.as_ref().map(|path| format!("path=<{} cells>", path.bind(py).shape()[0])),
            self.cumulative.as_ref().map(|_| "cumulative=<array>".into()),
        ];
        format!("Solution({})", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
