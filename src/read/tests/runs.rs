//! Runs of small grids are read as their records would be one by one, which is how a stream of single
//! bytes must read them.

use proptest::prelude::*;
use proptest::sample::select;

use super::{reads, reads_with};
use crate::testing::{read_every_way, seeded};
use crate::{ReadOptions, Solver};

fn records() -> impl Strategy<Value = String> {
    let cell = prop_oneof![60 => "[0-9]{1,4}", 1 => "-3|12345|0\\.5|null| 7|7 |"];
    let row = prop_oneof![30 => prop::collection::vec(cell.clone(), 2), 1 => prop::collection::vec(cell, 0..4)];
    let grid =
        (prop::collection::vec(row, 0..5), select(vec![",", ", "])).prop_map(|(rows, comma)| {
            format!(
                "[{}]",
                Vec::from_iter(rows.iter().map(|row| format!("[{}]", row.join(comma)))).join(comma)
            )
        });
    let key = select(vec![
        "id",
        "id",
        "name",
        "ID",
        "expected",
        "note",
        "input",
        "grid",
        "a key of some length",
    ]);
    let value = "0|12|007|-1|1\\.5|1234567890123456789012|null|\"[a-c é#]{0,20}\"|\"a\\\\\"b\"|\"\u{fffd}\"";
    let members = || {
        prop::collection::vec(
            (key.clone(), value).prop_map(|(key, value)| format!("\"{key}\": {value}")),
            0..3,
        )
    };
    let object = (members(), grid.clone(), members()).prop_map(|(before, grid, after)| {
        format!("{{{}}}", [before, vec![format!("\"grid\":{grid}")], after].concat().join(","))
    });
    let end = prop_oneof![9 => "\r?\n", 1 => "[ \t\\],\r]{0,2}\n"];
    prop::collection::vec(
        (prop_oneof![grid, object], end).prop_map(|(record, end)| record + &end),
        1..30,
    )
    .prop_map(|all| all.concat())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn json_records_are_the_same_in_a_run(text in records(), option in 0..4usize) {
        let plain = ReadOptions::new();
        let options = [plain.clone(), plain.clone().blocked("7"), plain.clone().id_key("note"), ReadOptions { reads_answers: true, ..plain }];
        read_every_way(format!("[[1]]\n{text}").as_bytes(), &options[option], &Solver::new());
    }
}

#[test]
fn a_run_of_json_keeps_ids_lines_and_walls() {
    let text = "{\"id\": 7, \"grid\": [[1, 2], [3, 4]]}\r\n{\"grid\":[[5],[6]],\"name\":\"b\"}\n[[1,9]]\n[[1],[2,3]]\n[[8]]\n";
    reads(text, &["7=7", "b=11", "10", "error@4: row 2 has 2 cells*", "8"]);
    reads_with(&ReadOptions::new().blocked("2"), text, &["7=8", "b=11", "10", "error@4: *", "8"]);
}

#[test]
fn a_run_of_an_array_stops_at_a_cell_that_is_bad_or_huge() {
    fn stack<const N: usize>(descr: &str, usual: [u8; N], odd: [u8; N]) -> Vec<u8> {
        let header =
            format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': (40, 1, 2), }}");
        let mut cells = [usual; 80];
        cells[2 * 33 + 1] = odd;
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes(), cells.as_flattened()]
            .concat()
    }
    let wanted =
        |usual, odd| Vec::from_iter((0..40).map(|index| if index == 33 { odd } else { usual }));
    let bad = "error@0: row 1, column 2*";
    reads(stack("<f4", 1f32.to_le_bytes(), f32::NAN.to_le_bytes()), &wanted("2.0", bad));
    reads(stack("<f8", 1f64.to_le_bytes(), f64::NEG_INFINITY.to_le_bytes()), &wanted("2.0", bad));
    reads(stack(">f8", 1f64.to_be_bytes(), f64::INFINITY.to_be_bytes()), &wanted("2.0", "none"));
    let wall = i32::MAX / 8 * 3;
    reads(stack("<i4", 1i32.to_le_bytes(), wall.to_le_bytes()), &wanted("2", "805306366"));
    reads(
        stack("<i8", 1i64.to_le_bytes(), (1i64 << 40).to_le_bytes()),
        &wanted("2", "1099511627777"),
    );
    let blocked = ReadOptions::new().blocked("5");
    reads_with(
        &blocked,
        stack("<i4", 1i32.to_le_bytes(), 5i32.to_le_bytes()),
        &wanted("2", "none"),
    );
}
