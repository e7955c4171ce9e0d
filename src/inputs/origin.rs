//! Where a source comes from: an input, or a member of a container somewhere inside one.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::input::Input;
use super::passed_over::Reason;
use super::recognize::{holds_results, is_flat_array};
use super::selection::Selection;
use super::settings::Settings;
use super::{contest, partition};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::names::{has_extension, without_archive_extension};
use crate::read::{
    Allowance, Buffered, Cursor, Id, Member, MemberRole, Package, Packaged, Packaging, ReadOptions,
    Source,
};
use crate::sizes::Sizes;
use crate::solve::Solver;

/// Containers can hold each other without end.
const MAX_DEPTH: usize = 3;
const MAX_MEMBERS: u64 = 10_000_000;
const MAX_NAME_BYTES: usize = 4096;
const MAX_NAME_PARTS: usize = 64;

/// What a source turns out to be, once it is open.
pub(crate) enum Content {
    Records,
    Packaged(Packaged),
    PassedOver(Reason),
}

pub(crate) struct Origin<'a> {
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
        let name = match member.name.is_empty() {
            true => Arc::clone(&self.name),
            false => format!("{}/{}", self.name, member.name).into(),
        };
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

    /// The `stated` options, over those of any `pathsum.toml`, and what its name says.
    pub fn options<'o>(&self, stated: &'o ReadOptions) -> Cow<'o, ReadOptions> {
        let configured =
            || self.input.config.as_ref()?.options(self.input.path()?, self.inner_name(), stated);
        let mut options = configured().map_or(Cow::Borrowed(stated), Cow::Owned);
        let name = without_archive_extension(Path::new(&*self.name));
        let stem = || name.file_stem().unwrap_or_default().as_encoded_bytes();
        if has_extension(&name, &["tsv", "txt"])
            && (stem().ends_with(b"_TRAIN") || stem().ends_with(b"_TEST"))
        {
            options.to_mut().is_named_as_in_ucr = true;
        } else if contest::is_test(&name) {
            options.to_mut().is_named_as_in_contest = true;
        }
        options
    }

    /// See [`partition::values`].
    pub fn partition_values(&self, keep: &[String]) -> Option<Arc<[(usize, Id)]>> {
        Some(partition::values(&self.name, keep)).filter(|it| !it.is_empty()).map(Arc::from)
    }

    /// Whether a `pathsum.toml` skips a member of this container. One that it skips whole is open
    /// only because it was named, and is then read whole.
    pub fn skips(&self, member: &str) -> bool {
        self.input.config.as_ref().zip(self.input.path()).is_some_and(|(config, file)| {
            config.may_skip()
                && config.skips(file, &format!("{}/{member}", self.inner_name()))
                && !config.skips(file, "")
        })
    }

    /// Its name within its input.
    fn inner_name(&self) -> &str {
        self.name[self.input.name.len()..].trim_start_matches('/')
    }

    /// Why the source that starts at the cursor is not read. A file that was named always is.
    pub fn reason_to_pass_over(
        &self,
        cursor: &mut Cursor<'_>,
        selection: &Selection,
    ) -> Result<Option<Reason>> {
        Ok(match self.member.map(|(member, _)| member.role) {
            _ if selection.takes_all => None,
            None if !self.input.was_walked() => None,
            None | Some(MemberRole::File) => holds_results(cursor)?.then_some(Reason::Results),
            Some(MemberRole::Array) => is_flat_array(cursor)?.then_some(Reason::FewDimensions),
            Some(_) => None,
        })
    }

    /// Opens it only to see what it is.
    pub fn content(&self, settings: &Settings) -> Result<Content> {
        let (options, &Solver { memory, sizes, .. }) =
            (self.options(&settings.options), &settings.solver);
        let mut text = Vec::new();
        let (source, buffered) = self.open(&options, memory, sizes, &mut text)?;
        let mut cursor = Cursor::new(&source, &mut text, memory, sizes);
        cursor.start_with(buffered, &|| Ok(()));
        if let Some(reason) = self.reason_to_pass_over(&mut cursor, &settings.selection)? {
            return Ok(Content::PassedOver(reason));
        }
        let Some(packaging) = self.packaging(&mut cursor)? else { return Ok(Content::Records) };
        self.open_package(packaging, source, &options, memory, &settings.solver)
            .map(Content::Packaged)
    }

    /// Whether it is a Parquet file that is all one grid.
    pub fn is_frame(&self, settings: &Settings) -> bool {
        match self.content(settings) {
            #[cfg(feature = "parquet")]
            Ok(Content::Packaged(Packaged::Table(table))) => table.is_frame(),
            _ => false,
        }
    }

    /// Whether it can be opened at any time, and again.
    pub fn is_regular(&self) -> bool {
        self.member.map_or(self.input.is_regular(), |(member, _)| member.is_regular())
    }

    /// A sheet's text is our own, whatever its first cell says.
    pub fn packaging(&self, cursor: &mut Cursor<'_>) -> Result<Option<Packaging>> {
        let is_sheet = self.member.is_some_and(|(member, _)| member.role == MemberRole::Sheet);
        if is_sheet { Ok(None) } else { Packaging::of(cursor) }
    }

    /// Opening may take `memory_now`, and can be tried again with more.
    pub fn open_package(
        &self,
        packaging: Packaging,
        source: Source,
        options: &ReadOptions,
        memory_now: MemoryLimit,
        solver: &Solver,
    ) -> Result<Packaged> {
        let (memory, sizes, cancel) = (solver.memory, solver.sizes, solver.cancel.clone());
        packaging.open(source, &self.name, options, Allowance { memory_now, memory, sizes, cancel })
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
