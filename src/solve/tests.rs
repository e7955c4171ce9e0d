//! Holds every kernel against the scalar loop, and that against methods too plain to be wrong.

use std::collections::HashSet;

use proptest::prelude::*;

use super::route::Step;
use super::search::Divide;
use super::{Algorithm, Endpoint, Moves, Problem, Session, Solution, Solver, Weights};
use crate::pool::Pool;
use crate::simd::tests::at_every_level;
use crate::testing::{in_tiny_pieces, seeded};
use crate::{Cell, Cost, Element, Error, ErrorKind, Grid, GridView, Workspace};

const ALL_MOVES: [Moves; 6] = [
    Moves::RightDown,
    Moves::Diagonal,
    Moves::Seam,
    Moves::ThreeWay,
    Moves::FourWay,
    Moves::EightWay,
];

/// Grids for every type of cell and of sum, with and without walls, and turning decimal halfway.
fn grids(most_rows: usize, most_cols: usize, signed: bool) -> impl Strategy<Value = Grid> {
    let highs = prop::sample::select(vec![1, 255, 9999, 5_000_000, 700_000_000, 1 << 50, i64::MAX]);
    (1..=most_rows, 1..=most_cols, highs, any::<bool>(), 0..4usize, 0..3 * most_rows).prop_flat_map(
        move |(rows, cols, high, negative, walls, decimals_from)| {
            let low = if signed && negative { -high } else { 0 };
            prop::collection::vec((low..=high, 0..100usize), rows * cols).prop_map(move |cells| {
                let cells =
                    cells.into_iter().enumerate().map(|(index, (cost, luck))| match index / cols {
                        _ if luck < [0, 0, 1, 20][walls] => Cell::Blocked,
                        row if row >= decimals_from => Cell::Decimal(cost as f64 * 0.37),
                        _ => Cell::Int(cost),
                    });
                Grid::new(rows, cols, cells).unwrap()
            })
        },
    )
}

fn problems(moves: &'static [Moves]) -> impl Strategy<Value = Problem> {
    let edges = prop::sample::select(vec![
        Endpoint::Top,
        Endpoint::Bottom,
        Endpoint::Left,
        Endpoint::Right,
    ]);
    let cells = (-3..3i64, -3..3i64).prop_map(|(row, col)| Endpoint::Cell(row, col));
    let endpoints = prop::option::weighted(0.3, prop_oneof![edges, cells]);
    let rarely = || prop::bool::weighted(0.2);
    (prop::sample::select(moves), endpoints.clone(), endpoints, rarely(), rarely(), rarely())
        .prop_map(|(moves, from, to, exclude_start, maximize, weighted)| {
            let weights = match moves {
                Moves::Diagonal if weighted => Weights::Symmetric2,
                Moves::FourWay | Moves::EightWay if weighted => Weights::Geometric,
                _ => Weights::Cell,
            };
            let maximize = maximize && moves.is_sweep();
            Problem {
                moves,
                from,
                to,
                weights,
                exclude_start,
                maximize,
                wants_route: true,
                wants_costs: false,
            }
        })
}

fn solver(problem: Problem, algorithm: Algorithm, threads: usize) -> Solver {
    in_tiny_pieces(Solver { problem, algorithm, threads, ..Solver::new() })
}

fn in_strips(solver: &Solver, grid: &Grid, height: usize) -> Result<Solution, Error> {
    let (mut session, mut rest) = (Session::default(), grid.strip());
    session.start(None);
    while rest.rows >= height {
        let strip;
        (strip, rest) = rest.split_at(height);
        if let Some(pass) = session.admit(solver, strip, 2) {
            pass.sweep(strip);
        }
    }
    session.finish(solver, rest, Pool::serial())
}

fn cost_of(grid: &Grid, (row, col): (usize, usize)) -> Option<Cost> {
    match grid.get(row, col)? {
        Cell::Int(cost) => Some(Cost::Int(cost.into())),
        Cell::Decimal(cost) => Some(Cost::Decimal(cost)),
        Cell::Blocked => None,
    }
}

