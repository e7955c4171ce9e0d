//! `-h`: each command's commonest flags and an example, on one screen. `--help` has all the rest.

use clap::{Arg, Command};

const MOVES: (&str, &str) = ("moves", "right-down, diagonal, four-way and five more");
const THREADS: (&str, &str) = ("threads", "How many [default: one for each core]");
const OUTPUT: (&str, &str) = ("output", "Write .parquet, .csv or .ndjson");
const BLOCKED: (&str, &str) = ("blocked", "Block the cells that hold this");
const UNREACHABLE: (&str, &str) = ("unreachable", "The answer for no path, such as -1");
const JUNIT: (&str, &str) = ("junit", "Write a JUnit XML report");
const INPUTS: (&str, &str) = ("inputs", "Files or directories [default: standard input]");

/// The arguments to show, each with help that fits one line of 80 columns, and an example.
fn brief_of(command: &str) -> Option<(&'static [(&'static str, &'static str)], &'static str)> {
    Some(match command {
        "solve" => (
            &[
                INPUTS,
                OUTPUT,
                ("path", "Add the path, as cells or moves"),
                ("keep", "Carry a key or a column into the results"),
                MOVES,
                ("maximize", "Find the dearest path"),
                BLOCKED,
                ("glob", "Read only the files that match"),
                THREADS,
            ],
            "grids/ -o results.parquet",
        ),
        "check" => (
            &[
                INPUTS,
                ("expected", "Earlier results, or a list or folder of costs"),
                ("tolerance", "The relative error allowed in decimals"),
                UNREACHABLE,
                JUNIT,
                ("format", "table, github, ndjson, csv or parquet"),
                MOVES,
                BLOCKED,
            ],
            "tests/ --junit report.xml",
        ),
        "judge" => (
            &[
                ("inputs", "Files or directories [default: generated edge cases]"),
                ("command", "Your solver, which reads a grid and prints its cost"),
                ("send", "json, sized or csv"),
                ("timeout", "The time limit for one run"),
                ("size", "Of generated grids, such as 1..30x1..30"),
                ("max", "Their greatest cell"),
                UNREACHABLE,
                MOVES,
            ],
            "--send sized -- python3 solution.py",
        ),
        "dtw" => (
            &[
                ("a", "A file or a directory of series"),
                ("b", "Those to compare them with [default: the others of A]"),
                ("nearest", "For each of A, only its K nearest"),
                ("subsequence", "Let A match any stretch of B"),
                ("band", "Match only steps this close in time"),
                ("z_normalize", "Give each series mean 0 and deviation 1"),
                ("metric", "root-squared, squared, euclidean or cosine"),
                ("path", "Add the matched steps"),
                ("output", "Write .parquet, .csv, .ndjson, .npy or .png"),
            ],
            "TEST.ts TRAIN.ts --nearest 1 --band 10%",
        ),
        "show" => (
            &[
                ("input", "A file [default: standard input]"),
                ("output", "Write a PNG"),
                ("index", "Which grid of the file, from 0"),
                ("id", "The same, by its id"),
                MOVES,
                BLOCKED,
            ],
            "maze.csv --moves four-way -o maze.png",
        ),
        "generate" => (
            &[
                ("count", "The number of grids"),
                ("size", "Such as 10x10 or 1..20x1..20"),
                ("min", "The least cell"),
                ("max", "The greatest cell"),
                ("pattern", "uniform, terrain, maze or edge"),
                ("seed", "The same seed gives the same grids"),
                ("answers", "Add each grid's cost"),
                ("output", "Write .ndjson, .csv, .npy, or DIR/ of tests"),
            ],
            "--count 1000 --size 100x100 --answers -o grids.ndjson",
        ),
        "bench" => (
            &[
                ("input", "Your own grids [default: a random one]"),
                ("size", "The sizes of the random grids"),
                ("threads", "The thread counts to try"),
                MOVES,
                ("output", "Save the records"),
                ("baseline", "Compare with saved records"),
                ("max_slowdown", "Fail above X times the baseline"),
                ("plot", "Draw the rates"),
            ],
            "grids/ --baseline before.ndjson --max-slowdown 1.2",
        ),
        _ => return None,
    })
}

pub(super) fn brief(command: Command) -> Command {
    let name = command.get_name().to_string();
    let Some((shown, example)) = brief_of(&name) else { return command.mut_subcommands(brief) };
    let shorten = |argument: Arg| match shown.iter().position(|(id, _)| argument.get_id() == id) {
        Some(place) => {
            let takes_values = argument.get_action().takes_values();
            let argument = argument.help(shown[place].1).display_order(place).help_heading(None);
            argument.hide_possible_values(takes_values).hide_default_value(takes_values)
        }
        None => argument.hide(true),
    };
    command.mut_args(shorten).after_help(format!("Example:\n  pathsum {name} {example}"))
}

#[cfg(test)]
#[test]
fn each_brief_shows_all_that_it_names_within_80_by_24() {
    use clap::CommandFactory;

    let mut program = brief(super::Cli::command()).term_width(80);
    program.build();
    for command in program.get_subcommands_mut() {
        let help = command.render_help().to_string();
        assert!(help.lines().count() < 24 && help.lines().all(|line| line.len() <= 80), "{help}");
        let shown = brief_of(command.get_name()).map_or(&[][..], |brief| brief.0);
        assert!(shown.iter().all(|(_, text)| help.contains(text)), "{help}");
    }
}
