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

/// Appends a fixed number of bytes and then cuts them short, which spares a call to copy a few.
#[inline(always)]
fn push_first<const N: usize>(out: &mut Vec<u8>, bytes: [u8; N], count: usize) {
    let length = out.len() + count;
    out.extend_from_slice(&bytes);
    out.truncate(length);
}

#[inline(always)]
pub(super) fn push_number(out: &mut Vec<u8>, number: u64) {
    /// The digits of each number below 100, in the order of a little-endian word.
    static PAIRS: [u16; 100] = {
        let (mut pairs, mut number) = ([0; 100], 0);
        while number < 100 {
            pairs[number] = u16::from_le_bytes([number as u8 / 10, number as u8 % 10]);
            number += 1;
        }
        pairs
    };
    let pair = |number: u64| u64::from(PAIRS[(number % 100) as usize]);
    let four = |number: u64| pair(number / 100) | pair(number) << 16;
    let digits = match number {
        ..100 => pair(number) << 48,
        100..10_000 => four(number) << 32,
        10_000..100_000_000 => four(number / 10_000) | four(number % 10_000) << 32,
        _ => return push_any_number(out, number.into()),
    };
    let zeros = (digits.trailing_zeros() / 8).min(7);
    push_first(
        out,
        (digits >> (8 * zeros) | u64::from_le_bytes([b'0'; 8])).to_le_bytes(),
        8 - zeros as usize,
    );
}

#[inline(never)]
fn push_any_number(out: &mut Vec<u8>, number: i128) {
    let mut digits = itoa::Buffer::new();
    let text = match i64::try_from(number) {
        Ok(narrow) => digits.format(narrow),
        Err(_) => digits.format(number),
    };
    out.extend_from_slice(text.as_bytes());
}

/// `None` is `null`.
#[inline(always)]
pub(super) fn push_cost(out: &mut Vec<u8>, cost: Option<Cost>) {
    match cost {
        Some(Cost::Int(cost)) => match u64::try_from(cost) {
            Ok(narrow) => push_number(out, narrow),
            Err(_) => push_any_number(out, cost),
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
    push_number(out, row as u64);
    out.push(b',');
    push_number(out, col as u64);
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
    const STEPS_AT_ONCE: usize = 32;
    for steps in route.steps().chunks(STEPS_AT_ONCE) {
        let (mut text, mut length) = ([0; 4 * STEPS_AT_ONCE], 0);
        for step in steps {
            let (letters, count) = step.padded_letters();
            text[length..length + 4].copy_from_slice(&letters);
            length += count;
        }
        out.extend_from_slice(&text[..length]);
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

/// A user's number or `null` as it is, and any other word as a JSON string.
pub(crate) fn json_of_word(word: &str) -> String {
    let is_bare = word == "null" || word.parse::<serde_json::Number>().is_ok();
    if is_bare { word.into() } else { serde_json::Value::from(word).to_string() }
}

/// `1,234,567`.
pub(crate) fn with_commas(number: u64) -> String {
    indicatif::HumanCount(number).to_string()
}

#[cfg(test)]
#[test]
fn numbers_are_written_as_the_standard_library_writes_them() {
    let near_powers =
        (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), 10u64.pow(power) / 7]);
    for number in (0..20_000).chain(near_powers) {
        let mut out = b"a".to_vec();
        push_number(&mut out, number);
        assert_eq!(out, format!("a{number}").as_bytes());
    }
}
