//! What follows a failure: a shrunk grid, the command that repeats it, and a file of grids.

use std::io::{self, BufWriter, Seek, Write};
use std::time::{Duration, Instant};

use tempfile::SpooledTempFile;

use super::Judging;
use crate::cancel::Cancel;
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::program::cli::progress::Progress;
use crate::program::cli::{Stop, say};
use crate::program::judge::{Bounds, Question, Send, shrink};
use crate::program::write::{Layout, Output};
use crate::row::{Fault, Row};

/// No further try is started after this long.
const SHRINK_TIME: Duration = Duration::from_secs(10);
const MOST_CELLS_SHOWN: usize = 400;
const BYTES_IN_MEMORY: usize = 4 << 20;

pub(in crate::program::cli) struct Failures<'a> {
    judging: &'a Judging<'a>,
    first: Question,
    name: String,
    fault: Fault,
    message: String,
    /// The shrunk grid comes first in the file, so the records wait here.
    records: BufWriter<SpooledTempFile>,
}

impl<'a> Failures<'a> {
    pub fn new(judging: &'a Judging<'a>, row: &Row<'_>, first: &Question, fault: Fault) -> Self {
        Self {
            judging,
            first: first.clone(),
            name: format!("{} of {}", row.name(), row.source),
            fault,
            message: row.message.as_deref().unwrap_or_default().into(),
            records: BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY)),
        }
    }

    pub fn add(&mut self, row: &Row<'_>, question: &Question, right: Option<Cost>) -> Result<()> {
        if self.judging.failures_file.is_none() {
            return Ok(());
        }
        write_record(&mut self.records, &format!("{}: {}", row.source, row.name()), question, right)
            .map_err(|cause| {
                Error::from_io("cannot write a temporary file for --save-failures", cause)
            })
    }

    pub fn explain(mut self, progress: &Progress, file: Option<&mut Output>) -> Result<(), Stop> {
        progress.restart("shrinking the first failure");
        // A smaller grid would not be in the form of a contest's own file.
        let smallest = if self.first.case.is_some() { self.first.clone() } else { self.shrunk() };
        progress.around(|| self.describe(&smallest).lines().for_each(say));
        let Some(file) = file else { return Ok(()) };
        let right = smallest.solver.solve(&smallest.grid)?.cost();
        Ok(file.write(|out| {
            write_record(out, "smallest", &smallest, right)?;
            let mut records = self.records.into_inner()?;
            records.rewind()?;
            io::copy(&mut records, out).map(drop)
        })?)
    }

    /// Leaves the message as that of the grid it returns.
    fn shrunk(&mut self) -> Question {
        let (examiner, started) = (&self.judging.examiner, Instant::now());
        let own_bounds = Bounds::of(&self.first.grid, self.first.is_triangle());
        let bounds = self.judging.generated.as_ref().map_or(&own_bounds, |(_, bounds)| bounds);
        let fault = self.fault;
        let on = |grid: Grid| Question { grid: grid.into(), ..self.first.clone() };
        let failure = |grid: &Grid| {
            // A grid may be too small for the path's ends.
            let right = self.first.solver.solve(grid).ok()?;
            let trial = examiner.examine(&on(grid.clone()), &right, &Cancel::new()).ok()?;
            trial.message.filter(|_| trial.attempt.fault == Some(fault))
        };
        let (smallest, message) =
            shrink(&self.first.grid, self.message.clone(), bounds, &mut |grid| {
                (started.elapsed() < SHRINK_TIME).then(|| failure(grid))
            });
        self.message = message;
        on(smallest)
    }

    fn describe(&self, smallest: &Question) -> String {
        let (examiner, Self { name, message, .. }) = (&self.judging.examiner, self);
        let command: Vec<_> = examiner.command.iter().map(|word| word.to_string_lossy()).collect();
        // Neither a number, a file's name nor an argument can hold a NUL, which is all that cannot be quoted.
        let command = shlex::try_join(command.iter().map(|word| &**word)).unwrap_or_default();
        if let Some(case) = &smallest.case {
            let file = shlex::try_join([&*case.file.to_string_lossy()]).unwrap_or_default();
            return format!(
                "\nThe first failure ({name}):\n  {message}\nTo repeat it:\n  {command} < {file}\n\n"
            );
        }
        let (rows, cols) = (smallest.grid.rows(), smallest.grid.cols());
        let mut heading =
            format!("\nThe first failure ({name}), shrunk to {rows}x{cols}:\n  {message}");
        if examiner.send.is_none_or(|send| send == Send::Json)
            && matches!(self.fault, Fault::Crash | Fault::Unreadable)
        {
            heading += "\nIf the solver does not read JSON, try --send sized or --send csv.";
        }
        if rows * cols > MOST_CELLS_SHOWN {
            return format!("{heading}\nIt is too large to show; --save-failures writes it.\n\n");
        }
        let input = examiner.input(smallest);
        let input = String::from_utf8_lossy(&input);
        let lines = shlex::try_join(input.lines()).unwrap_or_default();
        let variables: String =
            smallest.variables().iter().map(|(name, value)| format!("{name}={value} ")).collect();
        format!("{heading}\nTo repeat it:\n  printf '%s\\n' {lines} | {variables}{command}\n\n")
    }
}

fn write_record(
    out: &mut dyn Write,
    id: &str,
    question: &Question,
    right: Option<Cost>,
) -> io::Result<()> {
    write!(out, "{{\"id\":{},\"grid\":", serde_json::Value::from(id))?;
    out.write_all(&Layout::JSON.text(&question.grid, question.is_triangle()))?;
    for (name, (row, col)) in ["from", "to"].into_iter().zip(question.ends.into_iter().flatten()) {
        write!(out, ",\"{name}\":[{row},{col}]")?;
    }
    writeln!(out, ",\"expected\":{}}}", right.map_or("null".into(), |cost| cost.to_string()))
}
