//! Contest folders, in which each `NAME.in` has its answers in the `NAME.out` or `NAME.ans` beside it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::names::{has_extension, without_archive_extension};

const ANSWER_EXTENSIONS: [&str; 2] = ["out", "ans"];

/// Other files end in `.in` too, such as `config.h.in`, so a folder counts only if it has a pair.
#[derive(Default)]
pub(super) struct ContestFolders(HashMap<PathBuf, bool>);

impl ContestFolders {
    pub fn has_test(&mut self, file: &Path) -> bool {
        is_test(file) && self.holds(file)
    }

    pub fn has_answers(&mut self, file: &Path) -> bool {
        has_extension(&without_archive_extension(file), &ANSWER_EXTENSIONS) && self.holds(file)
    }

    fn holds(&mut self, file: &Path) -> bool {
        let folder = Path::new(".").join(file.parent().unwrap_or(file));
        *self.0.entry(folder).or_insert_with_key(|folder| {
            let mut files = folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
            files.any(|file| is_test(&file) && !answer_files(&file).is_empty())
        })
    }
}

pub(super) fn is_test(file: &Path) -> bool {
    has_extension(&without_archive_extension(file), &["in"])
}

/// Those that lie beside a test.
pub(crate) fn answer_files(test: &Path) -> Vec<PathBuf> {
    beside(test, &ANSWER_EXTENSIONS)
}

pub(crate) fn has_test_beside(answers: &Path) -> bool {
    !beside(answers, &["in"]).is_empty()
}

fn beside(file: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let file = without_archive_extension(file);
    let is_in_capitals = file.extension().is_some_and(|it| it == it.to_ascii_uppercase());
    let names = extensions.iter().flat_map(|extension| {
        let extension =
            if is_in_capitals { extension.to_uppercase() } else { extension.to_string() };
        ["", ".gz", ".zst"].map(|suffix| file.with_extension(format!("{extension}{suffix}")))
    });
    names.filter(|it| it.is_file()).collect()
}
