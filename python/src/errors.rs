//! The library's errors as exceptions, in words that name keywords.

use std::error::Error as _;
use std::io;

use pathsum::internal::{Cause, CellFault, Setting};
use pathsum::{Error, ErrorKind};
use pyo3::PyErr;
use pyo3::exceptions::{PyMemoryError, PyOverflowError, PyValueError};

pub fn keyword(setting: Setting) -> String {
    let name = match setting.name() {
        "from" => "start",
        "to" => "end",
        "format" => "input_format",
        name => name,
    };
    match setting.value() {
        None => name.into(),
        Some("true") => format!("{name}=True"),
        Some("false") => format!("{name}=False"),
        Some(value) => format!("{name}='{value}'"),
    }
}

pub fn exception(error: Error) -> PyErr {
    in_grid(None, &error)
}

/// For an error in the grid with this index, if there are several.
pub fn in_grid(index: Option<usize>, error: &Error) -> PyErr {
    // A cell in memory gets no hint from the library, which has no setting that would block it.
    let hint = match error.reason() {
        Cause::BadCell { fault: CellFault::Missing, .. } => "; blocked='missing' blocks such cells",
        Cause::BadCell { fault: CellFault::NegativeInfinity, .. } => {
            "; blocked=-math.inf blocks such cells"
        }
        _ => "",
    };
    let message = format!("{}{}{hint}", place(index), error.worded(&keyword));
    let source = error.source().and_then(|source| source.downcast_ref::<io::Error>());
    match (error.kind(), error.reason()) {
        (ErrorKind::Memory, _) => PyMemoryError::new_err(message),
        (ErrorKind::Io, _) => {
            io::Error::new(source.map_or(io::ErrorKind::Other, io::Error::kind), message).into()
        }
        (_, Cause::Overflow(_)) => PyOverflowError::new_err(message),
        _ => PyValueError::new_err(message),
    }
}

pub fn place(index: Option<usize>) -> String {
    index.map_or_else(String::new, |index| format!("grid {index}: "))
}
