//! Which inputs a run reads.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;

use super::protect::{Target, protect_inputs};
use super::values;
use crate::error::{Error, Result};
use crate::inputs::{Discovery, Input, Selection};
use crate::names::{is_stdio, name_of};
use crate::program::wording;

use crate::read;

#[derive(Args)]
#[command(next_help_heading = "Choosing files")]
pub(super) struct InputFlags {
    /// Files, directories, or - for standard input (the default)
    #[arg(value_name = "INPUT", help_heading = None::<&str>)]
    inputs: Vec<PathBuf>,
    /// Also read READMEs, licences, earlier results, _temporary/, hidden sheets and flat .npz arrays
    #[arg(long)]
    all: bool,
    /// Read the files in directories and archives that match; a leading ! leaves them out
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
    /// Print each file, member or sheet that would not be read, with the reason, and stop
    #[arg(long, conflicts_with = "list_files")]
    pub list_passed_over: bool,
}

fn standard_input() -> Input {
    Input::stream("-", Box::new(io::stdin()))
}

pub(super) fn add_input(discovery: &mut Discovery, path: &Path) -> Result<()> {
    if is_stdio(path) {
        discovery.inputs.push(standard_input());
        return Ok(());
    }
    discovery.add(path)
}

/// The one file that `show` or `bench` reads.
pub(super) struct SingleInput {
    pub found: Discovery,
    /// The path as it was given, if it goes on to a member of the file.
    pub member: Option<Arc<str>>,
}

pub(super) fn single_input(path: &Path) -> Result<SingleInput> {
    if path.is_dir() {
        return Err(wording::usage(format!("{} is a directory; name one file", name_of(path))));
    }
    let (mut found, container) =
        (Discovery::default(), path.ancestors().skip(1).find(|it| it.is_file()));
    add_input(&mut found, container.unwrap_or(path))?;
    Ok(SingleInput { found, member: container.map(|_| name_of(path)) })
}

impl InputFlags {
    pub fn names_none(&self) -> bool {
        self.inputs.is_empty() && self.files_from.is_none()
    }

    pub fn is_sharded(&self) -> bool {
        self.shard.is_some()
    }

    /// The inputs of the other shards, if this run is the one to report files that are gone, as the
    /// last shard is.
    pub fn other_shards<'a>(&self, all: &'a [Input], own: &[Input]) -> Option<&'a [Input]> {
        let is_last = self.shard.is_none_or(|(number, count)| number == count);
        is_last.then(|| &all[..all.len() - own.len()])
    }

    pub fn selection(&self) -> Result<Selection> {
        Selection::new(&self.glob, self.all)
    }

    /// `default` takes the place of standard input when nothing is named.
    pub fn discover(
        &self,
        outputs: &[Target<'_>],
        also_read: [Option<&Path>; 2],
        cache: Option<&Path>,
        default: Option<Input>,
    ) -> Result<Discovery> {
        let mut discovery = Discovery::new(self.selection()?);
        discovery.own_folder = cache.and_then(|cache| cache.canonicalize().ok());
        let listed = self.files_from.as_deref().map(read_list).transpose()?.unwrap_or_default();
        if self.names_none() {
            discovery.inputs.push(default.unwrap_or_else(standard_input));
        }
        for path in self.inputs.iter().chain(&listed) {
            add_input(&mut discovery, path).map_err(|error| hint_at_path_style(error, path))?;
        }
        let also_read: Vec<_> =
            also_read.into_iter().flatten().chain(self.files_from.as_deref()).collect();
        protect_inputs(&mut discovery.inputs, &discovery.roots, outputs, &also_read)?;
        Ok(discovery)
    }

    /// A file belongs to the shard in which its middle byte falls.
    pub fn shard_of<'a>(&self, inputs: &'a [Input]) -> Result<&'a [Input]> {
        let Some((number, count)) = self.shard else { return Ok(inputs) };
        if self.names_none() || inputs.iter().any(|input| &*input.name == "-") {
            let why = "--shard divides files, and cannot divide standard input or generated grids";
            return Err(wording::usage(why));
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

/// `--path moves`, with no `=`, names an input.
fn hint_at_path_style(error: Error, input: &Path) -> Error {
    let name = name_of(input);
    if !["cells", "moves"].contains(&name.trim_end_matches('/')) {
        return error;
    }
    wording::usage(format!("{}; did you mean --path={name}?", wording::error(&error)))
}

fn read_list(path: &Path) -> Result<Vec<PathBuf>> {
    let text =
        if is_stdio(path) { read::text(Box::new(io::stdin())) } else { read::open_text(path) };
    let mut bytes = Vec::new();
    let read = text.and_then(|mut text| text.read_to_end(&mut bytes));
    read.map_err(|cause| Error::from_io(name_of(path), cause))?;
    let ends: &[u8] = if bytes.contains(&0) { b"\0" } else { b"\r\n" };
    let names = bytes.split(|byte| ends.contains(byte)).filter(|name| !name.is_empty());
    #[cfg(unix)]
    let path_of = |name| <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(name).into();
    #[cfg(not(unix))]
    let path_of = |name| String::from_utf8_lossy(name).into_owned().into();
    Ok(names.map(path_of).collect())
}
