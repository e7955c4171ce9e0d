//! Which path is wanted: its moves, its two ends and what a step costs.

use std::ops::Range;

use super::route::{Position, Step};
use super::{CellSize, Endpoint};
use crate::choice::named_choices;
use crate::error::{Cause, Error, ErrorKind, Hint, Result};

/// The steps a path may take.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Moves {
    /// Right and down, from corner to corner.
    #[default]
    RightDown,
    /// Right, down and down-right, from corner to corner, as in dynamic time warping.
    Diagonal,
    /// Down-left, down and down-right, from the top edge to the bottom edge.
    Seam,
    /// Right, up and down, from the left edge to the right edge.
    ThreeWay,
    /// To the four neighbours that share a side, from corner to corner.
    FourWay,
    /// To all eight neighbours, from corner to corner.
    EightWay,
    /// Down and down-right, from corner to corner, as in speech and attention alignment.
    Monotonic,
    /// Down and down-right, from the apex of a triangle to its bottom edge. A triangle is the lower
    /// half of a square: see [`Grid::from_triangle`](crate::Grid::from_triangle).
    Triangle,
}

named_choices!(Moves for "moves" {
    RightDown: "right-down",
    Diagonal: "diagonal",
    Seam: "seam",
    ThreeWay: "three-way",
    FourWay: "four-way",
    EightWay: "eight-way",
    Monotonic: "monotonic",
    Triangle: "triangle",
});

impl Moves {
    pub(crate) fn steps(self) -> &'static [Step] {
        use Step::*;
        match self {
            Self::RightDown => &[Right, Down],
            Self::Diagonal => &[Right, Down, DownRight],
            Self::Seam => &[DownLeft, Down, DownRight],
            Self::ThreeWay => &[Right, Down, Up],
            Self::FourWay => &[Right, Down, Left, Up],
            Self::EightWay => &[Right, Down, Left, Up, DownRight, DownLeft, UpRight, UpLeft],
            Self::Monotonic | Self::Triangle => &[Down, DownRight],
        }
    }

    /// The steps of a search that runs from the end to the start.
    pub(crate) fn steps_back(self) -> &'static [Step] {
        match self {
            Self::ThreeWay => &[Step::Left, Step::Down, Step::Up],
            Self::RightDown | Self::Diagonal | Self::Seam | Self::Monotonic | Self::Triangle => {
                unreachable!("only a search runs backward")
            }
            Self::FourWay | Self::EightWay => self.steps(),
        }
    }

    /// Whether a path never goes back up, so that rows can be solved as they arrive.
    pub(crate) fn is_sweep(self) -> bool {
        Problem { moves: self, ..Problem::default() }.recurrence().is_some()
    }

    /// Where a path starts and ends unless it is told.
    #[inline]
    fn ends(self) -> (Endpoint, Endpoint) {
        use Endpoint::*;
        match self {
            Self::RightDown | Self::Diagonal | Self::Monotonic | Self::FourWay | Self::EightWay => {
                (Cell(0, 0), Cell(-1, -1))
            }
            Self::Seam => (Top, Bottom),
            Self::Triangle => (Cell(0, 0), Bottom),
            Self::ThreeWay => (Left, Right),
        }
    }
}

/// How a sweep makes a cell's sum from its neighbours'. Every kernel matches on all of these, so a new
/// one does not compile until each has a rule for it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Recurrence {
    RightDown,
    Diagonal,
    Symmetric2,
    Monotonic,
    Seam,
}

impl Recurrence {
    /// If not, the cells of a row do not depend on each other.
    #[inline]
    pub fn goes_right(self) -> bool {
        match self {
            Self::RightDown | Self::Diagonal | Self::Symmetric2 => true,
            Self::Monotonic | Self::Seam => false,
        }
    }
}

/// What a step costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Weights {
    /// The cell it enters.
    #[default]
    Cell,
    /// Its length times the mean of its two cells. For four-way and eight-way moves.
    Geometric,
    /// The cell it enters, twice if the step is diagonal. For diagonal moves.
    Symmetric2,
}

named_choices!(Weights for "weights" { Cell: "cell", Geometric: "geometric", Symmetric2: "symmetric2" });

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Problem {
    pub moves: Moves,
    pub from: Option<Endpoint>,
    pub to: Option<Endpoint>,
    pub weights: Weights,
    pub exclude_start: bool,
    pub maximize: bool,
    pub band: Option<usize>,
    /// So many more columns are open right of the band, or left of it if this is negative.
    pub band_skew: isize,
    pub no_corner_cutting: bool,
    pub cell_size: Option<CellSize>,
    pub wants_route: bool,
    pub wants_costs: bool,
}

impl Problem {
    #[inline]
    pub fn start(&self) -> Endpoint {
        self.from.unwrap_or(self.moves.ends().0)
    }

    #[inline]
    pub fn end(&self) -> Endpoint {
        self.to.unwrap_or(self.moves.ends().1)
    }

    /// `None` for the moves that need a search.
    #[inline]
    pub fn recurrence(&self) -> Option<Recurrence> {
        Some(match self.moves {
            Moves::RightDown => Recurrence::RightDown,
            Moves::Diagonal if self.weights == Weights::Symmetric2 => Recurrence::Symmetric2,
            Moves::Diagonal => Recurrence::Diagonal,
            Moves::Monotonic | Moves::Triangle => Recurrence::Monotonic,
            Moves::Seam => Recurrence::Seam,
            Moves::ThreeWay | Moves::FourWay | Moves::EightWay => return None,
        })
    }

    /// Whether a path pays nothing for standing on its first cell.
    pub fn start_is_free(&self) -> bool {
        self.exclude_start || self.weights == Weights::Geometric
    }

