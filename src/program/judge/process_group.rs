//! Keeps track of solvers and their children, so that none outlives its run.
//!
//! On Unix each solver leads a process group, which is killed as one. Linux can also find the
//! children that left their group. Elsewhere only the solver itself is ended.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard};

use crate::pool::lock;

static KNOWN: Mutex<Known> = Mutex::new(Known { leaders: Vec::new(), inherited: None });

pub(crate) struct Known {
    leaders: Vec<u32>,
    /// While orphans are adopted: the children that were there before, such as a shell's `<(...)`.
    inherited: Option<Vec<u32>>,
}

/// A running command. Dropping it ends the command and its children.
pub(super) struct ProcessGroup {
    pub child: Child,
}

impl ProcessGroup {
    pub fn start(command: &mut Command) -> io::Result<Self> {
        system::make_leader(command);
        let mut known = lock(&KNOWN);
        let child = command.spawn()?;
        known.leaders.push(child.id());
        Ok(Self { child })
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let leader = self.child.id();
        if !matches!(self.child.try_wait(), Ok(Some(_))) {
            descendants(leader, &[]).into_iter().for_each(system::kill);
            self.child.kill().unwrap_or(());
        }
        system::kill_group(leader);
        self.child.wait().ok();
        system::reap_group(leader);
        lock(&KNOWN).leaders.retain(|&other| other != leader);
    }
}

/// While it lives, the orphans of solvers become children of this process. Dropping it ends them.
pub(crate) struct Adoption(());

impl Adoption {
    pub fn start() -> Self {
        lock(&KNOWN).inherited = Some(descendants(std::process::id(), &[]));
        system::adopt_orphans();
        Self(())
    }
}

impl Drop for Adoption {
    fn drop(&mut self) {
        end_all().inherited = None;
    }
}

/// Ends every solver and orphan. While the guard lives, no other starts, and none is reported.
pub(crate) fn end_all() -> MutexGuard<'static, Known> {
    /// A process may fork between being found and being killed.
    const MOST_ROUNDS: usize = 50;
    let known = lock(&KNOWN);
    known.leaders.iter().copied().for_each(system::kill_group);
    if let Some(inherited) = &known.inherited {
        let rounds = (0..MOST_ROUNDS).map(|_| descendants(std::process::id(), inherited));
        rounds.take_while(|left| !left.is_empty()).flatten().for_each(system::kill);
    }
    known
}

/// The living ones, leaving out the `spared` and theirs.
fn descendants(root: u32, spared: &[u32]) -> Vec<u32> {
    let (parents, mut found, mut next) = (parents(), vec![root], 0);
    while let Some(&parent) = found.get(next) {
        let children = parents.iter().filter(|it| it.1 == parent && !spared.contains(&it.0));
        found.extend(children.map(|it| it.0).filter(|&child| child != root));
        next += 1;
    }
    found.split_off(1)
}

/// Each living process with its parent, by `proc_pid_stat(5)`.
fn parents() -> Vec<(u32, u32)> {
    let with_parent = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry.ok()?;
        let process = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold anything.
        let after_name = stat.rsplit(|&byte| byte == b')').next()?;
        let mut fields = str::from_utf8(after_name).ok()?.split_whitespace();
        fields.next().filter(|&state| state != "Z")?;
        Some((process, fields.next()?.parse().ok()?))
    };
    let entries = std::fs::read_dir("/proc").ok().filter(|_| cfg!(target_os = "linux"));
    entries.into_iter().flatten().filter_map(with_parent).collect()
}

/// The calls fail only when there is nothing left to end.
#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;

    use rustix::process::{self, Pid, Signal, WaitOptions};

    fn pid(process: u32) -> Option<Pid> {
        Pid::from_raw(process.try_into().ok()?)
    }

    pub fn make_leader(command: &mut std::process::Command) {
        command.process_group(0);
    }

    pub fn adopt_orphans() {
        #[cfg(target_os = "linux")]
        process::set_child_subreaper(Some(process::getpid())).unwrap_or(());
    }

    pub fn kill(process: u32) {
        pid(process).and_then(|pid| process::kill_process(pid, Signal::KILL).ok());
    }

    pub fn kill_group(leader: u32) {
        pid(leader).and_then(|pid| process::kill_process_group(pid, Signal::KILL).ok());
    }

    /// Adopted orphans would pile up as zombies.
    pub fn reap_group(leader: u32) {
        let Some(group) = pid(leader) else { return };
        // Killing again catches a process that joined late, which would be waited on for ever.
        while process::kill_process_group(group, Signal::KILL).is_ok()
            && process::waitpgid(group, WaitOptions::empty()).is_ok()
        {}
    }
}

#[cfg(not(unix))]
mod system {
    pub fn make_leader(_: &mut std::process::Command) {}
    pub fn adopt_orphans() {}
    pub fn kill(_: u32) {}
    pub fn kill_group(_: u32) {}
    pub fn reap_group(_: u32) {}
}
