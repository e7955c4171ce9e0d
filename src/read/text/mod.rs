//! The text formats.

pub(super) mod delimited;
pub(super) mod json;
pub(super) mod map;
pub(super) mod raster;
pub(super) mod ts;
