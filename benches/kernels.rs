//! The solvers on grids in memory, on one thread. `Scalar` is the textbook loop.

use divan::Bencher;
use divan::counter::ItemsCount;
use pathsum::{Algorithm, Cell, Endpoint, Grid, Moves, Solver, Weights, Workspace};

const ALGORITHMS: [Algorithm; 2] = [Algorithm::Scalar, Algorithm::Wavefront];

fn main() {
    divan::Divan::default().sample_count(15).config_with_args().main();
}

/// From 0 to 999, which is too wide for bytes.
fn random_costs() -> impl Iterator<Item = i64> {
    let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(next(&1), next).map(|state| (state >> 33) as i64 % 1000)
}

fn grid(rows: usize, cols: usize, cell: impl Fn(i64) -> Cell) -> Grid {
    Grid::new(rows, cols, random_costs().take(rows * cols).map(cell)).unwrap()
}

fn time(bencher: Bencher<'_, '_>, solver: Solver, grid: &Grid) {
    let solver = solver.threads(1);
    bencher
        .counter(ItemsCount::new(grid.rows() * grid.cols()))
        .bench(|| solver.solve(grid).unwrap());
}

macro_rules! kernels {
    ($($name:ident: $solver:expr, $rows:literal x $cols:literal, $cell:expr;)*) => {$(
        #[divan::bench(args = ALGORITHMS)]
        fn $name(bencher: Bencher<'_, '_>, algorithm: Algorithm) {
            time(bencher, $solver.algorithm(algorithm), &grid($rows, $cols, $cell));
        }
    )*};
}

kernels! {
    large_i32: Solver::new(), 8000 x 8000, Cell::Int;
    large_i32_power_of_two: Solver::new(), 8192 x 8192, Cell::Int;
    large_u8: Solver::new(), 8000 x 8000, |cost| Cell::Int(cost / 4);
    large_f64: Solver::new(), 4000 x 4000, |cost| Cell::Decimal(cost as f64 / 7.0);
    walls: Solver::new(), 4000 x 4000, |cost| if cost == 0 { Cell::Blocked } else { Cell::Int(cost) };
    path: Solver::new().route(true), 4000 x 4000, Cell::Int;
    diagonal: Solver::new().moves(Moves::Diagonal), 4000 x 4000, Cell::Int;
    symmetric2: Solver::new().moves(Moves::Diagonal).weights(Weights::Symmetric2), 4000 x 4000, Cell::Int;
    from_left: Solver::new().from(Endpoint::Left), 4000 x 4000, Cell::Int;
    diagonal_to_right: Solver::new().moves(Moves::Diagonal).to(Endpoint::Right), 4000 x 4000, Cell::Int;
    seam: Solver::new().moves(Moves::Seam), 4000 x 4000, Cell::Int;
    monotonic: Solver::new().moves(Moves::Monotonic), 2000 x 1000, Cell::Int;
    monotonic_f64: Solver::new().moves(Moves::Monotonic), 2000 x 1000, |cost| Cell::Decimal(cost as f64 / 7.0);
    monotonic_large: Solver::new().moves(Moves::Monotonic), 8000 x 8000, Cell::Int;
    monotonic_large_u8: Solver::new().moves(Moves::Monotonic), 8000 x 8000, |cost| Cell::Int(cost / 4);
    alignment: Solver::new().moves(Moves::Monotonic).maximize(true).route(true), 1000 x 200, |cost| Cell::Decimal(cost as f64 / -7.0);
    triangle: Solver::new().moves(Moves::Triangle), 4000 x 4000, Cell::Int;
}

#[divan::bench(args = [9, 999_999])]
fn four_way_up_to(bencher: Bencher<'_, '_>, dearest: i64) {
    let grid = grid(1000, 1000, |cost| Cell::Int(1 + cost * dearest / 1000));
    time(bencher, Solver::new().moves(Moves::FourWay), &grid);
}

#[divan::bench(args = [None, Some(100)])]
fn band_i32(bencher: Bencher<'_, '_>, band: Option<usize>) {
    time_band(bencher, band, Cell::Int);
}

#[divan::bench(args = [None, Some(100)])]
fn band_f64(bencher: Bencher<'_, '_>, band: Option<usize>) {
    time_band(bencher, band, |cost| Cell::Decimal(cost as f64 / 7.0));
}

fn time_band(bencher: Bencher<'_, '_>, band: Option<usize>, cell: fn(i64) -> Cell) {
    let solver = band.into_iter().fold(Solver::new().moves(Moves::Diagonal), Solver::band);
    time(bencher, solver, &grid(10_000, 10_000, cell));
}

/// 20,000 grids of one shape, which go one to a SIMD lane unless the algorithm is `Scalar`.
macro_rules! stacks {
    ($($name:ident: $solver:expr, $side:literal, $cell:expr;)*) => {$(
        #[divan::bench(args = [Algorithm::Scalar, Algorithm::Auto])]
        fn $name(bencher: Bencher<'_, '_>, algorithm: Algorithm) {
            let cells: Vec<_> = random_costs().take(20_000 * $side * $side).map($cell).collect();
            let (solver, mut workspace) = ($solver.algorithm(algorithm).threads(1), Workspace::new());
            bencher
                .counter(ItemsCount::new(cells.len()))
                .bench_local(|| workspace.solve_stack(&solver, &cells, ($side, $side)).unwrap());
        }
    )*};
}

stacks! {
    stack_i32: Solver::new(), 10, |cost| cost as i32;
    stack_f32: Solver::new(), 32, |cost| cost as f32 / 7.0;
    stack_diagonal_f64: Solver::new().moves(Moves::Diagonal), 16, |cost| cost as f64 / 7.0;
    stack_band: Solver::new().moves(Moves::Diagonal).band(3), 10, |cost| cost as i32;
    stack_seam: Solver::new().moves(Moves::Seam).maximize(true), 10, |cost| cost as i32;
    stack_path: Solver::new().route(true), 10, |cost| cost as i32;
}
