"""Describes where an array's grids lie, so that the native code can read them in place."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from pathsum._tables import array_of

Array = NDArray[Any]


@dataclass(frozen=True)
class StridedGrids:
    """Grids that lie in one run of memory."""

    cells: Array
    # For each grid, the index of its first cell, and its rows and columns.
    firsts: NDArray[np.uintp]
    shapes: NDArray[np.uintp]
    # From row to row and from column to column, in cells. None if there are no gaps.
    strides: tuple[int, int] | None
    # Which cells are blocked, grid after grid, with no gaps.
    mask: NDArray[np.bool_] | None


@dataclass(frozen=True)
class PackedGrids:
    """Grids of one shape that lie one after another, with no gaps and no mask."""

    cells: Array
    count: int
    shape: tuple[int, int]


def prepare(grid: Any, blocked: object, place: str) -> StridedGrids | list[Any]:
    """One grid as a block or as nested lists. `place` starts each message."""
    if isinstance(grid, StridedGrids):
        return grid
    if grid is None:
        raise ValueError(f"{place}the grid is missing")
    if holds_rows(grid):
        return list(grid)
    array = array_of(grid, place)
    if array.ndim == 0:
        advice = "; scan reads files" if isinstance(grid, str | PathLike) else ""
        kind = type(grid).__name__
        raise TypeError(f"{place}a grid is an array or a list of rows, not {kind}{advice}")
    if array.dtype == object or array.shape == (0,):
        if np.ma.isMaskedArray(array):
            array = np.ma.filled(array, math.inf)
        return list(array.tolist())
    if array.ndim != 2:
        advice = (
            "; solve_many takes a stack, without queries" if array.ndim > 2 and not place else ""
        )
        raise ValueError(f"{place}a grid has 2 dimensions, not {array.ndim}{advice}")
    return block_of(array, None, blocked, place)


def holds_rows(grid: object) -> bool:
    """Whether it is a plain sequence. NumPy would drop the masks and mix the types of its rows."""
    is_flat = isinstance(grid, str | bytes | bytearray | memoryview)
    return isinstance(grid, Sequence) and not is_flat and not hasattr(grid, "__array__")


def block_of(array: Array, shapes: Array | None, blocked: object, place: str = "") -> StridedGrids:
    """The grids along the last two axes, each cut to its shape."""
    cells = readable(np.asarray(array), place)
    mask = mask_of(cells, blocked)
    if np.ma.is_masked(array):
        masked = np.ma.getmaskarray(array).view(np.uint8) != 0
        mask = masked if mask is None else mask | masked
    *leading, rows, cols = cells.shape
    count = math.prod(leading)
    if mask is not None and shapes is not None:
        in_rows, in_cols = np.arange(rows) < shapes[:, :1], np.arange(cols) < shapes[:, 1:]
        mask = mask.reshape(count, rows, cols)[in_rows[:, :, None] & in_cols[:, None, :]]

    memory, first = memory_of(cells)
    *leading_strides, down, across = (stride // cells.itemsize for stride in cells.strides)
    firsts = np.array([first])
    for length, stride in zip(leading, leading_strides, strict=True):
        firsts = np.add.outer(firsts, np.arange(length) * stride).ravel()
    if shapes is None:
        shapes = np.broadcast_to(np.array([rows, cols], np.uintp), (count, 2))
    return StridedGrids(
        memory,
        firsts.view(np.uintp),
        shapes.astype(np.uintp, copy=False),
        (down, across),
        None if mask is None else mask.ravel(),
    )


def readable(cells: Array, place: str) -> Array:
    """The array itself, or a copy if the processor cannot read its cells where they lie."""
    if cells.dtype.kind not in "biuf":
        raise TypeError(f"{place}cells must be integers, floats or bools, not {cells.dtype}")
    if cells.dtype.kind == "b":
        # Any byte but 0 is true, and Pillow uses 255.
        cells = cells.view(np.uint8)
        return cells if cells.max(initial=0) <= 1 else np.minimum(cells, 1)
    if cells.dtype.type is np.longdouble:
        if (np.isfinite(cells) & (np.abs(cells) > np.finfo(np.float64).max)).any():
            raise ValueError(f"{place}a cell is beyond the range of a 64-bit float")
        return cells.astype(np.float64)
    if cells.dtype.isnative and cells.flags.aligned:
        return cells
    return cells.astype(cells.dtype.newbyteorder("="), order="C")


def memory_of(cells: Array) -> tuple[Array, int]:
    """All from an array's lowest address to its highest, and the index there of its first cell."""
    if cells.size == 0:
        return cells.ravel(), 0
    steps = zip(cells.shape, cells.strides, strict=True)
    reaches = [(length - 1) * stride // cells.itemsize for length, stride in steps]
    lowest = cells[tuple(slice(-1, None) if reach < 0 else slice(1) for reach in reaches)]
    length = 1 + sum(map(abs, reaches))
    memory = as_strided(lowest, (length,), (cells.itemsize,), writeable=False)
    return memory, -sum(reach for reach in reaches if reach < 0)


def blocked_values(blocked: object) -> tuple[frozenset[Any], bool]:
    """The numbers that `blocked` names, and whether it names missing cells."""
    numbers, missing = set(), False
    for value in blocked if isinstance(blocked, list | tuple | set | frozenset) else [blocked]:
        number = value.item() if isinstance(value, np.generic) else value
        if isinstance(number, str) and number == "missing":
            missing = True
        elif isinstance(number, np.ndarray):
            raise ValueError("blocked takes values, not a mask; use a masked array as the grid")
        # True and False would read as a switch, and block each 1 or 0.
        elif isinstance(number, bool) or not isinstance(number, Real):
            raise ValueError(
                f"blocked must be a number, 'missing' or a list of them, not {value!r}"
            )
        elif number != number:
            missing = True
        else:
            numbers |= {number, *other_precision(number)}
    return frozenset(numbers), missing


def other_precision(number: object) -> list[float]:
    """-9999.9 and -9999.900390625 are one float32, as it prints and as `tolist` widens it."""
    if not isinstance(number, float):
        return []
    with np.errstate(over="ignore"):
        single = np.float32(number)
    both = [float(str(single)), float(single)]
    return both if number in both else []


def mask_of(cells: Array, blocked: object) -> NDArray[np.bool_] | None:
    if blocked is None:
        return None
    numbers, missing = blocked_values(blocked)
    # A number is rounded as the array would store it.
    with np.errstate(over="ignore"):
        masks = chain([np.isnan(cells)] if missing else [], (cells == it for it in numbers))
        mask = next(masks, None)
        for more in masks:
            mask |= more
    return mask if mask is not None and mask.any() else None
