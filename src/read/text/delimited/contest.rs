//! The `.in` files of programming contests: a size line above each grid, and perhaps a count of cases above all.

use super::fields::Fields;
use crate::error::{Error, Result, counted, unless_fatal};
use crate::read::bytes::Cursor;
use crate::read::options::{InputFormat, ReadOptions};

/// A wrong reading of the first line fails within a few more.
const MOST_LINES: usize = 100;
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cases {
    stated: Option<usize>,
    begun: usize,
}

/// All that matters here of a line that is not blank.
#[derive(Clone, Copy)]
struct Line {
    fields: usize,
    /// Rows and columns, if it could be a size line.
    size: Option<(usize, usize)>,
    /// Where the next line starts.
    next: usize,
}

impl Cases {
    /// Consumes any count. `None` if the source has no size lines, or its flags say how to read it.
    pub fn open(cursor: &mut Cursor<'_>, options: &ReadOptions) -> Result<Option<Self>> {
        let is_stated = options.format == Some(InputFormat::Sized);
        let is_open =
            options.format.is_none() && options.header.is_none() && options.skip_rows.is_none();
        if !options.is_named_as_in_contest || options.rules.is_series || !is_stated && !is_open {
            return Ok(None);
        }
        let Some(first @ Line { size: Some((count, _)), .. }) = line_from(cursor, 0)? else {
            return Ok(None);
        };
        let (mut lines, mut is_whole) = (vec![first], false);
        while first.fields == 1 && !is_whole && lines.len() < MOST_LINES {
            let start = lines[lines.len() - 1].next;
            match (start < MOST_BYTES || lines.len() < 3)
                .then(|| line_from(cursor, start))
                .transpose()?
            {
                Some(Some(line)) => lines.push(line),
                Some(None) => is_whole = true,
                None => break,
            }
        }
        let is_triangle = options.rules.is_triangle;
        if is_triangle && !is_stated && lines.get(1).is_none_or(|line| line.fields > 1) {
            // The first number is the apex.
            return Ok(None);
        }
        let [as_size, as_count] = [(0, None), (1, Some(count))]
            .map(|(skip, stated)| lines_that_fit(&lines, skip, stated, is_whole, is_triangle));
        if first.fields == 1 && !is_stated && as_size.min(as_count) == usize::MAX {
            return Err(Error::doubt(
                "the first number could be a count of cases, or the size of the first grid",
                "say `format=sized` for a size, and add `skip_rows=1` for a count",
            ));
        }
        let stated = (first.fields == 1 && as_count > as_size).then_some(count);
        let after_count = cursor.offset() + first.next as u64;
        while stated.is_some() && cursor.offset() < after_count && cursor.skip_line()? {}
        Ok(Some(Self { stated, begun: 0 }))
    }

    pub fn are_missing(&self) -> bool {
        self.stated.is_some_and(|stated| self.begun < stated)
    }

    /// False at a last line of zeros, by which some contests end their cases. That line is consumed.
    pub fn go_on(&self, cursor: &mut Cursor<'_>) -> Result<bool> {
        if let Some(Line { size: Some((0, 0)), next, .. }) = line_from(cursor, 0)?
            && self.begun > 0
            && !self.are_missing()
            && line_from(cursor, next)?.is_none()
        {
            while cursor.skip_line()? {}
            return Ok(false);
        }
        Ok(true)
    }

    /// Call before each grid. If the count is wrong, the rest of the source is skipped.
    pub fn begin(&mut self, cursor: &mut Cursor<'_>) -> Result<()> {
        let begun = self.begun;
        self.begun += 1;
        let Some(stated) = self.stated else { return Ok(()) };
        let instead = match line_from(cursor, 0)? {
            None => format!("there {} only {begun}", if begun == 1 { "is" } else { "are" }),
            Some(_) if begun >= stated => "more lines follow them".into(),
            Some(_) => return Ok(()),
        };
        self.stated = None;
        while cursor.skip_line()? {}
        let promised = counted(stated, "case");
        Err(Error::input(format!("the first line promises {promised}, but {instead}")))
    }
}

/// Some contests give the width first. Call with the cursor just past the size line.
pub(super) fn oriented(size: (usize, usize), cursor: &mut Cursor<'_>) -> Result<(usize, usize)> {
    let width = line_from(cursor, 0)?.map(|line| line.fields);
    Ok(if width == Some(size.0) { (size.1, size.0) } else { size })
}

/// A line that is too long to look at is reported with its grid.
fn line_from(cursor: &mut Cursor<'_>, mut start: usize) -> Result<Option<Line>> {
    loop {
        let Ok(span) = unless_fatal(cursor.line_at(start))? else {
            return Ok(Some(Line { fields: usize::MAX, size: None, next: start }));
        };
        let Some(span) = span else { return Ok(None) };
        let text = &cursor.bytes()[start..span.end];
        if text.trim_ascii().is_empty() {
            start = span.next;
            continue;
        }
        let fields = Fields::new(text, b' ').count();
        let mut numbers = Fields::new(text, b' ').map(|field| field.whole_number());
        let rows = numbers.next().flatten().filter(|_| fields <= 2);
        return Ok(Some(Line {
            fields,
            size: rows.zip(numbers.next().unwrap_or(rows)),
            next: span.next,
        }));
    }
}

/// How many lines fit if the first size line is the one at `first`, or `usize::MAX` if the whole file does.
fn lines_that_fit(
    lines: &[Line],
    first: usize,
    stated: Option<usize>,
    is_whole: bool,
    is_triangle: bool,
) -> usize {
    let (mut at, mut cases) = (first, 0);
    while at < lines.len() && stated != Some(cases) {
        let size = lines[at].size.filter(|_| lines[at].fields == lines[first].fields);
        let Some((mut rows, mut cols)) = size else { return at };
        if lines.get(at + 1).is_some_and(|line| line.fields == rows) && !is_triangle {
            (rows, cols) = (cols, rows);
        }
        for row in 1..=rows {
            let width = if is_triangle { row } else { cols };
            if lines.get(at + row).is_none_or(|line| line.fields != width) {
                return at + row;
            }
        }
        (at, cases) = (at + 1 + rows, cases + 1);
    }
    let is_complete = is_whole && at == lines.len() && stated.is_none_or(|it| it == cases);
    if is_complete { usize::MAX } else { at }
}
