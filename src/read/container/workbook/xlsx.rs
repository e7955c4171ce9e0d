//! The sheets of an `.xlsx` file, and the habits of the programs that write them.

use std::io::{BufReader, Read, Write};
use std::ops::Range;
use std::sync::Arc;

use calamine::{Data, DataRef, Xlsx};
use memchr::memmem;
use quick_xml::events::Event;

use super::{Sheet, failure, unsaved_formula};
use crate::error::Result;
use crate::memory::MemoryLimit;
use crate::read::bytes::{Package, Slice, Source};
use crate::read::container::zip::Archive;
use crate::read::container::{Content, Member, read_all};

/// A sheet states its extent within this much of its start.
pub(super) const HEAD_BYTES: usize = 4 << 10;

/// Goes cell by cell, since a range would hold every empty cell between two far ones.
pub(super) fn sheet(
    book: &mut Xlsx<BufReader<Slice>>,
    name: &str,
    is_uncalculated: bool,
    memory: MemoryLimit,
) -> Result<Sheet> {
    let (mut sheet, mut has_empty_formulas, mut has_empties) = (Sheet::default(), false, false);
    let mut cells = book.worksheet_cells_reader(name).map_err(failure)?;
    while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(failure)? {
        let is_unsaved = match &cell.value {
            DataRef::Empty => true,
            DataRef::Float(number) => is_uncalculated && *number == 0.0,
            DataRef::DateTime(time) => is_uncalculated && time.as_f64() == 0.0,
            _ => false,
        };
        if is_unsaved && cell.formula.is_some() {
            return Err(unsaved_formula(cell.pos));
        }
        has_empties |= is_empty(&cell.value);
        has_empty_formulas |= is_empty(&cell.value) && cell.formula.is_some();
        sheet.add(cell.pos, &Data::from(cell.value), memory)?;
    }
    sheet.state_end(cells.dimensions().end);
    drop(cells);
    // calamine gives a cell's formula or its format, but not both at once.
    if has_empties {
        let mut cells = book.worksheet_cells_reader(name).map_err(failure)?;
        while let Some((cell, format)) = cells.next_cell_with_style_id().map_err(failure)? {
            sheet.add_empty(cell.get_position(), format == 0 && !has_empty_formulas);
        }
    }
    Ok(sheet)
}

fn is_empty(value: &DataRef<'_>) -> bool {
    match value {
        DataRef::String(text) => text.is_empty(),
        other => matches!(other, DataRef::Empty | DataRef::SharedString("")),
    }
}

/// Whether `workbook.xml` says that its formulas were not worked out when it was saved. XlsxWriter
/// says so, and stores 0 as the value of each.
pub(super) fn is_uncalculated(workbook: impl Read) -> quick_xml::Result<bool> {
    let (mut xml, mut buffer) =
        (quick_xml::Reader::from_reader(BufReader::new(workbook)), Vec::new());
    loop {
        buffer.clear();
        match xml.read_event_into(&mut buffer)? {
            Event::Start(tag) | Event::Empty(tag) if tag.local_name().as_ref() == "calcPr" => {
                let says = |name: &str, values: [&str; 2]| {
                    let attribute = tag.try_get_attribute(name).ok().flatten();
                    attribute.is_some_and(|it| values.contains(&&*it.value))
                };
                return Ok(
                    says("fullCalcOnLoad", ["1", "true"]) || says("calcOnSave", ["0", "false"])
                );
            }
            Event::Eof => return Ok(false),
            _ => {}
        }
    }
}

/// Where a sheet's `ref` attribute lies, if it gives an extent such as `A0:B2` that no sheet can
/// have. calamine refuses that, though the cells say where they are.
pub(super) fn bad_extent(sheet: &[u8]) -> Option<Range<usize>> {
    const OPENING: &[u8] = b"dimension ref=\"";
    let is_cell = |name: &str| {
        let row = name.trim_start_matches(|letter: char| letter.is_ascii_alphabetic());
        (1..=3).contains(&(name.len() - row.len())) && matches!(row.parse(), Ok(1..=1_048_576))
    };
    let head = &sheet[..sheet.len().min(HEAD_BYTES)];
    let start = memmem::find(head, OPENING)? + OPENING.len();
    let end = start + memchr::memchr(b'"', &head[start..])?;
    (!str::from_utf8(&head[start..end]).ok()?.split(':').all(is_cell)).then_some(start..end)
}

/// A copy of the workbook in memory, in which each such extent is `A1`.
pub(super) fn without_bad_extents(archive: &Archive) -> Result<Arc<Package>> {
    let mut copy = rawzip::ZipArchiveWriter::new(Vec::new());
    archive.with_members(|parts| -> Result<()> {
        for part in parts {
            let Member { name, content: Content::Packed(_, open), .. } = part? else { continue };
            let mut bytes = read_all(open()?)?;
            if let Some(extent) = bad_extent(&bytes) {
                bytes.splice(extent, *b"A1");
            }
            let (mut entry, config) = copy.new_file(name.as_str()).start().map_err(failure)?;
            let mut writer = config.wrap(&mut entry);
            writer.write_all(&bytes).map_err(failure)?;
            let (_, descriptor) = writer.finish().map_err(failure)?;
            entry.finish(descriptor).map_err(failure)?;
        }
        Ok(())
    })?;
    Ok(Package::new(Source::held(copy.finish().map_err(failure)?), None))
}
