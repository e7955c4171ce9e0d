//! A run's totals: as a sentence, as JSON and as an exit code.

use super::Exit;
use super::report::Tally;
use crate::batch::Summary;
use crate::error::Bytes;
use crate::error::counted;
use crate::program::write::{Status, with_commas};

pub(super) struct Totals {
    pub read: Summary,
    pub tally: Tally,
    pub seconds: f64,
    pub passed_over: u64,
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
        let Self { read, tally, seconds, passed_over, .. } = self;
        let counts = self
            .statuses()
            .map(|status| format!("\"{}\":{}", status.name(), tally.of(status)))
            .join(",");
        format!(
            "{{\"grids\":{},\"cells\":{},\"bytes\":{},\"seconds\":{seconds:.6},{counts},\"warnings\":{},\"passed_over\":{passed_over}}}",
            tally.records(),
            read.cells(),
            read.bytes(),
            tally.warnings,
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
            counted(with_commas(self.tally.records()), "grid"),
            counted(with_commas(self.read.cells()), "cell"),
        );
        let counts =
            if counts.is_empty() { String::new() } else { format!(": {}", counts.join(", ")) };
        format!(
            "{grids}{counts} ({cells}, {}, {:.2} s){}",
            Bytes(self.read.bytes()),
            self.seconds,
            self.passed_over()
        )
    }

    pub fn passed_over(&self) -> String {
        match self.passed_over {
            0 => String::new(),
            files => format!("; {} passed over", counted(with_commas(files), "other file")),
        }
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
