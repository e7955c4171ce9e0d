//! Arrow's tensors. Each is stored as a flat list, with its shape in the schema or beside the list.

use serde::Deserialize;

use super::FORMAT;
use super::arrow_types::ArrowField;
use super::schema::Node;
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::read::row_sink::MAX_COLS;
use crate::read::text::json::MAX_DEPTH;

/// The settings of the extension type.
#[derive(Default, Deserialize)]
pub(super) struct Tensor {
    /// The sides as they are stored, with the last changing fastest. `None` if they vary.
    shape: Option<Vec<usize>>,
    /// Which stored side each side of the tensor is. Arrow's Rust library writes the plural.
    #[serde(alias = "permutations")]
    permutation: Option<Vec<usize>>,
}

impl Tensor {
    /// `None` unless the field is a tensor, and is stored as one should be.
    pub fn of(arrow: ArrowField<'_>, storage: &Node) -> Option<Self> {
        const MAX_SETTINGS_BYTES: usize = 4096;
        let (name, settings) = arrow.extension().filter(|it| it.1.len() <= MAX_SETTINGS_BYTES)?;
        let tensor = if settings.is_empty() {
            Self::default()
        } else {
            serde_json::from_slice(settings).ok()?
        };
        let is_flat = |node: &Node| matches!(node, Node::List { item, .. } if matches!(**item, Node::Leaf(_)));
        let fits = match (name, storage) {
            (b"arrow.fixed_shape_tensor", list) => tensor.shape.is_some() && is_flat(list),
            (b"arrow.variable_shape_tensor", Node::Struct { fields, .. }) => {
                fields.iter().map(|field| &field.name).eq(["data", "shape"])
                    && fields.iter().all(|field| is_flat(&field.node))
            }
            _ => false,
        };
        fits.then_some(tensor)
    }

    /// The rows and columns, if every tensor is a grid of one shape that is stored row by row.
    pub fn plain_shape(&self) -> Option<(usize, usize)> {
        match (self.shape.as_deref()?, self.permutation.as_deref()) {
            (&[rows @ (1..), cols @ 1..=MAX_COLS], None | Some([0, 1])) => Some((rows, cols)),
            _ => None,
        }
    }

    /// Writes one tensor as nested arrays, given the JSON of its numbers and of any shape of its own.
    pub fn write_json(
        &self,
        values: &[u8],
        own_shape: &[u8],
        out: &mut Vec<u8>,
        memory: MemoryLimit,
    ) -> Result<()> {
        let [b'[', list @ .., b']'] = values else {
            out.extend_from_slice(b"null");
            return Ok(());
        };
        let count = memchr::memchr_iter(b',', list).count() + usize::from(!list.is_empty());
        let held = out.len() + 3 * list.len() + count * size_of::<&[u8]>();
        memory.check(held, "a Parquet row this large")?;
        let shape = serde_json::from_slice(own_shape).ok().or_else(|| self.shape.clone());
        let sides = shape.and_then(|shape| self.sides(&shape, count)).ok_or_else(wrong_size)?;
        if count == 0 {
            out.extend_from_slice(b"[]");
        } else {
            memory.check(held + 2 * count * sides.len(), "a Parquet row this large")?;
            write_nested(&list.split(|&byte| byte == b',').collect::<Vec<_>>(), &sides, out);
        }
        Ok(())
    }

    /// The length of each side, and how far apart its items are stored. `None` if they do not make
    /// `count` values.
    fn sides(&self, shape: &[usize], count: usize) -> Option<Vec<(usize, usize)>> {
        let (mut stored, mut stride) = (Vec::new(), 1usize);
        for &length in shape.iter().rev().take(MAX_DEPTH) {
            stored.insert(0, Some((length, stride)));
            stride = stride.checked_mul(length)?;
        }
        let order = self.permutation.clone().unwrap_or_else(|| (0..shape.len()).collect());
        if stride != count || order.len() != shape.len() {
            return None;
        }
        order.into_iter().map(|side| stored.get_mut(side)?.take()).collect()
    }
}

fn write_nested(values: &[&[u8]], sides: &[(usize, usize)], out: &mut Vec<u8>) {
    let [(length, stride), inner @ ..] = sides else { return out.extend_from_slice(values[0]) };
    for index in 0..*length {
        out.push(if index == 0 { b'[' } else { b',' });
        write_nested(&values[index * stride..], inner, out);
    }
    out.push(b']');
}

pub(super) fn wrong_size() -> Error {
    Error::damaged(FORMAT, "a tensor's values do not fit its shape")
}
