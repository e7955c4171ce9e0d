//! One ordered stream of items, which many threads add to and one receives.
//!
//! Each sender has a [`Place`] in the stream. It can reserve a new place just ahead of its own, and
//! give that to another thread. The receiver gets a place's items once all places before it are gone.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::thread::{self, Thread};
use std::time::Duration;

use super::{Pool, lock};

/// Waking the receiver takes a core from a sender, so as a rule it just looks this often.
const POLL: Duration = Duration::from_millis(8);

pub(crate) struct ReorderBuffer<'p, T> {
    pool: &'p Pool,
    max_bytes: usize,
    receiver: Thread,
    queue: Mutex<Queue<T>>,
}

struct Queue<T> {
    /// One for each place, in order, and a last one that has none. When a place goes, its items
    /// move to the front of the next slot.
    slots: VecDeque<Slot<T>>,
    next_id: u64,
    /// Of all the items.
    bytes: usize,
    is_stopped: bool,
}

struct Slot<T> {
    id: u64,
    /// Each with its size.
    items: VecDeque<(T, usize)>,
}

pub(crate) struct Place<'b, T> {
    buffer: &'b ReorderBuffer<'b, T>,
    id: u64,
}

impl<'p, T> ReorderBuffer<'p, T> {
    /// The calling thread is the receiver. Senders are held back once `max_bytes` wait for it.
    pub fn new(pool: &'p Pool, max_bytes: usize) -> Self {
        let slots = VecDeque::from([Slot { id: 0, items: VecDeque::new() }]);
        let queue = Mutex::new(Queue { slots, next_id: 1, bytes: 0, is_stopped: false });
        Self { pool, max_bytes, receiver: thread::current(), queue }
    }

    /// A place after all others.
    pub fn last_place(&self) -> Place<'_, T> {
        Place { buffer: self, id: lock(&self.queue).insert_before(0) }
    }

    /// The next item, or `Some(None)` if none has come for a moment. `None` once no place is left.
    pub fn receive(&self) -> Option<Option<T>> {
        let mut queue = lock(&self.queue);
        if let Some((item, bytes)) = queue.slots[0].items.pop_front() {
            queue.bytes -= bytes;
            drop(queue);
            self.pool.wake();
            return Some(Some(item));
        }
        let is_over = queue.slots.len() == 1 || queue.is_stopped;
        drop(queue);
        (!is_over).then(|| thread::park_timeout(POLL)).map(|()| None)
    }

    /// Lets every sender that is waiting go on, and drops whatever is sent from now on.
    pub fn stop(&self) {
        lock(&self.queue).is_stopped = true;
        self.pool.wake();
        self.receiver.unpark();
    }
}

impl<T> Queue<T> {
    fn position(&self, id: u64) -> usize {
        self.slots.iter().position(|slot| slot.id == id).expect("each place has a slot")
    }

    /// The new slot takes over the items, since they are earlier still. Returns its id.
    fn insert_before(&mut self, id: u64) -> u64 {
        let (position, new_id) = (self.position(id), self.next_id);
        self.next_id += 1;
        let items = std::mem::take(&mut self.slots[position].items);
        self.slots.insert(position, Slot { id: new_id, items });
        new_id
    }
}

impl<T> Place<'_, T> {
    /// A place after what this one has sent, and before what it will send.
    pub fn reserve(&mut self) -> Self {
        Self { buffer: self.buffer, id: lock(&self.buffer.queue).insert_before(self.id) }
    }

    /// Never waits. Call [`wait_for_room`](Self::wait_for_room) before making more.
    pub fn send(&mut self, item: T, bytes: usize) {
        let (mut queue, bytes) = (lock(&self.buffer.queue), bytes + size_of::<T>());
        if !queue.is_stopped {
            let position = queue.position(self.id);
            queue.slots[position].items.push_back((item, bytes));
            queue.bytes += bytes;
        }
    }

    /// Has the receiver look now.
    pub fn hurry(&self) {
        self.buffer.receiver.unpark();
    }

    pub fn is_first(&self) -> bool {
        lock(&self.buffer.queue).slots[0].id == self.id
    }

    pub fn wait_until_first(&self) {
        self.buffer.pool.wait_until(|| self.is_first() || lock(&self.buffer.queue).is_stopped);
    }

    /// Later places may have filled the buffer, so the first few always have room for an item or two.
    pub fn wait_for_room(&self) {
        let ReorderBuffer { pool, max_bytes, queue, .. } = self.buffer;
        pool.wait_until(|| {
            let queue = lock(queue);
            let position = queue.position(self.id);
            let is_near = position < 2 * pool.team() && queue.slots[position].items.len() < 2;
            if queue.bytes >= max_bytes / 2 {
                self.hurry();
            }
            queue.is_stopped || queue.bytes < *max_bytes || is_near
        });
    }
}

impl<T> Drop for Place<'_, T> {
    fn drop(&mut self) {
        let mut queue = lock(&self.buffer.queue);
        // What follows a sender that has panicked would have a gap before it.
        queue.is_stopped |= thread::panicking();
        let position = queue.position(self.id);
        let mut items = queue.slots.remove(position).map(|slot| slot.items).unwrap_or_default();
        items.append(&mut queue.slots[position].items);
        queue.slots[position].items = items;
        let needs_receiver = queue.slots.len() == 1 || queue.bytes >= self.buffer.max_bytes / 2;
        drop(queue);
        self.buffer.pool.wake();
        if needs_receiver {
            self.hurry();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn items_come_in_the_order_of_their_places() {
        let buffer = ReorderBuffer::new(Pool::serial(), 1000);
        let mut last = buffer.last_place();
        last.send(1, 0);
        let (mut first, mut second) = (last.reserve(), last.reserve());
        last.send(4, 0);
        second.send(3, 0);
        assert_eq!([&first, &second, &last].map(Place::is_first), [true, false, false]);
        drop(second);
        assert_eq!([buffer.receive(), buffer.receive()], [Some(Some(1)), Some(None)]);
        first.send(2, 0);
        drop((first, last));
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| buffer.receive()).flatten()), [2, 3, 4]);
    }

    #[test]
    fn a_sender_stays_close_behind_a_slow_receiver() {
        let (pool, sent) = (Pool::new(1), AtomicUsize::new(0));
        let buffer = ReorderBuffer::new(&pool, 1000);
        let mut place = buffer.last_place();
        thread::scope(|scope| {
            scope.spawn(|| {
                for number in 0..200 {
                    place.wait_for_room();
                    place.send(number, 100);
                    sent.store(number, Ordering::Relaxed);
                }
                drop(place);
            });
            for number in std::iter::from_fn(|| buffer.receive()).flatten() {
                thread::sleep(Duration::from_micros(100));
                assert!(sent.load(Ordering::Relaxed) <= number + 11);
            }
        });
        assert_eq!(sent.into_inner(), 199);
    }
}
