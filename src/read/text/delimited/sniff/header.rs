//! Tells a grid's rows from the text above them, and which line of that text names the columns.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::comments::starts_like_label;
use super::names::{has_digit, is_corner_name};
use super::{Sample, SampleLine, is_row, separator_of};
use crate::read::cell::number::{Grammar, trim};
use crate::read::options::{BlankLines, InputFormat, ReadOptions};
use crate::read::record::PathKey;
use crate::read::sequence::Opening;
use crate::read::series::LABEL_NAMES;
use crate::read::text::delimited::dialect::Table;
use crate::read::text::delimited::fields::{Field, Fields, Quotes};
use crate::read::text::delimited::kept::KeptColumns;
use crate::read::text::delimited::line::Line;
use crate::read::text::json::{self, EXPECTED_KEYS, GRID_KEYS, ID_KEYS};

pub(crate) const ID_NAME: &str = "grid_id";

pub(super) enum Found<'a> {
    Rows(Block<'a>),
    /// A table with a record in each row.
    Table {
        lines_above: usize,
        table: Table,
    },
    /// A block with no rows.
    Text(Block<'a>),
}

/// A grid's first rows, and what stands above them.
pub(super) struct Block<'a> {
    pub options: &'a ReadOptions,
    /// That of the whole sample.
    pub text: &'a [u8],
    pub separator: u8,
    pub above: &'a [SampleLine<'a>],
    pub heading: Option<Heading<'a>>,
    pub rows: Vec<&'a [u8]>,
    /// Whether those are all the rows.
    pub is_whole: bool,
    pub follows_separated_rows: bool,
}

/// The line that names a grid's columns, or else its title.
#[derive(Clone, Copy)]
pub(super) struct Heading<'a> {
    pub text: &'a [u8],
    pub kind: HeadingKind,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum HeadingKind {
    /// A line that could pass for a row or a comment, but was found to be the header.
    Header,
    /// Text just above the rows.
    Adjacent,
    /// Text that a blank line sets off from the rows.
    Apart,
}

/// A line that counts up, as pandas and spreadsheets number columns.
#[derive(Clone, Copy)]
enum Numbered {
    /// `0,1,2`, with this many fields.
    Bare(usize),
    /// `,0,1` or `,1,2`
    AfterGap,
    /// `index,0,1`
    AfterName,
}

pub(super) fn find<'a>(sample: &Sample<'a>, separator: u8, options: &'a ReadOptions) -> Found<'a> {
    let Sample { text, lines, is_whole, follows_separated_rows, .. } = *sample;
    let (heading, rows) = (None, Vec::new());
    let mut block = Block {
        options,
        text,
        separator,
        above: lines,
        heading,
        rows,
        is_whole,
        follows_separated_rows,
    };
    for (index, line) in lines.iter().enumerate() {
        let (above, from_here) = lines.split_at(index);
        if let Some(table) = table_at(from_here, options) {
            return Found::Table { lines_above: index + 1, table };
        }
        match line.kind {
            Line::Blank => block.set_heading_apart(),
            Line::Separator(declared) => block.separator = options.delimiter.unwrap_or(declared),
            Line::Fields if block.is_gap_above_header(from_here) => {}
            Line::Fields if block.is_text(line.text) => block.add_text(line.text),
            _ if block.may_be_row(line) => {
                block.gather_rows(from_here, is_whole);
                if !block.first_row_is_header() {
                    block.above = above;
                    block.take_header_from_comment();
                    return Found::Rows(block);
                }
                block.heading = Some(Heading { text: line.text, kind: HeadingKind::Header });
            }
            _ => {}
        }
    }
    block.rows.clear();
    Found::Text(block)
}

