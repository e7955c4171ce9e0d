//! Holds the vector scan against the grammar, cell by cell.

use proptest::prelude::*;

use super::{Scanner, Stop};
use crate::grid::{Cell, Grid, RowBuffer};
use crate::read::cell::blocked::Blocked;
use crate::read::cell::number::Grammar;
use crate::simd::tests::at_every_level;
use crate::testing::seeded;

const SHORT: &str = "[0-9]{1,4}";
const SIGNED: &str = "-?[0-9]{1,9}";
const FIXED: &str = "-?[0-9]{1,9}\\.[0-9]{1,9}";
const LONG: &str = "-?[0-9]{1,9}\\.[0-9]{0,19}(e[-+]0[0-9])?";
const ODD: &str = "inf|\\+7|1e3|\\.5|5\\.|-0\\.0|\"12\"|9007199254740993|[0-9]{17}\\.[0-9]{3}";
const BAD: &str = "|x|-|1-2|--1|1\\.2\\.3|-\\.|1 2|nan|1e999|1\\.0e999|1\\.5x|\"1\"2";

fn row(usual: &'static str, rare: &'static str) -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(prop_oneof![40 => usual, 1 => rare], 1..90)
}

fn rows(rare: &'static str) -> impl Strategy<Value = Vec<String>> {
    prop_oneof![
        row(SHORT, rare),
        row(SIGNED, rare),
        row(FIXED, rare),
        row(LONG, rare),
        row("-?[0-9]{1,9}(\\.[0-9]{1,9})?", rare),
        row(SHORT, FIXED),
        row(FIXED, SHORT),
        row(SHORT, SIGNED)
    ]
}

/// Scans `cells`, and checks that what was read is just what lies before the stop.
fn scan(cells: &[String], gap: &str, end: &str) -> Stop {
    let blocked = crate::read::cell::blocked_values::parse_blocked(&["7", "-12345", "2.5"], None);
    let grammar = Grammar::new(&blocked);
    let separator = gap.trim_matches(' ').bytes().next().unwrap_or(b' ');
    let scanner = Scanner { separator, bracketed: end.starts_with(']'), grammar };
    let text = cells.join(gap) + end;
    let mut stops = Vec::new();
    at_every_level(|level| {
        let mut found = RowBuffer::default();
        let stop = scanner.scan(text.as_bytes(), &mut found);
        let (Stop::RowEnd(length) | Stop::BeforeCell(length)) = stop;
        let mut fields: Vec<_> =
            text[..length].split(char::from(separator)).map(str::trim).collect();
        if let Stop::BeforeCell(_) = stop {
            assert_eq!(fields.pop(), Some(""), "{level} stopped inside a cell");
        }
        fields.retain(|field| separator != b' ' || !field.is_empty());
        let wanted =
            fields.iter().map(|field| grammar.cell(field.trim_matches('"').as_bytes()).unwrap());
        found.end_row();
        assert_eq!(
            cells_of(&Grid::from_buffer(found)),
            cells_of(&Grid::from_rows([wanted]).unwrap()),
            "{level}"
        );
        stops.push(stop);
    });
    assert!(stops.iter().all(|stop| *stop == stops[0]));
    stops[0]
}

fn cells_of(grid: &Grid) -> Vec<Option<Cell>> {
    (0..grid.cols()).map(|col| grid.get(0, col)).collect()
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn good_rows_are_read_whole(cells in rows(ODD), gap in ",|, | , |;|\t| |   ", end in "\n|\r\n1,2|\\],\\[1|") {
        prop_assert_eq!(scan(&cells, &gap, &end), Stop::RowEnd(cells.join(&gap).len()));
    }

    #[test]
    fn the_scan_stops_before_a_bad_cell(cells in rows(BAD), gap in ",|, |;| ", end in "\n|\\]|") {
        scan(&cells, &gap, &end);
    }
}

/// What `scan_short_rows` should take of `text`: the cells, and their length.
fn plain_rows(text: &str, bracketed: bool, cols: usize, most: usize) -> (Vec<Option<Cell>>, usize) {
    let cell = |text: &str| {
        let digits = text.trim_start_matches(' ');
        let is_short = digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
        if is_short { digits.parse().ok().map(Cell::Int) } else { None }
    };
    let row = |text: &str| -> Option<Vec<_>> {
        let inner = match bracketed {
            true => text.strip_prefix(",[").or(text.strip_prefix(", ["))?.strip_suffix(']'),
            false => text.strip_suffix("\r\n").or(text.strip_suffix('\n')),
        };
        let cells: Vec<_> = inner?.split(',').map(cell).collect();
        (cells.len() == cols && !cells.contains(&None)).then_some(cells)
    };
    let lines = text.split_inclusive(if bracketed { ']' } else { '\n' }).take(most);
    let (rows, lengths): (Vec<_>, Vec<_>) =
        lines.map_while(|line| Some((row(line)?, line.len()))).unzip();
    (rows.concat(), lengths.iter().sum())
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn short_rows_are_taken_up_to_the_first_that_is_not_plain(
        cells in prop::collection::vec(" ?[0-9]{1,4}", 1..150),
        (cols, most) in (1..25usize, 1..60usize),
        (open, close) in prop::sample::select(vec![("", "\n"), ("", "\r\n"), (",[", "]"), (", [", "]")]),
        (at, lost, stray) in (any::<prop::sample::Index>(), 0..3usize, "[\\]\\[, \r\n7x]{0,2}"),
    ) {
        let mut text: String = cells.chunks(cols).map(|row| format!("{open}{}{close}", row.join(","))).collect();
        let at = at.index(text.len());
        text.replace_range(at..text.len().min(at + lost), &stray);
        let (blocked, bracketed) = (Blocked::default(), close == "]");
        let scanner = Scanner { separator: b',', bracketed, grammar: Grammar::new(&blocked) };
        at_every_level(|level| {
            let mut buffer = RowBuffer::default();
            buffer.set_cols(cols);
            let (rows, length) = scanner.scan_short_rows(text.as_bytes(), &mut buffer, most);
            let grid = Grid::from_buffer(buffer);
            let found = (0..rows * cols).map(|index| grid.get(index / cols, index % cols)).collect();
            assert_eq!((found, length), plain_rows(&text, bracketed, cols, most), "{level} {text:?}");
        });
    }
}

#[test]
fn a_json_cell_at_the_end_of_the_bytes_may_be_unfinished() {
    let blocked = Blocked::default();
    let scanner = Scanner { separator: b',', bracketed: true, grammar: Grammar::new(&blocked) };
    assert_eq!(scanner.scan(b"1,23", &mut RowBuffer::default()), Stop::BeforeCell(2));
}
