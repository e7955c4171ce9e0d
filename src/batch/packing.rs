//! Numbers a source's answers in order, and packs them into parcels.

use std::mem;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::answers::Answers;
use super::outbox::{Address, Event, Parcel, Printed};
use super::outcome::Answer;
use super::run::Run;
use crate::cost::CostRange;
use crate::error::Warning;
use crate::grid::SmallGrid;
use crate::read::Sequence;

type Numbering = Sequence<Answer>;

/// A pipe that stays dry for this long is taken to wait for its answers.
const LONG_PAUSE: Duration = Duration::from_millis(500);

/// Moves numbered answers into a parcel, as text where the printer takes them.
fn pack(
    run: &Run<'_>,
    source: &str,
    mut index: u64,
    answers: &mut Vec<Answer>,
    parcel: &mut Parcel,
) {
    if run.printer.is_some() && parcel.text.capacity() == 0 {
        parcel.text = run.printouts.take();
    }
    let mut position = 0;
    while position < answers.len() {
        let (rest, start) = (&mut answers[position..], parcel.text.len());
        let count = run.printer.map_or(0, |it| it.print(source, index, rest, &mut parcel.text));
        for answer in &rest[..count.max(1)] {
            parcel.usage = parcel.usage.with(answer.usage);
        }
        if count > 0 {
            let solutions = rest[..count].iter().filter_map(|answer| answer.result.as_ref().ok());
            let costs = solutions.filter_map(|solution| solution.cost());
            parcel.push(Event::Printed(Printed {
                text: start..parcel.text.len(),
                grids: count as u64,
                unreachable: (count - costs.clone().count()) as u64,
                costs: costs.fold(CostRange::default(), CostRange::with),
                cells: rest[..count].iter().filter_map(Answer::cells).sum(),
            }));
            index += count as u64;
        } else {
            parcel.push(Event::Answer {
                index,
                answer: mem::replace(&mut rest[0], Answer::placeholder()),
            });
            index += 1;
        }
        position += count.max(1);
    }
    answers.clear();
}

/// What is passed from turn to turn while several threads read one source.
pub(super) struct Relay<'a> {
    numbering: &'a mut Numbering,
    address: &'a mut Address,
    bytes_read: &'a mut u64,
    pub has_stopped: bool,
}

/// The place of a job's answers among all, and the parcel that they go in.
pub(super) struct Slot {
    index: u64,
    address: Address,
    parcel: Parcel,
}

/// A parcel that is filled before its turn, by a job that knows the index of its first answer.
#[cfg(feature = "parquet")]
pub(super) struct Draft {
    next_index: u64,
    parcel: Parcel,
}

#[cfg(feature = "parquet")]
impl Draft {
    pub fn starting_at(next_index: u64) -> Self {
        Self { next_index, parcel: Parcel::default() }
    }

    pub fn add(&mut self, run: &Run<'_>, source: &str, answers: &mut Answers) {
        let answers = answers.finish(&run.solver);
        let index = self.next_index;
        self.next_index += answers.len() as u64;
        pack(run, source, index, answers, &mut self.parcel);
    }

    pub fn bytes(&self) -> usize {
        self.parcel.filled_bytes()
    }

    /// Posts what it has, in its turn. Returns the address that follows.
    pub fn post(&mut self, run: &Run<'_>, relay: &mut Relay<'_>, bytes_read: u64) -> Address {
        relay.numbering.skip_to(self.next_index);
        let Slot { address, parcel: Parcel { bytes_read, next, .. }, .. } =
            relay.next_slot(0, bytes_read);
        run.outbox.post(address, Parcel { bytes_read, next, ..mem::take(&mut self.parcel) });
        next
    }
}

impl Relay<'_> {
    /// Numbers the answers that come next, which end after `bytes_read` of the input as stored.
    pub fn claim(&mut self, run: &Run<'_>, answers: &mut Answers, bytes_read: u64) -> Slot {
        let index = self.numbering.review(answers.finish(&run.solver));
        self.next_slot(index, bytes_read)
    }

    fn next_slot(&mut self, index: u64, bytes_read: u64) -> Slot {
        let address = *self.address;
        self.address.number += 1;
        let bytes_read = bytes_read.saturating_sub(*self.bytes_read);
        *self.bytes_read += bytes_read;
        Slot {
            index,
            address,
            parcel: Parcel { bytes_read, next: *self.address, ..Parcel::default() },
        }
    }

    pub fn flow(&self) -> ControlFlow<()> {
        if self.has_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

impl Slot {
    /// Needs no turn. Returns the address that follows.
    pub fn post(mut self, run: &Run<'_>, source: &str, answers: &mut Answers) -> Address {
        let (answers, next) = (answers.finish(&run.solver), self.parcel.next);
        #[cfg(test)]
        run.shared.records.fetch_add(answers.len(), std::sync::atomic::Ordering::Relaxed);
        pack(run, source, self.index, answers, &mut self.parcel);
        run.outbox.post(self.address, self.parcel);
        next
    }
}

/// Packs and posts the answers of a group of sources, which one thread reads in order.
pub(super) struct Packer<'a> {
    run: &'a Run<'a>,
    /// With one thread, this reports a parcel as soon as it is posted.
    after_post: &'a dyn Fn(),
    pub address: Address,
    /// In a unit of work, this waits for the unit's turn and gives the address to start at.
    wait_for_address: Option<&'a dyn Fn() -> Address>,
    is_in_unit: bool,
    source: Arc<str>,
    /// The source's input, until the source has been announced. A container never is.
    unannounced: Option<usize>,
    numbering: Numbering,
    /// How much of the input, as stored, has been accounted for.
    pub bytes_read: u64,
    answers: Answers,
    parcel: Parcel,
    /// When the input ran dry, and whether it has ever stayed so for long.
    paused_since: Option<Instant>,
    is_interactive: bool,
}

