"""The durable log of the reports that reached the server: an Arrow IPC stream, one batch for each window that closed.

Every batch is flushed as it is written, so the log of a run that was killed is readable up to its last window.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from roadcast.base.errors import InputError
from roadcast.v2x.reports import SENSOR_CLASSES, Reports

LOG_NAME = "reports.arrows"
FORMAT = "1"


class LogWriter:
    def __init__(self, path: Path, report_type: np.dtype[np.void], map_digest: str) -> None:
        fields = [(name, pa.from_numpy_dtype(report_type[name])) for name in report_type.names or ()]
        self._schema = pa.schema(fields, metadata={"format": FORMAT, "map": map_digest})
        self._file = path.open("wb")
        options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
        self._stream = pa.ipc.new_stream(self._file, self._schema, options=options)

    def write(self, clock_s: float, reports: Reports) -> None:
        columns = [np.ascontiguousarray(reports[name]) for name in self._schema.names]
        self._stream.write_batch(pa.record_batch(columns, schema=self._schema), {"clock_s": repr(clock_s)})
        self._file.flush()

    def close(self) -> None:
        self._stream.close()
        self._file.close()


def logged_map(path: Path) -> str:
    """The digest of the map on which the log was made."""
    with _open(path) as stream:
        return str(stream.schema.metadata[b"map"].decode())


def read_log(path: Path, report_type: np.dtype[np.void]) -> Iterator[tuple[float, Reports]]:
    """The server's clock, and the reports that had arrived by then since the batch before."""
    with _open(path) as stream:
        if missing := [name for name in report_type.names or () if name not in stream.schema.names]:
            raise InputError(
                f"{path} has no values for the metric {missing[0]!r}: that run's vehicles did not report it"
            )
        while True:
            try:
                batch, notes = stream.read_next_batch_with_custom_metadata()
            except StopIteration:
                return
            except (pa.ArrowException, OSError) as error:
                if "Expected to" in str(error):  # the file ends within a batch, as after a crash
                    return
                raise InputError(f"{path} is damaged: {error}") from None
            reports = np.empty(len(batch), report_type)
            for name in report_type.names or ():
                reports[name] = batch[name].to_numpy(zero_copy_only=False)
            if not ((reports["sensor_class"] >= 0) & (reports["sensor_class"] < SENSOR_CLASSES)).all():
                raise InputError(f"{path} is damaged: it has an unknown sensor class")
            yield float(notes["clock_s"]), reports


def _open(path: Path) -> pa.ipc.RecordBatchStreamReader:
    if not path.is_file():
        raise InputError(f"{path.parent} has no {path.name}. It must be the folder of a run with monitor.enabled=true")
    try:
        stream = pa.ipc.open_stream(pa.OSFile(str(path)))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} is not a log of reports: {error}") from None
    found = (stream.schema.metadata or {}).get(b"format", b"none").decode()
    if found != FORMAT:
        raise InputError(f"{path} has format {found}, but this roadcast reads format {FORMAT}")
    return stream
