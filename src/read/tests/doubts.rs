//! What could be read two ways gets no cost until a flag settles it, and a plain grid gets its own.

use std::io::{Write, pipe};
use std::ops::ControlFlow;

use super::{as_flag, brief, reads, reads_with};
use crate::testing::read_every_way;
use crate::{Batch, ReadOptions, Solver};

/// Every record is an error that names each flag, and each flag gives its costs.
#[track_caller]
fn doubts(input: &str, readings: &[(&str, &[&str])]) {
    let outcomes = read_every_way(input.as_bytes(), &ReadOptions::new(), &Solver::new());
    assert!(outcomes.iter().all(|it| it.result().is_err()), "{:?}", outcomes.iter().map(brief));
    let message = outcomes[0].result().unwrap_err().worded(&as_flag);
    for (flags, costs) in readings {
        let flags = flags.split(' ').map(|flag| flag.split_once('=').unwrap_or((flag, "true")));
        assert!(message.contains(&format!("--{}", flags.clone().next().unwrap().0)), "{message}");
        let options = flags.fold(ReadOptions::new(), |options, (name, value)| match name {
            "keep" => options.keep(value),
            _ => options.flag(name, value).unwrap(),
        });
        reads_with(&options, input, costs);
    }
}

#[test]
fn an_edge_that_counts() {
    doubts("0,1,2\n9,9,9\n9,9,9\n", &[("header", &["36"]), ("no-header", &["21"])]);
    doubts("0,1\n50,90\n", &[("header", &["140"]), ("no-header", &["91"])]);
    doubts("0,1,2\n1,2,3\n4,5,6\n", &[("header", &["12"])]);
    doubts("0,1\n1.5,2\n3,4\n", &[("header", &["7.5"])]);
    doubts("0,1,2\n10,20,30\n", &[("header", &["60"])]);
    doubts("2021,2022,2023\n4,1,7\n", &[("header", &["12"])]);
    doubts("1,2,3,4,5\n83,12,40,77,61\n", &[("header", &["273"])]);
    reads("\"1\",\"3\",\"1\"\n5,7,2\n", &["7"]);
    reads("1,2\n\n52000\n61000\n", &["3", "113000"]);
    doubts("\"1\",\"2\"\n5,7\n", &[("header", &["12"]), ("no-header", &["10"])]);
    doubts("0,50,9\n1,50,10\n2,50,13\n", &[("row-labels", &["82"]), ("no-row-labels", &["66"])]);
    doubts("\"7\" 2 9\n\"4\" 1 3\n", &[("row-labels", &["6"]), ("no-row-labels", &["13"])]);
    let labelled = ReadOptions::new().row_labels(true);
    reads_with(&labelled, "nodes,1,2\n1,0,7\n2,7,0\n", &["error@1: *--header*"]);
    reads_with(&labelled.header(true), "nodes,1,2\n1,0,7\n2,7,0\n", &["7"]);
}

#[test]
fn a_grid_that_counts_all_over_or_by_chance_is_plain() {
    for (input, cost) in [
        ("0,1,2\n3,4,5\n6,7,8\n", "16"),
        ("0,3,6\n1,4,7\n2,5,8\n", "16"),
        ("0,1,2,3\n1,0,1,2\n2,1,0,1\n3,2,1,0\n", "3"),
        ("1,2,3,4\n2,4,6,8\n3,6,9,12\n", "30"),
        ("1,2,3,4\n8,7,6,5\n", "15"),
        ("1,2,3\n4,500,6\n", "12"),
        ("0,1\n1,0\n", "1"),
        ("0,1,2\n", "3"),
        ("0\n1\n2\n", "3"),
        ("a,b\n1,2\n3,4\n5,6\n7,8\n", "21"),
        ("a,b\n0,1\n0,0\n1,1\n1,0\n", "1"),
        ("# id: g7\n0,1,2\n9,9,9\n", "g7=12"),
        ("1.250;2;0.5\n", "3.75"),
        ("1.250\t1.500\n", "2.75"),
        ("Costs\n1,2\n3,4\n", "7"),
    ] {
        reads(input, &[cost]);
    }
}

