//! Triangles, bands, corners, cell sizes and maps, from files.

use serde_json::json;

use crate::harness::{Sandbox, npy};

#[test]
fn a_triangle_is_read_as_people_save_it() {
    let square: Vec<u8> = vec![2, 0, 0, 6, 4, 0, 1, 9, 7];
    let sandbox = Sandbox::with(&[
        ("a.json", "[[2],[6,4],[1,9,7]]"),
        ("b.txt", "  2\n 06 4\n1 09 7\n"),
        ("c.csv", "2,,\r\n6,4,\r\n1,9,7\r\n"),
        ("d.json", r#"{"input": "triangle = [[2],[6,4],[1,9,7]]"}"#),
        ("e.json", r#"{"input": "3\n2\n6 4\n1 9 7\n"}"#),
        ("f.csv", "2\n6,4\n1,9,7\n\n2\n6,4\n1,9,7\n"),
    ]);
    sandbox.write("g.npy", npy("|u1", "3, 3", &square));
    for flags in ["", "--to bottom"] {
        let run =
            sandbox.run(&format!("solve . --moves triangle --strict --path=moves {flags}"), 0);
        assert_eq!(
            (run.column("cost"), run.column("moves")),
            (json!(vec![9; 8]), json!(vec!["DD"; 8]))
        );
        assert_eq!(run.column("cols"), json!(vec![3; 8]));
    }
}

#[test]
fn a_squares_lower_half_is_the_triangle_in_any_format() {
    let sandbox = Sandbox::with(&[
        ("a.json", "[[2,0,0],[6,4,0],[1,9,7]]"),
        ("b.csv", "2,0,0\n6,4,0\n1,9,7\n"),
        ("c.csv", "2,,\n6,4,\n1,9,7\n"),
        ("d.json", "[[2,null,null],[6,4,null],[1,9,7]]"),
    ]);
    sandbox.write("e.npy", npy("|u1", "3, 3", &[2, 0, 0, 6, 4, 0, 1, 9, 7]));
    let run = sandbox.run("solve . --moves triangle --blocked missing", 0);
    assert_eq!(run.column("cost"), json!(vec![9; 5]));

    // These are large enough to be swept in strips before their heights are known.
    for (rows, code, cost) in
        [(700, 0, json!(700 * 7)), (699, 3, json!(null)), (900, 3, json!(null))]
    {
        sandbox.write("large.csv", format!("{}7\n", "7,".repeat(699)).repeat(rows));
        let run = sandbox.run("solve large.csv --moves triangle --path=moves", code);
        assert_eq!(run.column("cost"), json!([cost]));
    }
}

#[test]
fn what_is_no_triangle_says_why() {
    let sandbox =
        Sandbox::with(&[("sized.txt", "2\n5\n1 7\n"), ("short.json", "[[2],[6,4],[1,9]]")]);
    sandbox.write("wide.npy", npy("|u1", "1, 2", &[1, 2]));
    let wanted = json!([
        "row 3: a triangle has 3 cells here, not 2",
        "row 2: a triangle has 2 cells here, not 1; if the first line is its height, say --input-format sized",
        "--moves triangle takes the lower half of a square, but the grid is 1x2",
    ]);
    assert_eq!(sandbox.run("solve . --moves triangle", 3).column("message"), wanted);
    assert_eq!(
        sandbox.run("solve sized.txt --moves triangle --input-format sized", 0).column("cost"),
        json!([6])
    );
    assert!(sandbox.run("solve short.json", 3).stderr.contains("say --moves triangle"));
}

/// The generator's answer comes from a square, and the reader's from strips that grow wider.
#[test]
fn a_large_triangle_streams_in_little_memory() {
    let sandbox = Sandbox::with(&[]);
    for (name, flags) in [("a.csv", "--maximize"), ("b.ndjson", "--decimals 2")] {
        sandbox.run(
            &format!("generate --moves triangle --size 1500x1 --answers {flags} -o {name}"),
            0,
        );
        let flags = flags.replace("--decimals 2", "");
        let check = format!("check {name} --moves triangle --max-memory 4MiB --path=moves {flags}");
        assert_eq!(sandbox.run(&check, 0).column("cols"), json!([1500]));
    }
}

#[test]
fn judge_sends_a_triangle_as_rows_and_shrinks_it() {
    let sandbox =
        Sandbox::with(&[("s.sh", r#"read -r grid; [ "$grid" = "[[0]]" ] && echo 0 || echo -1"#)]);
    let run = sandbox
        .run("judge --moves triangle --size 3..9x1 --count 1 --save-failures f -- sh s.sh", 1);
    assert!(run.stderr.contains("[[0],[0,0],[0,0,0]]"), "{}", run.stderr);
    assert_eq!(sandbox.run("check f --moves triangle", 0).column("rows")[0], 3);
}

#[test]
fn check_refuses_a_path_that_breaks_the_new_rules() {
    let sandbox = Sandbox::with(&[
        ("band.json", r#"{"grid": [[1,0],[0,1]], "expected": 2, "moves": "RD"}"#),
        ("corner.json", r#"{"grid": [[1,"inf"],[0,1]], "expected": 2, "moves": "(DR)"}"#),
    ]);
    for (flags, why) in [
        ("band.json --moves diagonal --band 0", "it leaves the band at 0,1"),
        ("corner.json --moves eight-way --no-corner-cutting", "it cuts a corner from 0,0 to 1,1"),
    ] {
        assert!(sandbox.run(&format!("check {flags}"), 1).stderr.contains(why), "{flags}");
    }
}

#[test]
fn a_cell_size_comes_from_each_rasters_header() {
    let raster = |size: &str| format!("ncols 3\nnrows 2\n{size}\n1 5 1\n1 1 1\n");
    let sandbox = Sandbox::with(&[
        ("a.asc", &raster("dx 10\ndy 100")),
        ("b.asc", &raster("cellsize 2")),
        ("c.asc", "north: 200\nsouth: 0\neast: 30\nwest: 0\nrows: 2\ncols: 3\n1 5 1\n1 1 1\n"),
        ("d.csv", "1,5,1\n"),
    ]);
    let solve = "solve . --moves four-way --weights geometric --to 0,2";
    let run = sandbox.run(&format!("{solve} --cell-size raster --strict"), 3);
    assert_eq!(run.column("cost"), json!([60.0, 8.0, 60.0, null]));
    assert!(run.stderr.contains("--cell-size raster needs a raster"), "{}", run.stderr);
    assert!(sandbox.run(solve, 3).stderr.contains("say --cell-size raster"));
    sandbox.refuses(
        &format!("{solve} --cell-size 0,1"),
        "--cell-size cannot be 0.0,1.0; each side must be from 1e-50 to 1e50",
    );
}

#[test]
fn flags_that_do_not_suit_the_moves_are_refused() {
    let sandbox = Sandbox::with(&[("a.csv", "1,-inf\n2,3\n")]);
    sandbox.refuses(
        "solve a.csv --moves seam --band 1",
        "--band needs right-down, diagonal or monotonic moves",
    );
    sandbox
        .refuses("solve a.csv --no-corner-cutting", "--no-corner-cutting needs --moves eight-way");
    sandbox.refuses("solve a.csv --cell-size 1,2", "--cell-size needs --weights geometric");

    assert_eq!(sandbox.run("solve a.csv --maximize", 0).column("cost"), json!([6]));
}

#[test]
fn a_cell_that_no_path_reaches_is_saved_as_the_worst() {
    let sandbox = Sandbox::with(&[("a.csv", "1,2\n3,4\n")]);
    sandbox.run("solve a.csv --moves monotonic --maximize --save-costs costs.npy", 0);
    let costs = [1.0, f64::NEG_INFINITY, 4.0, 5.0].map(f64::to_le_bytes);
    assert_eq!(sandbox.bytes("costs.npy"), npy("<f8", "2, 2", costs.as_flattened()));
}

#[test]
fn a_seam_runs_only_downwards() {
    let sandbox = Sandbox::with(&[("a.csv", "1,2\n4,3\n")]);
    for ends in [
        "--from left --to right",
        "--from right",
        "--from 0,0 --to right",
        "--to top",
        "--from bottom",
    ] {
        sandbox.refuses(
            &format!("solve a.csv --moves seam {ends}"),
            "a seam goes down a row at each step, so its only edges are --from top and --to bottom; for a horizontal seam, transpose the grid",
        );
    }
    for (ends, cost) in [("--from top --to bottom", 4), ("--from 0,1", 5), ("--to -1,0", 5)] {
        let run = sandbox.run(&format!("solve a.csv --moves seam {ends}"), 0);
        assert_eq!(run.column("cost"), json!([cost]));
    }
}

#[test]
fn a_bad_map_costs_one_record() {
    let map = |rows: &str| format!("type octile\r\nheight 2\r\nwidth 3\r\nmap\r\n{rows}");
    let maps = [
        map(".T@\r\nGS.\r\n"),
        map("...\n"),
        map("...\n..\n"),
        map("...\n...\n...\n"),
        "type octile\nmap\n".into(),
        map(".W.\nO.."),
    ];
    let sandbox = Sandbox::with(&[("a.map", &maps.concat())]);
    let run = sandbox.run("solve . --all --moves four-way", 3);
    assert_eq!(
        run.column("status"),
        json!(["ok", "error", "error", "error", "error", "unreachable"])
    );
    assert_eq!(run.column("cost")[0], 4);
    assert_eq!(
        run.column("message")[2],
        "the map's header says 2 rows of 3 cells, but row 2 has 2"
    );
}
