//! Refuses a schema that is nested too deeply, since the `parquet` crate would overflow the stack.
//!
//! The footer is in Thrift's compact form. Its schema is a flat list, in which each element says how
//! many children follow it.

use crate::read::text::json::MAX_DEPTH;

const SCHEMA_FIELD: i64 = 2;
const CHILDREN_FIELD: i64 = 5;
const STRUCT: u8 = 12;

/// `None` if the footer cannot be followed.
pub(super) fn is_too_deep(footer: &[u8]) -> Option<bool> {
    let (mut thrift, mut field) = (Thrift(footer), 0);
    loop {
        let kind = thrift.field(&mut field)??;
        if field == SCHEMA_FIELD {
            break;
        }
        thrift.skip(kind, 0)?;
    }
    // For each group that is open, its children that are still to come.
    let mut open: Vec<i64> = Vec::new();
    for _ in 0..thrift.list()?.1 {
        let (mut field, mut children) = (0, 0);
        while let Some(kind) = thrift.field(&mut field)? {
            if field == CHILDREN_FIELD {
                children = thrift.integer()?
            } else {
                thrift.skip(kind, 0)?
            }
        }
        while open.pop_if(|left| *left <= 0).is_some() {}
        if let Some(left) = open.last_mut() {
            *left -= 1;
        }
        open.push(children);
        if open.len() > MAX_DEPTH {
            return Some(true);
        }
    }
    Some(false)
}

struct Thrift<'a>(&'a [u8]);

impl Thrift<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn varint(&mut self) -> Option<u64> {
        let length = 1 + self.0.iter().take(10).position(|&byte| byte < 0x80)?;
        let groups = self.0.split_off(..length)?.iter().rev();
        Some(groups.fold(0, |number, &byte| number << 7 | u64::from(byte & 0x7f)))
    }

    fn integer(&mut self) -> Option<i64> {
        self.varint().map(|zigzag| (zigzag >> 1).cast_signed() ^ -(zigzag & 1).cast_signed())
    }

    /// Moves `number` on to that of a struct's next field, and gives its type, if there is one.
    fn field(&mut self, number: &mut i64) -> Option<Option<u8>> {
        let header = self.byte()?;
        if header & 15 == 0 {
            return Some(None);
        }
        *number = match header >> 4 {
            0 => self.integer()?,
            step => number.saturating_add(step.into()),
        };
        Some(Some(header & 15))
    }

    /// The type and the number of its items.
    fn list(&mut self) -> Option<(u8, u64)> {
        let header = self.byte()?;
        Some((header & 15, if header >> 4 == 15 { self.varint()? } else { (header >> 4).into() }))
    }

    /// Knows the types that stand before or within a schema.
    fn skip(&mut self, kind: u8, depth: usize) -> Option<()> {
        let length = match kind {
            _ if depth > MAX_DEPTH => return None,
            // A field's Boolean value is its type.
            1 | 2 => 0,
            3 => 1,
            4..=6 => self.varint().and(Some(0))?,
            7 => 8,
            8 => usize::try_from(self.varint()?).ok()?,
            9 | 10 => {
                let (item, count) = self.list()?;
                return (0..count).try_for_each(|_| self.skip(item.max(3), depth + 1));
            }
            STRUCT => {
                while let Some(kind) = self.field(&mut 0)? {
                    self.skip(kind, depth + 1)?;
                }
                0
            }
            _ => return None,
        };
        self.0.split_off(..length).map(drop)
    }
}
