//! A table of numbers as one grid, as `DataFrame.to_parquet` saves it.

use parquet::file::metadata::FileMetaData;

use super::Table;
use super::arrow_types::ArrowSchema;
use super::column::Column;
use super::rows::write_fields;
use super::schema::{Field, Node, note};
use super::value::Meaning;
use crate::error::{Error, Result, quoted};
use crate::grid::{Cell, Strip};
use crate::memory::MemoryLimit;
use crate::read::bytes::Cursor;
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::Record;
use crate::read::row_sink::{Pause, RowSink};
use crate::read::series::{self, LABEL_NAMES, SeriesForm};
use crate::read::text::delimited::{NamedColumns, Numbers};
use crate::read::text::json::{self, after_key};
use crate::read::usage::Usage;

/// So many rows are looked at for columns that hold no cells.
const SAMPLE_ROWS: usize = 100;

pub(super) struct FrameLayout {
    /// Those of the cells, and then those of the kept fields.
    pub leaves: Vec<usize>,
    cols: usize,
    kept: Vec<Field>,
    names: Vec<String>,
    /// Set if each row is a series, with the places among the leaves of its id and its label.
    series_names: Option<[Option<usize>; 2]>,
}

impl FrameLayout {
    pub fn of(
        fields: Vec<Field>,
        file: &FileMetaData,
        arrow: &ArrowSchema,
        options: &ReadOptions,
    ) -> Result<Self> {
        if options.format == Some(InputFormat::Long) || options.id_column.is_some() {
            let error = Error::input("a Parquet file of numbers is one grid");
            return Err(error.with_hint("for `format=long` or `id_column`, save it as CSV"));
        }
        let (index, mut layout) = (
            pandas_index(file, arrow)?,
            Self {
                leaves: Vec::new(),
                cols: 0,
                kept: Vec::new(),
                names: Vec::new(),
                series_names: None,
            },
        );
        let mut has_labels = options.row_labels == Some(true);
        let (has_series, mut id, mut label) = (options.has_series_in_rows(), None, None);
        let is_among =
            |name: &str, names: &[&str]| names.iter().any(|it| name.eq_ignore_ascii_case(it));
        let has_label_name =
            fields.len() > 1 && fields.iter().any(|it| is_among(&it.name, &LABEL_NAMES));
        for field in fields {
            let (name, is_first) = (field.name.as_bytes(), layout.leaves.is_empty());
            let is_number = |leaf| Meaning::is_number(&file.schema_descr().column(leaf));
            match field.node {
                _ if options.keep.iter().any(|path| after_key(path, name).is_some()) => {
                    layout.kept.push(field)
                }
                Node::Leaf(leaf)
                    if has_series
                        && has_label_name
                        && label.is_none()
                        && is_among(&field.name, &LABEL_NAMES) =>
                {
                    (label, has_labels) = (Some(leaf), has_labels && !is_first);
                }
                Node::Leaf(leaf)
                    if has_series && is_first && !has_labels && is_among(&field.name, &["id"]) =>
                {
                    id = Some(leaf)
                }
                _ if index.contains(&field.name) || name.starts_with(b"__index_level_") => {}
                Node::Leaf(leaf)
                    if has_series
                        && is_first
                        && (has_labels || label.is_none() && !is_number(leaf)) =>
                {
                    (*(if has_label_name { &mut id } else { &mut label }), has_labels) =
                        (Some(leaf), false);
                }
                _ if std::mem::take(&mut has_labels) => {}
                Node::Leaf(leaf) if is_number(leaf) && !field.is_span_of_time => {
                    layout.leaves.push(leaf);
                    layout.names.push(field.name);
                }
                _ => {
                    let usual = if options.rules.is_series {
                        r#""series""#
                    } else {
                        r#""grid", "matrix" or "input""#
                    };
                    let why = format!(
                        r#"no column is named {usual}, and {} does not hold numbers"#,
                        quoted(name)
                    );
                    let hint = "name the column of grids with `grid_key`, or leave this one out with `keep`";
                    return Err(Error::input(why).with_hint(hint));
                }
            }
        }

        layout.cols = layout.leaves.len();
        if layout.cols == 0 {
            return Err(Error::input("the table has no column of numbers or of grids"));
        }
        layout.kept.iter_mut().for_each(|field| field.node.renumber(&mut layout.leaves));
        if has_series && (layout.cols > 1 || options.series.is_some()) {
            if options.series.is_none()
                && series::may_name_channels(layout.names.iter().map(String::as_bytes))
            {
                return Err(series::doubt_about_rows());
            }
            let add = |leaf| {
                layout.leaves.push(leaf?);
                Some(layout.leaves.len() - 1)
            };
            layout.series_names = Some([id, label].map(add));
        }
        Ok(layout)
    }
}

