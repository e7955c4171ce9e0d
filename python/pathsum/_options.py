"""The keywords' types, for type checkers."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict

Endpoint: TypeAlias = Sequence[int] | Literal["top", "bottom", "left", "right"]
Blocked: TypeAlias = float | str | Sequence[float | str]


class PathOptions(TypedDict, total=False):
    moves: Literal[
        "right-down",
        "diagonal",
        "seam",
        "monotonic",
        "triangle",
        "three-way",
        "four-way",
        "eight-way",
    ]
    start: Endpoint | None
    end: Endpoint | None
    weights: Literal["cell", "symmetric2", "geometric"]
    exclude_start: bool
    maximize: bool
    band: int | None
    no_corner_cutting: bool
    cell_size: Sequence[float] | Literal["raster"] | None
    blocked: Blocked | None
    threads: int | None
    max_memory: float | None
    solver: Literal["auto", "scalar", "wavefront"]


class SolveOptions(PathOptions, total=False):
    path: bool
    cumulative: bool


class ScanOptions(PathOptions, total=False):
    path: bool | Literal["cells", "moves"]
    all: bool
    strict: bool
    no_config: bool
    input_format: Literal["csv", "json", "npy", "asc", "digits", "sized", "long", "map"] | None
    encoding: str | None
    delimiter: str | None
    decimal: Literal["point", "comma"] | None
    header: bool | None
    no_header: bool | None
    numbered_header: bool | None
    row_labels: bool | None
    no_row_labels: bool | None
    totals: bool | None
    no_totals: bool | None
    repeated_ids: bool | None
    skip_rows: int | None
    blank_lines: Literal["split", "skip"] | None
    id_column: str | None
    grid_key: str | None
    id_key: str | None
    expected_key: str | None


class DtwOptions(TypedDict, total=False):
    metric: Literal["root-squared", "squared", "euclidean", "cosine"]
    band: int | str | None
    z_normalize: bool
    subsequence: bool
    weights: Literal["cell", "symmetric2"]
    threads: int | None
    max_memory: float | None
    solver: Literal["auto", "scalar", "wavefront"]
