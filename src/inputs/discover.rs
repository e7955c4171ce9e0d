//! Turns paths into the ordered list of inputs.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use walkdir::WalkDir;

use super::config::{self, Finder};
use super::contest::ContestFolders;
use super::input::Input;
use super::origin::Origin;
use super::passed_over::Reason;
use super::recognize::{holds_results, with_cursor};
use super::selection::{self, Choice, Selection, has_grid_extension};
use super::settings::Settings;
use super::tables::{self, DELTA_LOG, table_of_part};
use crate::error::{Error, Result};
use crate::names::name_of;

/// Collects inputs in order.
#[derive(Default)]
pub(crate) struct Discovery {
    pub selection: Selection,
    pub inputs: Vec<Input>,
    /// The files that walks saw and left out.
    pub passed_over: Vec<(Arc<str>, Reason)>,
    /// The `.out` and `.ans` files of the contest folders that were walked.
    pub answer_files: Vec<PathBuf>,
    /// The real path of a directory that walks do not enter.
    pub own_folder: Option<PathBuf>,
    /// The directories that were walked.
    pub roots: Vec<PathBuf>,
    /// The files and directories that the globs or a `pathsum.toml` left out, each below its root.
    left_out: Vec<PathBuf>,
    /// The inputs that are symbolic links.
    links: HashSet<PathBuf>,
    finder: Finder,
    contests: ContestFolders,
}

impl Discovery {
    pub fn new(selection: Selection) -> Self {
        Self { selection, ..Self::default() }
    }

    /// Call once all inputs are added, for what their names alone do not say.
    pub fn settle(&mut self, settings: &Settings) -> Result<()> {
        if !settings.ignores_config {
            self.configure()?;
            self.pass_over(Reason::Skipped, |input| {
                let placed = input.config.as_ref().zip(input.location());
                input.was_found() && placed.is_some_and(|(config, it)| config.skips(it, ""))
            });
        }
        self.refuse_frames_in_parts(settings);
        Ok(())
    }

    /// A run finds earlier results as it reads them. This opens every file to find them now, for
    /// when the list of files must not depend on them.
    pub fn pass_over_results(&mut self) {
        if !self.selection.takes_all {
            self.pass_over(Reason::Results, |input| {
                input.was_walked()
                    && input.path().is_some_and(|path| with_cursor(path, holds_results) == Ok(true))
            });
        }
    }

    fn pass_over(&mut self, reason: Reason, is_passed_over: impl Fn(&Input) -> bool) {
        for input in self.inputs.extract_if(.., |input| is_passed_over(input)) {
            if reason == Reason::Skipped {
                let path = Path::new(input.path_or_name());
                let below_roots = self.roots.iter().filter_map(|it| path.strip_prefix(it).ok());
                self.left_out.extend(below_roots.map(PathBuf::from));
            }
            self.passed_over.push((input.name, reason));
        }
    }

    /// One error takes the place of each frame's parts.
    fn refuse_frames_in_parts(&mut self, settings: &Settings) {
        let mut parts = BTreeMap::<PathBuf, Vec<usize>>::new();
        for (index, input) in self.inputs.iter().enumerate().filter(|(_, it)| it.was_walked()) {
            if let Some(table) = input.path().and_then(table_of_part) {
                parts.entry(table.into()).or_default().push(index);
            }
        }
        let mut later_parts = HashSet::new();
        for (table, parts) in parts {
            // A table's parts are all of one kind. A directory may have been named twice.
            let name = |index: usize| &self.inputs[index].name;
            let second = parts.iter().find(|&&part| name(part) != name(parts[0]));
            let is_frame = |&part: &usize| {
                Origin::of(&self.inputs[part], 0, &AtomicU64::new(0)).is_frame(settings)
            };
            if second.is_some_and(is_frame) {
                self.inputs[parts[0]] = Input::unreadable(&table, tables::frame_in_parts());
                later_parts.extend(parts.into_iter().skip(1));
            }
        }
        if !later_parts.is_empty() {
            let mut indices = 0..;
            self.inputs.retain(|_| indices.next().is_some_and(|it| !later_parts.contains(&it)));
        }
    }

    /// Each `pathsum.toml` that was found, and whether any of its tables has applied so far.
    pub fn configs(&self) -> impl Iterator<Item = (&str, bool)> {
        self.finder.files()
    }

