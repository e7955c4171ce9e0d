//! A path across a grid.

use std::iter;

use smallvec::SmallVec;

/// A row and a column, counted from 0.
pub(crate) type Position = (usize, usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    Right,
    Down,
    Left,
    Up,
    DownRight,
    DownLeft,
    UpRight,
    UpLeft,
}

const LETTERS: [&str; 8] = ["R", "D", "L", "U", "(DR)", "(DL)", "(UR)", "(UL)"];

impl Step {
    /// The change in row and column.
    #[inline]
    pub fn offset(self) -> (isize, isize) {
        [(0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)][self as usize]
    }

    pub fn letters(self) -> &'static str {
        LETTERS[self as usize]
    }

    /// The same in four bytes, with how many of them count.
    #[inline(always)]
    pub fn padded_letters(self) -> ([u8; 4], usize) {
        const PADDED: [[u8; 4]; 8] = {
            let (mut padded, mut step) = ([[0; 4]; 8], 0);
            while step < 8 {
                let letters = LETTERS[step].as_bytes();
                padded[step].split_at_mut(letters.len()).0.copy_from_slice(letters);
                step += 1;
            }
            padded
        };
        (PADDED[self as usize], if self.is_diagonal() { 4 } else { 1 })
    }

    #[inline]
    pub fn is_diagonal(self) -> bool {
        self as usize >= Self::DownRight as usize
    }

    fn opposite(self) -> Self {
        use Step::*;
        [Left, Up, Right, Down, UpLeft, UpRight, DownLeft, DownRight][self as usize]
    }

    /// Leaving the grid by the top or left wraps to a position that is far outside it.
    pub fn after(self, (row, col): Position) -> Position {
        let (down, right) = self.offset();
        (row.wrapping_add_signed(down), col.wrapping_add_signed(right))
    }

    #[inline]
    pub fn before(self, (row, col): Position) -> Position {
        let (down, right) = self.offset();
        (row.wrapping_add_signed(-down), col.wrapping_add_signed(-right))
    }
}

/// A step's length times the mean of its two cells.
#[inline(always)]
pub(crate) fn geometric_cost(length: f64, left: f64, entered: f64) -> f64 {
    length * (0.5 * left + 0.5 * entered)
}

/// The cells of a cheapest path, in order. Positions are `(row, column)`, counted from 0.
///
/// ```
/// use pathsum::{Grid, Solver};
///
/// let solution = Solver::new().route(true).solve(&Grid::from_rows([[1, 2], [5, 1]])?)?;
/// let route = solution.route().expect("the end can be reached");
/// assert_eq!(route.moves(), "RD");
/// assert_eq!(route.cells().collect::<Vec<_>>(), [(0, 0), (0, 1), (1, 1)]);
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub(super) start: Option<Position>,
    /// Those of a small grid need no allocation.
    pub(super) steps: SmallVec<[Step; 32]>,
}

impl Route {
    /// Follows `step_into` back from `end` to the cell that no step leads into.
    #[inline]
    pub(crate) fn walk_back(
        end: Position,
        mut step_into: impl FnMut(Position) -> Option<Step>,
    ) -> Self {
        let (mut position, mut steps) = (end, SmallVec::new());
        while let Some(step) = step_into(position) {
            steps.push(step);
            position = step.before(position);
        }
        steps.reverse();
        Self { start: Some(position), steps }
    }

    #[inline]
    pub(super) fn of_steps(start: Position, steps: &[Step]) -> Self {
        Self { start: Some(start), steps: SmallVec::from_slice(steps) }
    }

    /// Goes on to the start of `other`, which ends where this route does.
    pub(crate) fn then_back_along(mut self, other: &Self) -> Self {
        self.steps.extend(other.steps.iter().rev().map(|step| step.opposite()));
        self
    }

    pub(crate) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The first cell. Only a grid without cells has a route without one.
    pub fn start(&self) -> Option<(usize, usize)> {
        self.start
    }

    /// Every cell, from the start to the end.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        let mut steps = self.steps.iter();
        iter::successors(self.start, move |&cell| Some(steps.next()?.after(cell)))
    }

    /// The steps as the letters R, D, L and U, with a diagonal in brackets: `R(DR)D`.
    pub fn moves(&self) -> String {
        self.steps.iter().map(|step| step.letters()).collect()
    }
}

/// For `#[serde(with)]`, so that the public type need not promise a stored form.
pub(crate) mod route_as_text {
    use std::borrow::Cow;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::{Position, Route, Step};

    /// The start, and a digit for each step.
    pub fn serialize<S: Serializer>(
        route: &Option<Cow<'_, Route>>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        let digits = |route: &Route| {
            route.steps.iter().map(|&it| char::from(b'0' + it as u8)).collect::<String>()
        };
        route.as_deref().map(|route| (route.start, digits(route))).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        from: D,
    ) -> Result<Option<Cow<'static, Route>>, D::Error> {
        use Step::*;
        let all = [Right, Down, Left, Up, DownRight, DownLeft, UpRight, UpLeft];
        let step = |digit| all.into_iter().find(|&step| b'0' + step as u8 == digit);
        let stored = Option::<(Option<Position>, String)>::deserialize(from)?;
        Ok(stored.map(|(start, digits)| {
            Cow::Owned(Route { start, steps: digits.bytes().filter_map(step).collect() })
        }))
    }
}
