//! Where a source comes from: an input, or a member of a container somewhere inside one.

use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::input::Input;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::read::{Buffered, Member, MemberRole, Package, ReadOptions, Source};
use crate::sizes::Sizes;

/// Containers can hold each other without end.
const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: u64 = 10_000_000;
const MAX_NAME_BYTES: usize = 4096;
const MAX_NAME_PARTS: usize = 64;

pub(super) struct Origin<'a> {
    pub input: &'a Input,
    /// The input's place in its run.
    pub index: usize,
    pub name: Arc<str>,
    member: Option<(&'a Member, &'a Arc<Package>)>,
    depth: usize,
    /// How many members the input has shown, at any depth.
    members: &'a AtomicU64,
}

impl<'a> Origin<'a> {
    pub fn of(input: &'a Input, index: usize, members: &'a AtomicU64) -> Self {
        Self { input, index, name: Arc::clone(&input.name), member: None, depth: 0, members }
    }

    pub fn member(&self, member: &'a Member, package: &'a Arc<Package>) -> Self {
        let name = format!("{}/{}", self.name, member.name).into();
        Self { name, member: Some((member, package)), depth: self.depth + 1, ..*self }
    }

    /// Call for each member of the container that this is.
    pub fn admit(&self, member: Member) -> Result<Member> {
        if member.name.len() > MAX_NAME_BYTES || member.name.split('/').count() > MAX_NAME_PARTS {
            return Err(Error::input(format!(
                "a member's name is longer than the limit of {MAX_NAME_BYTES} bytes or {MAX_NAME_PARTS} parts"
            )));
        }
        if self.depth >= MAX_DEPTH {
            return Err(Error::input(format!(
                "containers are nested deeper than the limit of {MAX_DEPTH}"
            )));
        }
        if self.members.fetch_add(1, Ordering::Relaxed) >= MAX_MEMBERS {
            return Err(Error::input(format!(
                "the file has more than the limit of {MAX_MEMBERS} members"
            )));
        }
        Ok(member)
    }

    /// The `stated` options, over those of any `pathsum.toml`.
    pub fn options<'o>(&self, stated: &'o ReadOptions) -> Cow<'o, ReadOptions> {
        let configured = || {
            let member = self.name[self.input.name.len()..].trim_start_matches('/');
            self.input.placement.as_ref()?.options(self.input.path()?, member, stated)
        };
        configured().map_or(Cow::Borrowed(stated), Cow::Owned)
    }

    /// Whether it can be opened at any time, and again.
    pub fn is_regular(&self) -> bool {
        self.member.map_or(self.input.is_regular(), |(member, _)| member.is_regular())
    }

    /// A sheet's text is our own, whatever its first cell says.
    pub fn may_be_packaged(&self) -> bool {
        self.member.is_none_or(|(member, _)| member.role != MemberRole::Sheet)
    }

    /// See [`Source::open`].
    pub fn open(
        &self,
        options: &ReadOptions,
        memory: MemoryLimit,
        sizes: &Sizes,
        buffer: &mut Vec<u8>,
    ) -> Result<(Source, Buffered)> {
        let Some((member, package)) = self.member else {
            return self.input.open(options.decoding(), sizes, buffer);
        };
        Ok((member.open(options, memory, sizes)?.inside(Arc::clone(package)), Buffered::default()))
    }
}
