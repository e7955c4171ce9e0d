"""`dtw`, `dtw_matrix` and `dtw_nearest`, and their results."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from operator import index
from typing import TYPE_CHECKING, Any, Literal

from pathsum import _native
from pathsum._frames import Column, Tabular, column_of_paths

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from pathsum._options import DtwOptions


@dataclass(frozen=True, eq=False)
class Alignment:
    """How two series fit each other.

    Attributes:
        distance: How far apart they are.
        path: If asked for, the matched steps as an (n, 2) array: one of `a` and one of `b`.
        start, end: With `subsequence`, the first and the last step of `b` that `a` matches.
    """

    __module__ = "pathsum"

    distance: float
    path: NDArray[np.int64] | None
    start: int | None
    end: int | None


@dataclass(frozen=True, eq=False)
class Neighbors(Tabular):
    """The nearest neighbours of each series, best first. Each array has the shape (len(a), k).

    Attributes:
        indices: Which series they are.
        distances: How far away they are.
        starts, ends: With `subsequence`, the first and the last step of each stretch.
        paths: If asked for, a list of k paths for each series.
    """

    __module__ = "pathsum"

    indices: NDArray[np.int64]
    distances: NDArray[np.float64]
    starts: NDArray[np.int64] | None
    ends: NDArray[np.int64] | None
    paths: list[list[NDArray[np.int64]]] | None

    def _columns(self) -> dict[str, Column]:
        count, k = self.indices.shape
        columns = {
            "a": Column("count", [place // k for place in range(count * k)]),
            "b": Column("count", self.indices.ravel()),
            "distance": Column("double", self.distances.ravel()),
        }
        for name, steps in ("b_start", self.starts), ("b_end", self.ends):
            if steps is not None:
                columns[name] = Column("count", steps.ravel())
        if self.paths is not None:
            columns["path"] = column_of_paths(path for paths in self.paths for path in paths)
        return columns


def dtw(
    a: ArrayLike,
    b: ArrayLike,
    *,
    path: bool = False,
    channels: Literal["first", "last"] | None = None,
    **options: Unpack[DtwOptions],
) -> Alignment:
    """Compare two time series by dynamic time warping.

    A series has the shape (steps,) or (steps, channels). NaN at its end is padding.

    Keywords:
        path: Also find which steps are matched.
        metric: "root-squared" (the default) as in tslearn and dtaidistance, "squared" as in aeon,
            "euclidean" as in librosa, or "cosine".
        band: Match only steps this close in time: a count, or "10%" of the longer series.
        z_normalize: First give each channel a mean of 0 and a deviation of 1.
        subsequence: Let `a` match any stretch of `b`.
        weights: "cell" (the default), or "symmetric2", by which a diagonal step costs double.
        channels: "first" for series of shape (channels, steps). One that seems to have more
            channels than steps needs this or "last".
        threads: The default is one for each core.
        max_memory: The bytes that a path or a matrix may need. The default is half the machine's.
        solver: "auto", "scalar" or "wavefront". The answers are the same.

    Raises:
        ValueError: A keyword is bad, or a series is: it is empty, or has a gap or an infinity.
        MemoryError: The path needs more than max_memory.
        OverflowError: The sum of the steps' costs is beyond the range of a float.
    """
    # Importing NumPy takes longer than most runs of the command, which needs none of this.
    from pathsum._series import pack_one

    first, second = pack_one(a, "a", channels), pack_one(b, "b", channels)
    distance, stretch, cells = _native.warp_pair(first, second, path, options)
    return Alignment(distance, cells, *(stretch or (None, None)))


def dtw_matrix(
    a: ArrayLike | Iterable[Any],
    b: ArrayLike | Iterable[Any] | None = None,
    *,
    channels: Literal["first", "last"] | None = None,
    **options: Unpack[DtwOptions],
) -> NDArray[np.float64]:
    """The distance from each series of `a` to each of `b`, or else to each of `a`, on all cores.

    A collection is an array with a series along its first axis, or a sequence of series of any
    lengths. Of a data frame, columns named id, label, class or target are left out. The result
    suits scikit-learn's metric="precomputed". The keywords and errors are those of `dtw`, and a
    message counts series from 0.
    """
    from pathsum._series import pack_many

    others = None if b is None else pack_many(b, "b", channels)
    return _native.warp_matrix(pack_many(a, "a", channels), others, options)


def dtw_nearest(
    a: ArrayLike | Iterable[Any],
    b: ArrayLike | Iterable[Any] | None = None,
    k: int = 1,
    *,
    path: bool = False,
    channels: Literal["first", "last"] | None = None,
    **options: Unpack[DtwOptions],
) -> Neighbors:
    """For each series of `a`, its `k` nearest in `b`, or else among the others of `a`.

    They are exactly those that `dtw_matrix` would show, with ties to the earlier, but most pairs
    are never finished. With `subsequence` they are stretches that do not overlap. The keywords and
    errors are those of `dtw_matrix`.
    """
    import numpy as np

    from pathsum._series import pack_many

    if index(k) < 1:
        raise ValueError(f"k must be 1 or more, not {k}")
    others = None if b is None else pack_many(b, "b", channels)
    indices, found = _native.warp_nearest(pack_many(a, "a", channels), others, k, path, options)
    stretches = np.array([it[1] for it in found if it[1]], np.int64).reshape(-1, k, 2)
    paths = [it[2] for it in found if it[2] is not None]
    return Neighbors(
        np.array(indices, np.int64).reshape(-1, k),
        np.array([it[0] for it in found], np.float64).reshape(-1, k),
        stretches[..., 0] if options.get("subsequence") else None,
        stretches[..., 1] if options.get("subsequence") else None,
        [paths[first : first + k] for first in range(0, len(paths), k)] if path else None,
    )
