//! The wavefront across threads.
//!
//! The frontier is cut into bands of columns. The thread that has a strip of rows sweeps all of it,
//! one band behind the strip above, so cells stay in the cache that they were parsed in:
//!
//! ```text
//!            band 0  band 1  band 2
//!  strip 0     1       2       3       thread A
//!  strip 1     2       3       4       thread B        when each tile is swept
//!  strip 2     3       4       5       thread C
//! ```

use std::sync::Arc;

use super::band::{Band, Plan};
use crate::grid::Strip;
use crate::pool::Turns;

/// One strip's turn at every band.
#[must_use]
pub(crate) struct Pass {
    pub(super) bands: Arc<Vec<Turns<Band>>>,
    pub(super) turn: u64,
    pub(super) plan: Plan,
    pub(super) next_band: usize,
}

impl Pass {
    /// Sweeps the strip that it was made for. It sleeps whenever it catches up with the one above.
    pub fn sweep(mut self, strip: Strip<'_>) {
        let mut side = vec![None; if self.bands.len() > 1 { strip.rows + 1 } else { 0 }];
        while let Some(band) = self.bands.get(self.next_band) {
            self.next_band += 1;
            band.take(self.turn).sweep(&self.plan, strip, &mut side);
        }
    }
}

/// After a panic, the strips below must not wait for ever.
impl Drop for Pass {
    fn drop(&mut self) {
        self.bands[self.next_band..].iter().for_each(|band| drop(band.take(self.turn)));
    }
}
