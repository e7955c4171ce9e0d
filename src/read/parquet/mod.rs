//! Parquet: a record in each row, or a data frame of numbers as one grid.
//!
//! The `parquet` crate decodes pages into values and levels, and only for the columns that are
//! needed. A grid that is a list of lists of numbers goes from those straight to cells. Whatever else
//! a row is asked for is written as JSON and given to the JSON reader, so that the rules about keys
//! exist once.

mod arrow_types;
mod column;
mod depth;
mod frame;
mod grid;
mod pages;
mod rows;
mod schema;
mod tensor;
mod value;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use parquet::errors::ParquetError;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::record::Row;

use self::column::Column;
use self::frame::FrameReader;
use self::pages::File;
use self::rows::RowReader;
use self::schema::Layout;
use self::value::add_narrow_floats;
use super::bytes::{Package, Source};
use super::options::ReadOptions;
use super::record::Record;
use super::records::{OnStrip, PausedGrid, RecordSource};
use super::row_sink::{Pause, RowSink};
use super::text::json::MAX_DEPTH;
use crate::error::{Error, ErrorKind, Result};

use crate::memory::MemoryLimit;
use crate::read::{Run, RunRecord};
use crate::shield::shielded;
use crate::sizes::Sizes;

const FORMAT: &str = "the Parquet file";

pub(crate) struct Table {
    pub package: Arc<Package>,
    metadata: ParquetMetaData,
    layout: Layout,
    options: ReadOptions,
    memory: MemoryLimit,
    sizes: &'static Sizes,
}

/// Some rows of one row group, which any thread can read alone. A frame is all one part.
#[derive(Clone, Default)]
pub(crate) struct TablePart {
    group: usize,
    rows: Range<usize>,
    rows_above_group: u64,
    /// False if its rows do not tell the indices of its records, or it is all there is.
    pub can_be_shared: bool,
}

impl TablePart {
    pub fn first_record(&self) -> u64 {
        self.rows_above_group + self.rows.start as u64
    }
}

/// Reads one part after another, each later in the file than the last.
pub(crate) struct TableReader<'a> {
    table: &'a Table,
    part: TablePart,
    reader: Option<Reader<'a>>,
    /// Set once the place in the file is lost. Nothing after it is read.
    pub has_failed: bool,
}

