//! What the user has said about the input.

use encoding_rs::Encoding;

use super::bytes::Decoding;
use super::cell::blocked_values::parse_blocked;
use super::cell::number::DecimalMark;
use super::series::{ChannelAxis, SeriesIn};
use crate::choice::named_choices;
use crate::error::{Error, ErrorKind, Result};
use crate::read::cell::blocked::Blocked;

pub(crate) const MAX_KEPT: usize = 32;

/// A format to read input as, in place of the one its content suggests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputFormat {
    /// Delimited text, with any separator.
    Csv,
    /// JSON records, one a line or pretty-printed.
    Json,
    /// A NumPy array.
    Npy,
    /// An ESRI ASCII raster.
    Asc,
    /// One digit a cell, with no separator.
    Digits,
    /// Space-separated rows after a `rows cols` line, or one number for a square.
    Sized,
    /// One cell a line: its row, its column and its value.
    Long,
    /// A Moving AI map.
    Map,
    /// The time series of aeon and sktime, which only `pathsum dtw` reads.
    Ts,
}

/// What a blank line means in delimited text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlankLines {
    /// It ends a grid.
    Split,
    /// Nothing.
    Skip,
}

named_choices!(InputFormat for "format" {
    Csv: "csv",
    Json: "json",
    Npy: "npy",
    Asc: "asc",
    Digits: "digits",
    Sized: "sized",
    Long: "long",
    Map: "map",
    Ts: "ts",
});
named_choices!(BlankLines for "blank_lines" { Split: "split", Skip: "skip" });

/// Settles what the content of an input leaves open.
///
/// ```
/// use pathsum::{Batch, Cost, ReadOptions};
///
/// let options = ReadOptions::new().header(true).blocked("-9999");
/// let batch = Batch::new().read_options(options).reader("table", &b"2024,2025\n1,-9999\n2,3\n"[..]);
/// let outcomes = batch.collect()?;
/// assert_eq!(outcomes[0].result().unwrap().cost(), Some(Cost::Int(6)));
/// # Ok::<(), pathsum::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ReadOptions {
    pub(crate) format: Option<InputFormat>,
    pub(crate) encoding: Option<String>,
    /// As they were given, since the decimal mark may come later.
    pub(crate) blocked_values: Option<Vec<String>>,
    pub(crate) blocked: Blocked,
    pub(crate) delimiter: Option<u8>,
    pub(crate) decimal: Option<DecimalMark>,
    pub(crate) header: Option<bool>,
    pub(crate) numbered_header: Option<bool>,
    pub(crate) row_labels: Option<bool>,
    pub(crate) totals: Option<bool>,
    pub(crate) repeated_ids: Option<bool>,
    pub(crate) skip_rows: Option<u64>,
    pub(crate) blank_lines: Option<BlankLines>,
    pub(crate) id_column: Option<String>,
    pub(crate) grid_key: Option<String>,
    pub(crate) id_key: Option<String>,
    pub(crate) expected_key: Option<String>,
    pub(crate) keep: Vec<String>,
    pub(crate) series: Option<SeriesIn>,
    pub(crate) channels: Option<ChannelAxis>,
    /// Whether the source is called `NAME_TRAIN.tsv` or the like.
    pub(crate) is_named_as_in_ucr: bool,
    /// Whether it is called `NAME.in`.
    pub(crate) is_named_as_in_contest: bool,
    /// Whether the expected costs and the paths that records state are read too.
    pub(crate) reads_answers: bool,
    pub(crate) rules: GridRules,
}

/// What a grid may hold. Readers enforce it, since only they can tell the line of a fault.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct GridRules {
    /// Rows may have 1, 2, 3, ... cells.
    pub is_triangle: bool,
    pub refuses_negative_cells: bool,
    pub blocks_negative_infinity: bool,
    /// Each record is a time series. Its missing values are read as blocked cells.
    pub is_series: bool,
}

