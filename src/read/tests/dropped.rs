//! Nothing that could be data is dropped in silence, and ordinary text raises no doubt.

use super::{reads, reads_with};
use crate::{DecimalMark, InputFormat, ReadOptions};

fn options() -> ReadOptions {
    ReadOptions::new()
}

#[test]
fn labels_and_ids_may_start_with_a_hash() {
    reads(",a,b\n#1,1,9\n#2,9,1\n3rd,9,1\n", &["12"]);
    reads("colour;a;b\n#ff0000;1;9\n#00ff00;9;1\n", &["11"]);
    reads("site,a,b\nsouth,1,9\n#north,9,1\n", &["11"]);
    reads("site,a,b\nsouth,1,9\n#2,9,x\n", &["error@3: *'x'*"]);
    reads("grid_id,a\n#1,4\n#1,5\n# a note\n#2,6\n", &["#1=9", "#2=6"]);
    reads("id,grid\n#1,[[4]]\nb,[[1]]\n#c,\"[[2,3]]\"\n", &["#1=4", "b=1", "#c=5"]);
    reads_with(&options().row_labels(true), "#1;1;9\n#2;9;1\n", &["11"]);
    reads("#,a,b\n1,1,9\n2,9,1\n3,9,1\n", &["12"]);
    reads("# index,a,b\n7,1,9\n", &["10"]);
}

#[test]
fn a_comment_in_the_shape_of_a_row_is_one() {
    for comment in ["# 5,6", "#5,6", "#ERR,6", "#,#", "#,."] {
        reads(format!("1,2\n{comment}\n3,4\n"), &["error@2: row 2, column 1: *"]);
        reads(format!("{comment}\n1,2\n3,4\n"), &["error@2: *a comment or a row*"]);
    }
    reads("1 2\n# 6\n3 4\n", &["error@2: *"]);
    reads("1 2\n# #\n3 4\n", &["error@2: *"]);
    reads("1\n#\n3\n", &["error@2: *"]);
    reads("0,0\n".repeat(900) + "# 5,6\n" + &"0,0\n".repeat(900), &["error@901: *no comment*"]);
    reads("id,grid\n# a,[[4]]\nb,[[7]]\n", &["# a=4", "b=7"]);
    reads_with(&options().format(InputFormat::Digits), "12\n#1\n34\n", &["error@2: *"]);
    reads_with(&options().header(true), "# 5,6\na,b\n1,2\n3,4\n", &["7"]);
    for comment in ["# made on day 3, run 7", "# Jan 5, 2024", "# a,b", "# 3,3,3", "######", "#"] {
        reads(format!("{comment}\n1,2\n3,4\n{comment}\n"), &["7"]);
        reads(format!("1,2\n{comment}\n3,4\n"), &["7"]);
    }
}

#[test]
fn numbers_in_another_notation_are_not_taken_for_names() {
    let notations =
        ["(@)", "@-", "@ kg", "@km", "BRL @", "R$ @", "0x@F", "@_000", "1/@", "<@", "-@ m"];
    for notation in notations.into_iter().chain(["@.0D+00", "np.float64(@.5)", "@ 円"]) {
        let [a, b] = ["3", "4"].map(|number| notation.replace('@', number));
        reads(format!("{a};{b}\n1;2\n"), &["error@2: *numbers with text around them*--header*"]);
        reads(format!("p;q;r\n{a};2;1\n{b};2;1\n"), &["error@2: *--row-labels*"]);
        reads_with(&options().header(true), format!("{a};{b}\n1;2\n"), &["3"]);
    }
    reads("X,X\n1,2\n", &["error@2: *a row of blocked cells*"]);
    reads("-,-\n1,2\n", &["error@2: *a row of blocked cells*"]);
    reads("1,2\n\n3 kg,5 kg\n", &["3", "error@3: *text around them*"]);
    for [a, b] in [
        ["V1", "V2"],
        ["run 0", "run 1"],
        ["FY2023", "FY2024"],
        ["2024-01-09", "2023-01-09"],
        ["10:30", "9:15"],
        ["0-10", "10-20"],
        ["3rd", "4th"],
        ["2023Q4", "2024Q1"],
        ["1-Jan", "1-Feb"],
        ["9.1.24", "10.1.24"],
    ] {
        reads(format!("{a};{b}\n1;2\n"), &["3"]);
        reads(format!("p;q;r\n{a};2;1\n{b};4;1\n"), &["4"]);
    }
    reads("p;q;r\nS907;2;1\nS12;4;1\n", &["4"]);
    reads("10x10 grid\n100 runs\n\n1,2\n3,4\n5,6\n", &["13"]);
}

#[test]
fn bytes_that_are_not_utf8_name_the_flag() {
    reads(b"a;b\n1\xa0200;1\n1\xa0300;1\n", &["error@2: *--encoding*"]);
    reads(b"\xa31,\xa32\n3,4\n", &["error@1: *--encoding*"]);
    reads(b"5 \xf0\xf3\xe1;6 \xf0\xf3\xe1\n3;4\n", &["error@2: *--encoding"]);
    reads(b"[[1,\"\xa32\"]]", &["error@1: *--encoding*"]);
    reads(b"grid_id,a\nM\xfcller,1\n", &["M\u{fffd}ller=error@2: *--encoding"]);
    reads(b"{\"id\":\"\xe9\",\"grid\":[[1]]}", &["\u{fffd}=error@1: *--encoding"]);
    reads(b"Co\xfbt de 2024\n\nr\xe9gion,a,b\n\xeele,1,1\nmer,2,4\n", &["6"]);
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
    const MOSTLY_TEXT: &str = "error@*: most of this input is text*";
    reads(
        "version https://example.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
        &["error@3: *list of labels*"],
    );
    reads(format!("2024\n\n{}", "some words\n".repeat(9)), &[MOSTLY_TEXT]);
    reads_with(&options().format(InputFormat::Csv), "some words\n".repeat(9) + "1,2,3\n", &["6"]);
    reads("some words\n".repeat(500) + "1,2,3\n", &[MOSTLY_TEXT]);
    reads("some words\n".repeat(99) + ",a,b\n" + &"7,1,1\n8,1,1\n".repeat(100), &["201"]);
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
    reads("0;1;2\n1,5;2,5;0,5\n", &["4.5"]);
    reads("0\n1.5\n2.0\n", &["3.5"]);
    reads("0\n1.5\n2.5\n", &["error@1: *--header*"]);
    reads("0,1,2\n7.5,3,9\n", &["error@1: *--header*"]);
    let numbered = options().numbered_header(true);
    reads_with(&numbered, "0,1,2\n1,3,1\n\n0,1\n4,4\n\n5,1,2\n1,3,1\n", &["5", "8", "9"]);
    reads_with(&numbered, "a,b,c\n0,1,2\n", &["3"]);
}

#[test]
fn a_blocked_value_follows_the_decimal_mark_and_is_no_list() {
    reads_with(&options().blocked("0,9"), "1,0,9\n", &["error@1: '0,9'*a list of them*"]);
    reads_with(&options().blocked("X|Y"), "[[1]]", &["error@1: *a list of them*"]);
    reads_with(&options().blocked("no data"), "1,no data\n", &["none"]);
    reads_with(&options().blocked("9,999").decimal(DecimalMark::Point), "1,9999\n", &["none"]);
    reads_with(&options().decimal(DecimalMark::Comma).blocked("9.999"), "1;9999\n", &["none"]);
}
