"""Counts the delay that SUMO forgives.

SUMO measures lost time against a vehicle's top speed and leaves out stops, so what our caps and stops cost would
vanish, and a behaviour that slows everybody would look free.
"""

import numpy as np

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.driving import Driving

_RECOVERY_MS = 40_000  # SUMO also forgives speeding up again, which takes a lorry about this long


class Delays:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, driving: Driving) -> None:
        self._api, self._clock, self._fleet, self._driving = sumo.api, clock, fleet, driving
        fleet.add_column("unseen_delay", np.float64, 0.0)
        fleet.add_column("_watched_until_ms", np.int64, -1)
        for name in ("_counted_by_sumo", "_speed_factor", "_own_top_speed"):
            fleet.add_column(name, np.float64, 0.0)
        self._last_until_ms = -1

    def watch(self) -> None:
        """After the step's commands: note who is held back."""
        fleet, vehicle, now_ms = self._fleet, self._api.vehicle, self._clock.now_ms
        if not len(rows := np.flatnonzero((self._driving.capped | fleet["held"]) & fleet.alive)):
            return
        for row in rows[fleet["_watched_until_ms"][rows] < now_ms].tolist():
            fleet["_counted_by_sumo"][row] = vehicle.getTimeLoss(fleet.ids[row])
            fleet["_speed_factor"][row] = vehicle.getSpeedFactor(fleet.ids[row])
            fleet["_own_top_speed"][row] = self._driving.own_top_speed(row)
        fleet["_watched_until_ms"][rows] = self._last_until_ms = now_ms + _RECOVERY_MS

    def read(self) -> None:
        """After SUMO's step: add what was lost in it and that SUMO did not count."""
        fleet, vehicle, clock = self._fleet, self._api.vehicle, self._clock
        if clock.now_ms > self._last_until_ms:
            return
        rows = np.flatnonzero(fleet.alive & (fleet["_watched_until_ms"] >= clock.now_ms))
        counted = np.fromiter(map(vehicle.getTimeLoss, fleet.names(rows)), np.float64, len(rows))
        lost, under_way = clock.dt * fleet["held"][rows], fleet.on_road[rows] & ~fleet.at_stop[rows]
        driving = rows[under_way]
        lanes = map(vehicle.getLaneID, fleet.names(driving))
        limit = np.fromiter(map(self._api.lane.getMaxSpeed, lanes), np.float64, len(driving))
        free = np.maximum(np.minimum(limit * fleet["_speed_factor"][driving], fleet["_own_top_speed"][driving]), 1e-3)
        lost[under_way] = clock.dt * np.maximum(1 - fleet.speed[driving] / free, 0.0)
        fleet["unseen_delay"][rows] += np.maximum(lost - (counted - fleet["_counted_by_sumo"][rows]), 0.0)
        fleet["_counted_by_sumo"][rows] = counted
