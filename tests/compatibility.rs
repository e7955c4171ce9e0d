//! Uses the library, the flags, the output fields and saved files as an outside program would.
//!
//! It holds what the README and the docs show. A change to it needs an upgrade step in `CHANGELOG.md`,
//! and the files in `saved/` never change.
#![cfg(feature = "cli")]

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::fs;
use std::hash::Hash;
use std::io::Cursor;
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;

use pathsum::{
    Algorithm, Batch, BlankLines, Cell, Cost, DecimalMark, Endpoint, Error, ErrorKind, Grid,
    InputFormat, Moves, Outcome, ReadOptions, Route, Solution, Solver, Summary, Weights,
};
use serde_json::{Value, json};
use tempfile::TempDir;

const SAVED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved");
const GENERATED_COSTS: [i128; 3] = [2164, 2689, 1977];
const VALLEY: [[i32; 4]; 4] = [[2, 9, 1, 1], [1, 9, 1, 9], [1, 1, 1, 9], [9, 8, 7, 3]];

/// Runs the program, asserts its exit code and returns its standard output.
#[track_caller]
fn run(folder: impl AsRef<Path>, arguments: &str, exit_code: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_pathsum"));
    command
        .args(arguments.split_whitespace())
        .current_dir(folder.as_ref())
        .env_remove("CLICOLOR_FORCE");
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(exit_code), "{arguments}\n{stderr}");
    String::from_utf8(output.stdout).unwrap()
}

/// A folder whose one file is `in.txt`.
fn folder_with(content: impl AsRef<[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("in.txt"), content).unwrap();
    folder
}

/// The named fields of each record. Others are ignored, as a later release may add some.
#[track_caller]
fn fields(ndjson: &str, names: &str) -> Value {
    let pick = |line| {
        let record: Value = serde_json::from_str(line).unwrap();
        names.split(' ').map(|name| record.get(name).expect(name).clone()).collect::<Value>()
    };
    ndjson.lines().map(pick).collect()
}

#[test]
fn public_types_keep_their_traits() {
    fn shared<T: Clone + Debug + Send + Sync + 'static>() {}
    fn choice<T: Copy + Debug + Eq + Hash + Send + Sync>() {}
    fn number<T: Copy + Debug + PartialEq + Send + Sync>() {}
    fn comparable<T: Default + Eq>() {}
    fn builder<T: Debug + Default + Send>() {}
    fn error<T: std::error::Error + Eq>() {}

    shared::<(Grid, Solver, Solution, Route, ReadOptions, Outcome, Summary, Error)>();
    choice::<(Algorithm, Moves, Weights, Endpoint, InputFormat, BlankLines, DecimalMark)>();
    number::<(Cell, Cost, ErrorKind)>();
    comparable::<(Route, Summary)>();
    builder::<(Batch, Solver, ReadOptions)>();
    error::<Error>();
    assert_eq!((Algorithm::Auto, Moves::RightDown, Weights::Cell), Default::default());
}

#[test]
fn grids_take_any_number_that_fits() -> Result<(), Error> {
    let narrow: [Cell; 4] = [1u8.into(), 1i8.into(), 1u16.into(), 1i16.into()];
    let wide: [Cell; 4] = [1u32.into(), 1i32.into(), 1i64.into(), Some(1).into()];
    assert_eq!([narrow, wide], [[Cell::Int(1); 4]; 2]);
    assert_eq!([Cell::from(0.5f32), Cell::from(0.5f64)], [Cell::Decimal(0.5); 2]);

    let grid = Grid::new(1, 2, [Some(4), None])?;
    assert_eq!((grid.rows(), grid.cols()), (1, 2));
    let cells = [0, 1, 2].map(|col| grid.get(0, col));
    assert_eq!(cells, [Some(Cell::Int(4)), Some(Cell::Blocked), None]);
    assert_eq!(Solver::new().solve(&grid)?.cost(), None);
    Ok(())
}

