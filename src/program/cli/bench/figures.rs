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
use crate::program::write::{align, guarded, guarded_json, visible};
use crate::simd;
use crate::solve::{Moves, Problem, Weights};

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
    pub rows: usize,
    pub cols: usize,
    pub cell: String,
    /// The first release wrote no `moves`.
    #[serde(default = "default_moves")]
    moves: String,
    /// The other path flags, as they would be typed.
    path_flags: Option<String>,
    pipeline: Option<String>,
    pub source: Option<String>,
}

fn default_moves() -> String {
    Moves::default().to_string()
}

impl Case {
    pub fn new(
        method: &Method,
        (rows, cols): (usize, usize),
        cell: CellType,
        problem: &Problem,
        source: Option<String>,
    ) -> Self {
        let (solver, file) = match *method {
            Method::Sweep(algorithm, _) => (algorithm.name(), None),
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
            rows,
            cols,
            cell: cell.name().into(),
            moves: problem.moves.to_string(),
            path_flags: flags.into_iter().flatten().reduce(|all, flag| format!("{all} {flag}")),
            pipeline: file.map(|format| format.name().into()),
            source,
        }
    }

    pub fn is_bare_read(&self) -> bool {
        self.solver == BARE_READ
    }

    pub fn grid_name(&self) -> String {
        let size = format!("{}x{}", self.rows, self.cols);
        let moves = Some(&self.moves).filter(|moves| **moves != default_moves());
        let parts =
            [self.source.as_ref(), Some(&size), Some(&self.cell), self.pipeline.as_ref(), moves];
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
    /// The outer `None` if no baseline was given, the inner if it has no such record.
    pub vs_baseline: Option<Option<f64>>,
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
                vs_baseline: baseline.map(|it| it.seconds(&case).map(|saved| seconds / saved)),
                times: contender.seconds.clone(),
                seed,
                file_bytes: subject.file_bytes(),
                case,
            }
        };
        cases.into_iter().zip(field.iter()).map(figures).collect()
    }

    fn seconds(&self) -> f64 {
        median(&self.times)
    }

    pub fn cells_per_second(&self) -> f64 {
        self.case.rows as f64 * self.case.cols as f64 / self.seconds()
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
            value("rows", json!(case.rows)),
            value("cols", json!(case.cols)),
            value("cell", json!(case.cell)),
            value("seconds", json!(self.seconds())),
            value("cells_per_second", json!(self.cells_per_second())),
            value("speedup", json!(self.speedup)),
            ("cost", Field::Number(self.cost.map_or("null".into(), |cost| cost.to_string()))),
            value("min_seconds", json!(times[0])),
            value("max_seconds", json!(times[times.len() - 1])),
            value("runs", json!(times.len())),
            value("cpu", json!(cpu_name())),
            value("simd", json!(simd::level_name())),
            value("version", json!(env!("CARGO_PKG_VERSION"))),
            value("seed", json!(self.seed)),
            value("moves", json!(case.moves)),
        ];
        fields.extend(case.path_flags.as_ref().map(|flags| value("path_flags", json!(flags))));
        fields.extend(case.source.as_ref().map(|source| value("source", json!(source))));
        fields.extend(case.pipeline.as_ref().map(|format| value("pipeline", json!(format))));
        fields.extend(self.bytes_per_second().map(|rate| value("bytes_per_second", json!(rate))));
        fields.extend(self.vs_baseline.map(|ratio| value("vs_baseline", json!(ratio))));
        fields
    }

    /// Each heading with its text.
    fn table_cells(&self) -> Vec<(&'static str, String)> {
        let spread = (self.times[self.times.len() - 1] - self.times[0]) / self.seconds();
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
        cells.push(match self.vs_baseline {
            Some(ratio) => ("vs baseline", ratio.map_or("-".into(), |it| format!("{it:.2}x"))),
            None => ("cost", self.cost.map_or("-".into(), |cost| cost.to_string())),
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
            let runs = counted(groups[0][0].times.len(), "run");
            writeln!(out, "Median of {runs}, on {} with {}", cpu_name(), simd::level_name())?;
            groups.iter().try_for_each(|group| {
                let cells = group.iter().map(Figures::table_cells);
                let mut table = vec![group[0].table_cells().iter().map(|it| it.0.into()).collect()];
                table.extend(cells.map(|row| row.into_iter().map(|(_, text)| text).collect()));
                write!(out, "\n{}\n{}", visible(&group[0].case.grid_name()), align(&table))
            })
        }
    }
}

pub(super) fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}
