//! Reads one grid into memory, for the commands that need all of it.

use super::Input;
use crate::error::{ErrorKind, Result};
use crate::grid::{Grid, RowBuffer};
use crate::memory::MemoryLimit;
use crate::read::{Cursor, Discard, Intake, ReadOptions, Reader, Record, Sequence};

/// The first grid whose index and record are `wanted`.
pub(crate) fn load_grid(
    input: &Input,
    options: &ReadOptions,
    memory: MemoryLimit,
    wanted: impl Fn(u64, &Record) -> bool,
) -> Result<Option<(Record, Grid)>> {
    let (source, mut text, mut buffer) =
        (input.open(options.decoding())?, Vec::new(), RowBuffer::default());
    let mut cursor = Cursor::leading(&source, &mut text, memory, &|| {});
    let mut reader = Reader::open(&mut cursor, options)?;
    let (mut index, mut sequence, mut sink) = (0, Sequence::default(), Discard);
    while reader.seek_record(&mut cursor, options)? {
        let (mut record, mut intake) = (Record::default(), Intake::new(&mut buffer, &mut sink));
        intake.keeps_whole = true;
        let read = reader.read(&mut cursor, options, &mut intake, &mut record);
        let cells = read.as_ref().ok().map(|&found| u64::from(found) * buffer.len() as u64);
        record.warnings.extend(sequence.review(&record.clues, cells));
        match read {
            Ok(false) => {}
            Ok(true) if wanted(index, &record) => {
                return Ok(Some((record, Grid::from_buffer(buffer))));
            }
            Err(error) if error.kind() == ErrorKind::Io || wanted(index, &record) => {
                return Err(error);
            }
            _ => index += 1,
        }
    }
    Ok(None)
}
