//! The search engine.

use std::collections::HashSet;

use super::*;
use crate::simd::tests::at_every_level;
use crate::solve::search::Divide;

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn floods_from_both_ends_find_the_cost_of_one_flood(grid in grids(40, 40, false), problem in problems(SEARCHES)) {
        let (rows, cols) = (grid.rows(), grid.cols());
        let Ok(one_flood) = solver(Problem { wants_costs: true, ..problem }, Algorithm::Auto, 1).solve(&grid) else {
            return Ok(());
        };
        let costs = one_flood.cumulative_costs().unwrap();
        let wanted = problem.end().cells(rows, cols).map(|(row, col)| costs[row * cols + col]).fold(f64::INFINITY, f64::min);

        let solution = solver(problem, Algorithm::Auto, 2).solve(&grid)?;
        prop_assert_eq!(solution.cost().map_or(f64::INFINITY, Cost::to_f64), wanted);
        let on_one_thread = solver(problem, Algorithm::Auto, 1).solve(&grid)?;
        prop_assert_eq!(solution.route(), on_one_thread.route());
        prop_assert_eq!(solution.route().is_some(), wanted.is_finite());
        if let Some(route) = solution.route() {
            let cells: Vec<_> = route.cells().collect();
            prop_assert_eq!(cells.iter().collect::<HashSet<_>>().len(), cells.len(), "the path has a loop");
            prop_assert!(agree(problem.price(route.cells(), grid.strip()).ok(), solution.cost()));
        }
    }
}

proptest! {
    #![proptest_config(seeded(3000))]

    /// Few different costs make for many ties.
    #[test]
    fn contours_give_the_heaps_sums_and_path(
        (cols, picks) in (1..30usize).prop_flat_map(|cols| (Just(cols), prop::collection::vec(prop_oneof![1 => 0..8usize, 2 => 1..8usize], 30 * cols))),
        costs in prop_oneof![
            Just([1, 1, 1, 1, 2, 2, 3, 7].map(Cell::Int)),
            Just([0.1, 0.1, 0.1, 0.2, 0.2, 0.3, 0.7, f64::INFINITY].map(Cell::from)),
            Just([0.0, 0.001, 0.3, 0.5, 0.5, 0.7, 0.9, 1.0].map(Cell::from)),
            Just([1e-6, 0.25, 0.3, 0.5, 0.5, 0.7, 0.9, 1.0].map(Cell::from)),
            Just([1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, f64::INFINITY].map(Cell::from)),
            prop::array::uniform8((0.5..9.0).prop_map(Cell::Decimal)),
        ],
        problem in problems(SEARCHES),
        wants_costs: bool,
        wants_route: bool,
    ) {
        let grid = Grid::new(30, cols, picks.iter().map(|&pick| costs[pick])).unwrap();
        let problem = Problem { wants_costs, wants_route, ..problem };
        let wanted = solver(problem, Algorithm::Scalar, 1).solve(&grid);
        at_every_level(|level| assert_eq!(solver(problem, Algorithm::Auto, 1).solve(&grid), wanted, "{level}"));
    }
}

#[test]
fn floods_that_meet_at_the_real_distance_find_the_cost_of_one_flood() {
    let solver = Solver::new().moves(Moves::FourWay).route(true).threads(2);
    let side = solver.sizes.meet_side;
    let grid = rough_grid(side + 1, side + 2);
    let has_two_floods = |rows, cols| Divide::of(&solver, rows, cols).is_some();
    assert!(has_two_floods(side + 1, side + 2) && !has_two_floods(side, side));

    let solution = solver.solve(&grid).unwrap();
    let wanted = bellman_ford(&solver.problem, &grid).pop().flatten();
    assert_eq!(solution.cost(), wanted);
    let route = solution.route().unwrap();
    assert_eq!(solver.problem.price(route.cells(), grid.strip()).ok(), wanted);
}

/// Within one contour, the cheap area is stepped from so often that the search starts again.
#[test]
fn a_wide_area_of_very_cheap_cells_gets_the_heaps_answer() {
    // The sample that sets the contours' width sees only the dear cells.
    let (side, stride) = (300, 451);
    let cell = |index: usize| match index % stride {
        0 => 1.0,
        _ => ((index * index % 100_003) as f64 / 100_003.0).powi(4) * 1e-3 + 1e-9,
    };
    let grid = Grid::new(side, side, (0..side * side).map(cell)).unwrap();
    let solver = Solver::new().moves(Moves::EightWay).route(true);
    assert_eq!(solver.solve(&grid), solver.clone().algorithm(Algorithm::Scalar).solve(&grid));
}
