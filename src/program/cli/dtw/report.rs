//! Sends the pairs of `dtw` to its output, its errors to standard error, and counts both.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::ops::ControlFlow;

use crate::cost::{Cost, CostRange};
use crate::error::{Bytes, Warning, counted};
use crate::pipeline::Summary;
use crate::program::cli::progress::{Progress, Unit};
use crate::program::cli::report::LISTED;
use crate::program::cli::shared::{ResultFlags, RunFlags};
use crate::program::cli::totals::passed_over;
use crate::program::cli::{Exit, Stop, say, screen};
use crate::program::series::{Entry, PairRow};
use crate::program::wording;
use crate::program::write::{Format, Formatter, Output, Screen, with_commas};
use crate::row::Columns;
use crate::solve::Match;

pub(super) struct Report<'a> {
    pub columns: &'a Columns,
    /// `None` for a matrix or a picture.
    pub format: Option<Format>,
    pub read: Summary,
    formatter: Option<Formatter<'a>>,
    output: Output,
    /// Whether the output is worth keeping. A matrix or a picture is so only once it has been written.
    is_whole: bool,
    pending: Vec<u8>,
    progress: Progress,
    /// Whether results and standard error go to one screen.
    shares_screen: bool,
    flags: &'a RunFlags,
    totals: Totals,
    stop: Option<Stop>,
}

#[derive(Default)]
pub(super) struct Totals {
    ok: u64,
    errors: u64,
    warnings: u64,
    distances: CostRange,
    /// The labelled series whose first neighbour was found, those whose neighbour has a label too, and
    /// those whose neighbour has theirs.
    labelled: u64,
    compared: u64,
    correct: u64,
    fails_strictly: bool,
    read: Summary,
    seconds: f64,
}

impl<'a> Report<'a> {
    pub fn new(
        columns: &'a Columns,
        format: Option<Format>,
        results: &ResultFlags,
        flags: &'a RunFlags,
    ) -> Result<Self, Stop> {
        let screen = if results.writes_to_terminal() { screen() } else { Screen::default() };
        let (formatter, mut pending) =
            (format.map(|format| Formatter::new(format, columns, screen)), Vec::new());
        formatter.iter().for_each(|formatter| formatter.start(&mut pending));
        Ok(Self {
            columns,
            format,
            read: Summary::default(),
            formatter,
            output: Output::create(results.output.as_deref())?,
            is_whole: format.is_some(),
            pending,
            progress: flags.progress.start(Unit::Steps),
            shares_screen: results.writes_to_terminal() && io::stderr().is_terminal(),
            flags,
            totals: Totals::default(),
            stop: None,
        })
    }