#[test]
fn a_named_column_that_holds_no_cells() {
    let years = "year,a,b\n2021,4,1\n2022,2,6\n2023,5,1\n2024,3,3\n";
    doubts(
        years,
        &[("row-labels", &["15"]), ("no-row-labels", &["2036"]), ("keep=year", &["<2021>15"])],
    );
    doubts("year,a,b\n2021,4,1\n2022,2,6\n", &[("row-labels", &["11"])]);
    doubts("t,a,b\n0.1,4,1\n0.2,2,6\n0.3,5,1\n0.4,3,3\n", &[("row-labels", &["15"])]);
    doubts("\"\",\"X\",\"V1\"\n\"1\",1,5\n\"2\",2,1\n\"3\",3,9\n", &[("keep=X", &["<1>15"])]);
    doubts("grid_id,step,a\ne,0,5\ne,1,7\nf,0,5\nf,1,2\n", &[("row-labels", &["e=12", "f=7"])]);
    let cases = "case,a,b\n1,4,1\n1,2,6\n2,3,8\n2,5,5\n3,1,1\n3,1,1\n";
    doubts(cases, &[("id-column=case", &["1=11", "2=13", "3=3"]), ("no-row-labels", &["12"])]);
    doubts("a,b,id\n4,1,70\n2,6,12\n", &[("keep=id", &["<70>11"]), ("no-row-labels", &["23"])]);
    doubts("a,b,expected\n4,1,11\n2,6,11\n", &[("keep=expected", &["<11>11"])]);
    doubts("a,b,note\n4,1,checked\n2,6,to do\n", &[("keep=note", &["<checked>11"])]);
    doubts("filename,label\na.csv,1\nb.csv,0\n", &[("row-labels", &["1"])]);
    doubts("grid_id,input,output\ne,4,1\ne,2,6\n", &[("no-row-labels", &["e=11"])]);
    reads("grid_id,a,b,answer\ne,4,1,11\ne,2,6,11\n", &["e=11"]);
}

#[test]
fn one_cell_a_line() {
    for header in ["", "row,col,value\n", "lat,lon,height\n"] {
        doubts(&format!("{header}0,0,1\n0,1,3\n1,0,2\n1,1,4\n"), &[("input-format=long", &["7"])]);
    }
    let shuffled = "5,7,1\n9,8,1\n1,6,1\n5,6,1\n9,7,1\n1,8,1\n9,6,1\n5,8,1\n1,7,1\n";
    doubts(shuffled, &[("input-format=long", &["5"]), ("input-format=csv", &["21"])]);
    let wide: String = (0..300).map(|at| format!("{},{},1\n", at / 150, at % 150)).collect();
    doubts(&wide, &[("input-format=long", &["151"])]);
}

#[test]
fn totals_whatever_they_are_called() {
    let row = "Ort,a,b\nx,4,1\ny,2,6\nZusammen,6,7\n";
    doubts(row, &[("totals", &["11"]), ("no-totals", &["18"])]);
    doubts("a,b,sum\n4,1,5\n2,6,8\n", &[("totals", &["11"]), ("no-totals", &["18"])]);
    doubts(",a,b,all\nx,4,1,5\ny,2,6,8\nall,6,7,13\n", &[("totals", &["11"])]);
    doubts(",a,b\nx,0.333,1.111\ny,0.333,2.222\nall,0.667,3.333\n", &[("totals", &["2.888"])]);
    doubts(",a,b\nall,60,70\nx,40,10\ny,20,60\n", &[("no-totals", &["170"])]);
    doubts(",a,b\nx,40,10\ny,20,60\nall,60,70\nmean,30,35\n", &[("no-totals", &["185"])]);
    let rows: String = (0..900).map(|row| format!("r{row},1,1\n")).collect();
    doubts(&format!("name,a,b\n{rows}2024 in all,900,900\n"), &[("totals", &["901"])]);
    reads(format!("name,a,b\n{rows}Total,900,901\n"), &["1802"]);
    reads(",a,b\n0,2,1\n1,1,2\n2,3,3\n", &["8"]);
    reads("c1,c2,c3\n4,1,5\n2,6,8\n", &["18"]);
    reads(",a,b\nx,70,70\ny,70,70\n", &["210"]);
}

#[test]
fn marks_that_could_mean_two_things() {
    doubts("1.250;1.500\n", &[("decimal=comma", &["2750"]), ("decimal=point", &["2.75"])]);
    doubts("1.200\t900\n", &[("decimal=comma", &["2100"])]);
    doubts("1,05\n2,50\n", &[("delimiter=semicolon", &["3.55"]), ("delimiter=comma", &["53"])]);
    doubts("0110\n1001\n", &[("input-format=digits", &["2"]), ("input-format=csv", &["1111"])]);
}

#[test]
fn blocks_of_one_width() {
    let (split, skip) = ("blank-lines=split", "blank-lines=skip");
    doubts("1,2\n3,4\n5,6\n\n7,8\n", &[(split, &["13", "15"]), (skip, &["21"])]);
    doubts("1,2,1\n3,4,1\n\n5,6,1\n7,8,1\n", &[(split, &["5", "13"]), (skip, &["7"])]);
    doubts("1\n\n2\n\n3\n", &[(split, &["1", "2", "3"]), (skip, &["6"])]);
    doubts("site,a,b\nx,4,1\n\ny,2,6\nz,3,8\n", &[(skip, &["17"])]);
    doubts(",a,b\n0,1,2\n\n1,3,4\n", &[(skip, &["7"])]);
    doubts("a,b\n1,2\n3,4\n\n5,6\n7,8\n", &[(skip, &["21"])]);
    doubts(&"1,1\n\n".repeat(300), &[(skip, &["301"])]);
    reads("1,2\n3,4\n\n5,6\n7,8\n", &["7", "19"]);
    reads("1,2,3\n4,5,6\n\n".repeat(300), &["12"; 300]);
    reads("1,2\n\n3,4\n\n5\n\n6\n", &["3", "7", "5", "6"]);
    let stack = "1,2,3\n4,5,6\n\n";
    reads(format!("{stack}1,x,3\n4,5,6\n\n{stack}"), &["12", "error@4: *'x'*", "12"]);
    let late = ["12"; 150].into_iter().chain(["error@451: *distrust the result with index 149*"]);
    reads(stack.repeat(150) + "1,2,3\n", &Vec::from_iter(late));
}

