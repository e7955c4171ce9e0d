//! Long tables, grids in strings, cases within a record, and kept values.

use super::{reads, reads_with};
use crate::{InputFormat, ReadOptions};

#[test]
fn long_tables() {
    let long = ReadOptions::new().format(InputFormat::Long);
    for header in ["", "x,y,z\n", "row,col,value\n"] {
        reads_with(&long, format!("{header}0,1,2\n10,1,4\n\n0,0.5,1\n10,0.5,9\n"), &["7"]);
    }
    reads_with(&long, ",row,col,v\n0,0,0,1\n1,0,1,2\n", &["3"]);
    reads_with(
        &long,
        "grid_id,r,c,v\na,0,0,1\na,0,0,2\nb,0,0,5\n",
        &["a=error@3: *on line 2", "b=5"],
    );
    reads_with(&long, "0,0,1\n1,1,2\n", &["error@1: the cell at 0, 1 is missing*"]);
    reads_with(&long, "0,0,1\n0,x,2\n0,2,3\n", &["error@2: the coordinate 'x'*"]);
    reads_with(&long, "value,row,col\n5,0,0\n", &["error@2: *another order*"]);
    reads_with(&long, "0,0,1,1\n", &["error@1: *4 fields"]);
    let blocked = long.blocked("missing").blocked("0");
    reads_with(&blocked, "0,0,1\n1,0,2\n1,1,3\n", &["6"]);
    reads_with(&blocked, "9007199254740992,0,1\n9007199254740993,0,2\n", &["3"]);
}

#[test]
fn one_size_is_a_square() {
    let sized = ReadOptions::new().format(InputFormat::Sized);
    reads_with(&sized, "2\n1 2\n3 4\n1\n5\n2\n1 2 3\n4 5 6\n", &["7", "5", "error@6: *says 2 2*"]);
}

#[test]
fn strings_hold_arguments_or_judge_text() {
    let input = |text: &str| serde_json::json!({ "input": text }).to_string();
    for text in [
        "[[[1,2],[3,4]]]",
        "[3, [[1,2],[3,4]]]",
        "([[1,2],[3,4]],)",
        "g = [[1,2],[3,4]], k = [1]",
        "[[1,2],[3,4]]\n9",
        "2 2\r\n1 2\r\n3 4\r\n",
        "2\n1 2\n3 4",
    ] {
        reads(input(text), &["7"]);
    }
    reads(input("[[[1]],[[2]]]"), &["error@1: *more than one grid"]);
    reads(input("[[1,2]],[3,4]]"), &["error@1: *"]);
    reads(input("[[1,2]],[3,4]"), &["error@1: *"]);
    reads(input("grid = [], moves = [[1,2]]"), &["0"]);
    reads(input("2 2\n1 2"), &["error@1: *says 2 2*"]);
    reads(r#"{"input":"1 1\n5","grid":[[3]]}"#, &["3"]);
    reads("id,input\na,\"[[[1,2]], 5]\"\n", &["a=3"]);
}

#[test]
fn a_star_makes_each_item_a_record() {
    let key = |path| ReadOptions::new().grid_key(path);
    let text = "{\"t\":[\n{\"in\":[[1]],\"id\":\"own\"},\n{},\n{\"in\":[[x]]},\n{\"in\":\"[[2]]\"}],\"name\":\"all\"}\n";
    let wanted = ["own=1", "all=error@3: *no grid*", "all=error@4: *'x'*", "all=2"];
    reads_with(&key("t.*.in"), text, &wanted);
    let doubled = r#"{"t":[{"matrix":[[1]],"grid":[[5]]},{"N":1,"n":2,"grid":[[3]]}]}"#;
    reads_with(&key("t.*").keep("n"), doubled, &["error@1: *two grids*", "<2>3"]);
    let apart = r#"{"in":[[[1]],[[2]]],"ids":["a","b"],"n":7}"#;
    reads_with(&key("in.*").id_key("ids.*").keep("n"), apart, &["a=<7>1", "b=<7>2"]);
    reads_with(&key("*.t.*"), r#"[{"t":[{"grid":[[1]]}]},{"t":[[[2]],[[3]]]}]"#, &["1", "2", "3"]);
    reads_with(
        &key("t.*"),
        "{\"t\":[[[1]]\n{\"t\":[[[2]]]}\n{}",
        &["error@1: *", "2", "error@3: *no grid*"],
    );
}

#[test]
fn json_values_are_kept_whatever_else_they_are_for() {
    let options = ReadOptions::new().keep("id").keep("input.n").keep("a.1").keep("N");
    let text = r#"{"N":1,"n":2,"id":"x","input":{"n":NaN,"grid":[[3]]},"a":[0,{"b": [1, 2]}]}"#;
    reads_with(
        &options,
        format!("{text}\n[[4]]\n").repeat(30),
        &[r#"x=<x><NaN><{"b":[1,2]}><1>3"#, "4"].repeat(30),
    );
}

#[test]
fn a_kept_column_is_not_part_of_the_grid() {
    let options = ReadOptions::new().keep("site");
    for text in [
        "site,a,b\n9,1,2\n8,3,4\n",
        "a,site,b\n1,9,2\n3,x,4\n",
        "a;b;Site\n1;2;9\n3;4;\n",
        ",a,site,b\n0,1,9,2\n1,3,8,4\n",
        "\"site\",\"a\",\"b\"\n\"r\",9,1,2\n\"s\",8,3,4\n",
    ] {
        reads_with(&options, text, &["<9>7"]);
    }
    reads_with(&options.clone().row_labels(true), "site,a,b\n9,1,2\n8,3,4\n", &["<9>7"]);
    reads_with(
        &options.clone().keep("grid_id"),
        "grid_id,a,site\ne,1,n\ne,2,s\nf,5,w\n",
        &["e=<n><e>3", "f=<w><f>5"],
    );
    reads_with(&options, "a,b,site\n1,2,ok\n3,4,late; rerun\n", &["<ok>7"]);
    let split = options.clone().blank_lines(crate::BlankLines::Split);
    reads_with(
        &split,
        "a,site\n1,20\n\n# id: x\n5,21\n\nb,c\n1,2\n\n3,4\n",
        &["<20>1", "x=<21>5", "3", "7"],
    );
    reads_with(&options, "site,grid\n\"a,b\",[[1]]\n", &["<a,b>1"]);
}
