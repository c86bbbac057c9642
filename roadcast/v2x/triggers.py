"""What makes a vehicle raise a hazard warning by itself. It judges by its own row and its map alone."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely

from roadcast.base.arrays import Bools, Rows
from roadcast.cosim.fleet import Kind
from roadcast.maps.area import Area
from roadcast.v2x.behaviour import Context, Service
from roadcast.v2x.messages import Cause, Hazard
from roadcast.v2x.settings import WarningSettings

STANDING_M_S = 0.1
BRAKING_FROM_M_S = 5.0
"""Slower than this, the last jolt before a halt would count as hard braking."""
CLEAR_OF_TRAFFIC_M = 50.0
"""A vehicle that stands this far from the next junction, with nothing this near ahead, is not queueing."""


class UseCase(NamedTuple):
    area_m: float
    relevance_m: float
    validity_s: float
    repeat_s: float
    danger: float
    one_way: bool


USE_CASES = {
    Cause.HARD_BRAKING: UseCase(15, 500, 2, 0.5, 0.6, True),
    Cause.STOPPED_VEHICLE: UseCase(15, 1000, 30, 1, 0.7, True),
    Cause.LOST_GRIP: UseCase(50, 1000, 60, 2, 0.5, False),
}
"""The radii of relevance, and hard braking's validity, are those of Artery's use cases. The rest is our assumption."""


class WarningTriggers(Service):
    name = "warning_triggers"

    def __init__(self, settings: WarningSettings) -> None:
        self._settings = settings
        self._stopped: dict[int, Hazard] = {}

    def start(self, sim: Context) -> None:
        sim.fleet.add_column("_standing_since", np.float64, np.inf)
        sim.fleet.add_column("_braking_told_until", np.float64, 0.0)
        sim.fleet.add_column("_grip_told_until", np.float64, 0.0)
        self._edge_ends = shapely.get_coordinates(shapely.get_point(sim.network.shape, -1))

    def on_leave(self, sim: Context, rows: Rows) -> None:
        for row in rows.tolist():
            self._stopped.pop(row, None)

    def step(self, sim: Context) -> None:
        settings, fleet = self._settings, sim.fleet
        if settings.hard_braking_m_s2 is not None:
            rows = (fleet.acceleration < -settings.hard_braking_m_s2).nonzero()[0]
            if len(rows):
                self._warn_once(
                    sim, rows[fleet.speed[rows] > BRAKING_FROM_M_S], Cause.HARD_BRAKING, "_braking_told_until"
                )
        if not sim.clock.every(1.0):
            return
        if settings.lost_grip is not None:
            self._warn_of_grip(sim, np.flatnonzero((fleet["grip"] < settings.lost_grip) & (fleet.speed > STANDING_M_S)))
        if settings.stopped_s is not None:
            self._watch_standing(sim, settings.stopped_s)

    def _warn_once(self, sim: Context, rows: Rows, cause: Cause, told_until: str) -> None:
        fleet = sim.fleet
        for row in rows[
            fleet.connected[rows] & fleet.on_road[rows] & (fleet[told_until][rows] <= sim.clock.now)
        ].tolist():
            fleet[told_until][row] = _raise(sim, row, cause).expires

    def _warn_of_grip(self, sim: Context, rows: Rows) -> None:
        """Not where the vehicle has been warned of it already, or all who cross one patch would flood the channel."""
        fleet = sim.fleet
        for hazard, knowers in sim.v2x.hazards.active() if len(rows) else ():
            if hazard.cause == Cause.LOST_GRIP:
                rows = rows[~(np.isin(rows, knowers) & hazard.area.contains(fleet.x[rows], fleet.y[rows]))]
        self._warn_once(sim, rows, Cause.LOST_GRIP, "_grip_told_until")

    def _watch_standing(self, sim: Context, patience_s: float) -> None:
        fleet, now = sim.fleet, sim.clock.now
        standing = (fleet.speed < STANDING_M_S) & fleet.connected & fleet.on_road & ~fleet.at_stop
        rows = np.flatnonzero(standing & (fleet.kind != Kind.ROADSIDE_UNIT.value))
        standing[:] = False
        standing[rows] = self._not_queueing(sim, rows)
        since = fleet["_standing_since"]
        since[:] = np.where(standing, np.minimum(since, now), np.inf)
        for row in [row for row in self._stopped if not standing[row]]:
            hazard = self._stopped.pop(row)
            sim.v2x.warn(row, replace(hazard, version=hazard.version + 1, cancelled=True))
        validity_s = USE_CASES[Cause.STOPPED_VEHICLE].validity_s
        for row in np.flatnonzero(since <= now - patience_s).tolist():
            if row not in self._stopped:
                self._stopped[row] = _raise(sim, row, Cause.STOPPED_VEHICLE)
            elif (hazard := self._stopped[row]).expires - now < validity_s / 2:
                self._stopped[row] = replace(hazard, version=hazard.version + 1, expires=now + validity_s)
                sim.v2x.warn(row, self._stopped[row])

    def _not_queueing(self, sim: Context, rows: Rows) -> Bools:
        fleet = sim.fleet
        hazard_lights = (fleet["stop_order"][rows] > 0) | (fleet.kind[rows] == Kind.OTHER.value)
        x, y = self._edge_ends[fleet.edge[rows]].T
        mid_road = (np.hypot(x - fleet.x[rows], y - fleet.y[rows]) > CLEAR_OF_TRAFFIC_M) & (fleet.edge[rows] >= 0)
        clear_ahead = fleet["has_sensors"][rows] & (fleet["obstacle_distance"][rows] > CLEAR_OF_TRAFFIC_M)
        result: Bools = hazard_lights | (mid_road & (clear_ahead | (fleet["speed_cap"][rows] < STANDING_M_S)))
        return result


def _raise(sim: Context, row: int, cause: Cause) -> Hazard:
    case, now, v2x = USE_CASES[cause], sim.clock.now, sim.v2x
    x, y = sim.fleet.x.item(row), sim.fleet.y.item(row)
    hazard = Hazard(
        v2x.pseudonym(row),
        v2x.new_sequence(),
        cause,
        Area.circle(x, y, case.area_m, sim.fleet.heading.item(row) if case.one_way else None),
        Area.circle(x, y, case.relevance_m),
        detected=now,
        expires=now + case.validity_s,
        danger=case.danger,
        repeat_s=case.repeat_s,
    )
    v2x.warn(row, hazard)
    return hazard
