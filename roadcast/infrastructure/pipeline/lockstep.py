"""The simulation's side of the pipeline: it sends a window's reports, and waits for the verdicts."""

import json
import time
from typing import Any
from uuid import uuid4

import numpy as np

from roadcast.infrastructure.detection.verdicts import VERDICT, Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline import ServiceError
from roadcast.infrastructure.pipeline.mqtt import Connection
from roadcast.infrastructure.pipeline.rows import encode, from_rows, to_rows
from roadcast.v2x.reports import Reports

_REPEAT_S = 1.0
_BYTES_A_SECOND = 10e6  # a large batch gets longer, or its repeats would queue behind it


class RemoteMonitor:
    """A batch is sent again until it is answered, and the services know a repeat by its number."""

    def __init__(self, watch: Watch) -> None:
        self._settings, self._digest = watch.settings, watch.digest
        self._topic = f"{watch.settings.topic}/runs/{uuid4().hex}"
        self._connection = Connection(watch.settings.broker or "", {f"{self._topic}/answer": 0})
        self._sequence = -1
        try:
            self.advance(0.0, np.empty(0, watch.report_type))
        except BaseException:
            self._connection.close()
            raise

    def advance(self, clock_s: float, reports: Reports) -> Verdicts:
        self._sequence += 1
        batch = encode(sequence=self._sequence, clock_s=clock_s, digest=self._digest, reports=to_rows(reports))
        deadline = time.monotonic() + self._settings.timeout_s
        patience_s = _REPEAT_S + len(batch) / _BYTES_A_SECOND
        while time.monotonic() < deadline:
            self._connection.publish(f"{self._topic}/batch", batch)
            if (verdicts := self._await_answer(min(time.monotonic() + patience_s, deadline))) is not None:
                return verdicts
        where, waited = self._connection.url, f"{self._settings.timeout_s:g} s (monitor.timeout_s)"
        if not self._connection.connected:
            raise ServiceError(f"the MQTT broker at {where} went away at {clock_s:g} s, and was not back in {waited}")
        raise ServiceError(
            f"nothing answered on the topic {self._settings.topic!r} at {where} in {waited}. "
            "Is `roadcast monitor` or `roadcast gateway` running there?"
        )

    def close(self) -> None:
        self._connection.publish(
            f"{self._topic}/batch", encode(sequence=self._sequence + 1, clock_s=0, reports=[], end=True)
        )
        self._connection.close()

    def _await_answer(self, until: float) -> Verdicts | None:
        while time.monotonic() < until and (message := self._connection.receive(until - time.monotonic())):
            try:
                answer: dict[str, Any] = json.loads(message.payload)
                # An answer without a number is about a message that was not ours.
                if answer["sequence"] != self._sequence:
                    continue
                if "error" in answer:
                    raise ServiceError(f"the monitor behind {self._connection.url} says: {answer['error']}")
                return from_rows(answer["verdicts"], VERDICT)
            except (ValueError, LookupError, TypeError):
                continue
        return None
