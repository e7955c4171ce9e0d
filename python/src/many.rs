//! The work of `solve_many`.

use std::mem;
use std::ops::ControlFlow;

use numpy::PyReadonlyArray2;
use pathsum::{Endpoint, Error};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::answers::{Answers, Fields};
use crate::arrays::PackedGrids;
use crate::errors::{exception, keyword};
use crate::keywords::Keywords;
use crate::running;
use crate::sources::{HELPERS, Source, SourceReader};

/// A sequence is read this far ahead, which bounds what is held of it.
const SOURCES_AT_ONCE: usize = 1024;
const CELLS_AT_ONCE: usize = 1 << 26;
/// So that views and results stay in the cache.
const GRIDS_AT_ONCE: usize = 1 << 14;

/// Solves the grids, blocks and stacks that `grids` yields, or with `queries` the one grid that it is.
#[pyfunction]
pub fn solve_all<'py>(
    grids: &Bound<'py, PyAny>,
    queries: Option<PyReadonlyArray2<'py, i64>>,
    options: &Bound<'py, PyDict>,
) -> PyResult<Fields<'py>> {
    let (py, keywords) = (grids.py(), Keywords::parse("solve_many", Some(options))?);
    let reader = SourceReader::new(&keywords)?;
    let mut answers = Answers::new(keywords.maximize);
    if let Some(queries) = queries {
        solve_queries(&keywords, &reader.read(grids, None)?, &queries, &mut answers)?;
        return answers.into_fields(py);
    }
    let (mut waiting, stack_type) =
        (Waiting::default(), py.import(HELPERS)?.getattr("PackedGrids")?);
    for grid in grids.try_iter()? {
        let grid = grid?;
        if grid.is_exact_instance(&stack_type) {
            mem::take(&mut waiting).solve(py, &keywords, &mut answers)?;
            solve_stack(py, &keywords, &grid.extract()?, &mut answers)?;
            continue;
        }
        waiting.push(reader.read(&grid, Some(answers.len() + waiting.grids))?)?;
        if waiting.sources.len() == SOURCES_AT_ONCE || waiting.cells >= CELLS_AT_ONCE {
            mem::take(&mut waiting).solve(py, &keywords, &mut answers)?;
        }
    }
    waiting.solve(py, &keywords, &mut answers)?;
    answers.into_fields(py)
}

/// Sources that have been read, and are solved together.
#[derive(Default)]
struct Waiting<'py> {
    sources: Vec<Source<'py>>,
    grids: usize,
    cells: usize,
}

impl<'py> Waiting<'py> {
    fn push(&mut self, source: Source<'py>) -> PyResult<()> {
        self.grids += source.count();
        self.cells = self.cells.saturating_add(source.cell_count()?);
        self.sources.push(source);
        Ok(())
    }

    fn solve(self, py: Python<'_>, keywords: &Keywords<'_>, answers: &mut Answers) -> PyResult<()> {
        let Self { sources, cells, .. } = self;
        py.check_signals()?;
        if sources.iter().any(Source::is_decimal) {
            answers.turn_decimal()?;
        }
        let views: Vec<_> = sources.iter().map(Source::views).collect::<PyResult<_>>()?;
        running::run(py, &keywords.solver, cells, |solver, workspace| {
            let (mut views, mut chunk) = (views.into_iter().flatten(), Vec::new());
            loop {
                chunk.clear();
                for view in views.by_ref().take(GRIDS_AT_ONCE) {
                    chunk.push(view.map_err(exception)?);
                }
                answers.extend(workspace.solve_many(solver, &chunk).map_err(exception)?)?;
                if chunk.len() < GRIDS_AT_ONCE {
                    return Ok(());
                }
            }
        })?
    }
}

fn solve_stack(
    py: Python<'_>,
    keywords: &Keywords<'_>,
    stack: &PackedGrids<'_>,
    answers: &mut Answers,
) -> PyResult<()> {
    let (cells, &PackedGrids { count, shape, .. }) = (stack.cells.slice(), stack);
    if stack.cells.are_decimal() {
        answers.turn_decimal()?;
    }
    running::run(py, &keywords.solver, count * shape.0 * shape.1, |solver, workspace| {
        let mut taken = Ok(());
        let solved = cells.solve_stack(workspace, solver, shape, &mut |results| {
            taken = answers.extend(results);
            if taken.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        solved.map_err(exception).and(taken)
    })?
}

fn solve_queries(
    keywords: &Keywords<'_>,
    source: &Source<'_>,
    queries: &PyReadonlyArray2<'_, i64>,
    answers: &mut Answers,
) -> PyResult<()> {
    let (view, table) = (source.view()?, queries.as_array());
    let ends = table
        .rows()
        .into_iter()
        .map(|it| (Endpoint::Cell(it[0], it[1]), Endpoint::Cell(it[2], it[3])));
    let ends: Vec<_> = ends.collect();
    if source.is_decimal() {
        answers.turn_decimal()?;
    }
    let cells = (view.rows() * view.cols()).saturating_mul(ends.len() + 1);
    let results = running::run(queries.py(), &keywords.solver, cells, |solver, workspace| {
        workspace.solve_queries(solver, view, &ends)
    })?;
    for (index, result) in results.map_err(exception)?.into_iter().enumerate() {
        let bad_query = |error: Error| match error.reason() {
            pathsum::internal::Cause::BadSetting { .. } => {
                PyValueError::new_err(format!("query {index}: {}", error.worded(&keyword)))
            }
            _ => exception(error),
        };
        answers.push(result.map_err(bad_query)?)?;
    }
    Ok(())
}
