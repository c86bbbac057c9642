"""Reads where SUMO's road users are into the fleet's columns."""

from array import array
from bisect import bisect_left
from itertools import compress

import numpy as np

from roadcast.base.arrays import Bools, Floats, Ints, Rows, kernel
from roadcast.cosim.clock import Clock
from roadcast.cosim.fleet import Fleet
from roadcast.cosim.sumo.connection import INVALID, Connection
from roadcast.maps.network import Network

STOPPED, PARKED = 1, 2
_SLOW_COLUMNS_S = 1.0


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


@kernel
def _store(rows: Rows, poses: Floats, dt: float, on_road: Bools, columns: tuple[Floats, ...]) -> Bools:
    """SUMO gives the front bumper and degrees clockwise from north; the fleet holds the centre and radians.

    Gives which of the rows have just come on to the road.
    """
    x, y, heading, speed, acceleration, odometer, length = columns
    fresh = np.zeros(len(rows), np.bool_)
    for i, row in enumerate(rows):
        front_x, front_y, compass, new_speed = poses[i, 0], poses[i, 1], poses[i, 2], poses[i, 3]
        if front_x < INVALID or new_speed < INVALID:
            on_road[row], speed[row] = False, 0.0
            continue
        heading[row] = np.radians((450.0 - compass) % 360.0)
        x[row] = front_x - 0.5 * length[row] * np.cos(heading[row])
        y[row] = front_y - 0.5 * length[row] * np.sin(heading[row])
        acceleration[row] = (new_speed - speed[row]) / dt if on_road[row] else 0.0
        odometer[row] += new_speed * dt * on_road[row]
        fresh[i], on_road[row], speed[row] = not on_road[row], True, new_speed
    return fresh


class Poses:
    def __init__(self, sumo: Connection, clock: Clock, fleet: Fleet, network: Network) -> None:
        self._sumo, self._clock, self._fleet, self._edge_number = sumo, clock, fleet, network.edge_number

    def read_vehicles(self, driving: Roster) -> None:
        rows = np.array(driving.rows)
        fresh = self._read_poses("vehicle", driving.names, rows)
        self._read_slow_columns(rows[fresh | self._clock.turns(self._fleet.serial[rows], _SLOW_COLUMNS_S)])

    def read_persons(self, persons: dict[str, int]) -> None:
        rows = np.fromiter(persons.values(), np.int64, len(persons))
        riding = np.fromiter(map(bool, self._sumo.read("person", "getVehicle", persons)), bool, len(rows))
        self._fleet.on_road[rows[riding]] = False
        self._read_poses("person", list(compress(persons, ~riding)), rows[~riding])

    def _read_poses(self, domain: str, names: list[str], rows: Rows) -> Bools:
        fleet = self._fleet
        columns = (fleet.x, fleet.y, fleet.heading, fleet.speed, fleet.acceleration, fleet.odometer, fleet.length)
        return _store(rows, self._sumo.poses(domain, names), self._clock.dt, fleet.on_road, columns)

    def _read_slow_columns(self, rows: Rows) -> None:
        fleet = self._fleet
        roads = self._sumo.read("vehicle", "getRoadID", fleet.names(rows))
        edges: Ints = np.fromiter(map(self._edge_number.get, roads, fleet.edge[rows].tolist()), np.int64, len(rows))
        fleet.edge[rows], fleet.at_stop[rows] = edges, False
        halted = rows[fleet.speed[rows] < 0.1]
        states = np.fromiter(self._sumo.read("vehicle", "getStopState", fleet.names(halted)), np.int64, len(halted))
        # A vehicle that we hold in its lane is at a SUMO stop too, but not at a planned one.
        fleet.at_stop[halted] = (states & STOPPED > 0) & ~fleet["held"][halted]
