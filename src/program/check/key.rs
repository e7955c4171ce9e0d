//! Matches grids with the costs in earlier results.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use compact_str::CompactString;

use super::claim::StatedPaths;
use super::saved::{self, Fields};
use super::{Orphan, Scope};
use crate::error::Result;
use crate::inputs::{Choice, Input};
use crate::names::name_of;
use crate::program::write::unguarded;
use crate::read::{Expected, Id, PathKey};
use crate::row::Row;

pub(crate) struct Key {
    /// The file's own name, for entries that name no source.
    name: Arc<str>,
    entries: Vec<Entry>,
    /// `None` for an id that several entries have.
    by_id: HashMap<CompactString, Option<usize>>,
    /// Each source's entries, in the order of their places.
    by_source: HashMap<String, Vec<(Place, usize)>>,
    has_paths: bool,
}

/// A grid's index, and the number of a query on it.
type Place = (u64, Option<u64>);

struct Entry {
    source: Option<Arc<str>>,
    index: Option<u64>,
    query: Option<u64>,
    id: Option<Id>,
    expected: Expected,
    /// An error record expects nothing, so it needs no grid.
    is_error: bool,
    paths: Box<[(PathKey, Vec<u8>)]>,
}

impl Key {
    pub(super) fn read(path: &Path, text: saved::Opened) -> Result<Self> {
        let (entries, by_id, by_source) = Default::default();
        let mut key = Self { name: name_of(path), entries, by_id, by_source, has_paths: false };
        saved::read(path, text, &mut |fields| key.add(fields))?;
        key.index();
        Ok(key)
    }

