//! Reads one grid into memory, for the commands that need all of it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use super::choose::Chooser;
use super::input::Input;
use super::origin::{Origin, Rules};
use crate::error::{Error, Result};
use crate::grid::Grid;
use crate::read::{
    Allowance, Boundary, Cursor, Intake, Packaged, Packaging, Progress, ReadOptions, Reader,
    Record, Reviewed, Sequence,
};
use crate::solve::Solver;

pub(crate) struct Loaded {
    pub source: Arc<str>,
    pub record: Record,
    pub grid: Grid,
}

/// The first grid whose index and record are `wanted`. The index runs on through a container,
/// unless a `member` of it is named by its source.
pub(crate) fn load_grid(
    input: &Input,
    member: Option<&str>,
    rules: Rules<'_>,
    wanted: &dyn Fn(u64, &Record) -> bool,
) -> Result<Option<Loaded>> {
    let mut loader =
        Loader { rules, member, wanted, index: 0, intake: Intake::new(rules.stated.needs) };
    loader.intake.keeps_whole = true;
    loader.search(&Origin::of(input, 0, &AtomicU64::new(0)))
}

struct Loader<'a> {
    rules: Rules<'a>,
    member: Option<&'a str>,
    wanted: &'a dyn Fn(u64, &Record) -> bool,
    index: u64,
    intake: Intake,
}

impl Loader<'_> {
    fn search(&mut self, origin: &Origin<'_>) -> Result<Option<Loaded>> {
        let (options, &Solver { memory, sizes, .. }) =
            (origin.options(self.rules.stated), self.rules.solver);
        let mut text = Vec::new();
        let (source, buffered) = origin.open(&options, memory, sizes, &mut text)?;
        let mut cursor = Cursor::new(&source, &mut text, memory, sizes);
        cursor.lead(buffered, &|| Ok(()));
        if origin.may_be_packaged()
            && let Some(packaging) = Packaging::of(&mut cursor)?
        {
            let allowance = Allowance { memory_now: memory, memory, sizes, cancel: None };
            let packaged = packaging.open(source, &origin.name, &options, allowance)?;
            return self.search_packaged(origin, &options, packaged);
        }
        if self.member.is_some_and(|wanted| !Path::new(&*origin.name).starts_with(wanted)) {
            return Ok(None);
        }
        if !self.names(origin)
            && origin.reason_to_pass_over(&mut cursor, self.rules.selection)?.is_some()
        {
            return Ok(None);
        }
        let (mut reader, mut sequence) =
            (Reader::open(&mut cursor, &options)?, Sequence::default());
        let (mut found, mut doubts) = (None, Vec::new());
        // The records after the one that is wanted may cast doubt on it.
        while !doubts.iter().any(|it: &Doubt| it.is_wanted)
            && reader.seek_record(&mut cursor, &options)?
        {
            let mut record = Record::default();
            let read = reader.read(&mut cursor, &options, &mut self.intake, &mut record);
            let has_grid = read.map(|progress| !matches!(progress, Progress::NoGrid));
            let (boundary, error, was_found) =
                (record.boundary, has_grid.clone().err(), found.is_some());
            if !was_found {
                found = self.consider(origin, &options, record, has_grid)?;
            }
            doubts = vec![Doubt { boundary, error, is_wanted: found.is_some() && !was_found }];
            sequence.review(&mut doubts);
        }
        sequence.finish(&mut doubts);
        let doubt = doubts.into_iter().find(|it| it.is_wanted).and_then(|it| it.error);
        doubt.map_or(Ok(found), Err)
    }

    /// A source that is asked for by name is never passed over.
    fn names(&self, origin: &Origin<'_>) -> bool {
        self.member.is_some_and(|wanted| Path::new(wanted) == Path::new(&*origin.name))
    }

    fn search_packaged(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        packaged: Packaged,
    ) -> Result<Option<Loaded>> {
        let package = packaged.package();
        match packaged {
            Packaged::Container(container) => {
                container.with_members(self.rules.solver.memory, |members| {
                    for chosen in Chooser::new((origin, &package), self.rules, members) {
                        let (member, reason) = chosen?;
                        let (inner, first) = (origin.member(&member, &package), self.index);
                        let is_on_the_way = |wanted: &str| {
                            let (wanted, name) = (Path::new(wanted), Path::new(&*inner.name));
                            wanted.starts_with(name) || name.starts_with(wanted)
                        };
                        if !self.member.is_none_or(is_on_the_way)
                            || reason.is_some() && !self.names(&inner)
                        {
                            continue;
                        }
                        // A member that cannot be read at all counts as one bad grid.
                        let found =
                            self.search(&inner).or_else(|error| match self.index == first {
                                true => {
                                    self.consider(&inner, options, Record::default(), Err(error))
                                }
                                false => Err(error),
                            });
                        if let Some(loaded) = found? {
                            return Ok(Some(loaded));
                        }
                    }
                    Ok(None)
                })
            }
            Packaged::Table(table) => {
                let mut reader = table.reader();
                for unit in table.units() {
                    reader.start(unit);
                    while reader.has_next() {
                        let mut record = Record::default();
                        let has_grid =
                            reader.read(&mut self.intake, &mut record).map(|it| it.is_some());
                        if let Some(loaded) = self.consider(origin, options, record, has_grid)? {
                            return Ok(Some(loaded));
                        }
                    }
                }
                Ok(None)
            }
        }
    }

    fn consider(
        &mut self,
        origin: &Origin<'_>,
        options: &ReadOptions,
        mut record: Record,
        has_grid: Result<bool>,
    ) -> Result<Option<Loaded>> {
        let has_grid = has_grid.and_then(|it| record.conclude(options).map(|()| it));
        let is_wanted = (self.wanted)(self.index, &record);
        self.index += u64::from(has_grid != Ok(false));
        match has_grid {
            Ok(true) if is_wanted => {
                self.intake.finish();
                let grid = Grid::from_buffer(std::mem::take(&mut self.intake.buffer));
                Ok(Some(Loaded { source: Arc::clone(&origin.name), record, grid }))
            }
            Err(error) if error.is_fatal() || is_wanted => Err(error),
            _ => Ok(None),
        }
    }
}

struct Doubt {
    boundary: Boundary,
    error: Option<Error>,
    is_wanted: bool,
}

impl Reviewed for Doubt {
    fn boundary(&self) -> Boundary {
        self.boundary
    }

    fn is_error(&self) -> bool {
        self.error.is_some()
    }

    fn refuse(&mut self, doubt: Error) {
        self.error = Some(doubt);
    }

    fn of_doubt(doubt: Error) -> Self {
        Self { boundary: Boundary::Certain, error: Some(doubt), is_wanted: false }
    }
}
