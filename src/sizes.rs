//! How work is cut up. No answer's cost depends on these.

#[derive(Debug)]
pub(crate) struct Sizes {
    /// The input that a job aims for: enough to dwarf its overhead, little enough for a core's cache.
    pub job_bytes: u64,
    /// The same for a grid that is already in memory, and needs no parsing.
    pub job_cells: usize,
    /// A strip leaves its reader once it has this many cells, and a grid with fewer stays whole.
    pub strip_cells: usize,
    /// Small enough to stay in the cache between the read and the parse.
    pub read_bytes: usize,
    /// What to read at a time beyond the range that a job expects to need.
    pub small_read_bytes: usize,
    /// The unit in which a pipe or an archive is kept.
    pub block_bytes: usize,
    /// Narrower panels spend too much of their time on the wavefront's slanted edges.
    pub panel_cols: usize,
    /// Ends that are closer, or a grid that is thinner, do not repay a search from both ends.
    pub meet_gap: i64,
    pub meet_side: usize,
}

impl Sizes {
    pub const NORMAL: Self = Self {
        job_bytes: 1 << 19,
        job_cells: 1 << 20,
        strip_cells: 1 << 16,
        read_bytes: 128 << 10,
        small_read_bytes: 4 << 10,
        block_bytes: 256 << 10,
        panel_cols: 1024,
        meet_gap: 256,
        meet_side: 128,
    };

    /// With these, small inputs cross every boundary.
    #[cfg(any(test, fuzzing))]
    pub const TINY: Self = Self {
        job_bytes: 1 << 9,
        job_cells: 1 << 9,
        strip_cells: 1 << 7,
        read_bytes: 200,
        small_read_bytes: 1,
        block_bytes: 1000,
        panel_cols: 12,
        meet_gap: 5,
        meet_side: 1,
    };

    /// The most input that a job is given.
    pub fn max_job_bytes(&self) -> u64 {
        8 * self.job_bytes
    }
}

/// A fuzzer has only the public API, so it cannot ask for tiny sizes.
impl Default for &'static Sizes {
    fn default() -> Self {
        #[cfg(fuzzing)]
        return &Sizes::TINY;
        #[cfg(not(fuzzing))]
        &Sizes::NORMAL
    }
}
