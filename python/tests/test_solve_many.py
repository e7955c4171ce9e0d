"""`solve_many`, held against `solve`."""

import math
import pickle

import numpy as np
import pyarrow as pa
import pytest

import pathsum

RANDOM = np.random.default_rng(2)
STACK = RANDOM.integers(-9, 99, (60, 7, 5))
SHAPES = RANDOM.integers(1, 6, (60, 2))
CUT = [grid[:rows, :cols] for grid, (rows, cols) in zip(STACK, SHAPES, strict=True)]


def assert_solves_each(many, grids, **keywords):
    alone = [pathsum.solve(grid, **keywords) for grid in grids]
    costs = zip(many.costs.ravel().tolist(), many.reachable.ravel(), strict=True)
    assert [cost if found else None for cost, found in costs] == [it.cost for it in alone]
    for path, wanted in zip(many.paths or [], alone, strict=bool(keywords.get("path"))):
        assert np.array_equal(path, wanted.path)


@pytest.mark.parametrize("keywords", [{}, {"moves": "monotonic", "maximize": True, "path": True}])
def test_stacks_of_any_depth_and_strides(keywords):
    deep = STACK.reshape(3, 20, 7, 5)
    for stack in STACK, STACK.astype("f4"), STACK[::-2].transpose(0, 2, 1), deep.swapaxes(0, 1):
        many = pathsum.solve_many(stack, **keywords)
        assert many.costs.shape == many.reachable.shape == stack.shape[:-2]
        assert many.costs.dtype == ("f8" if stack.dtype.kind == "f" else "i8")
        assert_solves_each(many, stack.reshape(-1, *stack.shape[-2:]), **keywords)
    assert_solves_each(pathsum.solve_many(STACK, shapes=SHAPES, **keywords), CUT, **keywords)


def test_padding_may_hold_anything_and_masks_follow_the_shapes():
    padded = np.full(STACK.shape, math.nan)
    for slot, grid in zip(padded, CUT, strict=True):
        slot[: len(grid), : grid.shape[1]] = grid
    assert_solves_each(pathsum.solve_many(padded, shapes=SHAPES), CUT)
    masked = pathsum.solve_many(np.ma.masked_less(STACK, 5), shapes=SHAPES)
    assert_solves_each(masked, [np.ma.masked_less(grid, 5) for grid in CUT])
    assert 0 < masked.reachable.sum() < len(CUT)


def test_more_grids_than_go_at_once_keep_their_order():
    stack = np.arange(20_000 * 4).reshape(-1, 2, 2)
    wanted = (12 * np.arange(20_000) + 4).tolist()
    for grids in stack, list(stack), iter(stack.tolist()), pa.array(stack.tolist()):
        assert pathsum.solve_many(grids).costs.tolist() == wanted


@pytest.mark.parametrize("lists", [pa.list_, pa.large_list])
def test_arrow_columns_in_slices_and_chunks(lists):
    grids = [grid.tolist() for grid in CUT] + [[], [[]]]
    column = pa.array(grids, lists(lists(pa.int16())))
    assert_solves_each(pathsum.solve_many(column[5:]), grids[5:])
    chunks = pa.chunked_array([column[40:], column[:0], column[3:9]])
    assert_solves_each(pathsum.solve_many(chunks, blocked=-1), grids[40:] + grids[3:9], blocked=-1)


def test_arrow_columns_of_fixed_size_with_nulls_or_of_triangles():
    fixed = pa.array(STACK.tolist(), pa.list_(pa.list_(pa.float32(), 5), 7))
    assert_solves_each(pathsum.solve_many(fixed[2:]), STACK[2:])
    assert_solves_each(
        pathsum.solve_many(pa.FixedShapeTensorArray.from_numpy_ndarray(STACK)), STACK
    )
    assert pathsum.solve_many(pa.array([[[1, None], [5, 1]]]), blocked="missing").costs == [7]
    assert pathsum.solve_many(pa.array([[[1], [5, 2]]]), moves="triangle").costs == [3]


def test_a_null_never_passes_for_a_number():
    singles = pa.array([[[1, None], [5, 1]], [[1, 0.1], [5, 1]]], pa.list_(pa.list_(pa.float32())))
    assert pathsum.solve_many(singles, blocked=["missing", 0.1]).costs.tolist() == [7, 7]
    tensor = pa.fixed_shape_tensor(pa.int64(), [2, 2])
    column = pa.ExtensionArray.from_storage(
        tensor, pa.array([[1, None, 5, 1]], tensor.storage_type)
    )
    with pytest.raises(ValueError, match="nulls"):
        pathsum.solve_many(column)


def test_a_generator_may_fill_one_buffer_again_and_again():
    def grids(buffer):
        for cost in 1, 2, 3:
            buffer[:] = cost
            yield buffer

    assert pathsum.solve_many(grids(np.empty((50, 51)))).costs.tolist() == [100, 200, 300]


