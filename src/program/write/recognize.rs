//! Tells a file that pathsum wrote from one that only starts alike.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use serde::de::IgnoredAny;

use super::csv::{ATTEMPT_COLUMNS, COLUMNS, QUERY_COLUMNS};
use super::{junit, table};

const ADDED_FIELDS: [&str; 5] = ["expected", "path", "start", "moves", "meta"];
const TOTALS: [&str; 16] = [
    "grids",
    "cells",
    "bytes",
    "seconds",
    "ok",
    "unreachable",
    "pass",
    "fail",
    "error",
    "warnings",
    "passed_over",
    "passed_over_by_extension",
    "empty_sources",
    "cached",
    "cost_min",
    "cost_max",
];
/// Enough to tell the format.
const HEAD_BYTES: u64 = 128;

/// Whether the text has nothing but results, totals or a report, so that replacing it loses no grid.
pub(crate) fn holds_only_results(mut text: impl BufRead) -> io::Result<bool> {
    let mut head = Vec::new();
    text.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
    let starts = |start: &str| head.starts_with(start.as_bytes());
    let text = head.chain(text);
    Ok(if starts("{") {
        let mut objects = serde_json::Deserializer::from_reader(text).into_iter();
        objects.all(|object| object.is_ok_and(|object| is_result_or_totals(&object)))
    } else if starts("source,") {
        is_result_table(text)
    } else if starts("::") {
        let is_annotation =
            |line: &str| line.starts_with("::error ") || line.starts_with("::warning ");
        text.lines().all(|line| line.is_ok_and(|line| is_annotation(&line)))
    } else {
        head.is_empty() || starts(junit::START) || table::is_header(&head)
    })
}

fn is_field(name: &str) -> bool {
    [&COLUMNS[..], &ADDED_FIELDS, &QUERY_COLUMNS, &ATTEMPT_COLUMNS]
        .iter()
        .any(|names| names.contains(&name))
        || name.starts_with("meta.")
}

fn is_result_or_totals(object: &BTreeMap<String, IgnoredAny>) -> bool {
    let has = |names: &[&str]| names.iter().all(|&name| object.contains_key(name));
    let mut keys = object.keys().map(String::as_str);
    if has(&["source", "status"]) {
        keys.all(is_field)
    } else {
        has(&TOTALS[..4]) && keys.all(|key| TOTALS.contains(&key))
    }
}

fn is_result_table(text: impl Read) -> bool {
    let mut reader = csv::Reader::from_reader(text);
    let is_ours = |names: &csv::StringRecord| {
        names.iter().take(COLUMNS.len()).eq(COLUMNS) && names.iter().all(is_field)
    };
    reader.headers().is_ok_and(is_ours) && reader.byte_records().all(|record| record.is_ok())
}
