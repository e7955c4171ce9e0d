"""The race's inputs, written from a seed."""

import gzip
import json
import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow
import pyarrow.parquet

Rng: TypeAlias = np.random.Generator


def write_ndjson(path: Path, rng: Rng, count: int, side: int, compact: bool) -> None:
    separators = (",", ":") if compact else (", ", ": ")
    with path.open("w") as out:
        for number in range(count):
            record = {"id": f"g{number}", "grid": rng.integers(0, 201, (side, side)).tolist()}
            out.write(json.dumps(record, separators=separators) + "\n")


def write_csv(path: Path, rng: Rng, side: int, low: int = 0, high: int = 200) -> None:
    with path.open("w") as out:
        for _ in range(side):
            out.write(",".join(map(str, rng.integers(low, high + 1, side).tolist())) + "\n")


def write_directory(path: Path, rng: Rng, count: int) -> None:
    path.mkdir()
    for number in range(count):
        write_csv(path / f"{number:05}.csv", rng, 40)


def write_archives(path: Path, rng: Rng, count: int) -> None:
    path.mkdir()
    for number in range(8):
        text = path / f"{number}.ndjson"
        write_ndjson(text, rng, count, 100, compact=True)
        text.with_suffix(".ndjson.gz").write_bytes(gzip.compress(text.read_bytes(), 6))
        text.unlink()


def write_parquet(path: Path, rng: Rng, count: int, side: int) -> None:
    cells = pyarrow.array(rng.integers(0, 201, count * side * side))
    rows = pyarrow.FixedSizeListArray.from_arrays(cells, side)
    grids = pyarrow.FixedSizeListArray.from_arrays(rows, side)
    columns = {
        "id": [f"g{number}" for number in range(count)],
        "grid": grids.cast(pyarrow.list_(pyarrow.list_(pyarrow.int64()))),
    }
    pyarrow.parquet.write_table(pyarrow.table(columns), path, row_group_size=20_000)


def write_spelled(path: Path, grid: np.ndarray, spell: Callable[[float], str]) -> None:
    with path.open("w") as out:
        for row in grid:
            print(*map(spell, row.tolist()), sep=",", file=out)


def write_npy(path: Path, grid: np.ndarray) -> None:
    with path.open("wb") as out:
        np.save(out, grid)


def write(name: str, path: Path, rng: Rng, scale: float) -> None:
    """Write a workload with about `scale` times its usual number of cells."""

    def count(full: int) -> int:
        return max(2, round(full * scale))

    def side(full: int) -> int:
        return max(2, round(full * math.sqrt(scale)))

    def square(full: int) -> tuple[int, int]:
        return side(full), side(full)

    match name:
        case "small.ndjson":
            write_ndjson(path, rng, count(400_000), 10, compact=True)
        case "medium.ndjson":
            write_ndjson(path, rng, count(1_200), 200, compact=False)
        case "large.ndjson":
            write_ndjson(path, rng, 1, side(6_000), compact=True)
        case "directory":
            write_directory(path, rng, count(20_000))
        case "large.csv":
            write_csv(path, rng, side(8_000))
        case "signed.csv":
            write_csv(path, rng, side(5_000), -999_999, 999_999)
        case "decimal.csv":
            np.savetxt(path, rng.random(square(4_000)) * 100, "%.6f", ",")
        case "large.npy":
            write_npy(path, rng.integers(0, 201, square(14_000), dtype=np.int32))
        case "maze.npy":
            write_npy(path, rng.integers(1, 10, square(3_000), dtype=np.uint8))
        case "long-decimal.csv":
            write_spelled(path, rng.random(square(3_000)), repr)
        case "exponent-decimal.csv":
            np.savetxt(path, rng.random(square(2_500)), delimiter=",")
        case "short-decimal.csv":
            write_spelled(path, rng.integers(0, 400, square(5_000)) / 4, "{:g}".format)
        case "wide.csv":
            write_spelled(path, rng.integers(0, 201, (8, count(4_000_000))), str)
        case "archives":
            write_archives(path, rng, count(700))
        case "stack.npy":
            write_npy(path, rng.random((count(100_000), 32, 32), dtype=np.float32))
        case "grids.parquet":
            write_parquet(path, rng, count(400_000), 10)
        case "terrain.npy":
            write_npy(path, 1 + 9 * rng.random(square(2_500), dtype=np.float32))
        case _:
            raise ValueError(f"unknown workload: {name}")


def ensure(folder: Path, name: str, seed: int, scale: float) -> Path:
    """Return the workload's path, writing it first if it is not there."""
    path = folder / (f"seed{seed}" if scale == 1 else f"seed{seed}-scale{scale}") / name
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        # An interrupted run must not leave half an input under the final name.
        with tempfile.TemporaryDirectory(prefix="partial-", dir=path.parent) as scratch:
            partial = Path(scratch, name)
            write(name, partial, np.random.default_rng(seed), scale)
            partial.rename(path)
    return path