#[test]
fn a_solution_tells_its_cost_route_and_cumulative_costs() -> Result<(), Error> {
    let grid = Grid::from_rows([[1, 2, 3], [9, 9, 4]])?;
    let solver = Solver::new().route(true).cumulative_costs(true).threads(2).max_memory(1 << 30);
    let solution: Solution = solver.solve(&grid)?;
    assert_eq!((solution.rows(), solution.cols(), solution.cost()), (2, 3, Some(Cost::Int(10))));
    assert_eq!(solution.cumulative_costs(), Some(&[1.0, 3.0, 6.0, 10.0, 12.0, 10.0][..]));
    let route: &Route = solution.route().unwrap();
    assert_eq!((route.start(), route.moves()), (Some((0, 0)), String::from("RRD")));
    assert_eq!(route.cells().collect::<Vec<_>>(), [(0, 0), (0, 1), (0, 2), (1, 2)]);
    for algorithm in [Algorithm::Auto, Algorithm::Scalar, Algorithm::Wavefront] {
        assert_eq!(solver.clone().algorithm(algorithm).solve(&grid)?, solution);
    }
    assert_eq!(Cost::Int(10).to_f64(), 10.0);
    let shown = format!("{} {} {}", Cost::Int(7), Cost::Decimal(7.0), Endpoint::Cell(1, -1));
    assert_eq!(shown, "7 7.0 1,-1");
    Ok(())
}

#[test]
fn a_batch_reports_outcomes_and_totals() -> Result<(), Error> {
    let folder = folder_with("# id: a\n1,0,2\n");
    let batch = || {
        let files = Batch::new().path(folder.path()).glob("*.txt").solver(Solver::new());
        files.reader("ragged", &b"\n[[1,2],[3]]\n"[..]).reader("empty", std::io::empty())
    };
    let outcomes: Vec<Outcome> = batch().collect()?;
    let [named, ragged] = &outcomes[..] else { panic!("{outcomes:?}") };
    assert_eq!(named.id(), Some("a"));
    assert_eq!(named.result().map(Solution::cost), Ok(Some(Cost::Int(3))));
    assert_eq!((ragged.source(), ragged.index(), ragged.id()), ("ragged", 0, None));
    let error: &Error = ragged.result().unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Input, Some(2)));
    assert_eq!(error.to_string(), "line 2: row 2 has 1 cell, but row 1 has 2");

    let totals: Summary = batch().run(|_| ControlFlow::Continue(()))?;
    assert_eq!([totals.grids(), totals.errors(), totals.cells(), totals.bytes()], [2, 1, 3, 27]);
    assert_eq!(totals.empty_sources(), ["empty"]);
    let stopped = batch().strict(true).run(|_| ControlFlow::Break(()))?;
    assert_eq!((stopped.grids(), stopped.errors()), (1, 0));
    assert_eq!(batch().strict(true).run(|_| ControlFlow::Continue(()))?.errors(), 2);
    Ok(())
}

