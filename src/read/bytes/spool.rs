//! A sliding window over a stream, so that it can be read like a file.
//!
//! A thread reads and decodes ahead of the leading reader, and stops when the window is full.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use super::{Decoding, Filled, Stream, read_error};
use crate::error::{Error, Result};
use crate::pool::lock;

/// The leader may have buffered this much beyond the offset that it goes back from.
const BUFFERED_BYTES: u64 = 1 << 20;
const AHEAD_BYTES: u64 = 8 << 20;
const BLOCK_BYTES: usize = if crate::TINY_SIZES { 1000 } else { 256 << 10 };
/// A wait this long counts as a pause in the input.
const PAUSE: Duration = Duration::from_millis(1);

pub(crate) struct Spool {
    shared: Arc<Shared>,
    may_pause: bool,
}

#[derive(Default)]
struct Shared {
    window: Mutex<Window>,
    changed: Condvar,
    stored_bytes: AtomicU64,
}

#[derive(Default)]
struct Window {
    /// All but the last are full.
    blocks: VecDeque<Vec<u8>>,
    spare_blocks: Vec<Vec<u8>>,
    start: u64,
    end: u64,
    leader: u64,
    /// How much is kept behind the leader.
    behind: u64,
    /// Set once the stream has ended.
    outcome: Option<Result<()>>,
    abandoned: bool,
}

impl Spool {
    pub fn start(stream: Stream, may_pause: bool, decoding: Decoding) -> Result<Self> {
        let shared = Arc::<Shared>::default();
        lock(&shared.window).behind = decoding.rewind_bytes + BUFFERED_BYTES;
        let pump = Arc::clone(&shared);
        // The thread is never joined: it may be stuck in a read that nobody wants any more.
        let started = thread::Builder::new().name("pathsum-input".into()).spawn(move || {
            let counted = Box::new(Counted(stream, Arc::clone(&pump)));
            let run = std::panic::AssertUnwindSafe(|| pump.pump(decoding.apply(counted)?));
            let outcome = std::panic::catch_unwind(run)
                .unwrap_or_else(|_| Err(io::Error::other("the reader panicked")));
            lock(&pump.window).outcome = Some(outcome.map_err(read_error));
            pump.changed.notify_all();
        });
        started.map_err(|cause| Error::from_io("cannot start a thread to read", cause))?;
        Ok(Self { shared, may_pause })
    }

    pub fn available(&self) -> u64 {
        lock(&self.shared.window).end
    }

    /// An estimate while the stream is being read, and exact at its end.
    pub fn stored_before(&self, offset: u64) -> u64 {
        let stored = u128::from(self.shared.stored_bytes.load(Ordering::Relaxed));
        let decoded = u128::from(self.available());
        (stored * u128::from(offset)).checked_div(decoded).unwrap_or(stored) as u64
    }

    pub fn lead_to(&self, offset: u64) {
        let mut window = lock(&self.shared.window);
        let was_full = window.end >= window.leader + AHEAD_BYTES;
        window.leader = window.leader.max(offset);
        drop(window);
        if was_full {
            self.shared.changed.notify_all();
        }
    }

    pub fn read(
        &self,
        offset: u64,
        buffer: &mut [u8],
        on_pause: Option<&dyn Fn()>,
    ) -> Result<Filled> {
        if on_pause.is_some() {
            self.lead_to(offset);
        }
        let mut window = lock(&self.shared.window);
        if let Some(on_pause) = on_pause {
            let is_dry = |window: &mut Window| window.end <= offset && window.outcome.is_none();
            let waited = self.shared.changed.wait_timeout_while(window, PAUSE, is_dry);
            window = waited.unwrap_or_else(PoisonError::into_inner).0;
            if is_dry(&mut window) && self.may_pause {
                drop(window);
                on_pause();
                window = lock(&self.shared.window);
            }
            window = self.shared.wait_while(window, is_dry);
        }
        if offset < window.start {
            return Err(Error::io("cannot go back that far in a stream"));
        }
        if offset >= window.end {
            let outcome = window.outcome.clone().unwrap_or(Err(Error::cancelled()));
            return outcome.map(|()| Filled { count: 0, at_end: true });
        }
        let from_start = (offset - window.start) as usize;
        let bytes = &window.blocks[from_start / BLOCK_BYTES][from_start % BLOCK_BYTES..];
        let count = bytes.len().min(buffer.len());
        buffer[..count].copy_from_slice(&bytes[..count]);
        Ok(Filled { count, at_end: false })
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        lock(&self.shared.window).abandoned = true;
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn pump(&self, mut stream: Stream) -> io::Result<()> {
        let mut buffer = vec![0; BLOCK_BYTES];
        loop {
            let count = match stream.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
                result => result?,
            };
            let is_full = |window: &mut Window| {
                window.end >= window.leader + AHEAD_BYTES && !window.abandoned
            };
            let mut window = self.wait_while(lock(&self.window), is_full);
            if window.abandoned {
                return Ok(());
            }
            window.append(&buffer[..count]);
            drop(window);
            self.changed.notify_all();
        }
    }

    fn wait_while<'a>(
        &self,
        window: MutexGuard<'a, Window>,
        condition: impl FnMut(&mut Window) -> bool,
    ) -> MutexGuard<'a, Window> {
        self.changed.wait_while(window, condition).unwrap_or_else(PoisonError::into_inner)
    }
}

impl Window {
    fn append(&mut self, mut bytes: &[u8]) {
        while self.start + BLOCK_BYTES as u64 + self.behind <= self.leader.min(self.end) {
            self.spare_blocks.extend(self.blocks.pop_front());
            self.start += BLOCK_BYTES as u64;
        }
        self.end += bytes.len() as u64;
        while !bytes.is_empty() {
            match self.blocks.back_mut().filter(|block| block.len() < BLOCK_BYTES) {
                Some(block) => {
                    let (now, later) = bytes.split_at(bytes.len().min(BLOCK_BYTES - block.len()));
                    block.extend_from_slice(now);
                    bytes = later;
                }
                None => {
                    let mut block =
                        self.spare_blocks.pop().unwrap_or_else(|| Vec::with_capacity(BLOCK_BYTES));
                    block.clear();
                    self.blocks.push_back(block);
                }
            }
        }
    }
}

/// Counts the bytes before they are decoded, which is what progress is measured in.
struct Counted(Stream, Arc<Shared>);

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1.stored_bytes.fetch_add(count as u64, Ordering::Relaxed);
        Ok(count)
    }
}
