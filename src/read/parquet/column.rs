//! One leaf column of a row group, as a stream of entries.
//!
//! An entry has two levels, and a value if nothing on its path is null or empty. The definition
//! level says how much of the path is there. The repetition level says in which list the entry starts
//! a new item, and 0 starts a row of the table.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use fearless_simd::dispatch;
use parquet::basic::Compression;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl, get_column_reader};
use parquet::data_type as types;
use parquet::data_type::DataType;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::pages::{File, Pace, Pages};
use super::value::{Meaning, Value, add_narrow_floats};
use super::{FORMAT, failure, unsupported};
use crate::error::{Error, Result};
use crate::grid::{GridSlot, RowBuffer, SmallGrids, Value as _};
use crate::read::cell::blocked::Blocked;
use crate::simd;

pub(super) struct Column {
    decoder: Decoder,
    meaning: Meaning,
    blocked: Blocked,
    /// The definition level of an entry that has a value.
    full_level: i16,
    /// A batch of entries. A kind of level that is always 0 is left empty.
    definitions: Vec<i16>,
    repetitions: Vec<i16>,
    entries: Range<usize>,
    next_value: usize,
    /// Whether every entry of the batch has a value.
    is_dense: bool,
    batch_rows: usize,
    /// The rows that the decoder has come to the end of.
    rows_decoded: usize,
    pace: Arc<Pace>,
    /// For progress: where the column lies in its file, and its number of rows.
    file: Arc<File>,
    bytes: Range<u64>,
    rows: usize,
}

struct Typed<T: DataType>(Box<ColumnReaderImpl<T>>, Vec<T::T>);

macro_rules! decoders {
    ($($variant:ident: $reader:ident, $kind:ident;)*) => {
        enum Decoder {
            $($variant(Typed<types::$kind>)),*
        }

        impl Decoder {
            fn new(reader: ColumnReader) -> Self {
                match reader {
                    $(ColumnReader::$reader(it) => Self::$variant(Typed(Box::new(it), Vec::new()))),*
                }
            }

            /// Returns the numbers of whole rows, values and entries.
            fn decode(&mut self, rows: usize, definitions: &mut Vec<i16>, repetitions: &mut Vec<i16>) -> Result<(usize, usize, usize)> {
                match self {
                    $(Self::$variant(Typed(reader, values)) => {
                        values.clear();
                        reader.read_records(rows, Some(definitions), Some(repetitions), values)
                    })*
                }
                .map_err(failure)
            }

            fn skip(&mut self, rows: usize) -> Result<usize> {
                match self {
                    $(Self::$variant(Typed(reader, _)) => reader.skip_records(rows)),*
                }
                .map_err(failure)
            }
        }
    };
}
decoders! {
    Bool: BoolColumnReader, BoolType;
    I32: Int32ColumnReader, Int32Type;
    I64: Int64ColumnReader, Int64Type;
    I96: Int96ColumnReader, Int96Type;
    F32: FloatColumnReader, FloatType;
    F64: DoubleColumnReader, DoubleType;
    Bytes: ByteArrayColumnReader, ByteArrayType;
    Fixed: FixedLenByteArrayColumnReader, FixedLenByteArrayType;
}

