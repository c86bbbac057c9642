"""Streams result tables to Parquet files."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadcast.cosim.recorder import Column

FORMAT = 1
"""The version of the layout of a result folder."""

_ROWS_PER_GROUP = 65536
_ARROW_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string(), bool: pa.bool_()}


class ParquetTable:
    def __init__(self, path: Path, meaning: str, columns: dict[str, Column]) -> None:
        fields = [pa.field(name, _ARROW_TYPES[c.type], metadata={"meaning": c.meaning}) for name, c in columns.items()]
        self._schema = pa.schema(fields, metadata={"meaning": meaning, "format": str(FORMAT)})
        self._name, self._names = path.stem, columns.keys()
        self._writer = pq.ParquetWriter(path, self._schema)
        self._batches: list[Any] = []
        self._single_rows: list[dict[str, Any]] = []
        self._rows = 0

    def add(self, **values: Any) -> None:
        if values.keys() != self._names:
            raise ValueError(f"table {self._name!r} has the columns {list(self._names)}, not {list(values)}")
        sizes = {len(value) for value in values.values() if _is_many(value)}
        if not sizes:
            self._single_rows.append({k: v.item() if isinstance(v, np.generic) else v for k, v in values.items()})
            self._rows += 1
        elif size := max(sizes):
            self._bundle_single_rows()
            arrays = [_to_arrow(values[field.name], size, field.type) for field in self._schema]
            self._batches.append(pa.record_batch(arrays, schema=self._schema))
            self._rows += size
        if self._rows >= _ROWS_PER_GROUP or len(self._batches) >= 1000:
            self.flush()

    def flush(self) -> None:
        self._bundle_single_rows()
        batches, self._batches, self._rows = self._batches, [], 0
        if batches:
            self._writer.write_table(pa.Table.from_batches(batches))

    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._writer.close()

    def _bundle_single_rows(self) -> None:
        rows, self._single_rows = self._single_rows, []
        if rows:
            self._batches.append(pa.RecordBatch.from_pylist(rows, self._schema))


def _is_many(value: object) -> bool:
    return isinstance(value, list | tuple | range | np.ndarray)


def _to_arrow(value: Any, size: int, arrow_type: Any) -> Any:
    if not _is_many(value):
        return pa.repeat(pa.scalar(value.item() if isinstance(value, np.generic) else value, arrow_type), size)
    # Arrow would share an array's memory, and the caller may go on to change it.
    return pa.array(value.copy() if isinstance(value, np.ndarray) else value, arrow_type)


class ParquetRecorder:
    """One file for each table, directly in the folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tables: dict[str, ParquetTable] = {}

    def table(self, name: str, meaning: str, /, **columns: Column) -> ParquetTable:
        if not re.fullmatch(r"\w+", name) or name in self._tables:
            raise ValueError(f"a table needs a new name of letters, digits and underscores, not {name!r}")
        self._tables[name] = ParquetTable(self._folder / f"{name}.parquet", meaning, columns)
        return self._tables[name]

    def close(self) -> None:
        for table in self._tables.values():
            table.close()
