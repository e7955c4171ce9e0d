//! Reads back Parquet results, as pathsum wrote them or as a data frame saved them again.

use std::path::Path;

use parquet::record::Field;

use super::saved::{Add, COLUMNS, add_cells, refusal};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::read::parquet_rows;

const EXACT_COST: &str = "exact_cost";

pub(super) fn read(name: &str, path: &Path, add: Add<'_>) -> Result<()> {
    let (mut number, mut fault) = (0, None);
    let read = parquet_rows(path, &mut |row| {
        number += 1;
        let text = |name: &str| text_of(row.get_column_iter().find(|it| it.0 == name)?.1);
        let cells = COLUMNS.map(|name| match name {
            "cost" => text(EXACT_COST).or_else(|| text(name)),
            _ => text(name),
        });
        fault = add_cells(cells.each_ref().map(Option::as_deref), add).err();
        fault.is_none()
    });
    read.map_err(|error| Error::input(format!("{name}: {error}")))?;
    fault.map_or(Ok(()), |why| Err(refusal(&format!("{name}: row {number}"), &why)))
}

/// As CSV would have it. pandas turns whole numbers into doubles when some are null.
fn text_of(field: &Field) -> Option<String> {
    const EXACT_DOUBLES: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
    Some(match field {
        Field::Null => return None,
        Field::Str(text) => text.clone(),
        &Field::Double(number) if number.fract() != 0.0 || number.abs() > EXACT_DOUBLES => {
            Cost::Decimal(number).to_string()
        }
        Field::Double(number) => number.to_string(),
        Field::ListInternal(list) => {
            format!("[{}]", Vec::from_iter(list.elements().iter().filter_map(text_of)).join(","))
        }
        other => other.to_string().trim_end_matches('.').into(),
    })
}
