//! A raster's header: keywords and their values, in any order and on any number of lines.

use std::ops::RangeInclusive;

use crate::error::CellFault;
use crate::error::{Error, Result, quoted};
use crate::grid::Cell;
use crate::read::bytes::{Cursor, LineSpan};
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::DecimalMark;
use crate::read::cell::number::Grammar;
use crate::read::row_sink::check_cols;

#[derive(Clone, Copy, PartialEq)]
enum Keyword {
    Cols,
    Rows,
    Nodata,
    CellSize,
    CellWidth,
    CellHeight,
    North,
    South,
    East,
    West,
    Multiplier,
    Other,
}

/// ESRI's keywords, then those of GRASS.
const KEYWORDS: [(&str, Keyword); 24] = [
    ("ncols", Keyword::Cols),
    ("nrows", Keyword::Rows),
    ("nodata_value", Keyword::Nodata),
    ("nodata", Keyword::Nodata),
    ("dx", Keyword::CellWidth),
    ("dy", Keyword::CellHeight),
    ("cellsize", Keyword::CellSize),
    ("xllcorner", Keyword::Other),
    ("yllcorner", Keyword::Other),
    ("xllcenter", Keyword::Other),
    ("yllcenter", Keyword::Other),
    ("xllcentre", Keyword::Other),
    ("yllcentre", Keyword::Other),
    ("cols:", Keyword::Cols),
    ("rows:", Keyword::Rows),
    ("null:", Keyword::Nodata),
    ("north:", Keyword::North),
    ("south:", Keyword::South),
    ("east:", Keyword::East),
    ("west:", Keyword::West),
    ("multiplier:", Keyword::Multiplier),
    ("type:", Keyword::Other),
    ("proj:", Keyword::Other),
    ("zone:", Keyword::Other),
];

pub(super) struct Header {
    pub rows: usize,
    pub cols: usize,
    /// Width and height.
    pub cell_size: Option<(f64, f64)>,
    nodata: Vec<u8>,
}

/// Moves to the next line that is neither blank nor a comment.
pub(super) fn seek_line(cursor: &mut Cursor<'_>) -> Result<Option<LineSpan>> {
    while let Some(line) = cursor.line_at(0)? {
        // Old DOS tools end a file with Ctrl-Z.
        if !matches!(cursor.bytes()[..line.end].trim_ascii(), [] | [0x1a] | [b'#', ..]) {
            return Ok(Some(line));
        }
        cursor.consume_line(line);
    }
    Ok(None)
}

/// A colon ends a keyword, but not the degrees of an angle.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let pieces = line.split(u8::is_ascii_whitespace).flat_map(|word| {
        let colon = memchr::memchr(b':', word).filter(|_| word[0].is_ascii_alphabetic());
        <[_; 2]>::from(word.split_at(colon.map_or(0, |at| at + 1)))
    });
    pieces.filter(|word| !word.is_empty())
}

fn keyword(word: &[u8]) -> Option<Keyword> {
    let known = KEYWORDS.iter().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()));
    known.map(|&(_, keyword)| keyword)
}

/// Whether a line opens a header. `rows: 3` above a table does not: GRASS starts with `north:`.
pub(crate) fn starts_header(line: &[u8]) -> bool {
    let mut words = words(line);
    let Some(first) = words.next().filter(|word| keyword(word).is_some()) else { return false };
    let is_value = |word| Grammar::new(&Blocked::default()).is_value(word) || angle(word).is_some();
    let may_open = !first.ends_with(b":") || keyword(first) == Some(Keyword::North);
    may_open && words.next().map_or(keyword(first) == Some(Keyword::Cols), is_value)
}

/// Whether a line starts with a word that is no cell.
pub(super) fn is_text(line: &[u8], blocked: &Blocked) -> bool {
    let first = line.trim_ascii_start().split(u8::is_ascii_whitespace).next().unwrap_or_default();
    first.first().is_some_and(u8::is_ascii_alphabetic) && !Grammar::new(blocked).is_value(first)
}

