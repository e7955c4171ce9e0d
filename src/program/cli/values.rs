//! Parsers for the values of flags.

use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use crate::error::Error;
use crate::program::generate::Sizes;
use crate::read::MAX_COLS;

/// A choice among values and their help. It keeps clap's traits off the library's public enums.
pub(super) fn one_of<T>(choices: &'static [(T, &'static str)]) -> impl TypedValueParser<Value = T>
where
    T: Clone + Display + FromStr<Err = Error> + Send + Sync,
{
    let names =
        choices.iter().map(|(value, help)| PossibleValue::new(value.to_string()).help(help));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<T>())
}

/// `512M` and `512MiB` are binary, and `512MB` is decimal.
pub(super) fn byte_size(text: &str) -> Result<u64, &'static str> {
    let (number, unit) =
        text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let power = |prefix: u8| {
        b"kmgt".iter().position(|&known| known == prefix).map(|index| index as i32 + 1)
    };
    let scale = match *unit.to_ascii_lowercase().as_bytes() {
        [] | [b'b'] => Some(1.0),
        [prefix] | [prefix, b'i'] | [prefix, b'i', b'b'] => {
            power(prefix).map(|power| 1024f64.powi(power))
        }
        [prefix, b'b'] => power(prefix).map(|power| 1000f64.powi(power)),
        _ => None,
    };
    let bytes =
        scale.zip(number.trim().parse::<f64>().ok()).map(|(scale, number)| (scale * number) as u64);
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a size such as 512MiB or 2GB")
}

/// `ROWSxCOLS`.
pub(super) fn grid_size(text: &str) -> Result<(usize, usize), String> {
    let side = |text: &str| text.parse::<usize>().ok().filter(|&side| side > 0);
    match text.split_once(['x', 'X']).and_then(|(rows, cols)| side(rows).zip(side(cols))) {
        Some((_, cols)) if cols > MAX_COLS => {
            Err(format!("a row may have at most {MAX_COLS} cells"))
        }
        size => size.ok_or_else(|| "expected ROWSxCOLS, such as 100x200".into()),
    }
}

/// `ROWSxCOLS`, where a side may be `LEAST..MOST`.
pub(super) fn grid_sizes(text: &str) -> Result<Sizes, String> {
    let (rows, cols) = text.split_once(['x', 'X']).unwrap_or((text, ""));
    let [rows, cols] = [rows, cols].map(|side| side.split_once("..").unwrap_or((side, side)));
    let least = grid_size(&format!("{}x{}", rows.0, cols.0))?;
    let most = grid_size(&format!("{}x{}", rows.1, cols.1))?;
    if least.0 > most.0 || least.1 > most.1 {
        return Err("a range goes from the shorter side to the longer, such as 1..20".into());
    }
    Ok(Sizes { rows: least.0..=most.0, cols: least.1..=most.1 })
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("expected a number of seconds above 0")
}

/// `K/N`.
pub(super) fn shard(text: &str) -> Result<(u32, u32), &'static str> {
    let parts = text
        .split_once('/')
        .and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
    parts
        .filter(|(number, count)| (1..=*count).contains(number))
        .ok_or("expected K/N with K from 1 to N")
}

/// What a solver prints on one line.
pub(super) fn answer(text: &str) -> Result<String, &'static str> {
    let is_line = !text.trim().is_empty() && !text.contains(char::is_control);
    is_line.then(|| text.trim().into()).ok_or("expected a number or some words")
}

/// What stands for one cell, between any separators.
pub(super) fn cell(text: &str) -> Result<String, &'static str> {
    let is_word = !text.is_empty()
        && !text.contains(|c: char| c.is_whitespace() || c.is_control() || ",\"".contains(c));
    is_word.then(|| text.into()).ok_or("expected a number or a word, with no commas or quotes")
}

pub(super) fn not_negative(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
        .ok_or("expected a number that is not negative")
}

pub(super) fn positive(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&count| count > 0).ok_or("expected a count of 1 or more")
}
