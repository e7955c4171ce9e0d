"""Tells the cells of a data frame or an Arrow table from what else it carries.

pandas, Polars and PyArrow are known by their attributes, so that none has to be imported.
"""

import re
from string import digits
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Types that NumPy may be handed as plain numbers, in the spellings of all three libraries.
NO_COST = re.compile(r"\b(date|time|duration|categor|enum|dictionary)", re.IGNORECASE)
# What pandas calls an unnamed index in Arrow. The name outlives the metadata, which Polars drops.
STORED_INDEX = re.compile(r"__index_level_\d+__")
# What the libraries call an index that has come through a CSV file or `reset_index`.
LIKELY_INDEX = re.compile(r"|Unnamed: 0(\.\d+)?|index|level_0|None")
# Columns that come with a grid, wherever they stand.
NO_CELLS = ("id", "grid_id", "expected")
# Fewer cells step evenly by chance too often.
FEWEST_STEPPING_ROWS = 4


def array_of(thing: Any, place: str) -> NDArray[Any]:
    """The cells of anything that NumPy can convert, with its mask. `place` starts each message."""
    if isinstance(thing, np.ndarray):
        return thing
    if not columns_of(thing):
        refuse_non_costs(getattr(thing, "dtype", getattr(thing, "type", None)), place)
        cells: NDArray[Any] = np.asanyarray(thing)
        return cells
    table = without_index(thing)
    for name, kind in columns_of(table):
        refuse_non_costs(kind, f"{place}column {name!r}: ")
    refuse_named(table, NO_CELLS, place)
    array, names = np.asarray(table), [name for name, _ in columns_of(table)]
    if names and starts_with_labels(names, array):
        raise ValueError(
            f"{place}the column {names[0]!r} may be a saved index or may be cells; drop it (or "
            "read the file with index_col=0), or pass np.asarray(table) to count it"
        )
    return array


def columns_of(table: Any) -> list[tuple[object, object]]:
    """The name and type of each column. What is no table has none."""
    if hasattr(table, "column_names") and hasattr(table, "schema"):
        return [(field.name, field.type) for field in table.schema]
    if hasattr(table, "columns") and hasattr(table, "dtypes"):
        return list(zip(table.columns, table.dtypes, strict=True))
    return []


def column_names(table: object) -> list[str]:
    """Columns that are only numbered have none."""
    return [name for name, _ in columns_of(table) if isinstance(name, str)]


def columns_named(table: object, names: tuple[str, ...]) -> list[str]:
    """In any letter case. A lone column holds cells, whatever it is called."""
    is_lone = len(columns_of(table)) == 1
    return [name for name in column_names(table) if name.lower() in names and not is_lone]


def refuse_named(table: object, names: tuple[str, ...], place: str) -> None:
    for name in columns_named(table, names):
        raise ValueError(
            f"{place}the column {name!r} may not be meant to count; drop it, or pass "
            "np.asarray(table) to count it"
        )


def refuse_non_costs(kind: object, place: str) -> None:
    if NO_COST.search(str(kind)):
        raise TypeError(f"{place}cells must be integers, floats or bools, not {kind}")


def without_index(table: Any) -> Any:
    is_arrow = hasattr(table, "column_names")
    stated = (table.schema.pandas_metadata or {}).get("index_columns", []) if is_arrow else []
    index = [name for name in column_names(table) if name in stated or STORED_INDEX.fullmatch(name)]
    return without_columns(table, index)


def without_columns(table: Any, names: list[str]) -> Any:
    if not names:
        return table
    if hasattr(table, "column_names"):
        return table.drop_columns(names)
    return table[[name for name in table.columns if name not in names]]


def starts_with_labels(names: list[object], array: NDArray[Any]) -> bool:
    """Whether the first column has an index's name, or alone steps evenly as row numbers do."""
    first = names[0]
    if not isinstance(first, str):
        return False
    if LIKELY_INDEX.fullmatch(first):
        return True
    # Names such as column_0 and column_1 are made up, and set no column apart.
    if len(names) == 1 or first.rstrip(digits) == str(names[1]).rstrip(digits):
        return False
    return steps_evenly(array[:, 0]) and not steps_evenly(array[:, 1])


def steps_evenly(column: NDArray[Any]) -> bool:
    try:
        numbers = column.astype(np.float64)
    except (TypeError, ValueError, OverflowError):
        return False
    if len(numbers) < FEWEST_STEPPING_ROWS or not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    return bool(steps[0] != 0 and (steps == steps[0]).all())
