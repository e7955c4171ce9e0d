"""Race pathsum against its peers on the same files, check the answers, and print the ratios.

Contenders take turns, so a drift in the machine's speed hits them alike. Inputs are in the page
cache. Exits 1 when an answer differs or, at full scale, a target is missed.
"""

import argparse
import json
import math
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import workloads
from peers import PEERS, Costs, pool

# How many times faster than the fastest peer pathsum must be.
TARGETS = {
    "small.ndjson": 6.0,
    "medium.ndjson": 6.0,
    "large.ndjson": 8.0,
    "directory": 5.0,
    "large.csv": 15.0,
    "signed.csv": 6.0,
    "decimal.csv": 4.0,
    "large.npy": 2.5,
    "maze.npy": 15.0,
    "long-decimal.csv": 5.0,
    "exponent-decimal.csv": 5.0,
    "short-decimal.csv": 7.0,
    "wide.csv": 10.0,
    "archives": 4.0,
    "stack.npy": 1.5,
    "terrain.npy": 9.0,
    "grids.parquet": 1.5,
}
FLAGS = {
    "maze.npy": ["--moves", "four-way"],
    "terrain.npy": ["--moves", "eight-way", "--weights", "geometric"],
}
# scikit-image adds up a step's cost in another order. Every other answer must match to the bit.
TOLERANCES = {"terrain.npy": 1e-9}
Contender = Callable[[], tuple[float, Costs]]


def run_program(command: list[str], scratch: Path) -> tuple[float, Costs]:
    with scratch.open("wb") as out:
        start = time.perf_counter()
        subprocess.run(command, stdout=out, stderr=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - start
    return seconds, [json.loads(line)["cost"] for line in scratch.read_text().splitlines()]


def run_function(peer: Callable[[Path], Costs], path: Path) -> tuple[float, Costs]:
    start = time.perf_counter()
    costs = peer(path)
    return time.perf_counter() - start, costs


def read_seconds(path: Path) -> float:
    """One core reading the bytes and doing nothing with them."""
    files = [str(file) for file in sorted(path.iterdir())] if path.is_dir() else [str(path)]
    buffer = bytearray(256 << 10)
    start = time.perf_counter()
    for file in files:
        with open(file, "rb", buffering=0) as stream:
            while stream.readinto(buffer):
                pass
    return time.perf_counter() - start


def agree(costs: Costs, others: Costs, tolerance: float) -> bool:
    is_close = partial(math.isclose, rel_tol=tolerance)
    return len(costs) == len(others) and all(map(is_close, costs, others))


def race(name: str, options: argparse.Namespace) -> bool:
    path = workloads.ensure(options.work, name, options.seed, options.scale)
    scratch = options.work / "results.ndjson"
    field: dict[str, Contender] = {
        peer: partial(run_function, function, path) for peer, function in PEERS[name].items()
    }
    if path.suffix not in (".npy", ".parquet") and name != "archives":
        plain = options.work / "plain/target/release/plain"
        field["plain Rust"] = partial(run_program, [str(plain), str(path)], scratch)
    command = [options.pathsum, "solve", str(path), *FLAGS.get(name, [])]
    field["pathsum"] = partial(run_program, command, scratch)

    answers = {who: run()[1] for who, run in field.items()}  # also the warm-up
    tolerance = TOLERANCES.get(name, 0.0)
    if not all(agree(costs, answers["pathsum"], tolerance) for costs in answers.values()):
        print(f"{name}: the answers differ:", {who: costs[:3] for who, costs in answers.items()})
        return False
    rounds = [{who: run()[0] for who, run in field.items()} for _ in range(options.rounds)]
    seconds = {who: statistics.median(times[who] for times in rounds) for who in field}
    floor = min(read_seconds(path) for _ in range(3))
    listed = ", ".join(f"{who} {value:.3f}" for who, value in seconds.items())
    print(f"{name}: seconds: {listed}, bare read {floor:.3f}")

    best = min((who for who in seconds if who != "pathsum"), key=seconds.__getitem__)
    ratio = statistics.median(times[best] / times["pathsum"] for times in rounds)
    print(
        f"{name}: {ratio:.1f}x as fast as {best} (target {TARGETS[name]}x), "
        f"{seconds['pathsum'] / floor:.1f}x the time of a bare read"
    )
    return options.scale != 1 or ratio >= TARGETS[name]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help=", ".join(TARGETS))
    parser.add_argument("--pathsum", required=True, metavar="BINARY", help="a release build")
    parser.add_argument("--work", type=Path, required=True, help="where the inputs are kept")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each contender")
    parser.add_argument("--seed", type=int, default=1, help="picks the inputs")
    parser.add_argument("--scale", type=float, default=1.0, help="input size, as a share of full")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in TARGETS]:
        parser.error(f"unknown workload {unknown[0]}; choose from {', '.join(TARGETS)}")
    if options.rounds < 1 or not 0 < options.scale < math.inf:
        parser.error("--rounds and --scale must be positive")
    if not shutil.which(options.pathsum):
        parser.error(f"{options.pathsum} is not a program")
    with pool():
        missed = [name for name in options.names or TARGETS if not race(name, options)]
    if missed:
        print("missed:", *missed)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
