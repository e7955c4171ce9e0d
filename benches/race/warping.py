"""Times the installed Python package's time warping against its peers, all on one thread.

Usage: python benches/race/warping.py, with aeon, dtaidistance and tslearn installed
"""

import statistics
import timeit
from collections.abc import Callable, Sequence
from itertools import combinations

import numba
import numpy as np
from aeon.distances import dtw_pairwise_distance
from dtaidistance import dtw, dtw_ndim
from tslearn import metrics

import pathsum

ROUNDS = 5
Contender = Callable[[], object]
RANDOM = np.random.default_rng(1)


def textbook(a: np.ndarray, b: np.ndarray, radius: int) -> float:
    """`sums[col + 1]` is the least sum that reaches `col` in the latest row."""
    sums = np.full(len(b) + 1, np.inf)
    sums[0] = 0
    for row in range(len(a)):
        first = max(0, row - radius)
        corner, left = sums[first], np.inf
        sums[first] = np.inf
        for col in range(first, min(len(b), row + radius + 1)):
            above = sums[col + 1]
            left = min(left, min(above, corner)) + (a[row] - b[col]) ** 2
            sums[col + 1], corner = left, above
    return float(np.sqrt(sums[-1]))


compiled = numba.njit(textbook)


def compiled_matrix(series: Sequence[np.ndarray], radius: int) -> np.ndarray:
    matrix = np.zeros((len(series), len(series)))
    for a, b in combinations(range(len(series)), 2):
        matrix[a, b] = matrix[b, a] = compiled(series[a], series[b], radius)
    return matrix


def walk(*shape: int) -> np.ndarray:
    heights = RANDOM.normal(size=shape).cumsum(0)
    return np.asarray((heights - heights.mean(0)) / heights.std(0))


def race(name: str, ours: Contender, **peers: Contender) -> None:
    for peer in peers.values():  # also the warm-up
        np.testing.assert_allclose(np.asarray(ours()), np.asarray(peer()), rtol=1e-9)
    field = {"pathsum": ours, **peers}
    rounds = [{who: timeit.timeit(field[who], number=1) for who in field} for _ in range(ROUNDS)]
    seconds = {who: statistics.median(times[who] for times in rounds) for who in field}
    own = seconds.pop("pathsum")
    ratios = ", ".join(f"{who} {theirs / own:.1f}" for who, theirs in seconds.items())
    print(f"{name}: pathsum {own:.3f} s; times as fast as {ratios}")


def main() -> None:
    equal = [walk(256) for _ in range(120)]
    race(
        "all pairs",
        lambda: pathsum.dtw_matrix(equal, threads=1),
        numba=lambda: compiled_matrix(equal, 256),
        aeon=lambda: np.sqrt(dtw_pairwise_distance(np.array(equal))),
        dtaidistance=lambda: dtw.distance_matrix_fast(equal, parallel=False),
    )
    race(
        "with a band",
        lambda: pathsum.dtw_matrix(equal, band=25, threads=1),
        numba=lambda: compiled_matrix(equal, 25),
        dtaidistance=lambda: dtw.distance_matrix_fast(equal, window=26, parallel=False),
    )
    unequal = [walk(steps) for steps in RANDOM.integers(100, 400, 120)]
    race(
        "unequal lengths",
        lambda: pathsum.dtw_matrix(unequal, threads=1),
        numba=lambda: compiled_matrix(unequal, 400),
        dtaidistance=lambda: dtw.distance_matrix_fast(unequal, parallel=False),
    )
    wide = np.array([walk(128, 12) for _ in range(120)])
    race(
        "twelve channels",
        lambda: pathsum.dtw_matrix(wide, threads=1),
        dtaidistance=lambda: dtw_ndim.distance_matrix_fast(wide, parallel=False),
        tslearn=lambda: metrics.cdist_dtw(wide),
    )
    a, b = walk(6000), walk(6000)
    race(
        "one pair with its path",
        lambda: pathsum.dtw(a, b, path=True, threads=1).distance,
        dtaidistance=lambda: dtw.warping_path_fast(a, b, include_distance=True)[1],
        tslearn=lambda: metrics.dtw_path(a, b)[1],
    )


if __name__ == "__main__":
    main()