enum Reader<'a> {
    Rows(RowReader<'a>),
    Frame(FrameReader<'a>),
}

impl Table {
    pub fn open(
        package: Arc<Package>,
        options: &ReadOptions,
        memory: MemoryLimit,
        sizes: &'static Sizes,
    ) -> Result<Self> {
        // Once decoded, a footer is several times as large.
        let file = File::new(&package, memory, 8);
        let metadata = shielded(FORMAT, || read_footer(&file))?;
        if metadata.row_groups().iter().any(|group| group.num_rows() < 0) {
            return Err(Error::damaged(FORMAT, "a row group has a negative size"));
        }
        let layout = Layout::of(metadata.file_metadata(), options)?;
        const READER_BYTES: usize = 8 << 10;
        let columns_bytes = layout.leaves().len() * READER_BYTES;
        if columns_bytes as u64 > memory.0.max(pages::LEAST_BYTES) {
            return Err(memory.exceeded("a Parquet file this wide"));
        }
        let mut options = options.clone();
        if let Layout::Rows(rows) = &layout {
            // The JSON reader cannot tell how narrow a float was.
            let schema = metadata.file_metadata().schema_descr();
            let columns = rows.leaves.iter().map(|&leaf| &*schema.columns()[leaf]);
            add_narrow_floats(&mut options.blocked, columns.skip(usize::from(rows.grid.is_some())));
        }
        Ok(Self { package, metadata, layout, options, memory, sizes })
    }

    pub fn is_frame(&self) -> bool {
        matches!(self.layout, Layout::Frame(_))
    }

    pub fn parts(&self) -> impl Iterator<Item = TablePart> + Send + '_ {
        // A thread that joins a row group partway must first pass over its earlier rows.
        let (most_rows, most_values) = (self.sizes.strip_cells / 2, 4 * self.sizes.job_cells);
        let groups = self.metadata.row_groups().iter().enumerate();
        let mut rows_so_far = 0u64;
        let of_rows = groups.flat_map(move |(group, metadata)| {
            let (rows, rows_above_group) = (metadata.num_rows() as usize, rows_so_far);
            rows_so_far = rows_so_far.saturating_add(rows as u64);
            let most = (most_values / self.values_per_row(metadata)).clamp(1, most_rows);
            let step = rows.div_ceil(rows.div_ceil(most).max(1)).max(1);
            (0..rows).step_by(step).map(move |row| TablePart {
                group,
                rows: row..rows.min(row + step),
                rows_above_group,
                can_be_shared: !self.options.has_cases()
                    && (rows > step || self.metadata.num_row_groups() > 1),
            })
        });
        let whole = self.is_frame().then_some(TablePart { rows: 0..1, ..TablePart::default() });
        whole.into_iter().chain(of_rows.take_while(|_| !self.is_frame()))
    }

    /// About what one reader holds at most, if the file's claims are true.
    pub fn likely_bytes(&self) -> u64 {
        const PAGE_BYTES: u64 = 2 << 20;
        let of_group = |group: &RowGroupMetaData| {
            let chunks = self.layout.leaves().iter().filter_map(|&leaf| group.columns().get(leaf));
            let pages = chunks.map(|it| it.uncompressed_size().cast_unsigned().min(PAGE_BYTES));
            let row_bytes = (self.values_per_row(group) as u64).saturating_mul(24);
            pages.sum::<u64>().saturating_add(row_bytes)
        };
        self.metadata.row_groups().iter().map(of_group).max().unwrap_or(0)
    }

    /// Text counts as a value for every four bytes.
    fn values_per_row(&self, group: &RowGroupMetaData) -> usize {
        let chunks = self.layout.leaves().iter().filter_map(|&leaf| group.columns().get(leaf));
        let values = chunks.map(|it| it.num_values().max(it.uncompressed_size() / 4));
        (values.fold(0, i64::saturating_add) / group.num_rows().max(1)).max(1) as usize
    }

    /// The needed columns of a row group, in the order of the layout's leaves.
    fn columns(&self, group: usize) -> Result<Vec<Column>> {
        let (group, leaves) = (self.metadata.row_group(group), self.layout.leaves());
        let file = Arc::new(File::new(&self.package, self.memory, leaves.len()));
        let batch_values = (self.sizes.job_cells / leaves.len().max(256)).max(1);
        let column = |&leaf: &usize| {
            let rows = group.num_rows() as usize;
            Column::new(&file, group.column(leaf), rows, batch_values, &self.options.blocked)
        };
        leaves.iter().map(column).collect()
    }

    pub fn reader(&self) -> TableReader<'_> {
        TableReader { table: self, part: TablePart::default(), reader: None, has_failed: false }
    }
}

impl TableReader<'_> {
    pub fn start(&mut self, part: TablePart) {
        self.part = part;
    }

    #[inline]
    fn has_next(&self) -> bool {
        let has_cases = matches!(&self.reader, Some(Reader::Rows(rows)) if rows.has_cases());
        !self.has_failed && (has_cases || !self.part.rows.is_empty())
    }

    /// Reads the next record as far as a strip, or goes on with the one that paused. `None` if it
    /// has only found a row's nested cases.
    #[inline]
    fn read_on(&mut self, sink: &mut RowSink, record: &mut Record) -> Result<Option<Pause>> {
        let read = shielded(FORMAT, || {
            let table = self.table;
            let reader = self.reader.get_or_insert_with(|| match &table.layout {
                Layout::Rows(layout) => Reader::Rows(RowReader::new(table, layout)),
                Layout::Frame(layout) => Reader::Frame(FrameReader::new(table, layout)),
            });
            match reader {
                Reader::Rows(rows) => rows.read(&mut self.part, sink, record),
                Reader::Frame(frame) => {
                    let read = frame.read(sink, record)?;
                    self.part.rows = 0..usize::from(frame.has_next());
                    Ok(read.map(Some))
                }
            }
        });
        self.has_failed = read.is_err();
        read.flatten().map_err(|error| error.with_line(None))
    }
}

