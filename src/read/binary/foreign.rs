//! Names the binary formats that are not read, and says how to convert each.

use crate::error::{Cause, Error, ErrorKind, Result};
use crate::read::bytes::Cursor;

const RASTER: &str = "convert it with gdal_translate -of AAIGrid";
const IMAGE: &str = "save its pixels with numpy.save, or use gdal_translate -of AAIGrid";
const FRAME: &str = "load it with pandas, and save it with to_parquet";
const ARRAY: &str = "load its array in Python, and save it with numpy.save";

/// The first bytes, the name, and the way out.
const FORMATS: [(&[u8], &str, &str); 22] = [
    (b"II*\0", "a TIFF image", RASTER),
    (b"MM\0*", "a TIFF image", RASTER),
    (b"II+\0", "a BigTIFF image", RASTER),
    (b"MM\0+", "a BigTIFF image", RASTER),
    (b"\x89PNG", "a PNG image", IMAGE),
    (b"\xff\xd8\xff", "a JPEG image", IMAGE),
    (b"GIF87a", "a GIF image", IMAGE),
    (b"GIF89a", "a GIF image", IMAGE),
    (b"\xfd7zXZ\0", "an xz archive", "pipe it through xz -dc"),
    (b"\x04\x22\x4d\x18", "an LZ4 archive", "pipe it through lz4 -dc"),
    (b"7z\xbc\xaf\x27\x1c", "a 7z archive", "unpack it with 7z x"),
    (b"Rar!\x1a\x07", "a RAR archive", "unpack it with unrar x"),
    (b"\xd0\xcf\x11\xe0", "an old or encrypted Office file", "save it as .xlsx, with no password"),
    (b"ARROW1\0", "an Arrow or Feather file", FRAME),
    (b"SQLite format 3\0", "an SQLite database", "export the table with sqlite3 -csv"),
    (b"\x89HDF", "an HDF5 or NetCDF-4 file", ARRAY),
    (b"CDF\x01", "a NetCDF file", RASTER),
    (b"CDF\x02", "a NetCDF file", RASTER),
    (b"MATLAB 5.0 MAT", "a MATLAB file", "save the matrix with writematrix"),
    (b"MATLAB 7.3 MAT", "a MATLAB file", "save the matrix with writematrix"),
    (b"RDX3\n", "an R data file", "save the matrix with write.csv"),
    (b"%PDF-", "a PDF document", "copy the table into a CSV file"),
];

/// Fails if the input starts as a known binary format does.
pub(crate) fn refuse_known(cursor: &mut Cursor<'_>) -> Result<()> {
    let Some(first) = cursor.peek()? else { return Ok(()) };
    for &(magic, name, way_out) in &FORMATS {
        if magic[0] == first && cursor.has_at(0, magic)? {
            return Err(named(name, way_out));
        }
    }
    // These two have a digit that varies: the block size, and the protocol.
    if cursor.has_at(0, b"BZh")? && cursor.has_at(4, b"1AY&SY")? {
        return Err(named("a bzip2 archive", "pipe it through bzip2 -dc"));
    }
    if cursor.has_at(0, b"\x80")? && matches!(cursor.peek_at(1)?, Some(2..=5)) {
        return Err(named("a Python pickle", ARRAY));
    }
    Ok(())
}

/// The error for input that has a NUL byte.
pub(crate) fn unknown(cursor: &mut Cursor<'_>) -> Result<Error> {
    Ok(if cursor.has_at(0, b"X\n\0\0\0")? {
        named("an R data file", "save the matrix with write.csv")
    } else {
        let hint = "if it is UTF-16 without a byte order mark, say `encoding=utf-16le`";
        named("binary data", hint)
    })
}

#[cfg(not(all(feature = "parquet", feature = "workbooks")))]
pub(crate) fn without_feature(name: &'static str) -> Error {
    named(name, "build pathsum with its cargo features 'parquet' and 'workbooks'")
}

fn named(name: &'static str, way_out: &'static str) -> Error {
    Error::new(ErrorKind::Input, Cause::ForeignFormat(name)).with_hint(way_out)
}
