//! The looser ways in which test sets put a grid into a string: among a function's arguments, or as
//! a programming judge's input.

use super::grid::{self, NOT_A_GRID};
use super::lexer::{self, Skipper};
use crate::error::{Error, Result, counted};
use crate::read::bytes::Cursor;
use crate::read::cell::number::Grammar;
use crate::read::options::ReadOptions;
use crate::read::row_sink::RowSink;

/// Whether [`read`] might find a grid in the text.
pub(super) fn may_hold_grid(text: &[u8]) -> bool {
    memchr::memchr_iter(b'[', text).nth(1).is_some() || size_of_judge_text(text).is_some()
}

/// Reads a grid in any of the ways, from a field that has to hold one.
pub(crate) fn read_field(
    text: &[u8],
    outer: &Cursor<'_>,
    options: &ReadOptions,
    sink: &mut RowSink,
) -> Result<()> {
    match grid::read_grid_text(text, outer, options, sink) {
        Err(_) if may_hold_grid(text) => read(text, outer, options, sink),
        read => read,
    }
}

/// The text stands on the line that `outer` is at.
pub(super) fn read(
    text: &[u8],
    outer: &Cursor<'_>,
    options: &ReadOptions,
    sink: &mut RowSink,
) -> Result<()> {
    let read = match size_of_judge_text(text) {
        Some(size) => read_judge_text(text, size, outer, options, sink),
        None => grid_among_arguments(text, outer)
            .and_then(|grid| grid::read_grid_text(&grid, outer, options, sink)),
    };
    read.map_err(|error| error.with_line(Some(outer.line)))
}

fn lines(text: &[u8]) -> impl Iterator<Item = impl Iterator<Item = &[u8]>> {
    let lines = text.split(|byte| b"\r\n".contains(byte)).filter(|it| !it.trim_ascii().is_empty());
    lines.map(|line| line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()))
}

/// The rows and columns on the first of several lines. One number is the side of a square.
fn size_of_judge_text(text: &[u8]) -> Option<(usize, usize)> {
    let mut lines = lines(text);
    let mut sides = lines.next()?.map(|word| str::from_utf8(word).ok()?.parse().ok());
    let rows = sides.next()??;
    let cols = sides.next().unwrap_or(Some(rows))?;
    (sides.next().is_none() && lines.next().is_some() && !text.contains(&b'['))
        .then_some((rows, cols))
}

fn read_judge_text(
    text: &[u8],
    (rows, cols): (usize, usize),
    outer: &Cursor<'_>,
    options: &ReadOptions,
    sink: &mut RowSink,
) -> Result<()> {
    let grammar = Grammar::new(&options.blocked);
    sink.start(outer);
    for line in lines(text).skip(1) {
        for (col, word) in line.enumerate() {
            let bad_cell = |fault| Error::bad_cell(fault, word, sink.rows(), col);
            sink.buffer.push(grammar.cell(word).map_err(bad_cell)?);
        }
        sink.end_listed_row()?;
    }
    if (sink.rows(), sink.cols()) != (rows, cols) {
        let found = (counted(sink.rows(), "row"), counted(sink.cols(), "cell"));
        return Err(Error::input(format!(
            "the size line says {rows} {cols}, but it is followed by {} of {}",
            found.0, found.1
        )));
    }
    Ok(())
}

/// The text of the one grid in `[GRID, 3]`, `(GRID,)` or `grid = GRID, k = 3`.
fn grid_among_arguments(text: &[u8], outer: &Cursor<'_>) -> Result<Vec<u8>> {
    let text = text.trim_ascii();
    let in_parentheses = text.strip_prefix(b"(").and_then(|rest| rest.strip_suffix(b")"));
    let mut all = arguments(in_parentheses.unwrap_or(text), outer)?;
    let is_stray_row =
        |it: &Argument| it.name.is_empty() && it.follows_comma && it.value.starts_with(b"[");
    if in_parentheses.is_none() && all.iter().any(is_stray_row) {
        return Err(Error::input("the text's brackets close before its last row"));
    }
    if let [Argument { name, value, .. }] = &all[..]
        && let [b'[', inner @ .., b']'] = &value[..]
        && name.is_empty()
        && !is_grid(value)
    {
        all = arguments(inner, outer)?;
    }
    let is_named =
        |it: &Argument| [&b"grid"[..], b"matrix"].contains(&&*it.name.to_ascii_lowercase());
    let has_named = all.iter().any(is_named);
    all.retain(|it| if has_named { is_named(it) } else { is_grid(&it.value) });
    match (all.pop(), all.len()) {
        (Some(grid), 0) => Ok(grid.value),
        (Some(_), _) => Err(Error::input("the list of arguments holds more than one grid")),
        (None, _) => Err(Error::input(format!("the text holds no grid; {NOT_A_GRID}"))),
    }
}

fn is_grid(value: &[u8]) -> bool {
    value.starts_with(b"[[")
        && !value.starts_with(b"[[[")
        && !value.windows(3).any(|it| it == b",[[")
}

struct Argument {
    name: Vec<u8>,
    /// Without its spaces.
    value: Vec<u8>,
    follows_comma: bool,
}

/// The values that commas or line ends set apart.
fn arguments(text: &[u8], outer: &Cursor<'_>) -> Result<Vec<Argument>> {
    let (mut text, mut values) = (text.to_vec(), Vec::new());
    let mut follows_comma = false;
    let mut cursor = outer.over(&mut text);
    while lexer::skip_space(&mut cursor)?.is_some() {
        let assignment = cursor.first(grid::assignment_length(cursor.bytes()));
        let name =
            assignment.split(|&byte| byte == b'=').next().unwrap_or_default().trim_ascii().into();
        cursor.consume(assignment.len());
        values.push(Argument {
            name,
            value: Skipper::copy_loosely(&mut cursor, 0)?,
            follows_comma,
        });
        outer.memory.check(2 * size_of_val(&values[..]), "this many arguments")?;
        let line = cursor.line;
        let next = lexer::skip_space(&mut cursor)?;
        follows_comma = next == Some(b',');
        match next {
            Some(b',') => cursor.consume(1),
            Some(_) if cursor.line == line => return Err(lexer::unexpected(&cursor, "','")),
            _ => {}
        }
    }
    Ok(values)
}