impl<'a> Block<'a> {
    pub fn fields(&self, line: &'a [u8]) -> Fields<'a> {
        Fields::new(line, self.separator)
    }

    pub fn is_value(&self, field: &Field<'_>) -> bool {
        Grammar::new(&self.options.blocked).is_value(field.text())
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = Field<'a>> + Clone {
        self.rows.iter().map(move |row| self.fields(row).get(column))
    }

    /// Whether a line has words and no values, as a title or a header does.
    pub fn is_text(&self, line: &'a [u8]) -> bool {
        let is_data = self.options.header == Some(false) || is_row(line, self.options);
        let is_all_blocked = || self.options.blocked.missing && self.fields(line).width() == 0;
        !is_data && !is_all_blocked() && !self.fields(line).any(|field| self.is_value(&field))
    }

    /// The heading, if it has a name for each column.
    pub fn header(&self) -> Option<Heading<'a>> {
        self.heading.filter(|heading| {
            let (named, row) = (self.fields(heading.text).width(), self.fields(self.rows[0]));
            heading.kind == HeadingKind::Header
                || named == row.width()
                || named + 1 == row.width() && first_alone_quoted(row)
        })
    }

    /// The UCR archive has a class before each series, and either tabs or numbers such as `1.0000000e+00`.
    pub fn is_from_ucr_archive(&self) -> bool {
        let has_exponent =
            || self.fields(self.rows[0]).get(0).text().windows(2).any(|it| it == b"e+");
        self.options.is_named_as_in_ucr
            && self.heading.is_none()
            && (self.separator == b'\t' || has_exponent())
    }

    /// Whether the header is settled, so that the first row cannot be another.
    pub fn has_adjacent_header(&self) -> bool {
        self.header().is_some_and(|header| header.kind != HeadingKind::Apart)
    }

    /// Whether the line just above the rows names all columns but one, as R leaves out the labels'.
    pub fn has_header_one_short(&self) -> bool {
        self.heading.is_some_and(|heading| {
            let (names, row) = (self.fields(heading.text), self.fields(self.rows[0]));
            heading.kind == HeadingKind::Adjacent
                && names.width() > 1
                && names.width() + 1 == row.width()
                && names.count() < row.count()
        })
    }

    pub fn opening(&self) -> Opening {
        match self.heading {
            None => Opening::Bare,
            Some(Heading { text, kind: HeadingKind::Header }) if self.options.header.is_some() => {
                let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(text);
                Opening::StatedHeader(hash as u32)
            }
            Some(_) if self.has_adjacent_header() => Opening::Header,
            Some(_) => Opening::Title,
        }
    }

    fn set_heading_apart(&mut self) {
        if let Some(Heading { kind: kind @ HeadingKind::Adjacent, .. }) = &mut self.heading {
            *kind = HeadingKind::Apart;
        }
    }