#[test]
fn an_id_that_comes_back() {
    doubts("grid_id,a\ne,4\nw,3\ne,2\nw,5\n", &[("repeated-ids", &["e=4", "w=3", "e=2", "w=5"])]);
    doubts("grid_id,a\nÉté,4\ne\u{301}te\u{301}.,3\n", &[("repeated-ids", &["*=4", "*=3"])]);
    doubts("grid_id,a\ne,4\ngrid_id,a\ne,3\n", &[("repeated-ids", &["e=4", "e=3"])]);
    reads("grid_id,a\ne,4\nf,1\ngrid_id,a\ne,3\n", &["e=4", "f=1", "e=3"]);
    let many: String = (0..150).map(|id| format!("{id},1\n")).collect();
    let late = ["*=1"; 150].into_iter().chain(["7=error@152: *distrust the result with index 7*"]);
    reads(format!("grid_id,a\n{many}7,1\n"), &Vec::from_iter(late));
}

#[test]
fn a_pipe_that_waits_gets_its_answer_and_then_any_doubt() {
    let (reader, mut writer) = pipe().unwrap();
    writer.write_all(b"1,2,3\n\n").unwrap();
    let (mut writer, mut seen) = (Some(writer), Vec::new());
    let run = Batch::new().reader("-", reader).run(|outcome| {
        seen.push(brief(outcome));
        writer.take().into_iter().for_each(|mut writer| writer.write_all(b"4,5,6\n").unwrap());
        ControlFlow::Continue(())
    });
    assert_eq!((run.unwrap().grids(), &*seen[0]), (2, "6"));
    assert!(seen[1].contains("distrust the result with index 0"), "{seen:?}");
}

#[test]
fn a_header_or_a_comment_that_comes_again() {
    let readings: &[(&str, &[&str])] =
        &[("blank-lines=split", &["11", "13"]), ("blank-lines=skip", &["19"])];
    doubts(",0,1\n0,4,1\n1,2,6\n,0,1\n0,3,8\n1,5,5\n", readings);
    doubts("a,b\n4,1\n2,6\na,b\n3,8\n5,5\n", readings);
    doubts("# slice 9\n4 1\n2 6\n# slice 10\n3 8\n5 5\n", readings);
    doubts("# two slices\n4 1\n2 6\n# end of slice\n3 8\n5 5\n# end of slice\n", readings);
    reads("# ------\n4,1\n2,6\n# halfway\n3,8\n5,5\n# ------\n", &["19"]);
    let rows = "7,7\n".repeat(400);
    doubts(&format!("# part 1\n{rows}# part 2\n{rows}"), &[("blank-lines=split", &["2807"; 2])]);
}

#[test]
fn a_size_line_that_stands_apart_or_behind_a_hash() {
    let rows = "22 58 57\n40 24 13\n56 16 33\n";
    doubts(
        &format!("3 3\n\n{rows}"),
        &[("input-format=sized", &["132"]), ("blank-lines=split", &["6", "132"])],
    );
    doubts(&format!("3\n\n{rows}"), &[("input-format=sized", &["132"])]);
    doubts(&format!("3\n{rows}"), &[("input-format=sized", &["132"])]);
    doubts(&format!("# 3 3\n{rows}"), &[("skip-rows=1", &["132"])]);
    reads(format!("3 4\n\n{rows}"), &["7", "132"]);
}

#[test]
fn whole_hundreds_among_points_that_may_group_thousands() {
    doubts(
        "1.659\t892\n2.616\t573\n",
        &[("decimal=comma", &["3124"]), ("decimal=point", &["577.275"])],
    );
    reads("1.625\t3\n2.125\t2\n", &["5.75"]);
}

#[test]
fn totals_under_an_id_column() {
    let grids = "grid_id,a,b\neast,14,1\neast,2,36\nwest,30,8\n";
    doubts(&format!("{grids}Total,46,45\n"), &[("no-totals", &["east=51", "west=38", "Total=91"])]);
    reads(format!("{grids}north,46,44\n"), &["east=51", "west=38", "north=90"]);
}
