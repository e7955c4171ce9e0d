//! Makes a failing grid small and plain, so that a person can follow it by hand.

use std::ops::{Range, RangeInclusive};

use crate::grid::{Cell, Grid};

/// What a shrunk grid must keep to.
pub(crate) struct Bounds {
    pub least_shape: (usize, usize),
    /// A triangle loses a column with each row.
    pub is_triangle: bool,
    /// The whole numbers that may take a cell's place.
    pub costs: RangeInclusive<i64>,
}

impl Bounds {
    /// Nothing says which costs a dataset's solver must handle, except the grid itself.
    pub fn of(grid: &Grid, is_triangle: bool) -> Self {
        let (mut least, mut most) = (i64::MAX, i64::MIN);
        for cell in Draft::of(grid).cells {
            let (above, below) = match cell {
                Cell::Int(cost) => (cost, cost),
                Cell::Decimal(cost) => (cost.ceil() as i64, cost.floor() as i64),
                Cell::Blocked => continue,
            };
            (least, most) = (least.min(above), most.max(below));
        }
        Self { least_shape: (1, 1), is_triangle, costs: least..=most }
    }
}

/// Gives the message if a grid fails as the first one did, or the outer `None` when time is up.
type Test<'a> = &'a mut dyn FnMut(&Grid) -> Option<Option<String>>;

/// Returns the smallest failing grid that was found, with its message.
pub(crate) fn shrink(
    grid: &Grid,
    message: String,
    bounds: &Bounds,
    test: Test<'_>,
) -> (Grid, String) {
    let mut shrinker = Shrinker { best: Draft::of(grid), message, bounds, test };
    shrinker.run();
    (shrinker.best.grid(), shrinker.message)
}

#[derive(Clone, PartialEq)]
struct Draft {
    /// Rows and columns, so that an axis is an index.
    shape: [usize; 2],
    cells: Vec<Cell>,
}

impl Draft {
    fn of(grid: &Grid) -> Self {
        let strip = grid.strip();
        let cells = (0..strip.len()).map(|index| strip.cell(index)).collect();
        Self { shape: [strip.rows, strip.cols], cells }
    }

    fn grid(&self) -> Grid {
        Grid::new(self.shape[0], self.shape[1], self.cells.iter().copied())
            .expect("the cells came from a grid, and fill the shape")
    }

    fn without(&self, axis: usize, lines: Range<usize>) -> Self {
        let (mut shape, cols) = (self.shape, self.shape[1]);
        shape[axis] -= lines.len();
        let is_kept = |index: &usize| !lines.contains(&[index / cols, index % cols][axis]);
        Self {
            shape,
            cells: (0..self.cells.len()).filter(is_kept).map(|it| self.cells[it]).collect(),
        }
    }

    /// With `cost` in the open cells among `cells`, as the kind of number that each was.
    fn with(&self, cells: Range<usize>, cost: i64) -> Self {
        let mut changed = self.clone();
        for cell in &mut changed.cells[cells] {
            *cell = match cell {
                Cell::Int(_) => Cell::Int(cost),
                Cell::Decimal(_) => Cell::Decimal(cost as f64),
                Cell::Blocked => Cell::Blocked,
            };
        }
        changed
    }
}

/// Each method returns `None` when time is up.
struct Shrinker<'a> {
    best: Draft,
    message: String,
    bounds: &'a Bounds,
    test: Test<'a>,
}

