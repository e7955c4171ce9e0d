//! Work is shared out, and that changes nothing, however the input is broken.

use std::fs;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::outcome::Answer;
use super::run::Printer;
use super::{Hooks, Input, Observer, Outcome};
use crate::testing::{in_tiny_pieces, read_every_way, seeded};
use crate::{Batch, Cancel, Cost, ErrorKind, ReadOptions, Solver};

/// What starts a dataset, a grid and a row, and what ends a row, a grid and the dataset. `@` is the
/// grid's number.
const LAYOUTS: [[&str; 6]; 8] = [
    ["", "{\"id\":@,\"grid\":[", "[", "],", "]]}\n", ""],
    ["", "[\n", "[", "],\n", "]\n]\n", ""],
    ["[\n", "  {\"grid\": [", "[", "], ", "]], \"more\": [{}, {}]},\n", "]"],
    ["", "", "", "\n", "\n\n", ""],
    ["", "# id: @\r\n", "", "\r\n", "\r\n", ""],
    ["", "Title\n\n", "", "\n", "\n\n", ""],
    ["grid_id,a\n", "", "@,", "\n", "\n", ""],
    ["id,grid\n", "@,\"[", "[", "],", "]]\"\n", ""],
];

/// Every cell of grid number `n` is `n`.
fn dataset(
    [opening, grid_start, row_start, row_end, grid_end, closing]: [&str; 6],
    shapes: &[(usize, usize)],
) -> String {
    let grid = |(number, &(rows, cols)): (usize, &(usize, usize))| {
        let row = format!("{row_start}{}", vec!["@"; cols].join(","));
        format!("{grid_start}{}{grid_end}", vec![row; rows].join(row_end))
            .replace('@', &number.to_string())
    };
    format!("{opening}{}{closing}", shapes.iter().enumerate().map(grid).collect::<String>())
}

fn shapes() -> impl Strategy<Value = Vec<(usize, usize)>> {
    prop::collection::vec(
        prop_oneof![30 => (1..5usize, 1..5usize), 1 => (20..200usize, 1..20usize), 1 => (1..6usize, 100..500usize)],
        1..150,
    )
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn every_grid_is_answered_in_order(layout in select(&LAYOUTS[..]), shapes in shapes()) {
        let outcomes = read_every_way(dataset(layout, &shapes).as_bytes(), &ReadOptions::new(), &Solver::new());
        let costs: Vec<_> = outcomes.iter().map(|outcome| outcome.result().unwrap().cost()).collect();
        let wanted = shapes.iter().enumerate().map(|(n, (rows, cols))| Some(Cost::Int((n * (rows + cols - 1)) as i128)));
        prop_assert_eq!(costs, wanted.collect::<Vec<_>>());
    }

    #[test]
    fn damage_is_reported_the_same_way_on_any_thread(
        layout in select(&LAYOUTS[..]),
        shapes in shapes(),
        damage in prop::collection::vec((any::<Index>(), 0..6usize, "[\\[\\]{},\"\n\r x#.;]{0,2}"), 1..8),
    ) {
        let mut text = dataset(layout, &shapes);
        for (at, length, replacement) in damage {
            let at = at.index(text.len() + 1);
            text.replace_range(at..text.len().min(at + length), &replacement);
        }
        read_every_way(text.as_bytes(), &ReadOptions::new(), &Solver::new().route(true));
    }
}

/// The records, rows and long rows that went through a pipeline, at the sizes that users get.
fn shared_work(layout: [&str; 6], shapes: &[(usize, usize)]) -> [usize; 3] {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, dataset(layout, shapes)).unwrap();
    let batch = Batch::new().solver(Solver::new().threads(2)).path(file.path());
    let shared = Arc::clone(&batch.settings.shared);
    let outcomes = batch.collect().unwrap();
    assert_eq!(outcomes.len(), shapes.len());
    for (number, (outcome, (rows, cols))) in outcomes.iter().zip(shapes).enumerate() {
        let cost = Cost::Int((number * (rows + cols - 1)) as i128);
        assert_eq!(outcome.result().unwrap().cost(), Some(cost));
    }
    [&shared.records, &shared.rows, &shared.long_rows].map(|count| count.load(Ordering::Relaxed))
}

#[test]
fn most_of_a_large_input_is_shared_out() {
    for layout in [LAYOUTS[0], LAYOUTS[3]] {
        let [records, ..] = shared_work(layout, &[(8, 8); 10_000]);
        assert!(records > 9000, "{records} records");
        let [_, rows, _] = shared_work(layout, &[(1, 1), (1200, 3000)]);
        assert!(rows > 1000, "{rows} rows");
        let [.., long_rows] = shared_work(layout, &[(1, 1), (12, 400_000)]);
        assert!(long_rows >= 9, "{long_rows} long rows");
    }
}

