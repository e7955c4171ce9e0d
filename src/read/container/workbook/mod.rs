//! `.xlsx` and `.ods` workbooks, through calamine. Each sheet that is not empty is a member.

mod ods_size;
mod sheet;

use std::io::{self, BufReader};
use std::sync::Arc;

use calamine::{Data, DataRef, Ods, Reader, SheetType, Xlsx};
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
    Xlsx(Box<Xlsx<BufReader<Slice>>>),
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
            check_parts(format, archive, memory)?;
            let file = BufReader::new(package.slice(0..u64::MAX));
            Ok(match format {
                WorkbookFormat::Xlsx => Self::Xlsx(Box::new(Xlsx::new(file).map_err(failure)?)),
                WorkbookFormat::Ods => Self::Ods(Box::new(Ods::new(file).map_err(failure)?)),
            })
        })
    }

    pub fn sheets(mut self, memory: MemoryLimit) -> impl Iterator<Item = Result<Member>> {
        let listed = match &self {
            Self::Xlsx(book) => book.sheets_metadata(),
            Self::Ods(book) => book.sheets_metadata(),
        };
        let sheets = listed.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let mut names = sheets.map(|sheet| sheet.name.clone()).collect::<Vec<_>>().into_iter();
        until_error(move || {
            for name in names.by_ref() {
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
                    content,
                }));
            }
            Ok(None)
        })
    }

    fn sheet(&mut self, name: &str, memory: MemoryLimit) -> Result<Sheet> {
        let mut sheet = Sheet::default();
        match self {
            // Cell by cell, since a range would hold every empty cell between two far ones.
            Self::Xlsx(book) => {
                let mut cells = book.worksheet_cells_reader(name).map_err(failure)?;
                while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(failure)? {
                    if cell.value == DataRef::Empty && cell.formula.is_some() {
                        return Err(unsaved_formula(cell.pos));
                    }
                    sheet.add(cell.pos, &Data::from(cell.value), memory)?;
                }
            }
            Self::Ods(book) => {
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
                for (row, col, value) in values.used_cells() {
                    sheet.add(at(values.start(), row, col), value, memory)?;
                }
            }
        }
        Ok(sheet)
    }
}

/// Inflates every part once, to hold it against its checksum and the limit before calamine reads it.
fn check_parts(format: WorkbookFormat, archive: &Archive, memory: MemoryLimit) -> Result<()> {
    let mut bytes = 0usize;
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
            io::copy(&mut open()?, &mut io::sink()).map_err(read_error)?;
            if matches!(format, WorkbookFormat::Ods) && name.eq_ignore_ascii_case("content.xml") {
                let held = ods_size::bytes_when_loaded(open()?).map_err(failure)?;
                memory.check(held.try_into().unwrap_or(usize::MAX), PURPOSE)?;
            }
        }
        Ok(())
    })
}

/// As an empty cell, it could pass for the end of a grid.
fn unsaved_formula((row, col): (u32, u32)) -> Error {
    Error::input(format!(
        "the formula in column {} has no saved value; open the workbook in a spreadsheet program and save it",
        u64::from(col) + 1
    ))
    .at(u64::from(row) + 1)
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::damaged(FORMAT, cause)
}
