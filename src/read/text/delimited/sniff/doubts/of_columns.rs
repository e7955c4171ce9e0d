//! Doubts about what a column or a labelled row is: cells, labels, ids or totals.

use super::*;
use crate::read::text::delimited::totals::{UNLIKELY_ODDS, odds_of_sums};

/// `a,b` over `8,1,2`, as R writes without quotes.
pub(super) fn header_is_one_short(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    let is_short = reading.asks_of_labels() && dialect.labels == 0 && block.has_header_one_short();
    is_short.then(|| {
        Error::doubt(
            "the header is one name short, so the first column could be labels or cells",
            SAY_LABELS,
        )
    })
}

/// A header with gaps, or a second one that may only hold units.
pub(super) fn first_column_has_no_name(reading: &Reading<'_, '_>) -> Option<Error> {
    let block = reading.block;
    let heading =
        block.heading.filter(|_| reading.asks_of_labels() && reading.corner().is_empty())?;
    let (named, fields) = (block.fields(heading.text).width(), block.fields(block.rows[0]).width());
    let is_unclear = if reading.dialect.labels == 0 {
        fields > 1 && (named == fields || named > 2)
    } else {
        let names_it = |pair: &[SampleLine<'_>]| {
            pair[0].kind == Line::Fields
                && pair[1].text == heading.text
                && block.names_every_field_of(pair[0].text, heading.text)
        };
        heading.kind != HeadingKind::Header && block.above.windows(2).any(names_it)
    };
    (is_unclear && !is_text(block, reading.labels())).then(|| {
        Error::doubt(
            "the header leaves it unclear whether the first column is labels or cells",
            SAY_LABELS,
        )
    })
}

/// A first column that is named `id`, or has the same label for several rows.
pub(super) fn labels_may_be_ids(reading: &Reading<'_, '_>) -> Option<Error> {
    let repeats = || {
        reading
            .labels()
            .zip(reading.labels().skip(1))
            .any(|(a, b)| a.text() == b.text() && a.quote_fault().is_none())
    };
    let may_be_ids = reading.has_guessed_labels()
        && reading.dialect.id_column.is_none()
        && (is_id_name(reading.corner().text()) || repeats());
    may_be_ids.then(|| {
        Error::doubt(
            "the first column could label the rows of one grid, or tell several grids apart",
            "say `row_labels=true` for one grid, or name the column with `id_column`",
        )
    })
}

/// A first column of `12 kg`, `15 kg`.
pub(super) fn labels_may_be_numbers(reading: &Reading<'_, '_>) -> Option<Error> {
    let corner = reading.corner();
    if !reading.has_guessed_labels()
        || corner.is_empty()
        || is_label_name(corner.text())
        || !is_text(reading.block, reading.labels())
    {
        return None;
    }
    let first_grid =
        (1..reading.numbers.rows).take_while(|&row| !(reading.numbers.starts_grid)(row));
    let series = Series::of(reading.labels().take(1 + first_grid.count()))?;
    (!series.counts_after_name() && !series.are_codes()).then(|| {
        let first = quoted(reading.labels().next().unwrap_or_default().text());
        Error::doubt(
            format!("the first column could be labels, or numbers with text around them, such as {first}"),
            "say `row_labels=true` for labels; for cells, write plain numbers",
        )
    })
}

/// `filename,label`
pub(super) fn list_of_labels(reading: &Reading<'_, '_>) -> Option<Error> {
    let is_list = reading.has_guessed_labels()
        && reading.dialect.id_column.is_none()
        && reading.has_cols(1)
        && is_text(reading.block, reading.labels());
    is_list.then(|| {
        Error::doubt(
            "one column of numbers beside one of text could be a grid, but is more often a list of labels",
            "say `row_labels=true` for a grid, or leave the file out with `glob`",
        )
    })
}

