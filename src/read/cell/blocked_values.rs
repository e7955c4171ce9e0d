//! Reads the values that a user names as blocked.

use super::blocked::Blocked;
use super::number::{DecimalMark, Grammar, trim};

/// A number is read by the user's decimal `mark`, or failing that by whichever fits.
pub(crate) fn parse_blocked(values: &[impl AsRef<str>], mark: Option<DecimalMark>) -> Blocked {
    let (none, mut blocked) = (Blocked::default(), Blocked::default());
    for value in values {
        let value = trim(value.as_ref().as_bytes());
        let read = |mark, grouping| Grammar { blocked: &none, mark, grouping }.cell(value).ok();
        let stated = mark.and_then(|mark| read(mark, true));
        if value.eq_ignore_ascii_case(b"missing") {
            blocked.missing = true;
        } else if let Some(cell) = stated.or_else(|| read(DecimalMark::Point, false)) {
            blocked.add_cell(cell);
        } else {
            let with_comma = read(DecimalMark::Comma, false);
            with_comma.into_iter().for_each(|cell| blocked.add_cell(cell));
            blocked.add_word(value);
            if looks_like_list(value) {
                blocked.list = Some((value.to_vec(), with_comma.is_some()));
            }
        }
    }
    blocked
}

/// `0,9`, `X;Y` or `-1 0`, but not `no data`.
fn looks_like_list(value: &[u8]) -> bool {
    let is_list_by = |marks: &[u8]| {
        value.split(|byte| marks.contains(byte)).filter(|item| !item.is_empty()).count() > 1
    };
    is_list_by(b",;|") || is_list_by(b" \t") && value.iter().any(u8::is_ascii_digit)
}
