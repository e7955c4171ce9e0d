"""`dtw`, `dtw_matrix` and `dtw_nearest`, against the explicit matrix of step costs."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import pathsum

RNG = np.random.default_rng(7)
SERIES = [RNG.normal(size=(steps, 2)) for steps in RNG.integers(5, 40, 20)]


def squares(a, b):
    return ((a[:, None] - b[None]) ** 2).sum(2)


def test_a_pair_is_the_diagonal_path_over_its_squares():
    a, b = SERIES[:2]
    wanted = pathsum.solve(squares(a, b), moves="diagonal", path=True)
    found = pickle.loads(pickle.dumps(pathsum.dtw(a, b, metric="squared", path=True)))
    assert (found.distance, found.path.tolist()) == (wanted.cost, wanted.path.tolist())
    assert pathsum.dtw(a.T, b.T, channels="first").distance == np.sqrt(wanted.cost)
    assert pathsum.dtw(pd.DataFrame(a), b.tolist()).distance == np.sqrt(wanted.cost)


@pytest.mark.parametrize("options", [{}, {"band": "10%"}, {"z_normalize": True, "band": 2}])
def test_the_matrix_and_the_neighbours_agree_with_single_pairs(options):
    wanted = np.array([[pathsum.dtw(a, b, **options).distance for b in SERIES] for a in SERIES])
    assert np.array_equal(pathsum.dtw_matrix(SERIES, **options), wanted)
    assert np.array_equal(pathsum.dtw_matrix(iter(SERIES[:3]), SERIES, **options), wanted[:3])
    np.fill_diagonal(wanted, np.inf)
    near = pathsum.dtw_nearest(SERIES, k=3, **options)
    assert np.array_equal(near.indices, wanted.argsort(kind="stable")[:, :3])
    assert np.array_equal(near.distances, np.sort(wanted)[:, :3])


def test_padding_at_the_end_is_left_out():
    padded = np.array([[0, 5, 9, np.nan], [0, 0, 5, 7]])
    assert pathsum.dtw_matrix(padded).tolist() == [[0, 2], [2, 0]]
    assert pathsum.dtw_matrix(np.ma.masked_equal([[0, 5, 9, -1], [0, 0, 5, 7]], -1))[0, 1] == 2


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_labels_are_no_steps(make):
    steps = {"t0": [0.0, 0.0], "t1": [9.0, 7.0]}
    for table in {**steps, "Label": [1, 5]}, {"id": ["x", "y"], "class": [1, 5], **steps}:
        assert pathsum.dtw_matrix(make(table))[0, 1] == 2
    for ids in {}, {"id": [7, 8]}:
        with pytest.raises(ValueError, match="'kind' alone has integers"):
            pathsum.dtw_nearest(make({**ids, "kind": [1, 5], **steps}))
    with pytest.raises(ValueError, match="a: the column 'target'"):
        pathsum.dtw(make({**steps, "target": [1, 5]}), np.ones((3, 3)))
    assert pathsum.dtw(make({"target": [1, 5]}), [1, 3]).distance == 2


def test_stretches_do_not_overlap():
    recording = [0, 5, 8, 0, 5, 7, 1]
    found = pathsum.dtw([5, 7], recording, subsequence=True)
    assert (found.distance, found.start, found.end) == (0, 4, 5)
    near = pathsum.dtw_nearest([[5, 7]], [recording], k=2, subsequence=True)
    assert (near.starts.tolist(), near.ends.tolist()) == ([[4, 1]], [[5, 2]])


@pytest.mark.parametrize(
    ("series", "options", "error", "message"),
    [
        ([[1, 2], [1, np.nan, 2]], {}, ValueError, "series 1 of a.*step 2 is missing"),
        ([[1, 2], []], {}, ValueError, "series 1 of a.*empty"),
        ([[1, 2], [0, 1]], {"metric": "cosine"}, ValueError, "series 1 of a.*all zeros"),
        (np.ones((2, 1, 5)), {}, ValueError, "channels='first'"),
        ([[1e200], [-1e200]], {}, OverflowError, "series 0 against series 1"),
        (np.ones((999, 2)), {"max_memory": 1 << 20}, MemoryError, "the matrix"),
        ([["1"], ["2"]], {}, TypeError, "must hold numbers"),
        ([[1], [2]], {"window": 3}, TypeError, "window"),
    ],
)
def test_faults_are_named(series, options, error, message):
    with pytest.raises(error, match=message):
        pathsum.dtw_matrix(series, **options)
