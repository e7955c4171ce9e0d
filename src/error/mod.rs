//! The crate's one error type: a cause, a place and hints, which a front end puts into words.

mod cause;
mod hint;
mod text;

use std::sync::Arc;
use std::{fmt, io};

pub use cause::{Cause, CellFault, ErrorKind};
pub(crate) use hint::Hint;
pub use hint::{Setting, Warning};
pub(crate) use text::Bytes;
pub(crate) use text::{counted, quoted};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a grid has no answer, or why a run could not be made.
///
/// ```
/// use pathsum::{ErrorKind, Grid};
///
/// let error = Grid::from_rows([vec![1, 2], vec![3]]).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Input);
/// assert_eq!(error.row(), Some(1));
/// assert_eq!(error.to_string(), "row 2 has 1 cell, but row 1 has 2");
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    cause: Cause,
    line: Option<u64>,
    row: Option<usize>,
    col: Option<usize>,
    hints: Vec<Hint>,
    source: Option<Arc<io::Error>>,
}

impl PartialEq for Details {
    fn eq(&self, other: &Self) -> bool {
        let place = |it: &Self| (it.kind, it.line, it.row, it.col);
        place(self) == place(other) && self.cause == other.cause && self.hints == other.hints
    }
}

impl Eq for Details {}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, cause: Cause) -> Self {
        let (line, row, col, hints, source) = Default::default();
        Self(Box::new(Details { kind, cause, line, row, col, hints, source }))
    }

    pub(crate) fn input(why: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, Cause::Malformed(why.into()))
    }

    /// `fact` gives both readings, and `hint` the setting for each.
    pub(crate) fn doubt(fact: impl Into<String>, hint: &'static str) -> Self {
        Self::new(ErrorKind::Input, Cause::Ambiguous(fact.into())).with_hint(hint)
    }

    pub(crate) fn io(why: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, Cause::Io(why.into()))
    }

    /// `action` reads like "cannot open".
    pub(crate) fn from_io(action: impl fmt::Display, source: io::Error) -> Self {
        let why = source.to_string();
        let mut error =
            Self::io(format!("{action}: {}", why.split(" (os error").next().unwrap_or(&why)));
        error.0.source = Some(Arc::new(source));
        error
    }

    /// `format` reads like "the zip archive".
    pub(crate) fn damaged(format: &str, why: impl fmt::Display) -> Self {
        Self::io(format!("{format} is damaged or cut short: {why}"))
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, Cause::Cancelled)
    }

    pub(crate) fn bad_setting(kind: ErrorKind, setting: &'static str, why: String) -> Self {
        Self::new(kind, Cause::BadSetting { setting: Setting::new(setting), why })
    }

    pub(crate) fn bad_cell(fault: CellFault, text: &[u8], row: usize, col: usize) -> Self {
        Self::bad_cell_in_line(fault, text).in_cell(row, Some(col))
    }

    /// For a cell whose place in its grid is not known yet.
    pub(crate) fn bad_cell_in_line(fault: CellFault, text: &[u8]) -> Self {
        let is_garbled = fault == CellFault::NotANumber && str::from_utf8(text).is_err();
        let fault = if is_garbled { CellFault::NotUtf8 } else { fault };
        let cause = Cause::BadCell { text: text::excerpt(text.trim_ascii()), fault };
        fault.hint().into_iter().fold(Self::new(ErrorKind::Input, cause), Self::with_hint)
    }

    pub(crate) fn negative_cell(row: usize, col: usize) -> Self {
        let error = Self::new(ErrorKind::Input, Cause::NegativeCell).in_cell(row, Some(col));
        error.with_hint("if it marks a blocked cell, name it with `blocked`")
    }

    pub(crate) fn ragged_row(row: usize, cells: usize, wanted: usize) -> Self {
        let error =
            Self::new(ErrorKind::Input, Cause::RaggedRow { cells, wanted }).in_cell(row, None);
        let starts_as_triangle = (wanted, cells) == (1, 2) && row <= 2;
        if starts_as_triangle {
            error.with_hint("for a triangle, say `moves=triangle`")
        } else {
            error
        }
    }

    pub(crate) fn not_a_triangle(row: usize, cells: usize) -> Self {
        let why = format!("a triangle has {} here, not {cells}", counted(row + 1, "cell"));
        Self::input(why).in_cell(row, None)
    }

    fn edit(mut self, edit: impl FnOnce(&mut Details)) -> Self {
        edit(&mut self.0);
        self
    }

    /// Sets the line, unless a more exact one is already there.
    pub(crate) fn at(self, line: u64) -> Self {
        self.edit(|details| details.line = details.line.or(Some(line)))
    }

    pub(crate) fn with_line(self, line: Option<u64>) -> Self {
        self.edit(|details| details.line = line)
    }

    pub(crate) fn in_cell(self, row: usize, col: Option<usize>) -> Self {
        self.edit(|details| (details.row, details.col) = (Some(row), col))
    }

    /// For a record that is one row, and so needs no number for it.
    pub(crate) fn without_row(self) -> Self {
        self.edit(|details| details.row = None)
    }

    /// Starts the message with what it is about, such as "series 3".
    #[doc(hidden)]
    pub fn about(self, subject: &str) -> Self {
        self.edit(|details| {
            if let Cause::Malformed(why) | Cause::Ambiguous(why) | Cause::Overflow(why) =
                &mut details.cause
            {
                *why = format!("{subject}: {why}");
            }
        })
    }

    /// A setting in `hint` stands between backticks, as `name` or `name=value`.
    pub(crate) fn with_hint(self, hint: &'static str) -> Self {
        self.edit(|details| details.hints.push(Hint(hint)))
    }

    /// Whether nothing after it in its source can be read.
    pub(crate) fn is_fatal(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Io | ErrorKind::Cancelled)
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    #[doc(hidden)]
    pub fn reason(&self) -> &Cause {
        &self.0.cause
    }

    /// The line of the input at fault, counted from 1, where there is one.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The grid's row at fault, counted from 0, where there is one.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }

    /// The grid's column at fault, counted from 0, where there is one.
    pub fn col(&self) -> Option<usize> {
        self.0.col
    }

    /// What is wrong, without the line, for a front end that has its own names for settings.
    #[doc(hidden)]
    pub fn worded(&self, spell: &dyn Fn(Setting) -> String) -> String {
        let cause = self.0.cause.worded((self.0.row, self.0.col), spell);
        self.0.hints.iter().fold(cause, |text, hint| format!("{text}; {}", hint.worded(spell)))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, cause, line, row, col, hints, .. } = &*self.0;
        let mut fields = f.debug_struct("Error");
        fields.field("kind", kind).field("cause", cause).field("line", line);
        fields.field("row", row).field("col", col).field("hints", hints).finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.line.into_iter().try_for_each(|line| write!(f, "line {line}: "))?;
        f.write_str(&self.worded(&|setting| setting.to_string()))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

/// Keeps an error that ends a source apart from a fault in what was read, the inner result.
pub(crate) fn unless_fatal<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.is_fatal() => Err(error),
        other => Ok(other),
    }
}
