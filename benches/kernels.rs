//! The solvers on grids in memory, on one thread. `Scalar` is the textbook loop.

use divan::Bencher;
use divan::counter::ItemsCount;
use pathsum::{Algorithm, Cell, Endpoint, Grid, Moves, Solver, Weights};

const ALGORITHMS: [Algorithm; 2] = [Algorithm::Scalar, Algorithm::Wavefront];

fn main() {
    divan::Divan::default().sample_count(15).config_with_args().main();
}

/// `cell` is given random numbers from 0 to 999, which are too wide for bytes.
fn grid(rows: usize, cols: usize, cell: impl Fn(i64) -> Cell) -> Grid {
    let mut state = 1u64;
    let cells = (0..rows * cols).map(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        cell((state >> 33) as i64 % 1000)
    });
    Grid::new(rows, cols, cells).unwrap()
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
