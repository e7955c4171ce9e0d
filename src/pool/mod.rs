//! The thread pool, and the pipelines that all work on one input goes through.

mod stages;
mod turns;

use std::num::NonZero;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

pub(crate) use stages::Stages;
pub(crate) use turns::{Ticket, Turns, lock};

/// More threads than this only exhaust the system.
const MAX_THREADS: usize = 1024;

/// A rayon pool that is started on first use.
pub(crate) struct Pool {
    wanted: usize,
    threads: OnceLock<usize>,
    rayon: OnceLock<Option<rayon::ThreadPool>>,
    /// For the threads in [`help_until`](Self::help_until), which rayon does not know to be idle.
    alarm: Mutex<Alarm>,
    rung: Condvar,
}

struct Alarm {
    rings: u64,
    sleepers: usize,
}

impl Pool {
    /// Zero threads means one for each core.
    pub const fn new(threads: usize) -> Self {
        Self {
            wanted: threads,
            threads: OnceLock::new(),
            rayon: OnceLock::new(),
            alarm: Mutex::new(Alarm { rings: 0, sleepers: 0 }),
            rung: Condvar::new(),
        }
    }

    /// A pool of only the calling thread.
    pub fn serial() -> &'static Self {
        static SERIAL: Pool = Pool::new(1);
        &SERIAL
    }

    pub fn threads(&self) -> usize {
        *self.threads.get_or_init(|| match self.wanted {
            0 => cores(),
            wanted => wanted.min(MAX_THREADS),
        })
    }

    /// How many should share one input. Beyond two a core, they only wait for each other's turns.
    pub fn team(&self) -> usize {
        if self.threads() <= 2 { self.threads() } else { self.threads().min(2 * cores()) }
    }

    /// `None` for one thread, or when the system refuses more: the caller then works alone.
    pub fn rayon(&self) -> Option<&rayon::ThreadPool> {
        if self.threads() == 1 {
            return None;
        }
        let start = || {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads());
            #[cfg(test)]
            let builder = builder.start_handler(crate::simd::tests::same_level());
            builder.build().ok()
        };
        self.rayon.get_or_init(start).as_ref()
    }

    pub fn is_parallel(&self) -> bool {
        self.rayon().is_some()
    }

    /// A vector of one value. Faulting in the pages of a large one is worth sharing.
    pub fn filled(&self, value: f64, length: usize) -> Vec<f64> {
        const JOB_ITEMS: usize = 1 << 18;
        let mut items = vec![0.0; length];
        let jobs = Mutex::new(items.chunks_mut(JOB_ITEMS));
        let next_job = || lock(&jobs).next();
        let fill = || std::iter::from_fn(next_job).for_each(|job| job.fill(value));
        self.together((length / JOB_ITEMS).min(self.team() - 1), fill, fill);
        items
    }

    /// Runs `own` on this thread, while `helpers` idle threads run `help`. This thread runs those
    /// that nobody took.
    pub fn together<T>(
        &self,
        helpers: usize,
        help: impl Fn() + Sync,
        own: impl FnOnce() -> T,
    ) -> T {
        let Some(rayon) = (helpers > 0).then(|| self.rayon()).flatten() else {
            let result = own();
            (0..helpers).for_each(|_| help());
            return result;
        };
        rayon.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| help()));
            self.wake();
            own()
        })
    }

    /// Has up to `threads` threads `work` on the units from `next_unit`, until there are no more or
    /// one breaks. This thread joins them once it has run `before_joining`.
    ///
    /// With each unit comes a ticket for one turn at `state`, in the order of the units. So a unit
    /// is prepared in parallel, takes its short turn, and is finished in parallel by the same
    /// thread, in whose cache it lies.
    pub fn pipeline<Unit, State: Send>(
        &self,
        threads: usize,
        state: &mut State,
        before_joining: impl FnOnce(),
        next_unit: impl FnMut() -> Option<Unit> + Send,
        work: impl Fn(Unit, Ticket<'_, &mut State>) -> ControlFlow<()> + Sync,
    ) {
        let (turns, is_closed) = (Turns::new(state), AtomicBool::new(false));
        let units = Mutex::new(std::iter::from_fn(next_unit).fuse().zip(0..));
        let take_part = || {
            while !is_closed.load(Ordering::Relaxed) {
                let Some((unit, number)) = lock(&units).next() else { break };
                if work(unit, Ticket::new(&turns, number)).is_break() {
                    is_closed.store(true, Ordering::Relaxed);
                }
            }
        };
        self.together(threads.clamp(1, self.threads()) - 1, take_part, || {
            before_joining();
            take_part();
        });
    }

    /// Helps other threads, or sleeps, until `is_done`. Whoever changes that must call
    /// [`wake`](Self::wake).
    pub fn help_until(&self, is_done: impl FnMut() -> bool) {
        self.wait_until(is_done, true);
    }

    /// For a thread that holds a turn, which work that it helped with might wait for.
    pub fn sleep_until(&self, is_done: impl FnMut() -> bool) {
        self.wait_until(is_done, false);
    }

    fn wait_until(&self, mut is_done: impl FnMut() -> bool, may_help: bool) {
        loop {
            let rings = lock(&self.alarm).rings;
            if is_done() {
                return;
            }
            let rayon = if may_help { self.rayon() } else { None };
            if rayon.and_then(|rayon| rayon.yield_now()) == Some(rayon::Yield::Executed) {
                continue;
            }
            let mut alarm = lock(&self.alarm);
            alarm.sleepers += 1;
            let woken = self.rung.wait_while(alarm, |alarm| alarm.rings == rings);
            woken.unwrap_or_else(PoisonError::into_inner).sleepers -= 1;
        }
    }

    pub fn wake(&self) {
        let mut alarm = lock(&self.alarm);
        alarm.rings += 1;
        let has_sleepers = alarm.sleepers > 0;
        drop(alarm);
        if has_sleepers {
            self.rung.notify_all();
        }
    }
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get))
}

