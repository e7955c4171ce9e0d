//! `pathsum bench`.

use serde_json::json;

use crate::harness::{MIXED, Sandbox};

#[test]
fn bench_reports_each_solver_and_gates_on_the_speedup() {
    let sandbox = Sandbox::with(&[("a", MIXED)]);
    let run = sandbox.run("bench a --index 0 --runs 1 --threads 1,2 --min-speedup 0", 0);
    assert_eq!(run.column("solver"), json!(["scalar", "wavefront", "wavefront"]));
    assert_eq!(run.column("threads"), json!([1, 1, 2]));
    assert_eq!(run.column("cost"), json!([7, 7, 7]));
    assert_eq!(run.column("speedup")[0], 1.0);

    let slow = sandbox.run("bench --size 4x5 --cell u8 --runs 1 -j1 --min-speedup 1e9", 1);
    let shape = ["rows", "cols", "cell"].map(|field| slow.column(field));
    assert_eq!(shape, [json!([4, 4]), json!([5, 5]), json!(["u8", "u8"])]);
    assert_eq!(slow.stderr.rsplit_once(", ").unwrap().1, "is below --min-speedup 1000000000\n");
}

#[test]
fn lists_run_in_every_combination_and_are_plotted() {
    let sandbox = Sandbox::with(&[]);
    let run = sandbox.run("bench --size 4x5,6x5 --cell u8,f32 -j1 --runs 1 --plot p.svg", 0);
    assert_eq!(run.column("rows"), json!([4, 4, 4, 4, 6, 6, 6, 6]));
    assert_eq!(run.column("cell"), json!(["u8", "u8", "f32", "f32"].repeat(2)));
    let text = sandbox.text("p.svg");
    let svg = roxmltree::Document::parse(&text).unwrap();
    let labels: Vec<_> = svg.descendants().filter_map(|node| node.text()).map(str::trim).collect();
    for label in ["4x5", "6x5", "f32 wavefront, 1 thread", "By threads, at 6x5"] {
        assert!(labels.contains(&label), "{label}");
    }
}

#[test]
fn a_search_and_a_pipeline_are_named_for_what_they_are() {
    let sandbox = Sandbox::with(&[]);
    let search = sandbox.run("bench --size 9x9 --moves four-way -j 1,2 --runs 1", 0);
    assert_eq!(search.column("solver"), json!(["search", "search"]));
    for cell in ["u8", "i64", "f64"] {
        let bench = format!("bench --size 30x20 --cell {cell} -j 1,2 --runs 1");
        let cost = sandbox.run(&bench, 0).column("cost")[0].clone();
        for format in ["csv", "ndjson", "npy"] {
            let run = sandbox.run(&format!("{bench} --pipeline {format}"), 0);
            assert_eq!(run.column("solver"), json!(["pipeline", "pipeline", "read"]));
            assert_eq!(run.column("cost"), json!([cost, cost, null]));
        }
    }
}

#[test]
fn a_baseline_gates_only_the_same_case() {
    let (sandbox, bench) = (Sandbox::with(&[]), "bench --size 4x5 -j1 --runs 1");
    let gate = format!("{bench} --baseline base --max-slowdown 2");
    for (seconds, exit_code) in [(1e3, 0), (1e-15, 1)] {
        let mut records = sandbox.run(bench, 0).records();
        records.iter_mut().for_each(|record| record["min_seconds"] = seconds.into());
        records.iter_mut().for_each(|record| record["seconds"] = (9.0 * seconds).into());
        sandbox.write("base", format!("{}\n{}\n", records[0], records[1]));
        for record in sandbox.run(&gate, exit_code).records() {
            let ratio = record["min_seconds"].as_f64().unwrap() / seconds;
            assert_eq!(
                record["runs"].as_u64() > Some(1),
                exit_code == 1,
                "only a suspect is timed again"
            );
            assert_eq!(record["vs_baseline"], ratio);
        }
    }
    for other in ["--cell u8", "--moves diagonal", "--maximize", "--pipeline csv"] {
        let refusal = sandbox.run(&format!("{gate} {other}"), 2).stderr;
        assert!(refusal.starts_with("error: base has no record for 4x5 "), "{refusal}");
    }
    sandbox.run(&format!("{bench} --from left -o base.csv"), 0);
    let run = sandbox.run(&format!("{bench} --from left --baseline base.csv"), 0);
    assert!(run.records().iter().all(|record| record["vs_baseline"].is_f64()));
    sandbox.refuses(&format!("{gate} -o base"), "cannot write to base: the run reads it");
}

#[test]
fn a_dataset_is_timed_whole_with_its_flags() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1,X\n2,3\n"), ("d/b.ndjson", "[[1]]\n[[2,3]]\n")]);
    let bench = "bench d/ -j1,2 --runs 1 --path --blocked X";
    assert!(sandbox.run("bench d", 3).stderr.starts_with("d/a.csv:1: row 1, column 2: 'X' is not"));
    let run = sandbox.run(bench, 0);
    let fields = ["solver", "source", "grids", "cells", "path_flags"];
    let wanted = json!(["solve", "d", 3, 7, "--path=cells --blocked X"]);
    assert_eq!(json!(fields.map(|field| run.column(field)[1].clone())), wanted);
    assert_eq!(sandbox.run("bench d/b.ndjson -j1 --runs 1", 0).column("grids"), json!([2]));

    for saved in ["d/base.csv", "d/base.ndjson"] {
        sandbox.run(&format!("{bench} -o {saved}"), 0);
        let gate = format!("{} --baseline {saved} --max-slowdown 1e9", bench.replace("d/", "./d"));
        assert_eq!(sandbox.run(&gate, 0).stderr, "");
        assert!(sandbox.run(&format!("{gate} --glob a.*"), 2).stderr.contains("has no record"));
    }
}

#[test]
fn another_cpu_is_named_and_the_plot_shows_its_times() {
    let (sandbox, bench) = (Sandbox::with(&[]), "bench --size 4x5,6x5 -j1,2 --runs 2");
    let mut records = sandbox.run(bench, 0).records();
    records.iter_mut().for_each(|record| record["cpu"] = "Other 9000".into());
    sandbox.write("base", String::from_iter(records.iter().map(|it| format!("{it}\n"))));
    let run = sandbox.run(&format!("{bench} --baseline base --plot p.svg"), 0);
    assert_eq!(run.stderr.matches("base was timed on Other 9000").count(), 1);

    let text = sandbox.text("p.svg");
    let svg = roxmltree::Document::parse(&text).unwrap();
    let rings = svg.descendants().filter(|node| node.attribute("r") == Some("7"));
    let colours = Vec::from_iter(rings.map(|ring| ring.attribute("stroke").unwrap()));
    // Three contenders at each of two sizes, and then by threads.
    assert_eq!(colours, colours[..3].repeat(3));
    assert_eq!(std::collections::BTreeSet::from_iter(colours).len(), 3);
}
