//! A solver's last line of output.

use std::collections::HashMap;

use serde_json::value::RawValue;

use crate::cost::Cost;
use crate::read::{Expected, PathKey};

pub(super) struct Reply {
    /// `None` says that there is no path.
    pub cost: Option<Cost>,
    pub paths: Vec<(PathKey, Vec<u8>)>,
}

impl Reply {
    pub fn parse(line: &[u8]) -> Option<Self> {
        if !line.starts_with(b"{") {
            return Some(Self { cost: cost(line)?, paths: Vec::new() });
        }
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
        let path = |key: PathKey| Some((key, fields.get(key.name())?.get().into()));
        Some(Self {
            cost: cost(fields.get("cost")?.get().trim_matches('"').as_bytes())?,
            paths: PathKey::ALL.into_iter().filter_map(path).collect(),
        })
    }
}

fn cost(text: &[u8]) -> Option<Option<Cost>> {
    // From a program, `3,4` is more likely two numbers than one with a decimal comma.
    Expected::parse(text).cost().ok().filter(|_| !text.contains(&b','))
}
