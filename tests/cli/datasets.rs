//! Directories that hold containers and a `pathsum.toml`.

use serde_json::json;

use crate::harness::Sandbox;

const YARDS: &[u8] = include_bytes!("../../data/depots/yards.zip");
const YARD_OPTIONS: &str = include_str!("../../data/depots/pathsum.toml");

fn yards() -> Sandbox {
    let sandbox =
        Sandbox::with(&[("d/pathsum.toml", YARD_OPTIONS), ("d/a.csv", "5"), ("d/x.PNG", "")]);
    sandbox.write("d/yards.zip", YARDS);
    sandbox
}

#[test]
fn a_walk_takes_containers_only_when_asked() {
    let sandbox = yards();
    let run = sandbox.run("solve d --summary s", 0);
    assert_eq!(run.column("cost"), json!([5]));
    assert!(run.stderr.contains("(1 .png, 1 .zip); --all"), "{}", run.stderr);
    assert_eq!(sandbox.summary("s")["passed_over_by_extension"], json!({"png": 1, "zip": 1}));
    assert_eq!(sandbox.run("solve d --all", 0).column("cost"), json!([5, 9, 8]));
    assert_eq!(sandbox.run("solve d --glob *.zip", 0).column("cost"), json!([9, 8]));
    let shards =
        [1, 2].map(|shard| sandbox.run(&format!("solve d --all --shard {shard}/2"), 0).stdout);
    assert_eq!(shards.concat(), sandbox.run("solve d --all", 0).stdout);
}

#[test]
fn members_are_checked_against_earlier_results_and_answer_files() {
    let sandbox = yards();
    sandbox.run("solve d --all --keep n -o results.csv", 0);
    sandbox.write("answers/a.out", "5");
    sandbox.write("answers/yards/from-pandas/east.out", "9");
    sandbox.write("answers/yards.zip/sketches/west.out", "8");
    for expected in ["results.csv", "answers"] {
        for flags in ["", "--shard 1/2", "--shard 2/2", "--shard 9/9", "--glob !sketches"] {
            sandbox.run(&format!("check d --all --expected {expected} {flags}"), 0);
        }
    }
    sandbox.write(
        "results.csv",
        sandbox.text("results.csv") + "d/yards.zip/gone.csv,0,,ok,1,1,4,,,,\n",
    );
    assert_eq!(sandbox.run("check d --all --expected results.csv", 1).column("status")[3], "fail");
    assert!(sandbox.run("show d/yards.zip --index 1", 0).stdout.contains("west.csv: 2x2, cost 8"));
    assert!(sandbox.run("show d/yards.zip/sketches/west.csv", 0).stdout.contains("cost 8"));
}

#[test]
fn later_tables_win_and_the_command_line_wins_over_all() {
    let tables = "[[files]]\nglob = '*'\nskip-rows = 1\nblocked = [2, 'X']\n[[files]]\nglob = 'p/b.csv'\nblocked = []\n";
    let grid = "9,9\n1,2\n";
    let sandbox = Sandbox::with(&[
        ("d/pathsum.toml", tables),
        ("d/a.csv", grid),
        ("d/p/b.csv", grid),
        ("d/q/pathsum.toml", ""),
        ("d/q/c.csv", grid),
    ]);
    std::os::unix::fs::symlink("d/p", sandbox.path("link")).unwrap();
    std::os::unix::fs::symlink("d/p/b.csv", sandbox.path("other.csv")).unwrap();
    let costs = |arguments| sandbox.run(&format!("solve {arguments}"), 0).column("cost");
    assert_eq!(costs("d"), json!([null, 3, 12]));
    assert_eq!(costs("d/q/../p/b.csv link/b.csv other.csv"), json!([3, 3, 3]));
    assert_eq!(costs("d --skip-rows 0 --blocked 7"), json!([12, 12, 12]));
    assert_eq!(costs("d --no-config"), json!([12, 12, 12]));
}

#[test]
fn a_fault_in_the_options_stops_the_run_with_its_line() {
    for (line, why) in [
        ("heder = true", "unknown key 'heder'"),
        ("header = 1", "header: expected true or false"),
        ("decimal = 'dot'", "choose among point, comma"),
        ("encoding = 'utf9'", "encoding cannot be 'utf9'"),
        ("[[files]]", "needs a glob"),
        ("[other]", "unknown key 'other'"),
        ("header = ", ""),
    ] {
        let sandbox = Sandbox::with(&[
            ("pathsum.toml", &format!("[[files]]\nglob = '*'\n{line}\n")),
            ("a", "1"),
        ]);
        let stderr = sandbox.run("solve a", 2).stderr;
        assert!(stderr.starts_with("error: pathsum.toml:3: ") && stderr.contains(why), "{stderr}");
    }
}

#[test]
fn kept_text_stays_text() {
    let sandbox = Sandbox::with(&[("a", r#"{"grid":[[1]],"n":-5,"t":"=1\n::error \u001b"}"#)]);
    let solve = |flags| sandbox.run(&format!("solve a -q --keep n --keep t {flags}"), 0);
    assert_eq!(solve("").column("meta"), json!([{"n": -5, "t": "=1\n::error \u{1b}"}]));
    assert!(solve("--format csv").stdout.ends_with(",-5,\"'=1\n'::error \u{1b}\"\n"));
    assert!(solve("--format table").stdout.ends_with("n=-5 t==1\\n::error \\u{1b}\n"));
    assert!(solve("--keep typo").stderr.contains("warning: no record has 'typo'"));
}
