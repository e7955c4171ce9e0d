//! JSON records: one a line, pretty-printed, or in one array.
//!
//! The brackets are followed here rather than by serde_json, which cannot stream one huge grid,
//! rejects Python's `Infinity` and stops at the first bad line. It decodes the small values.

mod cases;
mod grid;
mod in_string;
mod kept;
mod keys;
mod lexer;
mod object;
mod plain;
mod select;

pub(crate) use cases::Cases;
pub(crate) use grid::is_grid_text;
use grid::{JsonGrid, JsonRows, Parsed};
pub(crate) use in_string::read_field;
pub(crate) use keys::{EXPECTED_KEYS, GRID_KEYS, ID_KEYS};
use object::Object;
#[cfg(feature = "parquet")]
pub(crate) use {
    kept::{read_kept, value_of, values_at},
    keys::{Role, Scope, after_key},
    lexer::MAX_DEPTH,
    object::read_object,
};

use crate::error::unless_fatal;
use crate::error::{Error, Result};

use crate::read::bytes::{Cursor, line_end};
use crate::read::expected::Expected;
use crate::read::options::ReadOptions;
use crate::read::record::Record;
use crate::read::records::{Run, RunRecord};
use crate::read::row_sink::{LaterRows, OpenGrid, Pause, Progress, RowSink, begin};
use crate::read::series::SeriesIn;
use crate::read::usage::Usage;

/// How far back from a syntax error the next record is looked for.
const RESUME_BYTES: u64 = 1 << 20;

/// Whether a line begins like a JSON record, and not like a title in brackets.
pub(crate) fn starts_record(line: &[u8]) -> bool {
    let line = &line[grid::assignment_length(line)..];
    match (line.first(), line.get(1..).unwrap_or_default().trim_ascii_start().first()) {
        (Some(b'{'), next) => next.is_none_or(|byte| b"\"'}".contains(byte)),
        (Some(b'['), next) => {
            next.is_none_or(|byte| b"[]{\"-".contains(byte) || byte.is_ascii_digit())
                || [&b"null,"[..], b"NaN,", b"Infinity,"]
                    .iter()
                    .any(|word| line[1..].trim_ascii_start().starts_with(word))
        }
        _ => false,
    }
}

