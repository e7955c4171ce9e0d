//! What goes wrong around a run loses no data and never gives a wrong cost.

use std::fs::{self, File, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox, npy};

const ANSWER: &str =
    "{\"source\":\"a\",\"index\":0,\"status\":\"ok\",\"rows\":1,\"cols\":1,\"cost\":1}\n";

/// More than a pipe holds, so a write of it returns only once the run is under way.
fn many_grids() -> String {
    "[[1,2],[3,4]]\n".repeat(100_000)
}

#[test]
fn output_appears_whole_and_keeps_its_mode() {
    let sandbox = Sandbox::with(&[("out", "old")]);
    fs::set_permissions(sandbox.path("out"), Permissions::from_mode(0o604)).unwrap();
    let mut child = sandbox.spawn("solve -q -o out");
    child.stdin.as_ref().unwrap().write_all(many_grids().as_bytes()).unwrap();
    assert_eq!(sandbox.text("out"), "old");
    assert_eq!(child.wait().unwrap().code(), Some(0));
    assert_eq!(sandbox.text("out").lines().count(), 100_000);
    assert_eq!(fs::metadata(sandbox.path("out")).unwrap().permissions().mode() & 0o777, 0o604);
    assert_eq!(sandbox.entries(), ["out"]);
}

#[test]
fn new_output_has_the_mode_of_any_new_file() {
    let sandbox = Sandbox::with(&[("a", "1")]);
    sandbox.run("solve a -o out", 0);
    let mode = |name| fs::metadata(sandbox.path(name)).unwrap().permissions().mode();
    assert_eq!(mode("out"), mode("a"));
}

#[test]
fn a_run_with_no_grid_leaves_the_old_output() {
    let sandbox = Sandbox::with(&[("empty", ""), ("out", "old")]);
    sandbox.run("solve empty -o out", 2);
    assert_eq!(sandbox.text("out"), "old");
    assert_eq!(sandbox.entries(), ["empty", "out"]);
}

#[test]
fn links_and_fifos_are_written_through() {
    let sandbox = Sandbox::with(&[("a", "1"), ("target", "old")]);
    symlink("target", sandbox.path("link")).unwrap();
    sandbox.run("solve a -o link", 0);
    assert!(sandbox.path("link").is_symlink());
    assert_eq!(sandbox.text("target"), ANSWER);

    let fifo = sandbox.path("fifo");
    Run::of(Command::new("mkfifo").arg(&fifo), 0);
    let reader = thread::spawn(|| fs::read_to_string(fifo).unwrap());
    sandbox.run("solve a -o fifo", 0);
    assert!(fs::metadata(sandbox.path("fifo")).unwrap().file_type().is_fifo());
    assert_eq!(reader.join().unwrap(), ANSWER);
}

#[test]
fn a_run_that_fails_fast_waits_for_no_later_input() {
    let sandbox = Sandbox::with(&[("bad", "[[1],[]]"), ("empty", "")]);
    Run::of(Command::new("mkfifo").arg(sandbox.path("fifo")), 0);
    for threads in [1, 2] {
        let script = format!(
            "exec timeout 60 $0 solve bad empty fifo --fail-fast -j{threads} --summary totals"
        );
        Run::of(&mut sandbox.shell(&script), 3);
        assert_eq!(sandbox.summary("totals")["warnings"], 0);
    }
}

#[test]
fn no_output_overwrites_what_the_run_reads() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("key", ANSWER)]);
    symlink("d/a.csv", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("d/a.csv"), sandbox.path("hard")).unwrap();
    for flag in ["-o", "--summary", "--junit", "--save-costs"] {
        for name in ["d/a.csv", "d/../d/a.csv", "soft", "hard"] {
            let why = format!("cannot write to {name}: it is the input d/a.csv");
            sandbox.refuses(&format!("check d/a.csv {flag} {name}"), &why);
            sandbox.refuses(&format!("check d {flag} {name}"), &why);
        }
        let why = "cannot write to key: the run reads it";
        sandbox.refuses(&format!("check d --expected key {flag} key"), why);
    }
    for flag in ["-o", "--save-costs"] {
        let why = "cannot write to soft: it is the input d/a.csv";
        sandbox.refuses(&format!("show d/a.csv {flag} soft"), why);
    }
    let stdin = File::open(sandbox.path("d/a.csv")).unwrap();
    let redirected = Run::of(sandbox.command("solve -o d/a.csv").stdin(stdin), 2);
    assert_eq!(redirected.stderr, "error: cannot write to d/a.csv: it is the input -\n");
    assert_eq!([sandbox.text("d/a.csv"), sandbox.text("key")], ["1", ANSWER]);
}

