//! Many ends on one grid.

use super::*;
use crate::{GridView, Workspace};

/// Ends that are mostly near each other, so that a search leaves little to clean.
fn pairs() -> impl Strategy<Value = Vec<(Endpoint, Endpoint)>> {
    let offset = || prop_oneof![3 => -1..3i64, 1 => -40..40i64];
    // Many share a start.
    let side = || prop_oneof![0..40i64, 2..4i64];
    let cells = (side(), side(), offset(), offset()).prop_map(|(row, col, down, right)| {
        (Endpoint::Cell(row, col), Endpoint::Cell(row + down, col + right))
    });
    let edges = prop::sample::select(vec![
        (Endpoint::Left, Endpoint::Cell(5, 5)),
        (Endpoint::Cell(1, 1), Endpoint::Bottom),
        (Endpoint::Top, Endpoint::Right),
    ]);
    prop::collection::vec(prop_oneof![9 => cells, 1 => edges], 40)
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn each_query_is_answered_as_it_is_alone((problem, grid) in cases(Moves::ALL, 40, 40), ends in pairs(), threads in 1..4usize) {
        // At the real sizes, these grids are too small for a search from both ends.
        let solver = Solver { problem, threads, ..Solver::new() };
        let alone = ends.iter().map(|&(from, to)| solver.clone().from(from).to(to).solve(&grid));
        let together = Workspace::new().solve_queries(&in_tiny_pieces(solver.clone()), &grid, &ends)?;
        prop_assert_eq!(together, alone.collect::<Vec<_>>());
    }
}

#[test]
fn a_view_that_must_be_copied_gets_the_same_answers() {
    let cells = Vec::from_iter((0..40 * 50).map(|index| (index * index % 1009) as u16));
    let (view, grid) =
        (GridView::new(&cells, 40, 50).unwrap(), Grid::new(40, 50, cells.clone()).unwrap());
    let ends = [(Endpoint::Cell(3, 4), Endpoint::Cell(35, 33))];
    for solver in [Solver::new().band(5), Solver::new().moves(Moves::FourWay)].map(in_tiny_pieces) {
        let solve = |view| Workspace::new().solve_queries(&solver, view, &ends);
        assert_eq!(solve(view), solve(GridView::from(&grid)));
    }
}
