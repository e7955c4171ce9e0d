//! Text to cells: what one may say, and the vector scan that reads the plain ones.

pub(super) mod blocked;
pub(super) mod blocked_values;
pub(super) mod number;
pub(super) mod scan;
