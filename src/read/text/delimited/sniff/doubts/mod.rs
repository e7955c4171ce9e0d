//! The second readings that would give a grid another cost. Each rule stands alone, and says which
//! flags settle it. Those about the lines above a grid and its first row are here.

mod of_columns;
mod of_numbers;

use std::cell::OnceCell;

use memchr::memchr;
use of_columns::*;
use of_numbers::*;

use super::columns::{self, is_one_short, is_text};
use super::comments::comment_is_row;
use super::header::{Block, HeadingKind, count_up, first_alone_quoted};
use super::names::{Series, has_digit, is_id_name, is_label_name};
use super::numbers::{Edge, NamedColumns, Numbers, ORDINARY_ODDS, Values};
use super::{SampleLine, separator_of};
use crate::error::{Error, ErrorKind, quoted};
use crate::grid::Cell;
use crate::read::cell::number::{DecimalMark, Grammar, is_grouped, trim};
use crate::read::options::InputFormat;
use crate::read::series;
use crate::read::text::delimited::dialect::Dialect;
use crate::read::text::delimited::fields::{Field, Fields, Quotes};
use crate::read::text::delimited::line::Line;

const SAY_HEADER: &str = "say `header=true` for a header, or `header=false` for cells";
const SAY_NUMBERED_HEADER: &str = "say `header=true` for a header, `numbered_header=true` if only some files have one, or `header=false` for cells";
const SAY_LABELS: &str = "say `row_labels=true` for labels, or `row_labels=false` for cells";
const SAY_MARK: &str = "say `decimal=point` or `decimal=comma`";

/// A block as it would be read.
struct Reading<'a, 'b> {
    block: &'b Block<'a>,
    dialect: &'b Dialect,
    numbers: &'b Numbers<'b>,
    /// The names above the cells, if there is a header.
    names: OnceCell<Option<Vec<Field<'a>>>>,
}

type Rule = fn(&Reading<'_, '_>) -> Option<Error>;

/// The more exact of two rules comes first.
const RULES: [Rule; 20] = [
    id_column_is_absent,
    file_of_series,
    cells_in_text_above,
    one_cell_a_line,
    first_row_counts,
    first_row_stands_out,
    header_is_one_short,
    first_column_has_no_name,
    labels_may_be_ids,
    labels_may_be_numbers,
    list_of_labels,
    column_of_text,
    expected_cost_varies,
    first_column_stands_out,
    numbers_under_names,
    subtotals,
    totals_with_an_id,
    rows_of_digits,
    points_may_group_thousands,
    comma_may_be_decimal,
];

const RULES_FOR_LONG_TABLES: [Rule; 4] = [
    id_column_is_absent,
    cells_in_text_above,
    long_header_is_in_another_order,
    points_may_group_thousands,
];

const RULES_FOR_SERIES: [Rule; 12] = [
    id_column_is_absent,
    cells_in_text_above,
    names_may_be_channels,
    first_row_counts,
    first_row_stands_out,
    header_is_one_short,
    first_column_has_no_name,
    labels_may_be_numbers,
    column_of_text,
    first_column_stands_out,
    points_may_group_thousands,
    comma_may_be_decimal,
];

pub(super) fn first(block: &Block<'_>, dialect: &Dialect) -> Option<Error> {
    let rules = match block.options.format {
        Some(InputFormat::Long) => &RULES_FOR_LONG_TABLES[..],
        _ if block.options.has_series_in_rows() => &RULES_FOR_SERIES,
        _ => &RULES,
    };
    with_reading(block, dialect, |reading| rules.iter().find_map(|rule| rule(reading)))
}