/// Relaxes every step until nothing changes. Returns each cell's best sum.
fn bellman_ford(problem: &Problem, grid: &Grid) -> Vec<Option<Cost>> {
    let (rows, cols) = (grid.rows(), grid.cols());
    let cells = || (0..rows * cols).map(|index| (index / cols, index % cols));
    let is_free = problem.exclude_start || problem.weights == Weights::Geometric;
    let start = |at| cost_of(grid, at).filter(|_| problem.start().covers(at, rows, cols));
    let mut sums: Vec<_> =
        cells().map(|at| start(at).map(|cost| if is_free { Cost::Int(0) } else { cost })).collect();
    loop {
        let before = sums.clone();
        for (from, step) in
            cells().flat_map(|at| problem.moves.steps().iter().map(move |step| (at, step)))
        {
            let to = step.after(from);
            let (Some(sum), Some(entered)) = (sums[from.0 * cols + from.1], cost_of(grid, to))
            else {
                continue;
            };
            let length = if step.is_diagonal() { 2f64.sqrt() } else { 1.0 };
            let sum = sum.plus(match problem.weights {
                Weights::Geometric => Cost::Decimal(
                    length * (cost_of(grid, from).unwrap().to_f64() + entered.to_f64()) / 2.0,
                ),
                Weights::Symmetric2 if step.is_diagonal() => entered.plus(entered),
                _ => entered,
            });
            let known = &mut sums[to.0 * cols + to.1];
            *known = best(problem, [*known, Some(sum)]);
        }
        if sums == before {
            return sums;
        }
    }
}

fn best(problem: &Problem, costs: impl IntoIterator<Item = Option<Cost>>) -> Option<Cost> {
    costs
        .into_iter()
        .flatten()
        .min_by(|&a, &b| if problem.maximize { b.compare(a) } else { a.compare(b) })
}

