//! The crate's one error type.

use std::borrow::Cow;
use std::{fmt, io};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a grid has no answer, or why a run could not be made.
///
/// ```
/// let error = pathsum::Grid::from_rows([vec![1, 2], vec![3]]).unwrap_err();
/// assert_eq!(error.kind(), pathsum::ErrorKind::Input);
/// assert_eq!(error.to_string(), "row 2 has 1 cell, but row 1 has 2");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    line: Option<u64>,
    message: String,
}

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The grid is malformed, or does not fit the problem.
    Input,
    /// Reading or writing failed. Nothing after it in that source is read.
    Io,
    /// The grid needs more memory than is allowed.
    Memory,
    /// The settings contradict each other.
    Usage,
}

impl Error {
    #[cold]
    fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new(Details { kind, line: None, message }))
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message.into())
    }

    pub(crate) fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message.into())
    }

    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message.into())
    }

    /// `action` reads like "cannot open".
    pub(crate) fn from_io(action: impl fmt::Display, cause: &io::Error) -> Self {
        let cause = cause.to_string();
        Self::io(format!("{action}: {}", cause.split(" (os error").next().unwrap_or(&cause)))
    }

    pub(crate) fn memory(message: String) -> Self {
        Self::new(ErrorKind::Memory, message)
    }

    /// Sets the line, unless a more exact one is already there.
    pub(crate) fn at(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(crate) fn with_line(mut self, line: Option<u64>) -> Self {
        self.0.line = line;
        self
    }

    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The line of the input at fault, counted from 1, where there is one.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// What is wrong, without the line. The wording may change between releases.
    pub fn message(&self) -> &str {
        &self.0.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.line {
            Some(line) => write!(f, "line {line}: {}", self.0.message),
            None => f.write_str(&self.0.message),
        }
    }
}

impl std::error::Error for Error {}

/// A guess that an answer rests on, and how to settle it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Warning {
    fact: Cow<'static, str>,
    pub hint: &'static str,
}

impl Warning {
    pub fn new(fact: impl Into<Cow<'static, str>>, hint: &'static str) -> Self {
        Self { fact: fact.into(), hint }
    }

    pub fn joined(warnings: &[Self]) -> Option<String> {
        let each = warnings.iter().map(Self::to_string);
        each.reduce(|earlier, later| format!("{earlier}. Also, {later}"))
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.fact, self.hint)
    }
}

/// `row` and `col` count from 0.
pub(crate) fn negative_cell(row: usize, col: usize) -> Error {
    let (row, col) = (row + 1, col + 1);
    Error::input(format!(
        "row {row}, column {col} is negative, which moves that can double back do not allow; \
         if it marks a blocked cell, name it with --blocked"
    ))
}

/// "1 cell", "2 cells".
pub(crate) fn counted(count: impl fmt::Display, noun: &str) -> String {
    let count = count.to_string();
    let plural = if count == "1" { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// Input text in quotes for a message, cut short if it is long.
pub(crate) fn quoted(text: &[u8]) -> String {
    const SHOWN: usize = 40;
    let more = if text.len() > SHOWN { "..." } else { "" };
    format!("'{}{more}'", String::from_utf8_lossy(&text[..text.len().min(SHOWN)]))
}