/// Whether bare rows of digits and commas can raise no doubt, going by their first few cells.
pub(crate) fn starts_without_pattern(text: &[u8]) -> bool {
    let Some(end) = memchr(b'\n', text) else { return false };
    let mut top = Fields::new(&text[..end], b',');
    let mut next_number = || top.next().and_then(|field| field.whole_number());
    let (corner, beside, _, fourth) = (next_number(), next_number(), next_number(), next_number());
    let below = Fields::new(&text[end + 1..], b',').get(0).whole_number();
    let after_corner = corner.and_then(|corner| corner.checked_add(1));
    fourth.is_some() && beside != after_corner && below != after_corner
}

pub(super) fn ends_with_total_column(block: &Block<'_>, dialect: &Dialect) -> bool {
    with_reading(block, dialect, |reading| reading.with_named_columns(|it| it.ends_with_totals()))
        == Some(true)
}

/// For text with no rows after it.
pub(super) fn in_text_alone(block: &Block<'_>) -> Option<Error> {
    block.above.iter().find_map(|line| {
        let dialect = Dialect::plain(separator_of(&[line.text]), block.options);
        let cols = dialect.cells(line.text).count();
        (cols > 1).then(|| cells_in_line(block, line, &dialect, cols))?
    })
}

fn with_reading<T>(
    block: &Block<'_>,
    dialect: &Dialect,
    ask: impl FnOnce(&Reading<'_, '_>) -> T,
) -> T {
    with_numbers(block, dialect, |numbers| {
        ask(&Reading { block, dialect, numbers, names: OnceCell::new() })
    })
}

fn with_numbers<T>(block: &Block<'_>, dialect: &Dialect, ask: impl FnOnce(&Numbers<'_>) -> T) -> T {
    let (blocked, grouping) = (&block.options.blocked, block.options.decimal.is_some());
    let number = |cell: Field<'_>| match (Grammar { blocked, mark: dialect.mark, grouping })
        .cell(cell.text())
    {
        Ok(Cell::Int(value)) => value as f64,
        Ok(Cell::Decimal(value)) => value,
        _ => f64::NAN,
    };
    let row = |row: usize, most| {
        dialect.cells(block.rows[row]).take(most).map(number).collect::<Values>()
    };
    let id = |row: usize| dialect.id_of(block.rows[row]);
    let starts_grid = |row: usize| row > 0 && id(row).text() != id(row - 1).text();
    ask(&Numbers {
        rows: block.rows.len(),
        is_whole: block.is_whole,
        row: &row,
        starts_grid: &starts_grid,
    })
}

impl<'a> Reading<'a, '_> {
    fn names(&self) -> Option<&[Field<'a>]> {
        let Self { block, dialect, .. } = *self;
        let names = || {
            let header = block.header()?;
            let unnamed = is_one_short(block, header, dialect).then(Field::default);
            let names = unnamed.into_iter().chain(block.fields(header.text)).enumerate();
            let names = names.filter(|(column, _)| !dialect.is_set_apart(*column));
            let cols = dialect.cells(block.rows[0]).count();
            Some(names.skip(dialect.labels).take(cols).map(|(_, name)| name).collect())
        };
        self.names.get_or_init(names).as_deref()
    }

    fn with_named_columns<T>(&self, ask: impl FnOnce(&NamedColumns<'_>) -> T) -> Option<T> {
        let names: Vec<_> = self.names()?.iter().map(Field::text).collect();
        Some(ask(&NamedColumns {
            names: &names,
            numbers: self.numbers,
            options: self.block.options,
        }))
    }

    fn asks_of_header(&self) -> bool {
        self.block.options.header.is_none() && !self.block.has_adjacent_header()
    }

    fn asks_of_labels(&self) -> bool {
        self.block.options.row_labels.is_none()
    }

    fn has_guessed_labels(&self) -> bool {
        self.asks_of_labels() && self.dialect.labels > 0
    }

    /// The name above the first column that is not set apart.
    fn corner(&self) -> Field<'a> {
        let corner = |heading: super::header::Heading<'a>| self.dialect.fields(heading.text).next();
        self.block.heading.and_then(corner).unwrap_or_default()
    }

    fn labels(&self) -> impl Iterator<Item = Field<'a>> + Clone {
        columns::labels(self.block, self.dialect)
    }

    fn cells(&self) -> impl Iterator<Item = Field<'a>> + Clone {
        self.block.rows.iter().flat_map(|row| self.dialect.cells(row))
    }

    fn has_cols(&self, cols: usize) -> bool {
        self.dialect.cells(self.block.rows[0]).take(cols + 1).count() == cols
    }
}

