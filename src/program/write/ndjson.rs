//! Results as one JSON object a line.
//!
//! The punctuation is written by hand because millions of small grids spend a tenth of their time here.

use super::text::{
    Spill, guarded_json, push_cells, push_cost, push_moves, push_number, push_position,
    push_seconds,
};
use super::{Attempt, Columns, PathStyle, Row, Status};
use crate::batch::Asked;
use crate::read::Id;

pub(crate) struct Ndjson {
    columns: Columns,
    /// The latest source, and how its records start.
    source: String,
    opening: Vec<u8>,
    /// The latest status and size, and their fields, which seldom change within a batch.
    shape: Option<(Status, Option<(usize, usize)>)>,
    shape_fields: Vec<u8>,
}

/// Appends a field's name, and gives the buffer back for its value.
macro_rules! field {
    ($out:expr, $name:literal) => {{
        $out.extend_from_slice(concat!(",\"", $name, "\":").as_bytes());
        &mut *$out
    }};
}

impl Ndjson {
    pub fn new(columns: Columns) -> Self {
        const LIKELY_BYTES: usize = 128;
        Self {
            columns,
            source: String::new(),
            opening: Vec::with_capacity(LIKELY_BYTES),
            shape: None,
            shape_fields: Vec::with_capacity(LIKELY_BYTES),
        }
    }

    #[inline]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        if self.source != row.source || self.opening.is_empty() {
            row.source.clone_into(&mut self.source);
            b"{\"source\":".as_slice().clone_into(&mut self.opening);
            push_string(&mut self.opening, row.source);
        }
        out.extend_from_slice(&self.opening);
        if let Some(index) = row.index {
            push_number(field!(out, "index"), index);
        }
        if let Some(query) = row.query {
            push_query(out, query);
        }
        if let Some(id) = row.id {
            push_value(field!(out, "id"), id);
        }
        out.extend_from_slice(self.shape_fields(row));
        if let Some(solution) = row.solution {
            push_cost(field!(out, "cost"), solution.cost());
        }
        if let Some(line) = row.line_of_fault() {
            push_number(field!(out, "line"), line);
        }
        if let Some(message) = row.message.as_deref() {
            push_string(field!(out, "message"), message);
        }
        if let Some(warning) = row.warning.as_deref() {
            push_string(field!(out, "warning"), warning);
        }
        if let Some(expected) = row.expected {
            push_cost(field!(out, "expected"), expected);
        }
        if let Some(attempt) = row.attempt {
            push_attempt(out, attempt);
        }
        if !self.columns.keep.is_empty() {
            push_kept(field!(out, "meta"), row, &self.columns.keep);
        }
        match self.columns.path.and_then(|style| Some((style, row.solution?.route()?))) {
            Some((PathStyle::Cells, route)) => push_cells(field!(out, "path"), route, spill),
            Some((PathStyle::Moves, route)) => {
                push_position(field!(out, "start"), route.start());
                field!(out, "moves").push(b'"');
                push_moves(out, route, spill);
                out.push(b'"');
            }
            None => {}
        }
        out.extend_from_slice(b"}\n");
    }

    #[inline]
    fn shape_fields(&mut self, row: &Row<'_>) -> &[u8] {
        let size = row.solution.map(|solution| (solution.rows(), solution.cols()));
        let fields = &mut self.shape_fields;
        if self.shape.replace((row.status, size)) != Some((row.status, size)) {
            fields.clear();
            push_string(field!(fields, "status"), row.status.name());
            if let Some((rows, cols)) = size {
                push_number(field!(fields, "rows"), rows);
                push_number(field!(fields, "cols"), cols);
            }
        }
        fields
    }
}

fn push_query(out: &mut Vec<u8>, query: Asked) {
    push_number(field!(out, "query"), query.number);
    if let Some([from, to]) = query.ends {
        push_position(field!(out, "from"), Some(from));
        push_position(field!(out, "to"), Some(to));
    }
}

fn push_attempt(out: &mut Vec<u8>, attempt: &Attempt) {
    if let Some(answer) = attempt.answer {
        push_cost(field!(out, "answer"), answer);
    }
    push_seconds(field!(out, "seconds"), attempt.seconds);
    if let Some(fault) = attempt.fault {
        push_string(field!(out, "verdict"), fault.name());
    }
}

fn push_kept(out: &mut Vec<u8>, row: &Row<'_>, names: &[String]) {
    for (index, (name, value)) in row.kept(names).enumerate() {
        out.push(if index == 0 { b'{' } else { b',' });
        push_string(out, name);
        out.push(b':');
        match value {
            Some(value) => push_value(out, value),
            None => out.extend_from_slice(b"null"),
        }
    }
    out.push(b'}');
}

#[inline]
fn push_value(out: &mut Vec<u8>, value: &Id) {
    if value.is_string {
        push_string(out, &value.text)
    } else {
        out.extend_from_slice(guarded_json(&value.text).as_bytes())
    }
}

#[inline]
fn push_string(out: &mut Vec<u8>, text: &str) {
    if text
        .bytes()
        .all(|byte| (b' '..=b'~').contains(&byte) && !matches!(byte, b'"' | b'#' | b'\\'))
    {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        let json = serde_json::to_string(text).expect("a string always serialises");
        out.extend_from_slice(guarded_json(&json).as_bytes());
    }
}
