//! Folders of `1.in` and `1.out`, in `check`, `judge` and `generate`.

use serde_json::{Value, json};

use crate::harness::Sandbox;

/// Reads a count of cases, then each grid of one row. It forgets to clear its sum if told to.
const SOLVER: &str = r#"NR > 1 && NR % 2 == 1 {
    if (!forgets) sum = 0
    for (col = 1; col <= NF; col++) { sum += $col; if ($col == 0) blocked = NR }
    print "Case #" (NR - 1) / 2 ": " (blocked == NR ? "NO PATH" : sum) }"#;

fn costs(text: &str, flags: &str, exit_code: i32) -> Value {
    Sandbox::with(&[("1.in", text)]).run(&format!("solve 1.in {flags}"), exit_code).column("cost")
}

#[test]
fn size_lines_and_counts_are_told_by_how_the_numbers_fit() {
    for (text, wanted) in [
        ("2 3\n1 2 3\n4 5 6\n", json!([12])),
        ("3 2\n1 2 3\n4 5 6\n", json!([12])),
        ("2 2\n1 2\n3 4", json!([7])),
        ("2\n1 2\n3 4\n", json!([7])),
        ("1\n5\n", json!([5])),
        ("1\n1\n5\n", json!([5])),
        ("1\n2\n1 2\n3 4\n", json!([7])),
        ("2\n2 2\n1 2\n3 4\n1 3\n1 2 3\n", json!([7, 6])),
        ("2\n2 2\n1 2\n2\n3 4\n5 6\n", json!([5, 13])),
        ("\u{feff}\r\n2 \r\n\r\n1 2\r\n1 2 \r\n\r\n2 1\r\n3\r\n4\r\n\r\n", json!([3, 7])),
        ("1 2\n1 2\n1 1\n9\n0 0\n", json!([3, 9])),
        ("1 3 1\n1 5 1\n", json!([6])),
    ] {
        assert_eq!(costs(text, "", 0), wanted, "{text:?}");
    }
    for text in ["5\n7 1\n", "2\n5\n7 1\n", "1\n2\n5\n7 1\n"] {
        assert_eq!(costs(text, "--moves triangle", 0), json!([6]), "{text:?}");
    }
    assert_eq!(costs("5 3\n1 2\n", "--input-format csv", 0), json!([8]));
}

#[test]
fn numbers_that_do_not_fit_are_an_error() {
    for (text, why) in [
        ("3\n1 2\n1 2\n1 1\n9\n", "the first line promises 3 cases, but there are only 2"),
        ("1\n1 2\n1 2\n1 1\n9\n", "the first line promises 1 case, but more lines follow them"),
        ("3 2\n1 2\n3 4\n", "the size line says 3 2, but it is followed by 2 rows of 2 cells"),
    ] {
        let run = Sandbox::with(&[("1.in", text)]).run("solve 1.in", 3);
        assert_eq!(run.records().last().unwrap()["message"], why);
    }
}

