//! Which inputs a run reads, and that no output is one of them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use same_file::Handle;

use super::values;
use crate::batch::discover::{Discovery, Input, name_of};
use crate::error::{Error, Result};
use crate::{read, write};

#[derive(Args)]
#[command(next_help_heading = "Choosing files")]
pub(super) struct InputFlags {
    /// Files, directories, or - for standard input (the default)
    #[arg(value_name = "INPUT", help_heading = None::<&str>)]
    inputs: Vec<PathBuf>,
    /// Read the files under directories that match; a leading ! leaves them out
    #[arg(long, value_name = "PATTERN")]
    glob: Vec<String>,
    /// Also read the inputs that FILE lists, one a line or ended by NUL
    #[arg(long, value_name = "FILE")]
    files_from: Option<PathBuf>,
    /// Read only the Kth of N runs of the files, balanced by size
    #[arg(long, value_name = "K/N", value_parser = values::shard)]
    shard: Option<(u32, u32)>,
    /// Print the files that would be read, each ended by NUL, and stop
    #[arg(long)]
    pub list_files: bool,
}

pub(super) fn is_stdio(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn add_input(discovery: &mut Discovery, path: &Path) -> Result<()> {
    if is_stdio(path) {
        discovery.inputs.push(Input::stream("-", Box::new(io::stdin())));
        return Ok(());
    }
    discovery.add(path)
}

/// The one file that `show` or `bench` reads.
pub(super) fn single_input(path: &Path) -> Result<Discovery> {
    if path.is_dir() {
        return Err(Error::usage(format!("{} is a directory; name one file", name_of(path))));
    }
    let mut discovery = Discovery::new(&[])?;
    add_input(&mut discovery, path)?;
    Ok(discovery)
}

impl InputFlags {
    pub fn names_none(&self) -> bool {
        self.inputs.is_empty() && self.files_from.is_none()
    }

    pub fn is_sharded(&self) -> bool {
        self.shard.is_some()
    }

    /// Whether the flags leave part of a dataset out.
    pub fn is_partial(&self) -> bool {
        self.is_sharded() || !self.glob.is_empty()
    }

    pub fn discover(&self, outputs: &[&Path], expected: Option<&Path>) -> Result<Discovery> {
        let mut discovery = Discovery::new(&self.glob)?;
        let listed = self.files_from.as_deref().map(read_list).transpose()?.unwrap_or_default();
        let default = self.names_none().then(|| PathBuf::from("-"));
        for path in self.inputs.iter().chain(&listed).chain(&default) {
            add_input(&mut discovery, path)?;
        }
        let also_read: Vec<_> = expected.into_iter().chain(self.files_from.as_deref()).collect();
        protect_inputs(&mut discovery.inputs, outputs, &also_read)?;
        Ok(discovery)
    }

    /// A file belongs to the shard in which its middle byte falls.
    pub fn shard_of<'a>(&self, inputs: &'a [Input]) -> Result<&'a [Input]> {
        let Some((number, count)) = self.shard else { return Ok(inputs) };
        if inputs.iter().any(|input| &*input.name == "-") {
            return Err(Error::usage("--shard divides files, and cannot divide standard input"));
        }
        let sizes: Vec<_> =
            inputs.iter().map(|input| u128::from(input.size().unwrap_or(0)) + 1).collect();
        let total: u128 = sizes.iter().sum();
        let shards = sizes.iter().scan(0, |before, size| {
            *before += size;
            Some((2 * *before - size) * u128::from(count) / (2 * total) + 1)
        });
        let before_shard =
            |number: u128| shards.clone().take_while(|&shard| shard < number).count();
        Ok(&inputs[before_shard(number.into())..before_shard(u128::from(number) + 1)])
    }
}

fn read_list(path: &Path) -> Result<Vec<PathBuf>> {
    let stream = if is_stdio(path) {
        Ok(Box::new(io::stdin()) as read::Stream)
    } else {
        File::open(path).map(|file| Box::new(file) as _)
    };
    let mut bytes = Vec::new();
    let read = stream.and_then(|stream| read::decoded(stream)?.read_to_end(&mut bytes));
    read.map_err(|cause| Error::from_io(name_of(path), &cause))?;
    let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes);
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    let names = bytes.split(|byte| ends.contains(byte)).filter(|name| !name.is_empty());
    #[cfg(unix)]
    let path_of = |name| <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    let path_of = |name| String::from_utf8_lossy(name).into_owned().into();
    Ok(names.map(path_of).collect())
}

/// Refuses an output that would destroy something the run reads, and takes out of walks the files
/// that are the run's own.
pub(super) fn protect_inputs(
    inputs: &mut Vec<Input>,
    outputs: &[&Path],
    also_read: &[&Path],
) -> Result<()> {
    let refuse =
        |output: &str, why: &str| Err(Error::usage(format!("cannot write to {output}: {why}")));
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
        let holds_answers = |folder: &Path| {
            path.is_some_and(|path| is_inside(path, folder) && !holds_results(path))
        };
        if also_read.iter().any(|read| {
            Identity::of(read).is_some_and(|read| read.handle == file.handle)
                || read.is_dir() && holds_answers(read)
        }) {
            return refuse(&name, "the run reads it");
        }
        for input in inputs.iter().filter(|input| file.is(input)) {
            if !input.was_walked() || !input.path().is_some_and(holds_results) {
                return refuse(&name, &format!("it is the input {}", input.name));
            }
        }
        inputs.retain(|input| !file.is(input));
    }
    let targets: Vec<_> = outputs.iter().filter_map(|path| target_of(path)).collect();
    match targets.iter().enumerate().find(|(index, target)| targets[..*index].contains(target)) {
        Some((_, target)) => refuse(&name_of(target), "two outputs name it"),
        None => Ok(()),
    }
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

fn holds_results(path: &Path) -> bool {
    let mut head = Vec::new();
    let read = File::open(path)
        .and_then(|file| read::decoded(Box::new(file))?.take(128).read_to_end(&mut head));
    read.is_ok() && write::is_results(&head)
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
