//! Files to answers: the parsers on one thread, and the whole pipeline on all cores.

use std::ops::ControlFlow;

use divan::Bencher;
use divan::counter::BytesCount;
use pathsum::{Batch, Solver};

fn main() {
    divan::Divan::default().sample_count(15).config_with_args().main();
}

/// Rows of random cells, each spelled by `cell` from a number below a million.
fn rows(rows: usize, cols: usize, between: [&str; 2], cell: impl Fn(i64) -> String) -> String {
    let mut state = 1u64;
    let mut next = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        cell((state >> 33) as i64 % 1_000_000)
    };
    let rows: Vec<_> =
        (0..rows).map(|_| (0..cols).map(|_| next()).collect::<Vec<_>>().join(between[0])).collect();
    rows.join(between[1])
}

fn short(number: i64) -> String {
    (number % 201).to_string()
}

fn text(name: &str) -> String {
    let csv = |cell: fn(i64) -> String| rows(2000, 2000, [",", "\n"], cell);
    let record =
        |side| format!("{{\"id\":\"g\",\"grid\":[[{}]]}}\n", rows(side, side, [",", "],["], short));
    match name {
        "csv" => csv(short),
        "csv_header_crlf_semicolons" => {
            vec!["name"; 2000].join(";") + "\r\n" + &rows(2000, 2000, [";", "\r\n"], short)
        }
        "csv_signed" => csv(|number| (2 * number - 1_000_000).to_string()),
        "csv_decimal" => csv(|number| format!("{:.6}", number as f64 / 7001.0)),
        "csv_exponents" => csv(|number| format!("{:.18e}", number as f64 / 7001.0)),
        "csv_quoted" => csv(|number| format!("\"{}\"", short(number))),
        "csv_some_inf" => csv(|number| if number < 1000 { "inf".into() } else { short(number) }),
        "csv_thin" => rows(1_000_000, 4, [",", "\n"], short),
        "json_large" => record(2000),
        _ => record(10).repeat(40_000),
    }
}

const INPUTS: [&str; 10] = [
    "csv",
    "csv_header_crlf_semicolons",
    "csv_signed",
    "csv_decimal",
    "csv_exponents",
    "csv_quoted",
    "csv_some_inf",
    "csv_thin",
    "json_large",
    "json_small",
];

fn time(bencher: Bencher<'_, '_>, name: &str, threads: usize) {
    let (text, file) = (text(name), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &text).unwrap();
    bencher.counter(BytesCount::of_str(&text)).bench(|| {
        let batch = Batch::new().solver(Solver::new().threads(threads)).path(file.path());
        assert_eq!(batch.run(|_| ControlFlow::Continue(())).unwrap().errors(), 0);
    });
}

#[divan::bench(args = INPUTS)]
fn parsing(bencher: Bencher<'_, '_>, name: &str) {
    time(bencher, name, 1);
}

#[divan::bench(args = ["csv", "json_large", "json_small"])]
fn end_to_end(bencher: Bencher<'_, '_>, name: &str) {
    time(bencher, name, 0);
}
