//! Directories that hold containers and a `pathsum.toml`.

use parquet::data_type::Int64Type;
use parquet::file::writer::SerializedFileWriter;
use serde_json::json;

use crate::harness::Sandbox;

const YARDS: &[u8] = include_bytes!("../../data/depots/yards.zip");
const ROUTES: &[u8] = include_bytes!("../../data/depots/routes.parquet");
const YARD_OPTIONS: &str = include_str!("../../data/depots/pathsum.toml");

fn yards() -> Sandbox {
    let sandbox =
        Sandbox::with(&[("d/pathsum.toml", YARD_OPTIONS), ("d/a.csv", "5"), ("d/x.PNG", "")]);
    sandbox.write("d/yards.zip", YARDS);
    sandbox
}

#[test]
fn a_walk_takes_every_format() {
    let sandbox = yards();
    let run = sandbox.run("solve d --summary s", 0);
    assert_eq!(run.column("cost"), json!([5, 9, 8]));
    let ending = "; options from d/pathsum.toml; 1 other file passed over (1 .png)\n";
    assert!(run.stderr.ends_with(ending), "{}", run.stderr);
    assert_eq!(sandbox.summary("s")["passed_over_by_extension"], json!({"png": 1}));
    assert!(!sandbox.run("solve d/a.csv", 0).stderr.contains("pathsum.toml"));
    let costs = |glob| sandbox.run(&format!("solve d --strict --glob {glob}"), 0).column("cost");
    assert_eq!(["*.zip", "west.*", "a.csv"].map(costs), [json!([9, 8]), json!([8]), json!([5])]);
    for name in ["e/a.pq", "e/b.parq", "e/c.parquet.gzip", "e/~$locked.xlsx"] {
        sandbox.write(name, ROUTES);
    }
    assert_eq!(sandbox.run("solve e", 0).records().len(), 6);
}

#[test]
fn every_output_is_passed_over_unless_it_is_named() {
    let sandbox = Sandbox::with(&[("d/a.csv", "# expected: 2\n1"), ("d/README.txt", "7")]);
    for (format, name) in
        [("ndjson", "json.gz"), ("csv", "csv"), ("table", "txt"), ("github", "tsv")]
    {
        let reports = "--summary d/totals.json --junit d/junit.txt";
        sandbox
            .run(&format!("check d --path --keep n --format {format} -o d/r.{name} {reports}"), 1);
    }
    for (format, name) in [("ndjson", "json"), ("csv", "csv"), ("table", "txt")] {
        sandbox.run(&format!("bench --size 2x2 --runs 1 -j1 --format {format} -o d/b.{name}"), 0);
    }
    for cache in ["", "--cache c", "--cache c"] {
        let run = sandbox.run(&format!("solve d {cache}"), 0);
        assert_eq!(run.column("source"), json!(["d/a.csv"]));
        assert!(run.stderr.contains("(9 of results, 1 README or LICENSE)"), "{}", run.stderr);
    }
    sandbox.run("solve d/r.json.gz --cache c", 3);
    sandbox.run("solve d --all --cache c", 3);
    assert_eq!(sandbox.run("solve d --list-files", 0).stdout, "d/a.csv\0");
    assert_eq!(sandbox.run("solve d --all --list-files", 0).stdout.matches('\0').count(), 11);

    sandbox.write("e/mixed.json", sandbox.text("d/totals.json") + "[[4]]\n");
    assert_eq!(sandbox.run("solve e", 3).column("cost"), json!([null, 4]));
}

#[test]
fn the_results_of_one_shard_do_not_move_the_next() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("d/b.csv", "2")]);
    sandbox.run("solve d --shard 1/2 -o d/0.ndjson", 0);
    assert_eq!(sandbox.run("solve d --shard 2/2", 0).column("cost"), json!([2]));
}

#[test]
fn skipped_files_are_listed_and_not_missed() {
    let sandbox = yards();
    sandbox.write("d/old/b.csv", "6");
    sandbox.write("d/old/c.csv", "7");
    sandbox.run("solve d -o before", 0);
    let skip = |glob, yes| format!("[[files]]\nglob = '{glob}'\nskip = {yes}\n");
    let tables = [YARD_OPTIONS, &skip("old", true), &skip("old/c.csv", false)].concat();
    sandbox.write("d/pathsum.toml", &tables);
    assert_eq!(sandbox.run("check d --expected before", 0).column("cost"), json!([5, 7, 9, 8]));
    sandbox.write("d/pathsum.toml", tables + &skip("*/sketches", true));
    assert_eq!(sandbox.run("solve d --all d/old/b.csv", 0).column("cost"), json!([5, 7, 9, 6]));
    sandbox.write("d/_temporary/e.csv", "1");
    sandbox.write("d/r.json", sandbox.text("before"));
    assert_eq!(
        sandbox.run("solve d --list-passed-over", 0).stdout,
        "d/_temporary/e.csv\ta writer's unfinished part\n\
         d/old/b.csv\tskipped by pathsum.toml\n\
         d/r.json\tpathsum's own results\n\
         d/x.PNG\tnot a kind of file that holds grids\n\
         d/yards.zip/sketches/west.csv\tskipped by pathsum.toml\n"
    );
}

#[test]
fn a_delta_table_is_one_error() {
    let sandbox = Sandbox::with(&[("d/a.csv", "1"), ("d/t/_delta_log/0.json", "{}")]);
    sandbox.write("d/t/y=1/a.parquet", ROUTES);
    sandbox.write("d/t/y=2/a.parquet", ROUTES);
    let run = sandbox.run("solve d --all", 3);
    assert_eq!(run.column("source"), json!(["d/a.csv", "d/t"]));
    assert!(run.stderr.contains("Delta table"), "{}", run.stderr);
    assert_eq!(sandbox.run("solve d/t/y=1", 3).records().len(), 1);
    sandbox.run("solve d/t/y=1/a.parquet", 0);
    sandbox.run("solve d --glob *.csv", 0);
    sandbox.write("d/pathsum.toml", "[[files]]\nglob = 't'\nskip = true\n");
    sandbox.run("solve d", 0);
}

