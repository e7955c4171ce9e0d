//! The columns whose values are carried into the results.

use super::fields::Fields;
use crate::error::{Error, Result};
use crate::read::options::{MAX_KEPT, ReadOptions};
use crate::read::record::{Id, MAX_KEPT_BYTES, Record};

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct KeptColumns {
    /// For each name to keep, one more than its column, or else 0.
    numbers: [u32; MAX_KEPT],
    count: u8,
}

impl KeptColumns {
    /// The header's first name stands over the column `first`. A name as it was typed comes before
    /// one that is only like it.
    pub fn under(header: &Fields<'_>, first: usize, options: &ReadOptions) -> Self {
        let mut kept = Self::default();
        for (slot, name) in options.keep.iter().enumerate() {
            let exact = header.clone().position(|field| field.text() == name.as_bytes());
            if let Some(found) = exact.or_else(|| header.clone().position(|it| it.is_named(name))) {
                kept.count += u8::from(!kept.has(first + found));
                kept.numbers[slot] = (first + found + 1) as u32;
            }
        }
        kept
    }

    /// The number of different columns.
    #[inline]
    pub fn count(&self) -> usize {
        self.count.into()
    }

    #[inline]
    pub fn has(&self, column: usize) -> bool {
        self.count > 0 && self.numbers.contains(&(column as u32 + 1))
    }

    #[inline]
    pub fn last(&self) -> Option<usize> {
        if self.count == 0 { None } else { self.numbers.iter().max().map(|&it| it as usize - 1) }
    }

    pub fn copy(&self, row: &Fields<'_>, record: &mut Record) -> Result<()> {
        for (slot, &number) in self.numbers.iter().enumerate().filter(|(_, number)| **number > 0) {
            let Some(field) = row.clone().nth(number as usize - 1) else { continue };
            if field.text().len() > MAX_KEPT_BYTES {
                return Err(Error::input("a value to keep is longer than the limit of 1 MiB"));
            }
            record.keep(
                slot,
                Id { text: String::from_utf8_lossy(field.text()).into(), is_string: true },
            );
        }
        Ok(())
    }
}
