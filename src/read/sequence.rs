//! Doubts that only the order of a source's records can raise.
//!
//! Neighbouring records may be read by different threads, so each carries a [`Boundary`], and a
//! [`Sequence`] reviews them once they are in order. It holds a record back for as long as the
//! next ones could cast doubt on it.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};

use unicode_normalization::UnicodeNormalization;

use crate::error::Error;

/// So that memory does not grow with a file. Ids that take turns bring back the first ones too.
const MAX_REMEMBERED_IDS: usize = 200_000;
/// Records are held back up to this many, or until their paths could have this many steps.
const MAX_HELD_RECORDS: usize = 100;
const MAX_HELD_STEPS: usize = 1 << 20;

/// What set a record of delimited text off from its neighbours.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Boundary {
    /// Its format leaves no doubt.
    #[default]
    Certain,
    /// It is so many lines of text, with no grid after them.
    Text(u32),
    BlankLine(BlockShape),
    ChangeOfId {
        /// The same for ids that a person would take for one.
        hash: u64,
        /// As where a second file was joined on.
        is_under_header: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BlockShape {
    pub opening: Opening,
    /// The lines above it that were skipped as titles or headers.
    pub text_lines: u32,
    pub rows: u32,
    pub cols: u32,
    /// The other fields of a row, such as labels.
    pub names: u8,
    /// The rows and columns that it states, if it could be just a size line.
    pub as_size: Option<(u16, u16)>,
}

/// What stands above a block of rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Opening {
    Bare,
    Title,
    /// Names for its columns, or an id.
    Header,
    /// The hash of a header that only the user vouches for. Unless it repeats, it may be a row.
    StatedHeader(u32),
    /// The user has said what blank lines mean.
    Settled,
}

impl Boundary {
    pub(super) fn change_of_id(id: &str, is_under_header: bool) -> Self {
        let mut hasher = DefaultHasher::new();
        let letters = id.trim_end_matches('.').nfkd().flat_map(char::to_lowercase);
        letters.for_each(|letter| hasher.write_u32(letter.into()));
        Self::ChangeOfId { hash: hasher.finish(), is_under_header }
    }
}

/// A record, in whatever form its reader's caller has by then.
pub(crate) trait Reviewed {
    fn boundary(&self) -> Boundary;

    fn is_error(&self) -> bool;

    /// The memory that its cells take, if it has them whole.
    fn grid_bytes(&self) -> u64;

    /// Replaces its result with the doubt.
    fn refuse(&mut self, doubt: Error);

    /// A record for a doubt about those that have gone out.
    fn of_doubt(doubt: Error) -> Self;
}

pub(crate) struct Sequence<T> {
    held: Vec<T>,
    held_steps: usize,
    held_bytes: u64,
    /// Past this, held records go out, and a later doubt says to distrust them.
    most_bytes: u64,
    /// The number of records that have been let go.
    released: u64,
    blocks: Option<Blocks>,
    /// The index of the record that first had each id.
    ids: HashMap<u64, u64>,
    last_id: Option<u64>,
    has_text: bool,
    text_lines: u64,
    cells: u64,
}

/// A block, and the bare ones after it that might be the rest of its grid.
struct Blocks {
    first_index: u64,
    first: BlockShape,
    count: u64,
    have_one_shape: bool,
    are_all_errors: bool,
    verdict: Option<Verdict>,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    /// Their widths differ, so blank lines part grids here.
    Separate,
    /// So does any later block of their shape.
    Stack,
    Doubtful,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Self::starting_at(0, u64::MAX)
    }
}

impl<T> Sequence<T> {
    pub fn starting_at(released: u64, most_bytes: u64) -> Self {
        let (held, held_steps, blocks, ids, last_id, has_text, text_lines, cells) =
            Default::default();
        Self {
            held,
            held_steps,
            held_bytes: 0,
            most_bytes,
            released,
            blocks,
            ids,
            last_id,
            has_text,
            text_lines,
            cells,
        }
    }

    pub fn held_mut(&mut self) -> &mut [T] {
        &mut self.held
    }

    pub fn next_index(&self) -> u64 {
        self.released + self.held.len() as u64
    }
}

