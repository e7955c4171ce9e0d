//! Results as one JSON object a line.
//!
//! This writes what serde_json writes for [`Row::json`], but faster, and with no log command in it.

use super::text::{
    Spill, guarded_json, push_cells, push_cost, push_moves, push_number, push_position,
    push_seconds,
};
use crate::read::Id;
use crate::row::{Columns, Field, Fields, Row, Value};

pub(crate) struct Ndjson<'a> {
    columns: &'a Columns,
    fields: Vec<Field>,
    /// The latest source, and how its records start.
    source: String,
    opening: Vec<u8>,
}

impl<'a> Ndjson<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self { columns, fields: columns.fields(), source: String::new(), opening: Vec::new() }
    }

    #[inline(always)]
    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>, spill: Spill<'_>) {
        if self.source != row.source || self.opening.is_empty() {
            row.source.as_ref().clone_into(&mut self.source);
            b"{\"source\":".as_slice().clone_into(&mut self.opening);
            push_string(&mut self.opening, &row.source);
        }
        out.extend_from_slice(&self.opening);
        row.for_each_field(
            self.columns,
            #[inline(always)]
            |field, value| {
                if field != Field::Source {
                    out.extend_from_slice(field.json_key().as_bytes());
                    push_value(out, value, spill);
                }
            },
        );
        out.extend_from_slice(b"}\n");
    }

    pub fn pair(&self, row: &impl Fields, out: &mut Vec<u8>, spill: Spill<'_>) {
        let values =
            self.fields.iter().filter_map(|&field| Some((field, row.get(field, self.columns)?)));
        for (index, (field, value)) in values.enumerate() {
            out.push(if index == 0 { b'{' } else { b',' });
            out.extend_from_slice(&field.json_key().as_bytes()[1..]);
            push_value(out, value, spill);
        }
        out.extend_from_slice(b"}\n");
    }
}

#[inline(always)]
fn push_value(out: &mut Vec<u8>, value: Value<'_>, spill: Spill<'_>) {
    match value {
        Value::Count(count) => push_number(out, count),
        Value::Word(word) => push_plain_string(out, word),
        Value::Text(text) => push_string(out, text),
        Value::Given(given) => push_given(out, given),
        Value::Cost(cost) => push_cost(out, cost),
        Value::Position(position) => push_position(out, position),
        Value::Seconds(seconds) => push_seconds(out, seconds),
        Value::Cells(route) => push_cells(out, route, spill),
        Value::Moves(route) => {
            out.push(b'"');
            push_moves(out, route, spill);
            out.push(b'"');
        }
        Value::Kept(kept) => {
            for (index, (name, value)) in kept.iter().enumerate() {
                out.push(if index == 0 { b'{' } else { b',' });
                push_string(out, name);
                out.push(b':');
                match value {
                    Some(value) => push_given(out, value),
                    None => out.extend_from_slice(b"null"),
                }
            }
            out.push(b'}');
        }
    }
}

#[inline(always)]
fn push_given(out: &mut Vec<u8>, value: &Id) {
    if value.is_string {
        push_string(out, &value.text);
    } else {
        out.extend_from_slice(guarded_json(&value.text).as_bytes());
    }
}

#[inline(always)]
fn push_string(out: &mut Vec<u8>, text: &str) {
    let is_plain = |byte| (b' '..=b'~').contains(&byte) && !matches!(byte, b'"' | b'#' | b'\\');
    if text.bytes().all(is_plain) {
        push_plain_string(out, text);
    } else {
        push_escaped_string(out, text);
    }
}

#[inline(never)]
fn push_escaped_string(out: &mut Vec<u8>, text: &str) {
    let json = serde_json::to_string(text).expect("a string always serialises");
    out.extend_from_slice(guarded_json(&json).as_bytes());
}

#[inline(always)]
fn push_plain_string(out: &mut Vec<u8>, text: &str) {
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}
