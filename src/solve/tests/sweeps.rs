//! The sweep engine.

use super::*;
use crate::simd::tests::at_every_level;
use crate::solve::route::Step;

/// Every right-down path from `at` on, in the order that ties are settled.
fn every_path(
    grid: &Grid,
    at: (usize, usize),
    sum: Cost,
    moves: &str,
    found: &mut Vec<(Cost, String)>,
) {
    let Some(sum) = cost_of(grid, at).map(|cost| sum.plus(cost)) else { return };
    if at == (grid.rows() - 1, grid.cols() - 1) {
        found.push((sum, moves.into()));
    }
    for step in [Step::Right, Step::Down] {
        every_path(grid, step.after(at), sum, &format!("{moves}{}", step.letters()), found);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_scalar_loop_finds_the_best_of_all_paths(grid in grids(5, 5, true)) {
        let mut paths = Vec::new();
        every_path(&grid, (0, 0), Cost::Int(0), "", &mut paths);
        // Walking back, D is preferred, and D sorts before R.
        let best = paths.into_iter().min_by(|a, b| a.0.compare(b.0).then_with(|| a.1.chars().rev().cmp(b.1.chars().rev())));
        let solution = Solver::new().algorithm(Algorithm::Scalar).route(true).solve(&grid)?;
        prop_assert_eq!(solution.cost(), best.as_ref().map(|best| best.0));
        prop_assert_eq!(Solver::new().solve(&grid)?.cost(), solution.cost());
        if let Some((Cost::Int(_), moves)) = best {
            prop_assert_eq!(solution.route().unwrap().moves(), moves);
        }
    }

    #[test]
    fn narrow_grids_cost_what_the_scalar_loop_says(grid in grids(12, 50, true)) {
        prop_assert_eq!(Solver::new().solve(&grid), Solver::new().algorithm(Algorithm::Scalar).solve(&grid));
    }

    #[test]
    fn a_band_costs_what_walls_beside_it_do(grid in grids(150, 110, true), problem in problems(&[Moves::RightDown, Moves::Diagonal, Moves::Monotonic]), band in 0..60usize) {
        let (rows, cols) = (grid.rows(), grid.cols());
        let cell = |index: usize| grid.get(index / cols, index % cols).filter(|_| (index / cols).abs_diff(index % cols) <= band);
        let walled = Grid::new(rows, cols, (0..rows * cols).map(cell))?;
        let answer = |band, grid| {
            let solution = solver(Problem { band, ..problem }, Algorithm::Auto, 2).solve(grid).ok()?;
            Some((solution.cost()?.to_f64(), solution.route().cloned()))
        };
        prop_assert_eq!(answer(Some(band), &walled), answer(None, &walled));
        prop_assert_eq!(answer(Some(band), &grid).map(|it| it.0), answer(None, &walled).map(|it| it.0));
    }

    #[test]
    fn every_kernel_gives_the_scalar_loops_bits((problem, grid) in cases(SWEEPS, 70, 90), height in 1..40usize) {
        for problem in [problem, Problem { wants_route: false, ..problem }] {
            let wanted = solver(problem, Algorithm::Scalar, 1).solve(&grid);
            at_every_level(|level| {
                for (algorithm, threads) in [(Algorithm::Wavefront, 1), (Algorithm::Wavefront, 5), (Algorithm::Auto, 2)] {
                    assert_eq!(solver(problem, algorithm, threads).solve(&grid), wanted, "{level} {algorithm:?} {threads}");
                }
                assert_eq!(in_strips(&solver(problem, Algorithm::Wavefront, 1), &grid, height), wanted, "{level} in strips");
            });
        }
    }
}

#[test]
fn panels_of_the_real_width_give_the_scalar_loops_answer() {
    let sizes = Solver::new().sizes;
    let grid = rough_grid(3 * sizes.job_cells / (3 * sizes.panel_cols), 3 * sizes.panel_cols + 5);
    for moves in [Moves::RightDown, Moves::Diagonal, Moves::Monotonic] {
        let solver =
            Solver::new().moves(moves).from(Endpoint::Top).to(Endpoint::Bottom).route(true);
        let wanted = solver.clone().algorithm(Algorithm::Scalar).threads(1).solve(&grid);
        assert_eq!(solver.threads(3).solve(&grid), wanted);
    }
}

#[test]
fn widths_that_collide_in_the_cache_give_the_same_answers() {
    for (cols, scale, moves) in [
        (1024, 1.0, Moves::RightDown),
        (1026, 0.37, Moves::Diagonal),
        (2048, 1e-3, Moves::RightDown),
    ] {
        let cells = (0..37 * cols).map(|index: usize| (index * index % 100_003) as f64 * scale);
        let grid = Grid::new(
            37,
            cols,
            cells.map(
                |cell| if scale == 0.37 { Cell::Decimal(cell) } else { Cell::Int(cell as i64) },
            ),
        );
        let solve = |algorithm| {
            Solver::new()
                .moves(moves)
                .route(true)
                .algorithm(algorithm)
                .solve(grid.as_ref().unwrap())
        };
        at_every_level(|level| {
            assert_eq!(solve(Algorithm::Wavefront), solve(Algorithm::Scalar), "{level} {cols}")
        });
    }
}

#[test]
fn a_diagonal_wins_a_tie() {
    let solution =
        Solver::new().moves(Moves::Diagonal).route(true).solve(&Grid::new(3, 4, [0; 12]).unwrap());
    assert_eq!(solution.unwrap().route().unwrap().moves(), "R(DR)(DR)");
}
