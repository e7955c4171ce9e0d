//! Records that have been read, as a task gets them.

use std::sync::Arc;

use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::{Grid, GridSlot, SmallGrid, SmallGrids};
use crate::read::{
    Boundary, Details, Expected, Id, Record, RecordSource, Reviewed, RowSink, Run, RunRecord,
    Sequence, Usage,
};
use crate::solve::Solution;

/// A record's grid, in the form that is cheapest to hand on.
pub(super) enum StoredGrid<Small = GridSlot> {
    Small(Small),
    Whole(Arc<Grid>),
    /// It was solved as it was read. `None` once that has been taken.
    Solved(Option<Box<Solution>>),
}

/// A [`Record`] in as little room as can be, since a chunk holds thousands.
pub(super) struct Entry {
    line: Option<u64>,
    id: Option<Id>,
    boundary: Boundary,
    details: Option<Box<Details>>,
    pub grid: Result<StoredGrid>,
    /// Its source's place in the chunk, and its own in the source. Both are set by the review.
    source: usize,
    index: u64,
}

#[derive(Clone, Default)]
pub(crate) struct SourceName {
    pub name: Arc<str>,
    /// The place in the run of the input that it is, or is in.
    pub input: usize,
    /// Values to keep that its folders give, each with the number of its name.
    pub partition: Option<Arc<[(usize, Id)]>>,
}

/// Some records in a row, of one source or of several small ones.
#[derive(Default)]
pub(super) struct RecordChunk {
    sources: Vec<SourceName>,
    reviewed: Vec<Entry>,
    unreviewed: Vec<Entry>,
    cells: SmallGrids,
    /// The memory that the entries hold.
    entry_bytes: usize,
    pub usage: Usage,
}

impl RecordChunk {
    #[inline(always)]
    pub fn push(&mut self, record: Record, grid: Result<StoredGrid<SmallGrid<'_>>>) {
        const MESSAGE_BYTES: usize = 256;
        let (grid, bytes) = match grid {
            Ok(StoredGrid::Small(grid)) => {
                (Ok(StoredGrid::Small(self.cells.add_stack(grid.cells, grid.shape))), 0)
            }
            Ok(StoredGrid::Whole(grid)) => {
                (Ok(StoredGrid::Whole(Arc::clone(&grid))), grid.strip().bytes())
            }
            Ok(StoredGrid::Solved(solution)) => {
                let bytes = solution.as_deref().map_or(0, Solution::heap_bytes);
                (Ok(StoredGrid::Solved(solution)), bytes)
            }
            Err(error) => (Err(error), MESSAGE_BYTES),
        };
        let Record { line, id, boundary, details, usage, .. } = record;
        let entry = Entry { line, id, boundary, details: details.boxed(), ..Entry::of(grid) };
        self.entry_bytes += entry.bytes() + bytes;
        self.usage = self.usage.with(usage);
        self.unreviewed.push(entry);
    }

    /// Adds what [`RecordSource::read_run`] gives, and returns the number of records.
    #[inline(always)]
    pub fn push_run(
        &mut self,
        source: &mut impl RecordSource,
        rows: &mut RowSink,
        (bytes, most_cells): (usize, usize),
    ) -> usize {
        const MOST_RECORDS: usize = 256;
        let Self { cells: grids, unreviewed, usage, entry_bytes, .. } = self;
        let before = unreviewed.len();
        let run = Run { grids, bytes, most_records: MOST_RECORDS, most_cells };
        source.read_run(
            run,
            rows,
            #[inline(always)]
            |RunRecord { line, id, expected, usage: used, grid }| {
                let details = expected.map(|cost| {
                    Box::new(Details {
                        expected: Some(Expected::Cost(Cost::Int(cost.into()))),
                        ..Details::NONE
                    })
                });

                *usage = usage.with(used);
                // Filled in where it lies: copying a value that was just written stalls the CPU.
                unreviewed.push(const { Entry::of(Ok(StoredGrid::Small(GridSlot::PLACEHOLDER))) });
                let entry = unreviewed.last_mut().expect("one was just added");
                (entry.line, entry.id, entry.details) = (line, id, details);
                if let Ok(StoredGrid::Small(slot)) = &mut entry.grid {
                    *slot = grid;
                }
                *entry_bytes += entry.bytes();
            },
        );
        unreviewed.len() - before
    }

