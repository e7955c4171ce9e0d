//! A sheet's cells, and their export as CSV for the rules of delimited text to read.

use std::fmt::Write;

use calamine::Data;
use compact_str::{CompactString, ToCompactString, format_compact};

use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::read::cell::number::DecimalMark;
use crate::read::options::{BlankLines, ReadOptions};

const PURPOSE: &str = "holding this sheet";

/// A date this early is no date, but a number of days that is shown as a time.
const FIRST_YEAR: f64 = 366.0;
const DAY_SECONDS: f64 = 86_400.0;

type Position = (u32, u32);

#[derive(Default)]
pub(crate) struct Sheet {
    /// In order of position, and none is empty.
    cells: Vec<SheetCell>,
    text_bytes: usize,
    /// Around the cells, and also around the empty ones that the file has.
    filled: Option<Area>,
    listed: Option<Area>,
    /// How many empty cells outside the filled area were written as values.
    written_empties: u64,
    /// What the file says of itself.
    stated: Option<Area>,
}

struct SheetCell {
    position: Position,
    value: Value,
}

enum Value {
    Text(CompactString),
    Number(f64),
    /// A number of days that is shown as a time of day.
    Time(f64),
}

/// Both corners belong to it.
#[derive(Clone, Copy, Default, PartialEq)]
struct Area {
    first: Position,
    last: Position,
}

impl Area {
    fn with(area: Option<Self>, (row, col): Position) -> Self {
        let Self { first, last } = area.unwrap_or(Self { first: (row, col), last: (row, col) });
        Self {
            first: (first.0.min(row), first.1.min(col)),
            last: (last.0.max(row), last.1.max(col)),
        }
    }

    fn cells(self) -> u64 {
        (u64::from(self.last.0 - self.first.0) + 1) * (u64::from(self.last.1 - self.first.1) + 1)
    }
}

impl Sheet {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.cells[..]) + self.text_bytes
    }

    /// An empty value is left out.
    pub fn add(&mut self, position: Position, data: &Data, memory: MemoryLimit) -> Result<()> {
        const NUMBER_BYTES: usize = 8;
        let value = Value::of(data);
        self.text_bytes += match &value {
            Value::Text(text) if text.is_empty() => return Ok(()),
            Value::Text(text) => text.len(),
            _ => NUMBER_BYTES,
        };
        if self.cells.last().is_some_and(|last| last.position >= position) {
            return Err(super::failure("its cells are out of order"));
        }
        self.filled = Some(Area::with(self.filled, position));
        self.cells.push(SheetCell { position, value });
        memory.check(2 * self.bytes(), PURPOSE)
    }

    /// Whether a position is outside the area of the cells that were added.
    pub fn is_outside(&self, position: Position) -> bool {
        self.filled.is_some_and(|filled| Area::with(Some(filled), position) != filled)
    }

    /// Call once the other cells are added. One that is not `written`, as pandas writes NaN, may be
    /// there only for its format or its formula.
    pub fn add_empty(&mut self, position: Position, is_written: bool) {
        if self.is_outside(position) {
            self.listed = Some(Area::with(self.listed.or(self.filled), position));
            self.written_empties += u64::from(is_written);
        }
    }

    /// Call once the cells are added. Writers that keep no count say that every sheet starts at A1.
    pub fn state_end(&mut self, last: Position) {
        self.stated =
            self.filled.map(|filled| Area { last: Area::with(Some(filled), last).last, ..filled });
    }

    /// The part that is exported. Empty rows and columns at its edges are cells, if any are.
    fn area(&self, options: &ReadOptions) -> Result<Area> {
        let filled = self.filled.unwrap_or_default();
        let is_written = |listed: Area| listed.cells() - filled.cells() == self.written_empties;
        let (wider, hint) = match (self.listed, options.blocked.missing) {
            (Some(listed), true) if is_written(listed) => return Ok(listed),
            _ if options.blank_lines == Some(BlankLines::Skip) => return Ok(filled),
            (None, true) => return Ok(self.stated.unwrap_or(filled)),
            (Some(listed), true) => (
                listed,
                "if they are only formatted, say `blank_lines=skip`; if they are blocked, put inf in them",
            ),
            (Some(listed), false) if is_written(listed) => (
                listed,
                "if they are blocked, say `blocked=missing`; if they are no cells, say `blank_lines=skip`",
            ),
            _ => return Ok(filled),
        };
        let span = |Area { first, last }| {
            let [top, left, bottom, right] = [first.0, first.1, last.0, last.1].map(|it| it + 1);
            format!("rows {top} to {bottom} and columns {left} to {right}")
        };
        let fact = format!(
            "the sheet's values lie in {}, but with its empty cells it takes {}",
            span(filled),
            span(wider)
        );
        Err(Error::input(fact).with_hint(hint).at(u64::from(wider.last.0) + 1))
    }

    /// Times of day are text, so that they can be labels, unless there are said to be none.
    fn has_times_as_numbers(&self, options: &ReadOptions) -> Result<bool> {
        let is_long = |cell: &&SheetCell| matches!(cell.value, Value::Time(1.0..));
        match (options.row_labels, self.cells.iter().find(is_long)) {
            (None, Some(&SheetCell { position: (row, col), .. })) => {
                let fact = format!("column {} shows a number of 1 or more as a time", col + 1);
                let hint = "if times are costs in days, say `row_labels=false`; if they label the rows, say `row_labels=true`";
                Err(Error::input(fact).with_hint(hint).at(u64::from(row) + 1))
            }
            (labels, _) => Ok(labels == Some(false)),
        }
    }

    /// Each row of the sheet is a line.
    pub fn export(&self, options: &ReadOptions, memory: MemoryLimit) -> Result<Vec<u8>> {
        let has_commas = options.decimal == Some(DecimalMark::Comma);
        let separator = options.delimiter.unwrap_or(if has_commas { b';' } else { b',' });
        let (Area { first, last }, times_are_numbers) =
            (self.area(options)?, self.has_times_as_numbers(options)?);
        let [top, left, bottom, right] = [first.0, first.1, last.0, last.1].map(|it| it as usize);
        let separators = (bottom + 1).saturating_mul(right - left + 1);
        memory.check(separators.saturating_add(self.bytes() + 2 * self.text_bytes), PURPOSE)?;

        let (mut out, mut cells) = (Vec::new(), self.cells.iter().peekable());
        out.resize(top, b'\n');
        for row in top..=bottom {
            let start = out.len();
            let mut col = left;
            while let Some(cell) = cells.next_if(|cell| cell.position.0 as usize == row) {
                out.resize(out.len() + cell.position.1 as usize - col, separator);
                col = cell.position.1 as usize;
                match cell.value {
                    Value::Text(ref text) => push_field(&mut out, text, separator),
                    Value::Time(days) if !times_are_numbers => {
                        push_field(&mut out, &clock_text(days), separator)
                    }
                    Value::Number(number) | Value::Time(number) => match number_text(number) {
                        text if has_commas => {
                            push_field(&mut out, &text.replace('.', ","), separator)
                        }
                        text => push_field(&mut out, &text, separator),
                    },
                }
            }
            // An empty row is a blank line, unless its cells are to be blocked.
            if out.len() > start || options.blocked.missing {
                out.resize(out.len() + right - col, separator);
            }
            out.push(b'\n');
        }
        Ok(out)
    }
}

