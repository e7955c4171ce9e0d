//! `pathsum show`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::ProblemFlags;
use super::inputs::{SingleInput, single_input};
use super::protect::protect_inputs;
use super::reading::ReadFlags;
use super::{Exit, Stop, say, stdout_has_colour, warn_of_extension};
use crate::batch::{Input, Loaded, Settings, load_grid};
use crate::error::{Error, ErrorKind};
use crate::program::wording;
use crate::program::write::draw::{self, Screen};
use crate::program::write::{Output, npy, visible};
use crate::read::Record;
use crate::solve::Solver;

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum show maze.csv --moves four-way
  pathsum show grids.ndjson --index 3 -o path.png")]
pub(super) struct Show {
    /// A file, or - for standard input
    #[arg(default_value = "-", hide_default_value = true)]
    input: PathBuf,
    /// Write a PNG to FILE instead of drawing on the terminal
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also save the cost of reaching each cell
    #[arg(long, value_name = "FILE.npy")]
    save_costs: Option<PathBuf>,
    #[command(flatten)]
    choice: GridChoice,
    #[command(flatten)]
    problem: ProblemFlags,
}

/// Which grid of a file to take, and how to read it.
#[derive(Args)]
pub(super) struct GridChoice {
    /// Take the grid with this index, counted from 0 [default: the first]
    #[arg(long, value_name = "N", conflicts_with = "id")]
    index: Option<u64>,
    /// Take the first grid with this id
    #[arg(long, allow_hyphen_values = true)]
    id: Option<String>,
    #[command(flatten)]
    read: ReadFlags,
}

impl GridChoice {
    /// `None` if the grid is bad, which has then been said.
    pub fn load(&self, file: &mut SingleInput, solver: &Solver) -> Result<Option<Loaded>, Error> {
        let options =
            Settings::new(solver.clone(), self.read.options.clone(), false)?.options(false);
        if !self.read.ignores_config {
            file.found.configure()?;
        }
        let input = &file.found.inputs[0];
        let index = self.index.unwrap_or(0);
        let is_wanted = |at: u64, record: &Record| match &self.id {
            Some(wanted) => record.id.as_ref().is_some_and(|id| id.text == wanted),
            None => at == index,
        };
        match load_grid(input, file.member.as_deref(), &options, solver, &is_wanted) {
            Ok(Some(loaded)) => {
                let Loaded { source, record, .. } = &loaded;
                for warning in record.warnings.iter().chain(&record.usage.unused(&options)) {
                    say(&format!("warning: {source}: {}", wording::warning(warning)));
                }
                Ok(Some(loaded))
            }
            Ok(None) => {
                let which =
                    self.id.as_ref().map_or(format!("index {index}"), |id| format!("id {id}"));
                let name = file.member.as_ref().unwrap_or(&input.name);
                Err(wording::usage(format!("{name} has no grid with {which}")))
            }
            Err(error) => say_bad(input, &error).map(|()| None),
        }
    }
}

/// Reports a bad grid. Bad settings are the caller's error.
pub(super) fn say_bad(input: &Input, error: &Error) -> Result<(), Error> {
    if error.kind() == ErrorKind::Usage {
        return Err(error.clone());
    }
    let line = error.line().map_or_else(String::new, |line| format!(":{line}"));
    say(&format!("{}{line}: {}", input.name, wording::error(error)));
    Ok(())
}

impl Show {
    pub fn run(&self) -> Result<Exit, Stop> {
        if self.input == Path::new("-") && std::io::IsTerminal::is_terminal(&std::io::stdin()) {
            return Err(wording::usage("name a file to show").into());
        }
        let solver = self.problem.solver().route(true).cumulative_costs(self.save_costs.is_some());
        warn_of_extension(self.output.as_deref(), "PNG");
        let mut file = single_input(&self.input)?;
        let outputs: Vec<_> =
            self.output.iter().chain(&self.save_costs).map(PathBuf::as_path).collect();
        protect_inputs(&mut file.found.inputs, &[], &outputs, &[])?;
        let Some(Loaded { source, record, grid }) = self.choice.load(&mut file, &solver)? else {
            return Ok(Exit::BadInput);
        };
        let solution = match solver.solve(&grid) {
            Ok(solution) => solution,
            Err(error) => {
                return Ok(say_bad(&file.found.inputs[0], &error).map(|()| Exit::BadInput)?);
            }
        };
        let mut outputs = Vec::new();
        if let Some(path) = &self.save_costs {
            let mut output = Output::create(Some(path))?;
            output.write(|out| npy::cumulative_costs(&solution, out))?;
            outputs.push(output);
        }
        let id = record.id.map_or_else(String::new, |id| format!(" ({})", id.text));
        let answer = solution.why_unreachable().map(|why| why.message().into());
        let answer =
            answer.or(solution.cost().map(|cost| format!("cost {cost}"))).unwrap_or_default();
        let title = format!("{source}{id}: {}x{}, {answer}", grid.rows(), grid.cols());

        let mut picture = Output::create(self.output.as_deref())?;
        if self.output.is_some() {
            picture.write(|out| draw::png(&grid, solution.route(), out))?;
        } else {
            let (rows, cols) = console::Term::stdout().size();
            // The title and the next prompt stay in view.
            let rows = usize::from(rows).saturating_sub(2);
            let screen = Screen { cols: cols.into(), rows, colour: stdout_has_colour() };
            let drawing = draw::terminal(&grid, solution.route(), screen);
            picture.write(|out| write!(out, "{}\n{drawing}", visible(&title)))?;
        }
        outputs.push(picture);
        Output::finish_together(outputs)?;
        if self.output.is_some() {
            say(&title);
        }
        Ok(Exit::Success)
    }
}
