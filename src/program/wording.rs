//! Errors and warnings in the program's words, which name flags.

use crate::error::{Cause, Error, ErrorKind, Setting, Warning};

pub(crate) fn flag(setting: Setting) -> String {
    let name = match setting.name() {
        "format" => "input-format".into(),
        "cumulative_costs" => "save-costs".into(),
        name => name.replace('_', "-"),
    };
    match setting.value() {
        None | Some("true") => format!("--{name}"),
        Some("false") => format!("--no-{name}"),
        Some(value) => format!("--{name} {value}"),
    }
}

pub(crate) fn error(error: &Error) -> String {
    error.worded(&flag)
}

pub(crate) fn warning(warning: &Warning) -> String {
    warning.worded(&flag)
}

/// Why a command cannot be run, already in the program's words.
pub(crate) fn usage(why: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, Cause::Malformed(why.into()))
}
