//! `check` fails whenever an answer is wrong, missing or left over.

use serde_json::json;

use crate::harness::{RAGGED, Sandbox};

const NO_SUCH_GRID: &str = "a cost is expected, but there is no such grid";

#[test]
fn records_carry_their_own_answers() {
    let records = r#"{"grid":[[1,2]],"expected":3}
{"grid":[["inf"]],"expected":null}
{"grid":[[1,2]],"expected":null}
{"grid":[["inf"]],"expected":0}
"#;
    let sandbox = Sandbox::with(&[("a", records), ("b", "# id: x\n# expected: 4\n1,2\n")]);
    let run = sandbox.run("check a b -q --summary totals", 1);
    assert_eq!(run.column("status"), json!(["pass", "pass", "fail", "fail", "fail"]));
    assert_eq!(run.column("expected"), json!([3, null, null, 0, 4]));
    assert_eq!(
        run.stderr,
        "a:3: grid 2: expected unreachable, found 3\n\
         a:4: grid 3: expected 0, found unreachable\n\
         b:3: x: expected 4, found 3\n"
    );
    assert_eq!(
        sandbox.summary("totals"),
        json!({"grids": 5, "cells": 8, "bytes": records.len() + 26, "pass": 2, "fail": 3,
               "error": 0, "warnings": 0, "passed_over": 0, "passed_over_by_extension": {},
               "empty_sources": 0, "cached": 0, "cost_min": 3, "cost_max": 3})
    );
}

#[test]
fn earlier_results_match_by_unique_id_or_else_by_place() {
    for key in ["key.ndjson", "key.csv", "key.csv.gz"] {
        let sandbox = Sandbox::with(&[
            ("named", "# id: =x\n1\n\n# id: y\n2\n"),
            ("twins", "# id: t\n3\n\n# id: t\n4\n"),
            ("bare", "[[5]]\n[[6]]\n"),
        ]);
        sandbox.run(&format!("solve named ./twins bare -o {key}"), 0);
        sandbox.write("moved", "# id: y\n2\n\n# id: =x\n1\n");
        sandbox.write("bare", "[[5]]\n[[7]]\n");
        let run = sandbox.run(&format!("check moved twins ./bare --expected {key}"), 1);
        assert_eq!(run.column("expected"), json!([2, 1, 3, 4, 5, 6]));
        assert_eq!(run.column("status"), json!(["pass", "pass", "pass", "pass", "pass", "fail"]));
    }
}

#[test]
fn earlier_results_may_be_joined_or_saved_by_a_spreadsheet() {
    let sandbox = Sandbox::with(&[("a", "1.5"), ("b", "2")]);
    let joined =
        ["a", "b"].map(|name| sandbox.run(&format!("solve {name} --format csv"), 0).stdout);
    let joined = joined.concat() + ",,,,,,,,,\n";
    let semicolons = format!("\u{feff}{}", joined.replace(',', ";").replace('.', ","));
    for key in [&joined, &joined.replace(',', "\t"), &semicolons] {
        sandbox.write("key", key);
        assert_eq!(sandbox.run("check a b --expected key", 0).column("expected"), json!([1.5, 2]));
    }
}

#[test]
fn a_directory_of_answers_pairs_by_relative_name() {
    let sandbox = Sandbox::with(&[
        ("in/a.json", "[[1]]\n[[2]]\n"),
        ("in/sub/a.csv", "3"),
        ("out/a.ans", "1\n2\n"),
        ("out/sub/a.txt", "3\n"),
    ]);
    assert_eq!(sandbox.run("check in --expected out", 0).column("expected"), json!([1, 2, 3]));
    sandbox.write("out/sub/a.txt", "3\n4\n");
    sandbox.write("out/z.ans", "5\n");
    let extra = sandbox.run("check in --expected out", 1);
    assert_eq!(extra.column("message"), json!([null, null, null, NO_SUCH_GRID, NO_SUCH_GRID]));
    sandbox.write("in/b.csv", "6");
    let missing = sandbox.run("check in --expected out", 3);
    assert_eq!(missing.column("status"), json!(["pass", "pass", "error", "pass", "fail", "fail"]));
}

