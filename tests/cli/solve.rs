//! Which files `solve` reads, what it prints and how it exits.

use std::fs::File;
use std::io::{self, Write};

use serde_json::json;

use crate::harness::{MIXED, RAGGED, Run, Sandbox};

const NO_GRID: &str = "no grid was found";

fn tree() -> Sandbox {
    Sandbox::with(&[
        ("d/b.CSV", "5"),
        ("d/a/z.json", "[[4]]"),
        ("d/a.txt", "3"),
        ("d/a-1.tsv", "2"),
        ("d/Z.jsonl", "[[1]]"),
        ("d/notes.md", "6"),
        ("d/.hidden.csv", "7"),
        ("d/.cache/c.csv", "8"),
    ])
}

#[test]
fn arguments_keep_their_order_and_directories_go_in_byte_order_of_path() {
    let run = tree().run("solve d/notes.md d d/.hidden.csv", 0);
    assert_eq!(run.column("cost"), json!([6, 1, 2, 3, 4, 5, 7]));
    assert_eq!(run.column("source")[4], "d/a/z.json");
}

#[test]
fn globs_select_and_exclude() {
    let sandbox = tree();
    let costs = |globs| sandbox.run(&format!("solve d {globs}"), 0).column("cost");
    assert_eq!(costs("--glob *.json --glob *.md"), json!([4, 6]));
    assert_eq!(costs("--glob !*.t*"), json!([1, 4, 5]));
    assert_eq!(costs("--glob *.t* --glob !*.tsv"), json!([3]));
}

#[test]
fn files_from_reads_lines_or_what_list_files_prints() {
    let sandbox = tree();
    let listed = sandbox.run("solve d --list-files", 0).stdout;
    assert_eq!(listed, "d/Z.jsonl\0d/a-1.tsv\0d/a.txt\0d/a/z.json\0d/b.CSV\0");
    sandbox.write("list", listed);
    assert_eq!(sandbox.run("solve -q --files-from list", 0), sandbox.run("solve -q d", 0));
    sandbox.write("list", "d/b.CSV\r\n\nd/a\n");
    assert_eq!(sandbox.run("solve --files-from list", 0).column("cost"), json!([5, 4]));
}

#[test]
fn standard_input_is_the_default_and_a_dash_places_it() {
    let sandbox = tree();
    let stdin = || File::open(sandbox.path("d/a.txt")).unwrap();
    let alone = Run::of(sandbox.command("solve").stdin(stdin()), 0);
    assert_eq!((alone.column("source"), alone.column("cost")), (json!(["-"]), json!([3])));
    let between = Run::of(sandbox.command("solve d/b.CSV - d/a").stdin(stdin()), 0);
    assert_eq!(between.column("cost"), json!([5, 3, 4]));
}

#[test]
fn each_format_prints_each_status() {
    let ndjson = r#"
{"source":"a","index":0,"id":"first","status":"ok","rows":3,"cols":3,"cost":7}
{"source":"a","index":1,"status":"unreachable","rows":2,"cols":2,"cost":null,"message":"the start is blocked"}
{"source":"a","index":2,"status":"error","line":3,"message":"row 2 has 1 cell, but row 1 has 2"}
"#;
    let csv = r#"
source,index,id,status,rows,cols,cost,line,message,warning
a,0,first,ok,3,3,7,,,
a,1,,unreachable,2,2,,,the start is blocked,
a,2,,error,,,,3,"row 2 has 1 cell, but row 1 has 2",
"#;
    let table = "
source  index  id     status       size  cost  note
a           0  first  ok            3x3     7
a           1         unreachable   2x2     -  the start is blocked
a:3         2         error                    row 2 has 1 cell, but row 1 has 2
";
    let github = "::error file=a,line=3,title=grid 2::row 2 has 1 cell, but row 1 has 2\n";
    let sandbox = Sandbox::with(&[("a", MIXED)]);
    for (format, text) in [("ndjson", ndjson), ("csv", csv), ("table", table), ("github", github)] {
        let run = sandbox.run(&format!("solve a -q --format {format}"), 3);
        assert_eq!(run.stdout, text.trim_start());
        assert_eq!(run.stderr, format!("a:3: {RAGGED}\n"));
    }
}

