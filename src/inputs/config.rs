//! `pathsum.toml`: reading options that stay with the data.

use std::collections::HashMap;
use std::ffi::OsString;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use globset::{Glob, GlobSet};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Cause, Error, ErrorKind, Result, quoted};
use crate::names::name_of;
use crate::read::{FLAGS, FlagKind, ReadOptions, SERIES_FLAGS, Values, open_text};

pub(super) const FILE_NAME: &str = "pathsum.toml";
const MAX_BYTES: u64 = 16 << 20;

/// The configuration that applies in one directory.
pub(crate) struct DirectoryConfig {
    config: Arc<Config>,
    /// The directory, relative to the file.
    folder: PathBuf,
    /// For a link, the name of the file that it leads to.
    target: Option<OsString>,
}

struct Config {
    name: Arc<str>,

    /// One for each table. A set finds plain names by hashing, however many there are.
    globs: GlobSet,
    tables: Vec<Table>,
    has_skips: bool,
    /// Whether any table has been for a source.
    has_applied: AtomicBool,
}

#[derive(Debug)]
struct Table {
    glob: String,
    options: ReadOptions,
    skip: Option<bool>,
}

impl DirectoryConfig {
    /// The options for a file or a `member` of it, unless no table is for it. `stated` ones win.
    pub fn options(&self, file: &Path, member: &str, stated: &ReadOptions) -> Option<ReadOptions> {
        let mut tables = self.tables(file, member).peekable();
        tables.peek()?;
        Some(tables.fold(stated.clone(), |options, table| options.or(&table.options)))
    }

    pub fn may_skip(&self) -> bool {
        self.config.has_skips
    }

    pub fn skips(&self, file: &Path, member: &str) -> bool {
        self.may_skip() && self.tables(file, member).find_map(|table| table.skip) == Some(true)
    }

    /// Those for a file or a `member` of it, the last first.
    fn tables(&self, file: &Path, member: &str) -> impl Iterator<Item = &Table> {
        let Config { globs, tables, has_applied, .. } = &*self.config;
        let mut path = self.path_of(file);
        path.extend(member.split('/').filter(|part| !part.is_empty()));
        // A glob may also name a directory or an archive that the file is in.
        let parts = path.ancestors().filter(|part| part.file_name().is_some());
        let mut numbers: Vec<_> = parts.flat_map(|part| globs.matches(part)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        if !numbers.is_empty() && !has_applied.load(Ordering::Relaxed) {
            has_applied.store(true, Ordering::Relaxed);
        }
        numbers.into_iter().rev().map(|number| &tables[number])
    }

    /// All that could decide which members of a container are read, and how. A table is surely for others if
    /// the plain start of its glob leads elsewhere.
    pub fn identity_for_members(&self, file: &Path) -> Option<impl std::fmt::Debug> {
        let path = self.path_of(file);
        let may_apply = |table: &&Table| {
            let plain = table.glob.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
            let (plain, path) = (plain.as_bytes(), path.as_os_str().as_encoded_bytes());
            plain.starts_with(path) || path.starts_with(plain) || std::path::MAIN_SEPARATOR != '/'
        };
        let tables = Vec::from_iter(self.config.tables.iter().filter(may_apply));
        (!tables.is_empty()).then_some((tables, path))
    }

    /// Relative to the `pathsum.toml`.
    fn path_of(&self, file: &Path) -> PathBuf {
        self.folder.join(self.target.as_deref().or(file.file_name()).unwrap_or_default())
    }
}

/// Finds the nearest file for each directory, and reads each file once.
#[derive(Default)]
pub(super) struct Finder {
    /// By the directories' real paths.
    known: HashMap<PathBuf, Option<Arc<DirectoryConfig>>>,
    loaded: Vec<Arc<Config>>,
}

impl Finder {
    /// Each file's name, and whether any of its tables has applied.
    pub fn files(&self) -> impl Iterator<Item = (&str, bool)> {
        self.loaded.iter().map(|it| (&*it.name, it.has_applied.load(Ordering::Relaxed)))
    }

    pub fn config(&mut self, folder: &Path) -> Result<Option<Arc<DirectoryConfig>>> {
        // A directory that is not there has no files to read either.
        let real = Path::new(".").join(folder).canonicalize();
        real.map_or(Ok(None), |real| self.of_real(&real))
    }

    /// For a link in a directory that has none of its own.
    pub fn config_of_target(&mut self, link: &Path) -> Result<Option<Arc<DirectoryConfig>>> {
        let real = link.canonicalize().unwrap_or_default();
        let (Some(folder), Some(name)) = (real.parent(), real.file_name()) else { return Ok(None) };
        Ok(self.of_real(folder)?.map(|found| {
            let (config, folder) = (Arc::clone(&found.config), found.folder.clone());
            Arc::new(DirectoryConfig { config, folder, target: Some(name.into()) })
        }))
    }

