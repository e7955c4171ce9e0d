//! What every fuzz target checks: no panic, no hang, and the same outcomes on any thread count.

use pathsum::{Batch, BlankLines, DecimalMark, InputFormat, ReadOptions, Solver};

/// The first byte picks one of `formats`, the second picks flags, and the rest is the input.
pub fn read(data: &[u8], formats: &[Option<InputFormat>]) {
    let [format, flags, input @ ..] = data else { return };
    let mut options = ReadOptions::new();
    if let Some(format) = formats[usize::from(*format) % formats.len()] {
        options = options.format(format);
    }
    let options = match flags % 16 {
        1 => options.blocked("missing"),
        2 => options.blocked("7").blocked("#").blocked("-0.5"),
        3 => options.header(true),
        4 => options.header(false).skip_rows(1),
        5 => options.row_labels(true).id_column("k"),
        6 => options.decimal(DecimalMark::Comma).blank_lines(BlankLines::Skip),
        7 => options.grid_key("a.0").id_key("a.b"),
        8 => options.delimiter(b' '),
        9 => options.keep("a").keep("a.b").keep("site"),
        10 => options.grid_key("a.*.b").id_key("a.*.id").keep("id"),
        _ => options,
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let outcomes = |threads| {
        let solver = Solver::new().threads(threads).route(true).max_memory(64 << 20);
        let batch = Batch::new().solver(solver).read_options(options.clone());
        batch.path(file.path()).collect().unwrap()
    };
    assert!(format!("{:?}", outcomes(1)) == format!("{:?}", outcomes(2)));
}
