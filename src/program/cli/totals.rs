//! A run's totals: as a sentence, as JSON and as an exit code.

use super::Exit;
use super::report::{Noun, Tally};
use crate::batch::{FURTHER_EXTENSIONS, Summary};
use crate::error::Bytes;
use crate::error::counted;
use crate::program::write::{Status, guarded_json, with_commas};

pub(super) struct Totals {
    pub read: Summary,
    pub tally: Tally,
    pub noun: Noun,
    pub seconds: f64,
    /// The files that were answered from a cache.
    pub cached: u64,
    /// Whether `--all` would have read more.
    pub has_further_formats: bool,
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
        let by_extension =
            guarded_json(&serde_json::json!(read.passed_over).to_string()).into_owned();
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
            read.cells(),
            read.bytes(),
            tally.warnings,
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
        let warnings =
            (self.tally.warnings > 0).then(|| counted(with_commas(self.tally.warnings), "warning"));
        let counts: Vec<_> =
            self.statuses().into_iter().filter_map(count).chain(warnings).collect();
        let (grids, cells) = (
            self.noun.counted(self.tally.records()),
            counted(with_commas(self.read.cells()), "cell"),
        );
        let counts =
            if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
        let cached = match self.cached {
            0 => String::new(),
            files => format!("; {} from the cache", counted(with_commas(files), "file")),
        };
        format!(
            "{grids}{counts} ({cells}, {}, {:.2} s){cached}{}",
            Bytes(self.read.bytes()),
            self.seconds,
            self.passed_over()
        )
    }

    pub fn passed_over(&self) -> String {
        const MOST_NAMED: usize = 6;
        let mut kinds: Vec<_> = self.read.passed_over().collect();
        if kinds.is_empty() {
            return String::new();
        }
        kinds.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        let files = counted(with_commas(kinds.iter().map(|kind| kind.1).sum()), "other file");
        // The formats that could be read are always named.
        let is_named = |rank: usize, extension: &str| {
            rank < MOST_NAMED || FURTHER_EXTENSIONS.contains(&extension)
        };
        let named = kinds.iter().enumerate().filter(|(rank, kind)| is_named(*rank, kind.0));
        let mut names: Vec<_> = named
            .map(|(_, &(extension, count))| match extension {
                "" => format!("{} without an extension", with_commas(count)),
                _ => format!("{} .{extension}", with_commas(count)),
            })
            .collect();
        names.extend((names.len() < kinds.len()).then(|| "...".into()));
        let hint = if self.has_further_formats {
            "; --all reads Parquet files, archives, workbooks and maps"
        } else {
            ""
        };
        format!("; {files} passed over ({}){hint}", names.join(", "))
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
