"""Arrays of reports and verdicts as JSON objects, and back without loss."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = 1


def to_rows(table: NDArray[np.void] | Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    """JSON has no NaN or infinity, so they become null."""
    names = list(table if isinstance(table, Mapping) else table.dtype.names or ())
    columns = [_plain(table[name]) for name in names]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def _plain(column: NDArray[Any]) -> list[Any]:
    values = column.astype(object)
    if column.dtype.kind == "f":
        values[~np.isfinite(column)] = None
    return list(values.tolist())


def from_rows(rows: Sequence[Mapping[str, Any]], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    array = np.empty(len(rows), dtype)
    for name in dtype.names or ():
        array[name] = np.array([row[name] for row in rows], dtype[name])
    return array


def encode(**fields: Any) -> str:
    return json.dumps({"format": FORMAT, **fields}, separators=(",", ":"), allow_nan=False)
