//! `--queries`: solves a grid once for each pair of ends.

mod file;

use std::ops::ControlFlow;

pub(crate) use file::{Queries, Query};

use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::pool::Pool;
use crate::row::Asked;
use crate::solve::{Endpoint, Position, Solution, Solver, answer_queries};

impl Queries {
    /// Gives `each` every query with its ends and its result, in order.
    ///
    /// # Errors
    /// If no query can be answered on this grid.
    pub fn answer<'q>(
        &'q self,
        solver: &Solver,
        grid: &Grid,
        pool: &Pool,
        mut each: impl FnMut(&'q Query, Asked, Result<Solution>) + Send,
    ) -> Result<()> {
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
                        each(query, Asked { number, ends: None }, Err(error));
                    }
                }
            }
        };
        answer_queries(solver, grid.strip(), &ends, pool, &mut |result| {
            report(Some(result));
            ControlFlow::Continue(())
        })?;
        report(None);
        Ok(())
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
