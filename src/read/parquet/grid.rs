//! A list of lists of values or a plain tensor, from its column straight to cells.

use super::column::Column;
use super::schema::GridLevels;
use super::tensor::wrong_size;
use crate::error::{Error, Result};
use crate::grid::GridSlot;
use crate::read::bytes::Cursor;
use crate::read::records::Run;
use crate::read::row_sink::{Pause, RowSink, check_cols};

/// The repetition levels of a grid's first cell, of a later row's, and of any other.
const NEW_GRID: i16 = 0;
const NEW_ROW: i16 = 1;
const SAME_ROW: i16 = 2;

/// After an error, the column is past the grid's first entry.
#[derive(Default)]
pub(super) struct GridReader {
    /// The shape of the latest small grid, and its repetition levels with the one that follows.
    shape: (usize, usize),
    pattern: Vec<i16>,
}

impl GridReader {
    /// Of the latest small grid.
    pub fn cells(&self) -> usize {
        self.shape.0 * self.shape.1
    }

    /// The grid must not be null.
    #[inline]
    pub fn read(
        &mut self,
        column: &mut Column,
        levels: GridLevels,
        cursor: &Cursor<'_>,
        sink: &mut RowSink,
    ) -> Result<Pause> {
        sink.start(cursor);
        if column.definition()? == levels.grid {
            column.next_value()?;
            return if levels.shape.is_some() { Err(wrong_size()) } else { Ok(Pause::End) };
        }
        if let Some(shape) = levels.shape {
            return read_tensor(column, shape, cursor, sink);
        }
        // Most grids are like the one before, and can then be taken in one piece.
        let (rows, cols) = self.shape;
        if rows > 0 && column.repetitions().starts_with(&self.pattern) {
            sink.buffer.set_cols(cols);
            if column.append_plain_cells(rows * cols, &mut sink.buffer) {
                sink.buffer.end_rows(rows);
                return sink.check_cells(0).map(|()| Pause::End);
            }
            sink.start(cursor);
        }
        let pause = self.read_on(column, levels, cursor, sink)?;
        let shape = (sink.rows(), sink.buffer.cols());
        let is_small = (1..cursor.sizes.strip_cells).contains(&(shape.0 * shape.1));
        if pause == Pause::End && is_small && !sink.rules.is_triangle && shape != self.shape {
            self.shape = shape;
            self.pattern.clear();
            self.pattern.resize(shape.0 * shape.1, SAME_ROW);
            self.pattern.iter_mut().step_by(shape.1).for_each(|level| *level = NEW_ROW);
            self.pattern[0] = NEW_GRID;
            self.pattern.push(NEW_GRID);
        }
        Ok(pause)
    }

    /// Takes up to `most` of the grids that are decoded, while they are like the one before. Returns the
    /// first and how many there are.
    pub fn read_run(
        &self,
        column: &mut Column,
        run: Run<'_>,
        most: usize,
    ) -> Option<(GridSlot, usize)> {
        let levels = column.repetitions();
        let length = Some(self.cells()).filter(|length| (1..=run.most_cells).contains(length))?;
        let count = (0..most)
            .take_while(|index| levels[index * length..].starts_with(&self.pattern))
            .count();
        let count = Some(count).filter(|&count| count > 0)?;
        Some((column.take_small_grids(count, self.shape, run.grids)?, count))
    }

    /// Reads from the start of a row.
    pub fn read_on(
        &mut self,
        column: &mut Column,
        levels: GridLevels,
        cursor: &Cursor<'_>,
        sink: &mut RowSink,
    ) -> Result<Pause> {
        if let Some(shape) = levels.shape {
            return read_tensor(column, shape, cursor, sink);
        }
        loop {
            let level = column.definition()?;
            if level > levels.row {
                read_row(column, cursor, sink)?;
            } else {
                column.next_value()?;
            }
            if level < levels.row {
                return Err(Error::input(format!("row {} is null", sink.rows() + 1)));
            }
            sink.end_listed_row()?;
            if column.repetition()? == NEW_GRID {
                return Ok(Pause::End);
            }
            if sink.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
    }
}

fn read_row(column: &mut Column, cursor: &Cursor<'_>, sink: &mut RowSink) -> Result<()> {
    loop {
        let count = 1 + column.repetitions()[1..].iter().take_while(|&&it| it == SAME_ROW).count();
        read_cells(column, count, sink)?;
        if column.repetition()? != SAME_ROW {
            return Ok(());
        }
        check_cols(sink.buffer.row_len())?;
        cursor.memory.check(sink.buffer.bytes(), "a row this long")?;
    }
}

/// Reads from the start of a row. All of a tensor's cells are in one list.
fn read_tensor(
    column: &mut Column,
    (rows, cols): (usize, usize),
    cursor: &Cursor<'_>,
    sink: &mut RowSink,
) -> Result<Pause> {
    loop {
        let later = column.repetitions()[1..].iter().take(cols - sink.buffer.row_len() - 1);
        read_cells(column, 1 + later.take_while(|&&it| it != NEW_GRID).count(), sink)?;
        cursor.memory.check(sink.buffer.bytes(), "a row this long")?;
        let is_row_whole = sink.buffer.row_len() == cols;
        if is_row_whole {
            sink.end_row()?;
        }
        match (sink.rows() == rows, column.repetition()? == NEW_GRID) {
            (true, true) => return Ok(Pause::End),
            (false, false) if is_row_whole && sink.is_strip_due(cursor)? => {
                return Ok(Pause::Strip);
            }
            (false, false) => {}
            _ => return Err(wrong_size()),
        }
    }
}

/// Consumes `count` entries that are decoded.
#[inline]
fn read_cells(column: &mut Column, count: usize, sink: &mut RowSink) -> Result<()> {
    if !column.append_plain_cells(count, &mut sink.buffer) {
        for _ in 0..count {
            let (value, blocked) = column.next_value()?;
            let cell = value.to_cell(blocked, (sink.rows(), sink.buffer.row_len()))?;
            sink.buffer.push(cell);
        }
    }
    Ok(())
}