#[test]
fn no_output_replaces_a_grid_that_the_run_does_not_read() {
    let sandbox = Sandbox::with(&[("a.csv", "# expected: 1\n1")]);
    let why =
        |name| format!("cannot write to {name}: it holds a grid; remove it, or name another file");
    for grid in [
        &b"4,1\n2,6\n"[..],
        b"a,b,c\n4,X,1\n",
        b"{\"costs\": [\n  [4, 1]]}",
        b"{\"input\": \"1 2\\n4 1\"}",
        &npy("|u1", "1, 1", &[4]),
        include_bytes!("../../data/depots/yards.zip"),
    ] {
        sandbox.write("g", grid);
        for command in ["solve a.csv -o", "solve a.csv --save-costs", "show a.csv -o"] {
            sandbox.refuses(&format!("{command} g"), &why("g"));
        }
        assert_eq!(sandbox.bytes("g"), grid);
    }
    sandbox.write("g.svg", "4,1\n2,6\n");
    for command in [
        "check a.csv --summary g.svg",
        "check a.csv --junit g.svg",
        "show a.csv --save-costs g.svg",
        "bench --size 2x2 -o g.svg",
        "bench --size 2x2 --plot g.svg",
        "judge --save-failures g.svg -- false",
    ] {
        sandbox.refuses(command, &why("g.svg"));
    }
    sandbox.write("g", include_bytes!("../../data/depots/routes.parquet"));
    sandbox.refuses("generate -o g", &why("g"));
}

#[test]
fn an_output_replaces_its_own_kind_and_what_holds_no_grid() {
    let sandbox = Sandbox::with(&[("a.csv", "1")]);
    for command in [
        "generate -o g.csv.gz",
        "generate -o g.npy",
        "generate -o g.ndjson",
        "solve a.csv --save-costs c.npy",
        "show a.csv -o p.png",
        "bench --size 2x2 --runs 1 -o b.csv --plot b.svg",
    ] {
        (0..2).for_each(|_| drop(sandbox.run(command, 0)));
    }
    for text in ["", "old", "notes from the run of last week\n", "{\"name\": \"x\", \"n\": [1, 2]}"]
    {
        sandbox.write("out", text);
        sandbox.run("solve a.csv -o out", 0);
    }
}

#[test]
fn two_outputs_cannot_share_a_name() {
    let sandbox = Sandbox::with(&[("a", "1")]);
    sandbox.refuses("solve a -o out --summary ./out", "cannot write to ./out: two outputs name it");
    assert_eq!(sandbox.entries(), ["a"]);
}

#[test]
fn a_walk_leaves_out_its_own_results_and_the_expected_file() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1")]);
    for _ in 0..2 {
        sandbox.run("solve d -o d/out.csv --summary d/totals.json", 0);
        assert_eq!(sandbox.summary("d/totals.json")["grids"], 1);
    }
    let run = sandbox.run("check d --expected d/out.csv --summary d/totals.json", 0);
    assert_eq!(run.column("source"), json!(["d/a.csv"]));
}

#[test]
#[cfg(target_os = "linux")]
fn a_signal_leaves_the_old_output_and_no_litter() {
    for (name, number) in [("HUP", 1), ("INT", 2), ("QUIT", 3), ("TERM", 15)] {
        let sandbox = Sandbox::with(&[("out", "old")]);
        // A test run in the background may itself have been told to ignore some.
        let script = "ulimit -c 0; exec env --default-signal $0 solve -q -o out --summary totals";
        let mut child = sandbox.shell(script).stdin(Stdio::piped()).spawn().unwrap();
        // Held open, or the run could end before the signal lands.
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(many_grids().as_bytes()).unwrap();
        Run::of(Command::new("kill").args(["-s", name, &child.id().to_string()]), 0);
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert_eq!(sandbox.entries(), ["out"]);
        assert_eq!(sandbox.text("out"), "old");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_reported() {
    let sandbox = Sandbox::with(&[("a", "1")]);
    for arguments in ["solve a", "generate", "show a", "completions bash", "man"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(
            Run::of(sandbox.command(arguments).stdout(full), 2).stderr,
            "error: cannot write to standard output: No space left on device\n"
        );
    }
}

#[test]
fn a_closed_pipe_exits_141_in_silence() {
    let sandbox = Sandbox::with(&[("a", &many_grids())]);
    for arguments in ["solve a --progress none", "generate --count 100000"] {
        let mut child = sandbox.spawn(arguments);
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(141), vec![]), "{arguments}");
    }
}