impl Column {
    /// It decodes about `batch_values` at a time.
    pub fn new(
        file: &Arc<File>,
        chunk: &ColumnChunkMetaData,
        rows: usize,
        batch_values: usize,
        blocked: &Blocked,
    ) -> Result<Self> {
        match chunk.compression() {
            Compression::BROTLI(_) => {
                return Err(unsupported("Brotli; save it with zstd or Snappy"));
            }
            Compression::LZO => return Err(unsupported("LZO; save it with zstd or Snappy")),
            _ if chunk.file_path().is_some_and(|path| !path.is_empty()) => {
                return Err(unsupported("columns that lie in other files"));
            }
            _ => {}
        }
        let (column, pace) = (chunk.column_descr_ptr(), Arc::<Pace>::default());
        let pages = Pages {
            pages: SerializedPageReader::new(Arc::clone(file), chunk, rows, None)
                .map_err(failure)?,
            file: Arc::clone(file),
            pace: Arc::clone(&pace),
            is_nested: column.max_rep_level() > 0,
        };
        let (meaning, mut blocked) = (Meaning::of(&column), blocked.clone());
        add_narrow_floats(&mut blocked, [&*column].into_iter());
        let values_per_row = (chunk.num_values().max(0) as usize / rows.max(1)).max(1);
        let (start, length) = chunk.byte_range();
        Ok(Self {
            meaning,
            blocked,
            full_level: column.max_def_level(),
            decoder: Decoder::new(get_column_reader(column, Box::new(pages))),
            definitions: Vec::new(),
            repetitions: Vec::new(),
            entries: 0..0,
            next_value: 0,
            is_dense: false,
            batch_rows: batch_values.div_ceil(values_per_row),
            rows_decoded: 0,
            pace,
            file: Arc::clone(file),
            bytes: start..start + length,
            rows,
        })
    }

    /// Whether there is a next entry.
    #[inline]
    pub fn has_entry(&mut self) -> Result<bool> {
        if self.entries.is_empty() {
            self.decode_batch()?;
        }
        Ok(!self.entries.is_empty())
    }

    fn decode_batch(&mut self) -> Result<()> {
        while self.entries.is_empty() && !self.pace.has_ended.load(Ordering::Relaxed) {
            self.definitions.clear();
            self.repetitions.clear();
            self.pace.pages.store(1, Ordering::Relaxed);
            // Every reader's batches end at the same rows, so damage costs each the same ones.
            let (rows, values, entries) = self.decoder.decode(
                self.batch_rows - self.rows_decoded % self.batch_rows,
                &mut self.definitions,
                &mut self.repetitions,
            )?;
            self.rows_decoded += rows;
            self.entries = 0..entries;
            self.next_value = 0;
            self.is_dense = values == entries;
        }
        let Self { file, bytes, rows, .. } = self;
        let share = (self.rows_decoded as f64 / *rows as f64).min(1.0);
        file.reach(bytes.start + ((bytes.end - bytes.start) as f64 * share) as u64);
        Ok(())
    }

    /// The definition level of the next entry, which must be there.
    #[inline]
    pub fn definition(&mut self) -> Result<i16> {
        if !self.has_entry()? {
            return Err(Error::damaged(FORMAT, "a column has fewer rows than its row group"));
        }
        Ok(self.definitions.get(self.entries.start).copied().unwrap_or(0))
    }

    /// The repetition level of the next entry. The end counts as the start of a row.
    #[inline]
    pub fn repetition(&mut self) -> Result<i16> {
        Ok(if self.has_entry()? { self.repetitions().first().copied().unwrap_or(0) } else { 0 })
    }

    /// Those of the entries that are decoded.
    #[inline]
    pub fn repetitions(&self) -> &[i16] {
        self.repetitions.get(self.entries.clone()).unwrap_or_default()
    }

    /// Consumes the next entry.
    #[inline]
    pub fn next_value(&mut self) -> Result<(Value<'_>, &Blocked)> {
        let has_value = self.definition()? == self.full_level;
        let (index, meaning) = (self.next_value, self.meaning);
        self.entries.start += 1;
        self.next_value += usize::from(has_value);
        let value = match &self.decoder {
            _ if !has_value => Value::Null,
            Decoder::Bool(it) => Value::Bool(it.1[index]),
            Decoder::I32(it) if meaning == Meaning::Unsigned => {
                Value::Int(it.1[index].cast_unsigned().into())
            }
            Decoder::I32(it) => meaning.of_integer(it.1[index].into()),
            Decoder::I64(it) => meaning.of_integer(it.1[index]),
            Decoder::I96(it) => Meaning::LEGACY_TIMESTAMP.of_integer(it.1[index].to_micros()),
            Decoder::F32(it) => Value::Float(it.1[index].into()),
            Decoder::F64(it) => Value::Float(it.1[index]),
            Decoder::Bytes(it) => meaning.of_bytes(it.1[index].data()),
            Decoder::Fixed(it) => meaning.of_bytes(it.1[index].data()),
        };
        Ok((value, &self.blocked))
    }

