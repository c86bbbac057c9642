"""Streams result tables to Parquet files.

A Parquet file is unreadable until it is closed. So a growing table is a folder of whole files, which pandas and Arrow
read by the same call, and which becomes one file at the end.
"""

import re
import shutil
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadcast.base.files import replacing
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
        self._path = path
        self._parts: list[Path] = []
        self._batches: list[Any] = []
        self._single_rows: list[dict[str, Any]] = []
        self._rows = 0
        self._write(path)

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
        if not self._batches:
            return
        if not self._path.is_dir():
            folder = self._path.with_name(f".{self._name}.parts")
            folder.mkdir(exist_ok=True)
            shutil.copy(self._path, folder / "00000000.parquet")
            self._path.unlink()
            folder.rename(self._path)
            self._parts.append(self._path / "00000000.parquet")
        part = self._path / f"{len(self._parts):08}.parquet"
        self._write(part)
        self._parts.append(part)

    def close(self) -> None:
        self._bundle_single_rows()
        if not self._parts:
            if self._batches:
                self._write(self._path)
            return
        self.flush()
        parts = self._path.with_name(f".{self._name}.parts")
        with replacing(self._path) as draft:
            with pq.ParquetWriter(draft, self._schema) as writer:
                for part in self._parts:
                    if (rows := pq.ParquetFile(part).read()).num_rows:
                        writer.write_table(rows)
            self._path.rename(parts)
        self._parts = []
        shutil.rmtree(parts)

    def _write(self, path: Path) -> None:
        """The rows stay in memory if this fails, for another try once there is room."""
        with replacing(path) as draft:
            pq.write_table(pa.Table.from_batches(self._batches, self._schema), draft)
        self._batches, self._rows = [], 0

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

    def flush(self) -> None:
        for table in self._tables.values():
            table.flush()

    def close(self) -> None:
        with ExitStack() as every:
            for table in self._tables.values():
                every.callback(table.close)
