//! What a cell may say. Every text format reads its cells by these rules.

use std::borrow::Cow;
use std::str::Utf8Chunk;

use super::blocked::Blocked;
use super::options::DecimalMark;
use crate::error::{Error, quoted};
use crate::grid::Cell;

/// Room for any `f64` written out in full.
pub(crate) const MAX_CELL_BYTES: usize = 4096;

/// Why some text is not a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Missing,
    Text,
    /// Points or commas that could be read in two ways.
    Marks,
    IntegerTooLarge,
    DecimalTooLarge,
    NegativeInfinity,
    TooLong,
}

impl Fault {
    /// `row` and `col` count from 0.
    #[cold]
    pub fn at(self, text: &[u8], row: usize, col: usize) -> Error {
        let text = trim(text);
        let shown = if text.is_empty() { "the cell".into() } else { quoted(text) };
        let why = match self {
            Self::Missing if text.is_empty() => "is empty; --blocked missing blocks such cells",
            Self::Missing => "is a missing value; --blocked missing blocks such cells",
            Self::Text if str::from_utf8(text).is_err() => {
                "is not UTF-8; name the input's encoding with --encoding"
            }
            Self::Text => "is not a number; if it marks a blocked cell, name it with --blocked",
            Self::Marks => "has an unclear point or comma; say --decimal point or --decimal comma",
            Self::IntegerTooLarge => "does not fit in a 64-bit integer",
            Self::DecimalTooLarge => "is beyond the range of a 64-bit float",
            Self::NegativeInfinity => "is not a cost; only positive infinity blocks a cell",
            Self::TooLong => &format!("is longer than the {MAX_CELL_BYTES} bytes a cell may have"),
        };
        Error::input(format!("row {}, column {}: {shown} {why}", row + 1, col + 1))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Grammar<'a> {
    pub blocked: &'a Blocked,
    pub mark: DecimalMark,
    /// Whether the other mark may group thousands. Only the user can say so.
    pub grouping: bool,
}

impl<'a> Grammar<'a> {
    pub fn new(blocked: &'a Blocked) -> Self {
        Self { blocked, mark: DecimalMark::Point, grouping: false }
    }

    pub fn cell(&self, text: &[u8]) -> Result<Cell, Fault> {
        let text = trim(text);
        if text.len() > MAX_CELL_BYTES {
            return Err(Fault::TooLong);
        }
        if self.blocked.has_word(text) {
            return Ok(Cell::Blocked);
        }
        let plain =
            if self.mark == DecimalMark::Point { plain_number(text) } else { Err(Fault::Text) };
        match plain.or_else(|_| plain_number(&self.respelled(text)?)) {
            Ok(cell) => Ok(self.blocked.apply(cell)),
            Err(Fault::Text) => self.word(text),
            Err(fault) => Err(fault),
        }
    }

    /// Whether the text is meant as a cell, even if it is a faulty one, rather than as a name.
    pub fn is_value(&self, text: &[u8]) -> bool {
        !trim(text).is_empty()
            && (self.cell(text) != Err(Fault::Text)
                || is_spreadsheet_error(text)
                || is_formatted_number(text))
    }

    fn word(&self, text: &[u8]) -> Result<Cell, Fault> {
        let among = |text: &[u8], words: &[&str]| {
            words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
        };
        let (negative, unsigned) = split_sign(text);
        // Microsoft's C library writes `1.#INF00`, `1.#QNAN0` and `nan(ind)`.
        let unsigned = match unsigned.strip_prefix(b"1.#") {
            Some(name) => name.split(|&byte| byte == b'0').next().unwrap_or(name),
            None => unsigned,
        };
        if among(unsigned, &["inf", "infinity", "∞"]) {
            if negative { self.blocked.float(f64::NEG_INFINITY) } else { Ok(Cell::Blocked) }
        } else if among(unsigned, &["nan", "nan(ind)", "nan(snan)", "qnan", "snan"])
            || among(text, &["1.#ind", "-1.#ind", "1.#ind00", "-1.#ind00"])
        {
            self.blocked.float(f64::NAN)
        } else if among(text, &["", "null", "na", "n/a"]) {
            if self.blocked.missing { Ok(Cell::Blocked) } else { Err(Fault::Missing) }
        } else {
            Err(Fault::Text)
        }
    }

