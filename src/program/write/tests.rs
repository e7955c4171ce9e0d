//! The hand-written formats say what serde_json and csv would.

use std::borrow::Cow;

use proptest::prelude::*;
use proptest::sample::select;

use super::{Format, Formatter, Screen, guarded, guarded_json};
use crate::read::Id;
use crate::row::{Asked, Attempt, Columns, Fault, PathStyle, Row, Status};
use crate::testing::seeded;
use crate::{Cost, Grid, Moves, Solver};

fn given() -> impl Strategy<Value = Id> {
    let json =
        select(vec!["7", "-1.50", "true", "{\"a\":[1,\"##[\"]}"]).prop_map(|it| (it.into(), false));
    let text = "[a-c#\\[=,\"\\\\\n\u{1}é ]{0,6}".prop_map(|it: String| (it, true));
    prop_oneof![json, text].prop_map(|(text, is_string)| Id { text: text.into(), is_string })
}

fn rows() -> impl Strategy<Value = (Row<'static>, Columns)> {
    let cost =
        prop_oneof![any::<i128>().prop_map(Cost::Int), (-1e300..1e300).prop_map(Cost::Decimal)];
    let parts =
        (given(), prop::option::of(given()), prop::option::of(given()), prop::option::of(cost));
    let path = select(vec![None, Some(PathStyle::Cells), Some(PathStyle::Moves)]);
    (parts, path, any::<[bool; 4]>()).prop_map(
        |((text, id, kept, cost), path, [query, attempt, is_bad, keeps])| {
            let solver = Solver::new().moves(Moves::Diagonal).route(true);
            let solved = solver.solve(&Grid::from_rows([[1, 1, 9], [9, 9, 1]]).unwrap());
            let mut row = Row::default().with_result(solved, |_| String::new());
            (row.source, row.id, row.meta) =
                (text.text.to_string().into(), id.map(Cow::Owned), vec![kept].into());
            (row.index, row.line, row.cost, row.expected) =
                (Some(3), Some(8), Some(cost), Some(cost));
            row.query = query.then_some(Asked { number: 2, ends: Some([(0, 1), (4, 5)]) });
            row.attempt = attempt.then(|| {
                Attempt { answer: Some(cost), seconds: 0.25, fault: Some(Fault::Wrong) }.into()
            });
            if is_bad {
                (row.status, row.message) = (Status::Fail, Some(row.source.clone()));
            }
            let keep = if keeps { vec!["a\"".into(), "b".into()] } else { Vec::new() };
            (row, Columns { query, expected: true, attempt, path, keep, ..Columns::default() })
        },
    )
}

fn written(format: Format, row: &Row<'_>, columns: &Columns) -> String {
    let (mut formatter, mut out) = (Formatter::new(format, columns, Screen::default()), Vec::new());
    formatter.start(&mut out);
    formatter.row(row, &mut out, &mut |_| {});
    String::from_utf8(out).unwrap()
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn ndjson_is_what_serde_json_writes((row, columns) in rows()) {
        let json = serde_json::to_string(&row.json(&columns)).unwrap() + "\n";
        prop_assert_eq!(written(Format::Ndjson, &row, &columns), guarded_json(&json));
    }

    #[test]
    fn csv_is_what_the_csv_crate_writes_of_the_same_fields((row, columns) in rows()) {
        type Object<'a> = std::collections::HashMap<String, &'a serde_json::value::RawValue>;
        let (json, text) = (serde_json::to_string(&row.json(&columns)).unwrap(), written(Format::Csv, &row, &columns));
        let mut fields: Object<'_> = serde_json::from_str(&json).unwrap();
        let kept: Object<'_> = fields.remove("meta").map_or_else(Object::new, |it| serde_json::from_str(it.get()).unwrap());
        fields.extend(kept.into_iter().map(|(name, value)| (format!("meta.{name}"), value)));
        let names = csv::Reader::from_reader(text.as_bytes()).headers().unwrap().clone();
        prop_assert!(fields.keys().all(|field| names.iter().any(|name| name == field)));
        let value = |name: &str| match fields.get(name).map(|it| it.get()) {
            Some("null") if !["expected", "answer"].contains(&name) => String::new(),
            json => json.map_or_else(String::new, |json| guarded(&serde_json::from_str(json).unwrap_or(json.to_string())).into()),
        };
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&names).and_then(|()| writer.write_record(names.iter().map(value))).unwrap();
        prop_assert_eq!(text.as_bytes(), writer.into_inner().unwrap());
    }
}