pub(super) fn column_of_text(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    let names = reading.names()?;
    let column = |col: usize| {
        block.rows.iter().map(move |row| dialect.cells(row).nth(col).unwrap_or_default())
    };
    let is_number = |cell: &Field<'_>| has_digit(cell.text()) && block.is_value(cell);
    let mut suspects =
        dialect.cells(block.rows[0]).zip(0..names.len()).filter(|(cell, _)| !is_number(cell));
    // A few are enough: any other still fails as a bad cell.
    let (_, col) = suspects.by_ref().take(8).find(|&(_, col)| is_text(block, column(col)))?;
    Some(Error::doubt(
        format!(
            "the column {} holds text, which could be notes or blocked cells",
            quoted(names[col].text())
        ),
        "take it out of the grid with `keep`, or name what blocks a cell with `blocked`",
    ))
}

pub(super) fn expected_cost_varies(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, numbers, .. } = *reading;
    let costs: Vec<_> = block.column(dialect.expected_column?).collect();
    let varies = |row: usize| {
        !(numbers.starts_grid)(row)
            && !costs[row].is_empty()
            && costs[row].text() != costs[row - 1].text()
    };
    (1..costs.len()).any(varies).then(|| {
        Error::doubt(
            "a column is named as the expected cost, but varies within a grid, so it could be cells",
            "say `row_labels=false` for cells, or give each grid one expected cost",
        )
    })
}

/// With no header, the first column counts up or alone is quoted.
pub(super) fn first_column_stands_out(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, numbers, .. } = *reading;
    let is_quoted = |row: &&[u8]| {
        let fields = Fields::new(row, block.separator);
        row.starts_with(b"\"")
            && fields.get(0).whole_number().is_some()
            && first_alone_quoted(fields)
    };
    // Between spaces, a header that starts with `#` looks just like a comment.
    let is_under_hash = block.above.last().is_some_and(|line| {
        let names = Fields::new(line.text, block.separator);
        names.get(0).text() == b"#" && names.width() == block.fields(block.rows[0]).width()
    });
    let stands_out = reading.asks_of_labels()
        && dialect.names() == 0
        && reading.names().is_none()
        && (block.rows.len() > 1 && block.rows.iter().all(is_quoted) && !reading.has_cols(1)
            || numbers.counts_up(Edge::Left, is_under_hash.then_some(ORDINARY_ODDS)));
    stands_out.then(|| {
        Error::doubt("the first column could number the rows, or could be cells", SAY_LABELS)
    })
}

pub(super) fn numbers_under_names(reading: &Reading<'_, '_>) -> Option<Error> {
    reading.with_named_columns(|columns| columns.doubt())?
}

pub(super) fn subtotals(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, numbers, .. } = *reading;
    let may_have =
        dialect.labels > 0 && !dialect.has_numbered_labels && block.options.totals != Some(false);
    let row = may_have.then(|| numbers.subtotal_row())??;
    Some(Error::doubt(
        format!(
            "row {} holds the sums of the rows above, so it could be cells or subtotals",
            row + 1
        ),
        "say `totals=false` for cells, or remove it",
    ))
}

/// A last row that has an id of its own, and holds the sums of all the grids above.
pub(super) fn totals_with_an_id(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, numbers, .. } = *reading;
    let last = numbers.rows - 1;
    if !block.is_whole
        || last < 2
        || !(numbers.starts_grid)(last)
        || block.options.totals == Some(false)
    {
        return None;
    }
    let cells = (numbers.row)(last, usize::MAX);
    let mut sums = vec![0.0; cells.len()];
    for row in 0..last {
        let row = (numbers.row)(row, cells.len());
        sums.iter_mut()
            .zip(row)
            .filter(|(_, cell)| cell.is_finite())
            .for_each(|(sum, cell)| *sum += cell);
    }
    (odds_of_sums(sums.into_iter().zip(cells)) > UNLIKELY_ODDS).then(|| {
        Error::doubt(
            "the last row holds the sums of all the grids, so it could be a grid or totals",
            "say `totals=false` for a grid, or remove it",
        )
    })
}
