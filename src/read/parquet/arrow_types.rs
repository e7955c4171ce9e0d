//! What Arrow's writers know about a column, and Parquet's own schema does not say.
//!
//! They add their schema to a file, as a FlatBuffer in Base64. Only a few of its facts matter here,
//! which does not repay the build time of the crates that read it.

use base64::prelude::{BASE64_STANDARD, Engine};

/// The places of fields in the tables of Arrow's `Message.fbs` and `Schema.fbs`.
const MESSAGE_HEADER: usize = 2;
const SCHEMA_FIELDS: usize = 1;
const SCHEMA_METADATA: usize = 2;
const FIELD_NAME: usize = 0;
const FIELD_TYPE: usize = 2;
const FIELD_CHILDREN: usize = 5;
const FIELD_METADATA: usize = 6;
const METADATA_KEY: usize = 0;
const METADATA_VALUE: usize = 1;
const DURATION: u8 = 18;
/// Fields may share their notes, so without a limit a small file could take very long.
const MAX_NOTES: usize = 64;

/// Empty if the file has none that can be read.
#[derive(Default)]
pub(super) struct ArrowSchema(Vec<u8>);

#[derive(Clone, Copy)]
pub(super) struct ArrowField<'a> {
    buffer: Buffer<'a>,
    table: usize,
}

impl ArrowSchema {
    pub fn decode(encoded: &str) -> Self {
        Self(BASE64_STANDARD.decode(encoded).unwrap_or_default())
    }

    fn root(&self) -> Option<(Buffer<'_>, usize)> {
        // A length comes first, and in all but the oldest files a marker before that.
        let buffer = Buffer(self.0.strip_prefix(&[0xff; 4]).unwrap_or(&self.0).get(4..)?);
        Some((buffer, buffer.follow(buffer.field(buffer.follow(0)?, MESSAGE_HEADER)?)?))
    }

    /// In the order of Parquet's.
    pub fn fields(&self) -> impl Iterator<Item = ArrowField<'_>> {
        self.root().into_iter().flat_map(|(buffer, schema)| buffer.fields(schema, SCHEMA_FIELDS))
    }

    pub fn note(&self, key: &str) -> Option<&[u8]> {
        self.root().and_then(|(buffer, schema)| buffer.note(schema, SCHEMA_METADATA, key))
    }
}

impl<'a> ArrowField<'a> {
    pub fn is_named(self, name: &str) -> bool {
        self.buffer.text(self.table, FIELD_NAME) == Some(name.as_bytes())
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.buffer.fields(self.table, FIELD_CHILDREN)
    }

    /// The name and the settings of its extension type.
    pub fn extension(self) -> Option<(&'a [u8], &'a [u8])> {
        let note = |key| self.buffer.note(self.table, FIELD_METADATA, key);
        Some((note("ARROW:extension:name")?, note("ARROW:extension:metadata").unwrap_or_default()))
    }

    /// Parquet stores durations and pandas' periods as plain integers.
    pub fn is_span_of_time(self) -> bool {
        let kind = self.buffer.field(self.table, FIELD_TYPE).and_then(|at| self.buffer.0.get(at));
        kind == Some(&DURATION) || matches!(self.extension(), Some((b"pandas.period", _)))
    }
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

    fn fields(self, table: usize, index: usize) -> impl Iterator<Item = ArrowField<'a>> {
        self.tables(table, index).map(move |table| ArrowField { buffer: self, table })
    }

    fn note(self, table: usize, index: usize, key: &str) -> Option<&'a [u8]> {
        let mut notes = self.tables(table, index).take(MAX_NOTES);
        let note = notes.find(|&note| self.text(note, METADATA_KEY) == Some(key.as_bytes()))?;
        self.text(note, METADATA_VALUE)
    }
}

#[cfg(test)]
#[test]
fn a_duration_is_told_from_an_integer() {
    // PyArrow's schema for the columns `a`, an int64, and `t`, a duration.
    let schema = "/////6gAAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAIAAABEAAAA\
        BAAAANT///8AAAESEAAAABgAAAAEAAAAAAAAAAEAAAB0AAYACAAGAAYAAAAAAAAAEAAUAAgABgAHAAwA\
        AAAQABAAAAAAAAECEAAAABwAAAAEAAAAAAAAAAEAAABhAAAACAAMAAgABwAIAAAAAAAAAUAAAAA=";
    let spans = |text| -> Vec<_> {
        ArrowSchema::decode(text).fields().map(ArrowField::is_span_of_time).collect()
    };
    assert_eq!(spans(schema), [false, true]);
    for length in (0..schema.len()).step_by(4) {
        assert_ne!(spans(&schema[..length]).first(), Some(&true));
    }
}
