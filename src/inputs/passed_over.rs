//! What a run leaves unread, and why.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::names::{name_of, without_archive_extension};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reason {
    Extension,
    Globs,
    /// By `skip = true` in a `pathsum.toml`.
    Skipped,
    /// A README or a licence.
    Notes,
    Results,
    /// It lies in `_temporary`, where Spark and Hadoop keep the parts that they are writing.
    Unfinished,
    HiddenSheet,
    FewDimensions,
}

/// What is counted together.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Kind {
    /// That under any `.gz` or `.zst`, in lower case. It is empty for a file that has none.
    pub extension: String,
    pub reason: Reason,
}

pub(crate) type Counts = BTreeMap<Kind, u64>;

impl Kind {
    /// A sheet or an array has no extension of its own, and takes that of its file.
    pub fn of(source: &str, reason: Reason) -> Self {
        let path = Path::new(source);
        let file = match reason {
            Reason::HiddenSheet | Reason::FewDimensions => path.parent().unwrap_or(path),
            _ => path,
        };
        let inner = without_archive_extension(file);
        let extension = inner.extension().or(file.extension()).unwrap_or_default();
        Self { extension: name_of(extension.as_ref()).to_lowercase(), reason }
    }
}
