//! The least XML that makes a workbook.

use super::containers::zip;
use super::file_reads;
use crate::{DecimalMark, ReadOptions};

fn xlsx(rows: &str) -> Vec<u8> {
    const TYPES: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |kind, target| {
        format!(
            r#"<Relationships><Relationship Id="a" Type="{TYPES}/{kind}" Target="{target}"/></Relationships>"#
        )
    };
    zip(&[
        ("_rels/.rels", link("officeDocument", "xl/workbook.xml")),
        ("xl/_rels/workbook.xml.rels", link("worksheet", "worksheets/a.xml")),
        (
            "xl/workbook.xml",
            format!(
                r#"<workbook xmlns:r="{TYPES}"><sheets><sheet name="A" r:id="a"/></sheets></workbook>"#
            ),
        ),
        ("xl/worksheets/a.xml", format!("<worksheet><sheetData>{rows}</sheetData></worksheet>")),
    ])
}

fn cells(cells: &[(&str, &str)]) -> Vec<u8> {
    let cell = |&(place, value): &(&str, &str)| match value.parse::<f64>() {
        Ok(_) => format!(r#"<c r="{place}"><v>{value}</v></c>"#),
        Err(_) => format!(r#"<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>"#),
    };
    xlsx(&format!("<row>{}</row>", cells.iter().map(cell).collect::<String>()))
}

fn ods(rows: &str) -> Vec<u8> {
    let table = format!(
        r#"<office:document-content><table:table table:name="A">{rows}</table:table></office:document-content>"#
    );
    zip(&[
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<a/>"),
        ("content.xml", &table),
    ])
}

#[test]
fn a_sheet_is_read_as_its_export() {
    let plain = ReadOptions::new();
    let fares = cells(&[("C2", "a;b"), ("D2", "c"), ("B3", "early"), ("C3", "1.125"), ("D3", "2")]);
    for options in
        [plain.clone(), plain.clone().decimal(DecimalMark::Comma), plain.clone().delimiter(b'\t')]
    {
        file_reads(&options, &fares, &["3.125"]);
    }
    file_reads(&plain, &cells(&[("A1", "1"), ("B1", "1e20")]), &["1e+20"]);
    let holed = cells(&[("A5", "1"), ("B5", "2"), ("B6", "4")]);
    file_reads(&plain, &holed, &["error@6: row 2, column 1: *empty*"]);
    file_reads(&plain.clone().blocked("missing"), &holed, &["7"]);
    file_reads(&plain, &xlsx(""), &[]);
}

#[test]
fn a_formula_needs_its_saved_value() {
    let with = |value| {
        xlsx(&format!(r#"<row><c r="A1"><v>1</v></c><c r="B1"><f>A1+1</f>{value}</c></row>"#))
    };
    file_reads(&ReadOptions::new(), &with("<v>2</v>"), &["3"]);
    file_reads(&ReadOptions::new(), &with("<v></v>"), &["error@1: the formula in column 2*"]);
}

#[test]
fn repeats_are_counted_before_they_are_written_out() {
    let block = |rows, cols| {
        ods(&format!(
            r#"<table:table-row table:number-rows-repeated="{rows}"><table:table-cell table:number-columns-repeated="{cols}" office:value-type="float" office:value="2"/></table:table-row>"#
        ))
    };
    file_reads(&ReadOptions::new(), &block(3, 4), &["12"]);
    file_reads(&ReadOptions::new(), &block(1_000_000, 16_000), &["error@0: *--max-memory*"]);
}
