//! The least XML that makes a workbook.

use super::containers::{sources, sources_of, zip};
use super::file_reads;
use crate::{Batch, BlankLines, DecimalMark, ReadOptions};

fn xlsx(rows: &str) -> Vec<u8> {
    book("", "", rows)
}

/// Format 1 shows elapsed hours, 2 a time of day, and 3 a date.
fn book(after_sheets: &str, before_rows: &str, rows: &str) -> Vec<u8> {
    let formats = [0, 46, 20, 14].map(|id| format!(r#"<xf numFmtId="{id}"/>"#)).concat();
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
                r#"<workbook xmlns:r="{TYPES}"><sheets><sheet name="A" r:id="a"/></sheets>{after_sheets}</workbook>"#
            ),
        ),
        (
            "xl/worksheets/a.xml",
            format!("<worksheet>{before_rows}<sheetData>{rows}</sheetData></worksheet>"),
        ),
        ("xl/styles.xml", format!("<styleSheet><cellXfs>{formats}</cellXfs></styleSheet>")),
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
    ods_of(&format!(r#"<table:table table:name="A">{rows}</table:table>"#))
}

fn ods_of(content: &str) -> Vec<u8> {
    let table = format!("<office:document-content>{content}</office:document-content>");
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
fn a_zero_is_no_value_in_a_workbook_that_was_never_calculated() {
    let with = |settings, value| {
        let row =
            format!(r#"<row><c><v>7</v></c><c><v>0</v></c><c><f>A1</f><v>{value}</v></c></row>"#);
        book(&format!("<calcPr {settings}/>"), "", &row)
    };
    for stale in [r#"fullCalcOnLoad="1""#, r#"calcMode="manual" calcOnSave="0""#] {
        file_reads(&ReadOptions::new(), &with(stale, 0), &["error@1: the formula in column 3*"]);
        file_reads(&ReadOptions::new(), &with(stale, 7), &["14"]);
    }
    file_reads(&ReadOptions::new(), &with(r#"calcId="191029""#, 0), &["7"]);
}

#[test]
fn empty_cells_at_an_edge_are_cells_if_they_were_written() {
    let (plain, walls) = (ReadOptions::new(), ReadOptions::new().blocked("missing"));
    let skipping = |options: &ReadOptions| options.clone().blank_lines(BlankLines::Skip);
    let (row, empty) = ("<c><v>4</v></c><c><v>9</v></c>", r#"<c t="inlineStr"/>"#);
    for rows in [
        format!("<row>{row}</row><row>{empty}{empty}</row>"),
        format!("<row>{empty}{empty}</row><row>{row}</row>"),
        format!("<row>{row}{empty}</row>"),
        format!("<row>{empty}{row}</row>"),
    ] {
        file_reads(&walls, &xlsx(&rows), &["none"]);
        file_reads(&plain, &xlsx(&rows), &["error@*--blocked missing*--blank-lines skip"]);
        file_reads(&skipping(&plain), &xlsx(&rows), &["13"]);
    }
    let formatted = xlsx(&format!(r#"<row>{row}</row><row><c s="1"/><c s="1"/></row>"#));
    file_reads(&plain, &formatted, &["13"]);
    file_reads(&walls, &formatted, &["error@2: *only formatted*"]);
    file_reads(&skipping(&walls), &formatted, &["13"]);
    let stated = book("", r#"<dimension ref="A1:B2"/>"#, &format!("<row>{row}</row>"));
    file_reads(&plain, &stated, &["13"]);
    file_reads(&walls, &stated, &["none"]);
}

#[test]
fn an_impossible_extent_is_ignored() {
    for extent in ["A0:B1", "A1:A0", "1:1", "", "A1:ZZZZ9"] {
        let row = "<row><c><v>4</v></c><c><v>9</v></c></row>";
        let input = book("", &format!(r#"<dimension ref="{extent}"/>"#), row);
        file_reads(&ReadOptions::new().blocked("missing"), &input, &["13"]);
    }
}

#[test]
fn hours_are_numbers_and_dates_are_labels() {
    let shown_as = |format, [first, second]: [f64; 2]| {
        let row = |shown, cost| {
            format!(
                r#"<row><c s="{format}"><v>{shown}</v></c><c><v>{cost}</v></c><c><v>5</v></c></row>"#
            )
        };
        let names = ["when", "north", "south"]
            .map(|it| format!(r#"<c t="inlineStr"><is><t>{it}</t></is></c>"#));
        xlsx(&format!("<row>{}</row>{}{}", names.concat(), row(first, 20), row(second, 40)))
    };
    let plain = ReadOptions::new();
    file_reads(&plain, &shown_as(1, [7.0, 3.0]), &["37"]);
    file_reads(&plain, &shown_as(2, [7.0, 3.0]), &["error@2: *--no-row-labels*--row-labels"]);
    file_reads(&plain.clone().row_labels(false), &shown_as(2, [7.0, 0.5]), &["37.0"]);
    file_reads(&plain, &shown_as(2, [0.25, 0.5]), &["30"]);
    file_reads(&plain, &shown_as(3, [45000.0, 45001.0]), &["30"]);
    let cell = r#"<table:table-cell office:value-type="time" office:time-value="PT36H00M00S"/>"#;
    let hours = ods(&format!("<table:table-row>{cell}</table:table-row>"));
    file_reads(&plain.row_labels(false), &hours, &["1.5"]);
}

#[test]
fn a_hidden_sheet_is_read_only_with_all() {
    let style = r#"<style:style style:name="h" style:family="table"><style:table-properties table:display="false"/></style:style>"#;
    let sheet = |name, style| {
        let cell = r#"<table:table-cell office:value-type="float" office:value="2"/>"#;
        format!(
            r#"<table:table table:name="{name}" table:style-name="{style}"><table:table-row>{cell}</table:table-row></table:table>"#
        )
    };
    let input = ods_of(&[style, &sheet("Lookup", "h"), &sheet("Fares", "s")].concat());
    assert_eq!(sources("a.ods", &input, &[]), ["a.ods/Fares"]);
    assert_eq!(
        sources_of(Batch::new().all(true), "a.ods", &input),
        ["a.ods/Lookup", "a.ods/Fares"]
    );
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
