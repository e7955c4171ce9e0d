use super::{brief, reads, reads_with};
use crate::testing::read_every_way;
use crate::{BlankLines, DecimalMark, InputFormat, Moves, ReadOptions, Solver};

fn options() -> ReadOptions {
    ReadOptions::new()
}

#[test]
fn numbers_have_many_spellings() {
    reads("+2,\u{2212}3\n007, 1 \n", &["0"]);
    reads("1e1,.5\n9.,2E-1\n", &["10.7"]);
    reads("2,INF\n\u{a0}3,4\n", &["9"]);
    reads("1,5;2\n3;0,25\n", &["3.75"]);
    reads("\"1,5\",2\n", &["3.5"]);
    reads("0,125;1,250\n", &["1.375"]);
}

#[test]
fn a_bad_cell_says_where_and_why() {
    reads("1,2\n3,4x\n", &["error@2: row 2, column 2: '4x' is not a number*"]);
    reads("1,2\n3,N/A\n", &["error@2: *--blocked missing*"]);
    reads("1,2\n,4\n", &["error@2: row 2, column 1: the cell is empty*"]);
    reads("1,-inf\n", &["error@1: *--blocked -inf blocks*"]);
    reads("1,9223372036854775808\n", &["error@1: *64-bit integer"]);
    reads("1e400\n2\n", &["error@1: *64-bit float"]);
    reads("1,2\n#DIV/0!,4\n", &["error@2: *'#DIV/0!'*"]);
    reads("1,2\n####,4\n", &["error@2: *"]);
    reads("1,2\n\"3\"4,5\n", &["error@2: *after its closing quote"]);
    reads("1,2\n\"3,4\n\n5\n", &["error@2: *not closed", "5"]);
    reads("1,2\n3\n4,5\n\n6\n", &["error@2: row 2 has 1 cell, but row 1 has 2", "6"]);
    reads(format!("1,{}\n", "1".repeat(5000)), &["error@1: *4096 bytes*"]);
    reads(b"1\0,\x002\0", &["error@0: *UTF-16 without*"]);
}

#[test]
fn grouped_thousands_need_the_flag() {
    reads("1,200;3\n", &["error@1: *--decimal*"]);
    reads("2.500;0,5\n", &["error@1: *--decimal*"]);
    reads_with(&options().decimal(DecimalMark::Point), "1,200;3,000.5\n", &["4200.5"]);
    reads_with(&options().decimal(DecimalMark::Comma), "1,200;3.000\n", &["3001.2"]);
    reads_with(&options().decimal(DecimalMark::Point), "12,34;1\n", &["error@1: *--decimal*"]);
}

#[test]
fn a_later_row_cannot_change_the_dialect() {
    reads("1;2\n".repeat(100) + "1,5;2\n", &["error@101: *--decimal*"]);
    reads("1,2,\n".repeat(100) + "1,2,3\n", &["error@101: *does not end with a separator*"]);
    reads("1,2\n".repeat(100) + "1;2\n", &["error@101: *"]);
}

#[test]
fn blocked_values() {
    reads_with(&options().blocked("-1"), "1,-1.0\n2,-1e0\n3,4\n", &["10"]);
    reads_with(&options().blocked("-9,5"), "1,5;-9,50\n1;1\n", &["3.5"]);
    reads_with(&options().blocked("0"), "1,0\n2,3\n", &["6"]);
    reads_with(&options().blocked("#"), "1,2\n#,3\n#,4\n", &["10"]);
    reads_with(&options().blocked("missing"), "1,,\n2,NA,null\n3,4,5\n", &["15"]);
    reads_with(&options().blocked("missing"), "1\t2\n\t\n3\t4\n", &["none"]);
    reads_with(
        &options().blocked("missing"),
        ",1,2\n3,4,5\n",
        &["error@1: *--header*--no-header*"],
    );
}

#[test]
fn separators() {
    reads("1|2\n3|4\n", &["7"]);
    reads("1,\t2\t\n3,\t4\n", &["7"]);
    reads("sep=:\n1:2\n", &["3"]);
    reads("1,2,,\n3,4,,\n,,,\n5,6,7,8\n", &["7", "26"]);
    reads("a,b,c\n1,2,\n3,4,\n", &["error@2: *empty*"]);
    reads("1,2;\n3,4;\n", &["error@1: *decimal comma*"]);
    reads_with(&options().delimiter(b' '), "1,5 2\n", &["3.5"]);
}

