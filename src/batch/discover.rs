//! Turns paths into the ordered list of inputs.

use std::collections::HashSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf, is_separator};

use walkdir::WalkDir;

use super::config::Finder;
use super::input::Input;
use super::selection::{PassedOver, Selection, extension_of, is_config};
use crate::error::{Error, Result};
use crate::names::name_of;

/// Collects inputs in order.
#[derive(Default)]
pub(crate) struct Discovery {
    pub selection: Selection,
    pub inputs: Vec<Input>,
    /// Files that walks saw and left out, and whether asking for all formats would take some.
    pub passed_over: PassedOver,
    pub has_further_formats: bool,
    /// The real path of a directory that walks do not enter.
    pub own_folder: Option<PathBuf>,
    /// The directories that were walked.
    pub roots: Vec<PathBuf>,
    /// The files and directories that the globs left out, each below its root.
    left_out: Vec<PathBuf>,
    /// The inputs that are symbolic links.
    links: HashSet<PathBuf>,
}

impl Discovery {
    pub fn new(selection: Selection) -> Self {
        Self { selection, ..Self::default() }
    }

    /// Gives each file the nearest `pathsum.toml`.
    pub fn configure(&mut self) -> Result<()> {
        let mut finder = Finder::default();
        // Comparing names is quicker than taking paths apart.
        fn up_to_file(input: &Input) -> Option<&[u8]> {
            let path = input.path()?.as_os_str().as_encoded_bytes();
            Some(
                &path
                    [..path.iter().rposition(|&it| is_separator(it.into())).map_or(0, |at| at + 1)],
            )
        }
        for neighbours in self.inputs.chunk_by_mut(|a, b| up_to_file(a) == up_to_file(b)) {
            if let Some(folder) = neighbours[0].path().and_then(Path::parent)
                && let Some(placement) = finder.placement(folder.as_ref())?
            {
                neighbours.iter_mut().for_each(|input| input.placement = Some(placement.clone()));
            }
        }
        if self.links.is_empty() {
            return Ok(());
        }
        for input in &mut self.inputs {
            if let (Some(path), None) = (input.path(), &input.placement)
                && self.links.contains(path)
            {
                input.placement = finder.placement_of_target(path)?;
            }
        }
        Ok(())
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
            if metadata.is_file() && path.is_symlink() {
                self.links.insert(path.into());
            }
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
                    if is_hidden(entry.path()) || self.is_own_folder(entry.path()) {
                        entries.skip_current_dir();
                    } else if self.selection.excludes(entry.path(), root) {
                        self.leave_out(entry.path(), root);
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if is_hidden(entry.path()) => {}
                Ok(entry)
                    if entry.file_type().is_file() && self.selection.wants(entry.path(), root) =>
                {
                    #[cfg(unix)]
                    let inode = walkdir::DirEntryExt::ino(&entry);
                    #[cfg(not(unix))]
                    let inode = 0;
                    if entry.path_is_symlink() {
                        self.links.insert(entry.path().into());
                    }
                    let depth = entry.depth();
                    self.inputs.push(Input::file(entry.into_path(), depth, true, inode));
                }
                Ok(entry) => {
                    *self.passed_over.entry(extension_of(entry.path())).or_default() += 1;
                    self.has_further_formats |=
                        self.selection.would_want_with_all(entry.path(), root);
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
        if path != root && (is_hidden(path) || self.selection.excludes(path, root)) {
            return;
        }
        let is_dangling = path.is_symlink() && cause.kind() != io::ErrorKind::PermissionDenied;
        self.inputs.push(if is_dangling && !self.selection.wants(path, root) {
            Input::dangling(path)
        } else {
            Input::unreadable(path, Error::from_io("cannot open", cause))
        });
    }

    fn is_own_folder(&self, path: &Path) -> bool {
        self.own_folder.as_ref().is_some_and(|own| path.canonicalize().is_ok_and(|it| it == *own))
    }

    fn leave_out(&mut self, path: &Path, root: &Path) {
        if self.selection.has_globs()
            && (self.selection.has_grid_extension(path)
                || self.selection.selects()
                || path.is_dir())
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
            self.roots.iter().any(|root| self.selection.excludes(&root.join(part), root))
        })
    }

    /// Whether the globs are why a file was not read. It may be one that is gone.
    #[cfg(feature = "cli")]
    pub fn globs_leave_out(&self, path: &Path) -> bool {
        let would_take = |root: &PathBuf| {
            let Ok(relative) = path.strip_prefix(root.strip_prefix(".").unwrap_or(root)) else {
                return false;
            };
            self.selection.wants(&root.join(relative), root) && !self.excludes(relative)
        };
        self.selection.has_globs() && !self.roots.iter().any(would_take)
    }
}

/// A `pathsum.toml` is neither an input nor passed over.
fn is_hidden(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b".") || is_config(name))
}