#[test]
fn a_co_process_gets_each_answer_before_it_asks_again() {
    let json = ["[[7]]\n", "[[1,2],[3]]\n", "{\"grid\":[[1,2]]}\n"];
    let csv = ["7\n\n", "1,2\n3\n\n", "# id: c\n1,2\n\n"];
    for (arguments, grids) in [("solve -j1", json), ("solve -j3", json), ("solve -j3", csv)] {
        let sandbox = Sandbox::with(&[]);
        let mut child = sandbox.spawn(arguments);
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || lines.try_for_each(|line| sender.send(line.unwrap())));
        for (grid, cost) in grids.into_iter().zip([json!(7), Value::Null, json!(3)]) {
            child.stdin.as_ref().unwrap().write_all(grid.as_bytes()).unwrap();
            // The limit only turns a hang into a failure.
            let answer = answers.recv_timeout(Duration::from_secs(60)).expect(grid);
            assert_eq!(serde_json::from_str::<Value>(&answer).unwrap()["cost"], cost);
        }
        assert_eq!(child.wait().unwrap().code(), Some(3));
    }
}

#[test]
fn a_link_loop_is_walked_once_and_a_broken_link_costs_one_record() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("d/z.csv", "2")]);
    symlink(".", sandbox.path("d/loop")).unwrap();
    assert_eq!(sandbox.run("solve d", 0).column("cost"), json!([1, 2]));
    symlink("gone", sandbox.path("d/broken.csv")).unwrap();
    let run = sandbox.run("solve d -q", 3);
    assert_eq!(run.column("cost"), json!([1, null, 2]));
    assert_eq!(run.stderr, "d/broken.csv: cannot open: No such file or directory\n");
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf8_are_read_and_listed_unchanged() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let sandbox = Sandbox::with(&[]);
    sandbox.write(OsStr::from_bytes(b"d/caf\xe9.csv"), "5");
    let run = sandbox.run("solve d -q", 0);
    assert_eq!(run.column("source"), json!([r"d/caf\xe9.csv"]));
    assert_eq!(run.column("cost"), json!([5]));
    let listed = sandbox.command("solve d --list-files").output().unwrap().stdout;
    assert_eq!(listed, b"d/caf\xe9.csv\0");
    sandbox.write("list", listed);
    assert_eq!(sandbox.run("solve -q --files-from list", 0), run);
}

#[test]
fn an_absurd_npy_shape_costs_one_record() {
    let sandbox = Sandbox::with(&[("next", "1")]);
    for shape in ["4000000000, 4000000000", "1, 99999999999999", "99999999999999, 2, 2"] {
        sandbox.write("a.npy", npy("<i8", shape, &[0; 8]));
        assert_eq!(sandbox.run("solve a.npy next", 3).column("cost"), json!([null, 1]), "{shape}");
    }
}

#[test]
fn a_truncated_archive_gives_its_unfinished_grid_no_cost() {
    let sandbox = Sandbox::with(&[("next", "1")]);
    for name in ["a.csv.gz", "a.csv.zst"] {
        sandbox.run(&format!("generate --size 300x300 -o {name}"), 0);
        let whole = sandbox.bytes(name);
        sandbox.write(name, &whole[..whole.len() * 3 / 4]);
        assert_eq!(sandbox.run(&format!("solve {name} next"), 3).column("cost"), json!([null, 1]));
    }
}

#[test]
fn likely_slips_get_a_hint() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1")]);
    for (command, exit_code, hint) in [
        ("solve --path moves d", 2, "did you mean --path=moves?"),
        ("solve d -o out.tsv", 0, "warning: out.tsv will hold NDJSON"),
        ("show d/a.csv -o out.svg", 0, "warning: out.svg will hold PNG"),
        ("solve d -o d/results.csv", 0, "1 ok"),
        ("solve d --all", 3, "if this file holds earlier results"),
    ] {
        let stderr = sandbox.run(command, exit_code).stderr;
        assert!(stderr.contains(hint), "{command}: {stderr}");
    }
}

