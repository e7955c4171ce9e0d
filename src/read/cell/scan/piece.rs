//! Pieces of rows that are too long for one thread to read alone.

use super::{Scanner, Stop};
use crate::grid::RowBuffer;
use crate::read::bytes::line_end;

/// What a scan of some text within rows came to.
#[derive(PartialEq)]
pub(crate) enum PieceEnd {
    /// All of it was cells, and the row goes on.
    WithinRow,
    /// The row ends after this many bytes.
    RowEnd(usize),
    /// There is something that only the format's own reader can judge.
    Declined,
}

impl Scanner<'_> {
    /// The first place in `bytes` where a row can be cut: after a digit and a separator.
    pub fn first_cut(&self, bytes: &[u8]) -> Option<usize> {
        let is_cut = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1] == self.separator;
        bytes.windows(2).position(is_cut).map(|index| index + 2)
    }

    /// Appends the cells of `bytes` up to the end of a row. They start at a cut, or at the end of
    /// the row before if `starts_row`.
    pub fn scan_piece(&self, bytes: &[u8], starts_row: bool, cells: &mut RowBuffer) -> PieceEnd {
        let start = match bytes {
            _ if !(self.bracketed && starts_row) => 0,
            [b',', b'[', ..] => 2,
            [b',', b' ', b'[', ..] => 3,
            _ => return PieceEnd::Declined,
        };
        match self.scan(&bytes[start..], cells) {
            Stop::BeforeCell(length) if start + length == bytes.len() => PieceEnd::WithinRow,
            Stop::RowEnd(length) if start + length < bytes.len() => {
                let end = start + length;
                let closer = if self.bracketed { Some(1) } else { line_end(&bytes[end..]) };
                closer.map_or(PieceEnd::Declined, |closer| PieceEnd::RowEnd(end + closer))
            }
            _ => PieceEnd::Declined,
        }
    }
}
