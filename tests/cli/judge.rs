//! `pathsum judge`, with solvers that are right, wrong and unruly.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{MIXED, Run, Sandbox, npy};

fn with_solver() -> Sandbox {
    let sandbox = Sandbox::with(&[("solver.c", include_str!("solver.c"))]);
    Run::of(Command::new("cc").args(["solver.c", "-o", "solver"]).current_dir(sandbox.path("")), 0);
    sandbox
}

/// Judges a shell script on one grid, whose cost is 4.
#[track_caller]
fn judge_script(script: &str, flags: &str, exit_code: i32) -> (Value, Sandbox) {
    let sandbox = Sandbox::with(&[("a.json", "[[1,2],[5,1]]"), ("s.sh", script)]);
    let run = sandbox.run(&format!("judge a.json {flags} -- sh s.sh"), exit_code);
    (run.records().remove(0), sandbox)
}

#[test]
fn a_right_solver_passes_in_order() {
    let run = with_solver().run("judge -j 5 -- ./solver", 0);
    assert_eq!(run.column("index"), json!(Vec::from_iter(0..200)));
    assert_eq!(run.column("answer"), run.column("cost"));
    assert!(run.stderr.starts_with("200 grids: 200 passed, 0 failed"), "{}", run.stderr);
}

#[test]
fn each_classic_bug_is_caught_and_shrunk() {
    let sandbox = with_solver();
    for (bug, flags, most_cells) in [
        ("one-row", "", 2),
        ("one-column", "", 2),
        ("swapped", "", 2),
        ("greedy", "", 9),
        ("sentinel", "", 30),
        ("overflow", "--max 1000000000", 4),
    ] {
        let judge = format!("judge {flags} --fail-fast --save-failures f -- ./solver {bug}");
        let run = sandbox.run(&judge, 1);
        assert_eq!(run.records().last().unwrap()["verdict"], "wrong", "{bug}");
        // The saved grids have the right answers, and still break the solver.
        let smallest = sandbox.run("check f", 0).records().remove(0);
        let cells = smallest["rows"].as_u64().unwrap() * smallest["cols"].as_u64().unwrap();
        assert!(cells <= most_cells, "{bug}: {smallest}");
        let again = sandbox.run(&format!("judge f -- ./solver {bug}"), 1);
        assert_eq!(again.column("verdict"), json!(["wrong", "wrong"]), "{bug}");
    }
}

#[test]
fn the_printed_command_repeats_the_failure() {
    let sandbox = Sandbox::with(&[("it's $HOME.sh", "cat >> seen; echo 0")]);
    let mut judge = sandbox.command("judge --count 1 --size 2..5x3..5 --min 7 --send sized -- sh");
    let run = Run::of(judge.arg("it's $HOME.sh"), 1);
    assert!(
        run.stderr.contains("shrunk to 2x3:\n  the solver answered 0, but the right cost is 28")
    );
    sandbox.write("seen", "");
    let repeat = run.stderr.lines().find(|line| line.contains("printf")).unwrap();
    Run::of(&mut sandbox.shell(repeat), 0);
    assert_eq!(sandbox.text("seen"), "2 3\n7 7 7\n7 7 7\n");
}

