//! Expected costs from a directory that has a file of answers for each input.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::list::{self, SourceAnswers, orphans_of};
use super::{Orphan, Scope, Standard};
use crate::error::{Error, Result};
use crate::inputs::{Discovery, Input, Selection};
use crate::names::{name_of, without_archive_extension};
use crate::read::Expected;
use crate::row::Row;

pub(crate) struct Paired {
    files: Files,
    answers: SourceAnswers,
}

struct Files {
    /// By their relative name without its extension.
    by_name: BTreeMap<PathBuf, Vec<PathBuf>>,
    used: HashSet<PathBuf>,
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
        Ok(Self {
            files: Files { by_name: files, used: HashSet::new() },
            answers: SourceAnswers::default(),
        })
    }

    pub fn claim(
        &mut self,
        row: &Row<'_>,
        input: &Input,
        standard: &Standard,
    ) -> Result<&Expected, &str> {
        self.answers.claim(row, || self.files.read(input, &row.source, standard))
    }

    pub fn orphans(self, scope: &Scope<'_>, standard: &Standard) -> Vec<Orphan> {
        let mut orphans = self.answers.orphans();
        orphans.extend(self.files.orphans(scope, standard));
        orphans
    }
}

impl Files {
    fn read(
        &mut self,
        input: &Input,
        source: &str,
        standard: &Standard,
    ) -> Result<Vec<Expected>, String> {
        let member = source.get(input.name.len()..).unwrap_or_default().trim_start_matches('/');
        let mut files = places_of(input, member).into_iter().map(|place| self.file_for(&place));
        let file = files.find(|file| file != &Ok(None)).unwrap_or(Ok(None))?;
        let file = file.ok_or("the --expected directory has no file of answers for this input")?;
        let answers = list::of_file(&file, standard).map_err(|error| error.to_string());
        self.used.insert(file);
        answers
    }

    fn file_for(&self, relative: &Path) -> Result<Option<PathBuf>, String> {
        let files = self.by_name.get(&stem(relative)).map_or(&[][..], Vec::as_slice);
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

    /// The answers in the files that no source has used.
    fn orphans(mut self, scope: &Scope<'_>, standard: &Standard) -> Vec<Orphan> {
        let mut orphans = Vec::new();
        let Some(others) = scope.other_shards else { return orphans };
        let others: Vec<_> = others.iter().filter_map(Input::relative_path).collect();
        let theirs: Vec<_> = others.iter().filter_map(|it| self.file_for(it).ok()?).collect();
        self.used.extend(theirs);
        // Only the shard that opens a container knows its members.
        let containers: HashSet<_> =
            others.iter().flat_map(|path| [stem(path), path.clone()]).collect();
        let left_out: HashSet<_> =
            scope.walk.left_out().flat_map(|path| [stem(path), path.into()]).collect();
        for (name, files) in &self.by_name {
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
                let answers = list::of_file(file, standard).unwrap_or_else(unreadable);
                if !is_prose(&answers) {
                    orphans.extend(orphans_of(name_of(file), answers));
                }
            }
        }
        orphans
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
