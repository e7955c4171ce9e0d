//! What a cell may say. Every text format reads its cells by these rules.

use std::borrow::Cow;
use std::str::Utf8Chunk;

use crate::choice::named_choices;
use crate::error::CellFault;
use crate::grid::Cell;
use crate::read::cell::blocked::Blocked;

/// Room for any `f64` written out in full.
pub(crate) const MAX_CELL_BYTES: usize = 4096;

/// The mark before the fraction of a number. The other one may then group thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,200.5`
    Point,
    /// `1.200,5`
    Comma,
}

named_choices!(DecimalMark for "decimal" { Point: "point", Comma: "comma" });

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

    pub fn cell(&self, text: &[u8]) -> Result<Cell, CellFault> {
        let text = trim(text);
        if text.len() > MAX_CELL_BYTES {
            return Err(CellFault::TooLong);
        }
        if self.blocked.has_word(text) {
            return Ok(Cell::Blocked);
        }
        let plain = if self.mark == DecimalMark::Point {
            plain_number(text)
        } else {
            Err(CellFault::NotANumber)
        };
        match plain.or_else(|_| plain_number(&self.respelled(text)?)) {
            Ok(cell) => Ok(self.blocked.apply(cell)),
            Err(CellFault::NotANumber) => self.word(text),
            Err(fault) => Err(fault),
        }
    }

    /// Whether the text is meant as a cell, even if it is a faulty one, rather than as a name.
    pub fn is_value(&self, text: &[u8]) -> bool {
        !trim(text).is_empty()
            && (self.cell(text) != Err(CellFault::NotANumber)
                || is_spreadsheet_error(text)
                || is_formatted_number(text))
    }

    fn word(&self, text: &[u8]) -> Result<Cell, CellFault> {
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
            self.blocked.float(if negative { f64::NEG_INFINITY } else { f64::INFINITY })
        } else if among(unsigned, &["nan", "nan(ind)", "nan(snan)", "qnan", "snan"])
            || among(text, &["1.#ind", "-1.#ind", "1.#ind00", "-1.#ind00"])
        {
            self.blocked.float(f64::NAN)
        } else if among(text, &["", "null", "na", "n/a"]) {
            if self.blocked.missing { Ok(Cell::Blocked) } else { Err(CellFault::Missing) }
        } else {
            Err(CellFault::NotANumber)
        }
    }

    /// The text with an ASCII sign, a point for its mark and no grouping.
    fn respelled<'t>(&self, text: &'t [u8]) -> Result<Cow<'t, [u8]>, CellFault> {
        let text = if text.is_ascii() {
            Cow::Borrowed(text)
        } else {
            String::from_utf8_lossy(text).replace('\u{2212}', "-").into_bytes().into()
        };
        let numeric = |byte: &u8| byte.is_ascii_digit() || b"+-.,eE".contains(byte);
        if !text.iter().all(numeric) || !text.iter().any(u8::is_ascii_digit) {
            return Err(CellFault::NotANumber);
        }
        let (mark, group) =
            if self.mark == DecimalMark::Point { (b'.', b',') } else { (b',', b'.') };
        if text.contains(&group) && !(self.grouping && is_grouped(&text, group)) {
            let reads = |mark: u8, group: u8| plain_number(&with_point(&text, mark, group)).is_ok();
            let number = reads(mark, group) || reads(group, mark);
            return Err(if number { CellFault::UnclearMarks } else { CellFault::NotANumber });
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
fn plain_number(text: &[u8]) -> Result<Cell, CellFault> {
    let digits = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
    if !matches!(digits, [b'0'..=b'9' | b'.', ..]) {
        return Err(CellFault::NotANumber);
    }
    if digits.iter().all(u8::is_ascii_digit) {
        let value = str::from_utf8(text).ok().and_then(|text| text.parse().ok());
        return value.map(Cell::Int).ok_or(CellFault::IntegerTooLarge);
    }
    decimal(text).map(Cell::Decimal)
}

#[inline]
fn decimal(text: &[u8]) -> Result<f64, CellFault> {
    match fast_float2::parse::<f64, _>(text) {
        Ok(value) if value.is_finite() => Ok(value),
        Ok(_) => Err(CellFault::DecimalTooLarge),
        Err(_) => Err(CellFault::NotANumber),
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
    let is_part = |c: char| match c.is_ascii() {
        true => c.is_ascii_digit() || c.is_whitespace() || "$%.,'".contains(c),
        false => !c.is_alphanumeric(),
    };
    let text = split_sign(trim(text)).1;
    let is_formatted = |(index, chunk): (usize, Utf8Chunk<'_>)| {
        chunk.valid().chars().all(is_part) && (index == 0 || !chunk.valid().is_empty())
    };
    let is_date = text.split(|&byte| byte == b'.').count() == 3 && !is_grouped(text, b'.');
    !is_date
        && text.iter().any(u8::is_ascii_digit)
        && text.utf8_chunks().enumerate().all(is_formatted)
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
