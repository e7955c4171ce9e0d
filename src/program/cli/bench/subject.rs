//! What is timed, and on what.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::dataset::{Dataset, Solved};
use super::figures::Work;
use crate::batch::Batch;
use crate::cost::Cost;
use crate::error::{Error, Result};
use crate::grid::{CellSlice, Grid, GridView, RowBuffer};
use crate::memory::MemoryLimit;
use crate::names::name_of;
use crate::program::generate::{self, Costs, Format, NpyType, Pattern, Sizes, Writer};
use crate::program::load::Loaded;
use crate::program::write::Scratch;
use crate::solve::{Algorithm, Solver, Workspace};

const READ_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum CellType {
    U8,
    I32,
    I64,
    F32,
    F64,
}

impl CellType {
    pub fn name(self) -> &'static str {
        ["u8", "i32", "i64", "f32", "f64"][self as usize]
    }

    fn bytes(self) -> usize {
        [1, 4, 8, 4, 8][self as usize]
    }

    /// The costs of a random grid, and how an array stores them.
    fn costs(self) -> (Result<Costs>, NpyType) {
        match self {
            Self::U8 => (Costs::new(0, 200, 0), NpyType::U8),
            Self::I32 => (Costs::new(0, 200, 0), NpyType::I32),
            Self::I64 => (Costs::new(1 << 32, 1 << 33, 0), NpyType::I64),
            Self::F32 => (Costs::new(0, 200, 4), NpyType::F32),
            Self::F64 => (Costs::new(0, 200, 6), NpyType::F64),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum FileFormat {
    Csv,
    Ndjson,
    Npy,
}

impl FileFormat {
    pub fn name(self) -> &'static str {
        ["csv", "ndjson", "npy"][self as usize]
    }
}

pub(super) struct Subject {
    pub work: Work,
    /// Of the files that a run reads.
    pub bytes: Option<u64>,
    cells: Stored,
}

enum Stored {
    Grid(Grid),
    /// A [`Grid`] would widen them.
    F32(Vec<f32>, (usize, usize)),
    File(Scratch),
    Dataset(Box<Dataset>),
}

impl Subject {
    pub fn given(Loaded { source, grid, .. }: Loaded) -> Self {
        let cell = match grid.strip().integers {
            _ if !grid.strip().decimals.is_empty() => CellType::F64,
            CellSlice::U8(_) => CellType::U8,
            CellSlice::I32(_) => CellType::I32,
            _ => CellType::I64,
        };
        let work = Work {
            source: Some(source.to_string()),
            ..Work::of_grid((grid.rows(), grid.cols()), cell)
        };
        Self { work, bytes: None, cells: Stored::Grid(std::sync::Arc::unwrap_or_clone(grid)) }
    }

    pub fn of_dataset(dataset: Dataset, Solved { tally, bytes, .. }: &Solved) -> Self {
        // `ds`, `ds/` and `./ds` must match one baseline.
        let path = dataset.path.strip_prefix(".").ok().filter(|it| it.iter().next().is_some());
        let source = Some(name_of(&PathBuf::from_iter(path.unwrap_or(&dataset.path))).to_string());
        let work = Work {
            source,
            grids: Some(tally.records()),
            cells: Some(tally.cells),
            ..Work::default()
        };
        Self { work, bytes: Some(*bytes), cells: Stored::Dataset(dataset.into()) }
    }

    pub fn random(
        shape: (usize, usize),
        cell: CellType,
        seed: u64,
        file: Option<FileFormat>,
        memory: MemoryLimit,
    ) -> Result<Self> {
        let ((costs, npy_type), sizes) = (cell.costs(), Sizes::exactly(shape));
        let dataset = generate::Dataset {
            count: 1,
            sizes,
            costs: costs?,
            pattern: Pattern::Uniform,
            seed,
            is_triangle: false,
        };
        // A temporary directory is often in memory too.
        let bytes = shape.0.saturating_mul(shape.1).saturating_mul(cell.bytes());
        memory.check(bytes, "a grid of this --size")?;
        let cells = match file {
            Some(format) => {
                Stored::File(write_file(&dataset, format, npy_type).map_err(|cause| {
                    Error::from_io("cannot write a temporary file for --pipeline", cause)
                })?)
            }
            None => in_memory(&dataset, cell),
        };
        let file = if let Stored::File(Scratch(file)) = &cells {
            file.as_file().metadata().ok()
        } else {
            None
        };
        Ok(Self { work: Work::of_grid(shape, cell), bytes: file.map(|it| it.len()), cells })
    }
}

fn in_memory(dataset: &generate::Dataset, cell: CellType) -> Stored {
    let (mut rows, costs, mut f32_cells) = (dataset.grid(0), &dataset.costs, Vec::new());
    let mut buffer = if cell == CellType::U8 { RowBuffer::narrow() } else { RowBuffer::default() };
    while let Some(row) = rows.next_row() {
        if cell == CellType::F32 {
            f32_cells.extend(row.iter().map(|&units| costs.decimal(units) as f32));
        } else {
            row.iter().for_each(|&units| buffer.push(costs.cell(units)));
            buffer.end_row();
        }
    }
    if cell == CellType::F32 {
        Stored::F32(f32_cells, rows.shape)
    } else {
        Stored::Grid(Grid::from_buffer(buffer))
    }
}

fn write_file(
    dataset: &generate::Dataset,
    format: FileFormat,
    npy_type: NpyType,
) -> io::Result<Scratch> {
    let scratch = Scratch::create(format.name())?;
    let mut writer =
        Writer::new(dataset, [Format::Csv, Format::Ndjson, Format::Npy][format as usize], None);
    writer.npy_type = npy_type;
    let mut out = BufWriter::new(scratch.0.as_file());
    writer.grid(0, None, &mut out, &mut |_| {})?;
    out.flush()?;
    drop(out);
    Ok(scratch)
}

/// A way to get through a grid, with its number of threads.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Method {
    Sweep(Algorithm, usize),
    Search(usize),
    Pipeline(FileFormat, usize),
    Read(FileFormat),
    /// Of a dataset.
    Solve(Algorithm, usize),
}

