use super::{assert_outcomes, reads, reads_with};
use crate::testing::read_every_way;
use crate::{CellSize, DecimalMark, Moves, ReadOptions, Solver, Weights};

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
        ("-3.4e38", "-3.4028234663852886e38"),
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
fn a_cell_near_nodata_is_an_error_until_either_is_named() {
    const NEAR: &str = "error@*column 2: *nearly matches NODATA*--blocked*";
    with_nodata("-32768", "-32767", NEAR);
    with_nodata("255", "254", "10.0");
    // GDAL does not round a raster of integers.
    reads(format!("{HEADER}NODATA_value 16777217\n1 16777216 1\n2 3 4\n"), &[NEAR]);
    let rows = "1 1 1\n".repeat(600);
    reads(
        format!("ncols 3\nnrows 1201\n{rows}1 -9998 1\n{rows}"),
        &["error@603: row 601, column 2: -9998 *"],
    );
    let raster = format!("{HEADER}1 -9998 1\n2 3 4\n");
    reads_with(&ReadOptions::new().blocked("-9998"), &raster, &["10"]);
    reads_with(&ReadOptions::new().blocked("-9999"), &raster, &["-9992"]);
}

#[test]
fn headers_and_notes_in_every_form() {
    for header in [
        "ncols 2 nrows 2 xllcorner 0 yllcorner 0 cellsize 1 NODATA_value -1",
        "ncols\n2\nnrows\n2\nNODATA_value\n-1",
        "xllcorner 0,5\nbyteorder LSBFIRST\n  NROWS\t2.0\nncols 2\nNODATA_value -1,0",
        "north:36:00:30N\nsouth: 36N\neast: 84W\nwest: 85W\nzone: 0\nrows: 2\ncols: 2\nnull: -1",
        "north:2\nsouth:0\neast: 2\nwest: 0\nrows:2\ncols: 2\nnull:-1\ntype: int",
    ] {
        reads(format!("{header}\n4 -1\n2 6\nCRS\nNOTES, etc.\n"), &["12"]);
    }
    reads("north: 2\nrows: 1\ncols: 2\n4 *\n", &["none"]);
    reads("north: 2\nrows: 1\ncols: 1\nmultiplier: 10\n4\n", &["error@*multiplier*"]);
    reads("ncols 2\nnrows 1\n1,5 2,250\n", &["3.75"]);
    reads("ncols 1\nnrows 1\n1\nnotes\n5 6\n", &["error@5: numbers follow*"]);
    reads("ncols 1\nnrows 1\n1\nnotes\n# 5 6\n", &["1"]);
    reads("ncols 1\nnrows 1\n1\nnotes\nnrows 1\nncols 1\n5\n", &["1", "5"]);
    reads_with(&ReadOptions::new().blocked("X"), "ncols 2\nnrows 1\nX 1\n", &["none"]);
}

#[test]
fn a_header_that_is_not_understood_is_an_error() {
    for line in ["NODATA_value: -1", "NODATA_value = -1", "missing -1", "scale 0.1", "nrows 1"] {
        reads(format!("{HEADER}{line}\n1 -1 1\n2 3 4\n"), &["error@6: the header line*"]);
    }
    reads("cellsize 1\nmissing -1\nncols 1\nnrows 1\n-1\n", &["error@2: the header line*"]);
    reads(format!("Survey of 2020\n{HEADER}# scale 1\n1 1 1\n2 3 4\n"), &["7"]);
}

#[test]
fn commas_that_could_group_thousands_need_a_flag() {
    let raster = "ncols 2\nnrows 1\n1,250 2,500\n";
    reads(raster, &["error@3: *--decimal*"]);
    reads_with(&ReadOptions::new().decimal(DecimalMark::Comma), raster, &["3.75"]);
    reads_with(&ReadOptions::new().decimal(DecimalMark::Point), raster, &["3750"]);
}

#[track_caller]
fn solves(solver: &Solver, header: &str, wanted: &str) {
    let raster = format!("{header}\n1 1\n1 1\n");
    assert_outcomes(
        &read_every_way(raster.as_bytes(), &ReadOptions::new(), solver),
        &[],
        &[wanted],
    );
}

#[test]
fn oblong_cells_need_a_cell_size_under_geometric_weights() {
    let (oblong, plain) = ("ncols 2\nnrows 2\ndx 10\ndy 100", Solver::new().moves(Moves::FourWay));
    solves(&plain, oblong, "3");
    let geometric = plain.weights(Weights::Geometric);
    solves(&geometric, oblong, "error@1: *oblong*--cell-size raster*--cell-size 1,1*");
    solves(&geometric, "ncols 2\nnrows 2\ndx 10\ndy 10.0", "2.0");
    solves(&geometric.clone().cell_size(CellSize::Raster), oblong, "110.0");
    solves(&geometric.cell_size(CellSize::Fixed { width: 1.0, height: 1.0 }), oblong, "2.0");
}

#[test]
fn bounds_in_degrees_give_a_cell_size_in_degrees() {
    let solver = Solver::new().moves(Moves::FourWay).weights(Weights::Geometric);
    for (bounds, wanted) in [
        ("north: 36:30N\nsouth: 36N\neast: 84W\nwest: 85W", "0.75"),
        ("north: 0:03:45N\nsouth: 0:03:45.0S\neast: 1E\nwest: 0", "0.5625"),
        ("north: 1s\nsouth: 3s\neast: 178W\nwest: 178E", "3.0"),
    ] {
        let header = format!("{bounds}\nrows: 2\ncols: 2");
        solves(&solver.clone().cell_size(CellSize::Raster), &header, wanted);
    }
}

#[test]
fn a_map_has_only_known_terrain() {
    let map = "type octile\nheight 2\nwidth 2\nmap\n.S\n3.\n";
    reads(map, &["error@6: row 2, column 1: '3' is no known terrain*--blocked"]);
    reads_with(&ReadOptions::new().blocked("3"), map, &["3"]);
    reads_with(&ReadOptions::new().blocked("3").blocked("S"), map, &["none"]);
}
