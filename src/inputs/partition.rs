//! The values that Hive, Spark and DuckDB keep in the names of folders, as in `site=north/0.parquet`.

use percent_encoding::percent_decode_str;

use crate::read::Id;

/// Stands for null.
const NO_VALUE: &str = "__HIVE_DEFAULT_PARTITION__";

/// The value of each name to keep that a folder above the source has, with the name's number.
pub(super) fn values(source: &str, keep: &[String]) -> Vec<(usize, Id)> {
    let decoded = |text| percent_decode_str(text).decode_utf8().unwrap_or(text.into());
    let value_of = |(slot, name): (usize, &String)| {
        let mut folders =
            source.rsplit(std::path::is_separator).skip(1).filter_map(|it| it.split_once('='));
        let id = match folders.find(|(key, _)| decoded(key) == **name)?.1 {
            NO_VALUE => Id { text: "null".into(), is_string: false },
            value => Id { text: decoded(value).into(), is_string: true },
        };
        Some((slot, id))
    };
    keep.iter().enumerate().filter_map(value_of).collect()
}