#[test]
fn only_a_file_of_results_is_replaced_in_an_input_directory() {
    let record = "{\"source\":\"web\",\"grid\":[[1,2]]}\n";
    for (name, text) in [
        ("d/cases.ndjson", record),
        ("d/mixed.ndjson", &format!("{ANSWER}{record}")),
        ("d/cases.csv", "source,index,id,status,grid\nweb,0,a,new,[[1]]\n"),
        ("d/totals.json", "{\"grids\":[[[1]]]}"),
        ("d/notes.md", "words"),
    ] {
        let sandbox = Sandbox::with(&[("d/a.csv", "1"), (name, text)]);
        sandbox.run(&format!("solve d -o {name}"), 2);
        assert_eq!(sandbox.text(name), text);
    }
    let sandbox = Sandbox::with(&[("d/a.csv", "# expected: 2\n1")]);
    for format in ["ndjson", "csv", "table", "github"].repeat(2) {
        sandbox.run(&format!("check d --path --format {format} -o d/out.txt --junit d/r.xml"), 1);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn outputs_are_replaced_together_or_not_at_all() {
    let records = "{\"grid\":[[1]],\"expected\":1}\n".repeat(200);
    let sandbox = Sandbox::with(&[("a", &records), ("out", "old"), ("totals", "old")]);
    Run::of(&mut sandbox.shell("ulimit -f 4; exec $0 solve a -o out --summary totals"), 2);
    sandbox.run("check a -o out --summary totals --junit /dev/full", 2);
    assert_eq!([sandbox.text("out"), sandbox.text("totals")], ["old", "old"]);
    assert_eq!(sandbox.entries(), ["a", "out", "totals"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_ignored_signal_stays_ignored() {
    let sandbox = Sandbox::with(&[]);
    let mut nohup = sandbox.shell("trap '' HUP; exec $0 solve -q -o out");
    let mut child = nohup.stdin(Stdio::piped()).spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(many_grids().as_bytes()).unwrap();
    Run::of(Command::new("kill").args(["-s", "HUP", &child.id().to_string()]), 0);
    child.stdin.as_ref().unwrap().write_all(many_grids().as_bytes()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(0));
}

#[test]
fn a_signal_works_while_standard_error_is_full() {
    let sandbox = Sandbox::with(&[]);
    let (_unread, mut full) = std::io::pipe().unwrap();
    let mut command = sandbox.command("solve -o out");
    let command = command.stdin(Stdio::piped()).stderr(full.try_clone().unwrap());
    thread::spawn(move || full.write_all(&vec![0; 1 << 24]));
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(many_grids().as_bytes()).unwrap();
    Run::of(Command::new("kill").arg(child.id().to_string()), 0);
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!(sandbox.entries(), [""; 0]);
}

#[test]
#[cfg(target_os = "linux")]
fn as_process_one_a_signal_gives_its_exit_code() {
    const UNSHARE: &str = "unshare --user --map-root-user --pid --fork";
    let sandbox = Sandbox::with(&[]);
    if !sandbox.shell(&format!("{UNSHARE} true")).status().unwrap().success() {
        return eprintln!("skipped: this system does not allow a namespace of processes");
    }
    let mut container = sandbox.shell(&format!("exec {UNSHARE} $0 solve -q -o out"));
    let mut child = container.stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(many_grids().as_bytes()).unwrap();
    Run::of(Command::new("pkill").args(["-P", &child.id().to_string()]), 0);
    assert_eq!(child.wait().unwrap().code(), Some(143));
    assert_eq!(sandbox.entries(), [""; 0]);
}

#[test]
fn what_a_walk_cannot_see_is_reported() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("d/sub/inner/b.csv", "2")]);
    symlink("unmounted", sandbox.path("d/more")).unwrap();
    assert!(
        sandbox.run("solve d", 0).stderr.starts_with("warning: d/more: the link leads nowhere")
    );
    sandbox.run("solve d --strict", 3);
    sandbox.run("solve d --strict --glob !more", 0);

    let mode = |name, mode| fs::set_permissions(sandbox.path(name), Permissions::from_mode(mode));
    // Root may enter anything, and nobody else may reach the program where it was built.
    Run::of(&mut sandbox.shell("cp $0 pathsum"), 0);
    mode("", 0o755).and(mode("d/sub", 0o644)).unwrap();
    let mut command = Command::new(sandbox.path("pathsum"));
    command.args(["solve", "d"]).current_dir(sandbox.path(""));
    if fs::metadata(sandbox.path("d")).unwrap().uid() == 0 {
        command.uid(65534);
    }
    let run = Run::of(&mut command, 3);
    mode("d/sub", 0o755).unwrap();
    assert!(run.stderr.contains("d/sub/inner: cannot open: Permission denied"), "{run:?}");
}

#[test]
fn an_output_that_is_named_for_another_format_gets_a_warning() {
    let sandbox = Sandbox::with(&[("a.csv", "1,2\n")]);
    for (command, warning) in [
        ("generate -o g.parquet", "g.parquet will hold NDJSON"),
        ("solve a.csv -o r.png", "r.png will hold NDJSON"),
        ("solve a.csv --save-costs c.csv", "c.csv will hold NPY"),
    ] {
        assert!(sandbox.run(command, 0).stderr.contains(warning), "{command}");
    }
    assert_eq!(sandbox.run("solve -q a.csv -o r.csv.gz --save-costs c.npy", 0).stderr, "");
}
