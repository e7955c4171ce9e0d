//! Turns paths into the ordered list of inputs.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use super::input::Input;
use crate::error::{Error, ErrorKind, Result};
use crate::names::{has_extension, name_of, without_archive_extension};

const EXTENSIONS: [&str; 8] = ["csv", "tsv", "txt", "ndjson", "jsonl", "json", "npy", "asc"];

/// Collects inputs in order.
pub(crate) struct Discovery {
    selected: GlobSet,
    excluded: GlobSet,
    pub inputs: Vec<Input>,
    /// Files that walks saw and left out.
    pub passed_over: u64,
    /// The directories that were walked.
    pub roots: Vec<PathBuf>,
    /// The files and directories that the globs left out, each below its root.
    left_out: Vec<PathBuf>,
}

impl Discovery {
    pub fn new(globs: &[String]) -> Result<Self> {
        let bad_glob = |cause: globset::Error| {
            Error::bad_setting(ErrorKind::Usage, "glob", format!("is not valid: {cause}"))
        };
        let (mut selected, mut excluded) = (GlobSetBuilder::new(), GlobSetBuilder::new());
        for pattern in globs {
            match pattern.strip_prefix('!') {
                Some(pattern) => {
                    excluded.add(Glob::new(pattern.trim_end_matches('/')).map_err(bad_glob)?)
                }
                None => selected.add(Glob::new(pattern).map_err(bad_glob)?),
            };
        }
        let (selected, excluded) =
            (selected.build().map_err(bad_glob)?, excluded.build().map_err(bad_glob)?);
        let (inputs, roots, left_out) = Default::default();
        Ok(Self { selected, excluded, inputs, passed_over: 0, roots, left_out })
    }

    /// Adds a file, or the files under a directory. It is an error if the path is not there.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let metadata = fs::metadata(path).map_err(|cause| Error::from_io(name_of(path), cause))?;
        if metadata.is_dir() {
            self.walk(path);
        } else {
            #[cfg(unix)]
            let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
            #[cfg(not(unix))]
            let inode = 0;
            self.inputs.push(Input::file(path.into(), 0, metadata.is_file(), inode));
        }
        Ok(())
    }

    fn walk(&mut self, root: &Path) {
        let first = self.inputs.len();
        self.roots.push(root.into());
        let mut entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if is_hidden(entry.path()) {
                        entries.skip_current_dir();
                    } else if matches(&self.excluded, entry.path(), root) {
                        self.leave_out(entry.path(), root);
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if is_hidden(entry.path()) => {}
                Ok(entry) if entry.file_type().is_file() && self.wants(entry.path(), root) => {
                    #[cfg(unix)]
                    let inode = walkdir::DirEntryExt::ino(&entry);
                    #[cfg(not(unix))]
                    let inode = 0;
                    let depth = entry.depth();
                    self.inputs.push(Input::file(entry.into_path(), depth, true, inode));
                }
                Ok(entry) => {
                    self.passed_over += 1;
                    self.leave_out(entry.path(), root);
                }
                Err(failure) => self.add_failure(failure, root),
            }
        }
        self.inputs[first..].sort_unstable_by(|a, b| a.path_or_name().cmp(b.path_or_name()));
    }

    fn add_failure(&mut self, failure: walkdir::Error, root: &Path) {
        // A link back to a directory above has no I/O error, and hides nothing.
        let path = &failure.path().unwrap_or(root).to_path_buf();
        let Some(cause) = failure.into_io_error() else { return };
        if path != root && (is_hidden(path) || matches(&self.excluded, path, root)) {
            return;
        }
        let is_dangling = path.is_symlink() && cause.kind() != io::ErrorKind::PermissionDenied;
        self.inputs.push(if is_dangling && !self.wants(path, root) {
            Input::dangling(path)
        } else {
            Input::unreadable(path, Error::from_io("cannot open", cause))
        });
    }

    fn has_globs(&self) -> bool {
        !(self.selected.is_empty() && self.excluded.is_empty())
    }

    fn leave_out(&mut self, path: &Path, root: &Path) {
        if self.has_globs()
            && (has_grid_extension(path) || !self.selected.is_empty() || path.is_dir())
        {
            self.left_out.push(path.strip_prefix(root).unwrap_or(path).into());
        }
    }

    #[cfg(feature = "cli")]
    pub fn left_out(&self) -> impl Iterator<Item = &Path> {
        self.left_out.iter().map(PathBuf::as_path)
    }

    /// Whether a glob excludes this path below a root, or a directory that it is in.
    #[cfg(feature = "cli")]
    pub fn excludes(&self, relative: &Path) -> bool {
        let mut parts = relative.ancestors().filter(|part| part.file_name().is_some());
        parts.any(|part| {
            self.roots.iter().any(|root| matches(&self.excluded, &root.join(part), root))
        })
    }

    /// Whether the globs are why a file was not read. It may be one that is gone.
    #[cfg(feature = "cli")]
    pub fn globs_leave_out(&self, path: &Path) -> bool {
        let would_take = |root: &PathBuf| {
            let Ok(relative) = path.strip_prefix(root.strip_prefix(".").unwrap_or(root)) else {
                return false;
            };
            self.wants(&root.join(relative), root) && !self.excludes(relative)
        };
        self.has_globs() && !self.roots.iter().any(would_take)
    }

    fn wants(&self, path: &Path, root: &Path) -> bool {
        let selected = if self.selected.is_empty() {
            has_grid_extension(path)
        } else {
            matches(&self.selected, path, root)
        };
        selected && !matches(&self.excluded, path, root)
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

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn has_grid_extension(path: &Path) -> bool {
    has_extension(&without_archive_extension(path), &EXTENSIONS)
}
