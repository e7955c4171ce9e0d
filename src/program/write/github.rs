//! Results as GitHub workflow commands, which show as annotations on the files.

use super::text::visible;
use crate::row::Row;

pub(super) fn row(row: &Row<'_>, out: &mut Vec<u8>) {
    let error = row.message.as_deref().filter(|_| row.status.is_bad());
    for (command, message) in [("error", error), ("warning", row.warning.as_deref())] {
        let Some(message) = message else { continue };
        // GitHub looks the file up by its path from the repository's root.
        let file = property(row.file().trim_start_matches("./"));
        let line = row.line.map_or_else(String::new, |line| format!(",line={line}"));
        let (title, message) = (property(&row.name()), data(message));
        out.extend(format!("::{command} file={file}{line},title={title}::{message}\n").as_bytes());
    }
}

fn data(text: &str) -> String {
    visible(&text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")).into()
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
