//! Expected costs as a plain list, in the order of the grids.

use std::io::Read;
use std::sync::Arc;

use super::Orphan;
use crate::error::{Error, Result};
use crate::read::Expected;

pub(crate) struct List {
    name: Arc<str>,
    costs: Vec<Expected>,
    claimed: usize,
}

impl List {
    pub fn read(name: Arc<str>, text: impl Read) -> Result<Self> {
        Ok(Self { costs: costs(&name, text)?, name, claimed: 0 })
    }

    pub fn claim(&mut self) -> Option<&Expected> {
        self.claimed += 1;
        self.costs.get(self.claimed - 1)
    }

    pub fn orphans(self) -> Vec<Orphan> {
        orphans_of(self.name, self.costs).skip(self.claimed).collect()
    }
}

/// Whether a text starts as a list of costs does. Results start with a name or a brace.
pub(super) fn starts(head: &[u8]) -> bool {
    let first = head.split(u8::is_ascii_whitespace).find(|word| !word.is_empty());
    first.is_some_and(|word| word.starts_with(b"[") || Expected::parse(word).cost().is_ok())
}

/// Costs set apart by white space, or in one JSON list.
pub(super) fn costs(name: &str, mut text: impl Read) -> Result<Vec<Expected>> {
    let mut bytes = Vec::new();
    text.read_to_end(&mut bytes).map_err(|cause| Error::from_io(name, cause))?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim();
    let list = text.strip_prefix('[').and_then(|text| text.strip_suffix(']'));
    let words =
        list.unwrap_or(text).split(|c: char| c.is_whitespace() || c == ',' && list.is_some());
    Ok(words
        .filter(|word| !word.is_empty())
        .map(|word| Expected::parse(word.trim_matches('"').as_bytes()))
        .collect())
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
