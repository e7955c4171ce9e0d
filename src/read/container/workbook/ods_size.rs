//! How much memory an `.ods` file takes once its repeated rows and cells are written out.

use std::io::{BufReader, Read};

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// A value and a formula, each of which calamine may hold twice.
const BYTES_PER_CELL: u64 = 128;

/// The rectangle that a sheet's values lie in, from its first column.
#[derive(Default)]
struct Extent {
    first_row: Option<u64>,
    end_row: u64,
    end_col: u64,
}

impl Extent {
    fn bytes(&self) -> u64 {
        let rows = self.end_row - self.first_row.unwrap_or(0);
        rows.saturating_mul(self.end_col).saturating_mul(BYTES_PER_CELL)
    }
}

pub(super) fn bytes_when_loaded(content: impl Read) -> quick_xml::Result<u64> {
    let (mut xml, mut buffer) = (Reader::from_reader(BufReader::new(content)), Vec::new());
    let (mut bytes, mut extent) = (0u64, Extent::default());
    // The rows and columns that the latest elements stand for, and how many cells that makes.
    let (mut rows, mut end_col, mut copies) = (0..0u64, 0u64, 1);
    loop {
        buffer.clear();
        let element = match xml.read_event_into(&mut buffer)? {
            Event::Start(element) | Event::Empty(element) => element,
            Event::Text(text) => {
                bytes = bytes.saturating_add((text.len() as u64).saturating_mul(copies));
                continue;
            }
            Event::End(element) if element.name().0.ends_with("table-cell") => {
                copies = 1;
                continue;
            }
            Event::Eof => return Ok(bytes.saturating_add(extent.bytes())),
            _ => continue,
        };
        match element.name().0 {
            "table:table" => {
                bytes = bytes.saturating_add(std::mem::take(&mut extent).bytes());
                rows = 0..0;
            }
            "table:table-row" => {
                let count = repeats(&element, "table:number-rows-repeated")?;
                rows = rows.end..rows.end.saturating_add(count);
                end_col = 0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                let count = repeats(&element, "table:number-columns-repeated")?;
                end_col = end_col.saturating_add(count);
                let has_value = |name: &str| name.starts_with("office:") || name == "table:formula";
                if element.attributes().flatten().any(|attribute| has_value(attribute.key.0)) {
                    extent.first_row.get_or_insert(rows.start);
                    extent.end_row = rows.end;
                    extent.end_col = extent.end_col.max(end_col);
                    copies = count.saturating_mul(rows.end - rows.start);
                    bytes = bytes.saturating_add(
                        (element.len() as u64).saturating_mul(copies.saturating_sub(1)),
                    );
                }
            }
            _ => {}
        }
    }
}

fn repeats(element: &BytesStart<'_>, name: &str) -> quick_xml::Result<u64> {
    let count = element.try_get_attribute(name)?.map(|it| it.value.parse().unwrap_or(u64::MAX));
    Ok(count.unwrap_or(1).max(1))
}
