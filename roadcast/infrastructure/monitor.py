"""The embedded monitor: a stream of reports in, a stream of verdicts out."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from roadcast.base.arrays import Ints
from roadcast.infrastructure.detection.detector import Baseline, Detector
from roadcast.infrastructure.detection.verdicts import VERDICT, State, Verdicts
from roadcast.infrastructure.detection.windows import Windows
from roadcast.infrastructure.settings import MonitorSettings
from roadcast.maps.area import from_compass
from roadcast.maps.regions import Regions
from roadcast.v2x.reports import Reports, report_type


@dataclass(frozen=True)
class Watch:
    """All that decides which verdicts follow from a stream of reports."""

    settings: MonitorSettings
    regions: Regions
    baseline: Baseline | None = None

    @property
    def windows(self) -> Windows:
        return Windows.of(self.settings.detector)

    @property
    def report_type(self) -> np.dtype[np.void]:
        return report_type(self.settings.detector.own_values)

    @cached_property
    def digest(self) -> str:
        """Equal for watches that give equal verdicts."""
        digest = hashlib.sha256(self.settings.model_dump_json(include={"detector", "valid_s"}).encode())
        for part in (self.regions.digest.encode(), *(array.tobytes() for array in (self.baseline or {}).values())):
            digest.update(part)
        return digest.hexdigest()[:16]

    def compile(self) -> None:
        """Compile the kernels now, so that the first window is not kept waiting."""
        nothing = np.empty(0, self.report_type)
        Detector(self.settings, 1).judge(0, nothing, self.locate(nothing))

    def in_words(self, verdicts: Verdicts) -> dict[str, NDArray[Any]]:
        """The columns of the table `region_windows`."""
        names = {
            "region": self.regions.names,
            "metric": [metric.name for metric in self.settings.detector.all_metrics],
            "state": [state.name.lower() for state in State],
        }
        return {
            "time_s": self.windows.closing_s(verdicts["window"]),
            **{column: np.array(words, object)[verdicts[column]] for column, words in names.items()},
            **{column: np.ascontiguousarray(verdicts[column]) for column in ("value", "baseline", "mu", "vehicles")},
        }

    def locate(self, reports: Reports) -> Ints:
        return self.regions.locate(reports["x"], reports["y"], from_compass(reports["heading_deg"].astype(float)))


class Judge(Protocol):
    """The embedded monitor, or the real services in its place."""

    def advance(self, clock_s: float, reports: Reports) -> Verdicts:
        """Take the reports that arrived up to this time, and judge the windows that it closes."""

    def close(self) -> None: ...


class Monitor:
    def __init__(self, watch: Watch, first_window: int = 0) -> None:
        self._watch = watch
        self.detector = Detector(watch.settings, len(watch.regions), baseline=watch.baseline)
        self._open: dict[int, list[tuple[Reports, Ints]]] = defaultdict(list)
        self._next = first_window

    def advance(self, clock_s: float, reports: Reports) -> Verdicts:
        window, region = self._watch.windows.assign(reports), self._watch.locate(reports)
        usable = (window >= self._next) & (region >= 0)
        for number in np.unique(window[usable]).tolist():
            rows = np.flatnonzero(usable & (window == number))
            self._open[number].append((reports.take(rows), region[rows]))
        verdicts = [np.empty(0, VERDICT)]
        while self._next < self._watch.windows.closed_by(clock_s):
            parts, regions = zip(*self._open.pop(self._next, [(reports[:0], region[:0])]), strict=True)
            verdicts.append(self.detector.judge(self._next, np.concatenate(parts), np.concatenate(regions)))
            self._next += 1
        return np.concatenate(verdicts)

    def close(self) -> None:
        pass


def judge_for(watch: Watch) -> Judge:
    if watch.settings.broker is None:
        return Monitor(watch)
    from roadcast.infrastructure.pipeline.lockstep import RemoteMonitor

    return RemoteMonitor(watch)
