//! File names: as text, and by extension.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{Path, is_separator};
use std::sync::Arc;

const ARCHIVE_EXTENSIONS: [&str; 2] = ["gz", "zst"];

/// A path as text. Bytes that are not UTF-8 are written `\xNN`, so that names stay distinct.
pub(crate) fn name_of(path: &Path) -> Arc<str> {
    text_of(path.as_os_str().as_encoded_bytes()).into()
}

pub(crate) fn text_of(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| write!(name, "\\x{byte:02x}").unwrap_or(()));
    }
    name.into()
}

pub(crate) fn is_stdio(path: &Path) -> bool {
    path == Path::new("-")
}

/// It is asked many times for each file of a directory, and [`Path::extension`] parses the path each time.
#[inline]
pub(crate) fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    extensions.iter().any(|wanted| {
        let (before, found) = name.split_at(name.len().saturating_sub(wanted.len()));
        matches!(before, [.., last, b'.'] if !is_separator((*last).into()))
            && found.eq_ignore_ascii_case(wanted.as_bytes())
    })
}

pub(crate) fn without_archive_extension(path: &Path) -> Cow<'_, Path> {
    if has_extension(path, &ARCHIVE_EXTENSIONS) {
        path.with_extension("").into()
    } else {
        path.into()
    }
}

#[cfg(test)]
#[test]
fn an_extension_is_what_the_standard_library_finds() {
    for name in
        ["a.csv", "d/a.b.CSV", ".csv", "d/.csv", "..csv", "csv", "acsv", "a.csv/b", "a.xcsv", ""]
    {
        let wanted = Path::new(name).extension().is_some_and(|it| it.eq_ignore_ascii_case("csv"));
        assert_eq!(has_extension(name.as_ref(), &["gz", "csv"]), wanted, "{name}");
    }
}
