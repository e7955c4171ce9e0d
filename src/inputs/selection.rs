//! Which files of a directory, and which members of a container, are read, as far as their names say.

use std::path::{Path, is_separator};

use globset::{Glob, GlobSet, GlobSetBuilder};

use super::passed_over::Reason;
use crate::error::{Error, ErrorKind, Result};
use crate::names::{has_extension, without_archive_extension};

const ARCHIVE_EXTENSIONS: [&str; 4] = ["zip", "tar", "tgz", "tzst"];
const PARQUET_EXTENSIONS: [&str; 3] = ["parquet", "pq", "parq"];
const OTHER_EXTENSIONS: [&str; 13] = [
    "csv", "tsv", "txt", "ndjson", "jsonl", "json", "npy", "asc", "map", "npz", "xlsx", "xlsm",
    "ods",
];

#[derive(Clone, Debug, Default)]
pub(crate) struct Selection {
    selected: GlobSet,
    excluded: GlobSet,
    /// Whether to read even what seldom holds grids, such as a README.
    pub takes_all: bool,
    /// Whether the sources hold time series, and not grids.
    pub takes_series: bool,
    pub patterns: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Choice {
    Read,
    PassOver(Reason),
    /// Not even counted.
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
        Ok(Self { selected, excluded, takes_all, takes_series: false, patterns: patterns.into() })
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

    /// Whether the globs, or else its extension, ask for the whole of a file.
    pub fn wants(&self, path: &Path, root: &Path) -> bool {
        let selected = match self.selects() {
            true => matches(&self.selected, path, root),
            false => self.has_known_extension(path),
        };
        selected && !self.excludes(path, root)
    }

    /// Among grids, a `.ts` file is more likely TypeScript.
    fn has_known_extension(&self, path: &Path) -> bool {
        has_grid_extension(path)
            || self.takes_series && has_extension(&without_archive_extension(path), &["ts"])
    }

    /// For a file below the `root` of a walk. A contest's test needs no other extension.
    pub fn choice_of_file(&self, path: &Path, root: &Path, is_test: bool) -> Choice {
        if self.excludes(path, root) {
            return Choice::PassOver(Reason::Globs);
        }
        let is_matched = self.selects().then(|| matches(&self.selected, path, root));
        self.choice_by_name(
            path.strip_prefix(root).unwrap_or(path),
            is_matched.or(is_test.then_some(true)),
        )
    }

    /// Globs choose among members as among files, unless one has chosen the container itself. A
    /// member that is no file, such as a sheet, needs no extension.
    pub fn choice_of(&self, container: &str, member: &str, is_file: bool) -> Choice {
        if is_file && member.split('/').any(|part| is_hidden(part.as_bytes())) {
            return Choice::Hidden;
        }
        if self.excludes_member(container, member) {
            return Choice::PassOver(Reason::Globs);
        }
        let root = Path::new(container);
        let is_matched = (self.selects() && !any_tail_matches(&self.selected, root))
            .then(|| any_tail_matches(&self.selected, &root.join(member)));
        match is_matched {
            _ if is_file => self.choice_by_name(member.as_ref(), is_matched),
            Some(false) => Choice::PassOver(Reason::Globs),
            _ => Choice::Read,
        }
    }

    pub fn excludes_member(&self, container: &str, member: &str) -> bool {
        !self.excluded.is_empty() && {
            let (root, path) = (Path::new(container), Path::new(container).join(member));
            let mut inside = path.ancestors().take_while(|&part| part != root);
            inside.any(|part| any_tail_matches(&self.excluded, part))
        }
    }

    /// `is_matched` is what the globs say of the file, if they have a say. An archive that they
    /// miss may still hold members that they match.
    fn choice_by_name(&self, relative: &Path, is_matched: Option<bool>) -> Choice {
        let mut parts =
            relative.as_os_str().as_encoded_bytes().split(|&it| is_separator(it.into()));
        Choice::PassOver(match is_matched {
            Some(false) if !is_archive(relative) => Reason::Globs,
            None if !self.has_known_extension(relative) => Reason::Extension,
            _ if self.takes_all => return Choice::Read,
            _ if is_notes(relative) => Reason::Notes,
            _ if parts.any(|part| part == b"_temporary") => Reason::Unfinished,
            _ => return Choice::Read,
        })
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

pub(super) fn has_grid_extension(path: &Path) -> bool {
    has_extension(&without_archive_extension(path), &OTHER_EXTENSIONS)
        || is_archive(path)
        || is_parquet(path)
}

fn is_archive(path: &Path) -> bool {
    has_extension(&without_archive_extension(path), &ARCHIVE_EXTENSIONS)
}

/// pandas' manual calls a file with gzip pages `.parquet.gzip`.
pub(crate) fn is_parquet(path: &Path) -> bool {
    let inner = match has_extension(path, &["gzip"]) {
        true => path.with_extension("").into(),
        false => without_archive_extension(path),
    };
    has_extension(&inner, &PARQUET_EXTENSIONS)
}

/// Also what macOS adds to an archive, and Excel's lock on an open workbook.
pub(super) fn is_hidden(name: &[u8]) -> bool {
    name.starts_with(b".") && name != b".." || name.starts_with(b"~$") || name == b"__MACOSX"
}

/// In small letters the word alone is not enough, as `license_fees.csv` may well be a grid.
fn is_notes(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().as_encoded_bytes();
    ["README", "LICENSE", "LICENCE"].map(str::as_bytes).into_iter().any(|word| {
        name.split_at_checked(word.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(word)
                && (start == word || rest.starts_with(b".") || has_extension(path, &["txt"]))
        })
    })
}
