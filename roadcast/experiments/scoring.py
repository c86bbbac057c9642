"""Scores the monitor's verdicts against the events that really took place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from roadcast.base.arrays import Bools
from roadcast.infrastructure.detection.verdicts import Change, State, Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.maps.area import Area
from roadcast.maps.network import Network
from roadcast.maps.region_cutting import approaches

if TYPE_CHECKING:
    from roadcast.cosim.world import PlacedEvent

AFTERMATH_S = 120.0
"""How long an event's queue, and the alert's own effects, may outlast it without an alert being false."""
_LEAST_OVERLAP_M = 5.0
_NO_SIGN_OF = {
    "glare": ("speed",),
    "darkness": ("speed",),
    "sensor_fault": ("speed",),
    "ice": ("objects",),
    "stopped_vehicle": ("objects",),
    "crossing": ("objects",),
}
"""An alert on one of these metrics says the wrong thing about such an event, so it does not count as its detection."""


@dataclass
class Truth:
    """One event, and what the monitor made of it."""

    name: str
    kind: str
    start_s: float
    end_s: float
    inside: Bools
    """By region: whether some of its road is in the event's area."""
    near: Bools
    """The same with the approaches, where the event's queue forms."""
    delay_s: float | None = None
    """From its start to the first fitting alert inside it."""
    last_alert_s: float | None = None
    """The end of the last window in which such an alert still stood."""

    @classmethod
    def of(cls, placed: PlacedEvent, network: Network, watch: Watch) -> Truth:
        event, around = placed.settings, approaches(network, placed.area, watch.settings.approach_m)
        inside, near = (_touched(area, network, watch) for area in (placed.area, around))
        return cls(placed.name, event.kind, event.start, event.end or math.inf, inside, near)


def _touched(area: Area, network: Network, watch: Watch) -> Bools:
    # An event on one lane of a wide road may miss the edge's centre line.
    spans = network.spans(area) or network.spans(Area(area.shape.buffer(10), area.heading, area.spread))
    edges, low, high = np.array([(edge, *span) for edge in spans for span in spans[edge]]).reshape(-1, 3).T
    inset = np.minimum(_LEAST_OVERLAP_M, (high - low) / 2)
    along = np.linspace(low + inset, high - inset, 25).ravel()
    touched = np.zeros(len(watch.regions) + 1, bool)
    if len(along):
        touched[watch.regions.locate(*network.pose(np.tile(edges, 25), along))] = True
    return touched[:-1]


class Score:
    """False alarms are counted in the region-windows that were judged, and were not near an event."""

    def __init__(self, watch: Watch, truths: Sequence[Truth], warmup_s: float) -> None:
        self._watch, self._warmup_s, self.truths = watch, warmup_s, truths
        self._metrics = np.array([metric.name for metric in watch.settings.detector.all_metrics])
        self.quiet_windows = self.false_windows = self.false_alerts = 0

    def add(self, verdicts: Verdicts) -> None:
        time_s = self._watch.windows.closing_s(verdicts["window"])
        region, state = verdicts["region"], verdicts["state"]
        alerted, quiet = state == State.FRUSTRATING, (state != State.UNKNOWN) & (time_s >= self._warmup_s)
        for truth in self.truths:
            # A window that ended before the event began cannot have seen it.
            begun = (time_s - self._watch.settings.detector.lateness_s > truth.start_s) & (
                time_s <= truth.end_s + AFTERMATH_S
            )
            quiet &= ~(begun & (truth.near | truth.inside)[region])
            fitting = ~np.isin(self._metrics, _NO_SIGN_OF.get(truth.kind, ()))[verdicts["metric"]]
            if (found := alerted & begun & fitting & truth.inside[region]).any():
                if truth.delay_s is None:
                    truth.delay_s = float(time_s[found].min() - truth.start_s)
                truth.last_alert_s = float(time_s[found].max() + self._watch.settings.detector.window_s)
        cell = verdicts["window"] * len(self._watch.regions) + region
        self.quiet_windows += len(np.unique(cell[quiet]))
        self.false_windows += len(np.unique(cell[quiet & alerted]))
        self.false_alerts += int((quiet & (verdicts["change"] == Change.RAISED)).sum())

    @property
    def quiet_hours(self) -> float:
        return self.quiet_windows * self._watch.settings.detector.window_s / 3600

    def metrics(self) -> dict[str, float | None]:
        delays = [truth.delay_s for truth in self.truths if truth.delay_s is not None]
        return {
            "events_detected": len(delays),
            "events_missed": len(self.truths) - len(delays),
            "detection_delay_s": float(np.median(delays)) if delays else None,
            "false_alerts": self.false_alerts,
            "false_alarm_rate": self.false_windows / self.quiet_windows if self.quiet_windows else None,
        }
