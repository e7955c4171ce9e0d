"""What a skilled Python user would run instead. Each peer returns the costs in input order.

Peers are timed inside a warm process, so imports and compilation are free for them.
"""

import gzip
import mmap
import multiprocessing
import os
from collections.abc import Callable
from functools import cache
from multiprocessing.pool import Pool
from pathlib import Path

import dijkstra3d
import numba
import numpy as np
import polars
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet
import simdjson
from skimage.graph import MCP_Geometric

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
Costs = list[int] | list[float]
Peers = dict[str, Callable[[Path], Costs]]


@numba.njit(nogil=True, cache=True)  # type: ignore[untyped-decorator]
def advance(sums: np.ndarray, rows: np.ndarray) -> None:
    for row in rows:
        left = sums[0]
        for column in range(len(row)):
            left = min(left, sums[column]) + row[column]
            sums[column] = left


def solve(grid: np.ndarray) -> int | float:
    if grid.flags.f_contiguous:
        grid = grid.T  # the cost is the same, and the reads become sequential
    sums = np.cumsum(grid[0], dtype=np.float64 if grid.dtype.kind == "f" else np.int64)
    advance(sums, grid[1:])
    cost: int | float = sums[-1].item()
    return cost


@numba.njit(parallel=True, cache=True)  # type: ignore[untyped-decorator]
def solve_stack(grids: np.ndarray, sum_type: type) -> np.ndarray:
    costs: np.ndarray = np.empty(len(grids), sum_type)
    for number in numba.prange(len(grids)):
        sums = np.cumsum(grids[number, 0].astype(sum_type))
        advance(sums, grids[number, 1:])
        costs[number] = sums[-1]
    return costs


@cache
def pool() -> Pool:
    return multiprocessing.get_context("spawn").Pool(CORES)


def solve_table(table: pyarrow.Table) -> Costs:
    costs: list[int] = []
    for chunk in table["grid"].chunks:
        side = len(chunk[0])
        grids = chunk.flatten().flatten().to_numpy().reshape(-1, side, side)
        costs += solve_stack(grids, np.int64).tolist()
    return costs


def arrow_ndjson(path: Path) -> Costs:
    return solve_table(pyarrow.json.read_json(path))


def arrow_parquet(path: Path) -> Costs:
    return solve_table(pyarrow.parquet.read_table(path))


def simdjson_line(parser: simdjson.Parser, line: bytes) -> int:
    grid = parser.parse(line)["grid"]
    return int(solve(np.frombuffer(grid.as_buffer(of_type="i"), np.int64).reshape(len(grid), -1)))


def simdjson_range(path: Path, start: int, end: int) -> list[int]:
    parser = simdjson.Parser()
    costs: list[int] = []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        data.seek(data.find(b"\n", start - 1) + 1 if start else 0)
        while data.tell() < end:
            costs.append(simdjson_line(parser, data.readline()))
    return costs


def simdjson_ndjson(path: Path) -> Costs:
    size = path.stat().st_size
    ranges = [(path, size * n // CORES, size * (n + 1) // CORES) for n in range(CORES)]
    return [cost for part in pool().starmap(simdjson_range, ranges) for cost in part]


def simdjson_archive(path: Path) -> list[int]:
    parser = simdjson.Parser()
    return [simdjson_line(parser, line) for line in gzip.decompress(path.read_bytes()).splitlines()]


def simdjson_archives(path: Path) -> Costs:
    return [cost for part in pool().map(simdjson_archive, sorted(path.iterdir())) for cost in part]


def loadtxt_file(path: Path) -> int:
    return int(solve(np.loadtxt(path, np.int64, delimiter=",")))


def loadtxt_directory(path: Path) -> Costs:
    return pool().map(loadtxt_file, sorted(path.iterdir()), chunksize=256)


def loadtxt_csv(path: Path) -> Costs:
    kind = np.float64 if "decimal" in path.name else np.int64
    return [solve(np.loadtxt(path, kind, delimiter=","))]


def polars_csv(path: Path) -> Costs:
    return [solve(polars.read_csv(path, has_header=False).to_numpy())]


def arrow_csv(path: Path) -> Costs:
    options = pyarrow.csv.ReadOptions(autogenerate_column_names=True, block_size=32 << 20)
    table = pyarrow.csv.read_csv(path, options)
    return [solve(np.stack([column.to_numpy() for column in table.columns]))]


def numba_npy(path: Path) -> Costs:
    return [solve(np.asarray(np.load(path, mmap_mode="r")))]


def numba_stack(path: Path) -> Costs:
    costs: list[float] = solve_stack(np.asarray(np.load(path, mmap_mode="r")), np.float64).tolist()
    return costs


def skimage_npy(path: Path) -> Costs:
    grid = np.load(path).astype(np.float64)
    end = (grid.shape[0] - 1, grid.shape[1] - 1)
    sums, _ = MCP_Geometric(grid).find_costs([(0, 0)], [end])
    return [float(sums[end])]


def dijkstra3d_npy(path: Path) -> Costs:
    grid = np.load(path)
    end = (grid.shape[0] - 1, grid.shape[1] - 1)
    cells = dijkstra3d.dijkstra(grid, (0, 0), end, connectivity=4)
    return [int(grid[cells[:, 0], cells[:, 1]].sum())]


NDJSON: Peers = {"simdjson+numba": simdjson_ndjson, "pyarrow+numba": arrow_ndjson}
CSV: Peers = {"loadtxt+numba": loadtxt_csv, "polars+numba": polars_csv, "pyarrow+numba": arrow_csv}
PEERS: dict[str, Peers] = {
    "small.ndjson": NDJSON,
    "medium.ndjson": NDJSON,
    "large.ndjson": {"simdjson+numba": simdjson_ndjson},
    "directory": {"loadtxt+numba": loadtxt_directory},
    "large.csv": CSV,
    "signed.csv": CSV,
    "decimal.csv": CSV,
    "large.npy": {"mmap+numba": numba_npy},
    "maze.npy": {"dijkstra3d": dijkstra3d_npy},
    "long-decimal.csv": CSV,
    "exponent-decimal.csv": CSV,
    "short-decimal.csv": {"loadtxt+numba": loadtxt_csv, "pyarrow+numba": arrow_csv},
    # Polars and PyArrow keep an array for each of the four million columns.
    "wide.csv": {"loadtxt+numba": loadtxt_csv},
    "archives": {"gzip+simdjson+numba": simdjson_archives},
    "grids.parquet": {"pyarrow+numba": arrow_parquet},
    "stack.npy": {"mmap+numba": numba_stack},
    "terrain.npy": {"scikit-image": skimage_npy},
}
