//! Every way to warp is held to the solver on the explicit matrix of the steps' costs.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::simd::tests::at_every_level;
use crate::testing::{in_tiny_pieces, seeded};
use crate::{Cost, Endpoint, Grid};

fn settings() -> impl Strategy<Value = Dtw> {
    let band = prop_oneof![
        (0..6usize).prop_map(Band::Steps),
        (0..60usize).prop_map(Band::Steps),
        (0.0..50.0).prop_map(Band::Percent)
    ];
    let weights = select(vec![Weights::Cell, Weights::Cell, Weights::Symmetric2]);
    let algorithm =
        select(vec![Algorithm::Auto, Algorithm::Auto, Algorithm::Scalar, Algorithm::Wavefront]);
    (select(Metric::ALL), prop::option::of(band), weights, algorithm, 1..4usize, any::<[bool; 3]>())
        .prop_map(|(metric, band, weights, algorithm, threads, [z_normalize, route, is_tiny])| {
            let z_normalize = z_normalize && metric != Metric::Cosine;
            let dtw = Dtw { metric, band, z_normalize, ..Dtw::new() }
                .weights(weights)
                .algorithm(algorithm)
                .threads(threads)
                .route(route);
            if is_tiny { Dtw { solver: in_tiny_pieces(dtw.solver), ..dtw } } else { dtw }
        })
}

/// Of one length or of many, and with values that are coarse enough to tie or that are not.
fn sets(
    count: std::ops::Range<usize>,
    longest: usize,
) -> impl Strategy<Value = Vec<Series<'static>>> {
    (select(vec![1, 1, 3]), 1..=longest, any::<[bool; 2]>()).prop_flat_map(
        move |(channels, length, [is_equal, is_coarse])| {
            let value = (0.5..3.5f64).prop_map(move |it| if is_coarse { it.round() } else { it });
            let values = prop::collection::vec(
                prop::collection::vec(value, channels),
                if is_equal { length } else { 1 }..=length,
            );
            prop::collection::vec(
                values
                    .prop_map(move |steps| Series::from_steps(&steps.concat(), channels).unwrap()),
                count.clone(),
            )
        },
    )
}

/// The costs of some steps of `b` against all of `a`, with walls outside the band.
fn explicit(dtw: &Dtw, a: &Series<'_>, b: &Series<'_>, cols: std::ops::Range<usize>) -> Grid {
    let [a, b] = [a.borrowed(), b.borrowed()].map(|series| dtw.prepare(series).unwrap());
    let (n, m) = (a.steps(), b.steps());
    let radius = dtw.band.map_or(n + m, |band| band.radius(n.max(m)));
    let cost = |i: usize, j: usize| {
        let gaps = (0..a.channels()).map(|channel| a.channel(channel)[i] - b.channel(channel)[j]);
        let squared = gaps.fold(0.0, |sum, gap| sum + gap * gap);
        match dtw.metric {
            _ if i > j + radius + n.saturating_sub(m) || j > i + radius + m.saturating_sub(n) => {
                f64::INFINITY
            }
            Metric::Euclidean => squared.sqrt(),
            Metric::Cosine => squared / 2.0,
            _ => squared,
        }
    };
    Grid::from_rows((0..n).map(|i| cols.clone().map(move |j| cost(i, j)))).unwrap()
}

fn solved(dtw: &Dtw, grid: &Grid, ends: Option<(Endpoint, Endpoint)>) -> (f64, Route) {
    let solver = Solver::new()
        .moves(Moves::Diagonal)
        .weights(dtw.solver.problem.weights)
        .algorithm(Algorithm::Scalar)
        .route(true);
    let solution = ends
        .into_iter()
        .fold(solver, |solver, (from, to)| solver.from(from).to(to))
        .solve(grid)
        .unwrap();
    let sum = solution.cost().map(Cost::to_f64).unwrap();
    (
        if dtw.metric == Metric::RootSquared { sum.sqrt() } else { sum },
        solution.into_route().unwrap(),
    )
}

