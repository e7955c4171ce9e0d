//! The records of `pathsum bench`, and how they are written.

use std::fmt;
use std::io::{self, Write};
use std::time::Duration;

use clap::ValueEnum;
use serde::Deserialize;
use serde_json::json;

use super::baseline::Baseline;
use super::subject::{CellType, Contender, Method, Subject};
use crate::cost::Cost;
use crate::error::counted;
use crate::program::write::{align, guarded, guarded_json, visible, with_commas};
use crate::simd;
use crate::solve::{Algorithm, Moves, Problem, Weights};

const BARE_READ: &str = "read";

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Table,
    Ndjson,
    Csv,
}

/// What was timed. Two records can be compared if all of this is the same.
#[derive(Clone, PartialEq, Deserialize)]
pub(super) struct Case {
    pub solver: String,
    pub threads: usize,
    /// A record has its fields among these, and they are read on their own.
    #[serde(skip)]
    pub work: Work,
    /// The first release wrote no `moves`.
    #[serde(default = "default_moves")]
    pub moves: String,
    /// The other flags that change the work, as they would be typed.
    pub path_flags: Option<String>,
    pub pipeline: Option<String>,
}

/// One grid, or a dataset.
#[derive(Clone, Default, PartialEq, Deserialize)]
pub(super) struct Work {
    pub rows: Option<usize>,
    pub cols: Option<usize>,
    pub cell: Option<String>,
    pub grids: Option<u64>,
    pub cells: Option<u64>,
    /// The input that the user named.
    pub source: Option<String>,
}

impl Work {
    pub fn of_grid((rows, cols): (usize, usize), cell: CellType) -> Self {
        Self {
            rows: Some(rows),
            cols: Some(cols),
            cell: Some(cell.name().into()),
            ..Self::default()
        }
    }

    pub fn cells(&self) -> f64 {
        let of_grid = self.rows.zip(self.cols).map(|(rows, cols)| rows as f64 * cols as f64);
        of_grid.unwrap_or(self.cells.unwrap_or(0) as f64)
    }

    pub fn size(&self) -> String {
        let of_grid = self.rows.zip(self.cols).map(|(rows, cols)| format!("{rows}x{cols}"));
        of_grid.unwrap_or_else(|| counted(with_commas(self.grids.unwrap_or(0)), "grid"))
    }
}

fn default_moves() -> String {
    Moves::default().to_string()
}

impl Case {
    pub fn new(method: &Method, work: &Work, problem: &Problem, more_flags: &[String]) -> Self {
        let (solver, file) = match *method {
            Method::Sweep(algorithm, _) => (algorithm.name(), None),
            Method::Solve(Algorithm::Auto, _) => ("solve", None),
            Method::Solve(algorithm, _) => (algorithm.name(), None),
            Method::Search(_) => ("search", None),
            Method::Pipeline(format, _) => ("pipeline", Some(format)),
            Method::Read(format) => (BARE_READ, Some(format)),
        };
        let flags = [
            problem.from.map(|from| format!("--from {from}")),
            problem.to.map(|to| format!("--to {to}")),
            (problem.weights != Weights::Cell).then(|| format!("--weights {}", problem.weights)),
            problem.exclude_start.then(|| "--exclude-start".into()),
            problem.maximize.then(|| "--maximize".into()),
            problem.band.map(|band| format!("--band {band}")),
            problem.no_corner_cutting.then(|| "--no-corner-cutting".into()),
            problem.cell_size.map(|size| format!("--cell-size {size}")),
        ];
        Self {
            solver: solver.into(),
            threads: method.threads(),
            work: work.clone(),
            moves: problem.moves.to_string(),
            path_flags: flags
                .into_iter()
                .flatten()
                .chain(more_flags.iter().cloned())
                .reduce(|all, flag| format!("{all} {flag}")),
            pipeline: file.map(|format| format.name().into()),
        }
    }

