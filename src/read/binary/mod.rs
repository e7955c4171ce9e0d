//! The binary formats.

pub(super) mod foreign;
pub(super) mod npy;
