//! Prices a path that somebody else found.

use crate::cost::Cost;
use crate::grid::{Cell, Strip};
use crate::solve::{Position, Problem, Weights, geometric_cost};

impl Problem {
    /// The cost of a path on a whole grid, or why it is not a legal path.
    pub(crate) fn price(
        &self,
        mut cells: impl Iterator<Item = Position>,
        grid: Strip<'_>,
    ) -> Result<Cost, String> {
        let Some(first) = cells.next() else {
            return if grid.len() == 0 { Ok(Cost::Int(0)) } else { Err("it is empty".into()) };
        };
        let mut total = self.cell_cost(grid, first)?;
        if self.exclude_start || self.weights == Weights::Geometric {
            total = Cost::Int(0);
        }
        let mut last = first;
        for cell in cells {
            total = total.plus(self.step_cost(grid, last, cell)?);
            last = cell;
        }
        for (verb, endpoint, cell) in [("starts", self.start(), first), ("ends", self.end(), last)]
        {
            if !endpoint.covers(cell, grid.rows, grid.cols) {
                return Err(format!("it {verb} at the wrong cell, {},{}", cell.0, cell.1));
            }
        }
        Ok(total)
    }

    fn step_cost(&self, grid: Strip<'_>, from: Position, to: Position) -> Result<Cost, String> {
        let entered = self.cell_cost(grid, to)?;
        let Some(step) = self.moves.steps().iter().find(|step| step.after(from) == to) else {
            return Err(format!("no move leads from {},{} to {},{}", from.0, from.1, to.0, to.1));
        };
        if self.cuts_corner(from, *step, |(row, col)| grid.get(row, col) == Some(Cell::Blocked)) {
            return Err(format!(
                "it cuts a corner from {},{} to {},{}",
                from.0, from.1, to.0, to.1
            ));
        }
        Ok(match self.weights {
            Weights::Geometric => {
                let left = self.cell_cost(grid, from)?.to_f64();
                Cost::Decimal(geometric_cost(self.length(*step), left, entered.to_f64()))
            }
            Weights::Symmetric2 if step.is_diagonal() => entered.plus(entered),
            _ => entered,
        })
    }

    fn cell_cost(&self, grid: Strip<'_>, (row, col): Position) -> Result<Cost, String> {
        match grid.get(row, col) {
            Some(_) if !self.is_open((row, col)) => {
                let area = if self.band.is_some() { "band" } else { "triangle" };
                Err(format!("it leaves the {area} at {row},{col}"))
            }
            Some(Cell::Int(cost)) => Ok(Cost::Int(cost.into())),
            Some(Cell::Decimal(cost)) => Ok(Cost::Decimal(cost)),
            Some(Cell::Blocked) => Err(format!("it enters the blocked cell {row},{col}")),
            None => {
                Err(format!("it leaves the grid at {},{}", row.cast_signed(), col.cast_signed()))
            }
        }
    }
}