#[test]
fn every_test_needs_its_answers_and_every_answer_its_test() {
    let sandbox = Sandbox::with(&[
        ("t/1.in", "1 2\n1 2\n"),
        ("t/1.out", "3\n"),
        ("t/2.in", "1 2\n1 2\n"),
        ("t/2.ans", "4 5"),
        ("t/3.in", "1 1\n1\n"),
        ("t/4.out", "9\n"),
        ("t/a.out", "\u{7f}ELF 1 2"),
        ("t/own.json", r#"{"grid":[[4]],"expected":4}"#),
        ("t/src/config.h.in", "#define A"),
    ]);
    for flags in ["", "--cache cache", "--cache cache"] {
        let run = sandbox.run(&format!("check t {flags}"), 3);
        let sources = ["t/1.in", "t/2.in", "t/3.in", "t/own.json", "t/2.in", "t/4.out"];
        assert_eq!(run.column("source"), json!(sources));
        assert_eq!(run.column("status"), json!(["pass", "fail", "error", "pass", "fail", "fail"]));
    }
    sandbox.run("check t/1.in --cache cache", 0);
    sandbox.write("t/1.out", "2");
    sandbox.run("check t/1.in --cache cache", 1);
    sandbox.write("t/1.ans", "3");
    assert!(sandbox.run("check t/1.in", 3).stderr.contains("hold different answers"));
}

#[test]
fn the_answer_for_no_path_may_also_be_a_cost() {
    let sandbox =
        Sandbox::with(&[("1.in", "3\n1 1\n0\n1 1\n-1\n1 1\n5\n"), ("1.out", "-1\n-1\n-1\n")]);
    let statuses =
        |flags| sandbox.run(&format!("check 1.in --blocked 0 {flags}"), 1).column("status");
    assert_eq!(statuses("--unreachable -1"), json!(["pass", "pass", "fail"]));
    assert_eq!(statuses(""), json!(["fail", "pass", "fail"]));
    assert_eq!(
        sandbox.run("check 1.in --blocked 0", 1).stderr.matches("say --unreachable -1").count(),
        1
    );
}

#[test]
fn a_solver_gets_each_file_whole() {
    let sandbox = Sandbox::with(&[
        ("t/1.in", "3\n1 2\n1 2\n1 3\n1 0 1\n1 1\n4\n"),
        ("t/1.out", "Case #1: 3\nCase #2: NO PATH\nCase #3: 5\n"),
        ("solver.awk", SOLVER),
    ]);
    let judge = |solver: &str, exit_code| {
        let script = format!("$0 judge t --blocked 0 --unreachable 'NO PATH' -- {solver}");
        crate::harness::Run::of(&mut sandbox.shell(&script), exit_code)
    };
    let right = judge("awk -f solver.awk", 0);
    assert_eq!(right.column("answer"), json!([3, null, 4]));
    assert!(right.stderr.contains("the record expects 5, but it is 4; is a flag"), "{right:?}");
    let forgetful = judge("awk -v forgets=1 -f solver.awk", 1);
    assert_eq!(forgetful.column("verdict"), json!([null, null, "wrong"]));
    assert!(forgetful.stderr.contains("-f solver.awk < t/1.in\n"), "{forgetful:?}");
    assert!(judge("echo 4", 1).stderr.contains("the solver printed 1 answer for 3 cases"));
}

#[test]
fn generated_tests_pass_and_replace_none() {
    let sandbox = Sandbox::with(&[]);
    let flags = "--moves monotonic --unreachable IMPOSSIBLE";
    let generate = format!("generate --count 30 --pattern edge --size 1..4x1..4 --answers {flags}");
    sandbox.run(&format!("{generate} -o t/"), 0);
    sandbox.run(&format!("{generate} -o all.ndjson"), 0);
    let [from_folder, from_file] = ["t", "all.ndjson"].map(|input| {
        let mut costs = Vec::from_iter(
            sandbox
                .run(&format!("check {input} {flags}"), 0)
                .records()
                .iter()
                .map(|it| it["cost"].as_i64()),
        );
        costs.sort();
        costs
    });
    assert_eq!((from_folder.len(), from_folder[0], &from_folder), (30, None, &from_file));
    assert!(sandbox.run(&format!("{generate} -o t"), 2).stderr.contains("is there already"));
}

#[test]
fn walls_are_written_as_the_problem_writes_them() {
    let sandbox = Sandbox::with(&[("g.csv", "4,inf\n2,6\n")]);
    let generate = "generate --count 9 --pattern maze --size 5x6 --answers";
    for (wall, output) in [("-1", "t/"), ("-1", "t.ndjson"), ("X", "x.ndjson"), ("#", "x.csv")] {
        sandbox.run(&format!("{generate} --blocked-as {wall} -o {output}"), 0);
        sandbox.run(&format!("check {output} --blocked {wall}"), 0);
        assert_ne!(
            sandbox.command(&format!("check {output}")).output().unwrap().status.code(),
            Some(0)
        );
    }
    sandbox.refuses(
        &format!("{generate} --blocked-as 0"),
        "--blocked-as 0 is also a cost; change --min or --max",
    );

    sandbox.write("solver", "cat > got; echo 12");
    sandbox.run("judge g.csv --blocked-as -1 -- sh solver", 0);
    assert_eq!(sandbox.text("got"), "[[4,-1],[2,6]]\n");
    let refusal = sandbox.run("judge g.csv --blocked-as 2 -- sh solver", 2).stderr;
    assert!(refusal.contains("--blocked-as 2 is also a cost in a grid"), "{refusal}");
}