#[test]
fn titles_and_headers() {
    reads("Costs for 2024\n\nleft,right\n1,2\n", &["3"]);
    reads("Costs, 2024\n\n1;2\n", &["3"]);
    reads("[Site A]\n5\" pipes\n\n1,2,3\n", &["6"]);
    reads(",\"first\nname\",b\n7,1,2\n", &["3"]);
    reads("Year,2024\n1,2\n", &["error@1: *--header*"]);
    reads("1 2 3\n4,5,6\n", &["error@1: *"]);
    reads("only words\n", &["error@0: there is text, but no grid"]);
    reads("0,1,2,\n5,5,5,\n", &["error@1: *--header*"]);
    reads("a,b,c\n0,1,2\n", &["3"]);
    reads("0,1\n5,5\n", &["6"]);
    reads("x,y,z\n0,0,1\n", &["1"]);
    reads_with(&options().skip_rows(1), "Year,2024\n1,2\n", &["3"]);
    reads_with(&options().header(false), "0,1,2\n", &["3"]);
    reads_with(&options().header(false), "a,b\n1,2\n", &["error@1: *"]);
    for input in ["2023,2024\n1,2\n", "Costs\n2023,2024\n1,2\n", "a,b\n1,2\n"] {
        reads_with(&options().header(true), input, &["3"]);
    }
    reads_with(
        &options().header(true),
        "8,9\n1,2\n\n8,9\n3,4\n\n5,6\n7,8\n",
        &["3", "error@5: *--blank-lines*", "error@8: *--blank-lines*"],
    );
}

#[test]
fn a_title_is_not_taken_for_the_header() {
    reads("Site,north,\n,,\n0,1,2\n5,1,3\n", &["error@3: *--header*"]);
    reads_with(&options().header(true), "Site,north,\n0,1,2\n5,1,3\n", &["9"]);
    reads("North field, final\n\n,0,1\n7,1,3\n", &["4"]);
    reads("Cost grid\n\n1 3 1\n", &["5"]);
    reads_with(&options().blocked("missing"), "Title,,\n,,\na,b,c\n,1,3\n", &["none"]);
}

#[test]
fn a_header_of_several_lines() {
    reads(",A,A\n,x,y\nrun,,\n10,1,3\n", &["4"]);
    reads("grid_id,a,b\n,m,m\n1,1,3\n2,4,5\n", &["1=4", "2=9"]);
    // Units under the names, or a pandas header with two levels.
    let unclear = "a,b,c\n,m,m\n10,1,3\n";
    reads(unclear, &["error@3: *--row-labels*"]);
    reads_with(&options().row_labels(false), unclear, &["14"]);
    reads("index a b\n----- - -\n10 1 3\n", &["4"]);
}

#[test]
fn what_looks_like_a_number_is_never_dropped() {
    for cell in ["1 200", "1\u{a0}200", "1'200", "$1", "5%"] {
        reads(format!("a;b\n{cell};1\n{cell};1\n"), &["error@2: *"]);
        reads(format!("{cell};{cell}\n1;2\n"), &["error@1: *"]);
    }
    reads("day,a,b\n2024-01-01,5,2\n", &["7"]);
    for cell in ["#n/a", "#Н/Д", "#"] {
        reads(format!("1,2\n{cell},4\n1,1\n"), &["error@2: *"]);
    }
    reads(
        "grid_id,a,b\np,1,3\nq,1\nexported today\n",
        &["p=4", "q=error@3: *cut short*", "*error@4: *no cells"],
    );
    reads("a,b,grid_id\n1,3,1\n4,5,2\n", &["1=4", "2=9"]);
    reads(",grid_id,0,1\n0,7,1,3\n", &["7=4"]);
}

#[test]
fn row_labels() {
    for header in [",a,b", "index,a,b", "Unnamed: 0,a,b", ",1,2", "index,0,1", ",a,b\n"] {
        reads(format!("{header}\n8,1,2\n9,3,4\n"), &["7"]);
    }
    reads(",Unnamed: 0,a,b\n0,0,1,2\n1,1,3,4\n", &["7"]);
    reads("place,a,b\n\"Rome, IT\",1,2\nNA,3,4\n", &["7"]);
    reads("\"a\" \"b\"\n\"8\" 1 2\n\"9\" 3 4\n", &["7"]);
    reads("a,b\n8,1,2\n9,3,4\n", &["error@2: *one name short*"]);
    reads("id,a,b\n8,1,2\n9,3,4\n", &["error@2: *--id-column"]);
    reads("map,a,b\np,1,2\np,3,4\n", &["error@2: *--id-column"]);
    reads(",Costs,\n1,2,3\n", &["6"]);
    reads("a,b\nx,2\n1,3\n", &["error@2: *"]);
    reads("north,1,2\nsouth,3,4\n", &["error@1: *--row-labels*"]);
    reads_with(&options().row_labels(true), "north,1,2\nsouth,3,4\n", &["7"]);
    reads_with(&options().row_labels(false), "id,a\n1,2\n", &["3"]);
}

