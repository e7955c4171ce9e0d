//! Small grids get the same bits in a SIMD lane as out of one.

use super::*;
use crate::grid::{SmallCells, SmallGrid};
use crate::simd::tests::at_every_level;
use crate::solve::sweep::Stack;
use crate::{Element, GridView, Workspace};

fn assert_lanes_match_scalar_loop<T: Element>(
    problem: Problem,
    mut cells: &[T],
    shapes: &[(usize, usize)],
) {
    let (stack, (rows, cols)) = (cells, shapes[0]);
    let stack = &stack[..stack.len() - stack.len() % (rows * cols)];
    let views = shapes.iter().cycle().map_while(|&(rows, cols)| {
        let rows = if problem.moves == Moves::Triangle && rows > 1 { cols } else { rows };
        GridView::new(cells.split_off(..rows * cols)?, rows, cols).ok()
    });
    let views: Vec<_> = views.collect();
    let solve = |algorithm| {
        let solver = Solver { problem, algorithm, threads: 1, ..Solver::new() };
        let mut results = Workspace::new().solve_many(&solver, &views).unwrap();
        results.extend(Workspace::new().solve_stack(&solver, stack, (rows, cols)).unwrap());
        // Text tells -0.0 from 0.0.
        Vec::from_iter(results.iter().map(|it| format!("{it:?}")))
    };
    let wanted = solve(Algorithm::Scalar);
    at_every_level(|level| {
        solve(Algorithm::Auto)
            .iter()
            .zip(&wanted)
            .for_each(|(found, wanted)| assert_eq!(found, wanted, "{level}"));
    });
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn costs_and_tied_paths_are_those_of_the_scalar_loop(
        problem in problems(SWEEPS),
        wants_route: bool,
        (heights, widths) in (prop::collection::vec(1..12usize, 1..4), prop::collection::vec(prop_oneof![9 => 1..12usize, 1 => 60..140usize], 1..3)),
        numbers in prop::collection::vec(any::<i16>(), 100..4000),
        spread in prop::sample::select(vec![2, 5, i16::MAX]),
        rarity in prop::sample::select(vec![20, 500, 40_000]),
    ) {
        let shapes = Vec::from_iter(heights.iter().flat_map(|&rows| widths.iter().map(move |&cols| (rows, cols))));
        let problem = Problem { wants_route, ..problem };
        macro_rules! assert_for {
            ($usual:expr, $rare:expr) => {
                let rare = |number: i16| $rare.get(i32::from(number).rem_euclid(rarity) as usize).copied();
                let cells = numbers.iter().map(|&number| rare(number).unwrap_or($usual(number % spread)));
                assert_lanes_match_scalar_loop(problem, &Vec::from_iter(cells), &shapes);
            };
        }
        assert_for!(|it| f64::from(it) / 7.0, [f64::INFINITY, -0.0, f64::NAN, f64::NEG_INFINITY, 1e308, -1e308]);
        assert_for!(|it| f32::from(it) / 7.0, [f32::INFINITY, f32::NAN, f32::NEG_INFINITY, f32::MAX, f32::MIN]);
        assert_for!(i32::from, [1 << 28, -1 << 28, i32::MAX, i32::MIN, i32::MAX / 8 * 3]);
        assert_for!(|it| it as u8, [0u8; 0]);
        assert_for!(i64::from, [1 << 28, i64::MIN, 1 << 40]);
    }

    #[test]
    fn every_sweep_is_solved_in_the_lanes_walls_and_all(
        problem in problems(SWEEPS),
        numbers in prop::collection::vec(-9..9i32, 36 * 5),
    ) {
        let wall = <i32 as crate::grid::Value>::WALL;
        let cells = Vec::from_iter(numbers.iter().map(|&it| if it < -6 { wall } else { it }));
        let grids = Vec::from_iter(cells.chunks(36).map(|it| SmallGrid { shape: (6, 6), cells: SmallCells::I32(it) }));
        let solver = solver(Problem { from: None, to: None, ..problem }, Algorithm::Auto, 1);
        for (found, grid) in Stack::default().solve(&solver, &grids).into_iter().zip(grids) {
            let wanted = solver.clone().algorithm(Algorithm::Scalar).solve(&grid.into())?;
            prop_assert_eq!(found, Some(wanted).filter(|it| it.cost().is_some()));
        }
    }
}
