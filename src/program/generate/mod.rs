//! Seeded grids, a row at a time.

mod patterns;

pub(crate) use patterns::Pattern;
use patterns::Rows;

use std::io::{self, Write};
use std::ops::RangeInclusive;

use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Cell, RowBuffer};
use crate::pool::Pool;
use crate::program::write::npy;
use crate::solve::{Session, Solver};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    Ndjson,
    Csv,
    Npy,
}

pub(crate) struct Dataset {
    pub count: u64,
    pub rows: usize,
    pub cols: usize,
    pub costs: RangeInclusive<i64>,
    pub pattern: Pattern,
    pub seed: u64,
}

impl Dataset {
    /// Each grid depends on the seed and its own number alone.
    pub fn grid(&self, number: u64) -> Rows<'_> {
        Rows::new(self, number)
    }

    /// The right-down cost, found by making the grid once more.
    pub fn answer(&self, number: u64, solver: &Solver) -> Result<Option<Cost>> {
        const STRIP_CELLS: usize = 1 << 18;
        let (mut session, mut buffer, mut rows) =
            (Session::default(), RowBuffer::default(), self.grid(number));
        while let Some(row) = rows.next_row() {
            row.iter().for_each(|&cell| buffer.push(Cell::from(cell)));
            buffer.end_row();
            if buffer.len() >= STRIP_CELLS {
                session.advance(solver, buffer.strip());
                buffer.remove_rows(buffer.rows());
            }
        }
        Ok(session.finish(solver, buffer.strip(), Pool::serial())?.cost())
    }

    pub fn write_start(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let shape = [self.count, self.rows as u64, self.cols as u64];
        match format {
            Format::Npy => {
                npy::header(out, self.npy_type(), &shape[usize::from(self.count == 1)..])
            }
            _ => Ok(()),
        }
    }

    pub fn write_grid(
        &self,
        number: u64,
        answer: Option<Option<Cost>>,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let answer = answer.map(|cost| cost.map_or("null".into(), |cost| cost.to_string()));
        match format {
            Format::Npy => self.write_npy(number, out),
            Format::Ndjson => {
                write!(out, "{{\"id\":\"g{number}\",\"grid\":[[")?;
                self.write_text(number, "],[", "\"inf\"", out)?;
                let expected =
                    answer.map_or_else(String::new, |cost| format!(",\"expected\":{cost}"));
                writeln!(out, "]]{expected}}}")
            }
            Format::Csv => {
                // A lone grid stays plain CSV that any tool reads.
                if self.count > 1 {
                    writeln!(out, "{}# id: g{number}", if number > 0 { "\n" } else { "" })?;
                }
                answer.map_or(Ok(()), |cost| writeln!(out, "# expected: {cost}"))?;
                self.write_text(number, "\n", "inf", out)?;
                writeln!(out)
            }
        }
    }

    fn write_text(
        &self,
        number: u64,
        between_rows: &str,
        wall: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (mut rows, mut text, mut digits) = (self.grid(number), Vec::new(), itoa::Buffer::new());
        while let Some(row) = rows.next_row() {
            for cell in row {
                text.extend_from_slice(cell.map_or(wall, |cost| digits.format(cost)).as_bytes());
                text.push(b',');
            }
            out.write_all(&text[..text.len() - 1])?;
            between_rows.as_bytes().clone_into(&mut text);
        }
        Ok(())
    }

    /// The narrowest type that holds the cells. Only floats can hold a wall.
    fn npy_type(&self) -> &'static str {
        let within = |low: i64, high: i64| low <= *self.costs.start() && *self.costs.end() <= high;
        match self.pattern {
            Pattern::Maze => "<f8",
            _ if within(0, u8::MAX.into()) => "|u1",
            _ if within(i32::MIN.into(), i32::MAX.into()) => "<i4",
            _ => "<i8",
        }
    }

    fn write_npy(&self, number: u64, out: &mut dyn Write) -> io::Result<()> {
        let (mut rows, mut bytes) = (self.grid(number), Vec::new());
        while let Some(row) = rows.next_row() {
            let costs = row.iter().flatten();
            match self.npy_type() {
                "|u1" => bytes.extend(costs.map(|&cost| cost as u8)),
                "<i4" => bytes.extend(costs.flat_map(|&cost| (cost as i32).to_le_bytes())),
                "<i8" => bytes.extend(costs.flat_map(|cost| cost.to_le_bytes())),
                _ => {
                    bytes.extend(row.iter().flat_map(|cell| {
                        cell.map_or(f64::INFINITY, |cost| cost as f64).to_le_bytes()
                    }))
                }
            }
            out.write_all(&bytes)?;
            bytes.clear();
        }
        Ok(())
    }
}
