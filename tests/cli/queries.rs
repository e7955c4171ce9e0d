//! `--queries`.

use serde_json::json;

use crate::harness::Sandbox;

const HEADER: &str = "from_row,from_col,to_row,to_col";

fn with_queries(queries: &str) -> Sandbox {
    Sandbox::with(&[("g.csv", "1,2\n3,4\n"), ("q.csv", queries)])
}

#[test]
fn a_bad_query_costs_one_record() {
    let sandbox = with_queries(&format!(
        "{HEADER}\n0,0,9,9\n0,0,-1,-1\n0,x,1,1\n0,0,1\n1.0,1,1,0\n0.5,0,1,1\n"
    ));
    let run = sandbox.run("solve g.csv --queries q.csv --moves four-way", 3);
    assert_eq!(run.column("query"), json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(run.column("cost"), json!([null, 7, null, null, 7, null]));
    assert_eq!(run.column("to")[1], json!([1, 1]));
    let wanted = json!([
        "q.csv:2: the end, 9,9, is outside the 2x2 grid",
        null,
        "q.csv:4: from_col is 'x', not a whole number",
        "q.csv:5: the query has 3 fields, but the header has 4",
        null,
        "q.csv:7: from_row is '0.5', not a whole number",
    ]);
    assert_eq!(run.column("message"), wanted);
    assert!(run.stderr.contains("6 queries: 2 ok, 4 errors"), "{}", run.stderr);
}

#[test]
fn a_spreadsheets_queries_are_read() {
    let sandbox = with_queries(
        "\u{feff}To Row;to_col;note;from_row;from_col;id\r\n1;1;\"a;b\";0;0;=x\r\n;;;;;\r\n",
    );
    let csv = sandbox.run("solve g.csv --queries q.csv --format csv", 0).stdout;
    assert!(
        csv.ends_with("warning,query,from,to\ng.csv,0,'=x,ok,2,2,7,,,,0,\"[0,0]\",\"[1,1]\"\n"),
        "{csv}"
    );
}

#[test]
fn a_fault_is_reported_at_its_line_and_hides_no_query_in_silence() {
    let sandbox =
        with_queries(&format!("{HEADER},id\r\n\r\n9,9,0,0,a\r\n0,0,0,0,\"b\r\n0,0,1,1,c\r\n"));
    let wanted = json!([
        "q.csv:3: the start, 9,9, is outside the 2x2 grid",
        "q.csv:4: a quote is not closed, and hides the lines after it",
    ]);
    assert_eq!(sandbox.run("solve g.csv --queries q.csv", 3).column("message"), wanted);
}

#[test]
fn a_file_that_holds_no_queries_is_refused() {
    let advice = format!("--queries takes CSV with {HEADER}, or a Moving AI scenario");
    with_queries("0,0,1,1\n").refuses(
        "solve g.csv --queries q.csv",
        &format!("q.csv: the header has no from_row; {advice}"),
    );
    let sandbox = with_queries(HEADER);
    sandbox.refuses("solve g.csv --queries q.csv", "q.csv holds no query");
    sandbox
        .refuses("solve g.csv --queries q.csv -o q.csv", "cannot write to q.csv: the run reads it");
}

#[test]
fn every_grid_is_asked_and_saved_results_check_them() {
    let sandbox = with_queries(&format!("{HEADER}\n0,0,1,1\n0,1,1,1\n1,1,0,0\n"));
    sandbox.write("h.json", "[[1,1],[1,1]]\n[[5,5],[5,5]]");
    for results in [".r.csv", ".r.ndjson"] {
        sandbox.run(&format!("solve . --queries q.csv -o {results}"), 0);
        let run = sandbox.run(&format!("check . --queries q.csv --expected {results}"), 0);
        assert_eq!(run.column("cost"), json!([7, 6, null, 3, 2, null, 15, 10, null]));
    }
    sandbox.write("q.csv", format!("{HEADER}\n0,0,1,1\n"));
    let run = sandbox.run("check g.csv --queries q.csv --expected .r.csv --glob g.csv", 1);
    assert_eq!(run.records()[1]["query"], 1);
}

#[test]
fn a_scenario_gives_x_before_y_and_names_its_maps_size() {
    let sandbox = Sandbox::with(&[
        ("a.map", "type octile\nheight 2\nwidth 3\nmap\n...\n@..\n"),
        (
            "a.scen",
            "version 1\n0\tmy maps/a.map\t3\t2\t0\t0\t2\t1\t2.41421\n0\ta.map\t2\t3\t0\t0\t1\t1\t2\n",
        ),
    ]);
    let flags = "--moves eight-way --weights geometric --no-corner-cutting --tolerance 1e-5";
    let run = sandbox.run(&format!("check a.map --queries a.scen {flags}"), 3);
    assert_eq!(
        (run.column("status"), run.column("to")),
        (json!(["pass", "error"]), json!([[1, 2], null]))
    );
    assert_eq!(run.column("message")[1], "a.scen:3: the scenario is for a 3x2 map, not a 2x3 one");
}

#[test]
fn judge_tells_the_solver_the_ends_and_show_draws_every_path() {
    let sandbox = with_queries(&format!("{HEADER}\n0,0,0,1\n1,0,1,1\n"));
    sandbox.write("s.sh", r#"[ "$PATHSUM_FROM $PATHSUM_TO" = "0,0 0,1" ] && echo 3 || echo -1"#);
    let run = sandbox.run("judge g.csv --queries q.csv -- sh s.sh", 1);
    assert_eq!(run.column("status"), json!(["pass", "fail"]));
    assert!(run.stderr.contains("| PATHSUM_FROM=1,0 PATHSUM_TO=1,1 sh s.sh"), "{}", run.stderr);
    let drawn = sandbox.run("show g.csv --queries q.csv", 0).stdout;
    assert_eq!(drawn, "g.csv: 2x2, 2 paths for 2 queries, cost 3 to 7\n[1][2]\n[3][4]\n");
}

#[test]
fn a_failing_query_is_reported_at_its_own_line() {
    let sandbox = with_queries(&format!("{HEADER},expected\n0,0,0,1,3\n0,0,1,1,99\n"));
    let run = sandbox.run("check g.csv --queries q.csv -q --format github", 1);
    assert_eq!(run.stderr, "q.csv:3: grid 0, query 1: expected 99, found 7\n");
    assert!(run.stdout.starts_with("::error file=q.csv,line=3,"), "{}", run.stdout);
}
