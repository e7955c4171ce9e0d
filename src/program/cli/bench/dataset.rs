//! A whole `solve` of a user's own grids, from listing the files to formatting the results.

use std::ops::ControlFlow;
use std::path::PathBuf;

use crate::error::Result;
use crate::inputs::{Discovery, Settings};
use crate::pipeline::{self, Sink};
use crate::pool::BufferPool;
use crate::program::answer::{Answer, Check};
use crate::program::queries::Queries;
use crate::program::results::{Results, Tally};
use crate::program::write::{Format, Formatter, Screen};
use crate::row::{Columns, Row};
use crate::solve::Solver;

pub(super) struct Dataset {
    pub path: PathBuf,
    pub settings: Settings,
    pub columns: Columns,
    pub queries: Option<Queries>,
    pub texts: BufferPool<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Solved {
    pub tally: Tally,
    pub bytes: u64,
    /// The run stops here.
    pub bad_row: Option<Row<'static>>,
}

impl Dataset {
    pub fn discover(&self) -> Result<Discovery> {
        let mut found = Discovery::new(self.settings.selection.clone());
        found.add(&self.path)?;
        found.settle(&self.settings).map(|()| found)
    }

    pub fn solve(&self, solver: &Solver) -> Result<Solved> {
        let Self { columns, texts, .. } = self;
        let (settings, found) =
            (Settings { solver: solver.clone(), ..self.settings.clone() }, self.discover()?);
        let task = Answer {
            inputs: &found.inputs,
            columns,
            prints: Some(Format::Ndjson),
            queries: self.queries.as_ref(),
            check: Check::None,
            cache: None,
            texts,
        };
        let formatter = Formatter::new(Format::Ndjson, columns, Screen::default());
        let mut sink = Discard { formatter, texts, solved: Solved::default() };
        let bytes = pipeline::run(&settings, &found.inputs, &task, &mut sink)?.bytes();
        Ok(Solved { bytes, ..sink.solved })
    }
}

/// Does all that `solve` does with results, except write them.
struct Discard<'a> {
    formatter: Formatter<'a>,
    texts: &'a BufferPool<Vec<u8>>,
    solved: Solved,
}

impl Sink<Results> for Discard<'_> {
    fn results(&mut self, Results { mut text, tally, rows, .. }: Results) -> ControlFlow<()> {
        self.solved.tally.add(&tally);
        for (row, _) in rows {
            if row.status.is_bad() {
                self.solved.bad_row = Some(row);
                return ControlFlow::Break(());
            }
            self.solved.tally.count(&row);
            self.formatter.row(&row, &mut text, &mut Vec::clear);
        }
        text.clear();
        self.texts.give(text);
        ControlFlow::Continue(())
    }
}