    /// About how much memory it holds.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.entry_bytes + self.cells.bytes()
    }

    pub fn len(&self) -> usize {
        self.reviewed.len() + self.unreviewed.len()
    }

    /// For records whose lines were counted from somewhere within their source. The sums wrap.
    pub fn shift_lines(&mut self, by: u64) {
        let shifted = |line: Option<u64>| line.map(|line| line.wrapping_add(by));
        for Entry { line, grid, .. } in &mut self.unreviewed {
            *line = shifted(*line);
            if let Err(error) = grid {
                *error = error.clone().with_line(shifted(error.line()));
            }
        }
    }

    /// Numbers the records that were pushed since the last review. The `sequence` may hold some
    /// back, until it is given to `then` or to a later chunk's review.
    pub fn review(
        &mut self,
        source: &SourceName,
        sequence: &mut Sequence<Entry>,
        then: fn(&mut Sequence<Entry>, &mut Vec<Entry>),
    ) {
        let first_index = sequence.review(&mut self.unreviewed);
        then(sequence, &mut self.unreviewed);
        for entry in sequence.held_mut() {
            if let Ok(StoredGrid::Small(slot)) = entry.grid {
                entry.grid = Ok(StoredGrid::Whole(Arc::new(self.cells.get(slot).into())));
            }
        }
        for (entry, index) in self.unreviewed.iter_mut().zip(first_index..) {
            (entry.source, entry.index) = (self.sources.len(), index);
        }
        for (slot, value) in source.partition.as_deref().unwrap_or_default() {
            self.usage = self.usage.with(Usage::kept(*slot));
            for entry in &mut self.unreviewed {
                entry
                    .details
                    .get_or_insert_default()
                    .kept_mut(*slot)
                    .get_or_insert_with(|| value.clone());
            }
        }
        self.sources.push(source.clone());
        if self.reviewed.is_empty() {
            std::mem::swap(&mut self.reviewed, &mut self.unreviewed);
        }
        self.reviewed.append(&mut self.unreviewed);
    }

    /// In parts of up to `most` records.
    pub fn records(&mut self, most: usize) -> impl Iterator<Item = Records<'_>> + Send {
        debug_assert!(self.unreviewed.is_empty(), "a task gets only reviewed records");
        let Self { sources, cells, reviewed, .. } = self;
        reviewed.chunks_mut(most).map(|entries| Records { sources, cells, entries })
    }

    pub fn clear(&mut self) {
        self.sources.clear();
        self.reviewed.clear();
        self.unreviewed.clear();
        self.cells.clear();
        (self.entry_bytes, self.usage) = Default::default();
    }
}

impl Reviewed for Entry {
    #[inline]
    fn boundary(&self) -> Boundary {
        self.boundary
    }

    fn is_error(&self) -> bool {
        self.grid.is_err()
    }

    fn grid_bytes(&self) -> u64 {
        if let Ok(StoredGrid::Whole(grid)) = &self.grid { grid.strip().bytes() as u64 } else { 0 }
    }

    fn refuse(&mut self, doubt: Error) {
        self.grid = Err(doubt);
    }

    fn of_doubt(doubt: Error) -> Self {
        Self::of(Err(doubt))
    }
}

/// Records for a task, in order. Any doubts about them have been settled.
pub(crate) struct Records<'a> {
    pub(super) sources: &'a [SourceName],
    pub(super) cells: &'a SmallGrids,
    pub(super) entries: &'a mut [Entry],
}

#[derive(Clone, Copy)]
pub(crate) struct RecordRef<'a> {
    pub source: &'a SourceName,
    pub index: u64,
    pub line: Option<u64>,
    pub id: Option<&'a Id>,
    pub details: &'a Details,
    grid: &'a Result<StoredGrid>,
    cells: &'a SmallGrids,
}

impl Records<'_> {
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = RecordRef<'_>> + Send {
        self.entries.iter().map(|entry| entry.as_ref(self.sources, self.cells))
    }
}

impl Entry {
    const fn of(grid: Result<StoredGrid>) -> Self {
        Self {
            line: None,
            id: None,
            boundary: Boundary::Certain,
            details: None,
            grid,
            source: 0,
            index: 0,
        }
    }

    /// Without its grid.
    #[inline(always)]
    fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.id.as_ref().map_or(0, |id| id.text.len())
            + self.details.as_deref().map_or(0, Details::bytes)
    }

    #[inline(always)]
    pub fn as_ref<'a>(&'a self, sources: &'a [SourceName], cells: &'a SmallGrids) -> RecordRef<'a> {
        static NO_DETAILS: Details = Details::NONE;
        let (id, details) = (self.id.as_ref(), self.details.as_deref().unwrap_or(&NO_DETAILS));
        RecordRef {
            source: &sources[self.source],
            index: self.index,
            line: self.line,
            id,
            details,
            grid: &self.grid,
            cells,
        }
    }
}

impl RecordRef<'_> {
    /// `None` only if the task did not [want the cells](super::Task::wants_cells).
    pub fn grid(&self) -> Option<Result<Arc<Grid>>> {
        match self.grid {
            Ok(StoredGrid::Small(slot)) => Some(Ok(Arc::new(self.cells.get(*slot).into()))),
            Ok(StoredGrid::Whole(grid)) => Some(Ok(Arc::clone(grid))),
            Ok(StoredGrid::Solved(_)) => None,
            Err(error) => Some(Err(error.clone())),
        }
    }

    /// Gives an error the record's line, unless it has a more exact one.
    #[inline]
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| self.line.into_iter().fold(error, Error::at))
    }
}