#[test]
fn a_cancelled_batch_stops_early_and_says_so() {
    for threads in [1, 3] {
        let (cancel, mut seen) = (Cancel::new(), 0);
        let solver = in_tiny_pieces(Solver::new()).threads(threads).cancel_on(&cancel);
        let endless = "[[1]]\n".repeat(100_000);
        let run =
            Batch::new().solver(solver).reader("-", std::io::Cursor::new(endless)).run(|outcome| {
                assert!(outcome.result().is_ok());
                seen += 1;
                cancel.cancel();
                ControlFlow::Continue(())
            });
        assert_eq!(run.unwrap_err().kind(), ErrorKind::Cancelled);
        assert!((1..1000).contains(&seen), "{seen}");
    }
}

#[test]
fn a_grid_too_large_for_a_job_is_left_to_the_leader() {
    let text = dataset(LAYOUTS[0], &[&[(2, 2); 100][..], &[(1, 300), (1, 900), (1, 1)]].concat());
    let outcomes =
        read_every_way(text.as_bytes(), &ReadOptions::new(), &Solver::new().max_memory(8000));
    let kinds: Vec<_> = outcomes[100..]
        .iter()
        .map(|outcome| outcome.result().err().map(|error| error.kind()))
        .collect();
    assert_eq!(kinds, [None, Some(ErrorKind::Memory), None]);
}

#[test]
fn a_grid_with_long_lines_is_not_skipped_with_the_bad_one_before_it() {
    let text = format!(
        "grid_id,a\n{}bad,x\nwide,{}1\nlast,1\n",
        "a,1\nb,1\n".repeat(200),
        "1,".repeat(1100)
    );
    let outcomes =
        read_every_way(text.as_bytes(), &ReadOptions::new(), &Solver::new().max_memory(24_000));
    let ids: Vec<_> = outcomes[400..].iter().map(|outcome| outcome.id().unwrap()).collect();
    assert_eq!(ids, ["bad", "wide", "last"]);
}

#[test]
#[should_panic(expected = "cannot print")]
fn a_panic_in_a_job_reaches_the_caller() {
    struct Faulty;
    impl Printer for Faulty {
        fn print(&self, _: &str, index: u64, answers: &[Answer], _: &mut Vec<u8>) -> usize {
            assert!(!(index..index + answers.len() as u64).contains(&500), "cannot print");
            answers.len()
        }
    }
    impl Observer for Faulty {
        fn outcome(&mut self, _: &Outcome) -> ControlFlow<()> {
            ControlFlow::Continue(())
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "[[1]]\n".repeat(100_000)).unwrap();
    let settings = Batch::new().solver(in_tiny_pieces(Solver::new()).threads(3)).settings;
    settings.run(
        &[Input::file(file.path().into(), 0, true, 0)],
        Hooks { printer: Some(&Faulty), ..Hooks::default() },
        &mut Faulty,
    );
}

/// The first is long enough to be reported before the second is read.
fn two_records(cell: &str) -> String {
    format!("[[{}1]]\n[[{}1]]\n", " ".repeat(600), cell.repeat(9000))
}

#[test]
fn a_file_that_vanishes_or_shrinks_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let [shrinks, vanishes] = ["a.ndjson", "b.csv"].map(|name| folder.path().join(name));
    fs::write(&shrinks, two_records("1,")).unwrap();
    fs::write(&vanishes, "1").unwrap();
    let mut messages = Vec::new();
    let run = Batch::new()
        .solver(in_tiny_pieces(Solver::new()).threads(1))
        .path(folder.path())
        .run(|outcome| {
            match outcome.result() {
                Ok(_) => {
                    fs::File::options().write(true).open(&shrinks).unwrap().set_len(5000).unwrap();
                    fs::remove_file(&vanishes).unwrap();
                }
                Err(error) => messages.push(error.message().to_string()),
            }
            ControlFlow::Continue(())
        });
    assert_eq!(run.unwrap().grids(), 3);
    assert_eq!(
        messages,
        [
            "cannot read: the file changed while it was being read",
            "cannot open: No such file or directory"
        ]
    );
}

#[test]
fn a_file_that_is_rewritten_in_place_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, two_records("1,")).unwrap();
    file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut kinds = Vec::new();
    let run = Batch::new().solver(in_tiny_pieces(Solver::new()).threads(1)).path(file.path()).run(
        |outcome| {
            kinds.push(outcome.result().err().map(|error| error.kind()));
            fs::write(&file, two_records("2,")).unwrap();
            ControlFlow::Continue(())
        },
    );
    assert_eq!((run.unwrap().errors(), kinds), (1, vec![None, Some(ErrorKind::Io)]));
}
