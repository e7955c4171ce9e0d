//! Results as Parquet, a row group at a time.
//!
//! The columns are those of CSV, and their types depend on no value, so that shards read as one table.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, LogicalType, Repetition, Type as Physical, ZstdLevel};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::{ByteArray, FixedLenByteArray};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

use crate::cost::Cost;
use crate::inputs::PARQUET_WRITER;
use crate::row::{Columns, Field, Fields, Value};
use crate::solve::Position;

const GROUP_ROWS: usize = 1 << 17;
const GROUP_BYTES: usize = 16 << 20;
/// The most that every reader allows. A sum of 64-bit cells stays far below it.
const EXACT_DIGITS: u32 = 38;

pub(crate) struct Parquet<'a> {
    columns: &'a Columns,
    leaves: Vec<Leaf>,
    /// Those of the row group so far, and about how much memory they take.
    rows: usize,
    bytes: usize,
    /// What it has written is taken from it after each row group.
    writer: Result<SerializedFileWriter<Vec<u8>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Count,
    Double,
    /// An integer cost, which a double would round beyond 2^53.
    Exact,
    Text,
    /// The value of the name with this number among those that are kept.
    Kept(usize),
    /// A list of a row and a column.
    Position,
    /// A list of those.
    Cells,
}

/// One column of the current row group, as Parquet's writer takes it.
struct Leaf {
    field: Field,
    kind: Kind,
    /// Parquet's definition and repetition levels, which say where nulls and lists are.
    depths: Vec<i16>,
    repeats: Vec<i16>,
    counts: Vec<i64>,
    doubles: Vec<f64>,
    /// Texts or exact costs, end to end, and the length of each.
    bytes: Vec<u8>,
    lengths: Vec<usize>,
}

impl<'a> Parquet<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        let (names, leaves): (Vec<_>, Vec<_>) = (columns.fields().into_iter())
            .flat_map(|field| {
                columns_of(field, &columns.keep).into_iter().map(move |it| (field, it))
            })
            .map(|(field, (name, kind))| (name, Leaf::new(field, kind)))
            .unzip();
        let writer = start(names.iter().zip(&leaves).map(|(name, leaf)| type_of(name, leaf.kind)));
        Self { columns, leaves, rows: 0, bytes: 0, writer }
    }

    pub fn row(&mut self, row: &impl Fields, out: &mut Vec<u8>) {
        for leaf in &mut self.leaves {
            self.bytes += leaf.push(row.get(leaf.field, self.columns));
        }
        self.rows += 1;
        if self.rows == GROUP_ROWS || self.bytes >= GROUP_BYTES {
            self.end_group(out);
        }
    }

    fn end_group(&mut self, out: &mut Vec<u8>) {
        (self.rows, self.bytes) = (0, 0);
        let leaves =
            self.leaves.iter_mut().map(|it| std::mem::replace(it, Leaf::new(it.field, it.kind)));
        let leaves = Vec::from_iter(leaves);
        let Ok(writer) = &mut self.writer else { return };
        let written = writer.next_row_group().and_then(|mut group| {
            for leaf in leaves {
                let mut column = group.next_column()?.expect("the schema has a column for each");
                leaf.write(column.untyped())?;
                column.close()?;
            }
            group.close()
        });
        out.append(writer.inner_mut());
        if let Err(failure) = written {
            self.writer = Err(failure);
        }
    }

    /// Appends the last rows and the footer, or says why some rows could not be encoded.
    pub fn finish(&mut self, out: &mut Vec<u8>) -> Result<(), String> {
        if self.rows > 0 {
            self.end_group(out);
        }
        let writer = self.writer.as_mut().map_err(|failure| failure.to_string())?;
        writer.finish().map_err(|failure| failure.to_string())?;
        out.append(writer.inner_mut());
        Ok(())
    }
}

fn start(types: impl Iterator<Item = Result<Arc<Type>>>) -> Result<SerializedFileWriter<Vec<u8>>> {
    let schema = Type::group_type_builder("schema").with_fields(types.collect::<Result<_>>()?);
    // An index of pages would be held until the end, and grow with the run.
    let properties = WriterProperties::builder()
        .set_created_by(format!("{PARQUET_WRITER}{}", env!("CARGO_PKG_VERSION")))
        .set_compression(Compression::ZSTD(ZstdLevel::default()))
        .set_statistics_enabled(EnabledStatistics::Chunk)
        .set_offset_index_disabled(true);
    SerializedFileWriter::new(Vec::new(), schema.build()?.into(), properties.build().into())
}

fn columns_of(field: Field, keep: &[String]) -> Vec<(String, Kind)> {
    use Field::*;
    let name = field.name();
    let kind = match field {
        Cost | Expected | Answer => {
            return vec![(name.into(), Kind::Double), (format!("exact_{name}"), Kind::Exact)];
        }
        Meta | AMeta | BMeta => {
            let column = |(slot, kept)| (format!("{name}.{kept}"), Kind::Kept(slot));
            return keep.iter().enumerate().map(column).collect();
        }
        Index | Query | Rows | Cols | Line | A | B | BStart | BEnd => Kind::Count,
        Seconds | Distance => Kind::Double,
        Source | Id | Status | Message | Warning | Verdict | Moves => Kind::Text,
        AId | BId | ALabel | BLabel => Kind::Text,
        From | To | Start => Kind::Position,
        Path => Kind::Cells,
    };
    vec![(name.into(), kind)]
}