    /// Gives each file the nearest `pathsum.toml`.
    fn configure(&mut self) -> Result<()> {
        let finder = &mut self.finder;
        // Comparing names is quicker than taking paths apart.
        fn up_to_file(input: &Input) -> Option<&[u8]> {
            let path = input.location()?.as_os_str().as_encoded_bytes();
            Some(
                &path
                    [..path.iter().rposition(|&it| is_separator(it.into())).map_or(0, |at| at + 1)],
            )
        }
        for neighbours in self.inputs.chunk_by_mut(|a, b| up_to_file(a) == up_to_file(b)) {
            if let Some(folder) = neighbours[0].location().and_then(Path::parent)
                && let Some(config) = finder.config(folder.as_ref())?
            {
                neighbours.iter_mut().for_each(|input| input.config = Some(config.clone()));
            }
        }
        if self.links.is_empty() {
            return Ok(());
        }
        for input in &mut self.inputs {
            if let (Some(path), None) = (input.path(), &input.config)
                && self.links.contains(path)
            {
                input.config = finder.config_of_target(path)?;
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
            let mut input = Input::file(path.into(), 0, metadata.is_file(), inode);
            input.is_test = metadata.is_file() && self.contests.has_test(path);
            self.inputs.push(input);
        }
        Ok(())
    }

    fn walk(&mut self, root: &Path) {
        let (first, mut delta_tables) = (self.inputs.len(), Vec::new());
        self.roots.push(root.into());
        let mut entries = WalkDir::new(root).follow_links(true).min_depth(1).into_iter();
        while let Some(entry) = entries.next() {
            match entry {
                Ok(entry) if entry.file_type().is_dir() => {
                    if entry.file_name() == DELTA_LOG {
                        delta_tables.extend(entry.path().parent().map(PathBuf::from));
                        entries.skip_current_dir();
                    } else if is_hidden(entry.path()) || self.is_own_folder(entry.path()) {
                        entries.skip_current_dir();
                    } else if self.selection.excludes(entry.path(), root) {
                        self.leave_out(entry.path(), root);
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if is_hidden(entry.path()) => {}
                Ok(entry) => self.add_file(entry, root),
                Err(failure) => self.add_failure(failure, root),
            }
        }
        delta_tables.extend(is_delta_partition(root).then(|| root.into()));
        for table in delta_tables {
            let is_inside = |input: &mut Input| Path::new(input.path_or_name()).starts_with(&table);
            if self.inputs.extract_if(first.., is_inside).count() > 0 {
                self.inputs.push(Input::unreadable(&table, tables::delta_table()));
            }
        }
        self.answer_files.sort_unstable();
        self.inputs[first..].sort_unstable_by(|a, b| a.path_or_name().cmp(b.path_or_name()));
    }

    fn add_file(&mut self, entry: walkdir::DirEntry, root: &Path) {
        let path = entry.path();
        if self.selection.has_globs() && !self.selection.wants(path, root) {
            self.leave_out(path, root);
        }
        let is_test = self.contests.has_test(path);
        match self.selection.choice_of_file(path, root, is_test) {
            Choice::PassOver(Reason::Extension)
                if entry.file_type().is_file() && self.contests.has_answers(path) =>
            {
                self.answer_files.push(path.into());
            }
            Choice::PassOver(reason) => self.passed_over.push((name_of(path), reason)),
            _ if !entry.file_type().is_file() => {
                self.passed_over.push((name_of(path), Reason::Extension))
            }
            _ => {
                #[cfg(unix)]
                let inode = walkdir::DirEntryExt::ino(&entry);
                #[cfg(not(unix))]
                let inode = 0;
                if entry.path_is_symlink() {
                    self.links.insert(path.into());
                }
                let depth = entry.depth();
                let mut input = Input::file(entry.into_path(), depth, true, inode);
                input.is_test = is_test;
                self.inputs.push(input);
            }
        }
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
        if has_grid_extension(path) || self.selection.selects() || path.is_dir() {
            self.left_out.push(path.strip_prefix(root).unwrap_or(path).into());
        }
    }

    pub fn left_out(&self) -> impl Iterator<Item = &Path> {
        self.left_out.iter().map(PathBuf::as_path)
    }

    /// Whether a glob excludes this path below a root, or a directory that it is in.
    pub fn excludes(&self, relative: &Path) -> bool {
        let mut parts = relative.ancestors().filter(|part| part.file_name().is_some());
        parts.any(|part| {
            self.roots.iter().any(|root| self.selection.excludes(&root.join(part), root))
        })
    }

    /// The files that a `pathsum.toml` left out.
    pub fn skipped(&self) -> impl Iterator<Item = &str> {
        self.passed_over.iter().filter(|it| it.1 == Reason::Skipped).map(|it| &*it.0)
    }

    /// Whether the globs are why a file was not read. It may be one that is gone.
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
    path.file_name().is_some_and(|name| {
        selection::is_hidden(name.as_encoded_bytes()) || name == config::FILE_NAME
    })
}

/// Whether a directory is a `column=value` folder, at any depth, of a Delta table.
fn is_delta_partition(folder: &Path) -> bool {
    let real = folder.canonicalize().unwrap_or_default();
    let table = tables::above_partitions(&real);
    table != real && table.join(DELTA_LOG).is_dir()
}