fn distance(dtw: &Dtw, a: &Series<'_>, b: &Series<'_>) -> f64 {
    solved(dtw, &explicit(dtw, a, b, 0..b.steps()), None).0
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_pair_is_solved_as_its_matrix_is_and_either_way_round(dtw in settings(), pair in sets(2..3, 130)) {
        let (a, b) = (&pair[0], &pair[1]);
        let (distance, route) = solved(&dtw, &explicit(&dtw, a, b, 0..b.steps()), None);
        at_every_level(|level| {
            let found = dtw.align(a, b).unwrap();
            assert_eq!((found.distance(), found.route()), (distance, dtw.solver.problem.wants_route.then_some(&route)), "{level}");
            assert_eq!(dtw.align(b, a).unwrap().distance(), distance, "{level}");
        });
    }

    #[test]
    fn a_stretch_is_the_best_that_ends_first_and_then_the_shortest(dtw in settings(), pair in sets(2..3, 90)) {
        let (dtw, a, b) = (Dtw { band: None, z_normalize: false, ..dtw }.subsequence(true), &pair[0], &pair[1]);
        let (distance, route) = solved(&dtw, &explicit(&dtw, a, b, 0..b.steps()), Some((Endpoint::Top, Endpoint::Bottom)));
        let end = route.cells().last().unwrap().1;
        at_every_level(|level| {
            let found = dtw.align(a, b).unwrap();
            let (start, last) = found.stretch().unwrap().into_inner();
            assert_eq!((found.distance(), last), (distance, end), "{level}");
            let (within, route) = solved(&dtw, &explicit(&dtw, a, b, start..end + 1), None);
            assert_eq!(within, distance, "{level}");
            let shifted = Route { start: Some((0, start)), ..route };
            assert_eq!(found.route(), dtw.solver.problem.wants_route.then_some(&shifted), "{level}");
            let squared = dtw.clone().metric(if dtw.metric == Metric::RootSquared { Metric::Squared } else { dtw.metric });
            let sum_from = |start| solved(&squared, &explicit(&dtw, a, b, start..end + 1), Some((Endpoint::Top, Endpoint::Cell(-1, -1)))).0;
            assert!(start == end || sum_from(start + 1) > sum_from(start), "{level}");
        });
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn matrices_and_neighbours_are_those_of_brute_force(dtw in settings(), all in sets(4..45, 50), count in 1..5usize) {
        let (a, b) = all.split_at(3);
        let wanted = Vec::from_iter(a.iter().flat_map(|a| all.iter().map(|b| distance(&dtw, a, b))));
        at_every_level(|level| {
            assert_eq!(dtw.matrix(a, Some(&all)).unwrap(), wanted, "{level}");
            let within = dtw.matrix(&all, None).unwrap();
            assert_eq!(within[..wanted.len()], wanted, "{level}");
            assert!((0..all.len()).all(|row| within[row * all.len()] == wanted[row]), "{level}");

            let (among_b, among_all) = (dtw.nearest(a, Some(b), count).unwrap(), dtw.nearest(&all, None, count).unwrap());
            for (row, distances) in wanted.chunks(all.len()).enumerate() {
                let best = |distances: &[f64], itself| {
                    let mut ranked = Vec::from_iter(distances.iter().copied().zip(0..).filter(|it| Some(it.1) != itself));
                    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
                    Vec::from_iter(ranked.into_iter().take(count))
                };
                let listed = |found: &[Neighbor]| Vec::from_iter(found.iter().map(|it| (it.alignment().distance(), it.index())));
                assert_eq!(listed(&among_b[row]), best(&distances[3..], None), "{level}");
                assert_eq!(listed(&among_all[row]), best(distances, Some(row)), "{level}");
            }
        });
    }

    #[test]
    fn each_next_stretch_is_the_best_of_what_is_left(all in sets(2..4, 24), count in 1..6usize) {
        let (dtw, (query, stored)) = (Dtw::new().subsequence(true).metric(Metric::Squared), all.split_at(1));
        let (found, mut taken) = (dtw.nearest(query, Some(stored), count).unwrap().remove(0), Vec::new());
        for rank in 0..count {
            let stretches = stored.iter().enumerate().flat_map(|(index, b)| (0..b.steps()).flat_map(move |end| (0..=end).rev().map(move |start| (index, start, end))));
            let is_free = |&(index, start, end): &_| taken.iter().all(|&(other, first, last)| other != index || last < start || first > end);
            let price = |(index, start, end): (usize, usize, usize)| (solved(&dtw, &explicit(&dtw, &query[0], &stored[index], start..end + 1), None).0, (index, start, end));
            let best = stretches.filter(is_free).map(price).min_by(|a, b| a.0.total_cmp(&b.0));
            let listed = found.get(rank).map(|it| (it.alignment.distance, (it.index, it.alignment.stretch().map_or(0, |it| *it.start()), it.alignment.stretch().map_or(0, |it| *it.end()))));
            prop_assert_eq!(listed, best);
            taken.extend(best.map(|best| best.1));
        }
    }
}

#[test]
fn what_is_done_to_a_series_first_holds_at_any_scale() {
    for scale in [1e-300, 1.0, 1e300] {
        let series = Series::from_steps(&[3.0, 4.0, 9.0, 4.0].map(|it| it * scale), 2).unwrap();
        let normal = series.clone().z_normalized();
        assert!(
            (normal.channel(0)[1] - 1.0).abs() < 1e-15 && normal.channel(1) == [0.0; 2],
            "{normal:?}"
        );
        let across = Series::from_steps(&[-4.0, 3.0], 2).unwrap();
        let cosine = Dtw::new().metric(Metric::Cosine).align(&series, &across).unwrap().distance();
        assert!((cosine - (2.0 + 24.0 / (5.0 * 97f64.sqrt()))).abs() < 1e-15, "{cosine}");
    }
    assert_eq!(
        [(1.1, 1000), (7.0, 100), (1.0, 5), (0.0, 5)]
            .map(|(it, longer)| Band::Percent(it).radius(longer)),
        [11, 7, 1, 0]
    );
}

#[test]
fn what_has_no_distance_is_an_error_that_says_where() {
    let series = |values: &[f64]| Series::new(values.to_vec()).unwrap();
    let why = |dtw: Dtw, all: &[Series<'_>]| dtw.matrix(all, None).unwrap_err().to_string();
    let mut all = vec![series(&[1e200, 1.0]); 20];
    all[17] = series(&[-1e200, 0.0]);
    assert!(why(Dtw::new(), &all).starts_with("series 0 against series 17: the sum"));
    assert!(
        why(Dtw::new().metric(Metric::Cosine), &all)
            .starts_with("series 17 of a: step 2 is all zeros")
    );
    assert!(why(Dtw::new().max_memory(3000), &all).starts_with("the matrix needs more memory"));
    // What overflows is farther than anything that does not.
    assert_eq!(
        Dtw::new().nearest(&all[..1], Some(&all[17..]), 2).unwrap()[0]
            .iter()
            .map(Neighbor::index)
            .collect::<Vec<_>>(),
        [1, 2]
    );
    all[17] = Series::from_steps(&[1.0, 2.0], 2).unwrap();
    assert!(why(Dtw::new(), &all).starts_with("series 17 of a: the series has 2 channels"));

    let long = series(&[0.0; 4000]);
    let limited = Dtw::new().max_memory(1 << 20).route(true);
    assert_eq!(limited.align(&long, &long).unwrap_err().kind(), ErrorKind::Memory);
    assert_eq!(limited.band(50).align(&long, &long).unwrap().distance(), 0.0);
}