#[test]
fn a_missing_answer_is_an_error_and_an_extra_one_a_failure() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("d/b.csv", "2"), ("c", "3")]);
    sandbox.run("solve d -o key", 0);
    let extra = sandbox.run("check d/a.csv --expected key", 1);
    assert_eq!(extra.column("message"), json!([null, NO_SUCH_GRID]));
    let both = sandbox.run("check d/a.csv c --expected key", 3);
    assert_eq!(both.column("status"), json!(["pass", "error", "fail"]));

    let left_out = sandbox.run("check d --glob a.csv --expected key", 0);
    assert_eq!(left_out.column("status"), json!(["pass"]));
    let stopped = sandbox.run("check c d --fail-fast --expected key", 3);
    assert_eq!(stopped.column("status"), json!(["error"]));
}

#[test]
fn tolerance_is_relative_and_for_decimals_only() {
    let records = r#"{"grid":[[0.1,0.2]],"expected":0.3}
{"grid":[[1000.5]],"expected":1001}
{"grid":[[1e-20]],"expected":2e-20}
{"grid":[[9007199254740993]],"expected":9007199254740992}
"#;
    let sandbox = Sandbox::with(&[("a", records)]);
    let statuses = |flag| sandbox.run(&format!("check a {flag}"), 1).column("status");
    assert_eq!(statuses("--tolerance 0"), json!(["fail", "fail", "fail", "fail"]));
    assert_eq!(statuses(""), json!(["pass", "fail", "fail", "fail"]));
    assert_eq!(statuses("--tolerance 1e-3"), json!(["pass", "pass", "fail", "fail"]));
}

#[test]
fn a_supplied_path_must_be_legal_and_optimal_but_may_take_any_tie() {
    let records = r#"{"grid":[[1,1],[1,1]],"expected":3,"moves":"RD"}
{"moves":"DR","grid":[[1,1],[1,1]],"expected":3}
{"grid":[[1,1],[1,1]],"expected":3,"path":[[0,0],[1,0],[1,1]]}
{"grid":[[1,1],[1,1]],"expected":3,"path":"some/file.csv"}
{"grid":[[1,1],[5,1]],"expected":3,"moves":"DR"}
{"grid":[[1,1],[1,1]],"expected":3,"path":[[0,0],[1,1]]}
{"grid":[[1,1],[1,1]],"expected":3,"moves":"R"}
{"grid":[[1,1],["inf",1]],"expected":3,"moves":"DR"}
"#;
    let run = Sandbox::with(&[("a", records)]).run("check a -q", 1);
    assert_eq!(
        run.stderr,
        "a:5: grid 4: the record's path costs 7, but the best costs 3\n\
         a:6: grid 5: the record's path is not legal: no move leads from 0,0 to 1,1\n\
         a:7: grid 6: the record's path is not legal: it ends at the wrong cell, 0,1\n\
         a:8: grid 7: the record's path is not legal: it enters the blocked cell 1,0\n"
    );
}

#[test]
fn nothing_to_check_is_never_a_pass() {
    let sandbox = Sandbox::with(&[("empty", ""), ("d/notes.md", ""), ("a", "1")]);
    for inputs in ["", "empty"] {
        assert_eq!(sandbox.run(&format!("check {inputs}"), 3).column("status"), json!(["error"]));
    }
    for inputs in ["d", "d --shard 1/2", "--files-from empty"] {
        assert_eq!(sandbox.run(&format!("check {inputs}"), 2).stdout, "");
    }
    for answers in ["", "--expected empty", "--expected d"] {
        let run = sandbox.run(&format!("check a {answers}"), 3);
        assert_eq!(run.column("status")[0], "error");
    }
}

fn pass_fail_and_error() -> Sandbox {
    let records = r#"{"id":"fine","grid":[[1]],"expected":1}
{"id":"<&\"]]>\u0000\n::50%,","grid":[[1]],"expected":2}
[[1,2],[3]]
"#;
    Sandbox::with(&[("a&b,c:d", records)])
}

