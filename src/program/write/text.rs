//! Small pieces of text that the formats share.

use std::borrow::Cow;

use crate::cost::Cost;
use crate::solve::Route;

/// May take the bytes so far, so that a long path is never held as text.
pub(crate) type Spill<'a> = &'a mut dyn FnMut(&mut Vec<u8>);

const SPILL_BYTES: usize = 1 << 20;
/// What starts a command anywhere in a line of a CI log, and how it is shown instead.
pub(super) const LOG_COMMAND: &str = "##[";
pub(super) const ESCAPED_LOG_COMMAND: &str = r"##\u{5b}";

#[inline]
pub(super) fn push_number(out: &mut Vec<u8>, number: impl itoa::Integer) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// `None` is `null`.
#[inline]
pub(super) fn push_cost(out: &mut Vec<u8>, cost: Option<Cost>) {
    match cost {
        Some(Cost::Int(cost)) => match i64::try_from(cost) {
            Ok(narrow) => push_number(out, narrow),
            Err(_) => push_number(out, cost),
        },
        Some(Cost::Decimal(cost)) => {
            out.extend_from_slice(zmij::Buffer::new().format(cost).as_bytes())
        }
        None => out.extend_from_slice(b"null"),
    }
}

pub(super) fn push_seconds(out: &mut Vec<u8>, seconds: f64) {
    out.extend_from_slice(format!("{seconds:.6}").as_bytes());
}

/// `[row,col]`, or `null`.
pub(super) fn push_position(out: &mut Vec<u8>, position: Option<(usize, usize)>) {
    let Some((row, col)) = position else { return out.extend_from_slice(b"null") };
    out.push(b'[');
    push_number(out, row);
    out.push(b',');
    push_number(out, col);
    out.push(b']');
}

pub(super) fn push_cells(out: &mut Vec<u8>, route: &Route, spill: Spill<'_>) {
    out.push(b'[');
    for (index, cell) in route.cells().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        push_position(out, Some(cell));
        if out.len() >= SPILL_BYTES {
            spill(out);
        }
    }
    out.push(b']');
}

pub(super) fn push_moves(out: &mut Vec<u8>, route: &Route, spill: Spill<'_>) {
    for step in route.steps() {
        out.extend_from_slice(step.letters().as_bytes());
        if out.len() >= SPILL_BYTES {
            spill(out);
        }
    }
}

/// Text with escapes for the characters that could drive a terminal, reorder a line, break XML,
/// or make a line of a GitHub log a workflow command.
pub(crate) fn visible(text: &str) -> Cow<'_, str> {
    let is_hidden = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    let starts_command = text.trim_start().starts_with("::");
    if !text.contains(is_hidden) && !starts_command && !text.contains(LOG_COMMAND) {
        return text.into();
    }
    let mut shown = String::new();
    for c in text.chars() {
        if is_hidden(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    if starts_command {
        shown = shown.replacen(':', r"\u{3a}", 1);
    }
    shown.replace(LOG_COMMAND, ESCAPED_LOG_COMMAND).into()
}

/// JSON that starts no command in a log. One could only be in a string, where an escape means the same.
#[inline]
pub(crate) fn guarded_json(json: &str) -> Cow<'_, str> {
    if json.bytes().all(|byte| byte != b'#') {
        json.into()
    } else {
        json.replace(LOG_COMMAND, r"##\u005b").into()
    }
}

/// `1,234,567`.
pub(crate) fn with_commas(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}
