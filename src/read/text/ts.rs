//! The `.ts` format of aeon and sktime: `@` lines, then a series a line, as in `1,2,3:4,5,6:walking`.
//!
//! Colons part the channels, and set off the label. `?` is a missing value. Headers are often wrong, so
//! one is asked only what a line leaves open.

use crate::error::{Error, Result, counted, unless_fatal};
use crate::grid::Cell;
use crate::read::bytes::Cursor;
use crate::read::cell::number::{Grammar, trim};
use crate::read::cell::scan::{Scanner, Stop};
use crate::read::options::ReadOptions;
use crate::read::record::{Id, Record};
use crate::read::row_sink::RowSink;
use crate::read::series::SeriesForm;
use crate::read::usage::Usage;

const LABEL_TAGS: [&str; 2] = ["@classLabel", "@targetLabel"];
const OTHER_TAGS: [&str; 7] = [
    "@problemName",
    "@timeStamps",
    "@missing",
    "@univariate",
    "@dimensions",
    "@equalLength",
    "@seriesLength",
];

fn is_among(word: &[u8], tags: &[&str]) -> bool {
    tags.iter().any(|tag| word.eq_ignore_ascii_case(tag.as_bytes()))
}

fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    trim(line).split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

pub(crate) fn starts_header(line: &[u8]) -> bool {
    line.starts_with(b"@")
        && words(line)
            .next()
            .is_some_and(|tag| is_among(tag, &LABEL_TAGS) || is_among(tag, &OTHER_TAGS))
}

#[derive(Clone, PartialEq)]
pub(crate) struct Reader {
    promises_labels: bool,
}

impl Reader {
    pub fn new(options: &ReadOptions) -> Result<Self> {
        match options.rules.is_series {
            true => Ok(Self { promises_labels: false }),
            false => {
                Err(Error::input("this .ts file holds time series, not grids; run pathsum dtw"))
            }
        }
    }

    pub fn seek_record(&mut self, cursor: &mut Cursor<'_>) -> Result<bool> {
        loop {
            // A line that is too long to look at is reported with its record.
            let Ok(line) = unless_fatal(cursor.line_at(0))? else { return Ok(true) };
            let Some(line) = line else { return Ok(false) };
            let mut words = words(&cursor.bytes()[..line.end]);
            match words.next() {
                Some(tag) if is_among(tag, &LABEL_TAGS) => {
                    self.promises_labels |= words.next().is_some_and(|it| is_among(it, &["true"]));
                }
                None | Some([b'@' | b'#' | b'%' | 0x1a, ..]) => {}
                Some(_) => return Ok(true),
            }
            drop(words);
            cursor.consume_line(line);
        }
    }

    pub fn read(
        &self,
        cursor: &mut Cursor<'_>,
        options: &ReadOptions,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        record.usage = Usage::RASTER;
        sink.start(cursor);
        sink.series_form = Some(SeriesForm::ChannelsInRows);
        let line = match unless_fatal(cursor.line_at(0))? {
            Ok(line) => line.unwrap_or_default(),
            Err(error) => return cursor.skip_line().and(Err(error)),
        };
        let text = trim(&cursor.bytes()[..line.end]);
        if text.starts_with(b"(") {
            while cursor.skip_line()? {}
            return Err(Error::input(
                "the series have timestamps, which are not read; save their values alone",
            ));
        }
        let read = self.read_line(text, Grammar::new(&options.blocked), sink, record);
        cursor.consume_line(line);
        read
    }

    fn read_line(
        &self,
        mut text: &[u8],
        grammar: Grammar<'_>,
        sink: &mut RowSink,
        record: &mut Record,
    ) -> Result<()> {
        if let Some(colon) = memchr::memrchr(b':', text) {
            let (before, last) = (&text[..colon], trim(&text[colon + 1..]));
            // Only in a series of one step does a label look like a channel.
            let stands_out = before.contains(&b',') || !grammar.is_value(last) && last != b"?";
            if !last.contains(&b',') && (stands_out || self.promises_labels) {
                record.set_label(Some(Id::string(last)?));
                text = before;
            }
        }
        for (channel, values) in text.split(|&byte| byte == b':').enumerate() {
            read_values(values, grammar, sink).map_err(|error| error.without_row())?;
            let (steps, wanted) = (sink.buffer.row_len(), sink.buffer.cols());
            if !sink.buffer.end_row() {
                let steps = counted(steps, "step");
                return Err(Error::input(format!(
                    "channel {} has {steps}, but channel 1 has {wanted}",
                    channel + 1
                )));
            }
        }
        sink.check_cells(0)
    }
}

/// The vector scan, with the grammar for each value that it declines.
fn read_values(mut text: &[u8], grammar: Grammar<'_>, sink: &mut RowSink) -> Result<()> {
    let scanner = Scanner { separator: b',', bracketed: false, grammar };
    while let Stop::BeforeCell(length) = scanner.scan(text, &mut sink.buffer) {
        // Past the end after a last comma, which is taken for padding.
        let Some(rest) = text.get(length..) else { break };
        let value = rest.split(|&byte| byte == b',').next().unwrap_or(rest);
        let cell = if trim(value) == b"?" { Ok(Cell::Blocked) } else { grammar.cell(value) };
        sink.buffer
            .push(cell.map_err(|fault| Error::bad_cell(fault, value, 0, sink.buffer.row_len()))?);
        let Some(rest) = rest.get(value.len() + 1..) else { break };
        text = rest;
    }
    Ok(())
}
