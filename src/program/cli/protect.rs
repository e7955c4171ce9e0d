//! Keeps a run's outputs apart from its inputs, from other grids, and from each other.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::error::{Cause, Result};
use crate::inputs::{self, Input, with_cursor};
use crate::names::{is_stdio, name_of};
use crate::program::wording;
use crate::program::write;
use crate::read::{Cursor, Packaging, Progress, ReadOptions, Reader, Record, RowSink};

/// How much of a file is searched for a grid.
const HEAD_BYTES: usize = 1 << 20;

/// What an output holds. One that is itself grids may replace its own kind.
#[derive(Clone, Copy)]
pub(super) enum Writes {
    Grids,
    Costs,
    Failures,
    Other,
}

pub(super) type Target<'a> = (&'a Path, Writes);

/// Refuses an output that would destroy something the run reads, and takes out of walks the files
/// that are the run's own.
pub(super) fn protect_inputs(
    inputs: &mut Vec<Input>,
    walked: &[PathBuf],
    targets: &[Target<'_>],
    also_read: &[&Path],
) -> Result<()> {
    let outputs: Vec<_> = targets.iter().map(|&(path, _)| path).collect();
    let refuse =
        |output: &str, why: &str| Err(wording::usage(format!("cannot write to {output}: {why}")));
    for &path in also_read {
        match Identity::of(path) {
            Some(file) => inputs.retain(|input| !(input.was_walked() && file.is(input))),
            None => leave_out_answers(inputs, path),
        }
    }
    let named =
        outputs.iter().filter(|path| !is_stdio(path)).map(|&path| (Identity::of(path), Some(path)));
    let redirected = Handle::stdout().ok().and_then(|handle| Identity::new(handle, None));
    for (identity, path) in named.chain([(redirected, None)]) {
        let Some(file) = identity else { continue };
        let name = path.map_or("standard output".into(), name_of);
        let would_lose = |folder: &Path| {
            path.is_some_and(|path| is_inside(path, folder) && !holds_results(path))
        };
        if also_read.iter().any(|read| {
            Identity::of(read).is_some_and(|read| read.handle == file.handle)
                || read.is_dir() && would_lose(read)
        }) {
            return refuse(&name, "the run reads it");
        }
        for input in inputs.iter().filter(|input| file.is(input)) {
            if !input.was_walked() || !input.path().is_some_and(holds_results) {
                return refuse(&name, &format!("it is the input {}", input.name));
            }
        }
        if walked.iter().any(|folder| would_lose(folder)) {
            return refuse(
                &name,
                "it is in an input directory, and holds something other than results",
            );
        }
        inputs.retain(|input| !file.is(input));
    }
    let mut files = HashSet::new();
    match outputs.iter().find(|path| target_of(path).is_some_and(|target| !files.insert(target))) {
        Some(path) => refuse(&name_of(path), "two outputs name it"),
        None => targets.iter().copied().try_for_each(protect_grids),
    }
}

/// Refuses an output that would replace a grid, as the first name after `-o *.csv` would.
pub(super) fn protect_grids((path, writes): Target<'_>) -> Result<()> {
    if is_stdio(path) || !path.is_file() || holds_results(path) {
        return Ok(());
    }
    let why = match with_cursor(path, |cursor| would_lose_grid(cursor, writes)) {
        Ok(false) => return Ok(()),
        Ok(true) => "it holds a grid".into(),
        Err(error) if matches!(error.reason(), Cause::ForeignFormat(_)) => return Ok(()),
        Err(error) => format!("it may hold a grid ({})", wording::error(&error)),
    };
    let name = name_of(path);
    Err(wording::usage(format!("cannot write to {name}: {why}; remove it, or name another file")))
}

fn would_lose_grid(cursor: &mut Cursor<'_>, writes: Writes) -> Result<bool> {
    if Packaging::of(cursor)?.is_some() {
        return Ok(true);
    }
    cursor.ensure(HEAD_BYTES)?;
    let (mut head, options) = (cursor.first(HEAD_BYTES).to_vec(), ReadOptions::new());
    let text = String::from_utf8_lossy(&head).into_owned();
    let reader = Reader::open(cursor, &options)?;
    let is_own_kind = match (writes, &reader) {
        (Writes::Grids, Reader::Npy(_) | Reader::Json(_) | Reader::Delimited(_)) => true,
        (Writes::Costs, Reader::Npy(_)) => text.contains("{'descr': '<f8', 'fortran_order': False"),
        (Writes::Failures, _) => text.starts_with("{\"id\":\"smallest\",\"grid\":"),
        _ => false,
    };
    // A grid that needs a flag, or has a typo, is as much worth keeping as one that reads.
    let looks_like_grid = match reader {
        Reader::Json(_) => has_nested_lists(&text),
        Reader::Delimited(_) if text.starts_with('<') => return Ok(false),
        Reader::Delimited(_) => text.split(['\n', '\r']).any(is_mostly_numbers),
        _ => true,
    };
    Ok(!is_own_kind && (looks_like_grid || has_readable_grid(&mut cursor.over(&mut head))?))
}

fn has_readable_grid(cursor: &mut Cursor<'_>) -> Result<bool> {
    let options = ReadOptions::new();
    let (mut reader, mut sink) = (Reader::open(cursor, &options)?, RowSink::default());
    while reader.seek_record(cursor, &options) == Ok(true) {
        match reader.read(cursor, &options, &mut sink, &mut Record::default()) {
            Ok(Progress::NoGrid) => {}
            Ok(_) => return Ok(true),
            Err(error) if error.is_fatal() => break,
            Err(_) => {}
        }
    }
    Ok(false)
}

fn has_nested_lists(json: &str) -> bool {
    json.split('[').skip(1).any(|after_bracket| after_bracket.trim().is_empty())
}

fn is_mostly_numbers(line: &str) -> bool {
    let fields = line.split([',', ';', '\t', '|', ' ', '"']).filter(|field| !field.is_empty());
    let numbers = fields.clone().filter(|field| field.parse::<f64>().is_ok()).count();
    let others = fields.count() - numbers;
    numbers > others || numbers == others && numbers > 1
}

/// A directory of answers may lie inside one of inputs.
fn leave_out_answers(inputs: &mut Vec<Input>, folder: &Path) {
    let is_answer = |input: &Input| {
        let (path, relative) = input.path().zip(input.relative_path())?;
        let mut below_root = path.ancestors().skip(1).take(relative.iter().count() - 1);
        Some(below_root.any(|ancestor| same_file::is_same_file(ancestor, folder).unwrap_or(false)))
    };
    if folder.is_dir() {
        inputs.retain(|input| is_answer(input) != Some(true));
    }
}

fn is_inside(path: &Path, folder: &Path) -> bool {
    path.canonicalize()
        .ok()
        .zip(folder.canonicalize().ok())
        .is_some_and(|(path, folder)| path.starts_with(folder))
}

/// The regular file that writing to a path would make or replace.
fn target_of(path: &Path) -> Option<PathBuf> {
    let is_file = !is_stdio(path) && !fs::metadata(path).is_ok_and(|metadata| !metadata.is_file());
    let path = std::path::absolute(write::follow_links(path).filter(|_| is_file)?).ok()?;
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
}

/// A report with nothing to say is empty.
pub(super) fn holds_results(path: &Path) -> bool {
    with_cursor(path, |cursor| Ok(cursor.peek()?.is_none() || inputs::holds_results(cursor)?))
        .unwrap_or(false)
}

/// A regular file, under whatever names it has.
struct Identity {
    handle: Handle,
    name: Option<std::ffi::OsString>,
}

impl Identity {
    fn of(path: &Path) -> Option<Self> {
        // Opening a FIFO would wait.
        let handle = Some(path)
            .filter(|path| path.is_file())
            .and_then(|path| Handle::from_path(path).ok())?;
        Self::new(handle, path.file_name())
    }

    fn new(handle: Handle, name: Option<&std::ffi::OsStr>) -> Option<Self> {
        handle
            .as_file()
            .metadata()
            .ok()?
            .is_file()
            .then(|| Self { handle, name: name.map(Into::into) })
    }

    fn is(&self, input: &Input) -> bool {
        let Some(path) = input.path() else {
            return &*input.name == "-" && Handle::stdin().is_ok_and(|stdin| stdin == self.handle);
        };
        // The walk's inode spares opening every file; the name covers file systems that fake it.
        #[cfg(unix)]
        let might_be = input.inode == self.handle.ino()
            || self.name.as_ref().is_some_and(|name| path.file_name() == Some(name));
        #[cfg(not(unix))]
        let might_be = true;
        might_be && Self::of(path).is_some_and(|other| other.handle == self.handle)
    }
}
