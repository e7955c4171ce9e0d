//! What the unit tests share.

use std::io::{self, Read};

use proptest::test_runner::{Config, RngSeed};

use crate::sizes::Sizes;
use crate::{Batch, Outcome, ReadOptions, Solver};

/// The same cases on every run. `PROPTEST_RNG_SEED` and `PROPTEST_CASES` choose others.
pub(crate) fn seeded(cases: u32) -> Config {
    let given = Config::default();
    Config {
        cases: if std::env::var_os("PROPTEST_CASES").is_some() { given.cases } else { cases },
        rng_seed: if given.rng_seed == RngSeed::Random {
            RngSeed::Fixed(81)
        } else {
            given.rng_seed
        },
        failure_persistence: None,
        ..given
    }
}

/// With tiny jobs, strips and bands, a small input takes every path that a huge one does.
pub(crate) fn in_tiny_pieces(solver: Solver) -> Solver {
    Solver { sizes: &Sizes::TINY, ..solver }
}

/// Gives at most `step` bytes at a time.
struct Trickle {
    bytes: io::Cursor<Vec<u8>>,
    step: usize,
}

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.step);
        self.bytes.read(&mut buffer[..length])
    }
}

/// Everything about an outcome but its source.
pub(crate) fn described(outcome: &Outcome) -> String {
    format!("{:?}", (outcome.index(), outcome.id(), &outcome.meta, outcome.result()))
}

/// The outcomes for `input`, after checking that files and streams, and every number of threads
/// and read size, give the same ones.
pub(crate) fn read_every_way(input: &[u8], options: &ReadOptions, solver: &Solver) -> Vec<Outcome> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let batch = |threads| {
        Batch::new()
            .read_options(options.clone())
            .solver(in_tiny_pieces(solver.clone()).threads(threads))
    };
    let stream = |threads, step| {
        batch(threads).reader("-", Trickle { bytes: io::Cursor::new(input.to_vec()), step })
    };
    let described_all = |outcomes: &[Outcome]| outcomes.iter().map(described).collect::<Vec<_>>();

    let reference = batch(1).path(file.path()).collect().unwrap();
    let once = described_all(&reference);
    for (way, batch, times) in [
        ("a file on 2 threads", batch(2).path(file.path()), 1),
        ("a file on 7 threads", batch(7).path(file.path()), 1),
        ("two files", batch(3).path(file.path()).path(file.path()), 2),
        ("a stream", stream(3, usize::MAX), 1),
        ("a stream of 61-byte reads", stream(2, 61), 1),
        ("a stream of 1-byte reads", stream(1, 1), 1),
    ] {
        assert_eq!(
            described_all(&batch.collect().unwrap()),
            vec![&once[..]; times].concat(),
            "{way}"
        );
    }
    reference
}

/// The same for a file alone.
pub(crate) fn read_as_file(input: &[u8], options: &ReadOptions, solver: &Solver) -> Vec<Outcome> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let read = |solver: Solver| {
        Batch::new()
            .read_options(options.clone())
            .solver(solver)
            .path(file.path())
            .collect()
            .unwrap()
    };
    let described_all = |outcomes: &[Outcome]| -> Vec<_> {
        outcomes.iter().map(|it| (it.source().to_string(), described(it))).collect()
    };
    let reference = read(in_tiny_pieces(solver.clone()).threads(1));
    for threads in [2, 7] {
        let outcomes = read(in_tiny_pieces(solver.clone()).threads(threads));
        assert_eq!(described_all(&outcomes), described_all(&reference), "{threads} threads");
    }
    reference
}
