//! Gathers small grids of one shape, so that they can be solved [abreast](super::sweep::abreast).

use super::scratch::Scratch;
use super::solution::Extras;
use super::sweep::abreast::{self, Abreast, GRIDS, Group, MAX_COLS};
use super::{Algorithm, Problem, Solution, Solver};
use crate::cost::Cost;
use crate::error::Result;
use crate::grid::{Cells, Extent, GridView, SmallCells, SmallGrid, Strip};
use crate::pool::Pool;

/// So that a full stack stays in a core's cache.
const MAX_CELLS: usize = MAX_COLS * MAX_COLS;
/// Fewer grids are quicker one by one.
const FEWEST_GRIDS: usize = 3;

#[derive(Default)]
pub(crate) struct Stack {
    shape: (usize, usize),
    kind: Kind,
    count: usize,
    integers: Vec<i32>,
    singles: Vec<f32>,
    doubles: Vec<f64>,
    /// For the grids that have to go alone.
    scratch: Scratch,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    #[default]
    Integers,
    Singles,
    Doubles,
}

impl Kind {
    fn of(cells: SmallCells<'_>) -> Self {
        match cells {
            SmallCells::U8(_) | SmallCells::I32(_) => Self::Integers,
            SmallCells::F32(_) => Self::Singles,
            SmallCells::F64(_) => Self::Doubles,
        }
    }
}

impl Stack {
    /// Whether this solver's grids may be stacked at all.
    pub fn serves(solver: &Solver) -> bool {
        solver.problem == Problem::default()
            && solver.algorithm == Algorithm::Auto
            && solver.memory.0 >= (2 * GRIDS * MAX_CELLS * size_of::<f64>()) as u64
    }

    #[inline]
    pub fn takes_shape((rows, cols): (usize, usize)) -> bool {
        (1..=MAX_COLS).contains(&cols) && (1..=MAX_CELLS).contains(&rows.saturating_mul(cols))
    }

    /// Whether the grids so far must be solved before this one can be pushed.
    #[inline]
    pub fn is_closed_to(&self, grid: SmallGrid<'_>) -> bool {
        let is_like_them = self.shape == grid.shape && self.kind == Kind::of(grid.cells);
        self.count == GRIDS || self.count > 0 && !is_like_them
    }

    #[inline]
    pub fn push(&mut self, grid: SmallGrid<'_>) {
        debug_assert!(Self::takes_shape(grid.shape) && !self.is_closed_to(grid));
        self.shape = grid.shape;
        self.kind = Kind::of(grid.cells);
        let (index, length) = (self.count, grid.shape.0 * grid.shape.1);
        match grid.cells {
            SmallCells::U8(cells) => {
                let room = room(&mut self.integers, index, length);
                room.iter_mut().zip(cells).for_each(|(room, &cell)| *room = cell.into());
            }
            SmallCells::I32(cells) => {
                room(&mut self.integers, index, length).copy_from_slice(cells)
            }
            SmallCells::F32(cells) => room(&mut self.singles, index, length).copy_from_slice(cells),
            SmallCells::F64(cells) => room(&mut self.doubles, index, length).copy_from_slice(cells),
        }
        self.count += 1;
    }

    /// Empties the stack, and gives `each` the grids' results in the order that they were pushed.
    pub fn solve(&mut self, solver: &Solver, mut each: impl FnMut(Result<Solution>)) {
        let (count, shape) = (std::mem::take(&mut self.count), self.shape);
        let costs = match self.kind {
            _ if count < FEWEST_GRIDS => [None; GRIDS],
            Kind::Integers => gathered_costs(&self.integers, shape, count),
            Kind::Singles => gathered_costs(&self.singles, shape, count),
            Kind::Doubles => gathered_costs(&self.doubles, shape, count),
        };
        for (index, cost) in costs[..count].iter().enumerate() {
            each(match *cost {
                Some(cost) => Solution::new(shape, Ok(cost), Extras::default()),
                None => self.solve_alone(solver, index),
            });
        }
    }

    /// The costs of the first [`GRIDS`] grids of this shape that lie one after another in `cells`,
    /// without copying them. `None` if the cells end too soon, or are of another type.
    pub fn costs_in_place(
        cells: SmallCells<'_>,
        shape: (usize, usize),
    ) -> Option<[Option<Cost>; GRIDS]> {
        fn costs<C: Abreast>(cells: &[C], shape: (usize, usize)) -> Option<[Option<Cost>; GRIDS]> {
            let stride = shape.0 * shape.1;
            let ahead = cells.get(GRIDS * stride..).filter(|ahead| ahead.len() >= GRIDS)?;
            Some(abreast::costs(Group { cells, stride, shape, count: GRIDS, ahead }))
        }
        match cells {
            SmallCells::U8(_) => None,
            SmallCells::I32(cells) => costs(cells, shape),
            SmallCells::F32(cells) => costs(cells, shape),
            SmallCells::F64(cells) => costs(cells, shape),
        }
    }

    fn solve_alone(&mut self, solver: &Solver, index: usize) -> Result<Solution> {
        let (rows, cols) = self.shape;
        let view = match self.kind {
            Kind::Integers => {
                let integers = Cells::I32(room(&mut self.integers, index, rows * cols));
                Strip { rows, integers, extent: Extent::of(integers), ..Strip::empty(cols) }.into()
            }
            Kind::Singles => {
                GridView::new(room(&mut self.singles, index, rows * cols), rows, cols)?
            }
            Kind::Doubles => {
                GridView::new(room(&mut self.doubles, index, rows * cols), rows, cols)?
            }
        };
        self.scratch.solve(solver, view, Pool::serial())
    }
}

fn gathered_costs<C: Abreast>(
    cells: &[C],
    shape: (usize, usize),
    count: usize,
) -> [Option<Cost>; GRIDS] {
    abreast::costs(Group {
        cells,
        stride: abreast::stride(shape.0 * shape.1),
        shape,
        count,
        ahead: &[],
    })
}

/// The place of one grid in a stack of grids that have `length` cells.
#[inline]
fn room<C: Default + Clone>(cells: &mut Vec<C>, index: usize, length: usize) -> &mut [C] {
    let stride = abreast::stride(length);
    if cells.len() < GRIDS * stride {
        cells.resize(GRIDS * stride, C::default());
    }
    &mut cells[index * stride..][..length]
}
