//! `pathsum generate`.

use serde_json::{Value, json};

use crate::harness::{Sandbox, npy};

#[test]
fn a_uniform_seed_gives_the_same_bytes_in_every_release() {
    let sandbox = Sandbox::with(&[]);
    for output in ["a.ndjson --answers", "a.csv --answers", "a.npy"] {
        sandbox.run(&format!("generate --count 2 --size 2x3 --seed 7 -o {output}"), 0);
    }
    assert_eq!(
        sandbox.text("a.ndjson"),
        r#"{"id":"g0","grid":[[93,1,60],[77,67,71]],"expected":225}
{"id":"g1","grid":[[56,193,160],[161,109,126]],"expected":452}
"#
    );
    assert_eq!(
        sandbox.text("a.csv"),
        "# id: g0\n# expected: 225\n93,1,60\n77,67,71\n\n\
         # id: g1\n# expected: 452\n56,193,160\n161,109,126\n"
    );
    let cells = [93, 1, 60, 77, 67, 71, 56, 193, 160, 161, 109, 126];
    assert_eq!(sandbox.bytes("a.npy"), npy("|u1", "2, 2, 3", &cells));
}

#[test]
fn every_pattern_is_solvable_and_passes_its_own_answers() {
    let sandbox = Sandbox::with(&[]);
    for pattern in ["uniform", "terrain", "maze"] {
        let generate = format!("generate --count 3 --size 12x17 --min -5 --pattern {pattern}");
        sandbox.run(&format!("{generate} -o a.npy"), 0);
        let solved = sandbox.run("solve a.npy", 0);
        assert_eq!(solved.column("status"), json!(["ok", "ok", "ok"]), "{pattern}");
        for name in ["a.ndjson", "a.csv"] {
            sandbox.run(&format!("{generate} --answers -o {name}"), 0);
            let checked = sandbox.run(&format!("check {name} --strict"), 0);
            // An array holds a maze's walls as floats, so its costs are decimals.
            for (checked, solved) in checked.records().iter().zip(solved.records()) {
                assert_eq!(checked["cost"].as_f64(), solved["cost"].as_f64(), "{pattern}");
            }
            assert_eq!(checked.column("status"), json!(["pass", "pass", "pass"]));
        }
    }
    sandbox.refuses("generate --answers -o b.npy", "a .npy file has no place for --answers");
}

#[test]
fn edge_cases_reach_every_limit_and_keep_to_them() {
    let run = Sandbox::with(&[])
        .run("generate --pattern edge --count 60 --size 2..6x1..4 --min -3 --max 8", 0);
    let grids: Vec<Vec<Vec<i64>>> = serde_json::from_value(run.column("grid")).unwrap();
    let shapes: Vec<_> = grids.iter().map(|grid| (grid.len(), grid[0].len())).collect();
    assert!(shapes.iter().all(|(rows, cols)| (2..=6).contains(rows) && (1..=4).contains(cols)));
    assert!([(2, 1), (2, 4), (6, 1), (6, 4)].iter().all(|shape| shapes.contains(shape)));
    assert!(grids.iter().flatten().flatten().all(|cost| (-3..=8).contains(cost)));
    assert!([-3, 8].iter().all(|&cost| grids.contains(&vec![vec![cost; 4]; 6])));
}

#[test]
fn every_format_holds_the_same_grids() {
    let sandbox = Sandbox::with(&[]);
    for cells in ["--max 3", "--min -2000 --max 2000", "--min -1 --max 1 --decimals 3"] {
        let generate = format!("generate --pattern edge --count 90 --size 1..4x1..4 {cells}");
        sandbox.run(&format!("{generate} --moves seam --answers -o key"), 0);
        let costs = sandbox.run("check key --moves seam --tolerance 0", 0).column("cost");
        for format in ["csv", "sized", "npy", "csv --answers", "sized --answers"] {
            sandbox.run(&format!("{generate} --format {format} -o grids"), 0);
            let read = sandbox.run("solve grids --moves seam --strict", 0);
            assert_eq!(read.column("cost"), costs, "{cells} {format}");
        }
    }
}

#[test]
fn answers_follow_the_path_flags() {
    let sandbox = Sandbox::with(&[]);
    for flags in ["--moves eight-way --weights geometric", "--maximize", "--from -2,1 --to bottom"]
    {
        // Large enough to be answered in several strips.
        sandbox.run(&format!("generate --size 700x800 --pattern maze --answers {flags} -o a"), 0);
        assert_eq!(sandbox.run(&format!("check a {flags}"), 0).column("status"), json!(["pass"]));
    }
    let why = "--moves four-way takes no negative cells; raise --min";
    sandbox.refuses("generate --answers --moves four-way --min -1", why);
    let why = "--decimals gives these costs more digits than an f64 has";
    sandbox.refuses("generate --decimals 15", why);
}

#[test]
fn decimals_have_all_their_places() {
    let run = Sandbox::with(&[]).run("generate --min -1 --max 1 --decimals 2 --format csv", 0);
    for cell in run.stdout.split([',', '\n']).filter(|cell| !cell.is_empty()) {
        let cost = cell.parse::<Value>().unwrap().as_f64().unwrap();
        assert!(cell == format!("{cost:.2}") && cost.abs() <= 1.0, "{cell}");
    }
}

#[test]
fn a_grid_that_is_made_on_a_second_thread_has_its_own_answer() {
    let sandbox = Sandbox::with(&[]);
    sandbox.run("generate --size 1100x1000 --pattern terrain --answers -o large.csv", 0);
    let record = sandbox.run("check large.csv", 0).records().remove(0);
    assert_eq!((&record["rows"], &record["cols"]), (&1100.into(), &1000.into()));
}
