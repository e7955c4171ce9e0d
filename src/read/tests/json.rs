use super::{assert_outcomes, reads, reads_with};
use crate::{Batch, ReadOptions, Solver};

#[test]
fn layouts() {
    reads(
        "[[1, 2]]\r\n\n# note\n[]\n[[],[]]\n\u{feff}[[\"3\", Infinity],[1,1]]\t5\n",
        &["3", "0", "0", "5"],
    );
    reads(
        "[\n  [\n    1,\n    2\n  ]\n]\n{\n \"grid\": [[4]]\n}{\"grid\":[[5]]}",
        &["3", "4", "5"],
    );
    reads(
        "[{\"grid\":[[1]]}, {\"grid\":[[1],[]]}, 5, {\"grid\":[[2]]}]\n[[[3]],[[4]]]",
        &["1", "error@1: row 2*", "error@1: *", "2", "3", "4"],
    );
    reads("grid = [[1,2]]\ngrid = [[1]\ngrid = [[4]]\n", &["3", "error@2: *", "4"]);
}

#[test]
fn an_array_of_records_may_start_with_empty_ones() {
    reads("[\n  [],\n  [[1,2]]\n]\n", &["0", "3"]);
    reads("[null, [], {\"grid\":[[4]]}]", &["error@1: *neither*", "0", "4"]);
}

#[test]
fn keys() {
    reads(r#"{"NAME":"n","task_id":7,"Matrix":[[1]],"id":null}"#, &["7=1"]);
    reads(
        r#"{"id":"a\u00e9\n","gr\u0069d":"[[1]]","other":{"grid":[[9]],"x":[NaN,true,"]"]}}"#,
        &["aé\n=1"],
    );
    reads(r#"{"input":"some words","grid":[[1]]}"#, &["1"]);
    reads(r#"{"input":[["a"]],"grid":[[1]],"id":[1, 2]}"#, &["[1,2]=1"]);
    reads(r#"{"input":[[[1,2]], 5]}"#, &["3"]);
    reads(r#"{"input":{"k":1,"grid":"m = [[2]]"}}"#, &["2"]);
    reads(r#"{"input":[[1]],"matrix":[[2]]}"#, &["error@1: *two grids*"]);
    reads(r#"{"input":[[[1,null]], [[2]]]}"#, &["error@1: *two grids*--grid-key"]);
    reads(r#"{"id":"a","input":[[1],[2,3]]}"#, &["a=error@1: row 2*"]);
    reads(r#"{"grid":"[[1]] and more"}"#, &["error@1: *expected ','*"]);
    reads(r#"{"grid":null}"#, &["error@1: *holds no grid*"]);
    let options = ReadOptions::new().grid_key("case.args.1").id_key("meta.no");
    reads_with(
        &options,
        r#"{"id":"x","grid":[[9]],"case":{"args":[0,[[2]]]},"meta":{"no":4}}"#,
        &["4=2"],
    );
}

#[test]
fn one_bad_line_costs_one_record() {
    for bad in [
        "[[1,2],[3,",
        "[[1,2],",
        "[[1,2]",
        "{\"grid\":",
        "{\"id\":\"a",
        "{\"grid\":[[1]]",
        "[[1,2]],[3,4]]",
        "[[1,]]",
        "[[1],]",
        "[1,2]",
        "[[true]]",
        "[[[1]]",
        "[[1]] x",
        "3,4]]}",
        "words",
        "{'grid':[[1]]}",
        "{\"a\":b,\"grid\":[[1]]}",
        "[[1,[2]]]",
        "[[\"1,5\"]]",
    ] {
        let wanted: &[_] = if bad == "[[[1]]" {
            &["5", "1", "error@3: *", "6", "7"]
        } else {
            &["5", "error@2: *", "6", "7"]
        };
        reads(format!("[[5]]\n{bad}\n[[6]]\n{{\"grid\":[[7]]}}\n"), wanted);
    }
    reads("3,4]]}\n[[6]]\n", &["error@1: *", "6"]);
    reads("[[5]]\n[[1,2],\n", &["5", "error@2: *cut short"]);
}

#[test]
fn a_fault_in_an_array_of_records() {
    reads(
        "[\n{\"grid\":[[1]]},\n{\"grid\":[[1 2]]},\n{\"grid\":[[3]]}\n]\n",
        &["1", "error@3: *", "3"],
    );
    reads(
        "[\n  {\"grid\":[[1]]},\n  {\"grid\":[[\n    x]]},\n  {\"grid\":[[3]]}\n]\n",
        &["1", "error@4: *", "3"],
    );
    reads("[{\"grid\":[[1]]}", &["1", "error@1: *end of the input"]);
}

#[test]
fn limits() {
    let nested =
        |depth| format!("{{\"a\":{}{},\"grid\":[[1]]}}", "[".repeat(depth), "]".repeat(depth));
    reads(nested(127), &["1"]);
    reads(nested(128), &["error@1: *128"]);
    reads(
        format!("{{\"id\":\"{}\",\"grid\":[[1]]}}\n[[2]]", "a".repeat(65_537)),
        &["error@1: *id is longer*", "2"],
    );
    reads(format!("[[0.{}]]\n[[2]]", "1".repeat(5000)), &["error@1: *4096 bytes*", "2"]);
}

/// For input that is too long to read a byte at a time.
#[track_caller]
fn file_and_pipe_read(options: &ReadOptions, memory: u64, input: String, wanted: &[&str]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, &input).unwrap();
    let batch =
        || Batch::new().read_options(options.clone()).solver(Solver::new().max_memory(memory));
    for batch in [batch().path(file.path()), batch().reader("-", std::io::Cursor::new(input))] {
        assert_outcomes(&batch.collect().unwrap(), &[], wanted);
    }
}

#[test]
fn long_values_are_passed_or_refused_within_the_memory_limit() {
    let (long, brackets) = ("k".repeat(3 << 20), "[],".repeat(1 << 20));
    for (record, wanted) in [
        (format!(r#"{{"{long}":1,"grid":[[1]],"a":{{"{long}":1}}}}"#), "1"),
        (format!(r#"{{"id":"{long}","grid":[[1]]}}"#), "error@1: *id is longer*"),
        (format!(r#"{{"grid":[["{long}"]]}}"#), "error@1: *4096 bytes*"),
        (format!(r#"{{"grid":"{long}"}}"#), "error@1: *--max-memory*"),
        (format!(r#"{{"id":[{brackets}[]],"grid":[[1]]}}"#), "error@1: *--max-memory*"),
    ] {
        for options in [ReadOptions::new(), ReadOptions::new().keep("b")] {
            file_and_pipe_read(&options, 4 << 20, format!("{record}\n[[2]]\n"), &[wanted, "2"]);
        }
    }
}

#[test]
fn a_pipe_recovers_from_a_long_broken_line_as_a_file_does() {
    let long = "1".repeat(6 << 20);
    for broken in [
        format!(r#"{{"grid":"{long}"#),
        format!(r#"{{"grid":"{long}\x"}}"#),
        format!(r#"{{"id":["{long}"#),
        format!(r#"{{"{long}"#),
        format!(r#"[["{long}"#),
    ] {
        let input = format!("[[1]]\n{broken}\n[[2]]\n[[x]]");
        let wanted = ["1", "error@2: invalid JSON*", "2", "error@4: *"];
        file_and_pipe_read(&ReadOptions::new(), 1 << 30, input, &wanted);
    }
}