#[test]
fn many_grids() {
    reads("a,b\n1,2\n\na,b\n3,4\n", &["3", "7"]);
    reads("# id: p\n1,2\n# note\n3,4\n# id: q,,\n5,6\n", &["p=7", "q=11"]);
    reads("# id: p\n\n# id: q\n5\n", &["p=error@1: no rows*", "q=5"]);
    reads_with(
        &options().blank_lines(BlankLines::Skip),
        "1,2\n\n3,4\n# id: q\n5,6\n",
        &["7", "q=11"],
    );
    reads(
        "grid_id,a,b\n1,1,2\n\n1,3,4\n2,x,6\n2,1,1\ngrid_id,a\n3,9\n",
        &["1=7", "2=error@5: *", "3=9"],
    );
    reads(",grid_id,a\n0,p,1\n1,p,2\n2,q,5\n", &["p=3", "q=5"]);
    reads_with(&options().id_column("map"), "a,b,map\n1,2,p\n3,4,p\n5,6,q\n", &["p=7", "q=11"]);
    reads_with(&options().id_column("map"), "1,2\n", &["error@1: --id-column map is in no header"]);
}

#[test]
fn json_in_a_column() {
    reads(
        "name,Matrix\np,\"[[1,2]]\"\nq,\"[[1,\n 5]]\"\nr,oops\ns,[[7]]\n",
        &["p=3", "q=6", "r=error@5: *", "s=7"],
    );
    reads("input\toutput\ngrid = [[1,2]]\t3\n", &["3"]);
    reads("grid\n[[1,2]]\n\"[[4]]\"\n", &["3", "4"]);
    reads("id,grid\np,\"[[1,\nq,\"[[2]]\"\nr,\"[[3]]\"\n", &["error@2: *", "q=2", "r=3"]);
    reads("input,output\n1,2\n", &["3"]);
}

#[test]
fn sizes_and_digits() {
    reads("2 3\n1 2 3\n4 5 6\n\n1 1\n9\n2 3\n1 1 1\n", &["12", "9", "error@7: *size line*"]);
    reads("2 2\n1 2\n3 4\n", &["error@1: *--input-format sized*"]);
    reads("1 2\n5 5\n1 2\n6 6\n", &["error@1: *--input-format sized*"]);
    reads("7 2\n1 2\n", &["10"]);
    reads_with(&options().format(InputFormat::Sized), "2 2\n1 2\n3 4\n", &["7"]);
    reads("10000\n20000\n", &["error@1: *--input-format digits*"]);
    reads("1".repeat(30), &["error@1: *--input-format digits"]);
    reads_with(&options().format(InputFormat::Csv), "10000\n20000\n", &["30000"]);
    reads_with(&options().format(InputFormat::Digits).blocked("#"), "129\n#11\n\n5\n", &["5", "5"]);
}

#[test]
fn a_search_is_told_the_line_of_a_negative_cell() {
    let rows = "1,1\n".repeat(900);
    for (input, place) in [
        (format!("a,b\n{rows}# note\n1,-5\n{rows}"), "error@903: row 901, column 2 is negative"),
        ("[[1,1],\n[-0.5,1]]".into(), "error@2: row 2, column 1 is negative"),
        ("ncols 2\nnrows 2\n1 1 1\n-5\n".into(), "error@4: row 2, column 2 is negative"),
    ] {
        let search = Solver::new().moves(Moves::FourWay);
        let found = brief(&read_every_way(input.as_bytes(), &options(), &search)[0]);
        assert!(found.starts_with(place), "{found}");
    }
}

#[test]
fn a_commented_header_with_line_breaks_in_its_names_still_allows_labels() {
    reads("# \"two\nlines\" \"b\nc\" \"d\ne\"\n\"first one\" 1 2\nsecond 3 4\n", &["7"]);
}
