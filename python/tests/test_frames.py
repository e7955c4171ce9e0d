"""Results in DuckDB, pandas and Polars: from the package's own calls, and from Parquet files."""

import json
import subprocess
import sys

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import pathsum

LARGE = 2**63 - 1
SHARDS = [
    [{"id": 7, "grid": [[LARGE, LARGE, 3]], "site": "=north"}, {"id": "##[é", "grid": [[1, 6]]}],
    [{"grid": [[7.5], [0.25]], "site": 3}, {"grid": [["inf"]]}, {"grid": [[1], []]}, {"grid": []}],
]
WANTED = {
    "index": [0, 1, 0, 1, 2, 3],
    "id": ["7", "##[é", None, None, None, None],
    "status": ["ok", "ok", "ok", "unreachable", "error", "ok"],
    "cost": [2.0**64, 7, 7.75, None, None, 0],
    "exact_cost": [2 * LARGE + 3, 7, None, None, None, 0],
    "line": [None, None, None, None, 3, None],
    "meta.site": ["=north", None, "3", None, None, None],
    "path": [[[0, 0], [0, 1], [0, 2]], [[0, 0], [0, 1]], [[0, 0], [1, 0]], None, None, []],
}


def command(*arguments):
    return subprocess.run([sys.executable, "-m", "pathsum", *arguments], check=False).returncode


def plain(value):
    if isinstance(value, list | np.ndarray):
        return [plain(item) for item in value]
    return None if pd.isna(value) else value


def columns(frame):
    return {name: plain(frame[name].to_list()) for name in frame.columns}


def from_duckdb(folder):
    table = duckdb.sql(f"select * from '{folder}/*.parquet'")
    return dict(zip(table.columns, map(list, zip(*table.fetchall(), strict=True)), strict=True))


@pytest.fixture
def grids(tmp_path):
    (tmp_path / "in").mkdir()
    for number, records in enumerate(SHARDS):
        (tmp_path / f"in/{number}.ndjson").write_text("\n".join(map(json.dumps, records)))
    return tmp_path / "in"


@pytest.mark.parametrize(
    "load",
    [
        from_duckdb,
        lambda folder: columns(pd.read_parquet(folder)),
        lambda folder: columns(pl.read_parquet(folder)),
    ],
)
def test_shards_of_parquet_load_as_one_table(grids, tmp_path, load):
    (tmp_path / "out").mkdir()
    # One of the shards is empty.
    for shard in 1, 2, 3:
        output = tmp_path / f"out/{shard}.parquet"
        assert command(
            "solve", grids, "--path", "--keep=site", f"--shard={shard}/3", "-o", output
        ) in (0, 3)
    loaded = load(tmp_path / "out")
    assert {name: loaded[name] for name in WANTED} == WANTED


@pytest.mark.parametrize("method", ["to_pandas", "to_polars"])
def test_a_scan_makes_the_same_table(grids, method):
    loaded = columns(getattr(pathsum.scan(grids, path=True, keep="site"), method)())
    assert {name: loaded[name] for name in WANTED} == WANTED


@pytest.mark.parametrize("method", ["to_pandas", "to_polars"])
def test_answers_in_memory_make_tables(method):
    many = pathsum.solve_many([[[2**53, 1]], [[9, 1]]], blocked=9, path=True)
    assert columns(getattr(many, method)()) == {
        "index": [0, 1],
        "cost": [2**53 + 1, None],
        "reachable": [True, False],
        "message": [None, "the start is blocked"],
        "path": [[[0, 0], [0, 1]], None],
    }
    near = pathsum.dtw_nearest([[1.0], [5.0]], [[0.0], [4.0]], k=2)
    assert columns(getattr(near, method)()) == {
        "a": [0, 0, 1, 1],
        "b": [0, 1, 1, 0],
        "distance": [1, 3, 1, 5],
    }


def test_results_that_pandas_saved_again_still_serve_as_the_key(grids, tmp_path):
    results = tmp_path / "results.parquet"
    command("solve", grids, "--path", "-o", results)
    pd.read_parquet(results).to_parquet(results)
    checked = tmp_path / "checked.parquet"
    command("check", grids, "--expected", results, "-o", checked)
    assert pl.read_parquet(checked)["status"].to_list() == [*["pass"] * 4, "error", "pass"]


def test_pairs_of_series_load_too(tmp_path):
    (tmp_path / "a.csv").write_text("up,0,5,9\ndown,0,0,5,7\n")
    assert command("dtw", tmp_path / "a.csv", "--path=moves", "-o", tmp_path / "r.parquet") == 0
    loaded = from_duckdb(tmp_path)
    fields = "a", "b", "b_label", "distance", "start", "moves"
    assert [loaded[name] for name in fields] == [[0], [1], ["down"], [2], [[0, 0]], ["R(DR)(DR)"]]
