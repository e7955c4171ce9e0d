//! `--cache`: the results of each finished file, kept under a hash of all that decides them.
//!
//! An entry is a line with the hash of its file's content, a line for each event, and a hash of all
//! those lines. It appears whole, by a rename, so a killed run leaves none half written and several
//! runs can share a directory. Only the content can show that a file is unchanged: a write through a
//! memory map need not touch its times.

mod event;

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;
use twox_hash::XxHash3_128;

use self::event::Saved;
use crate::batch::{Event, Input, ResultCache, Settings};
use crate::error::{Error, Result};
use crate::names::name_of;
use crate::pool::lock;

const HASH_LINE_BYTES: u64 = 33;
/// A draft that is this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

/// Where this code lies, if that is not the running program.
pub(crate) static CODE_FILE: OnceLock<PathBuf> = OnceLock::new();

pub(crate) struct Cache {
    folder: PathBuf,
    /// A hash of the program and its settings.
    run: u128,
    /// The inputs that are being solved, by their index.
    unsolved: Mutex<HashMap<usize, Key>>,
    draft: Mutex<Option<Draft>>,
    hits: AtomicU64,
    failure: Mutex<Option<Error>>,
}

struct Key {
    entry: PathBuf,
    file: PathBuf,
    content: u128,
    stamp: Stamp,
}

/// Shows whether a file changed between its hashing and its last result.
type Stamp = (u64, Option<SystemTime>, [i64; 3]);

struct Draft {
    key: Key,
    file: BufWriter<NamedTempFile>,
    hash: XxHash3_128,
}

impl Cache {
    pub fn open(folder: &Path, settings: &Settings, is_check: bool) -> Result<Self> {
        let cannot = |cause| {
            Error::from_io(format_args!("cannot keep a cache in {}", name_of(folder)), cause)
        };
        let drafts = folder.join("drafts");
        fs::create_dir_all(&drafts)
            .and_then(|()| NamedTempFile::new_in(&drafts))
            .map_err(cannot)?;
        for draft in fs::read_dir(&drafts).map_err(cannot)?.flatten() {
            let age =
                draft.metadata().and_then(|it| it.modified()).ok().and_then(|it| it.elapsed().ok());
            let is_ours = draft.file_name().as_encoded_bytes().starts_with(b".tmp");
            if is_ours && age.is_some_and(|age| age > ABANDONED) {
                fs::remove_file(draft.path()).unwrap_or(());
            }
        }
        // Two builds of one version may differ.
        let code_file = CODE_FILE.get().cloned().map_or_else(std::env::current_exe, Ok);
        let program = code_file.and_then(File::open).and_then(hash_of).map_err(cannot)?;
        let Settings { solver, options, strict, selection, ignores_config, .. } = settings;
        let choice = (&selection.patterns, selection.takes_all);
        let rules = (solver.problem, solver.memory, options, strict, choice, ignores_config);
        let run = XxHash3_128::oneshot(format!("{program} {is_check} {rules:?}").as_bytes());
        let (unsolved, draft, hits, failure) = Default::default();
        Ok(Self { folder: folder.into(), run, unsolved, draft, hits, failure })
    }

    /// How many files were answered from the cache.
    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    /// Why some entry could not be written.
    pub fn failure(&self) -> Option<Error> {
        lock(&self.failure).clone()
    }

    fn key_of(&self, input: &Input) -> Option<Key> {
        let file = input.path().filter(|_| input.is_regular())?;
        let (stamp, content) = (stamp_of(file)?, File::open(file).and_then(hash_of).ok()?);
        // Results are passed over in a walk, but read if they are named.
        let config = (input.placement.as_ref().map(|it| it.identity()), input.was_walked());
        let name = XxHash3_128::oneshot(format!("{} {file:?} {config:?}", self.run).as_bytes());
        Some(Key {
            entry: self.folder.join(format!("{name:032x}")),
            file: file.into(),
            content,
            stamp,
        })
    }

