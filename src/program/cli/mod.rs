//! The command line: flags to settings, and results to exit codes.

mod bench;
mod dtw;
mod flags;
mod generate;
mod help;
mod inputs;
mod judge;
mod listing;
mod progress;
mod protect;
mod reading;
mod report;
mod run;
mod shared;
mod show;
#[cfg(unix)]
mod signals;
mod solve;
mod totals;
mod values;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::iter;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::error::Error;
use crate::names::{has_extension, name_of, without_archive_extension};
use crate::program::write::{Output, Screen, WriteError, visible};
use crate::program::{cache, wording};

const EXAMPLE: &str = "\
Example:
  pathsum solve grids/ -o results.parquet";
const EXAMPLES: &str = "\
Examples:
  pathsum solve grids/                      answer every grid under a directory
  pathsum solve maze.csv --path=moves       also print the path
  pathsum check grids/ --junit report.xml   fail when an expected cost is wrong
  pathsum judge -- python3 solution.py      test your own solver
  pathsum dtw TEST.ts TRAIN.ts --nearest 1  classify time series
  pathsum show maze.csv -o maze.png         draw a grid and its path

Exit codes:
  0  every grid was answered
  1  check, judge or bench found a failure
  2  the run could not be made
  3  some input was bad; the rest was answered";

/// Finds the cheapest path across grids of costs, for one grid or millions
#[derive(Parser)]
#[command(name = "pathsum", version, after_help = EXAMPLE, after_long_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print the cheapest path's cost for every grid
    Solve(solve::Solve),
    /// Compare with expected answers, for CI
    Check(solve::Check),
    /// Test your own solver, on generated edge cases or a dataset
    Judge(judge::Judge),
    /// Compare time series by dynamic time warping
    Dtw(dtw::Warp),
    /// Draw one grid and its path
    Show(show::Show),
    /// Write seeded grids
    Generate(generate::Generate),
    /// Time a dataset, or the solvers on a large grid
    Bench(bench::Bench),
    /// Print a completion script for a shell
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },
    /// Print a manual page in roff
    Man {
        /// The command to describe, in place of the overview
        #[arg(value_parser = ["solve", "check", "judge", "dtw", "show", "generate", "bench"])]
        command: Option<String>,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Success = 0,
    Failure = 1,
    NoRun = 2,
    BadInput = 3,
    /// What a shell reports for a process that SIGPIPE ended.
    ClosedPipe = 141,
}

/// Why a command ended early.
enum Stop {
    Error(Error),
    ClosedPipe,
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<WriteError> for Stop {
    fn from(WriteError { target, cause }: WriteError) -> Self {
        match cause.kind() {
            ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::Error(Error::from_io(format_args!("cannot write to {target}"), cause)),
        }
    }
}

/// The program's entry point. It is not part of the library's API.
pub fn main() -> ExitCode {
    ExitCode::from(run(std::env::args_os().collect()))
}

/// Runs the `pathsum` command with the arguments that follow its name, and returns its exit code.
///
/// This is for a package that brings the command along, and must be all that its process does: it
/// takes over the signals, and may end the process. `code_file` is the file that this library is
/// linked into, by which `--cache` tells one build from another.
pub fn run_command(code_file: &Path, arguments: impl IntoIterator<Item = OsString>) -> u8 {
    cache::CODE_FILE.get_or_init(|| code_file.into());
    run(iter::once("pathsum".into()).chain(arguments).collect())
}

/// Ends the process after help or a usage error.
fn parse(arguments: &[OsString]) -> Command {
    let explain = |error: clap::Error| {
        if error.kind() == clap::error::ErrorKind::DisplayHelp
            && arguments.iter().any(|it| it == "-h")
        {
            help::brief(Cli::command()).get_matches_from(arguments);
        }
        error.exit()
    };
    Cli::try_parse_from(arguments).unwrap_or_else(explain).command
}

fn run(arguments: Vec<OsString>) -> u8 {
    let command = parse(&arguments);
    crate::shield::silence_shielded_panics();
    #[cfg(unix)]
    signals::watch();
    let ended = match command {
        Command::Solve(solve) => solve.run(),
        Command::Check(check) => check.run(),
        Command::Judge(judge) => judge.run(),
        Command::Dtw(dtw) => dtw.run(),
        Command::Show(show) => show.run(),
        Command::Generate(generate) => generate.run(),
        Command::Bench(bench) => bench.run(),
        Command::Completions { shell } => print(|out| {
            // Collected first, as the generator panics when a write fails.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "pathsum", &mut script);
            out.write_all(&script)
        }),
        Command::Man { command } => print(|out| {
            clap_mangen::Man::new(definition(command.as_deref()))
                .source(concat!("pathsum ", env!("CARGO_PKG_VERSION")))
                .render(out)
        }),
    };
    let exit = ended.unwrap_or_else(|stop| match stop {
        Stop::ClosedPipe => Exit::ClosedPipe,
        Stop::Error(error) => {
            say(&format!("error: {}", wording::error(&error)));
            Exit::NoRun
        }
    });
    exit as u8
}

/// The definition of a command, or of the whole program.
fn definition(name: Option<&str>) -> clap::Command {
    let mut program = Cli::command();
    program.build();
    name.and_then(|name| program.find_subcommand(name).cloned()).unwrap_or(program)
}

/// Nobody types data into a terminal, so a command with no input explains itself.
fn explain(command: &str) -> Result<Exit, Stop> {
    anstream::eprint!("{}", help::brief(definition(Some(command))).render_help().ansi());
    Ok(Exit::NoRun)
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Exit, Stop> {
    let mut output = Output::create(None)?;
    output.write(write)?;
    output.finish()?;
    Ok(Exit::Success)
}

/// Writes a line to standard error. There is nowhere to report that this failed.
fn say(line: &str) {
    io::stderr().write_all(format!("{}\n", visible(line)).as_bytes()).unwrap_or(());
}

/// Warns if an output's name promises another format than the one that it gets.
fn warn_of_extension(output: Option<&Path>, format: &str) {
    const FORMATS: [&str; 17] = [
        "csv", "jpeg", "jpg", "ndjson", "npy", "npz", "ods", "parquet", "pdf", "png", "svg", "tar",
        "tif", "tiff", "tsv", "xlsx", "zip",
    ];
    let is_misnamed = |path: &&Path| {
        let path = without_archive_extension(path);
        has_extension(&path, &FORMATS) && !has_extension(&path, &[format])
    };
    if let Some(path) = output.filter(is_misnamed) {
        say(&format!("warning: {} will hold {format}, despite its name", name_of(path)));
    }
}

fn screen() -> Screen {
    let width = console::Term::stdout().size_checked().map(|(_, cols)| cols.into());
    Screen { has_colour: stdout_has_colour(), width }
}

fn stdout_has_colour() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

#[cfg(test)]
#[test]
fn the_flags_are_consistent() {
    Cli::command().debug_assert();
}
