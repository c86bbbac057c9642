"""Hides from SUMO's all-seeing drivers what their vehicles have missed."""

from collections.abc import Callable
from dataclasses import dataclass

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection

_STRATEGIC, _SPEED_GAIN = 0b11, 0b110000  # bits of SUMO's lane-change mode
_LOOKAHEAD_M = 300.0
_SWERVE_MS = 1000  # SUMO changes lane in one step; a real vehicle needs about this long to clear an obstacle
_MEMORY_MS = 3000


@dataclass
class _Blind:
    own_mode: int
    mode: int
    hidden: str = ""
    last_missed_ms: int = 0
    swerves_at_ms: int = 0


class Blindness:
    """Ignoring a leader stops a vehicle from braking for it. To stop it steering around, its lane changes are cut."""

    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, bodies: Callable[[int], list[str]]) -> None:
        self._vehicle, self._clock, self._fleet, self._bodies = sumo.api.vehicle, clock, fleet, bodies
        self._blind: dict[int, _Blind] = {}

    def missed_lately(self, row: int) -> bool:
        return row in self._blind

    def send(self, missed: dict[int, list[int]]) -> None:
        now = self._clock.now_ms
        for row in self._fleet.left.tolist():
            self._blind.pop(row, None)
        for row in sorted(self._blind.keys() | missed.keys()):
            name = self._fleet.ids[row]
            if self._fleet["wrecked"][row]:
                self._blind.pop(row, None)
                continue
            if row not in self._blind:
                mode = self._vehicle.getLaneChangeMode(name)
                self._blind[row] = _Blind(mode, mode)
            blind = self._blind[row]
            others = {body: other for other in missed.get(row, ()) for body in self._bodies(other)}
            if (hidden := " ".join(sorted(others))) != blind.hidden:
                self._vehicle.setParameter(name, "carFollowModel.ignoreIDs", hidden)
                self._vehicle.setParameter(name, "junctionModel.ignoreIDs", hidden)
                blind.hidden = hidden

            mode = blind.mode if now < blind.swerves_at_ms else blind.own_mode
            if others:
                blind.last_missed_ms = now
                leader = (self._vehicle.getLeader(name, _LOOKAHEAD_M) or ("",))[0]
                if leader in others:
                    # Changes that follow the route stay, unless SUMO would use them to pass what stands in the lane.
                    standing = self._vehicle.getSpeed(leader) < 0.1
                    mode = blind.own_mode & ~(_SPEED_GAIN | _STRATEGIC if standing else _SPEED_GAIN)
                    blind.swerves_at_ms = now + self._clock.step_ms + _SWERVE_MS
            if mode != blind.mode:
                self._vehicle.setLaneChangeMode(name, mode)
                blind.mode = mode
            if now - blind.last_missed_ms > _MEMORY_MS and mode == blind.own_mode:
                del self._blind[row]
