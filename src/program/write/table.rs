//! Results as aligned columns. The first rows are held back for a moment, so that the widths are
//! known before the header is written.

use std::fmt::Write;
use std::time::{Duration, Instant};

use console::{Alignment, Style, measure_text_width, pad_str, truncate_str};

use super::text::visible;
use crate::cost::Cost;
use crate::program::series::PairRow;
use crate::row::{Columns, Field, Fields, PathStyle, Row, Status, Value};
use crate::solve::Route;

const HELD_ROWS: usize = 1000;
const HELD_BYTES: usize = 1 << 20;
const HELD_TIME: Duration = Duration::from_millis(500);
/// A longer path is cut. The other formats have it whole.
const MAX_STEPS: usize = 10_000;
/// One long id or path does not push every other row's columns apart.
const MAX_PADDING: usize = 48;
/// Text is not cut to less than this.
const MIN_CUT_WIDTH: usize = 10;
const GAP: &str = "  ";
const NOTE_INDENT: &str = "    ";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Never cut. With the width to leave for rows that are still to come.
    Number(usize),
    Word(usize),
    /// Cut at its start, since a file's name is at the end.
    Place,
    Text,
}

const HEADER: [(&str, Kind); 13] = [
    ("source", Kind::Place),
    ("index", Kind::Number(6)),
    ("query", Kind::Number(6)),
    ("from", Kind::Number(7)),
    ("to", Kind::Number(7)),
    ("id", Kind::Text),
    ("status", Kind::Word("unreachable".len())),
    ("size", Kind::Number(9)),
    ("cost", Kind::Number(8)),
    ("expected", Kind::Number(8)),
    ("answer", Kind::Number(8)),
    ("meta", Kind::Text),
    ("path", Kind::Text),
];
const HEADER_OF_PAIRS: [(&str, Kind); 10] = [
    ("a", Kind::Number(4)),
    ("b", Kind::Number(4)),
    ("a_id", Kind::Place),
    ("b_id", Kind::Place),
    ("a_label", Kind::Text),
    ("b_label", Kind::Text),
    ("status", Kind::Word("status".len())),
    ("distance", Kind::Number(18)),
    ("stretch", Kind::Number(9)),
    ("path", Kind::Text),
];
const NOTE: &str = "note";
/// These go, in this order, if the screen is still too narrow once the text has been cut.
const DISPENSABLE: [&str; 3] = ["size", "from", "to"];

type Header = &'static [(&'static str, Kind)];
type Widths = Vec<usize>;

/// Where a table is shown.
#[derive(Clone, Copy, Default)]
pub(crate) struct Screen {
    pub has_colour: bool,
    /// `None` for a file or a pipe, in which lines may be of any length.
    pub width: Option<usize>,
}

struct Line {
    cells: Vec<String>,
    note: String,
}

pub(crate) struct Table<'a> {
    columns: &'a Columns,
    header: Header,
    screen: Screen,
    held: Vec<Line>,
    held_bytes: usize,
    started: Instant,
    /// Settled with the header. Zero for a column that had nothing to show by then.
    widths: Option<Widths>,
}

impl<'a> Table<'a> {
    pub fn new(columns: &'a Columns, screen: Screen) -> Self {
        let started = Instant::now();
        let header = if columns.pairs { &HEADER_OF_PAIRS[..] } else { &HEADER };
        Self { columns, header, screen, held: Vec::new(), held_bytes: 0, started, widths: None }
    }

    pub fn row(&mut self, row: &Row<'_>, out: &mut Vec<u8>) {
        if row.status == Status::Pass && row.warning.is_none() {
            return;
        }
        self.push(self.line_of(row), out);
    }

