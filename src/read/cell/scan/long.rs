//! Cells of any length or spelling: [`cut`](super::cut) finds a run of them, and
//! [`decimal`](super::decimal) converts a batch at a time. What that declines goes to the
//! [`Grammar`](crate::read::cell::number::Grammar).

use fearless_simd::Simd;

use super::cut::{Run, RunEnd, Span};
use super::decimal::{self, BATCH};
use super::{Scanner, Stop};
use crate::grid::{Cell, RowBuffer, Value};
use crate::read::cell::number::DecimalMark;

/// Appends the cells from `start` on. Returns where short integers seem to have come back, or else
/// where the scan ends.
#[inline(always)]
pub(super) fn scan<S: Simd>(
    simd: S,
    scanner: &Scanner<'_>,
    bytes: &[u8],
    mut start: usize,
    row: &mut RowBuffer,
) -> Result<usize, Stop> {
    let (mut run, mut values) = (Run::new(), [0.0; BATCH]);
    loop {
        let (bytes, may_be_short) = (&bytes[start..], row.i32s_mut().is_some());
        let (length, end) = run.cut(simd, scanner, bytes, may_be_short);
        for spans in run.spans().chunks(BATCH) {
            let batch = Batch { scanner, bytes, spans, values: &mut values };
            batch.append_to(simd, row).map_err(|at| Stop::BeforeCell(start + at))?;
        }
        start += length;
        match end {
            RunEnd::Full => {}
            RunEnd::ShortIntegers => return Ok(start),
            RunEnd::Row => return Err(Stop::RowEnd(start)),
            RunEnd::Stuck => return Err(Stop::BeforeCell(start)),
        }
    }
}

struct Batch<'a> {
    scanner: &'a Scanner<'a>,
    bytes: &'a [u8],
    spans: &'a [Span],
    /// NaN for each cell that was declined.
    values: &'a mut [f64; BATCH],
}

impl Batch<'_> {
    /// Appends the cells, or those before the offset of one that is not a number.
    #[inline(always)]
    fn append_to<S: Simd>(self, simd: S, row: &mut RowBuffer) -> Result<(), usize> {
        let (count, blocked) = (self.spans.len(), self.scanner.grammar.blocked);
        let has_points = decimal::convert(simd, self.bytes, self.spans, self.point(), self.values);
        let values = &self.values[..count];
        // NaN fails any comparison.
        let are_all_below = |most: f64| values.iter().fold(true, |all, it| all & (it.abs() < most));
        if row.has_decimals() {
            if are_all_below(f64::INFINITY) && !blocked.has_numbers() {
                row.decimals_mut().extend_from_slice(values);
                return Ok(());
            }
        } else if !has_points
            && are_all_below(i32::WALL.to_f64())
            && let Some(cells) = row.i32s_mut()
        {
            // Adding this leaves a small integer in the low bits, and unlike `as` it vectorises.
            const SHIFTER: f64 = (3u64 << 51) as f64;
            let mut integers = [0; BATCH];
            for (integer, value) in integers.iter_mut().zip(&*self.values) {
                *integer = (value + SHIFTER).to_bits() as i32;
            }
            self.scanner.block_integers(&mut integers);
            cells.extend_from_slice(&integers[..count]);
            return Ok(());
        }
        self.append_one_by_one(has_points, row)
    }

    #[inline(never)]
    fn append_one_by_one(&self, has_points: bool, row: &mut RowBuffer) -> Result<(), usize> {
        let (blocked, point) = (self.scanner.grammar.blocked, self.point());
        for (&[start, end], &value) in self.spans.iter().zip(&*self.values) {
            let text = &self.bytes[start.into()..end.into()];
            // Among decimals, only what blocks a cell can tell `7` from `7.0`.
            let is_open_decimal =
                row.has_decimals() && blocked.apply(Cell::Decimal(value)) != Cell::Blocked;
            row.push(if value.is_nan() {
                self.any_cell(text).ok_or(start)?
            } else if is_open_decimal {
                Cell::Decimal(value)
            } else if has_points && text.contains(&point) {
                blocked.apply(Cell::Decimal(value))
            } else {
                blocked.apply(Cell::Int(value as i64))
            });
        }
        Ok(())
    }

    fn any_cell(&self, text: &[u8]) -> Option<Cell> {
        let inner = if let [b'"', inner @ .., b'"'] = text { inner } else { text };
        // These belong to the format's syntax, whatever `--blocked` names.
        let is_syntax = |byte: &u8| b"\"\\[{}:\r\n".contains(byte);
        let cell = self.scanner.grammar.cell(inner).ok()?;
        (cell != Cell::Blocked || !inner.iter().any(is_syntax)).then_some(cell)
    }

    #[inline(always)]
    fn point(&self) -> u8 {
        if self.scanner.grammar.mark == DecimalMark::Point { b'.' } else { b',' }
    }
}
