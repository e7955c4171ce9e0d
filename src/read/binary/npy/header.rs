//! The `.npy` header: `{'descr': '<i4', 'fortran_order': False, 'shape': (3, 3), }`.

use std::sync::Arc;

use crate::error::{Error, Result, quoted};
use crate::read::bytes::Cursor;
use crate::read::{ReadOptions, SeriesForm};

pub(crate) const MAGIC: &[u8] = b"\x93NUMPY";
/// NumPy itself refuses far shorter ones.
const MAX_HEADER_BYTES: usize = 1 << 20;
/// Grids without cells take no bytes, so nothing else would bound their number.
const MAX_EMPTY_GRIDS: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone)]
pub(super) struct Header {
    pub kind: Kind,
    /// Bytes in a cell.
    pub width: usize,
    pub big_endian: bool,
    pub fortran_order: bool,
    /// The sides before the last two, and their product.
    stack: Arc<[usize]>,
    /// The shape of an array that has too few dimensions. Its cells count as one column, to pass.
    pub bad_shape: Option<Arc<str>>,
    pub grids: usize,
    pub rows: usize,
    pub cols: usize,
    pub series_form: Option<SeriesForm>,
}

impl Header {
    pub fn read(cursor: &mut Cursor<'_>) -> Result<Self> {
        if !cursor.eat(MAGIC)? {
            return Err(Error::input("this is not a .npy file: it does not start with \\x93NUMPY"));
        }
        let (prefix, length) = match *cursor.ensure(6)? {
            [1, _, a, b, ..] => (4, usize::from(u16::from_le_bytes([a, b]))),
            [2 | 3, _, a, b, c, d, ..] => (6, u32::from_le_bytes([a, b, c, d]) as usize),
            [version @ (0 | 4..), ..] => {
                return Err(Error::input(format!(".npy version {version} is not supported")));
            }
            _ => return Err(cut_short()),
        };
        if length > MAX_HEADER_BYTES {
            return Err(Error::input("the .npy header is longer than the limit of 1 MiB"));
        }
        let text =
            cursor.ensure(prefix + length)?.get(prefix..prefix + length).ok_or_else(cut_short)?;
        let header = Self::parse(&String::from_utf8_lossy(text).replace('"', "'"))?;
        cursor.consume(prefix + length);
        Ok(header)
    }

    fn parse(text: &str) -> Result<Self> {
        let malformed =
            || Error::input(format!("the .npy header is malformed: {}", quoted(text.as_bytes())));
        let value = |key: &str| {
            let rest =
                text.split_once(key).and_then(|(_, rest)| rest.trim_start().strip_prefix(':'));
            rest.map(str::trim_start).ok_or_else(malformed)
        };
        let descr = value("'descr'")?;
        let descr =
            descr.strip_prefix('\'').and_then(|rest| rest.split('\'').next()).unwrap_or(descr);
        let (kind, width) = cell_type(descr)?;
        let fortran_order = match value("'fortran_order'")? {
            order if order.starts_with("True") => true,
            order if order.starts_with("False") => false,
            _ => return Err(malformed()),
        };
        let shape = value("'shape'")?.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let shape = shape.ok_or_else(malformed)?.0;
        // Python 2 wrote an L after each number.
        let sides = shape
            .trim_end()
            .split_terminator(',')
            .map(|side| side.trim().trim_end_matches('L').parse());
        let absurd = || Error::input(format!("the .npy shape ({shape}) is impossibly large"));
        let sides = sides.collect::<Result<Vec<usize>, _>>().map_err(|_| malformed())?;
        let bad_shape = (sides.len() < 2).then(|| shape.into());
        let column = [sides.first().copied().unwrap_or(1), 1];
        let (stack, &[rows, cols]) = sides.split_last_chunk().unwrap_or((&[], &column));
        let bytes = sides.iter().try_fold(width, |all, &side| all.checked_mul(side.max(1)));
        bytes.filter(|&bytes| bytes <= usize::MAX >> 4).ok_or_else(absurd)?;
        let grids = stack.iter().product();
        if rows * cols == 0 && grids > MAX_EMPTY_GRIDS {
            return Err(absurd());
        }
        let big_endian =
            descr.starts_with('>') || !descr.starts_with('<') && cfg!(target_endian = "big");
        Ok(Self {
            kind,
            width,
            big_endian,
            fortran_order,
            bad_shape,
            stack: stack.into(),
            grids,
            rows,
            cols,
            series_form: None,
        })
    }

    /// Makes a record of each series: of a flat array or a single column, or else of each row of a table.
    pub fn cut_into_series(&mut self, options: &ReadOptions) {
        let is_table = self.stack.is_empty() && self.bytes() > 0 && options.has_series_in_rows();
        if self.bad_shape.take().is_some() || is_table && self.cols == 1 && options.series.is_none()
        {
            (self.rows, self.cols, self.series_form) = (1, self.rows, Some(SeriesForm::Column));
        } else if is_table {
            (self.stack, self.grids, self.rows) = ([self.rows].into(), self.rows, 1);
            self.series_form = Some(SeriesForm::Row { starts_with_label: options.row_labels });
        }
    }

    /// Grids are counted with the last side of the stack changing fastest. In Fortran order, they lie
    /// with the first changing fastest.
    pub fn place_in_fortran_order(&self, grid: usize) -> usize {
        let step = |(rest, place), side: &usize| (rest / side, place * side + rest % side);
        self.stack.iter().rfold((grid, 0), step).1
    }

    pub fn grid_bytes(&self) -> usize {
        self.rows * self.cols * self.width
    }

    pub fn bytes(&self) -> usize {
        self.grids * self.grid_bytes()
    }
}

fn cell_type(descr: &str) -> Result<(Kind, usize)> {
    let name = descr.strip_prefix(['<', '>', '|', '=']).unwrap_or(descr);
    match *name.as_bytes() {
        [b'b', b'1'] | [b'?'] => Ok((Kind::Bool, 1)),
        [b'u', width @ (b'1' | b'2' | b'4' | b'8')] => {
            Ok((Kind::Unsigned, usize::from(width - b'0')))
        }
        [b'i', width @ (b'1' | b'2' | b'4' | b'8')] => {
            Ok((Kind::Signed, usize::from(width - b'0')))
        }
        [b'f', width @ (b'2' | b'4' | b'8')] => Ok((Kind::Float, usize::from(width - b'0'))),
        [b'O', ..] => Err(Error::input("the array holds pickled objects, which are never loaded")),
        _ => Err(Error::input(format!(
            "the array's type {} is not supported; use integers, bool, or floats of up to 64 bits",
            quoted(descr.as_bytes())
        ))),
    }
}

pub(super) fn cut_short() -> Error {
    Error::io("the .npy data is cut short: there are fewer cells than its header's shape needs")
}