#[test]
fn junit_is_well_formed_whatever_the_ids_hold() {
    let sandbox = pass_fail_and_error();
    sandbox.run("check a&b,c:d --junit report.xml", 3);
    let xml = sandbox.text("report.xml");
    let report = roxmltree::Document::parse(&xml).unwrap();
    let suite = report.root_element().first_element_child().unwrap();
    let totals = ["tests", "failures", "errors"].map(|name| suite.attribute(name).unwrap());
    assert_eq!(totals, ["3", "1", "1"]);
    let cases = suite.children().filter(|node| node.has_tag_name("testcase")).map(|case| {
        assert_eq!(case.attribute("file"), Some("a&b,c:d"));
        let fault = case.first_element_child();
        let fault = fault.map(|node| (node.tag_name().name(), node.attribute("message").unwrap()));
        (case.attribute("name").unwrap(), fault)
    });
    assert_eq!(
        cases.collect::<Vec<_>>(),
        [
            ("fine", None),
            (r#"<&"]]>\u{0}\n::50%,"#, Some(("failure", "expected 2, found 1"))),
            ("grid 2", Some(("error", RAGGED))),
        ]
    );
}

#[test]
fn an_id_cannot_break_out_of_a_github_annotation() {
    assert_eq!(
        pass_fail_and_error().run("check ./a&b,c:d --format github", 3).stdout,
        r#"::error file=a&b%2Cc%3Ad,line=2,title=<&"]]>\u{0}%0A%3A%3A50%25%2C::expected 2, found 1
::error file=a&b%2Cc%3Ad,line=3,title=grid 2::row 2 has 1 cell, but row 1 has 2
"#
    );
}

#[test]
fn shards_are_balanced_by_size_and_join_to_the_whole_even_when_some_are_empty() {
    let sandbox = Sandbox::with(&[("d/0.json", &"[[9]]\n".repeat(4))]);
    (1..=4).for_each(|n| sandbox.write(format!("d/{n}.json"), format!("[[{n}]]\n")));
    sandbox.run("solve d -o key", 0);
    assert_eq!(sandbox.run("solve d --shard 2/2", 0).column("cost"), json!([1, 2, 3, 4]));
    for command in ["solve d", "check d --expected key"] {
        let whole = sandbox.run(command, 0).stdout;
        for count in [1, 2, 3, 8] {
            let shard = |k| sandbox.run(&format!("{command} --shard {k}/{count}"), 0).stdout;
            assert_eq!((1..=count).map(shard).collect::<String>(), whole);
        }
    }
}

#[test]
fn the_last_shard_misses_a_file_that_is_gone_but_not_one_that_was_renamed() {
    let sandbox = Sandbox::with(&[]);
    for name in ["a", "b", "c"] {
        sandbox.write(format!("d/{name}.json"), format!(r#"{{"id":"{name}","grid":[[1]]}}"#));
        sandbox.write(format!("answers/{name}.out"), "1");
    }
    sandbox.run("solve d -o key", 0);
    let statuses = |expected: &str, shard: u8, exit_code| {
        let command = format!("check d --expected {expected} --shard {shard}/2");
        sandbox.run(&command, exit_code).column("status")
    };
    std::fs::rename(sandbox.path("d/a.json"), sandbox.path("d/0.json")).unwrap();
    assert_eq!(statuses("key", 2, 0), json!(["pass", "pass"]));
    std::fs::remove_file(sandbox.path("d/0.json")).unwrap();
    for expected in ["key", "answers"] {
        assert_eq!(statuses(expected, 1, 0), json!(["pass"]));
        assert_eq!(statuses(expected, 2, 1), json!(["pass", "fail"]));
    }
}

#[test]
fn junit_tells_apart_the_grids_of_one_id() {
    let sandbox =
        Sandbox::with(&[("a", &"{\"id\":\"x\",\"grid\":[[1]],\"expected\":1}\n".repeat(2))]);
    sandbox.run("check a --junit report.xml", 0);
    let xml = sandbox.text("report.xml");
    let report = roxmltree::Document::parse(&xml).unwrap();
    let cases = report.descendants().filter(|node| node.has_tag_name("testcase"));
    let names: Vec<_> = cases.map(|case| case.attribute("name").unwrap()).collect();
    assert_eq!(names, ["x", "x (grid 1)"]);
}

#[test]
fn junit_names_never_repeat() {
    let ids = ["\"grid 1\"", "null", "\"x (grid 4)\"", "\"x\"", "\"x\""];
    let records = ids.map(|id| format!("{{\"id\":{id},\"grid\":[[1]],\"expected\":1}}\n"));
    let queries =
        format!("id,from_row,from_col,to_row,to_col,expected\n{}", "q,0,0,0,0,1\n".repeat(3));
    let sandbox =
        Sandbox::with(&[("a", &records.concat()), ("b", "[[1]]\t1"), ("q.csv", &queries)]);
    for (flags, count) in [("", 11), (" --queries q.csv", 33)] {
        sandbox.run(&format!("check a b a --junit report.xml{flags}"), 0);
        let xml = sandbox.text("report.xml");
        let report = roxmltree::Document::parse(&xml).unwrap();
        let names = report
            .descendants()
            .filter_map(|it| it.attribute("classname").zip(it.attribute("name")));
        assert_eq!(names.collect::<std::collections::HashSet<_>>().len(), count);
    }
}

#[test]
fn every_claim_is_checked_and_one_that_cannot_be_read_is_an_error() {
    for (claims, status) in [
        (r#""path":[[0.0,0.0],[0.0,1.0],[1.0,1.0]]"#, "pass"),
        (r#""path":"[[0,0],[0,1],[1,1]]","moves":["R","D"],"start":[0,0]"#, "pass"),
        (r#""path":"runs/7.npy","start":"noon","moves":null"#, "pass"),
        (r#""path":[[0.0,0.0],[1.0,0.0],[1.0,1.0]]"#, "fail"),
        (r#""path":"DR""#, "fail"),
        (r#""path":[[0,0],[0,1],[1,1]],"moves":"DR""#, "fail"),
        (r#""moves":"DR","moves":"RD""#, "fail"),
        (r#""moves":"RD","start":[9.0,9.0]"#, "fail"),
        (r#""start":[1,0]"#, "fail"),
        (r#""path":[[0,0],[1,0],[1]]"#, "error"),
        (r#""path":[[0,0],[0.5,1],[1,1]]"#, "error"),
        (r#""path":[0,0,0,1,1,1]"#, "error"),
        (r#""path":{"cells":[]}"#, "error"),
        (r#""path":"1->2->1""#, "error"),
        (r#""moves":["right","down"]"#, "error"),
        (r#""moves":[0,1]"#, "error"),
        (r#""moves":"RD","start":"0,0""#, "error"),
        (r#""expected":5"#, "error"),
    ] {
        let record = format!(r#"{{"grid":[[1,2],[5,1]],"expected":4,{claims}}}"#);
        let exit_code = [("pass", 0), ("fail", 1), ("error", 3)].iter().find(|it| it.0 == status);
        let run = Sandbox::with(&[("a", &record)]).run("check a", exit_code.unwrap().1);
        assert_eq!(run.column("status"), json!([status]), "{claims}");
    }
    let table = "id,grid,expected,moves\n#1,[[4]],9,\nb,\"[[1,2],[5,1]]\",4,DR\nc,[[1]],1,\n";
    let run = Sandbox::with(&[("a", table)]).run("check a", 1);
    assert_eq!(run.column("status"), json!(["fail", "fail", "pass"]));
}

#[test]
fn a_deleted_file_is_reported_unless_the_globs_leave_it_out() {
    let names = ["a.csv", "b.csv", "c.json", "old/d.csv"];
    let sandbox = Sandbox::with(&[]);
    for name in names {
        sandbox.write(format!("g/{name}"), "1");
        sandbox.write(format!("answers/{name}"), "1");
    }
    sandbox.run("solve g -o key", 0);
    let check = |key| format!("check ./g --glob *.csv --glob !old --expected {key}");
    for key in ["key", "answers"] {
        assert_eq!(sandbox.run(&check(key), 0).column("status"), json!(["pass", "pass"]));
    }
    std::fs::remove_file(sandbox.path("g/b.csv")).unwrap();
    std::fs::remove_file(sandbox.path("g/old/d.csv")).unwrap();
    for key in ["key", "answers"] {
        assert_eq!(sandbox.run(&check(key), 1).column("status"), json!(["pass", "fail"]));
    }
}

#[test]
fn a_mistyped_answer_with_no_grid_is_an_error() {
    let key = r#"{"source":"g/a.csv","index":0,"cost":3}
{"source":"g/b.csv","index":0,"cost":"7x"}"#;
    let answers = [("out/a", "3"), ("out/b", "7x"), ("out/README", "These are 2 answers")];
    let sandbox = Sandbox::with(&[&[("g/a.csv", "1,2"), ("key", key)], &answers[..]].concat());
    for key in ["key", "out"] {
        let run = sandbox.run(&format!("check g --expected {key}"), 3);
        assert_eq!(run.column("status"), json!(["pass", "error"]));
    }
}

#[test]
fn a_path_after_a_grid_of_many_strips_is_priced() {
    let grid = json!(vec![vec![1; 400]; 400]);
    let record = |moves: String| format!(r#"{{"grid":{grid},"expected":799,"moves":"{moves}"}}"#);
    let records = [record("RD".repeat(399)), record("RD".repeat(398))].join("\n");
    let run = Sandbox::with(&[("a", &records)]).run("check a", 1);
    assert_eq!(run.column("status"), json!(["pass", "fail"]));
}

#[test]
fn a_plain_list_gives_the_costs_in_the_order_of_the_grids() {
    let sandbox = Sandbox::with(&[("a", "[[1]]\n[[2]]\n"), ("b", "[[\"inf\"]]")]);
    for (list, exit_code, statuses) in [
        ("\u{feff}1\r\n2\r\nnull\r\n", 0, json!(["pass", "pass", "pass"])),
        ("[1, 3, null]", 1, json!(["pass", "fail", "pass"])),
        ("1 2 null 4", 1, json!(["pass", "pass", "pass", "fail"])),
        ("1 x", 3, json!(["pass", "error", "error"])),
    ] {
        sandbox.write("list", list);
        let run = sandbox.run("check a b --expected list", exit_code);
        assert_eq!(run.column("status"), statuses, "{list}");
    }
    let why = "a list of costs cannot be divided by --shard; give a directory of lists";
    sandbox.refuses("check a b --expected list --shard 2/2", why);
}

#[test]
fn an_expected_zero_is_held_against_the_size_of_the_cells() {
    let records = "{\"grid\":[[0.1,0.2,-0.3]],\"expected\":0}\n{\"grid\":[[1e-17]],\"expected\":0}\n{\"grid\":[[7]],\"expected\":8}\n";
    let sandbox = Sandbox::with(&[("a", records)]);
    assert_eq!(sandbox.run("check a", 1).column("status"), json!(["pass", "fail", "fail"]));
    assert_eq!(
        sandbox.run("check a --abs-tolerance 0.5", 1).column("status"),
        json!(["pass", "pass", "fail"])
    );
    sandbox.run("check a --abs-tolerance 1", 0);
}

#[test]
fn paths_in_earlier_results_are_checked() {
    for (key, path) in
        [("key.ndjson", "--path"), ("key.csv", "--path"), ("key.csv", "--path=moves")]
    {
        let sandbox = Sandbox::with(&[("a", "[[1,2],[5,1]]\n")]);
        sandbox.run(&format!("solve a {path} -o {key}"), 0);
        sandbox.run(&format!("check a --expected {key}"), 0);
        sandbox.write("a", "[[1,5],[2,1]]\n");
        let run = sandbox.run(&format!("check a --expected {key}"), 1);
        assert_eq!(run.column("message"), json!(["the stored path costs 7, but the best costs 4"]));
    }
}
