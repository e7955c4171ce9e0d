//! Nothing that could be data is dropped in silence, and ordinary text raises no warning.

use super::{reads, reads_with};
use crate::{DecimalMark, InputFormat, ReadOptions};

fn options() -> ReadOptions {
    ReadOptions::new()
}

#[test]
fn labels_and_ids_may_start_with_a_hash() {
    reads(",a,b\n#1,1,9\n#2,9,1\n3rd,9,1\n", &["12"]);
    reads("colour;a;b\n#ff0000;1;9\n#00ff00;9;1\n", &["11"]);
    reads("site,a,b\nsouth,1,9\n#north,9,1\n", &["11 ? *'#north,9,1' was read as a row*"]);
    reads("site,a,b\nsouth,1,9\n#2,9,x\n", &["error@3: *'x'*"]);
    reads("grid_id,a\n#1,4\n#1,5\n# a note\n#2,6\n", &["#1=9", "#2=6"]);
    reads("id,grid\n#1,[[4]]\nb,[[1]]\n#c,\"[[2,3]]\"\n", &["#1=4", "b=1", "#c=5"]);
    reads_with(&options().row_labels(true), "#1;1;9\n#2;9;1\n", &["11"]);
    reads("#,a,b\n1,1,9\n2,9,1\n3,9,1\n", &["12"]);
    reads("# index,a,b\n7,1,9\n", &["10"]);
}

#[test]
fn a_comment_in_the_shape_of_a_row_gets_a_warning() {
    const SKIPPED: &str = "7 ? *was skipped as a comment*";
    for comment in ["# 5,6", "#5,6", "#ERR,6"] {
        reads(format!("1,2\n{comment}\n3,4\n"), &[SKIPPED]);
        reads(format!("{comment}\n1,2\n3,4\n"), &[SKIPPED]);
    }
    reads("1 2\n# 6\n3 4\n", &[SKIPPED]);
    reads("0,0\n".repeat(900) + "# 5,6\n" + &"0,0\n".repeat(900) + "0,7\n", &[SKIPPED]);
    reads("id,grid\n# a,[[4]]\nb,[[7]]\n", &["b=7 ? *was skipped as a comment*"]);
    reads_with(&options().format(InputFormat::Digits), "12\n#1\n34\n", &[SKIPPED]);
    for comment in ["# made on day 3, run 7", "# Jan 5, 2024", "# a,b", "# 3,3,3", "######", "#"] {
        reads(format!("{comment}\n1,2\n{comment}\n3,4\n{comment}\n"), &["7"]);
    }
}

#[test]
fn numbers_in_another_notation_are_not_taken_for_names() {
    let numbers =
        ["(5)", "5-", "12 kg", "5km", "USD 3", "R$ 5", "₹5", "0x1F", "1_000", "1/2", "１２"];
    for number in numbers.into_iter().chain(["1.0D+00", "<5", "np.float64(1.5)", "True"]) {
        reads(format!("{number};{number}\n1;2\n"), &["3 ? *could be a number*--header*"]);
        reads(format!("a;b\n{number};2\n"), &["2 ? *could be a number*--row-labels"]);
        reads_with(&options().header(true), format!("{number};{number}\n1;2\n"), &["3"]);
    }
    for name in ["V1", "run 7", "2024-01-01", "10:30", "0-10", "3rd", "2024Q1", "1-Jan", "9 am"] {
        reads(format!("{name};{name}\n1;2\n"), &["3"]);
        reads(format!("a;b\n{name};2\n"), &["2"]);
    }
    reads("10x10 grid\n100 runs\n\n1,2\n3,4\n", &["7"]);
}

#[test]
fn bytes_that_are_not_utf8_name_the_flag() {
    reads(b"a;b\n1\xa0200;1\n1\xa0300;1\n", &["error@2: *--encoding*"]);
    reads(b"\xa31,\xa32\n3,4\n", &["error@1: *--encoding*"]);
    reads(b"5 \xf0\xf3\xe1;6 \xf0\xf3\xe1\n3;4\n", &["7 ? *--encoding"]);
    reads(b"[[1,\"\xa32\"]]", &["error@1: *--encoding*"]);
    reads(b"grid_id,a\nM\xfcller,1\n", &["M\u{fffd}ller=1 ? *--encoding"]);
    reads(b"{\"id\":\"\xe9\",\"grid\":[[1]]}", &["\u{fffd}=1 ? *--encoding"]);
    reads(b"Co\xfbt de 2024\n\nr\xe9gion,a\n\xeele,1\nmer,2\n", &["3"]);
}

