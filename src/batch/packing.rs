//! Numbers a source's answers in order, and packs them into parcels.

use std::mem;
use std::sync::Arc;

use super::answers::Answers;
use super::outbox::{Address, Event, Parcel, Printed};
use super::outcome::Answer;
use super::run::Run;
use crate::error::{Cause, Error, ErrorKind, Warning};
use crate::grid::SmallGrid;
use crate::read::Sequence;

/// The little that a source's answers need of those before them.
#[derive(Default)]
pub(super) struct Numbering {
    next_index: u64,
    sequence: Sequence,
}

impl Numbering {
    /// Adds the warnings that their order calls for, and returns the index of the first grid.
    pub fn number(&mut self, answers: &mut [Answer], strict: bool) -> u64 {
        let first_index = self.next_index;
        for answer in answers {
            let cells = if answer.is_grid { answer.cells() } else { Some(0) };
            if let Some(warning) = self.sequence.review(&answer.clues, cells) {
                answer.warnings.push(warning);
            }
            if strict && !answer.warnings.is_empty() && cells.is_some() {
                let cause = Cause::Ambiguous(mem::take(&mut answer.warnings));
                answer.result = Err(Error::new(ErrorKind::Input, cause).with_line(answer.line));
                answer.is_grid = true;
            }
            self.next_index += u64::from(answer.is_grid);
        }
        first_index
    }
}

/// Moves numbered answers into a parcel, as text where the printer takes them.
pub(super) fn pack(
    run: &Run<'_>,
    source: &str,
    mut index: u64,
    answers: &mut Vec<Answer>,
    parcel: &mut Parcel,
) {
    let mut position = 0;
    while position < answers.len() {
        let (rest, start) = (&mut answers[position..], parcel.text.len());
        let count = run.printer.map_or(0, |it| it.print(source, index, rest, &mut parcel.text));
        for answer in &rest[..count.max(1)] {
            parcel.usage = parcel.usage.with(answer.usage);
        }
        if count > 0 {
            let solutions = rest[..count].iter().filter_map(|answer| answer.result.as_ref().ok());
            parcel.push(Event::Printed(Printed {
                text: start..parcel.text.len(),
                grids: count as u64,
                unreachable: solutions.filter(|solution| solution.cost().is_none()).count() as u64,
                cells: rest[..count].iter().filter_map(Answer::cells).sum(),
            }));
            index += count as u64;
        } else if rest[0].is_grid {
            parcel.push(Event::Answer {
                index,
                answer: mem::replace(&mut rest[0], Answer::no_grid()),
            });
            index += 1;
        } else {
            for warning in mem::take(&mut rest[0].warnings) {
                parcel.push(Event::Warning { line: rest[0].line, warning });
            }
        }
        position += count.max(1);
    }
    answers.clear();
}

/// Packs and posts the answers of a group of sources, which one thread reads in order.
pub(super) struct Packer<'a> {
    run: &'a Run<'a>,
    /// With one thread, this reports a parcel as soon as it is posted.
    after_post: &'a dyn Fn(),
    pub address: Address,
    pub source: Arc<str>,
    pub numbering: Numbering,
    /// How much of the source, as stored, has been accounted for.
    pub bytes_read: u64,
    answers: Answers,
    parcel: Parcel,
}

impl<'a> Packer<'a> {
    pub fn new(run: &'a Run<'a>, after_post: &'a dyn Fn()) -> Self {
        let (address, source, numbering, bytes_read, answers, parcel) = Default::default();
        Self { run, after_post, address, source, numbering, bytes_read, answers, parcel }
    }

    pub fn start_source(&mut self, index: usize, name: &Arc<str>) {
        self.source = Arc::clone(name);
        self.numbering = Numbering::default();
        self.bytes_read = 0;
        self.parcel.push(Event::Source(index));
    }

    /// `if_empty` is the warning for a source that held no grid.
    pub fn finish_source(&mut self, if_empty: impl FnOnce() -> Warning) {
        self.pack_answers();
        if self.numbering.next_index == 0 {
            self.push(Answer { warnings: vec![if_empty()], ..Answer::no_grid() }, None);
            self.pack_answers();
        }
        if self.numbering.next_index == 0 {
            self.parcel.push(Event::EmptySource);
        }
    }

    #[inline]
    pub fn push(&mut self, answer: Answer, unsolved: Option<SmallGrid<'_>>) {
        self.answers.push(&self.run.solver, answer, unsolved);
    }

    /// Whether what has gathered is worth a parcel.
    #[inline]
    pub fn is_full(&self) -> bool {
        (self.answers.bytes() + self.parcel.bytes()) as u64 >= self.run.solver.sizes.job_bytes
    }

    /// Notes that this much of the source has been read.
    pub fn advance_to(&mut self, bytes: u64) {
        self.parcel.bytes_read += bytes.saturating_sub(self.bytes_read);
        self.bytes_read = self.bytes_read.max(bytes);
    }

    pub fn is_first(&self) -> bool {
        self.run.outbox.first_group() == self.address.group
    }

    pub fn post(&mut self) {
        self.post_before(Address { number: self.address.number + 1, ..self.address });
        self.run.wait_until(|| self.run.outbox.has_room(self.address));
    }

    pub fn post_before_pause(&mut self) {
        self.parcel.is_before_pause = true;
        self.post();
    }

    pub fn post_before(&mut self, next: Address) {
        self.pack_answers();
        let parcel = Parcel { next, ..mem::take(&mut self.parcel) };
        self.run.outbox.post(mem::replace(&mut self.address, next), parcel);
        (self.after_post)();
    }

    fn pack_answers(&mut self) {
        let answers = self.answers.finish(&self.run.solver);
        let index = self.numbering.number(answers, self.run.strict);
        pack(self.run, &self.source, index, answers, &mut self.parcel);
    }
}
