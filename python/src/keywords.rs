//! The keywords that say which path is wanted.

use std::str::FromStr;

use pathsum::{Algorithm, CellSize, Endpoint, Moves, Solver};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::errors::exception;

/// A solver, and what the binding must know of it.
#[derive(Default)]
pub struct Keywords<'py> {
    pub solver: Solver,
    pub moves: Moves,
    pub maximize: bool,
    pub band: Option<usize>,
    pub blocked: Option<Bound<'py, PyAny>>,
}

impl<'py> Keywords<'py> {
    /// `None` leaves a keyword at its default.
    pub fn parse(function: &str, keywords: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        let mut parsed = Self::default();
        for (name, value) in keywords.into_iter().flatten() {
            let name = name.cast::<PyString>()?.to_str()?;
            parsed = parsed.with(function, Keyword { name, value: &value })?;
        }
        Ok(parsed)
    }

    pub fn with(mut self, function: &str, keyword: Keyword<'_, 'py>) -> PyResult<Self> {
        let solver = self.solver;
        self.solver = match keyword.name {
            "start" | "end" | "band" | "cell_size" | "threads" | "max_memory" | "blocked"
                if keyword.value.is_none() =>
            {
                solver
            }
            "moves" => {
                self.moves = keyword.choice()?;
                solver.moves(self.moves)
            }
            "maximize" => {
                self.maximize = keyword.switch()?;
                solver.maximize(self.maximize)
            }
            "blocked" => {
                self.blocked = Some(keyword.value.clone());
                solver
            }
            "start" => solver.from(keyword.endpoint()?),
            "end" => solver.to(keyword.endpoint()?),
            "weights" => solver.weights(keyword.choice()?),
            "exclude_start" => solver.exclude_start(keyword.switch()?),
            "band" => solver.band(*self.band.insert(keyword.count()?)),
            "no_corner_cutting" => solver.no_corner_cutting(keyword.switch()?),
            "cell_size" => solver.cell_size(keyword.cell_size()?),
            "path" => solver.route(keyword.switch()?),
            "cumulative" => solver.cumulative_costs(keyword.switch()?),
            "solver" => solver.algorithm(keyword.algorithm()?),
            "threads" => solver.threads(keyword.count()?),
            "max_memory" => solver.max_memory(keyword.bytes()?),
            _ => return Err(keyword.unexpected(function)),
        };
        Ok(self)
    }
}

#[derive(Clone, Copy)]
pub struct Keyword<'a, 'py> {
    pub name: &'a str,
    pub value: &'a Bound<'py, PyAny>,
}

impl<'a> Keyword<'a, '_> {
    pub fn refusal(self, wanted: &str) -> PyErr {
        PyValueError::new_err(format!("{} must be {wanted}, not {:?}", self.name, self.value))
    }

    pub fn switch(self) -> PyResult<bool> {
        self.value.extract().map_err(|_| self.refusal("True or False"))
    }

    pub fn count(self) -> PyResult<usize> {
        self.value.extract().map_err(|_| self.refusal("an integer that is not negative"))
    }

    pub fn bytes(self) -> PyResult<u64> {
        let bytes = self.value.extract::<f64>().ok().filter(|&bytes| bytes >= 1.0);
        bytes
            .map(|bytes| bytes as u64)
            .ok_or_else(|| self.refusal("a number of bytes, such as 2e9"))
    }

    pub fn text(self) -> PyResult<&'a str> {
        self.value.cast::<PyString>().map_err(|_| self.refusal("a string"))?.to_str()
    }

    pub fn choice<T: FromStr<Err = pathsum::Error>>(self) -> PyResult<T> {
        self.text()?.parse().map_err(exception)
    }

    pub fn algorithm(self) -> PyResult<Algorithm> {
        self.text()?.parse().map_err(|_| self.refusal("'auto', 'scalar' or 'wavefront'"))
    }

    pub fn unexpected(self, function: &str) -> PyErr {
        PyTypeError::new_err(format!(
            "{function}() got an unexpected keyword argument '{}'",
            self.name
        ))
    }

    fn endpoint(self) -> PyResult<Endpoint> {
        let endpoint = match self.text() {
            Ok(text) => text.parse().ok(),
            Err(_) => {
                self.value.extract().ok().map(|[row, col]: [i64; 2]| Endpoint::Cell(row, col))
            }
        };
        endpoint.ok_or_else(|| self.refusal("(row, col), 'top', 'bottom', 'left' or 'right'"))
    }

    fn cell_size(self) -> PyResult<CellSize> {
        let size = match self.text() {
            Ok(text) => text.parse().ok(),
            Err(_) => self
                .value
                .extract()
                .ok()
                .map(|[width, height]: [f64; 2]| CellSize::Fixed { width, height }),
        };
        size.ok_or_else(|| self.refusal("(width, height) or 'raster'"))
    }
}
