//! Each rule of reading, on small inputs. Every one is read as a file and as a stream, on several
//! numbers of threads and down to a byte at a time.

mod awkward;
mod binary;
mod containers;
mod delimited;
mod dialects;
mod doubts;
mod dropped;
mod json;
mod layouts;
#[cfg(feature = "parquet")]
mod parquet;
mod rasters;
mod runs;
mod saved_tables;
#[cfg(feature = "workbooks")]
mod workbooks;

use crate::error::Setting;
use crate::testing::{read_as_file, read_every_way};
use crate::{Outcome, ReadOptions, Solver};

fn as_flag(setting: Setting) -> String {
    let name = setting.name().replace('_', "-").replace("format", "input-format");
    match setting.value() {
        None | Some("true") => format!("--{name}"),
        Some("false") => format!("--no-{name}"),
        Some(value) => format!("--{name} {value}"),
    }
}

/// `id=<kept>cost`, `error@line: message` and so on.
fn brief(outcome: &Outcome) -> String {
    let id = outcome.id().map_or_else(String::new, |id| format!("{id}="));
    let kept = outcome.meta.iter().map(|it| it.as_ref().map_or("-", |value| &value.text));
    let id = kept.fold(id, |text, value| format!("{text}<{value}>"));
    match outcome.result() {
        Ok(solution) => {
            format!("{id}{}", solution.cost().map_or("none".into(), |cost| cost.to_string()))
        }
        Err(error) => {
            format!("{id}error@{}: {}", error.line().unwrap_or(0), error.worded(&as_flag))
        }
    }
}

/// In `wanted`, `*` stands for any text.
#[track_caller]
fn reads_with(options: &ReadOptions, input: impl AsRef<[u8]>, wanted: &[&str]) {
    assert_outcomes(
        &read_every_way(input.as_ref(), options, &Solver::new()),
        input.as_ref(),
        wanted,
    );
}

/// For the formats that refuse a pipe.
#[track_caller]
fn file_reads(options: &ReadOptions, input: &[u8], wanted: &[&str]) {
    assert_outcomes(&read_as_file(input, options, &Solver::new()), input, wanted);
}

#[track_caller]
fn assert_outcomes(outcomes: &[Outcome], input: &[u8], wanted: &[&str]) {
    let found: Vec<_> = outcomes.iter().map(brief).collect();
    let matches = |(found, wanted): (&String, &&str)| {
        let pattern = wanted.split('*').map(globset::escape).collect::<Vec<_>>().join("*");
        globset::Glob::new(&pattern).unwrap().compile_matcher().is_match(found)
    };
    let input = String::from_utf8_lossy(&input[..input.len().min(300)]);
    assert!(
        found.len() == wanted.len() && found.iter().zip(wanted).all(matches),
        "{input:?} gave {found:#?}, not {wanted:?}"
    );
}

#[track_caller]
fn reads(input: impl AsRef<[u8]>, wanted: &[&str]) {
    reads_with(&ReadOptions::new(), input, wanted);
}
