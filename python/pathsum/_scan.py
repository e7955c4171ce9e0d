"""`scan`, and its result."""

from __future__ import annotations

import os
import warnings
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from pathsum import _native
from pathsum._frames import Column, Tabular, columns_of_records

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from pathsum._options import ScanOptions


class Records(Tabular, Iterator[dict[str, Any]]):
    """The records of a `scan`. A frame takes those that are left, typed as Parquet results are."""

    __module__ = "pathsum"

    def __init__(self, running: _native.Scan, more_columns: list[str]) -> None:
        self._records, self._more_columns = records(running), more_columns

    def __next__(self) -> dict[str, Any]:
        return next(self._records)

    def close(self) -> None:
        """Stop reading."""
        self._records.close()

    def _columns(self) -> dict[str, Column]:
        return columns_of_records(self, self._more_columns)


def scan(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    keep: str | Iterable[str] = (),
    glob: str | Iterable[str] = (),
    **options: Unpack[ScanOptions],
) -> Records:
    """Solve every grid in some files and directories, and yield a record for each, in order.

    A record is a dict with the fields that `pathsum solve` writes as NDJSON. A bad grid is a record
    too, whose "status" is "error". Memory does not grow with the number of grids.

    Keywords:
        keep: JSON keys or columns to carry into each record's "meta".
        glob: Patterns that choose the files in directories and archives.
        all: Also read READMEs, earlier results, hidden sheets and the like.
        path: True for the cells of each path, or "moves" for its start and its steps.
        strict: Make an error record of what would be a warning.

    The keywords of `solve` work too, except `cumulative`, and so does each reading flag of the
    command, such as `header=True` or `grid_key="input.grid"`.

    Raises:
        FileNotFoundError: An input is not there.
        ValueError: A keyword or a pathsum.toml is bad.
    """
    named = [inputs] if isinstance(inputs, str | bytes | os.PathLike) else inputs
    paths = [os.fsdecode(path) for path in named]
    for path in paths:
        os.stat(path)
    kept, style = listed(keep), options.get("path")
    columns = ["start", "moves"] if style == "moves" else ["path"] if style else []
    columns += [f"meta.{name}" for name in kept]
    return Records(_native.Scan(paths, kept, listed(glob), options), columns)


def listed(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def records(running: _native.Scan) -> Generator[dict[str, Any], None, None]:
    yield from running
    for remark in running.remarks():
        warnings.warn(remark, stacklevel=3)
