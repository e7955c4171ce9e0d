//! The flags that several commands share.

use clap::Args;

use super::values::{self, one_of};
use crate::memory::MemoryLimit;
use crate::read::{BlankLines, DecimalMark, InputFormat, ReadOptions};
use crate::solve::{Algorithm, Endpoint, Moves, Problem, Solver, Weights};

const MOVES: &[(Moves, &str)] = &[
    (Moves::RightDown, "Corner to corner"),
    (Moves::Diagonal, "Also down-right, as in dynamic time warping"),
    (Moves::Seam, "Down-left, down or down-right, from top to bottom"),
    (Moves::ThreeWay, "Right, up or down, from left to right"),
    (Moves::FourWay, "Through any side"),
    (Moves::EightWay, "Through any side or corner"),
];
const WEIGHTS: &[(Weights, &str)] = &[
    (Weights::Cell, "The cell it enters"),
    (Weights::Geometric, "Its length times the mean of its two cells (four-way, eight-way)"),
    (Weights::Symmetric2, "Twice its cell if it is diagonal (diagonal)"),
];
pub(super) const ALGORITHMS: &[(Algorithm, &str)] = &[
    (Algorithm::Auto, "The faster one for each grid's shape"),
    (Algorithm::Scalar, "The textbook loop"),
    (Algorithm::Wavefront, "Anti-diagonals in SIMD lanes"),
];
const FORMATS: &[(InputFormat, &str)] = &[
    (InputFormat::Csv, "Delimited text"),
    (InputFormat::Json, "JSON or NDJSON records"),
    (InputFormat::Npy, "A NumPy array"),
    (InputFormat::Asc, "An ESRI ASCII raster"),
    (InputFormat::Digits, "One digit a cell"),
    (InputFormat::Sized, "A 'rows cols' line before each grid"),
];
const MARKS: &[(DecimalMark, &str)] =
    &[(DecimalMark::Point, "1,200.5"), (DecimalMark::Comma, "1.200,5")];
const BLANK_LINES: &[(BlankLines, &str)] =
    &[(BlankLines::Split, "It ends a grid"), (BlankLines::Skip, "It means nothing")];

#[derive(Args)]
#[command(next_help_heading = "The path")]
pub(super) struct ProblemFlags {
    /// The steps a path may take
    #[arg(long, value_name = "SET", default_value = "right-down", value_parser = one_of(MOVES))]
    moves: Moves,
    /// Where it starts: ROW,COL from 0 (negative counts from the end), top, bottom, left or right
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    from: Option<Endpoint>,
    /// Where it ends, in the same way
    #[arg(long, value_name = "PLACE", allow_hyphen_values = true)]
    to: Option<Endpoint>,
    /// What a step costs
    #[arg(long, value_name = "RULE", default_value = "cell", value_parser = one_of(WEIGHTS))]
    weights: Weights,
    /// Leave the first cell out of the cost
    #[arg(long)]
    exclude_start: bool,
    /// Find the dearest path (right-down, diagonal, seam)
    #[arg(long)]
    maximize: bool,
    /// The most memory a grid may need, such as 2GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = values::byte_size, help_heading = "Running")]
    max_memory: Option<u64>,
}

impl ProblemFlags {
    pub fn solver(&self) -> Solver {
        let Self { moves, from, to, weights, exclude_start, maximize, max_memory } = *self;
        let problem =
            Problem { moves, from, to, weights, exclude_start, maximize, ..Problem::default() };
        let memory = max_memory.map_or_else(MemoryLimit::default, MemoryLimit);
        Solver { problem, memory, ..Solver::new() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(super) struct ReadFlags {
    /// Read input as this format, whatever its content suggests
    #[arg(long, value_name = "FORMAT", value_parser = one_of(FORMATS))]
    input_format: Option<InputFormat>,
    /// The encoding of text, such as windows-1252, shift_jis or utf-16le [default: UTF-8]
    #[arg(long, value_name = "LABEL")]
    encoding: Option<String>,
    /// Block the cells that hold this number or word; 'missing' blocks empty, null and NaN cells
    #[arg(long, value_name = "VALUE", allow_hyphen_values = true)]
    blocked: Vec<String>,
    /// The separator: one character, 'tab' or 'space'
    #[arg(long, value_name = "CHAR", value_parser = values::delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark; the other one may then group thousands
    #[arg(long, value_name = "MARK", value_parser = one_of(MARKS))]
    decimal: Option<DecimalMark>,
    /// Each grid starts with a header
    #[arg(long, overrides_with = "no_header")]
    header: bool,
    /// Every line is data
    #[arg(long)]
    no_header: bool,
    /// A first row of 0,1,2,... is a header, as pandas writes it; any other is left alone
    #[arg(long, conflicts_with = "no_header")]
    numbered_header: bool,
    /// Each row starts with a label
    #[arg(long, overrides_with = "no_row_labels")]
    row_labels: bool,
    /// Every column is data
    #[arg(long)]
    no_row_labels: bool,
    /// Skip the first N lines of each input
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    skip_rows: u64,
    /// What a blank line means
    #[arg(long, value_name = "MEANING", value_parser = one_of(BLANK_LINES))]
    blank_lines: Option<BlankLines>,
    /// The column that says which grid a row belongs to
    #[arg(long, value_name = "NAME")]
    id_column: Option<String>,
    /// The dotted path to the grid in a JSON record
    #[arg(long, value_name = "KEY")]
    grid_key: Option<String>,
    /// The dotted path to the id
    #[arg(long, value_name = "KEY")]
    id_key: Option<String>,
    /// The dotted path to the expected cost
    #[arg(long, value_name = "KEY")]
    expected_key: Option<String>,
}

impl ReadFlags {
    pub fn options(&self) -> ReadOptions {
        let choice = |yes: bool, no: bool| (yes || no).then_some(yes);
        let options = ReadOptions {
            format: self.input_format,
            encoding: self.encoding.clone(),
            numbered_header: self.numbered_header,
            delimiter: self.delimiter,
            decimal: self.decimal,
            header: choice(self.header, self.no_header),
            row_labels: choice(self.row_labels, self.no_row_labels),
            skip_rows: self.skip_rows,
            blank_lines: self.blank_lines,
            id_column: self.id_column.clone(),
            grid_key: self.grid_key.clone(),
            id_key: self.id_key.clone(),
            expected_key: self.expected_key.clone(),
            ..ReadOptions::new()
        };
        self.blocked.iter().fold(options, |options, value| options.blocked(value))
    }
}
