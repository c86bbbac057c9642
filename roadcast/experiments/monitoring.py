"""Assembles the monitor for a run: the vehicles' reporting, the server, and its scoring against the truth."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from roadcast.agents.reporting import Reporting
from roadcast.experiments.scoring import REGIONAL_KINDS, Score, Truth, record_roads
from roadcast.infrastructure.monitor import Watch
from roadcast.infrastructure.server import Monitoring
from roadcast.infrastructure.watching import cut_regions, digest_of, watch_over
from roadcast.maps.network import Network
from roadcast.maps.sources import prepare_roads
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


def watch_for(scenario: Scenario) -> tuple[Watch, Network]:
    """What a run of this scenario would watch over, for the services that take the embedded detector's place."""
    network = Network(prepare_roads(scenario.map)[0])
    regions = cut_regions(network, scenario.monitor.regions)
    return watch_over(regions, scenario.monitor, scenario.warmup, digest_of(network)), network


class Scoring(Service):
    name = "monitor_scoring"

    def __init__(self, monitoring: Monitoring, world: World) -> None:
        self._monitoring, self._world = monitoring, world
        self._score: Score | None = None

    def start(self, sim: Context) -> None:
        if not hasattr(self._monitoring, "watch"):  # a service of the user's has taken the monitor's place
            return
        watch = self._monitoring.watch
        regional = [event for event in self._world.events if event.settings.kind in REGIONAL_KINDS]
        truths = [Truth.of(event, sim.network, watch.settings.approach_m) for event in regional]
        record_roads(sim.recorder, truths)
        self._score = Score(watch, truths, sim.clock.warmup_ms / 1000)
        self._monitoring.listeners.append(self._score.add)

    def finish(self, sim: Context) -> None:
        if self._score:
            self._score.record(sim.recorder, sim.clock.now)

    def metrics(self) -> Mapping[str, float | None]:
        return self._score.metrics() if self._score else {}
