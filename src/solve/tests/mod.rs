//! Holds every kernel against the scalar loop, and that against methods too plain to be wrong.

mod lanes;
mod queries;
mod searches;
mod sweeps;
mod views;

use proptest::prelude::*;

use super::{Algorithm, CellSize, Endpoint, Moves, Problem, Session, Solution, Solver, Weights};
use crate::pool::Pool;
use crate::testing::{in_tiny_pieces, seeded};
use crate::{Cell, Cost, Error, ErrorKind, Grid};

const SWEEPS: &[Moves] =
    &[Moves::RightDown, Moves::Diagonal, Moves::Seam, Moves::Monotonic, Moves::Triangle];
const SEARCHES: &[Moves] = &[Moves::ThreeWay, Moves::FourWay, Moves::EightWay];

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
    let bands = prop::option::weighted(0.3, prop_oneof![0..4usize, 0..70usize, Just(usize::MAX)]);
    let sizes = prop::option::of(
        (0.5..4.0, 0.5..4.0).prop_map(|(width, height)| CellSize::Fixed { width, height }),
    );
    let flags = (rarely(), rarely(), prop::bool::weighted(0.3), any::<bool>());
    (prop::sample::select(moves), endpoints.clone(), endpoints, flags, bands, sizes).prop_map(
        |(
            moves,
            from,
            to,
            (exclude_start, maximize, weighted, no_corner_cutting),
            band,
            cell_size,
        )| {
            let weights = match moves {
                Moves::Diagonal if weighted => Weights::Symmetric2,
                Moves::FourWay | Moves::EightWay if weighted => Weights::Geometric,
                _ => Weights::Cell,
            };
            let suits = |edge| {
                move |at: &Endpoint| {
                    moves != Moves::Seam || *at == edge || matches!(at, Endpoint::Cell(..))
                }
            };
            Problem {
                moves,
                from: from.filter(suits(Endpoint::Top)),
                to: to.filter(suits(Endpoint::Bottom)),
                weights,
                exclude_start,
                maximize: maximize && moves.is_sweep(),
                band_skew: 0,
                band: band.filter(|_| {
                    matches!(moves, Moves::RightDown | Moves::Diagonal | Moves::Monotonic)
                }),
                no_corner_cutting: no_corner_cutting && moves == Moves::EightWay,
                cell_size: cell_size.filter(|_| weights == Weights::Geometric),
                wants_route: true,
                wants_costs: false,
            }
        },
    )
}

/// A problem with a grid that suits it: square for a triangle, and not negative for a search.
fn cases(
    moves: &'static [Moves],
    most_rows: usize,
    most_cols: usize,
) -> impl Strategy<Value = (Problem, Grid)> {
    problems(moves).prop_flat_map(move |problem| {
        grids(most_rows, most_cols, problem.moves.is_sweep()).prop_map(move |grid| {
            if problem.moves != Moves::Triangle {
                return (problem, grid);
            }
            let side = grid.rows().min(grid.cols());
            let cells = (0..side * side).filter_map(|index| grid.get(index / side, index % side));
            (problem, Grid::new(side, side, cells).unwrap())
        })
    })
}

fn solver(problem: Problem, algorithm: Algorithm, threads: usize) -> Solver {
    in_tiny_pieces(Solver { problem, algorithm, threads, ..Solver::new() })
}

fn in_strips(solver: &Solver, grid: &Grid, height: usize) -> Result<Solution, Error> {
    let (mut session, mut rest) = (Session::default(), grid.strip());
    session.start(None, 2);
    while rest.rows >= height {
        let strip;
        (strip, rest) = rest.split_at(height);
        if let Some(pass) = session.admit(solver, strip) {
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
    let is_left_out = |(row, col): (usize, usize)| {
        problem.band.is_some_and(|band| row.abs_diff(col) > band)
            || problem.moves == Moves::Triangle && col > row
    };
    let cost_of = |grid, at| cost_of(grid, at).filter(|_| !is_left_out(at));
    let (width, height) = match problem.cell_size {
        Some(CellSize::Fixed { width, height }) => (width, height),
        _ => (1.0, 1.0),
    };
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
            let beside = [(from.0, to.1), (to.0, from.1)];
            if problem.no_corner_cutting && beside.iter().any(|&at| cost_of(grid, at).is_none()) {
                continue;
            }
            let length = (height * step.offset().0 as f64).hypot(width * step.offset().1 as f64);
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

proptest! {
    #![proptest_config(seeded(8000))]

    #[test]
    fn every_move_set_agrees_with_bellman_ford(
        (problem, grid) in cases(Moves::ALL, 9, 9),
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
let costs = with_costs.cumulative_costs().unwrap();
prop_assert_eq!(costs.len(), rows * cols);
                for (&found, wanted) in costs.iter().zip(sums) {
                    let worst = if problem.maximize { f64::NEG_INFINITY } else { f64::INFINITY };
                    prop_assert!(agree((found != worst).then_some(Cost::Decimal(found)), wanted));
                }
            }
            Err(error) => {
                let is_inexact = |sum: &Cost| matches!(*sum, Cost::Int(sum) if sum != sum as f64 as i128);
                prop_assert!(error.to_string().contains("cannot hold"), "{}", error);
                // Sums above the first decimal row are integers, whatever the oracle has made of them.
                let has_large_sum = sums.iter().flatten().any(|sum| sum.to_f64().abs() > 2f64.powi(53));
                prop_assert!(sums.iter().flatten().any(is_inexact) || has_large_sum && !grid.strip().decimals.is_empty());
            }
        }
    }
}

/// Costs from 1 to 9 that repeat no pattern that a kernel has.
fn rough_grid(rows: usize, cols: usize) -> Grid {
    Grid::new(rows, cols, (0..rows * cols).map(|index| (index * index % 100_003 % 9 + 1) as i64))
        .unwrap()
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
            solve([[1e308, 1e308], [1e308, 1.0]], moves)
                .unwrap_err()
                .to_string()
                .contains("beyond")
        );
        assert_eq!(solve([[1e308, 1e308], [1e308, f64::INFINITY]], moves).unwrap().cost(), None);
    }
    assert!(solve([[-1e308, -1e308], [0.0, 0.0]], Moves::RightDown).is_err());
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
