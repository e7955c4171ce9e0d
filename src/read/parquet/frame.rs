//! A table of numbers as one grid, as `DataFrame.to_parquet` saves it.

use parquet::file::metadata::FileMetaData;
use serde_json::Value;

use super::Table;
use super::arrow_types::spans_of_time;
use super::column::Column;
use super::rows::write_fields;
use super::schema::{Field, Node};
use super::value::Meaning;
use crate::error::{Error, Result, Warning, quoted};
use crate::read::bytes::Cursor;
use crate::read::intake::{Intake, Pause};
use crate::read::options::{InputFormat, ReadOptions};
use crate::read::record::Record;
use crate::read::text::delimited::COORDINATE_NAMES;
use crate::read::text::json::{self, after_key};
use crate::read::usage::Usage;

/// The names of columns that seldom hold costs.
const LABEL_NAMES: [&str; 6] = ["id", "grid_id", "index", "level_0", "row", "unnamed: 0"];

pub(super) struct FrameLayout {
    /// Those of the cells, and then those of the kept fields.
    pub leaves: Vec<usize>,
    cols: usize,
    kept: Vec<Field>,
    warning: Option<Warning>,
}

impl FrameLayout {
    pub fn of(fields: Vec<Field>, file: &FileMetaData, options: &ReadOptions) -> Result<Self> {
        if options.format == Some(InputFormat::Long) || options.id_column.is_some() {
            let error = Error::input("a Parquet file of numbers is one grid");
            return Err(error.with_hint("for `format=long` or `id_column`, save it as CSV"));
        }
        let (index, mut layout) = (
            pandas_index(file),
            Self { leaves: Vec::new(), cols: 0, kept: Vec::new(), warning: None },
        );
        let spans = note(file, "ARROW:schema").and_then(spans_of_time).unwrap_or_default();
        let mut cell_names = Vec::new();
        for field in fields {
            let name = field.name.as_bytes();
            match field.node {
                _ if options.keep.iter().any(|path| after_key(path, name).is_some()) => {
                    layout.kept.push(field)
                }
                _ if index.contains(&field.name) || name.starts_with(b"__index_level_") => {}
                Node::Leaf(leaf)
                    if Meaning::is_number(&file.schema_descr().column(leaf))
                        && !spans.contains(&field.name) =>
                {
                    layout.leaves.push(leaf);
                    cell_names.push(field.name);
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
        layout.warning = lookalike(&cell_names);
        layout.cols = layout.leaves.len();
        if layout.cols == 0 {
            return Err(Error::input("the table has no column of numbers or of grids"));
        }
        layout.kept.iter_mut().for_each(|field| field.node.renumber(&mut layout.leaves));
        Ok(layout)
    }
}

fn lookalike(names: &[String]) -> Option<Warning> {
    let is_among = |name: &str, all: &[&str]| all.iter().any(|it| name.eq_ignore_ascii_case(it));
    if let [first, second, _] = names
        && COORDINATE_NAMES.iter().any(|pair| is_among(first, pair) && is_among(second, pair))
    {
        let fact = "the columns suggest one cell a row, but each row was read as a row of the grid";
        return Some(Warning::new(
            fact,
            "pivot the table, or save it as CSV and say `format=long`",
        ));
    }
    let label = names.iter().find(|name| is_among(name, &LABEL_NAMES))?;
    let fact = format!("the column {} was read as cells", quoted(label.as_bytes()));
    Some(Warning::new(fact, "leave it out of the grid with `keep`"))
}

fn note<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a str> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)?.value.as_deref()
}

/// The columns that pandas says are its index. A plain range is described there, and not stored.
fn pandas_index(file: &FileMetaData) -> Vec<String> {
    let names = || {
        let description: Value = serde_json::from_str(note(file, "pandas")?).ok()?;
        let columns = description.get("index_columns")?.as_array()?;
        Some(columns.iter().filter_map(Value::as_str).map(String::from).collect())
    };
    names().unwrap_or_default()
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

    pub fn read(&mut self, intake: &mut Intake, record: &mut Record) -> Result<Pause> {
        let (Table { options, memory, sizes, metadata, .. }, layout) = (self.table, self.layout);
        let mut no_bytes = Vec::new();
        let cursor = Cursor::of_bytes(&mut no_bytes, *memory, sizes);
        if self.next_group == 0 {
            record.usage = Usage::ARRAY;
            record.warnings.extend(layout.warning.clone());
            intake.start(&cursor);
            intake.buffer.set_cols(layout.cols);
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
            let row = intake.rows();
            if row == 0 {
                let mut kept = Vec::new();
                write_fields(&layout.kept, &mut self.columns, &mut kept, *memory)?;
                json::read_kept(&mut cursor.over(&mut kept), options, record)?;
            }
            for (col, column) in self.columns[..layout.cols].iter_mut().enumerate() {
                let (value, blocked) = column.next_value()?;
                intake.buffer.push(value.to_cell(blocked, (row, col))?);
            }
            self.rows_left -= 1;
            intake.end_row()?;
            if intake.is_strip_due(&cursor)? {
                return Ok(Pause::Strip);
            }
        }
    }
}
