//! How an answer is held against what is expected.

use serde::{Deserialize, Serialize};

use super::claim::{Claim, StatedPaths, claims, has_path};
use crate::cost::Cost;
use crate::grid::Cell;
use crate::program::judge::Question;
use crate::read::{Details, Expected};
use crate::row::{Row, Status};
use crate::solve::Solution;

#[derive(Clone, Debug)]
pub(crate) struct Standard {
    pub tolerance: f64,
    pub abs_tolerance: f64,
    /// An answer that says that there is no path, as `null` does.
    pub unreachable: Option<String>,
}

/// What a check needs to know of a grid's cells, which are gone by the time that it is graded.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Evidence {
    /// What is wrong with a stated path, and the status that this calls for.
    path_fault: Option<Box<(Status, String)>>,
    /// See [`Standard::scale`].
    scale: f64,
}

impl Evidence {
    pub fn needs_cells(details: &Details) -> bool {
        has_path(&details.paths) || details.expected.as_ref().is_some_and(Expected::is_zero)
    }
}

impl Standard {
    /// What an answer says. The one for no path still means a cost where that cost was `found`.
    #[inline]
    pub fn cost_of(&self, answer: &Expected, found: Option<Cost>) -> Result<Option<Cost>, String> {
        let Some(mark) = &self.unreachable else { return answer.cost() };
        let equals = |cost: Cost| {
            answer.cost().is_ok_and(|it| it.is_some_and(|it| it.compare(cost).is_eq()))
        };
        match Expected::parse(mark.as_bytes()) {
            Expected::Cost(mark) if equals(mark) && !found.is_some_and(equals) => Ok(None),
            mark @ Expected::Invalid(_) if mark == *answer => Ok(None),
            _ => answer.cost(),
        }
    }

    /// Under `judge` pathsum's own cost is the right one, so an answer that differs is only worth a warning.
    pub fn note_stated(&self, row: &mut Row<'_>, stated: &Expected, question: &Question) {
        let right = row.cost.flatten();
        row.expected = self.cost_of(stated, right).ok();
        let differs = |&stated: &_| !self.agree(right, stated, self.scale(question, right));
        row.warning = row.expected.filter(differs).map(|stated| {
            let (stated, right) = (shown(stated), shown(right));
            format!("the record expects {stated}, but it is {right}; is a flag such as --moves or --blocked missing?").into()
        });
    }

    /// Prices the record's paths and those stored for it. `question` has the cells, if they were kept.
    #[inline]
    pub fn examine(
        &self,
        solution: &Solution,
        paths: [&StatedPaths; 2],
        may_expect_zero: bool,
        question: impl FnOnce() -> Option<Question>,
    ) -> Evidence {
        let needs_scale = may_expect_zero && matches!(solution.cost(), Some(Cost::Decimal(_)));
        let has_paths = paths.iter().any(|paths| !paths.is_empty());
        let Some(question) = (needs_scale || has_paths).then(question).flatten() else {
            return Evidence::default();
        };
        let scale = self.scale(&question, solution.cost());
        let fault = |(paths, whose)| self.path_fault(paths, whose, &question, solution, scale);
        let path_fault = paths.into_iter().zip(["the record's", "the stored"]).find_map(fault);
        Evidence { path_fault: path_fault.map(Box::new), scale }
    }

    /// The size of the cells on the best path, if they may have cancelled out. No tolerance is
    /// relative to a cost of 0, so this stands in for it.
    pub fn scale(&self, Question { grid, solver, .. }: &Question, cost: Option<Cost>) -> f64 {
        let Some(Cost::Decimal(cost)) = cost else { return 0.0 };
        let (cells, longest_path) = (grid.strip(), (grid.rows() + grid.cols()) as f64);
        if cells.extent.low >= 0.0
            || cost.abs() > self.tolerance * longest_path * cells.extent.magnitude()
        {
            return 0.0;
        }
        let size = |(row, col)| match grid.get(row, col) {
            Some(Cell::Int(cell)) => (cell as f64).abs(),
            Some(Cell::Decimal(cell)) => cell.abs(),
            Some(Cell::Blocked) | None => 0.0,
        };
        let best = solver.clone().route(true).threads(1).solve(grid).ok();
        best.as_ref().and_then(Solution::route).map_or(0.0, |route| route.cells().map(size).sum())
    }

