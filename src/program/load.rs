//! Finds one grid in a file and holds it in memory, for `show` and `bench`.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use crate::error::Result;
use crate::grid::Grid;
use crate::inputs::{Input, Settings};
use crate::pipeline::{self, Output, Records, Sink, Task};
use crate::read::{Details, Id, Usage};

pub(crate) struct Loaded {
    pub source: Arc<str>,
    pub id: Option<Id>,
    pub cell_size: Option<(f64, f64)>,
    /// Of all that was read to find it.
    pub usage: Usage,
    pub grid: Arc<Grid>,
}

pub(crate) enum Wanted<'a> {
    /// It counts on through all the sources of a container.
    Index(u64),
    Id(&'a str),
}

/// The first grid that is wanted, of all in the input or of those under the source `within`.
pub(crate) fn load(
    settings: &Settings,
    input: &Input,
    within: Option<&str>,
    wanted: Wanted<'_>,
) -> Result<Option<Loaded>> {
    let mut search = Search { wanted, found: None };
    let usage =
        pipeline::run(settings, std::slice::from_ref(input), &Hold { within }, &mut search)?.usage;
    Ok(search.found.transpose()?.map(|found| Loaded { usage, ..found }))
}

/// Each record's id, with its grid or its error.
type Held = Vec<(Option<Id>, Result<Loaded>)>;

struct Hold<'a> {
    within: Option<&'a str>,
}

impl Task<Held> for Hold<'_> {
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Held>) {
        // An error of the container itself may be why the member is not found.
        let is_on_the_way =
            |source: &Path, within: &Path| source.starts_with(within) || within.starts_with(source);
        let chosen = records.iter().filter(|it| {
            self.within
                .is_none_or(|within| is_on_the_way((*it.source.name).as_ref(), within.as_ref()))
        });
        let held: Held = chosen
            .map(|it| {
                let (source, cell_size) = (Arc::clone(&it.source.name), it.details.cell_size);
                let grid = it.locate(it.grid().expect("the cells were wanted"));
                (
                    it.id.cloned(),
                    grid.map(|grid| Loaded {
                        source,
                        id: it.id.cloned(),
                        cell_size,
                        usage: Usage::default(),
                        grid,
                    }),
                )
            })
            .collect();
        let bytes =
            held.iter().flat_map(|(_, loaded)| loaded).map(|it| it.grid.strip().bytes()).sum();
        out.send(held, bytes);
    }

    fn wants_cells(&self, _: &Details) -> bool {
        true
    }
}

struct Search<'a> {
    /// An index counts down as grids go by.
    wanted: Wanted<'a>,
    found: Option<Result<Loaded>>,
}

impl Sink<Held> for Search<'_> {
    fn results(&mut self, held: Held) -> ControlFlow<()> {
        for (id, loaded) in held {
            let is_wanted = match &mut self.wanted {
                Wanted::Id(wanted) => id.is_some_and(|id| id.text == *wanted),
                Wanted::Index(left) => std::mem::replace(left, left.saturating_sub(1)) == 0,
            };
            if is_wanted || loaded.as_ref().is_err_and(|error| error.is_fatal()) {
                self.found = Some(loaded);
                return ControlFlow::Break(());
            }
        }
        ControlFlow::Continue(())
    }
}
