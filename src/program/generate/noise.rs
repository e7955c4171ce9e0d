//! A fixed random number for each position, for the patterns that do not draw in order.

#[derive(Clone, Copy)]
pub(super) struct Noise(pub u64);

impl Noise {
    /// Takes in one more coordinate, by the SplitMix64 finaliser.
    #[inline]
    pub fn at(self, coordinate: usize) -> Self {
        let state = self.0.wrapping_add(coordinate as u64).wrapping_add(0x9e37_79b9_7f4a_7c15);
        let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        Self(state ^ state >> 31)
    }

    /// From 0 to 1.
    #[inline]
    pub fn fraction(self) -> f64 {
        (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }
}
