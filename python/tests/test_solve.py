"""`solve` on every kind of grid."""

import math
import pickle

import numpy as np
import pytest

import pathsum

RANDOM = np.random.default_rng(1)


def textbook(rows):
    sums = [0] + [math.inf] * (len(rows[0]) - 1)
    for row in rows:
        for col, cell in enumerate(row):
            sums[col] = cell + min(sums[col], sums[col - 1] if col else math.inf)
    return sums[-1]


def layouts(whole):
    unaligned = np.frombuffer(b"x" + whole.tobytes(), whole.dtype, offset=1).reshape(whole.shape)
    in_records = np.zeros(whole.shape, [("before", "u1"), ("cost", whole.dtype)])
    in_records["cost"] = whole
    yield from (whole, whole[:5, :7].copy(), whole.T, whole[::-2, 3::3], whole[::-1, ::-1])
    yield from (np.broadcast_to(whole[3], whole.shape), unaligned, in_records["cost"])


@pytest.mark.parametrize("dtype", ["?", *"bBhHiIlLqQefd", ">i2", ">f8"])
def test_every_type_and_layout_costs_what_the_textbook_loop_says(dtype):
    for grid in layouts((RANDOM.random((40, 70)) * 100).astype(dtype)):
        before, found = grid.copy(), pathsum.solve(grid, path=True)
        wanted = textbook(grid.tolist())
        assert (found.cost, type(found.cost)) == (wanted, type(wanted))
        assert sum(grid[tuple(found.path.T)].tolist()) == pytest.approx(wanted)
        assert np.array_equal(grid, before)


def test_whatever_has_an_array_is_a_grid(tmp_path):
    class Wrapper:
        def __array__(self, dtype=None, copy=None):
            return np.array([[1, 2], [5, 1]])

    np.save(tmp_path / "a.npy", Wrapper())
    mapped = np.load(tmp_path / "a.npy", mmap_mode="r")
    rows = [np.array([1, 2], "u1"), (np.int64(5), np.True_)]
    for grid in Wrapper(), mapped, mapped.astype(object), mapped.astype(np.longdouble), rows:
        assert pathsum.solve(grid).cost == 4
    assert [pathsum.solve(grid).cost for grid in ([], [[]], np.array([]), np.ones((0, 3)))] == [
        0
    ] * 4


def test_any_byte_but_zero_is_true():
    cells = np.array([[255, 0], [2, 1]], "u1").view(bool)
    assert pathsum.solve(cells).cost == 2
    assert (
        pathsum.solve(np.ma.array(np.ones((2, 2)), mask=cells), start=(0, 1), end=(0, 1)).cost == 1
    )


def test_large_integers_stay_exact_beside_blocked_cells():
    large = 2**63 - 1
    assert pathsum.solve([[large, math.inf], [large, 1]]).cost == 2 * large + 1
    masked = np.ma.masked_equal([[large, 0], [large, 1]], 0)
    assert pathsum.solve(masked).cost == 2 * large + 1


@pytest.mark.parametrize("convert", [list, np.array, lambda grid: np.array(grid, "f4")])
def test_blocked_names_values_and_missing_cells(convert):
    for cell, blocked in (-1, -1), (math.nan, "missing"), (0.1, [7, 0.1]), (-math.inf, -math.inf):
        assert pathsum.solve(convert([[1, cell], [5, 1]]), blocked=blocked).cost == 7
    assert pathsum.solve(convert([[1, -math.inf], [5, 1]]), maximize=True).cost == 7


@pytest.mark.parametrize(
    ("grid", "keywords", "kind", "message"),
    [
        ([[1, 2], [3]], {}, ValueError, "row 2 has 1 cell, but row 1 has 2"),
        ([[1], [2, 3]], {}, ValueError, "say moves='triangle'"),
        ([[1, "2"]], {}, ValueError, "row 1, column 2: '2' is not a number"),
        ([[1, None]], {}, ValueError, "None is a missing value; blocked='missing'"),
        ([[[1]]], {}, ValueError, "[1] is not a number"),
        ([[2**63]], {}, ValueError, "does not fit in a 64-bit integer"),
        (["12", "34"], {}, ValueError, "row 1 is '12', not a list of cells"),
        (np.array([[2**63]], "u8"), {}, ValueError, "does not fit in a 64-bit integer"),
        (np.array([[1, math.nan]]), {}, ValueError, "row 1, column 2: 'NaN' is a missing value"),
        (np.ones((2, 2, 2)), {}, ValueError, "solve_many takes a stack"),
        ("grid.csv", {}, TypeError, "scan reads files"),
        ([[0, 1]], {"blocked": False}, ValueError, "blocked must be a number"),
        (np.eye(2), {"blocked": np.eye(2) > 0}, ValueError, "use a masked array"),
        (np.ones((2, 2), complex), {}, TypeError, "not complex128"),
        ("grids.csv", {}, TypeError, "not str"),
        ([[1]], {"end": (3, 3)}, ValueError, "end 3,3 is outside the 1x1 grid"),
        ([[1]], {"start": "middle"}, ValueError, "start must be (row, col)"),
        ([[1]], {"moves": "seam", "start": "left", "end": "right"}, ValueError, "transpose"),
        ([[1]], {"moves": "up"}, ValueError, "moves cannot be 'up'; choose among"),
        ([[1]], {"weights": "geometric"}, ValueError, "weights='geometric' needs moves='four-way'"),
        ([[1]], {"maximise": True}, TypeError, "unexpected keyword argument 'maximise'"),
        ([[1e308, 1e308]], {}, OverflowError, "beyond the range"),
        (np.ones((400, 400)), {"path": True, "max_memory": 1000}, MemoryError, "max_memory"),
        (np.broadcast_to(1.0, (1, 10**11)), {"max_memory": 1e7}, MemoryError, "this wide"),
    ],
)
def test_what_is_bad_says_why(grid, keywords, kind, message):
    with pytest.raises(kind) as raised:
        pathsum.solve(grid, **keywords)
    assert message in str(raised.value)
    assert "--" not in str(raised.value)


def test_a_cell_that_no_path_reaches_costs_the_worst():
    for maximize, worst in (False, math.inf), (True, -math.inf):
        found = pathsum.solve(
            [[1, 2], [3, 4]], moves="monotonic", maximize=maximize, cumulative=True
        )
        assert found.cumulative.tolist() == [[1, worst], [4, 5]]


def test_a_solution_pickles_and_prints():
    found = pickle.loads(pickle.dumps(pathsum.solve([[1, 2], [5, 1]], path=True, cumulative=True)))
    assert found.path.tolist() == [[0, 0], [0, 1], [1, 1]]
    assert found.cumulative.tolist() == [[1, 3], [6, 4]]
    assert repr(found) == "Solution(cost=4, shape=(2, 2), path=<3 cells>, cumulative=<array>)"
    blocked = pathsum.solve([[math.inf]], path=True)
    assert repr(blocked) == "Solution(cost=None, shape=(1, 1), message='the start is blocked')"
