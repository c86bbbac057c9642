"""Sets how each vehicle drives: the style of its level, its speed cap, and what the road lets it do."""

from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Bools, Floats
from roadcast.cosim.arbiter import GENTLE_BRAKING, Arbiter, Command
from roadcast.cosim.clock import Clock
from roadcast.cosim.equipment import FleetSettings
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.cosim.sumo.connection import Connection
from roadcast.cosim.sumo.styles import Styles
from roadcast.cosim.world import World

GRAVITY = 9.81
_HEADWAY_GROWTH = 0.1  # seconds of gap per second: opened at once, a gap would mean hard braking
_CRAWL = 1e-3  # m/s; SUMO needs a top speed above zero


class _Type(NamedTuple):
    """What SUMO's vehicle type had before we changed it."""

    top_speed: float
    headway: float
    imperfection: float
    acceleration: float
    braking: float
    hardest_braking: float


class Driving:
    """Sends SUMO only what has changed. A passive run sends what the world imposes, and nothing that agents wish."""

    def __init__(
        self,
        sumo: Connection,
        clock: Clock,
        fleet: Fleet,
        world: World,
        arbiter: Arbiter,
        settings: FleetSettings,
        styles: Styles,
        passive: bool,
    ) -> None:
        self._api, self._clock, self._fleet, self._world = sumo.api, clock, fleet, world
        self._arbiter, self._settings, self._styles, self._passive = arbiter, settings, styles, passive
        fleet.add_column("_type", object, None)
        fleet.add_column("_sent_level", np.int64, 0)
        fleet.add_column("_sent_least_headway", np.float64, 0.0)
        fleet.add_column("_sent_headway", np.float64, 0.0)
        fleet.add_column("_sent_top_speed", np.float64, np.inf)
        fleet.add_column("_sent_traction", np.float64, (1.0, 1.0, np.inf), shape=(3,))
        self._opening: set[int] = set()
        self._traction_limited = False

    @property
    def capped(self) -> Bools:
        return self._fleet["_sent_top_speed"] < np.inf

    def own_top_speed(self, row: int) -> float:
        return self._type(row).top_speed

    def send(self) -> None:
        fleet = self._fleet
        self._opening.difference_update(fleet.left.tolist())
        driving = fleet.on_road & (fleet.kind == Kind.MOTOR_VEHICLE) & ~fleet["driven_outside"]
        cap = self._world.speed_limit
        if not self._passive:
            cap = np.minimum(cap, fleet["speed_cap"])
            restyled = (fleet.level != fleet["_sent_level"]) | (fleet["least_headway"] != fleet["_sent_least_headway"])
            for row in sorted(self._opening.union(np.flatnonzero(driving & restyled).tolist())):
                self._send_style(row)
        for row in np.flatnonzero(driving & ((cap != fleet["_sent_top_speed"]) | (fleet.speed > cap))).tolist():
            self._send_top_speed(row, cap)
        powered = not self._passive and fleet.most_acceleration.min() < np.inf
        if powered or self._traction_limited or not self._world.calm:
            most = fleet.most_acceleration if powered else np.full(fleet.capacity, np.inf)
            traction = np.column_stack([self._world.grip, self._world.brake_share, most])
            for row in np.flatnonzero(driving & (traction != fleet["_sent_traction"]).any(axis=1)).tolist():
                self._send_traction(row, *traction[row].tolist())
            self._traction_limited = bool((fleet["_sent_traction"] < 1).any())

    def _type(self, row: int) -> _Type:
        if self._fleet["_type"][row] is None:
            vehicle, name = self._api.vehicle, self._fleet.ids[row]
            getters = ("getMaxSpeed", "getTau", "getImperfection", "getAccel", "getDecel", "getEmergencyDecel")
            self._fleet["_type"][row] = _Type(*(getattr(vehicle, getter)(name) for getter in getters))
        original: _Type = self._fleet["_type"][row]
        return original

    def _send_style(self, row: int) -> None:
        fleet, original, name = self._fleet, self._type(row), self._fleet.ids[row]
        style = self._settings.style(int(fleet.level[row]))
        dawdles = original.imperfection >= 0
        imperfection = style.imperfection if style and dawdles else original.imperfection
        own = max(style.headway_s, self._clock.dt) if style else original.headway
        wanted = max(own, float(fleet["least_headway"][row]))
        present = fleet["_sent_headway"].item(row) or original.headway
        headway = min(wanted, present + _HEADWAY_GROWTH * self._clock.dt)
        if headway != present or (dawdles and fleet.level[row] != fleet["_sent_level"][row]):
            self._styles.send(name, imperfection, headway)
        fleet["_sent_level"][row], fleet["_sent_headway"][row] = fleet.level[row], headway
        fleet["_sent_least_headway"][row] = fleet["least_headway"][row]
        (self._opening.add if headway < wanted else self._opening.discard)(row)

    def _send_top_speed(self, row: int, cap: Floats) -> None:
        """A cap is the vehicle's top speed, since `setSpeed` would also forbid it to brake hard for the one ahead."""
        fleet, original, name = self._fleet, self._type(row), self._fleet.ids[row]
        speed, sent = float(fleet.speed[row]), float(fleet["_sent_top_speed"][row])
        wish = None if self._passive else self._arbiter.winner(row, Command.SPEED)
        braking = wish.braking if wish else GENTLE_BRAKING
        top_speed = max(float(cap[row]), speed - braking * self._clock.dt, _CRAWL)
        if top_speed != sent:
            self._api.vehicle.setMaxSpeed(name, min(top_speed, original.top_speed))
            fleet["_sent_top_speed"][row] = top_speed

    def _send_traction(self, row: int, grip: float, brake_share: float, most_acceleration: float) -> None:
        vehicle, original, name = self._api.vehicle, self._type(row), self._fleet.ids[row]
        friction = grip * GRAVITY if grip < 1 else np.inf
        vehicle.setAccel(name, min(original.acceleration, friction, most_acceleration))
        if [grip, brake_share] != self._fleet["_sent_traction"][row, :2].tolist():
            hardest = min(original.hardest_braking * brake_share, friction)
            vehicle.setDecel(name, min(original.braking, hardest))
            vehicle.setEmergencyDecel(name, hardest)
        self._fleet["_sent_traction"][row] = grip, brake_share, most_acceleration
