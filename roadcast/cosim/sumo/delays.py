"""Counts the delay that SUMO forgives.

SUMO measures lost time against a vehicle's top speed and leaves out stops, so what our caps and stops cost would
vanish, and a behaviour that slows everybody would look free.
"""

from dataclasses import dataclass

import numpy as np

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.driving import Driving

_RECOVERY_MS = 40_000  # SUMO also forgives speeding up again, which takes a lorry about this long


@dataclass
class _Watch:
    counted_by_sumo: float
    speed_factor: float
    until_ms: int = 0


class Delays:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, driving: Driving) -> None:
        self._api, self._clock, self._fleet, self._driving = sumo.api, clock, fleet, driving
        self._watched: dict[int, _Watch] = {}
        fleet.add_column("unseen_delay", np.float64, 0.0)

    def watch(self) -> None:
        """After the step's commands: note who is held back."""
        fleet, vehicle = self._fleet, self._api.vehicle
        for row in np.flatnonzero((self._driving.capped | fleet["held"]) & fleet.alive).tolist():
            if row not in self._watched:
                self._watched[row] = _Watch(vehicle.getTimeLoss(fleet.ids[row]), vehicle.getSpeedFactor(fleet.ids[row]))
            self._watched[row].until_ms = self._clock.now_ms + _RECOVERY_MS

    def read(self) -> None:
        """After SUMO's step: add what was lost in it and that SUMO did not count."""
        fleet, vehicle = self._fleet, self._api.vehicle
        for row, watch in list(self._watched.items()):
            if not fleet.alive[row] or self._clock.now_ms > watch.until_ms:
                del self._watched[row]
                continue
            name, counted = fleet.ids[row], vehicle.getTimeLoss(fleet.ids[row])
            lost = self._clock.dt * bool(fleet["held"][row])
            if fleet.on_road[row] and not fleet.at_stop[row]:
                limit = self._api.lane.getMaxSpeed(vehicle.getLaneID(name)) * watch.speed_factor
                free = max(min(limit, self._driving.own_top_speed(row)), 1e-3)
                lost = self._clock.dt * max(1 - fleet.speed[row] / free, 0.0)
            fleet["unseen_delay"][row] += max(lost - (counted - watch.counted_by_sumo), 0.0)
            watch.counted_by_sumo = counted
