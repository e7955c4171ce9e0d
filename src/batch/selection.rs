//! Which files of a directory, and which members of a container, are read.

use std::collections::BTreeMap;
use std::path::Path;

use globset::{Glob, GlobSet, GlobSetBuilder};

use super::config;
use crate::error::{Error, ErrorKind, Result};
use crate::names::{has_extension, name_of, without_archive_extension};

const EXTENSIONS: [&str; 8] = ["csv", "tsv", "txt", "ndjson", "jsonl", "json", "npy", "asc"];
/// A walk takes these only when asked, since it once passed them over.
pub(crate) const FURTHER_EXTENSIONS: [&str; 10] =
    ["parquet", "zip", "tar", "tgz", "tzst", "npz", "xlsx", "xlsm", "ods", "map"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    selected: GlobSet,
    excluded: GlobSet,
    takes_all: bool,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the cache reads them"))]
    pub patterns: Vec<String>,
}

/// The number of files that were not read, by their extension in lower case.
pub(crate) type PassedOver = BTreeMap<String, u64>;

#[derive(PartialEq)]
pub(crate) enum Choice {
    Read,
    PassOver,
    Hidden,
}

impl Selection {
    pub fn new(patterns: &[String], takes_all: bool) -> Result<Self> {
        let bad_glob = |cause: globset::Error| {
            Error::bad_setting(ErrorKind::Usage, "glob", format!("is not valid: {cause}"))
        };
        let (mut selected, mut excluded) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in patterns {
            match pattern.strip_prefix('!') {
                Some(pattern) => {
                    excluded.add(Glob::new(pattern.trim_end_matches('/')).map_err(bad_glob)?)
                }
                None => selected.add(Glob::new(pattern).map_err(bad_glob)?),
            };
        }
        let (selected, excluded) =
            (selected.build().map_err(bad_glob)?, excluded.build().map_err(bad_glob)?);
        Ok(Self { selected, excluded, takes_all, patterns: patterns.into() })
    }

    pub fn has_globs(&self) -> bool {
        self.selects() || !self.excluded.is_empty()
    }

    /// Whether globs stand in for the extensions.
    pub fn selects(&self) -> bool {
        !self.selected.is_empty()
    }

    pub fn excludes(&self, path: &Path, root: &Path) -> bool {
        matches(&self.excluded, path, root)
    }

    pub fn has_grid_extension(&self, path: &Path) -> bool {
        has_extension(&without_archive_extension(path), &EXTENSIONS)
            || self.takes_all && has_further_extension(path)
    }

    pub fn wants(&self, path: &Path, root: &Path) -> bool {
        let selected = match self.selects() {
            true => matches(&self.selected, path, root),
            false => self.has_grid_extension(path),
        };
        selected && !self.excludes(path, root)
    }

    /// Whether only asking for all formats stands between a file and being read.
    pub fn would_want_with_all(&self, path: &Path, root: &Path) -> bool {
        !self.selects() && has_further_extension(path) && !self.excludes(path, root)
    }

    /// Globs choose among members as among files, unless one has chosen the container itself. A
    /// member that is no file, such as a sheet, needs no extension.
    pub fn choice_of(&self, container: &str, member: &str, is_file: bool) -> Choice {
        let is_hidden = |part: &str| part.starts_with('.') && part != ".." || part == "__MACOSX";
        if is_file && member.split('/').any(is_hidden) {
            return Choice::Hidden;
        }
        let name = Path::new(member);
        let has_grids = !is_file
            || has_extension(&without_archive_extension(name), &EXTENSIONS)
            || has_further_extension(name);
        if !self.has_globs() {
            return if has_grids { Choice::Read } else { Choice::PassOver };
        }
        let (root, path) = (Path::new(container), Path::new(container).join(name));
        let is_selected = if !self.selects() || any_tail_matches(&self.selected, root) {
            has_grids
        } else {
            any_tail_matches(&self.selected, &path)
        };
        let mut inside = path.ancestors().take_while(|&part| part != root);
        let is_excluded = inside.any(|part| any_tail_matches(&self.excluded, part));
        if is_selected && !is_excluded { Choice::Read } else { Choice::PassOver }
    }
}

/// A pattern may give the file's name, its path below the root, or its whole path.
fn matches(globs: &GlobSet, path: &Path, root: &Path) -> bool {
    !globs.is_empty()
        && [path.file_name().map(Path::new), path.strip_prefix(root).ok(), Some(path)]
            .into_iter()
            .flatten()
            .any(|path| globs.is_match(path))
}

/// A container gives the same members however it was come upon, so any directory may be the root.
fn any_tail_matches(globs: &GlobSet, path: &Path) -> bool {
    path.ancestors().skip(1).any(|root| matches(globs, path, root))
}

fn has_further_extension(path: &Path) -> bool {
    has_extension(&without_archive_extension(path), &FURTHER_EXTENSIONS)
}

pub(super) fn is_config(file_name: &std::ffi::OsStr) -> bool {
    file_name == config::FILE_NAME
}

/// That under any `.gz` or `.zst`, in lower case. It is empty for a file that has none.
pub(super) fn extension_of(path: &Path) -> String {
    let inner = without_archive_extension(path);
    let extension = inner.extension().or(path.extension()).unwrap_or_default();
    name_of(extension.as_ref()).to_lowercase()
}