impl FrameLayout {
    /// Holds a frame's first rows to the rules for text under a header.
    fn check_for_doubts(
        &self,
        first: Strip<'_>,
        is_whole: bool,
        options: &ReadOptions,
    ) -> Result<()> {
        let number = |index| match first.cell(index) {
            Cell::Int(value) => value as f64,
            Cell::Decimal(value) => value,
            Cell::Blocked => f64::NAN,
        };
        let numbers = Numbers {
            rows: first.rows.min(SAMPLE_ROWS),
            is_whole: is_whole && first.rows <= SAMPLE_ROWS,
            row: &|row, most| (row * self.cols..).take(most.min(self.cols)).map(number).collect(),
            starts_grid: &|_| false,
        };
        if options.row_labels != Some(false) && numbers.lists_places() {
            return Err(Error::doubt(
                "each row could be a row of the grid, or one cell with its row and column",
                "say `row_labels=false` for rows; for cells, pivot the table or save it as CSV",
            ));
        }
        let names: Vec<_> = self.names.iter().map(String::as_bytes).collect();
        let columns = NamedColumns { names: &names, numbers: &numbers, options };
        if options.totals == Some(true) && columns.ends_with_totals() {
            let error = Error::input(
                "the last column holds totals, which only text and sheets can leave out",
            );
            return Err(error.with_hint("take it out of the grid with `keep`"));
        }
        columns.doubt().map_or(Ok(()), Err)
    }
}

/// The columns that pandas says are its index. A plain range is described there, and not stored.
fn pandas_index(file: &FileMetaData, arrow: &ArrowSchema) -> Result<Vec<String>> {
    // Some writers pass the note on only within Arrow's schema.
    let Some(text) = note(file, "pandas").map(str::as_bytes).or(arrow.note("pandas")) else {
        return Ok(Vec::new());
    };
    let mut text = text.to_vec();
    let mut cursor = Cursor::of_bytes(&mut text, MemoryLimit::default(), Default::default());
    let names = json::values_at(&mut cursor, "index_columns.*").map_err(|_| {
        Error::input("pandas' note cannot be read, so any column could be the frame's index")
            .with_hint("save the frame again")
    })?;
    Ok(names.into_iter().filter(|name| name.is_string).map(|name| name.text.into()).collect())
}

pub(super) struct FrameReader<'a> {
    table: &'a Table,
    layout: &'a FrameLayout,
    columns: Vec<Column>,
    next_group: usize,
    rows_left: i64,
}

impl<'a> FrameReader<'a> {
    pub fn new(table: &'a Table, layout: &'a FrameLayout) -> Self {
        Self { table, layout, columns: Vec::new(), next_group: 0, rows_left: 0 }
    }

    /// Whether another record follows the one that has been read.
    pub fn has_next(&self) -> bool {
        let later_groups = &self.table.metadata.row_groups()[self.next_group..];
        self.layout.series_names.is_some()
            && (self.rows_left > 0 || later_groups.iter().any(|it| it.num_rows() > 0))
    }

