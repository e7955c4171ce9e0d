//! A run with `--cache` gives what a fresh one does.

use std::fs;
use std::io::{BufRead, BufReader};

use crate::harness::{MIXED, Run, Sandbox};

/// Returns the number of files that came from the cache.
#[track_caller]
fn cached_files(sandbox: &Sandbox, command: &str, exit_code: i32) -> u64 {
    let fresh = sandbox.run(&format!("{command} -q --summary fresh"), exit_code);
    assert_eq!(
        sandbox.run(&format!("{command} -q --summary cached --cache d/c"), exit_code),
        fresh
    );
    let (mut fresh, cached) = (sandbox.summary("fresh"), sandbox.summary("cached"));
    fresh["cached"] = cached["cached"].clone();
    for passed_over in ["passed_over", "passed_over_by_extension"] {
        // The fresh run walks through the cache.
        fresh[passed_over] = cached[passed_over].clone();
    }
    assert_eq!(cached, fresh);
    cached["cached"].as_u64().unwrap()
}

#[test]
fn only_what_changed_is_solved_again() {
    let claim = r#"{"grid":[[1,2],[0.5,1]],"expected":2.5,"moves":"RD","n":[7]}"#;
    let sandbox = Sandbox::with(&[
        ("d/a.json", MIXED),
        ("d/b.csv", "0,1,2\n"),
        ("d/c.json", claim),
        ("d/e.csv", ""),
    ]);
    for command in [
        "solve d --path --keep n",
        "check d --format csv",
        "solve d --strict",
        "solve d --maximize",
    ] {
        assert_eq!([0, 0].map(|_| cached_files(&sandbox, command, 3)), [0, 4], "{command}");
    }
    let modified = fs::metadata(sandbox.path("d/b.csv")).unwrap().modified().unwrap();
    sandbox.write("d/b.csv", "0,1,3\n");
    fs::File::options()
        .write(true)
        .open(sandbox.path("d/b.csv"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(cached_files(&sandbox, "solve d --maximize", 3), 3);
    sandbox.write("d/pathsum.toml", "[[files]]\nglob = '*.csv'\nblocked = 3");
    assert_eq!(cached_files(&sandbox, "solve d --maximize", 3), 2);
}

#[test]
fn a_damaged_entry_is_ignored() {
    let sandbox = Sandbox::with(&[("d/a.csv", "70707")]);
    cached_files(&sandbox, "solve d", 0);
    let mut entries = fs::read_dir(sandbox.path("d/c")).unwrap().map(|entry| entry.unwrap().path());
    let entry = entries.find(|path| path.is_file()).unwrap();
    let whole = fs::read_to_string(&entry).unwrap();
    for damaged in [&whole.replace("70707", "70708"), &whole[..whole.len() - 1], ""] {
        fs::write(&entry, damaged).unwrap();
        assert_eq!(cached_files(&sandbox, "solve d", 0), 0);
    }
    assert_eq!(cached_files(&sandbox, "solve d", 0), 1);
}

#[test]
fn a_killed_run_resumes() {
    let sandbox = Sandbox::with(&[]);
    for file in 0..20 {
        sandbox.write(format!("d/{file:02}.json"), format!("[[{file}]]\n").repeat(3000));
    }
    // It cannot get far beyond what is read from it.
    let mut child = sandbox.spawn("solve d --cache d/c");
    let mut results = BufReader::new(child.stdout.take().unwrap()).lines();
    results.nth(30_000).unwrap().unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    assert!((10..20).contains(&cached_files(&sandbox, "solve d", 0)));
}

#[test]
fn two_runs_may_share_a_cache() {
    let sandbox = Sandbox::with(&[]);
    (0..200).for_each(|file| sandbox.write(format!("d/{file}.csv"), file.to_string()));
    let script = "$0 solve -q d --cache c >one & $0 solve -q d --cache c >two; wait";
    assert_eq!(Run::of(&mut sandbox.shell(script), 0).stderr, "");
    let fresh = sandbox.run("solve d", 0).stdout;
    assert_eq!([sandbox.text("one"), sandbox.text("two")], [fresh.clone(), fresh]);
}

#[test]
fn a_remembered_warning_keeps_its_source_after_an_archive() {
    let sandbox = Sandbox::with(&[("d/b.csv", "")]);
    let command = "solve d -j1 --all --glob !sketches";
    for padding in ["", "\0"] {
        let archive = include_bytes!("../../data/depots/yards.zip");
        sandbox.write("d/a.zip", [archive, padding.as_bytes()].concat());
        assert_eq!(cached_files(&sandbox, command, 0), padding.len() as u64);
    }
}

#[test]
fn globs_and_tables_count_only_for_the_files_that_they_could_change() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1,2\n"), ("d/b.csv", "3,4\n")]);
    sandbox.write("d/yards.zip", include_bytes!("../saved/depots/yards.zip"));
    let cached = |flags: &str| {
        let run =
            |more| sandbox.command(&format!("solve d {flags} {more}")).output().unwrap().stdout;
        assert_eq!(run("--cache cache --summary totals"), run(""), "{flags}");
        sandbox.summary("totals")["cached"].clone()
    };
    let table = |glob| format!("[[files]]\nglob = '{glob}'\nblocked = ['4', 'X']\n");
    assert_eq!(cached(""), 0);
    assert_eq!(cached("--glob *.csv --glob !sketches"), 2);
    sandbox.write("d/pathsum.toml", table("b.csv"));
    assert_eq!(cached(""), 2);
    sandbox.write("d/pathsum.toml", table("b.csv") + &table("yards.zip/sketches"));
    assert_eq!(cached(""), 2);
    assert_eq!(cached(""), 3);
}
