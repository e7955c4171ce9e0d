//! The work of `dtw`, `dtw_matrix` and `dtw_nearest`.

use numpy::prelude::*;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pathsum::{Alignment, Band, Dtw, Error, Series};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyString};

use crate::errors::exception;
use crate::keywords::Keyword;
use crate::one::path_array;
use crate::running::run_stoppable;

/// So many cells are warped in about the time that one is searched.
const CELLS_PER_SEARCHED_CELL: usize = 64;

/// See `Packed` in `_series.py`.
#[derive(FromPyObject)]
pub struct Packed<'py>(PyReadonlyArray1<'py, f64>, PyReadonlyArray2<'py, usize>);

/// A distance, with any stretch and path.
type Found = (f64, Option<(usize, usize)>, Option<Py<PyArray2<i64>>>);

impl Packed<'_> {
    /// `subject` names a series by its index, for an error.
    fn series(&self, subject: impl Fn(usize) -> String) -> PyResult<Vec<Series<'_>>> {
        let (mut values, shapes) = (self.0.as_slice()?, self.1.as_array());
        let series = |index: usize| {
            let (channels, steps) = (shapes[[index, 0]], shapes[[index, 1]]);
            let own = values.split_off(..channels * steps).unwrap_or_default();
            Series::from_channels(own, channels)
                .map_err(|error| exception(error.about(&subject(index))))
        };
        (0..shapes.nrows()).map(series).collect()
    }

    fn collection(&self, name: &str) -> PyResult<Vec<Series<'_>>> {
        self.series(|index| format!("series {index} of {name}"))
    }
}

fn settings(function: &str, options: &Bound<'_, PyDict>) -> PyResult<Dtw> {
    options.iter().try_fold(Dtw::new(), |dtw, (name, value)| {
        let keyword = Keyword { name: name.cast::<PyString>()?.to_str()?, value: &value };
        Ok(match keyword.name {
            "band" | "threads" | "max_memory" if value.is_none() => dtw,
            "band" => dtw.band(band(keyword)?),
            "metric" => dtw.metric(keyword.choice()?),
            "weights" => dtw.weights(keyword.choice()?),
            "z_normalize" => dtw.z_normalize(keyword.switch()?),
            "subsequence" => dtw.subsequence(keyword.switch()?),
            "solver" => dtw.algorithm(keyword.algorithm()?),
            "threads" => dtw.threads(keyword.count()?),
            "max_memory" => dtw.max_memory(keyword.bytes()?),
            _ => return Err(keyword.unexpected(function)),
        })
    })
}

fn band(keyword: Keyword<'_, '_>) -> PyResult<Band> {
    let steps = keyword.count().ok().filter(|_| !keyword.value.is_instance_of::<PyBool>());
    let band = steps.map(Band::Steps).or_else(|| keyword.text().ok()?.parse().ok());
    band.ok_or_else(|| keyword.refusal("a number of steps, or a percentage such as '10%'"))
}

/// Does `work` on every pair of `a` and `b`, or of `a` alone.
fn run<T: Send>(
    py: Python<'_>,
    dtw: Dtw,
    a: &Packed<'_>,
    b: Option<&Packed<'_>>,
    work: impl FnOnce(&Dtw) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let cells = a.0.len().saturating_mul(b.unwrap_or(a).0.len()) / CELLS_PER_SEARCHED_CELL;
    run_stoppable(py, cells, |cancel| work(&cancel.into_iter().fold(dtw, Dtw::cancel_on)))?
        .map_err(exception)
}

fn found(py: Python<'_>, alignment: &Alignment) -> PyResult<Found> {
    let path = alignment.route().map(|route| path_array(py, route)).transpose()?;
    Ok((alignment.distance(), alignment.stretch().map(|it| it.into_inner()), path))
}

#[pyfunction]
pub fn warp_pair(
    a: Packed<'_>,
    b: Packed<'_>,
    path: bool,
    options: &Bound<'_, PyDict>,
) -> PyResult<Found> {
    let (py, dtw) = (options.py(), settings("dtw", options)?.route(path));
    let (first, second) = (a.series(|_| "a".into())?, b.series(|_| "b".into())?);
    found(py, &run(py, dtw, &a, Some(&b), |dtw| dtw.align(&first[0], &second[0]))?)
}

#[pyfunction]
pub fn warp_matrix<'py>(
    a: Packed<'_>,
    b: Option<Packed<'_>>,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (py, dtw) = (options.py(), settings("dtw_matrix", options)?);
    let (rows, cols) = (a.collection("a")?, b.as_ref().map(|b| b.collection("b")).transpose()?);
    let matrix = run(py, dtw, &a, b.as_ref(), |dtw| dtw.matrix(&rows, cols.as_deref()))?;
    PyArray1::from_vec(py, matrix).reshape([rows.len(), cols.as_ref().unwrap_or(&rows).len()])
}

/// The index of each neighbour and what was found of it, `k` for each of `a`.
#[pyfunction]
pub fn warp_nearest(
    a: Packed<'_>,
    b: Option<Packed<'_>>,
    k: usize,
    path: bool,
    options: &Bound<'_, PyDict>,
) -> PyResult<(Vec<usize>, Vec<Found>)> {
    let (py, dtw) = (options.py(), settings("dtw_nearest", options)?.route(path));
    let (queries, stored) =
        (a.collection("a")?, b.as_ref().map(|b| b.collection("b")).transpose()?);
    let nearest = run(py, dtw, &a, b.as_ref(), |dtw| dtw.nearest(&queries, stored.as_deref(), k))?;
    if let Some((index, too_few)) = nearest.iter().enumerate().find(|(_, it)| it.len() < k) {
        let count = too_few.len();
        return Err(PyValueError::new_err(format!(
            "k is {k}, but series {index} of a can have only {count}"
        )));
    }
    nearest.iter().flatten().map(|it| Ok((it.index(), found(py, it.alignment())?))).collect()
}