impl Method {
    pub fn threads(self) -> usize {
        match self {
            Self::Sweep(_, threads)
            | Self::Solve(_, threads)
            | Self::Search(threads)
            | Self::Pipeline(_, threads) => threads,
            Self::Read(_) => 1,
        }
    }
}

pub(super) struct Contender {
    method: Method,
    solver: Solver,
    workspace: Workspace,
    pub cost: Option<Cost>,
    pub seconds: Vec<f64>,
}

impl Contender {
    pub fn new(method: Method, solver: &Solver) -> Self {
        let algorithm = if let Method::Sweep(chosen, _) | Method::Solve(chosen, _) = method {
            chosen
        } else {
            Algorithm::Auto
        };
        let solver = solver.clone().algorithm(algorithm).threads(method.threads());
        Self { method, solver, workspace: Workspace::new(), cost: None, seconds: Vec::new() }
    }

    pub fn best(&self) -> f64 {
        self.seconds.iter().copied().fold(f64::INFINITY, f64::min)
    }

    pub fn run(&mut self, subject: &Subject) -> Result<()> {
        let view = match &subject.cells {
            Stored::Grid(grid) => grid.into(),
            Stored::F32(cells, (rows, cols)) => GridView::new(cells, *rows, *cols)?,
            Stored::Dataset(dataset) => return dataset.solve(&self.solver).map(drop),
            Stored::File(Scratch(file)) => return self.run_on_file(file.path()),
        };
        self.cost = black_box(self.workspace.solve(&self.solver, black_box(view))?.cost());
        Ok(())
    }

    fn run_on_file(&mut self, path: &Path) -> Result<()> {
        if let Method::Read(_) = self.method {
            return bare_read(path).map_err(|cause| Error::from_io(path.display(), cause));
        }
        let batch = Batch::new().path(path).ignore_config(true).solver(self.solver.clone());
        for outcome in batch.collect()? {
            self.cost = outcome.result().map_err(Error::clone)?.cost();
        }
        Ok(())
    }
}

fn bare_read(path: &Path) -> io::Result<()> {
    let (mut file, mut buffer) = (File::open(path)?, vec![0; READ_BYTES]);
    while file.read(&mut buffer)? > 0 {}
    Ok(())
}
