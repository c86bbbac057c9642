"""For those who watch: the server's window follows a vehicle, at the pace of the clock on the wall."""

import math
import time

import numpy as np

from roadcast.cosim.carla.frame import Frame
from roadcast.cosim.carla.orders import Order
from roadcast.cosim.carla.settings import ViewSettings, matches
from roadcast.cosim.carla.terrain import Terrain
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet, Kind

_BEHIND_M, _ABOVE_M, _PITCH_DEG = 9.0, 5.0, -15.0


class Spectator:
    def __init__(self, settings: ViewSettings, clock: Clock, fleet: Fleet, frame: Frame, terrain: Terrain) -> None:
        self._settings, self._clock, self._fleet, self._frame, self._terrain = settings, clock, fleet, frame, terrain
        self.row: int | None = None
        """The vehicle that is followed."""
        self._serial = -1
        self._due = -math.inf

    def choose(self) -> None:
        fleet, pattern = self._fleet, self._settings.follow
        if not pattern or (self.row is not None and fleet.serial[self.row] == self._serial and fleet.alive[self.row]):
            return
        # Only newcomers can match, unless the last one has just left.
        rows = fleet.entered if self.row is None else np.arange(fleet.capacity)
        rows = rows[fleet.alive[rows] & (fleet.kind[rows] == Kind.MOTOR_VEHICLE)]
        named = [row for row in rows.tolist() if matches(fleet.ids[row], pattern)]
        # The newest has most of its trip ahead.
        self.row = max(named, key=lambda row: fleet.serial[row], default=None)
        self._serial = -1 if self.row is None else fleet.serial[self.row]

    def fill(self, order: Order) -> None:
        fleet, row = self._fleet, self.row
        if row is not None and fleet.on_road[row]:
            heading, back = fleet.heading[row], fleet.length[row] / 2 + _BEHIND_M
            x, y = fleet.x[row] - back * math.cos(heading), fleet.y[row] - back * math.sin(heading)
            z = self._terrain.under(np.array([row]))[0][0] + _ABOVE_M
            order.spectator = self._frame.pose(x, y, z, _PITCH_DEG, heading)

    def keep_pace(self) -> None:
        """Time that was lost is not made up for by rushing."""
        if self._settings.real_time:
            now = time.monotonic()
            self._due = max(self._due + self._clock.dt, now)
            time.sleep(self._due - now)
