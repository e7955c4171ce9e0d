//! A grid and its path, drawn for a terminal or as a PNG.

mod canvas;
mod overview;
mod palette;
mod picture;
mod terminal;

pub(crate) use picture::png;
pub(crate) use terminal::{Screen, terminal};
