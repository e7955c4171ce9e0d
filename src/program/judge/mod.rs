//! Runs somebody's solver on a grid, and holds its answer against the right one.

mod contest;
mod process;
mod process_group;
mod reply;
mod shrink;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use contest::{TestCase, TestRuns};
use process::{End, Limits, Ran};
pub(crate) use process_group::{Adoption, end_all};
use reply::Reply;
pub(crate) use shrink::{Bounds, shrink};

use crate::cancel::Cancel;
use crate::cost::Cost;
use crate::error::{Bytes, Error, Result, quoted};
use crate::grid::{Cell, Grid};
use crate::program::check::{Standard, shown};
use crate::program::wording;
use crate::program::write::Layout;
use crate::read::Expected;
use crate::row::{Attempt, Fault, Row, Status};
use crate::solve::{Moves, Position, Solution, Solver};

/// A solver may print this much, besides what a path takes.
const OUTPUT_BYTES: usize = 64 << 20;
const ANSWER_BYTES: usize = 64 << 10;
const PATH_BYTES_PER_CELL: usize = 24;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(crate) enum Send {
    /// A list of rows, on one line
    Json,
    /// "ROWS COLS", then a row a line, with spaces
    Sized,
    /// A row a line, with commas
    Csv,
}

pub(crate) struct Examiner {
    pub command: Vec<OsString>,
    /// `None` sends a contest's tests as they are, and other grids as JSON.
    pub send: Option<Send>,
    pub blocked_as: Option<String>,
    pub timeout: Duration,
    pub standard: Standard,
    pub tests: TestRuns,
}

/// A grid, and the path that is wanted on it.
#[derive(Clone)]
pub(crate) struct Question {
    pub grid: Arc<Grid>,
    /// Finds the right answer.
    pub solver: Solver,
    /// Those of a query, which the command must be told.
    pub ends: Option<[Position; 2]>,
    /// Set if the command gets the grid's whole file.
    pub case: Option<TestCase>,
}

impl Question {
    pub fn is_triangle(&self) -> bool {
        self.solver.problem.moves == Moves::Triangle
    }

    /// What the command finds in its environment.
    pub fn variables(&self) -> Vec<(&'static str, String)> {
        let ends = self.ends.into_iter().flatten().map(|(row, col)| format!("{row},{col}"));
        ["PATHSUM_FROM", "PATHSUM_TO"].into_iter().zip(ends).collect()
    }
}

/// One run of the command.
pub(crate) struct Trial {
    pub attempt: Attempt,
    /// Why it failed, if it did.
    pub message: Option<String>,
}

impl Examiner {
    /// What the command gets on its standard input.
    pub fn input(&self, question: &Question) -> Vec<u8> {
        let text = |layout: Layout| {
            layout
                .blocked_as(self.blocked_as.as_deref())
                .text(&question.grid, question.is_triangle())
        };
        match self.send.unwrap_or(Send::Json) {
            Send::Json => [text(Layout::JSON), vec![b'\n']].concat(),
            Send::Sized => text(Layout::SIZED),
            Send::Csv => text(Layout::CSV),
        }
    }

    /// Runs the command, and makes the row a pass or a failure. `expected` is what the record says.
    pub fn grade(
        &self,
        row: &mut Row<'_>,
        question: &Question,
        right: &Solution,
        expected: Option<&Expected>,
        cancel: &Cancel,
    ) -> Result<()> {
        let Trial { attempt, message } = self.examine(question, right, cancel)?;
        row.status = if attempt.fault.is_some() { Status::Fail } else { Status::Pass };
        (row.message, row.attempt) = (message.map(Into::into), Some(attempt.into()));
        expected.inspect(|stated| self.standard.note_stated(row, stated, question));
        Ok(())
    }

