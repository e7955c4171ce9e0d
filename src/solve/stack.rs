//! Gathers small grids of one shape, so that they can be solved [side by side](super::sweep::lanes).

use super::sweep::lanes::{self, GRIDS, Group, LaneCell, MAX_COLS};
use super::{Algorithm, Problem, Solver};
use crate::cost::Cost;
use crate::grid::{SmallCells, SmallGrid};

/// Fewer grids are quicker one by one.
const FEWEST_GRIDS: usize = 3;

#[derive(Default)]
pub(super) struct Stack {
    integers: Vec<i32>,
    f32_cells: Vec<f32>,
    f64_cells: Vec<f64>,
}

impl Stack {
    pub const GRIDS: usize = GRIDS;

    pub fn are_alike(a: &SmallGrid<'_>, b: &SmallGrid<'_>) -> bool {
        a.shape == b.shape && std::mem::discriminant(&a.cells) == std::mem::discriminant(&b.cells)
    }

    /// A grid gets no cost if it calls for the general engine.
    pub fn costs(&mut self, solver: &Solver, alike: &[SmallGrid<'_>]) -> [Option<Cost>; GRIDS] {
        let shape = alike[0].shape;
        let is_served = solver.problem == Problem::default() && solver.algorithm == Algorithm::Auto;
        if !is_served
            || alike.len() < FEWEST_GRIDS
            || shape.1 > MAX_COLS
            || solver.check_cancel().is_err()
        {
            return [None; GRIDS];
        }
        for (index, grid) in alike.iter().enumerate() {
            match grid.cells {
                SmallCells::U8(cells) => place(&mut self.integers, index, cells),
                SmallCells::I32(cells) => place(&mut self.integers, index, cells),
                SmallCells::F32(cells) => place(&mut self.f32_cells, index, cells),
                SmallCells::F64(cells) => place(&mut self.f64_cells, index, cells),
            }
        }
        match alike[0].cells {
            SmallCells::U8(_) | SmallCells::I32(_) => costs(&self.integers, shape, alike.len()),
            SmallCells::F32(_) => costs(&self.f32_cells, shape, alike.len()),
            SmallCells::F64(_) => costs(&self.f64_cells, shape, alike.len()),
        }
    }
}

fn costs<C: LaneCell>(cells: &[C], shape: (usize, usize), count: usize) -> [Option<Cost>; GRIDS] {
    lanes::costs(Group {
        cells,
        stride: lanes::stride(shape.0 * shape.1),
        shape,
        count,
        ahead: &[],
    })
}

fn place<T: Copy + Into<C>, C: Default + Clone>(all: &mut Vec<C>, index: usize, cells: &[T]) {
    let stride = lanes::stride(cells.len());
    all.resize(all.len().max(GRIDS * stride), C::default());
    all[index * stride..].iter_mut().zip(cells).for_each(|(room, &cell)| *room = cell.into());
}
