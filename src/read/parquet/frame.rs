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
            Self { leaves: Vec::new(), cols: 0, kept: Vec::new(), names: Vec::new() },
        );
        let mut has_labels = options.row_labels == Some(true);
        for field in fields {
            let name = field.name.as_bytes();
            match field.node {
                _ if options.keep.iter().any(|path| after_key(path, name).is_some()) => {
                    layout.kept.push(field)
                }
                _ if index.contains(&field.name) || name.starts_with(b"__index_level_") => {}
                _ if std::mem::take(&mut has_labels) => {}
                Node::Leaf(leaf)
                    if Meaning::is_number(&file.schema_descr().column(leaf))
                        && !field.is_span_of_time =>
                {
                    layout.leaves.push(leaf);
                    layout.names.push(field.name);
                }
                _ => {
                    let why = format!(
                        r#"no column is named "grid", "matrix" or "input", and {} does not hold numbers"#,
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

    pub fn read(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Pause> {
        let is_first = self.next_group == 0;
        let pause = self.read_rows(sink, record)?;
        if is_first && sink.buffer.rows() > 0 {
            self.layout.check_for_doubts(
                sink.buffer.strip(),
                pause == Pause::End,
                &self.table.options,
            )?;
        }
        Ok(pause)
    }

    fn read_rows(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Pause> {
        let (Table { options, memory, sizes, metadata, .. }, layout) = (self.table, self.layout);
        let mut no_bytes = Vec::new();
        let cursor = Cursor::of_bytes(&mut no_bytes, *memory, sizes);
        if self.next_group == 0 {
            record.usage = Usage::FRAME;

            sink.start(&cursor);
            sink.buffer.set_cols(layout.cols);
        }
        loop {
            while self.rows_left == 0 {
                self.columns.drain(..).take(layout.cols).try_for_each(|mut it| it.check_end())?;
                let Some(group) = metadata.row_groups().get(self.next_group) else {
                    return Ok(Pause::End);
                };
                self.columns = self.table.columns(self.next_group)?;
                self.rows_left = group.num_rows();
                self.next_group += 1;
            }
            let row = sink.rows();
            if row == 0 {
                let mut kept = Vec::new();
                write_fields(&layout.kept, &mut self.columns, &mut kept, *memory)?;
                json::read_kept(&mut cursor.over(&mut kept), options, record)?;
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
    }
}
