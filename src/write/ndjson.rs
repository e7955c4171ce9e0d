//! Results as one JSON object a line.
//!
//! The punctuation is written by hand because this is the batch's serial stage.

use super::text::{push_cells, push_cost, push_number, push_position};
use super::{Columns, PathStyle, Row};

pub(crate) struct Ndjson {
    path: Option<PathStyle>,
    /// The latest source, and how its records start.
    source: String,
    opening: Vec<u8>,
}

impl Ndjson {
    pub fn new(columns: Columns) -> Self {
        Self { path: columns.path, source: String::new(), opening: Vec::new() }
    }

    #[inline]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        if self.source != row.source || self.opening.is_empty() {
            row.source.clone_into(&mut self.source);
            b"{\"source\":".as_slice().clone_into(&mut self.opening);
            push_string(&mut self.opening, row.source);
        }
        out.extend_from_slice(&self.opening);
        macro_rules! field {
            ($name:literal) => {{
                out.extend_from_slice(concat!(",\"", $name, "\":").as_bytes());
                &mut *out
            }};
        }
        if let Some(index) = row.index {
            push_number(field!("index"), index);
        }
        match row.id {
            Some(id) if id.is_string => push_string(field!("id"), &id.text),
            Some(id) => field!("id").extend_from_slice(id.text.as_bytes()),
            None => {}
        }
        push_string(field!("status"), row.status.name());
        if let Some(solution) = row.solution {
            push_number(field!("rows"), solution.rows());
            push_number(field!("cols"), solution.cols());
            push_cost(field!("cost"), solution.cost());
        }
        if let Some(line) = row.line_of_fault() {
            push_number(field!("line"), line);
        }
        if let Some(message) = row.message {
            push_string(field!("message"), message);
        }
        if let Some(warning) = row.warning {
            push_string(field!("warning"), warning);
        }
        if let Some(expected) = row.expected {
            push_cost(field!("expected"), expected);
        }
        match self.path.and_then(|style| Some((style, row.solution?.route()?))) {
            Some((PathStyle::Cells, route)) => push_cells(field!("path"), route),
            Some((PathStyle::Moves, route)) => {
                push_position(field!("start"), route.start());
                push_string(field!("moves"), &route.moves());
            }
            None => {}
        }
        out.extend_from_slice(b"}\n");
    }
}

#[inline]
fn push_string(out: &mut Vec<u8>, text: &str) {
    if text.bytes().all(|byte| (b' '..=b'~').contains(&byte) && byte != b'"' && byte != b'\\') {
        out.push(b'"');
        out.extend_from_slice(text.as_bytes());
        out.push(b'"');
    } else {
        serde_json::to_writer(out, text).expect("a string always serialises into a Vec");
    }
}
