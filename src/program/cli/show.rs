//! `pathsum show`.

use std::path::{Path, PathBuf};

use clap::Args;

use super::flags::{ProblemFlags, QueryFlags};
use super::inputs::{SingleInput, single_input};
use super::protect::{Writes, protect_inputs};
use super::reading::ReadFlags;
use super::report::Noun;
use super::{Exit, Stop, say, stdout_has_colour, warn_of_extension};
use crate::cost::CostRange;
use crate::error::{Error, ErrorKind, counted};
use crate::grid::Grid;
use crate::inputs::{Input, Selection, Settings};
use crate::pool::Pool;
use crate::program::load::{Loaded, Wanted, load};
use crate::program::queries::Queries;
use crate::program::wording;
use crate::program::write::draw::{self, Screen};
use crate::program::write::{Output, npy, visible};

use crate::solve::{Route, Solution, Solver};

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
    #[arg(long, value_name = "FILE.npy", conflicts_with = "queries")]
    save_costs: Option<PathBuf>,
    #[command(flatten)]
    choice: GridChoice,
    #[command(flatten)]
    problem: ProblemFlags,
    #[command(flatten)]
    queries: QueryFlags,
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
    pub read: ReadFlags,
}

impl GridChoice {
    pub fn is_made(&self) -> bool {
        self.index.is_some() || self.id.is_some()
    }

    pub fn settings(&self, solver: &Solver, selection: Selection) -> Result<Settings, Error> {
        let settings = Settings::new(solver.clone(), self.read.options.clone(), selection)?;
        Ok(Settings { ignores_config: self.read.ignores_config, ..settings })
    }

    fn settle(&self, file: &mut SingleInput, solver: &Solver) -> Result<Settings, Error> {
        // A member that is named is never passed over, and the others need not be read.
        let member = file.member.as_deref().map(globset::escape);
        let globs = member.iter().flat_map(|member| [member.clone(), format!("{member}/**")]);
        let settings =
            self.settings(solver, Selection::new(&globs.collect::<Vec<_>>(), member.is_some())?)?;
        file.found.settle(&settings).map(|()| settings)
    }

    /// Whether a whole file is named that has several grids, with no word of which to take.
    pub fn leaves_many(&self, file: &mut SingleInput, solver: &Solver) -> Result<bool, Error> {
        if self.is_made() || file.member.is_some() || !file.found.inputs[0].is_regular() {
            return Ok(false);
        }
        let settings = self.settle(file, solver)?;
        Ok(!matches!(load(&settings, &file.found.inputs[0], None, Wanted::Index(1)), Ok(None)))
    }

    /// `None` if the grid is bad, which has then been said.
    pub fn load(&self, file: &mut SingleInput, solver: &Solver) -> Result<Option<Loaded>, Error> {
        let settings = self.settle(file, solver)?;
        let (input, index) = (&file.found.inputs[0], self.index.unwrap_or(0));
        let wanted = self.id.as_deref().map_or(Wanted::Index(index), Wanted::Id);
        match load(&settings, input, file.member.as_deref(), wanted) {
            Ok(Some(loaded)) => {
                for warning in &loaded.usage.unused(&settings.options) {
                    say(&format!("warning: {}: {}", loaded.source, wording::warning(warning)));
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
        let mut file = single_input(&self.input)?;
        let picture = self.output.as_deref().map(|path| (path, Writes::Other));
        let costs = self.save_costs.as_deref().map(|path| (path, Writes::Costs));
        let outputs: Vec<_> = picture.into_iter().chain(costs).collect();
        protect_inputs(
            &mut file.found.inputs,
            &[],
            &outputs,
            self.queries.queries.as_deref().as_slice(),
        )?;
        warn_of_extension(self.output.as_deref(), "PNG");
        warn_of_extension(self.save_costs.as_deref(), "NPY");
        let queries = self.queries.read()?;
        let Some(Loaded { source, id, cell_size, grid, .. }) =
            self.choice.load(&mut file, &solver)?
        else {
            return Ok(Exit::BadInput);
        };
        let mut outputs = Vec::new();
        let found = solver.on_raster(cell_size).and_then(|solver| match &queries {
            Some(queries) => Found::for_queries(queries, &solver, &grid),
            None => solver.solve(&grid).map(Found::of),
        });
        let Found { routes, caption, solution, exit } = match found {
            Ok(found) => found,
            Err(error) => {
                return Ok(say_bad(&file.found.inputs[0], &error).map(|()| Exit::BadInput)?);
            }
        };
        if let Some((path, solution)) = self.save_costs.as_ref().zip(solution) {
            let mut output = Output::create(Some(path))?;
            output.write(|out| {
                npy::decimals(
                    (grid.rows(), grid.cols()),
                    solution.cumulative_costs().unwrap_or_default(),
                    out,
                )
            })?;
            outputs.push(output);
        }
        let id = id.map_or_else(String::new, |id| format!(" ({})", id.text));
        let title = format!("{source}{id}: {}x{}, {caption}", grid.rows(), grid.cols());

        let mut picture = Output::create(self.output.as_deref())?;
        if self.output.is_some() {
            picture.write(|out| draw::png(&grid, &routes, &caption, out))?;
        } else {
            let (rows, cols) = console::Term::stdout().size();
            // The title and the next prompt stay in view.
            let rows = usize::from(rows).saturating_sub(2);
            let screen = Screen { cols: cols.into(), rows, colour: stdout_has_colour() };
            let drawing = draw::terminal(&grid, &routes, screen);
            picture.write(|out| write!(out, "{}\n{drawing}", visible(&title)))?;
        }
        outputs.push(picture);
        Output::finish_together(outputs)?;
        if self.output.is_some() {
            say(&title);
        }
        Ok(exit)
    }
}

/// What there is to draw.
struct Found {
    routes: Vec<Route>,
    caption: String,
    /// Unless there are queries.
    solution: Option<Solution>,
    exit: Exit,
}

impl Found {
    fn of(solution: Solution) -> Self {
        let why = solution.why_unreachable().map(|why| why.message().into());
        let caption =
            why.or(solution.cost().map(|cost| format!("cost {cost}"))).unwrap_or_default();
        let routes = solution.route().cloned().into_iter().collect();
        Self { routes, caption, solution: Some(solution), exit: Exit::Success }
    }

    fn for_queries(queries: &Queries, solver: &Solver, grid: &Grid) -> Result<Self, Error> {
        let (mut routes, mut costs, mut exit) = (Vec::new(), CostRange::default(), Exit::Success);
        queries.answer(solver, grid, &Pool::new(solver.threads), |_, _, result| match result {
            Ok(solution) => {
                routes.extend(solution.route().cloned());
                solution.cost().into_iter().for_each(|cost| costs.add(cost));
            }
            Err(error) => {
                say(&wording::error(&error));
                exit = Exit::BadInput;
            }
        })?;
        let found = format!(
            "{} for {}",
            counted(routes.len(), "path"),
            Noun::Query.counted(queries.list.len() as u64)
        );
        let caption = match costs.0 {
            Some((low, high)) => format!("{found}, cost {low} to {high}"),
            None => found,
        };
        Ok(Self { routes, caption, solution: None, exit })
    }
}
