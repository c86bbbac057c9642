"""The MQTT side of the stand-alone monitor and of the gateway. They differ only in who judges."""

import logging
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

import numpy as np

from roadcast.infrastructure.alerts import alerts_in
from roadcast.infrastructure.monitor import Judge, Monitor, Watch
from roadcast.infrastructure.pipeline import ServiceError
from roadcast.infrastructure.pipeline.messages import Batch, Envelope, Malformed, Schema
from roadcast.infrastructure.pipeline.mqtt import Connection
from roadcast.infrastructure.pipeline.rows import encode, to_rows
from roadcast.maps.network import Network
from roadcast.v2x.reports import Reports

if TYPE_CHECKING:
    from paho.mqtt.client import MQTTMessage

LIVE = "live"
"""The name of the run that real vehicles make."""
MOST_RUNS = 64
MOST_WINDOWS_PER_BATCH = 1000
_MOST_REJECTED_MEGABYTES = 100
_POLL_S = 0.05
_log = logging.getLogger(__name__)


@dataclass
class Run:
    judge: Judge
    clock_s: float
    sequence: int = -1
    """Of the last batch that was answered."""
    answer: str = ""


class Backend(Protocol):
    name: str

    def open(self, run: str, clock_s: float, sequence: int) -> Run:
        """Begin a run, or at a sequence above 0 take one up again after a restart."""


class Embedded:
    name = "monitor"

    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        watch.compile()

    def open(self, run: str, clock_s: float, sequence: int) -> Run:
        if sequence:
            raise ServiceError("it does not know this run. It was restarted, or the first batch was not number 0")
        return Run(Monitor(self._watch, max(self._watch.windows.closed_by(clock_s), 0)), clock_s)