#[test]
fn each_kind_of_failure_has_its_verdict() {
    for (script, verdict, message) in [
        ("echo 5", "wrong", "the solver answered 5, but the right cost is 4"),
        ("echo null", "wrong", "answered unreachable"),
        (r#"echo '{"cost": 4, "moves": "DR"}'"#, "wrong", "the solver's path costs 7"),
        (r#"echo '{"cost": 4, "path": [[0, 0], [1, 1]]}'"#, "wrong", "is not legal"),
        (r#"echo '{"cost": 4, "moves": "XY"}'"#, "unreadable", "the solver's move list"),
        ("echo 4; echo out of cheese >&2; exit 3", "crash", "ends: out of cheese"),
        ("kill -SEGV $$", "crash", "SIGSEGV"),
        ("echo four", "unreadable", "'four'"),
        ("echo 4,0", "unreadable", "'4,0'"),
        ("true", "unreadable", "printed nothing"),
        ("exec cat /dev/zero", "unreadable", "printed more than 64"),
    ] {
        let (record, _) = judge_script(script, "--timeout 100", 1);
        assert_eq!(record["verdict"], verdict, "{record}");
        assert!(record["message"].as_str().unwrap().contains(message), "{record}");
    }
    for script in [r#"echo '{"cost": 4, "moves": "RD"}'"#, r"printf 'thinking\r\n4.0\r\n\r\n'"] {
        assert_eq!(judge_script(script, "", 0).0["status"], "pass");
    }
}

#[test]
fn grids_are_sent_whole_from_any_format_and_need_not_be_read() {
    let sandbox = Sandbox::with(&[("s.sh", "cat >> seen; echo 3"), ("mixed", MIXED)]);
    let cells = [1f32, 2.0].map(f32::to_le_bytes).as_flattened().repeat(40);
    sandbox.write("stack.npy", npy("<f4", "40, 1, 2", &cells));
    sandbox.run("judge stack.npy --send csv -j 1 -- sh s.sh", 0);
    assert_eq!(sandbox.text("seen"), "1.0,2.0\n".repeat(40));

    sandbox.write("large.csv", ("0,".repeat(999) + "0\n").repeat(1000));
    sandbox.run("judge large.csv -- echo 0", 0);
    sandbox.write("count.sh", "test $(wc -c) = 2002002 && echo 0");
    sandbox.run("judge large.csv -- sh count.sh", 0);

    assert_eq!(
        sandbox.run("judge mixed -- echo 7", 3).column("status"),
        json!(["pass", "fail", "error"])
    );
    let missing = sandbox.run("judge mixed -- ./nowhere", 2);
    assert!(missing.stderr.starts_with("error: cannot run ./nowhere: "), "{}", missing.stderr);
}

#[test]
fn first_mistakes_get_hints() {
    let sandbox = Sandbox::with(&[("s.sh", "exit 1")]);
    for (command, exit_code, hint) in [
        ("judge -- s.sh", 2, "put ./ or its interpreter before"),
        ("judge --count 1 -- sh s.sh", 1, "try --send sized"),
        ("judge --count 9 --size 3x5 --band 0 -- echo null", 0, "no path in 9 of 9 grids"),
    ] {
        let run = sandbox.run(command, exit_code);
        assert!(run.stderr.contains(hint), "{command}: {}", run.stderr);
    }
}

#[test]
fn a_record_that_expects_another_cost_is_remarked_on() {
    let sandbox = Sandbox::with(&[("a", r#"{"grid":[[1,2]],"expected":9}"#)]);
    let warning =
        "the record expects 9, but it is 3; is a flag such as --moves or --blocked missing?";
    assert_eq!(sandbox.run("judge a -- echo 3", 0).column("warning"), json!([warning]));
}

/// Starts a child in its own group and one in a new session, and notes their ids.
#[cfg(target_os = "linux")]
const FORKS: &str = "sleep 900 & echo $! >> ids; setsid sleep 900 & echo $! >> ids; touch ready";

#[cfg(target_os = "linux")]
#[track_caller]
fn assert_none_is_left(sandbox: &Sandbox) {
    assert!(sandbox.text("ids").lines().count() >= 2);
    for id in sandbox.text("ids").lines() {
        let stat = std::fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
        assert!(stat.is_empty() || stat.contains(") Z "), "{stat}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn no_child_outlives_an_answer_a_timeout_or_a_signal() {
    assert_none_is_left(&judge_script(&format!("{FORKS}; echo 4"), "", 0).1);

    let sandbox = Sandbox::with(&[("a", "1"), ("s.sh", &format!("{FORKS}; wait"))]);
    let run = sandbox.run("judge a --timeout 2 -- sh s.sh", 1);
    assert_eq!(run.column("verdict"), json!(["timeout"]));
    assert_none_is_left(&sandbox);

    std::fs::remove_file(sandbox.path("ready")).unwrap();
    let judge = sandbox.spawn("judge a --timeout 900 -- sh s.sh");
    while !sandbox.path("ready").exists() {
        std::thread::sleep(Duration::from_millis(10));
    }
    Run::of(&mut sandbox.shell(&format!("kill -TERM {}", judge.id())), 0);
    assert_eq!(judge.wait_with_output().unwrap().stdout, b"");
    assert_none_is_left(&sandbox);
}
