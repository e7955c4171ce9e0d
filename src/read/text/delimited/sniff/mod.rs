//! Every guess about delimited text: [`sniff`] takes a grid's first lines to its layout.
//!
//! Nothing here reads input or keeps state. Text is dropped without a word only when it plainly
//! holds no cells, and each doubtful guess leaves a warning that says how to settle it.

mod dropped;
mod header;
mod labels;
mod lookalikes;
mod notation;

pub(super) use dropped::{CommentRole, comment_role, quotes_hide_a_row, table_comment_role};
pub(super) use header::{ID_NAME, table_under};
#[cfg(feature = "parquet")]
pub(crate) use lookalikes::COORDINATE_NAMES;
pub(super) use lookalikes::{Total, total_in};
pub(crate) use notation::is_row;
pub(super) use notation::{separator_of, size_line};

use header::Heading;

use super::dialect::{Dialect, Layout};
use super::fields::Fields;
use super::line::Line;
use crate::error::{Error, ErrorKind, Result, Warning};
use crate::read::cell::number::{Grammar, trim};
use crate::read::options::{BlankLines, InputFormat, ReadOptions};

pub(super) struct SampleLine<'a> {
    pub text: &'a [u8],
    pub kind: Line<'a>,
}

#[derive(Default)]
pub(super) struct Guess {
    /// How many of the lines stand above the first row.
    pub lines_above: usize,
    /// `None` if there is no row among them.
    pub start: Option<Start>,
    pub warnings: Vec<Warning>,
}

/// What is known of a grid at its first row.
pub(super) struct Start {
    pub layout: Layout,
    /// Whether a title or a header sets it apart from the grid before.
    pub has_heading: bool,
    /// Whether that names its columns. Only found out when columns are kept.
    pub has_header: bool,
    /// A hash of a header that only the user vouches for. Unless it repeats, it may be a row.
    pub forced_header: Option<u32>,
    /// If the grid has just this many rows, its first one could be a size line.
    pub rows_if_sized: Option<usize>,
}

impl Start {
    pub fn of(layout: Layout) -> Self {
        Self {
            layout,
            has_heading: false,
            has_header: false,
            forced_header: None,
            rows_if_sized: None,
        }
    }
}

/// `lines` are those of `text`, and `is_whole` says that the last block ends with them. `separator`
/// is one that was declared.
pub(super) fn sniff(
    text: &[u8],
    lines: &[SampleLine<'_>],
    is_whole: bool,
    separator: Option<u8>,
    options: &ReadOptions,
) -> Result<Guess> {
    let separator = options
        .delimiter
        .or(separator)
        .or_else(|| notation::separator_beside_kept_name(lines, options))
        .unwrap_or_else(|| notation::separator(text, lines, options));
    let mut sniffer = Sniffer {
        options,
        text,
        separator,
        heading: None,
        rows: Vec::new(),
        is_whole,
        warnings: Vec::new(),
    };
    for (index, line) in lines.iter().enumerate() {
        let (above, from_here) = lines.split_at(index);
        if let Some(table) = header::table_at(from_here, options) {
            let start = Some(Start::of(Layout::Table(table)));
            return Ok(Guess { lines_above: index + 1, start, warnings: Vec::new() });
        }
        match line.kind {
            Line::Blank => sniffer.heading.iter_mut().for_each(|it| it.is_adjacent = false),
            Line::Separator(declared) => sniffer.separator = options.delimiter.unwrap_or(declared),
            Line::Fields if sniffer.is_gap_above_header(from_here) => {}
            Line::Fields if sniffer.is_title(line.text) => sniffer.add_heading(line.text, false),
            _ if sniffer.may_be_row(line) => {
                sniffer.gather_rows(from_here, is_whole);
                if sniffer.first_row_is_header() {
                    sniffer.add_heading(line.text, true);
                    continue;
                }
                let start = Some(sniffer.start(above)?);
                return Ok(Guess { lines_above: index, start, warnings: sniffer.warnings });
            }
            _ => {}
        }
    }
    sniffer.warn_of_dropped(lines, None);
    Ok(Guess { lines_above: lines.len(), start: None, warnings: sniffer.warnings })
}

struct Sniffer<'a> {
    options: &'a ReadOptions,
    /// One search of all the lines is quicker than one of each.
    text: &'a [u8],
    separator: u8,
    heading: Option<Heading<'a>>,
    /// The grid's first rows, and whether they are all of them.
    rows: Vec<&'a [u8]>,
    is_whole: bool,
    warnings: Vec<Warning>,
}

