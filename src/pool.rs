//! The thread pool, and the ordered map that all parallel work on input goes through.

use std::collections::VecDeque;
use std::num::NonZero;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::{self, ThreadId};

/// More threads than this only exhaust the system.
const MAX_THREADS: usize = 1024;

/// The calling thread plus a rayon pool of helpers, started on first use.
pub(crate) struct Pool {
    wanted: usize,
    threads: OnceLock<usize>,
    helpers: OnceLock<Option<rayon::ThreadPool>>,
}

impl Pool {
    /// Zero threads means one for each core.
    pub const fn new(threads: usize) -> Self {
        Self { wanted: threads, threads: OnceLock::new(), helpers: OnceLock::new() }
    }

    /// A pool of only the calling thread.
    pub fn serial() -> &'static Self {
        static SERIAL: Pool = Pool::new(1);
        &SERIAL
    }

    pub fn threads(&self) -> usize {
        *self.threads.get_or_init(|| match self.wanted {
            0 => thread::available_parallelism().map_or(1, NonZero::get),
            wanted => wanted.min(MAX_THREADS),
        })
    }

    /// `None` for one thread, or when the system refuses more: the caller then works alone.
    fn helpers(&self) -> Option<&rayon::ThreadPool> {
        let start = || {
            let count = NonZero::new(self.threads() - 1)?;
            rayon::ThreadPoolBuilder::new().num_threads(count.get()).build().ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }

    /// Runs `work` on each job from `next_job`, and gives the replies to `consume` in job order.
    ///
    /// `next_job` and `consume` run on the calling thread and share `state`. The caller also does
    /// jobs while it has no reply to consume, so nothing waits on a helper that is busy elsewhere,
    /// and `consume` may itself call this function. Jobs start in order, so one may wait for an
    /// earlier one.
    ///
    /// `next_job` is told how many jobs are under way and applies the back-pressure: it returns
    /// `None` to hold off, and is asked again after each reply. The map ends when it returns `None`
    /// with nothing under way, or when `consume` breaks.
    pub fn ordered_map<State, Job: Send, Reply: Send>(
        &self,
        state: &mut State,
        mut next_job: impl FnMut(&mut State, usize) -> Option<Job>,
        work: impl Fn(Job) -> Reply + Sync,
        mut consume: impl FnMut(&mut State, Reply) -> ControlFlow<()>,
    ) {
        let Some(helpers) = self.helpers() else {
            while let Some(job) = next_job(state, 0) {
                if consume(state, work(job)).is_break() {
                    break;
                }
            }
            return;
        };
        let board = Board::new();
        helpers.in_place_scope(|scope| {
            let mut under_way = 0;
            loop {
                while let Some(job) = next_job(state, under_way) {
                    board.post(job);
                    under_way += 1;
                    scope.spawn(|_| drop(board.do_one_job(board.lock(), &work)));
                }
                if under_way == 0 || consume(state, board.next_reply(&work)).is_break() {
                    break;
                }
                under_way -= 1;
            }
            board.lock().jobs.clear();
        });
    }
}

/// Jobs that nobody has started, and replies that have not had their turn.
struct Board<Job, Reply> {
    queues: Mutex<Queues<Job, Reply>>,
    reply_ready: Condvar,
}

struct Queues<Job, Reply> {
    jobs: VecDeque<(usize, Job)>,
    /// A slot for each job under way, oldest first.
    replies: VecDeque<Option<thread::Result<Reply>>>,
    consumed: usize,
    caller_waits: bool,
}

impl<Job, Reply> Board<Job, Reply> {
    fn new() -> Self {
        let (jobs, replies) = Default::default();
        let queues = Mutex::new(Queues { jobs, replies, consumed: 0, caller_waits: false });
        Self { queues, reply_ready: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, Queues<Job, Reply>> {
        lock(&self.queues)
    }

    fn post(&self, job: Job) {
        let mut queues = self.lock();
        let number = queues.consumed + queues.replies.len();
        queues.jobs.push_back((number, job));
        queues.replies.push_back(None);
    }

    fn do_one_job<'a>(
        &'a self,
        mut queues: MutexGuard<'a, Queues<Job, Reply>>,
        work: &impl Fn(Job) -> Reply,
    ) -> MutexGuard<'a, Queues<Job, Reply>> {
        let Some((number, job)) = queues.jobs.pop_front() else { return queues };
        drop(queues);
        // A panic travels as the reply, so that the caller never waits for a dead job.
        let reply = panic::catch_unwind(AssertUnwindSafe(|| work(job)));
        let mut queues = self.lock();
        let slot = number - queues.consumed;
        queues.replies[slot] = Some(reply);
        if slot == 0 && queues.caller_waits {
            self.reply_ready.notify_one();
        }
        queues
    }

    fn next_reply(&self, work: &impl Fn(Job) -> Reply) -> Reply {
        let mut queues = self.lock();
        loop {
            if let Some(reply) = queues.replies[0].take() {
                queues.replies.pop_front();
                queues.consumed += 1;
                drop(queues);
                return reply.unwrap_or_else(|panic| panic::resume_unwind(panic));
            }
            if queues.jobs.is_empty() {
                queues.caller_waits = true;
                queues = self.reply_ready.wait(queues).unwrap_or_else(PoisonError::into_inner);
                queues.caller_waits = false;
            } else {
                queues = self.do_one_job(queues, work);
            }
        }
    }
}

/// Buffers passed back for reuse, so that a steady run allocates nothing.
pub(crate) struct Spares<T>(Mutex<Vec<(ThreadId, T)>>);

impl<T> Default for Spares<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Spares<T> {
    /// Prefers one that this thread gave back, which is still in its core's cache.
    pub fn take(&self) -> Option<T> {
        let (mut spares, this_thread) = (lock(&self.0), thread::current().id());
        let own = spares.iter().rposition(|(giver, _)| *giver == this_thread);
        let index = own.or(spares.len().checked_sub(1))?;
        Some(spares.remove(index).1)
    }

    pub fn give(&self, spare: T) {
        lock(&self.0).push((thread::current().id(), spare));
    }
}

/// Locks past a poisoning: the panic that caused it is already on its way to the caller.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn squares(pool: &Pool, count: u64, mut each: impl FnMut(u64) -> ControlFlow<()>) {
        let next =
            |jobs: &mut std::ops::Range<u64>, busy| if busy < 5 { jobs.next() } else { None };
        pool.ordered_map(&mut (0..count), next, |job| job * job, |_, reply| each(reply));
    }

    #[test]
    fn replies_come_in_order_even_when_maps_nest() {
        for threads in [1, 2, 9] {
            let (pool, mut seen) = (Pool::new(threads), Vec::new());
            squares(&pool, 40, |outer| {
                squares(&pool, 30, |inner| {
                    seen.push((outer, inner));
                    if inner < 100 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
                });
                ControlFlow::Continue(())
            });
            let all: Vec<_> = (0..40).flat_map(|a| (0..=10).map(move |b| (a * a, b * b))).collect();
            assert_eq!(seen, all);
        }
    }

    #[test]
    #[should_panic(expected = "job 7")]
    fn a_panicking_job_reaches_the_caller() {
        let work = |job| assert!(job != 7, "job 7");
        let consume = |_: &mut _, ()| ControlFlow::Continue(());
        Pool::new(3).ordered_map(&mut (0..20), |jobs, _| jobs.next(), work, consume);
    }
}
