//! A limit on memory is kept by refusing a grid, never by a crash.
#![cfg(target_os = "linux")]

use serde_json::json;

use crate::harness::{Run, Sandbox, npy};

#[track_caller]
fn is_refused(text: &str, flags: &str) {
    let sandbox = Sandbox::with(&[("a", text), ("tiny", "4")]);
    assert_eq!(sandbox.run(&format!("solve a -j2 {flags}"), 0).column("status"), json!(["ok"]));
    let run = sandbox.run(&format!("solve a tiny -j2 --max-memory 4MiB {flags}"), 3);
    assert_eq!(run.column("status"), json!(["error", "ok"]));
    assert!(run.stderr.contains("--max-memory"), "{}", run.stderr);
}

#[test]
fn widening_counts() {
    let ones = "1,".repeat(499) + "1\n";
    is_refused(
        &format!("{}{}{}\n", ones.repeat(499), "1,".repeat(499), i64::MAX),
        "--moves four-way",
    );
    is_refused(&format!("{}{}\n", "1,".repeat(200_000), i64::MAX), "");
}

#[test]
fn the_ends_of_a_thin_search_count() {
    is_refused(&"7\n".repeat(200_000), "--moves three-way");
}

#[test]
fn a_long_path_counts_and_is_written_whole() {
    is_refused(&"7\n".repeat(2_000_000), "--path=moves");
    let sandbox = Sandbox::with(&[("a", &"7\n".repeat(300_000))]);
    let path = sandbox.run("solve a --path", 0).column("path")[0].clone();
    assert_eq!(path.as_array().unwrap().len(), 300_000);
    let csv = sandbox.run("solve a --path --format csv", 0).stdout;
    assert!(csv.ends_with(&format!(",\"{path}\"\n")));
}

#[test]
fn the_default_limit_minds_the_address_space() {
    let sandbox = Sandbox::with(&[]);
    sandbox.write("a.npy", npy("|u1", "8000, 8000", &vec![1; 64_000_000]));
    let mut limited =
        sandbox.shell("ulimit -v 300000; exec $0 solve a.npy --moves four-way --path -j2");
    assert!(Run::of(&mut limited, 3).stderr.contains("--max-memory"));
}

#[test]
fn a_corridor_of_dear_cells_has_its_cost() {
    let (floor, gap) = ("4000,".repeat(49) + "4000\n", ["inf"; 49].join(","));
    let turns = format!("{floor}{gap},4000\n{floor}4000,{gap}\n").repeat(10) + &floor;
    let run = Sandbox::with(&[("a", &turns)]).run("solve a --moves four-way", 0);
    assert_eq!(run.column("cost"), json!([4000 * (21 * 50 + 20)]));
}