    pub fn pair(&mut self, row: &PairRow<'_>, out: &mut Vec<u8>) {
        let text = |field| match row.get(field, self.columns) {
            Some(Value::Count(count)) => count.to_string(),
            Some(Value::Given(given)) => visible(&given.text).into(),
            Some(Value::Cost(Some(cost))) => cost.to_string(),
            _ => String::new(),
        };
        let (alignment, error) = (row.result.ok(), row.as_error());
        let mut cells = Vec::from(
            [Field::A, Field::B, Field::AId, Field::BId, Field::ALabel, Field::BLabel].map(text),
        );
        cells.extend([
            self.coloured(row.status(), row.status().name()),
            text(Field::Distance),
            alignment
                .and_then(|it| it.stretch())
                .map_or_else(String::new, |it| format!("{}-{}", it.start(), it.end())),
            self.path(alignment.and_then(|it| it.route())).unwrap_or_default(),
        ]);
        let note = error.map_or_else(String::new, |it| {
            format!("{}: {}", it.place(), it.message.unwrap_or_default())
        });
        self.push(Line { cells, note: visible(&note).into() }, out);
    }

    fn coloured(&self, status: Status, word: &str) -> String {
        let style = match status {
            Status::Ok | Status::Pass => Style::new().green(),
            Status::Unreachable => Style::new().yellow(),
            Status::Error | Status::Fail => Style::new().red().bold(),
        };
        style.force_styling(self.screen.has_colour).apply_to(word).to_string()
    }

    fn push(&mut self, line: Line, out: &mut Vec<u8>) {
        self.held_bytes += line.cells.iter().chain([&line.note]).map(String::len).sum::<usize>();
        self.held.push(line);
        if self.held.len() == HELD_ROWS || self.held_bytes >= HELD_BYTES {
            self.write_held(out, false);
        }
    }

    pub fn flush(&mut self, out: &mut Vec<u8>, is_end: bool) {
        let is_due = is_end || self.widths.is_some() || self.started.elapsed() >= HELD_TIME;
        if is_due && !self.held.is_empty() {
            self.write_held(out, is_end);
        }
    }

    fn line_of(&self, row: &Row<'_>) -> Line {
        let cost = |cost: Option<Cost>| cost.map_or("-".into(), |cost| cost.to_string());
        let warning = row.warning.as_deref().map(|warning| format!("warning: {warning}"));
        let notes: Vec<_> = row.message.as_deref().into_iter().chain(warning.as_deref()).collect();
        let meta = row.kept(self.columns).iter();
        let meta = meta.filter_map(|(name, value)| Some(format!("{name}={}", value?.text)));
        let needs_line = row.status.is_bad() || row.warning.is_some();
        let [from, to] = row
            .query
            .and_then(|query| query.ends)
            .map_or([None; 2], |ends| ends.map(Some))
            .map(|end| end.map_or_else(String::new, |(row, col)| format!("{row},{col}")));
        let cells = vec![
            visible(&if needs_line { row.place() } else { row.source.to_string() }).into(),
            row.index.map_or_else(String::new, |index| index.to_string()),
            row.query.map_or_else(String::new, |query| query.number.to_string()),
            from,
            to,
            row.id.as_ref().map_or_else(String::new, |id| visible(&id.text).into()),
            self.coloured(row.status, row.kind()),
            row.shape.map_or_else(String::new, |(rows, cols)| format!("{rows}x{cols}")),
            row.cost.map_or_else(String::new, cost),
            row.expected.map_or_else(String::new, cost),
            row.attempt.as_ref().and_then(|attempt| attempt.answer).map_or_else(String::new, cost),
            visible(&meta.collect::<Vec<_>>().join(" ")).into(),
            self.path(row.route.as_deref()).unwrap_or_default(),
        ];
        Line { cells, note: visible(&notes.join("; ")).into() }
    }

