//! The step into every cell, in one or two bits, kept so that the path can be walked back.

use std::ops::Range;

use crate::solve::Moves;
use crate::solve::route::Step;

/// A cell's code is 0 for a step from the side, 1 for one down, 2 for one down-right, or this.
pub(super) const START: u8 = 3;

/// The step that a code stands for, or `None` for a start.
#[inline(always)]
pub(super) fn step_of(code: usize, moves: Moves) -> Option<Step> {
    let from_side = if moves == Moves::Seam { Step::DownLeft } else { Step::Right };
    [from_side, Step::Down, Step::DownRight].get(code).copied()
}

/// Runs of codes, in the order they were swept.
#[derive(Default)]
pub(in crate::solve) struct Trace {
    runs: Vec<Run>,
    /// Where in its panel the tile that is being swept starts.
    pub first_col: usize,
}

/// The codes of a rectangle of cells, as bit planes in the order a kernel produces them.
///
/// Rows come in strips of `height`, which is 1 or 16. A strip of one row is a bit for each column.
/// A strip of 16 is a word for each anti-diagonal, with its bits in the order of the wavefront's
/// lanes. Each 16-bit word of the low plane is followed by that of the high one.
struct Run {
    rows: Range<usize>,
    cols: Range<usize>,
    layout: Layout,
    words: Vec<u16>,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::solve) struct Layout {
    pub height: usize,
    pub planes: usize,
    /// The extra steps by which each four rows of a strip trail the four above: 0 or a power of 2.
    pub delay: usize,
}

impl Layout {
    pub const fn row(planes: usize) -> Self {
        Self { height: 1, planes, delay: 0 }
    }

    /// How many steps a row of the strip runs behind the first.
    #[inline(always)]
    pub fn lag(self, row: usize) -> usize {
        row + row / 4 * self.delay
    }

    fn words_per_strip(self, cols: usize) -> usize {
        ((cols + self.lag(self.height - 1)) * self.height).div_ceil(16) * self.planes
    }
}

impl Trace {
    pub fn clear(&mut self) {
        self.runs.clear();
    }

    /// Zeroed room for the codes of one strip.
    pub fn strip(&mut self, rows: Range<usize>, cols: usize, layout: Layout) -> &mut [u16] {
        let (words, cols) = (layout.words_per_strip(cols), self.first_col..self.first_col + cols);
        let continues = self.runs.last().is_some_and(|run| {
            (run.rows.end, &run.cols, run.layout) == (rows.start, &cols, layout)
                && run.rows.len() % layout.height == 0
        });
        if !continues {
            self.runs.push(Run { rows: rows.clone(), cols, layout, words: Vec::new() });
        }
        let last = self.runs.len() - 1;
        let run = &mut self.runs[last];
        run.rows.end = rows.end;
        let start = run.words.len();
        run.words.resize(start + words, 0);
        &mut run.words[start..]
    }

    /// The step into a cell, or `None` for a start. It forgets later runs, so cells must be asked
    /// for from the end of the path backwards.
    pub fn step_into(&mut self, (row, col): (usize, usize), moves: Moves) -> Option<Step> {
        while !self.runs.last()?.rows.contains(&row) {
            self.runs.pop();
        }
        step_of(self.runs.last()?.code(row, col), moves)
    }
}

impl Run {
    fn code(&self, row: usize, col: usize) -> usize {
        let Layout { height, planes, .. } = self.layout;
        let (row, col) = (row - self.rows.start, col - self.cols.start);
        let (strip, lane) = (row / height, row % height);
        let bit = (col + self.layout.lag(lane)) * height + lane % 4 * 4 + lane / 4;
        let word = strip * self.layout.words_per_strip(self.cols.len()) + bit / 16 * planes;
        (0..planes)
            .map(|plane| usize::from(self.words[word + plane] >> (bit % 16) & 1) << plane)
            .sum()
    }
}

/// Records one cell's code in a row of height 1 and two planes.
#[inline(always)]
pub(super) fn set_code(words: &mut [u16], col: usize, code: u8) {
    words[col / 16 * 2] |= u16::from(code & 1) << (col % 16);
    words[col / 16 * 2 + 1] |= u16::from(code >> 1) << (col % 16);
}