/// Whether a line ends like a record whose start was cut off.
pub(crate) fn ends_record(line: &[u8]) -> bool {
    [b"]]", b"]}", b"\"}"].iter().any(|end| line.ends_with(*end))
        || line.ends_with(b"}") && line.contains(&b']')
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reader {
    place: Place,
    /// After a syntax error, lines are skipped until one starts a record.
    is_lost: bool,
    /// Whether each record is split into cases, and whether a `*` stands for the top array's items.
    has_cases: bool,
    splits_top_array: bool,
    /// Whether a list of lists of numbers is so many series.
    splits_rows: bool,
    /// Those of the latest record that are still to come.
    cases: Option<Cases>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Place {
    #[default]
    Top,
    /// In an array of records.
    Array { of_objects: bool, needs_comma: bool },
    /// There, at something that is neither a comma nor the end.
    BrokenArray,
    /// After a syntax error in an array, so that commas and its end may or may not come.
    MaybeArray,
}

impl Reader {
    pub fn new(options: &ReadOptions) -> Self {
        let first_key = options.grid_key.as_ref().and_then(|path| path.split('.').next());
        Self {
            has_cases: options.has_cases(),
            splits_top_array: first_key == Some("*"),
            splits_rows: options.rules.is_series && options.series == Some(SeriesIn::Rows),
            ..Self::default()
        }
    }

    pub fn can_guess(&self) -> bool {
        !self.has_cases
    }

    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>) -> Result<bool> {
        if self.cases.is_some() {
            return Ok(true);
        }
        if std::mem::take(&mut self.is_lost) {
            while !at_opener(cursor)? && cursor.skip_line()? {}
        }
        loop {
            let byte = lexer::skip_space(cursor)?;
            self.place = match (self.place, byte) {
                (Place::Array { .. } | Place::MaybeArray, Some(b']')) => Place::Top,
                (Place::Array { of_objects, needs_comma: true }, Some(b',')) => {
                    Place::Array { of_objects, needs_comma: false }
                }
                (Place::Array { needs_comma: true, .. }, _) | (Place::Array { .. }, None) => {
                    self.place = Place::BrokenArray;
                    return Ok(true);
                }
                (Place::Array { .. } | Place::BrokenArray, _) => return Ok(true),
                (Place::MaybeArray, Some(b',')) => Place::MaybeArray,
                (_, Some(b'[')) if !self.splits_top_array => match lexer::holds_objects(cursor)? {
                    Some(of_objects) => Place::Array { of_objects, needs_comma: false },
                    None if self.splits_rows && lexer::opening(cursor)?.0 == 2 => {
                        Place::Array { of_objects: false, needs_comma: false }
                    }
                    None => return Ok(true),
                },
                (_, Some(b'#')) => {
                    cursor.skip_line()?;
                    continue;
                }
                // A zero-width space marks where files were joined.
                (_, Some(0xef)) if cursor.eat(b"\xef\xbb\xbf")? => continue,
                _ => return Ok(byte.is_some()),
            };
            cursor.consume(1);
        }
    }

    #[inline]
    pub fn read<'a>(
        &'a mut self,
        cursor: &mut Cursor<'_>,
        options: &'a ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'a>> {
        record.usage = Usage::JSON;
        if self.cases.is_some() {
            return self.read_case(cursor, sink, record);
        }
        if self.place == Place::BrokenArray {
            self.place = Place::MaybeArray;
            self.is_lost = true;
            return Err(lexer::unexpected(cursor, "',' or ']' in the array of records"));
        }
        let (start, depth) =
            ((cursor.offset(), cursor.line), usize::from(self.place != Place::Top));
        if cursor.peek()?.is_some_and(|byte| byte.is_ascii_alphabetic()) {
            let length = assignment_at(cursor)?;
            cursor.consume(length);
        }
        let open = |reader, value| JsonRecord::new(reader, options, start, value);
        // With a call in each arm, the record is built in place and not copied.
        match cursor.peek()? {
            Some(b'{' | b'[') if self.has_cases => {
                let cases = Value::Cases { depth, found: None };
                let mut outer = JsonRecord::new(self, options, start, cases);
                outer.read(cursor, sink, record)?;
                if let Value::Cases { found, .. } = outer.value {
                    self.cases = found;
                }
                self.read_case(cursor, sink, record)
            }
            Some(b'{') => {
                let object = Value::Object(Object::new(options, depth));
                begin(open(self, object), cursor, sink, record)
            }
            Some(b'[') => {
                begin(open(self, Value::Grid(JsonGrid::new(depth))), cursor, sink, record)
            }
            _ => begin(open(self, Value::Other), cursor, sink, record),
        }
    }

    #[inline]
    pub fn read_run(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        run: Run<'_>,
        add: impl FnMut(RunRecord),
    ) {
        if self.place == Place::Top {
            plain::read(cursor, options, run, add);
        }
    }

    fn read_case(
        &mut self,
        cursor: &Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Progress<'static>> {
        let Some(cases) = &mut self.cases else { return Ok(Progress::NoGrid) };
        let read = cases.read(cursor, sink, record);
        self.cases.take_if(|cases| !cases.has_next());
        read.map(|()| Progress::Grid)
    }

    /// A stray bracket can end a grid early, so the record counts only if nothing odd follows it.
    fn finish_line(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        record: &mut Record,
    ) -> Result<()> {
        let mut after_tab = false;
        loop {
            match cursor.peek()? {
                None | Some(b'\n' | b'\r' | b'{') => return Ok(()),
                Some(b',' | b']') if self.place == Place::MaybeArray => return Ok(()),
                Some(b'[') if lexer::opening(cursor)?.0 > 1 => return Ok(()),
                Some(blank @ (b' ' | b'\t')) => {
                    after_tab |= blank == b'\t';
                    cursor.consume(1);
                }
                Some(_) if std::mem::take(&mut after_tab) => {
                    let length = lexer::word_length(cursor, "the expected cost")?;
                    if options.reads_answers {
                        record.expect(Expected::parse(&cursor.bytes()[..length]));
                    }
                    cursor.consume(length);
                }
                Some(_) => return Err(lexer::unexpected(cursor, "the end of the line")),
            }
        }
    }

    /// Goes back to the line after the record's first, since a record that was cut short swallows
    /// the next. Returns the error to report.
    fn resume(
        &mut self,
        cursor: &mut Cursor<'_>,
        (start, first_line): (u64, u64),
        error: Error,
    ) -> Result<Error> {
        let (fault, fault_line, at_end) = (cursor.offset(), cursor.line, cursor.peek()?.is_none());
        if fault - start <= RESUME_BYTES {
            cursor.seek(start);
            cursor.line = first_line;
        } else {
            cursor.seek(fault - RESUME_BYTES);
            let bytes = cursor.ensure(RESUME_BYTES as usize)?;
            cursor.line = fault_line
                .saturating_sub(count_lines(&bytes[..bytes.len().min(RESUME_BYTES as usize)]));
        }
        let was_in_array = self.place != Place::Top;
        self.place = if was_in_array { Place::MaybeArray } else { Place::Top };
        self.is_lost = true;
        cursor.skip_line()?;

        let swallowed_next = fault_line > first_line
            && cursor.line == first_line + 1
            && at_opener(cursor)?
            && (cursor.has_at(0, b"[[")? || !cursor.has_at(0, b"[")?);
        let error = if swallowed_next || at_end && fault_line > first_line {
            Error::input("invalid JSON: the record is cut short").at(first_line)
        } else {
            error.at(fault_line)
        };
        let hint = "reading resumes at the next line that starts with '[' or '{'";
        Ok(if was_in_array && !at_end { error.with_hint(hint) } else { error })
    }

    pub fn guess_record(&self, cursor: &mut Cursor<'_>, until: u64) -> Result<bool> {
        let Place::Array { of_objects, .. } = self.place else {
            while cursor.skip_past(b'\n', until)? {
                if matches!(cursor.peek()?, Some(b'[' | b'{')) {
                    return Ok(true);
                }
            }
            return Ok(false);
        };
        while cursor.skip_past(if of_objects { b'}' } else { b']' }, until)? {
            if lexer::skip_space(cursor)? == Some(b',') {
                cursor.consume(1);
                if matches!(
                    (of_objects, lexer::opening(cursor)?),
                    (true, (0, Some(b'{'))) | (false, (2, _))
                ) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}

struct JsonRecord<'a> {
    reader: &'a mut Reader,
    options: &'a ReadOptions,
    rows: JsonRows<'a>,
    /// Its offset and its line.
    start: (u64, u64),
    value: Value<'a>,
}

enum Value<'a> {
    Object(Object<'a>),
    Grid(JsonGrid),
    Cases { depth: usize, found: Option<Cases> },
    Other,
}

impl<'a> JsonRecord<'a> {
    #[inline(always)]
    fn new(
        reader: &'a mut Reader,
        options: &'a ReadOptions,
        start: (u64, u64),
        value: Value<'a>,
    ) -> Self {
        Self { reader, options, rows: JsonRows::new(options), start, value }
    }

    #[inline]
    fn parse(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Parsed> {
        let is_item = matches!(self.reader.place, Place::Array { .. });
        let parsed = match &mut self.value {
            Value::Object(object) => object.read(cursor, &self.rows, sink, record)?,
            Value::Grid(grid) => grid.read(cursor, &self.rows, sink)?,
            Value::Cases { depth, found } => {
                Parsed::Done(Cases::new(cursor, *depth, self.options)?.map(|it| *found = Some(it)))
            }
            Value::Other if is_item => {
                lexer::Skipper::new(cursor, false).value(cursor, 1)?;
                Parsed::Done(Err(Error::input("this item is neither a grid nor an object")))
            }
            Value::Other => {
                return Err(lexer::unexpected(cursor, "a record, which starts with '[' or '{'"));
            }
        };
        if !is_item && matches!(parsed, Parsed::Done(_)) {
            self.reader.finish_line(cursor, self.options, record)?;
        }
        Ok(parsed)
    }
}

impl OpenGrid for JsonRecord<'_> {
    #[inline]
    fn read(
        &mut self,
        cursor: &mut Cursor<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<Pause> {
        match unless_fatal(self.parse(cursor, sink, record))? {
            Ok(Parsed::Strip) => Ok(Pause::Strip),
            Ok(Parsed::Done(result)) => {
                if let Place::Array { needs_comma, .. } = &mut self.reader.place {
                    *needs_comma = true;
                }
                result.map(|()| Pause::End)
            }
            Err(error) => Err(self.reader.resume(cursor, self.start, error)?),
        }
    }

    fn later_rows(&self) -> Option<LaterRows<'_>> {
        Some(LaterRows { reader: &self.rows, max_rows: usize::MAX, first_row: None })
    }
}

/// Whether the line at the cursor starts as a record does.
fn at_opener(cursor: &mut Cursor<'_>) -> Result<bool> {
    let name = if cursor.peek()?.is_some_and(|byte| byte.is_ascii_alphabetic()) {
        assignment_at(cursor)?
    } else {
        0
    };
    Ok(matches!(cursor.peek_at(name)?, Some(b'[' | b'{')))
}

fn assignment_at(cursor: &mut Cursor<'_>) -> Result<usize> {
    const LONGEST: usize = 64;
    let mut length = 0;
    while length < LONGEST && cursor.peek_at(length)?.is_some_and(|byte| !b"[\r\n".contains(&byte))
    {
        length += 1;
    }
    Ok(grid::assignment_length(&cursor.bytes()[..length]))
}

fn count_lines(mut bytes: &[u8]) -> u64 {
    let mut lines = 0;
    while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
        bytes = &bytes[end + line_end(&bytes[end..]).unwrap_or(1)..];
        lines += 1;
    }
    lines
}
