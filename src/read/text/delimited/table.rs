//! Reads a record from a table that has the grid as JSON in one column.

use super::dialect::Table;
use super::fields::{Fields, across_quotes};
use super::rows::check_quotes;
use crate::error::unless_fatal;
use crate::error::{Error, Result, counted};
use crate::read::bytes::Cursor;
use crate::read::expected::Expected;
use crate::read::options::ReadOptions;
use crate::read::record::{Id, PathKey, Record};
use crate::read::row_sink::RowSink;
use crate::read::text::json;

impl Table {
    pub fn read(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        let first = cursor.line_at(0)?.unwrap_or_default();
        let split = unless_fatal(across_quotes(cursor, 0, first, self.separator, u64::MAX))?;
        let line = *split.as_ref().unwrap_or(&first);
        // One field too many is enough to tell.
        let fields = Fields::new(&cursor.bytes()[..line.end], self.separator);
        let first_fields: Vec<_> = fields.clone().take(self.width + 1).collect();
        let quotes =
            first_fields.iter().zip(0..).try_for_each(|(it, column)| check_quotes(it, column));
        if let Err(error) = split.and(quotes) {
            // A quote that was left open must cost only its own line.
            cursor.consume_line(first);
            return Err(error);
        }
        let result = if first_fields.len() == self.width {
            let texts: Vec<_> = first_fields.iter().map(|field| field.text()).collect();
            let kept = self.kept.copy(&fields, record);
            kept.and_then(|()| self.read_fields(&texts, cursor, options, sink, record))
        } else {
            let (found, wanted) = (counted(fields.count(), "field"), self.width);
            Err(Error::input(format!(
                "the row has {found}, but the header has {wanted}; JSON with commas needs quotes around it"
            )))
        };
        cursor.consume_line(line);
        result
    }

    fn read_fields(
        &self,
        fields: &[&[u8]],
        cursor: &Cursor<'_>,
        options: &ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        let filled = |column: Option<usize>| Some(fields[column?]).filter(|text| !text.is_empty());
        if let Some(id) = filled(self.id) {
            record.id = Some(Id::string(id)?);
        }
        if options.reads_answers {
            if let Some(cost) = filled(self.expected) {
                record.expect(Expected::parse(cost));
            }
            for (key, column) in PathKey::ALL.into_iter().zip(self.path) {
                record.details.paths.extend(filled(column).map(|text| (key, text.to_vec())));
            }
        }
        json::read_field(fields[self.grid], cursor, options, sink)
    }
}
