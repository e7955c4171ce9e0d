//! Finds the columns that Parquet stores as plain integers, though their writer knew better.
//!
//! Arrow's writers add their own schema to a file, as a FlatBuffer in Base64. Only two of its facts
//! matter here, which does not repay the build time of the crates that read it.

use base64::prelude::{BASE64_STANDARD, Engine};

/// The places of fields in the tables of Arrow's `Message.fbs` and `Schema.fbs`.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const FIELD_NAME: usize = 0;
const FIELD_TYPE: usize = 2;
const FIELD_METADATA: usize = 6;
const METADATA_VALUE: usize = 1;
const DURATION: u8 = 18;

/// The names of the top-level columns of durations and of pandas' periods.
pub(super) fn spans_of_time(encoded: &str) -> Option<Vec<String>> {
    let message = BASE64_STANDARD.decode(encoded).ok()?;
    // A length comes first, and in all but the oldest files a marker before that.
    let buffer = Buffer(message.strip_prefix(&[0xff; 4]).unwrap_or(&message).get(4..)?);
    let schema = buffer.follow(buffer.field(buffer.follow(0)?, MESSAGE_HEADER)?)?;
    let is_span = |&field: &usize| {
        let kind = buffer.field(field, FIELD_TYPE).and_then(|at| buffer.0.get(at));
        // An extension type has two entries: its name and its settings.
        let mut notes = buffer.tables(field, FIELD_METADATA).take(8);
        kind == Some(&DURATION)
            || notes.any(|it| buffer.text(it, METADATA_VALUE) == Some(b"pandas.period"))
    };
    let spans = buffer.tables(schema, SCHEMA_FIELDS).filter(is_span);
    let names =
        spans.filter_map(|field| buffer.text(field, FIELD_NAME).filter(|it| it.len() < 1024));
    Some(names.map(|name| String::from_utf8_lossy(name).into()).collect())
}

#[derive(Clone, Copy)]
struct Buffer<'a>(&'a [u8]);

impl<'a> Buffer<'a> {
    fn bytes<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.0.get(at..)?.first_chunk().copied()
    }

    fn number(self, at: usize) -> Option<usize> {
        usize::try_from(u32::from_le_bytes(self.bytes(at)?)).ok()
    }

    /// Where the offset that is stored here leads.
    fn follow(self, at: usize) -> Option<usize> {
        at.checked_add(self.number(at)?)
    }

    /// Where a table's field is stored. A table points back to a list of its fields' offsets.
    fn field(self, table: usize, index: usize) -> Option<usize> {
        let list = table
            .checked_add_signed((i32::from_le_bytes(self.bytes(table)?) as isize).checked_neg()?)?;
        let entry =
            |at: usize| self.bytes(list.checked_add(at)?).map(u16::from_le_bytes).map(usize::from);
        let (place, list_bytes) = (4 + 2 * index, entry(0)?);
        entry(place).filter(|&offset| place < list_bytes && offset > 0).map(|offset| table + offset)
    }

    fn text(self, table: usize, index: usize) -> Option<&'a [u8]> {
        let start = self.follow(self.field(table, index)?)?;
        let length = self.number(start)?;
        self.0[start + 4..].get(..length)
    }

    fn tables(self, table: usize, index: usize) -> impl Iterator<Item = usize> {
        let start = self.field(table, index).and_then(|at| self.follow(at));
        let (start, count) = start.and_then(|at| Some((at, self.number(at)?))).unwrap_or_default();
        (1..=count).map_while(move |item| self.follow(start + 4 * item))
    }
}

#[cfg(test)]
#[test]
fn a_duration_is_told_from_an_integer() {
    // PyArrow's schema for the columns `a`, an int64, and `t`, a duration.
    let schema = "/////6gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABEAAAA\
        BAAAANT///8AAAESEAAAABgAAAAEAAAAAAAAAAEAAAB0AAYACAAGAAYAAAAAAAAAEAAUAAgABgAHAAwA\
        AAAQABAAAAAAAAECEAAAABwAAAAEAAAAAAAAAAEAAABhAAAACAAMAAgABwAIAAAAAAAAAUAAAAA=";
    assert_eq!(spans_of_time(schema), Some(vec!["t".into()]));
    for length in (0..schema.len()).step_by(4) {
        assert!(spans_of_time(&schema[..length]).is_none_or(|names| names.len() <= 1));
    }
}
