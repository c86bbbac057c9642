"""The tables that the view reads, in memory. A live run records into them, and a finished run's are loaded."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from roadcast.cosim.recorder import Column, Discard, Table
from roadcast.experiments.tables import MANY

type Columns = dict[str, NDArray[Any]]

TABLES = (
    *("scenery", "timeline", "radio_channel", "warning_receptions", "alerts", "region_windows"),
    *("takeovers", "level_changes", "actions", "commands", "collisions", "obstacles", "intersection_alarms"),
)
_MOST_ROWS = 1_000_000
_KEPT_S = dict.fromkeys(("timeline", "radio_channel", "region_windows", "warning_receptions"), 600.0)
"""The tables that grow fastest. The page looks only a few minutes back in them."""


class Log:
    """A table that grows. It forgets rows that are older than `kept_s`, and beyond `_MOST_ROWS` its older half."""

    def __init__(self, columns: Columns, kept_s: float | None = None) -> None:
        self._columns, self._kept_s = columns, kept_s
        self._size = len(next(iter(columns.values()), ()))

    def add(self, **values: Any) -> None:
        size = next((len(value) for value in values.values() if isinstance(value, MANY)), 1)
        if self._size + size > len(next(iter(self._columns.values()))):
            self._make_room(size)
        for name, value in values.items():
            self._columns[name][self._size : self._size + size] = value
        self._size += size

    def _make_room(self, rows: int) -> None:
        first = self._size // 2 if self._size > _MOST_ROWS else 0
        if self._kept_s and self._size:
            times = self._columns["time_s"][: self._size]
            first = max(first, int(np.argmax(times >= times[-1] - self._kept_s)))
        room = rows + (self._size - first) // 2
        for name, old in self._columns.items():
            self._columns[name] = np.concatenate([old[first : self._size], np.empty(room, old.dtype)])
        self._size -= first

    def rows(self, until_s: float = np.inf, after_s: float = -np.inf, **equal: str) -> "Rows":
        """Those with `after_s < time_s <= until_s` and the given values, in the order in which they were added."""
        chosen = np.arange(self._size)
        if "time_s" in self._columns:
            times = self._columns["time_s"][: self._size]
            chosen = np.flatnonzero((times > after_s) & (times <= until_s))
        for name, value in equal.items():
            chosen = chosen[self._columns[name][chosen] == value] if len(chosen) else chosen
        return Rows(self._columns, chosen)


class Rows:
    """A selection, whose columns are gathered when they are asked for. A column that the table lacks is all NaN."""

    def __init__(self, columns: Columns, chosen: NDArray[np.int64]) -> None:
        self._columns, self._chosen = columns, chosen

    def __len__(self) -> int:
        return len(self._chosen)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._columns[name][self._chosen] if name in self._columns else np.full(len(self), np.nan)

    def last(self) -> dict[str, Any] | None:
        return {name: column[self._chosen[-1]] for name, column in self._columns.items()} if len(self) else None


class Journal:
    """A recorder. A table that nobody declared reads as empty."""

    def __init__(self, tables: tuple[str, ...] = TABLES) -> None:
        self._wanted = tables
        self._logs: dict[str, Log] = {}

    def __getitem__(self, name: str) -> Log:
        return self._logs.get(name) or Log({})

    def table(self, name: str, meaning: str, /, **columns: Column) -> Table:
        if name not in self._wanted:
            return Discard()
        return self.open(name, {key: column.type for key, column in columns.items()})

    def open(self, name: str, types: dict[str, Any]) -> Log:
        columns = {key: np.empty(0, object if kind is str else float) for key, kind in types.items()}
        self._logs[name] = Log(columns, _KEPT_S.get(name))
        return self._logs[name]

    def load(self, name: str, table: pd.DataFrame) -> None:
        # As a category, a word that stands in many rows is one Python object.
        words = dict.fromkeys(table.select_dtypes(exclude=["number", "bool"]), "category")
        self._logs[name] = Log({str(key): np.asarray(column) for key, column in table.astype(words).items()})
