//! A sheet's cells, and their export as CSV for the rules of delimited text to read.

use std::fmt::Write;

use calamine::Data;
use compact_str::{CompactString, ToCompactString};

use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::read::cell::number::DecimalMark;
use crate::read::options::ReadOptions;

const PURPOSE: &str = "holding this sheet";

#[derive(Default)]
pub(crate) struct Sheet {
    /// In order of position, and none is empty.
    cells: Vec<SheetCell>,
    text_bytes: usize,
}

struct SheetCell {
    position: (u32, u32),
    text: CompactString,
    is_number: bool,
}

impl Sheet {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.cells[..]) + self.text_bytes
    }

    pub fn add(&mut self, position: (u32, u32), value: &Data, memory: MemoryLimit) -> Result<()> {
        let text = text_of(value);
        if text.is_empty() {
            return Ok(());
        }
        if self.cells.last().is_some_and(|last| last.position >= position) {
            return Err(super::failure("its cells are out of order"));
        }
        self.text_bytes += text.len();
        let is_number = matches!(value, Data::Float(_));
        self.cells.push(SheetCell { position, text, is_number });
        memory.check(2 * self.bytes(), PURPOSE)
    }

    /// Each row of the sheet is a line. Empty columns on either side are left out.
    pub fn export(&self, options: &ReadOptions, memory: MemoryLimit) -> Result<Vec<u8>> {
        let has_commas = options.decimal == Some(DecimalMark::Comma);
        let separator = options.delimiter.unwrap_or(if has_commas { b';' } else { b',' });
        let cols = self.cells.iter().map(|cell| cell.position.1 as usize);
        let (left, right) = (cols.clone().min().unwrap_or(0), cols.max().unwrap_or(0));
        let rows = self.cells.last().map_or(0, |cell| cell.position.0 as usize + 1);
        let separators = rows.saturating_mul(right - left + 1);
        memory.check(separators.saturating_add(self.bytes() + 2 * self.text_bytes), PURPOSE)?;

        let (mut out, mut cells) = (Vec::new(), self.cells.iter().peekable());
        let top = self.cells.first().map_or(0, |cell| cell.position.0 as usize);
        out.resize(top, b'\n');
        for row in top..rows {
            let start = out.len();
            let mut col = left;
            while let Some(cell) = cells.next_if(|cell| cell.position.0 as usize == row) {
                out.resize(out.len() + cell.position.1 as usize - col, separator);
                col = cell.position.1 as usize;
                match cell.is_number && has_commas {
                    true => push_field(&mut out, &cell.text.replace('.', ","), separator),
                    false => push_field(&mut out, &cell.text, separator),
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

/// A number is given in full, whatever its format shows. A date is text, so it is never summed.
fn text_of(value: &Data) -> CompactString {
    const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    match value {
        Data::Float(number) if number.fract() == 0.0 && number.abs() <= EXACT_INTEGERS => {
            (*number as i64).to_compact_string()
        }
        Data::Float(number) => zmij::Buffer::new().format(*number).into(),
        Data::Bool(yes) => if *yes { "TRUE" } else { "FALSE" }.into(),
        Data::DateTime(moment) => {
            let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
            let mut text = CompactString::default();
            if moment.as_f64() >= 1.0 {
                write!(text, "{year}-{month:02}-{day:02}").unwrap_or(());
            }
            if text.is_empty() || moment.as_f64().fract() != 0.0 {
                let gap = if text.is_empty() { "" } else { "T" };
                write!(text, "{gap}{hour:02}:{minute:02}:{second:02}").unwrap_or(());
            }
            text
        }
        other => other.to_compact_string(),
    }
}
