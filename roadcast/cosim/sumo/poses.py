"""Reads where SUMO's road users are. Every value costs a call, so only those that can have changed are read."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, Rows, kernel
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import Connection
from roadcast.maps.network import Network

INVALID = -1e9  # SUMO reports -1073741824 for what it does not know
STOPPED, PARKED = 1, 2
_SLOW_COLUMNS_S = 1.0
_STRAIGHT = 1e-9  # radians


class Roster:
    """Names with their rows. They are kept sorted, as SUMO finds them a quarter faster in that order."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.rows = array("q")

    def set(self, name: str, row: int | None) -> None:
        """A row of None takes the name off."""
        place = bisect_left(self.names, name)
        listed = slice(place, place + (self.names[place : place + 1] == [name]))
        self.names[listed], self.rows[listed] = ([], array("q")) if row is None else ([name], array("q", [row]))


class _Columns(NamedTuple):
    on_road: Bools
    x: Floats
    y: Floats
    heading: Floats
    speed: Floats
    acceleration: Floats
    odometer: Floats
    length: Floats
    front: Floats


@kernel
def _moved(rows: Rows, speeds: Floats, due: Bools, fleet: _Columns) -> tuple[Bools, Rows, Floats]:
    """One that stands can only have changed lane, so its pose counts as a slow column. Newcomers become due."""
    moved = np.empty(len(rows), np.bool_)
    for i, row in enumerate(rows):
        due[row] |= not fleet.on_road[row]
        moved[i] = due[row] | (speeds[i] != 0) | (fleet.speed[row] != 0) | (fleet.acceleration[row] != 0)
    return moved, rows[moved], speeds[moved]


@kernel
def _advance(rows: Rows, fronts: Floats, speeds: Floats, due: Bools, dt: float, fleet: _Columns) -> Rows:
    """Store what was read. Gives the rows that may have turned: all but those that went exactly where they pointed."""
    turned, count = np.empty(len(rows), np.int64), 0
    for i, row in enumerate(rows):
        x, y, speed = fronts[2 * i], fronts[2 * i + 1], speeds[i]
        if x < INVALID or speed < INVALID:
            fleet.on_road[row], fleet.speed[row] = False, 0.0
            continue
        dx, dy, known = x - fleet.front[row, 0], y - fleet.front[row, 1], fleet.on_road[row]
        fleet.acceleration[row] = (speed - fleet.speed[row]) / dt if known else 0.0
        fleet.odometer[row] += speed * dt * known
        fleet.on_road[row], fleet.speed[row], fleet.front[row, 0], fleet.front[row, 1] = True, speed, x, y
        east, north = _centre(row, fleet)
        turned[count] = row
        count += due[row] or not abs(dx * north - dy * east) < _STRAIGHT * (dx * east + dy * north)
    return turned[:count]


@kernel
def _centre(row: int, fleet: _Columns) -> tuple[float, float]:
    """SUMO gives the front bumper, and the fleet holds the centre. Gives the heading as a vector."""
    east, north = np.cos(fleet.heading[row]), np.sin(fleet.heading[row])
    fleet.x[row] = fleet.front[row, 0] - 0.5 * fleet.length[row] * east
    fleet.y[row] = fleet.front[row, 1] - 0.5 * fleet.length[row] * north
    return east, north


@kernel
def _turn(rows: Rows, compass: Floats, fleet: _Columns) -> None:
    for i, row in enumerate(rows):
        fleet.heading[row] = np.radians((450.0 - compass[i]) % 360.0)
        _centre(row, fleet)


class Poses:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, network: Network) -> None:
        self._read, self._clock, self._fleet, self._edge_number = sumo.read, clock, fleet, network.edge_number
        fleet.add_column("_front", np.float64, 0.0, shape=(2,))

    def read_vehicles(self, driving: Roster) -> None:
        fleet, columns = self._fleet, self._columns()
        due = self._clock.turns(fleet.serial, _SLOW_COLUMNS_S)
        speeds = self._floats("vehicle", "getSpeed", driving.names, len(driving.names))
        moved, rows, speeds = _moved(np.array(driving.rows), speeds, due, columns)
        self._read_poses("vehicle", compress(driving.names, moved.tobytes()), rows, speeds, due, columns)
        self._read_slow_columns(rows[due[rows]])

    def read_persons(self, persons: dict[str, int]) -> None:
        rows = np.fromiter(persons.values(), np.int64, len(persons))
        riding = np.fromiter(map(bool, self._read("person", "getVehicle", persons)), bool, len(rows))
        self._fleet.on_road[rows[riding]] = False
        names, always = list(compress(persons, ~riding)), np.ones(self._fleet.capacity, bool)
        speeds = self._floats("person", "getSpeed", names, len(names))
        self._read_poses("person", names, rows[~riding], speeds, always, self._columns())

    def _columns(self) -> _Columns:
        return _Columns._make([*map(self._fleet.__getitem__, _Columns._fields[:-1]), self._fleet["_front"]])

    def _floats(self, domain: str, getter: str, names: Iterable[str], count: int) -> Floats:
        return np.fromiter(self._read(domain, getter, names), np.float64, count)

    def _read_poses(
        self, domain: str, names: Iterable[str], rows: Rows, speeds: Floats, due: Bools, columns: _Columns
    ) -> None:
        fronts = np.fromiter(chain.from_iterable(self._read(domain, "getPosition", names)), np.float64, 2 * len(rows))
        turned = _advance(rows, fronts, speeds, due, self._clock.dt, columns)
        _turn(turned, self._floats(domain, "getAngle", self._fleet.names(turned), len(turned)), columns)

    def _read_slow_columns(self, rows: Rows) -> None:
        fleet = self._fleet
        roads = self._read("vehicle", "getRoadID", fleet.names(rows))
        edges: Ints = np.fromiter(map(self._edge_number.get, roads, fleet.edge[rows].tolist()), np.int64, len(rows))
        fleet.edge[rows], fleet.at_stop[rows] = edges, False
        halted = rows[fleet.speed[rows] < 0.1]
        states = np.fromiter(self._read("vehicle", "getStopState", fleet.names(halted)), np.int64, len(halted))
        # A vehicle that we hold in its lane is at a SUMO stop too, but not at a planned one.
        fleet.at_stop[halted] = (states & STOPPED > 0) & ~fleet["held"][halted]
