//! A lock that threads get in the order of their numbers.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::lock;

/// Most turns come sooner than a sleeping thread could be woken, so it stays awake for this long.
const PATIENCE: Duration = Duration::from_micros(100);

pub(crate) struct Turns<T>(Mutex<Queue<T>>);

struct Queue<T> {
    value: T,
    next: u64,
    /// Only the one whose turn has come is woken, however many threads there are.
    waiting: Vec<(u64, Thread)>,
}

/// Dropping it gives the next number its turn.
pub(crate) struct Turn<'a, T>(MutexGuard<'a, Queue<T>>);

impl<T> Turns<T> {
    pub fn new(value: T) -> Self {
        Self(Mutex::new(Queue { value, next: 0, waiting: Vec::new() }))
    }

    /// Waits until every lower number has had its turn. Each number must be taken just once.
    pub fn take(&self, number: u64) -> Turn<'_, T> {
        let mut since = None;
        loop {
            if let Some(queue) = self.0.try_lock().ok().filter(|queue| queue.next == number) {
                return Turn(queue);
            }
            if since.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
                return self.sleep_until(number);
            }
            thread::yield_now();
        }
    }

    fn sleep_until(&self, number: u64) -> Turn<'_, T> {
        let mut queue = lock(&self.0);
        if queue.next != number {
            queue.waiting.push((number, thread::current()));
        }
        while queue.next != number {
            debug_assert!(queue.next < number, "turn {number} was taken twice");
            drop(queue);
            thread::park();
            queue = lock(&self.0);
        }
        Turn(queue)
    }

    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0.get_mut().unwrap_or_else(PoisonError::into_inner).value
    }

    /// Starts the numbers again from 0.
    pub fn restart(&mut self) -> &mut T {
        let queue = self.0.get_mut().unwrap_or_else(PoisonError::into_inner);
        queue.next = 0;
        &mut queue.value
    }
}

impl<T> Drop for Turn<'_, T> {
    fn drop(&mut self) {
        let queue = &mut *self.0;
        queue.next += 1;
        if let Some(index) = queue.waiting.iter().position(|(number, _)| *number == queue.next) {
            queue.waiting.swap_remove(index).1.unpark();
        }
    }
}

impl<T> Deref for Turn<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.value
    }
}

impl<T> DerefMut for Turn<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0.value
    }
}
