//! A run's totals: as a sentence, as JSON and as an exit code.

use std::collections::BTreeMap;

use super::Exit;
use super::report::Noun;
use crate::error::Bytes;
use crate::error::counted;
use crate::inputs::{Kind, Reason};
use crate::pipeline::Summary;
use crate::program::results::Tally;
use crate::program::write::{guarded_json, with_commas};
use crate::row::Status;

pub(super) struct Totals {
    pub read: Summary,
    pub tally: Tally,
    pub warnings: u64,
    pub noun: Noun,
    pub seconds: f64,
    /// The files that were answered from a cache.
    pub cached: u64,
    /// Each `pathsum.toml` that applied.
    pub configs: Vec<String>,
    pub is_check: bool,
    /// Whether a warning that belongs to no record was made an error.
    pub fails_strictly: bool,
}

impl Totals {
    fn statuses(&self) -> [Status; 3] {
        if self.is_check {
            [Status::Pass, Status::Fail, Status::Error]
        } else {
            [Status::Ok, Status::Unreachable, Status::Error]
        }
    }

    pub fn json(&self) -> String {
        let Self { read, tally, seconds, cached, .. } = self;
        let passed_over: u64 = read.passed_over.values().sum();
        let by_extension = serde_json::json!(BTreeMap::from_iter(read.passed_over())).to_string();
        let by_extension = guarded_json(&by_extension);
        let (cost_min, cost_max) = match tally.costs.0 {
            Some((low, high)) => (low.to_string(), high.to_string()),
            None => ("null".into(), "null".into()),
        };
        let counts = self
            .statuses()
            .map(|status| format!("\"{}\":{}", status.name(), tally.of(status)))
            .join(",");
        format!(
            "{{\"grids\":{},\"cells\":{},\"bytes\":{},\"seconds\":{seconds:.6},{counts},\"warnings\":{},\"passed_over\":{passed_over},\
             \"passed_over_by_extension\":{by_extension},\"empty_sources\":{},\"cached\":{cached},\
             \"cost_min\":{cost_min},\"cost_max\":{cost_max}}}",
            tally.records(),
            tally.cells,
            read.bytes(),
            self.warnings,
            read.empty_sources().len(),
        )
    }

    pub fn sentence(&self) -> String {
        let count = |status: Status| match (status, with_commas(self.tally.of(status))) {
            (Status::Pass, count) => Some(format!("{count} passed")),
            (Status::Fail, count) => Some(format!("{count} failed")),
            _ if self.tally.of(status) == 0 => None,
            (Status::Error, count) => Some(counted(count, "error")),
            (_, count) => Some(format!("{count} {}", status.name())),
        };
        let warnings = (self.warnings > 0).then(|| counted(with_commas(self.warnings), "warning"));
        let counts: Vec<_> =
            self.statuses().into_iter().filter_map(count).chain(warnings).collect();
        let (grids, cells) = (
            self.noun.counted(self.tally.records()),
            counted(with_commas(self.tally.cells), "cell"),
        );
        let counts =
            if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
        let cached = match self.cached {
            0 => String::new(),
            files => format!("; {} from the cache", counted(with_commas(files), "file")),
        };
        let configs = match &self.configs[..] {
            [] => String::new(),
            names => format!("; options from {}", names.join(", ")),
        };
        format!(
            "{grids}{counts} ({cells}, {}, {:.2} s){cached}{configs}{}",
            Bytes(self.read.bytes()),
            self.seconds,
            passed_over(&self.read)
        )
    }

    pub fn exit(&self) -> Exit {
        match (self.tally.of(Status::Error), self.tally.of(Status::Fail)) {
            _ if self.fails_strictly => Exit::BadInput,
            (0, 0) => Exit::Success,
            (0, _) => Exit::Failure,
            _ => Exit::BadInput,
        }
    }
}

/// The end of a closing summary, if anything was passed over.
pub(super) fn passed_over(read: &Summary) -> String {
    const MOST_NAMED: usize = 6;
    let (counts, mut kinds) = (&read.passed_over, BTreeMap::<_, u64>::new());
    for (kind, count) in counts {
        *kinds.entry(label(kind)).or_default() += count;
    }
    let mut kinds = Vec::from_iter(kinds);
    if kinds.is_empty() {
        return String::new();
    }
    kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let is_no_file =
        |kind: &Kind| matches!(kind.reason, Reason::HiddenSheet | Reason::FewDimensions);
    let noun = if counts.keys().any(is_no_file) { "other source" } else { "other file" };
    let total = counted(with_commas(counts.values().sum()), noun);
    let named = kinds.iter().take(MOST_NAMED);
    let mut names: Vec<_> =
        named.map(|(label, count)| format!("{} {label}", with_commas(*count))).collect();
    names.extend((names.len() < kinds.len()).then(|| "...".into()));
    format!("; {total} passed over ({})", names.join(", "))
}

/// What follows a count in the closing summary.
fn label(Kind { extension, reason }: &Kind) -> String {
    match reason {
        Reason::Extension | Reason::Globs if extension.is_empty() => "without an extension".into(),
        Reason::Extension | Reason::Globs => format!(".{extension}"),
        Reason::Skipped => "skipped".into(),
        Reason::Notes => "README or LICENSE".into(),
        Reason::Results => "of results".into(),
        Reason::Unfinished => "in _temporary".into(),
        Reason::HiddenSheet => "hidden in a workbook".into(),
        Reason::FewDimensions => "of fewer than 2 dimensions".into(),
    }
}

/// For `--list-passed-over`.
pub(super) fn explained(reason: Reason) -> &'static str {
    match reason {
        Reason::Extension => "not a kind of file that holds grids",
        Reason::Globs => "left out by --glob",
        Reason::Skipped => "skipped by pathsum.toml",
        Reason::Notes => "a README or a licence",
        Reason::Results => "pathsum's own results",
        Reason::Unfinished => "a writer's unfinished part",
        Reason::HiddenSheet => "a hidden sheet",
        Reason::FewDimensions => "an array of fewer than 2 dimensions",
    }
}
