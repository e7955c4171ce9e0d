//! The thread pool, and the means of keeping parallel work in order.
//!
//! - [`Pool::ordered_map`] runs units of work side by side, with one step of each in order.
//! - [`ReorderBuffer`] puts what any threads produce into one ordered stream.
//! - [`Turns`] lets the strips of one grid follow each other across its columns.

mod ordered_map;
mod reorder;
mod turns;

use std::cell::Cell;
use std::num::NonZero;
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

pub(crate) use reorder::{Place, ReorderBuffer};
pub(crate) use turns::Turns;

use crate::error::{Error, Result};

/// More threads than this only exhaust the system.
const MAX_THREADS: usize = 1024;

thread_local! {
    /// Set while this thread has a part in work that is shared among threads.
    static IS_SHARING: Cell<bool> = const { Cell::new(false) };
}

/// A rayon pool that is started on first use.
pub(crate) struct Pool {
    wanted: usize,
    rayon: OnceLock<Option<rayon::ThreadPool>>,
    /// For the threads in [`wait_until`](Self::wait_until), which rayon does not know to be idle.
    wakeup: (Mutex<Wakeup>, Condvar),
}

struct Wakeup {
    count: u64,
    sleepers: usize,
}

impl Pool {
    /// Zero threads means one for each core.
    pub const fn new(threads: usize) -> Self {
        let wakeup = (Mutex::new(Wakeup { count: 0, sleepers: 0 }), Condvar::new());
        Self { wanted: threads, rayon: OnceLock::new(), wakeup }
    }

    /// A pool of only the calling thread.
    pub fn serial() -> &'static Self {
        static SERIAL: Pool = Pool::new(1);
        &SERIAL
    }

    pub fn threads(&self) -> usize {
        if self.wanted == 0 { cores() } else { self.wanted.min(MAX_THREADS) }
    }

    /// How many should share one input. Beyond two a core, they only wait for each other.
    pub fn team(&self) -> usize {
        if self.threads() <= 2 { self.threads() } else { self.threads().min(2 * cores()) }
    }

    /// With one thread if the system refuses more, and `None` if it refuses that too.
    fn rayon(&self) -> Option<&rayon::ThreadPool> {
        let start = |threads| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(threads);
            #[cfg(test)]
            let builder = builder.start_handler(crate::simd::tests::same_level());
            builder.build().ok()
        };
        self.rayon.get_or_init(|| start(self.threads()).or_else(|| start(1))).as_ref()
    }

    /// Whether this thread can have others help it. Shared work is never shared out further.
    pub fn can_share(&self) -> bool {
        self.threads() > 1
            && !IS_SHARING.get()
            && self.rayon().is_some_and(|rayon| rayon.current_num_threads() > 1)
    }

    /// Runs `work` on each of the pool's threads, and `own` on this one.
    pub fn on_every_thread<T>(&self, work: impl Fn() + Sync, own: impl FnOnce() -> T) -> Result<T> {
        let rayon = self.rayon().ok_or_else(|| Error::io("cannot start a thread"))?;
        Ok(rayon.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, _| work());
            own()
        }))
    }

    /// Runs `own` on this thread, while `helpers` idle threads run `help`. This thread runs those
    /// that nobody took.
    pub fn together<T>(
        &self,
        helpers: usize,
        help: impl Fn() + Sync,
        own: impl FnOnce() -> T,
    ) -> T {
        let Some(rayon) = (helpers > 0 && self.can_share()).then(|| self.rayon()).flatten() else {
            let result = own();
            (0..helpers).for_each(|_| help());
            return result;
        };
        rayon.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| sharing(&help)));
            self.wake();
            sharing(own)
        })
    }

    /// Has up to `threads` threads `work` on the units, which start in order. This thread joins the
    /// others once it has run `first`.
    pub fn for_each<Unit>(
        &self,
        threads: usize,
        units: impl Iterator<Item = Unit> + Send,
        work: impl Fn(Unit) + Sync,
        first: impl FnOnce(),
    ) {
        let units = Mutex::new(units.fuse());
        let take_part = || std::iter::from_fn(|| lock(&units).next()).for_each(&work);
        self.together(threads.clamp(1, self.threads()) - 1, take_part, || {
            first();
            take_part();
        });
    }

    /// A vector of one value. Faulting in the pages of a large one is worth sharing.
    pub fn filled(&self, value: f64, length: usize) -> Vec<f64> {
        const JOB_ITEMS: usize = 1 << 18;
        let (mut items, threads) = (vec![0.0; length], self.team().min(1 + length / JOB_ITEMS));
        self.for_each(threads, items.chunks_mut(JOB_ITEMS), |job| job.fill(value), || {});
        items
    }

    /// Returns once `is_done`. Whoever changes that must call [`wake`](Self::wake).
    ///
    /// Meanwhile this thread helps with shared work, unless it has some in hand: what it took on
    /// could then be waiting for that.
    fn wait_until(&self, mut is_done: impl FnMut() -> bool) {
        let (wakeup, woken) = &self.wakeup;
        loop {
            let count = lock(wakeup).count;
            if is_done() {
                return;
            }
            let rayon = self.can_share().then(|| self.rayon()).flatten();
            if rayon.and_then(|rayon| rayon.yield_now()) != Some(rayon::Yield::Executed) {
                let mut wakeup = lock(wakeup);
                wakeup.sleepers += 1;
                let waited = woken.wait_while(wakeup, |wakeup| wakeup.count == count);
                waited.unwrap_or_else(PoisonError::into_inner).sleepers -= 1;
            }
        }
    }

    fn wake(&self) {
        let mut wakeup = lock(&self.wakeup.0);
        wakeup.count += 1;
        let has_sleepers = wakeup.sleepers > 0;
        drop(wakeup);
        if has_sleepers {
            self.wakeup.1.notify_all();
        }
    }
}

fn sharing<T>(work: impl FnOnce() -> T) -> T {
    let outer = IS_SHARING.replace(true);
    let _restore = OnDrop(|| IS_SHARING.set(outer));
    work()
}

/// Runs at the end of its scope, even in a panic.
pub(crate) struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

fn cores() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get))
}

/// Locks past a poisoning: the panic that caused it is already on its way to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Buffers passed back for reuse, so that a steady run allocates nothing.
#[derive(Default)]
pub(crate) struct BufferPool<T>(Mutex<Vec<(ThreadId, T)>>);

impl<T: Default> BufferPool<T> {
    /// Prefers one that this thread gave back, which is still in its core's cache.
    pub fn take(&self) -> T {
        let (mut buffers, this_thread) = (lock(&self.0), thread::current().id());
        let own = buffers.iter().rposition(|(giver, _)| *giver == this_thread);
        let index = own.or(buffers.len().checked_sub(1));
        index.map_or_else(T::default, |index| buffers.remove(index).1)
    }

    pub fn give(&self, buffer: T) {
        lock(&self.0).push((thread::current().id(), buffer));
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut buffer = self.take();
        let result = work(&mut buffer);
        self.give(buffer);
        result
    }
}