fn push_field(out: &mut Vec<u8>, text: &str, separator: u8) {
    // Quotes also keep other separators in a text from being taken for the sheet's.
    if text.bytes().any(|byte| byte == separator || b"\",;|\t\r\n".contains(&byte)) {
        out.extend(format!("\"{}\"", text.replace('"', "\"\"")).bytes());
    } else {
        out.extend(text.bytes());
    }
}

impl Value {
    /// A number counts in full, whatever its format shows. A date is text, so it is never summed.
    fn of(data: &Data) -> Self {
        match data {
            Data::Float(number) => Self::Number(*number),
            Data::Bool(yes) => Self::Text(if *yes { "TRUE" } else { "FALSE" }.into()),
            Data::DateTime(span) if span.is_duration() => Self::Number(span.as_f64()),
            Data::DateTime(time) if time.as_f64() < FIRST_YEAR => Self::Time(time.as_f64()),
            Data::DateTime(moment) => {
                let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
                let mut text = format_compact!("{year}-{month:02}-{day:02}");
                if moment.as_f64().fract() != 0.0 {
                    write!(text, "T{hour:02}:{minute:02}:{second:02}").unwrap_or(());
                }
                Self::Text(text)
            }
            Data::DurationIso(text) => {
                days_of(text).map_or_else(|| Self::Text(text.into()), Self::Time)
            }
            other => Self::Text(other.to_compact_string()),
        }
    }
}

/// OpenDocument writes both a time of day and a duration as `PT36H30M00S`.
fn days_of(duration: &str) -> Option<f64> {
    let (hours, rest) = duration.strip_prefix("PT")?.split_once('H')?;
    let (minutes, seconds) = rest.strip_suffix('S')?.split_once('M')?;
    let [hours, minutes, seconds] = [hours, minutes, seconds].map(|it| it.parse::<f64>().ok());
    Some(((hours? * 60.0 + minutes?) * 60.0 + seconds?) / DAY_SECONDS)
}

fn clock_text(days: f64) -> CompactString {
    let seconds = (days * DAY_SECONDS).round() as i64;
    format_compact!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn number_text(number: f64) -> CompactString {
    const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match number.fract() == 0.0 && number.abs() <= EXACT_INTEGERS {
        true => (number as i64).to_compact_string(),
        false => zmij::Buffer::new().format(number).into(),
    }
}
