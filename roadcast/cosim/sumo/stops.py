"""Brings vehicles to rest and lets them go again: emergency stops, pulling over, and standing in the lane."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from roadcast.cosim.arbiter import GENTLE_BRAKING, Stop
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.mirror import Mirror
from roadcast.maps.network import Network

FOREVER_S = 1e7
UNCHECKED_SPEED = 0b11010  # SUMO's speed mode without its own safe speed and its limit on braking
_PARKING = 1
_AT_REST = 0.01  # m/s
_RETRY_S = 1.0


@dataclass
class _Halt:
    order: Stop
    speed_mode: int | None = None
    """The mode to restore, while we dictate the speed."""
    place: tuple[str, float, int] | None = None
    """The edge, position and lane of the stop that we gave SUMO."""


def stop_in_place(sumo: Connection, name: str) -> tuple[str, float, int] | None:
    """Make a standing vehicle a stopped one, which SUMO never teleports and others drive around."""
    vehicle = sumo.api.vehicle
    place = vehicle.getRoadID(name), vehicle.getLanePosition(name), vehicle.getLaneIndex(name)
    try:
        vehicle.setStop(name, *place, FOREVER_S)
    except sumo.refused:
        return None
    return place


class Stops:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, network: Network, mirror: Mirror) -> None:
        self._sumo, self._clock, self._fleet, self._network, self._mirror = sumo, clock, fleet, network, mirror
        self._vehicle: Any = sumo.api.vehicle
        self._halts: dict[int, _Halt] = {}

    def send(self) -> None:
        fleet = self._fleet
        for row in fleet.left.tolist():
            self._halts.pop(row, None)
        wanted = ((fleet["stop_order"] > 0) | (fleet["speed_cap"] == 0)) & (fleet.kind == Kind.MOTOR_VEHICLE)
        wanted &= fleet.alive & ~fleet["wrecked"] & ~fleet["driven_outside"]
        for row, halt in list(self._halts.items()):
            if fleet["wrecked"][row]:
                del self._halts[row]
            # One that has pulled over is already at rest, whatever kind of stop is wished for next.
            elif not wanted[row] or (halt.order != fleet["stop_order"][row] and fleet.on_road[row]):
                self._release(row, self._halts.pop(row))
        for row in np.flatnonzero(wanted).tolist():
            halt = self._halts.setdefault(row, _Halt(Stop(fleet["stop_order"][row])))
            if halt.place is None and fleet.on_road[row]:
                self._bring_to_rest(row, halt)
                fleet["held"][row] = halt.place is not None or halt.speed_mode is not None

    def _bring_to_rest(self, row: int, halt: _Halt) -> None:
        name, speed = self._fleet.ids[row], float(self._fleet.speed[row])
        if halt.order == Stop.PULL_OVER:
            halt.place = self._pull_over(row)
            return
        if halt.order == Stop.EMERGENCY:
            if halt.speed_mode is None:
                halt.speed_mode = self._vehicle.getSpeedMode(name)
                self._vehicle.setSpeedMode(name, UNCHECKED_SPEED)
            self._vehicle.setSpeed(name, max(speed - self._vehicle.getEmergencyDecel(name) * self._clock.dt, 0.0))
        if speed < _AT_REST and self._clock.every(_RETRY_S) and not self._vehicle.isStopped(name):
            halt.place = stop_in_place(self._sumo, name)

    def _pull_over(self, row: int) -> tuple[str, float, int] | None:
        """Park beside the outer lane, at the first place that gentle braking reaches."""
        name, speed, length = self._fleet.ids[row], self._fleet.speed[row], self._fleet.length[row]
        edges, along_m = self._mirror.progress(row)
        vehicle_class = self._mirror.vehicle_class(row)
        position = along_m + speed * (1 + self._clock.dt) + speed**2 / (2 * GENTLE_BRAKING) + 1
        for edge in edges:
            edge_id = self._network.edge_ids[edge]
            lanes = [
                lane.getIndex() for lane in self._network.net.getEdge(edge_id).getLanes() if lane.allows(vehicle_class)
            ]
            if lanes and max(position, length) < self._network.length[edge]:
                place = edge_id, float(max(position, length)), lanes[0]
                try:
                    self._vehicle.setStop(name, *place, FOREVER_S, _PARKING)
                except self._sumo.refused:
                    pass
                else:
                    return place
            position -= self._network.length[edge]
        return None

    def _release(self, row: int, halt: _Halt) -> None:
        name = self._fleet.ids[row]
        self._fleet["held"][row] = False
        if halt.speed_mode is not None:
            self._vehicle.setSpeed(name, -1)
            self._vehicle.setSpeedMode(name, halt.speed_mode)
        for index, stop in enumerate(self._vehicle.getStops(name) if halt.place else ()):
            if stop.duration > FOREVER_S / 2:
                if index == 0 and self._vehicle.isStopped(name):
                    self._vehicle.resume(name)
                else:
                    self._vehicle.replaceStop(name, index, "")
                break
