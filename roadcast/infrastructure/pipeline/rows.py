"""Arrays of reports and verdicts as JSON objects, and back without loss."""

from collections.abc import Mapping, Sequence
from itertools import repeat
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

FORMAT = 1


def to_rows(table: NDArray[np.void] | Mapping[str, NDArray[Any]]) -> list[dict[str, Any]]:
    names = list(table if isinstance(table, Mapping) else table.dtype.names or ())
    return list(map(dict, map(zip, repeat(names), zip(*(table[name].tolist() for name in names), strict=True))))


def from_rows(rows: Sequence[Mapping[str, Any]], dtype: np.dtype[np.void]) -> NDArray[np.void]:
    """Null becomes NaN."""
    return np.fromiter(map(itemgetter(*dtype.names or ()), rows), dtype, len(rows))


def as_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they become null."""
    return to_json(value, inf_nan_mode="null").decode()


def encode(**fields: Any) -> str:
    return as_json({"format": FORMAT, **fields})
