//! Expected costs from a directory that has a file of answers for each input.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::list::{self, orphans_of};
use super::{Orphan, Scope};
use crate::error::{Error, Result};
use crate::inputs::{Discovery, Input, Selection};
use crate::names::{name_of, without_archive_extension};
use crate::read::{self, Expected};
use crate::row::Row;

pub(crate) struct Paired {
    /// Answer files by their relative name without its extension.
    files: BTreeMap<PathBuf, Vec<PathBuf>>,
    used: HashSet<PathBuf>,
    current: Option<Current>,
    orphans: Vec<Orphan>,
}

struct Current {
    source: Arc<str>,
    answers: Result<Vec<Expected>, String>,
    claimed: usize,
}

impl Paired {
    pub fn index(folder: &Path, inputs: &[Input]) -> Result<Self> {
        let mut found = Discovery::new(Selection::new(&["*".into()], true)?);
        found.add(folder)?;
        // An answer that cannot be seen might have no grid.
        if let Some((input, error)) = found.inputs.iter().find_map(|it| Some((it, it.error()?))) {
            return Err(Error::io(format!("{}: {error}", input.name)));
        }
        // Inputs and answers may share a directory.
        let inputs: HashSet<_> =
            inputs.iter().filter_map(|input| input.path()?.canonicalize().ok()).collect();
        let mut files = BTreeMap::<_, Vec<_>>::new();
        for (path, relative) in
            found.inputs.iter().filter_map(|file| file.path().zip(file.relative_path()))
        {
            if !path.canonicalize().is_ok_and(|path| inputs.contains(&path)) {
                files.entry(stem(&relative)).or_default().push(path.to_path_buf());
            }
        }
        Ok(Self { files, used: HashSet::new(), current: None, orphans: Vec::new() })
    }

    fn start_source(&mut self, input: &Input, name: &str) {
        self.finish_source();
        let member = name.get(input.name.len()..).unwrap_or_default().trim_start_matches('/');
        let mut files = places_of(input, member).into_iter().map(|place| self.file_for(&place));
        let file = files.find(|file| file != &Ok(None)).unwrap_or(Ok(None));
        let none = || "the --expected directory has no file of answers for this input".into();
        let answers = file.and_then(|file| file.ok_or_else(none)).and_then(|file| {
            let answers = read_answers(&file).map_err(|error| error.to_string());
            self.used.insert(file);
            answers
        });
        self.current = Some(Current { source: name.into(), answers, claimed: 0 });
    }

    fn file_for(&self, relative: &Path) -> Result<Option<PathBuf>, String> {
        let files = self.files.get(&stem(relative)).map_or(&[][..], Vec::as_slice);
        match (files, files.iter().find(|file| file.file_name() == relative.file_name())) {
            (_, Some(file)) | ([file], None) => Ok(Some(file.clone())),
            ([], _) => Ok(None),
            ([first, second, ..], _) => Err(format!(
                "both {} and {} could hold the answers",
                name_of(first),
                name_of(second)
            )),
        }
    }

    pub fn claim(&mut self, row: &Row<'_>, input: &Input) -> Result<&Expected, &str> {
        if row.index == Some(0) && row.query.is_none_or(|query| query.number == 0) {
            self.start_source(input, &row.source);
        }
        let current = self.current.as_mut().ok_or("no input is being read")?;
        current.claimed += 1;
        let answers = current.answers.as_ref().map_err(String::as_str)?;
        answers.get(current.claimed - 1).ok_or("the file of answers has no cost for this grid")
    }

    fn finish_source(&mut self) {
        if let Some(Current { source, answers: Ok(answers), claimed }) = self.current.take() {
            self.orphans.extend(orphans_of(source, answers).skip(claimed));
        }
    }

    pub fn orphans(mut self, scope: &Scope<'_>) -> Vec<Orphan> {
        self.finish_source();
        let Some(others) = scope.other_shards else { return self.orphans };
        let others: Vec<_> = others.iter().filter_map(Input::relative_path).collect();
        let theirs: Vec<_> = others.iter().filter_map(|it| self.file_for(it).ok()?).collect();
        self.used.extend(theirs);
        // Only the shard that opens a container knows its members.
        let containers: HashSet<_> =
            others.iter().flat_map(|path| [stem(path), path.clone()]).collect();
        let left_out: HashSet<_> =
            scope.walk.left_out().flat_map(|path| [stem(path), path.into()]).collect();
        for (name, files) in &self.files {
            let is_of_member = name.ancestors().skip(1).any(|part| containers.contains(part));
            if is_of_member
                || name.ancestors().any(|part| left_out.contains(part))
                || scope.walk.excludes(name)
            {
                continue;
            }
            for file in files.iter().filter(|file| !self.used.contains(*file)) {
                let unreadable =
                    |_| vec![Expected::Invalid("in a file that cannot be read".into())];
                let answers = read_answers(file).unwrap_or_else(unreadable);
                if !is_prose(&answers) {
                    self.orphans.extend(orphans_of(name_of(file), answers));
                }
            }
        }
        self.orphans
    }
}

/// Where a source's answers may lie. A container stands for a directory, with or without its
/// extension, and one that was named may stand for the top.
fn places_of(input: &Input, member: &str) -> Vec<PathBuf> {
    let relative = input.relative_path().unwrap_or_default();
    if member.is_empty() {
        return vec![relative];
    }
    let at_top = (!input.was_walked()).then(|| member.into());
    [relative.join(member), stem(&relative).join(member)].into_iter().chain(at_top).collect()
}

/// A README among the answers is not one, but a mistyped `7x` is.
fn is_prose(words: &[Expected]) -> bool {
    let is_word = |word: &&Expected| match word {
        Expected::Invalid(text) => text.starts_with('\'') && !text.contains(char::is_numeric),
        _ => false,
    };
    2 * words.iter().filter(is_word).count() > words.len()
}

fn stem(path: &Path) -> PathBuf {
    without_archive_extension(path).with_extension("")
}

fn read_answers(path: &Path) -> Result<Vec<Expected>> {
    let name = name_of(path);
    list::costs(&name, read::open_text(path).map_err(|cause| Error::from_io(&name, cause))?)
}