impl RecordSource for TableReader<'_> {
    #[inline]
    fn seek(&mut self) -> Result<bool> {
        Ok(self.has_next())
    }

    #[inline]
    fn read(
        &mut self,
        rows: &mut RowSink,
        record: &mut Record,
        on_strip: OnStrip<'_>,
    ) -> Result<bool> {
        loop {
            match self.read_on(rows, record)? {
                Some(Pause::Strip) => on_strip(PausedGrid {
                    rows,
                    record,
                    stored_bytes: self.stored_bytes(),
                    later: None,
                })?,
                Some(Pause::End) => return Ok(true),
                None => {}
            }
        }
    }

    fn read_run(&mut self, run: Run<'_>, _: &mut RowSink, add: impl FnMut(RunRecord)) {
        if let Some(Reader::Rows(reader)) = &mut self.reader
            && self.table.options.allows_runs()
        {
            reader.read_run(&mut self.part, run, add);
        }
    }

    /// A row's other fields are read before its grid, so nothing comes too late.
    fn go_back(&mut self) -> bool {
        false
    }

    fn stored_bytes(&self) -> u64 {
        self.table.package.stored_so_far()
    }
}

/// Gives `each` the rows of a file that holds no grids, for as long as it returns true.
pub(crate) fn plain_rows(path: &Path, each: &mut dyn FnMut(&Row) -> bool) -> Result<()> {
    let (memory, decoding) = (MemoryLimit::default(), ReadOptions::new().decoding());
    let (source, _) = Source::open(path, decoding, Default::default(), &mut Vec::new())?;
    let file = File::new(&Package::seekable(source, "a Parquet file", memory)?, memory, 8);
    shielded(FORMAT, || {
        // The crate would follow any depth of nesting.
        read_footer(&file)?;
        for row in
            SerializedFileReader::new(file).map_err(failure)?.get_row_iter(None).map_err(failure)?
        {
            if !each(&row.map_err(failure)?) {
                break;
            }
        }
        Ok(())
    })
}

fn read_footer(file: &File) -> Result<ParquetMetaData> {
    const TAIL_BYTES: usize = 8;
    let end = file.len().saturating_sub(TAIL_BYTES as u64);
    let length = match file.get_bytes(end, TAIL_BYTES).map_err(failure)?[..] {
        [a, b, c, d, b'P', b'A', b'R', b'1'] => u32::from_le_bytes([a, b, c, d]),
        [.., b'P', b'A', b'R', b'E'] => return Err(encrypted()),
        _ => return Err(Error::damaged(FORMAT, "it does not end with a footer")),
    };
    let footer =
        file.get_bytes(end.saturating_sub(length.into()), length as usize).map_err(failure)?;
    match depth::is_too_deep(&footer) {
        Some(false) => ParquetMetaDataReader::decode_metadata(&footer).map_err(failure),
        Some(true) => {
            Err(Error::input(format!("a column is nested deeper than the limit of {MAX_DEPTH}")))
        }
        None => Err(Error::damaged(FORMAT, "its schema cannot be read")),
    }
}

fn failure(cause: ParquetError) -> Error {
    let cause = match cause {
        ParquetError::External(cause) => match cause.downcast::<std::io::Error>() {
            Ok(cause) => match cause.downcast::<Error>() {
                Ok(error) if error.kind() == ErrorKind::Memory => return error,
                Ok(error) => error.to_string(),
                Err(cause) => cause.to_string(),
            },
            Err(cause) => cause.to_string(),
        },
        ParquetError::NYI(what) => return unsupported(&what),
        ParquetError::General(why) | ParquetError::EOF(why) => why,
        other => other.to_string(),
    };
    if cause.to_ascii_lowercase().contains("encrypt") {
        encrypted()
    } else {
        Error::damaged(FORMAT, cause)
    }
}

fn unsupported(what: &str) -> Error {
    Error::io(format!("{FORMAT} uses what is not supported: {what}"))
}

fn encrypted() -> Error {
    Error::io(format!("{FORMAT} is encrypted; save it again without encryption"))
}
