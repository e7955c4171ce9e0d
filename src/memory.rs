//! The limit on what one grid may take.
//!
//! It is checked before allocating, because the system grants more than it has.

use std::fs;
use std::sync::LazyLock;

use crate::error::{Cause, Error, ErrorKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MemoryLimit(pub u64);

impl MemoryLimit {
    #[inline]
    pub fn check(self, bytes: usize, purpose: &'static str) -> Result<()> {
        if bytes as u64 <= self.0 { Ok(()) } else { Err(self.exceeded(purpose)) }
    }

    /// Makes room for `more` items. Doubling stops at the limit, since it takes address space.
    pub fn grow<T>(self, items: &mut Vec<T>, more: usize) {
        if items.capacity() - items.len() < more {
            let most = usize::try_from(self.0).unwrap_or(usize::MAX) / size_of::<T>();
            items.reserve_exact(items.len().min(most.saturating_sub(items.len())).max(more));
        }
    }

    #[cold]
    pub fn exceeded(self, purpose: &'static str) -> Error {
        Error::new(ErrorKind::Memory, Cause::Memory { purpose, limit: self.0 })
    }
}

/// Half of what the machine, the container or the address space has room for.
impl Default for MemoryLimit {
    fn default() -> Self {
        const WHEN_UNKNOWN: u64 = 8 << 30;
        static TOTAL: LazyLock<Option<u64>> = LazyLock::new(|| {
            [machine_memory(), container_memory(), address_space()].into_iter().flatten().min()
        });
        Self(TOTAL.unwrap_or(WHEN_UNKNOWN) / 2)
    }
}

fn machine_memory() -> Option<u64> {
    if cfg!(target_os = "macos") {
        let sysctl = std::process::Command::new("sysctl").args(["-n", "hw.memsize"]).output();
        return String::from_utf8(sysctl.ok()?.stdout).ok()?.trim().parse().ok();
    }
    let report = fs::read_to_string("/proc/meminfo").ok()?;
    let kibibytes = report.strip_prefix("MemTotal:")?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? << 10)
}

/// What `ulimit -v` and `ulimit -d` leave for data.
fn address_space() -> Option<u64> {
    // glibc reserves a heap of 64 MiB for each thread, however little it holds.
    const THREAD_BYTES: u64 = 66 << 20;
    const OTHER_THREADS: usize = 4;
    let limits = fs::read_to_string("/proc/self/limits").ok()?;
    let limit = |name: &str| {
        let soft_and_hard = limits.lines().find_map(|line| line.strip_prefix(name))?;
        soft_and_hard.split_whitespace().next()?.parse::<u64>().ok()
    };
    let usable = limit("Max address space").map(|total| {
        let threads = std::thread::available_parallelism().map_or(1, usize::from) + OTHER_THREADS;
        total.saturating_sub(threads as u64 * THREAD_BYTES).max(total / 8)
    });
    usable.into_iter().chain(limit("Max data size")).min()
}

/// The tightest limit on this process's control group or any above it.
fn container_memory() -> Option<u64> {
    let groups = fs::read_to_string("/proc/self/cgroup").ok()?;
    let limits = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            "memory" => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit_of = |group: &std::path::Path| {
            let text = fs::read_to_string(format!("{root}{}/{file}", group.display())).ok()?;
            text.trim().parse::<u64>().ok()
        };
        std::path::Path::new(group).ancestors().filter_map(limit_of).min()
    });
    limits.min()
}