    fn write(&self, event: &Event, draft: &mut Option<Draft>) -> io::Result<()> {
        match (event, draft.as_mut()) {
            (Event::InputStart(index), _) => {
                *draft = None;
                let Some(key) = lock(&self.unsolved).remove(index) else { return Ok(()) };
                let (first_line, drafts) = (hash_line(key.content), self.folder.join("drafts"));
                // Made as any new file is, so that the umask says who shares it.
                let file =
                    tempfile::Builder::new().make_in(drafts, |path| File::create_new(path))?;
                let file = BufWriter::new(file);
                draft
                    .insert(Draft { key, file, hash: XxHash3_128::new() })
                    .add(first_line.as_bytes())
            }
            (_, None) => Ok(()),
            (Event::InputEnd, _) => draft.take().map_or(Ok(()), Draft::publish),
            (_, Some(open)) => match Saved::of(event) {
                Some(saved) => open.add(&[serde_json::to_vec(&saved)?, b"\n".into()].concat()),
                None => {
                    *draft = None;
                    Ok(())
                }
            },
        }
    }
}

impl ResultCache for Cache {
    fn recall(
        &self,
        index: usize,
        input: &Input,
    ) -> Option<Box<dyn Iterator<Item = Result<Event>>>> {
        let key = self.key_of(input)?;
        let Ok(Some(lines)) = open_entry(&key) else {
            lock(&self.unsolved).insert(index, key);
            return None;
        };
        self.hits.fetch_add(1, Ordering::Relaxed);
        Some(Box::new(lines.lines().map(move |line| {
            let saved = line.and_then(|line| Ok(serde_json::from_str::<Saved>(&line)?));
            Ok(saved
                .map_err(|cause| Error::from_io("cannot read the cache", cause))?
                .into_event(index))
        })))
    }

    fn remember(&self, event: &Event) {
        let mut draft = lock(&self.draft);
        if let Err(cause) = self.write(event, &mut draft) {
            *draft = None;
            lock(&self.failure).get_or_insert(Error::from_io("cannot write to the cache", cause));
        }
    }
}

impl Draft {
    fn add(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.hash.write(bytes);
        self.file.write_all(bytes)
    }

    fn publish(mut self) -> io::Result<()> {
        if stamp_of(&self.key.file) == Some(self.key.stamp) {
            self.file.write_all(hash_line(self.hash.finish_128()).as_bytes())?;
            self.file.into_inner()?.persist(&self.key.entry)?;
        }
        Ok(())
    }
}

/// The lines of an entry's events, if it is whole and is for this content.
fn open_entry(key: &Key) -> io::Result<Option<impl BufRead + use<>>> {
    let read_line = |file: &File| io::read_to_string(file.take(HASH_LINE_BYTES));
    let mut file = File::open(&key.entry)?;
    let length = file.metadata()?.len().saturating_sub(HASH_LINE_BYTES);
    let hash = hash_of((&file).take(length))?;
    let is_whole = read_line(&file)? == hash_line(hash);
    file.rewind()?;
    let is_current = is_whole && read_line(&file)? == hash_line(key.content);
    Ok(is_current.then(|| BufReader::new(file.take(length.saturating_sub(HASH_LINE_BYTES)))))
}

fn hash_line(hash: u128) -> String {
    format!("{hash:032x}\n")
}

fn hash_of(content: impl Read) -> io::Result<u128> {
    let (mut content, mut hash) = (BufReader::with_capacity(64 << 10, content), XxHash3_128::new());
    while let bytes @ [_, ..] = content.fill_buf()? {
        hash.write(bytes);
        let length = bytes.len();
        content.consume(length);
    }
    Ok(hash.finish_128())
}

fn stamp_of(path: &Path) -> Option<Stamp> {
    let metadata = fs::metadata(path).ok()?;
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        [metadata.ino().cast_signed(), metadata.ctime(), metadata.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let identity = [0; 3];
    // Files under `/proc` claim a length of zero, and say something new each time.
    let is_steady = metadata.len() > 0 || File::open(path).ok()?.read(&mut [0]).ok()? == 0;
    is_steady.then(|| (metadata.len(), metadata.modified().ok(), identity))
}