fn id_column_is_absent(reading: &Reading<'_, '_>) -> Option<Error> {
    let name =
        reading.block.options.id_column.as_ref().filter(|_| reading.dialect.id_column.is_none())?;
    Some(Error::bad_setting(ErrorKind::Input, "id_column", format!("{name} is in no header")))
}

fn file_of_series(reading: &Reading<'_, '_>) -> Option<Error> {
    (reading.block.is_from_ucr_archive() && reading.asks_of_labels()).then(|| {
        Error::doubt(
            "the file is named as in the UCR archive, so its rows could be labelled time series, or a grid",
            "run pathsum dtw for series, or say `row_labels=false` for a grid",
        )
    })
}

/// `time,x,y` above the rows, or one id for several of them.
fn names_may_be_channels(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, numbers, .. } = *reading;
    let heading = block.heading.filter(|_| block.options.series.is_none())?;
    let has_long_rows =
        dialect.id_column.is_some() && (1..numbers.rows).any(|row| !(numbers.starts_grid)(row));
    // Rows of unequal lengths need not fill the header.
    let is_header = block.fields(heading.text).width() + 1 >= block.fields(block.rows[0]).width();
    let names: Vec<_> =
        dialect.cells(heading.text).filter(|name| is_header && !name.is_empty()).collect();
    (has_long_rows || series::may_name_channels(names.iter().map(Field::text)))
        .then(series::doubt_about_rows)
}

/// `1950 kg,2010 kg`, `X,X,X` or `# 5,6` above the rows.
fn cells_in_text_above(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    if block.above.iter().all(|line| !matches!(line.kind, Line::Fields | Line::Comment)) {
        return None;
    }
    let cols = dialect.cells(block.rows[0]).count();
    block.above.iter().find_map(|line| cells_in_line(block, line, dialect, cols))
}

fn cells_in_line<'a>(
    block: &Block<'a>,
    line: &SampleLine<'a>,
    dialect: &Dialect,
    cols: usize,
) -> Option<Error> {
    let is_header = block.heading.is_some_and(|it| {
        it.kind == HeadingKind::Header && trim(line.text).ends_with(trim(it.text))
    });
    let has_blank_corner = dialect.labels > 0 && block.fields(line.text).get(0).is_empty();
    if block.options.header == Some(true) || is_header || has_blank_corner {
        return None;
    }
    let mut cells = dialect.cells(line.text).filter(|field| !field.is_empty());
    let (first, count) = (cells.clone().next().unwrap_or_default(), cells.clone().count());
    let what = match line.kind {
        // A lone `#` up here is an empty comment.
        Line::Comment
            if trim(line.text) != b"#"
                && comment_is_row(line.text, dialect, Some(cols), block.options) =>
        {
            "a comment or a row"
        }
        Line::Fields if count < cols.min(2) || block.is_rule(line.text) => return None,
        Line::Fields if Series::of(cells.clone()).is_some_and(|it| !it.counts_after_name()) => {
            "text, or numbers with text around them"
        }
        Line::Fields
            if count > 1
                && count == cols
                && dialect.id_column.is_none()
                && cells.all(|it| it.text() == first.text()) =>
        {
            "text, or a row of blocked cells"
        }
        _ => return None,
    };
    let hint = match str::from_utf8(line.text) {
        Ok(_) if line.kind == Line::Comment => {
            "for a comment, pass it with `skip_rows` or put a word after the #; for a row, remove the #, or name it as a blocked cell with `blocked`"
        }
        Ok(_) => {
            "say `header=true` to skip it; for a row, write plain numbers, or name a blocked cell with `blocked`"
        }
        Err(_) => "it is not UTF-8, so name its encoding with `encoding`",
    };
    Some(Error::doubt(format!("the line {} could be {what}", quoted(trim(line.text))), hint))
}