/// Exact for integers. A grid that turns decimal halfway is rounded at other points by a search.
fn agree(a: Option<Cost>, b: Option<Cost>) -> bool {
    match (a, b) {
        (Some(Cost::Int(a)), Some(Cost::Int(b))) => a == b,
        (Some(a), Some(b)) => (a.to_f64() - b.to_f64()).abs() <= 1e-13 * a.to_f64().abs(),
        _ => a == b,
    }
}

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
    fn every_kernel_gives_the_scalar_loops_bits(grid in grids(70, 90, true), problem in problems(&ALL_MOVES[..3]), height in 1..40usize) {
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

proptest! {
    #![proptest_config(seeded(4000))]

    #[test]
    fn every_move_set_agrees_with_bellman_ford(
        (problem, grid) in problems(&ALL_MOVES).prop_flat_map(|problem| (Just(problem), grids(9, 9, problem.moves.is_sweep()))),
    ) {
        let (rows, cols) = (grid.rows(), grid.cols());
        prop_assume!(problem.check_fit(rows, cols).is_ok());
        let sums = bellman_ford(&problem, &grid);
        let ends = (0..rows * cols).filter(|index| problem.end().covers((index / cols, index % cols), rows, cols));
        let wanted = best(&problem, ends.map(|index| sums[index]));

        let solver = solver(problem, Algorithm::Auto, 1);
        let solution = solver.solve(&grid)?;
        prop_assert!(agree(solution.cost(), wanted), "{:?} is not {:?}", solution.cost(), wanted);
        prop_assert_eq!(&in_strips(&solver, &grid, 2)?, &solution);
        prop_assert_eq!(solution.route().is_some(), wanted.is_some());
        if let Some(route) = solution.route() {
            let price = problem.price(route.cells(), grid.strip());
            prop_assert!(agree(price.clone().ok(), wanted), "the path costs {:?}", price);
        }
        match solver.cumulative_costs(true).solve(&grid) {
            Ok(with_costs) => {
                prop_assert_eq!(with_costs.route(), solution.route());
                for (&found, wanted) in with_costs.cumulative_costs().unwrap().iter().zip(sums) {
                    prop_assert!(agree(found.is_finite().then_some(Cost::Decimal(found)), wanted));
                }
            }
            Err(_) => prop_assert!(grid.strip().extent.magnitude() > 1e14),
        }
    }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn floods_from_both_ends_find_the_cost_of_one_flood(grid in grids(40, 40, false), problem in problems(&ALL_MOVES[3..])) {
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
        (cols, picks) in (1..30usize).prop_flat_map(|cols| (Just(cols), prop::collection::vec(0..8usize, 30 * cols))),
        costs in prop_oneof![
            Just([1, 1, 1, 1, 2, 2, 3, 7].map(Cell::Int)),
            Just([0.1, 0.1, 0.1, 0.2, 0.2, 0.3, 0.7, f64::INFINITY].map(Cell::from)),
            prop::array::uniform8((0.5..9.0).prop_map(Cell::Decimal)),
        ],
        problem in problems(&ALL_MOVES[3..]),
        wants_costs: bool,
    ) {
        let grid = Grid::new(30, cols, picks.iter().map(|&pick| costs[pick])).unwrap();
        let problem = Problem { wants_costs, ..problem };
        let wanted = solver(problem, Algorithm::Scalar, 1).solve(&grid);
        at_every_level(|level| assert_eq!(solver(problem, Algorithm::Auto, 1).solve(&grid), wanted, "{level}"));
    }
}

/// Costs from 1 to 9 that repeat no pattern that a kernel has.
fn rough_grid(rows: usize, cols: usize) -> Grid {
    Grid::new(rows, cols, (0..rows * cols).map(|index| (index * index % 100_003 % 9 + 1) as i64))
        .unwrap()
}

#[test]
fn bands_of_the_real_width_give_the_scalar_loops_answer() {
    let sizes = Solver::new().sizes;
    let grid = rough_grid(3 * sizes.job_cells / (3 * sizes.band_cols), 3 * sizes.band_cols + 5);
    for moves in [Moves::RightDown, Moves::Diagonal] {
        let solver = Solver::new().moves(moves).route(true);
        let wanted = solver.clone().algorithm(Algorithm::Scalar).threads(1).solve(&grid);
        assert_eq!(solver.threads(3).solve(&grid), wanted);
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

/// Solves `cells` where they lie, in each order that an array library has, and as a copy.
fn assert_views_match_copies<T: Element>(
    solver: &Solver,
    cells: &[T],
    cols: usize,
    to_cell: fn(T) -> Cell,
) {
    let (rows, width) = (cells.len() / cols, cols.cast_signed());
    let layouts = [
        (0, (rows, cols), (width, 1)),
        (0, (cols, rows), (1, width)),
        (rows * cols - 1, (rows, cols), (-width, -1)),
        (0, (rows.div_ceil(2), cols.div_ceil(3)), (2 * width, 3)),
        (0, (rows, cols), (0, 1)),
    ];
    let (mut views, mut wanted, mut workspace) = (Vec::new(), Vec::new(), Workspace::new());
    for (first, (rows, cols), (down, across)) in layouts {
        let offset = |index: usize| {
            (index / cols).cast_signed() * down + (index % cols).cast_signed() * across
        };
        let copy =
            (0..rows * cols).map(|index| to_cell(cells[first.wrapping_add_signed(offset(index))]));
        wanted.push(solver.solve(&Grid::new(rows, cols, copy).unwrap()));
        views.push(GridView::strided(cells, first, (rows, cols), (down, across)).unwrap());
    }
    let one_by_one: Vec<_> = views.iter().map(|&view| workspace.solve(solver, view)).collect();
    assert_eq!(one_by_one, wanted);
    assert_eq!(workspace.solve_many(solver, &views).unwrap(), wanted);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_view_is_solved_as_its_copy_is(
        (cols, numbers) in (1..60usize).prop_flat_map(|cols| (Just(cols), prop::collection::vec(0..=u8::MAX, cols..50 * cols))),
        problem in problems(&ALL_MOVES),
        threads in 1..4usize,
    ) {
        let solver = solver(problem, Algorithm::Auto, threads);
        let numbers = || numbers.iter().copied();
        assert_views_match_copies(&solver, &Vec::from_iter(numbers()), cols, Cell::from);
        let cells = Vec::from_iter(numbers().map(|number| u16::from(number) * 257));
        assert_views_match_copies(&solver, &cells, cols, Cell::from);
        // The greatest `i32` is a wall inside the engines, and a cost like any other here.
        let cells = Vec::from_iter(numbers().map(|number| i32::MAX - i32::from(number)));
        assert_views_match_copies(&solver, &cells, cols, Cell::from);
        let cells = Vec::from_iter(numbers().map(|number| 1.0 / f32::from(number)));
        assert_views_match_copies(&solver, &cells, cols, |cell| f64::from(cell).into());
        let cells = Vec::from_iter(numbers().map(|number| 1.0 / f64::from(number)));
        assert_views_match_copies(&solver, &cells, cols, Cell::from);
    }
}

#[test]
fn a_view_refuses_what_is_no_cost_and_says_where() {
    let mut cells = vec![1.0; 40 * 50];
    cells[33 * 50 + 7] = f64::NAN;
    let solver = in_tiny_pieces(Solver::new()).threads(3);
    let error =
        Workspace::new().solve(&solver, GridView::new(&cells, 40, 50).unwrap()).unwrap_err();
    assert_eq!((error.row(), error.col()), (Some(33), Some(7)));
    assert!(Workspace::new().solve(&solver, GridView::new(&[u64::MAX], 1, 1).unwrap()).is_err());
    assert!(GridView::strided(&cells, 0, (40, 50), (-50, 1)).is_err());
    assert!(GridView::strided(&cells, 1, (40, 50), (50, 1)).is_err());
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
fn an_overflow_is_an_error_only_on_the_best_path() {
    let solve = |rows: [[f64; 2]; 2], moves| {
        Solver::new().moves(moves).solve(&Grid::from_rows(rows).unwrap())
    };
    for moves in [Moves::RightDown, Moves::FourWay] {
        assert_eq!(
            solve([[1e308, 1e308], [1.0, 1.0]], moves).unwrap().cost(),
            Some(Cost::Decimal(1e308))
        );
        assert!(
            solve([[1e308, 1e308], [1e308, 1.0]], moves).unwrap_err().message().contains("beyond")
        );
        assert_eq!(solve([[1e308, 1e308], [1e308, f64::INFINITY]], moves).unwrap().cost(), None);
    }
    assert!(solve([[-1e308, -1e308], [0.0, 0.0]], Moves::RightDown).is_err());
}

#[test]
fn a_diagonal_wins_a_tie() {
    let solution =
        Solver::new().moves(Moves::Diagonal).route(true).solve(&Grid::new(3, 4, [0; 12]).unwrap());
    assert_eq!(solution.unwrap().route().unwrap().moves(), "R(DR)(DR)");
}

#[test]
fn an_unreachable_end_says_why() {
    for moves in [Moves::RightDown, Moves::FourWay] {
        let why = |cells: [Option<u8>; 3]| {
            let solution =
                in_strips(&Solver::new().moves(moves), &Grid::new(3, 1, cells).unwrap(), 1);
            solution.unwrap().why_unreachable().unwrap().message()
        };
        assert_eq!(why([None, Some(1), None]), "the start is blocked");
        assert_eq!(why([Some(1), Some(1), None]), "the end is blocked");
        assert_eq!(why([Some(1), None, Some(1)]), "no path leads from the start to the end");
    }
}

#[test]
fn paths_and_searches_keep_to_the_memory_limit() {
    let grid = Grid::new(400, 400, vec![1; 160_000]).unwrap();
    let solver = Solver::new().max_memory(10_000);
    assert_eq!(solver.solve(&grid).unwrap().cost(), Some(Cost::Int(799)));
    for solver in [
        solver.clone().route(true),
        solver.clone().cumulative_costs(true),
        solver.moves(Moves::FourWay),
    ] {
        assert_eq!(solver.solve(&grid).unwrap_err().kind(), ErrorKind::Memory);
    }
}