    pub fn is_bare_read(&self) -> bool {
        self.solver == BARE_READ
    }

    pub fn grid_name(&self) -> String {
        let (Work { source, cell, .. }, size) = (&self.work, self.work.size());
        let moves = Some(&self.moves).filter(|moves| **moves != default_moves());
        let parts = [source.as_ref(), Some(&size), cell.as_ref(), self.pipeline.as_ref(), moves];
        let parts = parts.into_iter().chain([self.path_flags.as_ref()]).flatten();
        parts.map(String::as_str).collect::<Vec<_>>().join(" ")
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {} on {}", self.grid_name(), self.solver, counted(self.threads, "thread"))
    }
}

pub(super) struct Figures {
    pub case: Case,
    pub cost: Option<Cost>,
    pub speedup: f64,
    /// Its best time. The outer `None` if no baseline was given, the inner if it has no such record.
    pub baseline: Option<Option<f64>>,
    /// In order.
    times: Vec<f64>,
    seed: Option<u64>,
    file_bytes: Option<u64>,
}

fn median(sorted: &[f64]) -> f64 {
    sorted[sorted.len() / 2].midpoint(sorted[(sorted.len() - 1) / 2])
}

impl Figures {
    /// The figures of all that ran on one grid.
    pub fn of_field(
        cases: Vec<Case>,
        field: &mut [Contender],
        subject: &Subject,
        seed: Option<u64>,
        baseline: Option<&Baseline>,
    ) -> Vec<Self> {
        field.iter_mut().for_each(|contender| contender.seconds.sort_by(f64::total_cmp));
        let figures = |(case, contender): (Case, &Contender)| {
            let seconds = median(&contender.seconds);
            Self {
                cost: contender.cost,
                speedup: median(&field[0].seconds) / seconds,
                baseline: baseline.map(|it| it.best(&case)),
                times: contender.seconds.clone(),
                seed,
                file_bytes: subject.bytes,
                case,
            }
        };
        cases.into_iter().zip(field.iter()).map(figures).collect()
    }

    pub fn seconds(&self) -> f64 {
        median(&self.times)
    }

    pub fn best(&self) -> f64 {
        self.times[0]
    }