impl<'a> Sniffer<'a> {
    fn fields(&self, line: &'a [u8]) -> Fields<'a> {
        Fields::new(line, self.separator)
    }

    fn grammar(&self) -> Grammar<'a> {
        Grammar::new(&self.options.blocked)
    }

    fn warn(&mut self, fact: &'static str, hint: &'static str) {
        self.warnings.push(Warning::new(fact, hint));
    }

    /// Whether a line has words and no values, as a title or a header does.
    fn is_title(&self, line: &'a [u8]) -> bool {
        let is_data = self.options.header == Some(false) || is_row(line, self.options);
        let is_all_blocked = || self.options.blocked.missing && self.fields(line).width() == 0;
        !is_data
            && !is_all_blocked()
            && !self.fields(line).any(|field| self.grammar().is_value(field.text()))
    }

    /// Where missing cells are blocked, a line of separators is a row, unless a header follows.
    fn is_gap_above_header(&self, from_here: &[SampleLine<'a>]) -> bool {
        let is_gap = |line: &SampleLine<'a>| self.fields(line.text).all(|field| field.is_empty());
        is_gap(&from_here[0])
            && from_here.iter().find(|line| !is_gap(line)).is_some_and(|it| self.is_title(it.text))
    }

    /// A line that starts with `#` may be a row if a label could start it, as in `#1,5,3`.
    fn may_be_row(&self, line: &SampleLine<'a>) -> bool {
        if line.kind != Line::Comment {
            return line.kind == Line::Fields;
        }
        let fields = self.fields(line.text);
        let fits_header = |heading: Heading<'a>| {
            let names = self.fields(heading.text).width();
            [names, names + 1].contains(&fields.width())
        };
        (self.options.row_labels == Some(true) || self.heading.is_some_and(fits_header))
            && dropped::starts_like_label(line.text)
            && fields.clone().skip(1).any(|field| dropped::may_be_cell(field.text()))
    }

    fn gather_rows(&mut self, from_here: &[SampleLine<'a>], is_whole: bool) {
        let skips_blank_lines = self.options.blank_lines == Some(BlankLines::Skip);
        let is_in_block = |line: &&SampleLine<'a>| match line.kind {
            Line::Fields | Line::Comment => true,
            Line::Blank => skips_blank_lines,
            _ => false,
        };
        let block = &from_here[..from_here.iter().take_while(is_in_block).count()];
        let mut rows = Vec::with_capacity(block.len());
        rows.extend(block.iter().filter(|line| self.may_be_row(line)).map(|line| line.text));
        self.rows = rows;
        self.is_whole = is_whole || block.len() < from_here.len();
    }

    fn start(&mut self, above: &[SampleLine<'a>]) -> Result<Start> {
        if self.starts_with_size() {
            return Ok(Start::of(Layout::Sized));
        }
        self.take_header_from_comment(above);
        let dialect = self.dialect()?;
        if self.options.format == Some(InputFormat::Long) {
            self.warnings.extend(self.misordered_long_header(&dialect));
        } else {
            self.warn_of_lookalikes(above, &dialect);
        }
        self.warn_of_dropped(above, Some(&dialect));
        let forced_header = self.forced_header();
        Ok(Start {
            layout: Layout::Rows(dialect),
            has_heading: self.heading.is_some() && forced_header.is_none(),
            has_header: !self.options.keep.is_empty() && self.has_header(false),
            forced_header,
            rows_if_sized: self.rows_if_sized(),
        })
    }

    fn dialect(&mut self) -> Result<Dialect> {
        let options = self.options;
        let mut dialect = Dialect::plain(self.separator, options);
        if !options.blocked.missing {
            dialect.trailing = self.trailing_separators();
        }
        if let Some(heading) = self.heading {
            self.apply_heading(heading, &mut dialect);
        }
        if let Some(has_labels) = options.row_labels {
            let label_is_kept = dialect.kept.has(usize::from(dialect.id_column == Some(0)));
            dialect.labels = usize::from(has_labels && !label_is_kept);
        }
        // A long table's coordinates may be named as labels are.
        if options.format == Some(InputFormat::Long) {
            let cells = dialect.cells(self.rows[0]).count();
            dialect.labels = dialect.labels.saturating_sub(3usize.saturating_sub(cells));
        }
        if let (Some(name), None) = (&options.id_column, dialect.id_column) {
            let why = format!("{name} is in no header");
            return Err(Error::bad_setting(ErrorKind::Input, "id_column", why));
        }
        dialect.has_hash_labels = self.rows.iter().all(|row| trim(row).starts_with(b"#"));
        if options.decimal.is_none() {
            dialect.mark = self.decimal_mark(&dialect);
        }
        Ok(dialect)
    }
}
