"""Assembles CARLA's part of a run: the bridge, perception from its sensors, and the overlays."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely

from roadcast.base.arrays import Rows
from roadcast.cosim.arbiter import Arbiter
from roadcast.cosim.carla.bridge import Bridge
from roadcast.cosim.carla.link import Link
from roadcast.cosim.carla.orders import Colour, Point
from roadcast.cosim.fleet import Kind
from roadcast.cosim.recorder import Recorder
from roadcast.cosim.sumo.coupler import Coupler
from roadcast.sensing.carla_perception import CarlaPerception
from roadcast.sensing.sensors import Sensors
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Hazard

if TYPE_CHECKING:
    from roadcast.experiments.simulation import Simulation

_LEVEL_COLOURS = [(230, 230, 230), (230, 230, 230), (250, 210, 60), (90, 200, 255), (90, 230, 120)]
_ALERT, _WARNING, _MESSAGE = (255, 40, 40), (255, 150, 0), (200, 120, 255)
_SIGHT_M = 200.0
_LABEL_M, _OUTLINE_M = 2.5, 0.5  # above the road
_SHOWN_S = 1.0


class Carla(Service):
    """It runs after all other services, and draws what they decided for the next tick."""

    name = "carla"

    def __init__(
        self,
        model: Simulation,
        coupler: Coupler,
        arbiter: Arbiter,
        built_in: Sensors,
        recorder: Recorder,
        folder: Path,
        cleanup: ExitStack,
    ) -> None:
        settings, clock, fleet, world = model.settings.carla, model.clock, model.fleet, model.world
        link = cleanup.enter_context(Link(settings))
        self.bridge = bridge = Bridge(
            settings,
            link,
            model.sumo,
            coupler,
            clock,
            fleet,
            model.network,
            world,
            arbiter,
            recorder,
            folder,
            model.settings.passive,
        )
        cleanup.callback(bridge.close)
        self.perception = CarlaPerception(settings, built_in, bridge.rigs.carriers, bridge.frame, clock, fleet, world)
        self._coupler, self._overlays = coupler, settings.view.overlays

    def join(self, phases: list[Callable[[], object]]) -> None:
        phases.insert(phases.index(self._coupler.read) + 1, self.bridge.exchange)
        phases.insert(phases.index(self._coupler.send) + 1, self.bridge.send)

    def step(self, sim: Context) -> None:
        if not self._overlays:
            return
        fleet, order = sim.fleet, self.bridge.order
        rows = self._in_sight(sim, np.flatnonzero(fleet.kind == Kind.MOTOR_VEHICLE))
        for point, level in zip(self._above(sim, rows), fleet.level[rows].tolist(), strict=True):
            order.labels.append((point, f"L{level}", _LEVEL_COLOURS[level]))
        for hazard, receivers in sim.v2x.hazards.received:
            self._flag(sim, receivers, _WARNING if hazard.origin else _ALERT)
        for _, receivers in sim.v2x.messages:
            self._flag(sim, receivers, _MESSAGE)
        if sim.clock.every(_SHOWN_S):
            for hazard in {hazard.event: hazard for hazard, _ in sim.v2x.hazards.active()}.values():
                self._outline(hazard)

    def metrics(self) -> Mapping[str, float | None]:
        return self.bridge.metrics()

    def _in_sight(self, sim: Context, rows: Rows) -> Rows:
        fleet, followed = sim.fleet, self.bridge.spectator.row
        rows = rows[fleet["carla_actor"][rows] > 0]
        if followed is not None:
            rows = rows[np.hypot(fleet.x[rows] - fleet.x[followed], fleet.y[rows] - fleet.y[followed]) < _SIGHT_M]
        return rows

    def _above(self, sim: Context, rows: Rows) -> list[Point]:
        z = self.bridge.terrain.under(rows)[0] + _LABEL_M
        return list(map(self.bridge.frame.point, sim.fleet.x[rows].tolist(), sim.fleet.y[rows].tolist(), z.tolist()))

    def _flag(self, sim: Context, receivers: Rows, colour: Colour) -> None:
        """A post where each of them was when the message came."""
        for x, y, z in self._above(sim, self._in_sight(sim, receivers)):
            self.bridge.order.lines.append(((x, y, z), (x, y, z + _LABEL_M), colour, _SHOWN_S))

    def _outline(self, hazard: Hazard) -> None:
        frame, terrain = self.bridge.frame, self.bridge.terrain
        colour = _WARNING if hazard.origin else _ALERT
        for ring in shapely.get_rings(shapely.get_parts(hazard.area.shape.simplify(0.5))):
            corners = [frame.point(x, y, terrain.height(x, y) + _OUTLINE_M) for x, y in ring.coords]
            self.bridge.order.lines += [(start, end, colour, _SHOWN_S) for start, end in pairwise(corners)]
