//! A grid with awkward labels, ids, notations and encodings gets its right answer or an error.

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, WINDOWS_1251, WINDOWS_1252};
use proptest::prelude::*;
use proptest::sample::select;

use crate::testing::{read_every_way, seeded};
use crate::{Grid, ReadOptions, Solver};

/// `@` is a row's or a column's number, or a cell.
const LABELS: [&str; 14] = [
    "r@",
    "#@",
    "#r@",
    "# @",
    "@.",
    "@th",
    "@",
    "a, b;@",
    "up\nhill @",
    "5\" @",
    "Müller @",
    "Ряд @",
    "表@",
    "2024-01-@",
];
const CORNERS: [&str; 5] = ["", "#", "index", "Unnamed: 0", "name"];
const NAMES: [&str; 6] = ["c@", "V@", "coût @", "Ряд@", "two\nlines @", "a, b;@"];
const NOTATIONS: [&str; 12] =
    ["£@", "@ €", "@%", "(@)", "@ kg", "@ руб", "USD @", "@-", "@\u{a0}000", "0x@", "@_000", "¥@"];
const TITLES: [&str; 6] = ["", "Costs\n\n", "# run 7, day 3\n", "Coût de 2024\n", "\n", "表\n\n"];

#[derive(Clone, Debug)]
struct Style {
    separator: &'static str,
    title: &'static str,
    names: Option<&'static str>,
    /// These need names above them.
    labels: Option<(&'static str, &'static str)>,
    id: Option<&'static str>,
    /// How the first row, the first column or every cell is written.
    notation: Option<(&'static str, u8)>,
    encoding: &'static Encoding,
    is_encoding_named: bool,
}

fn styles() -> impl Strategy<Value = Style> {
    let layout = (
        select(vec![",", ";", "\t", "|", " "]),
        select(&TITLES[..]),
        prop::option::weighted(0.7, select(&NAMES[..])),
        prop::option::of((select(&CORNERS[..]), select(&LABELS[..]))),
        prop::option::weighted(0.3, select(&LABELS[..])),
    );
    let text = (
        prop::option::weighted(0.3, (select(&NOTATIONS[..]), 0..3u8)),
        select(vec![UTF_8, UTF_8, WINDOWS_1252, WINDOWS_1251, SHIFT_JIS]),
        any::<bool>(),
    );
    (layout, text).prop_map(|((separator, title, names, labels, id), text)| Style {
        separator,
        title,
        names,
        labels: names.and(labels),
        id: names.and(id),
        notation: text.0,
        encoding: text.1,
        is_encoding_named: text.2,
    })
}

fn render(rows: &[Vec<i64>], style: &Style) -> String {
    let fill = |pattern: &str, number: usize| pattern.replace('@', &number.to_string());
    let line = |id: Option<String>, label: Option<String>, fields: Vec<String>| {
        let quoted = |field: String| {
            let needs_quotes = field.contains(['"', '\n']) || field.contains(style.separator);
            let is_lost = field.is_empty() && style.separator == " ";
            if needs_quotes || is_lost {
                format!("\"{}\"", field.replace('"', "\"\""))
            } else {
                field
            }
        };
        let fields = id.into_iter().chain(label).chain(fields).map(quoted);
        fields.collect::<Vec<_>>().join(style.separator) + "\n"
    };
    let mut text = style.title.to_string();
    if let Some(names) = style.names {
        let corner = style.labels.map(|(corner, _)| corner.into());
        let names = (0..rows[0].len()).map(|col| fill(names, col)).collect();
        text += &line(style.id.map(|_| "grid_id".into()), corner, names);
    }
    for (row, cells) in rows.iter().enumerate() {
        let cell = |(col, &cell): (usize, &i64)| match style.notation {
            Some((notation, part)) if [row == 0, col == 0, true][usize::from(part)] => {
                fill(notation, cell as usize)
            }
            _ => cell.to_string(),
        };
        let label = style.labels.map(|(_, label)| fill(label, row + 1));
        text += &line(
            style.id.map(|id| fill(id, 7)),
            label,
            cells.iter().enumerate().map(cell).collect(),
        );
    }
    text
}

fn grids() -> impl Strategy<Value = Vec<Vec<i64>>> {
    (3..8usize, 3..6usize).prop_flat_map(|(rows, cols)| {
        prop::collection::vec(prop::collection::vec(10..999i64, cols), rows)
    })
}

proptest! {
    #![proptest_config(seeded(3000))]

    #[test]
    fn no_other_answer_comes(rows in grids(), style in styles()) {
        let text = render(&rows, &style);
        let (input, _, is_lossy) = style.encoding.encode(&text);
        let input = if is_lossy { text.as_bytes() } else { &input };
        let options = match style.is_encoding_named && !is_lossy {
            true => ReadOptions::new().encoding(style.encoding.name()),
            false => ReadOptions::new(),
        };
        let right = Solver::new().solve(&Grid::from_rows(rows)?)?;
        let id = style.id.map(|id| id.replace('@', "7"));
        // With no outcome at all, the source is reported as empty.
        for outcome in read_every_way(input, &options, &Solver::new()) {
            if let Ok(solution) = outcome.result() {
                prop_assert_eq!((solution, outcome.id()), (&right, id.as_deref()), "{}", text);
            }
        }
    }
}
