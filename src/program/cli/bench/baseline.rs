//! The saved records of an earlier `bench`.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::from_str;
use serde_json::value::RawValue;

use super::figures::{Case, machine_name};
use crate::error::{Error, Result};
use crate::names::name_of;
use crate::program::cli::say;
use crate::program::wording;
use crate::program::write::unguarded;
use crate::read::open_text;

pub(super) struct Baseline {
    name: Arc<str>,
    records: Vec<(Case, Timed)>,
}

#[derive(Deserialize)]
struct Timed {
    seconds: f64,
    min_seconds: Option<f64>,
    cpu: Option<String>,
    simd: Option<String>,
}

impl Timed {
    fn best(&self) -> f64 {
        self.min_seconds.map_or(self.seconds, |least| least.min(self.seconds))
    }
}

type Records = Result<Vec<(Case, Timed)>, Box<dyn std::error::Error>>;

impl Baseline {
    pub fn load(path: &Path) -> Result<Self> {
        let (name, mut text) = (name_of(path), String::new());
        let read = open_text(path).and_then(|mut file| file.read_to_string(&mut text));
        read.map_err(|cause| Error::from_io(&name, cause))?;
        let refusal = |why: String| {
            wording::usage(format!("{name}: {why}; --baseline takes the output of bench"))
        };
        let records =
            if text.trim_start().starts_with('{') { from_ndjson(&text) } else { from_csv(&text) };
        let records = records.map_err(|cause| refusal(cause.to_string()))?;
        if let Some((case, _)) =
            records.iter().find(|(_, it)| !it.best().is_normal() || it.best() < 0.0)
        {
            return Err(refusal(format!("the time of {case} is not above 0")));
        }
        Ok(Self { records, name })
    }

    /// The latest that matches, so that runs can be appended to one file.
    fn record(&self, case: &Case) -> Option<&Timed> {
        self.records.iter().rev().find(|(saved, _)| saved == case).map(|(_, timed)| timed)
    }

    pub fn best(&self, case: &Case) -> Option<f64> {
        self.record(case).map(Timed::best)
    }

    pub fn warn_of_other_cpus(&self, planned: &[Case]) {
        let machine_of =
            |it: &Timed| Some(format!("{} with {}", it.cpu.as_ref()?, it.simd.as_ref()?));
        let saved =
            BTreeSet::from_iter(planned.iter().filter_map(|case| machine_of(self.record(case)?)));
        let (name, own) = (&self.name, machine_name());
        for other in saved.iter().filter(|&other| *other != own) {
            say(&format!(
                "warning: {name} was timed on {other}, and this is {own}, so the times may not compare"
            ));
        }
    }

    /// A gate that compares nothing would always pass, so it is refused before any time is spent.
    pub fn check_covers(&self, planned: &[Case], max_slowdown: Option<f64>) -> Result<()> {
        let solvers = || planned.iter().filter(|case| !case.is_bare_read());
        let missing: Vec<_> = solvers().filter(|case| self.best(case).is_none()).collect();
        let lack = |case: &Case| format!("{} has no record for {case}", self.name);
        match missing.first() {
            Some(case) if missing.len() == solvers().count() => {
                let held = self
                    .records
                    .last()
                    .map_or(String::new(), |(it, _)| format!("; its last is for {it}"));
                Err(wording::usage(format!(
                    "{}, or for any other case of this run{held}",
                    lack(case)
                )))
            }
            _ if max_slowdown.is_none() => Ok(()),
            _ => {
                missing.iter().for_each(|case| say(&format!("warning: {}", lack(case))));
                Ok(())
            }
        }
    }
}

fn from_ndjson(text: &str) -> Records {
    let objects = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    let record =
        |text: &str| Ok((Case { work: from_str(text)?, ..from_str(text)? }, from_str(text)?));
    objects.map(|object| record(object?.get())).collect()
}

fn from_csv(text: &str) -> Records {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header = reader.headers()?.clone();
    let mut records = Vec::new();
    for record in reader.records() {
        let record = record?;
        let mut plain: csv::StringRecord =
            record.iter().map(|it| unguarded(it).into_owned()).collect();
        plain.set_position(record.position().cloned());
        if plain != header {
            let case = Case {
                work: plain.deserialize(Some(&header))?,
                ..plain.deserialize(Some(&header))?
            };
            records.push((case, plain.deserialize(Some(&header))?));
        }
    }
    Ok(records)
}
