//! Expected costs from the file of answers beside each test of a contest folder.

use std::path::Path;

use super::list::{self, SourceAnswers, orphans_of};
use super::{Orphan, Scope, Standard};
use crate::inputs::{Input, answer_files, has_test_beside};
use crate::names::name_of;
use crate::read::Expected;
use crate::row::Row;

#[derive(Default)]
pub(crate) struct Contest(SourceAnswers);

/// The answers to a test, or why there are none.
pub(crate) fn answers_to(test: &Path, standard: &Standard) -> Result<Vec<Expected>, String> {
    let files = answer_files(test);
    let read = |file: &_| list::of_file(file, standard).map_err(|error| error.to_string());
    let (first, others) =
        files.split_first().ok_or("no .out or .ans file lies beside this test")?;
    let answers = read(first)?;
    match others.iter().find(|other| read(other).as_ref() != Ok(&answers)) {
        Some(other) => {
            Err(format!("{} and {} hold different answers", name_of(first), name_of(other)))
        }
        None => Ok(answers),
    }
}

impl Contest {
    pub fn claim(
        &mut self,
        row: &Row<'_>,
        input: &Input,
        standard: &Standard,
    ) -> Result<&Expected, &str> {
        self.0.claim(row, || answers_to(input.path_or_name().as_ref(), standard))
    }

    pub fn orphans(self, scope: &Scope<'_>, standard: &Standard) -> Vec<Orphan> {
        let mut orphans = self.0.orphans();
        let files = scope.walk.answer_files.iter().filter(|_| scope.other_shards.is_some());
        for file in files.filter(|file| !has_test_beside(file)) {
            // The compiled solver is often an `a.out`.
            let answers = list::of_file(file, standard).unwrap_or_default();
            if answers.first().is_some_and(|first| standard.cost_of(first, None).is_ok()) {
                orphans.extend(orphans_of(name_of(file), answers));
            }
        }
        orphans
    }
}
