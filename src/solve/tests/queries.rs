//! Many ends on one grid.

use super::*;
use crate::Workspace;

/// Ends that are mostly near each other, so that a search leaves little to clean.
fn pairs() -> impl Strategy<Value = Vec<(Endpoint, Endpoint)>> {
    let offset = || prop_oneof![3 => -1..3i64, 1 => -40..40i64];
    let cells = (0..40i64, 0..40i64, offset(), offset()).prop_map(|(row, col, down, right)| {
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