    pub fn has_errors(&self) -> bool {
        self.totals.errors > 0
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.stop.is_some() || self.flags.fail_fast && self.has_errors() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    pub fn show_reading(&self, count: usize) {
        if count.is_multiple_of(256) {
            self.progress.update(0, format!("read {} series", with_commas(count as u64)));
        }
    }

    pub fn add_read(&mut self, read: Summary) {
        for (source, warning) in read.warnings() {
            self.totals.warnings += 1;
            self.progress.around(|| {
                say(&format!(
                    "warning: {}: {}",
                    source.unwrap_or_default(),
                    wording::warning(warning)
                ))
            });
        }
        self.read.add(read);
    }

    /// `total` is the number of all pairs, if that is known.
    pub fn expect_pairs(&self, total: Option<u64>) {
        if let Some(total) = total {
            self.progress.restart("");
            self.progress.set_total(total);
        }
    }

    /// Does nothing for a good one.
    pub fn bad_series(&mut self, entry: &Entry, is_of_a: bool) {
        if let (Err(error), ControlFlow::Continue(())) = (&entry.series, self.flow()) {
            self.record(&PairRow::new(
                is_of_a.then_some(entry),
                (!is_of_a).then_some(entry),
                Err(error),
            ));
        }
    }

    /// In a format that is printed ahead, `text` has the rows before the first error.
    pub fn pairs<'m>(
        &mut self,
        text: &[u8],
        pairs: impl Iterator<Item = ((&'m Entry, &'m Entry), &'m Match)>,
        are_nearest: bool,
    ) -> ControlFlow<()> {
        self.write(text);
        let mut is_printed = self.format.is_some_and(Format::joins);
        for ((a, b), found) in pairs {
            self.flow()?;
            is_printed &= found.result.is_ok();
            if !is_printed {
                self.record(&PairRow::new(Some(a), Some(b), found.result.as_ref()));
            }
            let (totals, Ok(alignment)) = (&mut self.totals, &found.result) else { continue };
            totals.ok += 1;
            totals.distances.add(Cost::Decimal(alignment.distance()));
            if are_nearest && found.rank == 0 && a.label.is_some() {
                totals.labelled += 1;
                totals.compared += u64::from(b.label.is_some());
                totals.correct += u64::from(a.label == b.label);
            }
        }
        self.flush();
        self.progress.update(
            self.totals.ok + self.totals.errors,
            counted(with_commas(self.totals.ok), "pair"),
        );
        self.flow()
    }

    fn record(&mut self, row: &PairRow<'_>) {
        self.formatter
            .iter_mut()
            .for_each(|formatter| formatter.pair(row, &mut self.pending, &mut |_| {}));
        let Some(error) = row.as_error() else { return };
        self.totals.errors += 1;
        self.flush();
        // A table on the same screen already says it all.
        if self.totals.errors <= LISTED
            && !(self.shares_screen && self.format == Some(Format::Table))
        {
            self.progress.around(|| {
                say(&format!("{}: {}", error.place(), error.message.as_deref().unwrap_or_default()))
            });
        }
    }

    pub fn flush(&mut self) {
        self.formatter.iter_mut().for_each(|formatter| formatter.flush(&mut self.pending));
        self.write(&[]);
    }

    /// Writes what is pending, and then `text`.
    fn write(&mut self, text: &[u8]) {
        if self.pending.is_empty() && text.is_empty() {
            return;
        }
        let mut write = || {
            self.output
                .write(|out| out.write_all(&self.pending).and_then(|()| out.write_all(text)))?;
            self.output.flush()
        };
        if let Err(error) = if self.shares_screen { self.progress.around(write) } else { write() } {
            self.stop.get_or_insert(error.into());
        }
        self.pending.clear();
    }

    /// For a matrix or a picture. One that `--fail-fast` cut short is not written.
    pub fn write_whole(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<(), Stop> {
        self.is_whole = self.flow().is_continue();
        if self.is_whole {
            self.output.write(write)?;
        }
        Ok(())
    }

    /// Returns the output, unless there is nothing to keep.
    pub fn finish(
        mut self,
        unused: impl Iterator<Item = Warning>,
        seconds: f64,
    ) -> Result<(Option<Output>, Totals), Stop> {
        self.formatter.iter_mut().try_for_each(|formatter| formatter.finish(&mut self.pending))?;
        self.write(&[]);
        let Self { output, is_whole, progress, mut totals, read, stop, flags, .. } = self;
        drop(progress);
        stop.map_or(Ok(()), Err)?;
        for warning in unused {
            say(&format!(
                "{}: {}",
                if flags.strict { "error" } else { "warning" },
                wording::warning(&warning)
            ));
            totals.fails_strictly = flags.strict;
            totals.warnings += u64::from(!flags.strict);
        }
        if totals.errors > LISTED {
            say(&format!("... and {}", counted(totals.errors - LISTED, "more error")));
        }
        Ok((is_whole.then_some(output), Totals { read, seconds, ..totals }))
    }
}

impl Totals {
    fn accuracy(&self) -> Option<f64> {
        (self.compared > 0).then(|| self.correct as f64 / self.labelled as f64)
    }

    pub fn json(&self) -> String {
        let Self { ok, errors, warnings, labelled, correct, read, seconds, .. } = self;
        let (low, high) = self.distances.0.map_or(("null".into(), "null".into()), |(low, high)| {
            (low.to_string(), high.to_string())
        });
        let accuracy = self.accuracy().map_or_else(String::new, |accuracy| {
            format!(
                ",\"labelled\":{labelled},\"correct\":{correct},\"accuracy\":{}",
                Cost::Decimal(accuracy)
            )
        });
        format!(
            "{{\"pairs\":{ok},\"bytes\":{},\"seconds\":{seconds:.6},\"error\":{errors},\"warnings\":{warnings},\
             \"passed_over\":{},\"distance_min\":{low},\"distance_max\":{high}{accuracy}}}",
            read.bytes(),
            read.passed_over.values().sum::<u64>(),
        )
    }

    /// `configs` are the `pathsum.toml` files that applied.
    pub fn sentence(&self, configs: BTreeSet<&str>) -> String {
        let mut counts = vec![counted(with_commas(self.ok), "pair")];
        let others =
            [(self.errors, "error"), (self.warnings, "warning")].into_iter().filter(|it| it.0 > 0);
        counts.extend(others.map(|(count, noun)| counted(with_commas(count), noun)));
        let accuracy = self.accuracy().map(|it| {
            format!("; accuracy {:.1}% ({} of {})", 100.0 * it, self.correct, self.labelled)
        });
        let configs = (!configs.is_empty())
            .then(|| format!("; options from {}", Vec::from_iter(configs).join(", ")));
        let remarks =
            String::from_iter(accuracy.into_iter().chain(configs)) + &passed_over(&self.read);
        format!(
            "{} ({}, {:.2} s){remarks}",
            counts.join(", "),
            Bytes(self.read.bytes()),
            self.seconds
        )
    }

    pub fn exit(&self) -> Exit {
        if self.errors > 0 || self.fails_strictly { Exit::BadInput } else { Exit::Success }
    }
}
