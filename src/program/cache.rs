//! `--cache`: the results of each finished file, kept under a hash of all that decides them.
//!
//! An entry is a line with the hash of its file's content, a line for each row, and a hash of all
//! those lines. It appears whole, by a rename, so a killed run leaves none half written and several
//! runs can share a directory. Only the content can show that a file is unchanged: a write through a
//! memory map need not touch its times.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;
use twox_hash::XxHash3_128;

use serde::{Deserialize, Serialize};

use super::answer::Check;
use super::results::{Results, Unprinted};
use super::wording;
use crate::error::{Error, Result, Warning};
use crate::inputs::{Input, Kind, Origin, Settings, with_cursor};
use crate::names::name_of;
use crate::pipeline::{Output, Recall, Summary};
use crate::pool::lock;
use crate::read::{Packaging, ReadOptions, Usage};
use crate::row::Row;

const HASH_LINE_BYTES: u64 = 33;
/// A draft that is this old was left by a run that was killed.
const ABANDONED: Duration = Duration::from_secs(24 * 60 * 60);

/// Where this code lies, if that is not the running program.
pub(crate) static CODE_FILE: OnceLock<PathBuf> = OnceLock::new();

pub(crate) struct Cache {
    folder: PathBuf,
    options: ReadOptions,
    /// Those that choose among the members of a container.
    globs: Vec<String>,
    /// A hash of the program and its other settings.
    run: u128,
    /// The inputs that are being solved, by their index.
    unsolved: Mutex<HashMap<usize, Key>>,
    /// The input whose results are coming, and its draft once that has been begun.
    draft: Mutex<(usize, Option<Draft>)>,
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
    pub fn open(folder: &Path, settings: &Settings, check: Check<'_>) -> Result<Self> {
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
        let Settings { solver, options, selection, ignores_config, refuses_empty_sources } =
            settings;
        let choice = (selection.takes_all, ignores_config, refuses_empty_sources);
        let check = match check {
            Check::Own(standard) => Some((standard, None)),
            Check::Listed(standard, key) => {
                Some((standard, Some(key.map(|key| key.hash_of_paths()))))
            }
            Check::None | Check::Solver(_) => None,
        };
        let rules = (solver.problem, solver.memory, choice, check);
        let run = XxHash3_128::oneshot(format!("{program} {rules:?}").as_bytes());
        let (unsolved, draft, hits, failure) = Default::default();
        let (options, globs) = (options.clone(), selection.patterns.clone());
        Ok(Self { folder: folder.into(), options, globs, run, unsolved, draft, hits, failure })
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
        let members = AtomicU64::new(0);
        let options = Origin::of(input, 0, &members).options(&self.options);
        let packaging = with_cursor(file, Packaging::of).ok()?;
        let for_members = matches!(packaging, Some(Packaging::Zip | Packaging::Tar)).then(|| {
            let tables = input.config.as_ref().map(|config| config.identity_for_members(file));
            (&self.globs, tables.flatten())
        });
        // Results are passed over in a walk, but read if they are named.
        let rules = (options, for_members, input.was_walked(), input.is_test);
        let name = XxHash3_128::oneshot(format!("{} {file:?} {rules:?}", self.run).as_bytes());
        Some(Key {
            entry: self.folder.join(format!("{name:032x}")),
            file: file.into(),
            content,
            stamp,
        })
    }

    /// Sends an input's results, if they are known.
    pub fn recall(&self, index: usize, input: &Input, out: &mut Output<'_, Results>) -> Recall {
        const ROWS_PER_SEND: usize = 1024;
        let Some(key) = self.key_of(input) else { return Recall::NextTime };
        let Ok(Some(lines)) = open_entry(&key) else {
            lock(&self.unsolved).insert(index, key);
            return Recall::NextTime;
        };
        self.hits.fetch_add(1, Ordering::Relaxed);
        let (mut results, cancel) = (Results::default(), out.cancel());
        let mut lines = lines.lines().take_while(|_| !cancel.is_cancelled()).peekable();
        while let Some(line) = lines.next() {
            let mut read = None;
            match line.and_then(|line| {
                Ok(serde_json::from_str::<Line<(_, Unprinted), SavedProgress>>(&line)?)
            }) {
                Ok(Line::Row((row, rest))) => {
                    results.rows.push((row, Unprinted { input: index, ..rest }))
                }
                Ok(Line::Read(saved)) => read = Some(saved.restored()),
                Err(cause) => {
                    results.failure = Some(Error::from_io("cannot read the cache", cause))
                }
            }
            if read.is_some()
                || results.rows.len() == ROWS_PER_SEND
                || results.failure.is_some()
                || lines.peek().is_none()
            {
                let bytes = results.heap_bytes();
                out.send(std::mem::take(&mut results), bytes);
                out.read.add(read.unwrap_or_default());
                out.send_progress();
            }
        }
        Recall::Done
    }