    fn path(&self, route: Option<&Route>) -> Option<String> {
        let (route, steps) = (route?, self.screen.width.unwrap_or(MAX_STEPS));
        let more = if route.steps().len() > steps { "..." } else { "" };
        if self.columns.path? == PathStyle::Moves {
            let moves: String = route.steps().iter().take(steps).map(|it| it.letters()).collect();
            return route.start().map(|(row, col)| format!("{row},{col} {moves}{more}"));
        }
        let cells = route.cells().take(steps + 1).map(|(row, col)| format!("[{row},{col}]"));
        Some(format!("[{}{more}]", cells.collect::<Vec<_>>().join(",")))
    }

    fn write_held(&mut self, out: &mut Vec<u8>, is_end: bool) {
        let widths = self.widths.take().unwrap_or_else(|| {
            let widths = self.choose_widths(is_end);
            let is_beside = |line: &Line| !line.note.is_empty() && self.fits(&widths, &line.note);
            let note = if self.held.iter().any(is_beside) { NOTE } else { "" };
            let header = Line {
                cells: self.header.iter().map(|it| it.0.into()).collect(),
                note: note.into(),
            };
            let bold = Style::new().bold().force_styling(self.screen.has_colour);
            out.extend(format!("{}\n", bold.apply_to(self.text(&header, &widths))).bytes());
            widths
        });

        self.held_bytes = 0;
        for mut line in std::mem::take(&mut self.held) {
            line.move_strays_to_note(self.header, &widths);
            out.extend(self.text(&line, &widths).bytes().chain([b'\n']));
        }
        self.widths = Some(widths);
    }

    fn choose_widths(&self, is_end: bool) -> Widths {
        let most = self.screen.width.unwrap_or(MAX_PADDING);
        let mut widths = Widths::from_iter((0..self.header.len()).map(|column| {
            let widest = self.held.iter().map(|line| measure_text_width(&line.cells[column])).max();
            match (widest.unwrap_or(0), self.header[column]) {
                (0, _) => 0,
                (widest, (_, Kind::Number(room) | Kind::Word(room))) if !is_end => widest.max(room),
                (widest, (name, Kind::Place | Kind::Text)) if !is_end => {
                    (widest + GAP.len()).min(most).max(name.len())
                }
                (widest, (name, _)) => widest.min(most).max(name.len()),
            }
        }));
        let can_be_cut =
            |&column: &usize| matches!(self.header[column].1, Kind::Place | Kind::Text);
        while self.screen.width.is_some_and(|screen| total(&widths) > screen)
            && let Some(widest) =
                (0..self.header.len()).filter(can_be_cut).max_by_key(|&it| widths[it])
            && widths[widest] > MIN_CUT_WIDTH
        {
            widths[widest] -= 1;
        }
        for name in DISPENSABLE {
            if self.screen.width.is_some_and(|screen| total(&widths) > screen)
                && let Some(column) = self.header.iter().position(|column| column.0 == name)
            {
                widths[column] = 0;
            }
        }
        widths
    }

    /// Whether a note has room beside the columns.
    fn fits(&self, widths: &[usize], note: &str) -> bool {
        let needed = total(widths) + GAP.len() + measure_text_width(note);
        self.screen.width.is_none_or(|screen| needed <= screen)
    }

    fn text(&self, line: &Line, widths: &[usize]) -> String {
        let mut text = String::new();
        // A later row may use what the columns leave of the screen.
        let mut spare = self.screen.width.map(|screen| screen.saturating_sub(total(widths)));
        for ((cell, &width), &(_, kind)) in line.cells.iter().zip(widths).zip(self.header) {
            if width > 0 {
                let cell =
                    spare.map_or_else(|| cell.clone(), |spare| cut(cell, width + spare, kind));
                let excess = measure_text_width(&cell).saturating_sub(width);
                spare = spare.map(|spare| spare.saturating_sub(excess));
                let is_number = matches!(kind, Kind::Number(_));
                let side = if is_number { Alignment::Right } else { Alignment::Left };
                write!(text, "{}{GAP}", pad_str(&cell, width, side, None)).unwrap_or(());
            }
        }
        let needed = measure_text_width(&text) + measure_text_width(&line.note);
        match self.screen.width.filter(|&screen| needed > screen && !line.note.is_empty()) {
            Some(screen) => format!("{}{}", text.trim_end(), wrapped(&line.note, screen)),
            None => format!("{text}{}", line.note).trim_end().into(),
        }
    }
}

