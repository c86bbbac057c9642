"""The embedded monitor: a stream of reports in, a stream of verdicts out."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from roadcast.base.arrays import Ints
from roadcast.infrastructure.detection.detector import Baseline, Detector
from roadcast.infrastructure.detection.verdicts import VERDICT, Verdicts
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
        self.dropped: Counter[str] = Counter()
        """Reports that were `stale`, or `outside` every region."""

    def advance(self, clock_s: float, reports: Reports) -> Verdicts:
        window, region = self._watch.windows.assign(reports), self._watch.locate(reports)
        timely = window >= self._next
        usable = timely & (region >= 0)
        self.dropped.update(stale=int((~timely).sum()), outside=int((timely & ~usable).sum()))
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
