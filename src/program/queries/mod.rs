//! `--queries`: solves the grids that a batch holds, once for each pair of ends.

mod file;

use std::ops::ControlFlow;

pub(crate) use file::{Queries, Query};

use crate::batch::{Asked, Hooks, Input, Observer, Outcome, Settings, Summary};
use crate::error::{Error, Result, Warning};
use crate::grid::Grid;
use crate::solve::{Endpoint, Position, Solution, Solver, Workspace};

impl Queries {
    /// Gives `each` every query with its ends and its result, in order, until it breaks.
    ///
    /// # Errors
    /// If no query can be answered on this grid.
    pub fn answer(
        &self,
        solver: &Solver,
        grid: &Grid,
        workspace: &mut Workspace,
        mut each: impl FnMut(&Query, Asked, Result<Solution>) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        solver.problem.check_fit(grid.rows(), grid.cols())?;
        let good = self.list.iter().filter_map(|query| query.ends_on(grid).ok());
        let ends: Vec<_> = good.map(|[from, to]| (Endpoint::at(from), Endpoint::at(to))).collect();
        let mut queries = self.list.iter().zip(0..);
        // Reports the bad queries up to the next good one, and then that with its result.
        let mut report = |mut result: Option<Result<Solution>>| {
            for (query, number) in &mut queries {
                match query.ends_on(grid) {
                    Ok(ends) => {
                        let result = result.take().expect("each good query has a result");
                        return each(query, Asked { number, ends: Some(ends) }, result);
                    }
                    Err(why) => {
                        let error = Error::input(format!("{}:{}: {why}", self.name, query.line));
                        each(query, Asked { number, ends: None }, Err(error))?;
                    }
                }
            }
            ControlFlow::Continue(())
        };
        let mut flow = ControlFlow::Continue(());
        workspace.for_each_query(solver, grid.into(), &ends, &mut |result| {
            flow = report(Some(result));
            flow
        })?;
        Ok(if flow.is_continue() { report(None) } else { flow })
    }
}

impl Query {
    fn ends_on(&self, grid: &Grid) -> Result<[Position; 2], String> {
        let ((from, to), (rows, cols)) = (self.ends.clone()?, (grid.rows(), grid.cols()));
        if let Some((height, width)) = self.shape.filter(|&it| it != (rows as i64, cols as i64)) {
            return Err(format!(
                "the scenario is for a {height}x{width} map, not a {rows}x{cols} one"
            ));
        }
        let cell = |which: &str, at: Endpoint| {
            at.only_cell(rows, cols)
                .ok_or_else(|| format!("the {which}, {at}, is outside the {rows}x{cols} grid"))
        };
        Ok([cell("start", from)?, cell("end", to)?])
    }
}

/// Stands between a batch that holds its grids and an observer that wants them solved.
pub(crate) struct Asker<'a> {
    solver: &'a Solver,
    /// Without any, a grid is solved once, between the solver's ends.
    queries: Option<&'a Queries>,
    observer: &'a mut dyn Observer,
    workspace: Workspace,
    so_far: Summary,
}

impl Asker<'_> {
    pub fn run(
        settings: &Settings,
        inputs: &[Input],
        queries: Option<&Queries>,
        observer: &mut dyn Observer,
    ) -> Summary {
        let (solver, workspace, so_far) = (&settings.solver, Workspace::new(), Summary::default());
        let hooks = Hooks { holds_grids: true, ..Hooks::default() };
        settings.run(inputs, hooks, &mut Asker { solver, queries, observer, workspace, so_far })
    }
}

impl Observer for Asker<'_> {
    fn outcome(&mut self, outcome: &Outcome) -> ControlFlow<()> {
        let Some(held) = outcome.answer.held_grid().filter(|_| outcome.result().is_ok()) else {
            return self.observer.outcome(outcome);
        };
        let (solver, mut solved) = (self.solver.on_raster(held.cell_size), outcome.clone());
        let Some(queries) = self.queries else {
            solved.answer.set_result(self.workspace.solve(&solver, &*held.grid));
            return self.observer.outcome(&solved);
        };
        let answered =
            queries.answer(&solver, &held.grid, &mut self.workspace, |query, asked, result| {
                solved.query = Some(asked);
                solved.answer.id = query.id.clone().or_else(|| outcome.answer.id.clone());
                solved.answer.expected = query.expected.clone();
                solved.answer.set_result(result);
                self.observer.outcome(&solved)?;

                self.observer.progress(&self.so_far, false)
            });
        answered.unwrap_or_else(|error| {
            let mut failed = outcome.clone();
            failed.answer.set_result(Err(error));
            self.observer.outcome(&failed)
        })
    }

    fn source_started(&mut self, input: &Input, name: &str) {
        self.observer.source_started(input, name);
    }

    fn warning(&mut self, source: &str, line: Option<u64>, warning: &Warning) {
        self.observer.warning(source, line, warning);
    }

    fn progress(&mut self, so_far: &Summary, is_paused: bool) -> ControlFlow<()> {
        self.so_far.bytes = so_far.bytes;
        self.observer.progress(so_far, is_paused)
    }
}
