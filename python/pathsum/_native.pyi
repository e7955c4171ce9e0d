from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import ArrayLike, NDArray
from typing_extensions import Self, Unpack

from pathsum._options import SolveOptions

__all__ = [
    "VERSION",
    "Scan",
    "Solution",
    "forget_threads",
    "run_command",
    "solve",
    "solve_all",
    "warp_matrix",
    "warp_nearest",
    "warp_pair",
]

VERSION: str

@final
class Solution:
    """The answer for one grid."""

    def __new__(
        cls,
        cost: float | None,
        shape: tuple[int, int],
        message: str | None,
        path: NDArray[np.int64] | None,
        cumulative: NDArray[np.float64] | None,
    ) -> Self: ...
    @property
    def cost(self) -> int | float | None:
        """An int for a grid of integers, otherwise a float. None if there is no path."""

    @property
    def shape(self) -> tuple[int, int]:
        """The grid's rows and columns."""

    @property
    def message(self) -> str | None:
        """Why there is no path, or None."""

    @property
    def path(self) -> NDArray[np.int64] | None:
        """The path's cells as an (n, 2) array of row and column."""

    @property
    def cumulative(self) -> NDArray[np.float64] | None:
        """The cost of reaching each cell. Where no path arrives: inf, or -inf with maximize."""

def solve(
    grid: ArrayLike | Sequence[Sequence[float | None]], **options: Unpack[SolveOptions]
) -> Solution:
    """Find the cheapest path across one grid. `help(pathsum.solve)` explains the keywords."""

def solve_all(
    grids: object, queries: NDArray[np.int64] | None, options: Mapping[str, object]
) -> tuple[
    NDArray[Any],
    NDArray[np.bool_],
    list[tuple[int, str]],
    list[NDArray[np.int64] | None],
    list[NDArray[np.float64]],
]: ...

_Packed: TypeAlias = tuple[NDArray[np.float64], NDArray[np.uintp]]
_Found: TypeAlias = tuple[float, tuple[int, int] | None, NDArray[np.int64] | None]

def warp_pair(a: _Packed, b: _Packed, path: bool, options: Mapping[str, object]) -> _Found: ...
def warp_matrix(
    a: _Packed, b: _Packed | None, options: Mapping[str, object]
) -> NDArray[np.float64]: ...
def warp_nearest(
    a: _Packed, b: _Packed | None, k: int, path: bool, options: Mapping[str, object]
) -> tuple[list[int], list[_Found]]: ...

@final
class Scan:
    def __new__(
        cls,
        inputs: Sequence[str],
        keep: Sequence[str],
        globs: Sequence[str],
        options: Mapping[str, object],
    ) -> Self: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> dict[str, Any]: ...
    def remarks(self) -> list[str]: ...

def forget_threads() -> None: ...
def run_command(code_file: PathLike[str], arguments: Sequence[str]) -> int: ...
