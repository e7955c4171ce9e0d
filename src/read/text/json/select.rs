//! Finds where dotted paths lead within a value.

use std::ops::Range;

use smallvec::SmallVec;

use super::keys::after_key;
use super::lexer::{self, Skipper};
use crate::error::Result;
use crate::read::bytes::Cursor;

/// What is left of a path. `*` stands for every item of an array.
#[derive(Clone, Copy)]
pub(super) struct Pattern<'a> {
    /// The caller's number for it.
    pub slot: usize,
    pub rest: &'a str,
    /// Whether the keys so far had its letter case.
    pub is_exact: bool,
}

/// Which item each `*` stood for.
pub(super) type Items = SmallVec<[usize; 2]>;

pub(super) struct Found {
    pub slot: usize,
    pub is_exact: bool,
    pub items: Items,
    pub span: Range<u64>,
    pub line: u64,
}

impl<'a> Pattern<'a> {
    pub fn all(paths: &'a [String]) -> impl Iterator<Item = Self> {
        paths.iter().enumerate().map(|(slot, rest)| Self { slot, rest, is_exact: true })
    }

    pub fn after(self, key: &[u8]) -> Option<Self> {
        let is_exact = self.is_exact && self.rest.as_bytes().starts_with(key);
        let rest = after_key(self.rest, key).filter(|_| !self.rest.is_empty())?;
        Some(Self { rest, is_exact, ..self })
    }
}

/// Passes the value at the cursor, which lies inside `depth` brackets, and adds what the patterns
/// lead to.
pub(super) fn select<'a>(
    cursor: &mut Cursor<'_>,
    depth: usize,
    patterns: &[Pattern<'a>],
    items: &Items,
    found: &mut Vec<Found>,
) -> Result<()> {
    let (first_byte, start, line) = (lexer::skip_space(cursor)?, cursor.offset(), cursor.line);
    match first_byte {
        Some(opener @ (b'[' | b'{')) if patterns.iter().any(|it| !it.rest.is_empty()) => {
            lexer::check_depth(depth + 1)?;
            let closer = if opener == b'[' { b']' } else { b'}' };
            let (mut has_item, mut index) = (lexer::open(cursor, closer)?, 0);
            while has_item {
                let key = match opener {
                    b'[' => Some(index.to_string().into()),
                    _ => lexer::key(cursor, <[u8]>::to_vec)?,
                };
                let after_star = |it: &Pattern<'a>| it.after(b"*").filter(|_| opener == b'[');
                let mut items = items.clone();
                if patterns.iter().any(|it| after_star(it).is_some()) {
                    items.push(index);
                }
                let inner = patterns
                    .iter()
                    .filter_map(|it| after_star(it).or_else(|| it.after(key.as_ref()?)));
                select(cursor, depth + 1, &inner.collect::<SmallVec<[_; 8]>>(), &items, found)?;
                has_item = lexer::more(cursor, closer)?;
                index += 1;
            }
        }
        // What is wrong with a cell is for the reader of its grid to say.
        _ => Skipper::new(cursor, true).value(cursor, depth)?,
    }
    for &Pattern { slot, is_exact, .. } in patterns.iter().filter(|it| it.rest.is_empty()) {
        found.push(Found {
            slot,
            is_exact,
            items: items.clone(),
            span: start..cursor.offset(),
            line,
        });
    }
    cursor.memory.check(2 * size_of_val(&found[..]), "a record with this many cases")
}
