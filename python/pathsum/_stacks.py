"""Takes apart what `solve_many` is given."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pathsum._grids import (
    Array,
    PackedGrids,
    StridedGrids,
    block_of,
    blocked_values,
    holds_rows,
    mask_of,
    readable,
)
from pathsum._tables import array_of, column_names, refuse_non_costs

SHAPE_COLUMNS = ("rows", "cols")
QUERY_COLUMNS = ("from_row", "from_col", "to_row", "to_col")


def parts_of(grids: Any, shapes: Any, blocked: object) -> tuple[Iterable[Any], tuple[int, ...]]:
    """Grids and blocks of grids, and the shape to give their costs."""
    if names := column_names(grids):
        raise TypeError(f"grids must be one column of a table, as in table[{names[-1]!r}]")
    is_arrow = hasattr(grids, "__arrow_c_array__") or hasattr(grids, "__arrow_c_stream__")
    # Others offer Arrow too: xarray for a stack, and pandas for a Series of Python objects.
    is_column = getattr(grids, "ndim", 1) == 1 and getattr(grids, "dtype", None) != np.dtype(object)
    if is_arrow and is_column:
        parts: Iterable[Any] = arrow_parts(grids, blocked)
    elif hasattr(grids, "__array__"):
        array = array_of(grids, "")
        if array.dtype != object and array.shape != (0,):
            return [stack_block(array, shapes, blocked)], array.shape[:-2]
        parts = array
    elif isinstance(grids, list | tuple):
        parts = grids
    elif isinstance(grids, Iterable) and not isinstance(grids, str | bytes | Mapping | set):
        parts = (snapshot(grid, f"grid {index}: ") for index, grid in enumerate(grids))
    else:
        raise TypeError(f"grids must be an array or a sequence, not {type(grids).__name__}")
    if shapes is not None:
        raise ValueError("shapes needs the grids as one padded array")
    return parts, (-1,)


def snapshot(grid: Any, place: str) -> Any:
    """Arrays wait to be solved together, and meanwhile a generator may fill its buffer again."""
    if holds_rows(grid):
        return grid
    array = array_of(grid, place)
    return array.copy() if array.ndim else grid


def stack_block(array: Array, shapes: Any, blocked: object) -> StridedGrids | PackedGrids:
    if array.ndim < 3:
        raise ValueError(f"a stack has 3 or more dimensions, not {array.ndim}; solve takes a grid")
    count = math.prod(array.shape[:-2])
    if shapes is None:
        if (
            blocked is None
            and array.size
            and array.flags.c_contiguous
            and not np.ma.is_masked(array)
        ):
            return PackedGrids(readable(np.asarray(array), "").ravel(), count, array.shape[-2:])
        return block_of(array, None, blocked)
    table = integer_table(shapes, "shapes", SHAPE_COLUMNS)
    if len(table) != count:
        raise ValueError(f"shapes has {len(table)} rows, but there are {count} grids")
    for index in np.flatnonzero(((table < 0) | (table > array.shape[-2:])).any(axis=1))[:1]:
        shape = tuple(table[index].tolist())
        raise ValueError(f"grid {index}: its shape {shape} does not fit in {array.shape[-2:]}")
    return block_of(array, table, blocked)


def integer_table(values: Any, name: str, columns: tuple[str, ...]) -> NDArray[np.int64]:
    """Columns that have names are found by them, and others by their order."""
    if names := column_names(values):
        if not set(columns) <= set(names):
            raise ValueError(f"{name} has named columns, so it needs {', '.join(columns)}")
        values = np.column_stack([values[column] for column in columns])
    if any(map(np.ma.is_masked, values if isinstance(values, Sequence) else [values])):
        raise ValueError(f"{name} has masked numbers; leave their rows out")
    table, width = np.asarray(values), len(columns)
    if table.size and (table.dtype.kind not in "iu" or table.shape[-1:] != (width,)):
        raise ValueError(f"{name} must be rows of {width} integers")
    if table.size and table.max() > np.iinfo(np.int64).max:
        raise ValueError(f"{name} has a number beyond the range of int64")
    return table.reshape(-1, width).astype(np.int64)


def arrow_parts(column: Any, blocked: object) -> Iterator[Any]:
    import pyarrow as pa

    if not isinstance(column, pa.Array | pa.ChunkedArray):
        is_one_chunk = hasattr(column, "__arrow_c_array__")
        column = pa.array(column) if is_one_chunk else pa.chunked_array(column)
    refuse_non_costs(column.type, "")
    for chunk in getattr(column, "chunks", [column]):
        if isinstance(chunk, pa.FixedShapeTensorArray):
            if chunk.null_count or chunk.storage.flatten().null_count:
                raise ValueError("a tensor column with nulls is not read; use lists of lists")
            yield stack_block(chunk.to_numpy_ndarray(), None, blocked)
        elif not hasattr(getattr(chunk.type, "value_type", None), "value_type"):
            raise TypeError(f"an Arrow column of grids holds lists of lists, not {chunk.type}")
        elif block := arrow_block(chunk, blocked):
            yield block
        # The reader of lists knows triangles, and says what is wrong with the rest.
        elif pa.types.is_floating(chunk.type.value_type.value_type):
            # As arrays, the rows keep the precision that `blocked` is rounded to.
            yield from chunk.to_numpy(zero_copy_only=False)
        else:
            yield from (grid.as_py() for grid in chunk)


def arrow_block(chunk: Any, blocked: object) -> StridedGrids | None:
    """None unless every grid is a rectangle of plain numbers."""
    import pyarrow as pa

    rows = chunk.flatten()
    values = rows.flatten()
    is_plain = pa.types.is_integer(values.type) or pa.types.is_floating(values.type)
    blocks_nulls = blocked is not None and blocked_values(blocked)[1]
    if (
        not is_plain
        or chunk.null_count
        or rows.null_count
        or (values.null_count and not blocks_nulls)
    ):
        return None
    heights, widths = (it.value_lengths().to_numpy().astype(np.intp) for it in (chunk, rows))
    first_rows = np.cumsum(heights) - heights
    cols = np.where(heights > 0, np.append(widths, 0)[first_rows], 0)
    if not np.array_equal(np.repeat(cols, heights), widths):
        return None
    cells = readable((values.fill_null(0) if values.null_count else values).to_numpy(), "")
    mask, sizes = mask_of(cells, blocked), heights * cols
    if values.null_count:
        nulls = values.is_null().to_numpy(zero_copy_only=False)
        mask = nulls if mask is None else mask | nulls
    firsts, shapes = np.cumsum(sizes) - sizes, np.column_stack([heights, cols])
    return StridedGrids(cells, firsts.view(np.uintp), shapes.view(np.uintp), None, mask)
