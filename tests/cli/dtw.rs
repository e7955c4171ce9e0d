//! `pathsum dtw`: its inputs, its pairs and its outputs. The distances have property tests of their own.

use serde_json::{Value, json};

use crate::harness::{Sandbox, npy};

/// The squared distances are 4 from the first to the second, 25 to the third, and 9 between those two.
const ROWS: &str = "0,5,9\n0,0,5,7\n0,5,4\n";
const TS: &str = "@problemName Walks\n@classLabel true up down\n@data\n";

fn decimals(values: &[f64]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn pairs(sandbox: &Sandbox, arguments: &str, exit_code: i32) -> Value {
    let run = sandbox.run(&format!("dtw -q --metric squared {arguments}"), exit_code);
    run.records().iter().map(|it| json!([it["a"], it["b"], it["distance"]])).collect()
}

#[test]
fn every_layout_gives_the_same_distances() {
    let sandbox = Sandbox::with(&[
        ("ragged.csv", ROWS),
        ("padded.tsv", "0\t5\t9\tNaN\n0\t0\t5\t7\n0\t5\t4\t\n"),
        ("first.csv", "label,t0,t1,t2,t3\n1,0,5,9,\n2,0,0,5,7\n1,0,5,4,\n"),
        ("last.csv", "t0,t1,t2,t3,class\n0,5,9,,1\n0,0,5,7,2\n0,5,4,,1\n"),
        ("pandas.csv", ",0,1,2,3,label\n0,0,5,9,,1\n1,0,0,5,7,2\n2,0,5,4,,1\n"),
        ("pandas-first.csv", "label,0,1,2,3\nup,0,5,9,\nup,0,0,5,7\ndown,0,5,4,\n"),
        ("words.csv", "target,0,5,9\nother,0,0,5,7\ntarget,0,5,4\n"),
        ("Walks_TRAIN.txt", "  1.0e+00 0 5 9\n  2.0e+00 0 0 5 7\n  1.0e+00 0 5 4\n"),
        ("lists.ndjson", "[0,5,9]\n{\"id\":\"b\",\"series\":[0,0,5,7]}\n[[0],[5],[4]]\n"),
        ("walks.ts", &format!("# notes\r\n{TS}0,5,9,?:up\r\n\r\n0,0,5,7:up\r\n0,5,4:down")),
        ("each/1.csv", "0\n5\n9\n"),
        ("each/2.csv", "value\n0\n0\n5\n7\n"),
        ("each/3.txt", "0\n5\n4"),
    ]);
    let padded = decimals(&[0., 5., 9., f64::NAN, 0., 0., 5., 7., 0., 5., 4., f64::NAN]);
    sandbox.write("table.npy", npy("<f8", "3, 4", &padded));
    sandbox.write("stack.npy", npy("<f8", "3, 4, 1", &padded));
    for name in sandbox.entries() {
        let wanted = json!([[0, 1, 4.0], [0, 2, 25.0], [1, 2, 9.0]]);
        assert_eq!(pairs(&sandbox, &name, 0), wanted, "{name}");
    }
}

#[test]
fn what_could_be_read_two_ways_names_its_flag() {
    let last_labels =
        String::from_iter((0..8).map(|row| format!("0.5,1.5,{row}.25,{}\n", row % 2)));
    let counts = String::from_iter((0..8).map(|row| format!("{},{},40\n", row % 2, row * row)));
    let sandbox = Sandbox::with(&[
        ("counts.csv", &counts),
        ("first.csv", "1,0.5,0.25\n2,1.5,0.75\n"),
        ("last.csv", &last_labels),
        ("named.csv", "x,y\n1.5,2.5\n3.5,0.5\n"),
        ("Walks_TEST.tsv", "1\t5\t9\n2\t0\t5\n"),
    ]);
    sandbox.write("wide.npy", npy("<f8", "2, 1, 3", &decimals(&[0., 5., 9., 0., 5., 4.])));
    for (name, flag) in [
        ("first.csv", "--row-labels"),
        ("counts.csv", "--row-labels"),
        ("last.csv", "--no-row-labels"),
        ("named.csv", "--series rows"),
        ("wide.npy", "--channels first"),
    ] {
        let run = sandbox.run(&format!("dtw {name}"), 3);
        assert!(run.stderr.contains(flag) && !run.stdout.contains("distance"), "{run:?}");
        assert!(sandbox.run(&format!("dtw {name} {flag}"), 0).stdout.contains("distance"));
    }
    assert!(sandbox.run("solve Walks_TEST.tsv", 3).stderr.contains("pathsum dtw"));
}

#[test]
fn a_bad_series_costs_one_record_and_keeps_its_place() {
    for (line, why) in [
        ("0,?,4:up", "step 2 is missing"),
        ("0,inf,4:up", "column 2: 'inf' is infinite"),
        ("0,x,4:up", "'x' is not a number"),
        ("0,1:2,3,4:up", "channel 2 has 3 steps, but channel 1 has 2"),
        ("0,1:2,3:up", "the series has 2 channels"),
        ("?,?:up", "the series is empty"),
    ] {
        let sandbox = Sandbox::with(&[("a.ts", &format!("{TS}0,5,9:up\n{line}\n0,5,4:down\n"))]);
        assert_eq!(pairs(&sandbox, "a.ts", 3), json!([[1, null, null], [0, 2, 25.0]]), "{line}");
        let stderr = sandbox.run("dtw a.ts -o all.npy", 3).stderr;
        assert!(stderr.starts_with("a.ts:5: ") && stderr.contains(why), "{stderr}");
        let nan = f64::NAN;
        let matrix = decimals(&[0., nan, 5., nan, nan, nan, 5., nan, 0.]);
        assert_eq!(sandbox.bytes("all.npy"), npy("<f8", "3, 3", &matrix));
    }
}

#[test]
fn a_first_series_that_starts_with_a_gap_is_still_json() {
    let sandbox = Sandbox::with(&[("a.ndjson", "[NaN, 1]\n[0,5,9]\n[0,5,4]\n")]);
    assert_eq!(pairs(&sandbox, "a.ndjson", 3), json!([[0, null, null], [1, 2, 25.0]]));
}

#[test]
fn flags_choose_the_pairs() {
    let sandbox = Sandbox::with(&[("a.csv", ROWS), ("b.csv", "0,5,4\n0,5,9\n0,5,9\n")]);
    let paired = json!([[0, 0, 25.0], [1, 1, 4.0], [2, 2, 25.0]]);
    assert_eq!(pairs(&sandbox, "a.csv b.csv --paired", 0), paired);
    let nearest = json!([[0, 1, 0.0], [1, 1, 4.0], [2, 0, 0.0]]);
    assert_eq!(pairs(&sandbox, "a.csv b.csv --nearest 1", 0), nearest);
    let among_others = json!([[0, 1, 4.0], [1, 0, 4.0], [2, 1, 9.0]]);
    assert_eq!(pairs(&sandbox, "a.csv --nearest 1", 0), among_others);

    sandbox.write("word.csv", "5\n7\n");
    sandbox.write("long.csv", "0\n5\n8\n0\n5\n7\n1\n");
    let found = sandbox.run("dtw word.csv long.csv --subsequence --nearest 2 --path", 0);
    assert_eq!((found.column("b_start"), found.column("b_end")), (json!([4, 1]), json!([5, 2])));
    assert_eq!(found.column("path"), json!([[[0, 4], [1, 5]], [[0, 1], [1, 2]]]));
    let why = "--paired needs as many series in A as in B, but they have 3 and 1";
    sandbox.refuses("dtw a.csv word.csv --paired", why);
}

#[test]
fn the_accuracy_counts_first_neighbours() {
    let sandbox = Sandbox::with(&[("a.ts", &format!("{TS}0,5,9:up\n0,0,5,7:up\n0,5,4:down\n"))]);
    let run = sandbox.run("dtw a.ts --nearest 2 --summary totals.json", 0);
    assert!(run.stderr.ends_with("accuracy 66.7% (2 of 3)\n"), "{run:?}");
    let totals = sandbox.summary("totals.json");
    assert_eq!([&totals["pairs"], &totals["labelled"], &totals["correct"]], [6, 3, 2]);
}

#[test]
fn shards_and_threads_give_the_same_bytes() {
    let row = |row: usize| (0..20 + row % 7).map(move |col| (row * col % 11).to_string());
    let mut rows = Vec::from_iter((0..60).map(|index| Vec::from_iter(row(index)).join(",")));
    rows[31] = "1,,2".into();
    let sandbox = Sandbox::with(&[("a.csv", &rows.join("\n"))]);
    for flags in ["", "a.csv", "a.csv --paired", "--nearest 3 --band 10%", "--path=moves"] {
        let arguments = format!("dtw -q --no-header --no-row-labels a.csv {flags}");
        let whole = sandbox.run(&format!("{arguments} -j1"), 3).stdout;
        assert_eq!(sandbox.run(&format!("{arguments} -j7"), 3).stdout, whole);
        let shard = |shard| sandbox.command(&format!("{arguments} --shard {shard}/4")).output();
        let joined = (1..=4).flat_map(|number| shard(number).unwrap().stdout).collect();
        assert_eq!(String::from_utf8(joined).unwrap(), whole, "{flags}");
    }
}

#[test]
fn what_is_too_large_is_refused_and_the_old_output_stays() {
    let sandbox = Sandbox::with(&[("many.csv", &"0.5,1.5\n".repeat(2000)), ("all.npy", "old")]);
    let run = sandbox.run("dtw many.csv --max-memory 16M -o all.npy", 2);
    assert!(run.stderr.contains("the matrix"), "{run:?}");
    assert_eq!(sandbox.text("all.npy"), "old");
    sandbox.write("long.csv", "0.5\n".repeat(20_000));
    let run = sandbox.run("dtw long.csv long.csv --max-memory 16M --path", 3);
    assert!(run.stderr.contains("the path of this pair"), "{run:?}");
    sandbox.run("dtw long.csv long.csv --max-memory 16M --path --band 100", 0);
}

#[test]
fn one_pair_is_drawn() {
    let sandbox = Sandbox::with(&[("two.csv", "0,5,9\n0,0,5,7\n"), ("three.csv", ROWS)]);
    sandbox.run("dtw two.csv -o pair.png", 0);
    assert!(sandbox.bytes("pair.png").starts_with(b"\x89PNG"));
    sandbox.refuses("dtw three.csv -o more.png", "a picture shows one pair, but there are 3 pairs");
}