    /// Of two lines of text the later names the columns, unless it is a rule or holds units.
    fn add_text(&mut self, text: &'a [u8]) {
        let is_under_names = |earlier: Heading<'a>| {
            let corner = self.fields(earlier.text).get(0);
            (corner.is_empty() || is_corner_name(&corner))
                && self.names_every_field_of(earlier.text, text)
                && !self.fields(text).any(|name| name.is_named(ID_NAME))
        };
        let earlier = self.heading.filter(|earlier| earlier.kind != HeadingKind::Apart);
        if !earlier.is_some_and(|earlier| self.is_rule(text) || is_under_names(earlier)) {
            self.heading = Some(Heading { text, kind: HeadingKind::Adjacent });
        }
    }

    /// `-----`, as under a header that is laid out for reading.
    pub fn is_rule(&self, line: &[u8]) -> bool {
        line.iter().all(|&byte| byte == self.separator || b"-=:+| ".contains(&byte))
            && line.windows(2).any(|pair| pair == b"--" || pair == b"==")
    }

    /// The first field may go unnamed.
    pub fn names_every_field_of(&self, names: &'a [u8], line: &'a [u8]) -> bool {
        self.fields(names).count() == self.fields(line).count()
            && self.fields(names).skip(1).all(|name| !name.is_empty())
    }

    /// Where missing cells are blocked, a line of separators is a row, unless a header follows.
    fn is_gap_above_header(&self, from_here: &[SampleLine<'a>]) -> bool {
        let is_gap = |line: &SampleLine<'a>| self.fields(line.text).all(|field| field.is_empty());
        is_gap(&from_here[0])
            && from_here.iter().find(|line| !is_gap(line)).is_some_and(|it| self.is_text(it.text))
    }

    /// A line that starts with `#` may be a row if a label could start it, as in `#1,5,3`.
    fn may_be_row(&self, line: &SampleLine<'a>) -> bool {
        if line.kind != Line::Comment {
            return line.kind == Line::Fields;
        }
        let fields = self.fields(line.text);
        let fits = |heading: Heading<'a>| {
            let names = self.fields(heading.text).width();
            [names, names + 1].contains(&fields.width())
        };
        (self.options.row_labels == Some(true) || self.heading.is_some_and(fits))
            && starts_like_label(line.text)
            && fields.clone().skip(1).any(|field| has_digit(field.text()) || self.is_value(&field))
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

    /// `#,a,b` or `# index,a,b` just above the rows says that their first column is no cell.
    fn take_header_from_comment(&mut self) {
        let Some(SampleLine { text, kind: Line::Comment }) = self.above.last() else { return };
        let text = &trim(text)[1..];
        let (names, corner) = (self.fields(text), self.fields(text).get(0));
        if self.separator != b' '
            && self.options.header != Some(false)
            && (corner.is_empty() || is_corner_name(&corner))
            && names.width() == self.fields(self.rows[0]).width()
            && names.skip(1).all(|name| name.text().iter().any(|it| !it.is_ascii_punctuation()))
            && !self.has_adjacent_header()
        {
            self.heading = Some(Heading { text, kind: HeadingKind::Header });
        } else if self.heading.is_none() && text.contains(&b'\n') {
            // Prose has no line breaks in quotes, but names may.
            self.heading = Some(Heading { text, kind: HeadingKind::Adjacent });
        }
    }

    /// Whether the first line with values is a header all the same.
    fn first_row_is_header(&self) -> bool {
        let options = self.options;
        let numbered = Numbered::of(self.fields(self.rows[0]));
        let is_stated = self.is_first_row_stated_to_be_header();
        if options.header == Some(false)
            || !is_stated && numbered.is_none()
            || self.has_adjacent_header()
        {
            return false;
        }
        match numbered {
            // The text further up is then more likely the header that was meant.
            None | Some(Numbered::Bare(..3)) if is_stated => {
                self.header().is_none() && !self.has_header_one_short()
            }
            _ if is_stated => true,
            None => false,
            Some(Numbered::AfterName) => true,
            Some(Numbered::AfterGap) => {
                !options.blocked.missing || options.rules.is_series || self.has_labels_below()
            }
            Some(Numbered::Bare(count)) => {
                options.has_numbered_header()
                    || options.format != Some(InputFormat::Long) && self.has_floats_below(count)
            }
        }
    }

    fn is_first_row_stated_to_be_header(&self) -> bool {
        let has_name = |name: &str| self.fields(self.rows[0]).any(|field| field.is_named(name));
        self.options.header == Some(true)
            || self.options.id_column.as_deref().is_some_and(has_name)
            || self.options.has_series_in_rows() && self.has_label_name_above_numbered_steps()
            || self.options.keep.iter().any(|name| name.parse::<f64>().is_err() && has_name(name))
    }

    /// `0,1,2,label`, as pandas saves an array with a column added. A row's own label may be such a word too.
    fn has_label_name_above_numbered_steps(&self) -> bool {
        let (names, is_label) =
            (self.fields(self.rows[0]), |name: &Field<'_>| name.is_among(&LABEL_NAMES));
        let steps = names.clone().filter(|name| !is_label(name));
        names.clone().any(|name| is_label(&name)) && Numbered::of(steps).is_some()
    }

    /// Whether the later rows start with words, or with pandas' 0, 1, 2, ...
    fn has_labels_below(&self) -> bool {
        let mut labels = self.column(0).skip(1);
        self.rows.len() > 1 && labels.clone().all(|it| !it.is_empty() && !self.is_value(&it))
            || self.rows.len() > 2 && count_up(&mut labels, 0) > 0
    }

    /// Whether a first row of `count` whole numbers is set apart by the points in all later rows.
    ///
    /// pandas writes every float with a point. Other writers leave it off whole numbers, so for a
    /// short row it takes more rows, or a `1.0` that shows the habit.
    fn has_floats_below(&self, count: usize) -> bool {
        let shows_habit = || self.numbers_below().any(|number| number.text().ends_with(b".0"));
        self.has_only_decimals_below()
            && (count >= 3 || count == 2 && self.rows.len() > 3 || shows_habit())
    }

    pub fn has_only_decimals_below(&self) -> bool {
        let is_decimal = |number: Field<'_>| number.text().iter().any(|it| b".,eE".contains(it));
        self.numbers_below().next().is_some() && self.numbers_below().all(is_decimal)
    }

    fn numbers_below(&self) -> impl Iterator<Item = Field<'a>> {
        self.rows[1..].iter().flat_map(|row| self.fields(row)).filter(|it| has_digit(it.text()))
    }
}

