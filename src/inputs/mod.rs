//! Which sources a run reads, and with which options: files, directories, and the members of
//! containers.

mod choose;
mod config;
mod discover;
mod input;
mod origin;
mod passed_over;
mod recognize;
mod selection;
mod settings;
mod tables;

pub(crate) use choose::Chooser;
pub(crate) use discover::Discovery;
pub(crate) use input::Input;
pub(crate) use origin::{Content, Origin};
pub(crate) use passed_over::{Counts, Kind, Reason};
pub(crate) use recognize::{holds_results, with_cursor};
pub(crate) use selection::{Choice, Selection};
pub(crate) use settings::Settings;