/// `row,col,value`
fn one_cell_a_line(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, .. } = *reading;
    // A coordinate may have been taken for a label.
    let labels = dialect.labels.saturating_sub(usize::from(reading.has_cols(2)));
    let is_long = block.options.format.is_none()
        && with_numbers(block, &Dialect { labels, ..*dialect }, |numbers| numbers.lists_places());
    is_long.then(|| {
        Error::doubt(
            "each line could be a row of the grid, or one cell with its row and column",
            "say `format=csv` for rows, or `format=long` for cells",
        )
    })
}

fn long_header_is_in_another_order(reading: &Reading<'_, '_>) -> Option<Error> {
    let [first, second, third] = reading.names()? else { return None };
    let is_misordered = first.is_among(&["col", "column"])
        || second.is_named("row")
        || third.is_among(&["row", "col", "column", "x", "y"]);
    (is_misordered && reading.block.options.header.is_none()).then(|| {
        Error::doubt(
            "the columns could be row, column and value, but the header suggests another order",
            "say `header=true` to read them as they stand, or reorder them",
        )
    })
}

/// `0,1,2`, as pandas names columns, or `2021,2022,2023`.
fn first_row_counts(reading: &Reading<'_, '_>) -> Option<Error> {
    let Reading { block, dialect, numbers, .. } = *reading;
    // Labelled rows seldom come without a header.
    let odds_from_one = (dialect.labels > 0).then_some(ORDINARY_ODDS);
    let counts_after_gap = || {
        let mut fields = block.fields(block.rows[0]).peekable();
        fields.next_if(Field::is_empty)?;
        let from = fields.peek()?.whole_number()?;
        Some(count_up(&mut fields, from) >= if from <= 1 { 2 } else { 3 })
    };
    let counts = numbers.counts_up(Edge::Top, odds_from_one)
        || block.options.blocked.missing && counts_after_gap() == Some(true)
        || count_up(&mut block.fields(block.rows[0]), 0) > 0 && block.has_only_decimals_below();
    let starts_at_zero = block.rows[0].starts_with(b"0");
    let is_open = block.options.numbered_header.is_none() || !starts_at_zero;
    (counts && is_open && reading.asks_of_header()).then(|| {
        let hint = if starts_at_zero { SAY_NUMBERED_HEADER } else { SAY_HEADER };
        Error::doubt("the first row counts up, so it could be a header or cells", hint)
    })
}

/// The first row alone is quoted and could name the columns, or alone has a word for its label.
fn first_row_stands_out(reading: &Reading<'_, '_>) -> Option<Error> {
    let are_distinct = |mut names: Vec<_>| {
        names.sort_unstable();
        names.is_sorted_by(|a, b| a < b)
    };
    let block = reading.block;
    let (first, others @ [_, ..]) = block.rows.split_first()? else { return None };
    let ends_quoted = |row: &&[u8]| trim(row).ends_with(b"\"");
    let is_quoted_number =
        |it: Field<'_>| it.quotes == Quotes::Closed && it.whole_number().is_some();
    let is_quoted = ends_quoted(first)
        && !others.iter().any(ends_quoted)
        && reading.dialect.cells(first).all(is_quoted_number)
        && are_distinct(reading.dialect.cells(first).map(|it| it.whole_number()).collect());
    let has_own_label = reading.dialect.labels > 0
        && reading.labels().enumerate().all(|(row, label)| block.is_value(&label) == (row > 0));
    ((is_quoted || has_own_label) && reading.asks_of_header()).then(|| {
        Error::doubt(
            "the first row is written unlike the others, so it could be a header or cells",
            SAY_HEADER,
        )
    })
}