impl Numbered {
    fn of<'a>(fields: impl Iterator<Item = Field<'a>>) -> Option<Self> {
        let mut fields = fields.peekable();
        let gap = fields.next_if(Field::is_empty).map(|_| Self::AfterGap);
        let name = std::iter::from_fn(|| fields.next_if(is_corner_name)).last();
        let corner = name.map(|_| Self::AfterName).or(gap);
        let starts_at_one = corner.is_some() && fields.peek()?.text() != b"0";
        let count = count_up(&mut fields, usize::from(starts_at_one));
        (count > 0).then(|| corner.unwrap_or(Self::Bare(count)))
    }
}

/// The number of fields, if they count up from `from` and only empty ones follow. Otherwise 0.
pub(super) fn count_up<'a>(fields: &mut impl Iterator<Item = Field<'a>>, from: usize) -> usize {
    let mut count = 0;
    for field in fields.by_ref().take_while(|field| !field.is_empty()) {
        if field.whole_number() != from.checked_add(count) {
            return 0;
        }
        count += 1;
    }
    if fields.all(|field| field.is_empty()) { count } else { 0 }
}

/// As R writes a row with its name.
pub(super) fn first_alone_quoted(mut row: Fields<'_>) -> bool {
    row.next().is_some_and(|first| first.quotes == Quotes::Closed)
        && row.all(|field| field.quotes == Quotes::None)
}

/// The table that a header would stand for, if it names a column for the grid.
pub(crate) fn table_under(header: &[u8], options: &ReadOptions) -> Option<Table> {
    if header.first().is_some_and(u8::is_ascii_digit) {
        return None;
    }
    let separator = options.delimiter.unwrap_or_else(|| separator_of(&[header]));
    let names = Fields::new(header, separator);
    let position = |name: &str| names.clone().position(|field| field.is_named(name));
    let column = |named: Option<&String>, usual: &[&str]| match named {
        Some(name) => position(name),
        None => usual.iter().find_map(|name| position(name)),
    };
    let grid = column(options.grid_key.as_ref(), &GRID_KEYS)?;
    let width = names.clone().count();
    Some(Table {
        // A lone column has no separator, so its JSON needs no quotes.
        separator: if width == 1 { b'\t' } else { separator },
        width,
        grid,
        id: column(options.id_column.as_ref().or(options.id_key.as_ref()), &ID_KEYS),
        expected: column(options.expected_key.as_ref(), &EXPECTED_KEYS),
        path: PathKey::ALL.map(|key| position(key.name())),
        kept: KeptColumns::under(&names, 0, options),
    })
}

/// The table that the first line is the header of: JSON must follow before any row of cells.
fn table_at(lines: &[SampleLine<'_>], options: &ReadOptions) -> Option<Table> {
    let is_data = options.header == Some(false) && options.grid_key.is_none();
    if is_data || lines[0].kind != Line::Fields || is_row(lines[0].text, options) {
        return None;
    }
    let table = table_under(lines[0].text, options)?;
    let may_be_record =
        |line: &&SampleLine<'_>| line.text.contains(&b'[') || !is_row(line.text, options);
    let has_grid = |line: &SampleLine<'_>| {
        let field = Fields::new(line.text, table.separator).get(table.grid);
        let goes_on_below = field.quotes == Quotes::NotClosed && field.text().contains(&b'[');
        goes_on_below || json::is_grid_text(field.text())
    };
    lines[1..].iter().take_while(may_be_record).any(has_grid).then_some(table)
}