impl ReadOptions {
    /// Options that leave everything to the content.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads every input as this format.
    pub fn format(mut self, format: InputFormat) -> Self {
        self.format = Some(format);
        self
    }

    /// Reads text in the encoding with this WHATWG label, such as `windows-1252` or `shift_jis`.
    /// The default is UTF-8, and a byte order mark overrules either.
    pub fn encoding(mut self, label: &str) -> Self {
        self.encoding = Some(label.into());
        self
    }

    /// Blocks the cells that hold this number or word; `missing` blocks empty, null and NaN cells.
    /// Call it again to block more.
    pub fn blocked(mut self, value: &str) -> Self {
        self.blocked_values.get_or_insert_default().push(value.into());
        self.with_blocked_parsed()
    }

    /// Says that nothing is blocked, whatever other options that these go over say.
    pub(crate) fn without_blocked(self) -> Self {
        Self { blocked_values: Some(Vec::new()), ..self }.with_blocked_parsed()
    }

    fn with_blocked_parsed(self) -> Self {
        let values = self.blocked_values.as_deref().unwrap_or_default();
        let mut blocked = parse_blocked(values, self.decimal);
        if self.rules.blocks_negative_infinity {
            blocked.add_word(b"-inf");
        }
        blocked.missing |= self.rules.is_series;
        blocked.refuses_infinity = self.rules.is_series;
        Self { blocked, ..self }
    }

    pub(crate) fn with_rules(self, rules: GridRules) -> Self {
        Self { rules, ..self }.with_blocked_parsed()
    }

    /// Sets the separator of delimited text. A space stands for any run of spaces and tabs.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Sets the decimal mark of delimited text, and allows grouped thousands.
    pub fn decimal(mut self, mark: DecimalMark) -> Self {
        self.decimal = Some(mark);
        self.with_blocked_parsed()
    }

    /// Says whether each grid of delimited text starts with a header.
    pub fn header(mut self, yes: bool) -> Self {
        self.header = Some(yes);
        self
    }

    /// Takes a first row of `0,1,2,...` for a header, as pandas writes it, and leaves any other.
    pub fn numbered_header(mut self, yes: bool) -> Self {
        self.numbered_header = Some(yes);
        self
    }

    /// Says whether each row of delimited text starts with a label.
    pub fn row_labels(mut self, yes: bool) -> Self {
        self.row_labels = Some(yes);
        self
    }

    /// Says whether a last row or column that holds the sums of the others is left out, or is cells.
    pub fn totals(mut self, yes: bool) -> Self {
        self.totals = Some(yes);
        self
    }

    /// Lets an id that comes back in an id column start another grid.
    pub fn repeated_ids(mut self, yes: bool) -> Self {
        self.repeated_ids = Some(yes);
        self
    }

    /// Skips this many lines at the start of each text input.
    pub fn skip_rows(mut self, lines: u64) -> Self {
        self.skip_rows = Some(lines);
        self
    }

    /// Says what a blank line means.
    pub fn blank_lines(mut self, meaning: BlankLines) -> Self {
        self.blank_lines = Some(meaning);
        self
    }

    /// Names the column that says which grid a row belongs to.
    pub fn id_column(mut self, name: &str) -> Self {
        self.id_column = Some(name.into());
        self
    }

    /// Sets the dotted path to the grid in a JSON or Parquet record. A `*` stands for every item of
    /// an array, each of which is then a record.
    pub fn grid_key(mut self, path: &str) -> Self {
        self.grid_key = Some(path.into());
        self
    }

    /// Sets the dotted path to the id in a JSON record.
    pub fn id_key(mut self, path: &str) -> Self {
        self.id_key = Some(path.into());
        self
    }

    /// Carries a JSON key (dotted), or a Parquet or CSV column, into each
    /// [`Outcome::meta`](crate::Outcome::meta). Such a column is not part of the grid. Call it again
    /// to keep more.
    pub fn keep(mut self, name: &str) -> Self {
        if !self.keep.iter().any(|kept| kept == name) {
            self.keep.push(name.into());
        }
        self
    }

