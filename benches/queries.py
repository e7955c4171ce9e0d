"""Times 200 random queries on a 400x400 raster against scikit-image, and compares the costs.

Usage: python benches/queries.py target/release/pathsum
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from skimage.graph import route_through_array

SIDE = 400
QUERIES = 200
RUNS = 5


def race(program: str, folder: Path, low: float, high: float) -> None:
    """pathsum's time includes starting, reading the raster as CSV and writing every path."""
    random = np.random.default_rng(1)
    raster, ends = random.uniform(low, high, (SIDE, SIDE)), random.integers(0, SIDE, (QUERIES, 4))
    np.savetxt(folder / "raster.csv", raster, delimiter=",")
    header = "from_row,from_col,to_row,to_col"
    np.savetxt(folder / "queries.csv", ends, "%d", ",", header=header, comments="")
    command = [
        program,
        "solve",
        "-q",
        str(folder / "raster.csv"),
        "--queries",
        str(folder / "queries.csv"),
    ]
    command += ["--moves", "eight-way", "--weights", "geometric", "--path"]

    ours, theirs = [], []
    for _ in range(RUNS):
        started = time.perf_counter()
        records = subprocess.run(command, check=True, capture_output=True).stdout
        between = time.perf_counter()
        wanted = [route_through_array(raster, end[:2], end[2:])[1] for end in ends]
        ours.append(between - started)
        theirs.append(time.perf_counter() - between)
        np.testing.assert_allclose(
            [json.loads(line)["cost"] for line in records.splitlines()], wanted, 1e-12
        )
    own, peer = statistics.median(ours), statistics.median(theirs)
    print(
        f"{low} to {high}: pathsum {own:.3f} s, scikit-image {peer:.2f} s, {peer / own:.0f} times"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for low, high in (0, 1), (1, 10), (1, 2):
            race(sys.argv[1], Path(scratch), low, high)
