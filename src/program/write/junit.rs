//! A JUnit XML report, with a test case for each grid.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::{self, BufWriter, Seek, Write};

use tempfile::SpooledTempFile;

use super::text::visible;
use crate::row::{Row, Status};

const START: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"pathsum\"";
const BYTES_IN_MEMORY: usize = 4 << 20;

/// The totals come first in the file, so the cases wait in a temporary one.
pub(crate) struct Junit {
    cases: BufWriter<SpooledTempFile>,
    tests: u64,
    failures: u64,
    errors: u64,
    /// The hash of each source and name so far.
    names: HashSet<u64>,
}

impl Junit {
    pub fn new() -> Self {
        Self {
            cases: BufWriter::new(SpooledTempFile::new(BYTES_IN_MEMORY)),
            tests: 0,
            failures: 0,
            errors: 0,
            names: HashSet::new(),
        }
    }

    pub fn row(&mut self, row: &Row<'_>) -> io::Result<()> {
        self.tests += 1;
        let source = escaped(&row.source);
        let name = self.unique_name(&source, row);
        write!(
            self.cases,
            "    <testcase name=\"{name}\" classname=\"{source}\" file=\"{}\"",
            escaped(row.file())
        )?;
        if let Some(line) = row.line {
            write!(self.cases, " line=\"{line}\"")?;
        }
        if let Some(attempt) = &row.attempt {
            write!(self.cases, " time=\"{:.3}\"", attempt.seconds)?;
        }
        let (element, count) = match row.status {
            Status::Fail => ("failure", &mut self.failures),
            Status::Error => ("error", &mut self.errors),
            _ => return writeln!(self.cases, "/>"),
        };
        *count += 1;
        let (place, message) =
            (escaped(&row.place()), escaped(row.message.as_deref().unwrap_or_default()));
        writeln!(
            self.cases,
            ">\n      <{element} type=\"{}\" message=\"{message}\">{place}: {message}</{element}>",
            row.kind()
        )?;
        writeln!(self.cases, "    </testcase>")
    }

    /// GitLab shows only the first case of a name, which could hide a failure.
    fn unique_name(&mut self, source: &str, row: &Row<'_>) -> String {
        let hasher = BuildHasherDefault::<DefaultHasher>::new();
        let (mut name, mut index) = (escaped(&row.name()), row.id.as_ref().and(row.index));
        while !self.names.insert(hasher.hash_one((source, &name))) {
            name += &match index.take() {
                Some(index) => format!(" (grid {index})"),
                None => format!(" (test {})", self.tests),
            };
        }
        name
    }

    pub fn finish(self, seconds: f64, out: &mut dyn Write) -> io::Result<()> {
        let Self { cases, tests, failures, errors, .. } = self;
        let totals = format!(
            "tests=\"{tests}\" failures=\"{failures}\" errors=\"{errors}\" time=\"{seconds:.3}\""
        );
        writeln!(out, "{START} {totals}>\n  <testsuite name=\"pathsum\" {totals} skipped=\"0\">")?;
        let mut cases = cases.into_inner()?;
        cases.rewind()?;
        io::copy(&mut cases, out)?;
        writeln!(out, "  </testsuite>\n</testsuites>")
    }
}

fn escaped(text: &str) -> String {
    let text = visible(text);
    if !text.contains(['&', '<', '>', '"']) {
        return text.into();
    }
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
