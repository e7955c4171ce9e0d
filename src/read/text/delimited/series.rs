//! A table with a time series in each row.

use super::dialect::Dialect;
use super::fields::{Field, Fields};
use super::rows::DelimitedRows;
use crate::error::{Error, Result};
use crate::read::bytes::Cursor;
use crate::read::options::ReadOptions;
use crate::read::record::{Id, Record};
use crate::read::row_sink::{Progress, RowSink};
use crate::read::sequence::Boundary;
use crate::read::series::SeriesForm;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct SeriesRows {
    pub dialect: Dialect,
    /// Whether the first of the dialect's labels names a series, and not its class.
    pub starts_with_id: bool,
    /// Whether a row's first number could still be its class.
    pub is_open: bool,
}

impl SeriesRows {
    /// Reads the row at the cursor.
    pub fn read(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'static>> {
        let rows = DelimitedRows::new(self.dialect, options);
        let line = cursor.line_at(0)?.unwrap_or_default();
        let line = rows.whole_row(cursor, line)?;
        // Files that were joined repeat their header.
        if self.dialect.dividers.has_header(&cursor.bytes()[..line.end]) {
            cursor.consume_line(line);
            record.boundary = Boundary::Text(0);
            return Ok(Progress::NoGrid);
        }
        sink.start(cursor);
        sink.series_form =
            Some(SeriesForm::Row { starts_with_label: (!self.is_open).then_some(false) });
        let read = (rows.copy_from_next(cursor, record))
            .and_then(|()| self.read_names(&cursor.bytes()[..line.end], record))
            .and_then(|()| rows.read_cells(cursor.bytes(), line.end, 0, &mut sink.buffer));
        cursor.consume_line(line);
        read.map_err(Error::without_row).and_then(|()| sink.end_row()).map(|()| Progress::Grid)
    }

    fn read_names(&self, line: &[u8], record: &mut Record) -> Result<()> {
        let (dialect, fields) = (&self.dialect, Fields::new(line, self.dialect.separator));
        let first = dialect.fields(line).next().filter(|_| dialect.labels > 0);
        let (id, label) = if self.starts_with_id { (first, None) } else { (None, first) };
        let text = |column: Option<usize>, otherwise: Option<Field<'_>>| {
            let named = column.map(|column| fields.get(column));
            named
                .as_ref()
                .or(otherwise.as_ref())
                .filter(|it| !it.is_empty())
                .map(|it| Id::string(it.text()))
                .transpose()
        };
        record.id = text(dialect.id_column, id)?.or(record.id.take());
        record.set_label(text(dialect.label_column, label)?);
        Ok(())
    }
}