fn type_of(name: &str, kind: Kind) -> Result<Arc<Type>> {
    let plain = |physical| Type::primitive_type_builder(name, physical);
    let list = |name, repetition, element| {
        let items = Type::group_type_builder("list").with_repetition(Repetition::REPEATED);
        let list = Type::group_type_builder(name).with_logical_type(Some(LogicalType::List));
        let items = items.with_fields(vec![Arc::new(element)]).build()?;
        list.with_repetition(repetition).with_fields(vec![items.into()]).build()
    };
    let coordinate = Type::primitive_type_builder("element", Physical::INT64)
        .with_repetition(Repetition::REQUIRED);
    let built = match kind {
        Kind::Count => plain(Physical::INT64).build(),
        Kind::Double => plain(Physical::DOUBLE).build(),
        Kind::Exact => plain(Physical::FIXED_LEN_BYTE_ARRAY)
            .with_length(size_of::<i128>() as i32)
            .with_precision(EXACT_DIGITS as i32)
            .with_scale(0)
            .with_logical_type(Some(LogicalType::decimal(0, EXACT_DIGITS as i32)))
            .build(),
        Kind::Text | Kind::Kept(_) => {
            plain(Physical::BYTE_ARRAY).with_logical_type(Some(LogicalType::String)).build()
        }
        Kind::Position => list(name, Repetition::OPTIONAL, coordinate.build()?),
        Kind::Cells => {
            let cell = list("element", Repetition::REQUIRED, coordinate.build()?)?;
            list(name, Repetition::OPTIONAL, cell)
        }
    };
    built.map(Arc::new)
}

impl Leaf {
    fn new(field: Field, kind: Kind) -> Self {
        let (depths, repeats, counts, doubles, bytes, lengths) = Default::default();
        Self { field, kind, depths, repeats, counts, doubles, bytes, lengths }
    }

    /// Returns about how much memory that takes.
    #[inline(always)]
    fn push(&mut self, value: Option<Value<'_>>) -> usize {
        let value = match (value, self.kind) {
            (Some(Value::Kept(kept)), Kind::Kept(slot)) => {
                kept.iter().nth(slot).and_then(|(_, value)| value).map(Value::Given)
            }
            _ => value,
        };
        match (value, self.kind) {
            (_, Kind::Position | Kind::Cells) => return self.push_list(value),
            (Some(Value::Count(count)), _) => self.counts.push(count.cast_signed()),
            (Some(Value::Seconds(seconds)), _) => self.doubles.push(seconds),
            (Some(Value::Cost(Some(cost))), Kind::Double) => self.doubles.push(cost.to_f64()),
            (Some(Value::Cost(Some(Cost::Int(cost)))), _)
                if cost.unsigned_abs() < 10u128.pow(EXACT_DIGITS) =>
            {
                return self.push_bytes(&cost.to_be_bytes());
            }
            (Some(Value::Word(text) | Value::Text(text)), _) => {
                return self.push_bytes(text.as_bytes());
            }
            (Some(Value::Given(id)), _) => return self.push_bytes(id.text.as_bytes()),
            (Some(Value::Moves(route)), _) => return self.push_bytes(route.moves().as_bytes()),
            _ => {
                self.depths.push(0);
                return size_of::<i16>();
            }
        }
        self.depths.push(1);
        size_of::<i64>()
    }

    #[inline(always)]
    fn push_bytes(&mut self, bytes: &[u8]) -> usize {
        self.bytes.extend_from_slice(bytes);
        self.lengths.push(bytes.len());
        self.depths.push(1);
        size_of::<usize>() + bytes.len()
    }

    fn push_list(&mut self, value: Option<Value<'_>>) -> usize {
        let before = self.depths.len();
        match value {
            Some(Value::Position(Some(position))) => self.push_position(position, 2, [0, 1]),
            Some(Value::Cells(route)) if route.start().is_some() => {
                for (index, cell) in route.cells().enumerate() {
                    self.push_position(cell, 3, [i16::from(index > 0), 2]);
                }
            }
            // The path of a grid with no cells is an empty list, and not null.
            _ => {
                self.depths.push(i16::from(matches!(value, Some(Value::Cells(_)))));
                self.repeats.push(0);
            }
        }
        (self.depths.len() - before) * (size_of::<i64>() + 2 * size_of::<i16>())
    }

    fn push_position(&mut self, (row, col): Position, depth: i16, repeats: [i16; 2]) {
        self.counts.extend([row as i64, col as i64]);
        self.depths.extend([depth; 2]);
        self.repeats.extend(repeats);
    }

    fn write(self, column: &mut ColumnWriter<'_>) -> Result<usize> {
        let is_list = matches!(self.kind, Kind::Position | Kind::Cells);
        let (depths, repeats) = (Some(&self.depths[..]), is_list.then_some(&self.repeats[..]));
        let mut bytes = Bytes::from(self.bytes);
        let items = self.lengths.iter().map(|&length| ByteArray::from(bytes.split_to(length)));
        match column {
            ColumnWriter::Int64ColumnWriter(it) => it.write_batch(&self.counts, depths, repeats),
            ColumnWriter::DoubleColumnWriter(it) => it.write_batch(&self.doubles, depths, None),
            ColumnWriter::ByteArrayColumnWriter(it) => {
                it.write_batch(&Vec::from_iter(items), depths, None)
            }
            ColumnWriter::FixedLenByteArrayColumnWriter(it) => {
                it.write_batch(&Vec::from_iter(items.map(FixedLenByteArray::from)), depths, None)
            }
            _ => unreachable!("no kind has another type"),
        }
    }
}
