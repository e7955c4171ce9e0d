//! A sliding window over a stream, so that it can be read like a file.
//!
//! An archive is unpacked by whichever thread needs more of it. A pipe has a thread of its own,
//! since a read of it may never return.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use super::decode::{Decoding, Stream, read_error};
use crate::error::{Error, Result};
use crate::pool::lock;
use crate::sizes::Sizes;

/// The main cursor may have buffered this much beyond the offset that it goes back from.
const BUFFERED_BYTES: u64 = 1 << 20;
/// How far a pipe is read ahead.
const AHEAD_BYTES: u64 = 8 << 20;
/// A wait this long counts as a pause in the input, and a longer one is broken this often.
const PAUSE: Duration = Duration::from_millis(1);
const TICK: Duration = Duration::from_millis(50);

pub(crate) struct Spool {
    shared: Arc<Shared>,
    /// `None` for a pipe, whose thread has it.
    feed: Option<Mutex<Feed>>,
    pub rewind_bytes: u64,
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
    block_bytes: usize,
    start: u64,
    end: u64,
    /// No more than `behind` is kept before this offset.
    released: u64,
    behind: u64,
    /// Set once the stream has ended.
    outcome: Option<Result<()>>,
    is_abandoned: bool,
}

struct Feed {
    stream: Stream,
    buffer: Vec<u8>,
}

impl Spool {
    fn new(decoding: Decoding, sizes: &Sizes) -> Self {
        let (behind, block_bytes) = (decoding.rewind_bytes + BUFFERED_BYTES, sizes.block_bytes);
        let window = Mutex::new(Window { behind, block_bytes, ..Window::default() });
        let shared = Arc::new(Shared { window, ..Shared::default() });
        Self { shared, feed: None, rewind_bytes: decoding.rewind_bytes }
    }

    pub fn on_demand(stream: Stream, decoding: Decoding, sizes: &Sizes) -> Result<Self> {
        let mut spool = Self::new(decoding, sizes);
        spool.feed =
            Some(Mutex::new(Feed::new(stream, decoding, &spool.shared).map_err(read_error)?));
        Ok(spool)
    }

    pub fn on_thread(stream: Stream, decoding: Decoding, sizes: &Sizes) -> Result<Self> {
        let spool = Self::new(decoding, sizes);
        let shared = Arc::clone(&spool.shared);
        let pump = move || {
            let run = AssertUnwindSafe(|| shared.pump(Feed::new(stream, decoding, &shared)?));
            let outcome = panic::catch_unwind(run)
                .unwrap_or_else(|_| Err(io::Error::other("the reader panicked")));
            lock(&shared.window).outcome = Some(outcome.map_err(read_error));
            shared.changed.notify_all();
        };
        // The thread is never joined: it may be stuck in a read that nobody wants any more.
        let started = thread::Builder::new().name("pathsum-input".into()).spawn(pump);
        started.map_err(|cause| Error::from_io("cannot start a thread to read", cause))?;
        Ok(spool)
    }

    pub fn has_ready(&self, offset: u64) -> bool {
        let window = || lock(&self.shared.window);
        if let Some(feed) = &self.feed
            && window().lacks(offset)
        {
            let mut feed = lock(feed);
            while window().lacks(offset) {
                let (mut block, room) = window().take_block();
                let read = feed.stream.by_ref().take(room as u64).read_to_end(&mut block);
                let mut window = window();
                window.end += block.len() as u64;
                window.blocks.push_back(block);
                if !matches!(read, Ok(count) if count == room) {
                    window.outcome = Some(read.map(drop).map_err(read_error));
                }
            }
        }
        offset <= window().end
    }

    /// An estimate while the stream is being read, and exact at its end.
    pub fn stored_before(&self, offset: u64) -> u64 {
        let stored = u128::from(self.shared.stored_bytes.load(Ordering::Relaxed));
        let decoded = u128::from(lock(&self.shared.window).end);
        (stored * u128::from(offset)).checked_div(decoded).unwrap_or(stored).min(stored) as u64
    }

