//! Parquet files, written from their levels.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::data_type::{ByteArrayType, DataType, DoubleType, FloatType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use proptest::prelude::*;

use super::{brief, file_reads};
use crate::testing::{read_as_file, seeded};
use crate::{ReadOptions, Solver};

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;
type Grid = Option<Vec<Option<Vec<Option<i64>>>>>;

const RECORDS: &str = "required binary id (UTF8);
    optional group grid (LIST) { repeated group list {
        optional group element (LIST) { repeated group list { optional int64 element; } } } }";

fn file<T>(
    schema: &str,
    version: WriterVersion,
    groups: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Group<'_>, T),
) -> Vec<u8> {
    file_with_note(schema, None, version, groups, write)
}

fn file_with_note<T>(
    schema: &str,
    note: Option<(&str, &str)>,
    version: WriterVersion,
    groups: impl IntoIterator<Item = T>,
    write: impl Fn(&mut Group<'_>, T),
) -> Vec<u8> {
    let notes = note.map(|(key, value)| vec![KeyValue::new(key.into(), value.to_string())]);
    let schema = Arc::new(parse_message_type(&format!("message table {{ {schema} }}")).unwrap());
    let small_pages = WriterProperties::builder()
        .set_key_value_metadata(notes)
        .set_writer_version(version)
        .set_write_batch_size(7)
        .set_data_page_row_count_limit(5);
    let mut writer =
        SerializedFileWriter::new(Vec::new(), schema, Arc::new(small_pages.build())).unwrap();
    for content in groups {
        let mut group = writer.next_row_group().unwrap();
        write(&mut group, content);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

/// Each entry is its definition level, its repetition level and its value.
fn column<T: DataType>(
    group: &mut Group<'_>,
    entries: impl IntoIterator<Item = (i16, i16, Option<T::T>)>,
) {
    let (definitions, repetitions, values): (Vec<_>, Vec<_>, Vec<_>) =
        entries.into_iter().collect();
    let values: Vec<_> = values.into_iter().flatten().collect();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&values, Some(&definitions), Some(&repetitions)).unwrap();
    column.close().unwrap();
}

fn entries_of(grid: &Grid) -> Vec<(i16, i16, Option<i64>)> {
    let of_row = |row: &Option<Vec<Option<i64>>>| match row.as_deref() {
        None => vec![(2, 1, None)],
        Some([]) => vec![(3, 1, None)],
        Some(cells) => {
            let cells = cells.iter().enumerate();
            cells
                .map(|(col, &it)| (4 + i16::from(it.is_some()), 1 + i16::from(col > 0), it))
                .collect()
        }
    };
    let mut entries = match grid.as_deref() {
        None => vec![(0, 0, None)],
        Some([]) => vec![(1, 0, None)],
        Some(rows) => rows.iter().flat_map(of_row).collect(),
    };
    entries[0].1 = 0;
    entries
}

fn records(grids: &[Grid], group_rows: usize, version: WriterVersion) -> Vec<u8> {
    let numbered: Vec<_> = grids.iter().enumerate().collect();
    file(RECORDS, version, numbered.chunks(group_rows), |group, rows| {
        column::<ByteArrayType>(
            group,
            rows.iter().map(|(n, _)| (0, 0, Some(format!("g{n}").as_str().into()))),
        );
        column::<Int64Type>(group, rows.iter().flat_map(|(_, grid)| entries_of(grid)));
    })
}

fn grids() -> impl Strategy<Value = Grid> {
    let shapes = prop_oneof![30 => Just((2, 3)), 8 => (0..4usize, 0..4usize), 1 => (17..40usize, 5..30usize)];
    shapes.prop_flat_map(|(rows, cols)| {
        let cell = prop::option::weighted(0.998, prop_oneof![200 => 0..99i64, 1 => any::<i64>()]);
        let row = prop_oneof![100 => Just(cols), 1 => 0..4usize]
            .prop_flat_map(move |cols| prop::collection::vec(cell.clone(), cols));
        prop::option::weighted(
            0.97,
            prop::collection::vec(prop::option::weighted(0.995, row), rows),
        )
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_record_costs_what_its_json_does(
        grids in prop::collection::vec(grids(), 1..300),
        group_rows in prop::sample::select(vec![3, 50, 1000]),
        version in prop::sample::select(vec![WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0]),
        blocks_missing: bool,
        keeps_grid: bool,
    ) {
        let json = grids.iter().enumerate().map(|(n, grid)| format!("{}\n", serde_json::json!({"id": format!("g{n}"), "grid": grid})));
        let options = if blocks_missing { ReadOptions::new().blocked("missing") } else { ReadOptions::new() };
        // A grid that is kept goes through JSON.
        let options = if keeps_grid { options.keep("grid") } else { options };
        let read = |input: &[u8]| -> Vec<_> {
            let outcomes = read_as_file(input, &options, &Solver::new());
            outcomes.iter().map(|it| (it.id().map(String::from), it.meta("grid"), it.result().ok().cloned())).collect()
        };
        prop_assert_eq!(read(&records(&grids, group_rows, version)), read(json.collect::<String>().as_bytes()));
    }
}

#[test]
fn older_lists_and_nested_fields_are_read() {
    let schema = "required group input { optional group grid (LIST) { repeated group array (LIST) { repeated int64 array; } }
        optional int64 day (TIMESTAMP_MILLIS); } repeated int64 price (DECIMAL(9,2));";
    let input = file(schema, WriterVersion::PARQUET_1_0, [()], |group, ()| {
        column::<Int64Type>(
            group,
            [(3, 0, Some(1)), (3, 2, Some(2)), (3, 1, Some(3)), (3, 2, Some(4))],
        );
        column::<Int64Type>(group, [(1, 0, Some(86_400_500))]);
        column::<Int64Type>(group, [(1, 0, Some(-5)), (1, 1, Some(1250))]);
    });
    file_reads(&ReadOptions::new().keep("price"), &input, &["<[-0.05,12.50]>7"]);
    file_reads(&ReadOptions::new().keep("input.day"), &input, &["<1970-01-02T00:00:00.500Z>7"]);
    file_reads(&ReadOptions::new().grid_key("map"), &input, &["error@0: *'input', 'price'"]);
}

#[test]
fn a_frame_of_numbers_is_one_grid() {
    let schema = "required int64 a; optional double b; required binary site (UTF8); required int64 __index_level_0__;";
    let input = file(schema, WriterVersion::PARQUET_1_0, [100, 0, 60], |group, rows| {
        column::<Int64Type>(group, vec![(0, 0, Some(1)); rows]);
        column::<DoubleType>(group, vec![(1, 0, Some(2.5)); rows]);
        column::<ByteArrayType>(group, vec![(0, 0, Some("north".into())); rows]);
        column::<Int64Type>(group, vec![(0, 0, Some(1000)); rows]);
    });
    file_reads(&ReadOptions::new().keep("site"), &input, &["<north>162.5"]);
    file_reads(&ReadOptions::new(), &input, &["error@0: *'site' does not hold numbers*--keep"]);
}

#[test]
fn pandas_index_is_left_out_whatever_else_its_note_holds() {
    for (note, wanted) in [
        (r#"{"attributes": {"a": NaN, "b": [-Infinity]}, "index_columns": ["y"]}"#, "2"),
        (r#"{"index_columns": [{"kind": "range", "name": NaN}]}"#, "102"),
        (r#"{"index_columns": ["y"#, "error@0: pandas' note cannot be read*"),
    ] {
        let (schema, note) = ("required int64 a; required int64 y;", Some(("pandas", note)));
        let input = file_with_note(schema, note, WriterVersion::PARQUET_1_0, [()], |group, ()| {
            column::<Int64Type>(group, [(0, 0, Some(2))]);
            column::<Int64Type>(group, [(0, 0, Some(100))]);
        });
        file_reads(&ReadOptions::new(), &input, &[wanted]);
    }
}

/// PyArrow's schemas for a column `grid` of tensors. The first has shape 2x3 and permutation 0,1.
const FIXED_TENSORS: &str = "/////3gBAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAYAAAAAAASABgACAAG\
    AAcADAAAABAAFAASAAAAAAABEBgAAADUAAAACAAAABgAAAABAAAA3AAAAAQAAABncmlkAAAAAAIAAABYAAAABAAAALj/\
    //8oAAAABAAAABgAAABhcnJvdy5maXhlZF9zaGFwZV90ZW5zb3IAAAAAFAAAAEFSUk9XOmV4dGVuc2lvbjpuYW1lAAAA\
    AAgADAAEAAgACAAAADAAAAAEAAAAIwAAAHsic2hhcGUiOlsyLDNdLCJwZXJtdXRhdGlvbiI6WzAsMV19ABgAAABBUlJP\
    VzpleHRlbnNpb246bWV0YWRhdGEAAAYACAAEAAYAAAAGAAAAEAAUAAgABgAHAAwAAAAQABAAAAAAAAECEAAAACAAAAAE\
    AAAAAAAAAAQAAABpdGVtAAAAAAgADAAIAAcACAAAAAAAAAFAAAAA";
const VARIABLE_TENSORS: &str = "/////+gBAAAQAAAAAAAKAAwABgAFAAgACgAAAAABBAAMAAAACAAIAAAABAAIAAAABAAAAAEAAAAYAAAAAAASABgACAAG\
    AAcADAAAABAAFAASAAAAAAABDRwAAAC0AAAACAAAABwAAAACAAAADAEAAKQAAAAEAAAAZ3JpZAAAAAACAAAARAAAAAQA\
    AADM////EAAAAAQAAAAAAAAAAAAAABgAAABBUlJPVzpleHRlbnNpb246bWV0YWRhdGEAAAAACAAMAAQACAAIAAAAKAAA\
    AAQAAAAbAAAAYXJyb3cudmFyaWFibGVfc2hhcGVfdGVuc29yABQAAABBUlJPVzpleHRlbnNpb246bmFtZQAAAABw////\
    bP///wAAARAUAAAAIAAAAAQAAAABAAAAHAAAAAUAAABzaGFwZQAGAAgABAAGAAAAAgAAAKD///8AAAECEAAAABgAAAAE\
    AAAAAAAAAAQAAABpdGVtAAAAAJD///8AAAABIAAAAND///8AAAEMFAAAACAAAAAEAAAAAQAAACgAAAAEAAAAZGF0YQAA\
    AAAEAAQABAAAABAAFAAIAAYABwAMAAAAEAAQAAAAAAABAhAAAAAgAAAABAAAAAAAAAAEAAAAaXRlbQAAAAAIAAwACAAH\
    AAgAAAAAAAABQAAAAA==";

/// A column of lists. An empty one stands for a null.
fn lists(group: &mut Group<'_>, lists: &[&[i64]]) {
    let entries = lists.iter().flat_map(|list| {
        let items = list.iter().enumerate().map(|(at, &it)| (2, i16::from(at > 0), Some(it)));
        items.chain(list.is_empty().then_some((0, 0, None)))
    });
    column::<Int64Type>(group, entries);
}

/// The settings take the place of PyArrow's, and must be no longer.
fn fixed_tensors(settings: &str, tensors: &[&[i64]]) -> Vec<u8> {
    let old = br#"{"shape":[2,3],"permutation":[0,1]}"#;
    let mut arrow = BASE64_STANDARD.decode(FIXED_TENSORS).unwrap();
    let start = arrow.windows(old.len()).position(|it| it == old).unwrap();
    arrow[start..][..old.len()].copy_from_slice(format!("{settings:0$}", old.len()).as_bytes());
    let schema = "optional group grid (LIST) { repeated group list { required int64 element; } }";
    let note = Some(("ARROW:schema", &*BASE64_STANDARD.encode(arrow)));
    file_with_note(schema, note, WriterVersion::PARQUET_1_0, [tensors], lists)
}

#[test]
fn a_tensor_has_the_shape_that_its_type_gives() {
    let (six, plain) = (&[1, 2, 3, 4, 5, 6][..], ReadOptions::new());
    let wide = fixed_tensors(r#"{"shape":[2,3]}"#, &[six, &[], six]);
    file_reads(&plain, &wide, &["12", "error@0: *null", "12"]);
    file_reads(&plain, &fixed_tensors(r#"{"shape":[3,2]}"#, &[six]), &["13"]);
    file_reads(&plain, &fixed_tensors(r#"{"shape":[90,7]}"#, &[&[1; 630][..]; 2]), &["96"; 2]);
    let turned = fixed_tensors(r#"{"shape":[2,3],"permutation":[1,0]}"#, &[six]);
    file_reads(&plain.clone().keep("grid"), &turned, &["<[[1,4],[2,5],[3,6]]>12"]);
    let stack = fixed_tensors(r#"{"shape":[2,1,3]}"#, &[six]);
    file_reads(&plain, &stack, &["error@0: *nested too deeply*"]);
    file_reads(&plain.clone().grid_key("grid.*"), &stack, &["6", "15"]);
    for bad in [
        r#"{"shape":[2,2]}"#,
        r#"{"shape":[2,4]}"#,
        r#"{"shape":[0,6]}"#,
        r#"{"shape":[2,3],"permutation":[1,1]}"#,
    ] {
        file_reads(&plain, &fixed_tensors(bad, &[six; 2]), &["error@0: *do not fit its shape"]);
    }
}

#[test]
fn a_tensor_may_have_a_shape_of_its_own() {
    let schema = "optional group grid { repeated int64 data; repeated int64 shape; }";
    let note = Some(("ARROW:schema", VARIABLE_TENSORS));
    let input = file_with_note(schema, note, WriterVersion::PARQUET_1_0, [()], |group, ()| {
        lists(group, &[&[1, 2, 3, 4], &[], &[1, 2, 3, 4]]);
        lists(group, &[&[2, 2], &[], &[1, 4]]);
    });
    file_reads(&ReadOptions::new(), &input, &["7", "error@0: *no grid*", "10"]);
}

#[test]
fn a_blocked_value_matches_a_narrow_float_in_a_grid_that_is_kept() {
    let schema =
        "required group grid (LIST) { repeated group array (LIST) { repeated float array; } }";
    let input = file(schema, WriterVersion::PARQUET_1_0, [()], |group, ()| {
        column::<FloatType>(group, [(2, 0, Some(1.0)), (2, 2, Some(-9999.9))]);
    });
    file_reads(&ReadOptions::new().blocked("-9999.9").keep("grid"), &input, &["<*>none"]);
}

#[test]
fn damage_ends_a_file_with_an_error_and_never_a_panic() {
    let whole =
        records(&vec![Some(vec![Some(vec![Some(1), Some(2)])]); 12], 6, WriterVersion::PARQUET_1_0);
    for length in (5..whole.len()).step_by(41) {
        file_reads(&ReadOptions::new(), &whole[..length], &["error@0: *Parquet*"]);
    }
    let mut errors = 0;
    for index in (5..whole.len()).step_by(3) {
        let mut damaged = whole.clone();
        damaged[index] ^= 0xff;
        let outcomes =
            read_as_file(&damaged, &ReadOptions::new(), &Solver::new().max_memory(1 << 26));
        errors += outcomes.iter().filter(|outcome| brief(outcome).contains("Parquet")).count();
    }
    assert!(errors > 100, "{errors}");
    file_reads(&ReadOptions::new(), b"PARE....\x04\0\0\0PARE", &["error@0: *encrypted*"]);
    file_reads(&ReadOptions::new(), b"PARENT\n1\n2\n3\n", &["6"]);
}

#[test]
fn a_schema_with_no_grid_or_no_bottom_costs_one_error() {
    let nested = |depth| {
        let schema = format!(
            "{}required int64 a;{}",
            "required group input {".repeat(depth),
            "}".repeat(depth)
        );
        file(&schema, WriterVersion::PARQUET_1_0, [()], |group, ()| {
            column::<Int64Type>(group, [(0, 0, Some(1)); 3])
        })
    };
    file_reads(&ReadOptions::new(), &nested(100), &["error@0: no column holds grids*"]);
    file_reads(&ReadOptions::new(), &nested(130), &["error@0: *limit of 128"]);
}