impl Shrinker<'_> {
    fn run(&mut self) -> Option<()> {
        // Each try at a solver that hangs takes the whole time limit, so the best hope comes first.
        let (rows, cols) = self.bounds.least_shape;
        let [all_rows, all_cols] = self.best.shape;
        let least_rows = self.best.without(0, rows.min(all_rows)..all_rows);
        self.consider(least_rows.without(1, cols.min(all_cols)..all_cols))?;
        loop {
            let before = self.best.clone();
            self.drop_lines()?;
            self.raise_and_drop_lines()?;
            self.simplify_cells()?;
            if self.best == before {
                return Some(());
            }
        }
    }

    /// Keeps the draft if it still fails.
    fn consider(&mut self, draft: Draft) -> Option<bool> {
        let failure = if draft == self.best { None } else { (self.test)(&draft.grid())? };
        let Some(message) = failure else { return Some(false) };
        (self.best, self.message) = (draft, message);
        Some(true)
    }

    /// Tries long runs of rows or columns before short ones.
    fn drop_lines(&mut self) -> Option<()> {
        let (rows, cols) = self.bounds.least_shape;
        for (axis, least) in [rows, cols].into_iter().enumerate() {
            let mut length = self.best.shape[axis].saturating_sub(least);
            while length > 0 {
                let mut start = 0;
                while start.max(least) + length <= self.best.shape[axis] {
                    let mut draft = self.best.without(axis, start..start + length);
                    if self.bounds.is_triangle {
                        draft = draft.without(1 - axis, start..start + length);
                    }
                    if !self.consider(draft)? {
                        start += length;
                    }
                }
                length /= 2;
            }
        }
        Some(())
    }

    /// An overflow needs fewer cells if each is as large as it may be.
    fn raise_and_drop_lines(&mut self) -> Option<()> {
        let (before, highest) = (self.best.clone(), self.bounds.costs.clone().next_back());
        let (Some(highest), message) = (highest, self.message.clone()) else { return Some(()) };
        if self.consider(before.with(0..before.cells.len(), highest))? {
            let ended = self.drop_lines();
            if self.best.shape == before.shape {
                (self.best, self.message) = (before, message);
            }
            return ended;
        }
        Some(())
    }

    fn simplify_cells(&mut self) -> Option<()> {
        for index in 0..self.best.cells.len() {
            for cost in self.plainer_costs(self.best.cells[index]) {
                if self.consider(self.best.with(index..index + 1, cost))? {
                    break;
                }
            }
        }
        Some(())
    }

    /// Whole numbers that are nearer to zero, the plainest first.
    fn plainer_costs(&self, cell: Cell) -> Vec<i64> {
        let (whole, has_fraction) = match cell {
            Cell::Int(cost) => (cost, false),
            Cell::Decimal(cost) => (cost as i64, cost.fract() != 0.0),
            Cell::Blocked => return Vec::new(),
        };
        let (allowed, least) = (&self.bounds.costs, *self.bounds.costs.start());
        let mut costs =
            vec![0, 1, -1, 2, least, least.saturating_add(1), whole / 10, whole / 2, whole];
        let is_plainer = |cost: i64| has_fraction || cost.unsigned_abs() < whole.unsigned_abs();
        costs.retain(|cost| allowed.contains(cost) && is_plainer(*cost));
        costs.sort_by_key(|&cost| (cost.unsigned_abs(), cost < 0));
        costs.dedup();
        costs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shrunk(bounds: &Bounds, fails: impl Fn(&[i64]) -> bool) -> (usize, usize, Vec<i64>) {
        let costs = |grid: &Grid| -> Vec<i64> {
            let whole = |cell| if let Cell::Int(cost) = cell { cost } else { panic!("{cell:?}") };
            Draft::of(grid).cells.into_iter().map(whole).collect()
        };
        let grid = Grid::new(9, 7, (0..63).map(|index| 10 + index * 37 % 80)).unwrap();
        let (smallest, _) = shrink(&grid, String::new(), bounds, &mut |grid| {
            assert!(grid.rows() >= bounds.least_shape.0 && grid.cols() >= bounds.least_shape.1);
            assert!(costs(grid).iter().all(|cost| bounds.costs.contains(cost)));
            Some(fails(&costs(grid)).then(String::new))
        });
        (smallest.rows(), smallest.cols(), costs(&smallest))
    }

    #[test]
    fn only_what_the_failure_needs_is_left() {
        let bounds = Bounds { least_shape: (1, 1), is_triangle: false, costs: 0..=100 };
        assert_eq!(shrunk(&bounds, |costs| costs.contains(&47)), (1, 1, vec![47]));
        assert_eq!(shrunk(&bounds, |costs| costs.iter().sum::<i64>() > 195).2, [100, 100]);
    }

    #[test]
    fn the_bounds_are_kept() {
        let bounds = Bounds { least_shape: (2, 3), is_triangle: false, costs: 5..=90 };
        assert_eq!(shrunk(&bounds, |_| true), (2, 3, vec![5; 6]));
    }
}
