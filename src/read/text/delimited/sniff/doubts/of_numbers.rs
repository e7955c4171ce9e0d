//! Doubts about how numbers are written: their digits, points and commas.

use super::*;

/// `21974` over `13852`, or `0110` over `1001`.
pub(super) fn rows_of_digits(reading: &Reading<'_, '_>) -> Option<Error> {
    let block = reading.block;
    let rows = || block.rows.iter().map(|row| row.trim_ascii());
    let length = rows().next()?.len();
    let are_digits = block.options.format.is_none()
        && !block.follows_separated_rows
        && block.rows.len() > 1
        && rows().all(|row| row.len() == length && row.iter().all(u8::is_ascii_digit))
        && (length >= 5 || length >= 2 && rows().any(|row| row[0] == b'0'));
    (are_digits && !block.has_adjacent_header()).then(|| {
        Error::doubt(
            "each line could be one number, or a row with a digit for each cell",
            "say `format=csv` for numbers, or `format=digits` for digits",
        )
    })
}

/// `1.200;900`
pub(super) fn points_may_group_thousands(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    let is_open = block.options.decimal.is_none() && dialect.mark == DecimalMark::Point;
    if !is_open
        || block.separator == b',' && !reading.has_cols(1)
        || memchr(b'.', block.text).is_none()
    {
        return None;
    }
    let numbers =
        reading.cells().filter(|it| it.text().iter().any(|digit| matches!(digit, b'1'..=b'9')));
    let with_point = numbers.clone().filter(|number| number.text().contains(&b'.'));
    let is_tiny = |number: Field<'_>| number.text().iter().position(|&it| it == b'.') <= Some(2);
    let is_hundreds = |number: Field<'_>| number.whole_number() >= Some(100);
    // Semicolons go with decimal commas. Elsewhere it takes a writer who pads only some numbers, or
    // whole numbers that would dwarf all the decimals.
    let is_likely = || {
        block.separator == b';'
            || numbers.clone().any(is_hundreds) && with_point.clone().all(is_tiny)
            || with_point.clone().any(|number| number.text().ends_with(b"0"))
                && with_point.clone().count() < numbers.clone().count()
    };
    let may_group = numbers.clone().all(|number| is_grouped(number.text(), b'.')) && is_likely();
    let example = quoted(may_group.then(|| with_point.clone().next())??.text());
    Some(Error::doubt(
        format!("the point in {example} could be decimal, or group thousands"),
        SAY_MARK,
    ))
}

/// `1,05` or `1,5;` on a line of its own.
pub(super) fn comma_may_be_decimal(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    let is_padded =
        |col: usize| block.column(col).any(|it| matches!(it.text(), [b'0', b'0'..=b'9', ..]));
    let is_unclear = match dialect.mark {
        DecimalMark::Comma => {
            block.options.decimal.is_none()
                && dialect.trailing > 0
                && block.fields(block.rows[0]).width() == 1
        }
        DecimalMark::Point => {
            block.separator == b','
                && block.fields(block.rows[0]).take(3).count() == 2
                && is_padded(1)
                && !is_padded(0)
        }
    };
    (is_unclear && block.options.delimiter.is_none() && !block.has_adjacent_header()).then(|| {
        Error::doubt(
            "each line could be two cells, or one number with a decimal comma",
            "say `delimiter=comma` for two cells, or `delimiter=semicolon` for one",
        )
    })
}
