"""Threads, signals, forks and memory."""

import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pathsum

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use fork and /proc")

# A trillion cells in eight bytes: no call on it ends by itself.
ENDLESS = "np.broadcast_to(1.0, (10**8, 10**4))"


def python(code, **options):
    start = "import numpy as np, pathsum\n"
    return subprocess.Popen([sys.executable, "-c", start + code], text=True, **options)


@pytest.mark.parametrize(
    "call",
    [
        f"solve({ENDLESS})",
        f"solve_many([{ENDLESS}] * 4)",
        "scan('/dev/stdin').__next__()",
        "dtw(np.ones(10**6), np.ones(10**6))",
        "dtw_matrix(np.ones((3000, 1000)))",
        "dtw_nearest(np.ones((3000, 1000)))",
    ],
)
def test_another_thread_runs_meanwhile_and_ctrl_c_ends_the_call(call):
    code = f"""
import signal, threading
# A shell's background job inherits an ignored SIGINT, and Python then sets no handler.
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.3, print, ["running"], dict(flush=True)).start()
try:
    pathsum.{call}
except KeyboardInterrupt:
    print(pathsum.solve(np.ones((999, 999))).cost)
"""
    with python(code, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        watchdog = threading.Timer(60, child.kill)
        watchdog.start()
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert (child.stdout.read(), child.wait()) == ("1997.0\n", 0)
        watchdog.cancel()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_starts_threads_of_its_own():
    grid = np.ones((2000, 2000))
    assert pathsum.solve(grid, threads=2).cost == 3999
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(pathsum.solve, [grid], {"threads": 2}).get(60).cost == 3999


def test_threads_solve_side_by_side():
    grids = [np.full((900, 900), cost) for cost in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert [it.cost for it in pool.map(pathsum.solve, grids)] == list(range(0, 8 * 1799, 1799))


def test_a_large_array_is_not_copied():
    # getrusage would start from the peak of pytest itself, which a child inherits.
    code = """
def peak():
    return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / grid.nbytes
grid = np.ones((6000, 6000), "f4")
before = peak()
pathsum.solve(grid, threads=2), pathsum.solve(grid[::-1, 1:], threads=2)
pathsum.solve_many(grid.reshape(-1, 30, 30), threads=2)
solved = peak()
grid.copy()
print(solved - before, peak() - before)
"""
    solving, copying = map(float, python(code, stdout=subprocess.PIPE).communicate()[0].split())
    assert copying > 0.9
    assert solving < 0.25
