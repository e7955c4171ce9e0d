//! The two priority queues of the search, and the sums that order them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem;

use super::map::Node;
use crate::cost::Cost;
use crate::grid::Value;

/// The cost of a path over cells that are not negative.
pub(super) trait Sum: Copy + Ord + Default + Send + Sync {
    fn plus<C: Value>(self, cell: C) -> Self;
    fn cost(self) -> Cost;
}

macro_rules! integer_sum {
    ($($integer:ty),*) => {$(
        impl Sum for $integer {
            #[inline(always)]
            fn plus<C: Value>(self, cell: C) -> Self {
                self + cell.to_i128() as Self
            }

            fn cost(self) -> Cost {
                Cost::Int(self as i128)
            }
        }
    )*};
}
integer_sum!(u64, i128);

/// The bits of a float that is not negative, which order as the float does.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct FloatBits(u64);

impl Sum for FloatBits {
    #[inline(always)]
    fn plus<C: Value>(self, cell: C) -> Self {
        Self((f64::from_bits(self.0) + cell.to_f64()).to_bits())
    }

    fn cost(self) -> Cost {
        Cost::Decimal(f64::from_bits(self.0))
    }
}

pub(super) trait Queue: Clone + Send + Sync {
    type Sum: Sum;

    fn push(&mut self, sum: Self::Sum, node: Node);

    /// Replaces `batch` with nodes that share the least sum, and returns that sum.
    fn pop_cheapest(&mut self, batch: &mut Vec<Node>) -> Option<Self::Sum>;

    fn bytes(&self) -> usize;
}

/// The room that empty buckets may keep between them.
const KEPT_NODES: usize = 1 << 20;

/// A ring with a bucket for each sum. It serves while no step costs as much as the ring is long.
#[derive(Clone)]
pub(super) struct Buckets {
    ring: Vec<Vec<Node>>,
    /// A bit for each bucket that has nodes. In a corridor nearly all are empty.
    filled: Vec<u64>,
    least: u64,
    len: usize,
}

impl Buckets {
    pub fn new(dearest_step: usize) -> Self {
        let words = (dearest_step + 1).div_ceil(64).next_power_of_two();
        let ring = vec![Vec::new(); (dearest_step + 1).next_power_of_two()];
        Self { ring, filled: vec![0; words], least: 0, len: 0 }
    }

    #[inline(always)]
    fn index(&self, sum: u64) -> usize {
        sum as usize & (self.ring.len() - 1)
    }

    /// The first filled bucket from `start` on, round the ring.
    fn next_filled(&self, start: usize) -> Option<usize> {
        let ahead = self.filled[start / 64] >> (start % 64);
        if ahead != 0 {
            return Some(start + ahead.trailing_zeros() as usize);
        }
        let (earlier, later) = self.filled.split_at(start / 64 + 1);
        let is_filled = |word: &u64| *word != 0;
        let word = match later.iter().position(is_filled) {
            Some(word) => earlier.len() + word,
            None => earlier.iter().position(is_filled)?,
        };
        Some(64 * word + self.filled[word].trailing_zeros() as usize)
    }
}

impl Queue for Buckets {
    type Sum = u64;

    #[inline(always)]
    fn push(&mut self, sum: u64, node: Node) {
        let index = self.index(sum);
        if self.ring[index].is_empty() {
            self.filled[index / 64] |= 1 << (index % 64);
        }
        self.ring[index].push(node);
        self.len += 1;
    }

    fn pop_cheapest(&mut self, batch: &mut Vec<Node>) -> Option<u64> {
        let index = self.next_filled(self.index(self.least))?;
        self.least += self.index((index as u64).wrapping_sub(self.least)) as u64;
        self.filled[index / 64] &= !(1 << (index % 64));
        batch.clear();
        batch.shrink_to(KEPT_NODES / self.ring.len());
        mem::swap(batch, &mut self.ring[index]);
        self.len -= batch.len();
        Some(self.least)
    }

    fn bytes(&self) -> usize {
        2 * self.len * size_of::<Node>()
    }
}

#[derive(Clone, Default)]
pub(super) struct Heap<S: Sum>(BinaryHeap<Reverse<(S, Node)>>);

impl<S: Sum> Queue for Heap<S> {
    type Sum = S;

    #[inline(always)]
    fn push(&mut self, sum: S, node: Node) {
        self.0.push(Reverse((sum, node)));
    }

    #[inline]
    fn pop_cheapest(&mut self, batch: &mut Vec<Node>) -> Option<S> {
        let Reverse((sum, node)) = self.0.pop()?;
        batch.clear();
        batch.push(node);
        Some(sum)
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<(S, Node)>()
    }
}
