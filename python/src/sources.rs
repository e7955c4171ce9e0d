//! Whatever a caller gives as a grid, in a form that the library can view.

use std::iter;

use pathsum::{Grid, GridView};
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};

use crate::arrays::{Matrix, StridedGrids, Views};
use crate::errors::{exception, place};
use crate::keywords::Keywords;
use crate::lists::ListReader;

pub const HELPERS: &str = "pathsum._grids";

pub enum Source<'py> {
    Matrix(Matrix<'py>),
    Strided(Box<StridedGrids<'py>>),
    Lists(Box<Grid>),
}

pub struct SourceReader<'a, 'py> {
    blocked: Option<&'a Bound<'py, PyAny>>,
    lists: ListReader,
}

impl<'a, 'py> SourceReader<'a, 'py> {
    pub fn new(keywords: &'a Keywords<'py>) -> PyResult<Self> {
        Ok(Self { blocked: keywords.blocked.as_ref(), lists: ListReader::new(keywords)? })
    }

    /// `index` is that of the first grid, if there are several.
    pub fn read(&self, grid: &Bound<'py, PyAny>, index: Option<usize>) -> PyResult<Source<'py>> {
        if let Some(matrix) = self.blocked.is_none().then(|| Matrix::of(grid)).flatten() {
            return Ok(Source::Matrix(matrix));
        }
        let is_lists = |grid: &Bound<'_, PyAny>| {
            grid.is_instance_of::<PyList>() || grid.is_instance_of::<PyTuple>()
        };
        let prepared = match is_lists(grid) {
            true => grid.clone(),
            false => grid
                .py()
                .import(HELPERS)?
                .call_method1("prepare", (grid, self.blocked, place(index)))?,
        };
        Ok(match is_lists(&prepared) {
            true => Source::Lists(self.lists.grid(&prepared, index)?.into()),
            false => Source::Strided(Box::new(prepared.extract()?)),
        })
    }
}

impl Source<'_> {
    pub fn count(&self) -> usize {
        if let Self::Strided(block) = self { block.count() } else { 1 }
    }

    pub fn cell_count(&self) -> PyResult<usize> {
        match self {
            Self::Strided(block) => Ok(block.cell_count()),
            _ => self.view().map(|view| view.rows() * view.cols()),
        }
    }

    /// Whether its type says so. Lists say it only by their costs.
    pub fn is_decimal(&self) -> bool {
        match self {
            Self::Matrix(matrix) => matrix.cells.are_decimal(),
            Self::Strided(block) => block.cells.are_decimal(),
            Self::Lists(_) => false,
        }
    }

    /// Of a source that is one grid.
    pub fn view(&self) -> PyResult<GridView<'_>> {
        match self {
            Self::Matrix(matrix) => matrix.view(),
            Self::Strided(block) => block.views()?.next().expect("one grid makes a block of one"),
            Self::Lists(grid) => Ok((&**grid).into()),
        }
        .map_err(exception)
    }

    pub fn views(&self) -> PyResult<Views<'_>> {
        match self {
            Self::Strided(block) => block.views(),
            _ => Ok(Box::new(iter::once(Ok(self.view()?)))),
        }
    }
}
