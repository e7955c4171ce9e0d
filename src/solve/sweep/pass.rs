//! The wavefront across threads.
//!
//! The frontier is cut into panels of columns. The thread that has a strip of rows sweeps all of it,
//! one panel behind the strip above, so cells stay in the cache that they were parsed in:
//!
//! ```text
//!            panel 0  panel 1  panel 2
//!  strip 0      1        2        3       thread A
//!  strip 1      2        3        4       thread B        when each tile is swept
//!  strip 2      3        4        5       thread C
//! ```

use std::sync::Arc;

use super::panel::{Panel, Plan};
use crate::cost::Cost;
use crate::grid::Strip;
use crate::pool::Turns;

/// One strip's turn at every panel.
#[must_use]
pub(crate) struct Pass {
    pub(super) panels: Arc<Vec<Turns<Panel>>>,
    pub(super) turn: u64,
    pub(super) plan: Plan,
    pub(super) next_panel: usize,
}

impl Pass {
    /// Sweeps the strip that it was made for.
    pub fn sweep(self, strip: Strip<'_>) {
        self.cross(strip.rows, |panel, plan, side| panel.sweep(plan, strip, side));
    }

    /// Has `sweep` take so many rows across each panel. It sleeps whenever it catches up with the strip above.
    pub(super) fn cross(
        mut self,
        rows: usize,
        sweep: impl Fn(&mut Panel, &Plan, &mut [Option<Cost>]),
    ) {
        let mut side = vec![None; if self.panels.len() > 1 { rows + 1 } else { 0 }];
        while let Some(panel) = self.panels.get(self.next_panel) {
            self.next_panel += 1;
            sweep(&mut panel.take(self.turn), &self.plan, &mut side);
        }
    }
}

/// After a panic, the strips below must not wait for ever.
impl Drop for Pass {
    fn drop(&mut self) {
        self.panels[self.next_panel..].iter().for_each(|panel| drop(panel.take(self.turn)));
    }
}
