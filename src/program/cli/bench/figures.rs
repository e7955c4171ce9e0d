//! What `pathsum bench` prints.

use std::io::{self, Write};
use std::time::Duration;

use clap::ValueEnum;
use serde::Serialize;
use serde_json::value::RawValue;

use super::Contender;
use crate::error::counted;
use crate::grid::{Cells, Grid};
use crate::program::write::align;
use crate::simd;

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum Format {
    Table,
    Ndjson,
    Csv,
}

#[derive(Serialize)]
struct Figures<C> {
    solver: &'static str,
    threads: usize,
    rows: usize,
    cols: usize,
    cell: &'static str,
    /// The median.
    seconds: f64,
    cells_per_second: f64,
    speedup: f64,
    cost: C,
    min_seconds: f64,
    max_seconds: f64,
    runs: usize,
    cpu: String,
    simd: &'static str,
}

pub(super) fn write(
    field: &[Contender],
    grid: &Grid,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    let cost =
        |contender: &Contender| contender.cost.map_or("null".into(), |cost| cost.to_string());
    match format {
        Format::Ndjson => field.iter().try_for_each(|contender| {
            // Raw, as a cost may have more digits than any JSON number type here.
            serde_json::to_writer(
                &mut *out,
                &figures(contender, field, grid, RawValue::from_string(cost(contender))?),
            )?;
            writeln!(out)
        }),
        Format::Csv => {
            let mut writer = csv::Writer::from_writer(out);
            field.iter().try_for_each(|contender| {
                writer.serialize(figures(contender, field, grid, cost(contender)))
            })?;
            writer.flush()
        }
        Format::Table => {
            let all: Vec<_> = field
                .iter()
                .map(|contender| figures(contender, field, grid, cost(contender)))
                .collect();
            let Figures { rows, cols, cell, runs, cpu, simd, .. } = &all[0];
            let runs = counted(runs, "run");
            writeln!(out, "{rows}x{cols} {cell}, median of {runs}, on {cpu} with {simd}\n")?;
            let mut table = vec![
                ["solver", "threads", "time", "spread", "Gcells/s", "speedup", "cost"]
                    .map(String::from),
            ];
            table.extend(all.iter().map(|row| {
                [
                    row.solver.into(),
                    row.threads.to_string(),
                    format!("{:.2?}", Duration::from_secs_f64(row.seconds)),
                    format!("{:.0}%", 100.0 * (row.max_seconds - row.min_seconds) / row.seconds),
                    format!("{:.2}", row.cells_per_second / 1e9),
                    format!("{:.2}x", row.speedup),
                    row.cost.clone(),
                ]
            }));
            out.write_all(align(&table).as_bytes())
        }
    }
}

fn figures<C>(contender: &Contender, field: &[Contender], grid: &Grid, cost: C) -> Figures<C> {
    let (seconds, strip) = (contender.median(), grid.strip());
    Figures {
        solver: contender.solver.algorithm.name(),
        threads: contender.solver.threads,
        rows: grid.rows(),
        cols: grid.cols(),
        cell: match strip.integers {
            _ if !strip.decimals.is_empty() => "f64",
            Cells::U8(_) => "u8",
            Cells::I32(_) => "i32",
            _ => "i64",
        },
        seconds,
        cells_per_second: strip.len() as f64 / seconds,
        speedup: field[0].median() / seconds,
        cost,
        min_seconds: contender.seconds[0],
        max_seconds: contender.seconds[contender.seconds.len() - 1],
        runs: contender.seconds.len(),
        cpu: cpu_name(),
        simd: simd::level_name(),
    }
}

fn cpu_name() -> String {
    let info = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).into()
}