class Front:
    def __init__(
        self, watch: Watch, network: Network, backend: Backend, rejected: Path, live: bool, lockstep: bool
    ) -> None:
        self._watch, self._schema, self._backend, self._rejected = watch, Schema(watch, network), backend, rejected
        self._topic = topic = watch.settings.topic
        self._wanted = {f"{topic}/reports": 1} if live else {}
        self._wanted |= {f"{topic}/runs/+/batch": 0} if lockstep else {}
        # A session outlives a restart, and so do its subscriptions: each set of them needs a name of its own.
        session = f"{topic}-{backend.name}{'-live' if live else ''}"
        self._connection = Connection(watch.settings.broker or "", self._wanted, session)
        self._runs: dict[str, Run] = {}
        self._live: Run | None = None
        self._unjudged: list[tuple[MQTTMessage, Reports]] = []
        self._counts = Counter(reports=0, malformed=0, alerts_raised=0)
        self._told: dict[str, int] = {}

    def serve(self) -> NoReturn:
        _log.info("ready: %d regions, listening to %s", len(self._watch.regions), " and ".join(self._wanted))
        try:
            while True:
                until = time.monotonic() + _POLL_S
                message = self._connection.receive(_POLL_S)
                while message:
                    self._take(message)
                    message = self._connection.receive(0) if time.monotonic() < until else None
                self._advance_live()
                if (counts := {**self._counts, "dropped": self._connection.dropped}) != self._told:
                    self._told = counts
                    self._connection.publish(f"{self._topic}/status", encode(**counts), retain=True)
        finally:
            self._connection.close()

    def _take(self, message: "MQTTMessage") -> None:
        parts = message.topic.split("/")
        try:
            if parts[-1] == "batch":
                self._answer(parts[-2], *self._schema.read(Batch, message.payload))
            else:
                self._unjudged.append((message, self._schema.read(Envelope, message.payload)[1]))
        except Malformed as error:
            self._set_aside(message, str(error))
            if parts[-1] == "batch":
                self._reply(parts[-2], encode(sequence=None, error=f"the message is malformed: {error}"))

    def _answer(self, name: str, batch: Batch, reports: Reports) -> None:
        if batch.end:
            self._runs.pop(name, None)
            return
        try:
            if batch.digest not in (None, self._watch.digest):
                raise ServiceError("it was started with another map, or other regions, baseline or detector settings")
            run = self._runs.pop(name, None) or self._backend.open(name, batch.clock_s, batch.sequence)
            self._runs[name] = run
            if len(self._runs) > MOST_RUNS:
                del self._runs[next(iter(self._runs))]
            if batch.sequence > run.sequence:
                self._advance(name, run, batch, reports)
            if batch.sequence == run.sequence:
                self._reply(name, run.answer)
        except ServiceError as error:
            _log.error("run %r: %s", name[:40], error)
            self._reply(name, encode(sequence=batch.sequence, error=str(error)))

    def _advance(self, name: str, run: Run, batch: Batch, reports: Reports) -> None:
        if batch.sequence != run.sequence + 1:
            raise ServiceError(f"batch {batch.sequence} came, but {run.sequence + 1} is next")
        longest_s = MOST_WINDOWS_PER_BATCH * self._watch.settings.detector.window_s
        if not 0 <= batch.clock_s - run.clock_s <= longest_s:
            raise ServiceError(f"clock_s must advance by 0 to {longest_s:g} s from one batch to the next")
        given = np.where(np.isnan(reports["received_s"]), reports["time_s"], reports["received_s"])
        reports["received_s"] = np.minimum(given, batch.clock_s)
        verdicts, alerts = self._judge(f"{self._topic}/runs/{name}", run, batch.clock_s, reports)
        run.answer = encode(sequence=run.sequence, verdicts=verdicts, alerts=alerts)

    def _advance_live(self) -> None:
        if self._live is None and not self._unjudged:
            return
        try:
            self._live = run = self._live or self._backend.open(LIVE, time.time(), 0)
            # The wall clock may be set back, or far forward.
            longest_s = MOST_WINDOWS_PER_BATCH * self._watch.settings.detector.window_s
            now = min(max(time.time(), run.clock_s), run.clock_s + longest_s)
            if not self._unjudged and self._watch.windows.closed_by(now) == self._watch.windows.closed_by(run.clock_s):
                return
            reports = np.concatenate([np.empty(0, self._watch.report_type), *(part for _, part in self._unjudged)])
            reports["received_s"] = now
            for alert in self._judge(self._topic, run, now, reports)[1]:
                _log.info("%s: %s in %s", alert["change"], alert["cause"], alert["region"])
                self._connection.publish(f"{self._topic}/alerts", encode(**alert), qos=1)
        except ServiceError as error:
            _log.error("%s. Trying again", error)
            self._live = None
            return
        for message, _ in self._unjudged:
            self._connection.acknowledge(message)
        self._unjudged = []

    def _judge(
        self, topic: str, run: Run, clock_s: float, reports: Reports
    ) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        verdicts = run.judge.advance(clock_s, reports)
        run.sequence, run.clock_s = run.sequence + 1, clock_s
        alerts = [self._schema.alert(alert) for alert in alerts_in(verdicts, self._watch)]
        self._counts.update(reports=len(reports), alerts_raised=sum(alert["change"] == "raised" for alert in alerts))
        if len(verdicts):
            self._connection.publish(f"{topic}/windows", encode(windows=to_rows(self._watch.in_words(verdicts))))
        return to_rows(verdicts), alerts

    def _reply(self, run: str, answer: str) -> None:
        self._connection.publish(f"{self._topic}/runs/{run}/answer", answer)

    def _set_aside(self, message: "MQTTMessage", reason: str) -> None:
        self._counts["malformed"] += 1
        if self._counts["malformed"].bit_count() == 1:  # ever more rarely
            _log.warning(
                "%d malformed so far, kept in %s. The last: %r", self._counts["malformed"], self._rejected, reason
            )
        start = message.payload[:10_000].decode(errors="backslashreplace")
        try:
            with self._rejected.open("a", encoding="utf-8") as file:
                if file.tell() < _MOST_REJECTED_MEGABYTES * 1_000_000:
                    print(encode(time_s=time.time(), topic=message.topic, reason=reason, payload=start), file=file)
        except OSError as error:
            _log.error("cannot keep a malformed message in %s: %s", self._rejected, error.strerror)
        self._connection.acknowledge(message)
