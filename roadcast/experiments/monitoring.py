"""Assembles the monitor for a run: the vehicles' reporting, the server, and its scoring against the truth."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from roadcast.agents.reporting import Reporting
from roadcast.cosim.recorder import Column
from roadcast.experiments.scoring import Score, Truth
from roadcast.infrastructure.server import Monitoring
from roadcast.v2x.behaviour import Context, Service

if TYPE_CHECKING:
    from roadcast.cosim.world import World
    from roadcast.experiments.scenario import Scenario


def built_in(scenario: Scenario, world: World, folder: Path) -> list[Service]:
    settings = scenario.monitor
    monitoring = Monitoring(settings, folder)
    if not settings.enabled:
        return [monitoring]
    own_columns = {metric.name: metric.column or metric.name for metric in settings.detector.metrics}
    return [
        Reporting(settings.reports, settings.detector.window_s, own_columns),
        monitoring,
        Scoring(monitoring, world),
    ]


class Scoring(Service):
    name = "monitor_scoring"

    def __init__(self, monitoring: Monitoring, world: World) -> None:
        self._monitoring, self._world = monitoring, world
        self._score: Score | None = None

    def start(self, sim: Context) -> None:
        if not hasattr(self._monitoring, "watch"):  # a service of the user's has taken the monitor's place
            return
        watch = self._monitoring.watch
        on_the_road = [event for event in self._world.events if event.settings.kind != "unit_outage"]
        truths = [Truth.of(event, sim.network, watch) for event in on_the_road]
        self._score = Score(watch, truths, sim.clock.warmup_ms / 1000)
        self._monitoring.listeners.append(self._score.add)
        self._table = sim.recorder.table(
            "detections",
            "Each event, and how the monitor's alerts followed it.",
            event=Column(str, "Its kind, and its place in the scenario's list."),
            start_s=Column(float, "When it began."),
            end_s=Column(float, "When it ended; missing if it lasted."),
            delay_s=Column(float, "From its start to the first alert in it on a metric that fits; missing if none."),
            alert_end_s=Column(float, "When the last such alert ended, or the run did."),
        )

    def finish(self, sim: Context) -> None:
        for truth in self._score.truths if self._score else ():
            self._table.add(
                event=truth.name,
                start_s=truth.start_s,
                end_s=truth.end_s if math.isfinite(truth.end_s) else None,
                delay_s=truth.delay_s,
                alert_end_s=truth.last_alert_s and min(truth.last_alert_s, sim.clock.now),
            )

    def metrics(self) -> Mapping[str, float | None]:
        return self._score.metrics() if self._score else {}
