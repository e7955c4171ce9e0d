//! Grids as text.

use std::borrow::Cow;

use super::text::{json_of_word, push_cost, push_number};
use crate::cost::Cost;
use crate::grid::{Cell, Grid};

/// The punctuation around a grid's cells.
pub(crate) struct Layout {
    has_size_line: bool,
    start: &'static str,
    pub between_cells: u8,
    pub between_rows: &'static str,
    pub end: &'static str,
    pub wall: Cow<'static, str>,
}

impl Layout {
    pub const CSV: Self = Self::lines(false, b',');
    pub const SIZED: Self = Self::lines(true, b' ');
    pub const JSON: Self = Self {
        has_size_line: false,
        start: "[[",
        between_cells: b',',
        between_rows: "],[",
        end: "]]",
        wall: Cow::Borrowed("\"inf\""),
    };

    const fn lines(has_size_line: bool, between_cells: u8) -> Self {
        let wall = Cow::Borrowed("inf");
        Self { has_size_line, start: "", between_cells, between_rows: "\n", end: "\n", wall }
    }

    /// The same, with a user's own number or word for a blocked cell.
    pub fn blocked_as(self, value: Option<&str>) -> Self {
        let Some(value) = value else { return self };
        let wall = if self.is_json() { json_of_word(value) } else { value.into() };
        Self { wall: wall.into(), ..self }
    }

    fn is_json(&self) -> bool {
        !self.start.is_empty()
    }

    pub fn push_start(&self, out: &mut Vec<u8>, (rows, cols): (usize, usize), is_triangle: bool) {
        if self.has_size_line {
            push_number(out, rows as u64);
            if !is_triangle {
                out.push(b' ');
                push_number(out, cols as u64);
            }
            out.push(b'\n');
        }
        out.extend_from_slice(self.start.as_bytes());
    }

    /// Of a triangle, only the lower half is written.
    pub fn text(&self, grid: &Grid, is_triangle: bool) -> Vec<u8> {
        let (mut out, cells) = (Vec::new(), grid.strip());
        self.push_start(&mut out, (cells.rows, cells.cols), is_triangle);
        if cells.rows == 0 {
            return if self.is_json() { b"[]".into() } else { out };
        }
        for row in 0..cells.rows {
            out.extend_from_slice(if row > 0 { self.between_rows.as_bytes() } else { b"" });
            for col in 0..if is_triangle { row + 1 } else { cells.cols } {
                out.extend((col > 0).then_some(self.between_cells));
                match cells.cell(row * cells.cols + col) {
                    Cell::Int(cost) => push_cost(&mut out, Some(Cost::Int(cost.into()))),
                    Cell::Decimal(cost) => push_cost(&mut out, Some(Cost::Decimal(cost))),
                    Cell::Blocked => out.extend_from_slice(self.wall.as_bytes()),
                }
            }
        }
        out.extend_from_slice(self.end.as_bytes());
        out
    }
}
