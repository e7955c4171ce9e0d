//! Many small grids of a stack, taken in one piece.

use bytemuck::Pod;

use super::{Kind, Reader};
use crate::grid::{GridSlot, RowBuffer, SmallCell, SmallGrids};
use crate::read::bytes::Cursor;
use crate::read::records::Run;

/// Cells that must be converted pass through a buffer, which should stay in the L1 cache.
const MOST_CONVERTED_CELLS: usize = 4096;

impl Reader {
    /// Returns the first grid and how many there are. It stops before any with a cell that is bad or huge.
    pub(in crate::read) fn read_run(
        &self,
        cursor: &mut Cursor<'_>,
        run: Run<'_>,
        buffer: &mut RowBuffer,
    ) -> Option<(GridSlot, usize)> {
        let (header, shape) = (&self.header, (self.header.rows, self.header.cols));
        let (length, grid_bytes) = (shape.0 * shape.1, header.grid_bytes());
        if !self.can_guess() || header.bad_shape.is_some() || length > run.most_cells {
            return None;
        }
        let count = header
            .grids
            .saturating_sub(self.next_grid(cursor))
            .min(run.most_records)
            .min(run.bytes.div_ceil(grid_bytes));
        let is_as_stored =
            header.big_endian == cfg!(target_endian = "big") && !self.blocked.has_numbers();
        let stored = Stored { cursor, shape, count, grids: run.grids };
        match (header.kind, header.width) {
            (Kind::Signed, 4) if is_as_stored => stored.take::<i32>(),
            (Kind::Float, 4) if is_as_stored => stored.take::<f32>(),
            (Kind::Float, 8) if is_as_stored => stored.take::<f64>(),
            _ => {
                let Stored { cursor, grids, .. } = stored;
                let count = count
                    .min(cursor.bytes().len() / grid_bytes)
                    .min(MOST_CONVERTED_CELLS.div_ceil(length));
                buffer.reset();
                buffer.set_cols(shape.1);
                self.decode(&cursor.bytes()[..count * grid_bytes], 0, buffer)
                    .ok()
                    .filter(|()| count > 0)?;
                buffer.end_rows(count * shape.0);
                let first = grids.add_stack(buffer.small_grid()?.cells, shape);
                cursor.consume(count * grid_bytes);
                Some((first, count))
            }
        }
    }
}

/// Grids whose bytes are already the cells that the solver reads.
struct Stored<'s, 'c> {
    cursor: &'s mut Cursor<'c>,
    shape: (usize, usize),
    count: usize,
    grids: &'s mut SmallGrids,
}

impl Stored<'_, '_> {
    fn take<C: Pod + SmallCell>(self) -> Option<(GridSlot, usize)> {
        let Self { cursor, shape, count, grids } = self;
        let length = shape.0 * shape.1;
        let (first, room) = grids.add_room::<C>(shape, count, cursor.offset());
        let copied = cursor.copy_ahead(bytemuck::cast_slice_mut(room)) / size_of::<C>();
        let cells = &room[..copied - copied % length];
        let count = match C::are_cells(cells) {
            true => cells.len() / length,
            false => cells.chunks(length).take_while(|grid| C::are_cells(grid)).count(),
        };
        grids.remove_from(first.after(count));
        cursor.seek(cursor.offset() + (count * length * size_of::<C>()) as u64);
        Some((first, count))
    }
}
