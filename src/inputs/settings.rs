//! What a run is asked to do with its inputs.

use super::Selection;
use crate::error::Result;
use crate::read::{GridRules, ReadOptions};
use crate::solve::{Moves, Solver};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub solver: Solver,
    /// Those that were stated. A source may have more from a `pathsum.toml`.
    pub options: ReadOptions,
    pub selection: Selection,
    pub ignores_config: bool,
    /// Whether an empty source is an error, and not just worth a warning.
    pub refuses_empty_sources: bool,
}

impl Settings {
    pub fn new(solver: Solver, options: ReadOptions, selection: Selection) -> Result<Self> {
        let problem = &solver.problem;
        problem.validate().and(options.validate())?;
        let options = options.with_rules(GridRules {
            is_triangle: problem.moves == Moves::Triangle,
            refuses_negative_cells: !problem.moves.is_sweep(),
            blocks_negative_infinity: problem.maximize,
            is_series: selection.takes_series,
        });
        Ok(Self { solver, options, selection, ignores_config: false, refuses_empty_sources: false })
    }
}
