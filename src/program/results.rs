//! What [`Answer`](super::answer::Answer) sends to the report.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::check::Evidence;
use super::judge::Question;
use crate::cost::CostRange;
use crate::error::Error;
use crate::row::{Row, Status};

/// Some rows that are already text, and then some that the report must see one by one.
#[derive(Default)]
pub(crate) struct Results {
    pub text: Vec<u8>,
    /// Of the rows in the text.
    pub tally: Tally,
    pub rows: Vec<(Row<'static>, Unprinted)>,
    /// Why the run cannot go on.
    pub failure: Option<Error>,
}

impl Results {
    pub fn is_empty(&self) -> bool {
        self.tally.records() == 0 && self.rows.is_empty()
    }

    pub fn heap_bytes(&self) -> usize {
        let of_row = |(row, rest): &(Row<'_>, Unprinted)| {
            let grid = rest.question.as_ref().map_or(0, |question| question.grid.strip().bytes());
            row.heap_bytes() + grid + rest.costs.as_deref().map_or(0, size_of_val)
        };
        self.text.capacity()
            + size_of_val(&self.rows[..])
            + self.rows.iter().map(of_row).sum::<usize>()
    }
}

/// What the report needs to know of a row, besides its fields.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Unprinted {
    /// The place in the run of the input that it is from.
    #[serde(skip)]
    pub input: usize,
    /// False for what another try might not repeat, such as a failed read.
    #[serde(skip)]
    pub is_repeatable: bool,
    pub evidence: Evidence,
    /// For `--save-costs`.
    #[serde(skip)]
    pub costs: Option<Vec<f64>>,
    /// What a solver under `judge` was asked.
    #[serde(skip)]
    pub question: Option<Arc<Question>>,
}

impl Unprinted {
    #[inline]
    pub fn of(input: usize) -> Self {
        Self { input, is_repeatable: true, ..Self::default() }
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    statuses: [u64; 5],
    pub cells: u64,
    pub costs: CostRange,
}

impl Tally {
    #[inline(always)]
    pub fn count(&mut self, row: &Row<'_>) {
        self.statuses[row.status as usize] += 1;
        // A grid's cells count once, however many queries it gets.
        if let Some((rows, cols)) = row.shape.filter(|_| row.query.is_none_or(|it| it.number == 0))
        {
            self.cells += (rows * cols) as u64;
        }
        if let Some(Some(cost)) = row.cost {
            self.costs.add(cost);
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.statuses.iter_mut().zip(other.statuses).for_each(|(count, more)| *count += more);
        self.cells += other.cells;
        if let Some((low, high)) = other.costs.0 {
            self.costs.add(low);
            self.costs.add(high);
        }
    }

    pub fn of(&self, status: Status) -> u64 {
        self.statuses[status as usize]
    }

    pub fn records(&self) -> u64 {
        self.statuses.iter().sum()
    }
}