    /// The inner error costs only this record.
    pub fn read(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Result<Pause>> {
        if let Some(names) = self.layout.series_names {
            return Ok(self.read_series(names, sink, record)?.map(|()| Pause::End));
        }
        let is_first = self.next_group == 0;
        let pause = self.read_rows(sink, record)?;
        if self.table.options.has_series_in_rows() {
            sink.series_form = Some(SeriesForm::Column);
        } else if is_first && sink.buffer.rows() > 0 {
            self.layout.check_for_doubts(
                sink.buffer.strip(),
                pause == Pause::End,
                &self.table.options,
            )?;
        }
        Ok(Ok(pause))
    }

    fn read_series(
        &mut self,
        [id, label]: [Option<usize>; 2],
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Result<()>> {
        let (Table { options, memory, sizes, .. }, mut no_bytes) = (self.table, Vec::new());
        let cursor = Cursor::of_bytes(&mut no_bytes, *memory, sizes);
        record.usage = Usage::FRAME;
        sink.start(&cursor);
        let is_settled = label.is_some() || options.row_labels.is_some();
        sink.series_form = Some(SeriesForm::Row { starts_with_label: is_settled.then_some(false) });
        if !self.seek_row()? {
            return Ok(Ok(()));
        }
        self.read_kept(&cursor, record)?;
        let mut text_of = |leaf: Option<usize>| -> Result<_> {
            let (Some(leaf), mut json) = (leaf, Vec::new()) else { return Ok(None) };
            self.columns[leaf].next_value()?.0.write_json(&mut json);
            (json != b"null").then(|| json::value_of(&json)).transpose()
        };
        record.id = text_of(id)?;
        record.set_label(text_of(label)?);
        let mut read = Ok(());
        for (col, column) in self.columns[..self.layout.cols].iter_mut().enumerate() {
            let (value, blocked) = column.next_value()?;
            read = read
                .and_then(|()| value.to_cell(blocked, (0, col)))
                .map(|cell| sink.buffer.push(cell));
        }
        self.rows_left -= 1;
        Ok(read.map_err(Error::without_row).and_then(|()| sink.end_row()))
    }

    /// False at the end of the table.
    fn seek_row(&mut self) -> Result<bool> {
        while self.rows_left == 0 {
            self.columns.drain(..).take(self.layout.cols).try_for_each(|mut it| it.check_end())?;
            let Some(group) = self.table.metadata.row_groups().get(self.next_group) else {
                return Ok(false);
            };
            self.columns = self.table.columns(self.next_group)?;
            self.rows_left = group.num_rows();
            self.next_group += 1;
        }
        Ok(true)
    }

    fn read_kept(&mut self, cursor: &Cursor<'_>, record: &mut Record) -> Result<()> {
        let mut kept = Vec::new();
        write_fields(&self.layout.kept, &mut self.columns, &mut kept, self.table.memory)?;
        json::read_kept(&mut cursor.over(&mut kept), &self.table.options, record)
    }

    fn read_rows(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Pause> {
        let (Table { memory, sizes, .. }, layout) = (self.table, self.layout);
        let mut no_bytes = Vec::new();
        let cursor = Cursor::of_bytes(&mut no_bytes, *memory, sizes);
        if self.next_group == 0 {
            record.usage = Usage::FRAME;

            sink.start(&cursor);
            sink.buffer.set_cols(layout.cols);
        }
        while self.seek_row()? {
            let row = sink.rows();
            if row == 0 {
                self.read_kept(&cursor, record)?;
            }
            for (col, column) in self.columns[..layout.cols].iter_mut().enumerate() {
                let (value, blocked) = column.next_value()?;
                sink.buffer.push(value.to_cell(blocked, (row, col))?);
            }
            self.rows_left -= 1;
            sink.end_row()?;
            if sink.is_strip_due(&cursor)? {
                return Ok(Pause::Strip);
            }
        }
        Ok(Pause::End)
    }
}
