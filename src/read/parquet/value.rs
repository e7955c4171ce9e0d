//! What a stored value stands for, as a cell or as JSON.

use std::borrow::Cow;

use chrono::{DateTime, Utc};
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::schema::types::ColumnDescriptor;

use crate::error::{CellFault, Error, Result};
use crate::grid::Cell;
use crate::names::text_of;
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::Grammar;

/// A column's logical type, as far as it changes how its values are read.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Plain,
    Unsigned,
    Half,
    Decimal {
        scale: i32,
    },
    Uuid,
    /// A count of ticks of this many nanoseconds, and how to show it.
    Moment {
        tick: i64,
        format: &'static str,
    },
}

pub(super) enum Value<'a> {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
    /// A number that is exact only as text.
    Decimal(String),
    Text(Cow<'a, [u8]>),
}

const DATE: &str = "%Y-%m-%d";
const TIME: &str = "%H:%M:%S%.f";
const LOCAL: &str = "%Y-%m-%dT%H:%M:%S%.f";
const UTC: &str = "%Y-%m-%dT%H:%M:%S%.fZ";
const MICROS: i64 = 1_000;
const MILLIS: i64 = 1_000_000;

impl Meaning {
    pub const LEGACY_TIMESTAMP: Self = Self::Moment { tick: MICROS, format: LOCAL };

    /// Older files have only a converted type, and newer types have none.
    pub fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let moment = |unit: &TimeUnit, format| match unit {
            TimeUnit::MILLIS => Self::Moment { tick: MILLIS, format },
            TimeUnit::MICROS => Self::Moment { tick: MICROS, format },
            TimeUnit::NANOS => Self::Moment { tick: 1, format },
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Float16), _) => Self::Half,
            (Some(LogicalType::Uuid), _) => Self::Uuid,
            (Some(LogicalType::Time(time)), _) => moment(&time.unit, TIME),
            (Some(LogicalType::Timestamp(stamp)), _) => {
                moment(&stamp.unit, if stamp.is_adjusted_to_u_t_c { UTC } else { LOCAL })
            }
            (_, Old::TIME_MILLIS) => moment(&TimeUnit::MILLIS, TIME),
            (_, Old::TIME_MICROS) => moment(&TimeUnit::MICROS, TIME),
            (_, Old::TIMESTAMP_MILLIS) => moment(&TimeUnit::MILLIS, UTC),
            (_, Old::TIMESTAMP_MICROS) => moment(&TimeUnit::MICROS, UTC),
            (_, Old::DATE) => Self::Moment { tick: 86_400_000 * MILLIS, format: DATE },
            (_, Old::DECIMAL) => Self::Decimal { scale: column.type_scale() },
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => Self::Plain,
        }
    }

    pub fn is_number(column: &ColumnDescriptor) -> bool {
        match (Self::of(column), column.physical_type()) {
            (Self::Half | Self::Decimal { .. }, _) => true,
            (Self::Uuid | Self::Moment { .. }, _) => false,
            (_, stored) => {
                !matches!(stored, Type::INT96 | Type::BYTE_ARRAY | Type::FIXED_LEN_BYTE_ARRAY)
            }
        }
    }

    #[inline]
    pub fn of_integer(self, stored: i64) -> Value<'static> {
        match self {
            Self::Unsigned => Value::Int(stored.cast_unsigned().into()),
            Self::Decimal { scale } => decimal(stored.into(), scale),
            Self::Moment { tick, format } => moment(i128::from(stored) * i128::from(tick), format),
            _ => Value::Int(stored.into()),
        }
    }

    #[inline]
    pub fn of_bytes(self, stored: &[u8]) -> Value<'_> {
        match (self, stored) {
            (Self::Half, &[low, high]) => {
                Value::Float(half::f16::from_le_bytes([low, high]).into())
            }
            (Self::Decimal { scale }, [first, rest @ ..]) => {
                let mut bytes = rest.iter().map(|&byte| i128::from(byte));
                let add = |number: i128, byte| number.checked_mul(256)?.checked_add(byte);
                match bytes.try_fold(first.cast_signed().into(), add) {
                    Some(number) => decimal(number, scale),
                    None => Value::Text(b"a decimal beyond 128 bits".into()),
                }
            }
            (Self::Uuid, _) => {
                let dash = |index| if [4, 6, 8, 10].contains(&index) { "-" } else { "" };
                let hex =
                    stored.iter().enumerate().map(|(at, byte)| format!("{}{byte:02x}", dash(at)));
                Value::Text(hex.collect::<String>().into_bytes().into())
            }
            _ => Value::Text(stored.into()),
        }
    }
}

