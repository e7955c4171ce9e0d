//! A grid and its path, drawn for a terminal or as a PNG. Also two series and their alignment.

mod alignment;
mod canvas;
mod overview;
mod palette;
mod picture;
mod terminal;

pub(crate) use alignment::alignment_png;
pub(crate) use picture::png;
pub(crate) use terminal::{Screen, terminal};
