"""Streams result tables to Parquet files.

A Parquet file is unreadable until it is closed. So a growing table is a folder of whole files, which pandas and Arrow
read by the same call, and which becomes one file at the end.
"""

import re
import shutil
from contextlib import ExitStack, suppress
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from roadcast.base.files import replacing
from roadcast.cosim.recorder import Column

FORMAT = 1
"""The version of the layout of a result folder."""

MANY = (list, tuple, range, np.ndarray)
"""The types that hold a value for each row."""

_ROWS_PER_GROUP = 65536
_MOST_UNCONVERTED = 1000
_UNFIT = (pa.ArrowException, TypeError, ValueError, OverflowError)
_ARROW_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string(), bool: pa.bool_()}


type _Added = tuple[dict[str, Any], int]
"""The values of one call of `add`, and the number of rows that they stand for."""


class ParquetTable:
    def __init__(self, path: Path, meaning: str, columns: dict[str, Column]) -> None:
        fields = [pa.field(name, _ARROW_TYPES[c.type], metadata={"meaning": c.meaning}) for name, c in columns.items()]
        self._schema = pa.schema(fields, metadata={"meaning": meaning, "format": str(FORMAT)})
        # Measurements seldom repeat, so looking for repeats in them would only take time.
        self._repeating = [name for name, column in columns.items() if column.type is not float or name == "time_s"]
        self._name, self._names = path.stem, columns.keys()
        self._path = path
        self._parts: list[Path] = []
        self._added: list[_Added] = []
        self._batches: list[Any] = []
        self._rows = 0
        self._write(path)

    def add(self, **values: Any) -> None:
        """It only copies. Arrow converts many calls' values at once, which costs a tenth."""
        if values.keys() != self._names:
            raise ValueError(f"table {self._name!r} has the columns {list(self._names)}, not {list(values)}")
        sizes = set()
        for name, value in values.items():
            if isinstance(value, MANY):
                values[name] = value.copy() if isinstance(value, np.ndarray) else list(value)
                sizes.add(len(value))
        if len(sizes) > 1:
            raise ValueError(f"the columns added to table {self._name!r} differ in length: {sorted(sizes)}")
        if size := sizes.pop() if sizes else 1:
            self._added.append((values, size))
            self._rows += size
        if self._rows >= _ROWS_PER_GROUP:
            self.flush()
        elif len(self._added) >= _MOST_UNCONVERTED:
            self._convert()

    def flush(self) -> None:
        self._convert()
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
        try:
            self._convert()
        finally:
            if self._parts:
                self._join_parts()
            elif self._batches:
                self._write(self._path)

    def _join_parts(self) -> None:
        self.flush()
        parts = self._path.with_name(f".{self._name}.parts")
        with replacing(self._path) as draft:
            with pq.ParquetWriter(draft, self._schema, use_dictionary=self._repeating) as writer:
                group = self._schema.empty_table()
                for part in self._parts:
                    group = pa.concat_tables([group, pq.ParquetFile(part).read(use_threads=False)])
                    if group.num_rows >= _ROWS_PER_GROUP or part == self._parts[-1]:
                        writer.write_table(group)
                        group = self._schema.empty_table()
            self._path.rename(parts)
        self._parts = []
        shutil.rmtree(parts)

    def _write(self, path: Path) -> None:
        """The rows stay in memory if this fails, for another try once there is room."""
        with replacing(path) as draft:
            pq.write_table(pa.Table.from_batches(self._batches, self._schema), draft, use_dictionary=self._repeating)
        self._batches, self._rows = [], 0

    def _convert(self) -> None:
        """A value of the wrong type is an error, but it costs no other call's rows."""
        added, self._added = self._added, []
        try:
            self._batches += [self._batch(added)] if added else []
        except _UNFIT as error:
            for call in added:
                with suppress(*_UNFIT):
                    self._batches.append(self._batch([call]))
            raise ValueError(f"a value does not fit its column in table {self._name!r}: {error}") from None

    def _batch(self, added: list[_Added]) -> Any:
        sizes = [size for _, size in added]
        columns = [_column([values[field.name] for values, _ in added], sizes, field.type) for field in self._schema]
        return pa.record_batch(columns, schema=self._schema)


def _column(pieces: list[Any], sizes: list[int], arrow_type: Any) -> Any:
    """Each piece is an array, a list, or one value for as many rows as its size says."""
    arrays = []
    for dtype, alike in groupby(zip(pieces, sizes, strict=True), lambda pair: _dtype_of(pair[0])):
        if dtype:
            arrays.append(pa.array(np.concatenate([piece for piece, _ in alike]), arrow_type))
            continue
        values: list[Any] = []
        for piece, size in alike:
            plain = piece.item() if isinstance(piece, np.generic) else piece
            values += plain if isinstance(plain, list) else [plain] * size
        arrays.append(pa.array(values, arrow_type))
    return pa.concat_arrays(arrays)


def _dtype_of(piece: object) -> str:
    """Empty for what is no array. Text of any length is one type."""
    return "" if not isinstance(piece, np.ndarray) else "U" if piece.dtype.kind == "U" else piece.dtype.str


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
