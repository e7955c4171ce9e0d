//! Converts all the short integers of a window at once, in SIMD lanes.
//!
//! Every lane computes the number that would end at its byte, and the lanes where one does end are
//! packed together:
//!
//! ```text
//!  bytes      1   7   ,   2   0   4   ,   9   ,
//!  ends       .   x   .   .   .   x   .   x   .
//!  low        1  17   .   2  20  04   .   9   .     this digit and the one before
//!  high       0   0   .   0   0   2   .   0   .     the two before those
//!  packed    17 204   9                             low + 100 * high, at the ends
//! ```
//!
//! Only AVX-512 has an instruction that packs. Other CPUs look up a shuffle for every eight lanes,
//! and halve that work by giving a lane two bytes, in which at most one number can end.

use fearless_simd::{
    Bytes, Select, Simd, SimdBase, SimdCombine, SimdMask, SimdSplit, SimdWiden, i16x32, mask8x64,
    u8x16, u8x64, u16x32,
};

use super::WINDOW;

/// The most numbers that a window can hold.
const MOST: usize = WINDOW / 2;

/// Appends the numbers whose last digits are marked in `ends`.
#[inline(always)]
pub(super) fn append<S: Simd>(bytes: u8x64<S>, digits: u64, ends: u64, cells: &mut Vec<i32>) {
    // Storing every lane and then truncating is quicker than storing just enough.
    let length = cells.len() + ends.count_ones() as usize;
    if S::u8s::LEN == WINDOW || cfg!(target_endian = "big") {
        by_compressing(bytes, digits, ends, cells);
    } else {
        by_shuffling(bytes, ends, cells);
    }
    cells.truncate(length);
}

#[inline(always)]
fn by_compressing<S: Simd>(bytes: u8x64<S>, digits: u64, ends: u64, cells: &mut Vec<i32>) {
    let (simd, zero) = (bytes.simd, u8x64::splat(bytes.simd, 0));
    let ones = mask8x64::from_bitmask(simd, digits).select(bytes - b'0', zero);
    // Ten times a digit fits in its byte, so the cheaper 16-bit multiply serves.
    let tens = u16x32::from_bytes(zero.slide::<63>(ones)) * 10;
    let low = ones + tens.to_bytes();
    let has_hundreds = mask8x64::from_bitmask(simd, digits << 1 & digits << 2);
    let high = has_hundreds.select(zero.slide::<62>(low), zero);

    let ends = mask8x64::from_bitmask(simd, ends);
    let values = low.compress(ends).widen().0 + high.compress(ends).widen().0 * 100;
    let (mut packed, halves) = ([0; MOST], values.widen());
    halves.0.store_slice(&mut packed[..MOST / 2]);
    halves.1.store_slice(&mut packed[MOST / 2..]);
    cells.extend_from_slice(bytemuck::cast_slice::<u32, i32>(&packed));
}

#[inline(always)]
fn by_shuffling<S: Simd>(bytes: u8x64<S>, ends: u64, cells: &mut Vec<i32>) {
    let halves = pair_values(bytes).split();
    let quarters = [halves.0.split().0, halves.0.split().1, halves.1.split().0, halves.1.split().1];
    let pairs = (ends | ends >> 1) & 0x5555_5555_5555_5555;
    let keys = pairs | pairs >> 7;

    let first = cells.len();
    cells.extend_from_slice(&[0; MOST]);
    let (room, mut count) = (bytemuck::cast_slice_mut::<i32, u32>(&mut cells[first..][..MOST]), 0);
    for (index, quarter) in quarters.into_iter().enumerate() {
        let key = (keys >> (16 * index)) as u8;
        let shuffle = u8x16::load_array_ref(bytes.simd, &SHUFFLES[usize::from(key)]);
        let values = quarter.swizzle_dyn_within_blocks(shuffle).widen();
        values.0.combine(values.1).store_slice(&mut room[count..][..8]);
        count += key.count_ones() as usize;
    }
}

/// For each pair of bytes, the number that ends at the last of its digits. Little-endian only.
#[inline(always)]
fn pair_values<S: Simd>(bytes: u8x64<S>) -> u16x32<S> {
    let (simd, zero) = (bytes.simd, u16x32::splat(bytes.simd, 0));
    let is_digit = (bytes - b'0').simd_le(9).select(u8x64::splat(simd, 0xff), zero.to_bytes());
    let ones = u16x32::from_bytes((bytes - b'0') & is_digit);
    let (first, second) = (ones & 0xff, ones >> 8);
    let is_digit = i16x32::from_bytes(is_digit);
    let (second_is_digit, both_are_digits) = (is_digit.simd_lt(0), is_digit.simd_eq(-1));

    let low = second_is_digit.select(first * 10 + second, zero);
    let at_second = low + both_are_digits.select(zero.slide::<31>(low) * 100, zero);
    second_is_digit.select(at_second, zero.slide::<31>(at_second) * 10 + first)
}

/// The shuffle that packs eight lanes. A key's even bits mark the first four, its odd bits the rest.
static SHUFFLES: [[u8; 16]; 256] = {
    let (mut table, mut index) = ([[0; 16]; 256], 0);
    while index < 256 {
        let (mut lane, mut packed) = (0, 0);
        while lane < 8 {
            if index >> (lane % 4 * 2 + lane / 4) & 1 == 1 {
                table[index][packed] = 2 * lane;
                table[index][packed + 1] = 2 * lane + 1;
                packed += 2;
            }
            lane += 1;
        }
        index += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use proptest::prelude::*;

    use super::*;
    use crate::read::cell::scan::digits_of;
    use crate::simd::{self, tests::at_every_level};
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(1000))]

        /// The scan's own tests reach only the way that suits this CPU.
        #[test]
        fn both_ways_give_the_numbers_on_any_cpu(text in " ?([0-9]{1,4}, ?){32}|([0-9],){32}") {
            let window = &text[..WINDOW];
            let whole = &window[..window.rfind(',').unwrap()];
            let wanted: Vec<i32> = whole.split(',').map(|cell| cell.trim().parse().unwrap()).collect();
            let ends = window.match_indices(',').map(|(at, _)| 1 << (at - 1)).sum();
            at_every_level(|level| dispatch!(simd::level(), simd => {
                let (bytes, mut found) = (u8x64::from_slice(simd, window.as_bytes()), Vec::new());
                by_compressing(bytes, digits_of(bytes), ends, &mut found);
                by_shuffling(bytes, ends, &mut found);
                for numbers in found.chunks(MOST) {
                    assert_eq!(numbers[..wanted.len()], wanted, "{level}");
                }
            }));
        }
    }
}
