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

/// Appends the many small pieces of a record. Room is made for them all at once, so that none has to
/// wait for the vector's length to be stored and loaded again.
pub(super) struct Line<'a> {
    text: &'a mut Vec<u8>,
    /// The room starts here.
    end: usize,
}

impl<'a> Line<'a> {
    const ROOM: usize = 128;

    #[inline(always)]
    pub fn append(text: &'a mut Vec<u8>, write: impl FnOnce(&mut Line<'a>)) {
        let mut line = Self { end: text.len(), text };
        line.text.extend_from_slice(&[0; Self::ROOM]);
        write(&mut line);
        line.text.truncate(line.end);
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) {
        self.push_first(bytes, bytes.len());
    }

    /// Copying a fixed number of bytes, of which only some count, spares a call.
    #[inline(always)]
    fn push_first(&mut self, bytes: &[u8], count: usize) {
        #[cold]
        fn make_room(text: &mut Vec<u8>, length: usize) {
            text.resize(length + Line::ROOM, 0);
        }
        let end = self.end + bytes.len();
        if end > self.text.len() {
            make_room(self.text, end);
        }
        self.text[self.end..end].copy_from_slice(bytes);
        self.end += count;
    }

    pub fn pop(&mut self) {
        self.end -= 1;
    }

    /// Has `write` append a long or a rare piece to the text itself.
    #[inline(always)]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        self.text.truncate(self.end);
        write(self.text);
        self.end = self.text.len();
    }

    #[inline(always)]
    fn spill_if_long(&mut self, spill: Spill<'_>) {
        if self.end >= SPILL_BYTES {
            self.push_with(spill);
        }
    }
}

#[inline(always)]
pub(super) fn push_number(out: &mut Line<'_>, number: u64) {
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
        _ => return out.push_with(|text| push_any_number(text, number.into())),
    };
    let zeros = (digits.trailing_zeros() / 8).min(7);
    out.push_first(
        &(digits >> (8 * zeros) | u64::from_le_bytes([b'0'; 8])).to_le_bytes(),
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
pub(super) fn push_cost(out: &mut Line<'_>, cost: Option<Cost>) {
    match cost {
        Some(Cost::Int(cost)) => match u64::try_from(cost) {
            Ok(narrow) => push_number(out, narrow),
            Err(_) => out.push_with(|text| push_any_number(text, cost)),
        },
        Some(Cost::Decimal(cost)) => out.push(zmij::Buffer::new().format(cost).as_bytes()),
        None => out.push(b"null"),
    }
}

#[inline(always)]
pub(super) fn push_seconds(out: &mut Line<'_>, seconds: f64) {
    out.push(format!("{seconds:.6}").as_bytes());
}

/// `[row,col]`, or `null`.
#[inline(always)]
pub(super) fn push_position(out: &mut Line<'_>, position: Option<(usize, usize)>) {
    let Some((row, col)) = position else { return out.push(b"null") };
    out.push(b"[");
    push_number(out, row as u64);
    out.push(b",");
    push_number(out, col as u64);
    out.push(b"]");
}

#[inline(always)]
pub(super) fn push_cells(out: &mut Line<'_>, route: &Route, spill: Spill<'_>) {
    out.push(b"[");
    for (index, cell) in route.cells().enumerate() {
        if index > 0 {
            out.push(b",");
        }
        push_position(out, Some(cell));
        out.spill_if_long(spill);
    }
    out.push(b"]");
}

#[inline(always)]
pub(super) fn push_moves(out: &mut Line<'_>, route: &Route, spill: Spill<'_>) {
    const STEPS_AT_ONCE: usize = 32;
    for steps in route.steps().chunks(STEPS_AT_ONCE) {
        let (mut text, mut length) = ([0; 4 * STEPS_AT_ONCE], 0);
        for step in steps {
            let (letters, count) = step.padded_letters();
            text[length..length + 4].copy_from_slice(&letters);
            length += count;
        }
        match length {
            ..=STEPS_AT_ONCE => out.push_first(&text[..STEPS_AT_ONCE], length),
            _ => out.push(&text[..length]),
        }
        out.spill_if_long(spill);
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

#[cfg(test)]
#[test]
fn numbers_are_written_as_the_standard_library_writes_them() {
    let near_powers =
        (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power), 10u64.pow(power) / 7]);
    for number in (0..20_000).chain(near_powers) {
        let mut out = b"a".to_vec();
        Line::append(&mut out, |line| push_number(line, number));
        assert_eq!(out, format!("a{number}").as_bytes());
    }
}