impl Line {
    /// The header is written once, so a cell that has no column is named in the note.
    fn move_strays_to_note(&mut self, header: Header, widths: &[usize]) {
        let cells = self.cells.iter().zip(widths).zip(header);
        let strays = cells.filter(|((cell, width), (name, _))| {
            **width == 0 && !cell.is_empty() && !DISPENSABLE.contains(name)
        });
        let mut notes: Vec<_> =
            strays.map(|((cell, _), (name, _))| format!("{name} {cell}")).collect();
        if !notes.is_empty() {
            notes.extend((!self.note.is_empty()).then(|| self.note.clone()));
            self.note = notes.join("; ");
        }
    }
}

fn total(widths: &[usize]) -> usize {
    let with_gaps = widths.iter().filter(|&&width| width > 0).map(|width| width + GAP.len());
    with_gaps.sum::<usize>().saturating_sub(GAP.len())
}

fn cut(text: &str, width: usize, kind: Kind) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    match kind {
        Kind::Place => reversed(&truncate_str(&reversed(text), width, "…")),
        Kind::Text => truncate_str(text, width, "…").into(),
        Kind::Number(_) | Kind::Word(_) => text.into(),
    }
}

/// A note on lines of its own, broken between words.
fn wrapped(note: &str, screen: usize) -> String {
    let (mut text, mut used) = (String::new(), screen);
    for word in note.split(' ') {
        let width = measure_text_width(word);
        if used + 1 + width > screen {
            write!(text, "\n{NOTE_INDENT}{word}").unwrap_or(());
            used = NOTE_INDENT.len() + width;
        } else {
            write!(text, " {word}").unwrap_or(());
            used += 1 + width;
        }
    }
    text
}

/// A whole table at once: the first column to the left, the rest to the right.
pub(crate) fn align(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0);
    let side = |column| if column == 0 { Alignment::Left } else { Alignment::Right };
    let line = |row: &Vec<String>| {
        let cells =
            row.iter().enumerate().map(|(at, cell)| pad_str(cell, width(at), side(at), None));
        format!("{}\n", cells.collect::<Vec<_>>().join(GAP).trim_end())
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::read::Id;
    use crate::{Grid, Solver};

    #[test]
    fn lines_fit_the_screen_under_one_header() {
        let columns = Columns { path: Some(PathStyle::Cells), ..Columns::default() };
        let mut table = Table::new(&columns, Screen { has_colour: false, width: Some(80) });
        let solution = Solver::new().route(true).solve(&Grid::new(30, 30, [1; 900]).unwrap());
        let (source, id) = ("folder/".repeat(20) + "last.csv", Id::string(b"late").unwrap());
        let row = Row { source: source.into(), index: Some(0), ..Row::default() }
            .with_result(solution, |_| String::new());
        let (words, mut out) = ("unbroken ".repeat(30), Vec::new());
        (0..HELD_ROWS).for_each(|_| table.row(&row, &mut out));
        let late = Row {
            source: "a".into(),
            id: Some(std::borrow::Cow::Owned(id)),
            message: Some(words.trim().into()),
            ..row
        };
        table.row(&late, &mut out);
        table.flush(&mut out, true);

        let text = String::from_utf8(out).unwrap();
        assert!(text.lines().all(|line| measure_text_width(line) <= 80), "{text}");
        let counts =
            ["source", "/last.csv", "id late;", "unbroken"].map(|it| text.matches(it).count());
        assert_eq!(counts, [1, HELD_ROWS, 1, 30]);
    }
}
