"""Lays time series out for the native code."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pathsum._tables import array_of, columns_named, columns_of, refuse_named, without_columns

Values: TypeAlias = NDArray[np.float64]
# Every value, channel after channel and series after series, and each one's (channels, steps).
Packed: TypeAlias = tuple[Values, NDArray[np.uintp]]

LABEL_NAMES = ("label", "class", "target")


def pack_one(series: Any, name: str, channels: object) -> Packed:
    refuse_named(series, LABEL_NAMES, f"{name}: ")
    values = channels_first(values_of(series, name)[None], name, channels)
    return values.ravel(), np.array([values.shape[1:]], np.uintp)


def pack_many(collection: Any, name: str, channels: object) -> Packed:
    if isinstance(collection, str | bytes | Mapping | set) or not (
        isinstance(collection, Iterable) or hasattr(collection, "__array__")
    ):
        kind = type(collection).__name__
        raise TypeError(f"{name} must be an array or a sequence of series, not {kind}")
    if hasattr(collection, "__array__") or columns_of(collection):
        collection = array_of(without_labels(collection, name), f"{name}: ")
        if collection.ndim > 1 or collection.dtype != object:
            if collection.ndim == 1 and collection.size:
                raise ValueError(f"{name} is one series; put it in a list, or use dtw")
            stack = values_of(collection if collection.ndim > 1 else np.empty((0, 1)), name)
            stack = channels_first(stack, f"each series of {name}", channels)
            return stack.ravel(), np.tile(np.array(stack.shape[1:], np.uintp), (len(stack), 1))
    # A generator may fill its buffer again.
    parts = [
        (values.copy(), shape)
        for index, series in enumerate(collection)
        for values, shape in [pack_one(series, f"series {index} of {name}", channels)]
    ]
    parts.append((np.empty(0), np.empty((0, 2), np.uintp)))
    return np.concatenate([it[0] for it in parts]), np.concatenate([it[1] for it in parts])


def without_labels(table: Any, name: str) -> Any:
    """The steps of a table that has a series in each row, as the command reads one."""
    has_labels = bool(columns_named(table, LABEL_NAMES))
    table = without_columns(table, columns_named(table, (*LABEL_NAMES, "id")))
    if has_labels:
        return table
    columns = columns_of(table)
    are_whole = ["int" in str(kind).lower() for _, kind in columns]
    # A file of the UCR archive that was read with no header.
    if len(columns) > 2 and sum(are_whole) == 1 and (are_whole[0] or are_whole[-1]):
        raise ValueError(
            f"{name}: the column {columns[are_whole.index(True)][0]!r} alone has integers, so it "
            "could be labels or steps; drop it, or pass np.asarray(table) to count it"
        )
    return table


def values_of(thing: Any, subject: str) -> Values:
    """With NaN for what is masked or None."""
    try:
        array = array_of(thing, f"{subject}: ")
    except ValueError as error:
        raise ValueError(f"{subject}: {str(error).removeprefix(f'{subject}: ')}") from None
    is_text = array.dtype == object and any(isinstance(it, str | bytes) for it in array.flat)
    if array.dtype.kind not in "biufO" or is_text:
        raise TypeError(f"{subject} must hold numbers, not {'text' if is_text else array.dtype}")
    values: Values = np.ma.filled(array.astype(np.float64, copy=False), np.nan)
    return np.require(values, requirements="A")


def channels_first(stack: Values, subject: str, channels: object) -> Values:
    """A stack of series with the shape (series, channels, steps)."""
    if channels not in (None, "first", "last"):
        raise ValueError(f"channels must be 'first' or 'last', not {channels!r}")
    if stack.ndim == 2:
        return stack[:, None, :]
    if stack.ndim != 3:
        shape = stack.shape[1:]
        raise ValueError(f"{subject} has the shape {shape}, not (steps,) or (steps, channels)")
    _, rows, cols = stack.shape
    if channels is None and cols > rows > 0:
        raise ValueError(
            f"{subject} could have {rows} steps of {cols} channels, or the other way round; "
            "say channels='last' for the former, or channels='first' for the latter"
        )
    return stack if channels == "first" else stack.transpose(0, 2, 1)
