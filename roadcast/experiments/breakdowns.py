"""Runs vehicles' faults and self-tests in a simulation."""

from collections.abc import Mapping

import numpy as np

from roadcast.cosim.faults import Faults, FaultSettings
from roadcast.cosim.world import World
from roadcast.sensing.self_tests import SelfTests
from roadcast.v2x.behaviour import Context, Service


class Breakdowns(Service):
    name = "breakdowns"

    def __init__(self, settings: FaultSettings, world: World) -> None:
        self._settings, self._world = settings, world

    def start(self, sim: Context) -> None:
        self._faults = Faults(self._settings, sim.clock, sim.fleet, self._world, sim.draws, sim.recorder)
        self._self_tests = SelfTests(self._settings, sim.clock, sim.fleet, self._faults, sim.draws)

    def step(self, sim: Context) -> None:
        self._faults.update()
        self._self_tests.update()
        if len(stranded := self._faults.stranded):
            # The world's limit halts them. The wish makes them obstacles that SUMO drives around and never teleports.
            sim.arbiter.limit_speed(stranded, 0, np.ceil(sim.clock.now + sim.clock.dt) + 1, "no energy")

    def metrics(self) -> Mapping[str, float | None]:
        return self._faults.counts
