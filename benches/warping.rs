//! Time warping on one thread, in cells a second. Cells outside a band are not counted.

use divan::Bencher;
use divan::counter::ItemsCount;
use pathsum::{Dtw, Metric, Series};

fn main() {
    divan::main();
}

/// Seeded random walks, each with a mean of 0 and a deviation of 1.
fn walks(
    lengths: impl IntoIterator<Item = usize>,
    channels: usize,
    mut seed: u64,
) -> Vec<Series<'static>> {
    let mut walk = |steps: usize| {
        let step = |height: &mut f64, _| {
            seed = seed
                .wrapping_mul(6_364_136_223_846_793_005)
                .wrapping_add(1_442_695_040_888_963_407);
            *height += (seed >> 11) as f64 / (1u64 << 53) as f64 - 0.5;
            Some(*height)
        };
        let heights = Vec::from_iter((0..steps).scan(0.0, step));
        let mean = heights.iter().sum::<f64>() / steps as f64;
        let deviation =
            (heights.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / steps as f64).sqrt();
        heights.into_iter().map(move |it| (it - mean) / deviation)
    };
    let series = |steps| {
        Series::from_channels(Vec::from_iter((0..channels).flat_map(|_| walk(steps))), channels)
            .unwrap()
    };
    lengths.into_iter().map(series).collect()
}

fn dtw() -> Dtw {
    Dtw::new().threads(1)
}

fn all_pairs(bencher: Bencher, dtw: Dtw, series: &[Series<'_>], width: Option<usize>) {
    let cells_after = |first: usize| {
        series[first + 1..]
            .iter()
            .map(|b| series[first].steps() * width.unwrap_or(b.steps()))
            .sum::<usize>()
    };
    bencher
        .counter(ItemsCount::new((0..series.len()).map(cells_after).sum::<usize>()))
        .bench_local(|| dtw.matrix(series, None));
}

#[divan::bench(args = [24, 256, 1000], max_time = 1)]
fn pairs(bencher: Bencher, steps: usize) {
    all_pairs(bencher, dtw(), &walks(vec![steps; 25_600 / steps.max(64)], 1, 1), None);
}

#[divan::bench(max_time = 1)]
fn pairs_in_a_band(bencher: Bencher) {
    all_pairs(bencher, dtw().band(25), &walks([256; 250], 1, 1), Some(51));
}

#[divan::bench(max_time = 1)]
fn pairs_of_unequal_lengths(bencher: Bencher) {
    all_pairs(bencher, dtw(), &walks((0..100).map(|it| 100 + it * 37 % 300), 1, 1), None);
}

#[divan::bench(args = [Metric::RootSquared, Metric::Euclidean], max_time = 1)]
fn pairs_of_twelve_channels(bencher: Bencher, metric: Metric) {
    all_pairs(bencher, dtw().metric(metric), &walks([128; 100], 12, 1), None);
}

#[divan::bench(args = [256, 6000], consts = [false, true], max_time = 1)]
fn one_pair<const PATH: bool>(bencher: Bencher, steps: usize) {
    let (pair, dtw) = (walks([steps; 2], 1, 1), dtw().route(PATH));
    bencher.counter(ItemsCount::new(steps * steps)).bench_local(|| dtw.align(&pair[0], &pair[1]));
}

#[divan::bench(args = [100, 128], max_time = 1)]
fn subsequence(bencher: Bencher, steps: usize) {
    let (pair, dtw) = (walks([steps, 500_000], 1, 1), dtw().subsequence(true));
    bencher.counter(ItemsCount::new(steps * 500_000)).bench_local(|| dtw.align(&pair[0], &pair[1]));
}

/// Counted as the cells that brute force would take.
#[divan::bench(max_time = 1)]
fn nearest_in_a_band(bencher: Bencher) {
    let (queries, stored, dtw) =
        (walks([256; 100], 1, 1), walks([256; 3000], 1, 2), dtw().band(25));
    bencher
        .counter(ItemsCount::new(100usize * 3000 * 256 * 51))
        .bench_local(|| dtw.nearest(&queries, Some(&stored), 1));
}
