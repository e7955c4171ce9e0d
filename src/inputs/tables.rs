//! Tables that lie in several Parquet files, which would give wrong costs if each were read alone.

use std::path::Path;

use super::selection::is_parquet;
use crate::error::Error;

/// The folder that makes its parent a Delta table.
pub(super) const DELTA_LOG: &str = "_delta_log";

pub(super) fn delta_table() -> Error {
    Error::input("this is a Delta table, whose files also hold the rows that were deleted")
        .with_hint("save its current rows as one Parquet file, or name a file to read it as it is")
}

pub(super) fn frame_in_parts() -> Error {
    Error::input("the Parquet files here are named as the parts of one data frame").with_hint(
        "if they are one grid, join them in one file; if each is a grid, name the files themselves",
    )
}

/// The folder of the table that a file is a part of, if it is named as one.
pub(super) fn table_of_part(file: &Path) -> Option<&Path> {
    let folder = Some(file).filter(|file| is_parquet(file))?.parent()?;
    let table = above_partitions(folder);
    let name = file.file_name()?.to_str()?;
    // People number their own files too, so a bare number needs a folder that is a table's.
    let is_table = table != folder || is_parquet(table);
    let is_numbered = starts_with_digit(name.strip_prefix("data_").unwrap_or(name));
    (is_named_as_part(name) || is_table && is_numbered).then_some(table)
}

/// A table may be partitioned into folders named `column=value`.
pub(super) fn above_partitions(folder: &Path) -> &Path {
    let is_partition =
        |it: &Path| it.file_name().is_some_and(|it| it.as_encoded_bytes().contains(&b'='));
    folder.ancestors().find(|folder| !is_partition(folder)).unwrap_or(folder)
}

/// `part-00000-…` from Spark, `part.0` from Dask, and `part-0` or `UUID-0` from PyArrow.
fn is_named_as_part(name: &str) -> bool {
    let is_uuid = |text: &str| text.len() == 32 && text.bytes().all(|it| it.is_ascii_hexdigit());
    name.split_once(['-', '.']).is_some_and(|(first, rest)| {
        (first == "part" || is_uuid(first)) && starts_with_digit(rest.trim_start_matches("r-"))
    })
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

#[test]
fn parts_are_told_by_the_names_that_writers_give() {
    for (file, table) in [
        ("t/part-00001-5f1c-c000.snappy.parquet", Some("t")),
        ("t/part-r-00001.gz.parquet", Some("t")),
        ("part.12.parquet", Some("")),
        ("t/y=1/m=2/0123456789abcdef0123456789abcdef-0.parquet", Some("t")),
        ("t/y=1/00000000.parquet", Some("t")),
        ("t.parquet/data_0.parquet", Some("t.parquet")),
        ("t/0.parquet", None),
        ("t/0123456789abcdef0123456789abcdef.parquet", None),
        ("t/seed=1/grid.parquet", None),
        ("t/part-a.parquet", None),
        ("t/part-0.csv", None),
    ] {
        assert_eq!(table_of_part(file.as_ref()), table.map(Path::new), "{file}");
    }
}
