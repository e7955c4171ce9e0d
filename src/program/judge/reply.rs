//! A solver's last line of output.

use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::program::check::without_case_number;
use crate::read::{Expected, PathKey};

pub(super) struct Reply {
    pub answer: Expected,
    pub paths: Vec<(PathKey, Vec<u8>)>,
}

impl Reply {
    pub fn parse(line: &[u8]) -> Option<Self> {
        if !line.starts_with(b"{") {
            let answer = answer(without_case_number(str::from_utf8(line).ok()?))?;
            return Some(Self { answer, paths: Vec::new() });
        }
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
        let path = |key: PathKey| Some((key, fields.get(key.name())?.get().into()));
        Some(Self {
            answer: answer(fields.get("cost")?.get().trim_matches('"'))?,
            paths: PathKey::ALL.into_iter().filter_map(path).collect(),
        })
    }
}

fn answer(text: &str) -> Option<Expected> {
    // From a program, `3,4` is more likely two numbers than one with a decimal comma.
    Some(Expected::parse(text.as_bytes())).filter(|it| !text.contains(',') || it.cost().is_err())
}
