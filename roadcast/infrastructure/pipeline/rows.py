"""Arrays of reports and verdicts as JSON objects, and back without loss."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = 1


def to_rows(array: NDArray[np.void]) -> list[dict[str, Any]]:
    """JSON has no NaN or infinity, so they become null."""
    names = array.dtype.names or ()
    columns = [np.where(np.isfinite(array[name]), array[name].astype(object), None).tolist() for name in names]  # type: ignore[call-overload]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def from_rows(rows: Sequence[Mapping[str, Any]], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    array = np.empty(len(rows), dtype)
    for name in dtype.names or ():
        array[name] = np.array([row[name] for row in rows], dtype[name])
    return array


def encode(**fields: Any) -> str:
    return json.dumps({"format": FORMAT, **fields}, separators=(",", ":"), allow_nan=False)
