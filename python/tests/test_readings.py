"""However a grid is held, and whichever call takes it, it has one cost or is refused."""

import array
import io
import math
from collections import deque
from datetime import date, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray

import pathsum

FRAME = pd.DataFrame([[4, 1, 7], [20, 60, 3], [9, 9, 1]], columns=list("abc"), index=[50, 90, 70])
HOLED = [[4, -999.9, 7], [20, 60, 3]]
CALLS = {
    "solve": lambda grid, **keywords: pathsum.solve(grid, **keywords).cost,
    "list": lambda grid, **keywords: pathsum.solve_many([grid], **keywords).costs[0],
    "iterator": lambda grid, **keywords: pathsum.solve_many(iter([grid]), **keywords).costs[0],
    "queries": lambda grid, **keywords: pathsum.solve_many(
        grid, queries=[(0, 0, -1, -1)], **keywords
    ).costs[0],
}


@pytest.fixture(params=CALLS)
def cost(request):
    return CALLS[request.param]


def taken_apart(grid):
    yield from (grid, list(grid), tuple(grid), deque(grid), pd.Series(list(grid)))
    yield [list(row) for row in grid]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
def test_blocked_is_matched_at_the_cells_precision(cost, dtype):
    holed = np.array(HOLED, dtype)
    for grid in *taken_apart(holed), [pd.Series(row) for row in holed], list(map(pa.array, holed)):
        assert cost(grid, blocked=-999.9) == 87


def test_blocked_is_matched_across_a_conversion(cost):
    holed = np.array(HOLED, "f4")
    mixed = pd.DataFrame(holed).astype({0: "i8"})
    for grid in holed.tolist(), holed.astype("f8"), mixed, [array.array("f", it) for it in holed]:
        assert cost(grid, blocked=-999.9) == 87
    assert cost(HOLED, blocked=holed[0, 1]) == 87
    assert cost([[Decimal(str(cell)) for cell in row] for row in HOLED], blocked=-999.9) == 87
    # A float32 cannot tell these apart, but the cells are not float32.
    assert cost([[1e8]], blocked=99_999_999.0) == 1e8
    assert cost([[2**53 + 1]], blocked=2**53) == 2**53 + 1


@pytest.mark.parametrize("dtype", ["f4", "i8", object])
def test_a_mask_lasts_in_any_sequence(cost, dtype):
    masked = np.ma.array(HOLED, dtype, mask=np.less(HOLED, 0))
    for grid in taken_apart(masked):
        assert cost(grid) == 87
    assert cost([[1, np.ma.array(0, dtype, mask=True)], [5, 1]]) == 7


def test_any_sequence_keeps_integers_exact(cost):
    assert cost(deque([[2**53 + 1, math.inf], [0, 0]])) == 2**53 + 1


def test_a_stored_index_is_left_out(cost):
    named, layered = FRAME.rename_axis("site"), FRAME.set_index([[7, 8, 9]], append=True)
    for frame in FRAME, named, layered, FRAME.set_index(pd.date_range("2020", periods=3)):
        assert cost(frame) == cost(pa.table(frame)) == cost(pa.record_batch(frame)) == 16
    assert cost(pl.from_arrow(pa.table(FRAME))) == cost(pa.table(FRAME).to_pandas()) == 16
    assert cost(pa.table(named).drop_columns("site")) == 16


def test_a_first_column_that_may_be_an_index_is_refused(cost):
    numbered = {"site": [1, 2, 3, 4], "a": [7, 1, 8, 2]}
    saved = [read(io.StringIO(FRAME.to_csv())) for read in (pd.read_csv, pl.read_csv)]
    tables = [make(numbered) for make in (pd.DataFrame, pl.DataFrame, pa.table)]
    for table in *saved, *tables, FRAME.reset_index(), pl.from_pandas(FRAME, include_index=True):
        with pytest.raises(ValueError, match="may be a saved index"):
            cost(table)
    cells = np.asarray(tables[0])
    assert cost(cells) == cost(pd.DataFrame(cells)) == cost(pl.DataFrame(cells)) == 12
    assert cost(pd.DataFrame(np.arange(8).reshape(4, 2), columns=["a", "b"])) == 16


@pytest.mark.parametrize("name", ["id", "Expected"])
def test_so_is_an_id_or_an_expected_cost(cost, name):
    for table in FRAME.assign(**{name: 16}), pa.table({"a": [4], name: [4]}):
        with pytest.raises(ValueError, match=f"the column '{name}'"):
            cost(table)


@pytest.mark.parametrize("value", [date(2020, 1, 1), time(1), timedelta(1), pd.Timestamp(5)])
def test_times_are_no_costs(cost, value):
    columns = {"a": [1, 2], "when": [value] * 2}
    rows = [[pl.Series([value])], [pa.array([value])], [[value]]]
    for grid in pd.DataFrame(columns), pl.DataFrame(columns), pa.table(columns), *rows:
        with pytest.raises((TypeError, ValueError), match=r"must be integers|is not a number"):
            cost(grid)


def test_nor_is_whatever_else_would_convert_to_a_number(cost):
    coded = FRAME.astype({"b": "category"})
    for grid in (
        coded,
        pa.table(coded),
        [coded["b"]],
        pl.DataFrame({"a": ["1"]}).cast(pl.Categorical),
    ):
        with pytest.raises(TypeError, match="must be integers, floats or bools"):
            cost(grid)
    for dtype in "M8[ns]", "m8[ns]", "c8":
        with pytest.raises(ValueError, match="is not a number"):
            cost(list(np.ones((2, 2), dtype)))
    with pytest.raises(ValueError, match="beyond the range"):
        cost([[Decimal("1e999")]])


@pytest.mark.parametrize("filler", [0, math.nan, -math.inf])
def test_what_no_path_may_enter_need_not_be_a_cost(cost, filler):
    square = np.array([[2, filler, filler], [6, 4, filler], [9, 9, 1]])
    for grid in square.tolist(), *taken_apart(square):
        assert cost(grid, moves="triangle") == cost(grid, moves="diagonal", band=0) == 7
        if filler != 0:
            with pytest.raises(ValueError, match="row 1, column 2"):
                cost(grid, moves="diagonal", band=1)


def test_a_triangle_may_be_ragged_or_padded(cost):
    rows = [[2], [6, 4], [9, 9, 1]]
    padded = [row + [None] * (3 - len(row)) for row in rows]
    for grid in rows, deque(rows), padded, pd.DataFrame(padded):
        assert cost(grid, moves="triangle") == 7


def test_ragged_arrow_floats_keep_their_precision():
    triangles = pa.array([[[1], [-99_999_999, 2]]], pa.list_(pa.list_(pa.float64())))
    singles = triangles.cast(pa.list_(pa.list_(pa.float32())))
    assert pathsum.solve_many(singles, moves="triangle", blocked=-99_999_999).costs == [3]


def test_xarray_gives_grids_and_stacks(cost):
    stack = xarray.DataArray(np.arange(8).reshape(2, 2, 2), dims=["time", "rows", "columns"])
    assert cost(stack[1]) == 16
    assert pathsum.solve_many(stack).costs.tolist() == [4, 16]
    assert pathsum.solve_many(stack, shapes=[(1, 2), (2, 1)]).costs.tolist() == [1, 10]
