"""Scores the monitor's verdicts against the events that really took place."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from roadcast.base.arrays import Bools, Floats
from roadcast.cosim.recorder import Column, Recorder
from roadcast.infrastructure.detection.verdicts import Change, State, Verdicts
from roadcast.infrastructure.monitor import Watch
from roadcast.maps.area import Area
from roadcast.maps.network import Network
from roadcast.maps.region_cutting import approaches

if TYPE_CHECKING:
    from roadcast.cosim.world import PlacedEvent

AFTERMATH_S = 120.0
"""How long an event's queue, and the alert's own effects, may outlast it without an alert being false."""
_SPACING_M = 20.0
_EVENT = Column(str, "Its kind, and its place in the scenario's list.")
_NO_SIGN_OF = {
    "glare": ("speed",),
    "darkness": ("speed",),
    "sensor_fault": ("speed",),
    "ice": ("objects",),
    "stopped_vehicle": ("objects",),
    "crossing": ("objects",),
    "fog": (),
    "road_works": (),
}
"""An alert on one of these metrics says the wrong thing about such an event, so it does not count as its detection."""
REGIONAL_KINDS = frozenset(_NO_SIGN_OF)
"""The events that are scored. One vehicle's breakdown is not an anomaly of a region."""


@dataclass
class Truth:
    """One event, and what the monitor made of it."""

    name: str
    kind: str
    start_s: float
    end_s: float
    inside: Floats
    """Rows of (x, y, heading) along the roads in the event's area."""
    near: Floats
    """The same along their approaches, where a queue forms."""
    delay_s: float | None = None
    """From its start to the first fitting alert inside it."""
    last_alert_s: float | None = None
    """When the last such alert ended."""

    @classmethod
    def of(cls, placed: PlacedEvent, network: Network, approach_m: float) -> Truth:
        event, area = placed.settings, placed.area
        # An event on one lane of a wide road may miss the edge's centre line.
        if not network.spans(area):
            area = Area(area.shape.buffer(10), area.heading, area.spread)
        inside, near = (_along_roads(part, network) for part in (area, approaches(network, area, approach_m)))
        return cls(placed.name, event.kind, event.start, event.end or math.inf, inside, near)


def _along_roads(area: Area, network: Network) -> Floats:
    places = [
        (edge, low + (high - low) * (i + 0.5) / count)
        for edge, spans in network.spans(area).items()
        for low, high in spans
        for count in [math.ceil((high - low) / _SPACING_M)]
        for i in range(count)
    ]
    return np.column_stack(network.pose(*np.array(places).T)) if places else np.empty((0, 3))


def record_roads(recorder: Recorder, truths: Sequence[Truth]) -> None:
    table = recorder.table(
        "event_roads",
        "Points along the roads in and before each event. With them a replay is scored without the map.",
        event=_EVENT,
        inside=Column(bool, "In the event's area, and not merely on an approach to it."),
        x=Column(float, "Map metres."),
        y=Column(float, "Map metres."),
        heading_rad=Column(float, "The direction of travel, anticlockwise from east."),
    )
    for truth in truths:
        for inside, (x, y, heading) in ((True, truth.inside.T), (False, truth.near.T)):
            table.add(event=truth.name, inside=inside, x=x, y=y, heading_rad=heading)


def read_truths(folder: Path) -> list[Truth]:
    roads, events = (pd.read_parquet(folder / f"{name}.parquet") for name in ("event_roads", "detections"))
    points, inside = roads[["x", "y", "heading_rad"]].to_numpy(), roads["inside"].to_numpy(bool)
    return [
        Truth(name, kind, start_s, end_s, points[own & inside], points[own & ~inside])
        for name, kind, start_s, end_s in events[["event", "kind", "start_s", "end_s"]].fillna(math.inf).to_numpy()
        for own in [(roads["event"] == name).to_numpy()]
    ]


class Score:
    """False alarms are counted in the region-windows that were judged, and were not near an event."""

    def __init__(self, watch: Watch, truths: Sequence[Truth], warmup_s: float) -> None:
        self._watch, self._warmup_s, self.truths = watch, warmup_s, truths
        self._metrics = np.array([metric.name for metric in watch.settings.detector.all_metrics])
        self._inside = [self._holding(truth.inside) for truth in truths]
        self._near = [self._holding(np.vstack([truth.inside, truth.near])) for truth in truths]
        self.quiet_windows = self.false_windows = self.false_alerts = 0

    def add(self, verdicts: Verdicts) -> None:
        time_s = self._watch.windows.closing_s(verdicts["window"])
        region, state = verdicts["region"], verdicts["state"]
        alerted, quiet = state == State.FRUSTRATING, (state != State.UNKNOWN) & (time_s >= self._warmup_s)
        for truth, inside, near in zip(self.truths, self._inside, self._near, strict=True):
            # A window that ended before the event began cannot have seen it.
            begun = (time_s - self._watch.settings.detector.lateness_s > truth.start_s) & (
                time_s <= truth.end_s + AFTERMATH_S
            )
            quiet &= ~(begun & near[region])
            fitting = ~np.isin(self._metrics, _NO_SIGN_OF[truth.kind])[verdicts["metric"]]
            if (found := alerted & begun & fitting & inside[region]).any():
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

    def record(self, recorder: Recorder, end_s: float) -> None:
        table = recorder.table(
            "detections",
            "Each event, and how the monitor's alerts followed it.",
            event=_EVENT,
            kind=Column(str, "The kind of event."),
            start_s=Column(float, "When it began."),
            end_s=Column(float, "When it ended; missing if it lasted."),
            delay_s=Column(float, "From its start to the first alert in it on a metric that fits; missing if none."),
            alert_end_s=Column(float, "When the last such alert ended, or the run did."),
        )
        for truth in self.truths:
            table.add(
                event=truth.name,
                kind=truth.kind,
                start_s=truth.start_s,
                end_s=truth.end_s if math.isfinite(truth.end_s) else None,
                delay_s=truth.delay_s,
                alert_end_s=truth.last_alert_s and min(truth.last_alert_s, end_s),
            )

    def _holding(self, points: Floats) -> Bools:
        """Which regions hold one of the points."""
        return np.isin(np.arange(len(self._watch.regions)), self._watch.regions.locate(*points.T))
