//! Tells names from numbers that have text around them, by their shape alone.

use crate::read::text::delimited::fields::{Field, is_named};

pub(super) fn has_digit(text: &[u8]) -> bool {
    text.iter().any(u8::is_ascii_digit)
}

/// The names that pandas and R give a column of labels. Each time pandas saves a file again it
/// adds one: `Unnamed: 0`, `Unnamed: 0.1` and so on.
pub(super) fn is_label_name(name: &[u8]) -> bool {
    let stem = name.split(|&byte| byte == b'.').next().unwrap_or_default();
    is_named(name, "index") || is_named(name, "row") || stem.eq_ignore_ascii_case(b"unnamed: 0")
}

pub(super) fn is_id_name(name: &[u8]) -> bool {
    is_named(name, "id") || is_named(name, super::ID_NAME)
}

pub(super) fn is_corner_name(field: &Field<'_>) -> bool {
    is_label_name(field.text()) || is_id_name(field.text())
}

/// Whether two names differ only in their digits, as `c8` and `c9` do.
pub(super) fn are_numbered_alike(a: &[u8], b: &[u8]) -> bool {
    let without_digits =
        |name: &[u8]| name.iter().filter(|it| !it.is_ascii_digit()).copied().collect::<Vec<_>>();
    has_digit(a) && has_digit(b) && without_digits(a) == without_digits(b)
}

/// Fields that each hold a number with the same text around it: `V1`, `V2` or `3 kg`, `5 kg`.
pub(super) struct Series {
    before: String,
    numbers: Vec<String>,
}

impl Series {
    /// `None` if they are dates or times, or differ in more than one number.
    pub fn of<'a>(fields: impl Iterator<Item = Field<'a>>) -> Option<Self> {
        const ENOUGH_FIELDS: usize = 100;
        let mut fields = fields.filter(|field| !field.is_empty()).take(ENOUGH_FIELDS);
        let first = pieces(fields.next()?.text())?;
        let (mut varying, mut others) = (None, Vec::new());
        for field in fields {
            let other = pieces(field.text()).filter(|other| other.len() == first.len())?;
            for place in (0..first.len()).filter(|&place| other[place] != first[place]) {
                // Text and numbers take turns.
                if place % 2 == 0 || *varying.get_or_insert(place) != place {
                    return None;
                }
            }
            others.push(other);
        }
        let place = varying.unwrap_or(first.len() - 2);
        let numbers = std::iter::once(&first).chain(&others).map(|it| it[place].clone());
        Some(Self { before: first[..place].concat(), numbers: numbers.collect() })
    }

    /// `Zone 1`, `Zone 2`. Prices may go up by one too, so from another start it takes more of them.
    pub fn counts_after_name(&self) -> bool {
        let numbers: Vec<u64> = self.numbers.iter().map_while(|it| it.parse().ok()).collect();
        let is_long_enough = numbers.len() >= if self.is_attached_to_word() { 2 } else { 4 };
        numbers.len() == self.numbers.len()
            && self.before.contains(|c: char| c.is_alphabetic() || c == '#')
            && numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1))
            && (numbers[0] <= 1 || is_long_enough)
    }

    /// `P1007` or `site_4`: codes, whatever their order.
    pub fn are_codes(&self) -> bool {
        self.is_attached_to_word() && self.numbers.iter().all(|it| it.parse::<u64>().is_ok())
    }

    fn is_attached_to_word(&self) -> bool {
        self.before.starts_with(|c: char| c.is_alphabetic() || c == '#')
            && self.before.ends_with(|c: char| c.is_alphabetic() || "#_-".contains(c))
    }
}

/// Text, a number, text, and so on, ending with text. `None` without a number, or for a date or a time.
fn pieces(field: &[u8]) -> Option<Vec<String>> {
    let text = String::from_utf8_lossy(field);
    if !text.contains(char::is_numeric) || is_date_or_time(field) {
        return None;
    }
    let (mut pieces, mut chars) = (vec![String::new()], text.chars().peekable());
    while let Some(c) = chars.next() {
        let is_in_number = pieces.len() % 2 == 0;
        let has_digit_next = chars.peek().is_some_and(|next| next.is_numeric());
        let is_sign = c == '-' && !pieces.last()?.ends_with(char::is_alphanumeric);
        let is_mark = if is_in_number { ".,".contains(c) } else { is_sign };
        if (c.is_numeric() || is_mark && has_digit_next) != is_in_number {
            pieces.push(String::new());
        }
        pieces.last_mut()?.push(c);
    }
    pieces.resize(pieces.len() | 1, String::new());
    Some(pieces)
}

/// `2024-01-05`, `1-Jan`, `10:30`, `5/1/24`, `5.1.24`, and ranges such as `0-10`.
fn is_date_or_time(text: &[u8]) -> bool {
    let joints = |marks: &[u8]| {
        let is_joint = |it: &&[u8]| {
            it[0].is_ascii_digit() && marks.contains(&it[1]) && it[2].is_ascii_alphanumeric()
        };
        text.windows(3).filter(is_joint).count()
    };
    let has_only_digits_and_points = text.iter().all(|it| it.is_ascii_digit() || *it == b'.');
    joints(b"-:") > 0 || joints(b"/") > 1 || joints(b".") > 1 && has_only_digits_and_points
}
