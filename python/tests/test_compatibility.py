"""What the README and the docs promise to programs, and the results that people have stored."""

import math
import pickle
from pathlib import Path

import numpy as np

import pathsum

SAVED = Path(__file__).parents[2] / "tests" / "saved"
GRID = [[1, 2], [5, 1]]


def test_solve_keeps_its_keywords():
    for keywords, cost in [
        ({"moves": "diagonal", "weights": "symmetric2", "band": 0}, 3),
        ({"start": (0, 1), "end": "bottom", "exclude_start": True}, 1),
        ({"maximize": True, "threads": 1, "max_memory": 10**6, "solver": "scalar"}, 7),
        ({"moves": "eight-way", "no_corner_cutting": True, "blocked": [2, "missing"]}, 7),
        ({"moves": "four-way", "weights": "geometric", "cell_size": (2, 4)}, 9.0),
    ]:
        found = pathsum.solve(GRID, **keywords).cost
        assert (found, type(found)) == (cost, type(cost))


def test_results_keep_their_fields():
    one = pathsum.solve(GRID, path=True, cumulative=True)
    assert (one.cost, one.shape, one.message) == (4, (2, 2), None)
    assert (one.path.shape, one.cumulative.shape) == ((3, 2), (2, 2))

    stack = np.array([GRID, [[math.inf] * 2] * 2])
    many = pathsum.solve_many(stack, shapes=[(2, 1), (2, 2)], path=True, cumulative=True)
    assert (many.costs.tolist(), many.reachable.tolist()) == ([6, None], [True, False])
    assert [message is None for message in many.messages] == [True, False]
    assert (many.paths[0].tolist(), many.paths[1]) == ([[0, 0], [1, 0]], None)
    assert many.cumulative[0].tolist() == [[1], [6]]
    assert pathsum.solve_many(GRID, queries=[(0, 1, 1, 1)]).costs.tolist() == [3]


def test_a_pickled_solution_keeps_opening():
    assert pickle.loads(b"cpathsum\nSolution\n(I4\n(I2\nI2\ntNNNtR.").cost == 4


def test_scan_keeps_its_keywords_and_fields(tmp_path):
    records = pathsum.scan(SAVED / "depots", all=True, keep=["site"], path="moves")
    first = next(records)
    assert set(first) >= {"source", "index", "id", "status", "rows", "cols", "start", "moves"}
    assert (first["cost"], first["meta"]) == (11, {"site": "north"})

    (tmp_path / "a.txt").write_text("title\nx;a;b\nr;1,5;2\n")
    text = {"input_format": "csv", "encoding": "utf-8", "delimiter": ";", "decimal": "comma"}
    layout = {"skip_rows": 1, "header": True, "row_labels": True, "blank_lines": "skip"}
    (record,) = pathsum.scan(tmp_path, glob="*.txt", no_config=True, strict=True, **text, **layout)
    assert record["cost"] == 3.5
    (tmp_path / "b.json").write_text('{"a": [[3]], "b": "x"}')
    (record,) = pathsum.scan(tmp_path / "b.json", grid_key="a", id_key="b")
    assert (record["id"], record["cost"]) == ("x", 3)