#[test]
fn text_is_decoded_as_it_is_said_to_be() {
    let latin = options().encoding("windows-1252");
    reads_with(&latin, b"grid_id,a\nM\xfcller,1\nM\xf6ller,2\n", &["Müller=1", "Möller=2"]);
    reads_with(&latin, "\u{feff}grid_id,a\nMüller,1\n", &["Müller=1"]);
    reads_with(&latin, super::binary::npy("|u1", "1, 2", false, [200, 1]), &["201"]);
    reads_with(&options().encoding("shift_jis"), b"grid_id,a\n\x95\x5c,1\n", &["表=1"]);
    reads_with(&options().encoding("utf-16le"), b"1\0,\x002\0", &["3"]);
    assert!(options().encoding("klingon").validate().is_err());
}

#[test]
fn a_file_of_text_with_a_number_in_it_is_no_grid() {
    const MOSTLY_TEXT: &str = "* ? most of this input was skipped*";
    reads("version https://example.com/spec/v1\noid sha256:4d7a\nsize 12345\n", &[MOSTLY_TEXT]);
    reads("some words\n".repeat(500) + "1,2,3\n", &[MOSTLY_TEXT]);
    reads("some words\n".repeat(99) + ",a,b\n" + &"7,1,1\n".repeat(200), &["201"]);
}

#[test]
fn counters_and_totals_beside_names() {
    let saved_twice = "\"\",\"X\",\"V1\"\n\"1\",1,5\n\"2\",2,1\n";
    reads(saved_twice, &["4 ? the column after the labels numbers the rows*"]);
    reads("grid_id,step,a\ne,0,5\ne,1,5\ne,2,5\n", &["e=8 ? the first column numbers the rows*"]);
    let rows: String = (0..400).map(|n| format!("r{n},0,0\n")).collect();
    reads(format!("name,a,b\n{rows}Grand total,4,4\n"), &["4 ? row 401 is named as a total*"]);
    reads("grid_id,a,b\nx,1,2\nTotal,1,2\n", &["x=3", "Total=3 ? *names a total*"]);
    reads(format!("name,a,b\n{rows}Total,4,4\n{rows}"), &["4 ? *row 401 is named as a total*"]);
    reads("word,a\nall,1\nsome,2\n", &["3"]);
    reads("a;b;grid_id\n1.200;900;7\n", &["7=901.2 ? *may group thousands*"]);
}

#[test]
fn an_id_that_comes_back_gets_a_warning() {
    const BACK: &str = "* ? an earlier grid has this id*";
    reads("grid_id,a\ne,4\nw,3\ne,2\nw,5\n", &["e=4", "w=3", BACK, BACK]);
    reads("grid_id,a\nÉté,4\nété,3\n", &["Été=4", BACK]);
    reads("grid_id,a\nété,4\ne\u{301}te\u{301}.,3\n", &["été=4", BACK]);
    reads("grid_id,a\ne,4\ngrid_id,a\ne,3\n", &["e=4", "e=3"]);
    reads("Grid ID,a,b\ne,4,1\ne,2,6\nw,3,8\n", &["e=11", "w=11"]);
}

#[test]
fn a_quoted_name_may_have_line_breaks_but_hides_no_row() {
    reads(",a,b\nwest,2,6\n\"east\nside\",4,1\nx,y,z\n", &["error@5: row 3*"]);
    reads(",a,b\n\"east\n\nside\",4,1\nwest,2,6\n", &["11"]);
    reads("grid_id,a\n\"e\nf\",4\n\"e\nf\",1\ng,2\n", &["e\nf=5", "g=2"]);
    reads(",a,b\nx,2,6\n\",4,1\n\",5,5\n", &["error@3: *not closed"]);
}

#[test]
fn the_header_that_pandas_numbers() {
    reads("0,1,2\n1.0,3.5,inf\n1.0,5.0,1e-3\n", &["7.001"]);
    reads("0;1\n1,5;2,5\n", &["4.0"]);
    reads("0,1,2\n1.5,3,1\n", &["4.0 ? *--numbered-header*"]);
    let numbered = options().numbered_header(true);
    reads_with(&numbered, "0,1,2\n1,3,1\n\n0,1\n4,4\n\n5,1,2\n1,3,1\n", &["5", "8", "9"]);
    reads_with(&numbered, "a,b,c\n0,1,2\n", &["3"]);
}

#[test]
fn a_blocked_value_follows_the_decimal_mark_and_is_no_list() {
    reads_with(&options().blocked("0,9"), "1,0,9\n", &["10 ? '0,9'*looks like a list*"]);
    reads_with(&options().blocked("X|Y"), "[[1]]", &["1 ? *looks like a list*"]);
    reads_with(&options().blocked("no data"), "1,no data\n", &["none"]);
    reads_with(&options().blocked("9,999").decimal(DecimalMark::Point), "1,9999\n", &["none"]);
    reads_with(&options().decimal(DecimalMark::Comma).blocked("9.999"), "1;9999\n", &["none"]);
}
