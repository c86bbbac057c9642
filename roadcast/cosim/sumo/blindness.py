"""Hides from SUMO's all-seeing drivers what their vehicles have missed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection

_STRATEGIC, _SPEED_GAIN = 0b11, 0b110000  # bits of SUMO's lane-change mode
_PASSES_INSIDE = "laneChangeModel.lcOvertakeRight"
_MUCH_SLOWER = 5.0  # m/s
_LOOKAHEAD_M = 300.0
_SWERVE_MS = 1000  # SUMO changes lane in one step; a real vehicle needs about this long to clear an obstacle
_MEMORY_MS = 3000


@dataclass
class _Blind:
    own_mode: int
    mode: int
    hidden: str = ""
    own_passing: str | None = None
    """The value to restore, while we let it pass on the inside."""
    last_missed_ms: int = 0
    swerves_at_ms: int = 0


class Blindness:
    """Ignoring a leader only stops car-following. SUMO's lane-change model has to be kept from reacting too."""

    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, bodies: Callable[[int], list[str]]) -> None:
        self._vehicle, self._clock, self._fleet, self._bodies = sumo.api.vehicle, clock, fleet, bodies
        self._blind: dict[int, _Blind] = {}
        self._refused = sumo.refused

    def missed_lately(self, row: int) -> bool:
        return row in self._blind

    def send(self, missed: dict[int, list[int]]) -> None:
        fleet, now = self._fleet, self._clock.now_ms
        for row in sorted(self._blind.keys() | missed.keys()):
            if fleet["wrecked"][row] or not fleet.alive[row]:
                self._blind.pop(row, None)
                continue
            name, others = fleet.ids[row], missed.get(row, [])
            if row not in self._blind:
                mode = self._vehicle.getLaneChangeMode(name)
                self._blind[row] = _Blind(mode, mode)
            blind = self._blind[row]
            bodies = {body for other in others for body in self._bodies(other)}
            self._ignore(name, blind, bodies)
            self._keep_lane(name, blind, bodies)
            self._pass_inside(name, blind, any(fleet.speed[row] - fleet.speed[o] > _MUCH_SLOWER for o in others))
            if others:
                blind.last_missed_ms = now
            elif now - blind.last_missed_ms > _MEMORY_MS and blind.mode == blind.own_mode:
                del self._blind[row]

    def _ignore(self, name: str, blind: _Blind, bodies: set[str]) -> None:
        if (hidden := " ".join(sorted(bodies))) != blind.hidden:
            self._vehicle.setParameter(name, "carFollowModel.ignoreIDs", hidden)
            self._vehicle.setParameter(name, "junctionModel.ignoreIDs", hidden)
            blind.hidden = hidden

    def _keep_lane(self, name: str, blind: _Blind, bodies: set[str]) -> None:
        now = self._clock.now_ms
        mode = blind.mode if now < blind.swerves_at_ms else blind.own_mode
        if bodies and (leader := (self._vehicle.getLeader(name, _LOOKAHEAD_M) or ("",))[0]) in bodies:
            # Changes that follow the route stay, unless SUMO would use them to pass what stands in the lane.
            standing = self._vehicle.getSpeed(leader) < 0.1
            mode = blind.own_mode & ~(_SPEED_GAIN | _STRATEGIC if standing else _SPEED_GAIN)
            blind.swerves_at_ms = now + self._clock.step_ms + _SWERVE_MS
        if mode != blind.mode:
            self._vehicle.setLaneChangeMode(name, mode)
            blind.mode = mode

    def _pass_inside(self, name: str, blind: _Blind, allowed: bool) -> None:
        """Otherwise it brakes for a missed vehicle in the next lane, so as not to overtake it on the wrong side."""
        if allowed and blind.own_passing is None:
            with suppress(*self._refused):  # the sublane model has no such parameter
                blind.own_passing = self._vehicle.getParameter(name, _PASSES_INSIDE)
                self._vehicle.setParameter(name, _PASSES_INSIDE, "1")
        elif not allowed and blind.own_passing is not None:
            self._vehicle.setParameter(name, _PASSES_INSIDE, blind.own_passing)
            blind.own_passing = None