    /// # Errors
    /// If the command cannot be started or told the grid, or the run is cancelled.
    pub fn examine(&self, question: &Question, right: &Solution, cancel: &Cancel) -> Result<Trial> {
        let (own, shared);
        let (ran, reply) = if let Some(case) = &question.case {
            shared = self.tests.of(case, self, question, cancel)?;
            (&shared.ran, shared.reply(case))
        } else {
            self.check_blocked_as(question)?;
            let kept_bytes = ANSWER_BYTES + PATH_BYTES_PER_CELL * right.rows() * right.cols();
            own = self.run(self.input(question), kept_bytes, question, cancel)?;
            (&own, None)
        };
        let (mut answer, seconds) = (None, ran.time.as_secs_f64());
        let failure = match ran.end {
            End::Cancelled => return Err(Error::cancelled()),
            End::TimedOut => {
                let limit = self.timeout.as_secs_f64();
                Some((Fault::Timeout, format!("the solver was still running after {limit} s")))
            }
            End::TooMuchOutput => {
                let limit = Bytes(OUTPUT_BYTES as u64);
                Some((Fault::Unreadable, format!("the solver printed more than {limit}")))
            }
            End::Exited(status) if !status.success() => {
                let last_words = ran.errors.last_words();
                let joint = if last_words.is_empty() { "" } else { "; its standard error ends: " };
                Some((Fault::Crash, format!("the solver ended with {status}{joint}{last_words}")))
            }
            End::Exited(_) => match self.read(reply, ran, right.cost()) {
                Ok((cost, reply)) => {
                    answer = Some(cost);
                    self.compare(cost, &reply, question, right)
                }
                Err(why) => Some((Fault::Unreadable, why)),
            },
        };
        let (fault, message) = failure.unzip();
        Ok(Trial { attempt: Attempt { answer, seconds, fault }, message })
    }

    /// The solver could not tell a blocked cell from a cost that is written alike.
    fn check_blocked_as(&self, question: &Question) -> Result<()> {
        let Some(number) = self.blocked_as.as_ref().and_then(|it| it.parse::<f64>().ok()) else {
            return Ok(());
        };
        let cells = question.grid.strip();
        let is_sent =
            |&index: &usize| !question.is_triangle() || index % cells.cols <= index / cells.cols;
        let is_alike = |index| match cells.cell(index) {
            Cell::Int(cost) => cost as f64 == number,
            Cell::Decimal(cost) => cost == number,
            Cell::Blocked => false,
        };
        if (0..cells.len()).filter(is_sent).any(is_alike) {
            return Err(wording::usage(format!(
                "--blocked-as {number} is also a cost in a grid; add --blocked {number}, or choose another"
            )));
        }
        Ok(())
    }

    fn run(
        &self,
        input: Vec<u8>,
        kept_bytes: usize,
        question: &Question,
        cancel: &Cancel,
    ) -> Result<Ran> {
        let limits =
            Limits { time: self.timeout, output_bytes: OUTPUT_BYTES + kept_bytes, kept_bytes };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(question.variables());
        process::run(command, input, limits, cancel)
            .map_err(|cause| cannot_run(Path::new(&self.command[0]), cause))
    }

    /// The answer is the last line, unless it is `one_of_many`.
    fn read(
        &self,
        one_of_many: Option<Result<Reply, String>>,
        ran: &Ran,
        right: Option<Cost>,
    ) -> Result<(Option<Cost>, Reply), String> {
        let with_cost =
            |reply: Reply| Some((self.standard.cost_of(&reply.answer, right).ok()?, reply));
        if let Some(reply) = one_of_many {
            return with_cost(reply?)
                .ok_or("the solver's answer to this case is not a cost".into());
        }
        let line = ran.output.last_line()?;
        Reply::parse(line).and_then(with_cost).ok_or_else(|| {
            let wanted = "a cost, null, or a JSON object with a \"cost\"";
            format!("the solver's last line, {}, is not {wanted}", quoted(line))
        })
    }

    fn compare(
        &self,
        cost: Option<Cost>,
        reply: &Reply,
        question: &Question,
        right: &Solution,
    ) -> Option<(Fault, String)> {
        let scale = self.standard.scale(question, right.cost());
        if !self.standard.agree(right.cost(), cost, scale) {
            return Some((Fault::Wrong, wrong_answer(cost, right.cost())));
        }
        let (status, why) =
            self.standard.path_fault(&reply.paths, "the solver's", question, right, scale)?;
        Some((if status == Status::Fail { Fault::Wrong } else { Fault::Unreadable }, why))
    }
}

fn wrong_answer(answer: Option<Cost>, right: Option<Cost>) -> String {
    match right {
        Some(right) => {
            format!("the solver answered {}, but the right cost is {right}", shown(answer))
        }
        None => format!("the solver answered {}, but there is no path", shown(answer)),
    }
}

fn cannot_run(program: &Path, cause: io::Error) -> Error {
    let is_missing = cause.kind() == io::ErrorKind::NotFound;
    let error = Error::from_io(format_args!("cannot run {}", program.display()), cause);
    if is_missing && program.components().count() == 1 && program.is_file() {
        error.with_hint("put ./ or its interpreter before a file in this directory")
    } else if is_missing && program.to_string_lossy().contains(' ') {
        error.with_hint("give the command's words one by one, without quotes around them all")
    } else {
        error
    }
}