    fn add(
        &mut self,
        Fields { source, index, query, id, status, cost, paths }: Fields<'_>,
    ) -> Result<(), &'static str> {
        if id.is_none() && (source.is_none() || index.is_none()) {
            return Err("the record has neither an id nor a source and an index");
        }
        let expected = match (cost, status) {
            (_, Some("error")) => Expected::Invalid("an error record".into()),
            (Some(cost), _) => Expected::parse(cost.as_bytes()),
            (None, _) => return Err("the record has no cost"),
        };
        let last_source = self.entries.last().and_then(|entry| entry.source.as_ref());
        let source = source.map(|source| {
            last_source.filter(|last| ***last == *source).map_or_else(|| source.into(), Arc::clone)
        });
        self.has_paths |= !paths.is_empty();
        let is_error = status == Some("error");
        self.entries.push(Entry {
            source,
            index,
            query,
            id,
            expected,
            is_error,
            paths: paths.into(),
        });
        Ok(())
    }

    fn index(&mut self) {
        self.by_id.reserve(self.entries.iter().filter(|entry| entry.id.is_some()).count());
        let mut numbers = 0..;
        for run in self.entries.chunk_by(|a, b| a.source == b.source) {
            let mut places = run[0]
                .source
                .as_ref()
                .map(|source| self.by_source.entry(plain_source(source)).or_default());
            for (entry, number) in run.iter().zip(&mut numbers) {
                if let Some(id) = &entry.id {
                    self.by_id
                        .entry(unguarded(&id.text).into())
                        .and_modify(|unique| *unique = None)
                        .or_insert(Some(number));
                }
                if let (Some(places), Some(index)) = (&mut places, entry.index) {
                    places.push(((index, entry.query), number));
                }
            }
        }
        self.by_source.values_mut().for_each(|places| places.sort_unstable());
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Checking them takes every grid's cells.
    pub fn has_paths(&self) -> bool {
        self.has_paths
    }

    /// Tells keys apart as far as their paths go, for a cache.
    pub fn hash_of_paths(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for Entry { source, index, id, paths, .. } in self.entries.iter().filter(|_| self.has_paths)
        {
            (source, index, id.as_ref().map(|id| &id.text), paths).hash(&mut hasher);
        }
        hasher.finish()
    }

    /// Those that were stored with a grid's cost.
    pub fn paths(&self, source: &str, place: Place, id: Option<&Id>) -> &StatedPaths {
        let number = self.has_paths.then(|| self.find(source, place, id, &[])).flatten();
        number.map_or(&[], |number| &self.entries[number].paths)
    }

    pub(super) fn claim(&self, row: &Row<'_>, claimed: &mut [bool]) -> Option<&Expected> {
        let place = (row.index?, row.query.map(|query| query.number));
        let number = self.find(&row.source, place, row.id.as_deref(), claimed)?;
        claimed[number] = true;
        Some(&self.entries[number].expected)
    }

    fn find(&self, source: &str, own: Place, id: Option<&Id>, claimed: &[bool]) -> Option<usize> {
        let by_id = |id: &str| *self.by_id.get(&*unguarded(id))?;
        let by_place = || {
            let places = self.by_source.get(&plain_source(source))?;
            let from = places.partition_point(|&(place, _)| place < own);
            // A source that was named twice has each place twice.
            let mut same =
                places[from..].iter().take_while(|&&(place, _)| place == own).map(|place| place.1);
            let number =
                same.clone().find(|&number| claimed.get(number) != Some(&true)).or(same.next())?;
            // An entry that belongs to another id is not this grid's, wherever it stands.
            let is_anothers = id.is_some()
                && self.entries[number].id.as_ref().is_some_and(|id| by_id(&id.text).is_some());
            (!is_anothers).then_some(number)
        };
        id.and_then(|id| by_id(&id.text)).or_else(by_place)
    }

    pub(super) fn orphans(&self, claimed: &[bool], scope: &Scope<'_>) -> Vec<Orphan> {
        let sources = |inputs: &[Input]| -> HashSet<_> {
            inputs.iter().map(|input| plain_source(&input.name)).collect()
        };
        let (read, others) = (sources(scope.read), scope.other_shards.map(sources));
        // Another shard may find an id in a file that was renamed since.
        let known: HashSet<_> =
            self.by_source.keys().flat_map(|source| with_containers(source)).collect();
        let has_new_names = others.iter().flatten().any(|name| !known.contains(name.as_str()));
        let skipped: HashSet<_> = scope.walk.skipped().map(plain_source).collect();
        let is_ours = |orphan: &Orphan| {
            let source = plain_source(&orphan.source);
            let is_left_out = || match orphan.source == self.name {
                true => scope.walk.left_out().next().is_some(),
                false => {
                    with_containers(&source).all(|it| scope.walk.globs_leave_out(Path::new(it)))
                }
            };
            let is_gone = others
                .as_ref()
                .is_some_and(|others| !with_containers(&source).any(|it| others.contains(it)))
                && !is_left_out()
                && !with_containers(&source).any(|it| skipped.contains(it));
            match with_containers(&source).find(|input| read.contains(*input)) {
                Some(input) if input == source => true,
                Some(input) => {
                    let member = &source[input.len() + 1..];
                    scope.walk.selection.choice_of(input, member, false) == Choice::Read
                }
                None => is_gone && !(has_new_names && orphan.id.is_some()),
            }
        };
        let unclaimed = self
            .entries
            .iter()
            .zip(claimed)
            .filter(|(entry, claimed)| !**claimed && !entry.is_error);
        let orphan = |(Entry { source, index, query, id, expected, .. }, _): (&Entry, _)| Orphan {
            source: Arc::clone(source.as_ref().unwrap_or(&self.name)),
            index: *index,
            query: *query,
            id: id.clone(),
            expected: expected.clone(),
        };
        unclaimed.map(orphan).filter(is_ours).collect()
    }
}

/// A source, and every path that could be a container of it.
fn with_containers(source: &str) -> impl Iterator<Item = &str> {
    source.match_indices('/').map(|(end, _)| &source[..end]).chain([source])
}

/// A source without its `./` parts and doubled slashes.
fn plain_source(source: &str) -> String {
    let parts = source
        .split('/')
        .enumerate()
        .filter(|&(index, part)| part != "." && (index == 0 || !part.is_empty()));
    parts.map(|(_, part)| part).collect::<Vec<_>>().join("/")
}
