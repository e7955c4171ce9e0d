//! Which sources a run reads, and with which options: files, directories, and the members of
//! containers.

mod choose;
mod config;
mod contest;
mod discover;
mod input;
mod origin;
mod partition;
mod passed_over;
mod recognize;
mod selection;
mod settings;
mod tables;

pub(crate) use choose::Chooser;
pub(crate) use contest::{answer_files, has_test_beside};
pub(crate) use discover::Discovery;
pub(crate) use input::Input;
pub(crate) use origin::{Content, Origin};
pub(crate) use passed_over::{Counts, Kind, Reason};
pub(crate) use recognize::PARQUET_WRITER;
pub(crate) use recognize::{holds_results, with_cursor};
pub(crate) use selection::is_parquet;
pub(crate) use selection::{Choice, Selection};
pub(crate) use settings::Settings;