    /// Consumes `count` decoded entries as cells, if all are ordinary numbers.
    #[inline]
    pub fn append_plain_cells(&mut self, count: usize, buffer: &mut RowBuffer) -> bool {
        if !self.has_plain_numbers(count) {
            return false;
        }
        let values = self.next_value..self.next_value + count;
        let is_appended = dispatch!(simd::level(), _ => match &self.decoder {
            Decoder::I32(it) => buffer.extend_small_integers(it.1[values].iter().copied()),
            Decoder::I64(it) => buffer.extend_small_integers(it.1[values].iter().copied()),
            Decoder::F32(it) => buffer.extend_costs(it.1[values].iter().copied()),
            Decoder::F64(it) => buffer.extend_costs(it.1[values].iter().copied()),
            _ => false,
        });
        self.skip_values(if is_appended { count } else { 0 });
        is_appended
    }

    /// The same for a stack of small grids, which goes straight to its chunk. Returns the first.
    pub fn take_small_grids(
        &mut self,
        count: usize,
        shape: (usize, usize),
        grids: &mut SmallGrids,
    ) -> Option<GridSlot> {
        let length = count * shape.0 * shape.1;
        let values =
            self.has_plain_numbers(length).then_some(self.next_value..self.next_value + length)?;
        let first = dispatch!(simd::level(), _ => match &self.decoder {
            Decoder::I32(it) => grids.add_numbers(&it.1[values], shape, |cell| cell),
            Decoder::I64(it) => grids.add_numbers(&it.1[values], shape, |cell| {
                if i64::from(cell as i32) == cell { cell as i32 } else { i32::WALL }
            }),
            Decoder::F32(it) => grids.add_numbers(&it.1[values], shape, |cell| cell),
            Decoder::F64(it) => grids.add_numbers(&it.1[values], shape, |cell| cell),
            _ => None,
        })?;
        self.skip_values(length);
        Some(first)
    }

    /// Whether the next entries all have values that mean what they say.
    #[inline]
    fn has_plain_numbers(&self, count: usize) -> bool {
        let is_full = |&level: &i16| level == self.full_level;
        self.meaning == Meaning::Plain
            && self.blocked.leaves_numbers_alone()
            && (self.is_dense
                || self.definitions[self.entries.start..][..count].iter().all(is_full))
    }

    /// The texts of the entries that are decoded, if this column has text in every row.
    pub fn texts(&self) -> impl Iterator<Item = &[u8]> {
        let values = match &self.decoder {
            Decoder::Bytes(it) if self.is_dense => &it.1[self.next_value..],
            _ => &[],
        };
        values.iter().map(types::ByteArray::data)
    }

    /// Passes entries that are decoded, and that all have values.
    pub fn skip_values(&mut self, count: usize) {
        self.entries.start += count;
        self.next_value += count;
    }

    /// Passes the entries up to the start of the next row.
    pub fn finish_row(&mut self) -> Result<()> {
        while self.repetition()? > 0 {
            let count = self.repetitions().iter().take_while(|&&level| level > 0).count();
            let passed = &self.definitions[self.entries.start..][..count];
            self.next_value += passed.iter().filter(|&&level| level == self.full_level).count();
            self.entries.start += count;
        }
        Ok(())
    }

    /// Moves from the start of one row to that of a later one.
    pub fn skip_rows(&mut self, rows: Range<usize>) -> Result<()> {
        if rows.end <= self.rows_decoded {
            for _ in rows {
                self.next_value()?;
                self.finish_row()?;
            }
            return Ok(());
        }
        self.entries = 0..0;
        self.pace.pages.store(usize::MAX, Ordering::Relaxed);
        // If too few are there, the next entry is found missing.
        self.rows_decoded += self.decoder.skip(rows.end - self.rows_decoded)?;
        Ok(())
    }

    /// Call after the last row of the row group.
    pub fn check_end(&mut self) -> Result<()> {
        if self.has_entry()? {
            return Err(Error::damaged(FORMAT, "a column has more rows than its row group"));
        }
        Ok(())
    }
}