    pub fn add_row(&self, row: &Row<'_>, rest: &Unprinted) {
        self.write(|mut draft| match rest.is_repeatable {
            true => draft.add_line(&Line::<_, ()>::Row((row, rest))).map(|()| Some(draft)),
            false => Ok(None),
        });
    }

    pub fn add_progress(&self, read: &Summary) {
        self.write(|mut draft| {
            draft.add_line(&Line::<(), _>::Read(SavedProgress::of(read))).map(|()| Some(draft))
        });
    }

    pub fn finish_input(&self, index: usize) {
        self.write(|draft| draft.publish().map(|()| None));
        *lock(&self.draft) = (index + 1, None);
    }

    /// Has `change` go on with the current input's draft or end it, if that input is to be saved.
    fn write(&self, change: impl FnOnce(Draft) -> io::Result<Option<Draft>>) {
        let (index, draft) = &mut *lock(&self.draft);
        let begin =
            || lock(&self.unsolved).remove(index).map(|key| Draft::begin(key, &self.folder));
        match draft.take().map(Ok).or_else(begin).map(|draft| draft.and_then(change)) {
            Some(Ok(changed)) => *draft = changed,
            Some(Err(cause)) => drop(
                lock(&self.failure)
                    .get_or_insert(Error::from_io("cannot write to the cache", cause)),
            ),
            None => {}
        }
    }
}

#[derive(Serialize, Deserialize)]
enum Line<Row, Read> {
    Row(Row),
    Read(Read),
}

/// A [`Summary`] of what was read, with its warnings in words.
#[derive(Serialize, Deserialize)]
struct SavedProgress {
    bytes: u64,
    usage: Usage,
    passed_over: Vec<(Kind, u64)>,
    empty_sources: Vec<String>,
    warnings: Vec<(Option<String>, String)>,
}

impl SavedProgress {
    fn of(read: &Summary) -> Self {
        let warnings =
            read.warnings().map(|(source, it)| (source.map(Into::into), wording::warning(it)));
        Self {
            bytes: read.bytes,
            usage: read.usage,
            passed_over: read.passed_over.clone().into_iter().collect(),
            empty_sources: read.empty_sources.clone(),
            warnings: warnings.collect(),
        }
    }

    fn restored(self) -> Summary {
        let Self { bytes, usage, passed_over, empty_sources, warnings } = self;
        let warnings =
            warnings.into_iter().map(|(source, text)| (source, Warning::without_hint(text)));
        Summary {
            bytes,
            usage,
            passed_over: passed_over.into_iter().collect(),
            empty_sources,
            warnings: warnings.collect(),
            ..Summary::default()
        }
    }
}

impl Draft {
    fn begin(key: Key, folder: &Path) -> io::Result<Self> {
        // Made as any new file is, so that the umask says who shares it.
        let file = tempfile::Builder::new()
            .make_in(folder.join("drafts"), |path| File::create_new(path))?;
        let first_line = hash_line(key.content);
        let mut draft = Self { key, file: BufWriter::new(file), hash: XxHash3_128::new() };
        draft.add(first_line.as_bytes()).map(|()| draft)
    }

    fn add_line(&mut self, line: &impl Serialize) -> io::Result<()> {
        self.add(&[serde_json::to_vec(line)?, b"\n".into()].concat())
    }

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

/// The lines of an entry's rows, if it is whole and is for this content.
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
