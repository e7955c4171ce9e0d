//! Writes NumPy's `.npy` format, version 1.

use std::io::{self, Write};

/// Starts a C-order array of the type `descr`, such as `<f8`.
pub(crate) fn header(out: &mut dyn Write, descr: &str, shape: &[u64]) -> io::Result<()> {
    const PREFIX_BYTES: usize = 10;
    let shape = shape.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    // The format asks that the cells start on a multiple of 64.
    let width = (PREFIX_BYTES + text.len() + 1).next_multiple_of(64) - PREFIX_BYTES;
    out.write_all(b"\x93NUMPY\x01\x00")?;
    out.write_all(&(width as u16).to_le_bytes())?;
    writeln!(out, "{text:<0$}", width - 1)
}

pub(crate) fn decimals(
    (rows, cols): (usize, usize),
    values: &[f64],
    out: &mut dyn Write,
) -> io::Result<()> {
    header(out, "<f8", &[rows as u64, cols as u64])?;
    values.iter().try_for_each(|value| out.write_all(&value.to_le_bytes()))
}
