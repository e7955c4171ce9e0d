//! Parallel work with one step in order.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::Mutex;

use super::{OnDrop, Pool, lock};

/// For each thread. The others can go on for this many units while one is held up.
const MOST_EARLY_UNITS: usize = 2;

struct Queue<Mapped, Committed, Commit> {
    commit: Commit,
    next_number: u64,
    /// Mapped while an earlier unit is not.
    early: BTreeMap<u64, Mapped>,
    unfinished: VecDeque<Committed>,
    /// Set once no more units are to be started.
    is_closed: bool,
}

impl Pool {
    /// Has up to `threads` threads, this one among them, put each unit through three steps:
    ///
    /// 1. `map`, side by side.
    /// 2. `commit`, in the order of the units. After a break no more are started, but those that
    ///    have been still go through every step.
    /// 3. `finish`, side by side. It may wait for earlier units to finish, but not for later ones.
    ///
    /// No thread waits for its turn to commit. A unit that is mapped early is set aside, and the
    /// thread that closes the gap commits it.
    pub fn ordered_map<Unit, Mapped: Send, Committed: Send>(
        &self,
        threads: usize,
        units: impl Iterator<Item = Unit> + Send,
        map: impl Fn(Unit) -> Mapped + Sync,
        commit: impl FnMut(Mapped) -> (Committed, ControlFlow<()>) + Send,
        finish: impl Fn(Committed) + Sync,
    ) {
        let threads = threads.clamp(1, self.threads());
        let (early, unfinished) = Default::default();
        let queue =
            Mutex::new(Queue { commit, next_number: 0, early, unfinished, is_closed: false });
        let units = Mutex::new(units.fuse().zip(0..));
        let take_part = || {
            // A thread leaves when no unit is left, or in a panic. Nobody may then wait for it.
            let _close = OnDrop(|| {
                lock(&queue).is_closed = true;
                self.wake();
            });
            loop {
                let (mut committed, mut is_closed) = (None, false);
                self.wait_until(|| {
                    let mut queue = lock(&queue);
                    (committed, is_closed) = (queue.unfinished.pop_front(), queue.is_closed);
                    committed.is_some()
                        || is_closed
                        || queue.early.len() < MOST_EARLY_UNITS * threads
                });
                if let Some(committed) = committed {
                    finish(committed);
                    continue;
                }
                let next = if is_closed { None } else { lock(&units).next() };
                let Some((unit, number)) = next else { return };
                let mapped = map(unit);
                if lock(&queue).hand_in(number, mapped) > 1 {
                    self.wake();
                }
            }
        };
        self.together(threads - 1, take_part, take_part);
    }
}

impl<Mapped, Committed, Commit> Queue<Mapped, Committed, Commit>
where
    Commit: FnMut(Mapped) -> (Committed, ControlFlow<()>),
{
    /// Commits every unit that this one was holding up, and returns how many there were.
    fn hand_in(&mut self, number: u64, mapped: Mapped) -> u64 {
        let first = self.next_number;
        debug_assert!(number >= first, "each unit is handed in once");
        self.early.insert(number, mapped);
        while let Some(mapped) = self.early.remove(&self.next_number) {
            let (committed, flow) = (self.commit)(mapped);
            self.is_closed |= flow.is_break();
            self.next_number += 1;
            self.unfinished.push_back(committed);
        }
        self.next_number - first
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;

    use super::*;

    /// Returns how many of the endless units were started.
    fn run(threads: usize, last: usize, map: impl Fn(usize) + Sync) -> usize {
        let (mut committed, finished) = (Vec::new(), Mutex::new(Vec::new()));
        let commit = |unit| {
            committed.push(unit);
            (unit, if unit == last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        };
        let map = |unit| Some(unit).inspect(|&unit| map(unit)).unwrap();
        Pool::new(threads).ordered_map(threads, 0.., map, commit, |it| lock(&finished).push(it));
        let mut finished = finished.into_inner().unwrap();
        finished.sort_unstable();
        assert_eq!((&committed, &finished), (&Vec::from_iter(0..committed.len()), &committed));
        committed.len()
    }

    #[test]
    fn units_are_committed_in_order_and_few_start_after_a_break() {
        for threads in [1, 2, 9] {
            let slow_last = |unit| {
                std::thread::sleep(std::time::Duration::from_millis(20) * u32::from(unit == 299))
            };
            let started = run(threads, 299, slow_last);
            assert!((300..300 + (MOST_EARLY_UNITS + 1) * threads).contains(&started), "{started}");
        }
    }

    #[test]
    fn a_thread_goes_on_while_another_is_held_up() {
        let meeting = Barrier::new(2);
        let meet = |unit| {
            if [0, 2 * MOST_EARLY_UNITS].contains(&unit) {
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