#[test]
fn errors_keep_their_kinds() {
    let grid = Grid::new(100, 100, [1; 10_000]).unwrap();
    let search = Solver::new().moves(Moves::FourWay);
    assert_eq!(search.clone().maximize(true).solve(&grid).unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(search.max_memory(16).solve(&grid).unwrap_err().kind(), ErrorKind::Memory);
    let missing = Batch::new().path(Path::new(SAVED).join("missing"));
    assert_eq!(missing.collect().unwrap_err().kind(), ErrorKind::Io);
}

#[test]
fn problem_flags_and_solver_methods_mean_the_same() {
    use Endpoint::{Bottom, Left, Right, Top};

    let (folder, grid) = (folder_with(format!("{VALLEY:?}")), Grid::from_rows(VALLEY).unwrap());
    let (plain, moving) = (Solver::new, |moves| Solver::new().moves(moves));
    let (near, far) = (Endpoint::Cell(1, 0), Endpoint::Cell(-2, -2));
    for (flags, solver, cost) in [
        (
            "--moves right-down --weights cell",
            moving(Moves::RightDown).weights(Weights::Cell),
            "16",
        ),
        ("--moves diagonal", moving(Moves::Diagonal), "8"),
        ("--moves seam", moving(Moves::Seam), "6"),
        ("--moves three-way", moving(Moves::ThreeWay), "6"),
        ("--moves four-way --to 0,3", moving(Moves::FourWay).to(Endpoint::Cell(0, 3)), "9"),
        ("--moves eight-way --to 0,3", moving(Moves::EightWay).to(Endpoint::Cell(0, 3)), "6"),
        (
            "--moves four-way --weights geometric",
            moving(Moves::FourWay).weights(Weights::Geometric),
            "13.5",
        ),
        (
            "--moves diagonal --weights symmetric2",
            moving(Moves::Diagonal).weights(Weights::Symmetric2),
            "12",
        ),
        ("--from 1,0 --to -2,-2", plain().from(near).to(far), "4"),
        ("--from top --to bottom", plain().from(Top).to(Bottom), "10"),
        ("--from left --to right", plain().from(Left).to(Right), "12"),
        ("--exclude-start", plain().exclude_start(true), "14"),
        ("--maximize", plain().maximize(true), "42"),
    ] {
        assert_eq!(solver.solve(&grid).unwrap().cost().unwrap().to_string(), cost, "{flags}");
        let printed = run(&folder, &format!("solve in.txt {flags}"), 0);
        assert_eq!(fields(&printed, "cost").to_string(), format!("[[{cost}]]"), "{flags}");
    }
}

#[test]
fn reading_flags_and_read_options_mean_the_same() {
    let (plain, format) = (ReadOptions::new, |format| ReadOptions::new().format(format));
    let array = fs::read(Path::new(SAVED).join("generated/uniform.npy")).unwrap();
    let raster = b"ncols 2\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\n3 4\n";
    let nested = br#"{"a":{"b":[[5]],"c":"x"}}"#;
    let cases: [(&str, ReadOptions, &[u8], &[i128]); _] = [
        ("--input-format csv", format(InputFormat::Csv), b"1 3\n4 5\n", &[9]),
        ("--input-format json", format(InputFormat::Json), b"[[1,2]]", &[3]),
        ("--input-format npy", format(InputFormat::Npy), &array, &GENERATED_COSTS),
        ("--input-format asc", format(InputFormat::Asc), raster, &[7]),
        ("--input-format digits", format(InputFormat::Digits), b"12\n34\n", &[7]),
        ("--input-format sized", format(InputFormat::Sized), b"1 2\n4 5\n", &[9]),
        ("--blocked -9 --blocked X", plain().blocked("-9").blocked("X"), b"1,-9,X\n2,3,4\n", &[10]),
        ("--blocked missing", plain().blocked("missing"), b"[[1,null],[2,3]]", &[6]),
        ("--delimiter :", plain().delimiter(b':'), b"1:2\n", &[3]),
        ("--delimiter tab", plain().delimiter(b'\t'), b"1\t2\n", &[3]),
        ("--delimiter space", plain().delimiter(b' '), b"1  2\n", &[3]),
        ("--decimal point", plain().decimal(DecimalMark::Point), b"1,200;1\n", &[1201]),
        ("--decimal comma", plain().decimal(DecimalMark::Comma), b"1.200;1\n", &[1201]),
        ("--header", plain().header(true), b"7,8\n1,2\n", &[3]),
        ("--no-header", plain().header(false), b"0,1,2\n1,1,1\n", &[3]),
        ("--numbered-header", plain().numbered_header(true), b"0,1,2\n1,1,1\n", &[3]),
        ("--encoding latin1", plain().encoding("latin1"), b"grid_id,a\n\xe9,1\n", &[1]),
        ("--row-labels", plain().row_labels(true), b"7,1,2\n", &[3]),
        ("--no-row-labels", plain().row_labels(false), b"index,a\n7,1\n", &[8]),
        ("--totals", plain().totals(true), b"1,2\n4,5\n5,7\n", &[8]),
        ("--no-totals", plain().totals(false), b"1,2,3\n4,5,9\n5,7,12\n", &[27]),
        ("--repeated-ids", plain().repeated_ids(true), b"grid_id,a\nx,1\ny,2\nx,3\n", &[1, 2, 3]),
        ("--skip-rows 1", plain().skip_rows(1), b"run 7\n1,2\n", &[3]),
        ("--blank-lines split", plain().blank_lines(BlankLines::Split), b"1\n\n2\n", &[1, 2]),
        ("--blank-lines skip", plain().blank_lines(BlankLines::Skip), b"1\n\n2\n", &[3]),
        ("--id-column k", plain().id_column("k"), b"k,a\n7,1\n7,2\n8,4\n", &[3, 4]),
        ("--grid-key a.b --id-key a.c", plain().grid_key("a.b").id_key("a.c"), nested, &[5]),
    ];
    for (flags, options, input, costs) in cases {
        let batch = Batch::new().read_options(options).reader("in", Cursor::new(input.to_vec()));
        let outcomes = batch.strict(true).collect().unwrap();
        let found: Vec<_> = outcomes.iter().map(|o| o.result().expect(flags).cost()).collect();
        assert_eq!(found, Vec::from_iter(costs.iter().map(|&c| Some(Cost::Int(c)))), "{flags}");
        let printed = run(folder_with(input), &format!("solve in.txt --strict {flags}"), 0);
        assert_eq!(fields(&printed, "cost"), json!(Vec::from_iter(costs.chunks(1))), "{flags}");
    }
}

#[test]
fn running_and_choosing_flags_leave_the_results_alone() {
    let folder = folder_with("1,2\n");
    fs::write(folder.path().join("list"), "in.txt\n").unwrap();
    let results = run(&folder, "solve in.txt", 0);
    for arguments in [
        "in.txt --solver auto --progress auto --threads 2 --quiet",
        "in.txt --solver scalar --progress bar -j 1 --fail-fast",
        "in.txt --solver wavefront --progress plain --format ndjson",
        "in.txt --progress none --max-memory 2GiB -q",
        "--files-from list --shard 1/1 --glob *.txt",
    ] {
        assert_eq!(run(&folder, &format!("solve {arguments}"), 0), results);
    }
    assert_eq!(run(&folder, "solve in.txt --list-files", 0), "in.txt\0");
    assert!(run(&folder, "solve . --list-passed-over", 0).contains("./list\t"));
}

#[test]
fn solve_keeps_its_fields() {
    let folder = folder_with("# id: a\n2,1,0\n");
    let solve = |flags, code| run(&folder, &format!("solve in.txt {flags}"), code);
    let answer = fields(&solve("", 0), "source index id status rows cols cost");
    assert_eq!(answer, json!([["in.txt", 0, "a", "ok", 1, 3, 3]]));

    let blocked = solve("--blocked 1", 0);
    assert_eq!(fields(&blocked, "status cost"), json!([["unreachable", null]]));
    let error = solve("--delimiter ;", 3);
    assert_eq!(fields(&error, "status line"), json!([["error", 2]]));
    assert!([blocked, error].iter().all(|record| fields(record, "message")[0][0].is_string()));
    for flag in ["--path", "--path=cells"] {
        assert_eq!(fields(&solve(flag, 0), "path"), json!([[[[0, 0], [0, 1], [0, 2]]]]));
    }
    assert_eq!(fields(&solve("--path=moves", 0), "start moves"), json!([[[0, 0], "RR"]]));
    assert_eq!(
        solve("--format csv --no-header --path", 0),
        "source,index,id,status,rows,cols,cost,line,message,warning,path\n\
         in.txt,0,a,ok,1,3,3,,,,\"[[0,0],[0,1],[0,2]]\"\n"
    );
    assert_eq!(solve("--format table", 0).lines().count(), 2);
    assert_eq!(
        solve("--format github --delimiter ; --decimal point", 3).split(' ').next(),
        Some("::error")
    );

    let totals = solve("--output out --save-costs costs.npy --summary -", 0);
    let counts = fields(&totals, "grids cells bytes ok unreachable error warnings passed_over");
    assert_eq!(counts, json!([[1, 3, 14, 1, 0, 0, 0, 0]]));
    assert!(fields(&totals, "seconds")[0][0].is_number());
    assert_eq!(fields(&run(&folder, "solve costs.npy", 0), "cost"), json!([[8.0]]));
}

#[test]
fn check_keeps_its_fields() {
    let folder = folder_with(r#"{"grid":[[1.5]],"best":1.6,"key":"k"}"#);
    let check = |flags, code| {
        run(&folder, &format!("check in.txt --expected-key best --id-key key {flags}"), code)
    };
    let passed = check("--tolerance 0.1", 0);
    assert_eq!(fields(&passed, "id status cost expected"), json!([["k", "pass", 1.5, 1.6]]));
    assert_eq!(fields(&check("--abs-tolerance 0.2", 0), "status"), json!([["pass"]]));
    assert_eq!(fields(&check("", 1), "status line"), json!([["fail", 1]]));
    assert_eq!(fields(&check("-o out --summary -", 1), "pass fail error"), json!([[0, 1, 0]]));
    assert_eq!(
        check("--format csv --path=moves", 1).lines().next().unwrap(),
        "source,index,id,status,rows,cols,cost,line,message,warning,expected,start,moves"
    );
    let xml = check("-o out --junit -", 1);
    let report = roxmltree::Document::parse(&xml).unwrap();
    let tags = report.descendants().filter(|node| node.is_element());
    let tags: Vec<_> = tags.map(|node| node.tag_name().name()).collect();
    assert_eq!(tags, ["testsuites", "testsuite", "testcase", "failure"]);
}

#[test]
fn generate_and_show_keep_their_flags() {
    let folder = folder_with("");
    for pattern in ["uniform", "terrain", "maze"] {
        for format in ["npy", "ndjson", "csv --answers"] {
            let flags = format!("--count 2 --size 3x5 --min 4 --max 4 --seed 1 --format {format}");
            run(&folder, &format!("generate {flags} --pattern {pattern} --output in.txt"), 0);
            let shapes = fields(&run(&folder, "solve in.txt", 0), "rows cols");
            assert_eq!(shapes, json!([[3, 5], [3, 5]]));
        }
    }
    let shown = ["--index 1", "--id g1", "--index 0"]
        .map(|it| run(&folder, &format!("show in.txt {it}"), 0));
    assert!(shown[0] == shown[1] && shown[0] != shown[2], "{shown:?}");
    run(&folder, "show in.txt --moves four-way --blocked X --max-memory 1GiB --output a.png", 0);
    run(&folder, "show in.txt --save-costs costs.npy", 0);
    assert_eq!(&fs::read(folder.path().join("a.png")).unwrap()[..4], b"\x89PNG");
}

#[test]
fn bench_keeps_its_flags_and_fields() {
    let bench = |flags: &str| run(SAVED, &format!("bench --runs 1 --threads 1 {flags}"), 0);
    for cell in ["u8", "i32", "i64", "f64"] {
        let records = bench(&format!("--size 2x3 --seed 1 --cell {cell} --format ndjson"));
        assert_eq!(
            fields(&records, "solver threads rows cols cell runs"),
            json!([["scalar", 1, 2, 3, cell, 1], ["wavefront", 1, 2, 3, cell, 1]])
        );
        for figure in ["seconds", "min_seconds", "max_seconds", "cells_per_second", "speedup"] {
            assert!(fields(&records, figure)[1][0].is_number(), "{figure}");
        }
        assert!(["cpu", "simd"].iter().all(|name| fields(&records, name)[0][0].is_string()));
    }
    let chosen = bench("generated/uniform.csv --id g1 --solver scalar,auto,wavefront");
    assert_eq!(fields(&chosen, "cost"), json!(vec![[GENERATED_COSTS[1]]; 3]));
    let csv = bench("generated/uniform.csv --index 1 --min-speedup 0 --format csv");
    let columns: Vec<_> = csv.split(',').take(9).collect();
    assert_eq!(
        columns.join(","),
        "solver,threads,rows,cols,cell,seconds,cells_per_second,speedup,cost"
    );
    assert!(bench("--size 2x3 --format table").contains("wavefront"));
}

#[test]
fn the_program_describes_itself() {
    for flag in ["--version", "-V"] {
        assert_eq!(run(SAVED, flag, 0), format!("pathsum {}\n", env!("CARGO_PKG_VERSION")));
    }
    let shells =
        ["bash", "elvish", "fish", "powershell", "zsh"].map(|s| format!("completions {s}"));
    let pages =
        ["", "solve", "check", "dtw", "show", "generate", "bench"].map(|c| format!("man {c}"));
    for arguments in shells.iter().chain(&pages).map(String::as_str).chain(["-h", "help solve"]) {
        assert!(run(SAVED, arguments, 0).contains("pathsum"), "{arguments}");
    }
}

/// A new flag goes into `flags.txt`. None leaves it without an upgrade step.
#[test]
fn each_command_keeps_its_flags() {
    let overview = run(SAVED, "--help", 0);
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = commands.map_while(|line| line.split_whitespace().next());
    let listed = commands.map(|command| {
        let help = run(SAVED, &format!("help {command}"), 0);
        let heads =
            help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
        let words =
            heads.flat_map(|line| line.split([' ', ',', '[']).filter(|word| word.starts_with('-')));
        [command].into_iter().chain(BTreeSet::from_iter(words)).collect::<Vec<_>>().join(" ") + "\n"
    });
    assert_eq!(listed.collect::<String>(), include_str!("flags.txt"));
}

#[test]
fn saved_results_are_still_read() {
    for results in ["results.ndjson", "results.csv", "results.parquet"] {
        // With no tolerance, a decimal must read back to the same bits.
        let checked = run(SAVED, &format!("check grids --expected {results} --tolerance 0"), 0);
        assert_eq!(fields(&checked, "status"), json!(vec![["pass"]; 12]));
    }
}

#[test]
fn saved_generated_files_still_open() {
    for format in ["ndjson", "csv", "npy", "ndjson.gz", "csv.zst"] {
        let command = if format == "npy" { "solve" } else { "check" };
        let records = run(SAVED, &format!("{command} generated/uniform.{format} --strict"), 0);
        assert_eq!(fields(&records, "cost"), json!(GENERATED_COSTS.map(|cost| [cost])));
    }
}

#[test]
fn borrowed_grids_are_solved_in_a_workspace() -> Result<(), Error> {
    use pathsum::{Cancel, Element, GridView, Unreachable, Workspace};

    fn square<T: Element>(cells: &[T]) -> GridView<'_> {
        GridView::new(cells, 2, 2).unwrap()
    }
    let (solver, mut workspace) = (Solver::new(), Workspace::new());
    let transposed = GridView::strided(&[1u16, 2, 3, 4, 5, 6], 0, (3, 2), (1, 3))?;
    assert_eq!((transposed.rows(), transposed.cols()), (3, 2));
    assert_eq!(workspace.solve(&solver, transposed)?.cost(), Some(Cost::Int(12)));
    assert_eq!(
        workspace.solve(&solver, &Grid::from_rows(VALLEY)?)?,
        solver.solve(&Grid::from_rows(VALLEY)?)?
    );

    let wall = f32::INFINITY;
    let walled = [[wall, 1.0, 1.0, 1.0], [1.0, 1.0, 1.0, wall], [1.0, wall, wall, 1.0]];
    let solutions = workspace.solve_many(&solver, &walled.each_ref().map(|cells| square(cells)))?;
    let reasons: Vec<_> =
        solutions.iter().flatten().filter_map(Solution::why_unreachable).collect();
    assert_eq!(
        reasons,
        [Unreachable::StartBlocked, Unreachable::EndBlocked, Unreachable::NoWayThrough]
    );
    assert!(reasons[0].message().contains("start"));

    let cancel = Cancel::new();
    cancel.cancel();
    assert!(cancel.is_cancelled());
    let error = workspace.solve(&solver.cancel_on(&cancel), square(&[true; 4])).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    Ok(())
}

#[test]
fn errors_say_where_and_why() {
    let outcome = Batch::new().reader("in.csv", &b"1,2,3\n4,,6\n"[..]).collect().unwrap().remove(0);
    let error = outcome.result().unwrap_err();
    assert_eq!((error.line(), error.row(), error.col()), (Some(2), Some(1), Some(1)));

    let missing = Batch::new().path("no such file").collect().unwrap_err();
    let source =
        std::error::Error::source(&missing).and_then(|it| it.downcast_ref::<std::io::Error>());
    assert_eq!(source.map(std::io::Error::kind), Some(std::io::ErrorKind::NotFound));
}

#[test]
fn choices_have_names() {
    macro_rules! assert_names {
        ($choice:ty, $names:expr) => {
            for name in $names.split(' ') {
                let choice: $choice = name.parse().unwrap();
                assert!(<$choice>::ALL.contains(&choice));
                assert_eq!([choice.name(), &choice.to_string()], [name; 2]);
            }
        };
    }
    assert_names!(Algorithm, "auto scalar wavefront");
    assert_names!(Moves, "right-down diagonal seam three-way four-way eight-way");
    assert_names!(Weights, "cell symmetric2 geometric");
    assert_names!(InputFormat, "csv json npy");
    assert_names!(BlankLines, "split skip");
    assert_names!(DecimalMark, "point comma");
    assert_eq!("top".parse(), Ok(Endpoint::Top));
    assert_eq!("2,-1".parse(), Ok(Endpoint::Cell(2, -1)));
}

#[test]
fn datasets_keep_their_flags_fields_and_options_file() {
    let wanted = json!([
        ["depots/routes.parquet", 11, {"site": "north"}],
        ["depots/routes.parquet", 14, {"site": "south"}],
        ["depots/yards.zip/from-pandas/east.csv", 9, {"site": null}],
        ["depots/yards.zip/sketches/west.csv", 8, {"site": null}],
    ]);
    assert_eq!(
        fields(&run(SAVED, "solve depots --all --keep site", 0), "source cost meta"),
        wanted
    );
    let csv = run(SAVED, "solve depots --all --keep site --format csv", 0);
    assert!(csv.lines().next().unwrap().ends_with(",warning,meta.site"));
    run(SAVED, "solve depots --all --no-config", 3);

    let folder = folder_with("0,0,1\n0,1,2\n");
    fs::write(folder.path().join("a.png"), "").unwrap();
    let totals = || run(&folder, "solve . --input-format long --cache .c -o .out --summary -", 0);
    let names = "cost_min cost_max passed_over_by_extension empty_sources cached";
    assert_eq!(fields(&totals(), names), json!([[3, 3, {"png": 1}, 0, 0]]));
    assert_eq!(fields(&totals(), "cached"), json!([[1]]));
}

#[test]
fn the_library_reads_datasets() -> Result<(), Error> {
    let batch = || {
        Batch::new().path(format!("{SAVED}/depots")).read_options(ReadOptions::new().keep("site"))
    };
    let outcomes = batch().all(true).collect()?;
    assert_eq!(outcomes[0].meta("site").as_deref(), Some("\"north\""));
    assert_eq!(outcomes[3].result().map(Solution::cost), Ok(Some(Cost::Int(8))));
    assert!(batch().all(true).ignore_config(true).collect()?[3].result().is_err());
    let summary = batch().glob("!*.zip").run(|_| ControlFlow::Continue(()))?;
    assert_eq!(Vec::from_iter(summary.passed_over()), [("zip", 1)]);
    assert_eq!("long".parse(), Ok(InputFormat::Long));
    Ok(())
}

#[cfg(unix)]
#[test]
fn judge_keeps_its_flags_and_fields() {
    let folder = folder_with("[[3]]");
    let judge = |arguments, code| run(&folder, &format!("judge {arguments}"), code);
    let names = "status cost answer verdict";
    for send in ["json", "sized", "csv"] {
        let records = judge(format!("in.txt --send {send} --timeout 60 -- echo 4"), 1);
        assert_eq!(fields(&records, names), json!([["fail", 3, 4, "wrong"]]));
        assert!(fields(&records, "seconds")[0][0].is_f64());
    }
    let grids = "--count 1 --size 1..2x1..2 --min 5 --max 5 --decimals 1 --pattern edge --seed 3";
    let csv = judge(format!("{grids} --save-failures f --format csv -- false"), 1);
    assert!(csv.lines().next().unwrap().ends_with(",warning,expected,answer,seconds,verdict"));
    let saved = fs::read_to_string(folder.path().join("f")).unwrap();
    assert_eq!(fields(&saved, "grid expected")[0], json!([[[5.0]], 5.0]));
    assert_eq!(run(&folder, &format!("generate {grids} --format sized -q"), 0), "1 1\n5.0\n");
}

#[test]
fn saved_benchmarks_keep_serving_as_baselines() {
    let folder = TempDir::new().unwrap();
    for name in ["first-release.ndjson", "sweep.ndjson", "sweep.csv"] {
        fs::copy(format!("{SAVED}/benchmarks/{name}"), folder.path().join(name)).unwrap();
        let gate = format!("--baseline {name} --max-slowdown 1e9 --plot p.svg");
        let records = run(&folder, &format!("bench --size 20x30 -j 1 --runs 1 {gate}"), 0);
        assert!(fields(&records, "vs_baseline")[1][0].is_f64(), "{name}");
        assert_eq!(fields(&records, "seed moves")[0], json!([0, "right-down"]));
        assert_eq!(fields(&records, "version")[0][0], env!("CARGO_PKG_VERSION"));
    }
    let flags = "--size 4x4 --cell f32 --pipeline npy --from left -j 1 --runs 1 --output -";
    let records = run(&folder, &format!("bench {flags}"), 0);
    let wanted = json!([["pipeline", "npy", "--from left"], ["read", "npy", "--from left"]]);
    assert_eq!(fields(&records, "solver pipeline path_flags"), wanted);
    assert!(fields(&records, "bytes_per_second")[0][0].is_f64());
}

#[test]
fn routes_keep_their_flags_and_fields() {
    let folder = folder_with("type octile\nheight 2\nwidth 2\nmap\n.@\n..\n");
    let cost =
        |flags| fields(&run(&folder, &format!("solve in.txt {flags}"), 0), "cost")[0][0].clone();
    assert_eq!(cost("--moves monotonic --input-format map"), 2);
    assert_eq!(cost("--moves triangle"), 2);
    assert_eq!(cost("--band 0"), json!(null));
    assert_eq!(cost("--moves eight-way --no-corner-cutting"), 3);
    assert_eq!(cost("--moves four-way --weights geometric --cell-size 2,3"), 5.0);

    fs::write(
        folder.path().join("q"),
        "id,from_row,from_col,to_row,to_col,expected\na,1,0,1,1,2\n",
    )
    .unwrap();
    let records = run(&folder, "check in.txt --queries q", 0);
    assert_eq!(
        fields(&records, "query id from to status"),
        json!([[0, "a", [1, 0], [1, 1], "pass"]])
    );
    let csv = run(&folder, "check in.txt --queries q --format csv", 0);
    assert!(csv.lines().next().unwrap().ends_with(",warning,query,from,to,expected"));
}

#[test]
fn the_library_finds_the_new_routes() -> Result<(), Error> {
    use pathsum::{CellSize, GridView, Unreachable, Workspace};

    let triangle = Grid::from_triangle([vec![1], vec![2, 5]])?;
    let moves = |name: &str| name.parse().map(|moves| Solver::new().moves(moves));
    assert_eq!(moves("triangle")?.solve(&triangle)?.cost(), Some(Cost::Int(3)));
    assert_eq!(
        moves("monotonic")?
            .band(0)
            .solve(&Grid::from_rows([[1, 0, 0], [0, 7, 0], [0, 0, 2]])?)?
            .cost(),
        Some(Cost::Int(10))
    );
    assert_eq!(
        ("triangle".parse(), "monotonic".parse()),
        (Ok(Moves::Triangle), Ok(Moves::Monotonic))
    );
    let outside = Solver::new().band(0).to(Endpoint::Cell(1, 0)).solve(&triangle)?;
    assert_eq!(outside.why_unreachable(), Some(Unreachable::OutsideBand));

    assert_eq!(("raster".parse(), "map".parse()), (Ok(CellSize::Raster), Ok(InputFormat::Map)));
    let solver = moves("eight-way")?.weights(Weights::Geometric).no_corner_cutting(true);
    let solver = solver.cell_size(CellSize::Fixed { width: 2.0, height: 3.0 });
    let view = GridView::new(&[half::f16::ONE; 4], 2, 2)?.masked(&[false, true, false, false])?;
    let ends = [(Endpoint::Cell(0, 0), Endpoint::Cell(1, 1))];
    let solutions = Workspace::new().solve_queries(&solver, view, &ends)?;
    assert_eq!(solutions[0].clone()?.cost(), Some(Cost::Decimal(5.0)));
    Ok(())
}

#[test]
fn the_library_has_what_a_binding_needs() -> Result<(), Error> {
    assert!(ReadOptions::flag_names().any(|name| name == "skip-rows"));
    let options = ReadOptions::new().flag("skip-rows", "1")?.flag("no-header", "true")?;
    let text = Cursor::new("title\n{\"id\": 7, \"grid\": [[1, 2]]}");
    let batch = Batch::new().reader("in", text).read_options(options);
    let summary = batch.run(|outcome| {
        assert_eq!(outcome.id(), Some("7"));
        ControlFlow::Continue(())
    })?;
    assert_eq!(summary.grids(), 1);
    assert_eq!(Vec::from_iter(summary.warnings().map(|(source, _)| source)), [None]);

    let stack = pathsum::Workspace::new().solve_stack(&Solver::new(), &[1, 2, 3, 4], (1, 2))?;
    assert_eq!(stack[1].clone()?.cost(), Some(Cost::Int(7)));
    let mut solution = Solver::new().cumulative_costs(true).solve(&Grid::from_rows([[1, 2]])?)?;
    assert_eq!(solution.take_cumulative_costs(), Some(vec![1.0, 3.0]));
    Ok(())
}
