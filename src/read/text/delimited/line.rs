//! What a line of delimited text is for, as far as its syntax tells.

use super::fields::Fields;
use crate::read::cell::number::{Grammar, is_spreadsheet_error, trim};
use crate::read::options::{InputFormat, ReadOptions};

/// The separators that are recognised unasked, besides runs of spaces. Earlier ones win.
pub(super) const SEPARATORS: [u8; 4] = [b';', b'\t', b'|', b','];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Line<'a> {
    Blank,
    /// It starts with `#`, and may yet be a row whose label does.
    Comment,
    Id(&'a [u8]),
    Expected(&'a [u8]),
    /// Excel's `sep=;`.
    Separator(u8),
    /// A row, a header or a title.
    Fields,
}

impl<'a> Line<'a> {
    /// `separator` is `None` while it is not yet known.
    #[inline]
    pub fn of(line: &'a [u8], separator: Option<u8>, options: &ReadOptions) -> Self {
        if let [b'0'..=b'9' | b'-', ..] = line {
            Self::Fields
        } else {
            Self::of_unusual(line, separator, options)
        }
    }

    fn of_unusual(line: &'a [u8], separator: Option<u8>, options: &ReadOptions) -> Self {
        let separator = separator.or(options.delimiter);
        let separates = |byte: &u8| match separator {
            Some(separator) => *byte == separator && separator != b' ',
            None => SEPARATORS.contains(byte),
        };
        let text = trim(line);
        // Ctrl-Z is how old DOS tools end a file.
        if text.iter().all(|byte| separates(byte) || b" \t\"\x1a".contains(byte)) {
            let has_cells = if line.iter().any(separates) {
                options.blocked.missing
            } else {
                text.contains(&b'"')
            };
            return if has_cells { Self::Fields } else { Self::Blank };
        }
        if let Some(separator) = declared_separator(line) {
            return Self::Separator(separator);
        }
        let Some(comment) = text.strip_prefix(b"#") else { return Self::Fields };
        // A spreadsheet pads a comment to the width of its rows.
        let padding = comment.iter().rev().take_while(|byte| SEPARATORS.contains(byte)).count();
        let comment = trim(&comment[..comment.len() - padding]);
        let value_of = |name: &[u8]| {
            let (head, value) = comment.split_at_checked(name.len())?;
            head.eq_ignore_ascii_case(name).then(|| trim(value))
        };
        if let Some(id) = value_of(b"id:") {
            return Self::Id(id);
        }
        if let Some(cost) = value_of(b"expected:") {
            return Self::Expected(cost);
        }
        let first =
            text.split(|byte| separates(byte) || b" \t".contains(byte)).next().unwrap_or(text);
        let is_digits = options.format == Some(InputFormat::Digits);
        let is_cell = is_spreadsheet_error(first)
            || options.blocked.has_word(if is_digits { b"#" } else { first });
        // A wall, or what a spreadsheet shows in a column that is too narrow, before more cells.
        let is_hashes = first.iter().all(|&byte| byte == b'#')
            && text[first.len()..].split_first().is_some_and(|(next, rest)| {
                let grammar = Grammar::new(&options.blocked);
                separates(next) && Fields::new(rest, *next).any(|f| grammar.is_value(f.text()))
            });
        if is_cell || is_hashes { Self::Fields } else { Self::Comment }
    }
}

fn declared_separator(line: &[u8]) -> Option<u8> {
    let line = if let [b'"', inner @ .., b'"'] = line { inner } else { line };
    let (name, value) = line.split_at_checked("sep=".len())?;
    let separator = *value.first()?;
    let is_declared = name.eq_ignore_ascii_case(b"sep=") && value.iter().all(|&b| b == separator);
    (is_declared && separator.is_ascii() && separator != b'"').then_some(separator)
}
