//! Finds where a run of cells of any length start and end.

use fearless_simd::{Simd, SimdBase, SimdMask, SimdWiden, mask8x64, u8x64, u16x8};

use super::{Scanner, Stop, WINDOW, Window, any_of, digits_of};

/// The end of a loop is mispredicted, so each should pass many cells.
const RUN_CELLS: usize = 256;
/// Offsets within a run then fit in a `u16`.
const RUN_BYTES: usize = 1 << 15;

/// The offsets of a cell's first byte, and of the one after its last.
pub(super) type Span = [u16; 2];

pub(super) struct Run {
    /// Starts and ends by turns, with room for one more window.
    edges: [u16; 2 * RUN_CELLS + WINDOW + 8],
    count: usize,
}

pub(super) enum RunEnd {
    Full,
    /// Short integers seem to have come back.
    ShortIntegers,
    Row,
    Stuck,
}

impl Run {
    pub fn new() -> Self {
        Self { edges: [0; _], count: 0 }
    }

    pub fn spans(&self) -> &[Span] {
        self.edges[..self.count].as_chunks().0
    }

    /// Finds the cells that `bytes` starts with, and returns their length.
    #[inline(always)]
    pub fn cut<S: Simd>(
        &mut self,
        simd: S,
        scanner: &Scanner<'_>,
        bytes: &[u8],
        may_be_short: bool,
    ) -> (usize, RunEnd) {
        let (mut position, mut count) =
            if may_be_short { (0, 0) } else { self.cut_long_cells(simd, scanner, bytes) };
        let mut spare = None;
        let end = loop {
            if count >= 2 * RUN_CELLS || position >= RUN_BYTES {
                break RunEnd::Full;
            }
            let window = scanner.window(bytes, position, &mut spare);
            let Some((text, stop)) = classify(simd, scanner, window) else { break RunEnd::Stuck };
            let edges = text ^ text << 1;
            store_offsets(simd, edges, position as u16, &mut self.edges[count..][..WINDOW + 8]);
            count += edges.count_ones() as usize;
            let (Stop::RowEnd(length) | Stop::BeforeCell(length)) = stop;
            position += length;
            if let Stop::RowEnd(_) = stop {
                break RunEnd::Row;
            }
            if may_be_short && has_only_short_integers(simd, window, text) {
                break RunEnd::ShortIntegers;
            }
        };
        self.count = count;
        (position, end)
    }

    /// The same for as long as cells are long and have only a separator between them. Returns their length
    /// and the number of edges. Its windows lie end to end, so that none waits for the one before.
    #[inline(always)]
    fn cut_long_cells<S: Simd>(
        &mut self,
        simd: S,
        scanner: &Scanner<'_>,
        bytes: &[u8],
    ) -> (usize, usize) {
        const MOST_PER_WINDOW: usize = 4;
        let (mut count, mut follows_separator) = (0, 1);
        self.edges[0] = 0;
        for (index, window) in
            bytes.as_chunks::<WINDOW>().0.iter().take(RUN_BYTES / WINDOW).enumerate()
        {
            let window = u8x64::load_array_ref(simd, window);
            let mut separators = any_of!(window, scanner.separator);
            let others = (window.simd_le(b' ') | window.simd_eq(b']')).to_bitmask();
            let (empty_cells, cells) = (
                separators & (separators << 1 | follows_separator),
                separators.count_ones() as usize,
            );
            if others | empty_cells != 0
                || !(1..=MOST_PER_WINDOW).contains(&cells)
                || count >= 2 * RUN_CELLS
            {
                break;
            }
            follows_separator = separators >> 63;
            // Each separator ends a cell and starts the next. Those past the last are garbage.
            for edges in self.edges[count + 1..][..2 * MOST_PER_WINDOW].as_chunks_mut().0 {
                let end = (index * WINDOW) as u16 + separators.trailing_zeros() as u16;
                *edges = [end, end + 1];
                separators &= separators.wrapping_sub(1);
            }
            count += 2 * cells;
        }
        (self.edges[count].into(), count)
    }
}

/// Stores `base` plus the position of each one in `bits`, and garbage after them.
#[inline(always)]
fn store_offsets<S: Simd>(simd: S, bits: u64, base: u16, offsets: &mut [u16]) {
    // Only AVX-512 has an instruction that packs.
    if S::u8s::LEN == WINDOW {
        let positions = u8x64::from_fn(simd, |lane| lane as u8);
        let (low, high) = positions.compress(mask8x64::from_bitmask(simd, bits)).widen();
        (low + base).store_slice(&mut offsets[..WINDOW / 2]);
        if bits.count_ones() as usize > WINDOW / 2 {
            (high + base).store_slice(&mut offsets[WINDOW / 2..WINDOW]);
        }
        return;
    }
    let (mut base, mut count) = (u16x8::splat(simd, base), 0);
    for byte in bits.to_le_bytes() {
        let found = base + u16x8::load_array_ref(simd, &SET_BITS[usize::from(byte)]);
        found.store_slice(&mut offsets[count..][..8]);
        count += byte.count_ones() as usize;
        base += 8;
    }
}

/// A bit for each byte of the whole cells in a window that starts at one. `None` if there are none,
/// or they are not well separated.
#[inline(always)]
fn classify<S: Simd>(simd: S, scanner: &Scanner<'_>, window: &Window) -> Option<(u64, Stop)> {
    let bytes = u8x64::from_slice(simd, window);
    let (spaced, blanks) = (scanner.separator == b' ', any_of!(bytes, b' ', b'\t'));
    let mut separators = if spaced { blanks } else { any_of!(bytes, scanner.separator) };
    let mut text = !(separators | blanks);
    let row_ends =
        if scanner.bracketed { any_of!(bytes, b']') } else { any_of!(bytes, b'\n', b'\r') };

    // The window is cut after its last separator, unless the row's last cell is in it too.
    let mut stop = None;
    if row_ends != 0 {
        let row_end = row_ends & row_ends.wrapping_neg();
        text &= row_end - 1;
        separators &= row_end - 1;
        // The greater mask is the one that reaches further.
        if text > separators {
            stop = Some(Stop::RowEnd(row_ends.trailing_zeros() as usize));
            separators |= row_end;
        }
    }
    let cut = separators.checked_ilog2()?;
    let text = text & ((1 << cut) - 1);
    let starts = text & !(text << 1);

    // If they alternate, the difference is a run of ones from each start to its separator.
    let runs = separators.wrapping_sub(starts);
    let alternate = runs ^ (runs << 1) == starts | separators && runs & (separators | 1 << 63) == 0;
    (spaced || alternate).then_some((text, stop.unwrap_or(Stop::BeforeCell(cut as usize + 1))))
}

#[inline(always)]
fn has_only_short_integers<S: Simd>(simd: S, window: &Window, text: u64) -> bool {
    let pairs = text & text << 1;
    let fifth_bytes = pairs & pairs << 2 & text << 4;
    fifth_bytes == 0 && text & !digits_of(u8x64::from_slice(simd, window)) == 0
}

/// For each byte, the positions of its ones.
static SET_BITS: [[u16; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0);
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros() as u16;
            bits &= bits - 1;
            count += 1;
        }
        byte += 1;
    }
    table
};
