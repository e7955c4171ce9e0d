//! `pathsum bench`: times the solvers on one grid in memory.

mod figures;

use std::hint::black_box;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};

use self::figures::Format;
use super::flags::{ALGORITHMS, ProblemFlags};
use super::inputs::single_input;
use super::show::GridChoice;
use super::values::{self, one_of};
use super::{Exit, Stop, print, say};
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::{Cell, Grid, RowBuffer};
use crate::memory::MemoryLimit;
use crate::pool::Pool;
use crate::program::generate::{Dataset, Pattern};
use crate::solve::{Algorithm, Solver, Workspace};

/// A small grid is solved again and again for this long, so that the clock can measure it.
const SHORTEST_RUN: Duration = Duration::from_millis(10);

#[derive(Args)]
#[command(after_help = "\
Examples:
  pathsum bench --size 8000x8000 --cell i32 --threads 1,2
  pathsum bench terrain.npy --min-speedup 2 --format ndjson")]
pub(super) struct Bench {
    /// A file to take the grid from, in place of a random one
    #[arg(conflicts_with_all = ["size", "cell", "seed"])]
    input: Option<PathBuf>,
    /// The random grid's size
    #[arg(long, value_name = "ROWSxCOLS", default_value = "8000x8000", value_parser = values::grid_size)]
    size: (usize, usize),
    /// The type of its cells
    #[arg(long, value_name = "TYPE", default_value = "i32")]
    cell: CellType,
    /// Its seed
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The thread counts to try [default: 1 and all cores]
    #[arg(short = 'j', long, value_name = "N,...", value_delimiter = ',', value_parser = values::positive)]
    threads: Vec<usize>,
    /// The solvers to compare with scalar on one thread
    #[arg(long, value_name = "SOLVER,...", default_value = "wavefront", value_delimiter = ',', value_parser = one_of(ALGORITHMS))]
    solver: Vec<Algorithm>,
    /// The timed runs of each, after one to warm up
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = values::positive)]
    runs: usize,
    /// Exit with 1 if the best speedup is below X
    #[arg(long, value_name = "X", value_parser = values::not_negative)]
    min_speedup: Option<f64>,
    /// How to print the figures [default: a table on a terminal, otherwise ndjson]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    choice: GridChoice,
    #[command(flatten)]
    problem: ProblemFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum CellType {
    U8,
    I32,
    I64,
    F64,
}

/// One solver on one number of threads.
struct Contender {
    solver: Solver,
    workspace: Workspace,
    cost: Option<Cost>,
    seconds: Vec<f64>,
}

impl Contender {
    fn time(&mut self, grid: &Grid) -> Result<f64> {
        let (started, mut solves, mut batch) = (Instant::now(), 0, 1u32);
        while started.elapsed() < SHORTEST_RUN {
            for _ in 0..batch {
                self.cost = black_box(self.workspace.solve(&self.solver, black_box(grid))?.cost());
            }
            solves += batch;
            batch *= 2;
        }
        Ok(started.elapsed().as_secs_f64() / f64::from(solves.max(1)))
    }

    fn median(&self) -> f64 {
        (self.seconds[self.seconds.len() / 2] + self.seconds[(self.seconds.len() - 1) / 2]) / 2.0
    }
}

impl Bench {
    pub fn run(&self) -> Result<Exit, Stop> {
        let solver = self.problem.solver();
        solver.problem.validate()?;
        let grid = match &self.input {
            None => self.random_grid(solver.memory)?,
            Some(path) => match self.choice.load(&mut single_input(path)?, &solver)? {
                Some(loaded) => loaded.grid,
                None => return Ok(Exit::BadInput),
            },
        };
        let mut field = self.contenders(&solver);
        // They take turns, so that a drift in the machine's speed hits them alike.
        for round in 0..=self.runs {
            for contender in &mut field {
                let seconds = contender.time(&grid)?;
                contender.seconds.extend((round > 0).then_some(seconds));
            }
        }
        field.iter_mut().for_each(|contender| contender.seconds.sort_by(f64::total_cmp));
        let default = if io::stdout().is_terminal() { Format::Table } else { Format::Ndjson };
        print(|out| figures::write(&field, &grid, self.format.unwrap_or(default), out))?;

        let fastest = field.iter().skip(1).map(Contender::median).min_by(f64::total_cmp);
        let best = fastest.map_or(1.0, |seconds| field[0].median() / seconds);
        if field.iter().any(|contender| contender.cost != field[0].cost) {
            say("the solvers disagree on the cost; please report this");
        } else if let Some(least) = self.min_speedup.filter(|&least| best < least) {
            say(&format!("the best speedup, {best:.2}, is below --min-speedup {least}"));
        } else {
            return Ok(Exit::Success);
        }
        Ok(Exit::Failure)
    }

    fn contenders(&self, solver: &Solver) -> Vec<Contender> {
        let mut threads = if self.threads.is_empty() {
            vec![1, Pool::new(0).threads()]
        } else {
            self.threads.clone()
        };
        threads.dedup();
        let others = self.solver.iter().filter(|&&algorithm| algorithm != Algorithm::Scalar);
        let others =
            others.flat_map(|&algorithm| threads.iter().map(move |&threads| (algorithm, threads)));
        let contender = |(algorithm, threads)| Contender {
            solver: solver.clone().algorithm(algorithm).threads(Pool::new(threads).threads()),
            workspace: Workspace::new(),
            cost: None,
            seconds: Vec::new(),
        };
        [(Algorithm::Scalar, 1)].into_iter().chain(others).map(contender).collect()
    }

    fn random_grid(&self, memory: MemoryLimit) -> Result<Grid, Error> {
        let (rows, cols) = self.size;
        let (mut buffer, costs, width) = match self.cell {
            CellType::U8 => (RowBuffer::narrow(), 0..=200, 1),
            CellType::I32 => (RowBuffer::default(), 0..=200, 4),
            CellType::I64 => (RowBuffer::default(), 1 << 32..=1 << 33, 8),
            CellType::F64 => (RowBuffer::default(), 0..=200_000_000, 8),
        };
        memory.check(rows.saturating_mul(cols).saturating_mul(width), "a grid of this --size")?;
        let dataset =
            Dataset { count: 1, rows, cols, costs, pattern: Pattern::Uniform, seed: self.seed };
        let mut rows = dataset.grid(0);
        while let Some(row) = rows.next_row() {
            for &cost in row.iter().flatten() {
                buffer.push(if let CellType::F64 = self.cell {
                    Cell::Decimal(cost as f64 / 1e6)
                } else {
                    Cell::Int(cost)
                });
            }
            buffer.end_row();
        }
        Ok(Grid::from_buffer(buffer))
    }
}
