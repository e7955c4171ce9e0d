//! `.xlsx` and `.ods` workbooks, through calamine. Each sheet that is not empty is a member.

mod ods_size;
mod sheet;
mod xlsx;

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Xlsx};
pub(super) use sheet::Sheet;

use super::zip::{Archive, WorkbookFormat};
use super::{Content, Member, MemberRole, until_error};
use crate::error::{Error, Result};
use crate::memory::MemoryLimit;
use crate::read::bytes::{Package, Slice, read_error};
use crate::shield::shielded;

const FORMAT: &str = "the workbook";
const PURPOSE: &str = "unpacking this workbook";

pub(super) enum Workbook {
    Xlsx { book: Box<Xlsx<BufReader<Slice>>>, is_uncalculated: bool },
    Ods(Box<Ods<BufReader<Slice>>>),
}

impl Workbook {
    pub fn open(
        format: WorkbookFormat,
        archive: &Archive,
        package: &Arc<Package>,
        memory: MemoryLimit,
    ) -> Result<Self> {
        shielded(FORMAT, || {
            let Findings { is_uncalculated, has_bad_extent } =
                check_parts(format, archive, memory)?;
            let mended = has_bad_extent.then(|| xlsx::without_bad_extents(archive)).transpose()?;
            let file = BufReader::new(mended.as_ref().unwrap_or(package).slice(0..u64::MAX));
            Ok(match format {
                WorkbookFormat::Xlsx => Self::Xlsx {
                    book: Box::new(Xlsx::new(file).map_err(failure)?),
                    is_uncalculated,
                },
                WorkbookFormat::Ods => Self::Ods(Box::new(Ods::new(file).map_err(failure)?)),
            })
        })
    }

    pub fn sheets(mut self, memory: MemoryLimit) -> impl Iterator<Item = Result<Member>> {
        let listed = match &self {
            Self::Xlsx { book, .. } => book.sheets_metadata(),
            Self::Ods(book) => book.sheets_metadata(),
        };
        let sheets = listed.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let mut sheets = sheets.cloned().collect::<Vec<_>>().into_iter();
        until_error(move || {
            for calamine::Sheet { name, visible, .. } in sheets.by_ref() {
                let (size, content) = match shielded(FORMAT, || Ok(self.sheet(&name, memory)))? {
                    Ok(sheet) if sheet.is_empty() => continue,
                    Ok(sheet) => (sheet.bytes() as u64, Content::Sheet(sheet)),
                    Err(error) => (0, Content::Unreadable(error)),
                };
                return Ok(Some(Member {
                    name,
                    size,
                    role: MemberRole::Sheet,
                    is_cut: false,
                    is_hidden: visible != SheetVisible::Visible,
                    content,
                }));
            }
            Ok(None)
        })
    }

    fn sheet(&mut self, name: &str, memory: MemoryLimit) -> Result<Sheet> {
        match self {
            Self::Xlsx { book, is_uncalculated } => {
                xlsx::sheet(book, name, *is_uncalculated, memory)
            }
            Self::Ods(book) => {
                let mut sheet = Sheet::default();
                let values = book.worksheet_range(name).map_err(failure)?;
                let formulas = book.worksheet_formula(name).map_err(failure)?;
                let at = |start: Option<(u32, u32)>, row: usize, col: usize| {
                    let (top, left) = start.unwrap_or_default();
                    (top + row as u32, left + col as u32)
                };
                for (row, col, _) in formulas.used_cells() {
                    let position = at(formulas.start(), row, col);
                    if values.get_value(position).is_none_or(|value| *value == Data::Empty) {
                        return Err(unsaved_formula(position));
                    }
                }
                let cells =
                    || values.used_cells().map(|(row, col, it)| (at(values.start(), row, col), it));
                cells().try_for_each(|(position, value)| sheet.add(position, value, memory))?;
                for (position, _) in cells().filter(|(_, value)| *value == "") {
                    sheet.add_empty(
                        position,
                        formulas.get_value(position).is_none_or(String::is_empty),
                    );
                }
                Ok(sheet)
            }
        }
    }
}

/// What calamine does not tell of an `.xlsx` file, or does not bear.
#[derive(Default)]
struct Findings {
    is_uncalculated: bool,
    has_bad_extent: bool,
}

/// Inflates every part once, to hold it against its checksum and the limit before calamine reads it.
fn check_parts(format: WorkbookFormat, archive: &Archive, memory: MemoryLimit) -> Result<Findings> {
    let (mut bytes, mut findings) = (0usize, Findings::default());
    archive.with_members(|parts| {
        for part in parts {
            let Member { name, size, content, .. } = part?;
            bytes = bytes.saturating_add(size.try_into().unwrap_or(usize::MAX));
            memory.check(bytes, PURPOSE)?;
            let open = match content {
                Content::Packed(_, open) => open,
                Content::Unreadable(error) => return Err(error),
                _ => continue,
            };
            let (mut stream, mut head) = (open()?, Vec::new());
            stream
                .by_ref()
                .take(xlsx::HEAD_BYTES as u64)
                .read_to_end(&mut head)
                .map_err(read_error)?;
            io::copy(&mut stream, &mut io::sink()).map_err(read_error)?;
            findings.has_bad_extent |= xlsx::bad_extent(&head).is_some();
            if name == "xl/workbook.xml" {
                findings.is_uncalculated = xlsx::is_uncalculated(open()?).map_err(failure)?;
            }
            if matches!(format, WorkbookFormat::Ods) && name.eq_ignore_ascii_case("content.xml") {
                let held = ods_size::bytes_when_loaded(open()?).map_err(failure)?;
                memory.check(held.try_into().unwrap_or(usize::MAX), PURPOSE)?;
            }
        }
        Ok(findings)
    })
}

/// It would pass for a cost of 0, or as an empty cell for the end of a grid.
fn unsaved_formula((row, col): (u32, u32)) -> Error {
    Error::input(format!(
        "the formula in column {} was never worked out; recalculate the workbook in a spreadsheet program and save it",
        u64::from(col) + 1
    ))
    .at(u64::from(row) + 1)
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::damaged(FORMAT, cause)
}
