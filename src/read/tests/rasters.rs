use super::{reads, reads_with};
use crate::testing::read_every_way;
use crate::{Moves, ReadOptions, Solver, Weights};

const HEADER: &str = "NCOLS 3\nnrows 2\nxllcenter 0.5\nyllcenter 0.5\ncellsize 1\n";

/// The cell stands where a wall makes the cost 10.
#[track_caller]
fn with_nodata(nodata: &str, cell: &str, wanted: &str) {
    reads(format!("{HEADER}NODATA_value {nodata}\n1.0 {cell} 1\n2 3 4\n"), &[wanted]);
}

#[test]
fn cells_wrap_freely_and_must_fill_the_header() {
    reads(format!("{HEADER}NODATA_value 0\n1 0 0\n2 3 4\n"), &["10"]);
    reads(format!("{HEADER}1 -9999\n1 2 3\n4\n"), &["10"]);
    reads(format!("{HEADER}1 2 3\n4 5\n{HEADER}1 1 1 1 1 1\n"), &["error@8: *fewer cells*", "4"]);
    reads(format!("{HEADER}1 2 3\n4 5 6\n7\n"), &["error@8: *more cells*"]);
    reads(format!("{HEADER}1 2 3\n4 x 6\n"), &["error@7: row 2, column 2*"]);
    reads("ncols 99999999999\nnrows 99999999999\n1\n", &["error@3: *limit*"]);
}

#[test]
fn nodata_matches_as_gdal_matches_it() {
    for (nodata, cell) in [
        ("-3.4028235e+38", "-3.4028234663852886e+38"),
        ("-3.4028234663852886e+38", "-3.40282e+38"),
        ("-1.0000000000000000199e+30", "-1.0000000150474662199e+30"),
        ("-1.7976931348623157e+308", "-1.79769e+308"),
        ("-99999999", "-100000000"),
        ("-9999.9", "-9999.900390625"),
        ("-1 # none", "-1"),
        ("nan", "-nan"),
        ("-nan(ind)", "-nan(ind)"),
        ("1.#QNAN", "1.#QNAN0"),
        ("-1.#INF", "-inf"),
        ("null", "null"),
        ("*", "*"),
    ] {
        with_nodata(nodata, cell, "10.0");
    }
    with_nodata("unknown", "1", "error@*NODATA*");
}

#[test]
fn a_cell_near_nodata_gets_a_warning() {
    const NEAR: &str = "* ? *nearly matches NODATA*";
    with_nodata("-3.4e38", "-3.4028234663852886e38", NEAR);
    with_nodata("-32768", "-32767", NEAR);
    with_nodata("255", "254", "10.0");
    // GDAL does not round a raster of integers.
    reads(format!("{HEADER}NODATA_value 16777217\n1 16777216 1\n2 3 4\n"), &[NEAR]);
    let rows = "1 1 1\n".repeat(600);
    reads(format!("ncols 3\nnrows 1201\n{rows}1 -9998 1\n{rows}"), &[NEAR]);
}

#[test]
fn headers_and_notes_in_every_form() {
    for header in [
        "ncols 2 nrows 2 xllcorner 0 yllcorner 0 cellsize 1 NODATA_value -1",
        "ncols\n2\nnrows\n2\nNODATA_value\n-1",
        "xllcorner 0,5\nbyteorder LSBFIRST\n  NROWS\t2.0\nncols 2\nNODATA_value -1,0",
        "north:2\nsouth:0\neast: 2\nwest: 0\nrows:2\ncols: 2\nnull:-1\ntype: int",
    ] {
        reads(format!("{header}\n4 -1\n2 6\nCRS\nNOTES, etc.\n"), &["12"]);
    }
    reads("north: 2\nrows: 1\ncols: 2\n4 *\n", &["none"]);
    reads("north: 2\nrows: 1\ncols: 1\nmultiplier: 10\n4\n", &["error@*multiplier*"]);
    reads("ncols 2\nnrows 1\n1,5 2,250\n", &["3.75"]);
    reads("ncols 1\nnrows 1\n1\nnotes\n5 6\n", &["1 ? numbers follow*"]);
    reads("ncols 1\nnrows 1\n1\nnotes\nnrows 1\nncols 1\n5\n", &["1", "5"]);
    reads_with(&ReadOptions::new().blocked("X"), "ncols 2\nnrows 1\nX 1\n", &["none"]);
}

#[test]
fn oblong_cells_matter_only_to_geometric_weights() {
    let warning = |size: &str, weights| {
        let raster = format!("ncols 2\nnrows 1\n{size}\n1 1\n");
        let solver = Solver::new().moves(Moves::FourWay).weights(weights);
        read_every_way(raster.as_bytes(), &ReadOptions::new(), &solver)[0].result().err().is_some()
    };
    assert!(warning("dx 10\ndy 100", Weights::Geometric));
    assert!(!warning("dx 10\ndy 100", Weights::Cell));
    assert!(!warning("dx 10\ndy 10.0", Weights::Geometric));
}
