"""What stations know from the beacons that they have received."""

from collections.abc import Iterator

import numpy as np

from roadcast.base.arrays import Floats, Ints, Rows
from roadcast.cosim.fleet import Fleet, Kind
from roadcast.v2x.messages import Beacon, Neighbours
from roadcast.v2x.radio.neighbours import first_since, list_heard, sum_traffic
from roadcast.v2x.radio.state import SECOND, Array, Net

FRESH = 3 * SECOND // 2
"""Stations beacon at least once a second."""


class Heard:
    """Holds for one step, from when its frames are delivered until the radio plays again."""

    def __init__(self, net: Net, fleet: Fleet, now: int) -> None:
        self.now, self._net, self._fleet = now, net, fleet
        self._remembered = first_since(net.beacons, net.run["beacons"], now - net.config.memory)
        self._owners = net.stations["serial"]

    def beacons(self, news: Array) -> Iterator[tuple[int, Beacon]]:
        """The receiver and the beacon of each reception. Those who heard one beacon get one object."""
        ring = self._net.beacons
        serials, which = np.unique(news["ref"], return_inverse=True)
        heard = ring.take(serials & (len(ring) - 1))
        fields = (heard["pseudonym"], heard["sent"] / SECOND, *(heard[name] for name in Beacon._fields[2:]))
        beacons = list(map(Beacon._make, zip(*(values.tolist() for values in fields), strict=True)))
        return zip(news["row"].tolist(), map(beacons.__getitem__, which.tolist()), strict=True)

    def neighbours(self, rows: Rows) -> Neighbours:
        net, serials = self._net, self._fleet.serial
        whole, real = list_heard(net.neighbours, self._owners, serials, net.beacons, self._remembered, self.now, rows)
        age_s, x, y, heading, speed, acceleration, length, width = real
        return Neighbours(whole[0], whole[1], age_s, whole[2], x, y, heading, speed, acceleration, length, width)

    def traffic(self, rows: Rows) -> tuple[Ints, Floats]:
        net, fleet = self._net, self._fleet
        fresh = first_since(net.beacons, net.run["beacons"], self.now - FRESH)
        tables, poses = (net.neighbours, self._owners, fleet.serial), (fleet.x, fleet.y, fleet.heading)
        return sum_traffic(*tables, net.beacons, fresh, Kind.MOTOR_VEHICLE.value, rows, *poses)
