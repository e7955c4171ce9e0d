"""`solve_many`, and its result."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pathsum import _native
from pathsum._frames import Column, Tabular, column_of_paths

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray
    from typing_extensions import Unpack

    from pathsum._options import SolveOptions


@dataclass(frozen=True, eq=False)
class Solutions(Tabular):
    """The answers for many grids, or for many queries on one.

    Attributes:
        costs: int64 if all are integers, otherwise float64. If some grid has no path, it is a
            masked array, whose sums and means leave that grid out.
        reachable: Whether there is a path.
        messages: For each grid, why there is no path, or None.
        paths: If asked for, an (n, 2) array for each grid, or None where there is no path.
        cumulative: If asked for, the cost of reaching each cell of each grid.
    """

    __module__ = "pathsum"

    costs: NDArray[Any]
    reachable: NDArray[np.bool_]
    messages: list[str | None]
    paths: list[NDArray[np.int64] | None] | None
    cumulative: list[NDArray[np.float64]] | None

    def __len__(self) -> int:
        return self.costs.size

    def _columns(self) -> dict[str, Column]:
        columns = {
            "index": Column("count", range(len(self))),
            "cost": Column(
                "count" if self.costs.dtype.kind == "i" else "double", self.costs.ravel().tolist()
            ),
            "reachable": Column("flag", self.reachable.ravel()),
            "message": Column("text", self.messages),
        }
        return columns if self.paths is None else columns | {"path": column_of_paths(self.paths)}

    def __repr__(self) -> str:
        parts = [f"costs={self.costs!r}", f"reachable=<{self.reachable.sum()} of {len(self)}>"]
        for name, arrays in ("paths", self.paths), ("cumulative", self.cumulative):
            if arrays is not None:
                parts.append(f"{name}=<list of {len(arrays)}>")
        return f"Solutions({', '.join(parts)})"


def solve_many(
    grids: ArrayLike | Iterable[Any],
    *,
    shapes: ArrayLike | None = None,
    queries: ArrayLike | None = None,
    **options: Unpack[SolveOptions],
) -> Solutions:
    """Find the cheapest path across each of many grids, on all cores.

    `grids` is an array of three or more dimensions, a sequence of grids, or an Arrow column of
    lists of lists. For an array, `costs` has the shape of its leading dimensions, and `messages`
    and `paths` are flat lists in the order of `costs.flat`.

    Keywords:
        shapes: One true (rows, cols) for each grid, where the grids of an array are padded.
        queries: Rows of (from_row, from_col, to_row, to_col), or a table with these columns.
            `grids` is then one grid.

    The keywords of `solve` work too, and it raises the same errors, naming the grid from 0. A cost
    that `costs` cannot hold exactly is an OverflowError.
    """
    # Importing NumPy takes longer than most runs of the command, which needs none of this.
    import numpy as np

    from pathsum import _stacks

    if queries is None:
        grids, leading = _stacks.parts_of(grids, shapes, options.get("blocked"))
        table = None
    elif shapes is None and options.get("start") is None and options.get("end") is None:
        table, leading = _stacks.integer_table(queries, "queries", _stacks.QUERY_COLUMNS), (-1,)
    else:
        raise ValueError("queries cannot be given together with shapes, start or end")
    costs, reachable, reasons, paths, cumulative = _native.solve_all(grids, table, options)
    messages: list[str | None] = [None] * costs.size
    for index, reason in reasons:
        messages[index] = reason
    if reasons:
        # NumPy's own fill value, 999999, would pass for a cost.
        costs = np.ma.masked_array(costs, ~reachable, fill_value=costs[reasons[0][0]])
    return Solutions(
        costs.reshape(leading),
        reachable.reshape(leading),
        messages,
        paths + [None] * (costs.size - len(paths)) if options.get("path") else None,
        cumulative if options.get("cumulative") else None,
    )