/// Buffers passed back for reuse, so that a steady run allocates nothing.
#[derive(Default)]
pub(crate) struct Spares<T>(Mutex<Vec<(ThreadId, T)>>);

impl<T: Default> Spares<T> {
    /// Prefers one that this thread gave back, which is still in its core's cache.
    pub fn take(&self) -> T {
        let (mut spares, this_thread) = (lock(&self.0), thread::current().id());
        let own = spares.iter().rposition(|(giver, _)| *giver == this_thread);
        let index = own.or(spares.len().checked_sub(1));
        index.map_or_else(T::default, |index| spares.remove(index).1)
    }

    pub fn give(&self, spare: T) {
        lock(&self.0).push((thread::current().id(), spare));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    #[test]
    fn units_overlap_and_take_their_turns_in_order() {
        for threads in [1, 2, 9] {
            let (mut units, mut seen, all_busy) = (0..300, Vec::new(), Barrier::new(threads));
            let work = |unit: usize, ticket: Ticket<'_, &mut Vec<usize>>| {
                if unit < threads {
                    all_busy.wait();
                }
                ticket.wait().push(unit);
                ControlFlow::Continue(())
            };
            Pool::new(threads).pipeline(threads, &mut seen, || {}, || units.next(), work);
            assert_eq!(seen, Vec::from_iter(0..300));
        }
    }

    #[test]
    #[should_panic(expected = "unit 7")]
    fn a_panic_reaches_the_caller_and_leaves_nobody_waiting() {
        let mut units = 0..20;
        let work = |unit, ticket: Ticket<'_, &mut ()>| {
            assert!(unit != 7, "unit 7");
            ticket.wait();
            ControlFlow::Continue(())
        };
        Pool::new(3).pipeline(3, &mut (), || {}, || units.next(), work);
    }
}
