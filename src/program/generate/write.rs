//! Writes a dataset's grids in one format.

use std::io::{self, Write};

use super::{Dataset, Pattern, Rows};

use crate::program::write::{Layout, json_of_word, npy};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// A record a line, with an id
    Ndjson,
    /// A row a line
    Csv,
    /// NumPy's binary arrays
    Npy,
    /// "ROWS COLS", then the rows, as judges send them
    Sized,
}

#[derive(Clone, Copy)]
pub(crate) enum NpyType {
    U8,
    I32,
    I64,
    F32,
    F64,
}

impl NpyType {
    /// The narrowest that holds the cells. Only floats can hold a wall.
    fn of(Dataset { costs, pattern, .. }: &Dataset) -> Self {
        let within = |low: i64, high: i64| low <= costs.min() && costs.max() <= high;
        match pattern {
            Pattern::Maze => Self::F64,
            _ if costs.decimals > 0 => Self::F64,
            _ if within(0, u8::MAX.into()) => Self::U8,
            _ if within(i32::MIN.into(), i32::MAX.into()) => Self::I32,
            _ => Self::I64,
        }
    }

    fn descr(self) -> &'static str {
        ["|u1", "<i4", "<i8", "<f4", "<f8"][self as usize]
    }
}

pub(crate) struct Writer<'a> {
    pub npy_type: NpyType,
    dataset: &'a Dataset,
    format: Format,
    layout: Layout,
    /// The text of each small whole number. Looking it up is twice as fast as formatting it.
    short_cells: Vec<ShortCell>,
    row: Vec<u8>,
}

/// A cell and the separator after it, padded so that it is copied in one move.
struct ShortCell {
    text: [u8; 4],
    length: usize,
}

impl<'a> Writer<'a> {
    pub fn new(dataset: &'a Dataset, format: Format, blocked_as: Option<&str>) -> Self {
        let layout = format.layout().blocked_as(blocked_as);
        let short_cell = |number: u32| {
            let (digits, mut text) = (number.to_string(), [layout.between_cells; 4]);
            text[..digits.len()].copy_from_slice(digits.as_bytes());
            ShortCell { text, length: digits.len() + 1 }
        };
        let numbers = if dataset.costs.decimals == 0 { 0..1000 } else { 0..0 };
        let short_cells = numbers.map(short_cell).collect();
        Self {
            npy_type: NpyType::of(dataset),
            dataset,
            format,
            layout,
            short_cells,
            row: Vec::new(),
        }
    }

    /// Grids must be written in order. `on_row` is told how many cells each row has.
    pub fn grid(
        &mut self,
        number: u64,
        answer: Option<&str>,
        out: &mut dyn Write,
        on_row: &mut dyn FnMut(usize),
    ) -> io::Result<()> {
        let rows = self.dataset.grid(number);
        match self.format {
            Format::Npy => return self.array(number, rows, out, on_row),
            Format::Ndjson => write!(out, "{{\"id\":\"g{number}\",\"grid\":")?,
            // A lone grid stays plain CSV that any tool reads.
            Format::Csv if self.dataset.count > 1 => {
                writeln!(out, "{}# id: g{number}", if number > 0 { "\n" } else { "" })?
            }
            Format::Csv | Format::Sized => {}
        }
        if self.format == Format::Ndjson {
            self.text(rows, out, on_row)?;
            answer.map_or(Ok(()), |it| write!(out, ",\"expected\":{}", json_of_word(it)))?;
            writeln!(out, "}}")
        } else {
            answer.map_or(Ok(()), |cost| writeln!(out, "# expected: {cost}"))?;
            self.text(rows, out, on_row)
        }
    }

    fn text(
        &mut self,
        rows: Rows<'_>,
        out: &mut dyn Write,
        on_row: &mut dyn FnMut(usize),
    ) -> io::Result<()> {
        let (layout, text) = (&self.layout, &mut self.row);
        text.clear();
        let is_triangle = self.dataset.is_triangle;
        layout.push_start(text, rows.shape, is_triangle);
        let mut length = if is_triangle { 1 } else { rows.shape.1 };
        rows.write_each(|row| {
            for &cell in &row[..length] {
                let short = cell.and_then(|it| self.short_cells.get(usize::try_from(it).ok()?));
                if let Some(short) = short {
                    let end = text.len() + short.length;
                    text.extend_from_slice(&short.text);
                    text.truncate(end);
                    continue;
                }
                match cell {
                    Some(units) => push_fixed_point(text, units, self.dataset.costs.decimals),
                    None => text.extend_from_slice(layout.wall.as_bytes()),
                }
                text.push(layout.between_cells);
            }
            out.write_all(&text[..text.len() - 1])?;
            layout.between_rows.as_bytes().clone_into(text);
            length += usize::from(is_triangle);
            on_row(row.len());
            Ok(())
        })?;
        out.write_all(layout.end.as_bytes())
    }

    /// Grids of one shape make a stack, and others are arrays end to end.
    fn array(
        &mut self,
        number: u64,
        rows: Rows<'_>,
        out: &mut dyn Write,
        on_row: &mut dyn FnMut(usize),
    ) -> io::Result<()> {
        let Dataset { count, sizes, costs, .. } = self.dataset;
        let shape = [*count, rows.shape.0 as u64, rows.shape.1 as u64];
        if *count == 1 || sizes.only().is_none() {
            npy::header(out, self.npy_type.descr(), &shape[1..])?;
        } else if number == 0 {
            npy::header(out, self.npy_type.descr(), &shape)?;
        }
        let bytes = &mut self.row;
        rows.write_each(|row| {
            let (whole, decimal) = (row.iter().flatten(), row.iter().map(|&it| costs.decimal(it)));
            bytes.clear();
            match self.npy_type {
                NpyType::U8 => bytes.extend(whole.map(|&cost| cost as u8)),
                NpyType::I32 => bytes.extend(whole.flat_map(|&cost| (cost as i32).to_le_bytes())),
                NpyType::I64 => bytes.extend(whole.flat_map(|cost| cost.to_le_bytes())),
                NpyType::F32 => bytes.extend(decimal.flat_map(|cost| (cost as f32).to_le_bytes())),
                NpyType::F64 => bytes.extend(decimal.flat_map(f64::to_le_bytes)),
            }
            out.write_all(bytes)?;
            on_row(row.len());
            Ok(())
        })
    }
}

impl Format {
    fn layout(self) -> Layout {
        match self {
            Self::Ndjson => Layout::JSON,
            Self::Csv | Self::Npy => Layout::CSV,
            Self::Sized => Layout::SIZED,
        }
    }
}

/// `units` with a point before its last `decimals` digits.
#[inline]
fn push_fixed_point(text: &mut Vec<u8>, units: i64, decimals: u32) {
    let mut buffer = itoa::Buffer::new();
    let (digits, decimals) = (buffer.format(units.unsigned_abs()).as_bytes(), decimals as usize);
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals));
    text.extend((units < 0).then_some(b'-'));
    text.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        text.push(b'.');
        text.resize(text.len() + decimals - fraction.len(), b'0');
        text.extend_from_slice(fraction);
    }
}