impl Header {
    pub fn read(cursor: &mut Cursor<'_>, blocked: &Blocked) -> Result<Self> {
        let mut values: [Option<Vec<u8>>; Keyword::Other as usize + 1] = Default::default();
        let mut awaiting: Option<Keyword> = None;
        // A fault waits for the header's end, or the lines after it could pass for another header.
        let (mut has_begun, mut fault) = (false, None);
        while let Some(line) = seek_line(cursor)? {
            let text = &cursor.bytes()[..line.end];
            let nodata = values[Keyword::Nodata as usize].as_deref();
            if awaiting.is_none() && (!is_text(text, blocked) || words(text).next() == nodata) {
                break;
            }
            let unclear = |why| {
                let fact = format!("the header line {} {why}", quoted(text.trim_ascii()));
                Error::doubt(fact, "correct it, or start it with '#' if it is a note")
                    .at(cursor.line)
            };
            for word in words(text).take_while(|word| !word.starts_with(b"# ") && *word != b"#") {
                match awaiting.take() {
                    Some(keyword) => {
                        let earlier = values[keyword as usize].replace(word.to_vec());
                        if keyword != Keyword::Other && earlier.is_some_and(|it| it != word) {
                            fault.get_or_insert_with(|| {
                                unclear("repeats a keyword with another value")
                            });
                        }
                        has_begun = true;
                    }
                    // It could be NODATA or a scale, under a name that is not known.
                    None if has_begun && cell(word).is_ok() => {
                        fault.get_or_insert_with(|| {
                            unclear("has a number that no known keyword names")
                        });
                    }
                    None => awaiting = keyword(word),
                }
            }
            cursor.consume_line(line);
        }
        fault.map_or(Ok(()), Err)?;
        let value = |keyword: Keyword| values[keyword as usize].as_deref();
        let number = |keyword: Keyword| match cell(value(keyword)?) {
            Ok(Cell::Int(value)) => Some(value as f64),
            Ok(Cell::Decimal(value)) => Some(value),
            _ => None,
        };
        let side = |keyword: Keyword, name: &str| match (value(keyword), number(keyword)) {
            (_, Some(side)) if side >= 1.0 && side.fract() == 0.0 => Ok(side as usize),
            (Some(text), _) => {
                Err(Error::input(format!("{name} is {}, not a count", quoted(text))))
            }
            (None, _) => Err(Error::input("a raster's header needs both ncols and nrows")),
        };
        let (rows, cols) = (side(Keyword::Rows, "nrows")?, side(Keyword::Cols, "ncols")?);
        check_cols(cols)?;
        if value(Keyword::Multiplier).is_some() && number(Keyword::Multiplier) != Some(1.0) {
            return Err(Error::input("the raster has a multiplier, which is not applied"));
        }
        let extent = |from, to| {
            let edge = |keyword| number(keyword).or_else(|| angle(value(keyword)?));
            let extent = edge(to)? - edge(from)?;
            let crosses_date_line = to == Keyword::East && number(to).is_none() && extent <= 0.0;
            Some(if crosses_date_line { extent + 360.0 } else { extent })
        };
        let length = |stated, from, to, cells: usize| {
            let by_extent = || Some(extent(from, to)? / cells as f64);
            number(stated).or_else(|| number(Keyword::CellSize)).or_else(by_extent).map(f64::abs)
        };
        let width = length(Keyword::CellWidth, Keyword::West, Keyword::East, cols);
        let height = length(Keyword::CellHeight, Keyword::South, Keyword::North, rows);
        let is_grass = value(Keyword::North).is_some();
        Ok(Self {
            rows,
            cols,
            cell_size: width.zip(height),
            nodata: value(Keyword::Nodata).unwrap_or(if is_grass { b"*" } else { b"-9999" }).into(),
        })
    }

    /// Blocks the NODATA value, and returns the other values that are suspiciously near it, unless
    /// the user has named that very value.
    ///
    /// GDAL reads a raster that `has_decimals` as `f32`, so any cell that rounds alike matches.
    pub fn block_nodata(
        &self,
        has_decimals: bool,
        blocked: &mut Blocked,
    ) -> Result<Option<RangeInclusive<f64>>> {
        let text = &self.nodata[..];
        let (cell, value) = match cell(text) {
            Ok(cell @ Cell::Int(value)) => (cell, value as f64),
            Ok(cell @ Cell::Decimal(value)) => (cell, value),
            Err(CellFault::NotANumber) if text.len() > 1 && !blocked.has_word(text) => {
                let text = quoted(text);
                return Err(Error::input(format!("the NODATA value {text} is not a number")));
            }
            other => {
                blocked.add_word(text);
                match other {
                    Err(CellFault::Missing) => blocked.add_word(b"nan"),
                    Err(CellFault::NegativeInfinity) => blocked.add_word(b"-inf"),
                    _ => {}
                }
                return Ok(None);
            }
        };
        let is_named = blocked.apply(cell) == Cell::Blocked;
        blocked.add_cell(cell);
        let single = value as f32;
        let is_i32 = matches!(cell, Cell::Int(whole) if i32::try_from(whole).is_ok());
        if single.is_normal() && (has_decimals || !is_i32) {
            let halfway_to = |next: f32| f64::from(single).midpoint(next.into());
            let (low, high) = (single.next_down().max(f32::MIN), single.next_up().min(f32::MAX));
            blocked.add_cell(Cell::Decimal(single.into()));
            blocked.add_decimals(halfway_to(low)..=halfway_to(high));
        }
        let within = |reach: f64| value - reach..=value + reach;
        if value.abs() > 1e30 {
            // The least `f32`, the usual choice, is often cut to a few digits.
            blocked.add_decimals(within(value.abs() * 1e-2));
            return Ok(None);
        }
        // Tools disagree on -32767 and -32768, and a cost seldom lies that near a negative mark.
        let reach = (value.abs() * 1e-5).max(if value <= -999.0 { 1.0 } else { 0.0 });
        Ok((value != 0.0 && !is_named).then(|| within(reach)))
    }
}

/// GRASS's `36:00:30N` or `84W`, in degrees to the north or the east.
fn angle(text: &[u8]) -> Option<f64> {
    let (side, parts) = text.split_last()?;
    let sign = match side.to_ascii_uppercase() {
        b'N' | b'E' => 1.0,
        b'S' | b'W' => -1.0,
        _ => return None,
    };
    let (mut degrees, mut units) = (0.0, [1.0, 60.0, 3600.0].into_iter());
    for part in parts.split(|&byte| byte == b':') {
        part.first().filter(|byte| byte.is_ascii_digit())?;
        degrees += fast_float2::parse::<f64, _>(part).ok()? / units.next()?;
    }
    Some(sign * degrees)
}

/// A header's number may have either decimal mark.
fn cell(text: &[u8]) -> Result<Cell, CellFault> {
    let mark = if text.contains(&b',') { DecimalMark::Comma } else { DecimalMark::Point };
    Grammar { mark, ..Grammar::new(&Blocked::default()) }.cell(text)
}
