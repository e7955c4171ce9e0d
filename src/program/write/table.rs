//! Results as aligned columns. Rows are held back for a moment, so that their widths are known.

use std::fmt::Write;

use console::{Alignment, Style, measure_text_width, pad_str};

use super::text::visible;
use super::{Columns, PathStyle, Row, Status};
use crate::cost::Cost;

const HELD_ROWS: usize = 1000;
const HELD_BYTES: usize = 1 << 20;
/// A longer path is cut. The other formats have it whole.
const MAX_STEPS: usize = 10_000;
const HEADER: [(&str, Alignment); 10] = [
    ("source", Alignment::Left),
    ("index", Alignment::Right),
    ("id", Alignment::Left),
    ("status", Alignment::Left),
    ("size", Alignment::Right),
    ("cost", Alignment::Right),
    ("expected", Alignment::Right),
    ("meta", Alignment::Left),
    ("path", Alignment::Left),
    ("note", Alignment::Left),
];
/// One long id or path does not push every other row's columns apart.
const MAX_PADDING: usize = 48;

type Cells = [String; HEADER.len()];

pub(crate) struct Table {
    columns: Columns,
    colour: bool,
    held: Vec<Cells>,
    held_bytes: usize,
    /// Zero for a column that has had nothing to show.
    widths: [usize; HEADER.len()],
}

impl Table {
    pub fn new(columns: Columns, colour: bool) -> Self {
        Self { columns, colour, held: Vec::new(), held_bytes: 0, widths: Default::default() }
    }

    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        if row.status == Status::Pass && row.warning.is_none() {
            return;
        }
        let cost = |cost: Option<Cost>| cost.map_or("-".into(), |cost| cost.to_string());
        let status = match row.status {
            Status::Ok | Status::Pass => Style::new().green(),
            Status::Unreachable => Style::new().yellow(),
            Status::Error | Status::Fail => Style::new().red().bold(),
        };
        let warning = row.warning.as_deref().map(|warning| format!("warning: {warning}"));
        let note = row
            .message
            .as_deref()
            .into_iter()
            .chain(warning.as_deref())
            .collect::<Vec<_>>()
            .join("; ");
        let meta = row.kept(&self.columns.keep);
        let meta = meta.filter_map(|(name, value)| Some(format!("{name}={}", value?.text)));
        let cells = [
            visible(&if row.status.is_bad() || row.warning.is_some() {
                row.place()
            } else {
                row.source.into()
            })
            .into(),
            row.index.map_or_else(String::new, |index| index.to_string()),
            row.id.map_or_else(String::new, |id| visible(&id.text).into()),
            status.force_styling(self.colour).apply_to(row.status.name()).to_string(),
            row.solution.map_or_else(String::new, |solution| {
                format!("{}x{}", solution.rows(), solution.cols())
            }),
            row.solution.map_or_else(String::new, |solution| cost(solution.cost())),
            row.expected.map_or_else(String::new, cost),
            visible(&meta.collect::<Vec<_>>().join(" ")).into(),
            self.path(row).unwrap_or_default(),
            visible(&note).into(),
        ];
        self.held_bytes += cells.iter().map(String::len).sum::<usize>();
        self.held.push(cells);
        if self.held.len() == HELD_ROWS || self.held_bytes >= HELD_BYTES {
            self.flush(out);
        }
    }

    fn path(&self, row: &Row<'_>) -> Option<String> {
        let route = row.solution?.route()?;
        let more = if route.steps().len() > MAX_STEPS { "..." } else { "" };
        if self.columns.path? == PathStyle::Moves {
            let moves: String =
                route.steps().iter().take(MAX_STEPS).map(|it| it.letters()).collect();
            return route.start().map(|(row, col)| format!("{row},{col} {moves}{more}"));
        }
        let cells = route.cells().take(MAX_STEPS + 1).map(|(row, col)| format!("[{row},{col}]"));
        Some(format!("[{}{more}]", cells.collect::<Vec<_>>().join(",")))
    }

    pub fn flush(&mut self, out: &mut Vec<u8>) {
        self.held_bytes = 0;
        let earlier = self.widths;
        for cells in &self.held {
            for ((width, cell), (name, _)) in self.widths.iter_mut().zip(cells).zip(HEADER) {
                if !cell.is_empty() {
                    *width = measure_text_width(cell).clamp(name.len(), MAX_PADDING).max(*width);
                }
            }
        }
        // The last column has nothing after it to move.
        let last = HEADER.len() - 1;
        if self.widths[..last] != earlier[..last] {
            let bold = Style::new().bold().force_styling(self.colour);
            self.push_line(&HEADER.map(|(name, _)| bold.apply_to(name).to_string()), out);
        }
        for cells in std::mem::take(&mut self.held) {
            self.push_line(&cells, out);
        }
    }

    fn push_line(&self, cells: &Cells, out: &mut Vec<u8>) {
        let columns =
            cells.iter().zip(self.widths).zip(HEADER).filter(|((_, width), _)| *width > 0);
        out.extend(
            line(columns.map(|((cell, width), (_, alignment))| (cell.as_str(), width, alignment)))
                .as_bytes(),
        );
    }
}

/// Whether the text starts with a line that [`Table`] would write first.
pub(super) fn is_header(text: &[u8]) -> bool {
    let line = String::from_utf8_lossy(text.split(|&byte| byte == b'\n').next().unwrap_or(text));
    let is_name = |word: &str| HEADER.iter().any(|(name, _)| name.starts_with(word));
    line.starts_with("source  ")
        && line.contains("  index  ")
        && line.split_whitespace().all(is_name)
}

fn line<'a>(columns: impl Iterator<Item = (&'a str, usize, Alignment)>) -> String {
    let mut line = String::new();
    for (cell, width, alignment) in columns {
        write!(line, "{}  ", pad_str(cell, width, alignment, None)).unwrap_or(());
    }
    format!("{}\n", line.trim_end())
}

/// A whole table at once: the first column to the left, the rest to the right.
pub(crate) fn align<const N: usize>(rows: &[[String; N]]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let side = |column| if column == 0 { Alignment::Left } else { Alignment::Right };
    let lines = rows
        .iter()
        .map(|row| line((0..N).map(|column| (row[column].as_str(), width(column), side(column)))));
    lines.collect()
}
