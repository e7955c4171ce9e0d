//! Time series as `pathsum dtw` reads and reports them.

mod read;
mod row;

use std::sync::Arc;

pub(crate) use read::{Event, read_series};
pub(crate) use row::PairRow;

use crate::error::Result;
use crate::read::Id;
use crate::solve::Series;

/// A series, or why there is none, with all that its input says of it.
pub(crate) struct Entry<Values = Series<'static>> {
    /// Among all the series of its input, the bad ones included.
    pub position: u64,
    pub source: Arc<str>,
    pub line: Option<u64>,
    pub id: Option<Id>,
    pub label: Option<Id>,
    pub meta: Vec<Option<Id>>,
    pub series: Result<Values>,
}

impl Entry {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let names = self.id.iter().chain(&self.label).chain(self.meta.iter().flatten());
        size_of::<Self>()
            + names.map(|it| it.text.len()).sum::<usize>()
            + self.series.as_ref().map_or(0, Series::bytes)
    }

    /// Makes it a bad series unless it has so many channels.
    pub fn require_channels(&mut self, channels: usize) {
        if let Some(error) =
            self.series.as_ref().ok().and_then(|series| series.check_channels(channels).err())
        {
            self.series = Err(error);
        }
    }
}
