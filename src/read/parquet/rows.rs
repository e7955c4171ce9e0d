//! Reads a table that has a record in each row.

use super::column::Column;
use super::grid::GridReader;
use super::schema::{Field, Node, RowLayout};
use super::value::Value;
use super::{Table, TablePart};
use crate::error::{Error, Result, unless_fatal};

use crate::memory::MemoryLimit;
use crate::read::bytes::Cursor;
use crate::read::record::{Id, MAX_ID_BYTES, Record};
use crate::read::records::{Run, RunRecord};
use crate::read::row_sink::{Pause, RowSink};
use crate::read::text::json::{self, Cases};
use crate::read::usage::Usage;

pub(super) struct RowReader<'a> {
    table: &'a Table,
    layout: &'a RowLayout,
    /// The row group and the row that the columns are at.
    place: Option<(usize, usize)>,
    columns: Vec<Column>,
    /// The latest row, without a grid that is read directly.
    json: Vec<u8>,
    grid: GridReader,
    is_paused: bool,
    cases: Option<Cases>,
}

impl<'a> RowReader<'a> {
    pub fn new(table: &'a Table, layout: &'a RowLayout) -> Self {
        let (place, columns, json, grid, is_paused, cases) = Default::default();
        Self { table, layout, place, columns, json, grid, is_paused, cases }
    }

    pub fn has_cases(&self) -> bool {
        self.cases.as_ref().is_some_and(Cases::has_next)
    }

