"""The cheapest path across grids of costs, for one grid or millions.

>>> import pathsum
>>> pathsum.solve([[1, 3, 1], [1, 5, 1], [4, 2, 1]]).cost
7

`solve` takes one grid, `solve_many` takes many in memory, and `scan` reads them from files.
`dtw`, `dtw_matrix` and `dtw_nearest` compare time series.
"""

import os

from pathsum import _native
from pathsum._dtw import Alignment, Neighbors, dtw, dtw_matrix, dtw_nearest
from pathsum._many import Solutions, solve_many
from pathsum._native import Solution, solve
from pathsum._scan import Records, scan

__all__ = [
    "Alignment",
    "Neighbors",
    "Records",
    "Solution",
    "Solutions",
    "__version__",
    "dtw",
    "dtw_matrix",
    "dtw_nearest",
    "scan",
    "solve",
    "solve_many",
]
__version__ = _native.VERSION

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_threads)
