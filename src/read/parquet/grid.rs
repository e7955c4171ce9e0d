//! A list of lists of values, from its column straight to cells.

use super::column::Column;
use super::schema::GridLevels;
use crate::error::{Error, Result};
use crate::read::bytes::Cursor;
use crate::read::intake::{Intake, Pause, check_cols};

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
    /// The grid must not be null.
    #[inline]
    pub fn read(
        &mut self,
        column: &mut Column,
        levels: GridLevels,
        cursor: &Cursor<'_>,
        intake: &mut Intake,
    ) -> Result<Pause> {
        intake.start(cursor);
        if column.definition()? == levels.grid {
            return column.next_value().map(|_| Pause::End);
        }
        // Most grids are like the one before, and can then be taken in one piece.
        let (rows, cols) = self.shape;
        if rows > 0 && column.repetitions().starts_with(&self.pattern) {
            intake.buffer.set_cols(cols);
            if column.append_plain_cells(rows * cols, &mut intake.buffer) {
                intake.buffer.end_rows(rows);
                return intake.check_cells(0).map(|()| Pause::End);
            }
            intake.start(cursor);
        }
        let pause = self.read_on(column, levels, cursor, intake)?;
        let shape = (intake.rows(), intake.buffer.cols());
        let is_small = (1..cursor.sizes.strip_cells).contains(&(shape.0 * shape.1));
        if pause == Pause::End && is_small && !intake.needs.triangle && shape != self.shape {
            self.shape = shape;
            self.pattern.clear();
            self.pattern.resize(shape.0 * shape.1, SAME_ROW);
            self.pattern.iter_mut().step_by(shape.1).for_each(|level| *level = NEW_ROW);
            self.pattern[0] = NEW_GRID;
            self.pattern.push(NEW_GRID);
        }
        Ok(pause)
    }

    /// Reads from the start of a row.
    pub fn read_on(
        &mut self,
        column: &mut Column,
        levels: GridLevels,
        cursor: &Cursor<'_>,
        intake: &mut Intake,
    ) -> Result<Pause> {
        loop {
            let level = column.definition()?;
            if level > levels.row {
                read_row(column, cursor, intake)?;
            } else {
                column.next_value()?;
            }
            if level < levels.row {
                return Err(Error::input(format!("row {} is null", intake.rows() + 1)));
            }
            intake.end_listed_row()?;
            if column.repetition()? == NEW_GRID {
                return Ok(Pause::End);
            }
            if intake.is_strip_due(cursor)? {
                return Ok(Pause::Strip);
            }
        }
    }
}

fn read_row(column: &mut Column, cursor: &Cursor<'_>, intake: &mut Intake) -> Result<()> {
    loop {
        let count = 1 + column.repetitions()[1..].iter().take_while(|&&it| it == SAME_ROW).count();
        if !column.append_plain_cells(count, &mut intake.buffer) {
            for _ in 0..count {
                let (value, blocked) = column.next_value()?;
                let cell = value.to_cell(blocked, (intake.rows(), intake.buffer.row_len()))?;
                intake.buffer.push(cell);
            }
        }
        if column.repetition()? != SAME_ROW {
            return Ok(());
        }
        check_cols(intake.buffer.row_len())?;
        cursor.memory.check(intake.buffer.bytes(), "a row this long")?;
    }
}