/// Also blocks each number as the 32-bit and 16-bit floats among these columns would store it.
pub(super) fn add_narrow_floats<'a>(
    blocked: &mut Blocked,
    mut columns: impl Iterator<Item = &'a ColumnDescriptor> + Clone,
) {
    if columns.clone().any(|column| column.physical_type() == Type::FLOAT) {
        blocked.add_single_precision();
    }
    if columns.any(|column| Meaning::of(column) == Meaning::Half) {
        blocked.add_half_precision();
    }
}

fn decimal(digits: i128, scale: i32) -> Value<'static> {
    let Ok(places @ 1..=80) = usize::try_from(scale) else {
        return if scale == 0 {
            Value::Int(digits)
        } else {
            Value::Decimal(format!("{digits}e{}", -i64::from(scale)))
        };
    };
    let mut text = format!("{:0width$}", digits.unsigned_abs(), width = places + 1);
    text.insert(text.len() - places, '.');
    Value::Decimal(if digits < 0 { format!("-{text}") } else { text })
}

fn moment(nanoseconds: i128, format: &str) -> Value<'static> {
    const SECOND: i128 = 1_000_000_000;
    let (seconds, rest) = (nanoseconds.div_euclid(SECOND), nanoseconds.rem_euclid(SECOND));
    let moment = DateTime::<Utc>::from_timestamp(seconds as i64, rest as u32);
    let text = moment.map_or("a time out of range".into(), |it| it.format(format).to_string());
    Value::Text(text.into_bytes().into())
}

impl Value<'_> {
    /// The cell at a row and column of its grid.
    #[inline]
    pub fn to_cell(&self, blocked: &Blocked, (row, col): (usize, usize)) -> Result<Cell> {
        let parsed = |text: &[u8]| {
            Grammar::new(blocked).cell(text).map_err(|fault| Error::bad_cell(fault, text, row, col))
        };
        match self {
            Self::Null if blocked.missing => Ok(Cell::Blocked),
            Self::Null => Err(Error::bad_cell(CellFault::Missing, b"null", row, col)),
            Self::Bool(yes) => Ok(blocked.apply(Cell::Int((*yes).into()))),
            Self::Int(number) => match i64::try_from(*number) {
                Ok(number) => Ok(blocked.apply(Cell::Int(number))),
                Err(_) => parsed(number.to_string().as_bytes()),
            },
            Self::Float(number) => match blocked.float(*number) {
                // As a decimal, so that a grid of floats has a decimal cost.
                Ok(Cell::Blocked) => Ok(Cell::Decimal(f64::INFINITY)),
                Ok(cell) => Ok(cell),
                Err(fault) => Err(Error::bad_cell(fault, number.to_string().as_bytes(), row, col)),
            },
            Self::Decimal(text) => parsed(text.as_bytes()),
            Self::Text(text) => parsed(text),
        }
    }

    /// NaN and the infinities are written as Python does.
    #[inline]
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let written = match self {
            Self::Null => serde_json::to_writer(out, &()),
            Self::Bool(yes) => serde_json::to_writer(out, yes),
            Self::Int(number) => serde_json::to_writer(out, number),
            Self::Float(number) if number.is_finite() => serde_json::to_writer(out, number),
            Self::Float(number) => {
                return out.extend(number.to_string().replace("inf", "Infinity").bytes());
            }
            Self::Decimal(text) => return out.extend(text.bytes()),
            Self::Text(text) => serde_json::to_writer(out, &text_of(text)),
        };
        written.expect("a plain value always serialises into a Vec");
    }
}