    pub fn release_before(&self, offset: u64) {
        let mut window = lock(&self.shared.window);
        let was_full = window.is_full();
        window.released = window.released.max(offset);
        drop(window);
        if was_full {
            self.shared.changed.notify_all();
        }
    }

    pub fn read(
        &self,
        offset: u64,
        buffer: &mut [u8],
        on_pause: Option<&dyn Fn() -> Result<()>>,
    ) -> Result<usize> {
        if on_pause.is_some() {
            self.release_before(offset);
        }
        if !self.has_ready(offset + 1)
            && let Some(on_pause) = on_pause
        {
            let mut patience = PAUSE;
            while !self.shared.wait_for(offset + 1, patience) {
                on_pause()?;
                patience = TICK;
            }
        }
        let window = lock(&self.shared.window);
        if offset < window.start {
            return Err(Error::io("cannot go back that far in a stream"));
        }
        if offset >= window.end {
            return window.outcome.clone().unwrap_or(Err(Error::cancelled())).map(|()| 0);
        }
        let from_start = (offset - window.start) as usize;
        let bytes =
            &window.blocks[from_start / window.block_bytes][from_start % window.block_bytes..];
        let count = bytes.len().min(buffer.len());
        buffer[..count].copy_from_slice(&bytes[..count]);
        Ok(count)
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        lock(&self.shared.window).is_abandoned = true;
        self.shared.changed.notify_all();
    }
}

impl Feed {
    fn new(stream: Stream, decoding: Decoding, shared: &Arc<Shared>) -> io::Result<Self> {
        let stream = decoding.apply(Box::new(Counted(stream, Arc::clone(shared))))?;
        Ok(Self { stream, buffer: Vec::new() })
    }

    /// Whatever has come, or nothing at the end.
    fn read(&mut self) -> io::Result<&[u8]> {
        self.buffer.resize(256 << 10, 0);
        loop {
            match self.stream.read(&mut self.buffer) {
                Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
                count => return Ok(&self.buffer[..count?]),
            }
        }
    }
}

impl Shared {
    fn pump(&self, mut feed: Feed) -> io::Result<()> {
        loop {
            let bytes = feed.read()?;
            let must_wait = |window: &mut Window| window.is_full() && !window.is_abandoned;
            let waited = self.changed.wait_while(lock(&self.window), must_wait);
            let mut window = waited.unwrap_or_else(PoisonError::into_inner);
            if bytes.is_empty() || window.is_abandoned {
                return Ok(());
            }
            window.append(bytes);
            drop(window);
            self.changed.notify_all();
        }
    }

    /// Whether the bytes up to `offset`, or the end of the stream, came in time.
    fn wait_for(&self, offset: u64, patience: Duration) -> bool {
        let waited =
            self.changed.wait_timeout_while(lock(&self.window), patience, |it| it.lacks(offset));
        !waited.unwrap_or_else(PoisonError::into_inner).0.lacks(offset)
    }
}

impl Window {
    fn lacks(&self, offset: u64) -> bool {
        self.end < offset && self.outcome.is_none()
    }

    fn is_full(&self) -> bool {
        self.end >= self.released + AHEAD_BYTES
    }

    /// An empty block and its size. It is one that is no longer needed, if there is any.
    fn take_block(&mut self) -> (Vec<u8>, usize) {
        while self.start + self.block_bytes as u64 + self.behind <= self.released.min(self.end) {
            self.spare_blocks.extend(self.blocks.pop_front());
            self.start += self.block_bytes as u64;
        }
        let mut block = self.spare_blocks.pop().unwrap_or_default();
        block.clear();
        (block, self.block_bytes)
    }

    fn append(&mut self, mut bytes: &[u8]) {
        let block_bytes = self.block_bytes;
        while !bytes.is_empty() {
            match self.blocks.back_mut().filter(|block| block.len() < block_bytes) {
                Some(block) => {
                    let (now, later) = bytes.split_at(bytes.len().min(block_bytes - block.len()));
                    block.extend_from_slice(now);
                    self.end += now.len() as u64;
                    bytes = later;
                }
                None => {
                    let (block, _) = self.take_block();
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
