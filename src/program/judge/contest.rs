//! Runs a solver on a contest's whole test file, as that contest would.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

use super::process::Ran;
use super::reply::Reply;
use super::{ANSWER_BYTES, Examiner, Question};
use crate::cancel::Cancel;
use crate::error::{Error, Result, counted};
use crate::names::name_of;
use crate::pool::lock;
use crate::program::check::{answers_to, costs_in};
use crate::read::{Expected, open_text};

const BYTES_PER_CASE: usize = 256;

/// Which case of which file a grid is.
#[derive(Clone)]
pub(crate) struct TestCase {
    pub file: Arc<Path>,
    pub index: usize,
}

/// The one run for each file, which all its cases share.
#[derive(Default)]
pub(crate) struct TestRuns(Mutex<HashMap<Arc<Path>, Arc<SharedRun>>>);

type SharedRun = OnceLock<Result<Arc<TestRun>>>;

pub(super) struct TestRun {
    pub ran: Ran,
    /// One for each case. `None` if there is only one, which is then answered as any grid is.
    answers: Option<Result<Vec<Expected>, String>>,
}

impl TestRuns {
    pub(super) fn of(
        &self,
        case: &TestCase,
        examiner: &Examiner,
        question: &Question,
        cancel: &Cancel,
    ) -> Result<Arc<TestRun>> {
        let run = Arc::clone(lock(&self.0).entry(Arc::clone(&case.file)).or_default());
        run.get_or_init(|| TestRun::of(&case.file, examiner, question, cancel).map(Arc::new))
            .clone()
    }
}

impl TestRun {
    fn of(file: &Path, examiner: &Examiner, question: &Question, cancel: &Cancel) -> Result<Self> {
        let mut input = Vec::new();
        let read = open_text(file).and_then(|mut text| text.read_to_end(&mut input));
        read.map_err(|cause| Error::from_io(name_of(file), cause))?;
        let cases = answers_to(file, &examiner.standard).map_or(1, |answers| answers.len());
        let mut ran =
            examiner.run(input, ANSWER_BYTES + BYTES_PER_CASE * cases, question, cancel)?;
        let answers = (cases > 1).then(|| {
            let mut printed = costs_in(&ran.output.take_text(), &examiner.standard);
            let surplus = printed.len().checked_sub(cases).ok_or_else(|| {
                format!("the solver printed {} for {cases} cases", counted(printed.len(), "answer"))
            })?;
            Ok(printed.split_off(surplus))
        });
        Ok(Self { ran, answers })
    }

    pub fn reply(&self, case: &TestCase) -> Option<Result<Reply, String>> {
        Some(self.answers.as_ref()?.as_ref().map_err(String::clone).and_then(|answers| {
            let answer =
                answers.get(case.index).ok_or("the solver printed no answer for this case")?;
            Ok(Reply { answer: answer.clone(), paths: Vec::new() })
        }))
    }
}
