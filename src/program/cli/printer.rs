//! Formats the results that need no word from the thread that writes them.

use crate::batch::{Answer, Printer};
use crate::program::check::{Standard, Verdict};
use crate::program::write::{Columns, Format, Formatter, Row, Screen, Status};

/// A path with more steps is written as it is formatted.
const MAX_STEPS: usize = 100_000;

pub(super) struct PlainResults {
    pub format: Format,
    pub columns: Columns,
    /// For a check whose records have their own answers.
    pub standard: Option<Standard>,
}

impl PlainResults {
    #[inline]
    fn row<'a>(&self, source: &'a str, index: u64, answer: &'a Answer) -> Option<Row<'a>> {
        let solution = answer.result.as_ref().ok()?;
        let is_long = solution.route().is_some_and(|route| route.steps().len() > MAX_STEPS);
        if is_long {
            return None;
        }
        let row = Row::of(source, index, answer);
        let Some(standard) = &self.standard else { return Some(row) };
        let expected = answer.expected.as_ref()?.cost().ok()?;
        let passes = matches!(standard.judge(solution, expected, answer), Verdict::Pass);
        passes.then_some(Row {
            status: Status::Pass,
            message: None,
            expected: Some(expected),
            ..row
        })
    }
}

impl Printer for PlainResults {
    fn print(&self, source: &str, index: u64, answers: &[Answer], out: &mut Vec<u8>) -> usize {
        const LIKELY_BYTES: usize = 80;
        let (mut formatter, mut count) = (None, 0);
        for (answer, index) in answers.iter().zip(index..) {
            let Some(row) = self.row(source, index, answer) else { break };
            let formatter = formatter.get_or_insert_with(|| {
                out.reserve(answers.len() * (source.len() + LIKELY_BYTES));
                Formatter::new(self.format, &self.columns, Screen::default())
            });
            formatter.row(&row, out, &mut |_| {});
            count += 1;
        }
        count
    }
}
