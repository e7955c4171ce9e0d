//! How a grid's rows are written.

use super::dividers::Dividers;
use super::fields::{Field, Fields};
use super::kept::KeptColumns;
use super::series::SeriesRows;
use crate::read::cell::number::DecimalMark;
use crate::read::options::ReadOptions;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    /// Rows up to a blank line, or to a change in the id column.
    Rows(Dialect),
    /// A size line, then that many rows.
    Sized,
    Table(Table),
    /// A time series in each row.
    Series(SeriesRows),
}

/// Decided once for a grid, by [`super::sniff`]. A row that disagrees is an error.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Dialect {
    /// A space stands for any run of blanks.
    pub separator: u8,
    /// How many separators end every row.
    pub trailing: usize,
    pub mark: DecimalMark,
    pub id_column: Option<usize>,
    pub expected_column: Option<usize>,
    pub total_column: Option<usize>,
    /// That of the class of a series.
    pub label_column: Option<usize>,
    pub kept: KeptColumns,
    /// How many of the first columns, not counting those that are set apart, are labels.
    pub labels: usize,
    /// Whether every label has a digit, so that none looks like that of a total.
    pub has_numbered_labels: bool,
    /// The number of names in a header that serves many grids.
    pub header_width: Option<usize>,
    pub dividers: Dividers,
}

/// A table with one record a row, and the grid as JSON in one column.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Table {
    pub separator: u8,
    pub width: usize,
    pub grid: usize,
    pub id: Option<usize>,
    pub expected: Option<usize>,
    /// The columns of [`PathKey::ALL`](crate::read::record::PathKey::ALL).
    pub path: [Option<usize>; 3],
    pub kept: KeptColumns,
}

impl Dialect {
    pub fn plain(separator: u8, options: &ReadOptions) -> Self {
        Self {
            separator,
            trailing: 0,
            mark: options.decimal.unwrap_or(DecimalMark::Point),
            id_column: None,
            expected_column: None,
            total_column: None,
            label_column: None,
            kept: KeptColumns::default(),
            labels: 0,
            has_numbered_labels: false,
            header_width: None,
            dividers: Dividers::default(),
        }
    }

    /// The number of fields in a row that are not cells.
    #[inline]
    pub fn names(&self) -> usize {
        let is_own =
            |column: Option<usize>| usize::from(column.is_some_and(|it| !self.kept.has(it)));
        self.labels
            + self.kept.count()
            + self.named_columns().into_iter().map(is_own).sum::<usize>()
    }

    #[inline]
    fn named_columns(&self) -> [Option<usize>; 4] {
        [self.id_column, self.expected_column, self.total_column, self.label_column]
    }

    /// Whether the header gives a column another purpose than cells or labels.
    #[inline]
    pub fn is_set_apart(&self, column: usize) -> bool {
        self.named_columns().contains(&Some(column)) || self.kept.has(column)
    }

    /// Whether no cell comes before a field that is not one.
    #[inline]
    pub fn names_come_first(&self) -> bool {
        self.named_columns()
            .into_iter()
            .fold(self.kept.last(), Ord::max)
            .is_none_or(|last| last < self.names())
    }

    /// Empty when there is no id column.
    #[inline]
    pub fn id_of<'a>(&self, line: &'a [u8]) -> Field<'a> {
        let id = self.id_column.map(|column| Fields::new(line, self.separator).get(column));
        id.unwrap_or_default()
    }

    /// A row's labels, then its cells.
    pub fn fields<'a>(&self, line: &'a [u8]) -> impl Iterator<Item = Field<'a>> + Clone {
        let fields = Fields::new(line, self.separator).enumerate();
        fields.filter(|(column, _)| !self.is_set_apart(*column)).map(|(_, field)| field)
    }

    pub fn cells<'a>(&self, line: &'a [u8]) -> impl Iterator<Item = Field<'a>> + Clone {
        let mut line = line;
        for _ in 0..self.trailing {
            line = without_trailing(line, self.separator).unwrap_or(line);
        }
        self.fields(line).skip(self.labels)
    }
}

/// The line without the separator that ends it, if one does.
pub(super) fn without_trailing(line: &[u8], separator: u8) -> Option<&[u8]> {
    let last = line.iter().rposition(|&byte| byte == separator || !b" \t".contains(&byte))?;
    (line[last] == separator && separator != b' ').then(|| &line[..last])
}
