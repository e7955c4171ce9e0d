//! A pipeline in which no thread waits for its turn.
//!
//! In [`Pool::pipeline`], a thread that loses its core for a moment holds up all the others. Here a
//! job that is ready early is set aside, and the thread that closes the gap takes its turn for it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, PoisonError};

use super::{Pool, lock};

/// For each thread. The others can go on for this many jobs while one is held up.
const MOST_EARLY_JOBS: usize = 2;

/// What happens to each unit of work. Each stage may run on another thread.
pub(crate) trait Stages: Sync {
    type Unit;
    type Job: Send;
    type State: Send;

    fn prepare(&self, unit: Self::Unit) -> Self::Job;

    /// Runs in the order of the units. After a break no more are started, but those that have been
    /// still get their turns.
    fn take_turn(&self, state: &mut Self::State, job: &mut Self::Job) -> ControlFlow<()>;

    /// It may wait for earlier jobs to be finished, but not for later ones.
    fn finish(&self, job: Self::Job);
}

struct Line<'a, S: Stages> {
    queue: Mutex<Queue<'a, S>>,
    moved: Condvar,
    most_early: usize,
}

struct Queue<'a, S: Stages> {
    state: &'a mut S::State,
    next_turn: u64,
    /// Prepared before their turns.
    early: BTreeMap<u64, S::Job>,
    /// Past their turns.
    unfinished: VecDeque<S::Job>,
    is_closed: bool,
}

impl Pool {
    /// Has up to `threads` threads, this one among them, put the `units` through the `stages`.
    pub fn run_stages<S: Stages>(
        &self,
        threads: usize,
        stages: &S,
        state: &mut S::State,
        units: impl Iterator<Item = S::Unit> + Send,
    ) {
        let threads = threads.clamp(1, self.threads());
        let (early, unfinished) = Default::default();
        let queue = Mutex::new(Queue { state, next_turn: 0, early, unfinished, is_closed: false });
        let line = Line { queue, moved: Condvar::new(), most_early: MOST_EARLY_JOBS * threads };
        let units = Mutex::new(units.fuse().zip(0..));
        let take_part = || {
            let _close = CloseOnExit(&line);
            while line.finish_jobs(stages).is_continue() {
                let Some((unit, number)) = lock(&units).next() else { break };
                line.hand_in(stages, number, stages.prepare(unit));
            }
        };
        self.together(threads - 1, take_part, take_part);
    }
}

impl<S: Stages> Line<'_, S> {
    /// Returns once no job is left to finish, and there is room for another or none is wanted.
    fn finish_jobs(&self, stages: &S) -> ControlFlow<()> {
        let must_wait = |queue: &mut Queue<'_, S>| {
            queue.unfinished.is_empty() && !queue.is_closed && queue.early.len() >= self.most_early
        };
        loop {
            let waited = self.moved.wait_while(lock(&self.queue), must_wait);
            let mut queue = waited.unwrap_or_else(PoisonError::into_inner);
            match queue.unfinished.pop_front() {
                Some(job) => {
                    drop(queue);
                    stages.finish(job);
                }
                None if queue.is_closed => return ControlFlow::Break(()),
                None => return ControlFlow::Continue(()),
            }
        }
    }

    /// Takes every turn that this job makes possible.
    fn hand_in(&self, stages: &S, number: u64, job: S::Job) {
        let mut guard = lock(&self.queue);
        let queue = &mut *guard;
        let may_have_waiters = queue.early.len() >= self.most_early;
        queue.early.insert(number, job);
        while let Some(mut job) = queue.early.remove(&queue.next_turn) {
            queue.is_closed |= stages.take_turn(queue.state, &mut job).is_break();
            queue.next_turn += 1;
            queue.unfinished.push_back(job);
        }
        drop(guard);
        if may_have_waiters {
            self.moved.notify_all();
        }
    }
}

/// A thread leaves when no unit is left, or in a panic. Nobody may then wait for it.
struct CloseOnExit<'a, 'b, S: Stages>(&'a Line<'b, S>);

impl<S: Stages> Drop for CloseOnExit<'_, '_, S> {
    fn drop(&mut self) {
        lock(&self.0.queue).is_closed = true;
        self.0.moved.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Its jobs are their units' numbers.
    struct Numbers<Prepare> {
        prepare: Prepare,
        last: usize,
        finished: Mutex<Vec<usize>>,
    }

    impl<Prepare: Fn(usize) + Sync> Stages for Numbers<Prepare> {
        type Unit = usize;
        type Job = usize;
        type State = Vec<usize>;

        fn prepare(&self, unit: usize) -> usize {
            (self.prepare)(unit);
            unit
        }

        fn take_turn(&self, turns: &mut Vec<usize>, job: &mut usize) -> ControlFlow<()> {
            turns.push(*job);
            if *job == self.last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }

        fn finish(&self, job: usize) {
            lock(&self.finished).push(job);
        }
    }

    /// Returns how many of the endless units were started.
    fn run(threads: usize, last: usize, prepare: impl Fn(usize) + Sync) -> usize {
        let (stages, mut turns) = (Numbers { prepare, last, finished: Mutex::default() }, vec![]);
        Pool::new(threads).run_stages(threads, &stages, &mut turns, 0..);
        let mut finished = stages.finished.into_inner().unwrap();
        finished.sort_unstable();
        assert_eq!(turns, Vec::from_iter(0..turns.len()));
        assert_eq!(finished, turns);
        turns.len()
    }

    #[test]
    fn jobs_take_their_turns_in_order_and_few_start_after_a_break() {
        for threads in [1, 2, 9] {
            let started = run(threads, 299, |_| {});
            assert!((300..300 + (MOST_EARLY_JOBS + 1) * threads).contains(&started), "{started}");
        }
    }

    #[test]
    fn a_thread_goes_on_while_another_is_held_up() {
        let meeting = Barrier::new(2);
        let meet = |unit| {
            if unit == 0 || unit == 2 * MOST_EARLY_JOBS {
                meeting.wait();
            }
        };
        assert!(run(2, 20, meet) > 20);
    }

    #[test]
    #[should_panic(expected = "unit 7")]
    fn a_panic_reaches_the_caller_and_leaves_nobody_waiting() {
        run(3, 100, |unit| assert!(unit != 7, "unit 7"));
    }
}
