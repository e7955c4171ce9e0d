//! Runs somebody's solver on a grid, and holds its answer against the right one.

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

use process::{End, Limits};
pub(crate) use process_group::{Adoption, end_all};
use reply::Reply;
pub(crate) use shrink::{Bounds, shrink};

use crate::cancel::Cancel;
use crate::cost::Cost;
use crate::error::{Bytes, Error, Result, quoted};
use crate::grid::Grid;
use crate::program::check::{Standard, shown};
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
    pub send: Send,
    pub timeout: Duration,
    pub standard: Standard,
}

/// A grid, and the path that is wanted on it.
#[derive(Clone)]
pub(crate) struct Question {
    pub grid: Arc<Grid>,
    /// Finds the right answer.
    pub solver: Solver,
    /// Those of a query, which the command must be told.
    pub ends: Option<[Position; 2]>,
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
        let text = |layout: Layout| layout.text(&question.grid, question.is_triangle());
        match self.send {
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
        row.expected = expected.and_then(|expected| expected.cost().ok());
        let agrees = |&stated: &_| {
            self.standard.agree(right.cost(), stated, self.standard.scale(question, right.cost()))
        };
        row.warning = row.expected.filter(|stated| !agrees(stated)).map(|stated| {
            let (stated, right) = (shown(stated), shown(right.cost()));
            format!("the record expects {stated}, but by the path flags it is {right}").into()
        });
        Ok(())
    }

    /// # Errors
    /// If the command cannot be started, or the run is cancelled.
    pub fn examine(&self, question: &Question, right: &Solution, cancel: &Cancel) -> Result<Trial> {
        let kept_bytes = ANSWER_BYTES + PATH_BYTES_PER_CELL * right.rows() * right.cols();
        let limits =
            Limits { time: self.timeout, output_bytes: OUTPUT_BYTES + kept_bytes, kept_bytes };
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).envs(question.variables());
        let ran = process::run(command, self.input(question), limits, cancel)
            .map_err(|cause| cannot_run(Path::new(&self.command[0]), cause))?;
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
            End::Exited(_) => match ran.output.last_line().and_then(|line| self.read(line)) {
                Ok(reply) => {
                    answer = Some(reply.cost);
                    self.compare(&reply, question, right)
                }
                Err(why) => Some((Fault::Unreadable, why)),
            },
        };
        let (fault, message) = failure.unzip();
        Ok(Trial { attempt: Attempt { answer, seconds, fault }, message })
    }

    fn read(&self, line: &[u8]) -> Result<Reply, String> {
        Reply::parse(line).ok_or_else(|| {
            let wanted = "a cost, null, or a JSON object with a \"cost\"";
            format!("the solver's last line, {}, is not {wanted}", quoted(line))
        })
    }

    fn compare(
        &self,
        reply: &Reply,
        question: &Question,
        right: &Solution,
    ) -> Option<(Fault, String)> {
        let scale = self.standard.scale(question, right.cost());
        if !self.standard.agree(right.cost(), reply.cost, scale) {
            return Some((Fault::Wrong, wrong_answer(reply.cost, right.cost())));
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