    /// These options, and `others` for what they leave open.
    pub(crate) fn or(self, others: &Self) -> Self {
        let others = others.clone();
        let options = Self {
            format: self.format.or(others.format),
            encoding: self.encoding.or(others.encoding),
            blocked_values: self.blocked_values.or(others.blocked_values),
            blocked: self.blocked,
            delimiter: self.delimiter.or(others.delimiter),
            decimal: self.decimal.or(others.decimal),
            header: self.header.or(others.header),
            numbered_header: self.numbered_header.or(others.numbered_header),
            row_labels: self.row_labels.or(others.row_labels),
            totals: self.totals.or(others.totals),
            repeated_ids: self.repeated_ids.or(others.repeated_ids),
            skip_rows: self.skip_rows.or(others.skip_rows),
            blank_lines: self.blank_lines.or(others.blank_lines),
            id_column: self.id_column.or(others.id_column),
            grid_key: self.grid_key.or(others.grid_key),
            id_key: self.id_key.or(others.id_key),
            expected_key: self.expected_key.or(others.expected_key),
            keep: self.keep,
            series: self.series.or(others.series),
            channels: self.channels.or(others.channels),
            is_named_as_in_ucr: self.is_named_as_in_ucr,
            is_named_as_in_contest: self.is_named_as_in_contest,
            reads_answers: self.reads_answers,
            rules: self.rules,
        };
        options.with_blocked_parsed()
    }

    pub(crate) fn has_numbered_header(&self) -> bool {
        self.numbered_header == Some(true)
    }

    /// Whether each row of a table is a record of its own.
    pub(crate) fn has_series_in_rows(&self) -> bool {
        let is_table = matches!(self.format, None | Some(InputFormat::Csv | InputFormat::Npy));
        self.rules.is_series && self.series != Some(SeriesIn::Grids) && is_table
    }

    /// Whether a record is split into cases.
    pub(crate) fn has_cases(&self) -> bool {
        self.grid_key.as_ref().is_some_and(|path| path.split('.').any(|key| key == "*"))
    }

    pub(crate) fn decoding(&self) -> Decoding {
        // Far enough to resume after bad JSON, or to read a grid again for a path that follows it.
        let rewind_bytes = if self.reads_answers { 32 << 20 } else { 1 << 20 };
        Decoding { encoding: self.known_encoding(), rewind_bytes }
    }

    fn known_encoding(&self) -> Option<&'static Encoding> {
        Encoding::for_label_no_replacement(self.encoding.as_ref()?.as_bytes())
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if let (Some(label), None) = (&self.encoding, self.known_encoding()) {
            let why = format!("cannot be '{label}'; try utf-16le, windows-1252 or shift_jis");
            return Err(Error::bad_setting(ErrorKind::Usage, "encoding", why));
        }
        if self.keep.len() > MAX_KEPT || self.keep.iter().any(String::is_empty) {
            let why = format!("takes up to {MAX_KEPT} names, none of them empty");
            return Err(Error::bad_setting(ErrorKind::Usage, "keep", why));
        }
        let fits = |byte: u8| byte == b' ' || byte == b'\t' || byte.is_ascii_punctuation();
        match self.delimiter {
            Some(byte) if !fits(byte) || b"\"#+-.".contains(&byte) => {
                let why = format!("cannot be {:?}", char::from(byte));
                Err(Error::bad_setting(ErrorKind::Usage, "delimiter", why))
            }
            _ => Ok(()),
        }
    }
}

impl ReadOptions {
    /// Whether a small grid needs no more of its reader than its cells, its id and its expected cost.
    pub(super) fn allows_runs(&self) -> bool {
        let GridRules { is_triangle, refuses_negative_cells, is_series, .. } = self.rules;
        !is_triangle
            && !is_series
            && !refuses_negative_cells
            && self.keep.is_empty()
            && self.blocked.list.is_none()
            && !self.has_cases()
    }
}
