"""Assembles what the keys `violations`, `intersections` and `pseudonyms` switch on."""

from collections.abc import Mapping

from roadcast.base.arrays import Rows
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.violators import ViolationSettings, Violators
from roadcast.cosim.world import World
from roadcast.experiments.scenario import Scenario
from roadcast.v2x.behaviour import Context, Service


class Violations(Service):
    name = "violations"

    def __init__(self, settings: ViolationSettings, world: World, sumo: Connection) -> None:
        self._settings, self._world, self._sumo = settings, world, sumo
        self._count = 0

    def start(self, sim: Context) -> None:
        self._violators = Violators(
            self._settings, self._sumo, sim.clock, sim.fleet, sim.network, self._world, sim.draws
        )

    def on_enter(self, sim: Context, rows: Rows) -> None:
        self._count += self._violators.choose(rows) * sim.clock.measuring

    def step(self, sim: Context) -> None:
        self._violators.hide()

    def metrics(self) -> Mapping[str, float | None]:
        return {"violators": self._count}


def built_in(scenario: Scenario, world: World, sumo: Connection) -> list[Service]:
    return [Violations(scenario.violations, world, sumo)] if scenario.violations.any else []
