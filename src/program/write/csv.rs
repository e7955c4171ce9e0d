//! Results as CSV.

use std::borrow::Cow;

use super::text::{
    ESCAPED_LOG_COMMAND, LOG_COMMAND, Spill, push_cells, push_cost, push_moves, push_number,
    push_position, push_seconds,
};
use super::{Columns, PathStyle, Row};
use crate::read::Id;

const COLUMNS: [&str; 10] =
    ["source", "index", "id", "status", "rows", "cols", "cost", "line", "message", "warning"];
const QUERY_COLUMNS: [&str; 3] = ["query", "from", "to"];
const ATTEMPT_COLUMNS: [&str; 3] = ["answer", "seconds", "verdict"];

pub(crate) struct Csv {
    columns: Columns,
    /// Says which fields need quotes.
    rules: csv_core::Writer,
}

impl Csv {
    pub fn new(columns: Columns) -> Self {
        Self { columns, rules: csv_core::Writer::new() }
    }

    pub fn header(&self, out: &mut Vec<u8>) {
        let mut names = COLUMNS.to_vec();
        names.extend(QUERY_COLUMNS.into_iter().filter(|_| self.columns.query));
        names.extend(self.columns.expected.then_some("expected"));
        names.extend(ATTEMPT_COLUMNS.into_iter().filter(|_| self.columns.attempt));
        match self.columns.path {
            Some(PathStyle::Cells) => names.push("path"),
            Some(PathStyle::Moves) => names.extend(["start", "moves"]),
            None => {}
        }
        out.extend_from_slice(names.join(",").as_bytes());
        for name in &self.columns.keep {
            out.push(b',');
            self.push_quoted(out, &guarded(&format!("meta.{name}")));
        }
        out.push(b'\n');
    }

    pub fn row(&self, row: &Row<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        let push_text = |out: &mut Vec<u8>, text: &str| self.push_quoted(out, &guarded(text));
        let push_value = |out: &mut Vec<u8>, value: &Id| push_text(out, &value.text);
        push_text(out, row.source);
        field(out, row.index, push_number);
        field(out, row.id, push_value);
        field(out, Some(row.status.name().as_bytes()), Vec::extend_from_slice);
        field(out, row.solution.map(|solution| solution.rows()), push_number);
        field(out, row.solution.map(|solution| solution.cols()), push_number);
        field(out, row.solution.and_then(|solution| solution.cost()).map(Some), push_cost);
        field(out, row.line_of_fault(), push_number);
        field(out, row.message.as_deref(), push_text);
        field(out, row.warning.as_deref(), push_text);
        if self.columns.query {
            field(out, row.query.map(|query| query.number), push_number);
            row.ends().into_iter().for_each(|end| field(out, end, push_quoted_position));
        }
        if self.columns.expected {
            field(out, row.expected, push_cost);
        }
        if self.columns.attempt {
            field(out, row.attempt.and_then(|attempt| attempt.answer), push_cost);
            field(out, row.attempt.map(|attempt| attempt.seconds), push_seconds);
            field(out, row.attempt.and_then(|attempt| Some(attempt.fault?.name())), push_text);
        }
        // A path is written as it comes, since it has commas if it has cells, and never quotes.
        let route = row.solution.and_then(|solution| solution.route());
        match self.columns.path {
            Some(PathStyle::Cells) => field(out, route, |out, route| {
                let quote = if route.start().is_some() { "\"" } else { "" };
                out.extend_from_slice(quote.as_bytes());
                push_cells(out, route, spill);
                out.extend_from_slice(quote.as_bytes());
            }),
            Some(PathStyle::Moves) => {
                field(out, route.and_then(|route| route.start()), push_quoted_position);
                field(out, route, |out, route| push_moves(out, route, spill));
            }
            None => {}
        }
        row.kept(&self.columns.keep).for_each(|(_, value)| field(out, value, push_value));
        out.push(b'\n');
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

fn push_quoted_position(out: &mut Vec<u8>, position: (usize, usize)) {
    out.push(b'"');
    push_position(out, Some(position));
    out.push(b'"');
}

#[inline]
fn field<T>(out: &mut Vec<u8>, value: Option<T>, push: impl FnOnce(&mut Vec<u8>, T)) {
    out.push(b',');
    if let Some(value) = value {
        push(out, value);
    }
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