#[test]
fn input_text_stays_text() {
    let ids = ["a,\"b\"\n\\é", "\u{1b}[2J", "=1+1", "+x", "-x", "@x"];
    let records = ids.map(|id| format!("{}\n", json!({"id": id, "grid": [[-1]]})));
    let sandbox = Sandbox::with(&[("=a", &records.concat())]);
    assert_eq!(sandbox.run("solve =a", 0).column("id"), json!(ids));

    sandbox.run("solve =a -o out.csv", 0);
    let rows = csv::Reader::from_path(sandbox.path("out.csv")).unwrap().into_records();
    let rows: Vec<_> = rows.map(Result::unwrap).collect();
    let guarded: Vec<_> = rows.iter().map(|row| &row[2]).collect();
    assert_eq!(guarded, [ids[0], ids[1], "'=1+1", "'+x", "'-x", "'@x"]);
    assert_eq!((&rows[0][0], &rows[0][6]), ("'=a", "-1"), "a number needs no guard");

    let table = sandbox.run("solve =a --format table", 0).stdout;
    let shown: Vec<_> = table.lines().filter_map(|line| line.split_whitespace().nth(2)).collect();
    assert_eq!(shown, ["id", r#"a,"b"\n\é"#, r"\u{1b}[2J", "=1+1", "+x", "-x", "@x"]);
}

#[test]
fn a_path_is_printed_only_where_there_is_one() {
    let sandbox = Sandbox::with(&[("a", MIXED)]);
    // The input follows the flag, which must not take it for a style.
    let cells = sandbox.run("solve --path a", 3).column("path");
    assert_eq!(cells, json!([[[0, 0], [0, 1], [0, 2], [1, 2], [2, 2]], null, null]));
    let moves = sandbox.run("solve a --path=moves --moves diagonal", 3);
    assert_eq!(moves.column("start"), json!([[0, 0], null, null]));
    assert_eq!(moves.column("moves"), json!(["D(DR)R", null, null]));
}

#[test]
fn output_is_compressed_and_formatted_by_its_name() {
    let sandbox = Sandbox::with(&[("a", MIXED)]);
    assert_eq!(sandbox.run("solve a -o out.csv.gz", 3).stdout, "");
    let gzip = flate2::read::GzDecoder::new(File::open(sandbox.path("out.csv.gz")).unwrap());
    assert_eq!(io::read_to_string(gzip).unwrap(), sandbox.run("solve a --format csv", 3).stdout);
    sandbox.run("solve a -o out.zst", 3);
    let zstd = zstd::decode_all(&sandbox.bytes("out.zst")[..]).unwrap();
    assert_eq!(String::from_utf8(zstd).unwrap(), sandbox.run("solve a", 3).stdout);
}

#[test]
fn fail_fast_stops_at_the_first_bad_grid_in_input_order() {
    let sandbox = Sandbox::with(&[("a", &MIXED.repeat(5000)), ("b", "[[1],[]]")]);
    let run = sandbox.run("solve a b -q -j4 --fail-fast", 3);
    assert_eq!(run.column("status"), json!(["ok", "unreachable", "error"]));
    assert_eq!(run.stderr, format!("a:3: {RAGGED}\n"));
}

#[test]
fn warnings_survive_quiet_and_strict_makes_them_errors() {
    let sandbox = Sandbox::with(&[("a", "1,1\n"), ("b", "")]);
    assert_eq!(sandbox.run("solve a b -q", 0).stderr, format!("warning: b: {NO_GRID}\n"));
    let strict = sandbox.run("solve a b -q --strict", 3);
    assert_eq!(strict.column("status"), json!(["ok", "error"]));
    assert_eq!(strict.column("message")[1], NO_GRID);
}

#[test]
fn errors_past_twenty_are_counted_but_keep_their_records() {
    let run = Sandbox::with(&[("a", &"[[1,2],[3]]\n".repeat(50))]).run("solve a -q", 3);
    let listed: String = (1..=20).map(|line| format!("a:{line}: {RAGGED}\n")).collect();
    assert_eq!(run.stderr, listed + "... and 30 more errors\n");
    assert_eq!(run.column("line"), json!(Vec::from_iter(1..=50)));
}

#[test]
fn totals_go_to_the_summary_file_and_unless_quiet_to_standard_error() {
    let sandbox = Sandbox::with(&[("d/a.json", MIXED), ("d/notes.md", ""), ("b", "1")]);
    let run = sandbox.run("solve d --summary totals --progress none", 3);
    assert_eq!(
        sandbox.summary("totals"),
        json!({"grids": 3, "cells": 13, "bytes": MIXED.len(), "ok": 1, "unreachable": 1,
               "error": 1, "warnings": 0, "passed_over": 1, "passed_over_by_extension": {"md": 1},
               "empty_sources": 0, "cached": 0, "cost_min": 7, "cost_max": 7})
    );
    let (counts, rest) = run.stderr.lines().last().unwrap().split_once(" (").unwrap();
    assert_eq!(counts, "3 grids: 1 ok, 1 unreachable, 1 error");
    assert_eq!(rest.split_once("; ").unwrap().1, "1 other file passed over (1 .md)");
    assert_eq!(sandbox.run("solve b -q", 0).stderr, "");
}

#[test]
fn a_run_that_cannot_be_made_exits_2_with_no_results() {
    let sandbox = Sandbox::with(&[("a", "1"), ("d/notes.md", "")]);
    sandbox.refuses("solve a gone", "gone: No such file or directory");
    sandbox.refuses("solve d", "no grid was found in the input; 1 other file passed over (1 .md)");
    sandbox.refuses("solve a -o no/out", "cannot write to no/out: No such file or directory");
    sandbox.refuses("solve a --weights symmetric2", "--weights symmetric2 needs --moves diagonal");
    for flags in ["--nonsense", "-j0", "--shard 0/2", "--shard 3/2", "--max-memory lots"] {
        assert_eq!(sandbox.run(&format!("solve a {flags}"), 2).stdout, "");
    }
}

/// The textbook loop, so that the solvers cannot agree on a wrong answer.
fn cheapest(grid: &[Vec<u64>]) -> u64 {
    let mut above = vec![u64::MAX; grid[0].len()];
    above[0] = 0;
    for row in grid {
        let mut left = u64::MAX;
        for (best, cell) in above.iter_mut().zip(row) {
            left = left.min(*best) + cell;
            *best = left;
        }
    }
    above.pop().unwrap()
}

fn scrambled(seed: u64, rows: u64, cols: u64) -> Vec<Vec<u64>> {
    let cell = |at: u64| (seed + at).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 44;
    (0..rows).map(|row| (0..cols).map(|col| cell(row * cols + col)).collect()).collect()
}

#[test]
fn threads_solvers_and_pipes_do_not_change_a_byte() {
    let large = scrambled(0, 700, 900);
    let small: Vec<_> = (0..3000).map(|n| scrambled(n, 1 + n % 7, 1 + n % 19)).collect();
    let large_json = serde_json::to_string(&large).unwrap();
    let large_csv = large_json.trim_matches(['[', ']']).replace("],[", "\n");
    let small_json: String = small.iter().map(|grid| format!("{grid:?}\n")).collect();
    let sandbox = Sandbox::with(&[("a", &large_csv), ("b", &small_json), ("c", &large_json)]);
    let costs: Vec<_> =
        [&large].into_iter().chain(&small).chain([&large]).map(|grid| cheapest(grid)).collect();

    for solve in ["solve a b c -q", "solve a b c -q --path=moves"] {
        let reference = sandbox.run(solve, 0);
        assert_eq!(reference.column("cost"), json!(costs));
        for solver in ["auto", "scalar", "wavefront"] {
            for threads in [1, 2, 9] {
                let arguments = format!("{solve} --solver {solver} -j{threads}");
                assert!(sandbox.run(&arguments, 0) == reference, "{arguments}");
            }
        }
    }

    let mut child = sandbox.spawn("solve -j2");
    child.stdin.take().unwrap().write_all(large_csv.as_bytes()).unwrap();
    let from_file = sandbox.run("solve a", 0).stdout.replace("\"a\"", "\"-\"");
    assert_eq!(String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap(), from_file);
}

#[test]
fn max_memory_costs_only_the_grid_that_must_be_held() {
    let tall = ("1,".repeat(499) + "1\n").repeat(1000);
    let sandbox = Sandbox::with(&[("tall", &tall), ("tiny", "4")]);
    let streamed = sandbox.run("solve tall tiny --max-memory 1MiB", 0);
    assert_eq!(streamed.column("cost"), json!([1499, 4]));
    let held = sandbox.run("solve tall tiny --max-memory 1MiB --moves four-way", 3);
    assert_eq!(held.column("cost"), json!([null, 4]));
    let why = "holding this grid needs more memory than --max-memory allows (1.0 MiB)";
    assert_eq!(held.column("message"), json!([why, null]));
}

#[test]
fn an_option_that_applied_to_no_input_is_reported() {
    let sandbox = Sandbox::with(&[("a", "[[1]]"), ("b", "2")]);
    let warning =
        "an option applied to no input; --row-labels is for delimited rows and data frames\n";
    assert_eq!(sandbox.run("solve -q a --row-labels", 0).stderr, format!("warning: {warning}"));
    assert_eq!(
        sandbox.run("solve -q a --row-labels --strict", 3).stderr,
        format!("error: {warning}")
    );
    assert!(sandbox.run("solve a --id-key nmae", 0).stderr.contains("--id-key"));
    assert_eq!(sandbox.run("solve -q a b --no-header", 0).stderr, "");
    assert_eq!(sandbox.run("solve -q a b --no-header --shard 1/2", 0).stderr, "");
}

#[test]
fn text_after_the_last_grid_is_reported_if_it_could_be_one() {
    let sandbox = Sandbox::with(&[("a", "1,2\n\n3 kg,4 kg\n"), ("b", "1,2\n\nSource: us\n")]);
    let run = sandbox.run("solve -q a b", 3);
    assert_eq!(run.column("cost"), json!([3, null, 3]));
    assert!(run.stderr.starts_with("a:3: ") && run.stderr.lines().count() == 1, "{run:?}");
}

#[test]
fn a_name_cannot_start_a_workflow_command() {
    let sandbox = Sandbox::with(&[("::stop::x", "1,x"), ("d/##[error]\n::stop::x.csv", "1,x")]);
    for format in ["ndjson", "csv", "table", "github"] {
        let Run { stdout, stderr } =
            sandbox.run(&format!("solve ::stop::x d --format {format}"), 3);
        let mut lines = stdout.lines().chain(stderr.lines());
        assert!(!lines.any(|line| line.trim_start().starts_with("::stop")), "{format}");
        assert!(!stdout.contains("##[") && !stderr.contains("##["), "{format}");
    }
    let sandbox = Sandbox::with(&[("::a", "1"), ("d/b\n::c##[.csv", "2")]);
    sandbox.run("solve ::a d -o key.csv", 0);
    sandbox.run("check ::a d --expected key.csv", 0);
}
