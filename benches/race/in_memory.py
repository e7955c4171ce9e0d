"""Times the installed Python package against Numba on arrays in memory, and compares the costs.

Usage: python benches/race/in_memory.py
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
import peers

import pathsum

ROUNDS = 9
Contender = Callable[[], object]


def seconds(contender: Contender) -> float:
    started = time.perf_counter()
    contender()
    return time.perf_counter() - started


def race(name: str, ours: Contender, theirs: Contender) -> None:
    np.testing.assert_array_equal(ours(), theirs())  # also the warm-up
    rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
    own = statistics.median(own for own, _ in rounds)
    ratio = statistics.median(peer / own for own, peer in rounds)
    print(f"{name}: pathsum {own:.3f} s, {ratio:.1f} times as fast as Numba")


def race_on_one_grid(grid: np.ndarray) -> None:
    rows, cols = grid.shape
    race(
        f"one {grid.dtype} grid of {rows}x{cols}",
        lambda: pathsum.solve(grid).cost,
        lambda: peers.solve(grid),
    )


def main() -> None:
    random = np.random.default_rng(1)
    stack = random.random((100_000, 32, 32), np.float32)
    race(
        "100,000 float32 grids of 32x32",
        lambda: pathsum.solve_many(stack).costs,
        lambda: peers.solve_stack(stack, np.float64),
    )
    race_on_one_grid(random.integers(0, 200, (10_000, 10_000), np.int32))
    race_on_one_grid(random.random((10_000, 10_000), np.float32))
    tiny = list(random.integers(0, 200, (20_000, 10, 10)))
    race(
        "20,000 calls on 10x10",
        lambda: [pathsum.solve(grid).cost for grid in tiny],
        lambda: [peers.solve(grid) for grid in tiny],
    )


if __name__ == "__main__":
    main()
