//! Results as CSV.

use std::borrow::Cow;

use super::text::{
    ESCAPED_LOG_COMMAND, LOG_COMMAND, Spill, push_cells, push_cost, push_moves, push_number,
    push_position, push_seconds,
};
use crate::row::{Columns, Field, Fields, Row, Value};

pub(crate) struct Csv<'a> {
    columns: &'a Columns,
    fields: Vec<Field>,
    /// The latest source, and how its records start.
    source: String,
    opening: Vec<u8>,
    /// Says which fields need quotes.
    rules: csv_core::Writer,
}

impl<'a> Csv<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self {
            columns,
            fields: columns.fields(),
            source: String::new(),
            opening: Vec::new(),
            rules: csv_core::Writer::new(),
        }
    }

    pub fn header(&self, out: &mut Vec<u8>) {
        for field in &self.fields {
            let names = match field.is_kept() {
                true => self
                    .columns
                    .keep
                    .iter()
                    .map(|name| format!("{}.{name}", field.name()))
                    .collect(),
                false => vec![field.name().into()],
            };
            for name in names {
                self.push_text(out, &name);
                out.push(b',');
            }
        }
        end_line(out);
    }

    pub fn pair(&self, row: &impl Fields, out: &mut Vec<u8>, spill: Spill<'_>) {
        self.fields.iter().for_each(|&field| self.push_field(out, field, row, spill));
        end_line(out);
    }

    #[inline(always)]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        if self.source != row.source || self.opening.is_empty() {
            self.start_source(&row.source);
        }
        out.extend_from_slice(&self.opening);
        // Unrolled, so that each is compiled on its own.
        macro_rules! push_fields {
            ($($index:literal)*) => {
                const { assert!([0, $($index),*].len() == Field::IN_EVERY_TABLE.len()) };
                $(self.push_field(out, Field::IN_EVERY_TABLE[$index], row, spill);)*
            };
        }
        push_fields!(1 2 3 4 5 6 7 8 9);
        for &field in &self.fields[Field::IN_EVERY_TABLE.len()..] {
            self.push_field(out, field, row, spill);
        }
        end_line(out);
    }

    fn start_source(&mut self, source: &str) {
        let mut opening = Vec::new();
        self.push_text(&mut opening, source);
        opening.push(b',');
        (self.source, self.opening) = (source.into(), opening);
    }

    /// With a comma after it.
    #[inline(always)]
    fn push_field(&self, out: &mut Vec<u8>, field: Field, row: &impl Fields, spill: Spill<'_>) {
        match row.get(field, self.columns) {
            None | Some(Value::Position(None)) => {}
            Some(Value::Cost(None)) if field == Field::Cost => {}
            Some(Value::Count(count)) => push_number(out, count),
            Some(Value::Word(word)) => out.extend_from_slice(word.as_bytes()),
            Some(Value::Text(text)) => self.push_text(out, text),
            Some(Value::Given(given)) => self.push_text(out, &given.text),
            Some(Value::Cost(cost)) => push_cost(out, cost),
            Some(Value::Seconds(seconds)) => push_seconds(out, seconds),
            Some(Value::Position(position)) => quoted(out, |out| push_position(out, position)),
            // A path is written as it comes, since it has commas if it has cells, and never quotes.
            Some(Value::Cells(route)) if route.start().is_none() => push_cells(out, route, spill),
            Some(Value::Cells(route)) => quoted(out, |out| push_cells(out, route, spill)),
            Some(Value::Moves(route)) => push_moves(out, route, spill),
            Some(Value::Kept(kept)) => {
                for (_, value) in kept.iter() {
                    value.into_iter().for_each(|value| self.push_text(out, &value.text));
                    out.push(b',');
                }
                return;
            }
        }
        out.push(b',');
    }

    #[inline]
    fn push_text(&self, out: &mut Vec<u8>, text: &str) {
        match text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            true => out.extend_from_slice(text.as_bytes()),
            false => self.push_quoted(out, &guarded(text)),
        }
    }

    fn push_quoted(&self, out: &mut Vec<u8>, text: &str) {
        if !self.rules.should_quote(text.as_bytes()) {
            return out.extend_from_slice(text.as_bytes());
        }
        out.push(b'"');
        let start = out.len();
        out.resize(start + 2 * text.len(), 0);
        let (_, _, written) = csv_core::quote(text.as_bytes(), &mut out[start..], b'"', b'"', true);
        out.truncate(start + written);
        out.push(b'"');
    }
}

/// In place of the last comma.
#[inline(always)]
fn end_line(out: &mut Vec<u8>) {
    out.pop();
    out.push(b'\n');
}

fn quoted(out: &mut Vec<u8>, push: impl FnOnce(&mut Vec<u8>)) {
    out.push(b'"');
    push(out);
    out.push(b'"');
}

/// A leading `'` keeps a spreadsheet from running a field, and GitHub from running a line of one.
/// The older form of command runs anywhere in a line, so it is spelled another way.
pub(crate) fn guarded(text: &str) -> Cow<'_, str> {
    let is_harmless = !is_formula(text) && !text.contains([':', '#']);
    if is_harmless || is_signed_number(text) {
        return text.into();
    }
    let guard = |(index, line)| [if needs_guard(index, line) { "'" } else { "" }, line];
    let lines = text.split_inclusive(['\n', '\r']).enumerate().flat_map(guard);
    lines.collect::<String>().replace(LOG_COMMAND, ESCAPED_LOG_COMMAND).into()
}

/// A field as it was before [`guarded`]. Saved results may have a `'` before a number too.
pub(crate) fn unguarded(text: &str) -> Cow<'_, str> {
    if !text.contains(['\'', '#']) {
        return text.into();
    }
    let lines = text.split_inclusive(['\n', '\r']).enumerate().map(|(index, line)| {
        line.strip_prefix('\'').filter(|rest| needs_guard(index, rest)).unwrap_or(line)
    });
    lines.collect::<String>().replace(ESCAPED_LOG_COMMAND, LOG_COMMAND).into()
}

fn is_signed_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'-' | b'+', b'0'..=b'9' | b'.', ..]) && text.parse::<f64>().is_ok()
}

fn needs_guard(index: usize, line: &str) -> bool {
    index == 0 && is_formula(line) || line.trim_start().starts_with("::")
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

#[cfg(test)]
#[test]
fn only_what_could_run_is_guarded_and_all_reads_back() {
    for (text, written) in [
        ("-84.2", "-84.2"),
        ("+7", "+7"),
        ("-1e-5", "-1e-5"),
        ("-1+2", "'-1+2"),
        ("-inf", "'-inf"),
        ("a: #1", "a: #1"),
        ("=x ##[error]y", r"'=x ##\u{5b}error]y"),
        ("a\n::b", "a\n'::b"),
    ] {
        assert_eq!((&*guarded(text), &*unguarded(written)), (written, text));
    }
    assert_eq!(unguarded("'-7"), "-7");
    assert_eq!(unguarded("##[a]"), "##[a]");
}