    pub fn worst(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    pub fn vs_baseline(&self) -> Option<Option<f64>> {
        self.baseline.map(|saved| Some(self.best() / saved?))
    }

    fn cells_per_second(&self) -> f64 {
        self.case.work.cells() / self.seconds()
    }

    fn bytes_per_second(&self) -> Option<f64> {
        self.file_bytes.map(|bytes| bytes as f64 / self.seconds())
    }

    /// Each name with its value. A cost is given as text, as it may have more digits than any JSON
    /// number type here.
    fn fields(&self) -> Vec<(&'static str, Field)> {
        let Self { case, times, .. } = self;
        let value = |name, value: serde_json::Value| (name, Field::Json(value));
        let mut fields = vec![
            value("solver", json!(case.solver)),
            value("threads", json!(case.threads)),
            value("rows", json!(case.work.rows)),
            value("cols", json!(case.work.cols)),
            value("cell", json!(case.work.cell)),
            value("seconds", json!(self.seconds())),
            value("cells_per_second", json!(self.cells_per_second())),
            value("speedup", json!(self.speedup)),
            ("cost", Field::Number(self.cost.map_or("null".into(), |cost| cost.to_string()))),
            value("min_seconds", json!(self.best())),
            value("max_seconds", json!(self.worst())),
            value("runs", json!(times.len())),
            value("cpu", json!(cpu_name())),
            value("simd", json!(simd::level_name())),
            value("version", json!(env!("CARGO_PKG_VERSION"))),
            value("seed", json!(self.seed)),
            value("moves", json!(case.moves)),
        ];
        fields.extend(case.path_flags.as_ref().map(|flags| value("path_flags", json!(flags))));
        fields.extend(case.work.source.as_ref().map(|source| value("source", json!(source))));
        fields.extend(case.work.grids.map(|grids| value("grids", json!(grids))));
        fields.extend(case.work.cells.map(|cells| value("cells", json!(cells))));
        fields.extend(case.pipeline.as_ref().map(|format| value("pipeline", json!(format))));
        fields.extend(self.bytes_per_second().map(|rate| value("bytes_per_second", json!(rate))));
        fields.extend(self.vs_baseline().map(|ratio| value("vs_baseline", json!(ratio))));
        fields
    }

    /// Each heading with its text.
    fn table_cells(&self) -> Vec<(&'static str, String)> {
        let spread = (self.worst() - self.best()) / self.seconds();
        let mut cells = vec![
            ("solver", self.case.solver.clone()),
            ("threads", self.case.threads.to_string()),
            ("time", format!("{:.2?}", Duration::from_secs_f64(self.seconds()))),
            ("spread", format!("{:.0}%", 100.0 * spread)),
            match self.bytes_per_second() {
                Some(rate) => ("MB/s", format!("{:.0}", rate / 1e6)),
                None if self.case.solver == "search" => {
                    ("Mcells/s", format!("{:.1}", self.cells_per_second() / 1e6))
                }
                None => ("Gcells/s", format!("{:.2}", self.cells_per_second() / 1e9)),
            },
            ("speedup", format!("{:.2}x", self.speedup)),
        ];
        // The table would not fit in 80 columns with both.
        cells.extend(match self.vs_baseline() {
            Some(ratio) => {
                Some(("vs baseline", ratio.map_or("-".into(), |it| format!("{it:.2}x"))))
            }
            None if self.case.work.grids.is_some() => None,
            None => Some(("cost", self.cost.map_or("-".into(), |cost| cost.to_string()))),
        });
        cells
    }
}

enum Field {
    Json(serde_json::Value),
    Number(String),
}

impl Field {
    fn json(&self) -> String {
        match self {
            Self::Json(value) => guarded_json(&value.to_string()).into(),
            Self::Number(text) => text.clone(),
        }
    }

    fn csv(&self) -> String {
        match self {
            Self::Json(serde_json::Value::String(text)) => guarded(text).into(),
            Self::Json(serde_json::Value::Null) => String::new(),
            _ => self.json(),
        }
    }
}

/// `groups` has the figures of each grid.
pub(super) fn write(
    groups: &[Vec<Figures>],
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut records = groups.iter().flatten().map(Figures::fields);
    match format {
        Format::Ndjson => records.try_for_each(|fields| {
            let pairs = fields.iter().map(|(name, value)| format!("\"{name}\":{}", value.json()));
            writeln!(out, "{{{}}}", pairs.collect::<Vec<_>>().join(","))
        }),
        Format::Csv => {
            let mut writer = csv::Writer::from_writer(out);
            writer.write_record(groups[0][0].fields().iter().map(|(name, _)| name))?;
            for fields in records {
                writer.write_record(fields.iter().map(|(_, value)| value.csv()))?;
            }
            writer.flush()
        }
        Format::Table => {
            let runs = groups.iter().flatten().map(|it| it.times.len());
            let (fewest, most) = (runs.clone().min().unwrap_or(0), runs.max().unwrap_or(0));
            let range = if fewest < most { format!("{fewest} to ") } else { String::new() };
            writeln!(out, "Median of {range}{}, on {}", counted(most, "run"), machine_name())?;
            groups.iter().try_for_each(|group| {
                let cells = group.iter().map(Figures::table_cells);
                let mut table = vec![group[0].table_cells().iter().map(|it| it.0.into()).collect()];
                table.extend(cells.map(|row| row.into_iter().map(|(_, text)| text).collect()));
                write!(out, "\n{}\n{}", visible(&group[0].case.grid_name()), align(&table))
            })
        }
    }
}

pub(super) fn machine_name() -> String {
    format!("{} with {}", cpu_name(), simd::level_name())
}

fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}