impl<'a> Packer<'a> {
    pub fn new(run: &'a Run<'a>, after_post: &'a dyn Fn()) -> Self {
        Self {
            run,
            after_post,
            address: Address::default(),
            wait_for_address: None,
            is_in_unit: false,
            source: Arc::default(),
            unannounced: None,
            numbering: Numbering::default(),
            bytes_read: 0,
            answers: Answers::default(),
            paused_since: None,
            is_interactive: false,
            parcel: Parcel::default(),
        }
    }

    /// For some members of a container, whose lead accounts for their bytes.
    pub fn in_unit(run: &'a Run<'a>, wait_for_address: &'a dyn Fn() -> Address) -> Self {
        let wait_for_address = Some(wait_for_address);
        Self { wait_for_address, is_in_unit: true, bytes_read: u64::MAX, ..Self::new(run, &|| {}) }
    }

    pub fn start_source(&mut self, input: usize, name: &Arc<str>) {
        self.source = Arc::clone(name);
        self.unannounced = Some(input);
        self.numbering = Numbering::default();
    }

    fn announce(&mut self) {
        if let Some(input) = self.unannounced.take() {
            self.parcel.push(Event::Source { input, name: Arc::clone(&self.source) });
        }
    }

    /// For an event that needs no numbering. No answer may be waiting.
    pub fn push_event(&mut self, event: Event) {
        if let Event::Answer { answer, .. } = &event {
            self.parcel.usage = self.parcel.usage.with(answer.usage);
        }
        self.parcel.push(event);
    }

    /// Posts what there is, and lets other threads go on with the source, whose name this returns.
    pub fn relay(&mut self) -> (Arc<str>, Relay<'_>) {
        self.announce();
        self.post();
        let Self { source, numbering, address, bytes_read, .. } = self;
        (Arc::clone(source), Relay { numbering, address, bytes_read, has_stopped: false })
    }

    /// `if_empty` is the warning for a source that held nothing.
    pub fn finish_source(&mut self, if_empty: impl FnOnce() -> Warning) {
        self.pack_reviewed(Numbering::finish);
        if !self.numbering.is_empty() {
            return;
        }
        self.announce();
        if self.run.strict || self.run.inspector.is_some() {
            self.push(Answer::failed(if_empty().into_error()), None);
            return self.pack_answers();
        }
        self.parcel.push(Event::Warning { line: None, warning: if_empty() });
        self.parcel.push(Event::EmptySource);
    }

    #[inline]
    pub fn push(&mut self, answer: Answer, unsolved: Option<SmallGrid<'_>>) {
        self.paused_since = None;
        self.answers.push(&self.run.solver, answer, unsolved);
    }

    /// Whether what has gathered is worth a parcel.
    #[inline]
    pub fn is_full(&self) -> bool {
        (self.answers.bytes() + self.parcel.filled_bytes()) as u64
            >= self.run.solver.sizes.job_bytes
    }

    /// Notes that this much of the source has been read.
    pub fn advance_to(&mut self, bytes: u64) {
        self.parcel.bytes_read += bytes.saturating_sub(self.bytes_read);
        self.bytes_read = self.bytes_read.max(bytes);
    }

    pub fn is_first(&self) -> bool {
        self.wait_for_address.is_none() && self.run.outbox.first_group() == self.address.group
    }

    /// Whether the other threads may be asked to help.
    pub fn may_share(&self) -> bool {
        !self.is_in_unit && self.is_first() && self.run.pool.is_parallel()
    }

    pub fn post(&mut self) {
        self.pack_answers();
        if let Some(wait_for_address) = self.wait_for_address.take() {
            self.address = wait_for_address();
        }
        self.post_before(Address { number: self.address.number + 1, ..self.address });
        let has_room = || self.run.outbox.has_room(self.address);
        if self.is_in_unit { self.run.sleep_until(has_room) } else { self.run.wait_until(has_room) }
    }

    /// Also posts progress now and then.
    pub fn post_if_full(&mut self) {
        if self.is_full() || self.parcel.bytes_read >= self.run.solver.sizes.job_bytes {
            self.post();
        }
    }

    pub fn post_before_pause(&mut self) {
        self.is_interactive |=
            self.paused_since.get_or_insert_with(Instant::now).elapsed() > LONG_PAUSE;
        if self.is_interactive {
            self.pack_reviewed(Numbering::release);
        }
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
        if self.answers.bytes() > 0 {
            self.pack_reviewed(|_, _| {});
        }
    }

    fn pack_reviewed(&mut self, then: fn(&mut Numbering, &mut Vec<Answer>)) {
        let answers = self.answers.finish(&self.run.solver);
        let index = self.numbering.review(answers);
        then(&mut self.numbering, answers);
        if !answers.is_empty() {
            self.announce();
            pack(
                self.run,
                &self.source,
                index,
                self.answers.finish(&self.run.solver),
                &mut self.parcel,
            );
        }
    }
}