impl<T: Reviewed> Sequence<T> {
    /// Takes the next records, and leaves those that are settled. Returns the index of the first.
    #[inline]
    pub fn review(&mut self, records: &mut Vec<T>) -> u64 {
        let first_index = self.released;
        if self.held.is_empty() && records.iter().all(|it| it.boundary() == Boundary::Certain) {
            self.released += records.len() as u64;
            self.blocks.take_if(|_| !records.is_empty());
        } else {
            std::mem::take(records).into_iter().for_each(|record| self.push(record, records));
        }
        first_index
    }

    /// Lets the held records go, because somebody may be waiting for them.
    pub fn release(&mut self, out: &mut Vec<T>) {
        self.released += self.held.len() as u64;
        (self.held_steps, self.held_bytes) = (0, 0);
        out.append(&mut self.held);
    }

    /// Call at the end of the source.
    pub fn finish(&mut self, out: &mut Vec<T>) {
        self.end_blocks(out);
        if self.released == 0 && self.has_text {
            self.held.push(T::of_doubt(Error::input("there is text, but no grid")));
            self.release(out);
        }
    }

    fn push(&mut self, record: T, out: &mut Vec<T>) {
        let bytes = record.grid_bytes();
        match record.boundary() {
            Boundary::Certain => {
                self.end_blocks(out);
                self.held.push(record);
                self.release(out);
            }
            Boundary::Text(lines) => {
                self.has_text = true;
                self.text_lines += u64::from(lines);
            }
            Boundary::BlankLine(shape) => self.push_block(record, shape, out),
            Boundary::ChangeOfId { hash, is_under_header } => {
                if self.blocks.is_some() {
                    self.end_blocks(out);
                }
                self.push_with_id(record, hash, is_under_header);
                if self.next_index() >= MAX_HELD_RECORDS as u64 {
                    self.release(out);
                }
            }
        }
        self.held_bytes += if self.held.is_empty() { 0 } else { bytes };
        if self.held_bytes > self.most_bytes {
            self.release(out);
        }
    }

    fn push_with_id(&mut self, record: T, hash: u64, is_under_header: bool) {
        let index = self.next_index();
        self.held.push(record);
        if is_under_header {
            self.ids.clear();
        }
        let follows_itself = self.last_id.replace(hash) == Some(hash);
        let earlier = self.ids.get(&hash).copied().or(follows_itself.then(|| index - 1));
        let Some(earlier) = earlier else {
            if self.ids.len() < MAX_REMEMBERED_IDS {
                self.ids.insert(hash, index);
            }
            return;
        };
        let fact = "other rows have this id or one like it, so they could be one grid or several";
        let hint =
            "say `repeated_ids=true` for several, or keep a grid's rows together under one id";
        let note =
            if earlier < self.released { distrust(earlier, earlier + 1) } else { String::new() };
        for index in [earlier, index] {
            let place = index.checked_sub(self.released);
            let record = place.and_then(|place| self.held.get_mut(place as usize));
            if let Some(record) = record.filter(|record| !record.is_error()) {
                record.refuse(Error::doubt(format!("{fact}{note}"), hint));
            }
        }
    }

