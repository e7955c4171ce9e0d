//! What `judge` adds to a run: its generated grids, and the failures that it gathers.

use std::io::{self, BufWriter};
use std::path::Path;
use std::thread;

use super::failures::Failures;
use crate::error::{Error, Result, Warning};
use crate::inputs::Input;
use crate::program::cli::report::Noun;
use crate::program::generate::{Dataset, Format, Writer};
use crate::program::judge::{Bounds, Examiner, Question};
use crate::program::write::with_commas;
use crate::row::Row;

/// The source that results name for generated grids.
pub(in crate::program::cli) const GENERATED: &str = "generated";

pub(in crate::program::cli) struct Judging<'a> {
    pub examiner: Examiner,
    /// The grids to make, if no input is named.
    pub(super) generated: Option<(Dataset, Bounds)>,
    pub failures_file: Option<&'a Path>,
}

impl Judging<'_> {
    pub fn generated_count(&self) -> Option<u64> {
        self.generated.as_ref().map(|(dataset, _)| dataset.count)
    }

    /// Generated grids are read as any others are, from a pipe.
    pub fn generated_input(&self) -> Result<Option<Input>> {
        let Some((dataset, _)) = &self.generated else { return Ok(None) };
        let start = |dataset: Dataset| {
            let (reader, writer) = io::pipe()?;
            // Writing fails only when the run has stopped reading.
            thread::Builder::new().spawn(move || {
                let mut out = BufWriter::new(writer);
                let mut grids = Writer::new(&dataset, Format::Ndjson, None);
                (0..dataset.count).try_for_each(|it| grids.grid(it, None, &mut out, &mut |_| {}))
            })?;
            Ok(Some(Input::stream(GENERATED, Box::new(reader))))
        };
        start(dataset.clone()).map_err(|cause| Error::from_io("cannot generate grids", cause))
    }
}

/// What has come of the solver's runs so far.
pub(in crate::program::cli) struct Trials<'a> {
    judging: &'a Judging<'a>,
    pub failures: Option<Failures<'a>>,
    /// How many of the grids have no path.
    without_path: u64,
}

impl<'a> Trials<'a> {
    pub fn new(judging: &'a Judging<'a>) -> Self {
        Self { judging, failures: None, without_path: 0 }
    }

    pub fn add(&mut self, row: &mut Row<'_>, question: &Question) -> Result<()> {
        let (judging, right) = (self.judging, row.cost.flatten());
        row.line = row.line.filter(|_| judging.generated.is_none() || row.query.is_some());
        self.without_path += u64::from(right.is_none());
        let Some(fault) = row.attempt.as_ref().and_then(|attempt| attempt.fault) else {
            return Ok(());
        };
        self.failures
            .get_or_insert_with(|| Failures::new(judging, row, question, fault))
            .add(row, question, right)
    }

    /// A solver that always answers `null` is right on every grid that has no path.
    pub fn weak_grids(&self, judged: u64, noun: Noun) -> Option<Warning> {
        (self.judging.generated.is_some() && 3 * self.without_path > judged).then(|| {
            let (count, judged) = (with_commas(self.without_path), noun.counted(judged));
            let fact = format!("there is no path in {count} of {judged}, and those test little");
            Warning::new(fact, "choose a `size` that suits the path flags")
        })
    }
}