/// A data frame of one cell, which is 4.
fn frame() -> Vec<u8> {
    let schema = parquet::schema::parser::parse_message_type("message t { required int64 a; }");
    let mut file =
        SerializedFileWriter::new(Vec::new(), schema.unwrap().into(), Default::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<Int64Type>().write_batch(&[4], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

#[test]
fn a_frame_in_parts_is_one_error() {
    let (sandbox, frame) = (Sandbox::with(&[]), frame());
    for name in ["a", "b", "one/part-0", "two/y=1/part-0", "two/y=2/part-0", "two/y=3/part-0"] {
        sandbox.write(format!("d/{name}.parquet"), &frame);
    }
    sandbox.write("d/with-grids/part-0.parquet", ROUTES);
    sandbox.write("d/with-grids/part-1.parquet", ROUTES);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_dir_all("", sandbox.path("d")).unwrap();
    sandbox.write("d.tar", archive.into_inner().unwrap());
    for input in ["d", "d.tar"] {
        let run = sandbox.run(&format!("solve {input}"), 3);
        let mut costs: Vec<_> = run.records().iter().map(|it| it["cost"].as_u64()).collect();
        costs.sort();
        assert_eq!(json!(costs), json!([null, 4, 4, 4, 11, 11, 14, 14]));
        assert!(run.stderr.starts_with(&format!("{input}/two: the Parquet")), "{}", run.stderr);
    }
    sandbox.run("solve d/two/y=1/part-0.parquet d/two/y=2/part-0.parquet d/one d/one", 0);
}

#[test]
fn a_table_cannot_set_one_thing_twice() {
    for pair in [
        "header = true\nno-header = true",
        "no_row_labels = false\nrow-labels = true",
        "skip-rows = 1\nskip_rows = 2",
        "no-header = true\nnumbered-header = true",
    ] {
        let options = format!("[[files]]\nglob = '*'\n{pair}\n");
        let stderr =
            Sandbox::with(&[("pathsum.toml", &options), ("a", "1")]).run("solve a", 2).stderr;
        assert!(stderr.starts_with("error: pathsum.toml:4: a table cannot set both"), "{stderr}");
    }
}

#[test]
fn members_are_checked_against_earlier_results_and_answer_files() {
    let sandbox = yards();
    sandbox.run("solve d --keep n -o results.csv", 0);
    sandbox.write("answers/a.out", "5");
    sandbox.write("answers/yards/from-pandas/east.out", "9");
    sandbox.write("answers/yards.zip/sketches/west.out", "8");
    for expected in ["results.csv", "answers"] {
        for flags in ["", "--shard 1/2", "--shard 2/2", "--shard 9/9", "--glob !sketches"] {
            sandbox.run(&format!("check d --expected {expected} {flags}"), 0);
        }
    }
    sandbox.write(
        "results.csv",
        sandbox.text("results.csv") + "d/yards.zip/gone.csv,0,,ok,1,1,4,,,,\n",
    );
    assert_eq!(sandbox.run("check d --expected results.csv", 1).column("status")[3], "fail");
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
        ("skip = 'yes'", "skip: expected true or false"),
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

#[test]
fn a_folder_gives_a_value_to_keep_unless_the_record_has_its_own() {
    let sandbox = Sandbox::with(&[
        ("site=far/site=a%2Fb/x.ndjson", "[[1]]\n{\"grid\":[[1]],\"site\":7}\n"),
        ("site=far/x=__HIVE_DEFAULT_PARTITION__/site=file.csv", "1,2\n"),
    ]);
    let run = sandbox.run("solve . --keep site --keep x --strict", 0);
    let sites = [json!("a/b"), json!(7), json!("far")];
    assert_eq!(run.column("meta"), json!(sites.map(|site| json!({"site": site, "x": null}))));
}

#[test]
fn parquet_results_are_passed_over_replaced_and_read_as_a_key() {
    let grids = |last| format!("[[9223372036854775807,{last}]]\n[[0.5],[1e300]]\n[[\"inf\"]]\n");
    let sandbox = Sandbox::with(&[("d/a.ndjson", &grids(2))]);
    for path in ["", "--path", "--path=moves"] {
        sandbox.write("d/a.ndjson", grids(2));
        sandbox.run(&format!("solve d {path} -o d/r.parquet"), 0);
        assert!(sandbox.run("solve d", 0).stderr.ends_with("(1 of results)\n"));
        sandbox.run("check d --expected d/r.parquet", 0);
        sandbox.write("d/a.ndjson", grids(1));
        let run = sandbox.run("check d --expected d/r.parquet", 1);
        assert_eq!(run.column("status"), json!(["fail", "pass", "pass"]));
    }
    let whole = sandbox.bytes("d/r.parquet");
    sandbox.write("cut.parquet", &whole[..whole.len() / 2]);
    assert!(sandbox.run("check d --expected cut.parquet", 2).stderr.contains("cut.parquet: "));
}

#[test]
fn parquet_results_go_on_beyond_a_row_group() {
    let grids = String::from_iter((0..140_000).map(|cost| format!("[[{cost}]]\n")));
    let sandbox = Sandbox::with(&[("a.ndjson", &grids)]);
    sandbox.run("solve a.ndjson -o r.parquet", 0);
    let run = sandbox.run("check a.ndjson --expected r.parquet --format table", 0);
    assert!(run.stderr.starts_with("140,000 grids: 140,000 passed"), "{run:?}");
}
