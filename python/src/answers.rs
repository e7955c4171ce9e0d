//! Gathers many solutions into the fields of `Solutions`.

use numpy::{PyArray1, PyArray2};
use pathsum::{Cost, Error, Solution};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;

use crate::errors::in_grid;
use crate::one::{cumulative_array, path_array};

type Arrays<T> = Vec<Option<Py<PyArray2<T>>>>;
/// The index of each grid that has no path, and why.
type Reasons = Vec<(usize, &'static str)>;
/// The costs, whether each is reachable and why not, and any paths and cumulative costs.
pub type Fields<'py> =
    (Bound<'py, PyAny>, Bound<'py, PyArray1<bool>>, Reasons, Arrays<i64>, Arrays<f64>);

pub struct Answers {
    costs: Costs,
    reachable: Vec<bool>,
    reasons: Reasons,
    maximize: bool,
    /// The solutions that have a path or cumulative costs, by their index.
    with_arrays: Vec<(usize, Solution)>,
}

enum Costs {
    Integers(Vec<i64>),
    Decimals(Vec<f64>),
}

impl Answers {
    pub fn new(maximize: bool) -> Self {
        Self {
            costs: Costs::Integers(Vec::new()),
            reachable: Vec::new(),
            reasons: Vec::new(),
            maximize,
            with_arrays: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.reachable.len()
    }

    /// What lies under the mask where there is no path: the worst cost that there is.
    fn worst(&self) -> (i64, f64) {
        if self.maximize { (i64::MIN, f64::NEG_INFINITY) } else { (i64::MAX, f64::INFINITY) }
    }

    pub fn extend(&mut self, results: Vec<Result<Solution, Error>>) -> PyResult<()> {
        for result in results {
            self.push(result.map_err(|error| in_grid(Some(self.len()), &error))?)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, solution: Solution) -> PyResult<()> {
        let (index, cost, worst) = (self.len(), solution.cost(), self.worst());
        if let Some(Cost::Decimal(_)) = cost {
            self.turn_decimal()?;
        }
        match (&mut self.costs, cost) {
            (Costs::Integers(costs), Some(Cost::Int(cost))) => {
                costs.push(cost.try_into().map_err(|_| overflow(index, cost, "int64"))?)
            }
            (Costs::Integers(costs), _) => costs.push(worst.0),
            (Costs::Decimals(costs), Some(Cost::Int(cost))) => {
                costs.push(exact_decimal(index, cost)?)
            }
            (Costs::Decimals(costs), cost) => costs.push(cost.map_or(worst.1, Cost::to_f64)),
        }
        self.reachable.push(cost.is_some());
        if let Some(why) = solution.why_unreachable() {
            self.reasons.push((index, why.message()));
        }
        if solution.route().is_some() || solution.cumulative_costs().is_some() {
            self.with_arrays.push((index, solution));
        }
        Ok(())
    }

    #[inline]
    pub fn turn_decimal(&mut self) -> PyResult<()> {
        if let Costs::Integers(costs) = &self.costs {
            let decimal = |(index, &cost): (usize, &i64)| match self.reachable[index] {
                true => exact_decimal(index, cost.into()),
                false => Ok(self.worst().1),
            };
            self.costs =
                Costs::Decimals(costs.iter().enumerate().map(decimal).collect::<PyResult<_>>()?);
        }
        Ok(())
    }

    /// The lists of arrays end with the last grid that has one.
    pub fn into_fields(self, py: Python<'_>) -> PyResult<Fields<'_>> {
        let (mut paths, mut cumulative) = (Vec::new(), Vec::new());
        for (index, mut solution) in self.with_arrays {
            py.check_signals()?;
            paths.resize_with(index, || None);
            paths.push(solution.route().map(|route| path_array(py, route)).transpose()?);
            if let Some(costs) = cumulative_array(py, &mut solution)? {
                cumulative.push(Some(costs));
            }
        }
        let costs = match self.costs {
            Costs::Integers(costs) => PyArray1::from_vec(py, costs).into_any(),
            Costs::Decimals(costs) => PyArray1::from_vec(py, costs).into_any(),
        };
        Ok((costs, PyArray1::from_vec(py, self.reachable), self.reasons, paths, cumulative))
    }
}

fn exact_decimal(index: usize, cost: i128) -> PyResult<f64> {
    Some(cost as f64)
        .filter(|&decimal| decimal as i128 == cost)
        .ok_or_else(|| overflow(index, cost, "float64"))
}

fn overflow(index: usize, cost: i128, dtype: &str) -> PyErr {
    PyOverflowError::new_err(format!(
        "cost {index} is {cost}, which {dtype} cannot hold; solve() gives it exactly"
    ))
}