    /// What is wrong with the first of the paths that is not as good as `best`.
    pub fn path_fault(
        &self,
        paths: &StatedPaths,
        whose: &str,
        question: &Question,
        best: &Solution,
        scale: f64,
    ) -> Option<(Status, String)> {
        let fault = |claim: Claim| match claim {
            Claim::Unreadable(why) => Some((Status::Error, format!("{whose} {why}"))),
            Claim::Illegal(why) => {
                Some((Status::Fail, format!("{whose} path is not legal: {why}")))
            }
            Claim::Costs(own) if self.agree(best.cost(), Some(own), scale) => None,
            Claim::Costs(own) => {
                let best = shown(best.cost());
                Some((Status::Fail, format!("{whose} path costs {own}, but the best costs {best}")))
            }
        };
        claims(paths, &question.solver.problem, best, question.grid.strip())
            .into_iter()
            .find_map(fault)
    }

    /// As [`grade`](Self::grade), for the cost that a record or a query brings.
    #[inline]
    pub fn grade_own(&self, row: &mut Row<'_>, expected: Option<&Expected>, evidence: &Evidence) {
        let if_none = match row.query {
            Some(_) => {
                "the query has no expected cost; add a column named expected, or use --expected"
            }
            None => {
                "the grid has no expected cost; add one, or name it with --expected-key or --expected"
            }
        };
        self.grade(row, expected.ok_or(if_none), evidence);
    }

    /// Makes a row that has a result a pass, a failure or an error.
    #[inline]
    pub fn grade(&self, row: &mut Row<'_>, expected: Result<&Expected, &str>, evidence: &Evidence) {
        let expected =
            expected.map_err(String::from).and_then(|it| self.cost_of(it, row.cost.flatten()));
        row.expected = expected.as_ref().ok().copied();
        let Some(found) = row.cost else { return };
        let fault = match expected {
            Err(why) => Some((Status::Error, why)),
            Ok(expected) if self.agree(found, expected, evidence.scale) => {
                evidence.path_fault.as_deref().cloned()
            }
            Ok(expected) => Some((Status::Fail, self.mismatch(expected, found))),
        };
        let (status, message) = fault.unzip();
        (row.status, row.message) = (status.unwrap_or(Status::Pass), message.map(Into::into));
    }

    fn mismatch(&self, expected: Option<Cost>, found: Option<Cost>) -> String {
        let may_mean_no_path =
            found.is_none() && self.unreachable.is_none() && expected == Some(Cost::Int(-1));
        let hint =
            if may_mean_no_path { "; if -1 means no path, say --unreachable -1" } else { "" };
        format!("expected {}, found {}{hint}", shown(expected), shown(found))
    }

    #[inline]
    pub fn agree(&self, found: Option<Cost>, expected: Option<Cost>, scale: f64) -> bool {
        const EXACT_FLOATS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
        let is_near =
            |found: i128, expected: i128| found.abs_diff(expected) as f64 <= self.abs_tolerance;
        match (found, expected) {
            (Some(Cost::Int(found)), Some(Cost::Int(expected))) => is_near(found, expected),
            // An integer that was written as 7.0 is still exact.
            (Some(Cost::Int(found)), Some(Cost::Decimal(expected)))
                if expected.fract() == 0.0 && expected.abs() <= EXACT_FLOATS =>
            {
                is_near(found, expected as i128)
            }
            (Some(found), Some(expected)) => {
                let (found, expected) = (found.to_f64(), expected.to_f64());
                let size = found.abs().max(expected.abs());
                let size = if found == 0.0 || expected == 0.0 { size.max(scale) } else { size };
                size.is_finite()
                    && (found - expected).abs() <= self.abs_tolerance.max(self.tolerance * size)
            }
            (found, expected) => found.is_none() && expected.is_none(),
        }
    }
}

/// A cost in a message.
pub(crate) fn shown(cost: Option<Cost>) -> String {
    cost.map_or("unreachable".into(), |cost| cost.to_string())
}
