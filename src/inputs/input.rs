//! One input of a run: a file or a stream.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::config::DirectoryConfig;
use crate::error::{Error, Result, Warning};
use crate::names::name_of;
use crate::pool::lock;
use crate::read::{Buffered, Decoding, Source, Stream};
use crate::sizes::Sizes;

pub(crate) struct Input {
    pub name: Arc<str>,
    /// A file's number on its device, where the system has them.
    pub inode: u64,
    /// The `pathsum.toml` that applies, if any.
    pub config: Option<Arc<DirectoryConfig>>,
    /// Whether it is a `.in` file of a contest folder.
    pub is_test: bool,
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
    /// Something that a walk could not look into, or would not.
    Unreadable(Error),
    /// A link to nothing, which may have led to a directory of inputs.
    Dangling,
}

impl Input {
    pub fn stream(name: &str, stream: Stream) -> Self {
        Self {
            name: name.into(),
            inode: 0,
            config: None,
            is_test: false,
            kind: InputKind::Stream(Mutex::new(Some(stream))),
        }
    }

    pub(super) fn file(path: PathBuf, depth: usize, is_regular: bool, inode: u64) -> Self {
        Self {
            name: name_of(&path),
            inode,
            config: None,
            is_test: false,
            kind: InputKind::File { path, depth, is_regular },
        }
    }

    pub(super) fn unreadable(path: &Path, error: Error) -> Self {
        Self {
            name: name_of(path),
            inode: 0,
            config: None,
            is_test: false,
            kind: InputKind::Unreadable(error),
        }
    }

    pub(super) fn dangling(path: &Path) -> Self {
        Self {
            name: name_of(path),
            inode: 0,
            config: None,
            is_test: false,
            kind: InputKind::Dangling,
        }
    }

    pub fn error(&self) -> Option<&Error> {
        if let InputKind::Unreadable(error) = &self.kind { Some(error) } else { None }
    }

    pub fn dangling_link(&self) -> Option<Warning> {
        let hint = "mend or remove it, or leave it out with `glob`";
        matches!(self.kind, InputKind::Dangling)
            .then(|| Warning::new("the link leads nowhere", hint))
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
        let size = |path| std::fs::metadata(path).map_or(0, |metadata| metadata.len());
        self.is_regular().then(|| self.path().map_or(0, size))
    }

    pub fn path(&self) -> Option<&Path> {
        if let InputKind::File { path, .. } = &self.kind { Some(path) } else { None }
    }

    /// Where it lies, even if it cannot be read. `None` for a stream.
    pub(super) fn location(&self) -> Option<&Path> {
        (!matches!(self.kind, InputKind::Stream(_))).then(|| self.path_or_name().as_ref())
    }

    /// Whether a walk came upon it, readable or not.
    pub(super) fn was_found(&self) -> bool {
        !matches!(self.kind, InputKind::Stream(_) | InputKind::File { depth: 0, .. })
    }

    pub fn path_or_name(&self) -> &OsStr {
        self.path().map_or(OsStr::new(&*self.name), Path::as_os_str)
    }

    /// Whether it can be opened at any time, and again.
    pub fn is_regular(&self) -> bool {
        !matches!(self.kind, InputKind::Stream(_) | InputKind::File { is_regular: false, .. })
    }

    /// See [`Source::open`].
    pub(super) fn open(
        &self,
        decoding: Decoding,
        sizes: &Sizes,
        buffer: &mut Vec<u8>,
    ) -> Result<(Source, Buffered)> {
        let stream = match &self.kind {
            InputKind::File { path, is_regular: false, .. } => {
                Some(Box::new(LazyFile(path.clone(), None)) as Stream)
            }
            InputKind::File { path, .. } => return Source::open(path, decoding, sizes, buffer),
            InputKind::Unreadable(error) => return Err(error.clone()),
            InputKind::Stream(stream) => lock(stream).take(),
            InputKind::Dangling => None,
        };
        Ok((
            Source::pipe(stream.unwrap_or(Box::new(io::empty())), decoding, sizes)?,
            Buffered::default(),
        ))
    }
}

/// Opening a FIFO waits for its writer, so that is left to the thread that reads a pipe.
struct LazyFile(PathBuf, Option<File>);

impl Read for LazyFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let file = self.1.take().map_or_else(|| File::open(&self.0), Ok)?;
        self.1.insert(file).read(buffer)
    }
}
