"""The records that pass through Kafka, and what the Flink job does with each. Nothing here imports either of them.

A record's `at_ms` is its timestamp in Kafka, from which Flink's source makes the watermarks.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from pydantic_core import from_json

from roadcast.infrastructure.detection.detector import Detector
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.pipeline.rows import FORMAT, encode, from_rows, to_rows
from roadcast.v2x.reports import Reports

type Record = dict[str, Any]

REPORTS_PER_RECORD = 1000  # well within Kafka's default limit of 1 MB


def records_for(watch: Watch, first_window: int, clock_s: float, reports: Reports, shift_ms: int) -> list[Record]:
    """One batch in order of event time: its reports by window, and a tick for each window that it closes.

    `shift_ms` moves a run's timestamps past those of the run before, since a watermark cannot go back.
    """
    windows, records = watch.windows, []
    assigned = np.maximum(windows.assign(reports), first_window - 1)
    for window in np.unique(assigned).tolist():
        rows = to_rows(reports[assigned == window])
        for start in range(0, len(rows), REPORTS_PER_RECORD):
            kind = "reports" if window >= first_window else "stale"
            records.append({"kind": kind, "window": window, "reports": rows[start : start + REPORTS_PER_RECORD]})
    records += [{"kind": "tick", "window": window} for window in range(first_window, windows.closed_by(clock_s))]
    for record in records:
        record["at_ms"] = max(record["window"], 0) * windows.length_ms + shift_ms
    records.sort(key=lambda record: record["at_ms"])
    return [*records, {"kind": "clock", "at_ms": round(clock_s * 1000) + shift_ms}]


class Share(NamedTuple):
    """One region's part of a record. Region -1 is a greeting's reply, which passes by the windows."""

    region: int
    run: str
    window: int
    content: str
    """Its reports as hexadecimal bytes; empty for a tick."""


class Splitter:
    """Before the windows: one instance sees every record, in order."""

    def __init__(self, watch: Watch) -> None:
        self._watch, self._run, self._latest_ms = watch, "", 0
        self.malformed = 0

    def split(self, text: str) -> list[Share]:
        try:
            return list(self._shares(from_json(text)))
        except (ValueError, LookupError, TypeError, OverflowError):
            self.malformed += 1
            return []

    def _shares(self, record: Record) -> Iterator[Share]:
        if record["format"] != FORMAT:
            raise ValueError
        run = str(record["run"])
        if record["kind"] == "hello":
            self._run = run or self._run
            yield Share(-1, run, 0, encode(kind="ready", run=run, digest=self._watch.digest, at_ms=self._latest_ms))
        # A run that began before this job did would be judged without its baseline, so it gets no answer.
        elif run == self._run:
            self._latest_ms = max(self._latest_ms, record["at_ms"])
            if record["kind"] == "tick":
                yield from (Share(region, run, record["window"], "") for region in range(len(self._watch.regions)))
            elif record["kind"] == "reports":
                reports = from_rows(record["reports"], self._watch.report_type)
                located = self._watch.locate(reports)
                for region in np.unique(located[located >= 0]).tolist():
                    yield Share(region, run, record["window"], reports[located == region].tobytes().hex())


type RegionState = tuple[str, Detector]
"""A run, and its detector for one region."""


def judge_region(
    watch: Watch, state: RegionState | None, shares: Iterable[Share]
) -> tuple[RegionState | None, list[str]]:
    """One region's window: the new state, and the record of its verdicts, which is sent even if there are none."""
    shares = [Share(*share) for share in shares]
    if all(share.content for share in shares):  # no tick: its run ended before the window did
        return state, []
    region, run, window, _ = shares[0]
    if state is None or state[0] != run:
        state = run, Detector(watch.settings, 1, region, watch.baseline)
    reports = np.frombuffer(bytes.fromhex("".join(share.content for share in shares)), watch.report_type)
    verdicts = state[1].judge(window, reports, np.full(len(reports), region))
    digest = watch.digest
    return state, [
        encode(kind="verdicts", run=run, digest=digest, window=window, region=region, verdicts=to_rows(verdicts))
    ]
