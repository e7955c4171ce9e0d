//! Turns paths into the ordered list of inputs.

use std::ffi::OsStr;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use globset::{Glob, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use crate::error::{Error, Result};
use crate::pool::lock;
use crate::read::{Source, Stream};

const EXTENSIONS: [&str; 8] = ["csv", "tsv", "txt", "ndjson", "jsonl", "json", "npy", "asc"];
const ARCHIVE_EXTENSIONS: [&str; 2] = ["gz", "zst"];

pub(crate) struct Input {
    pub name: Arc<str>,
    /// A file's number on its device, where the system has them.
    pub inode: u64,
    kind: InputKind,
}

enum InputKind {
    /// `depth` is how far below a walked directory it lies, or 0 if it was named.
    File {
        path: PathBuf,
        depth: usize,
        is_regular: bool,
    },
    Stream(Mutex<Option<Stream>>),
    /// Something that a walk could not look into.
    Unreadable(Error),
}

impl Input {
    pub fn stream(name: &str, stream: Stream) -> Self {
        Self { name: name.into(), inode: 0, kind: InputKind::Stream(Mutex::new(Some(stream))) }
    }

    fn file(path: PathBuf, depth: usize, is_regular: bool, inode: u64) -> Self {
        Self { name: name_of(&path), inode, kind: InputKind::File { path, depth, is_regular } }
    }

    pub fn was_walked(&self) -> bool {
        matches!(self.kind, InputKind::File { depth: 1.., .. })
    }

    /// The path below the directory that was walked, or the name of a file that was named.
    pub fn relative_path(&self) -> Option<PathBuf> {
        let InputKind::File { path, depth, .. } = &self.kind else { return None };
        Some(path.iter().skip(path.iter().count().saturating_sub(*depth.max(&1))).collect())
    }

    /// `None` for a stream.
    pub fn size(&self) -> Option<u64> {
        match self.kind {
            InputKind::Unreadable(_) => Some(0),
            _ => Some(fs::metadata(self.regular_path()?).map_or(0, |metadata| metadata.len())),
        }
    }

    pub fn path(&self) -> Option<&Path> {
        if let InputKind::File { path, .. } = &self.kind { Some(path) } else { None }
    }

    pub fn path_or_name(&self) -> &OsStr {
        self.path().map_or(OsStr::new(&*self.name), Path::as_os_str)
    }

    /// The path, unless it is a pipe or a device, which must be opened only once and in turn.
    pub fn regular_path(&self) -> Option<&Path> {
        if let InputKind::File { path, is_regular: true, .. } = &self.kind {
            Some(path)
        } else {
            None
        }
    }

    pub fn open(&self, rewind: u64) -> Result<Source> {
        match &self.kind {
            InputKind::File { path, .. } => Source::open(path, rewind),
            InputKind::Stream(stream) => Source::stream(
                lock(stream).take().unwrap_or(Box::new(std::io::empty())),
                true,
                rewind,
            ),
            InputKind::Unreadable(error) => Err(error.clone()),
        }
    }
}

/// A path as text. Bytes that are not UTF-8 are written `\xNN`, so that names stay distinct.
pub(crate) fn name_of(path: &Path) -> Arc<str> {
    if let Some(name) = path.to_str() {
        return name.into();
    }
    let mut name = String::new();
    for chunk in path.as_os_str().as_encoded_bytes().utf8_chunks() {
        name.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| write!(name, "\\x{byte:02x}").unwrap_or(()));
    }
    name.into()
}

/// Collects inputs in order.
pub(crate) struct Discovery {
    selected: GlobSet,
    excluded: GlobSet,
    pub inputs: Vec<Input>,
    /// Files that walks saw and left out.
    pub passed_over: u64,
}

impl Discovery {
    pub fn new(globs: &[String]) -> Result<Self> {
        let bad_glob = |cause: globset::Error| Error::usage(format!("--glob: {cause}"));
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
        Ok(Self { selected, excluded, inputs: Vec::new(), passed_over: 0 })
    }

    /// Adds a file, or the files under a directory. It is an error if the path is not there.
    pub fn add(&mut self, path: &Path) -> Result<()> {
        let metadata = fs::metadata(path).map_err(|cause| Error::from_io(name_of(path), &cause))?;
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
        let mut entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if is_hidden(entry.path()) || matches(&self.excluded, entry.path(), root) {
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
                Ok(_) => self.passed_over += 1,
                Err(failure) => {
                    // A loop has no I/O error, and a broken link matters only if its name is wanted.
                    let path = failure.path().unwrap_or(root);
                    let matters = path == root
                        || !is_hidden(path) && (path.is_dir() || self.wants(path, root));
                    if let Some(cause) = failure.io_error().filter(|_| matters) {
                        let kind = InputKind::Unreadable(Error::from_io("cannot open", cause));
                        self.inputs.push(Input { name: name_of(path), inode: 0, kind });
                    }
                }
            }
        }
        self.inputs[first..].sort_unstable_by(|a, b| a.path_or_name().cmp(b.path_or_name()));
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

pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension()
        .is_some_and(|found| extensions.iter().any(|wanted| found.eq_ignore_ascii_case(wanted)))
}

pub(crate) fn without_archive_extension(path: &Path) -> std::borrow::Cow<'_, Path> {
    if has_extension(path, &ARCHIVE_EXTENSIONS) {
        path.with_extension("").into()
    } else {
        path.into()
    }
}