    fn push_block(&mut self, record: T, shape: BlockShape, out: &mut Vec<T>) {
        let is_error = record.is_error();
        if !self.blocks.as_ref().is_some_and(|blocks| blocks.may_go_on_with(shape)) {
            self.end_blocks(out);
        }
        self.text_lines += u64::from(shape.text_lines);
        let cells = if is_error { u64::MAX } else { u64::from(shape.rows) * u64::from(shape.cols) };
        self.cells = self.cells.saturating_add(cells);
        self.held_steps += shape.rows as usize + shape.cols as usize;
        let index = self.next_index();
        self.held.push(record);
        let is_full = self.held.len() >= MAX_HELD_RECORDS || self.held_steps > MAX_HELD_STEPS;
        let blocks = self.blocks.get_or_insert(Blocks {
            first_index: index,
            first: shape,
            count: 0,
            have_one_shape: true,
            are_all_errors: true,
            verdict: None,
        });
        blocks.are_all_errors &= is_error;
        let stated = blocks.first.as_size.map(|(rows, cols)| (rows.into(), cols.into()));
        if index == blocks.first_index + 1
            && stated == Some((shape.rows, shape.cols))
            && shape.opening == Opening::Bare
            && !blocks.is_as_wide(shape)
        {
            self.refuse_from(index - 1, SIZE_LINE);
            self.blocks = None;
            return self.release(out);
        }
        let (is_as_wide, is_as_high) = (blocks.is_as_wide(shape), shape.rows == blocks.first.rows);
        if is_as_wide {
            blocks.count += 1;
            blocks.have_one_shape &= is_as_high;
        } else if !is_error {
            blocks.verdict = Some(Verdict::Separate);
        }
        let first_doubted = match blocks.verdict {
            _ if shape.opening == Opening::Settled => return self.end_blocks(out),
            None if !is_full || blocks.count == 1 => return,
            None if blocks.are_grids() => {
                blocks.verdict = Some(Verdict::Stack);
                None
            }
            None => {
                blocks.verdict = Some(Verdict::Doubtful);
                Some(blocks.first_index)
            }
            Some(Verdict::Stack) if is_as_wide && !is_as_high => Some(index - 1),
            Some(Verdict::Doubtful) if is_as_wide => Some(index),
            Some(_) => None,
        };
        if let Some(first) = first_doubted {
            self.refuse_from(first, BLANK_LINE);
        }
        self.release(out);
    }

    fn end_blocks(&mut self, out: &mut Vec<T>) {
        if let Some(blocks) = self.blocks.take() {
            if self.text_lines / 2 >= self.cells {
                self.refuse_from(blocks.first_index, MOSTLY_TEXT);
            } else if blocks.verdict.is_none() && !blocks.are_grids() {
                self.refuse_from(blocks.first_index, BLANK_LINE);
            }
        }
        self.release(out);
    }

    /// Refuses the held records, and names those from `first` on that have already gone out.
    fn refuse_from(&mut self, first: u64, (fact, hint): (&str, &'static str)) {
        let has_gone_out = first < self.released;
        let note = if has_gone_out { distrust(first, self.released) } else { String::new() };
        let doubt = Error::doubt(format!("{fact}{note}"), hint);
        let mut answered = self.held.iter_mut().filter(|record| !record.is_error()).peekable();
        if answered.peek().is_some() {
            answered.for_each(|record| record.refuse(doubt.clone()));
        } else if has_gone_out {
            self.held.push(T::of_doubt(doubt));
        }
    }
}

const BLANK_LINE: (&str, &str) = (
    "the blocks between blank lines are of one width, so they could be several grids or one",
    "say `blank_lines=split` for several, or `blank_lines=skip` for one",
);
const SIZE_LINE: (&str, &str) = (
    "the line above a blank one could be a grid of its own, or the size of the next",
    "say `format=sized` for a size, or `blank_lines=split` for a grid",
);
const MOSTLY_TEXT: (&str, &str) = (
    "most of this input is text, so its numbers could be a grid or part of the text",
    "say `format=csv` for a grid, or leave the file out with `glob`",
);

fn distrust(first: u64, end: u64) -> String {
    match end - first {
        1 => format!(" (distrust the result with index {first})"),
        _ => format!(" (distrust the results with index {first} to {})", end - 1),
    }
}

impl Blocks {
    fn may_go_on_with(&self, next: BlockShape) -> bool {
        let has_no_start = match next.opening {
            Opening::Bare => true,
            Opening::StatedHeader(_) => next.opening != self.first.opening,
            Opening::Title | Opening::Header | Opening::Settled => false,
        };
        // The width of something unreadable says nothing about the grids.
        has_no_start && (!self.are_all_errors || self.is_as_wide(next))
    }

    fn is_as_wide(&self, other: BlockShape) -> bool {
        let fields = |shape: BlockShape| shape.cols + u32::from(shape.names);
        other.cols == self.first.cols || fields(other) == fields(self.first)
    }

    /// A header on the first block alone suggests that the others go on under it.
    fn are_grids(&self) -> bool {
        let BlockShape { opening, rows, cols, .. } = self.first;
        let is_stack = self.have_one_shape && rows >= 2 && (rows == cols || self.count >= 3);
        self.count == 1 || is_stack && matches!(opening, Opening::Bare | Opening::Title)
    }
}
