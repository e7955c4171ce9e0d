//! A random grid, written in a random way, reads back to the same answer.

use proptest::prelude::*;
use proptest::sample::select;

use super::binary::{gzip, npy};
use crate::testing::{read_every_way, seeded};
use crate::{Cell, Grid, ReadOptions, Solver};

type Rows = Vec<Vec<Cell>>;

fn grids() -> impl Strategy<Value = Rows> {
    // No zeros or ones, which could make a first row that counts up or gives a size.
    let small = (100..9999i64).prop_map(Cell::Int);
    let cells = select(vec![
        small.clone().boxed(),
        (-99_999_999..-1i64).prop_map(Cell::Int).boxed(),
        (1_000_000..9_999_999i64).prop_map(|n| Cell::Decimal(n as f64 / 1e3 + 0.5)).boxed(),
        prop_oneof![200 => small, 3 => Just(Cell::Blocked), 1 => any::<i64>().prop_map(Cell::Int), 1 => Just(Cell::Decimal(0.25))].boxed(),
    ]);
    (1..80usize, 3..40usize, cells).prop_flat_map(|(rows, cols, cell)| {
        prop::collection::vec(prop::collection::vec(cell, cols), rows)
    })
}

fn spelled(cell: Cell) -> String {
    match cell {
        Cell::Int(cost) => cost.to_string(),
        Cell::Decimal(cost) => format!("{cost:?}"),
        Cell::Blocked => "Infinity".into(),
    }
}

#[derive(Clone, Debug)]
struct Dialect {
    separator: &'static str,
    line_end: &'static str,
    preamble: &'static str,
    /// 1 adds a header, 2 a numbered index too, and 3 text labels.
    heading: u8,
    trailing: bool,
    quoted: bool,
    decimal_comma: bool,
    ends_last_line: bool,
}

fn dialects() -> impl Strategy<Value = Dialect> {
    let separators = select(vec![",", ", ", ";", " ; ", "\t", "|", " ", "   "]);
    let preambles = select(vec!["", "\u{feff}", "# made by a tool\n", "Yearly costs\n\n", "\n\n"]);
    (separators, select(vec!["\n", "\r\n", "\r", "\r\r\n"]), preambles, 0..4u8, any::<[bool; 4]>())
        .prop_map(
            |(
                separator,
                line_end,
                preamble,
                heading,
                [trailing, quoted, comma, ends_last_line],
            )| {
                let decimal_comma = comma && separator.contains([';', '\t', '|']);
                Dialect {
                    separator,
                    line_end,
                    preamble,
                    heading,
                    trailing,
                    quoted,
                    decimal_comma,
                    ends_last_line,
                }
            },
        )
}

fn delimited(rows: &Rows, dialect: &Dialect) -> String {
    let line = |label: String, fields: Vec<String>| {
        let fields = (dialect.heading > 1).then_some(label).into_iter().chain(fields);
        let fields: Vec<_> = fields
            .map(|field| if dialect.quoted { format!("\"{field}\"") } else { field })
            .collect();
        fields.join(dialect.separator) + if dialect.trailing { dialect.separator } else { "" }
    };
    let corner = if dialect.heading == 2 { "index" } else { "site" };
    let header = (dialect.heading > 0)
        .then(|| line(corner.into(), (0..rows[0].len()).map(|col| format!("c{col}")).collect()));
    let body = rows.iter().enumerate().map(|(number, row)| {
        let cells = row
            .iter()
            .map(|&cell| spelled(cell).replace('.', if dialect.decimal_comma { "," } else { "." }));
        line(
            if dialect.heading == 2 { number.to_string() } else { format!("r{number}") },
            cells.collect(),
        )
    });
    let lines = header.into_iter().chain(body).collect::<Vec<_>>().join("\n");
    format!("{}{lines}{}", dialect.preamble, if dialect.ends_last_line { "\n" } else { "" })
        .replace('\n', dialect.line_end)
}

fn joined(rows: &Rows, between_cells: &str, between_rows: &str) -> String {
    let row = |row: &Vec<Cell>| {
        row.iter().map(|&cell| spelled(cell)).collect::<Vec<_>>().join(between_cells)
    };
    rows.iter().map(row).collect::<Vec<_>>().join(between_rows)
}

fn reads_back(input: &[u8], rows: &Rows) {
    let solver = Solver::new().route(true);
    let outcomes = read_every_way(input, &ReadOptions::new(), &solver);
    let found: Vec<_> = outcomes.iter().map(|outcome| outcome.result()).collect();
    assert_eq!(found, [Ok(&solver.solve(&Grid::from_rows(rows.clone()).unwrap()).unwrap())]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn delimited_text(rows in grids(), dialect in dialects(), wrapping in 0..4) {
        let text = delimited(&rows, &dialect);
        let input = match wrapping {
            0 => gzip(text.as_bytes()),
            1 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            _ => text.into_bytes(),
        };
        reads_back(&input, &rows);
    }

    #[test]
    fn json(rows in grids(), gap in ",|, |,\n  | ,\t", wrapper in select(vec!["@", "{\"grid\": @, \"id\": 1}\n", "[{\"input\":{\"matrix\":@}}]", "[@]"])) {
        reads_back(wrapper.replace('@', &format!("[[{}]]", joined(&rows, &gap, &format!("]{gap}[")))).as_bytes(), &rows);
    }

    #[test]
    fn rasters(rows in grids(), (between_cells, between_rows) in select(vec![(" ", "\n"), ("\t", " \r\n"), ("\n", "\n"), (" ", " ")])) {
        let header = format!("ncols {}\nnrows {}\nNODATA_value 0\n", rows[0].len(), rows.len());
        reads_back((header + &joined(&rows, between_cells, between_rows)).as_bytes(), &rows);
    }

    #[test]
    fn arrays(rows in grids()) {
        let integer = |cell: &Cell| if let Cell::Int(cost) = *cell { cost } else { 3 };
        let rows: Rows = rows.iter().map(|row| row.iter().map(|cell| Cell::Int(integer(cell))).collect()).collect();
        let shape = format!("{}, {}", rows.len(), rows[0].len());
        reads_back(&npy("<i8", &shape, false, rows.concat().iter().flat_map(|cell| integer(cell).to_le_bytes())), &rows);
    }
}