    /// The text with an ASCII sign, a point for its mark and no grouping.
    fn respelled<'t>(&self, text: &'t [u8]) -> Result<Cow<'t, [u8]>, Fault> {
        let text = match text.is_ascii() {
            true => Cow::Borrowed(text),
            false => String::from_utf8_lossy(text).replace('\u{2212}', "-").into_bytes().into(),
        };
        let numeric = |byte: &u8| byte.is_ascii_digit() || b"+-.,eE".contains(byte);
        if !text.iter().all(numeric) || !text.iter().any(u8::is_ascii_digit) {
            return Err(Fault::Text);
        }
        let (mark, group) =
            if self.mark == DecimalMark::Point { (b'.', b',') } else { (b',', b'.') };
        if text.contains(&group) && !(self.grouping && is_grouped(&text, group)) {
            let reads = |mark: u8, group: u8| plain_number(&with_point(&text, mark, group)).is_ok();
            let number = reads(mark, group) || reads(group, mark);
            return Err(if number { Fault::Marks } else { Fault::Text });
        }
        Ok(with_point(&text, mark, group).into())
    }
}

fn with_point(text: &[u8], mark: u8, group: u8) -> Vec<u8> {
    let kept = text.iter().filter(|&&byte| byte != group);
    kept.map(|&byte| if byte == mark { b'.' } else { byte }).collect()
}

/// Whether `group` stands only between thousands, as in `1,234,567.8`.
pub(crate) fn is_grouped(text: &[u8], group: u8) -> bool {
    let text = split_sign(trim(text)).1;
    let length = text.iter().take_while(|&&byte| byte.is_ascii_digit() || byte == group).count();
    let mut groups = text[..length].split(|&byte| byte == group);
    groups.next().is_some_and(|first| matches!(first, [b'1'..=b'9', ..] if first.len() <= 3))
        && groups.all(|digits| digits.len() == 3)
        && !text[length..].contains(&group)
}

#[inline]
fn plain_number(text: &[u8]) -> Result<Cell, Fault> {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    if !matches!(digits, [b'0'..=b'9' | b'.', ..]) {
        return Err(Fault::Text);
    }
    if digits.iter().all(u8::is_ascii_digit) {
        let value = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
        return value.map(Cell::Int).ok_or(Fault::IntegerTooLarge);
    }
    decimal(text).map(Cell::Decimal)
}

#[inline(always)]
pub(super) fn decimal(text: &[u8]) -> Result<f64, Fault> {
    match fast_float2::parse::<f64, _>(text) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(Fault::DecimalTooLarge),
        Err(_) => Err(Fault::Text),
    }
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Strips blanks and no-break spaces, and the zero-width ones that mark where files were joined.
#[inline]
pub(crate) fn trim(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] | [0xc2, 0xa0, rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] =
        text
    {
        text = rest;
    }
    while let [rest @ .., b' ' | b'\t'] | [rest @ .., 0xc2, 0xa0] = text {
        text = rest;
    }
    text
}

/// `$1`, `5%`, `1 200` or `1'200`: not read, but not to be dropped as a label or a title either.
/// A lone byte that is not UTF-8 could be any such sign.
fn is_formatted_number(text: &[u8]) -> bool {
    let is_part = |c: char| c.is_ascii_digit() || c.is_whitespace() || "$€£¥%.,'’".contains(c);
    let text = split_sign(trim(text)).1;
    let is_formatted = |(index, chunk): (usize, Utf8Chunk<'_>)| {
        chunk.valid().chars().all(is_part) && (index == 0 || !chunk.valid().is_empty())
    };
    text.iter().any(u8::is_ascii_digit) && text.utf8_chunks().enumerate().all(is_formatted)
}

/// `#N/A`, `#DIV/0!` and their kin, in several languages.
pub(crate) fn is_spreadsheet_error(text: &[u8]) -> bool {
    const NOT_AVAILABLE: [&str; 7] = ["#N/A", "#NA", "#NV", "#N/D", "#N/B", "#I/T", "#Н/Д"];
    let is_code = |byte: &u8| !byte.is_ascii_lowercase() && !b" #".contains(byte);
    match trim(text) {
        text if NOT_AVAILABLE.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes())) => true,
        [b'#', code @ .., b'!' | b'?'] => code.len() >= 3 && code.iter().all(is_code),
        _ => false,
    }
}
