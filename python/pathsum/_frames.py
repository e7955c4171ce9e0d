"""Results as pandas and Polars frames."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

if TYPE_CHECKING:
    import pandas as _pandas
    import polars as pl

    _Kind: TypeAlias = Literal["count", "double", "exact", "text", "flag", "position", "cells"]

# The kinds of the fields of a record. The others are text.
KINDS: dict[str, _Kind] = {
    **dict.fromkeys(("index", "rows", "cols", "line"), "count"),
    "cost": "double",
    "exact_cost": "exact",
    "start": "position",
    "path": "cells",
}
IN_EVERY_FRAME = (
    "source",
    "index",
    "id",
    "status",
    "rows",
    "cols",
    "cost",
    "exact_cost",
    "line",
    "message",
)


@dataclass
class Column:
    kind: _Kind
    # An array, or a list with None for what is missing.
    values: Any


class Tabular(ABC):
    """Results that make a table. Each method imports its library only when it is called."""

    @abstractmethod
    def _columns(self) -> dict[str, Column]: ...

    def to_pandas(self) -> _pandas.DataFrame:
        """A row for each result. Whole numbers stay exact, even beside missing ones."""
        import pandas as pd

        types = {"count": "Int64", "double": "float64", "text": "string", "flag": "bool"}
        columns = self._columns().items()
        return pd.DataFrame(
            {name: pd.Series(it.values, dtype=types.get(it.kind, "object")) for name, it in columns}
        )

    def to_polars(self) -> pl.DataFrame:
        """A row for each result, with null for what is missing."""
        import polars as pl

        types: dict[_Kind, Any] = {
            "count": pl.Int64,
            "double": pl.Float64,
            "exact": pl.Decimal(38, 0),
            "text": pl.String,
            "flag": pl.Boolean,
            "position": pl.List(pl.Int64),
            "cells": pl.List(pl.List(pl.Int64)),
        }
        columns = self._columns().items()
        return pl.DataFrame([pl.Series(name, it.values, types[it.kind]) for name, it in columns])


def column_of_paths(paths: Iterable[Any]) -> Column:
    return Column("cells", [None if path is None else path.tolist() for path in paths])


def columns_of_records(records: Iterable[dict[str, Any]], more: list[str]) -> dict[str, Column]:
    """The columns and types of Parquet results, so that none depends on the values."""
    columns = {name: Column(KINDS.get(name, "text"), []) for name in (*IN_EVERY_FRAME, *more)}
    for record in records:
        cost = record.get("cost")
        record["cost"] = None if cost is None else float(cost)
        record["exact_cost"] = Decimal(cost) if isinstance(cost, int) else None
        record |= {f"meta.{name}": value for name, value in record.get("meta", {}).items()}
        for name, column in columns.items():
            value = record.get(name)
            if column.kind == "text" and not isinstance(value, str | None):
                value = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
            column.values.append(value)
    return columns
