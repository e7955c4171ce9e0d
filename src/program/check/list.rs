//! Expected costs as a plain list, in the order of the grids.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Orphan, Standard};
use crate::error::{Error, Result};
use crate::names::name_of;
use crate::read::{Expected, open_text};
use crate::row::Row;

pub(crate) struct List {
    name: Arc<str>,
    costs: Vec<Expected>,
    claimed: usize,
}

impl List {
    pub fn read(name: Arc<str>, text: impl Read, standard: &Standard) -> Result<Self> {
        Ok(Self { costs: costs(&name, text, standard)?, name, claimed: 0 })
    }

    pub fn claim(&mut self) -> Option<&Expected> {
        self.claimed += 1;
        self.costs.get(self.claimed - 1)
    }

    pub fn orphans(self) -> Vec<Orphan> {
        orphans_of(self.name, self.costs).skip(self.claimed).collect()
    }
}

/// Hands out a list for each source in turn.
#[derive(Default)]
pub(super) struct SourceAnswers {
    current: Option<Result<List, String>>,
    orphans: Vec<Orphan>,
}

impl SourceAnswers {
    /// `read` is asked for the answers at a source's first row.
    pub fn claim(
        &mut self,
        row: &Row<'_>,
        read: impl FnOnce() -> Result<Vec<Expected>, String>,
    ) -> Result<&Expected, &str> {
        if row.index == Some(0) && row.query.is_none_or(|query| query.number == 0) {
            let list = read().map(|costs| List { name: (*row.source).into(), costs, claimed: 0 });
            self.orphans
                .extend(self.current.replace(list).into_iter().flatten().flat_map(List::orphans));
        }
        let list = self
            .current
            .as_mut()
            .ok_or("no input is being read")?
            .as_mut()
            .map_err(|why| &**why)?;
        list.claim().ok_or("the file of answers has no cost for this grid")
    }

    pub fn orphans(mut self) -> Vec<Orphan> {
        self.orphans.extend(self.current.into_iter().flatten().flat_map(List::orphans));
        self.orphans
    }
}

/// Whether a text starts as a list of costs does. Results start with a name or a brace.
pub(super) fn starts(head: &[u8], standard: &Standard) -> bool {
    let words = costs_in(&String::from_utf8_lossy(head), standard);
    head.starts_with(b"[") || words.first().is_some_and(|it| standard.cost_of(it, None).is_ok())
}

pub(super) fn of_file(path: &Path, standard: &Standard) -> Result<Vec<Expected>> {
    let name = name_of(path);
    costs(&name, open_text(path).map_err(|cause| Error::from_io(&name, cause))?, standard)
}

fn costs(name: &str, mut text: impl Read, standard: &Standard) -> Result<Vec<Expected>> {
    let mut bytes = Vec::new();
    text.read_to_end(&mut bytes).map_err(|cause| Error::from_io(name, cause))?;
    Ok(costs_in(&String::from_utf8_lossy(&bytes), standard))
}

/// Costs set apart by white space, or in one JSON list.
pub(crate) fn costs_in(text: &str, standard: &Standard) -> Vec<Expected> {
    let text = text.trim();
    let list = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    let words =
        list.unwrap_or(text).split(['\n', '\r']).map(without_case_number).flat_map(|line| {
            // The answer for no path may be several words.
            let is_one = standard.unreachable.as_deref() == Some(line);
            line.split(move |c: char| !is_one && (c.is_whitespace() || c == ',' && list.is_some()))
        });
    let words = words.filter(|word| !word.is_empty());
    words.map(|word| Expected::parse(word.trim_matches('"').as_bytes())).collect()
}

/// Many contests start an answer with `Case #3:` or `Case 3:`.
pub(crate) fn without_case_number(line: &str) -> &str {
    let is_number = |text: &str| text.trim().trim_start_matches('#').parse::<u64>().is_ok();
    let parts = line.trim().strip_prefix("Case").and_then(|rest| rest.split_once(':'));
    parts.filter(|(number, _)| is_number(number)).map_or(line, |(_, answer)| answer).trim()
}

pub(super) fn orphans_of(source: Arc<str>, costs: Vec<Expected>) -> impl Iterator<Item = Orphan> {
    let orphan = move |(expected, index)| Orphan {
        source: Arc::clone(&source),
        index: Some(index),
        query: None,
        id: None,
        expected,
    };
    costs.into_iter().zip(0..).map(orphan)
}
