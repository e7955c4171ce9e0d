//! Work is shared out, and that changes nothing, however the input is broken.

use std::fs;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex};
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Output, Records, Resources, Sink, Task};
use crate::grid::RowBuffer;
use crate::inputs::{Discovery, Selection, Settings};
use crate::read::{Cursor, LaterRows, RowReader, RowSink, Source};
use crate::solve::Session;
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
        let outcomes = read_every_way(dataset(layout, &shapes).as_bytes(), &ReadOptions::new().row_labels(false), &Solver::new());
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

type Costs = Vec<Result<Option<Cost>, String>>;

/// A task that calls its function on each chunk, on the thread that read it, and then solves it.
struct Watch<F>(F);

impl<F: Fn(&Records<'_>, &Output<'_, Costs>) + Sync> Task<Costs> for Watch<F> {
    fn run(&self, records: Records<'_>, out: &mut Output<'_, Costs>) {
        self.0(&records, out);
        let mut costs = Costs::new();
        out.solve(records, |_, result, _| {
            costs.push(result.map(|it| it.cost()).map_err(|it| it.worded(&|_| String::new())))
        });
        out.send(costs, 0);
    }
}

impl Sink<Costs> for Costs {
    fn results(&mut self, costs: Costs) -> ControlFlow<()> {
        self.extend(costs);
        ControlFlow::Continue(())
    }
}

fn settings(solver: Solver) -> Settings {
    Settings::new(solver, ReadOptions::new(), Selection::new(&[], false).unwrap()).unwrap()
}

fn watch(
    path: &Path,
    solver: Solver,
    each: impl Fn(&Records<'_>, &Output<'_, Costs>) + Sync,
) -> Costs {
    let settings = settings(solver);
    let (mut found, mut costs) = (Discovery::new(settings.selection.clone()), Costs::new());
    found.add(path).unwrap();
    super::run(&settings, &found.inputs, &Watch(each), &mut costs).unwrap();
    costs
}

/// Checks the costs too, at the sizes that users get.
fn watch_dataset(
    layout: [&str; 6],
    shapes: &[(usize, usize)],
    each: impl Fn(&Records<'_>, &Output<'_, Costs>) + Sync,
) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, dataset(layout, shapes)).unwrap();
    let wanted = shapes
        .iter()
        .enumerate()
        .map(|(n, (rows, cols))| Ok(Some(Cost::Int((n * (rows + cols - 1)) as i128))));
    assert_eq!(watch(file.path(), Solver::new().threads(2), each), wanted.collect::<Costs>());
}

#[test]
fn two_threads_work_on_the_records_of_one_file_at_once() {
    for layout in [LAYOUTS[0], LAYOUTS[3]] {
        let (arrivals, arrived) = (Mutex::new(0), Condvar::new());
        watch_dataset(layout, &[(8, 8); 10_000], |records, _| {
            if records.iter().any(|record| record.index >= 3000) {
                *arrivals.lock().unwrap() += 1;
                arrived.notify_all();
                let waited = arrived.wait_timeout_while(
                    arrivals.lock().unwrap(),
                    Duration::from_secs(60),
                    |count| *count < 2,
                );
                assert!(!waited.unwrap().1.timed_out(), "no other thread came");
            }
        });
    }
}

#[test]
fn most_rows_of_a_large_grid_are_shared_out() {
    for layout in [LAYOUTS[0], LAYOUTS[3]] {
        for (shape, fewest) in [((1200, 3000), 1000), ((12, 400_000), 9)] {
            let shared = AtomicU64::new(0);
            watch_dataset(layout, &[(1, 1), shape], |_, out| {
                shared.store(
                    out.context.resources.shared_rows.load(Ordering::Relaxed),
                    Ordering::Relaxed,
                );
            });
            assert!(shared.into_inner() >= fewest, "{shape:?}");
        }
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
fn a_grid_too_large_for_a_unit_is_left_to_the_driver() {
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
fn whole_grids_do_not_wait_for_a_doubt_beyond_the_memory_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, dataset(LAYOUTS[3], &[(100, 100); 40])).unwrap();
    let solver = Solver::new().moves(crate::Moves::FourWay).max_memory(400_000).threads(1);
    let costs = watch(file.path(), solver, |records, _| assert!(records.iter().len() <= 20));
    assert_eq!(costs.into_iter().flatten().count(), 40);
}

#[test]
fn a_large_search_waits_until_its_source_is_first() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["a.csv", "b.csv"] {
        fs::write(folder.path().join(name), dataset(LAYOUTS[3], &[(70, 70)])).unwrap();
    }
    let solver = Solver::new().moves(crate::Moves::FourWay).max_memory(1_600_000).threads(2);
    let order = Mutex::new(Vec::new());
    watch(folder.path(), solver, |records, out| {
        for record in records.iter() {
            std::thread::sleep(Duration::from_millis(if record.source.input == 0 {
                200
            } else {
                0
            }));
            out.pool_for(&record.grid().unwrap().unwrap());
            order.lock().unwrap().push(record.source.input);
        }
    });
    assert_eq!(order.into_inner().unwrap(), [0, 1]);
}

