//! Parcels of results, on their way from the threads that made them to the one that reports them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

use super::outcome::Answer;
use super::passed_over::Kind;
use crate::cost::CostRange;
use crate::error::Warning;
use crate::pool::lock;
use crate::read::Usage;

/// Waking the reporting thread takes a core from a worker, so parcels gather for this long, unless
/// somebody is waiting for them.
const NAP: Duration = Duration::from_millis(8);

/// A parcel's place in the order: the first input of its group, and its number within that.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Address {
    pub group: usize,
    pub number: usize,
}

#[derive(Default)]
pub(super) struct Parcel {
    pub events: Vec<Event>,
    pub text: Vec<u8>,
    /// The input that it accounts for, as stored.
    pub bytes_read: u64,
    pub usage: Usage,
    /// About how much memory the events hold.
    pub event_bytes: usize,
    /// Whether the input has run dry for now.
    pub is_before_pause: bool,
    /// The parcel that follows it.
    pub next: Address,
}

pub(crate) enum Event {
    /// These two are sent only for a cache. The number is the input's place in the run.
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    InputStart(usize),
    InputEnd,
    /// The events that follow are of this source: an input, or a member within it.
    Source {
        input: usize,
        name: Arc<str>,
    },
    Answer {
        index: u64,
        answer: Answer,
    },
    Printed(Printed),
    /// It belongs to no grid.
    Warning {
        line: Option<u64>,
        warning: Warning,
    },
    EmptySource,
    PassedOver(Kind),
}

/// Answers that are already text.
pub(crate) struct Printed {
    pub(super) text: Range<usize>,
    pub grids: u64,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    pub unreachable: u64,
    #[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only the program reads it"))]
    pub costs: CostRange,
    pub(super) cells: u64,
}

impl Parcel {
    /// About how much memory it holds.
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.capacity() + self.event_bytes
    }

    /// How much of that is in use.
    pub fn filled_bytes(&self) -> usize {
        self.text.len() + self.event_bytes
    }

    pub fn push(&mut self, event: Event) {
        let held = if let Event::Answer { answer, .. } = &event { answer.heap_bytes() } else { 0 };
        self.event_bytes += size_of::<Event>() + held;
        self.events.push(event);
    }
}

pub(super) struct Outbox {
    waiting: Mutex<Waiting>,
    arrived: Condvar,
    /// The group whose turn it is.
    first_group: AtomicUsize,
    /// What may wait of the first group, in parcels, and of all the later ones, in bytes.
    max_parcels: usize,
    max_bytes: usize,
}

#[derive(Default)]
struct Waiting {
    parcels: BTreeMap<Address, Parcel>,
    next: Address,
    bytes: usize,
    /// Whether a worker has had to wait since the last parcel was reported.
    is_urgent: bool,
    /// Whether the reporting thread sleeps until the next parcel comes.
    is_listening: bool,
}

impl Outbox {
    pub fn new(max_parcels: usize, max_bytes: usize) -> Self {
        let (waiting, arrived, first_group) = Default::default();
        Self { waiting, arrived, first_group, max_parcels, max_bytes }
    }

    #[inline]
    pub fn first_group(&self) -> usize {
        self.first_group.load(Ordering::Acquire)
    }

    pub fn post(&self, address: Address, parcel: Parcel) {
        let mut waiting = lock(&self.waiting);
        debug_assert!(waiting.next <= address && address < parcel.next);
        waiting.bytes += parcel.bytes();
        waiting.parcels.insert(address, parcel);
        let is_awaited = waiting.is_listening && address == waiting.next;
        let is_filling = waiting.bytes > self.max_bytes / 2;
        // A thread that is woken under the lock goes straight back to sleep on it.
        drop(waiting);
        if is_awaited {
            self.arrived.notify_one();
        } else if is_filling {
            self.hurry();
        }
    }

    /// Has parcels reported as soon as they come.
    pub fn hurry(&self) {
        if !std::mem::replace(&mut lock(&self.waiting).is_urgent, true) {
            self.arrived.notify_one();
        }
    }

    /// The back-pressure: whether work on the parcel for `address` may begin.
    pub fn has_room(&self, address: Address) -> bool {
        let waiting = lock(&self.waiting);
        let is_near = address.group == waiting.next.group
            && address.number <= waiting.next.number + self.max_parcels;
        address <= waiting.next || is_near || waiting.bytes < self.max_bytes
    }

    /// The parcel whose turn it is, if it comes in time.
    pub fn take(&self, patience: Duration) -> Option<Parcel> {
        let is_empty = |waiting: &mut Waiting| !waiting.parcels.contains_key(&waiting.next);
        let mut waiting = lock(&self.waiting);
        if is_empty(&mut waiting) && !patience.is_zero() {
            let napped = self.arrived.wait_timeout_while(waiting, NAP, |it| !it.is_urgent);
            waiting = napped.unwrap_or_else(PoisonError::into_inner).0;
            waiting.is_listening = true;
            let waited = self.arrived.wait_timeout_while(waiting, patience, is_empty);
            waiting = waited.unwrap_or_else(PoisonError::into_inner).0;
            waiting.is_listening = false;
        }
        let waiting = &mut *waiting;
        let parcel = waiting.parcels.remove(&waiting.next)?;
        waiting.bytes -= parcel.bytes();
        Some(parcel)
    }

    /// Call once the parcel that was taken has been reported.
    pub fn advance_to(&self, next: Address) {
        let mut waiting = lock(&self.waiting);
        (waiting.next, waiting.is_urgent) = (next, false);
        self.first_group.store(next.group, Ordering::Release);
    }
}
