//! Where bytes go. A regular file appears whole or not at all.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use flate2::Compression;
use flate2::write::GzEncoder;
use tempfile::{NamedTempFile, TempPath};

use crate::names::{has_extension, name_of};
use crate::pool::lock;

/// Temporary files that a signal must not leave behind.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes the unfinished files. While the guard lives, no other can be made or put in place.
pub(crate) fn discard_unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    let unfinished = lock(&UNFINISHED);
    unfinished.iter().for_each(|path| fs::remove_file(path).unwrap_or(()));
    unfinished
}

/// A file in the system's temporary directory, which not even a signal leaves behind.
pub(crate) struct Scratch(pub NamedTempFile);

impl Scratch {
    pub fn create(extension: &str) -> io::Result<Self> {
        let (mut unfinished, suffix) = (lock(&UNFINISHED), format!(".{extension}"));
        let file = tempfile::Builder::new().prefix("pathsum-").suffix(&suffix).tempfile()?;
        unfinished.push(file.path().into());
        Ok(Self(file))
    }
}

pub(crate) struct WriteError {
    pub target: String,
    pub cause: io::Error,
}

/// Dropping it without [`finish`](Self::finish) leaves an existing file as it was.
pub(crate) struct Output {
    name: String,
    encoder: BufWriter<Encoder>,
    staged: Option<Staged>,
}

enum Encoder {
    Stdout(io::Stdout),
    Plain(File),
    Gzip(Box<GzEncoder<File>>),
    Zstd(zstd::Encoder<'static, File>),
}

/// A hidden file beside the target, which it will replace.
struct Staged {
    temporary: TempPath,
    target: PathBuf,
}

impl Output {
    /// `None` and `-` are standard output.
    pub fn create(path: Option<&Path>) -> Result<Self, WriteError> {
        let Some(path) = path.filter(|path| *path != Path::new("-")) else {
            let encoder = BufWriter::new(Encoder::Stdout(io::stdout()));
            return Ok(Self { name: "standard output".into(), encoder, staged: None });
        };
        let name = name_of(path).to_string();
        match open(path).and_then(|(file, staged)| Ok((Encoder::for_path(path, file)?, staged))) {
            Ok((encoder, staged)) => {
                Ok(Self { name, encoder: BufWriter::with_capacity(1 << 15, encoder), staged })
            }
            Err(cause) => Err(WriteError { target: name, cause }),
        }
    }

    /// Runs `write`, and names this output in its error.
    pub fn write<T>(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<T>,
    ) -> Result<T, WriteError> {
        write(&mut self.encoder).map_err(|cause| WriteError { target: self.name.clone(), cause })
    }

    /// Passes on what is buffered, if anyone can be reading it yet.
    pub fn flush(&mut self) -> Result<(), WriteError> {
        if self.staged.is_some() { Ok(()) } else { self.write(|out| out.flush()) }
    }

    pub fn finish(self) -> Result<(), WriteError> {
        Self::finish_together([self])
    }

    /// No file is replaced unless all could be written, and no signal comes between two of them.
    pub fn finish_together(outputs: impl IntoIterator<Item = Self>) -> Result<(), WriteError> {
        let mut written = Vec::new();
        for Self { name, encoder, staged } in outputs {
            if let Err(cause) = close(encoder, staged.is_some()) {
                return Err(WriteError { target: name, cause });
            }
            written.extend(staged.map(|staged| (name, staged)));
        }
        let mut unfinished = lock(&UNFINISHED);
        for (name, Staged { temporary, target }) in written {
            unfinished.retain(|path| path != &*temporary);
            let renamed = temporary.persist(target);
            renamed.map_err(|failure| WriteError { target: name, cause: failure.error })?;
        }
        Ok(())
    }
}

fn close(encoder: BufWriter<Encoder>, is_staged: bool) -> io::Result<()> {
    let file = match encoder.into_inner()? {
        Encoder::Stdout(mut stdout) => return stdout.flush(),
        Encoder::Plain(file) => file,
        Encoder::Gzip(encoder) => encoder.finish()?,
        Encoder::Zstd(encoder) => encoder.finish()?,
    };
    // Some file systems report a full disk only now.
    if is_staged { file.sync_all() } else { Ok(()) }
}

fn open(path: &Path) -> io::Result<(File, Option<Staged>)> {
    let existing = match fs::metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => None,
        metadata => Some(metadata?),
    };
    let open_existing = || OpenOptions::new().append(true).open(path);
    let target = follow_links(path).filter(|_| existing.as_ref().is_none_or(fs::Metadata::is_file));
    let Some(target) = target else { return Ok((open_existing()?, None)) };
    if existing.is_some() {
        // A rename would replace even a file that is write-protected.
        open_existing()?;
    }
    let folder =
        target.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let mut unfinished = lock(&UNFINISHED);
    // Made as any new file is, so that the umask sets its mode.
    let made =
        tempfile::Builder::new().prefix(".pathsum-").make_in(folder, |path| File::create_new(path));
    let (file, temporary) = made?.into_parts();
    unfinished.push(temporary.to_path_buf());
    if let Some(existing) = existing {
        file.set_permissions(existing.permissions())?;
    }
    Ok((file, Some(Staged { temporary, target })))
}

/// Where a chain of links ends, even at nothing. `None` if it leads to an open descriptor, such as
/// `/dev/stdout`, whose file is not ours to replace.
pub(crate) fn follow_links(path: &Path) -> Option<PathBuf> {
    const MAX_LINKS: usize = 40;
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        if path.starts_with("/proc") || path.starts_with("/dev/fd") {
            return None;
        }
        let Ok(link) = fs::read_link(&path) else { break };
        path.pop();
        path.push(link);
    }
    Some(path)
}

impl Encoder {
    fn for_path(path: &Path, file: File) -> io::Result<Self> {
        Ok(if has_extension(path, &["gz"]) {
            Self::Gzip(Box::new(GzEncoder::new(file, Compression::default())))
        } else if has_extension(path, &["zst"]) {
            let mut encoder = zstd::Encoder::new(file, zstd::DEFAULT_COMPRESSION_LEVEL)?;
            encoder.include_checksum(true)?;
            Self::Zstd(encoder)
        } else {
            Self::Plain(file)
        })
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Self::Stdout(writer) => writer,
            Self::Plain(writer) => writer,
            Self::Gzip(writer) => writer,
            Self::Zstd(writer) => writer,
        }
    }
}

impl Write for Encoder {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}