def test_no_path_is_masked_and_types_mix():
    grids = [[[1, math.inf, 1]], [[2]]]
    many = pathsum.solve_many([*grids, [[math.inf]], [[4]]])
    assert (many.costs.tolist(), many.costs.sum(), many.costs.mean()) == ([None, 2, None, 4], 6, 3)
    assert many.messages == [
        "no path leads from the start to the end",
        None,
        "the start is blocked",
        None,
    ]
    assert many.costs.filled()[0] == 2**63 - 1
    assert pathsum.solve_many([*grids, [[0.5]]]).costs.tolist() == [None, 2, 0.5]
    assert pathsum.solve_many([[[0.5]], *grids], maximize=True).costs.filled()[1] == -math.inf
    assert type(pathsum.solve_many(grids[1:]).costs) is np.ndarray
    deep = pathsum.solve_many(np.arange(4).reshape(2, 2, 1, 1), blocked=2)
    assert deep.costs.tolist() == [[0, 1], [None, 3]]
    trips = pathsum.solve_many([[1, 2]], queries=[(0, 1, 0, 0), (0, 0, 0, 1)])
    assert (trips.costs.sum(), trips.messages[1]) == (3, None)
    assert pathsum.solve_many(grids[::-1], path=True).paths[1] is None
    assert len(pathsum.solve_many([])) == len(pathsum.solve_many(np.ones((0, 2, 2)))) == 0


def test_queries_on_one_grid():
    grid, queries = RANDOM.random((30, 40)), RANDOM.integers(0, 30, (20, 4))
    keywords = {"moves": "eight-way", "weights": "geometric", "path": True}
    many = pathsum.solve_many(grid, queries=queries, **keywords)
    for query, cost, path in zip(queries, many.costs, many.paths, strict=True):
        alone = pathsum.solve(grid, start=query[:2], end=query[2:], **keywords)
        assert (cost, path.tolist()) == (alone.cost, alone.path.tolist())


@pytest.mark.parametrize(
    ("grids", "keywords", "kind", "message"),
    [
        ([[[1]], [[1, 2], [3]]], {}, ValueError, "grid 1: row 2 has 1 cell"),
        (np.array([[[1.0]], [[math.nan]]]), {}, ValueError, "grid 1: row 1, column 1"),
        (pa.array([[[1]], [[1], [2, 3]]]), {}, ValueError, "grid 1: row 2 has 2 cells"),
        (pa.array([[[1]], None]), {}, ValueError, "grid 1: "),
        (pa.array([[1, 2]]), {}, TypeError, "lists of lists"),
        (np.ones((2, 2)), {}, ValueError, "solve takes a grid"),
        (np.ones((2, 2, 2)), {"shapes": [(1, 1), (3, 1)]}, ValueError, "grid 1: its shape (3, 1)"),
        (np.ones((2, 2, 2)), {"shapes": [(1, 1)]}, ValueError, "there are 2 grids"),
        (np.ones((1, 2, 2)), {"shapes": [(1.5, 1)]}, ValueError, "rows of 2 integers"),
        ([[1]], {"queries": [(0, 0, 0, 0), (0, 0, 4, 4)]}, ValueError, "query 1: end 4,4"),
        ([[1]], {"queries": np.ma.masked_all((1, 4), int)}, ValueError, "masked numbers"),
        ([[1]], {"queries": list(np.ma.masked_all((1, 4), int))}, ValueError, "masked numbers"),
        (pa.array([[[1]]], pa.list_(pa.list_(pa.duration("ns")))), {}, TypeError, "duration"),
        (np.full((1, 2, 2), 2**62), {}, OverflowError, "int64 cannot hold"),
        ([[[2**53 + 1]], [[0.5]]], {}, OverflowError, "float64 cannot hold"),
        ([], {"maximize": True, "moves": "four-way"}, ValueError, "maximize needs"),
    ],
)
def test_what_is_bad_says_which_grid(grids, keywords, kind, message):
    with pytest.raises(kind) as raised:
        pathsum.solve_many(grids, **keywords)
    assert message in str(raised.value)


def test_solutions_pickle_and_print():
    many = pathsum.solve_many([[[1.0, 2]], [[math.inf, 0.5]]], path=True, cumulative=True)
    many = pickle.loads(pickle.dumps(many))
    assert [costs.tolist() for costs in many.cumulative] == [[[1, 3]], [[math.inf] * 2]]
    assert (many.costs.tolist(), many.messages) == ([3, None], [None, "the start is blocked"])
    assert repr(many).startswith("Solutions(costs=masked_array(data=[3.0, --],")
    assert repr(many).endswith("reachable=<1 of 2>, paths=<list of 2>, cumulative=<list of 2>)")


def test_named_columns_are_found_by_name():
    grid, ends = [[1, 3, 1], [1, 5, 1], [4, 2, 1]], {"from_row": [0], "to_row": [2]}
    queries = pa.table({"id": ["a"], **ends, "from_col": [0], "to_col": [1]})
    assert pathsum.solve_many(grid, queries=queries, moves="four-way").costs.tolist() == [8]
    shapes = pa.table({"cols": [3], "rows": [1]})
    assert pathsum.solve_many(np.array([grid]), shapes=shapes).costs.tolist() == [5]
    with pytest.raises(ValueError, match="it needs from_row, from_col, to_row, to_col"):
        pathsum.solve_many(grid, queries=pa.table({**ends, "x": [0], "y": [1]}))


def test_a_table_is_not_taken_for_what_it_holds():
    with pytest.raises(TypeError, match=r"as in table\['grid'\]"):
        pathsum.solve_many(pa.table({"grid": [[[1, 2]]]}))
