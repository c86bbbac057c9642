"""The gateway's judge: it writes each batch to Kafka once, and waits for the Flink job's verdicts.

Each record says which batch it is part of, so the last record in the topic is all that a restarted gateway needs.
"""

from roadcast.infrastructure.detection.verdicts import VERDICT, Verdicts
from roadcast.infrastructure.detection.visits import HISTORY
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline import ServiceError
from roadcast.infrastructure.pipeline.front import LIVE, Run
from roadcast.infrastructure.pipeline.kafka import Topics
from roadcast.infrastructure.pipeline.rows import from_rows
from roadcast.infrastructure.pipeline.stream import Record, records_for
from roadcast.v2x.reports import Reports

_SHARE_OF_TIMEOUT = 0.7  # so that the simulation hears why, before it gives up


class Gateway:
    """It serves one run at a time: the one that began last."""

    name = "gateway"

    def __init__(self, watch: Watch, topics: Topics) -> None:
        self.watch, self.topics = watch, topics
        self.timeout_s = _SHARE_OF_TIMEOUT * watch.settings.timeout_s
        self.current: FlinkJudge | None = None

    def open(self, run: str, clock_s: float, sequence: int) -> Run:
        last = self.topics.last_report_record()
        first_window = max(self.watch.windows.closed_by(clock_s), 0)
        if sequence:
            if last is None or last["run"] != run or sequence - last["sequence"] not in (0, 1):
                raise ServiceError("Kafka does not end with this run's last batch. Has another run taken the gateway?")
            self.current = self._resume(last, repeat=sequence == last["sequence"])
            return Run(self.current, last["clock_s"], sequence - 1)
        ready = self.topics.greet(run, self.timeout_s)
        if ready is None:
            raise ServiceError(
                f"no Flink job answered through Kafka at {self.topics.servers}. Is `roadcast flink` running?"
            )
        if ready["digest"] != self.watch.digest:
            raise ServiceError("the Flink job was started with another map, or other regions, baseline or settings")
        length_ms = self.watch.windows.length_ms
        if run == LIVE and last and last["run"] == LIVE:
            # The job keeps its detectors, and judges the latest of the windows that closed meanwhile.
            first_window = max(self.watch.windows.closed_by(last["clock_s"]), first_window - HISTORY)
            shift_ms = last["shift_ms"]
        else:
            shift_ms = max(ready["at_ms"] // length_ms + 1 - first_window, 0) * length_ms if ready["at_ms"] else 0
        self.current = FlinkJudge(self, run, shift_ms, 0, first_window)
        return Run(self.current, clock_s)

    def _resume(self, last: Record, repeat: bool) -> "FlinkJudge":
        self.topics.read_from({self.topics.verdicts: last["verdicts_from"]})
        if repeat:
            return FlinkJudge(
                self, last["run"], last["shift_ms"], last["sequence"], last["first_window"], last["part"] + 1
            )
        first_window = max(self.watch.windows.closed_by(last["clock_s"]), last["first_window"])
        return FlinkJudge(self, last["run"], last["shift_ms"], last["sequence"] + 1, first_window)


class FlinkJudge:
    def __init__(
        self, gateway: Gateway, run: str, shift_ms: int, sequence: int, first_window: int, parts_written: int = 0
    ) -> None:
        self._gateway, self._run, self._shift_ms = gateway, run, shift_ms
        self._sequence, self._first_window, self._parts_written = sequence, first_window, parts_written
        self._heard: dict[tuple[int, int], list[Record]] = {}

    def advance(self, clock_s: float, reports: Reports) -> Verdicts:
        watch, topics, timeout_s = self._gateway.watch, self._gateway.topics, self._gateway.timeout_s
        if self._gateway.current is not self:
            raise ServiceError("another run has taken the gateway, which serves one at a time")
        place = {"run": self._run, "sequence": self._sequence, "clock_s": clock_s, "shift_ms": self._shift_ms}
        place |= {
            "digest": watch.digest,
            "first_window": self._first_window,
            "verdicts_from": topics.position(topics.verdicts),
        }
        records = records_for(watch, self._first_window, clock_s, reports, self._shift_ms)
        # The client goes on trying after a time-out, so these must not be handed to it again.
        unwritten = [{**record, **place, "part": part} for part, record in enumerate(records)][self._parts_written :]
        self._parts_written = len(records)
        topics.write(unwritten, timeout_s)
        closing = range(self._first_window, watch.windows.closed_by(clock_s))
        incoming = topics.read(timeout_s)
        while len(self._heard) < len(closing) * len(watch.regions):
            if (record := next(incoming, None)) is None:
                raise ServiceError(f"the Flink job did not finish the window before {clock_s:g} s in {timeout_s:g} s")
            if record["kind"] == "verdicts" and record["run"] == self._run and record["window"] in closing:
                self._heard[record["window"], record["region"]] = record["verdicts"]
        verdicts = from_rows([row for key in sorted(self._heard) for row in self._heard[key]], VERDICT)
        self._first_window += len(closing)
        self._sequence, self._parts_written, self._heard = self._sequence + 1, 0, {}
        return verdicts

    def close(self) -> None:
        pass
