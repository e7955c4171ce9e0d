//! The paths that a record or a solver states, read from their text and priced on its grid.

use crate::cost::Cost;
use crate::error::quoted;
use crate::grid::Strip;
use crate::read::PathKey;
use crate::solve::{Moves, Position, Problem, Solution, Step};
use std::iter;

/// What became of one stated path.
pub(super) enum Claim {
    Costs(Cost),
    Illegal(String),
    Unreadable(String),
}

/// The text of each path or start that is stated.
pub(crate) type StatedPaths = [(PathKey, Vec<u8>)];

/// A path cannot be priced without the whole grid.
pub(super) fn has_path(texts: &StatedPaths) -> bool {
    texts.iter().any(|(key, text)| *key != PathKey::Start && is_claim(*key, text))
}

/// Each path that the texts state, priced.
pub(super) fn claims(
    texts: &StatedPaths,
    problem: &Problem,
    solution: &Solution,
    grid: Strip<'_>,
) -> Vec<Claim> {
    let stated = || texts.iter().filter(|(key, text)| is_claim(*key, text));
    let has_path = has_path(texts);
    let mut start = None;
    // Without a path, a `start` that is no list may well be a time.
    for (_, text) in stated().filter(|(key, _)| *key == PathKey::Start) {
        match cells(text).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[cell]) if start.is_none_or(|earlier| earlier == cell) => start = Some(cell),
            _ if !has_path && !text.starts_with(b"[") => {}
            _ => return vec![unreadable("start", text, "one [row,col] pair")],
        }
    }
    let (rows, cols) = (solution.rows(), solution.cols());
    if let Some(cell) = start
        && !problem.start().covers(cell, rows, cols)
    {
        let (row, col) = (cell.0.cast_signed(), cell.1.cast_signed());
        return vec![Claim::Illegal(format!("it starts at the wrong cell, {row},{col}"))];
    }
    let paths = stated().filter(|(key, _)| *key != PathKey::Start);
    // An empty path is how a record says that there is none.
    let paths = paths.filter(|(_, text)| solution.cost().is_some() || tokens(text).count() > 0);
    let price = |(key, text): &(PathKey, Vec<u8>)| {
        if *key == PathKey::Moves || text.iter().any(u8::is_ascii_alphabetic) && is_moves(text) {
            price_moves(text, start, problem, grid)
        } else {
            price_cells(text, start, problem, grid)
        }
    };
    paths.map(price).collect()
}

/// `null` states nothing, and nor does a file's name under `path`.
fn is_claim(key: PathKey, text: &[u8]) -> bool {
    let is_structured = matches!(text, [b'[' | b'{' | b'(', ..] | [b'"', b'[' | b'(', ..]);
    let has_letters = || text.iter().any(u8::is_ascii_alphabetic);
    let is_number_list = || !has_letters() && !text.contains(&b'/');
    text != b"null" && (key != PathKey::Path || is_structured || is_moves(text) || is_number_list())
}

/// Whether the text has only the names of directions, in whatever spelling.
fn is_moves(text: &[u8]) -> bool {
    const WORDS: [&[u8]; 4] = [b"right", b"down", b"left", b"up"];
    let is_direction = |word: &[u8]| {
        word.iter().all(|letter| b"RDLUrdlu".contains(letter))
            || WORDS.iter().any(|it| word.eq_ignore_ascii_case(it))
    };
    !text.contains(&b'/') && text.split(|byte| !byte.is_ascii_alphanumeric()).all(is_direction)
}

/// The numbers or letters in a JSON value, without its punctuation.
fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| b"[],\" ".contains(byte)).filter(|token| !token.is_empty())
}

/// Each `[row,col]` in the text, or `None` for anything else. Negative ones wrap far off the grid.
fn cells(text: &[u8]) -> impl Iterator<Item = Option<Position>> {
    let index = |token: &[u8]| {
        let number = fast_float2::parse::<f64, _>(token).ok().filter(|it| it.fract() == 0.0)?;
        Some((number as isize).cast_unsigned())
    };
    let pairs = text.split(|&byte| byte == b']').filter(|pair| tokens(pair).next().is_some());
    pairs.map(move |pair| {
        let mut numbers = tokens(pair).map(index);
        let cell = (numbers.next()??, numbers.next()??);
        (pair.contains(&b'[') && numbers.next().is_none()).then_some(cell)
    })
}

/// Each step in `RD(DR)` or in a list of such strings, or `None` for anything else.
fn steps(text: &[u8]) -> impl Iterator<Item = Option<Step>> {
    tokens(text).flat_map(|mut letters| {
        iter::from_fn(move || {
            letters.first()?;
            let is_next = |step: &Step| letters.starts_with(step.letters().as_bytes());
            let step = Moves::EightWay.steps().iter().copied().find(is_next);
            letters = step.map_or(&[], |step| &letters[step.letters().len()..]);
            Some(step)
        })
    })
}

fn price_cells(text: &[u8], start: Option<Position>, problem: &Problem, grid: Strip<'_>) -> Claim {
    if cells(text).any(|cell| cell.is_none()) {
        return unreadable("path", text, "a list of [row,col] pairs");
    }
    if start.is_some() && cells(text).flatten().next() != start {
        return Claim::Illegal("it does not begin at the stated start".into());
    }
    problem.price(cells(text).flatten(), grid).map_or_else(Claim::Illegal, Claim::Costs)
}

fn price_moves(text: &[u8], start: Option<Position>, problem: &Problem, grid: Strip<'_>) -> Claim {
    if steps(text).any(|step| step.is_none()) {
        return unreadable("move list", text, "the letters R, D, L and U, with diagonals as (DR)");
    }
    let (rows, cols) = (problem.start().rows(grid.rows), problem.start().cols(grid.cols));
    if start.is_none() && rows.len() * cols.len() > 1 {
        return Claim::Illegal("it needs a \"start\" beside \"moves\"".into());
    }
    let mut steps = steps(text).flatten().peekable();
    let is_empty = grid.len() == 0 && steps.peek().is_none();
    let first = (!is_empty).then(|| start.unwrap_or((rows.start, cols.start)));
    let cells = iter::successors(first, |&cell| Some(steps.next()?.after(cell)));
    problem.price(cells, grid).map_or_else(Claim::Illegal, Claim::Costs)
}

fn unreadable(what: &str, text: &[u8], wanted: &str) -> Claim {
    Claim::Unreadable(format!("{what} {} cannot be read as {wanted}", quoted(text)))
}