#[test]
fn rows_that_do_not_start_where_the_last_ones_ended_are_not_taken() {
    /// Each byte is a row, and every guess passes over one.
    struct Hasty;
    impl RowReader for Hasty {
        fn align(&self, cursor: &mut Cursor<'_>, _: u64) -> crate::error::Result<bool> {
            cursor.seek(cursor.offset() + 2);
            Ok(true)
        }

        fn read_row(
            &self,
            cursor: &mut Cursor<'_>,
            buffer: &mut RowBuffer,
        ) -> crate::error::Result<bool> {
            buffer.push(1.into());
            cursor.seek(cursor.offset() + 1);
            Ok(true)
        }
    }
    let settings = settings(in_tiny_pieces(Solver::new()).threads(2));
    let (solver, source, mut text) = (&settings.solver, Source::held(vec![0; 9000]), Vec::new());
    let (mut rows, mut session) = (RowSink::default(), Session::default());
    let mut cursor = Cursor::new(&source, &mut text, solver.memory, solver.sizes);
    Hasty.read_row(&mut cursor, &mut rows.buffer).unwrap();
    rows.buffer.end_row();
    rows.take_strip(|strip| session.advance(solver, strip));
    let later = LaterRows { reader: &Hasty, max_rows: 9000, first_row: None };
    super::strips::share(
        &Resources::new(&settings),
        solver,
        &mut session,
        &mut rows,
        &later,
        &mut cursor,
    );
    assert_eq!((rows.rows(), cursor.offset()), (513, 513));
}

#[test]
#[should_panic(expected = "cannot print")]
fn a_panic_in_a_task_reaches_the_caller() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, "[[1]]\n".repeat(100_000)).unwrap();
    watch(file.path(), in_tiny_pieces(Solver::new()).threads(3), |records, _| {
        assert!(records.iter().all(|record| record.index != 500), "cannot print");
    });
}

/// The first is long enough to go to the task before the second is read.
fn two_records(cell: &str) -> String {
    format!("{{\"id\":\"{}\",\"grid\":[[1]]}}\n[[{}1]]\n", "a".repeat(600), cell.repeat(9000))
}

const CHANGED: &str = "cannot read: the file changed while it was being read";

#[test]
fn a_file_that_vanishes_or_shrinks_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let [shrinks, vanishes] = ["a.ndjson", "b.csv"].map(|name| folder.path().join(name));
    fs::write(&shrinks, two_records("1,")).unwrap();
    fs::write(&vanishes, "1").unwrap();
    let costs = watch(folder.path(), in_tiny_pieces(Solver::new()).threads(1), |_, _| {
        if fs::remove_file(&vanishes).is_ok() {
            fs::File::options().write(true).open(&shrinks).unwrap().set_len(5000).unwrap();
        }
    });
    let gone = "cannot open: No such file or directory";
    assert_eq!(costs, [Ok(Some(Cost::Int(1))), Err(CHANGED.into()), Err(gone.into())]);
}

#[test]
fn a_file_that_is_rewritten_in_place_is_an_error() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, two_records("1,")).unwrap();
    file.as_file().set_modified(std::time::UNIX_EPOCH).unwrap();
    let costs = watch(file.path(), in_tiny_pieces(Solver::new()).threads(1), |_, _| {
        fs::write(&file, two_records("2,")).unwrap();
    });
    assert_eq!(costs, [Ok(Some(Cost::Int(1))), Err(CHANGED.into())]);
}