    fn of_real(&mut self, folder: &Path) -> Result<Option<Arc<DirectoryConfig>>> {
        if let Some(known) = self.known.get(folder) {
            return Ok(known.clone());
        }
        let file = folder.join(FILE_NAME);
        let config = match folder.parent().zip(folder.file_name()) {
            _ if file.is_file() || file.is_symlink() => {
                let config = Arc::new(Config::load(&file)?);
                self.loaded.push(Arc::clone(&config));
                Some(DirectoryConfig { config, folder: PathBuf::new(), target: None })
            }
            Some((parent, name)) => self.of_real(parent)?.map(|above| DirectoryConfig {
                config: Arc::clone(&above.config),
                folder: above.folder.join(name),
                target: None,
            }),
            None => None,
        };
        Ok(self.known.entry(folder.into()).or_insert(config.map(Arc::new)).clone())
    }
}

/// Where in the text something is wrong, and what.
type Fault = (usize, String);

impl Config {
    fn load(path: &Path) -> Result<Self> {
        let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
        let (name, mut text) = (name_of(path.strip_prefix(here).unwrap_or(path)), String::new());
        let read =
            open_text(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
        let tables = match read.map_err(|cause| Error::from_io(&name, cause))? as u64 {
            0..=MAX_BYTES => tables(&text),
            _ => Err((0, "the file is longer than the limit of 16 MiB".into())),
        };
        let (globs, tables) = tables.map_err(|(offset, why)| {
            let line = 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
            Error::new(ErrorKind::Usage, Cause::Malformed(format!("{name}:{line}: {why}")))
        })?;

        let has_skips = tables.iter().any(|table| table.skip == Some(true));
        Ok(Self { name, globs, tables, has_skips, has_applied: false.into() })
    }
}

fn tables(text: &str) -> Result<(GlobSet, Vec<Table>), Fault> {
    let document = DeTable::parse(text)
        .map_err(|error| (error.span().map_or(0, |span| span.start), error.message().into()))?;
    let (mut globs, mut tables) = (GlobSet::builder(), Vec::new());
    for (key, value) in document.get_ref() {
        let Some(files) = value.get_ref().as_array().filter(|_| key.get_ref() == "files") else {
            let name = quoted(key.get_ref().as_bytes());
            return Err((
                key.span().start,
                format!("unknown key {name}; options go under [[files]]"),
            ));
        };
        for file in files {
            let (glob, table) = table(file)?;
            globs.add(glob);
            tables.push(table);
        }
    }
    Ok((globs.build().map_err(|cause| (0, cause.to_string()))?, tables))
}

fn table(table: &Spanned<DeValue<'_>>) -> Result<(Glob, Table), Fault> {
    let (mut glob, mut skip, mut options) = (None, None, ReadOptions::new());
    let mut entries: Vec<_> = table.get_ref().as_table().into_iter().flatten().collect();
    entries.sort_by_key(|(key, _)| key.span().start);
    let mut subjects = HashMap::new();
    for (key, value) in entries {
        let (name, value) = (key.get_ref(), value.get_ref());
        let fault = |why: String| (key.span().start, why);
        let subject = name.replace('_', "-").trim_start_matches("no-").to_string();
        if let Some(earlier) = subjects.insert(subject, name) {
            return Err(fault(format!("a table cannot set both {earlier} and {name}")));
        }
        if name == "skip" {
            skip =
                Some(value.as_bool().ok_or_else(|| fault("skip: expected true or false".into()))?);
        } else if name == "glob" {
            let pattern =
                value.as_str().ok_or_else(|| fault("the glob must be a string".into()))?;
            if pattern.starts_with('!') {
                return Err(fault(
                    "a glob here cannot start with '!'; add a later table for the exceptions"
                        .into(),
                ));
            }
            let parsed = Glob::new(pattern.trim_start_matches("./").trim_matches('/'));
            glob = Some(parsed.map_err(|cause| fault(cause.to_string()))?);
        } else {
            options = set(options, name, value).map_err(fault)?;
            let spelled = |error: Error| error.worded(&|setting| setting.name().replace('_', "-"));
            options.validate().map_err(|error| fault(spelled(error)))?;
            if options.has_numbered_header() && options.header == Some(false) {
                return Err(fault("a table cannot set both numbered-header and no-header".into()));
            }
        }
    }
    let no_glob = || (table.span().start, "each [[files]] table needs a glob".into());
    let glob = glob.ok_or_else(no_glob)?;
    Ok((glob.clone(), Table { glob: glob.glob().into(), options, skip }))
}

fn set(options: ReadOptions, name: &str, value: &DeValue<'_>) -> Result<ReadOptions, String> {
    let flags = FLAGS.iter().chain(&SERIES_FLAGS);
    let Some(flag) = flags.clone().find(|flag| flag.name == name.replace('_', "-")) else {
        let known: Vec<_> = flags.map(|flag| flag.name).collect();
        return Err(format!(
            "unknown key {}; the keys are glob, skip, {}",
            quoted(name.as_bytes()),
            known.join(", ")
        ));
    };
    let text_of = |value: &DeValue<'_>| match value {
        DeValue::String(text) => Ok(text.to_string()),
        DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str().into()),
        DeValue::Float(number) => Ok(number.as_str().into()),
        _ => Err(String::from("expected a string or a number")),
    };
    let set = match (&flag.kind, value) {
        (FlagKind::Switch(set), DeValue::Boolean(yes)) => Ok(set(options, *yes)),
        (FlagKind::Switch(_), _) => Err("expected true or false".into()),
        (FlagKind::Value { values: Values::Many, set, .. }, DeValue::Array(items)) => {
            let options = options.without_blocked();
            items.iter().try_fold(options, |options, item| set(options, &text_of(item.get_ref())?))
        }
        (FlagKind::Value { set, .. }, _) => text_of(value).and_then(|text| set(options, &text)),
    };
    set.map_err(|why| format!("{name}: {why}"))
}
