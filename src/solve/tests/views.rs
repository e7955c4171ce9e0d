//! Cells that are borrowed, or worked out on demand.

use super::*;

use crate::{Element, GridView, Workspace};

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
        problem in problems(Moves::ALL),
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
        let cells = Vec::from_iter(numbers().map(|number| half::f16::from_f32(1.0 / f32::from(number))));
        assert_views_match_copies(&solver, &cells, cols, |cell| f64::from(cell).into());
        let cells = Vec::from_iter(numbers().map(|number| 1.0 / f32::from(number)));
        assert_views_match_copies(&solver, &cells, cols, |cell| f64::from(cell).into());
        let cells = Vec::from_iter(numbers().map(|number| f32::from(number) / 7.0));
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
fn what_a_mask_a_band_or_maximizing_blocks_may_be_no_cost() {
    let cost = |solver: Solver, view| {
        Workspace::new().solve(&solver, view).map(|it| it.cost().map(Cost::to_f64))
    };
    let (nan, minus) = ([1.0, f64::NAN, 5.0, 1.0], [1.0, f64::NEG_INFINITY, 5.0, 1.0]);
    let (nan, minus) = (GridView::new(&nan, 2, 2).unwrap(), GridView::new(&minus, 2, 2).unwrap());
    assert_eq!(
        cost(Solver::new(), nan.masked(&[false, true, false, false]).unwrap()),
        Ok(Some(7.0))
    );
    assert_eq!(cost(Solver::new().moves(Moves::Diagonal).band(0), nan), Ok(Some(2.0)));
    assert_eq!(cost(Solver::new().maximize(true), minus), Ok(Some(7.0)));
    assert!(cost(Solver::new(), minus).is_err() && nan.masked(&[true]).is_err());
}
