//! Reads one grid into memory, for the commands that need all of it.

use super::input::Input;
use crate::error::Result;
use crate::grid::Grid;
use crate::read::{Cursor, Intake, Progress, ReadOptions, Reader, Record, Sequence};
use crate::solve::Solver;

/// The first grid whose index and record are `wanted`.
pub(crate) fn load_grid(
    input: &Input,
    options: &ReadOptions,
    solver: &Solver,
    wanted: impl Fn(u64, &Record) -> bool,
) -> Result<Option<(Record, Grid)>> {
    let mut text = Vec::new();
    let (source, buffered) = input.open(options.decoding(), solver.sizes, &mut text)?;
    let mut cursor = Cursor::new(&source, &mut text, solver.memory, solver.sizes);
    cursor.lead(buffered, &|| Ok(()));
    let mut reader = Reader::open(&mut cursor, options)?;
    let mut intake = Intake::default();
    intake.keeps_whole = true;
    intake.refuses_negative = !solver.problem.moves.is_sweep();
    let (mut index, mut sequence) = (0, Sequence::default());
    while reader.seek_record(&mut cursor, options)? {
        let mut record = Record::default();
        let read = reader.read(&mut cursor, options, &mut intake, &mut record);
        let has_grid = read.map(|progress| !matches!(progress, Progress::NoGrid));
        let cells = has_grid.as_ref().ok().map(|&it| u64::from(it) * intake.buffer.len() as u64);
        record.conclude(options);
        record.warnings.extend(sequence.review(&record.clues, cells));
        match has_grid {
            Ok(false) => {}
            Ok(true) if wanted(index, &record) => {
                return Ok(Some((record, Grid::from_buffer(intake.buffer))));
            }
            Err(error) if error.is_fatal() || wanted(index, &record) => return Err(error),
            _ => index += 1,
        }
    }
    Ok(None)
}
