//! The task of `solve`, `check` and `judge`: from records to rows of results, on any thread.

use std::borrow::Cow;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::cache::Cache;
use super::check::{Evidence, Key, Standard};
use super::judge::{Examiner, Question, TestCase};
use super::queries::{Queries, Query};
use super::results::{Results, Unprinted};
use super::wording;
use super::write::{Format, Formatter, Screen};
use crate::cost::Cost;
use crate::error::{ErrorKind, Result};
use crate::inputs::Input;
use crate::pipeline::{Effort, Output, Recall, RecordRef, Records, Task};
use crate::pool::BufferPool;
use crate::read::{Details, Expected};
use crate::row::{Asked, Columns, Row, Status};
use crate::solve::{Endpoint, Route, Solution, Solver};

/// A path with more steps is written as it is formatted, and never held as text.
const MAX_PRINTED_STEPS: usize = 100_000;
/// The answers to queries are sent at least this often.
const SEND_EVERY: Duration = Duration::from_millis(50);
const SEND_BYTES: usize = 256 << 10;

pub(crate) struct Answer<'a> {
    pub inputs: &'a [Input],
    pub columns: &'a Columns,
    /// Set if the sink needs no more of a good row than its text in this format.
    pub prints: Option<Format>,
    pub queries: Option<&'a Queries>,
    pub check: Check<'a>,
    pub cache: Option<&'a Cache>,
    /// For the text of results, which the sink gives back. Freed on its thread, the pages would go
    /// back to the system each time.
    pub texts: &'a BufferPool<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Check<'a> {
    None,
    /// Against the answers that records and queries bring. Those of a contest's tests are listed.
    Own(&'a Standard),
    /// Against answers that the sink hands out in order. Those in a key may come with paths.
    Listed(&'a Standard, Option<&'a Key>),
    Solver(&'a Examiner),
}

/// What one row answers: a record, or one of the queries on it.
#[derive(Clone, Copy)]
struct Case<'a> {
    record: RecordRef<'a>,
    query: Option<(&'a Query, Asked)>,
}

impl<'a> Answer<'a> {
    fn input_of(&self, record: RecordRef<'_>) -> &'a Input {
        &self.inputs[record.source.input]
    }

    fn check_of(&self, record: RecordRef<'_>) -> Check<'a> {
        match self.check {
            Check::Own(standard) if self.input_of(record).is_test => Check::Listed(standard, None),
            check => check,
        }
    }
}

impl Task<Results> for Answer<'_> {
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Results>) {
        let mut sender = Sender::new(self);
        if let Some(queries) = self.queries {
            records.iter().for_each(|record| sender.ask(queries, record, out));
        } else {
            out.solve(
                records,
                #[inline(always)]
                |record, result, out| match result {
                    Ok(Cow::Borrowed(solution)) if sender.can_print_at_once() => {
                        sender.print_solved(record, solution)
                    }
                    result => {
                        sender.add(Case { record, query: None }, result.map(Cow::into_owned), out)
                    }
                },
            );
        }
        sender.send(out);
    }

    fn wants_cells(&self, details: &Details) -> bool {
        match self.check {
            _ if self.queries.is_some() => true,
            Check::None => false,
            Check::Own(_) | Check::Listed(_, None) => Evidence::needs_cells(details),
            Check::Listed(_, Some(key)) => key.has_paths() || Evidence::needs_cells(details),
            Check::Solver(_) => true,
        }
    }

    fn effort(&self) -> Effort {
        match (self.check, self.queries) {
            (Check::Solver(_), _) => Effort::Unbounded,
            (_, Some(_)) => Effort::Heavy,
            (_, None) => Effort::Light,
        }
    }

    fn recall(&self, index: usize, input: &Input, out: &mut Output<'_, Results>) -> Recall {
        self.cache.map_or(Recall::Never, |cache| cache.recall(index, input, out))
    }
}

/// Compiles `work` as a function of its own. In a larger one, the compiler stops inlining small calls.
#[inline(never)]
fn apart(work: impl FnOnce()) {
    work();
}

/// A record's row before it has a cost.
#[inline(always)]
fn row_of<'a>(record: RecordRef<'a>, route: Option<Cow<'a, Route>>) -> Row<'a> {
    Row {
        source: Cow::Borrowed(&record.source.name),
        index: Some(record.index),
        query: None,
        id: record.id.map(Cow::Borrowed),
        meta: Cow::Borrowed(&record.details.meta),
        status: Status::Error,
        shape: None,
        cost: None,
        route,
        line: record.line,
        file: None,
        message: None,
        warning: None,
        expected: None,
        attempt: None,
    }
}

/// Makes rows, and sends them several at a time.
struct Sender<'a> {
    task: &'a Answer<'a>,
    formatter: Option<Formatter<'a>>,
    results: Results,
}

impl<'a> Sender<'a> {
    fn new(task: &'a Answer<'a>) -> Self {
        let formatter =
            task.prints.map(|format| Formatter::new(format, task.columns, Screen::default()));
        Self { task, formatter, results: Results::default() }
    }

    fn send(&mut self, out: &mut Output<'_, Results>) {
        if !self.results.is_empty() {
            let bytes = self.results.heap_bytes();
            out.send(std::mem::take(&mut self.results), bytes);
        }
    }

    fn ask(&mut self, queries: &Queries, record: RecordRef<'_>, out: &mut Output<'_, Results>) {
        let (mut to_judge, mut last_sent) = (Vec::new(), Instant::now());
        let answered = record.grid().expect("queries want the cells").and_then(|grid| {
            let (solver, pool) =
                (out.solver().on_raster(record.details.cell_size)?, out.pool_for(&grid));
            queries.answer(&solver, &grid, pool, |query, asked, result| {
                let case = Case { record, query: Some((query, asked)) };
                if let Check::Solver(_) = self.task.check {
                    to_judge.push((case, result));
                } else {
                    self.add(case, result, out);
                    if self.results.text.len() >= SEND_BYTES || last_sent.elapsed() >= SEND_EVERY {
                        self.send(out);
                        last_sent = Instant::now();
                    }
                }
            })
        });
        if let Err(error) = answered {
            self.add(Case { record, query: None }, Err(error), out);
        } else if !to_judge.is_empty() {
            self.send(out);
            out.share(to_judge.into_iter(), |(case, result), mut out| {
                let mut sender = Sender::new(self.task);
                sender.add(case, result, &mut out);
                sender.send(&mut out);
            });
        }
    }

    #[inline(always)]
    fn can_print_at_once(&self) -> bool {
        matches!(
            (self.task.check, &self.formatter),
            (Check::None, Some(Formatter::Ndjson(_) | Formatter::Csv(_)))
        ) && self.results.rows.is_empty()
    }

    /// What [`add`](Self::add) does for the commonest row: that of a grid that was solved in a lane.
    #[inline(always)]
    fn print_solved(&mut self, record: RecordRef<'_>, solution: &Solution) {
        let Results { text, tally, .. } = &mut self.results;
        if text.capacity() == 0 {
            *text = self.task.texts.take();
        }
        // In each copy the compiler sees which fields are absent, and leaves out the code for them.
        macro_rules! print_with {
            ($formatter:ident, $route:expr) => {
                apart(
                    #[inline(always)]
                    || {
                        // It owns nothing, and a call to drop it would have it built in memory.
                        let mut row = ManuallyDrop::new(row_of(record, $route));
                        (row.status, row.shape) =
                            (Status::Ok, Some((solution.rows(), solution.cols())));
                        row.cost = Some(solution.cost());
                        tally.count(&row);
                        $formatter.row(&row, text, &mut |_| {});
                    },
                )
            };
        }
        match (&mut self.formatter, solution.route()) {
            (Some(Formatter::Ndjson(ndjson)), None) => print_with!(ndjson, None),
            (Some(Formatter::Ndjson(ndjson)), Some(route)) => {
                print_with!(ndjson, Some(Cow::Borrowed(route)))
            }
            (Some(Formatter::Csv(csv)), None) => print_with!(csv, None),
            (Some(Formatter::Csv(csv)), Some(route)) => {
                print_with!(csv, Some(Cow::Borrowed(route)))
            }
            _ => unreachable!("no other format prints at once"),
        }
    }

    #[inline(never)]
    fn add(&mut self, case: Case<'_>, mut result: Result<Solution>, out: &mut Output<'_, Results>) {
        let Case { record, query } = case;
        let mut rest = Unprinted::of(record.source.input);
        match (&mut result, self.task.check) {
            (Err(error), _) => rest.is_repeatable = error.kind() == ErrorKind::Input,
            (Ok(solution), check) => {
                if !matches!(check, Check::None) {
                    self.prepare_check(case, solution, out.solver(), &mut rest);
                }
                rest.costs = solution.take_cumulative_costs();
            }
        }
        let id = query.and_then(|(query, _)| query.id.as_ref()).or(record.id);
        let mut row = Row {
            query: query.map(|(_, asked)| asked),
            id: id.map(Cow::Borrowed),
            ..row_of(record, None)
        };
        let solution = rest.question.as_ref().and_then(|_| result.clone().ok());
        row = row.with_result(result, wording::flag);
        let expected =
            query.map_or(&record.details.expected, |(query, _)| &query.expected).as_ref();
        match (self.task.check_of(record), &rest.question, solution) {
            (Check::Own(standard), ..) => standard.grade_own(&mut row, expected, &rest.evidence),
            (Check::Solver(examiner), Some(question), Some(right)) => {
                if let Err(failure) =
                    examiner.grade(&mut row, question, &right, expected, out.cancel())
                {
                    self.send(out);
                    return out.send(Results { failure: Some(failure), ..Results::default() }, 0);
                }
            }
            _ => {}
        }
        if let Some((query, _)) = query {
            row.line = Some(query.line);
            row.file = self.task.queries.map(|queries| Cow::Borrowed(&*queries.name));
        }
        self.print(row, rest, out);
    }

    /// Gathers what a check needs while the cells are at hand.
    fn prepare_check(
        &self,
        Case { record, query }: Case<'_>,
        solution: &Solution,
        solver: &Solver,
        rest: &mut Unprinted,
    ) {
        let ends = query.and_then(|(_, asked)| asked.ends);
        let question = || {
            // A failure is shrunk after the run has stopped.
            let mut solver =
                Solver { cancel: None, ..solver.on_raster(record.details.cell_size).ok()? };
            if let Some([from, to]) = ends {
                solver = solver.from(Endpoint::at(from)).to(Endpoint::at(to));
            }
            Some(Question { grid: record.grid()?.ok()?, solver, ends, case: None })
        };
        // A record's own paths are for its own ends.
        let own_paths = if query.is_some() { &[][..] } else { &record.details.paths };
        match self.task.check_of(record) {
            Check::None => {}
            Check::Solver(examiner) => {
                let input = self.task.input_of(record);
                let file = input
                    .path()
                    .filter(|_| input.is_test && examiner.send.is_none() && query.is_none());
                let case =
                    file.map(|file| TestCase { file: file.into(), index: record.index as usize });
                rest.question = question().map(|question| Arc::new(Question { case, ..question }));
            }
            Check::Own(standard) => {
                let expected = query.map_or(&record.details.expected, |(query, _)| &query.expected);
                let may_be_zero = expected.as_ref().is_some_and(Expected::is_zero)
                    || solution.cost() == Some(Cost::Decimal(0.0));
                rest.evidence = standard.examine(solution, [own_paths, &[]], may_be_zero, question);
            }
            Check::Listed(standard, key) => {
                let id = query.and_then(|(query, _)| query.id.as_ref()).or(record.id);
                let place = (record.index, query.map(|(_, asked)| asked.number));
                let stored = key.map_or(&[][..], |key| key.paths(&record.source.name, place, id));
                rest.evidence = standard.examine(solution, [own_paths, stored], true, question);
            }
        }
    }

    #[inline(always)]
    fn print(&mut self, row: Row<'_>, rest: Unprinted, out: &mut Output<'_, Results>) {
        let is_long =
            row.route.as_ref().is_some_and(|route| route.steps().len() > MAX_PRINTED_STEPS);
        if self.formatter.is_none() || row.status.is_bad() || is_long {
            let is_slow = rest.question.is_some();
            self.results.rows.push((row.into_owned(), rest));
            if is_slow {
                self.send(out);
            }
            return;
        }
        if !self.results.rows.is_empty() {
            self.send(out);
        }
        let Results { text, tally, .. } = &mut self.results;
        if text.capacity() == 0 {
            *text = self.task.texts.take();
        }
        tally.count(&row);
        self.formatter.iter_mut().for_each(|formatter| formatter.row(&row, text, &mut |_| {}));
    }
}