    /// The inner error costs only this record.
    #[inline]
    pub fn read(
        &mut self,
        part: &mut TablePart,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Result<Option<Pause>>> {
        let read = if self.has_cases() {
            return Ok(self.read_case(sink, record));
        } else if self.is_paused {
            self.read_grid(sink)
        } else {
            self.move_to(part)?;
            part.rows.start += 1;
            self.read_row(sink, record)?
        };
        let read = unless_fatal(read)?;
        self.is_paused = matches!(read, Ok(Some(Pause::Strip)));
        if !self.is_paused {
            self.finish_row(part, read.is_err())?;
        }
        Ok(read)
    }

    /// For rows that have only a plain grid and perhaps an id. A part's last row is left, since the
    /// end of a row group is checked there.
    pub fn read_run(&mut self, part: &mut TablePart, run: Run<'_>, mut add: impl FnMut(RunRecord)) {
        let is_plain = self.layout.grid.is_some()
            && (self.layout.has_only_id || self.layout.fields.is_empty());
        if !is_plain || self.place != Some((part.group, part.rows.start)) {
            return;
        }
        let [grids, id @ ..] = &mut self.columns[..] else { return };
        let most = run
            .most_records
            .min(part.rows.len() - 1)
            .min(grids.repetitions().len() / self.grid.cells().max(1));
        let is_simple = |id: &&[u8]| id.is_ascii() && id.len() <= MAX_ID_BYTES;
        let most =
            id.first().map_or(most, |id| id.texts().take(most).take_while(is_simple).count());
        let Some((first, count)) = self.grid.read_run(grids, run, most) else {
            return;
        };
        let mut ids = id.first().map(Column::texts);
        for index in 0..count {
            let id = ids.as_mut().and_then(|ids| Id::string(ids.next()?).ok());
            add(RunRecord::new(Usage::JSON, id, first.after(index)));
        }
        drop(ids);
        id.iter_mut().for_each(|id| id.skip_values(count));
        part.rows.start += count;
        self.place = Some((part.group, part.rows.start));
    }

    #[inline]
    fn read_row(
        &mut self,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Result<Option<Pause>>> {
        let (Table { options, memory, sizes, .. }, layout) = (self.table, self.layout);
        let has_grid = match layout.grid {
            Some(levels) => self.columns[0].definition()? >= levels.grid,
            None => false,
        };
        let read = if layout.has_only_id && has_grid {
            record.usage = Usage::JSON;
            match self.columns[1].next_value()?.0 {
                Value::Text(id) => Id::string(&id).map(|id| record.id = Some(id)),
                _ => Ok(()),
            }
        } else {
            self.json.clear();
            write_fields(&layout.fields, &mut self.columns, &mut self.json, *memory)?;
            let mut cursor = Cursor::of_bytes(&mut self.json, *memory, sizes);
            if options.has_cases() {
                let cases = Cases::new(&mut cursor, 0, options).flatten();
                return Ok(cases.map(|cases| self.cases = Some(cases)).map(|()| None));
            }
            json::read_object(&mut cursor, options, has_grid, sink, record)
        };
        if has_grid && read.is_ok() {
            return Ok(self.read_grid(sink));
        }
        if layout.grid.is_some() {
            self.columns[0].next_value()?;
        }
        Ok(match read {
            Err(_) if layout.grid.is_some() && !has_grid => {
                Err(Error::input("the record's grid is null"))
            }
            read => read.map(|()| Some(Pause::End)),
        })
    }

    /// Starts the plain grid, or goes on with it.
    #[inline]
    fn read_grid(&mut self, sink: &mut RowSink) -> Result<Option<Pause>> {
        let Some(levels) = self.layout.grid else { return Ok(None) };
        let cursor = Cursor::of_bytes(&mut self.json, self.table.memory, self.table.sizes);
        let read = if self.is_paused { GridReader::read_on } else { GridReader::read };
        read(&mut self.grid, &mut self.columns[0], levels, &cursor, sink).map(Some)
    }

    fn read_case(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Option<Pause>> {
        let Some(cases) = &mut self.cases else { return Ok(None) };
        let cursor = Cursor::of_bytes(&mut self.json, self.table.memory, self.table.sizes);
        cases.read(&cursor, sink, record).map(|()| Some(Pause::End))
    }

    #[inline]
    fn move_to(&mut self, part: &TablePart) -> Result<()> {
        let row = match self.place {
            Some((group, row)) if group == part.group => row,
            _ => {
                self.columns.clear();
                self.columns = self.table.columns(part.group)?;
                0
            }
        };
        if row < part.rows.start {
            self.columns
                .iter_mut()
                .try_for_each(|column| column.skip_rows(row..part.rows.start))?;
        }
        self.place = Some((part.group, part.rows.start + 1));
        Ok(())
    }

    #[inline]
    fn finish_row(&mut self, part: &TablePart, has_failed: bool) -> Result<()> {
        if has_failed && self.layout.grid.is_some() {
            self.columns[0].finish_row()?;
        }
        if part.rows.start as i64 == self.table.metadata.row_group(part.group).num_rows() {
            self.columns.iter_mut().try_for_each(Column::check_end)?;
        }
        Ok(())
    }
}

/// Consumes the entries of some fields for one object, and writes it as JSON.
pub(super) fn write_fields(
    fields: &[Field],
    columns: &mut [Column],
    out: &mut Vec<u8>,
    memory: MemoryLimit,
) -> Result<()> {
    out.push(b'{');
    for (index, field) in fields.iter().enumerate() {
        out.extend_from_slice(if index > 0 { b"," } else { b"" });
        out.extend_from_slice(field.key.as_bytes());
        write_node(&field.node, columns, out, memory)?;
    }
    out.push(b'}');
    Ok(())
}

fn write_node(
    node: &Node,
    columns: &mut [Column],
    out: &mut Vec<u8>,
    memory: MemoryLimit,
) -> Result<()> {
    let first = node.leaves().start;
    let word: &[u8] = match (node, columns[first].definition()?) {
        (Node::Leaf(_), _) => {
            columns[first].next_value()?.0.write_json(out);
            return Ok(());
        }
        (Node::Tensor { tensor, storage }, _) => {
            let mut write = |node| {
                let mut list = Vec::new();
                write_node(node, columns, &mut list, memory).map(|()| list)
            };
            let (values, shape) = match &**storage {
                Node::Struct { fields, .. } => (write(&fields[0].node)?, write(&fields[1].node)?),
                list => (write(list)?, Vec::new()),
            };
            return tensor.write_json(&values, &shape, out, memory);
        }
        (Node::Struct { defined, .. } | Node::List { defined, .. }, level) if level < *defined => {
            b"null"
        }
        (Node::List { defined, .. }, level) if level == *defined => b"[]",
        (Node::Struct { fields, .. }, _) => return write_fields(fields, columns, out, memory),
        (Node::List { repeats, item, .. }, _) => {
            out.push(b'[');
            write_node(item, columns, out, memory)?;
            while columns[first].repetition()? >= *repeats {
                memory.check(2 * out.len(), "a Parquet row this large")?;
                out.push(b',');
                write_node(item, columns, out, memory)?;
            }
            out.push(b']');
            return Ok(());
        }
    };
    out.extend_from_slice(word);
    // Each leaf below has one entry that says so.
    columns[node.leaves()].iter_mut().try_for_each(|column| column.next_value().map(drop))
}