    /// Whether a band or a triangle leaves out some cells of a row.
    #[inline]
    pub fn is_windowed(&self) -> bool {
        self.band.is_some() || self.moves == Moves::Triangle
    }

    /// How far a band reaches to the left of the diagonal, and to the right.
    #[inline]
    pub fn reach(&self) -> Option<(usize, usize)> {
        let (band, more) = (self.band?, self.band_skew.unsigned_abs());
        Some(if self.band_skew < 0 { (band + more, band) } else { (band, band + more) })
    }

    /// The columns that a path may enter in any of `rows`, in a grid that has `cols`.
    #[inline]
    pub fn open_cols(&self, rows: Range<usize>, cols: usize) -> Range<usize> {
        let (first, end) = match self.reach() {
            Some((left, right)) => {
                (rows.start.saturating_sub(left), rows.end.saturating_add(right))
            }
            None if self.moves == Moves::Triangle => (0, rows.end),
            None => (0, cols),
        };
        first.min(cols)..end.min(cols)
    }

    pub fn is_open(&self, (row, col): Position) -> bool {
        self.open_cols(row..row.saturating_add(1), usize::MAX).contains(&col)
    }

    /// Whether a step passes the corner of a wall, where that is not allowed.
    #[inline]
    pub fn cuts_corner(
        &self,
        from: Position,
        step: Step,
        is_wall: impl Fn(Position) -> bool,
    ) -> bool {
        let to = step.after(from);
        self.no_corner_cutting
            && step.is_diagonal()
            && (is_wall((from.0, to.1)) || is_wall((to.0, from.1)))
    }

    /// What geometric weights multiply a step's cells by.
    #[inline]
    pub fn length(&self, step: Step) -> f64 {
        let (width, height) = match self.cell_size {
            Some(CellSize::Fixed { width, height }) => (width, height),
            _ => (1.0, 1.0),
        };
        match step.offset() {
            (0, _) => width,
            (_, 0) => height,
            _ => (width * width + height * height).sqrt(),
        }
    }

    /// The same problem on a grid whose file gives its cells this width and height, or none.
    pub fn on_raster(self, stated: Option<(f64, f64)>) -> Result<Self> {
        match (self.cell_size, stated) {
            (Some(CellSize::Raster), Some((width, height))) => {
                Ok(Self { cell_size: Some(CellSize::Fixed { width, height }), ..self })
            }
            (None, Some((width, height)))
                if self.weights == Weights::Geometric && (width / height - 1.0).abs() > 1e-6 =>
            {
                Err(Error::doubt(
                    format!("the raster's cells are oblong, {width} wide and {height} high"),
                    "say `cell_size=raster` to weigh steps by that, or `cell_size=1,1` for square cells",
                ))
            }
            _ => Ok(self),
        }
    }

    pub fn validate(&self) -> Result<()> {
        use Moves::*;
        let (moves, is_geometric) = (self.moves, self.weights == Weights::Geometric);
        let goes_down = matches!(self.start(), Endpoint::Cell(..) | Endpoint::Top)
            && matches!(self.end(), Endpoint::Cell(..) | Endpoint::Bottom);
        let rules = [
            (
                moves == Seam && !goes_down,
                "a seam goes down a row at each step, so its only edges are `from=top` and \
                 `to=bottom`; for a horizontal seam, transpose the grid",
            ),
            (
                self.maximize && !moves.is_sweep(),
                "`maximize` needs moves that never go up: other paths can double back",
            ),
            (
                is_geometric && !matches!(moves, FourWay | EightWay),
                "`weights=geometric` needs `moves=four-way` or eight-way",
            ),
            (
                self.weights == Weights::Symmetric2 && moves != Diagonal,
                "`weights=symmetric2` needs `moves=diagonal`",
            ),
            (
                self.band.is_some() && !matches!(moves, RightDown | Diagonal | Monotonic),
                "`band` needs right-down, diagonal or monotonic moves",
            ),
            (
                self.no_corner_cutting && moves != EightWay,
                "`no_corner_cutting` needs `moves=eight-way`",
            ),
            (self.cell_size.is_some() && !is_geometric, "`cell_size` needs `weights=geometric`"),
        ];
        if let Some((_, rule)) = rules.into_iter().find(|(is_broken, _)| *is_broken) {
            return Err(Error::new(ErrorKind::Usage, Cause::Conflict(Hint(rule))));
        }
        self.cell_size.map_or(Ok(()), |size| size.check(ErrorKind::Usage))
    }

    /// Refuses a grid that lacks what the problem asks of it.
    #[inline]
    pub fn check_fit(&self, rows: usize, cols: usize) -> Result<()> {
        let refuse = |setting, why| Err(Error::bad_setting(ErrorKind::Input, setting, why));
        let is_triangle = self.moves == Moves::Triangle;
        if is_triangle && rows != cols {
            let why = format!("takes the lower half of a square, but the grid is {rows}x{cols}");
            return refuse("moves=triangle", why);
        }
        for (setting, endpoint) in [("from", self.from), ("to", self.to)] {
            let Some(at) = endpoint else { continue };
            if at.rows(rows).is_empty() || at.cols(cols).is_empty() {
                return refuse(setting, format!("{at} is outside the {rows}x{cols} grid"));
            }
            if is_triangle && at.only_cell(rows, cols).is_some_and(|cell| !self.is_open(cell)) {
                return refuse(setting, format!("{at} is outside the triangle"));
            }
        }
        match self.cell_size {
            Some(CellSize::Raster) => {
                refuse("cell_size=raster", "needs a raster whose header gives a cell size".into())
            }
            Some(size) => size.check(ErrorKind::Input),
            None => Ok(()),
        }
    }
}
